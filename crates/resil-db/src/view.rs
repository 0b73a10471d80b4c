//! The workspace at one revision, for reading on any thread.

use std::sync::Arc;

use resil_analysis::{EffectsSolver, Summary};
use resil_ir::{Function, Symbol};
use resil_passes::Pass;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::diagnostic::Diagnostic;
use crate::analysis::queries;
use crate::analysis::version::Version;
use crate::checks::{Checks, Diagnosed, DiagnosedFiles};
use crate::database::Database;
use crate::pipeline::preview::Preview;
use crate::program::edit::{OpenFile, function_in};
use crate::source::document::Document;
use crate::source::item::{FileId, Item};

/// A change to the workspace unwinds every query on a view, and waits until the views are dropped.
pub struct View {
    // Before `db`, so that the documents are let go by the time a waiting change goes ahead.
    pub(crate) files: Arc<FxHashMap<FileId, OpenFile>>,
    pub(crate) diagnosed: Arc<DiagnosedFiles>,
    pub(crate) db: Database,
}

impl View {
    pub fn db(&self) -> &Database {
        &self.db
    }

    pub fn document(&self, file: FileId) -> &Document {
        self.files[&file].document()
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
        Diagnosed::refresh(&self.diagnosed, &self.db, self.document(file), &Checks::usual())
    }

    /// The item that declares or defines a function.
    pub fn function(&self, file: FileId, name: Symbol) -> Option<Item> {
        let document = self.document(file);
        Some(document.input(function_in(&self.db, document, name)?))
    }

    /// What a function may do, solved over just the functions that it reaches.
    pub fn summary(&self, file: FileId, name: Symbol) -> Summary {
        let (mut locals, mut seen, mut worklist) = (Vec::new(), FxHashSet::from_iter([name]), vec![name]);
        while let Some(next) = worklist.pop() {
            let Some(version) = self.function(file, next).map(Version::Source) else { continue };
            let local = queries::local_effects(&self.db, version);
            for callee in local.iter().flat_map(|local| local.callees()) {
                if seen.insert(callee) {
                    worklist.push(callee);
                }
            }
            locals.push((next, local));
        }
        let mut solver = EffectsSolver::default();
        solver.update(locals);
        solver.summary(name)
    }

    /// What a local pass makes of a function. `None` if it changes nothing.
    pub fn after_pass(&self, item: Item, pass: Pass) -> Option<Arc<Function>> {
        self.preview(item, pass)?.function().cloned()
    }

    /// A function in print before a local pass; and after it, followed by the functions that the file would then need.
    pub fn before_and_after(&self, item: Item, pass: Pass) -> Option<[String; 2]> {
        self.preview(item, pass)?.print()
    }

    fn preview(&self, item: Item, pass: Pass) -> Option<Preview<'_>> {
        let (file, id) = item.home(&self.db);
        Preview::new(&self.db, self.document(file), id, resil_passes::info(pass))
    }
}
