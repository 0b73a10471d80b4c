//! Swift files in the language server, with stand-ins for the toolchain.

mod packages;

use std::fs::File;
use std::io::read_to_string;
use std::process::Command;

use expect_test::expect;
use lsp_types::ShowDocumentParams;
use serde_json::{Value, from_value, json};

use super::codes;
use super::editor::{Editor, modern, replacement, span};
use crate::Sandbox;

const SHOP: &str = "Shop.swift";
const SWIFT: &str = include_str!("../../../../../test-data/swift/Shop.swift");
const SIL: &str = include_str!("../../../../../test-data/swift/Shop.sil");

/// While it hangs it holds a pipe, so that a test can tell when it has started and when it, and its child, have ended.
const COMPILER: &str = r#"#!/bin/sh
for word; do case $word in *.swift) file=$word;; esac; done
if grep -q hang "$file"; then exec 3>alive; sleep 600; fi
if grep -q wrong "$file"; then echo "$file:2:1: error: cannot find 'wrong' in scope" >&2; exit 1; fi
sed "s|\"Shop.swift\"|\"$file\"|g" output
"#;

fn uninitialized_shop(compiler: &str) -> Editor {
    let sandbox = Sandbox::new();
    sandbox.write(SHOP, SWIFT);
    sandbox.write("output", SIL);
    sandbox.write_program("swiftc", COMPILER);
    let mut command = sandbox.command("lsp");
    command.env("SWIFTC", compiler);
    Editor::start(command, sandbox)
}

fn shop_with(capabilities: Value, compiler: &str) -> Editor {
    uninitialized_shop(compiler).initialized(capabilities)
}

fn shop() -> Editor {
    let mut editor = shop_with(modern(), "./swiftc");
    editor.open(SHOP, SWIFT);
    editor
}

fn shown_diagnostics(editor: &mut Editor, name: &str, version: i32) -> String {
    let diagnostics = editor.diagnostics(name, version);
    editor.show(&diagnostics)
}

fn actions(editor: &mut Editor, name: &str, line: usize) -> Value {
    let (document, context) = (json!({ "uri": editor.uri(name) }), json!({ "diagnostics": [] }));
    let params = json!({ "textDocument": document, "range": span(line, 0, 0), "context": context });
    editor.request("textDocument/codeAction", params)
}

fn quick_fixes(editor: &mut Editor, name: &str, line: usize) -> Vec<Value> {
    let Value::Array(mut actions) = actions(editor, name, line) else { panic!("code actions are a list") };
    actions.retain(|action| action["kind"] == "quickfix");
    actions
}

fn show_sil(editor: &Editor, name: &str, line: usize, character: usize) -> Value {
    json!({ "command": "resil.showSil", "arguments": [editor.at(name, line, character)] })
}

