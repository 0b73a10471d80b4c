//! `check` and `watch` on the package in `test-data/package`.
#![cfg(unix)]

mod stand_in;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect;
use serde_json::Value;

use crate::watch::Watch;
use crate::{Run, Sandbox};

pub(crate) struct Nursery {
    pub(crate) sandbox: Sandbox,
    pub(crate) root: PathBuf,
    pub(crate) calls: stand_in::Calls,
}

impl Nursery {
    pub(crate) fn new() -> Nursery {
        let sandbox = Sandbox::new();
        let root = stand_in::padded_folder(&sandbox, "Nursery");
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data/package/Nursery/.");
        assert!(Command::new("cp").arg("-R").arg(original).arg(&root).status().unwrap().success());
        Nursery { calls: stand_in::install(&sandbox, &root), sandbox, root }
    }

    fn cache(&self, name: &str) -> PathBuf {
        stand_in::padded_folder(&self.sandbox, name)
    }

    /// The number of threads decides which files are compiled together.
    pub(crate) fn command(&self, cache: &str, arguments: &str) -> Command {
        let mut command = self.sandbox.command(&format!("-j 1 {arguments}"));
        command.current_dir(&self.root).env("SWIFTC", self.sandbox.path("bin/swiftc"));
        command.env("RESIL_CACHE", self.cache(cache));
        command
    }

    fn run(&self, arguments: &str) -> Run {
        let mut run = Run::of(&mut self.command("cache", arguments), b"");
        run.stderr = run.stderr.replace(self.root.to_str().unwrap(), "ROOT");
        run
    }

    fn diagnostics(&self, cache: &str, arguments: &str) -> Vec<Value> {
        let run = Run::of(&mut self.command(cache, &format!("check --format json {arguments}")), b"");
        assert!(run.status < 2, "{}", run.stderr);
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn fresh(&self) -> Vec<Value> {
        fs::remove_dir_all(self.cache("fresh")).unwrap();
        let diagnostics = self.diagnostics("fresh", ".");
        self.work();
        diagnostics
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(file)).unwrap();
        assert!(text.contains(old));
        fs::write(self.root.join(file), text.replace(old, new)).unwrap();
    }

    /// The builds, and the files that were compiled, since the last call.
    fn work(&self) -> String {
        let mut work = Vec::new();
        for words in std::mem::take(&mut *self.calls.lock().unwrap()) {
            let files = words.windows(2).filter(|pair| pair[0] == "-primary-file");
            work.extend(files.map(|pair| Path::new(&pair[1]).file_stem().unwrap().display().to_string()));
            work.extend((words[1] == "build").then(|| "(build)".to_owned()));
        }
        work.dedup();
        work.join(" ")
    }
}

fn places(diagnostics: &[Value]) -> String {
    let place = |found: &Value| {
        let at = if found["source"].is_null() { found } else { &found["source"] };
        let [file, severity, code] = [&at["file"], &found["severity"], &found["code"]].map(|it| it.as_str().unwrap());
        format!("{file}:{} {severity} {code}\n", at["line"])
    };
    diagnostics.iter().map(place).collect()
}

