//! Region isolation from the command line, with a script in place of the Swift compiler.
#![cfg(unix)]

use std::fs;

use expect_test::expect;
use serde_json::Value;

use crate::watch::Watch;
use crate::{Run, Sandbox};

const SWIFT: &str = include_str!("../../../../test-data/swift/Shop.swift");
const SIL: &str = include_str!("../../../../test-data/swift/Shop.sil");

const COMPILER: &str = r#"#!/bin/sh
echo "$*" >> calls
case "$*" in *-parse-as-library*script.swift*)
  echo 'script.swift:1:1: error: expressions are not allowed at the top level' >&2; exit 1;;
esac
if [ -f errors ]; then cat errors >&2; exit 1; fi
cat output
"#;

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Shop.swift", SWIFT);
    sandbox.write("output", SIL);
    sandbox.write_program("swiftc", COMPILER);
    sandbox
}

fn with_compiler(sandbox: &Sandbox, compiler: &str, arguments: &str) -> Run {
    Run::of(sandbox.command(arguments).env("SWIFTC", compiler), b"")
}

fn swift_lines(run: &Run) -> Vec<u64> {
    let line = |json| serde_json::from_str::<Value>(json).unwrap()["source"]["line"].as_u64().unwrap();
    run.stdout.lines().map(line).collect()
}

/// The SIL as the compiler prints it after a line is added at the top.
fn shifted(sil: &str) -> String {
    let mut parts = sil.split("\"Shop.swift\":");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let (line, rest) = part.split_once(':').unwrap();
        format!("{text}\"Shop.swift\":{}:{rest}", line.parse::<u32>().unwrap() + 1)
    })
}

