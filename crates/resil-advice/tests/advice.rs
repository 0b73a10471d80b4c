//! The advice for the races in `test-data/advice`.

use std::fs;
use std::path::{Path, PathBuf};

use expect_test::expect_file;
use resil_advice::{Advised, Fix, Sources, advise, apply};
use resil_ide::{Diagnostic, Host, Location};
use similar::{ChangeTag, TextDiff};

const NAMES: [&str; 3] = ["types", "functions", "closures"];

fn path(name: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data/advice").join(name).with_extension(extension)
}

fn read(name: &str, extension: &str) -> String {
    fs::read_to_string(path(name, extension)).unwrap()
}

fn races(name: &str) -> Vec<Diagnostic> {
    let mut host = Host::new();
    let file = host.set_text("a.sil", read(name, "sil"));
    host.diagnostics(file)
}

fn advised(name: &str, races: &[Diagnostic], swift: &str) -> Vec<Advised> {
    let mut sources = Sources::default();
    sources.add(format!("{name}.swift"), swift.to_owned());
    races.iter().map(|race| advise(race.clone(), &sources)).collect()
}

fn place(location: &Location) -> String {
    location.source.as_ref().map(|source| format!("{}:{}", source.line, source.column)).unwrap()
}

fn changed_lines(swift: &str, fix: &Fix) -> String {
    let mended = apply(swift, &fix.edits).unwrap();
    let diff = TextDiff::from_lines(swift, &mended);
    let added = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Insert);
    added.map(|line| format!("    + {line}")).collect()
}

#[test]
fn goldens() {
    for name in NAMES {
        let (swift, mut text) = (read(name, "swift"), String::new());
        for Advised { diagnostic, fixes } in advised(name, &races(name), &swift) {
            text += &format!("{} {}\n", place(&diagnostic.location), diagnostic.message);
            text.extend(diagnostic.notes.iter().map(|note| format!("  {} {}\n", place(&note.location), note.message)));
            text.extend(fixes.iter().map(|fix| format!("  help: {}\n{}", fix.message, changed_lines(&swift, fix))));
        }
        expect_file![path(name, "advice")].assert_eq(&text);
    }
}

#[test]
fn edits_keep_line_ends_and_a_byte_order_mark() {
    let (swift, races) = (read("functions", "swift"), races("functions"));
    let with_returns = swift.replace('\n', "\r\n");
    let fixes = |text| advised("functions", &races, text).into_iter().flat_map(|race| race.fixes).collect::<Vec<_>>();
    let (plain, windows) = (fixes(&swift), fixes(&with_returns));
    assert_eq!(plain.len(), windows.len());
    for (plain, windows) in plain.iter().zip(&windows) {
        let expected = format!("\u{feff}{}", apply(&swift, &plain.edits).unwrap().replace('\n', "\r\n"));
        assert_eq!(apply(&format!("\u{feff}{with_returns}"), &windows.edits).unwrap(), expected);
    }
}

#[test]
fn a_race_without_its_source_still_gets_advice() {
    for race in races("functions") {
        let fixes = advise(race, &Sources::default()).fixes;
        assert!(!fixes.is_empty() && fixes.iter().all(|fix| fix.edits.is_empty()));
    }
}

/// The source may have been edited since it was compiled.
#[test]
fn edits_fit_whatever_the_source_has_become() {
    let mut random = fastrand::Rng::with_seed(14);
    for name in NAMES {
        let (swift, races) = (read(name, "swift"), races(name));
        for _ in 0..8 {
            let mut letters: Vec<char> = swift.chars().collect();
            for _ in 0..random.usize(1..12) {
                let at = random.usize(..letters.len());
                letters[at] = random.choice("{}().:é \n".chars().collect::<Vec<_>>()).unwrap();
            }
            let text: String = letters.into_iter().collect();
            for race in advised(name, &races, &text) {
                assert!(!race.fixes.is_empty());
                assert!(race.fixes.iter().all(|fix| apply(&text, &fix.edits).is_some()));
            }
        }
    }
}
