//! What the server tells the editor at the start.

use resil_ide::Encoding;
use serde_json::{Value, json};

use super::settings::Settings;
use super::swift::actions::SHOW_SIL;
use super::{actions, text};

/// The result of `initialize`.
pub(super) fn announcement(settings: &Settings) -> Value {
    let rename = if settings.client.prepare_rename { json!({ "prepareProvider": true }) } else { json!(true) };
    let commands = [actions::SHOW_DIFF, actions::SHOW_CFG, actions::APPLY_PASS, SHOW_SIL];
    json!({
        "serverInfo": { "name": "resil", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": match settings.client.encoding {
                Encoding::Utf8 => "utf-8",
                Encoding::Utf16 => "utf-16",
            },
            "textDocumentSync": {
                "openClose": true,
                "change": lsp_types::TextDocumentSyncKind::INCREMENTAL,
                "save": true,
            },
            "callHierarchyProvider": true,
            "codeActionProvider": true,
            "completionProvider": { "triggerCharacters": ["%", "@"] },
            "definitionProvider": true,
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "executeCommandProvider": { "commands": commands },
            "foldingRangeProvider": true,
            "hoverProvider": true,
            "inlayHintProvider": true,
            "referencesProvider": true,
            "renameProvider": rename,
            "semanticTokensProvider": {
                "legend": { "tokenTypes": text::TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": [] },
                "full": true,
                "range": true,
            },
            "workspaceSymbolProvider": true,
        },
    })
}
