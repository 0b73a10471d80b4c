//! Region isolation over `test-data/isolation/`.

mod file;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use expect_test::{expect, expect_file};
use file::{File, Source};
use resil_analysis::Site;
use resil_ir::InstId;
use resil_isolation::{check, may_send, regions};

const COMPILED: [&str; 9] =
    ["sends", "owners", "closures", "globals", "tasks", "unsafe", "overlooked", "conformances", "script"];

fn path(name: &str, extension: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("../../test-data/isolation/{name}.{extension}"))
}

fn read(name: &str, extension: &str) -> String {
    std::fs::read_to_string(path(name, extension)).unwrap()
}

fn function<'a>(file: &'a File<'_>, part_of_name: &str) -> &'a Source<'a> {
    file.functions.iter().find(|source| source.function.header.name.contains(part_of_name)).unwrap()
}

#[test]
fn errors_and_warnings_are_on_the_marked_lines() {
    for name in COMPILED {
        let swift = read(name, "swift");
        let report = File::new(&read(name, "sil")).report_with_source(&swift);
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
        let swift = if name == "stated" { String::new() } else { read(name, "swift") };
        expect_file![path(name, "txt")].assert_eq(&File::new(&read(name, "sil")).report_with_source(&swift));
    }
}

#[test]
fn partitions_follow_the_instructions() {
    let text = read("stated", "sil");
    let file = File::new(&text);
    let source = function(&file, "linked");
    let regions = file.analyse(source, &[], regions).unwrap();
    let mut out = String::new();
    for (number, element) in regions.elements.iter().enumerate() {
        writeln!(out, "{number} is {}", source.render(element)).unwrap();
    }
    for (inst, partition) in regions.after {
        writeln!(out, "line {}: {partition}", source.line(Site::Inst(inst))).unwrap();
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
fn an_unsafe_local_is_exempt() {
    let text = read("sends", "sil");
    let file = File::new(&text);
    let source = function(&file, "5chain");
    let body = source.function.body.as_ref().unwrap();
    let errors_without = |name: &str| {
        let declares = |id: &InstId| body[*id].variable().and_then(|it| it.name).is_some_and(|it| it == name);
        file.analyse(source, &[body.insts().find(declares).unwrap()], check).unwrap().len()
    };
    assert_eq!((errors_without("rose"), errors_without("vine")), (0, 1));
}

#[test]
fn functions_that_cannot_send_are_passed_over() {
    let text = read("sends", "sil");
    let file = File::new(&text);
    let is_analysed =
        |name| file.analyse(function(&file, name), &[], |it| may_send(it.function, it.types, it.module)).unwrap();
    assert_eq!(["5twine", "4stop", "7founded", "5twice"].map(is_analysed), [false, false, true, true]);
}

#[test]
fn canonical_sil_has_been_checked_already() {
    let text = read("sends", "sil").replace("sil_stage raw", "sil_stage canonical");
    assert_eq!(File::new(&text).report(), "");
}

#[test]
fn a_concurrent_function_is_nonisolated() {
    for name in COMPILED {
        let text = read(name, "sil");
        let newer = text.replace("Isolation: unspecified", "Isolation: @concurrent");
        assert_eq!(File::new(&newer).report(), File::new(&text).report(), "{name}");
    }
}

#[test]
fn nothing_is_guessed_from_an_unknown_isolation() {
    let text = read("stated", "sil");
    let count = |text: &str| File::new(text).report().matches("use-after-send").count();
    assert_eq!(count(&text), 1);
    assert_eq!(count(&text.replace("callee_isolation=global_actor", "callee_isolation=global_actor(Worker)")), 1);
    assert_eq!(count(&text.replace("callee_isolation=global_actor", "callee_isolation=thread")), 0);
    assert_eq!(count(&text.replace("sil @linked", "// Isolation: thread\nsil @linked")), 0);
}

#[test]
fn foundation_types_are_known_without_their_declarations() {
    let without_import = read("stated", "sil");
    let text = without_import.replace("import Swift", "import Swift\nimport Foundation");
    let count = |text: &str| File::new(text).report().matches("send-of-isolated").count();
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
    let report = File::new(&text).report();
    assert!(report.contains("490 more steps") && report.contains("`%n500` and `%right`"), "{report}");
    assert!(report.lines().count() < 20);
}

#[test]
fn damaged_functions_are_analysed_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(414);
    let mut reported = 0;
    for name in COMPILED.into_iter().chain(["stated"]) {
        let text = read(name, "sil");
        for _ in 0..12 {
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
            let file = File::new(&damaged);
            reported += file.report().len();
            for source in &file.functions {
                file.analyse(source, &[], regions);
            }
        }
    }
    assert!(reported > 0);
}
