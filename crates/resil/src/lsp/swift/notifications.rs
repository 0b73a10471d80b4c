//! What the editor tells the server about Swift files.

use anyhow::Result;
use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Notification as _,
};
use lsp_types::{DidOpenTextDocumentParams, Url};
use serde_json::{Value, from_value};

use super::diagnostics::never_checked;
use crate::lsp::server::Server;

/// The document of a request or a notification, if it is Swift.
pub(crate) fn swift_document(server: &Server, params: &Value) -> Option<Url> {
    let document = &params["textDocument"];
    let uri = Url::parse(document["uri"].as_str()?).ok()?;
    (document["languageId"] == "swift" || server.swift.lock().claims(&uri)).then_some(uri)
}

pub(crate) fn notice(server: &Server, uri: Url, method: &str, params: Value) -> Result<()> {
    let mut documents = server.swift.lock();
    match method {
        DidOpenTextDocument::METHOD => {
            let item = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
            let version = item.version;
            if let Some(reason) = documents.open(item) {
                server.client.publish(uri, vec![never_checked(reason)], Some(version));
            }
        }
        DidChangeTextDocument::METHOD => documents.change(from_value(params)?, server.settings.client.encoding),
        DidSaveTextDocument::METHOD => documents.save(&uri),
        DidCloseTextDocument::METHOD => {
            documents.close(&uri);
            server.client.publish(uri, Vec::new(), None);
        }
        _ => {}
    }
    server.swift_changed.notify_all();
    Ok(())
}
