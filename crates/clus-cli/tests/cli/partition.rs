use crate::{SIZES, clus, clus_in};

const GAPPY: &str = "x,y,n\n1,1,1\n2,1,3\n9,8,1\n8,,1\n,,1\n";

#[test]
fn each_method_splits_the_rows_and_its_model_does_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let medoids =
        ["kmedoids", "kmedoids --method clara --metric manhattan", "kmedoids --method clarans --metric gower"];
    for method in ["kmeans --spherical", "kmeans --mini-batch 4", "kmedians", "fastclus --scale"].iter().chain(&medoids)
    {
        let fit = clus_in(folder.path(), &format!("{method} -k 2 --save model.json --json -"), SIZES).json();
        let labels = fit["labels"].as_array().unwrap();
        assert!((0..6).all(|row| (labels[row] == labels[0]) == (row < 3)), "{method}: {labels:?}");
        assert_eq!(clus_in(folder.path(), "predict model.json - --json", SIZES).json()["labels"], fit["labels"]);
    }
}

#[test]
fn medoids_are_numbered_as_rows_of_the_table() {
    assert_eq!(clus("kmedoids - -k 1 --json", "x,y\n,1\n1,1\n2,1\n9,1\n").json()["medoids"], serde_json::json!([3]));
    clus("kmedoids - -k 2 --sample-size 4", SIZES).is_refused_with(&["--method clara"]);
    clus("kmedoids - -k 2 --method clarans --init build", SIZES).is_refused_with(&["--init"]);
    assert_eq!(clus("kmedoids - -k 2 --memory-budget 0", SIZES).text(), clus("kmedoids - -k 2", SIZES).text());
}

#[test]
fn fastclus_reports_and_fills_gaps() {
    let done = clus("fastclus - -k 2 --freq n --impute", GAPPY);
    assert!(done.text().starts_with("x,y,n,cluster,distance,imputed_y\n"));
    assert_eq!(done.labels(), ["1", "1", "8", "8", ""]);
    assert!(done.err.contains("Cluster summary") && done.err.contains("1.75000"), "{}", done.err);
    let report = &clus("fastclus - -k 2 --freq n --nomiss --json", GAPPY).json()["report"];
    assert_eq!(report["frequency"], serde_json::json!([4.0, 1.0]));
    clus("fastclus - -k 2 --freq n", GAPPY.replace(",3", ",-3")).is_refused_with(&["line 3", "frequency"]);
}

#[test]
fn fastclus_finds_the_columns_of_its_seeds_by_name() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("seeds.csv"), "h,w\n1000,40\n2,1\n").unwrap();
    let fit = clus_in(folder.path(), "fastclus - --seeds seeds.csv --json", SIZES).json();
    assert_eq!(fit["report"]["initial_seeds"], serde_json::json!([[40.0, 1000.0], [1.0, 2.0]]));
    clus_in(folder.path(), "fastclus - --seeds seeds.csv", GAPPY).is_refused_with(&["seeds"]);
}
