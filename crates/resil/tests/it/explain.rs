//! `resil explain`, and the manual that it prints from.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use expect_test::expect;
use walkdir::WalkDir;

use crate::Sandbox;

const MANUAL: &str = include_str!("../../../../docs/diagnostics.md");

/// Each code of the manual, with the text from its heading to the next code's.
fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    MANUAL.split("\n### `").skip(1).map(|section| section.split_once('`').unwrap())
}

fn sil_examples(section: &str) -> impl Iterator<Item = &str> {
    section.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("sil\n"))
}

/// The codes that a Rust file names: in one that deals in diagnostics, every literal of hyphenated words, and a single
/// word where a code is passed.
fn codes_in(source: &str) -> Vec<&str> {
    let source = source.split("#[cfg(test)]").next().unwrap();
    if !["Finding", "SyntaxError", "Diagnostic", ".report("].iter().any(|word| source.contains(word)) {
        return Vec::new();
    }
    let mut codes = Vec::new();
    for (quote, _) in source.match_indices('"') {
        let before = source[..quote].trim_end();
        let literal = source[quote + 1..].split('"').next().unwrap();
        let is_word = |word: &str| word.starts_with(char::is_lowercase) && word.chars().all(char::is_alphanumeric);
        let is_passed = ["code:", "::error(", "report(", "report_use("].iter().any(|place| before.ends_with(place));
        let is_flag_of_pass = before.ends_with("flag:");
        if !is_flag_of_pass && literal.split('-').all(is_word) && (literal.contains('-') || is_passed) {
            codes.push(literal);
        }
    }
    codes
}

#[test]
fn every_code_in_the_sources_has_a_page() {
    let mut codes = BTreeSet::new();
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap() {
        for entry in WalkDir::new(folder.unwrap().path().join("src")) {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
                codes.extend(codes_in(&fs::read_to_string(path).unwrap()).into_iter().map(str::to_owned));
            }
        }
    }
    for known in ["syntax", "dominance", "stack-order", "use-after-send", "swiftc-failed", "not-utf8"] {
        assert!(codes.contains(known), "the search misses {known}");
    }
    codes.retain(|code| sections().all(|(documented, _)| documented != code));
    assert!(codes.is_empty(), "docs/diagnostics.md has no section for {codes:?}");
}

#[test]
fn every_sil_example_gives_its_code_and_no_other() {
    let sandbox = Sandbox::new();
    let mut count = 0;
    for (code, section) in sections() {
        for example in sil_examples(section) {
            sandbox.write("in.sil", example);
            let command = if code == "unmet-expectation" { "opt -verify in.sil" } else { "check in.sil" };
            let run = sandbox.run(command);
            let report = run.stdout + &run.stderr;
            let severity = if section.trim_start().starts_with("A warning") { "warning" } else { "error" };
            let headers = report.lines().filter(|line| line.starts_with("error[") || line.starts_with("warning["));
            let found: BTreeSet<_> = headers.map(|line| line.split_once(':').unwrap().0.to_owned()).collect();
            assert_eq!(found, BTreeSet::from([format!("{severity}[{code}]")]), "{report}");
            count += 1;
        }
    }
    assert!(count > 20, "found only {count} examples");
}

#[test]
fn every_code_is_listed_explained_and_completed() {
    let sandbox = Sandbox::new();
    let list = sandbox.stdout("explain");
    let scripts = ["bash", "zsh"].map(|shell| sandbox.stdout(&format!("completions {shell}")));
    for (code, _) in sections() {
        let row = list.lines().find_map(|line| line.strip_prefix(&format!("  {code} "))).unwrap();
        let page = sandbox.stdout(&format!("explain {code}"));
        assert!(page.starts_with(&format!("{code}: {}\n\n", row.trim())), "{page}");
        assert!(!["```", "](", "\n#"].iter().any(|markup| page.contains(markup)), "{page}");
        assert!(scripts.iter().all(|script| script.contains(code)), "{code}");
    }
}

#[test]
fn a_page_is_plain_text() {
    expect![[r#"
        unknown-isolation: A warning: a comment or an attribute states a kind of isolation that resil does not know.

        Races that depend on it are not found.

            // Isolation: actor_instanse
            sil @f : $@convention(thin) () -> ()

        Check the spelling against those that resil reads (docs/isolation.md#what-resil-reads).
    "#]]
    .assert_eq(&Sandbox::new().stdout("explain unknown-isolation"));
}

#[test]
fn an_unknown_code_gets_the_nearest_ones() {
    let command_lines = ["explain use-after-sent", "explain sending", "explain LEAK", "explain E0382"];
    expect![[r#"
        $ resil explain use-after-sent
        error: `use-after-sent` is not a diagnostic code; did you mean `use-after-send` or `use-after-consume`?
        [status 2]
        $ resil explain sending
        error: `sending` is not a diagnostic code; did you mean `isolated-sending-result` or `isolated-inout-sending`?
        [status 2]
        $ resil explain LEAK
        error: `LEAK` is not a diagnostic code; did you mean `leak`?
        [status 2]
        $ resil explain E0382
        error: `E0382` is not a diagnostic code; `resil explain` lists them
        [status 2]
    "#]]
    .assert_eq(&Sandbox::new().failures(&command_lines));
}
