//! Every option that takes a value, with absurd numbers. The options come from the help, so new ones are covered.

use rayon::prelude::*;

use super::{Case, assert_none};
use crate::{SIZES, clus};

const COMMANDS: [&str; 23] = [
    "kmeans -k 2",
    "kmeans -k 2 --mini-batch 4",
    "kmedians -k 2",
    "kmedoids -k 2 --metric minkowski",
    "kmedoids -k 2 --method clara",
    "kmedoids -k 2 --method clarans",
    "fastclus -k 2",
    "hier -k 2",
    "hier --height 2",
    "dbscan --eps 2",
    "optics",
    "hdbscan",
    "gmm -k 2",
    "whispers",
    "spectral -k 2",
    "clique",
    "sting",
    "sting --columns w --where h=1..3",
    "dist",
    "neighbors",
    "kmeans -k auto",
    "dbscan --eps auto",
    "explore -o page.html",
];
const VALUES: [&str; 7] = ["0", "4294967296", "18446744073709551615", "1e-320", "1e308", "inf", "nan"];

/// The short and long name of each option in the help that takes a value.
fn options(command: &str) -> Vec<Vec<String>> {
    let help = clus(&format!("{command} -h"), "");
    let lines = help.text().lines().filter_map(|line| Some(line.trim().split_once('<')?.0));
    let names = |line: &str| line.split([',', ' ']).filter(|word| word.starts_with('-')).map(String::from).collect();
    lines.filter(|line| line.starts_with('-')).map(names).collect()
}

#[test]
fn absurd_values() {
    let (mut cases, shared) = (Vec::new(), options("predict"));
    for command in COMMANDS {
        let words: Vec<_> = command.split(' ').collect();
        for names in options(words[0]).iter().filter(|names| command == "dist" || !shared.contains(names)) {
            let others = words[1..].chunks(2).filter(|pair| !names.iter().any(|name| name == pair[0]));
            let others = others.collect::<Vec<_>>().concat().join(" ");
            cases.extend(VALUES.map(|value| format!("{} data {others} {}={value}", words[0], names[0])));
        }
    }
    assert!(cases.len() > 500);
    assert_none(cases.par_iter().filter_map(|arguments| Case::new(arguments, SIZES).fault()).collect());
}
