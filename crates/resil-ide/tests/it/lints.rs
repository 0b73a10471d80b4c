//! A tool's own lints: what they report, and when they run again.

use expect_test::expect;
use resil_ide::{Cancelled, Checks, Diagnostic, FileId, Host, Lint};

use crate::HERD;

fn retains() -> Lint {
    Lint::new("retains", |cx| {
        for inst in cx.function().instructions().filter(|it| it.opcode() == "strong_retain" && it.block().is_in_loop())
        {
            cx.warn(inst, "in a loop");
        }
    })
}

fn callers() -> Lint {
    Lint::new("callers", |cx| {
        let (function, module) = (cx.function(), cx.module());
        for call in module.callers(function) {
            cx.warn(function, "is used").note(call.site, "here");
        }
    })
}

fn effects() -> Lint {
    Lint::new("effects", |cx| {
        if cx.module().effects(cx.function()).global.is_empty() {
            cx.warn(cx.function(), "has no effect");
        }
    })
}

fn callee_linkage() -> Lint {
    Lint::new("callee-linkage", |cx| {
        for call in cx.function().calls() {
            cx.warn(call.site, call.callee.linkage());
        }
    })
}

fn positions() -> Lint {
    Lint::new("positions", |cx| {
        let lines: Vec<_> = cx.function().instructions().filter_map(|it| Some(it.source_location()?.line)).collect();
        cx.warn(cx.function(), format!("{lines:?} among {}", cx.module().functions().count()));
    })
}

fn open(lints: &[Lint]) -> (Host, FileId) {
    let mut host = Host::new();
    host.set_lints(lints.to_vec());
    let file = host.set_text("herd.sil", HERD.to_owned());
    (host, file)
}

fn show(diagnostics: Vec<Diagnostic>) -> String {
    let line = |it: Diagnostic| {
        let swift = it.location.source.map(|it| format!(" ({}:{})", it.file, it.line)).unwrap_or_default();
        let notes: String = it.notes.iter().map(|note| format!(", {} {}", note.message, note.location.line)).collect();
        format!("{}{swift}: {:?} {}: {}{notes}\n", it.location.line, it.severity, it.code, it.message)
    };
    diagnostics.into_iter().map(line).collect()
}

/// The functions for which a lint runs again after an edit.
fn rerun(lint: Lint, old: &str, new: &str) -> Vec<String> {
    let (mut host, file) = open(std::slice::from_ref(&lint));
    host.diagnostics(file);
    assert_eq!(host.take_activity().recomputed[lint.name()].len(), 7);
    assert!(HERD.contains(old));
    host.set_text("herd.sil", HERD.replacen(old, new, 1));
    assert!(host.diagnostics(file).iter().all(|it| it.code == lint.name()));
    host.take_activity().recomputed.remove(lint.name()).unwrap_or_default()
}

