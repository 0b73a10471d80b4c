//! Each feature as the protocol carries it.

use expect_test::expect;
use lsp_types::Url;
use serde_json::{Value, json};

use super::editor::{Editor, modern, span};
use crate::inspect::{MODULES_LOG, PARADE, PARADE_SWIFT};

const SIL: &str = "sil_stage canonical

import Builtin

// one()
sil @one : $@convention(thin) () -> Builtin.Int64 {
bb0:
  %0 = integer_literal $Builtin.Int64, 1
  %1 = integer_literal $Builtin.Int64, 1
  br bb1

bb1:
  return %1
}

sil @main : $@convention(thin) () -> Builtin.Int64 {
bb0:
  %0 = function_ref @one : $@convention(thin) () -> Builtin.Int64
  %1 = apply %0() : $@convention(thin) () -> Builtin.Int64
  return %1
}
";

pub(super) fn opened(capabilities: Value) -> Editor {
    let mut editor = Editor::with(capabilities);
    editor.open("a.sil", SIL);
    editor
}

/// Asks with the cursor at a place in `a.sil`, and with `more` parameters.
pub(super) fn ask(editor: &mut Editor, method: &str, (line, column): (usize, usize), mut more: Value) -> Value {
    more.as_object_mut().unwrap().append(editor.at("a.sil", line, column).as_object_mut().unwrap());
    editor.request(&format!("textDocument/{method}"), more)
}

fn transcript<const N: usize>(requests: [(&str, (usize, usize), Value); N]) -> String {
    let mut editor = opened(modern());
    let answer = |(method, cursor, more)| {
        let result = ask(&mut editor, method, cursor, more);
        format!("# {method}\n{}", editor.show(&result))
    };
    requests.map(answer).concat()
}

pub(super) fn code_actions(editor: &mut Editor, line: usize, only: Value) -> Value {
    let params = json!({ "range": span(line, 0, 0), "context": { "diagnostics": [], "only": only } });
    ask(editor, "codeAction", (0, 0), params)
}

