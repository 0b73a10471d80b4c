//! Applies edits, and asks salsa about just the items that they may have affected.
//!
//! There is no query over a whole file, since salsa would validate all of it again after every edit.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use resil_analysis::Summary;
use resil_ir::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Database as _;

use crate::analysis::diagnostic::{Diagnostic, Severity};
use crate::analysis::lints::Lint;
use crate::census::{Census, Size};
use crate::checks::{Checks, Diagnosed};
use crate::database::Database;
use crate::pipeline::executor::Executor;
use crate::pipeline::output::Output;
use crate::pipeline::steps::{Pipeline, all_steps};
use crate::program::edit::{self, OpenFile};
use crate::program::imports::Loader;
use crate::program::index::Db;
use crate::program::key::ModuleId;
use crate::program::readers::Changes;
use crate::program::swift_sources::SourceLoader;
use crate::results::Results;
use crate::source::document::Document;
use crate::source::item::{FileId, ItemId};
use crate::source::log::{Activity, SourceDb};
use crate::view::View;

const FOREIGN_FILE: &str = "the file belongs to another workspace";

pub struct Workspace {
    db: Database,
    /// A removed file stays, as an empty one. Views share the table.
    files: Arc<FxHashMap<FileId, OpenFile>>,
    census: Census,
    lints: Arc<[Lint]>,
    /// The lock lets [`Workspace::view`] bring it up to date.
    results: Mutex<Results>,
}

impl Workspace {
    /// A workspace for files that change.
    pub fn tracking(loader: Loader) -> Workspace {
        Workspace::around(Database::tracking(loader))
    }

    /// A workspace for one run. It logs nothing and records no readers, so after an edit it asks about every item.
    pub fn batch(loader: Loader) -> Workspace {
        Workspace::around(Database::batch(loader))
    }

    fn around(db: Database) -> Workspace {
        let (files, lints) = (Arc::default(), Arc::default());
        Workspace { db, files, census: Census::default(), lints, results: Mutex::default() }
    }

    pub fn db(&self) -> &Database {
        &self.db
    }

    pub fn document(&self, file: FileId) -> &Document {
        self.files[&file].document()
    }

    /// How many functions all files have.
    pub fn function_count(&self) -> usize {
        self.census.function_count()
    }

    pub fn view(&self) -> View {
        let diagnosed = self.results.lock().diagnosed(&self.db).clone();
        View { files: self.files.clone(), diagnosed, lints: self.lints.clone(), db: self.db.clone() }
    }

    pub fn lints(&self) -> &[Lint] {
        &self.lints
    }

    /// A lint that stays keeps its memos. A view keeps the lints that it began with.
    pub fn set_lints(&mut self, lints: Arc<[Lint]>) {
        if self.lints != lints {
            self.lints = lints;
            for &file in self.census.present() {
                self.results.get_mut().note_affected(file);
            }
        }
    }

    pub fn new_module(&mut self) -> ModuleId {
        edit::new_module(&self.db)
    }

    pub fn module_of(&self, file: FileId) -> ModuleId {
        edit::module_of(&self.db, file)
    }

    /// Adds a file that is a module of its own.
    pub fn add_file(&mut self, text: String) -> FileId {
        let module = self.new_module();
        self.add_file_to(module, text)
    }

    pub fn add_file_to(&mut self, module: ModuleId, text: String) -> FileId {
        let file = self.change(|db, changes| OpenFile::add(db, module, text, changes));
        let id = file.document().file();
        self.census.update(Size::default(), file.document());
        unshared(&mut self.db, &mut self.files).insert(id, file);
        self.results.get_mut().note_affected(id);
        id
    }

    /// This and [`Workspace::edit`] bring back a file that was removed.
    pub fn set_text(&mut self, file: FileId, text: &str) {
        match self.document(file).difference(text) {
            Some((range, replacement)) => self.edit(file, range, replacement),
            None if !self.census.present().contains(&file) => self.edit(file, 0..0, ""),
            None => {}
        }
    }

    pub fn edit(&mut self, file: FileId, range: Range<usize>, replacement: &str) {
        let _span = tracing::debug_span!("edit", ?range, bytes = replacement.len()).entered();
        let before = Size::of(self.document(file));
        let mut changes = Changes::default();
        let files = unshared(&mut self.db, &mut self.files);
        let edited = files.get_mut(&file).expect(FOREIGN_FILE);
        edited.edit(&mut self.db, range, replacement, &mut changes);
        self.census.update(before, edited.document());
        self.commit(changes);
        // Items that have only moved are not among the changes.
        self.results.get_mut().note_affected(file);
    }

    /// Empties a file. Once enough has been removed, this frees it all, and the other files lose their memos.
    pub fn remove_file(&mut self, file: FileId) {
        if !self.census.present().contains(&file) {
            return;
        }
        self.set_text(file, "");
        self.census.remove(self.files[&file].document());
        if self.census.is_collection_due() {
            self.collect_garbage();
        }
    }

