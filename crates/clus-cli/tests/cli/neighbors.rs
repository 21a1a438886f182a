//! `clus neighbors`.

use std::fs;

use crate::{clus, clus_in};

const LINE: &str = "x\n0\nNA\n3\n4\n10\n";

#[test]
fn each_row_gets_its_nearest_others() {
    assert_eq!(clus("neighbors - -k 1", LINE).text(), "row,neighbor,distance\n1,3,3\n3,4,1\n4,3,1\n5,4,6\n");
    clus("neighbors - -k 4", LINE).is_refused_with(&["only 4 rows"]);
}

#[test]
fn a_row_is_not_its_own_neighbour_among_duplicates() {
    assert_eq!(clus("neighbors - -k 1", "x\n7\n7\n7\n").text(), "row,neighbor,distance\n1,2,0\n2,1,0\n3,1,0\n");
}

#[test]
fn a_radius_includes_its_edge() {
    assert_eq!(clus("neighbors - --radius 3", LINE).text(), "row,neighbor,distance\n1,3,3\n3,4,1\n3,1,3\n4,3,1\n");
}

#[test]
fn new_rows_find_their_neighbours_among_the_stored() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("words.csv"), "word\nplum\npear\napple\n").unwrap();
    let done = clus_in(folder.path(), "neighbors words.csv --from - -k 1 --metric levenshtein --json", "word\nample\n");
    assert_eq!(done.json(), serde_json::json!({"pairs": [{"row": 1, "neighbor": 3, "distance": 1.0}]}));
}

#[test]
fn a_tsv_file_gets_tabs() {
    let folder = tempfile::tempdir().unwrap();
    clus_in(folder.path(), "neighbors - -k 1 -o near.tsv", "x,y\n0,0\n3,4\n").text();
    let written = fs::read_to_string(folder.path().join("near.tsv")).unwrap();
    assert_eq!(written, "row\tneighbor\tdistance\n1\t2\t5\n2\t1\t5\n");
}
