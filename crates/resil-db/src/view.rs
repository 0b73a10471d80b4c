//! The workspace at one revision, for reading on any thread.

use std::sync::Arc;

use resil_analysis::{EffectsSolver, Site, Summary};
use resil_ir::{Function, Symbol};
use resil_passes::Pass;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::diagnostic::{Diagnostic, Span};
use crate::analysis::lints::Lint;
use crate::analysis::queries;
use crate::analysis::sites::Sites;
use crate::analysis::version::Version;
use crate::checks::{Checks, Diagnosed, DiagnosedFiles};
use crate::database::Database;
use crate::pipeline::any_pass::AnyPass;
use crate::pipeline::preview::Preview;
use crate::program::edit::{OpenFile, function_in};
use crate::program::file::File;
use crate::program::readers::Node;
use crate::source::document::Document;
use crate::source::item::{FileId, Item};

/// A change to the workspace unwinds every query on a view, and waits until the views are dropped.
pub struct View {
    // Before `db`, so that the documents are let go by the time a waiting change goes ahead.
    pub(crate) files: Arc<FxHashMap<FileId, OpenFile>>,
    pub(crate) diagnosed: Arc<DiagnosedFiles>,
    pub(crate) lints: Arc<[Lint]>,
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
        Diagnosed::refresh(&self.diagnosed, &self.db, self.document(file), &Checks::usual(), &self.lints)
    }

    /// A file, for questions that no query asks.
    pub fn file(&self, file: FileId) -> File<'_> {
        File::new(&self.db, file, Node::Outside)
    }

    /// Where a lint's finding at a site of a function would be shown.
    pub fn span(&self, item: Item, site: Site) -> Span {
        match Sites::in_source(&self.db, item) {
            Some(sites) => sites.through_scopes().span(site),
            None => Span::name_of(item.home(&self.db).1),
        }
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
        self.preview(item, AnyPass::BuiltIn(resil_passes::info(pass)))?.function().cloned()
    }

    /// A function in print before a local pass; and after it, followed by the functions that the file would then need.
    pub fn before_and_after(&self, item: Item, pass: AnyPass) -> Option<[String; 2]> {
        self.preview(item, pass)?.print()
    }

    fn preview(&self, item: Item, pass: AnyPass) -> Option<Preview<'_>> {
        let (file, id) = item.home(&self.db);
        Preview::new(&self.db, self.document(file), id, pass)
    }
}