#[test]
fn each_target_is_checked_with_its_own_settings_and_only_once() {
    let nursery = Nursery::new();
    let files = || walkdir::WalkDir::new(&nursery.root).into_iter().count();
    let before = files();
    let first = nursery.diagnostics("cache", ".");
    expect![[r#"
        Sources/Seeds/Packet.swift:9 error use-after-send
        Package.swift:1 warning unchecked-target
        Sources/Beds/Bed.swift:10 error send-of-isolated
        Sources/Beds/Bed.swift:15 error send-of-isolated
    "#]]
    .assert_eq(&places(&first));
    expect!["(build) Kind Packet Store Tray Vault Tools Bed Border"].assert_eq(&nursery.work());
    assert_eq!(nursery.diagnostics("cache", "."), first);
    assert_eq!((nursery.work().as_str(), files()), ("(build)", before));

    let narrowed =
        ["Sources/Seeds/Packet.swift", "Sources/Seeds/Kind.swift", "--target Seeds .", "--migrate Sources/Shed"];
    let shown =
        narrowed.map(|arguments| format!("$ {arguments}\n{}", places(&nursery.diagnostics("cache", arguments))));
    expect![[r#"
        $ Sources/Seeds/Packet.swift
        Sources/Seeds/Packet.swift:9 error use-after-send
        $ Sources/Seeds/Kind.swift
        $ --target Seeds .
        Sources/Seeds/Packet.swift:9 error use-after-send
        $ --migrate Sources/Shed
        Sources/Shed/Tools.swift:8 warning send-of-isolated
    "#]]
    .assert_eq(&shown.concat());
    let unknown = nursery.run("check --target Pond .");
    expect![[r#"
        error: the package in ROOT has no Swift target `Pond`; it has Beds, Seeds, Shed
        [status 2]"#]]
    .assert_eq(&format!("{}[status {}]", unknown.stderr, unknown.status));
}

#[test]
fn a_save_compiles_what_it_reaches_and_gives_what_a_fresh_run_gives() {
    let nursery = Nursery::new();
    let mut watch = Watch::of(&mut nursery.command("cache", "watch --format json ."));
    watch.report();
    nursery.work();
    let edits = [
        ("Sources/Seeds/Vault.swift", "{ 1 }", "{ 2 }"),
        ("Sources/Seeds/Vault.swift", "{ 2 }", "{ heavy }"),
        ("Sources/Seeds/Vault.swift", "{ heavy }", "{ 1 }"),
        ("Sources/Seeds/Store.swift", "func store", "func unused() {}; func store"),
        ("Sources/Seeds/Kind.swift", "struct Kind", "class Kind"),
        ("Sources/CSoil/include/soil.h", "char *label", "int label"),
    ];
    let mut shown = String::new();
    for (file, old, new) in edits {
        nursery.edit(file, old, new);
        let report: Value = serde_json::from_str(&watch.line()).unwrap();
        let diagnostics = report["diagnostics"].as_array().unwrap();
        shown += &format!("{new}: {}\n{}\n", nursery.work(), places(diagnostics));
        assert_eq!(*diagnostics, nursery.fresh(), "{new}");
    }
    expect![[r#"
        { 2 }: Vault
        Sources/Seeds/Packet.swift:9 error use-after-send
        Package.swift:1 warning unchecked-target
        Sources/Beds/Bed.swift:10 error send-of-isolated
        Sources/Beds/Bed.swift:15 error send-of-isolated

        { heavy }: Vault
        Sources/Seeds/Vault.swift:5 error swiftc-failed
        Package.swift:1 warning unchecked-target
        Sources/Beds/Bed.swift:10 error send-of-isolated
        Sources/Beds/Bed.swift:15 error send-of-isolated

        { 1 }: Vault
        Sources/Seeds/Packet.swift:9 error use-after-send
        Package.swift:1 warning unchecked-target
        Sources/Beds/Bed.swift:10 error send-of-isolated
        Sources/Beds/Bed.swift:15 error send-of-isolated

        func unused() {}; func store: Store
        Sources/Seeds/Packet.swift:9 error use-after-send
        Package.swift:1 warning unchecked-target
        Sources/Beds/Bed.swift:10 error send-of-isolated
        Sources/Beds/Bed.swift:15 error send-of-isolated

        class Kind: Kind Packet Store Tray (build) Bed
        Sources/Seeds/Packet.swift:9 error use-after-send
        Sources/Seeds/Store.swift:2 error send-of-isolated
        Package.swift:1 warning unchecked-target
        Sources/Beds/Bed.swift:9 error send-of-isolated
        Sources/Beds/Bed.swift:10 error send-of-isolated
        Sources/Beds/Bed.swift:15 error send-of-isolated

        int label: (build) Bed Border
        Sources/Seeds/Packet.swift:9 error use-after-send
        Sources/Seeds/Store.swift:2 error send-of-isolated
        Package.swift:1 warning unchecked-target
        Sources/Beds/Bed.swift:9 error send-of-isolated
        Sources/Beds/Bed.swift:10 error send-of-isolated

    "#]]
    .assert_eq(&shown);
}

/// SwiftPM goes by dates and sizes, and would leave the module of `Seeds` as it is.
#[test]
fn an_edit_that_keeps_the_date_and_size_of_its_file_reaches_other_targets() {
    let nursery = Nursery::new();
    nursery.diagnostics("cache", ".");
    let file = nursery.root.join("Sources/Seeds/Kind.swift");
    let date = file.metadata().unwrap().modified().unwrap();
    nursery.edit("Sources/Seeds/Kind.swift", "struct Kind", "class  Kind");
    fs::File::open(file).unwrap().set_modified(date).unwrap();
    nursery.work();
    let found = nursery.diagnostics("cache", ".");
    expect!["(build) Kind Packet Store Tray (build) Bed"].assert_eq(&nursery.work());
    assert_eq!(found, nursery.fresh());
}

#[test]
fn damage_to_the_cache_is_said_and_repaired() {
    let nursery = Nursery::new();
    let first = nursery.run("check .");
    for entry in walkdir::WalkDir::new(nursery.cache("cache")).into_iter().flatten() {
        if entry.file_type().is_file() {
            fs::write(entry.path(), "damaged").unwrap();
        }
    }
    let second = nursery.run("check .");
    assert_eq!((second.status, second.stdout), (first.status, first.stdout));
    assert!(second.stderr.starts_with("warning: the cache was damaged, and is rebuilt: "), "{}", second.stderr);
    assert_eq!(nursery.run("check .").stderr, "");
}

#[test]
fn a_broken_manifest_or_a_missing_toolchain_is_explained() {
    let nursery = Nursery::new();
    nursery.run("check .");
    nursery.edit("Package.swift", "name: \"Shed\",", "name: Shed,");
    let broken = nursery.run("check .");
    let missing = Run::of(nursery.command("cache", "check .").env("SWIFTC", "/absent/swiftc"), b"");
    let start =
        |run: Run| format!("{}\n[status {}]\n", Vec::from_iter(run.stderr.lines().take(2)).join("\n"), run.status);
    expect![[r#"
        error: SwiftPM cannot load the package in ROOT: 'nursery': Invalid manifest
               ROOT/Package.swift:9:23: error: cannot find 'Shed' in scope
        [status 2]
        error: checking Swift files needs the Swift compiler, and `/absent/swift` was not found: install Swift 6 or later, or set SWIFTC to the path of its swiftc
        [status 2]
    "#]].assert_eq(&(start(broken) + &start(missing)));
}

#[test]
fn a_lint_sees_every_target_and_its_findings_are_never_served_from_the_cache() {
    let mut nursery = Nursery::new();
    let races = nursery.diagnostics("cache", ".");
    let resil = std::mem::replace(&mut nursery.sandbox.program, crate::examples::program("banned_calls"));
    let banning = |banned: &str, path: &str| {
        let mut command = nursery.command("cache", &format!("check --format json {path}"));
        let run = Run::of(command.env("BANNED", banned), b"");
        let found = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        places(&found.filter(|it| it["code"] == "banned-call").collect::<Vec<_>>())
    };
    expect![[r#"
        Sources/Shed/Tools.swift:8 error banned-call
    "#]]
    .assert_eq(&banning("Rack.hang", "."));
    nursery.work();
    let whole = banning("Kind.days", ".");
    expect![[r#"
        Sources/Seeds/Kind.swift:2 error banned-call
        Sources/Seeds/Kind.swift:2 error banned-call
        Sources/Seeds/Tray.swift:2 error banned-call
        Sources/Seeds/Tray.swift:2 error banned-call
        Sources/Seeds/Tray.swift:2 error banned-call
    "#]]
    .assert_eq(&whole);
    // The chain from this file goes through a body in another.
    let of_tray: String = whole.split_inclusive('\n').filter(|line| line.contains("Tray.swift")).collect();
    assert!(!of_tray.is_empty());
    assert_eq!(banning("Kind.days", "Sources/Seeds/Tray.swift"), of_tray);

    nursery.sandbox.program = resil;
    assert_eq!(nursery.diagnostics("cache", "."), races);
    assert_eq!(nursery.work(), "(build)");
}
