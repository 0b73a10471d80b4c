//! What an editor gets that lacks the optional parts of the protocol.

use expect_test::expect;
use serde_json::{Value, json};

use super::editor::{Editor, modern, replacement, span};
use super::features::{ask, code_actions, opened};

#[test]
fn symbols_are_flat_and_of_the_original_kinds() {
    let show = |capabilities| {
        let mut editor = Editor::with(capabilities);
        editor.open("a.sil", "struct S {}\nsil @f : $() -> () {\nbb0:\n  unreachable\n}\n");
        let outline = ask(&mut editor, "documentSymbol", (0, 0), json!({}));
        let found = editor.request("workspace/symbol", json!({ "query": "S" }));
        editor.show(&outline) + &editor.show(&found)
    };
    expect![[r#"
        {kind: 5, location: {range: 0:0-0:11, uri: /a.sil}, name: S}
        {kind: 12, location: {range: 1:0-4:1, uri: /a.sil}, name: f}
        {containerName: f, kind: 3, location: {range: 2:0-3:13, uri: /a.sil}, name: bb0}
        {kind: 5, location: {range: 0:7-0:8, uri: /a.sil}, name: S}

        {kind: 23, name: S, range: 0:0-0:11, selectionRange: 0:7-0:8}
        {children: [{kind: 20, name: bb0, range: 2:0-3:13, selectionRange: 2:0-2:3}], kind: 12, name: f, range: 1:0-4:1, selectionRange: 1:5-1:6}
        {kind: 23, location: {range: 0:7-0:8, uri: /a.sil}, name: S}
    "#]].assert_eq(&[json!({}), modern()].map(show).join("\n"));
}

#[test]
fn a_hover_is_in_the_format_that_the_editor_prefers() {
    let show = |formats| {
        let mut editor = opened(json!({ "textDocument": { "hover": { "contentFormat": formats } } }));
        let hover = ask(&mut editor, "hover", (11, 1), json!({}));
        editor.show(&hover["contents"])
    };
    let formats = [Value::Null, json!(["plaintext", "markdown"]), json!(["html", "markdown"])];
    expect![[r#"
        {kind: plaintext, value: bb1\n\nImmediate dominator: bb0\n\nPredecessors: bb0}
        {kind: plaintext, value: bb1\n\nImmediate dominator: bb0\n\nPredecessors: bb0}
        {kind: markdown, value: `bb1`\n\nImmediate dominator: `bb0`\n\nPredecessors: `bb0`}
    "#]]
    .assert_eq(&formats.map(show).concat());
}

#[test]
fn code_actions_are_commands() {
    let mut editor = opened(json!({}));
    let commands = code_actions(&mut editor, 7, Value::Null);
    let is_shown = |command: &Value| command["command"].as_str().unwrap().starts_with("resil.show");
    assert!(commands[0].is_object() && commands.as_array().unwrap().iter().all(is_shown), "{commands}");

    let mut editor = opened(json!({ "workspace": { "applyEdit": true } }));
    let apply = code_actions(&mut editor, 7, json!(["refactor"]))[0].take();
    assert_eq!(editor.request("workspace/executeCommand", apply.clone()), Value::Null);
    let edit = editor.receive("workspace/applyEdit");
    expect![[r#"
        {arguments: [{position: 7:0, textDocument: {uri: /a.sil}}, high-level-cse], command: resil.applyPass, title: Apply -high-level-cse to this function}
        {edit: {changes: {/a.sil: [{newText: sil @one : $@convention(thin) () -> Builtin.Int64 {\nbb0:\n  %0 = integer_literal $Builtin.Int64, 1\n  br bb1\n\nbb1:\n  return %0\n} // end sil function 'one', range: 5:0-13:1}]}}, label: Apply -high-level-cse to this function}
    "#]].assert_eq(&editor.show(&json!([apply, edit])));
    assert_eq!(opened(json!({})).refusal("workspace/executeCommand", apply), -32803);
}

#[test]
fn notes_are_in_the_message_and_hints_have_no_tag() {
    let mut editor = opened(json!({}));
    editor.change("a.sil", 1, json!([replacement(21, 0, 0, "sil @one : $() -> ()\n"), replacement(7, 0, 0, " ")]));
    let diagnostics = editor.diagnostics("a.sil", 1);
    expect![[r#"
        {code: redefinition, message: `@one` is declared more than once\na.sil:6:6: note: the first one is here, range: 21:5-21:8, severity: 1, source: resil}
        {code: removable, message: CSE would remove this, range: 7:3-7:41, severity: 4, source: resil}
    "#]].assert_eq(&editor.show(&diagnostics));
}

#[test]
fn only_known_token_types_are_sent() {
    let mut editor = opened(json!({ "textDocument": { "semanticTokens": { "tokenTypes": ["variable", "number"] } } }));
    let tokens = ask(&mut editor, "semanticTokens/range", (0, 0), json!({ "range": span(7, 0, 99) }));
    assert_eq!(tokens["data"], json!([7, 2, 2, 2, 0, 0, 37, 1, 8, 0]));
}

#[test]
fn preparing_a_rename_is_offered_to_an_editor_that_can() {
    let provider = |capabilities| {
        let mut announced = Editor::uninitialized().request("initialize", json!({ "capabilities": capabilities }));
        announced["capabilities"]["renameProvider"].take()
    };
    assert_eq!([json!({}), modern()].map(provider), [json!(true), json!({ "prepareProvider": true })]);
}
