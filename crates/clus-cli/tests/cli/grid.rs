use std::fs;

use serde_json::json;

use crate::{clus, clus_in};

const PEOPLE: &str = "age,salary\n20,0\n31,5\n,3\n35,6\n42,5\n47,7\n70,20\n";
const HOUSES: &str = "x,y,=price\n0,0,10\n1,1,30\n3,1,20\n8,8,500\n7,7,NA\n7,1,15\n7.5,1,900\n";

#[test]
fn clique_describes_its_clusters_in_the_units_of_the_input() {
    for scale in ["", "--scale"] {
        let done = clus(&format!("clique - --intervals 5 --min-points 2 --json --members {scale}"), PEOPLE);
        assert!(done.err.contains("Cluster 0 holds 4 rows: 30 ≤ age < 50 and 4 ≤ salary < 8"), "{}", done.err);
        let result = done.json();
        assert_eq!(result["labels"], json!([-1, 0, null, 0, 0, 0, -1]));
        assert_eq!(result["report"]["clusters"][0]["members"], json!([2, 4, 5, 6]));
        assert_eq!(result["report"]["clusters"][2]["columns"], json!(["salary"]));
    }
}

#[test]
fn sting_answers_queries() {
    let labels = |query: &str| clus(&format!("sting - --depth 2 --attributes 3 {query}"), HOUSES).labels().join(" ");
    assert_eq!(labels(""), "0 0 0 2  1 1");
    assert_eq!(labels("--where =price=..100"), "0 0 0 -1  -1 -1");
    assert_eq!(labels("--where =price=..100 --share 0.5"), "0 0 0 -1  1 1");
    assert_eq!(labels("--where =price=..100 --share 0.5 --estimate"), "0 0 0 -1  -1 -1");
    assert_eq!(labels("--region x=6.5.. --scale"), "-1 -1 -1 1  0 0");
    assert_eq!(labels("--level 1 --density 0.15"), "0 0 0 -1  -1 -1");
}

#[test]
fn cells_are_tabled_and_saved_models_label_alike() {
    let folder = tempfile::tempdir().unwrap();
    for (command, table) in [
        ("clique - --intervals 5 --min-points 2", PEOPLE),
        ("sting - --depth 3 --level 1 --where =price=..100", &HOUSES.replace("7,7,NA\n", "")),
    ] {
        let fitted = clus_in(folder.path(), &format!("{command} --save model.json --cells cells.csv"), table);
        assert_eq!(clus_in(folder.path(), "predict model.json -", table).text(), fitted.text());
    }
    let cells = fs::read_to_string(folder.path().join("cells.csv")).unwrap();
    let lines: Vec<_> = cells.lines().collect();
    assert_eq!(
        lines[0],
        "index_x,low_x,high_x,index_y,low_y,high_y,count,mean_=price,std_=price,min_=price,max_=price"
    );
    assert_eq!(lines[2..], ["1,4,8,0,0,4,2,457.5,442.5,15,900", "1,4,8,1,4,8,1,500,0,500,500"]);
}

#[test]
fn refusals_name_their_cause() {
    for (arguments, cause) in [
        ("clique - --cell-width -1", "cell_width"),
        ("clique - --cell-width 1e-12", "intervals"),
        ("clique - --max-subspaces 2", "max_subspaces"),
        ("sting - --depth 70", "at most 30"),
        ("sting - --where cost=1..2", "cost"),
        ("sting - --where x=2..1", "low end first"),
        ("sting - --attributes y --region y=1..2", "coordinates"),
        ("sting - --level 9", "level"),
    ] {
        clus(arguments, HOUSES).is_refused_with(&[cause]);
    }
}
