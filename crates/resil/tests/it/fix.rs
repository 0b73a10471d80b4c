//! `fix` and `check --compare`, with a script in place of the Swift compiler.
#![cfg(unix)]

use expect_test::expect;

use crate::{Run, Sandbox};

const SWIFT: &str = include_str!("../../../../test-data/swift/Shop.swift");
const SIL: &str = include_str!("../../../../test-data/swift/Shop.sil");

/// It sees both races until the source has the word in the file `cure`, and a type error if it has that in `poison`.
const COMPILER: &str = r#"#!/bin/sh
for word; do case $word in *.swift) file=$word;; esac; done
if [ -f meddle ]; then echo '// saved' >> Shop.swift; fi
if grep -qf poison "$file"; then echo "$file:1:1: error: no such type" >&2; exit 1; fi
if grep -qf cure "$file"; then echo 'sil_stage raw'; exit; fi
case $1 in
  -emit-silgen) sed "s|\"Shop.swift\"|\"$file\"|g" output;;
  *) sed "s|^FILE|$file|" verdict >&2; exit 1;;
esac
"#;

const VERDICT: &str = "FILE:9:9: error: sending 'first' risks causing data races
 9 | a.swift:1:1: error: only quoted
FILE:21:10: error: sending 'item' risks causing data races
";

fn shop(swift: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let files =
        [("Shop.swift", swift), ("output", SIL), ("verdict", VERDICT), ("cure", "Item: Sendable"), ("poison", "")];
    files.into_iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox.write_program("swiftc", COMPILER);
    sandbox
}

fn run(sandbox: &Sandbox, arguments: &str) -> Run {
    Run::of(sandbox.command(arguments).env("SWIFTC", "./swiftc"), b"")
}

fn text(sandbox: &Sandbox) -> String {
    sandbox.read("Shop.swift")
}

#[test]
fn a_dry_run_shows_the_patch_and_writes_nothing() {
    let sandbox = shop(SWIFT);
    let run = run(&sandbox, "fix --dry-run Shop.swift");
    assert_eq!((run.status, text(&sandbox).as_str()), (0, SWIFT));
    expect![[r#"
        --- Shop.swift
        +++ Shop.swift
        @@ -1,4 +1,4 @@
        -final class Item {}
        +final class Item: Sendable {}

         @MainActor func show(_ item: Item) async {}
         func keep(_ item: Item) {}
        Shop.swift:1: `Item` holds only `Sendable` constants: declare it `Sendable`
        would mend 2 races in 1 file
    "#]]
    .assert_eq(&(run.stdout.replace("\n \n", "\n\n") + &run.stderr));
}

#[test]
fn every_other_byte_is_kept() {
    let saved = format!("\u{feff}{}", SWIFT.trim_end().replace('\n', "\r\n"));
    let sandbox = shop(&saved);
    assert_eq!(run(&sandbox, "fix Shop.swift").status, 0);
    assert_eq!(text(&sandbox), saved.replace("class Item", "class Item: Sendable"));
}

/// A type error hides the races, so the compiler then reports fewer errors.
#[test]
fn an_edit_that_causes_another_error_is_dropped() {
    let sandbox = shop(SWIFT);
    sandbox.write("poison", "Item: Sendable");
    let run = run(&sandbox, "fix Shop.swift");
    assert_eq!((run.status, run.stdout.as_str(), text(&sandbox).as_str()), (1, "", SWIFT));
    expect![[r#"
        mended 0 races in 0 files; 2 left, for which `resil check` has advice
    "#]]
    .assert_eq(&run.stderr);
}

#[test]
fn the_next_fix_is_tried_if_the_best_does_not_help() {
    let sandbox = shop(SWIFT);
    sandbox.write("cure", "item: sending");
    assert_eq!(run(&sandbox, "fix Shop.swift").status, 0);
    assert_eq!(text(&sandbox), SWIFT.replace("spawn(item: Item)", "spawn(item: sending Item)"));
}

#[test]
fn a_file_that_was_saved_meanwhile_is_left_alone() {
    let sandbox = shop(SWIFT);
    sandbox.write("meddle", "");
    let run = run(&sandbox, "fix Shop.swift");
    assert_eq!((run.status, text(&sandbox).replace("// saved\n", "").as_str()), (2, SWIFT));
    expect!["error: Shop.swift has changed in the meantime, so nothing was written; run this again"]
        .assert_eq(run.stderr.lines().last().unwrap());
}

#[test]
fn code_that_does_not_compile_is_not_passed_as_mended() {
    let sandbox = shop(SWIFT);
    sandbox.write("poison", "Item");
    let run = run(&sandbox, "fix Shop.swift");
    assert_eq!(run.status, 1);
    expect![[r#"
        error[swiftc-failed]: the Swift compiler failed, so nothing was checked: no such type
        --> Shop.swift:1:1

        mended 0 races in 0 files
    "#]]
    .assert_eq(&run.stderr);
}

#[test]
fn a_comparison_lists_the_lines_that_only_one_side_reports() {
    let sandbox = shop(SWIFT);
    let compare = |verdict: &str| {
        sandbox.write("verdict", verdict);
        let run = run(&sandbox, "check --compare --format short Shop.swift");
        run.stdout
            .lines()
            .filter(|line| line.contains("compiler-disagrees"))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    assert_eq!(compare(VERDICT), "");
    assert!(
        run(&sandbox, "check --compare Shop.swift").stdout.ends_with("2 errors, 0 warnings; the compiler agrees\n")
    );
    expect![[r#"
        Shop.swift:21:5: warning: resil reports a race on this line, and the compiler does not [compiler-disagrees]
        Shop.swift:14:3: warning: the compiler reports a race on this line, and resil does not: sending 'item' risks causing data races [compiler-disagrees]
    "#]].assert_eq(&compare(&VERDICT.replace(":21:10", ":14:3")));
    expect![[r#"
        Shop.swift:1:1: warning: the compiler gave no verdict on this file's module: it crashed [compiler-disagrees]
    "#]]
    .assert_eq(&compare("Stack dump:\n"));
}

#[test]
fn a_race_is_a_warning_in_swift_5_mode() {
    let run = run(&shop(SWIFT), "check Shop.swift -- -swift-version 5 -strict-concurrency=complete");
    assert_eq!((run.status, run.stdout.lines().last()), (0, Some("checked 1 file: 0 errors, 2 warnings")));
}
