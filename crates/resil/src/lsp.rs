//! The language server's main loop.
//!
//! It reads messages and applies changes, and computes nothing else. One thread publishes diagnostics and each request
//! has a thread of its own. These work on snapshots, which a change cancels, and write to the client themselves.

mod actions;
mod client;
mod diagnostics;
mod documents;
mod navigation;
mod requests;
mod settings;
mod symbols;
mod text;
mod view;

use std::io::{self, BufRead, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, anyhow};
use lsp_server::{ErrorCode, Message, Notification, Request};
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, Exit, Notification as _,
};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use lsp_types::{CancelParams, NumberOrString};
use parking_lot::{Condvar, Mutex};
use resil_ide::Host;
use serde_json::{Value, from_value};

use self::client::Client;
use self::documents::Documents;
use self::settings::Settings;
use crate::imports::ImportFlags;
use crate::swift;

/// What all threads share.
struct Server {
    client: Arc<Client>,
    settings: Settings,
    /// A change holds this lock while it waits for snapshots to go, so a thread that has one must not take the lock.
    documents: Mutex<Documents>,
    changed: Condvar,
}

/// Serves until the client says to exit or goes away. Returns whether it had asked for a shutdown.
pub(crate) fn serve(
    mut input: impl BufRead,
    output: impl Write + Send + 'static,
    imports: ImportFlags,
) -> Result<bool> {
    let client = Arc::new(Client::new(output));
    let was_shut_down = converse(&mut input, &client, imports);
    client.remove_shown_files();
    was_shut_down
}

fn converse(input: &mut impl BufRead, client: &Arc<Client>, imports: ImportFlags) -> Result<bool> {
    let Some(settings) = initialize(input, client)? else { return Ok(false) };
    let server = Server::new(client.clone(), settings, imports);
    let publisher = server.clone();
    thread::Builder::new().spawn(move || diagnostics::publish_forever(&publisher)).context("cannot start a thread")?;

    let mut is_shut_down = false;
    while let Some(message) = next(input, client)? {
        match message {
            Message::Request(Request { id, .. }) if is_shut_down => {
                client.refuse(id, ErrorCode::InvalidRequest, "the server has been shut down");
            }
            Message::Request(Request { id, method, .. }) if method == Initialize::METHOD => {
                client.refuse(id, ErrorCode::InvalidRequest, "the server is already initialized");
            }
            Message::Request(Request { id, method, .. }) if method == Shutdown::METHOD => {
                is_shut_down = true;
                client.reply(id, Value::Null);
            }
            Message::Request(request) => requests::start(&server, request),
            Message::Notification(Notification { method, params }) => {
                let handled = catch_panic(|| server.notice(&method, params)).unwrap_or_else(|it| Err(anyhow!(it)));
                if let Err(error) = handled {
                    client.show_error(format!("resil cannot handle {method}: {error:#}"));
                }
            }
            // Nothing depends on what the client answers.
            Message::Response(_) => {}
        }
    }
    Ok(is_shut_down)
}

fn initialize(input: &mut impl BufRead, client: &Client) -> Result<Option<Settings>> {
    while let Some(message) = next(input, client)? {
        let Message::Request(Request { id, method, params }) = message else { continue };
        if method != Initialize::METHOD {
            client.refuse(id, ErrorCode::ServerNotInitialized, "the first request must be `initialize`");
            continue;
        }
        match Settings::read(&params) {
            Ok(settings) => {
                client.reply(id, settings.announcement());
                return Ok(Some(settings));
            }
            Err(error) => client.refuse(id, ErrorCode::InvalidParams, format!("{error:#}")),
        }
    }
    Ok(None)
}

/// The next message, or `None` when it is time to exit.
fn next(input: &mut impl BufRead, client: &Client) -> Result<Option<Message>> {
    loop {
        match Message::read(input) {
            Ok(Some(Message::Notification(notification))) if notification.method == Exit::METHOD => return Ok(None),
            Ok(message) => return Ok(message),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                // The error quotes the whole message.
                client.show_error(format!("resil skipped a message: {:.200}", error.to_string()));
            }
            Err(error) => return Err(error).context("cannot read from the editor"),
        }
    }
}

impl Server {
    fn new(client: Arc<Client>, settings: Settings, mut imports: ImportFlags) -> Arc<Server> {
        imports.import_folders.extend_from_slice(&settings.import_folders);
        let mut host = Host::with_imports(imports.loader());
        host.set_source_loader(swift::read_source);
        Arc::new(Server { client, settings, documents: Mutex::new(Documents::new(host)), changed: Condvar::new() })
    }

    fn notice(&self, method: &str, params: Value) -> Result<()> {
        match method {
            DidOpenTextDocument::METHOD => self.documents.lock().open(from_value(params)?, self),
            DidChangeTextDocument::METHOD => {
                self.documents.lock().change(from_value(params)?, self.settings.encoding)?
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
fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        format!("internal error: {}", message.unwrap_or("no message"))
    })
}
