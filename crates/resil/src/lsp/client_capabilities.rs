//! The optional parts of the protocol that the editor has said it understands.

use lsp_types::{DiagnosticTag, SymbolKind};
use resil_ide::Encoding;
use serde_json::{Value, json};

pub(super) struct ClientCapabilities {
    pub(super) encoding: Encoding,
    pub(super) progress: bool,
    pub(super) show_document: bool,
    pub(super) apply_edit: bool,
    pub(super) versioned_edits: bool,
    pub(super) code_action_literals: bool,
    pub(super) markdown_hovers: bool,
    pub(super) nested_symbols: bool,
    pub(super) prepare_rename: bool,
    pub(super) related_information: bool,
    pub(super) unnecessary_tag: bool,
    pub(super) document_symbol_kinds: SymbolKinds,
    pub(super) workspace_symbol_kinds: SymbolKinds,
    /// Empty if the editor does not say.
    token_types: Vec<Value>,
}

/// The kinds that the editor lists.
pub(super) struct SymbolKinds(Vec<Value>);

impl ClientCapabilities {
    /// Reads only what it needs, so that no unknown capability can fail it.
    pub(super) fn read(capabilities: &Value) -> ClientCapabilities {
        let (window, workspace, text) =
            (&capabilities["window"], &capabilities["workspace"], &capabilities["textDocument"]);
        let has_utf8 = list(&capabilities["general"]["positionEncodings"]).contains(&json!("utf-8"));
        // In the order of the editor's preference.
        let hover_format =
            list(&text["hover"]["contentFormat"]).iter().find(|&it| it == "markdown" || it == "plaintext");
        let tags = list(&text["publishDiagnostics"]["tagSupport"]["valueSet"]);
        ClientCapabilities {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            progress: window["workDoneProgress"] == true,
            show_document: window["showDocument"]["support"] == true,
            apply_edit: workspace["applyEdit"] == true,
            versioned_edits: workspace["workspaceEdit"]["documentChanges"] == true,
            code_action_literals: text["codeAction"]["codeActionLiteralSupport"].is_object(),
            markdown_hovers: hover_format.is_some_and(|format| format == "markdown"),
            nested_symbols: text["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            prepare_rename: text["rename"]["prepareSupport"] == true,
            related_information: text["publishDiagnostics"]["relatedInformation"] == true,
            unnecessary_tag: tags.contains(&json!(DiagnosticTag::UNNECESSARY)),
            document_symbol_kinds: SymbolKinds(list(&text["documentSymbol"]["symbolKind"]["valueSet"]).to_vec()),
            workspace_symbol_kinds: SymbolKinds(list(&workspace["symbol"]["symbolKind"]["valueSet"]).to_vec()),
            token_types: list(&text["semanticTokens"]["tokenTypes"]).to_vec(),
        }
    }

    pub(super) fn knows_token_type(&self, name: &str) -> bool {
        self.token_types.is_empty() || self.token_types.iter().any(|known| known == name)
    }
}

impl SymbolKinds {
    /// `original` is from the protocol's first version, which every editor knows.
    pub(super) fn choose(&self, newer: SymbolKind, original: SymbolKind) -> SymbolKind {
        if self.0.contains(&json!(newer)) { newer } else { original }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
