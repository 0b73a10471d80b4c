//! Running each request on a thread of its own, and answering it once whatever happens.

use std::sync::Arc;
use std::thread;

use lsp_server::{ErrorCode, Request, RequestId};
use lsp_types::request::{self as method, Request as Method};
use serde::{Deserialize, Serialize};

use super::context::{Answer, Context, Failure};
use super::server::{Server, catch_panic};
use super::swift::actions::{SHOW_SIL, list as list_for_swift, show_sil};
use super::swift::notifications::swift_document;
use super::{actions, navigation, symbols, text};

pub(super) fn start(server: &Arc<Server>, Request { id, method, params }: Request) {
    if method == method::ExecuteCommand::METHOD && params["command"] == SHOW_SIL {
        return spawn_attempts(server, id, move |server| {
            show_sil(server, Deserialize::deserialize(&params["arguments"])?)
        });
    }
    let is_about_swift = swift_document(server, &params).is_some();
    if is_about_swift && method == method::CodeActionRequest::METHOD {
        return spawn_attempts(server, id, move |server| {
            Ok(list_for_swift(server, Deserialize::deserialize(&params)?))
        });
    }
    macro_rules! route {
        ($($method:ident => $handler:path,)*) => {
            match method.as_str() {
                // The answers of the server that knows Swift then stand.
                $(method::$method::METHOD)|* if is_about_swift => server.client.reply(id, ()),
                $(method::$method::METHOD => spawn(server, id, move |context| {
                    let params = <method::$method as Method>::Params::deserialize(&params)?;
                    let result: <method::$method as Method>::Result = $handler(context, params)?.into();
                    Ok(result)
                }),)*
                _ => server.client.refuse(id, ErrorCode::MethodNotFound, format!("resil does not handle {method}")),
            }
        };
    }
    route! {
        CallHierarchyIncomingCalls => symbols::incoming_calls,
        CallHierarchyOutgoingCalls => symbols::outgoing_calls,
        CallHierarchyPrepare => symbols::prepare_call_hierarchy,
        CodeActionRequest => actions::list,
        Completion => text::completions,
        DocumentHighlightRequest => navigation::highlights,
        DocumentSymbolRequest => symbols::outline,
        ExecuteCommand => actions::execute,
        FoldingRangeRequest => text::folding_ranges,
        GotoDefinition => navigation::definition,
        HoverRequest => text::hover,
        InlayHintRequest => text::inlay_hints,
        PrepareRenameRequest => navigation::prepare_rename,
        References => navigation::references,
        Rename => navigation::rename,
        SemanticTokensFullRequest => text::all_tokens,
        SemanticTokensRangeRequest => text::tokens_in_range,
        WorkspaceSymbolRequest => symbols::search,
    }
}

fn spawn<T: Serialize>(server: &Arc<Server>, id: RequestId, handler: impl Fn(&Context) -> Answer<T> + Send + 'static) {
    let asked_at = server.documents.lock().revision;
    // The snapshot goes with the attempt, so that no edit waits for a large result to be written.
    spawn_attempts(server, id, move |server| handler(&Context::new(server, asked_at)));
}

fn spawn_attempts<T: Serialize>(
    server: &Arc<Server>,
    id: RequestId,
    attempt: impl Fn(&Server) -> Answer<T> + Send + 'static,
) {
    server.client.owe_answer(id.clone());
    let work = {
        let (server, id) = (server.clone(), id.clone());
        move || answer(&server, id, &attempt)
    };
    if let Err(error) = thread::Builder::new().spawn(work)
        && server.client.claim_answer(&id)
    {
        server.client.refuse(id, ErrorCode::InternalError, format!("cannot start a thread: {error}"));
    }
}