    /// Moves what the host has given to a new database, and drops the old one. Every id stays as it is.
    fn collect_garbage(&mut self) {
        let _span = tracing::debug_span!("collect", files = self.census.present().len()).entered();
        let files = unshared(&mut self.db, &mut self.files);
        let db = self.db.emptied();
        let removed = self.census.collect(&edit::copy_imports(&self.db, &db));
        for &file in self.census.present() {
            edit::copy_source_loader(&self.db, &db, file);
        }
        for id in self.census.present().iter().chain(&removed) {
            let file = files.get_mut(id).expect(FOREIGN_FILE);
            *file = file.copy_to(&db);
        }
        self.db = db;
        self.results = Mutex::default();
    }

    /// Makes `import name` mean a module of the workspace, or with `None`, what the loader gives.
    pub fn bind_import(&mut self, name: Symbol, module: Option<ModuleId>) {
        self.change(|db, changes| edit::bind_import(db, name, module, changes));
    }

    /// Asks the loader again about a name, if it has been asked before. Says whether the answer differs.
    pub fn reload_import(&mut self, name: Symbol) -> bool {
        self.change(|db, changes| edit::reload_import(db, name, changes))
    }

    /// The names that the loader has been asked about, sorted.
    pub fn requested_imports(&self) -> Vec<Symbol> {
        edit::requested_imports(&self.db)
    }

    /// Has `loader` give the Swift files that a file's `loc`s name, those that were read before included.
    pub fn reload_sources(&mut self, file: FileId, loader: SourceLoader) {
        self.change(|db, changes| edit::reload_sources(db, file, loader, changes));
    }

    fn change<T>(&mut self, make: impl FnOnce(&mut Database, &mut Changes) -> T) -> T {
        let mut changes = Changes::default();
        let result = make(&mut self.db, &mut changes);
        self.commit(changes);
        result
    }

    fn commit(&mut self, changes: Changes) {
        let changed = changes.commit(&mut self.db);
        self.results.get_mut().note_changes(&self.db, changed);
    }

    /// The files whose results may have changed since the last call, in the order in which they were added.
    pub fn take_affected_files(&mut self) -> Vec<FileId> {
        let present = self.census.present();
        let mut files = self.results.get_mut().take_affected(&self.db, || present.iter().copied().collect());
        files.retain(|file| present.contains(file));
        files.sort_unstable();
        files
    }

    /// What the function of this name may do, from the solution for the whole file.
    pub fn summary(&mut self, file: FileId, name: Symbol) -> Summary {
        let executor = self.results.get_mut().executor(&self.db, file);
        executor.source_effects(&self.db, self.files[&file].document(), name)
    }

    /// The diagnostics of the file, item by item in the order of the text, then those of its passes.
    pub fn diagnostics(&mut self, file: FileId, checks: &Checks) -> Vec<Diagnostic> {
        let kept = self.results.get_mut().diagnosed(&self.db);
        let mut found = Diagnosed::refresh(kept, &self.db, self.files[&file].document(), checks, &self.lints);
        let steps = all_steps(&checks.verify_after, &checks.verify_after_steps);
        if steps.is_empty() {
            return found;
        }
        // A pass is not to blame for a function that was wrong already.
        let is_invalid = |it: &&Diagnostic| it.severity == Severity::Error && !it.is_about_swift;
        let invalid: FxHashSet<ItemId> = found.iter().filter(is_invalid).map(|it| it.span.item).collect();
        let mut faults = self.execute(file, |executor, db, document| executor.verify(db, document, &steps));
        faults.retain(|fault| !invalid.contains(&fault.span.item));
        found.extend(faults);
        found
    }

    pub fn optimize(&mut self, file: FileId, pipeline: &Pipeline) -> Output {
        let diagnosed = self.results.get_mut().diagnosed(&self.db).clone();
        // A batch run keeps no parse, unless a check has already left them in the database. It then meets the syntax errors
        // on its way, and they are kept so that nothing is parsed again for them.
        let is_batch = !self.db.index().records_readers();
        let may_parse = is_batch && !diagnosed.lock().contains_key(&file);
        let (output, syntax_errors) =
            self.execute(file, |executor, db, document| executor.optimize(db, document, pipeline, may_parse));
        if let Some(found) = syntax_errors {
            diagnosed.lock().insert(file, Diagnosed::of_syntax(found));
        }
        output
    }

    /// Running passes is no change, so it must not cancel a view or wait for one. Beside a view it starts afresh.
    fn execute<T>(&mut self, file: FileId, run: impl FnOnce(&mut Executor, &mut Database, &Document) -> T) -> T {
        let (executor, document) = (self.results.get_mut().executor(&self.db, file), self.files[&file].document());
        if self.db.is_shared() && executor.may_set_inputs() {
            run(&mut Executor::new(false), &mut self.db, document)
        } else {
            run(executor, &mut self.db, document)
        }
    }

    /// [`Workspace::take_activity`] gives nothing from now on.
    pub fn stop_logging(&mut self) {
        self.take_activity();
        self.db.stop_logging();
    }

    /// What salsa has done since the last call.
    pub fn take_activity(&mut self) -> Activity {
        self.db.log().map(|log| std::mem::take(&mut *log.lock())).unwrap_or_default()
    }
}

/// Cancels the views and waits for them.
fn unshared<'a, T>(db: &mut Database, files: &'a mut Arc<T>) -> &'a mut T {
    db.trigger_cancellation();
    Arc::get_mut(files).expect("a view holds the files no longer than its database")
}
