//! What removing a file frees, and what it leaves alone.

use std::sync::{Arc, Weak};

use resil_db::{Checks, FileId, ModuleText, Pass, Pipeline, Version, Workspace};
use resil_ir::{Function, Symbol};

use crate::{Disk, calling, constant, force_collection, ran};

fn functions(count: u32) -> String {
    (0..count).map(|index| constant(&format!("@f{index}"), index)).collect()
}

/// Checks and optimizes a file. The result lives for as long as any memo has the file's first function.
fn work_on(workspace: &mut Workspace, file: FileId) -> Weak<Function> {
    assert_eq!(workspace.diagnostics(file, &Checks::usual()), []);
    workspace.optimize(file, &Pipeline::new(Pass::ALL));
    let document = workspace.document(file);
    Arc::downgrade(Version::Source(document.input(document.items()[0])).function(workspace.db()).unwrap())
}

#[test]
fn the_memos_of_removed_files_do_not_pile_up() {
    for start in [Workspace::tracking, Workspace::batch] {
        let mut workspace = start(Box::new(|_| None));
        let staying = workspace.add_file(functions(3));
        let text = format!("//{}\n{}", "-".repeat(30 << 10), functions(3));
        let mut removed = Vec::new();
        for _ in 0..50 {
            let file = workspace.add_file(text.clone());
            removed.push(work_on(&mut workspace, file));
            workspace.remove_file(file);
            work_on(&mut workspace, staying);
            assert!(removed.iter().filter(|function| function.strong_count() > 0).count() < 10);
            assert_eq!(workspace.function_count(), 3);
        }
    }
}

#[test]
fn removing_less_than_stays_recomputes_nothing() {
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let staying = workspace.add_file(format!("//{}\n{}", "-".repeat(500 << 10), functions(2)));
    let mut after = |change: fn(&mut Workspace)| {
        change(&mut workspace);
        let affected = workspace.take_affected_files();
        work_on(&mut workspace, staying);
        (affected, ran(&mut workspace, &["verify"]))
    };
    let everything = (vec![staying], "verify: f0 f1\n".to_owned());
    assert_eq!(after(|_| {}), everything);
    assert_eq!(after(force_collection), (vec![], "verify:\n".to_owned()));
    assert_eq!(after(force_collection), everything);
}

#[test]
fn a_collection_does_not_ask_the_loader_again() {
    let disk = Disk::default();
    disk.write("Library", Some(ModuleText::Sil("public struct S { public var x: Builtin.Int8 }\n".to_owned())));
    let mut workspace = Workspace::tracking(disk.loader());
    let reader = "import Library\nimport Missing
sil @f : $@convention(thin) (S) -> Builtin.Int64 {\nbb0(%0 : $S):\n  %1 = struct_extract %0, #S.x\n  return %1\n}\n";
    let file = workspace.add_file(reader.to_owned());
    let errors = |workspace: &mut Workspace| workspace.diagnostics(file, &Checks::usual()).len();
    assert_eq!(errors(&mut workspace), 1);
    let requested = workspace.requested_imports();

    disk.write("Library", Some(ModuleText::Sil("public struct S { public var x: Builtin.Int64 }\n".to_owned())));
    force_collection(&mut workspace);
    assert_eq!(workspace.requested_imports(), requested);
    assert_eq!(errors(&mut workspace), 1);
    assert!(!workspace.reload_import(Symbol::new("Missing")));
    assert!(workspace.reload_import(Symbol::new("Library")));
    assert_eq!(errors(&mut workspace), 0);
}

#[test]
fn a_collected_file_returns_to_its_module() {
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let callee = workspace.add_file(String::new());
    let caller = workspace.add_file_to(workspace.module_of(callee), calling("@caller", &["callee"]));
    workspace.remove_file(callee);
    force_collection(&mut workspace);
    assert_eq!(workspace.diagnostics(caller, &Checks::usual()), []);
    workspace.take_affected_files();

    workspace.set_text(callee, "sil @callee : $@convention(thin) () -> ()\n");
    assert_eq!(workspace.take_affected_files(), [callee, caller]);
    assert_eq!(workspace.diagnostics(caller, &Checks::usual()).len(), 1);
}