fn answer<T: Serialize>(server: &Server, id: RequestId, attempt: &dyn Fn(&Server) -> Answer<T>) {
    while server.client.is_owed_answer(&id) {
        let result = match catch_panic(|| attempt(server)) {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(Failure::Interrupted)) => continue,
            Ok(Err(Failure::Refused(code, message))) => Err((code, message)),
            Err(panic) => Err((ErrorCode::InternalError, panic)),
        };
        if server.client.claim_answer(&id) {
            return match result {
                Ok(result) => server.client.reply(id, result),
                Err((code, message)) => server.client.refuse(id, code, message),
            };
        }
    }
}

/// What needs a handler that panics or takes its time. The rest is tested through the binary.
#[cfg(test)]
mod tests {
    use std::io::{self, BufReader, PipeReader};
    use std::sync::mpsc;

    use lsp_server::Message;
    use serde_json::{Value, json};

    use super::*;
    use crate::imports::ImportFlags;
    use crate::lsp::client::Client;
    use crate::lsp::settings::Settings;

    const URI: &str = "file:///a.sil";

    fn server() -> (Arc<Server>, BufReader<PipeReader>) {
        let (reader, writer) = io::pipe().unwrap();
        let imports = ImportFlags { import_folders: Vec::new(), triple: None };
        let server = Server::new(
            Arc::new(Client::new(writer)),
            Settings::read(&json!({})).unwrap(),
            imports,
            Default::default(),
        );
        open(&server, URI);
        (server, BufReader::new(reader))
    }

    fn open(server: &Server, uri: &str) {
        let document = json!({ "uri": uri, "languageId": "sil", "version": 0, "text": "import Builtin\n" });
        server.notice("textDocument/didOpen", json!({ "textDocument": document })).unwrap();
    }

    fn response(output: &mut BufReader<PipeReader>) -> Value {
        serde_json::to_value(Message::read(output).unwrap()).unwrap()
    }

    /// Starts request 1, which works until it is interrupted and then succeeds at its second attempt.
    fn start_slow_request(server: &Arc<Server>) {
        let (started, has_started) = mpsc::channel();
        let is_first_attempt = std::cell::Cell::new(true);
        spawn(server, 1.into(), move |context| {
            let view = context.view(&URI.parse().unwrap())?;
            if is_first_attempt.replace(false) {
                started.send(()).unwrap();
                loop {
                    view.snapshot.diagnostics(view.file)?;
                }
            }
            Ok(json!("done"))
        });
        has_started.recv().unwrap();
    }

    fn change(server: &Server, uri: &str) {
        let params = json!({ "textDocument": { "uri": uri, "version": 1 }, "contentChanges": [{ "text": "" }] });
        server.notice("textDocument/didChange", params).unwrap();
    }

    #[test]
    fn a_panic_fails_only_its_request() {
        let (server, mut output) = server();
        spawn::<()>(&server, 1.into(), |_| panic!("oh no"));
        assert_eq!(response(&mut output)["error"], json!({ "code": -32603, "message": "internal error: oh no" }));
        change(&server, URI);
        spawn(&server, 2.into(), |_| Ok(json!("alive")));
        assert_eq!(response(&mut output)["result"], "alive");
    }

    #[test]
    fn a_change_to_its_file_ends_a_request() {
        let (server, mut output) = server();
        start_slow_request(&server);
        change(&server, URI);
        assert_eq!(response(&mut output)["error"]["code"], ErrorCode::ContentModified as i32);
    }

    #[test]
    fn a_change_to_another_file_restarts_a_request() {
        let (server, mut output) = server();
        open(&server, "file:///b.sil");
        start_slow_request(&server);
        change(&server, "file:///b.sil");
        assert_eq!(response(&mut output)["result"], "done");
    }

    #[test]
    fn a_cancelled_request_is_answered_at_once_and_only_once() {
        let (server, mut output) = server();
        start_slow_request(&server);
        server.notice("$/cancelRequest", json!({ "id": 1 })).unwrap();
        assert_eq!(response(&mut output)["error"]["code"], ErrorCode::RequestCanceled as i32);
        change(&server, URI);
        drop(server);
        assert_eq!(response(&mut output), Value::Null);
    }
}
