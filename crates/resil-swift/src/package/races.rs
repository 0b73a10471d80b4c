//! Checks the SIL of one target's files for data races and with any lints, unless nothing that a check reads has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use resil_ide::{
    Activity, Checks, Diagnostic, FileId, Host, IsolationCheck, Lint, Loader, ModuleId, ModuleText, Severity,
};

use super::compile::{Compiled, Restart};
use super::store::Store;
use super::unit::{Source, Unit};
use crate::SIL_NAME;
use crate::checking::Checking;
use crate::interfaces::Interfaces;
use crate::stamp::{Fingerprint, fingerprint};

/// One target's files in a host: the SIL of those that were checked, and the outlines of the others.
pub(super) struct Loaded {
    host: Host,
    module: ModuleId,
    /// Of the modules that the target imports.
    imports: Fingerprint,
    /// Each with the fingerprint of its outline.
    files: BTreeMap<PathBuf, (FileId, Fingerprint)>,
    /// Why the toolchain could not be asked for a module.
    import_error: Arc<Mutex<Option<anyhow::Error>>>,
}

pub(super) struct Check<'a> {
    pub(super) compiled: &'a Compiled<'a>,
    pub(super) units: &'a [Arc<Unit>],
    pub(super) dependencies: Vec<&'a Compiled<'a>>,
    pub(super) store: &'a Store,
    pub(super) interfaces: Arc<Interfaces>,
    pub(super) lints: &'a [Lint],
    /// Whether the host is kept for the next save.
    pub(super) is_live: bool,
}

/// A file to report on.
struct Entry<'a> {
    source: &'a Source,
    unit: &'a Unit,
    /// Of all that its check reads.
    key: Fingerprint,
    /// `None` until it is checked, unless the store has them.
    findings: Option<Vec<Diagnostic>>,
}

/// Of all that a check can read in a unit of another file.
fn declarations(units: &[Arc<Unit>]) -> Fingerprint {
    fingerprint(units.iter().map(|unit| (&unit.outline.text, &unit.externals)).collect::<Vec<_>>())
}

