//! What the editor tells the server at the start.

use std::path::PathBuf;

use anyhow::{Context, Result};
use lsp_types::Url;
use resil_ide::Encoding;
use serde::Deserialize;
use serde_json::Value;

pub(super) struct Settings {
    pub(super) encoding: Encoding,
    pub(super) shows_progress: bool,
    pub(super) shows_documents: bool,
    pub(super) import_folders: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    import_paths: Vec<PathBuf>,
}

impl Settings {
    /// Reads only what it needs from the parameters of `initialize`, so that no unknown capability can fail it.
    pub(super) fn read(params: &Value) -> Result<Settings> {
        let capabilities = &params["capabilities"];
        let encodings = capabilities["general"]["positionEncodings"].as_array();
        let has_utf8 = encodings.is_some_and(|encodings| encodings.iter().any(|it| it == "utf-8"));
        let options =
            Option::<Options>::deserialize(&params["initializationOptions"]).context("bad initializationOptions")?;
        let root = params["rootUri"].as_str().and_then(|uri| Url::parse(uri).ok()?.to_file_path().ok());
        let root = root.unwrap_or_default();
        Ok(Settings {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            shows_progress: capabilities["window"]["workDoneProgress"] == true,
            shows_documents: capabilities["window"]["showDocument"]["support"] == true,
            import_folders: options.unwrap_or_default().import_paths.iter().map(|it| root.join(it)).collect(),
        })
    }
}
