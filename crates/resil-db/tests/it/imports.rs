//! Whom an edit to an import, or to another text of a module, reaches.

use expect_test::expect;
use resil_db::{Checks, FileId, ModuleText, Pipeline, Workspace};
use resil_ir::Symbol;

use crate::fold_calls::fold_calls;
use crate::{Disk, RETURNS_INT, calling, constant, ran};

const LIBRARY: &str =
    "public struct Size { public var bytes: Builtin.Int64 }\npublic struct Time { public var ticks: Builtin.Int64 }\n";

fn getter(ty: &str, field: &str) -> String {
    format!(
        "sil @{field} : $@convention(thin) ({ty}) -> Builtin.Int64 {{
bb0(%0 : ${ty}):
  %1 = struct_extract %0, #{ty}.{field}
  return %1
}}
"
    )
}

fn client() -> String {
    getter("Size", "bytes") + &getter("Time", "ticks") + &constant("@bystander", 1)
}

fn narrowed() -> String {
    LIBRARY.replacen("Int64", "Int32", 1)
}

fn sil(text: impl Into<String>) -> Option<ModuleText> {
    Some(ModuleText::Sil(text.into()))
}

fn check(workspace: &mut Workspace, file: FileId) -> String {
    let codes: Vec<&str> = workspace.diagnostics(file, &Checks::verifier()).iter().map(|it| it.code).collect();
    format!("{codes:?} {}", ran(workspace, &["verify"]))
}

#[test]
fn a_reloaded_import_reaches_only_the_readers_of_what_differs() {
    let disk = Disk::default();
    let mut workspace = Workspace::tracking(disk.loader());
    let file = workspace.add_file(format!("import Middle\n{}", client()));
    let unrelated = workspace.add_file(client());
    disk.write("Middle", sil("import Library\n"));
    let mut log = check(&mut workspace, file);
    check(&mut workspace, unrelated);
    workspace.take_affected_files();

    let texts = [sil(LIBRARY), sil(narrowed()), sil(narrowed()), sil(format!("// A comment.\n{}", narrowed())), None];
    for text in texts {
        disk.write("Library", text);
        log += &format!("{} ", workspace.reload_import(Symbol::new("Library")));
        log += &check(&mut workspace, file);
        assert!(!workspace.take_affected_files().contains(&unrelated));
    }
    expect![[r#"
        [] verify: bystander bytes ticks
        true [] verify: bytes ticks
        true ["type-mismatch"] verify: bytes
        false ["type-mismatch"] verify:
        true ["type-mismatch"] verify:
        true [] verify: bytes ticks
    "#]]
    .assert_eq(&log);
}

#[test]
fn a_bound_module_is_followed_edit_by_edit() {
    let disk = Disk::default();
    disk.write("Library", sil(LIBRARY));
    let mut workspace = Workspace::tracking(disk.loader());
    let file = workspace.add_file(format!("import Library\n{}", client()));
    let library = workspace.add_file(LIBRARY.to_owned());
    workspace.bind_import(Symbol::new("Library"), Some(workspace.module_of(library)));
    let mut log = check(&mut workspace, file);
    assert_eq!(workspace.requested_imports(), [""; 0]);

    workspace.set_text(library, &narrowed());
    log += &check(&mut workspace, file);
    workspace.take_affected_files();
    workspace.set_text(library, &(narrowed() + &constant("@unused", 1)));
    assert_eq!(workspace.take_affected_files(), [library]);
    workspace.bind_import(Symbol::new("Library"), None);
    log += &check(&mut workspace, file);
    expect![[r#"
        [] verify: bystander bytes ticks
        ["type-mismatch"] verify: bytes
        [] verify: bytes ticks
    "#]]
    .assert_eq(&log);
}

#[test]
fn modules_may_import_each_other() {
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let first = workspace.add_file(format!("import Second\n{}{}", narrowed(), client()));
    let second = workspace.add_file(format!("import First\n{}", client()));
    workspace.bind_import(Symbol::new("First"), Some(workspace.module_of(first)));
    workspace.bind_import(Symbol::new("Second"), Some(workspace.module_of(second)));
    expect![[r#"
        ["type-mismatch"] verify: bystander bytes ticks
        ["type-mismatch"] verify: bystander bytes ticks
    "#]]
    .assert_eq(&(check(&mut workspace, first) + &check(&mut workspace, second)));
}

#[test]
fn one_text_of_a_module_can_be_replaced_alone() {
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(format!("sil_stage raw\n{}sil @shared : {RETURNS_INT}\n", client()));
    let mut log = check(&mut workspace, file);
    let other_text = |types: &str| format!("sil_stage raw\n{types}{}", constant("@shared", 1));
    let other = workspace.add_file_to(workspace.module_of(file), other_text(LIBRARY));
    log += &check(&mut workspace, file);
    workspace.set_text(other, &other_text(&narrowed()));
    log += &check(&mut workspace, file);
    // Each text may state the stage, and declare what another defines.
    log += &check(&mut workspace, other);
    expect![[r#"
        [] verify: bystander bytes ticks
        [] verify: bytes ticks
        ["type-mismatch"] verify: bytes
        [] verify: shared
    "#]]
    .assert_eq(&log);
}

#[test]
fn a_pass_reads_an_imported_body_and_follows_its_edits() {
    let disk = Disk::default();
    let library = |first, second| sil(constant("@first", first) + &constant("@second", second));
    disk.write("Library", library(10, 20));
    let mut workspace = Workspace::tracking(disk.loader());
    let declared = format!("sil @first : {RETURNS_INT}\n");
    let text = format!("import Library\n{declared}{}{}", calling("@a", &["first"]), calling("@b", &["second"]));
    let file = workspace.add_file(text);
    let pipeline = Pipeline::default().then(fold_calls()).then(fold_calls());
    let output = workspace.optimize(file, &pipeline).to_string();
    assert!(output.contains("Int64, 10") && output.contains("Int64, 20"), "{output}");
    workspace.take_activity();

    disk.write("Library", library(11, 20));
    workspace.reload_import(Symbol::new("Library"));
    assert_eq!(workspace.optimize(file, &pipeline).to_string(), output.replace("Int64, 10", "Int64, 11"));
    assert_eq!(ran(&mut workspace, &["fold"]), "fold: a\n");
}
