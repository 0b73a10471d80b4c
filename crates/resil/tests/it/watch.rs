//! `resil watch`, driven by its own reports. That a step made no revision shows in the report on the next step.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use expect_test::expect;
use serde_json::Value;

use crate::{Sandbox, broken_module, function, importer, library, module};

pub(crate) struct Watch {
    child: Child,
    lines: Receiver<String>,
    revision: u64,
}

impl Watch {
    fn start(sandbox: &Sandbox, arguments: &str) -> Watch {
        Watch::of(&mut sandbox.command(&format!("watch {arguments}")))
    }

    pub(crate) fn of(command: &mut Command) -> Watch {
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Watch { child, lines, revision: 0 }
    }

    #[track_caller]
    pub(crate) fn line(&self) -> String {
        self.lines.recv_timeout(Duration::from_secs(300)).expect("no report came")
    }

    /// The next JSON report: the functions that it recomputed, and its diagnostics as `file: code`.
    #[track_caller]
    pub(crate) fn report(&mut self) -> (Vec<String>, Vec<String>) {
        let report: Value = serde_json::from_str(&self.line()).unwrap();
        self.revision += 1;
        assert_eq!(report["revision"], self.revision);
        assert!(report["millis"].is_number());
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let queries = report["recomputed"].as_object().unwrap().values();
        let names: BTreeSet<String> = queries.flat_map(|names| names.as_array().unwrap()).map(text).collect();
        let diagnostics = report["diagnostics"].as_array().unwrap().iter();
        let diagnostics = diagnostics.map(|found| format!("{}: {}", text(&found["file"]), text(&found["code"])));
        (names.into_iter().collect(), diagnostics.collect())
    }

