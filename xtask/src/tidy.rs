//! Repository hygiene, as tests.

use std::fs;
use std::path::PathBuf;

use walkdir::WalkDir;

use crate::repository;

/// The repository's files with one of `extensions`, and their text.
fn files(extensions: &[&str]) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(repository()).min_depth(1).into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "target" && name != "node_modules"
    });
    let files: Vec<_> = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!files.is_empty(), "found no files to check");
    files
}

#[test]
fn every_module_says_what_it_is_for() {
    let mut undocumented = files(&["rs"]);
    undocumented.retain(|(_, text)| !text.starts_with("//!"));
    let paths: Vec<_> = undocumented.into_iter().map(|(path, _)| path).collect();
    assert!(paths.is_empty(), "these do not start with a //! line: {paths:#?}");
}

#[test]
fn no_line_ends_in_whitespace() {
    let mut places = Vec::new();
    for (path, text) in files(&["rs", "md", "toml", "swift"]) {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with([' ', '\t']));
        places.extend(lines.map(|(number, _)| format!("{}:{number}", path.display())));
    }
    assert!(places.is_empty(), "trailing whitespace at {places:#?}");
}
