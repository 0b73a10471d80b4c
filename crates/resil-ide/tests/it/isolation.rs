//! Region isolation over `test-data/isolation/`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use expect_test::{expect, expect_file};
use resil_ide::{Checks, FileId, Host, IsolationCheck, Location, Severity};

const COMPILED: [&str; 10] =
    ["sends", "owners", "closures", "globals", "tasks", "unsafe", "overlooked", "conformances", "script", "top_level"];

fn path(name: &str, extension: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("../../test-data/isolation/{name}.{extension}"))
}

fn read(name: &str, extension: &str) -> String {
    std::fs::read_to_string(path(name, extension)).unwrap()
}

/// `swift` is the source behind its `loc`s, if that is at hand.
fn open(sil: &str, swift: Option<String>) -> (Host, FileId) {
    let mut host = Host::new();
    host.set_source_loader(move |_, _| swift.clone());
    let file = host.set_text("test.sil", sil.to_owned());
    (host, file)
}

fn isolation_alone() -> Checks {
    let mut checks = Checks::default();
    checks.isolation = IsolationCheck::Always;
    checks
}

/// Each race with its notes, as `line: text`. The line is in the Swift source, or else in the SIL.
fn report_with_source(sil: &str, swift: Option<String>) -> String {
    let (mut host, file) = open(sil, swift);
    let line = |location: &Location| location.source.as_ref().map_or(location.line, |source| source.line);
    let mut out = String::new();
    for race in host.check(file, &isolation_alone()).into_iter().filter(|it| it.is_about_swift) {
        let severity = if race.severity == Severity::Warning { "warning: " } else { "" };
        writeln!(out, "{}: {severity}{}: {}", line(&race.location), race.code, race.message).unwrap();
        for note in race.notes {
            writeln!(out, "    {}: {}", line(&note.location), note.message).unwrap();
        }
    }
    out
}

fn report(sil: &str) -> String {
    report_with_source(sil, None)
}

#[test]
fn errors_and_warnings_are_on_the_marked_lines() {
    for name in COMPILED {
        let swift = read(name, "swift");
        let report = report_with_source(&read(name, "sil"), Some(swift.clone()));
        for (mark, is_warning) in [("// race", false), ("// warning", true)] {
            let marked = swift.lines().zip(1..).filter(|(line, _)| line.ends_with(mark)).map(|(_, number)| number);
            let findings = report.lines().filter(|line| line.contains(": warning: ") == is_warning);
            let found: BTreeSet<u32> = findings.filter_map(|line| line.split_once(':')?.0.parse().ok()).collect();
            assert_eq!(found, marked.collect(), "{name} {mark}");
        }
    }
}

#[test]
fn explanations() {
    for name in COMPILED.into_iter().chain(["stated"]) {
        let swift = std::fs::read_to_string(path(name, "swift")).ok();
        expect_file![path(name, "txt")].assert_eq(&report_with_source(&read(name, "sil"), swift));
    }
}