#[test]
fn findings_are_diagnostics() {
    let (mut host, file) = open(&[retains(), callers()]);
    assert_eq!(host.snapshot().diagnostics(file), Ok(host.diagnostics(file)));
    expect![[r#"
        28 (Herd.swift:5): Warning retains: in a loop
        59: Warning retains: in a loop
        66: Warning callers: is used, here 75
        66: Warning callers: is used, here 96
        72: Warning callers: is used, here 86
        93: Warning callers: is used, here 77
    "#]]
    .assert_eq(&show(host.diagnostics(file)));
    assert_eq!(host.check(file, &Checks::verifier()), []);
}

#[test]
fn an_edit_to_one_function_reruns_a_lint_for_that_function_alone() {
    for lint in [retains(), positions(), callee_linkage()] {
        assert_eq!(rerun(lint, "Int64, 7", "Int64, 8"), ["bleat"]);
    }
}

#[test]
fn a_lint_reruns_where_it_read_what_changed() {
    for lint in [callers(), effects()] {
        assert_eq!(rerun(lint, "Int64, 7", "Int64, 8"), [""; 0]);
    }
    assert_eq!(rerun(retains(), "5:9", "6:9"), [""; 0]);
    assert_eq!(rerun(retains(), "bb1:\n", "bb1: // a comment\n"), [""; 0]);
    assert_eq!(rerun(positions(), "5:9", "6:9"), ["count"]);
    assert_eq!(rerun(callee_linkage(), "sil @bleat", "sil hidden @bleat"), ["bleat", "closure", "graze"]);
    let allocating = "Int64, 7\n  %1 = alloc_ref $Sheep";
    assert_eq!(rerun(effects(), "Int64, 7", allocating), ["bleat", "closure", "graze"]);
    assert_eq!(rerun(callers(), "sil @later", "sil @unused : $() -> ()\nsil @later"), [""; 0]);
}

#[test]
fn a_finding_moves_with_its_scope() {
    let (mut host, file) = open(&[retains()]);
    host.diagnostics(file);
    host.set_text("herd.sil", HERD.replace("5:9", "6:9"));
    assert_eq!(host.diagnostics(file)[0].location.source.as_ref().unwrap().line, 6);
}

#[test]
fn a_panic_fails_only_that_lint_on_that_function() {
    let fragile = Lint::new("fragile", |cx| {
        assert!(cx.function().symbol() != "count", "too many sheep");
        if cx.function().symbol() == "bleat" {
            cx.error(cx.function().entry().unwrap(), "too loud");
        }
    });
    let (mut host, file) = open(&[fragile, retains()]);
    expect![[r#"
        18 (Herd.swift:3): Error lint-failed: the lint `fragile` panicked on this function: too many sheep
        28 (Herd.swift:5): Warning retains: in a loop
        59: Warning retains: in a loop
        67: Error fragile: too loud
    "#]]
    .assert_eq(&show(host.diagnostics(file)));
    host.set_text("herd.sil", HERD.replace("@count", "@tally"));
    assert!(host.diagnostics(file).iter().all(|it| it.code != Lint::FAILED));
}

#[test]
fn lints_of_one_name_share_no_results() {
    let saying = |message: &'static str| Lint::new("same", move |cx| _ = cx.warn(cx.function(), message));
    let (mut host, file) = open(&[saying("old")]);
    assert_eq!(host.diagnostics(file)[0].message, "old");
    host.take_affected_files();
    host.set_lints([saying("new")]);
    assert_eq!(host.take_affected_files(), [file]);
    assert_eq!(host.diagnostics(file)[0].message, "new");
}

#[test]
fn a_cancelled_lint_has_not_failed() {
    let (started, has_started) = std::sync::mpsc::channel();
    let endless = Lint::new("endless", move |cx| {
        started.send(()).unwrap();
        loop {
            cx.function().entry().unwrap().loop_depth();
        }
    });
    let (mut host, file) = open(&[endless]);
    let snapshot = host.snapshot();
    let worker = std::thread::spawn(move || snapshot.diagnostics(file));
    has_started.recv().unwrap();
    host.edit(file, 0..0, "\n");
    assert_eq!(worker.join().unwrap(), Err(Cancelled));
}

#[test]
fn edited_equals_fresh() {
    let lints = [retains(), callers(), effects(), callee_linkage(), positions()];
    let original: Vec<&str> = HERD.split_inclusive("\n\n").collect();
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut host, file) = open(&lints);
        let mut parts: Vec<String> = original.iter().map(|&part| part.to_owned()).collect();
        for step in 0..12 {
            let (at, other) = (random.usize(..parts.len()), random.usize(..parts.len()));
            match random.u8(..5) {
                0 => parts[at].clear(),
                1 => parts[at] = original[at].to_owned(),
                2 => parts.swap(at, other),
                3 => parts[at] = parts[at].replace("@bleat", "@baa").replace("\":", "\":1"),
                _ => parts[at] = parts[at].replace("  return", "  %new = alloc_ref $Sheep\n  return"),
            }
            host.set_text("herd.sil", parts.concat());
            let mut fresh = Host::batch();
            fresh.set_lints(lints.clone());
            let fresh_file = fresh.set_text("herd.sil", parts.concat());
            assert_eq!(host.diagnostics(file), fresh.diagnostics(fresh_file), "seed {seed}, step {step}");
        }
    }
}
