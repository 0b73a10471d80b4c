//! The language server on the package in `test-data/package`.

use expect_test::expect;
use serde_json::json;

use super::{quick_fixes, show_sil, shown_diagnostics};
use crate::lsp::codes;
use crate::lsp::editor::{Editor, modern, span};
use crate::packages::Nursery;

#[test]
fn a_save_in_a_package_updates_its_other_open_files() {
    let nursery = Nursery::new();
    let command = nursery.command("cache", "lsp");
    let Nursery { sandbox, root, calls } = nursery;
    let name = |file: &str| format!("{}/Sources/{file}.swift", root.display());
    let mut editor = Editor::start(command, sandbox).initialized(modern());
    let mut shown = String::new();
    for file in ["Seeds/Store", "Seeds/Vault", "Shed/Tools", "Beds/Bed"] {
        editor.open(&name(file), &editor.sandbox.read(&name(file)));
        shown += &format!("{file}: {:?}\n", codes(&editor.diagnostics(&name(file), 0)));
    }
    let (store, vault) = (name("Seeds/Store"), name("Seeds/Vault"));
    let sil = editor.request("workspace/executeCommand", show_sil(&editor, &vault, 4, 0));
    assert!(sil.as_str().unwrap().contains("// end sil function '$s5Seeds6weightSiyF'"));

    let original = editor.sandbox.read(&vault);
    for (version, body) in [(1, "{ 2 }"), (2, "{ heavy }"), (3, "{ 1 }")] {
        editor.unread.clear();
        calls.lock().unwrap().clear();
        editor.save(&vault, version, &original.replace("{ 1 }", body));
        editor.diagnostics(&vault, version);
        shown += &format!("{body}: [{}]\n", shown_diagnostics(&mut editor, &store, 0).trim());
        assert!(calls.lock().unwrap().iter().all(|words| words[1] != "build"), "{body} needs no SwiftPM");
    }

    let longer = editor.sandbox.read(&store).replace("func store", "func unused() {}; func store");
    editor.save(&store, 1, &longer);
    assert!(codes(&editor.diagnostics(&store, 1)).is_empty());

    // The editor says nothing of this change.
    let kind = name("Seeds/Kind");
    editor.sandbox.write(&kind, editor.sandbox.read(&kind).replace("struct Kind", "class Kind"));
    editor.save(&vault, 4, &original);
    shown += &format!("class Kind: {:?}\n", codes(&editor.diagnostics(&store, 1)));
    let folder = root.strip_prefix(editor.sandbox.real_path()).unwrap();
    expect![[r#"
        Seeds/Store: []
        Seeds/Vault: []
        Shed/Tools: ["unchecked-target"]
        Beds/Bed: ["send-of-isolated", "send-of-isolated"]
        { 2 }: []
        { heavy }: [{code: swiftc-failed, message: the Swift compiler failed, so the target `Seeds` was not checked, range: 0:0-0:0, relatedInformation: [{location: {range: 4:23-4:28, uri: /ROOT/Sources/Seeds/Vault.swift}, message: cannot find 'heavy' in scope}], severity: 2, source: resil}]
        { 1 }: []
        class Kind: ["send-of-isolated"]
    "#]].assert_eq(&shown.replace(folder.to_str().unwrap(), "ROOT"));
}

#[test]
fn a_quick_fix_for_another_file_is_offered_while_that_is_as_it_was() {
    let nursery = Nursery::new();
    let command = nursery.command("cache", "lsp");
    let [bed, tools] = ["Beds/Bed", "Shed/Tools"].map(|it| format!("{}/Sources/{it}.swift", nursery.root.display()));
    let mut editor = Editor::start(command, nursery.sandbox).initialized(modern());
    editor.open(&bed, &editor.sandbox.read(&bed));
    editor.diagnostics(&bed, 0);
    let edits = |editor: &mut Editor| {
        let uri = editor.uri(&tools);
        quick_fixes(editor, &bed, 9).iter().find_map(|fix| fix["edit"]["changes"].get(&uri).cloned())
    };
    let expected =
        json!([{ "range": span(0, 7, 7), "newText": "final " }, { "range": span(0, 18, 18), "newText": ": Sendable" }]);
    assert_eq!(edits(&mut editor), Some(expected));

    let original = editor.sandbox.read(&tools);
    editor.sandbox.write(&tools, format!("\n{original}"));
    assert_eq!(edits(&mut editor), None);
    editor.sandbox.write(&tools, &original);
    editor.open(&tools, &format!("\n{original}"));
    assert_eq!(edits(&mut editor), None);
}
