//! `-O` with an imported library: what it copies, and what an edit makes it do again.

use std::path::PathBuf;

use expect_test::{expect, expect_file};
use fastrand::Rng;
use resil_db::{Checks, FileId, ModuleText, Pipeline, Step, Workspace};
use resil_ir::Symbol;

use crate::{Disk, calling, constant, ran};

fn test_data(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../test-data/optimizer").join(name)
}

fn read(name: &str) -> String {
    std::fs::read_to_string(test_data(name)).unwrap()
}

fn pipeline() -> Pipeline {
    Step::optimize().into_iter().fold(Pipeline::default(), Pipeline::then)
}

fn library(text: &str) -> Disk {
    let disk = Disk::default();
    disk.write("Boxes", Some(ModuleText::Sil(text.to_owned())));
    disk
}

fn fresh(text: &str, disk: &Disk) -> String {
    let mut workspace = Workspace::batch(disk.loader());
    let file = workspace.add_file(text.to_owned());
    assert_eq!(workspace.diagnostics(file, &Checks::default()), []);
    workspace.optimize(file, &pipeline()).to_string()
}

fn optimized(text: &str, disk: &Disk) -> (Workspace, FileId) {
    let mut workspace = Workspace::tracking(disk.loader());
    let file = workspace.add_file(text.to_owned());
    workspace.optimize(file, &pipeline());
    workspace.take_activity();
    (workspace, file)
}

/// The functions for which each of the queries has run, each once.
fn redone(workspace: &mut Workspace, file: FileId, queries: &[&str]) -> String {
    workspace.optimize(file, &pipeline());
    let once = |line: &str| {
        let mut words: Vec<&str> = line.split(' ').collect();
        words.dedup();
        words.join(" ") + "\n"
    };
    ran(workspace, queries).lines().map(once).collect()
}

#[test]
fn inlinable_code_is_copied_with_what_it_needs() {
    let (text, disk) = (read("imports.sil"), library(&read("Boxes.sil")));
    expect_file![test_data("imports.out")].assert_eq(&fresh(&text, &disk));
    let (mut workspace, file) = optimized(&text, &disk);
    assert_eq!(workspace.diagnostics(file, &Checks::usual().with_verify_pipeline(&pipeline())), []);
}

#[test]
fn nothing_is_copied_that_the_file_could_not_name_or_the_compiler_has_yet_to_check() {
    let (text, boxes) = (read("imports.sil"), read("Boxes.sil"));
    let is_copied = |text: &str, boxes: &str| !fresh(text, &library(boxes)).contains("function_ref @weight");
    assert!(is_copied(&text, &boxes));
    assert!(!is_copied(&text.replace("canonical", "raw"), &boxes));
    assert!(!is_copied(&text, &boxes.replace("import Swift", "import Swift\nimport Other")));
    // `@weight` needs the body of `@scaled`, which no library exports.
    assert!(!is_copied(&text, &boxes.replace("non_abi [serialized]", "non_abi")));
}

#[test]
fn a_conversion_is_named_only_in_a_function_that_is_known_to_truncate() {
    let disk = Disk::default();
    disk.write("Swift", Some(ModuleText::Sil(read("Integers.sil"))));
    expect_file![test_data("conversions.out")].assert_eq(&fresh(&read("conversions.sil"), &disk));
}

#[test]
fn another_imports_copy_of_a_function_does_not_hide_the_serialized_one() {
    let (text, boxes) = (read("imports.sil"), read("Boxes.sil"));
    let start = boxes.find("sil [serialized] [ossa] @weight").unwrap();
    let copy = boxes[start..].split_inclusive("\n}\n").next().unwrap().replace("[serialized]", "shared");
    let disk = library(&boxes);
    disk.write("Nearer", Some(ModuleText::Sil(format!("import Swift\nimport Boxes\n{copy}"))));
    let output = fresh(&text.replace("import Boxes", "import Nearer\nimport Boxes"), &disk);
    assert!(!output.contains("function_ref @weight"), "{output}");
}

