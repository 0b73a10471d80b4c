//! The open files, and the changes that the editor makes to them.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, TextDocumentItem, Url,
};
use resil_ide::{Encoding, Host};

use super::client::{Client, Progress};
use super::settings::Settings;
use super::view::{Document, line_column};
use crate::import_watch::ImportWatch;
use crate::imports::{ImportFlags, OpenModules};
use crate::swift;

/// A smaller file has loaded before anyone could read about it.
const PROGRESS_FROM_BYTES: usize = 1 << 20;

pub(super) struct Documents {
    pub(super) host: Host,
    modules: OpenModules,
    pub(super) open: BTreeMap<Url, Arc<Document>>,
    /// Counts the changes to all files.
    pub(super) revision: u64,
    /// The files whose published diagnostics are out of date, the most urgent first.
    pub(super) stale: VecDeque<Url>,
    /// The large files that have had no diagnostics yet.
    pub(super) loading: BTreeMap<Url, Progress>,
}

impl Documents {
    pub(super) fn new(imports: ImportFlags) -> Documents {
        let mut host = Host::with_imports(imports.loader());
        host.set_source_loader(swift::read_source);
        Documents {
            host,
            modules: OpenModules::new(imports),
            open: BTreeMap::new(),
            revision: 0,
            stale: VecDeque::new(),
            loading: BTreeMap::new(),
        }
    }

    pub(super) fn open(&mut self, params: DidOpenTextDocumentParams, settings: &Settings, client: &Arc<Client>) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        // An old version of a file, such as `git:/a.sil`, must not take the place of the file.
        let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file");
        let name = path.as_ref().map_or_else(|| uri.to_string(), |path| path.display().to_string());
        if settings.shows_progress && text.len() >= PROGRESS_FROM_BYTES {
            let title = format!("Loading {}", name.rsplit(std::path::is_separator).next().unwrap_or(&name));
            self.loading.insert(uri.clone(), Progress::begin(client, title));
        }
        let file = self.host.set_text(&name, text);
        if let Some(path) = path {
            self.modules.open(&mut self.host, &path, file);
        }
        self.revision += 1;
        self.store(Document { uri, name, file, version, revision: self.revision, edited_at: None });
    }

    pub(super) fn change(&mut self, params: DidChangeTextDocumentParams, encoding: Encoding) -> Result<()> {
        let uri = &params.text_document.uri;
        let mut document = Document::clone(self.open.get(uri).with_context(|| format!("{uri} is not open"))?);
        for change in params.content_changes {
            document.edited_at = match change.range {
                Some(range) => {
                    let offset = |position| self.host.offset(document.file, line_column(position), encoding);
                    let (start, end) = (offset(range.start.min(range.end)), offset(range.start.max(range.end)));
                    self.host.edit(document.file, start..end, &change.text);
                    Some(start)
                }
                None => {
                    self.host.set_text(&document.name, change.text);
                    None
                }
            };
        }
        self.revision += 1;
        self.store(Document { version: params.text_document.version, revision: self.revision, ..document });
        Ok(())
    }

    pub(super) fn close(&mut self, params: DidCloseTextDocumentParams) {
        if let Some(document) = self.open.remove(&params.text_document.uri) {
            self.modules.close(&mut self.host, Path::new(&document.name), document.file);
            self.host.remove(document.file);
            self.mark_stale(params.text_document.uri);
            self.mark_readers_stale();
        }
    }

    pub(super) fn reload_imports(&mut self, imports: &ImportWatch, saved: &[PathBuf]) {
        imports.reload(&mut self.host, &self.modules, saved);
        self.mark_readers_stale();
    }

    fn store(&mut self, document: Document) {
        self.mark_stale(document.uri.clone());
        self.open.insert(document.uri.clone(), Arc::new(document));
        self.mark_readers_stale();
    }

    /// The files that have read what has changed come after those that the user is at.
    fn mark_readers_stale(&mut self) {
        let affected = self.host.take_affected_files();
        for (uri, document) in &self.open {
            if affected.contains(&document.file) && !self.stale.contains(uri) {
                self.stale.push_back(uri.clone());
            }
        }
    }

    fn mark_stale(&mut self, uri: Url) {
        self.stale.retain(|other| *other != uri);
        self.stale.push_front(uri);
    }
}
