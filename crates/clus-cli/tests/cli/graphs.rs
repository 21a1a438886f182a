//! `clus whispers` and `clus spectral`.

use serde_json::json;

use crate::{SIZES, clus};

const TRIANGLES: &str = "a,b,1\nb,c,1\nc,a,1\nc,d,0.1\nd,e,1\ne,f,1\nf,d,1\n";
const LABELLED: &str = "node,cluster\na,0\nb,0\nc,0\nd,1\ne,1\nf,1\n";

#[test]
fn each_kind_of_graph_parts_two_groups() {
    for graph in ["", "--radius 3", "--neighbors 2", "--gamma 0.1", "--gamma 0.1 --threshold 0.5", "--threshold 0.95"] {
        for command in ["whispers -", "spectral - -k 2", "spectral - -k 2 --assign qr"] {
            assert_eq!(clus(&format!("{command} {graph}"), SIZES).labels(), ["0", "0", "0", "1", "1", "1"], "{graph}");
        }
    }
}

#[test]
fn an_edge_list_gives_a_row_for_each_node() {
    for header in ["", "from,to,weight\n"] {
        for command in ["whispers - --edges", "spectral - --edges -k 2"] {
            assert_eq!(clus(command, format!("{header}{TRIANGLES}")).text(), LABELLED);
        }
    }
    let fit = clus("spectral - --edges -k 2 --eigenvalues 5 --embedding --json", TRIANGLES).json();
    assert_eq!((&fit["suggested_k"], &fit["nodes"][5]), (&json!(2), &json!("f")));
    assert_eq!(fit["embedding_1"].as_array().unwrap().len(), 6);
}

#[test]
fn a_first_edge_is_not_lost_as_a_header() {
    assert_eq!(clus("whispers - --edges", "a,b\nb,c\nc,a\n").text(), "node,cluster\na,0\nb,0\nc,0\n");
    assert_eq!(clus("whispers - --edges", "a,b\nb,c\n").labels().len(), 3);
    clus("whispers - --edges", "0,1,2\n1,2,5\n2,0,4\n").is_refused_with(&["--no-header"]);
}

#[test]
fn names_stay_text_and_may_stand_alone() {
    let done = clus("whispers - --edges --agreement", "from,to\n=1+1,\"x,y\"\nNA,NA\n-3,\nNA,NA\n");
    assert_eq!(done.text(), "node,cluster,agreement\n'=1+1,0,1\n\"x,y\",0,1\nNA,1,1\n-3,2,1\n");
}

#[test]
fn bad_graphs_are_refused() {
    clus("whispers - --edges", "s,t,weight\na,b,1\nb,c,-2\n").is_refused_with(&["line 3", "negative"]);
    clus("whispers - --edges", "s,t,weight\na,b,1\nb,c,NaN\n").is_refused_with(&["line 3", "no weight"]);
    clus("whispers - --edges", "a\nb\n").is_refused_with(&["two columns"]);
    clus("whispers - --radius 1 --neighbors 2", SIZES).is_refused_with(&["cannot be used with"]);
    clus("spectral - -k 2 --gamma 1e9", SIZES).is_refused_with(&["underflow"]);
    clus("spectral - -k 7", SIZES).is_refused_with(&["only 6 rows"]);
}
