//! The hierarchical, density and mixture subcommands.

use serde_json::json;

use crate::{SIZES, clus, clus_in};

const WITH_OUTLIER: &str = "x\n0\n0.5\n1\n1.9\n9\n20\n20.5\n21\n";

#[test]
fn each_method_splits_the_rows_and_its_model_does_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let methods = ["dbscan --eps 3 --min-samples 2", "hdbscan --min-cluster-size 3 --scale", "gmm -k 2"];
    for method in methods {
        let fit = clus_in(folder.path(), &format!("{method} --save model.json --json -"), SIZES).json();
        let labels = fit["labels"].as_array().unwrap();
        assert!((0..6).all(|row| (labels[row] == labels[0]) == (row < 3)), "{method}: {labels:?}");
        assert_eq!(clus_in(folder.path(), "predict model.json - --json", SIZES).json()["labels"], fit["labels"]);
    }
}

#[test]
fn a_tree_is_cut_by_count_or_height() {
    for cut in ["-k 2", "--height 10 --linkage single", "-k 2 --metric manhattan", "-k 2 --linkage median"] {
        assert_eq!(clus(&format!("hier - {cut}"), SIZES).labels(), ["0", "0", "0", "1", "1", "1"], "{cut}");
    }
    clus("hier - -k 7", SIZES).is_refused_with(&["7", "6 rows"]);
    clus("hier - -k 2 --linkage ward --metric cosine", SIZES).is_refused_with(&["ward", "Euclidean"]);
}

#[test]
fn a_tree_is_written_as_newick_or_a_matrix() {
    let table = "name,x\nit's,0\nb,1\nc,5\n";
    let newick = clus("hier - --linkage single --newick - --names name", table);
    assert!(newick.text().contains("('it''s':1") && newick.text().ends_with(";\n"), "{}", newick.out);
    let matrix = clus("hier - --linkage complete --linkage-matrix -", table);
    assert_eq!(matrix.text(), "left,right,height,size\n0,1,1.0,2\n2,3,5.0,3\n");
}

#[test]
fn distances_give_the_tree_of_their_points() {
    let distances = clus("dist -", SIZES);
    let matrix = |input: &str, metric| clus(&format!("hier - --linkage average -k 3 --json {metric}"), input).json();
    assert_eq!(matrix(distances.text(), "--metric precomputed")["labels"], matrix(SIZES, "")["labels"]);
}

#[test]
fn noise_is_reported_or_given_away() {
    let dbscan = |more: &str| clus(&format!("dbscan - --eps 1 --min-samples 3 {more}"), WITH_OUTLIER);
    assert_eq!(dbscan("").labels(), ["0", "0", "0", "0", "-1", "1", "1", "1"]);
    assert_eq!(dbscan("--roles").labels(), ["1", "1", "1", "0", "0", "1", "1", "1"]);
    assert_eq!(dbscan("--assign-noise").labels()[4], "0");
    let cut = clus("optics - --min-samples 3 --cut 1 --json", WITH_OUTLIER).json();
    assert_eq!(cut["labels"][4], json!(-1));
}

#[test]
fn a_useless_eps_gets_a_better_one() {
    let done = clus("dbscan - --eps 0.01 --min-samples 2", SIZES);
    assert!(done.err.contains("Nearly every row is noise. Try --eps 1.58"), "{}", done.err);
    let weighted = clus("dbscan - --eps 9 --weights n", "x,n\n1,9\n2,9\n4,9\n");
    assert!(weighted.err.contains("in one cluster; try a smaller --eps."), "{}", weighted.err);
    clus("dbscan - --eps auto --min-samples 7", SIZES).is_refused_with(&["at least 7 rows"]);
    clus("dbscan - --eps -1", SIZES).is_refused_with(&["eps"]);
    clus("optics - --xi 2", SIZES).is_refused_with(&["xi"]);
}

