//! The language server's side of the protocol: its life cycle, sync, positions, cancellation and bad messages.

mod capabilities;
mod editor;
mod features;
#[cfg(unix)]
mod swift;

use expect_test::expect;
use serde_json::{Value, json};

use self::editor::{Editor, replacement, span};
use crate::{Sandbox, broken_module, examples, function, importer, library, module};

/// Where `module` has the first `return %2`.
const RETURN_LINE: usize = 9;

fn large_module() -> String {
    module(1) + &(0..6000).map(|it| function(&format!("f{it}"), it)).collect::<String>()
}

fn codes(diagnostics: &Value) -> Vec<&str> {
    diagnostics.as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn requests_are_served_between_initialize_and_shutdown() {
    let mut editor = Editor::uninitialized();
    assert_eq!(editor.refusal("workspace/symbol", json!({ "query": "" })), -32002);
    assert_eq!(editor.refusal("initialize", json!({ "initializationOptions": { "importPaths": 1 } })), -32602);
    assert_eq!(editor.request("initialize", json!({}))["capabilities"]["positionEncoding"], "utf-16");
    assert_eq!(editor.refusal("initialize", json!({})), -32600);
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "" })), json!([]));
    editor.request("shutdown", Value::Null);
    assert_eq!(editor.refusal("workspace/symbol", json!({ "query": "" })), -32600);
    assert_eq!(editor.exit(), 0);
    assert_eq!(Editor::new().exit(), 1);
}