#[test]
fn races_come_with_their_chains_and_go_with_the_file() {
    let mut editor = shop();
    expect![[r#"
        {code: use-after-send, message: `first` is sent to the main actor, but `second`, which is connected to it, is used afterwards\nhelp: `Item` holds only `Sendable` constants: declare it `Sendable`, range: 8:8-8:12, relatedInformation: [{location: {range: 7:15-7:20, uri: /Shop.swift}, message: `second` gets its value from `first`}, {location: {range: 9:2-9:6, uri: /Shop.swift}, message: `second` is used here, while the main actor may still be using it}, {location: {range: 0:12-0:16, uri: /Shop.swift}, message: `first` is not safe to share, because class `Item` does not conform to `Sendable`}], severity: 1, source: resil}
        {code: send-of-isolated, message: `item` is captured by a closure that runs on the main actor, but it belongs to the caller\nhelp: `Item` holds only `Sendable` constants: declare it `Sendable`\nhelp: no caller needs `item` afterwards: declare that as `sending`, range: 20:4-20:8, relatedInformation: [{location: {range: 18:11-18:15, uri: /Shop.swift}, message: `item` is a parameter that is not `sending`, so the caller can still use it}, {location: {range: 0:12-0:16, uri: /Shop.swift}, message: `item` is not safe to share, because class `Item` does not conform to `Sendable`}], severity: 1, source: resil}
    "#]].assert_eq(&shown_diagnostics(&mut editor, SHOP, 0));
    editor.close(SHOP);
    assert_eq!(editor.diagnostics(SHOP, Value::Null), json!([]));
}

#[test]
fn columns_are_counted_as_negotiated() {
    let columns = ["utf-8", "utf-16"].map(|encoding| {
        let mut editor = shop_with(json!({ "general": { "positionEncodings": [encoding] } }), "./swiftc");
        let text = SWIFT.replace("  await show(first)", "  /*𝜏*/await show(first)");
        editor.sandbox.write(SHOP, &text);
        editor.sandbox.write("output", SIL.replace(":9:9", ":9:17"));
        editor.open(SHOP, &text);
        editor.diagnostics(SHOP, 0)[0]["range"].take()
    });
    assert_eq!(columns, [span(8, 16, 20), span(8, 14, 18)]);
}

#[test]
fn races_are_moved_past_unsaved_edits() {
    let mut editor = shop_with(modern(), "./swiftc");
    editor.open(SHOP, &format!("// One\n// Two\n// Three\n{}", SWIFT.replace("  keep(item)\n}\n\n", "}\n")));
    let found = editor.diagnostics(SHOP, 0);
    assert_eq!([&found[0]["range"]["start"]["line"], &found[1]["range"]["start"]["line"]], [11, 21]);
}

#[test]
fn a_quick_fix_is_offered_only_for_the_text_that_was_checked() {
    let mut capabilities = modern();
    capabilities["workspace"]["workspaceEdit"] = json!({ "documentChanges": true });
    let mut editor = shop_with(capabilities, "./swiftc");
    let text = format!("/*𝜏*/{SWIFT}");
    editor.sandbox.write(SHOP, text.replace('\n', "\r\n"));
    editor.open(SHOP, &text);
    let race = editor.diagnostics(SHOP, 0)[0].take();
    let mut best = quick_fixes(&mut editor, SHOP, 8).remove(0);
    assert_eq!(best["diagnostics"].take(), json!([race]));
    expect![[r#"
        {diagnostics: null, edit: {documentChanges: [{edits: [{newText: : Sendable, range: 0:22-0:22}], textDocument: {uri: /Shop.swift, version: 0}}]}, isPreferred: true, kind: quickfix, title: `Item` holds only `Sendable` constants: declare it `Sendable`}
    "#]].assert_eq(&editor.show(&best));
    assert!(quick_fixes(&mut editor, SHOP, 9).is_empty());

    editor.change(SHOP, 1, json!([replacement(0, 6, 6, " ")]));
    assert!(quick_fixes(&mut editor, SHOP, 8).is_empty());
    editor.change(SHOP, 2, json!([replacement(0, 6, 7, "")]));
    assert_eq!(quick_fixes(&mut editor, SHOP, 8)[0]["edit"]["documentChanges"][0]["textDocument"]["version"], 2);
}

#[test]
fn other_requests_are_left_to_the_other_server() {
    let mut editor = shop();
    for method in ["hover", "definition", "completion", "documentSymbol", "semanticTokens/full", "prepareRename"] {
        for name in [SHOP, "Closed.swift"] {
            assert_eq!(editor.request(&format!("textDocument/{method}"), editor.at(name, 8, 9)), Value::Null);
        }
    }
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "" })), json!([]));
}

