//! Applies edits, and asks salsa about just the items that they may have affected.
//!
//! There is no query over a whole file, since salsa would re-validate all of it after every edit.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;
use resil_analysis::Summary;
use resil_ir::Symbol;
use resil_syntax::split::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checking::{Checks, Diagnosed};
use crate::created::created_for;
use crate::printing::{Outputs, print_directly};
use crate::summaries::Summaries;
use crate::swift_sources::SwiftSources;
use crate::{
    Activity, Database, Db, Diagnostic, Document, FileId, Item, ItemId, Key, Label, Loader, Pass, Printed,
    SourceLoader, Version, View, queries,
};

/// How many items a worker takes at a time. No more than this are not worth waking a thread for.
const BATCH: usize = 48;

const FOREIGN_FILE: &str = "the file belongs to another workspace";

/// What to do to a file, and how to print it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pipeline {
    /// The passes, in the order in which they run.
    pub passes: Vec<Pass>,
    /// Whether to print items by kind and name, rather than in the order of the file.
    pub sorted: bool,
    /// Whether to print every operand's type, where it is known.
    pub print_types: bool,
}

impl Pipeline {
    /// These passes, with the output in the file's order and each operand in the style that it came in.
    pub fn new(passes: &[Pass]) -> Pipeline {
        Pipeline { passes: passes.to_vec(), ..Pipeline::default() }
    }

    /// Sets [`Pipeline::sorted`].
    #[must_use]
    pub fn with_sorted(self, sorted: bool) -> Pipeline {
        Pipeline { sorted, ..self }
    }

    /// Sets [`Pipeline::print_types`].
    #[must_use]
    pub fn with_print_types(self, print_types: bool) -> Pipeline {
        Pipeline { print_types, ..self }
    }
}

pub struct Workspace {
    db: Database,
    files: FxHashMap<FileId, File>,
    activity: Activity,
}

struct File {
    document: Arc<Document>,
    diagnosed: Arc<Mutex<Diagnosed>>,
    printed: Results<Outputs>,
    /// What `printed` is for.
    pipeline: Pipeline,
    summaries: Summaries,
}

impl File {
    /// Cancels the views, and waits until they are gone.
    fn document_mut(&mut self, db: &mut Database) -> &mut Document {
        salsa::Database::trigger_cancellation(db);
        Arc::get_mut(&mut self.document).expect("a view holds a document no longer than its database")
    }

    /// A workspace that records no readers cannot tell which items are dirty.
    fn invalidate(&mut self, db: &Database, dirty: &FxHashSet<ItemId>) {
        if db.index().records_readers {
            self.diagnosed.lock().results.invalidate(dirty);
            self.printed.invalidate(dirty);
        } else {
            (self.diagnosed.lock().results, self.printed) = (Results::new(), Results::new());
        }
    }
}

/// One result per item, kept between edits.
#[derive(Clone)]
pub(crate) struct Results<T> {
    pub(crate) values: FxHashMap<ItemId, T>,
    /// The items to ask about again, or `None` for all of them.
    pub(crate) pending: Option<FxHashSet<ItemId>>,
}

impl<T> Results<T> {
    pub(crate) fn new() -> Results<T> {
        Results { values: FxHashMap::default(), pending: None }
    }

    fn invalidate(&mut self, dirty: &FxHashSet<ItemId>) {
        if let Some(pending) = &mut self.pending {
            pending.extend(dirty);
            for id in dirty {
                self.values.remove(id);
            }
        }
    }

    pub(crate) fn pending(&self, document: &Document) -> Vec<ItemId> {
        match &self.pending {
            Some(pending) => pending.iter().copied().filter(|&id| document.contains(id)).collect(),
            None => document.items().to_vec(),
        }
    }

    /// Nothing leaves the pending set before this, so a run that is cancelled loses no work to do.
    pub(crate) fn complete(&mut self, values: Vec<(ItemId, T)>) {
        self.values.extend(values);
        self.pending = Some(FxHashSet::default());
    }
}

impl Workspace {
    /// A workspace for a file that changes.
    pub fn tracking(loader: Loader) -> Workspace {
        Workspace { db: Database::new(true, loader), files: FxHashMap::default(), activity: Activity::default() }
    }

