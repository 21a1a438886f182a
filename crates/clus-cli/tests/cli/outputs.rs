//! What is written, and what is left alone.

use std::fs;
use std::path::Path;

use crate::{SIZES, clus, clus_in, command, long_table};

fn files_in(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn rows_are_copied_as_written() {
    let done = clus("kmeans - -k 1", "note;x\r\n =1+1;1,50\r\n\"007\"; 2,0\r\na,=B1;3\r\n");
    assert_eq!(done.text(), "note;x;cluster\n =1+1;1,50;0\n\"007\"; 2,0;0\na,=B1;3;0\n");
}

#[test]
fn an_earlier_cluster_column_is_kept() {
    let again = clus("kmeans - -k 1", clus("kmeans - -k 2", SIZES).text());
    assert!(again.text().starts_with("name,w,h,cluster,cluster_2\n") && again.err.contains("Columns used: w, h."));
}

#[test]
fn a_failure_replaces_neither_the_table_nor_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    for name in ["out.csv", "model.json"] {
        fs::write(folder.path().join(name), "earlier").unwrap();
    }
    for (options, cause) in [
        ("-k 7 -o out.csv --save model.json", "6 rows"),
        ("-k 2 -o out.csv --save absent/model.json", "absent"),
        ("-k 2 -o out.csv --save out.csv", "two outputs"),
    ] {
        clus_in(folder.path(), &format!("kmeans - {options}"), SIZES).is_refused_with(&[cause]);
        assert_eq!((&*read("out.csv"), &*read("model.json"), files_in(folder.path())), ("earlier", "earlier", 2));
    }
}

#[test]
fn the_output_may_replace_the_input() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sizes.csv"), SIZES).unwrap();
    assert_eq!(clus_in(folder.path(), "kmeans sizes.csv -k 2 -o sizes.csv", "").text(), "");
    assert_eq!(fs::read_to_string(folder.path().join("sizes.csv")).unwrap(), clus("kmeans - -k 2", SIZES).text());
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_model_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), long_table("a")).unwrap();
    let mut child = command(folder.path(), "kmeans in.csv -k 2 --save model.json").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("error"));
    assert!(folder.path().join("model.json").exists());
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_earlier_output_and_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.csv"), "earlier").unwrap();
    let mut child = command(folder.path(), "kmeans - -k 2 -o out.csv").spawn().unwrap();
    let _open_input = child.stdin.take();
    while files_in(folder.path()) < 2 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!((&*fs::read_to_string(folder.path().join("out.csv")).unwrap(), files_in(folder.path())), ("earlier", 1));
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(clus(&format!("completions {shell}"), "").text().contains("min-cluster-size"), "{shell}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_every_earlier_output_and_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["out.csv", "out.parquet", "out.npy", "model.json", "figure.png", "in.csv"];
    names.iter().for_each(|name| fs::write(folder.path().join(name), "earlier").unwrap());
    fs::write(folder.path().join("in.csv"), long_table("a")).unwrap();
    // Writes fail past 1 KB, which the model fits in. A disk that fills up sends no signal, so that is ignored.
    let capped = "trap '' XFSZ; exec prlimit --fsize=1024 \"$0\" \"$@\"";
    for (options, failing) in [
        ("-o out.csv", "out.csv"),
        ("-o out.csv --json", "out.csv"),
        ("-o out.parquet", "out.parquet"),
        ("-o out.npy", "out.npy"),
        ("--plot figure.png", "figure.png"),
        ("-o /dev/full", "/dev/full"),
    ] {
        let mut command = std::process::Command::new("sh");
        command.args(["-c", capped, env!("CARGO_BIN_EXE_clus")]).current_dir(&folder);
        command.args(format!("kmeans in.csv -k 2 --save model.json {options}").split(' '));
        crate::Done::from(command.output().unwrap()).is_refused_with(&["cannot write", failing]);
        assert!(names[..5].iter().all(|name| fs::read(folder.path().join(name)).unwrap() == b"earlier"), "{options}");
        assert_eq!(files_in(folder.path()), names.len());
    }
}

#[test]
fn standard_output_takes_one_result() {
    let hier = ["hier -k 2 --newick -", "hier --newick - --linkage-matrix -"];
    for command in ["kmeans -k 2 --save -", "clique --cells -", "explore -o - --labels -"].iter().chain(&hier) {
        let done = clus(&format!("{command} -"), SIZES);
        done.is_refused_with(&["two outputs", "standard output"]);
        assert_eq!(done.out, "");
    }
}

#[test]
fn a_tree_without_a_cut_empties_no_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sizes.csv"), SIZES).unwrap();
    for output in ["-o sizes.csv", "--json"] {
        clus_in(folder.path(), &format!("hier sizes.csv --newick - {output}"), "").is_refused_with(&["-k or --height"]);
    }
    assert_eq!(fs::read_to_string(folder.path().join("sizes.csv")).unwrap(), SIZES);
}