#[test]
fn a_race_is_shown_in_swift_alone() {
    let run = with_compiler(&shop(), "./swiftc", "check Shop.swift");
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
    expect![[r#"
        error[use-after-send]: `first` is sent to the main actor, but `second`, which is connected to it, is used afterwards
          --> Shop.swift:9:9
           |
         9 |   await show(first)
           |         ^^^^
           |
        note: `second` gets its value from `first`
          --> Shop.swift:8:16
           |
         8 |   let second = first
           |                ^^^^^
        note: `second` is used here, while the main actor may still be using it
          --> Shop.swift:10:3
           |
        10 |   keep(second)
           |   ^^^^
        note: `first` is not safe to share, because class `Item` does not conform to `Sendable`
          --> Shop.swift:1:13
           |
         1 | final class Item {}
           |             ^^^^
        help: `Item` holds only `Sendable` constants: declare it `Sendable`
           |
         1 | final class Item: Sendable {}
           |                 ++++++++++

        error[send-of-isolated]: `item` is captured by a closure that runs on the main actor, but it belongs to the caller
          --> Shop.swift:21:5
           |
        21 |     keep(item)
           |     ^^^^
           |
        note: `item` is a parameter that is not `sending`, so the caller can still use it
          --> Shop.swift:19:12
           |
        19 | func spawn(item: Item) {
           |            ^^^^
        note: `item` is not safe to share, because class `Item` does not conform to `Sendable`
          --> Shop.swift:1:13
           |
         1 | final class Item {}
           |             ^^^^
        help: `Item` holds only `Sendable` constants: declare it `Sendable`
           |
         1 | final class Item: Sendable {}
           |                 ++++++++++
        help: no caller needs `item` afterwards: declare that as `sending`
           |
        19 | func spawn(item: sending Item) {
           |                  +++++++

        checked 1 file: 2 errors, 0 warnings
    "#]].assert_eq(&run.stdout);
}

#[test]
fn the_source_beside_a_dump_tells_which_locals_are_unsafe() {
    let sandbox = Sandbox::new();
    sandbox.write("dump/Shop.sil", SIL);
    assert_eq!(swift_lines(&sandbox.run("check --format json dump/Shop.sil")), [9, 15, 21]);
    assert!(sandbox.run("check dump/Shop.sil").stdout.contains("dump/Shop.sil:"));
    sandbox.write("dump/Shop.swift", SWIFT);
    assert_eq!(swift_lines(&sandbox.run("check --format json dump/Shop.sil")), [9, 21]);
}

#[test]
fn swift_files_are_compiled_together() {
    let sandbox = shop();
    for name in
        ["App/A.swift", "App/Package.swift", "App/.build/B.swift", "Tool/main.swift", "@odd.swift", "script.swift"]
    {
        sandbox.write(name, "");
    }
    for arguments in ["Shop.swift App in.sil -- -swift-version 5", "Tool @odd.swift", "script.swift", "in.sil"] {
        assert_eq!(with_compiler(&sandbox, "./swiftc", &format!("check {arguments}")).stderr, "");
    }
    expect![[r#"
        -emit-silgen -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main -parse-as-library Shop.swift App/A.swift -swift-version 5
        -emit-silgen -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main Tool/main.swift FOLDER/@odd.swift
        -emit-silgen -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main -parse-as-library script.swift
        -emit-silgen -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main script.swift
    "#]].assert_eq(&sandbox.read("calls").replace(&sandbox.real_path(), "FOLDER"));
}

#[test]
fn the_compiler_may_fail_or_be_missing() {
    let sandbox = shop();
    sandbox.write("errors", "Shop.swift:4:6: error: cannot find 'x' in scope\n");
    let show = |compiler| {
        let run = with_compiler(&sandbox, compiler, "check Shop.swift");
        format!("{}{}[status {}]\n", run.stderr, run.stdout, run.status)
    };
    expect![[r#"
        Shop.swift:4:6: error: cannot find 'x' in scope
        error[swiftc-failed]: the Swift compiler failed, so nothing was checked: cannot find 'x' in scope
        --> Shop.swift:4:6

        checked 1 file: 1 error, 0 warnings
        [status 1]
        error[swiftc-failed]: the Swift compiler failed, so nothing was checked: it printed no SIL, and ended with exit status: 0
        --> Shop.swift:1:1

        checked 1 file: 1 error, 0 warnings
        [status 1]
        error: checking Swift files needs the Swift compiler, and `./absent` was not found: install Swift 6 or later, or set SWIFTC to the path of its swiftc
        [status 2]
    "#]].assert_eq(&["./swiftc", "true", "./absent"].map(show).concat());
}

#[test]
fn watch_analyses_only_what_a_swift_edit_changed() {
    let sandbox = shop();
    let mut watch = Watch::of(sandbox.command("watch --format json Shop.swift").env("SWIFTC", "./swiftc"));
    let mut next = || {
        let (recomputed, diagnostics) = watch.report();
        (recomputed, diagnostics.len())
    };
    assert_eq!(next().1, 2);

    sandbox.write("output", shifted(SIL));
    sandbox.write("Shop.swift", format!("\n{SWIFT}"));
    assert_eq!(next(), (vec![], 2));

    sandbox.write("errors", "");
    sandbox.write("Shop.swift", "half");
    assert_eq!(next(), (vec![], 1));

    fs::remove_file(sandbox.path("errors")).unwrap();
    sandbox.write("Shop.swift", format!("\n{SWIFT}").replace("nonisolated(unsafe)", "/* not any more  */"));
    assert_eq!(next(), (vec!["$s4main7vouchedyyYaF".to_owned()], 3));
}

const SENDS: &str = "sil_stage raw
class Item {}
sil @make : $@convention(thin) () -> @owned Item
sil @take : $@convention(thin) @async (@guaranteed Item) -> ()
sil [ossa] @twice : $@convention(thin) @async () -> () {
bb0:
  %make = function_ref @make : $@convention(thin) () -> @owned Item
  %take = function_ref @take : $@convention(thin) @async (@guaranteed Item) -> ()
  %item = apply %make() : $@convention(thin) () -> @owned Item
  apply [caller_isolation=nonisolated] [callee_isolation=global_actor] %take(%item) : $@convention(thin) @async (@guaranteed Item) -> ()
  apply %take(%item) : $@convention(thin) @async (@guaranteed Item) -> ()
  // EXPECTATIONS
  destroy_value %item
  %result = tuple ()
  return %result
}
";

#[test]
fn opt_checks_isolation_when_asked_and_check_when_raw() {
    let sandbox = Sandbox::new();
    sandbox.write("raw.sil", SENDS);
    sandbox.write("canonical.sil", SENDS.replace("raw", "canonical"));
    let statuses = [
        "opt -enable-sil-verify-all raw.sil",
        "check canonical.sil",
        "opt -send-non-sendable raw.sil",
        "opt -transfer-non-sendable canonical.sil",
        "check raw.sil",
    ];
    assert_eq!(statuses.map(|arguments| sandbox.run(arguments).status), [0, 0, 1, 1, 1]);
}

#[test]
fn verify_matches_diagnostics_with_comments() {
    let sandbox = Sandbox::new();
    let verify = |expectations| {
        sandbox.write("in.sil", SENDS.replace("EXPECTATIONS", expectations));
        let run = sandbox.run("opt -send-non-sendable -verify in.sil");
        let errors = run.stderr.lines().filter(|line| line.starts_with("error"));
        let errors: String = errors.map(|line| format!("  {}\n", line.split('`').next().unwrap().trim_end())).collect();
        format!("{expectations}: {}\n{errors}", run.status)
    };
    let expectations = [
        "expected-error @-2 {{use-after-send}} expected-note@-1 {{}}",
        "expected-warning @-2 {{is sent}}",
        "nothing",
        "expected-error @-2 {{other words}}",
        "expected-error @-2 2 {{}} expected-note {{}}",
        "expected-error @-2 {{}} expected-note @-99 {{}}",
    ];
    expect![[r#"
        expected-error @-2 {{use-after-send}} expected-note@-1 {{}}: 0
        expected-warning @-2 {{is sent}}: 0
        nothing: 1
          error[use-after-send]: unexpected error:
        expected-error @-2 {{other words}}: 1
          error[use-after-send]: unexpected error:
          error[unmet-expectation]: the error that is expected on line 10 did not appear
        expected-error @-2 2 {{}} expected-note {{}}: 1
          error[unmet-expectation]: the error that is expected on line 10 did not appear
          error[unmet-expectation]: the note that is expected on line 12 did not appear
        expected-error @-2 {{}} expected-note @-99 {{}}: 1
          error[unmet-expectation]: write this as
    "#]]
    .assert_eq(&expectations.map(verify).concat());
}

#[test]
fn show_regions() {
    let sandbox = Sandbox::new();
    sandbox.write("in.sil", SENDS);
    let shown = ["human", "json"].map(|format| sandbox.stdout(&format!("show regions --format {format} in.sil")));
    expect![[r#"
        @twice
          0: `%item`
          line 9: %item = apply  [(0)]
          line 10: apply  [{0}]
          line 11: apply  [{0}]
        {"function":"twice","name":null,"regions":{"elements":["`%item`"],"steps":[{"instruction":"%item = apply","line":9,"partition":"[(0)]"},{"instruction":"apply","line":10,"partition":"[{0}]"},{"instruction":"apply","line":11,"partition":"[{0}]"}]}}
    "#]].assert_eq(&shown.concat());
}

#[test]
fn a_failure_names_an_error_without_a_position_and_the_way_to_swift_5() {
    let sandbox = shop();
    sandbox.write("errors", "<unknown>:0: error: unable to load the standard library\n");
    let unplaced = with_compiler(&sandbox, "./swiftc", "check --format short Shop.swift");
    let script = "#!/bin/sh\ncase \"$*\" in *'version 5'*) cat output;; *) echo 'Shop.swift:1:5: error: unsafe' >&2; exit 1;; esac";
    sandbox.write_program("strict", script);
    let strict = with_compiler(&sandbox, "./strict", "check --format short Shop.swift");
    expect![[r#"
        Shop.swift:1:1: error: the Swift compiler failed, so nothing was checked: unable to load the standard library [swiftc-failed]
        Shop.swift:1:5: error: the Swift compiler failed, so nothing was checked: unsafe [swiftc-failed]
        Shop.swift:1:5: note: this compiles in Swift 5 mode; to check it so, add `-- -swift-version 5 -strict-concurrency=complete`
    "#]].assert_eq(&(unplaced.stdout + &strict.stdout));
}

#[test]
fn a_lone_file_that_compiles_only_as_a_script_is_one() {
    let sandbox = shop();
    let script = "#!/bin/sh\ncase \"$*\" in *-parse-as-library*) echo 'Shop.swift:1:1: error: any' >&2; exit 1;; esac; cat output";
    sandbox.write_program("scripts", script);
    let run = with_compiler(&sandbox, "./scripts", "check --format json Shop.swift");
    assert_eq!((swift_lines(&run).len(), run.stderr.as_str()), (2, ""));
}

/// It opens a pipe, so that the test can tell when it has started and when it, and its child, have ended.
const HANGING_COMPILER: &str = "#!/bin/sh
if grep -q hang Shop.swift; then exec 3>alive; sleep 600; fi
cat output";

#[test]
fn a_hanging_compiler_ends_with_a_newer_save_and_with_watch() {
    let sandbox = shop();
    sandbox.write_program("hanging", HANGING_COMPILER);
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path("alive")).status().unwrap().success());
    let mut watch = Watch::of(sandbox.command("watch --format json Shop.swift").env("SWIFTC", "./hanging"));
    assert_eq!(watch.report().1.len(), 2);
    let hang = || {
        sandbox.write("Shop.swift", "hang");
        fs::File::open(sandbox.path("alive")).unwrap()
    };

    let alive = hang();
    sandbox.write("output", b"\xff");
    sandbox.write("Shop.swift", SWIFT);
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
    assert_eq!(watch.report().1, ["Shop.swift: swiftc-failed"]);

    let alive = hang();
    drop(watch);
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
}
