//! The language server's main loop.
//!
//! It reads messages and applies changes, and computes nothing else. One thread publishes diagnostics and each request
//! has a thread of its own. These work on snapshots, which a change cancels, and write to the client themselves. Swift
//! files have their own documents, and a thread that checks them.

mod actions;
mod capabilities;
mod client;
mod client_capabilities;
mod context;
mod diagnostic_form;
mod diagnostics;
mod documents;
mod framing;
mod import_changes;
mod navigation;
mod progress;
mod queue;
mod requests;
mod server;
mod settings;
mod swift;
mod symbols;
mod text;
mod view;

use std::io::{self, BufRead, Write};
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, anyhow};
use lsp_server::{ErrorCode, Message, Notification, Request};
use lsp_types::notification::{Exit, Notification as _};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use serde_json::Value;

use self::client::Client;
use self::framing::Messages;
use self::server::{Server, catch_panic};
use self::settings::Settings;
use self::swift::{notifications, worker};
use crate::imports::ImportFlags;
use crate::toolchain::Swift;

/// Serves until the client says to exit or goes away. Returns whether it had asked for a shutdown.
pub(crate) fn serve(
    input: impl BufRead,
    output: impl Write + Send + 'static,
    imports: ImportFlags,
    swift: Swift,
) -> Result<bool> {
    let client = Arc::new(Client::new(output));
    let was_shut_down = converse(&mut Messages::new(input), &client, imports, swift);
    client.remove_shown_files();
    was_shut_down
}

fn converse(
    input: &mut Messages<impl BufRead>,
    client: &Arc<Client>,
    mut imports: ImportFlags,
    swift: Swift,
) -> Result<bool> {
    let Some(settings) = initialize(input, client)? else { return Ok(false) };
    imports.import_folders.extend_from_slice(&settings.import_folders);
    let server = Server::new(client.clone(), settings, imports.clone(), swift.runner.clone());
    import_changes::follow(&server, &imports);
    let publisher = server.clone();
    thread::Builder::new().spawn(move || diagnostics::publish_forever(&publisher)).context("cannot start a thread")?;
    let checker = server.clone();
    thread::Builder::new()
        .spawn(move || worker::check_forever(&checker, swift, imports))
        .context("cannot start a thread")?;
    let was_shut_down = handle_messages(input, &server);
    worker::stop(&server);
    was_shut_down
}

fn handle_messages(input: &mut Messages<impl BufRead>, server: &Arc<Server>) -> Result<bool> {
    let client = &server.client;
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
                worker::stop(server);
                client.reply(id, Value::Null);
            }
            Message::Request(request) => requests::start(server, request),
            Message::Notification(Notification { method, params }) => {
                let notice = || match notifications::swift_document(server, &params) {
                    Some(uri) => notifications::notice(server, uri, &method, params),
                    None => server.notice(&method, params),
                };
                let handled = catch_panic(notice).unwrap_or_else(|it| Err(anyhow!(it)));
                if let Err(error) = handled {
                    client.show_error(format!("resil cannot handle {method}: {error:#}"));
                }
            }
            Message::Response(response) => client.take_response(response),
        }
    }
    Ok(is_shut_down)
}

fn initialize(input: &mut Messages<impl BufRead>, client: &Client) -> Result<Option<Settings>> {
    while let Some(message) = next(input, client)? {
        let Message::Request(Request { id, method, params }) = message else { continue };
        if method != Initialize::METHOD {
            client.refuse(id, ErrorCode::ServerNotInitialized, "the first request must be `initialize`");
            continue;
        }
        match Settings::read(&params) {
            Ok(settings) => {
                client.reply(id, capabilities::announcement(&settings));
                return Ok(Some(settings));
            }
            Err(error) => client.refuse(id, ErrorCode::InvalidParams, format!("{error:#}")),
        }
    }
    Ok(None)
}

/// The next message, or `None` when it is time to exit.
fn next(input: &mut Messages<impl BufRead>, client: &Client) -> Result<Option<Message>> {
    loop {
        match input.read() {
            Ok(Some(Message::Notification(notification))) if notification.method == Exit::METHOD => return Ok(None),
            Ok(message) => return Ok(message),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                // The error may quote much of the message.
                client.show_error(format!("resil skipped a message: {:.200}", error.to_string()));
            }
            Err(error) => return Err(error).context("cannot read from the editor"),
        }
    }
}