#[test]
fn a_file_that_is_not_checked_says_why() {
    let mut editor = shop();
    editor.save(SHOP, 1, "\nwrong\n");
    let mut shown = shown_diagnostics(&mut editor, SHOP, 1);
    for name in ["New.swift", ".build/checkouts/Other/Other.swift", "untitled:a.swift"] {
        editor.open(name, SWIFT);
        shown += &shown_diagnostics(&mut editor, name, 0).replace(&editor.sandbox.real_path(), "");
    }
    let mut without_toolchain = shop_with(modern(), "./absent");
    without_toolchain.open(SHOP, SWIFT);
    expect![[r#"
        {code: swiftc-failed, message: the Swift compiler failed, so nothing was checked, range: 0:0-0:0, relatedInformation: [{location: {range: 1:0-1:5, uri: /Shop.swift}, message: cannot find 'wrong' in scope}], severity: 2, source: resil}
        {code: unreadable-file, message: cannot read /New.swift: No such file or directory (os error 2), range: 0:0-0:0, severity: 2, source: resil}
        {code: unchecked-file, message: this file is not checked for data races, since it is in a build folder, range: 0:0-0:0, severity: 3, source: resil}
        {code: unchecked-file, message: this file is not checked for data races, since it is not a `.swift` file on disk, range: 0:0-0:0, severity: 3, source: resil}
        {code: unchecked-file, message: this file was not checked for data races: checking Swift files needs the Swift compiler, and `./absent` was not found: install Swift 6 or later, or set SWIFTC to the path of its swiftc, range: 0:0-0:0, severity: 2, source: resil}
    "#]].assert_eq(&(shown + &shown_diagnostics(&mut without_toolchain, SHOP, 0)));
    editor.save(SHOP, 2, SWIFT);
    assert_eq!(codes(&editor.diagnostics(SHOP, 2)), ["use-after-send", "send-of-isolated"]);
}

#[test]
fn the_sil_of_the_function_at_the_cursor_is_shown() {
    let mut editor = shop();
    // The command waits for the check.
    let sil = editor.request("workspace/executeCommand", show_sil(&editor, SHOP, 7, 0));
    let bodies = sil.as_str().unwrap().lines().filter(|line| line.starts_with("} // end"));
    assert_eq!(Vec::from_iter(bodies), ["} // end sil function '$s4main4raceyyYaF'"]);
    let offered = actions(&mut editor, SHOP, 7);
    assert_eq!(editor.request("workspace/executeCommand", offered[0]["command"].clone()), sil);
    assert_eq!(actions(&mut editor, SHOP, 4), json!([]));

    editor.change(SHOP, 1, json!([replacement(0, 0, 0, "\n")]));
    assert_eq!(editor.refusal("workspace/executeCommand", show_sil(&editor, SHOP, 7, 0)), -32803);
}

#[test]
fn a_hanging_compiler_ends_with_a_newer_save_and_with_the_server() {
    let mut editor = shop_with(json!({ "window": { "workDoneProgress": true } }), "./swiftc");
    assert!(Command::new("mkfifo").arg(editor.sandbox.path("alive")).status().unwrap().success());
    editor.sandbox.write(SHOP, "hang");
    editor.open(SHOP, "hang");
    let alive = File::open(editor.sandbox.path("alive")).unwrap();
    let create = editor.wait_for(|message| message["method"] == "window/workDoneProgress/create");
    editor.send_text(&json!({ "jsonrpc": "2.0", "id": create["id"], "result": null }).to_string());
    let begin = json!({ "kind": "begin", "title": "Checking Shop.swift for data races", "message": "compiling" });
    assert_eq!(editor.receive("$/progress")["value"], begin);

    editor.save(SHOP, 1, SWIFT);
    assert_eq!(read_to_string(alive).unwrap(), "");
    assert_eq!(editor.receive("$/progress")["value"]["kind"], "end");
    assert_eq!(codes(&editor.receive("textDocument/publishDiagnostics")["diagnostics"]).len(), 2);

    editor.save(SHOP, 2, "hang");
    let alive = File::open(editor.sandbox.path("alive")).unwrap();
    editor.request("shutdown", Value::Null);
    assert_eq!(read_to_string(alive).unwrap(), "");
    assert_eq!(editor.exit(), 0);
}

#[test]
fn helix_is_shown_the_sil_though_it_does_not_list_the_capability() {
    let mut editor = uninitialized_shop("./swiftc");
    editor.request("initialize", json!({ "clientInfo": { "name": "helix" } }));
    editor.open(SHOP, SWIFT);
    assert_eq!(editor.request("workspace/executeCommand", show_sil(&editor, SHOP, 7, 0)), Value::Null);
    let shown: ShowDocumentParams = from_value(editor.receive("window/showDocument")).unwrap();
    let sil = std::fs::read_to_string(shown.uri.to_file_path().unwrap()).unwrap();
    let header = sil.lines().nth(shown.selection.unwrap().start.line as usize);
    assert_eq!(header, Some("sil hidden [ossa] @$s4main4raceyyYaF : $@convention(thin) @async () -> () {"));
}