#[test]
fn navigation() {
    expect![[r#"
        # definition
        {range: 5:4-5:8, uri: /a.sil}
        # references
        {range: 5:4-5:8, uri: /a.sil}
        {range: 17:20-17:24, uri: /a.sil}
        # references
        {range: 17:20-17:24, uri: /a.sil}
        # documentHighlight
        {kind: 3, range: 8:2-8:4}
        {kind: 2, range: 12:9-12:11}
        # prepareRename
        9:5-9:8
        # rename
        {changes: {/a.sil: [{newText: done, range: 9:5-9:8}, {newText: done, range: 11:0-11:3}]}}
    "#]]
    .assert_eq(&transcript([
        ("definition", (17, 22), json!({})),
        ("references", (5, 6), json!({ "context": { "includeDeclaration": true } })),
        ("references", (5, 6), json!({ "context": { "includeDeclaration": false } })),
        ("documentHighlight", (12, 10), json!({})),
        ("prepareRename", (9, 6), json!({})),
        ("rename", (9, 6), json!({ "newName": "done" })),
    ]));
}

#[test]
fn a_bad_name_is_refused() {
    let mut editor = opened(modern());
    let mut params = editor.at("a.sil", 9, 6);
    params["newName"] = json!("two words");
    assert_eq!(editor.refusal("textDocument/rename", params), -32803);
}

#[test]
fn text() {
    expect![[r#"
        # hover
        {contents: {kind: markdown, value: `%1 : $Builtin.Int64`}, range: 12:9-12:11}
        # inlayHint
        {kind: 1, label: : $Builtin.Int64, paddingLeft: true, position: 12:11}
        # semanticTokens/range
        {data: [9, 2, 2, 1, 0, 0, 3, 3, 3, 0, 2, 0, 3, 3, 0, 1, 2, 6, 1, 0, 0, 7, 2, 2, 0]}
        # completion
        {isIncomplete: true, items: [{detail: $Builtin.Int64, kind: 6, label: %1, textEdit: {newText: %1, range: 12:9-12:10}}, {detail: $Builtin.Int64, kind: 6, label: %0, textEdit: {newText: %0, range: 12:9-12:10}}]}
        # foldingRange
        {endLine: 13, startLine: 5}
        {endLine: 9, startLine: 6}
        {endLine: 12, startLine: 11}
        {endLine: 20, startLine: 15}
        {endLine: 19, startLine: 16}
        # documentSymbol
        {children: [{kind: 20, name: bb0, range: 6:0-9:8, selectionRange: 6:0-6:3}, {kind: 20, name: bb1, range: 11:0-12:11, selectionRange: 11:0-11:3}], kind: 12, name: one, range: 5:0-13:1, selectionRange: 5:5-5:8}
        {children: [{kind: 20, name: bb0, range: 16:0-19:11, selectionRange: 16:0-16:3}], kind: 12, name: main, range: 15:0-20:1, selectionRange: 15:5-15:9}
    "#]].assert_eq(&transcript([
        ("hover", (12, 10), json!({})),
        ("inlayHint", (0, 0), json!({ "range": span(12, 0, 99) })),
        (
            "semanticTokens/range",
            (0, 0),
            json!({ "range": { "start": span(9, 0, 0)["end"], "end": span(13, 0, 0)["end"] } }),
        ),
        ("completion", (12, 10), json!({})),
        ("foldingRange", (0, 0), json!({})),
        ("documentSymbol", (0, 0), json!({})),
    ]));
}

#[test]
fn symbols_are_searched_in_every_open_file() {
    let mut editor = opened(modern());
    editor.open("b.sil", &crate::function("another_one", 1));
    let found = editor.request("workspace/symbol", json!({ "query": "one" }));
    expect![[r#"
        {kind: 12, location: {range: 5:5-5:8, uri: /a.sil}, name: one}
        {kind: 12, location: {range: 0:5-0:16, uri: /b.sil}, name: another_one}
    "#]]
    .assert_eq(&editor.show(&found));
}

#[test]
fn call_hierarchy() {
    let mut editor = opened(modern());
    let one = ask(&mut editor, "prepareCallHierarchy", (7, 0), json!({}))[0].take();
    let incoming = editor.request("callHierarchy/incomingCalls", json!({ "item": one }));
    let outgoing = editor.request("callHierarchy/outgoingCalls", json!({ "item": incoming[0]["from"] }));
    expect![[r#"
        {from: {data: main, kind: 12, name: main, range: 15:0-20:1, selectionRange: 15:5-15:9, uri: /a.sil}, fromRanges: [18:2-18:58]}
        {fromRanges: [18:2-18:58], to: {data: one, kind: 12, name: one, range: 5:0-13:1, selectionRange: 5:5-5:8, uri: /a.sil}}
    "#]].assert_eq(&(editor.show(&incoming) + &editor.show(&outgoing)));
}

#[test]
fn code_actions_edit_the_function_or_return_text() {
    let mut editor = opened(modern());
    assert_eq!(code_actions(&mut editor, 0, Value::Null), json!([]));
    assert_eq!(code_actions(&mut editor, 7, json!(["quickfix"])), json!([]));
    let mut shown = String::new();
    for action in code_actions(&mut editor, 7, Value::Null).as_array().unwrap() {
        shown += &editor.show(action);
        if action["command"].is_object() {
            shown += editor.request("workspace/executeCommand", action["command"].clone()).as_str().unwrap();
        }
    }
    expect![[r#"
        {edit: {changes: {/a.sil: [{newText: sil @one : $@convention(thin) () -> Builtin.Int64 {\nbb0:\n  %0 = integer_literal $Builtin.Int64, 1\n  br bb1\n\nbb1:\n  return %0\n} // end sil function 'one', range: 5:0-13:1}]}}, kind: refactor.rewrite, title: Apply -high-level-cse to this function}
        {command: {arguments: [{position: 7:0, textDocument: {uri: /a.sil}}, high-level-cse], command: resil.showDiff, title: Show what -high-level-cse changes}, title: Show what -high-level-cse changes}
        --- before
        +++ after -high-level-cse
        @@ -1,9 +1,8 @@
         sil @one : $@convention(thin) () -> Builtin.Int64 {
         bb0:
           %0 = integer_literal $Builtin.Int64, 1
        -  %1 = integer_literal $Builtin.Int64, 1
           br bb1

         bb1:
        -  return %1
        +  return %0
         } // end sil function 'one'
        {edit: {changes: {/a.sil: [{newText: sil @one : $@convention(thin) () -> Builtin.Int64 {\nbb0:\n  %0 = integer_literal $Builtin.Int64, 1\n  br bb1\n\nbb1:\n  return %0\n} // end sil function 'one', range: 5:0-13:1}]}}, kind: refactor.rewrite, title: Apply -cse to this function}
        {command: {arguments: [{position: 7:0, textDocument: {uri: /a.sil}}, cse], command: resil.showDiff, title: Show what -cse changes}, title: Show what -cse changes}
        --- before
        +++ after -cse
        @@ -1,9 +1,8 @@
         sil @one : $@convention(thin) () -> Builtin.Int64 {
         bb0:
           %0 = integer_literal $Builtin.Int64, 1
        -  %1 = integer_literal $Builtin.Int64, 1
           br bb1

         bb1:
        -  return %1
        +  return %0
         } // end sil function 'one'
        {edit: {changes: {/a.sil: [{newText: sil @one : $@convention(thin) () -> Builtin.Int64 {\nbb0:\n  %0 = integer_literal $Builtin.Int64, 1\n  %1 = integer_literal $Builtin.Int64, 1\n  return %1\n} // end sil function 'one', range: 5:0-13:1}]}}, kind: refactor.rewrite, title: Apply -simplify-cfg to this function}
        {command: {arguments: [{position: 7:0, textDocument: {uri: /a.sil}}, simplify-cfg], command: resil.showDiff, title: Show what -simplify-cfg changes}, title: Show what -simplify-cfg changes}
        --- before
        +++ after -simplify-cfg
        @@ -2,8 +2,5 @@
         bb0:
           %0 = integer_literal $Builtin.Int64, 1
           %1 = integer_literal $Builtin.Int64, 1
        -  br bb1
        -
        -bb1:
           return %1
         } // end sil function 'one'
        {edit: {changes: {/a.sil: [{newText: sil @one : $@convention(thin) () -> Builtin.Int64 {\nbb0:\n  %0 = integer_literal $Builtin.Int64, 1\n  br bb1\n\nbb1:\n  return %0\n} // end sil function 'one', range: 5:0-13:1}]}}, kind: refactor.rewrite, title: Apply -dce to this function}
        {command: {arguments: [{position: 7:0, textDocument: {uri: /a.sil}}, dce], command: resil.showDiff, title: Show what -dce changes}, title: Show what -dce changes}
        --- before
        +++ after -dce
        @@ -1,9 +1,8 @@
         sil @one : $@convention(thin) () -> Builtin.Int64 {
         bb0:
           %0 = integer_literal $Builtin.Int64, 1
        -  %1 = integer_literal $Builtin.Int64, 1
           br bb1

         bb1:
        -  return %1
        +  return %0
         } // end sil function 'one'
        {command: {arguments: [{position: 7:0, textDocument: {uri: /a.sil}}], command: resil.showCfg, title: Show the control-flow graph}, title: Show the control-flow graph}
        digraph sil {
          graph [fontname=Courier, fontsize=12, color=gray80];
          node [fontname=Courier, fontsize=10, shape=box];
          edge [fontname=Courier, fontsize=10];
          subgraph cluster0 {
            label="@one";
            f0b0 [width=3.58, label="bb0:\l"
              + "  %0 = integer_literal $Builtin.Int64, 1\l"
              + "  %1 = integer_literal $Builtin.Int64, 1\l"
              + "  br bb1\l"];
            f0b1 [width=1.17, label="bb1:\l"
              + "  return %1\l"];
            f0b0 -> f0b1;
          }
        }
    "#]].assert_eq(&shown.replace(" \n", "\n"));
}

#[test]
fn a_graph_is_shown_as_a_file_that_lasts_until_the_exit() {
    let mut editor = opened(json!({ "window": { "showDocument": { "support": true } } }));
    let actions = code_actions(&mut editor, 17, Value::Null);
    let is_graph = |action: &&Value| action["title"] == "Show the control-flow graph";
    let command = actions.as_array().unwrap().iter().find(is_graph).unwrap().clone();
    assert_eq!(editor.request("workspace/executeCommand", command), Value::Null);
    let uri: Url = serde_json::from_value(editor.receive("window/showDocument")["uri"].take()).unwrap();
    let path = uri.to_file_path().unwrap();
    assert!(std::fs::read_to_string(&path).unwrap().starts_with("digraph"));
    editor.exit();
    assert!(!path.exists());
}

#[test]
fn locs_lead_into_the_swift_source_if_it_is_there() {
    let sil = include_str!("../../../../../test-data/swift/Shop.sil");
    let mut editor = Editor::new();
    editor.sandbox.write("with/Shop.swift", include_str!("../../../../../test-data/swift/Shop.swift"));
    let mut shown = String::new();
    for name in ["with/Shop.sil", "without/Shop.sil"] {
        editor.open(name, sil);
        let race = editor.diagnostics(name, 0)[0].take();
        assert_eq!(race["code"], "use-after-send");
        let line = race["range"]["start"]["line"].as_u64().unwrap() as usize;
        let column = sil.lines().nth(line).unwrap().find("Shop.swift").unwrap();
        let definition = editor.request("textDocument/definition", editor.at(name, line, column));
        shown += &(editor.show(&race["relatedInformation"]) + &editor.show(&definition));
    }
    expect![[r#"
        {location: {range: 8:8-8:8, uri: /with/Shop.swift}, message: in the Swift source}
        {location: {range: 7:15-7:15, uri: /with/Shop.swift}, message: `second` gets its value from `first`}
        {location: {range: 9:2-9:2, uri: /with/Shop.swift}, message: `second` is used here, while the main actor may still be using it}
        {location: {range: 6:6-6:6, uri: /with/Shop.swift}, message: `first` is not safe to share, because class `Item` does not conform to `Sendable`}
        {range: 8:8-8:8, uri: /with/Shop.swift}
        {location: {range: 139:2-139:74, uri: /without/Shop.sil}, message: `second` gets its value from `first`}
        {location: {range: 151:2-151:101, uri: /without/Shop.sil}, message: `second` is used here, while the main actor may still be using it}
        {location: {range: 136:2-136:66, uri: /without/Shop.sil}, message: `first` is not safe to share, because class `Item` does not conform to `Sendable`}
        null
    "#]].assert_eq(&shown);
}

#[test]
fn costs_are_hints_and_a_scope_leads_to_swift() {
    let mut editor = Editor::with(modern());
    editor.sandbox.write("Parade.swift", PARADE_SWIFT);
    editor.open("a.sil", PARADE);
    let (line, text) =
        PARADE.lines().enumerate().find(|(_, text)| text.contains("= begin_access") && text.contains(":17:")).unwrap();
    let range = json!({ "start": span(line, 0, 0)["start"], "end": span(line + 5, 0, 0)["start"] });
    let mut hints = ask(&mut editor, "inlayHint", (0, 0), json!({ "range": range }));
    hints.as_array_mut().unwrap().retain(|hint| hint["kind"].is_null());
    expect![[r#"
        {label: exclusivity-check, loop depth 2, Parade.swift:17, paddingLeft: true, position: 322:98, tooltip: exclusivity-check Band.next}
        {label: retain, loop depth 2, Parade.swift:17, paddingLeft: true, position: 325:54, tooltip: retain Optional<Band>}
        {label: release, loop depth 2, Parade.swift:17, paddingLeft: true, position: 326:64, tooltip: release Band}
    "#]].assert_eq(&editor.show(&hints));
    let scope = text.rfind("scope").unwrap();
    let places =
        [scope, scope + "scope 1".len()].map(|column| ask(&mut editor, "definition", (line, column), json!({})));
    expect![[r#"
        {range: 16:13-16:13, uri: /Parade.swift}
        {range: 16:13-16:13, uri: /Parade.swift}
    "#]]
    .assert_eq(&editor.show(&json!(places)));
}

#[test]
fn a_log_has_its_passes_for_an_outline_until_its_headings_go() {
    let mut editor = Editor::with(modern());
    editor.open("a.sil", MODULES_LOG);
    assert_eq!(editor.diagnostics("a.sil", 0), json!([]));
    let outline = ask(&mut editor, "documentSymbol", (0, 0), json!({}));
    expect![[r#"
        {detail: module, kind: 11, name: before EarlyModulePasses, range: 4:0-22:106, selectionRange: 4:0-4:43}
        {detail: module, kind: 11, name: after sil-deadfuncelim #1, range: 23:2-40:71, selectionRange: 23:2-23:111}
        {detail: kept, kind: 11, name: after arc-sequence-opts #3, range: 41:2-51:41, selectionRange: 41:2-41:98}
    "#]]
    .assert_eq(&editor.show(&outline));
    editor.change("a.sil", 1, json!([{ "text": MODULES_LOG.replace("*** SIL", "// SIL") }]));
    assert!(editor.diagnostics("a.sil", 1).to_string().contains("redefinition"));
    editor.change("a.sil", 2, json!([{ "text": MODULES_LOG }]));
    assert_eq!(editor.diagnostics("a.sil", 2), json!([]));
}
