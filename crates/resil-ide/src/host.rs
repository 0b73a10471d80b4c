//! The host, and what it takes and returns.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use resil_db::{AnyPass, Checks, FileId, Loader, ModuleId, Pass, Pipeline, Workspace};
use resil_ir::Symbol;

use crate::Snapshot;
use crate::diagnostic::{self, Diagnostic};
use crate::location::unescaped;

/// Holds files and everything computed from them. After a change it redoes only what the change affects.
pub struct Host {
    pub(crate) workspace: Workspace,
    ids: BTreeMap<String, FileId>,
    paths: Arc<BTreeMap<FileId, String>>,
    source_loader: Arc<SourceLoader>,
}

type SourceLoader = dyn Fn(&str, &str) -> Option<String> + Send + Sync;

/// The text of an optimized file.
#[derive(Clone, Debug)]
pub struct Output {
    inner: resil_db::Output,
    failures: Vec<Diagnostic>,
}

impl Output {
    /// The text in consecutive parts, to write without joining them first.
    pub fn chunks(&self) -> impl Iterator<Item = &str> {
        self.inner.chunks.iter().map(|chunk| &**chunk)
    }

    /// How often each built-in pass did each thing, or declined to.
    pub fn statistics(&self) -> BTreeMap<(Pass, &'static str), u64> {
        let built_in = |any| Pass::ALL.iter().copied().find(|&pass| AnyPass::BuiltIn(resil_passes::info(pass)) == any);
        let totals = self.inner.statistics().into_iter();
        totals.filter_map(|((pass, event), count)| Some(((built_in(pass)?, event), count))).collect()
    }

    /// The same for each [`CustomPass`](crate::CustomPass), by its flag.
    pub fn custom_statistics(&self) -> BTreeMap<(&'static str, &'static str), u64> {
        let mut totals = BTreeMap::new();
        for ((pass, event), count) in self.inner.statistics() {
            if let AnyPass::Custom(pass) = pass {
                *totals.entry((pass.flag, event)).or_default() += count;
            }
        }
        totals
    }

    /// An error for each function that a [`CustomPass`](crate::CustomPass) panicked on, and so left as it was.
    pub fn failures(&self) -> &[Diagnostic] {
        &self.failures
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.inner, formatter)
    }
}

/// The work that a host has done.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// For each analysis, lint and pass, the sorted names of the functions that it ran for. `body` lists those whose
    /// meaning changed. `body`, `dominators` and `cse` are always present.
    pub recomputed: BTreeMap<&'static str, Vec<String>>,
    /// How many functions all files have, with or without a body.
    pub functions: usize,
}

impl Default for Host {
    fn default() -> Host {
        Host::new()
    }
}

impl Host {
    /// A host for files that change. It finds no imports, but has the standard library's types built in.
    pub fn new() -> Host {
        Host::with_imports(Box::new(|_| None))
    }

    /// A host for files that change, which asks `loader` for an imported module when it first needs it.
    pub fn with_imports(loader: Loader) -> Host {
        Host::around(Workspace::tracking(loader))
    }

    /// A host for a single run, which starts faster. Edits work but cost the size of the file, and it reports
    /// nothing as recomputed.
    pub fn batch() -> Host {
        Host::batch_with_imports(Box::new(|_| None))
    }

    /// Both [`Host::batch`] and [`Host::with_imports`].
    pub fn batch_with_imports(loader: Loader) -> Host {
        Host::around(Workspace::batch(loader))
    }

    fn around(workspace: Workspace) -> Host {
        Host { workspace, ids: BTreeMap::new(), paths: Arc::default(), source_loader: Arc::new(|_, _| None) }
    }

    /// Lets region isolation see what only the Swift source tells: local types, and `nonisolated(unsafe)` variables.
    /// `loader` takes the path of a SIL file and the path in one of its `loc`s, and gives that Swift file's text.
    pub fn set_source_loader(&mut self, loader: impl Fn(&str, &str) -> Option<String> + Send + Sync + 'static) {
        self.source_loader = Arc::new(loader);
        for &file in self.paths.clone().keys() {
            self.reload_sources(file);
        }
    }

    /// Asks the source loader again for the Swift files behind a SIL file. [`Host::set_text`] does this too.
    pub fn reload_sources(&mut self, file: FileId) {
        let Some(path) = self.paths.get(&file).cloned() else { return };
        let loader = self.source_loader.clone();
        self.workspace.reload_sources(file, Arc::new(move |source| loader(&path, &unescaped(source))));
    }

    /// Adds a file that is a module of its own, or changes a known one. Items whose text is the same keep their results.
    pub fn set_text(&mut self, path: &str, text: String) -> FileId {
        let module = match self.ids.get(path) {
            Some(&file) => self.module(file),
            None => self.new_module(),
        };
        self.set_text_in(module, path, text)
    }

    /// A module that has no files yet.
    pub fn new_module(&mut self) -> ModuleId {
        self.workspace.new_module()
    }

    /// The module that a file is part of.
    pub fn module(&self, file: FileId) -> ModuleId {
        self.workspace.module_of(file)
    }

