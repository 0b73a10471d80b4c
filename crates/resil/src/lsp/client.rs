//! Everything that is sent to the editor, from any thread.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self, ShowMessage};
use lsp_types::request::{self, ShowDocument, WorkDoneProgressCreate};
use lsp_types::{
    MessageType, ProgressParams, ProgressParamsValue, ProgressToken, ShowDocumentParams, ShowMessageParams, Url,
    WorkDoneProgress, WorkDoneProgressBegin, WorkDoneProgressCreateParams,
};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde::Serialize;
use tempfile::TempPath;

pub(super) struct Client {
    output: Mutex<Box<dyn Write + Send>>,
    /// Whoever takes an id out of this answers it, so that a cancelled request has just one answer.
    unanswered: Mutex<FxHashSet<RequestId>>,
    next_id: AtomicI32,
    shown_files: Mutex<Vec<TempPath>>,
}

impl Client {
    pub(super) fn new(output: impl Write + Send + 'static) -> Client {
        Client {
            output: Mutex::new(Box::new(output)),
            unanswered: Mutex::default(),
            next_id: AtomicI32::new(1),
            shown_files: Mutex::default(),
        }
    }

    fn send(&self, message: impl Into<Message>) {
        // Framed before the lock is taken, so that a large message holds up no other.
        let (message, mut frame) = (message.into(), Vec::new());
        let sent = message.write(&mut frame).and_then(|()| {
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

    fn ask<R: request::Request>(&self, params: R::Params) {
        self.send(Request::new(self.fresh_id().into(), R::METHOD.to_owned(), params));
    }

    fn fresh_id(&self) -> i32 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn reply(&self, id: RequestId, result: impl Serialize) {
        self.send(Response::new_ok(id, result));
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

    pub(super) fn show_error(&self, message: String) {
        self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message });
    }

    /// Opens `text` in the editor, as a file that lasts until the server exits.
    pub(super) fn show_text(&self, text: &str, suffix: &str) -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix("resil-").suffix(suffix).tempfile()?;
        file.write_all(text.as_bytes())?;
        let uri = Url::from_file_path(file.path()).map_err(|()| io::Error::other("the file's path has no URI"))?;
        self.shown_files.lock().push(file.into_temp_path());
        self.ask::<ShowDocument>(ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None });
        Ok(())
    }

    pub(super) fn remove_shown_files(&self) {
        self.shown_files.lock().clear();
    }
}

/// Work that the editor shows until this is dropped.
pub(super) struct Progress {
    client: Arc<Client>,
    token: ProgressToken,
}

impl Progress {
    pub(super) fn begin(client: &Arc<Client>, title: String) -> Progress {
        let progress = Progress { client: client.clone(), token: ProgressToken::Number(client.fresh_id()) };
        client.ask::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams { token: progress.token.clone() });
        progress.report(WorkDoneProgress::Begin(WorkDoneProgressBegin { title, ..Default::default() }));
        progress
    }

    fn report(&self, step: WorkDoneProgress) {
        let params = ProgressParams { token: self.token.clone(), value: ProgressParamsValue::WorkDone(step) };
        self.client.notify::<notification::Progress>(params);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.report(WorkDoneProgress::End(Default::default()));
    }
}
