//! The commands in the manual, as a shell runs them.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::PENGUINS;

#[test]
fn every_command_in_the_manual_succeeds() {
    let binary = Path::new(env!("CARGO_BIN_EXE_clus")).with_file_name("");
    let path = format!("{}:{}", binary.display(), env::var("PATH").unwrap());
    let pages = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs")).unwrap();
    let mut examples = 0;
    for page in pages.map(|entry| entry.unwrap().path()) {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), tempfile::tempdir().unwrap());
        fs::create_dir(folder.path().join("examples")).unwrap();
        fs::write(folder.path().join("examples/penguins.csv"), PENGUINS).unwrap();
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        for block in blocks.filter(|block| block.starts_with("clus ")) {
            let done =
                Command::new("sh").args(["-ec", block]).env("PATH", &path).current_dir(&folder).output().unwrap();
            assert!(done.status.success(), "{}: {}", page.display(), String::from_utf8_lossy(&done.stderr));
            examples += 1;
        }
    }
    assert!(examples >= 8);
}
