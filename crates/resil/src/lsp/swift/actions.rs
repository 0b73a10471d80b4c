//! Code actions in Swift files, and the command that shows a function's SIL.

use std::time::Duration;

use lsp_types::{CodeAction, CodeActionOrCommand, CodeActionParams, Command, Position, TextDocumentPositionParams};
use resil_ide::{Encoding, Host};
use resil_swift::{SIL_NAME, function_at};
use serde_json::{Value, json};

use super::documents::{Document, SwiftDocuments};
use super::quick_fixes;
use crate::lsp::actions::{failed, offer, show};
use crate::lsp::context::{Answer, Failure};
use crate::lsp::server::Server;

/// Takes a document position.
pub(crate) const SHOW_SIL: &str = "resil.showSil";

/// How often a request that waits for a check looks whether it has been cancelled.
const PATIENCE: Duration = Duration::from_millis(200);

/// Editors ask at every move of the cursor, so this never waits for a check.
pub(crate) fn list(server: &Server, params: CodeActionParams) -> Vec<CodeActionOrCommand> {
    let (documents, client) = (server.swift.lock(), &server.settings.client);
    let Some(document) = documents.open.get(&params.text_document.uri) else { return Vec::new() };
    let mut actions = quick_fixes::list(&documents, document, params.range, client);
    if function_under(&documents, document, params.range.start, client.encoding).is_ok() {
        let at = TextDocumentPositionParams::new(params.text_document, params.range.start);
        let title = "Show the SIL of this function".to_owned();
        let command = Command::new(title.clone(), SHOW_SIL.to_owned(), Some(vec![json!(at)]));
        actions.push(CodeAction { title, command: Some(command), ..Default::default() });
    }
    offer(actions, params.context.only, client)
}

pub(crate) fn show_sil(server: &Server, (at,): (TextDocumentPositionParams,)) -> Answer<Option<Value>> {
    let mut documents = server.swift.lock();
    let uri = &at.text_document.uri;
    let document = documents.open.get(uri).ok_or_else(|| failed(format!("{uri} is not an open Swift file")))?;
    if document.project.as_ref().is_ok_and(|project| documents.is_pending(project)) {
        server.swift_changed.wait_for(&mut documents, PATIENCE);
        return Err(Failure::Interrupted);
    }
    let (sil, symbol) = function_under(&documents, document, at.position, server.settings.client.encoding)?;
    let (sil, symbol) = (sil.to_owned(), symbol.to_owned());
    drop(documents);

    let mut host = Host::batch();
    let file = host.set_text(SIL_NAME, sil);
    let text = host.snapshot().extract(file, &symbol)?.ok_or_else(|| failed(format!("cannot read @{symbol}")))?;
    let name = format!(" @{symbol} ");
    let header = text.lines().position(|line| line.starts_with("sil ") && line.contains(&name));
    show(server, text, ".sil", header.map(|line| Position::new(line as u32, 0)))
}

/// The file's SIL, and the function's symbol in it.
fn function_under<'a>(
    documents: &'a SwiftDocuments,
    document: &Document,
    position: Position,
    encoding: Encoding,
) -> Answer<(&'a str, &'a str)> {
    let not_compiled = || failed("this file has no SIL, since it was not compiled".to_owned());
    let (outcome, findings) = documents.findings(document).ok_or_else(not_compiled)?;
    let sil = findings.sil.as_deref().ok_or_else(not_compiled)?;
    if !outcome.has_checked(&document.path, &document.text) {
        return Err(failed("this file has changed since it was compiled: save it first".to_owned()));
    }
    let column = document.text.bytes_before(position, encoding) as u32;
    let symbol = function_at(sil, &document.path, (position.line.saturating_add(1), column + 1));
    Ok((sil, symbol.ok_or_else(|| failed("there is no function here".to_owned()))?))
}