#[test]
fn an_edit_redoes_the_function_and_those_that_inlined_it() {
    let program = |leaf: u32, opaque: u32| {
        let mut text = "sil_stage canonical\n".to_owned() + &constant("@leaf", leaf);
        text += &constant("[noinline] @opaque", opaque);
        text += &calling("@uses_leaf", &["leaf"]);
        text += &calling("@above", &["uses_leaf"]);
        text += &calling("@drops_result", &["opaque", "leaf"]);
        text + &calling("@above_that", &["drops_result"])
    };
    let (mut workspace, file) = optimized(&program(1, 2), &Disk::default());
    // The result of `@drops_result` comes out equal, so its caller is left alone.
    workspace.set_text(file, &program(3, 2));
    expect![[r#"
        inline: above drops_result leaf uses_leaf
        printed: above above_that drops_result leaf uses_leaf
    "#]]
    .assert_eq(&redone(&mut workspace, file, &["inline", "printed"]));
    workspace.set_text(file, &program(3, 4));
    expect![[r#"
        inline: opaque
        printed: opaque
    "#]]
    .assert_eq(&redone(&mut workspace, file, &["inline", "printed"]));
}

#[test]
fn an_edit_to_the_file_copies_nothing_again_and_one_to_the_library_only_what_has_changed() {
    let (text, boxes) = (read("imports.sil"), read("Boxes.sil"));
    let disk = library(&boxes);
    let (mut workspace, file) = optimized(&text, &disk);
    workspace.set_text(file, &text.replace("  return %r", "  return %n"));
    expect![[r#"
        specialization:
        inline: weigh
    "#]]
    .assert_eq(&redone(&mut workspace, file, &["specialization", "inline"]));
    disk.write("Boxes", Some(ModuleText::Sil(boxes.replace("mul_Int64", "add_Int64"))));
    workspace.reload_import(Symbol::new("Boxes"));
    expect![[r#"
        specialization: scaled<> weight<Crate>
        inline: scaled<> weigh weight<Crate>
    "#]]
    .assert_eq(&redone(&mut workspace, file, &["specialization", "inline"]));
}

/// Each keeps a file well formed, and changes what some pass may do.
const EDITS: [(&str, &str); 12] = [
    ("sil @", "sil [noinline] @"),
    ("sil [ossa]", "sil [noinline] [ossa]"),
    ("sil private", "sil shared"),
    ("[serialized] [ossa]", "[ossa]"),
    ("add_Int64", "sub_Int64"),
    ("mul_Int64", "and_Int64"),
    ("[modify] [dynamic]", "[modify] [static]"),
    ("#Counter.shared", "#Counter.count"),
    ("sil_global hidden", "sil_global"),
    ("@bird_legs [override]", "@animal_legs [inherited]"),
    ("Self) -> (Builtin.Int64) -> () : @put_last", "Self) -> (Builtin.Int8) -> () : @put_last"),
    ("sil_stage canonical", "sil_stage raw"),
];

fn edit(text: &mut String, random: &mut Rng) {
    let (plain, changed) = EDITS[random.usize(..EDITS.len())];
    let (old, new) = if random.bool() { (plain, changed) } else { (changed, plain) };
    let places: Vec<usize> = text.match_indices(old).map(|(at, _)| at).collect();
    if let Some(at) = random.choice(places) {
        text.replace_range(at..at + old.len(), new);
    }
}

#[test]
fn random_edits_give_what_a_fresh_run_gives() {
    for (seed, name) in ["imports", "inline", "devirtualize", "exclusivity"].repeat(2).into_iter().enumerate() {
        let random = &mut Rng::with_seed(seed as u64);
        let (mut text, mut boxes) = (read(&format!("{name}.sil")), read("Boxes.sil"));
        let disk = library(&boxes);
        let (mut workspace, file) = optimized(&text, &disk);
        for step in 0..30 {
            edit(&mut text, random);
            edit(&mut boxes, random);
            workspace.set_text(file, &text);
            disk.write("Boxes", Some(ModuleText::Sil(boxes.clone())));
            workspace.reload_import(Symbol::new("Boxes"));
            assert_eq!(
                workspace.optimize(file, &pipeline()).to_string(),
                fresh(&text, &disk),
                "seed {seed}, step {step}"
            );
        }
    }
}