    /// Like [`Host::set_text`], for one of several files of a module, such as the SIL of one Swift file. They see each
    /// other's declarations, tables and functions. Each has diagnostics and an output of its own.
    ///
    /// A path that was in another module is removed from that one, and gets a new id.
    pub fn set_text_in(&mut self, module: ModuleId, path: &str, text: String) -> FileId {
        let file = match self.ids.get(path) {
            Some(&file) if self.module(file) == module => {
                self.workspace.set_text(file, &text);
                file
            }
            Some(&elsewhere) => {
                self.remove(elsewhere);
                self.workspace.add_file_to(module, text)
            }
            None => self.workspace.add_file_to(module, text),
        };
        if !self.paths.contains_key(&file) {
            self.ids.insert(path.to_owned(), file);
            Arc::make_mut(&mut self.paths).insert(file, path.to_owned());
        }
        self.reload_sources(file);
        file
    }

    /// Replaces a range of bytes.
    ///
    /// # Panics
    /// If the range is not within the file, or splits a character. The file is then unchanged.
    pub fn edit(&mut self, file: FileId, range: Range<usize>, replacement: &str) {
        self.workspace.edit(file, range, replacement);
    }

    /// Removes a file. It has no diagnostics and no output until [`Host::set_text`] brings it back under the same id.
    ///
    /// The memory of removed files is freed once they outweigh the others. Those then count as affected, and their
    /// results are computed again when they are asked for.
    pub fn remove(&mut self, file: FileId) {
        self.workspace.remove_file(file);
        Arc::make_mut(&mut self.paths).remove(&file);
    }

    /// Makes `import name` mean one of the host's own modules, so that its importers follow every edit to it. With
    /// `None`, the name again means what the loader gives.
    pub fn bind_import(&mut self, name: &str, module: Option<ModuleId>) {
        self.workspace.bind_import(Symbol::new(name), module);
    }

    /// Asks the loader again for a module, if it has been asked before, and says whether the answer differs. Only what
    /// has read the parts that differ is redone.
    pub fn reload_import(&mut self, name: &str) -> bool {
        self.workspace.reload_import(Symbol::new(name))
    }

    /// The modules that the loader has been asked for, found or not, in order of name.
    pub fn requested_imports(&self) -> Vec<String> {
        self.workspace.requested_imports().iter().map(Symbol::to_string).collect()
    }

    /// The files whose diagnostics or output may have changed since the last call: those that were edited, and those
    /// that have read what was.
    pub fn take_affected_files(&mut self) -> Vec<FileId> {
        let mut files = self.workspace.take_affected_files();
        files.retain(|file| self.paths.contains_key(file));
        files
    }

    /// Whether the file is present and has exactly this text.
    pub fn has_text(&self, file: FileId, text: &str) -> bool {
        self.paths.contains_key(&file) && self.workspace.document(file).has_text(text)
    }

    /// A file's syntax errors, what the verifier and the lints find and, in raw SIL, data races; in the order of its text.
    pub fn diagnostics(&mut self, file: FileId) -> Vec<Diagnostic> {
        self.check(file, &Checks::usual())
    }

    /// Like [`Host::diagnostics`], for a choice of checks.
    pub fn check(&mut self, file: FileId, checks: &Checks) -> Vec<Diagnostic> {
        let Some(path) = self.paths.get(&file) else { return Vec::new() };
        diagnostic::resolve_all(self.workspace.diagnostics(file, checks), path, self.workspace.document(file))
    }

    /// The files as they are now, for questions from any thread. Its cost depends on neither their size nor their number.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { view: self.workspace.view(), paths: self.paths.clone() }
    }

    /// Runs a pipeline and prints the file. A function with errors is not optimized.
    pub fn optimize(&mut self, file: FileId, pipeline: &Pipeline) -> Output {
        let mut inner = self.workspace.optimize(file, pipeline);
        let path = self.paths.get(&file).map_or("", String::as_str);
        let failures =
            diagnostic::resolve_all(std::mem::take(&mut inner.failures), path, self.workspace.document(file));
        Output { inner, failures }
    }

    /// Keeps no record for [`Host::take_activity`]. A host that never takes it is then quicker, and does not grow by it.
    #[must_use]
    pub fn without_activity(mut self) -> Host {
        self.workspace.stop_logging();
        self
    }

    /// What was recomputed since the last call.
    pub fn take_activity(&mut self) -> Activity {
        let mut recomputed = BTreeMap::from(["body", "dominators", "cse"].map(|query| (query, Vec::new())));
        for (query, label) in self.workspace.take_activity().executed {
            let Some(function) = label.function_name() else { continue };
            let query = match query {
                // These follow the text and its positions, so they run for a comment too.
                "parse" | "body" | "header" | "diagnostics" | "printed" => continue,
                "verifier_diagnostics" | "isolation_diagnostics" | "from_source" => continue,
                "meaning" => "body",
                query => query,
            };
            recomputed.entry(query).or_default().push(function.as_str().to_owned());
        }
        recomputed.values_mut().for_each(|names| names.sort());
        Activity { recomputed, functions: self.workspace.function_count() }
    }
}
