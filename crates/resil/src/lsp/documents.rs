//! The open files, and the changes that the editor makes to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, TextDocumentItem, Url,
};
use resil_ide::{Encoding, FileId, Host};
use rustc_hash::FxHashMap;

use super::client::Client;
use super::progress::Progress;
use super::queue::Queue;
use super::settings::Settings;
use super::view::{Document, line_column};
use crate::extensions;
use crate::import_watch::ImportWatch;
use crate::imports::{ImportFlags, OpenModules};
use crate::{paths, swift};

/// A smaller file has loaded before anyone could read about it.
const PROGRESS_FROM_BYTES: usize = 1 << 20;

pub(super) struct Documents {
    /// It knows each file by its URI, since two that lead to one path are still two texts.
    pub(super) host: Host,
    modules: OpenModules,
    /// Requests share it.
    pub(super) open: Arc<BTreeMap<Url, Arc<Document>>>,
    uris: FxHashMap<FileId, Url>,
    /// The open files by where they really are, in the order of opening. Importers see the last.
    by_location: FxHashMap<PathBuf, Vec<(PathBuf, FileId)>>,
    /// Counts the changes to all files.
    pub(super) revision: u64,
    /// The files whose published diagnostics are out of date, the most urgent first.
    pub(super) stale: Queue,
    /// The large files that have had no diagnostics yet.
    pub(super) loading: BTreeMap<Url, Progress>,
}

impl Documents {
    pub(super) fn new(imports: ImportFlags) -> Documents {
        let mut host = Host::with_imports(imports.loader()).without_activity();
        host.set_source_loader(|uri, source| swift::read_source(&name_of(&Url::parse(uri).ok()?), source));
        host.set_lints(extensions::lints());
        Documents {
            host,
            modules: OpenModules::new(imports),
            open: Arc::default(),
            uris: FxHashMap::default(),
            by_location: FxHashMap::default(),
            revision: 0,
            stale: Queue::default(),
            loading: BTreeMap::new(),
        }
    }

    pub(super) fn open(&mut self, params: DidOpenTextDocumentParams, settings: &Settings, client: &Arc<Client>) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        let name = name_of(&uri);
        if settings.client.progress && text.len() >= PROGRESS_FROM_BYTES {
            let title = format!("Loading {}", name.rsplit(std::path::is_separator).next().unwrap_or(&name));
            self.loading.insert(uri.clone(), Progress::begin(client, title));
        }
        let file = self.host.set_text(uri.as_str(), text);
        self.uris.insert(file, uri.clone());
        let location = match (self.open.get(&uri), path_of(&uri)) {
            (Some(reopened), _) => reopened.location.clone(),
            (None, Some(path)) => Some(self.offer_as_module(path, file)),
            (None, None) => None,
        };
        self.revision += 1;
        self.store(Document { uri, name, location, file, version, revision: self.revision, edited_at: None });
    }

    /// Returns where the file really is.
    fn offer_as_module(&mut self, path: PathBuf, file: FileId) -> PathBuf {
        let location = paths::resolve(&path);
        self.modules.open(&mut self.host, &path, file);
        self.by_location.entry(location.clone()).or_default().push((path, file));
        location
    }

    fn withdraw_as_module(&mut self, document: &Document, location: &Path) {
        self.modules.close(&mut self.host, Path::new(&document.name), document.file);
        let mut others = self.by_location.remove(location).unwrap_or_default();
        others.retain(|&(_, file)| file != document.file);
        for (path, file) in others {
            self.offer_as_module(path, file);
        }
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
                    self.host.set_text(uri.as_str(), change.text);
                    None
                }
            };
        }
        self.revision += 1;
        self.store(Document { version: params.text_document.version, revision: self.revision, ..document });
        Ok(())
    }

    pub(super) fn close(&mut self, params: DidCloseTextDocumentParams) {
        let Some(document) = self.open.get(&params.text_document.uri).cloned() else { return };
        if let Some(location) = &document.location {
            self.withdraw_as_module(&document, location);
        }
        self.host.remove(document.file);
        self.uris.remove(&document.file);
        // Only now have the requests let go of it.
        Arc::make_mut(&mut self.open).remove(&document.uri);
        self.stale.push_front(params.text_document.uri);
        self.mark_readers_stale();
    }

    pub(super) fn reload_imports(&mut self, imports: &ImportWatch, saved: &[PathBuf]) {
        imports.reload(&mut self.host, &self.modules, saved);
        self.mark_readers_stale();
    }

    fn store(&mut self, document: Document) {
        self.stale.push_front(document.uri.clone());
        Arc::make_mut(&mut self.open).insert(document.uri.clone(), Arc::new(document));
        self.mark_readers_stale();
    }

    /// The files that have read what has changed come after those that the user is at.
    fn mark_readers_stale(&mut self) {
        for file in self.host.take_affected_files() {
            if let Some(uri) = self.uris.get(&file) {
                self.stale.push_back(uri.clone());
            }
        }
    }
}

/// An old version of a file, such as `git:/a.sil`, has no path.
pub(super) fn path_of(uri: &Url) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

pub(super) fn name_of(uri: &Url) -> String {
    path_of(uri).map_or_else(|| uri.to_string(), |path| path.display().to_string())
}