#[test]
fn diagnostics_follow_each_change_and_hint_at_the_edited_function_only() {
    let mut editor = Editor::new();
    editor.open("a.sil", &module(1));
    let mut shown = vec![editor.diagnostics("a.sil", 0)];
    editor.change("a.sil", 1, json!([replacement(RETURN_LINE, 10, 11, "9")]));
    shown.push(editor.diagnostics("a.sil", 1));
    // Each change is in the positions that the one before it left.
    editor.change("a.sil", 2, json!([replacement(0, 0, 0, "\n"), replacement(RETURN_LINE + 1, 10, 11, "2")]));
    shown.push(editor.diagnostics("a.sil", 2));
    editor.change("a.sil", 3, json!([{ "text": broken_module() }]));
    shown.push(editor.diagnostics("a.sil", 3));
    editor.close("a.sil");
    shown.push(editor.diagnostics("a.sil", Value::Null));
    expect![[r#"
        []
        [{code: undefined-name, message: `%9` is not defined in this function, range: 9:9-9:11, severity: 1, source: resil}]
        [{code: removable, message: CSE would remove this, range: 8:2-8:40, severity: 4, source: resil, tags: [1]}]
        [{code: undefined-name, message: `%9` is not defined in this function, range: 9:9-9:11, severity: 1, source: resil}]
        []
    "#]].assert_eq(&editor.show(&shown.into()));
}

#[test]
fn columns_are_in_the_agreed_encoding() {
    let before = "  %2 = tuple /* τ𝜏 */ (%0, ";
    for (encoding, column) in [("utf-8", before.len()), ("utf-16", before.encode_utf16().count())] {
        let mut editor = Editor::uninitialized();
        let capabilities = json!({ "general": { "positionEncodings": ["utf-32", encoding] } });
        let announced = editor.request("initialize", json!({ "capabilities": capabilities }));
        assert_eq!(announced["capabilities"]["positionEncoding"], encoding);
        editor.open("τ a.sil", &function("f", 1).replace("  %2 = tuple (%0, ", before).replace('\n', "\r\n"));

        let definition = editor.request("textDocument/definition", editor.at("τ a.sil", 4, column));
        assert_eq!(definition, json!({ "uri": editor.uri("τ a.sil"), "range": span(3, 2, 4) }));

        let params = json!({ "textDocument": { "uri": editor.uri("τ a.sil") }, "range": span(4, 0, 99) });
        let tokens = editor.request("textDocument/semanticTokens/range", params)["data"].take();
        let tokens: Vec<usize> = serde_json::from_value(tokens).unwrap();
        assert_eq!(tokens.chunks(5).map(|token| token[0]).sum::<usize>(), 4);
        assert_eq!(tokens.chunks(5).map(|token| token[1]).sum::<usize>(), column);

        editor.change("τ a.sil", 1, json!([replacement(4, column + 1, column + 2, "77")]));
        assert_eq!(editor.diagnostics("τ a.sil", 1)[0]["range"], span(4, column, column + 3));
    }
}

#[test]
fn a_file_gets_its_diagnostics_though_edits_to_another_interrupt_them() {
    let mut editor = Editor::new();
    editor.open("small.sil", &module(1));
    editor.open("large.sil", &large_module().replacen("return %2", "return %9", 1));
    for version in 1..=20 {
        editor.change("small.sil", version, json!([replacement(6, 39, 99, &version.to_string())]));
    }
    assert_eq!(editor.diagnostics("small.sil", 20), json!([]));
    assert_eq!(editor.diagnostics("large.sil", 0)[0]["range"], span(RETURN_LINE, 9, 11));
}

#[test]
fn progress_is_reported_only_once_the_editor_has_agreed() {
    let mut editor = Editor::with(json!({ "window": { "workDoneProgress": true } }));
    let mut open = |name, answer: &str, content| {
        editor.open(name, &format!("//{}\n", "-".repeat(1 << 20)));
        let request = editor.wait_for(|message| message["method"] == "window/workDoneProgress/create");
        editor.diagnostics(name, 0);
        editor.request("workspace/symbol", json!({ "query": "" }));
        assert_eq!(editor.unread, [Value::Null; 0]);
        editor.send_text(&json!({ "jsonrpc": "2.0", "id": request["id"], answer: content }).to_string());
        request["params"]["token"].clone()
    };
    open("refused.sil", "error", json!({ "code": -32603, "message": "no" }));
    let token = open("large.sil", "result", Value::Null);
    let begin = json!({ "kind": "begin", "title": "Loading large.sil" });
    assert_eq!(editor.receive("$/progress"), json!({ "token": token, "value": begin }));
    assert_eq!(editor.receive("$/progress"), json!({ "token": token, "value": { "kind": "end" } }));
}

#[test]
fn a_burst_of_changes_is_published_in_order_and_ends_with_the_last() {
    let mut editor = Editor::new();
    editor.open("a.sil", &module(1));
    for version in 1..=200 {
        editor.change("a.sil", version, json!([replacement(RETURN_LINE, 10, 11, ["2", "9"][version as usize % 2])]));
    }
    assert_eq!(codes(&editor.diagnostics("a.sil", 200)), ["removable"]);
    editor.exit();
    let versions: Vec<_> = editor.unread.iter().map(|it| it["params"]["version"].as_i64().unwrap()).collect();
    assert!(versions.is_sorted() && versions.iter().all(|&version| version < 200), "{versions:?}");
}

#[test]
fn an_interrupted_request_has_exactly_one_answer() {
    let mut editor = Editor::new();
    editor.open("a.sil", &large_module());
    let document = json!({ "textDocument": { "uri": editor.uri("a.sil") } });
    let cancelled = editor.ask("textDocument/documentSymbol", document.clone());
    editor.notify("$/cancelRequest", json!({ "id": cancelled }));
    let outdated = editor.ask("textDocument/documentSymbol", document.clone());
    editor.change("a.sil", 1, json!([replacement(0, 0, 0, "\n")]));
    for (id, code) in [(cancelled, -32800), (outdated, -32801)] {
        let response = editor.response(id);
        // It may have been quicker than the interruption.
        assert!(response["error"]["code"] == code || response["result"].is_array(), "{response}");
    }
    editor.notify("$/cancelRequest", json!({ "id": outdated }));
    assert_eq!(editor.request("textDocument/semanticTokens/full", editor.at("a.sil", 0, 0))["data"][0], 1);
    editor.exit();
    assert!(editor.unread.iter().all(|message| message["id"].is_null()));
}

#[test]
fn bad_messages_are_refused_and_the_server_lives_on() {
    let mut editor = Editor::new();
    editor.open("a.sil", &module(1));
    assert_eq!(editor.refusal("textDocument/formatting", json!({})), -32601);
    assert_eq!(editor.refusal("textDocument/hover", json!({ "position": "here" })), -32602);
    assert_eq!(editor.refusal("textDocument/hover", editor.at("closed.sil", 0, 0)), -32602);
    assert_eq!(editor.refusal("workspace/executeCommand", json!({ "command": "resil.showCfg" })), -32602);
    assert_eq!(editor.request("textDocument/hover", editor.at("a.sil", 999, 999)), Value::Null);

    editor.notify("unknown/notification", json!({}));
    editor.send_text("{ not JSON");
    editor.notify("textDocument/didOpen", json!({}));
    editor.change("closed.sil", 1, json!([]));
    let complaints: Vec<_> = (0..3).map(|_| editor.receive("window/showMessage")["message"].take()).collect();
    expect![[r#"
        resil skipped a message: key must be a string at line 1 column 3
        resil cannot handle textDocument/didOpen: missing field `textDocument`
        resil cannot handle textDocument/didChange: /closed.sil is not open
    "#]]
    .assert_eq(&editor.show(&complaints.into()));

    // A range that runs backwards from past the end of its line, and one that starts inside a character.
    let changes = [replacement(RETURN_LINE, 99, 10, "2 // 𝜏"), replacement(RETURN_LINE, 16, 16, "!")];
    editor.change("a.sil", 1, json!(changes));
    assert_eq!(codes(&editor.diagnostics("a.sil", 1)), ["removable"]);
}

#[test]
fn imports_are_found_through_the_initialization_options() {
    let text = "import Builtin\nimport Shapes\n
sil @f : $@convention(thin) (Point) -> Builtin.Int64 {
bb0(%0 : $Point):
  %1 = struct_extract %0, #Point.x
  return %1
}";
    let diagnostics = |paths: &[&str]| {
        let mut editor = Editor::uninitialized();
        editor.sandbox.write("root/lib/Shapes.sil", "struct Point {\n  @_hasStorage var x: Builtin.Int32\n}\n");
        let params = json!({ "rootUri": editor.uri("root"), "initializationOptions": { "importPaths": paths } });
        editor.request("initialize", params);
        editor.open("a.sil", text);
        editor.diagnostics("a.sil", 0)
    };
    assert_eq!(diagnostics(&[]), json!([]));
    assert_eq!(diagnostics(&["lib"])[0]["range"]["start"]["line"], 6);
}

#[test]
fn open_files_see_each_other() {
    let mut editor = Editor::new();
    editor.open("App.sil", &importer());
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), [""; 0]);
    editor.open("Sizes.sil", &library("Int32"));
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), ["type-mismatch"]);
    editor.change("Sizes.sil", 1, json!([{ "text": library("Int64") }]));
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), [""; 0]);
}