#[test]
fn a_negative_value_is_refused_by_its_name() {
    for (command, name) in [
        ("kmeans -k 2 --tol -1", "tolerance"),
        ("gmm -k 2 --reg-covar -1", "regularisation"),
        ("fastclus --radius -1", "radius"),
        ("neighbors --radius -1", "radius"),
        ("whispers --runs -1", "--runs"),
    ] {
        clus(&format!("{command} -"), SIZES).is_refused_with(&[name, "-1"]);
    }
}

#[test]
fn every_fit_in_rounds_reports_them_alike() {
    let hard = ["kmeans -k 9 --tol 0", "kmedians -k 9", "gmm -k 9", "fastclus -k 9", "whispers"];
    for command in hard.iter().chain(&["spectral -k 9 --tol 0"]) {
        let done = clus(&format!("{command} --max-iter 1 --json -"), spiral());
        assert_eq!((&done.json()["rounds"], &done.json()["converged"]), (&json!(1), &json!(false)), "{command}");
        assert!(done.err.contains("--max-iter allows more"), "{command}");
    }
    assert!(clus("kmedoids - -k 9 --max-iter 0", spiral()).err.contains("--max-iter allows more"));
}

/// Evenly spread rows, on which no method settles at once.
fn spiral() -> String {
    let row = |row: u32| (f64::from(row).sqrt(), (2.4 * f64::from(row)).sin_cos());
    (0..3000).map(row).map(|(radius, (y, x))| format!("{:.3},{:.3}\n", radius * x, radius * y)).collect()
}

#[test]
fn a_mixture_begins_where_it_is_told() {
    let first =
        |init| clus(&format!("gmm - -k 4 --max-iter 0 --init {init} --json"), spiral()).json()["bic"].to_string();
    let starts = ["kmeans", "k-means++", "random_from_data", "random"].map(first);
    assert_eq!(std::collections::BTreeSet::from(starts).len(), 4);
}

#[test]
fn a_cluster_above_the_largest_size_gives_way_to_its_parts() {
    let table = "x\n0\n1\n2\n3.1\n4.1\n5.1\n90\n91\n92\n";
    let sizes = |more| clus(&format!("hdbscan - --min-cluster-size 3 --min-samples 1 --json {more}"), table).json();
    assert_eq!((&sizes("")["sizes"], &sizes("--max-cluster-size 5")["sizes"]), (&json!([6, 3]), &json!([3, 3, 3])));
}

#[test]
fn probabilities_are_columns() {
    let done = clus("gmm - -k 2 --probabilities", SIZES);
    assert!(done.text().starts_with("name,w,h,cluster,probability_0,probability_1\n"));
}

#[test]
fn the_number_of_threads_changes_no_output() {
    let table = |rows: usize, dims: usize| {
        let random = &mut clus::generator(1, 0);
        let mut cell = |row: usize| format!("{:.2}", (row % 3) as f64 + rand::RngExt::random::<f64>(random));
        String::from_iter((0..rows).map(|row| Vec::from_iter((0..dims).map(|_| cell(row))).join(",") + "\n"))
    };
    let quick = "kmeans -k 9 --restarts 2|kmeans -k 9 --mini-batch 2000|kmedians -k 9 --restarts 2|fastclus -k 9|\
        kmedoids -k 4 --method clara|gmm -k 4 --restarts 1 --max-iter 5 --probabilities|clique|sting --where column2=1..2";
    let slow = "kmedoids -k 4 --restarts 1|kmedoids -k 4 --method clarans|hier -k 9|hier -k 9 --linkage single|\
        hier -k 9 --linkage average|hier -k 9 --linkage centroid|dbscan --eps 0.6|optics --reachability|\
        hdbscan --scores|whispers|spectral -k 5 --embedding|neighbors";
    for (commands, data) in [(quick, table(140_000, 2)), (slow, table(2500, 2)), (slow, table(1200, 12))] {
        for command in commands.split('|') {
            let [one, five] = [1, 5].map(|threads| clus(&format!("{command} --threads {threads} --json -"), &data));
            assert!(one.text() == five.text(), "{command}");
        }
    }
}
