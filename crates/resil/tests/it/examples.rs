//! The programs in `examples/`, as their users run them.

use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect;
use serde_json::Value;

use crate::Sandbox;
use crate::watch::Watch;

pub(crate) const HERD: &str = include_str!("../../../../test-data/extending/herd.sil");

/// `cargo test` builds the examples, unless it is asked for just some tests.
pub(crate) fn program(name: &str) -> PathBuf {
    let file = format!("examples/{name}{}", std::env::consts::EXE_SUFFIX);
    let path = Path::new(env!("CARGO_BIN_EXE_resil")).with_file_name(file);
    if !path.exists() {
        let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--package", "resil", "--examples", "--profile", profile]);
        assert!(cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status().unwrap().success());
    }
    path
}

fn sandbox(example: &str) -> Sandbox {
    let sandbox = Sandbox::running(program(example));
    sandbox.write("herd.sil", HERD);
    sandbox
}

#[test]
fn a_lint_warns_in_every_format() {
    let sandbox = sandbox("retains_in_loops");
    let json = sandbox.stdout("check --format json herd.sil");
    let found = json.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let found: String = found.map(|it| format!("{} {} {}\n", it["line"], it["severity"], it["code"])).collect();
    expect![[r#"
        28 "warning" "retain-in-loop"
        59 "warning" "retain-in-loop"
    "#]]
    .assert_eq(&found);
    expect![[r#"
        Herd.swift:5:9: warning: a `Sheep` is retained in a loop [retain-in-loop]
        herd.sil:59:3: warning: a `Sheep` is retained in a loop [retain-in-loop]
    "#]]
    .assert_eq(&sandbox.stdout("check --format short herd.sil"));
    for format in ["human", "github", "sarif"] {
        let report = sandbox.stdout(&format!("check --format {format} herd.sil"));
        assert_eq!(report.matches("is retained in a loop").count(), 2, "{report}");
    }
}

#[test]
fn opt_tests_a_lint_against_expectations() {
    let sandbox = sandbox("retains_in_loops");
    sandbox.stdout("opt herd.sil");
    assert_eq!(sandbox.run("opt --lint -verify herd.sil").status, 1);
    let expecting = |label: &str| format!("{label}\n// expected-warning @+1 {{{{in a loop}}}}\n  strong_retain");
    let text = HERD.replace("bb2:\n  strong_retain", &expecting("bb2:"));
    sandbox.write("herd.sil", text.replace("bb3:\n  strong_retain", &expecting("bb3:")));
    sandbox.stdout("opt --lint -verify herd.sil");
}

#[test]
fn watch_reruns_a_lint_for_the_function_that_was_edited() {
    let sandbox = sandbox("retains_in_loops");
    let mut watch = Watch::of(&mut sandbox.command("watch --format json herd.sil"));
    assert_eq!(watch.report().1, ["herd.sil: retain-in-loop"; 2]);
    sandbox.write("draft", HERD.replace("bb3:\n  strong_retain %0\n", "bb3:\n"));
    std::fs::rename(sandbox.path("draft"), sandbox.path("herd.sil")).unwrap();
    let report: Value = serde_json::from_str(&watch.line()).unwrap();
    assert_eq!(report["recomputed"]["retain-in-loop"], serde_json::json!(["wander"]));
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 1);
}

#[test]
fn a_pass_has_a_flag_statistics_and_a_name_in_groups() {
    let sandbox = sandbox("strip_debug_values");
    let run = sandbox.run("opt -strip-debug-values --stats herd.sil");
    assert_eq!((run.status, run.stderr.trim()), (0, "2 strip-debug-values: debug values removed"));
    assert!(!run.stdout.contains("debug_value") && sandbox.stdout("opt herd.sil").contains("debug_value"));
    assert_eq!(sandbox.stdout("opt --passes repeat(bottom-up(strip-debug-values)) herd.sil"), run.stdout);
    assert!(sandbox.stdout("help opt").contains("--strip-debug-values"));
}

#[test]
fn a_pipeline_with_a_tools_pass_is_verified() {
    let sandbox = sandbox("strip_debug_values");
    sandbox.write("wrong.sil", HERD.replace("Int64, 7", "Int32, 7"));
    sandbox.stdout("opt -cse wrong.sil");
    sandbox.stdout("opt -strip-debug-values -enable-sil-verify-all=false wrong.sil");
    assert!(sandbox.failures(&["opt -strip-debug-values wrong.sil"]).contains("error[type-mismatch]"));
}

#[test]
fn chains_go_through_closures_and_methods() {
    let sandbox = sandbox("call_chains");
    expect![[r#"
        tend(__owned Sheep) -> closure -> bleat
        tend(__owned Sheep) -> closure -> graze -> bleat
    "#]]
    .assert_eq(&sandbox.stdout("herd.sil tend bleat"));
    assert_eq!(sandbox.stdout("herd.sil bleat tend"), "");
    assert_eq!(sandbox.run("herd.sil tend goat").status, 1);
}