impl Check<'_> {
    /// What is found in the files that are `wanted`, in their order.
    #[tracing::instrument(level = "info", skip_all, fields(target = self.compiled.target.name))]
    pub(super) fn run(&self, loaded: &mut Option<Loaded>, wanted: impl Fn(&Path) -> bool) -> Result<Vec<Diagnostic>> {
        let imports = self.imports();
        let bodies: Vec<_> = self.seen_by_lints().map(|(_, unit)| unit.sil).collect();
        let around = fingerprint((imports, declarations(self.units), bodies, self.compiled.checking));
        let mut entries = Vec::new();
        for (source, unit) in self.compiled.sources.iter().zip(self.units).filter(|(source, _)| wanted(&source.path)) {
            let key = fingerprint((around, source.fingerprint, unit.sil));
            entries.push(Entry { source, unit, key, findings: self.store.findings(&source.path, key) });
        }
        if entries.iter().any(|entry| entry.findings.is_none()) {
            loaded.take_if(|loaded| loaded.imports != imports);
            self.check_due(loaded, imports, &mut entries)?;
        }

        let mut diagnostics: Vec<Diagnostic> = Vec::new();
        for Entry { source, findings, .. } in entries {
            diagnostics.extend(findings.ok_or_else(|| Restart::Changed(source.path.clone()))?);
        }
        Ok(diagnostics)
    }

    /// Gives findings to the entries that have none, unless the cache has lost their SIL.
    fn check_due(&self, loaded: &mut Option<Loaded>, imports: Fingerprint, entries: &mut [Entry<'_>]) -> Result<()> {
        let current = loaded.get_or_insert_with(|| self.new_host(imports));
        self.load_outlines(current);
        // All are loaded before any is checked, since each change of a text cancels what was worked out.
        let mut due = Vec::new();
        for entry in entries.iter_mut().filter(|entry| entry.findings.is_none()) {
            if let Some(file) = self.load_sil(current, entry.source, entry.unit) {
                due.push((file, entry));
            }
        }
        let due_paths: BTreeSet<&PathBuf> = due.iter().map(|(_, entry)| &entry.source.path).collect();
        for (source, unit) in self.seen_by_lints().filter(|(source, _)| !due_paths.contains(&source.path)) {
            self.load_sil(current, source, unit).ok_or_else(|| Restart::Changed(source.path.clone()))?;
        }
        for (file, entry) in due {
            let diagnostics = self.check_file(&mut current.host, file);
            let import_error = current.import_error.lock().take();
            if let Some(error) = import_error {
                *loaded = None;
                return Err(error);
            }
            self.store.set_findings(&entry.source.path, entry.key, &diagnostics)?;
            entry.findings = Some(diagnostics);
        }
        Ok(())
    }

    /// A lint can read the bodies and vtables of the whole target. What it finds must not depend on which files are due.
    fn seen_by_lints(&self) -> impl Iterator<Item = (&Source, &Arc<Unit>)> {
        self.compiled.sources.iter().zip(self.units).filter(|_| !self.lints.is_empty())
    }

    /// `None` if the cache has lost it, and so the file must be compiled again.
    fn load_sil(&self, loaded: &mut Loaded, source: &Source, unit: &Unit) -> Option<FileId> {
        let Some(sil) = unit.sil.and_then(|expected| self.store.sil(&source.path, expected)) else {
            self.store.forget_unit(&source.path);
            return None;
        };
        Some(loaded.host.set_text_in(loaded.module, &source.path.to_string_lossy(), sil))
    }

    fn imports(&self) -> Fingerprint {
        let state =
            |it: &&Compiled<'_>| (it.units.as_deref().map_or(it.interface, declarations), fingerprint(&it.command));
        let externals: BTreeSet<Fingerprint> =
            self.units.iter().flat_map(|unit| &unit.externals).map(fingerprint).collect();
        fingerprint((self.dependencies.iter().map(state).collect::<Vec<_>>(), externals, &self.compiled.command))
    }

    fn new_host(&self, imports: Fingerprint) -> Loaded {
        let import_error = Arc::default();
        let loader = self.loader(Arc::clone(&import_error));
        let mut host = if self.is_live { Host::with_imports(loader) } else { Host::batch_with_imports(loader) };
        host.set_lints(self.lints.to_vec());
        Loaded { module: host.new_module(), host, imports, files: BTreeMap::new(), import_error }
    }

    /// The package's own targets show all their declarations. The toolchain gives the public ones of any other module.
    fn loader(&self, import_error: Arc<Mutex<Option<anyhow::Error>>>) -> Loader {
        let mut own = BTreeMap::new();
        for Compiled { target, units, .. } in &self.dependencies {
            if let Some(units) = units {
                own.insert(target.module.clone(), (Checking::of(&target.flags), units.clone()));
            }
        }
        let interfaces = self.interfaces.clone();
        Box::new(move |module| {
            if let Some((checking, units)) = own.get(module) {
                let outlines = units.iter().map(|unit| unit.outline.text.as_str());
                return Some(ModuleText::Sil([checking.as_comment()].into_iter().chain(outlines).collect()));
            }
            match interfaces.get(module) {
                Ok(text) => text.map(ModuleText::Interface),
                Err(error) => {
                    *import_error.lock() = Some(error);
                    None
                }
            }
        })
    }

    fn load_outlines(&self, Loaded { host, module, files, .. }: &mut Loaded) {
        let is_gone = |path: &PathBuf, _: &mut _| self.compiled.target.sources.binary_search(path).is_err();
        for (_, (file, _)) in files.extract_if(.., is_gone) {
            host.remove(file);
        }
        for (source, unit) in self.compiled.sources.iter().zip(self.units) {
            let outline = fingerprint(&unit.outline.text);
            if files.get(&source.path).is_none_or(|&(_, loaded)| loaded != outline) {
                let file = host.set_text_in(*module, &source.path.to_string_lossy(), unit.outline.text.clone());
                files.insert(source.path.clone(), (file, outline));
            }
        }
        let texts = self.compiled.sources.iter().map(|source| (source.path.clone(), source.text.clone()));
        let texts: BTreeMap<PathBuf, String> = texts.collect();
        host.set_source_loader(move |_, file| texts.get(Path::new(file)).cloned());
    }

    fn check_file(&self, host: &mut Host, file: FileId) -> Vec<Diagnostic> {
        let mut checks = Checks::usual();
        if self.compiled.checking == Checking::Off {
            checks.isolation = IsolationCheck::Never;
        }
        let mut diagnostics = self.compiled.checking.check(host, file, &checks);
        for diagnostic in &mut diagnostics {
            if !diagnostic.is_about_swift && diagnostic.severity == Severity::Error && !host.is_from_lint(diagnostic) {
                diagnostic.message.insert_str(0, "resil cannot read this SIL, so its function was not checked: ");
                diagnostic.severity = Severity::Warning;
            }
            diagnostic.location.file = SIL_NAME.to_owned();
            for note in &mut diagnostic.notes {
                note.location.file = SIL_NAME.to_owned();
            }
        }
        let position = |it: &Diagnostic| it.location.source.as_ref().map(|source| (source.line, source.column));
        diagnostics.sort_by_key(position);
        diagnostics
    }
}

impl Loaded {
    pub(super) fn take_activity(&mut self) -> Activity {
        self.host.take_activity()
    }
}
