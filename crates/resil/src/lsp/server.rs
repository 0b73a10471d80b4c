//! What the server's threads share, and the notifications that change it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use anyhow::Result;
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, Notification as _,
};
use lsp_types::{CancelParams, NumberOrString};
use parking_lot::{Condvar, Mutex};
use resil_swift::Runner;
use serde_json::{Value, from_value};

use super::client::Client;
use super::documents::Documents;
use super::settings::Settings;
use super::swift::documents::SwiftDocuments;
use crate::imports::ImportFlags;

pub(super) struct Server {
    pub(super) client: Arc<Client>,
    pub(super) settings: Settings,
    /// A change holds this lock while it waits for snapshots to go, so a thread that has one must not take the lock.
    pub(super) documents: Mutex<Documents>,
    pub(super) changed: Condvar,
    pub(super) swift: Mutex<SwiftDocuments>,
    /// Tells that a check is due, or done.
    pub(super) swift_changed: Condvar,
}

impl Server {
    pub(super) fn new(client: Arc<Client>, settings: Settings, imports: ImportFlags, runner: Runner) -> Arc<Server> {
        Arc::new(Server {
            client,
            settings,
            documents: Mutex::new(Documents::new(imports)),
            changed: Condvar::new(),
            swift: Mutex::new(SwiftDocuments::new(runner)),
            swift_changed: Condvar::new(),
        })
    }

    pub(super) fn notice(&self, method: &str, params: Value) -> Result<()> {
        match method {
            DidOpenTextDocument::METHOD => {
                self.documents.lock().open(from_value(params)?, &self.settings, &self.client)
            }
            DidChangeTextDocument::METHOD => {
                self.documents.lock().change(from_value(params)?, self.settings.client.encoding)?
            }
            DidCloseTextDocument::METHOD => self.documents.lock().close(from_value(params)?),
            Cancel::METHOD => self.client.cancel(match from_value::<CancelParams>(params)?.id {
                NumberOrString::Number(id) => id.into(),
                NumberOrString::String(id) => id.into(),
            }),
            _ => {}
        }
        self.changed.notify_one();
        Ok(())
    }
}

/// What `work` returns, or what to tell the user about its panic.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        format!("internal error: {}", message.unwrap_or("no message"))
    })
}
