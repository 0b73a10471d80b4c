//! What a request is answered from, and how it can fail.

use std::collections::BTreeMap;
use std::sync::Arc;

use lsp_server::ErrorCode;
use lsp_types::{TextDocumentPositionParams, Url};
use resil_ide::{Cancelled, Snapshot};

use super::client_capabilities::ClientCapabilities;
use super::server::Server;
use super::view::{Document, View};

pub(super) type Answer<T> = Result<T, Failure>;

pub(super) enum Failure {
    /// Worth another attempt: some file changed, though perhaps not the one in question, or a check is not done.
    Interrupted,
    Refused(ErrorCode, String),
}

impl From<Cancelled> for Failure {
    fn from(_: Cancelled) -> Failure {
        Failure::Interrupted
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Failure {
        Failure::Refused(ErrorCode::InvalidParams, error.to_string())
    }
}

pub(super) struct Context<'a> {
    pub(super) server: &'a Server,
    // Before `snapshot`, so that a change which has waited for that need not copy this.
    documents: Arc<BTreeMap<Url, Arc<Document>>>,
    snapshot: Snapshot,
    /// The revision at which the request came.
    asked_at: u64,
}

impl<'a> Context<'a> {
    pub(super) fn new(server: &'a Server, asked_at: u64) -> Context<'a> {
        let documents = server.documents.lock();
        Context { server, snapshot: documents.host.snapshot(), documents: documents.open.clone(), asked_at }
    }

    pub(super) fn client(&self) -> &ClientCapabilities {
        &self.server.settings.client
    }

    pub(super) fn view(&self, uri: &Url) -> Answer<View<'_>> {
        match self.documents.get(uri) {
            None => Err(Failure::Refused(ErrorCode::InvalidParams, format!("{uri} is not open"))),
            Some(document) if document.revision > self.asked_at => {
                Err(Failure::Refused(ErrorCode::ContentModified, "content modified".to_owned()))
            }
            Some(document) => Ok(View::new(&self.snapshot, document, self.client().encoding)),
        }
    }

    /// The file and the offset that a request is about.
    pub(super) fn cursor(&self, at: &TextDocumentPositionParams) -> Answer<(View<'_>, usize)> {
        let view = self.view(&at.text_document.uri)?;
        Ok((view, view.offset(at.position)?))
    }

    pub(super) fn views(&self) -> impl Iterator<Item = View<'_>> {
        self.documents.values().map(|document| View::new(&self.snapshot, document, self.client().encoding))
    }
}