    #[track_caller]
    fn expect_clean(&mut self, recomputed: &[&str]) {
        let (names, diagnostics) = self.report();
        assert_eq!(diagnostics, [""; 0]);
        assert_eq!(names, recomputed);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn save_by_rename(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write("draft", text);
    fs::rename(sandbox.path("draft"), sandbox.path(name)).unwrap();
}

#[test]
fn each_save_is_one_revision_that_equals_a_cold_run() {
    let sandbox = Sandbox::new();
    let mut watch = Watch::start(&sandbox, "--format json -cse in.sil -o out.sil");
    watch.expect_clean(&["f", "g"]);
    for literal in 2..10 {
        match literal % 2 {
            0 => sandbox.write("in.sil", module(literal)),
            _ => save_by_rename(&sandbox, "in.sil", &module(literal)),
        }
        watch.expect_clean(&["g"]);
        assert_eq!(sandbox.read("out.sil"), sandbox.stdout("opt -cse in.sil"));
    }
    sandbox.write("in.sil", format!("// a comment\n{}", module(9)));
    watch.expect_clean(&[]);
}

#[cfg(target_os = "linux")]
#[test]
fn unchanged_and_half_written_files_make_no_revision() {
    use std::io::Write;

    let sandbox = Sandbox::new();
    sandbox.write("other.sil", function("other", 1));
    let mut watch = Watch::start(&sandbox, "--format json in.sil other.sil");
    watch.expect_clean(&["f", "g", "other"]);

    save_by_rename(&sandbox, "in.sil", &module(1));
    sandbox.write("other.sil", function("other", 2));
    watch.expect_clean(&["other"]);

    let text = module(2);
    let (first, second) = text.split_at(text.len() / 3);
    let mut file = fs::File::create(sandbox.path("in.sil")).unwrap();
    file.write_all(first.as_bytes()).unwrap();
    sandbox.write("other.sil", function("other", 3));
    watch.expect_clean(&["other"]);

    file.write_all(second.as_bytes()).unwrap();
    drop(file);
    watch.expect_clean(&["g"]);
}

#[test]
fn errors_leave_the_output_alone_until_they_are_mended() {
    let sandbox = Sandbox::new();
    let mut watch = Watch::start(&sandbox, "--format json -cse in.sil -o out.sil");
    watch.report();
    let good = sandbox.read("out.sil");

    sandbox.write("in.sil", broken_module());
    assert_eq!(watch.report().1.len(), 1);
    sandbox.write("in.sil", b"\xff");
    assert_eq!(watch.report().1, ["in.sil: not-utf8"]);
    fs::remove_file(sandbox.path("in.sil")).unwrap();
    assert_eq!(watch.report().1, ["in.sil: unreadable-file"]);
    assert_eq!(sandbox.read("out.sil"), good);

    sandbox.write("in.sil", module(2));
    watch.expect_clean(&["g"]);
    assert_eq!(sandbox.read("out.sil"), sandbox.stdout("opt -cse in.sil"));
}

#[cfg(unix)]
#[test]
fn survives_a_pipe_or_a_huge_file_in_place_of_its_input() {
    let sandbox = Sandbox::new();
    assert!(Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    fs::File::create(sandbox.path("huge")).unwrap().set_len(3 << 30).unwrap();
    let mut watch = Watch::start(&sandbox, "--format json in.sil");
    watch.report();
    for name in ["pipe", "huge"] {
        fs::rename(sandbox.path(name), sandbox.path("in.sil")).unwrap();
        assert_eq!(watch.report().1, ["in.sil: unreadable-file"], "{name}");
    }
    save_by_rename(&sandbox, "in.sil", &module(2));
    watch.expect_clean(&["g"]);
}

#[test]
fn follows_files_into_and_out_of_a_folder() {
    let sandbox = Sandbox::new();
    let mut watch = Watch::start(&sandbox, "--format json . in.sil");
    watch.expect_clean(&["f", "g"]);

    sandbox.write("notes.txt", "not SIL");
    sandbox.write(".hidden/deep/new.sil", function("new", 1));
    fs::rename(sandbox.path(".hidden"), sandbox.path("shown")).unwrap();
    watch.expect_clean(&["new"]);
    sandbox.write("shown/deep/new.sil", b"\xff");
    assert_eq!(watch.report().1, ["./shown/deep/new.sil: not-utf8"]);
    fs::remove_dir_all(sandbox.path("shown")).unwrap();
    watch.expect_clean(&[]);
}

#[test]
fn the_output_in_a_watched_folder_is_no_input() {
    let sandbox = Sandbox::new();
    sandbox.write("out.sil", "old");
    let mut watch = Watch::start(&sandbox, "--format json -cse . -o out.sil");
    watch.expect_clean(&["f", "g"]);
    sandbox.write("in.sil", module(2));
    watch.expect_clean(&["g"]);
    assert_eq!(sandbox.read("out.sil"), sandbox.stdout("opt -cse in.sil"));
}

#[test]
fn survives_the_removal_of_the_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("build/debug/app.sil", module(1));
    let mut watch = Watch::start(&sandbox, "--format json build/debug/app.sil");
    watch.report();
    fs::remove_dir_all(sandbox.path("build")).unwrap();
    assert_eq!(watch.report().1, ["build/debug/app.sil: unreadable-file"]);

    sandbox.write("next/debug/app.sil", module(2));
    fs::rename(sandbox.path("next"), sandbox.path("build")).unwrap();
    watch.expect_clean(&["g"]);
    sandbox.write("build/debug/app.sil", module(3));
    watch.expect_clean(&["g"]);
}

#[cfg(unix)]
#[test]
fn sees_saves_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/real.sil", module(1));
    std::os::unix::fs::symlink("elsewhere/real.sil", sandbox.path("link.sil")).unwrap();
    let mut watch = Watch::start(&sandbox, "--format json link.sil");
    watch.report();
    save_by_rename(&sandbox, "elsewhere/real.sil", &module(2));
    watch.expect_clean(&["g"]);
    save_by_rename(&sandbox, "link.sil", &module(3));
    watch.expect_clean(&["g"]);
}

#[test]
fn tells_people_what_was_reused() {
    let sandbox = Sandbox::new();
    let watch = Watch::start(&sandbox, "-cse in.sil");
    let untimed = || watch.line().rsplit_once("; ").unwrap().0.to_owned();
    expect![
        "revision 1: 0 errors, 0 warnings; recomputed @f, @g (body, cfg, cse, dominators, types, verify), reused 0"
    ]
    .assert_eq(&untimed());
    sandbox.write("in.sil", module(2));
    expect!["revision 2: 0 errors, 0 warnings; recomputed @g (body, cfg, cse, types, verify), reused 1"]
        .assert_eq(&untimed());
}

#[test]
fn refuses_what_it_cannot_watch() {
    let sandbox = Sandbox::new();
    sandbox.write("other.sil", module(1));
    expect![[r#"
        $ resil watch missing.sil
        error: cannot read missing.sil: No such file or directory (os error 2)
        [status 2]
        $ resil watch -
        error: watch needs files, not -
        [status 2]
        $ resil watch in.sil -o ./in.sil
        error: in.sil cannot be both input and output
        [status 2]
        $ resil watch . -o out.sil
        error: cannot write out.sil: -o takes one input file, and there are 2
        [status 2]
        $ resil watch in.sil -o missing/out.sil
        error: cannot write missing/out.sil: No such file or directory (os error 2)
        [status 2]
    "#]]
    .assert_eq(&sandbox.failures(&[
        "watch missing.sil",
        "watch -",
        "watch in.sil -o ./in.sil",
        "watch . -o out.sil",
        "watch in.sil -o missing/out.sil",
    ]));
}

#[test]
fn an_edit_to_an_import_reaches_its_readers() {
    let sandbox = Sandbox::new();
    sandbox.write("in.sil", importer());
    let mut watch = Watch::start(&sandbox, "--format json -I modules in.sil");
    watch.expect_clean(&["bystander", "reader"]);
    let mismatch = (vec!["reader".to_owned()], vec!["in.sil: type-mismatch".to_owned()]);

    // Neither the folder nor the module was there at the start.
    sandbox.write("draft/Sizes.sil", library("Int32"));
    fs::rename(sandbox.path("draft"), sandbox.path("modules")).unwrap();
    assert_eq!(watch.report(), mismatch);
    sandbox.write("modules/Unused.sil", library("Int8"));
    sandbox.write("modules/Sizes.sil", library("Int64"));
    watch.expect_clean(&["reader"]);

    sandbox.write("modules/Sizes.swiftmodule/any.swiftinterface", library("Int16"));
    fs::remove_file(sandbox.path("modules/Sizes.sil")).unwrap();
    assert_eq!(watch.report(), mismatch);
    sandbox.write("modules/Sizes.swiftmodule/any.swiftinterface", library("Int64"));
    watch.expect_clean(&["reader"]);
}

#[test]
fn watched_files_import_each_other_as_checked_ones_do() {
    let sandbox = Sandbox::new();
    sandbox.write("all/App.sil", importer());
    sandbox.write("all/Sizes.sil", library("Int64"));
    let mut watch = Watch::start(&sandbox, "--format json all");
    watch.expect_clean(&["bystander", "reader"]);
    sandbox.write("all/Sizes.sil", library("Int32"));
    assert_eq!(watch.report().1, ["all/App.sil: type-mismatch"]);
    assert_eq!(sandbox.run("check all").status, 1);

    // With two files of that name, the import could mean either.
    sandbox.write("all/old/Sizes.sil", library("Int32"));
    watch.expect_clean(&["reader"]);
    assert_eq!(sandbox.run("check all").status, 0);
    assert_eq!(sandbox.run("check all -I all/old").status, 1);
}

#[test]
fn a_failure_to_write_the_output_is_in_the_report() {
    let sandbox = Sandbox::new();
    sandbox.write("out/out.sil", "");
    let mut watch = Watch::start(&sandbox, "--format json in.sil -o out/out.sil");
    watch.expect_clean(&["f", "g"]);
    fs::remove_dir_all(sandbox.path("out")).unwrap();
    sandbox.write("in.sil", module(2));
    assert_eq!(watch.report().1, ["out/out.sil: unwritable-output"]);
}