#[test]
fn an_import_is_followed_on_disk_while_it_is_not_open() {
    let mut editor = Editor::uninitialized();
    editor.sandbox.write("modules/Sizes.sil", library("Int64"));
    let options = json!({ "importPaths": [editor.sandbox.path("modules")] });
    editor.request("initialize", json!({ "initializationOptions": options }));
    editor.open("App.sil", &importer());
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), [""; 0]);
    editor.sandbox.write("modules/Sizes.sil", library("Int32"));
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), ["type-mismatch"]);

    editor.open("modules/Sizes.sil", &library("Int64"));
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), [""; 0]);
    editor.close("modules/Sizes.sil");
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), ["type-mismatch"]);
}

#[test]
fn a_bad_header_loses_only_its_message() {
    let mut editor = Editor::new();
    let mut complaints = Vec::new();
    for header in ["Content-Length: 99999999999999", "Content-Length: -1", "Content-Type: x", "Length 2"] {
        editor.send_unframed(&format!("{header}\r\n\r\n{{}}"));
        assert_eq!(editor.request("workspace/symbol", json!({ "query": "" })), json!([]));
        complaints.push(editor.receive("window/showMessage")["message"].take());
    }
    expect![[r#"
        resil skipped a message: its Content-Length, "99999999999999", is not a number of bytes up to 2 GiB
        resil skipped a message: its Content-Length, "-1", is not a number of bytes up to 2 GiB
        resil skipped a message: it has no Content-Length
        resil skipped a message: it has a malformed header
    "#]]
    .assert_eq(&editor.show(&complaints.into()));

    // The input ends long before this message does.
    editor.send_unframed("content-length: 2000000000\r\n\r\n{");
    assert_eq!(editor.hang_up(), 1);
}

#[test]
fn two_uris_of_one_path_are_two_documents() {
    for other in ["%53izes.sil", "Sizes.sil?old", "Sizes.sil#1"] {
        let mut editor = Editor::new();
        editor.open("Sizes.sil", &(broken_module() + &library("Int32")));
        editor.open(other, &(module(1) + &library("Int64")));
        editor.open("App.sil", &importer());
        assert_eq!(codes(&editor.diagnostics("App.sil", 0)), [""; 0]);
        editor.change("Sizes.sil", 1, json!([replacement(0, 0, 0, "\n")]));
        assert_eq!(editor.diagnostics("Sizes.sil", 1)[0]["range"], span(RETURN_LINE + 1, 9, 11));
        editor.change(other, 1, json!([replacement(0, 0, 0, "")]));
        assert_eq!(codes(&editor.diagnostics(other, 1)), [""; 0]);

        editor.close(other);
        assert_eq!(codes(&editor.diagnostics("App.sil", 0)), ["type-mismatch"]);
        editor.change("Sizes.sil", 2, json!([replacement(0, 0, 0, "\n")]));
        assert_eq!(editor.diagnostics("Sizes.sil", 2)[0]["range"], span(RETURN_LINE + 2, 9, 11));
    }
}

#[test]
fn an_open_import_is_still_followed_after_a_large_file_is_freed() {
    let mut editor = Editor::new();
    editor.open("Sizes.sil", &library("Int64"));
    editor.open("App.sil", &importer());
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), [""; 0]);
    editor.open("large.sil", &format!("//{}\n", "-".repeat(1 << 20)));
    editor.close("large.sil");
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), [""; 0]);
    editor.change("Sizes.sil", 1, json!([{ "text": library("Int32") }]));
    assert_eq!(codes(&editor.diagnostics("App.sil", 0)), ["type-mismatch"]);
}

#[test]
fn a_tool_adds_its_lints_and_passes() {
    let open = |example| {
        let sandbox = Sandbox::running(examples::program(example));
        let mut editor = Editor::start(sandbox.command("lsp"), sandbox).initialized(editor::modern());
        editor.open("herd.sil", examples::HERD);
        editor
    };
    let found = open("retains_in_loops").diagnostics("herd.sil", 0);
    assert_eq!(found.as_array().unwrap().iter().map(|it| &it["code"]).collect::<Vec<_>>(), ["retain-in-loop"; 2]);

    let mut editor = open("strip_debug_values");
    let (document, context) = (json!({ "uri": editor.uri("herd.sil") }), json!({ "diagnostics": [] }));
    let params = json!({ "textDocument": document, "range": span(20, 0, 0), "context": context });
    let actions = editor.request("textDocument/codeAction", params);
    assert!(actions.to_string().contains("Apply -strip-debug-values to this function"), "{actions}");
}
