//! Everything that is sent to the editor, from any thread.

use std::io::{self, Write};
use std::sync::atomic::{AtomicI32, Ordering};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self, PublishDiagnostics, ShowMessage};
use lsp_types::request::{self, ShowDocument};
use lsp_types::{
    Diagnostic, MessageType, Position, PublishDiagnosticsParams, Range, ShowDocumentParams, ShowMessageParams, Url,
};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use tempfile::TempPath;

type Continuation = Box<dyn FnOnce(&Client) + Send>;

pub(super) struct Client {
    output: Mutex<Box<dyn Write + Send>>,
    /// Whoever takes an id out of this answers it, so that a cancelled request has just one answer.
    unanswered: Mutex<FxHashSet<RequestId>>,
    /// What to do when the editor agrees to a request of the server.
    awaited: Mutex<FxHashMap<RequestId, Continuation>>,
    next_id: AtomicI32,
    shown_files: Mutex<Vec<TempPath>>,
}

impl Client {
    pub(super) fn new(output: impl Write + Send + 'static) -> Client {
        Client {
            output: Mutex::new(Box::new(output)),
            unanswered: Mutex::default(),
            awaited: Mutex::default(),
            next_id: AtomicI32::new(1),
            shown_files: Mutex::default(),
        }
    }

    fn send(&self, message: impl Into<Message>) {
        let (message, mut frame) = (message.into(), Vec::new());
        let framed = message.write(&mut frame);
        self.write(framed.map(|()| frame));
    }

    /// A message is framed before the lock is taken, so that a large one holds up no other.
    fn write(&self, frame: io::Result<Vec<u8>>) {
        let sent = frame.and_then(|frame| {
            let mut output = self.output.lock();
            output.write_all(&frame)?;
            output.flush()
        });
        // A client that has gone also closes the input, which ends the server.
        if let Err(error) = sent {
            tracing::warn!(%error, "cannot write to the editor");
        }
    }

    pub(super) fn notify<N: notification::Notification>(&self, params: N::Params) {
        self.send(Notification::new(N::METHOD.to_owned(), params));
    }

    pub(super) fn ask<R: request::Request>(&self, params: R::Params) {
        self.send(Request::new(self.fresh_id().into(), R::METHOD.to_owned(), params));
    }

    /// `then` runs on the main loop, if the editor answers without an error.
    pub(super) fn ask_and_then<R: request::Request>(&self, params: R::Params, then: Continuation) {
        let id = RequestId::from(self.fresh_id());
        self.awaited.lock().insert(id.clone(), then);
        self.send(Request::new(id, R::METHOD.to_owned(), params));
    }

    pub(super) fn take_response(&self, response: Response) {
        let awaited = self.awaited.lock().remove(&response.id);
        if let (Some(then), Ok(_)) = (awaited, response.response_result) {
            then(self);
        }
    }

    pub(super) fn fresh_id(&self) -> i32 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn reply(&self, id: RequestId, result: impl Serialize) {
        // A `Response` would hold a tree of JSON values, which for a large outline takes most of the time.
        #[derive(Serialize)]
        struct Reply<T> {
            jsonrpc: &'static str,
            id: RequestId,
            result: T,
        }
        let body = serde_json::to_vec(&Reply { jsonrpc: "2.0", id, result }).map_err(io::Error::from);
        self.write(body.map(|body| [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat()));
    }

    pub(super) fn refuse(&self, id: RequestId, code: ErrorCode, message: impl Into<String>) {
        self.send(Response::new_err(id, code as i32, message.into()));
    }

    pub(super) fn owe_answer(&self, id: RequestId) {
        self.unanswered.lock().insert(id);
    }

    pub(super) fn is_owed_answer(&self, id: &RequestId) -> bool {
        self.unanswered.lock().contains(id)
    }

    /// Whether it falls to the caller to answer.
    pub(super) fn claim_answer(&self, id: &RequestId) -> bool {
        self.unanswered.lock().remove(id)
    }

    pub(super) fn cancel(&self, id: RequestId) {
        if self.claim_answer(&id) {
            self.refuse(id, ErrorCode::RequestCanceled, "cancelled");
        }
    }

    pub(super) fn publish(&self, uri: Url, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
        self.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, diagnostics, version));
    }

    pub(super) fn show_error(&self, message: String) {
        self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message });
    }

    /// Opens `text` in the editor, as a file that lasts until the server exits.
    pub(super) fn show_text(&self, text: &str, suffix: &str, cursor: Option<Position>) -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix("resil-").suffix(suffix).tempfile()?;
        file.write_all(text.as_bytes())?;
        let uri = Url::from_file_path(file.path()).map_err(|()| io::Error::other("the file's path has no URI"))?;
        self.shown_files.lock().push(file.into_temp_path());
        let selection = cursor.map(|cursor| Range::new(cursor, cursor));
        self.ask::<ShowDocument>(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection });
        Ok(())
    }

    pub(super) fn remove_shown_files(&self) {
        self.shown_files.lock().clear();
    }
}