#[test]
fn partitions_follow_the_instructions() {
    let (host, file) = open(&read("stated", "sil"), None);
    let regions = host.snapshot().regions(file, "linked").unwrap().unwrap();
    let mut out = String::new();
    for (number, element) in regions.elements.iter().enumerate() {
        writeln!(out, "{number} is {element}").unwrap();
    }
    for step in regions.steps {
        writeln!(out, "line {}: {}", step.line, step.partition).unwrap();
    }
    expect![[r#"
        0 is `%left`
        1 is `%right`
        line 16: [(0)]
        line 17: [(0)(1)]
        line 20: [(0 1)]
        line 21: [{0 1}]
        line 22: [{0 1}]
    "#]]
    .assert_eq(&out);
}

#[test]
fn only_the_source_shows_that_a_local_is_unsafe() {
    let sil = read("unsafe", "sil");
    let count = |swift| report_with_source(&sil, swift).lines().filter(|line| !line.starts_with(' ')).count();
    assert!(count(None) > count(Some(read("unsafe", "swift"))));
}

#[test]
fn functions_that_cannot_send_are_passed_over() {
    let (mut host, file) = open(&read("sends", "sil"), None);
    host.check(file, &isolation_alone());
    let typed = host.take_activity().recomputed.remove("types").unwrap();
    let is_analysed = |part_of_name| typed.iter().any(|name| name.contains(part_of_name));
    assert_eq!(["5twine", "4stop", "7founded", "5twice"].map(is_analysed), [false, false, true, true]);
}

#[test]
fn canonical_sil_has_been_checked_already() {
    let text = read("sends", "sil").replace("sil_stage raw", "sil_stage canonical");
    assert_eq!(report(&text), "");
}

#[test]
fn a_concurrent_function_is_nonisolated() {
    for name in COMPILED {
        let text = read(name, "sil");
        let newer = text.replace("Isolation: unspecified", "Isolation: @concurrent");
        assert_eq!(report(&newer), report(&text), "{name}");
    }
}

#[test]
fn nothing_is_guessed_from_an_unknown_isolation() {
    let text = read("stated", "sil");
    let count = |text: &str| report(text).matches("use-after-send").count();
    assert_eq!(count(&text), 1);
    assert_eq!(count(&text.replace("callee_isolation=global_actor", "callee_isolation=global_actor(Worker)")), 1);
    assert_eq!(count(&text.replace("callee_isolation=global_actor", "callee_isolation=thread")), 0);
    assert_eq!(count(&text.replace("sil @linked", "// Isolation: thread\nsil @linked")), 0);
}

#[test]
fn foundation_types_are_known_without_their_declarations() {
    let without_import = read("stated", "sil");
    let text = without_import.replace("import Swift", "import Swift\nimport Foundation");
    let count = |text: &str| report(text).matches("send-of-isolated").count();
    assert_eq!(count(&without_import.replace("Undeclared", "NSMutableArray")), 0);
    assert_eq!(count(&text), 0);
    assert_eq!(count(&text.replace("Undeclared", "NSMutableArray")), 1);
    assert_eq!(count(&text.replace("class Cell {}", "class Undeclared : NSObject {}")), 1);
    assert_eq!(count(&text.replace("class Cell {}", "class Undeclared : Unheard {}")), 0);
}

#[test]
fn a_long_chain_shows_its_ends() {
    let link = "$@convention(thin) (@guaranteed Cell, @guaranteed Cell) -> ()";
    let mut steps = String::from("  %n0 = copy_value %left\n");
    for n in 1..=500 {
        writeln!(steps, "  %n{n} = alloc_ref $Cell\n  apply %link(%n{}, %n{n}) : {link}", n - 1).unwrap();
    }
    let text = read("stated", "sil").replace("  apply %link(%left,", &format!("{steps}  apply %link(%n500,"));
    let report = report(&text);
    assert!(report.contains("490 more steps") && report.contains("`%n500` and `%right`"), "{report}");
    assert!(report.lines().count() < 20);
}

#[test]
fn damaged_functions_are_analysed_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(414);
    let mut analysed = 0;
    for name in COMPILED.into_iter().chain(["stated"]) {
        let text = read(name, "sil");
        for _ in 0..4 {
            let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
            for _ in 0..lines.len() / 20 {
                let at = random.usize(1..lines.len());
                match random.u8(..4) {
                    0 => lines[at].clear(),
                    1 => lines.swap(at, at - 1),
                    2 => lines[at] = lines[at].replace("(%", "(%0, %"),
                    _ => lines[at] = lines[at].replace(&format!("%{}", random.u8(..10)), "%1"),
                }
            }
            let damaged = lines.join("\n");
            let (mut host, file) = open(&damaged, None);
            host.check(file, &isolation_alone());
            // Unlike the check, this does not pass over a function with errors.
            let regions =
                host.snapshot().inspect(file, |module| module.functions().filter_map(|it| module.regions(it)).count());
            analysed += regions.unwrap();
        }
    }
    assert!(analysed > 0);
}
