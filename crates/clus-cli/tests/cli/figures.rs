//! `--plot`.

use std::fs;
use std::path::Path;

use crate::{SIZES, clus, clus_in};

/// The figure of a run, which must write the same table as it does without one.
#[track_caller]
fn figure_in(folder: &Path, arguments: &str, input: &str) -> String {
    let plain = clus_in(folder, arguments, input);
    assert_eq!(clus_in(folder, &format!("{arguments} --plot p.svg"), input).text(), plain.text());
    fs::read_to_string(folder.join("p.svg")).unwrap()
}

#[track_caller]
fn assert_shows(svg: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(svg.contains(part), "{part:?} is not in {svg}"));
}

#[test]
fn each_command_and_its_model_draw_the_figure_that_suits_them() {
    let folder = tempfile::tempdir().unwrap();
    let table = SIZES.replace(",w,", ",<w&>,") + "Gap,,\n";
    for (command, own) in [
        ("kmeans - -k 2 --save m", "0 (3)"),
        ("kmedians - -k 2 --save m", "0 (3)"),
        ("kmedoids - -k 2 --save m", "0 (3)"),
        ("fastclus - -k 2 --save m", "0 (3)"),
        ("hdbscan - --min-cluster-size 3 --save m", "0 (3)"),
        ("gmm - -k 2 --save m", "Ellipses"),
        ("clique - --intervals 3 --full-space --save m", "fill-opacity"),
        ("sting - --depth 2 --save m", "fill-opacity"),
        ("dbscan - --eps 1 --min-samples 2", "6 of 6 rows have that neighbour"),
        ("hier - -k 2", "cut at"),
        ("optics - --min-samples 3", "nested"),
        ("optics - --min-samples 3 --cut 1", "cut at 1"),
        ("whispers -", "stroke-opacity"),
        ("spectral - -k 2", "stroke-opacity"),
    ] {
        let svg = figure_in(folder.path(), &format!("{command} --scale"), &table);
        // The axes keep the units of the table.
        assert_shows(&svg, &[own, "2 clusters in 6 rows", ">&lt;w&amp;&gt;<", ">1000<"]);
        if command.contains("--save") {
            assert_eq!(figure_in(folder.path(), "predict m -", &table), svg, "{command}");
        }
    }
}

#[test]
fn rows_without_coordinates_are_mapped() {
    let folder = tempfile::tempdir().unwrap();
    let figure = |arguments: &str, input: &str| figure_in(folder.path(), arguments, input);
    for (metric, shown) in [("levenshtein", ">Ann<"), ("gower", "near rows lie close")] {
        assert_shows(&figure(&format!("kmedoids - -k 2 --metric {metric} --save m"), SIZES), &[shown]);
        assert_shows(&figure("predict m -", "name,w,h\nAnn,1,2\n"), &[shown, "1 cluster in 1 row"]);
    }
    let distances = clus("dist -", SIZES);
    assert_shows(&figure("hier - -k 2 --metric precomputed", distances.text()), &["Dendrogram", "near rows"]);
    assert_shows(&figure("whispers - --edges", "a,b,1\nc,d,1\n"), &["2 clusters in 4", "Joined nodes"]);
    assert_shows(&figure("fastclus - -k 2", &format!("{SIZES}Gil,40,\n")), &["2 clusters in 7 rows"]);
}

#[test]
fn a_tree_needs_no_cut_to_be_drawn() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(clus_in(folder.path(), "hier - --plot p.png", SIZES).text(), "");
    assert!(fs::read(folder.path().join("p.png")).unwrap().starts_with(b"\x89PNG"));
    clus_in(folder.path(), "hier - --names name --plot p.svg", SIZES).text();
    assert_shows(&fs::read_to_string(folder.path().join("p.svg")).unwrap(), &[">Ann<", ">Flo<"]);
}

#[test]
fn a_refused_job_leaves_the_earlier_figure() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("p.svg"), "earlier").unwrap();
    clus_in(folder.path(), "kmeans absent.csv -k 2 --plot p.pdf", "").is_refused_with(&[".svg or .png", "p.pdf"]);
    clus_in(folder.path(), "kmeans - -k 2 --plot absent/p.svg", SIZES).is_refused_with(&["cannot write"]);
    clus_in(folder.path(), "kmeans - -k 2 --plot p.svg -o p.svg", SIZES).is_refused_with(&["two outputs"]);
    clus_in(folder.path(), "kmeans - -k 7 --plot p.svg", SIZES).is_refused_with(&["7"]);
    assert_eq!(fs::read_to_string(folder.path().join("p.svg")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