    /// A workspace for one run. It logs nothing and records no readers, so after an edit it asks about every item.
    pub fn batch(loader: Loader) -> Workspace {
        Workspace { db: Database::new(false, loader), files: FxHashMap::default(), activity: Activity::default() }
    }

    pub fn db(&self) -> &Database {
        &self.db
    }

    pub fn document(&self, file: FileId) -> &Document {
        &self.files[&file].document
    }

    pub fn view(&self) -> View {
        let files = self.files.iter().map(|(&id, file)| (id, (file.document.clone(), file.diagnosed.clone())));
        View { files: files.collect(), db: self.db.clone() }
    }

    pub fn add_file(&mut self, text: String) -> FileId {
        // No query could see the new file, but a view is promised that every change cancels it.
        salsa::Database::trigger_cancellation(&mut self.db);
        let file = self.db.index().new_file();
        let document = Document::load(&self.db, file, text);

        self.files.insert(
            file,
            File {
                document: Arc::new(document),
                diagnosed: Arc::new(Mutex::new(Diagnosed::new(Checks::default()))),
                printed: Results::new(),
                pipeline: Pipeline::default(),
                summaries: Summaries::new(),
            },
        );
        file
    }

    pub fn set_text(&mut self, file: FileId, text: &str) {
        if let Some((range, replacement)) = self.document(file).difference(text) {
            self.edit(file, range, replacement);
        }
    }

    pub fn edit(&mut self, file: FileId, range: Range<usize>, replacement: &str) {
        let _span = tracing::debug_span!("edit", ?range, bytes = replacement.len()).entered();
        let file = self.files.get_mut(&file).expect(FOREIGN_FILE);
        let document = file.document_mut(&mut self.db);
        self.db.drain_events(&mut self.activity);
        let dirty = document.edit(&mut self.db, range, replacement);
        file.invalidate(&self.db, &dirty);
        if self.db.index().records_readers {
            file.summaries.progress.invalidate(&dirty);
        } else {
            file.summaries.progress = Results::new();
        }
    }

    /// Has `loader` give the Swift files that a file's `loc`s name, those that were read before included.
    pub fn reload_sources(&mut self, file: FileId, loader: SourceLoader) {
        if SwiftSources::reload(&mut self.db, file, loader) {
            self.files[&file].diagnosed.lock().results = Results::new();
        }
    }

    /// What the function of this name may do, from the solution for the whole file.
    pub fn summary(&mut self, file: FileId, name: Symbol) -> Summary {
        self.prepare(file, &[Pass::ComputeSideEffects]);
        self.files[&file].summaries.solver.summary(name)
    }

    /// Brings up to date what these passes need to know of the whole file.
    fn prepare(&mut self, id: FileId, passes: &[Pass]) {
        let file = self.files.get_mut(&id).expect(FOREIGN_FILE);
        if passes.contains(&Pass::PartialApplySimplification) {
            file.document_mut(&mut self.db).index_users(&mut self.db);
        }
        let is_solved = file.summaries.progress.pending.as_ref().is_some_and(FxHashSet::is_empty);
        if passes.contains(&Pass::ComputeSideEffects) && !is_solved {
            let dirty = file.summaries.refresh(&mut self.db, id, &file.document);
            file.invalidate(&self.db, &dirty);
        }
    }

    /// Every diagnostic of the file, item by item in the order of the text.
    pub fn diagnostics(&mut self, file: FileId, checks: &Checks) -> Vec<Diagnostic> {
        self.prepare(file, &checks.verify_after);
        let File { document, diagnosed, .. } = &self.files[&file];
        Diagnosed::refresh(diagnosed, &self.db, document, checks)
    }

