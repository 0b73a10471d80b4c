//! What the editor tells the server at the start.

use std::path::PathBuf;

use anyhow::{Context, Result};
use lsp_types::Url;
use serde::Deserialize;
use serde_json::Value;

use super::client_capabilities::ClientCapabilities;

pub(super) struct Settings {
    pub(super) client: ClientCapabilities,
    pub(super) import_folders: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    import_paths: Vec<PathBuf>,
}

impl Settings {
    /// From the parameters of `initialize`.
    pub(super) fn read(params: &Value) -> Result<Settings> {
        let options =
            Option::<Options>::deserialize(&params["initializationOptions"]).context("bad initializationOptions")?;
        let root = params["rootUri"].as_str().or(params["workspaceFolders"][0]["uri"].as_str());
        let root = root.and_then(|uri| Url::parse(uri).ok()?.to_file_path().ok());
        let root = root.unwrap_or_default();
        let mut client = ClientCapabilities::read(&params["capabilities"]);
        // Helix opens documents without saying that it can, and drops a command's result.
        client.show_document |= params["clientInfo"]["name"] == "helix";
        Ok(Settings {
            client,
            import_folders: options.unwrap_or_default().import_paths.iter().map(|it| root.join(it)).collect(),
        })
    }
}
