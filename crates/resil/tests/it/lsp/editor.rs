//! A small client that talks to `resil lsp` over its standard streams.

use std::io::{BufReader, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use lsp_server::Message;
use lsp_types::Url;
use serde_json::{Value, json};

use crate::Sandbox;

/// Only so that a server that hangs fails the test.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Editor {
    pub(super) sandbox: Sandbox,
    server: Child,
    inbox: Receiver<Value>,
    /// Messages that came while another was awaited.
    pub(super) unread: Vec<Value>,
    last_id: i32,
}

/// The capabilities of an editor that takes every answer in its richest form.
pub(super) fn modern() -> Value {
    let symbol_kinds = json!({ "valueSet": Vec::from_iter(1..=26) });
    json!({
        "textDocument": {
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["refactor"] } } },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true, "symbolKind": symbol_kinds },
            "hover": { "contentFormat": ["markdown", "plaintext"] },
            "publishDiagnostics": { "relatedInformation": true, "tagSupport": { "valueSet": [1, 2] } },
            "rename": { "prepareSupport": true },
        },
        "workspace": { "symbol": { "symbolKind": symbol_kinds } },
    })
}

impl Editor {
    pub(super) fn uninitialized() -> Editor {
        let sandbox = Sandbox::new();
        Editor::start(sandbox.command("lsp"), sandbox)
    }

    pub(super) fn start(mut command: Command, sandbox: Sandbox) -> Editor {
        let mut server = command.stderr(std::process::Stdio::inherit()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, inbox) = mpsc::channel();
        thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap()).try_for_each(|it| sender.send(json!(it)))
        });
        Editor { sandbox, server, inbox, unread: Vec::new(), last_id: 0 }
    }

    pub(super) fn with(capabilities: Value) -> Editor {
        Editor::uninitialized().initialized(capabilities)
    }

    pub(super) fn initialized(mut self, capabilities: Value) -> Editor {
        self.request("initialize", json!({ "capabilities": capabilities }));
        self.notify("initialized", json!({}));
        self
    }

    pub(super) fn new() -> Editor {
        Editor::with(modern())
    }

    pub(super) fn uri(&self, name: &str) -> String {
        let folder = Url::from_directory_path(self.sandbox.path("").canonicalize().unwrap()).unwrap();
        folder.join(name).unwrap().into()
    }

    pub(super) fn at(&self, name: &str, line: usize, character: usize) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": line, "character": character } })
    }

    pub(super) fn send_text(&mut self, body: &str) {
        self.send_unframed(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub(super) fn send_unframed(&mut self, text: &str) {
        self.server.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        self.send_text(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub(super) fn ask(&mut self, method: &str, params: Value) -> i32 {
        self.last_id += 1;
        self.send_text(
            &json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }).to_string(),
        );
        self.last_id
    }

    #[track_caller]
    pub(super) fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(index);
            }
            self.unread.push(self.inbox.recv_timeout(PATIENCE).expect("the server says more"));
        }
    }

    /// The parameters of the next message of this kind.
    pub(super) fn receive(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)["params"].take()
    }

    pub(super) fn response(&mut self, id: i32) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub(super) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let mut response = self.response(id);
        assert_eq!(response["error"], Value::Null, "{method}");
        response["result"].take()
    }

    /// The code of the error that a request must end in.
    #[track_caller]
    pub(super) fn refusal(&mut self, method: &str, params: Value) -> i64 {
        let id = self.ask(method, params);
        self.response(id)["error"]["code"].as_i64().expect("an error")
    }

    pub(super) fn open(&mut self, name: &str, text: &str) {
        let language = if name.ends_with(".swift") { "swift" } else { "sil" };
        let document = json!({ "uri": self.uri(name), "languageId": language, "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub(super) fn change(&mut self, name: &str, version: i32, changes: Value) {
        let document = json!({ "uri": self.uri(name), "version": version });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    /// Replaces the whole text, and saves it.
    pub(super) fn save(&mut self, name: &str, version: i32, text: &str) {
        self.change(name, version, json!([{ "text": text }]));
        self.sandbox.write(name, text);
        self.notify("textDocument/didSave", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub(super) fn close(&mut self, name: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub(super) fn diagnostics(&mut self, name: &str, version: impl Into<Value>) -> Value {
        let (uri, version) = (self.uri(name), version.into());
        let is_wanted = |message: &Value| message["params"]["uri"] == uri && message["params"]["version"] == version;
        self.wait_for(is_wanted)["params"]["diagnostics"].take()
    }

    /// The server's exit status. All that it said is then in `unread`.
    pub(super) fn exit(&mut self) -> i32 {
        self.notify("exit", Value::Null);
        self.unread.extend(&self.inbox);
        self.server.wait().unwrap().code().unwrap()
    }

    /// The server's exit status once its input has ended.
    pub(super) fn hang_up(&mut self) -> i32 {
        drop(self.server.stdin.take());
        self.server.wait().unwrap().code().unwrap()
    }

    /// A result with a line for each element, short ranges, and no folder in its URIs.
    pub(super) fn show(&self, result: &Value) -> String {
        let elements = result.as_array().map_or(std::slice::from_ref(result), Vec::as_slice);
        elements.iter().map(|element| brief(element) + "\n").collect::<String>().replace(&self.uri(""), "/")
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

fn brief(value: &Value) -> String {
    match value {
        Value::Object(_) if value["start"].is_object() => {
            format!("{}-{}", brief(&value["start"]), brief(&value["end"]))
        }
        Value::Object(_) if value["character"].is_number() => format!("{}:{}", value["line"], value["character"]),
        Value::Object(fields) => {
            let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}: {}", brief(value))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        Value::Array(elements) => format!("[{}]", elements.iter().map(brief).collect::<Vec<_>>().join(", ")),
        Value::String(text) => text.replace('\n', "\\n"),
        _ => value.to_string(),
    }
}

pub(super) fn span(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

pub(super) fn replacement(line: usize, start: usize, end: usize, text: &str) -> Value {
    json!({ "range": span(line, start, end), "text": text })
}
