//! Applies edits, and asks salsa about just the items that they may have affected.
//!
//! There is no query over a whole file, since salsa would validate all of it again after every edit.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use resil_analysis::Summary;
use resil_ir::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::diagnostic::{Diagnostic, Severity};
use crate::checks::{Checks, Diagnosed};
use crate::database::Database;
use crate::pipeline::executor::Executor;
use crate::pipeline::level::Member;
use crate::pipeline::output::Output;
use crate::pipeline::steps::{Pipeline, all_steps};
use crate::program::edit::{self, OpenFile};
use crate::program::imports::Loader;
use crate::program::index::{Db, apply};
use crate::program::key::ModuleId;
use crate::program::readers::Changes;
use crate::program::swift_sources::SourceLoader;
use crate::source::document::Document;
use crate::source::item::{FileId, ItemId};
use crate::source::log::{Activity, SourceDb};
use crate::view::View;

const FOREIGN_FILE: &str = "the file belongs to another workspace";

pub struct Workspace {
    db: Database,
    files: FxHashMap<FileId, FileState>,
    /// The files that changes have reached since somebody last asked.
    affected: FxHashSet<FileId>,
}

struct FileState {
    file: OpenFile,
    /// Views share it, so that work done through one is not lost.
    diagnosed: Arc<Mutex<Diagnosed>>,
    executor: Executor,
}

impl Workspace {
    /// A workspace for files that change.
    pub fn tracking(loader: Loader) -> Workspace {
        Workspace { db: Database::tracking(loader), files: FxHashMap::default(), affected: FxHashSet::default() }
    }

    /// A workspace for one run. It logs nothing and records no readers, so after an edit it asks about every item.
    pub fn batch(loader: Loader) -> Workspace {
        Workspace { db: Database::batch(loader), files: FxHashMap::default(), affected: FxHashSet::default() }
    }

    pub fn db(&self) -> &Database {
        &self.db
    }

    pub fn document(&self, file: FileId) -> &Document {
        self.files[&file].file.document()
    }

    pub fn view(&self) -> View {
        let files = self.files.iter().map(|(&id, it)| (id, (it.file.document().clone(), it.diagnosed.clone())));
        View { files: files.collect(), db: self.db.clone() }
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
        let file = self.change(|db, _, changes| OpenFile::add(db, module, text, changes));
        let id = file.document().file();
        let executor = Executor::new(self.db.index().records_readers());
        self.files.insert(id, FileState { file, diagnosed: Arc::default(), executor });
        self.affected.insert(id);
        id
    }

    pub fn set_text(&mut self, file: FileId, text: &str) {
        if let Some((range, replacement)) = self.document(file).difference(text) {
            self.edit(file, range, replacement);
        }
    }

    pub fn edit(&mut self, file: FileId, range: Range<usize>, replacement: &str) {
        let _span = tracing::debug_span!("edit", ?range, bytes = replacement.len()).entered();
        self.change(|db, files, changes| {
            files.get_mut(&file).expect(FOREIGN_FILE).file.edit(db, range, replacement, changes);
        });
        // Items that have only moved are not among the changes.
        self.affected.insert(file);
    }

    /// Makes `import name` mean a module of the workspace, or with `None`, what the loader gives.
    pub fn bind_import(&mut self, name: Symbol, module: Option<ModuleId>) {
        self.change(|db, _, changes| edit::bind_import(db, name, module, changes));
    }

    /// Asks the loader again about a name, if it has been asked before. Says whether the answer differs.
    pub fn reload_import(&mut self, name: Symbol) -> bool {
        self.change(|db, _, changes| edit::reload_import(db, name, changes))
    }

    /// The names that the loader has been asked about, sorted.
    pub fn requested_imports(&self) -> Vec<Symbol> {
        edit::requested_imports(&self.db)
    }

    /// Has `loader` give the Swift files that a file's `loc`s name, those that were read before included.
    pub fn reload_sources(&mut self, file: FileId, loader: SourceLoader) {
        self.change(|db, _, changes| edit::reload_sources(db, file, loader, changes));
    }

    /// Makes a change to the program, and marks whatever has read the changed parts.
    fn change<T>(
        &mut self,
        make: impl FnOnce(&mut Database, &mut FxHashMap<FileId, FileState>, &mut Changes) -> T,
    ) -> T {
        let mut changes = Changes::default();
        let result = make(&mut self.db, &mut self.files, &mut changes);
        let affected = apply(&mut self.db, changes);
        if !self.db.index().records_readers() {
            if !affected.is_empty() {
                self.forget_all_results();
            }
            return result;
        }
        let mut members = FxHashMap::<FileId, Vec<Member>>::default();
        for (file, member) in affected.into_iter().filter_map(Member::of) {
            members.entry(file).or_default().push(member);
        }
        for (file, members) in members {
            // A file that the loader gave has no results of its own.
            let Some(state) = self.files.get_mut(&file) else { continue };
            state.diagnosed.lock().pending.add(members.iter().filter_map(|member| member.item()));
            state.executor.invalidate(&members);
            self.affected.insert(file);
        }
        result
    }

    fn forget_all_results(&mut self) {
        for (&file, state) in &mut self.files {
            *state.diagnosed.lock() = Diagnosed::default();
            state.executor = Executor::new(false);
            self.affected.insert(file);
        }
    }

    /// The files whose results may have changed since the last call, in the order in which they were added.
    pub fn take_affected_files(&mut self) -> Vec<FileId> {
        let mut files: Vec<FileId> = self.affected.drain().collect();
        files.sort_unstable();
        files
    }

    /// What the function of this name may do, from the solution for the whole file.
    pub fn summary(&mut self, file: FileId, name: Symbol) -> Summary {
        let state = self.files.get_mut(&file).expect(FOREIGN_FILE);
        state.executor.source_effects(&self.db, state.file.document(), name)
    }

    /// The diagnostics of the file, item by item in the order of the text, then those of its passes.
    pub fn diagnostics(&mut self, file: FileId, checks: &Checks) -> Vec<Diagnostic> {
        let state = &self.files[&file];
        let mut found = Diagnosed::refresh(&state.diagnosed, &self.db, state.file.document(), checks);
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
        let may_parse = self.files[&file].diagnosed.lock().is_untouched() && !self.db.index().records_readers();
        let (output, syntax_errors) =
            self.execute(file, |executor, db, document| executor.optimize(db, document, pipeline, may_parse));
        if let Some(found) = syntax_errors {
            *self.files[&file].diagnosed.lock() = Diagnosed::of_syntax(found);
        }
        output
    }

    /// Running passes is no change, so it must not cancel a view or wait for one. Beside a view it starts afresh.
    fn execute<T>(&mut self, file: FileId, run: impl FnOnce(&mut Executor, &mut Database, &Document) -> T) -> T {
        let state = self.files.get_mut(&file).expect(FOREIGN_FILE);
        if self.db.is_shared() && state.executor.may_set_inputs() {
            run(&mut Executor::new(false), &mut self.db, state.file.document())
        } else {
            run(&mut state.executor, &mut self.db, state.file.document())
        }
    }

    /// What salsa has done since the last call.
    pub fn take_activity(&mut self) -> Activity {
        self.db.log().map(|log| std::mem::take(&mut *log.lock())).unwrap_or_default()
    }
}