    /// Every item after the passes, then those that the passes added; or all of them by kind and name.
    pub fn optimize(&mut self, file_id: FileId, pipeline: &Pipeline) -> Vec<Arc<Printed>> {
        self.prepare(file_id, &pipeline.passes);
        let file = self.files.get_mut(&file_id).expect(FOREIGN_FILE);
        if file.pipeline != *pipeline {
            (file.pipeline, file.printed) = (pipeline.clone(), Results::new());
        }
        let Pipeline { ref passes, sorted, print_types } = *pipeline;
        let File { document, printed, diagnosed, .. } = file;
        let pending = printed.pending(document);
        let _span = tracing::debug_span!("optimize", items = pending.len()).entered();
        // A memo that nothing will read again only costs memory. The verifier and some passes leave memos to read.
        let is_single_use = !self.db.index().records_readers
            && printed.pending.is_none()
            && diagnosed.lock().checks == Checks::default()
            && !passes.iter().any(|pass| pass.needs_memos());
        if is_single_use {
            let done = ask(&self.db, document, &pending, |db, item| Some(print_directly(db, item, pipeline)));
            let (texts, mut found): (Vec<_>, Vec<_>) =
                done.into_iter().map(|(id, (text, found))| ((id, text), (id, found))).unzip();
            found.retain(|(_, found)| !found.is_empty());
            printed.complete(texts);
            diagnosed.lock().results.complete(found);
        } else {
            // A function goes through every stage at once, while it is in cache.
            printed.complete(ask(&self.db, document, &pending, |db, item| {
                let version = queries::run_passes(db, source(db, item), passes);
                let print =
                    |it| if print_types { queries::printed_with_types(db, it) } else { queries::printed(db, it) };
                let named = |it| Some((queries::function(db, it)?.header.name, print(it)));
                Some(Outputs {
                    own: print(version),
                    created: created_for(db, version, passes).into_iter().filter_map(named).collect(),
                })
            }));
        }

        let (mut items, mut created) = (Vec::with_capacity(document.items().len()), FxHashMap::default());
        for &id in document.items() {
            let outputs = &printed.values[&id];
            items.push((document.label(id), &outputs.own));
            created.extend(outputs.created.iter().map(|(name, function)| (*name, function)));
        }
        // The input may be an earlier output, which has the function already.
        let is_new = |name: Symbol| self.db.index().definitions(file_id, Key::Function(name)).is_empty();
        let created: BTreeMap<Symbol, _> = created.into_iter().filter(|&(name, _)| is_new(name)).collect();
        items
            .extend(created.into_iter().map(|(name, added)| (Label { kind: Kind::Function, name: Some(name) }, added)));
        if sorted {
            items.sort_by_cached_key(|&(label, _)| sort_key(label));
        }
        items.into_iter().map(|(_, item)| item.clone()).collect()
    }

    /// What salsa has done since the last call.
    pub fn take_activity(&mut self) -> Activity {
        self.db.drain_events(&mut self.activity);
        std::mem::take(&mut self.activity)
    }
}

pub(crate) fn source(db: &Database, item: Item) -> Version<'_> {
    let version = Version::source(db, item);
    if db.index().records_readers && item.label(db).kind == Kind::Function {
        queries::meaning(db, version);
    }
    version
}

/// Puts a question about each item, on every thread of the current rayon pool. The answers come in any order.
pub(crate) fn ask<T: Send>(
    db: &Database,
    document: &Document,
    ids: &[ItemId],
    question: impl Fn(&Database, Item) -> Option<T> + Sync,
) -> Vec<(ItemId, T)> {
    let taken = AtomicUsize::new(0);
    let work = |db: &Database| -> Vec<(ItemId, T)> {
        let batches = std::iter::from_fn(|| ids.chunks(BATCH).nth(taken.fetch_add(1, Ordering::Relaxed)));
        batches.flatten().filter_map(|&id| Some((id, question(db, document.input(id))?))).collect()
    };
    if ids.len() <= BATCH {
        return work(db);
    }
    vec![db.clone(); rayon::current_num_threads()].into_par_iter().flat_map_iter(|db| work(&db)).collect()
}

/// Kinds are declared in an order in which nothing is used before the compiler needs to have seen it.
fn sort_key(label: Label) -> (u8, Option<&'static str>) {
    let name = label.name.filter(|_| !matches!(label.kind, Kind::Import | Kind::Declaration));
    (label.kind as u8, name.map(|name| name.as_str()))
}
