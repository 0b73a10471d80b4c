//! The workspace at one revision, for reading on any thread.

use std::sync::Arc;

use parking_lot::Mutex;
use resil_analysis::{EffectsSolver, Summary};
use resil_ir::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checking::Diagnosed;
use crate::created::created_for;
use crate::{Checks, Database, Db, Diagnostic, Document, FileId, Item, Key, Pass, Printed, Version, queries};

/// A change to the workspace unwinds every query on a view, and waits until the views are dropped.
pub struct View {
    // Before `db`, so that the documents are let go by the time a waiting change goes ahead.
    pub(crate) files: FxHashMap<FileId, (Arc<Document>, Arc<Mutex<Diagnosed>>)>,
    pub(crate) db: Database,
}

impl View {
    pub fn db(&self) -> &Database {
        &self.db
    }

    pub fn document(&self, file: FileId) -> &Document {
        &self.files[&file].0
    }

    /// Runs `read`, unless a change cancels it first.
    pub fn unless_cancelled<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        let read = || {
            self.stop_if_cancelled();
            read()
        };
        salsa::Cancelled::catch(std::panic::AssertUnwindSafe(read)).ok()
    }

    /// For long loops that run no query.
    pub fn stop_if_cancelled(&self) {
        salsa::Database::unwind_if_revision_cancelled(&self.db);
    }

    /// What [`Checks::usual`] finds. The workspace keeps the work that this does.
    pub fn diagnostics(&self, file: FileId) -> Vec<Diagnostic> {
        let (document, diagnosed) = &self.files[&file];
        Diagnosed::refresh(diagnosed, &self.db, document, &Checks::usual())
    }

    /// The item that declares or defines a function.
    pub fn function(&self, file: FileId, name: Symbol) -> Option<Item> {
        self.db.index().definitions(file, Key::Function(name)).first().copied()
    }

    /// What a function may do, solved over just the functions that it reaches.
    pub fn summary(&self, file: FileId, name: Symbol) -> Summary {
        let (mut locals, mut seen, mut pending) = (Vec::new(), FxHashSet::from_iter([name]), vec![name]);
        while let Some(next) = pending.pop() {
            let version = self.function(file, next).map(|item| Version::source(&self.db, item));
            let sites = version.into_iter().flat_map(|version| queries::callees(&self.db, version));
            pending.extend(sites.flat_map(|(_, callees)| &callees.functions).filter(|&&callee| seen.insert(callee)));
            locals.push((next, version.and_then(|version| queries::local_effects(&self.db, version).cloned())));
        }
        let mut solver = EffectsSolver::default();
        solver.update(locals);
        solver.summary(name)
    }

    /// A function after passes that are all local, followed by the functions that the file would need for it.
    pub fn printed(&self, item: Item, passes: &[Pass]) -> Vec<Arc<Printed>> {
        let db = &self.db;
        let version = queries::run_passes(db, Version::source(db, item), passes);
        let mut names = FxHashSet::default();
        let is_new = |&created: &Version<'_>| {
            let name = queries::function(db, created).map(|function| function.header.name);
            name.is_some_and(|name| names.insert(name) && self.function(item.home(db).0, name).is_none())
        };
        let created = created_for(db, version, passes).into_iter().filter(is_new);
        [version].into_iter().chain(created).map(|version| queries::printed(db, version)).collect()
    }
}
