//! Applies edits, and asks salsa about just the items that they may have affected.
//!
//! There is no query over a whole file, since salsa would re-validate all of it after every edit.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use resil_syntax::split::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostics::{diagnostics as syntax_diagnostics, verifier_diagnostics};
use crate::{
    Activity, Database, Db, Diagnostic, Document, FileId, Item, ItemId, Loader, Pass, Severity, Version, queries,
};

/// How many items a worker takes at a time. No more than this are not worth waking a thread for.
const BATCH: usize = 16;

const FOREIGN_FILE: &str = "the file belongs to another workspace";

/// What to do to a file, and how to print it. Build it with `..Pipeline::default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    /// The passes, in the order in which they run.
    pub passes: Vec<Pass>,
    /// Whether to print items by kind and name, rather than in the order of the file.
    pub sorted: bool,
    /// Whether to print every operand's type, where it is known.
    pub print_types: bool,
}

/// Which problems to look for besides syntax errors. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    /// Whether to verify the input.
    pub verify: bool,
    /// Passes to run over each function that has no errors, verifying it after each.
    pub verify_after: Vec<Pass>,
}

pub struct Workspace {
    db: Database,
    files: FxHashMap<FileId, File>,
    activity: Activity,
}

struct File {
    document: Document,
    /// Only the items that have any.
    diagnostics: Results<Vec<Diagnostic>>,
    /// What `diagnostics` is for.
    checks: Checks,
    printed: Results<Arc<str>>,
    /// What `printed` is for.
    pipeline: Pipeline,
}

/// One result per item, kept between edits.
struct Results<T> {
    values: FxHashMap<ItemId, T>,
    /// The items to ask about again, or `None` for all of them.
    pending: Option<FxHashSet<ItemId>>,
}

impl<T> Results<T> {
    fn new() -> Results<T> {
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

    fn pending(&self, document: &Document) -> Vec<ItemId> {
        match &self.pending {
            Some(pending) => pending.iter().copied().filter(|&id| document.contains(id)).collect(),
            None => document.items().to_vec(),
        }
    }

    /// Nothing leaves the pending set before this, so a run that is cancelled loses no work to do.
    fn complete(&mut self, values: Vec<(ItemId, T)>) {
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

    pub fn add_file(&mut self, text: String) -> FileId {
        let file = self.db.index().new_file();
        let document = Document::load(&self.db, file, text);
        let (checks, pipeline) = Default::default();
        self.files
            .insert(file, File { document, diagnostics: Results::new(), checks, printed: Results::new(), pipeline });
        file
    }

    pub fn set_text(&mut self, file: FileId, text: &str) {
        if let Some((range, replacement)) = self.document(file).difference(text) {
            self.edit(file, range, replacement);
        }
    }

    pub fn edit(&mut self, file: FileId, range: Range<usize>, replacement: &str) {
        let _span = tracing::debug_span!("edit", ?range, bytes = replacement.len()).entered();
        self.db.drain_events(&mut self.activity);
        let file = self.files.get_mut(&file).expect(FOREIGN_FILE);
        let dirty = file.document.edit(&mut self.db, range, replacement);
        if self.db.index().records_readers {
            file.diagnostics.invalidate(&dirty);
            file.printed.invalidate(&dirty);
        } else {
            (file.diagnostics, file.printed) = (Results::new(), Results::new());
        }
    }

    /// Every diagnostic of the file, item by item in the order of the text.
    pub fn diagnostics(&mut self, file: FileId, checks: &Checks) -> Vec<Diagnostic> {
        let file = self.files.get_mut(&file).expect(FOREIGN_FILE);
        if file.checks != *checks {
            (file.checks, file.diagnostics) = (checks.clone(), Results::new());
        }
        let File { document, diagnostics, .. } = file;
        let pending = diagnostics.pending(document);
        let _span = tracing::debug_span!("diagnostics", items = pending.len()).entered();
        run_to_barriers(&self.db, document, &pending, &checks.verify_after);
        diagnostics.complete(ask(&self.db, document, &pending, |db, item| {
            Some(check(db, item, checks)).filter(|found| !found.is_empty())
        }));
        let mut items: Vec<_> = diagnostics.values.iter().collect();
        items.sort_by_key(|&(&id, _)| document.position(id));
        items.into_iter().flat_map(|(_, found)| found).cloned().collect()
    }

    /// The text of every item after the passes: in the file's order, or else by kind and name.
    pub fn optimize(&mut self, file: FileId, pipeline: &Pipeline) -> Vec<Arc<str>> {
        let file = self.files.get_mut(&file).expect(FOREIGN_FILE);
        if file.pipeline != *pipeline {
            (file.pipeline, file.printed) = (pipeline.clone(), Results::new());
        }
        let Pipeline { ref passes, sorted, print_types } = *pipeline;
        let File { document, printed, .. } = file;
        let pending = printed.pending(document);
        let _span = tracing::debug_span!("optimize", items = pending.len()).entered();
        run_to_barriers(&self.db, document, &pending, passes);
        // Between barriers a function goes through every stage at once, while it is in cache.
        let print = |db: &Database, item| {
            let version = run_passes(db, item, passes);
            Some(if print_types { queries::printed_with_types(db, version) } else { queries::printed(db, version) })
        };
        printed.complete(ask(&self.db, document, &pending, print));
        let mut order = document.items().to_vec();
        if sorted {
            order.sort_by_cached_key(|&id| sort_key(document, id));
        }
        order.iter().map(|id| printed.values[id].clone()).collect()
    }

    /// What salsa has done since the last call.
    pub fn take_activity(&mut self) -> Activity {
        self.db.drain_events(&mut self.activity);
        std::mem::take(&mut self.activity)
    }
}

fn source(db: &Database, item: Item) -> Version<'_> {
    let version = Version::source(db, item);
    if db.index().records_readers && item.label(db).kind == Kind::Function {
        queries::meaning(db, version);
    }
    version
}

/// Stops at the first stage with an error, since the later ones would only repeat it.
fn check(db: &Database, item: Item, checks: &Checks) -> Vec<Diagnostic> {
    let mut version = source(db, item);
    let mut found = syntax_diagnostics(db, version).to_vec();
    if *checks == Checks::default() || queries::function(db, version).is_none_or(|function| function.body.is_none()) {
        return found;
    }
    if checks.verify {
        found.extend_from_slice(verifier_diagnostics(db, version));
    }
    for &pass in &checks.verify_after {
        if found.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            break;
        }
        let before = queries::function(db, version);
        version = version.after(db, pass);
        if queries::function(db, version) != before {
            let errors = verifier_diagnostics(db, version).iter().filter(|found| found.severity == Severity::Error);
            found.extend(errors.cloned());
        }
    }
    found
}

fn run_to_barriers(db: &Database, document: &Document, ids: &[ItemId], passes: &[Pass]) {
    for barrier in (0..passes.len()).filter(|&stage| passes[stage].needs_barrier()) {
        ask(db, document, ids, |db, item| {
            run_passes(db, item, &passes[..barrier]);
            None::<()>
        });
    }
}

/// Asks for each stage in turn, so that the length of a pipeline is not the depth of a recursion.
fn run_passes<'db>(db: &'db Database, item: Item, passes: &[Pass]) -> Version<'db> {
    let mut version = source(db, item);
    for &pass in passes {
        if queries::function(db, version).is_none_or(|function| function.body.is_none()) {
            break;
        }
        version = version.after(db, pass);
    }
    version
}

/// Puts a question about each item, on every thread of the current rayon pool. The answers come in any order.
fn ask<T: Send>(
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
fn sort_key(document: &Document, id: ItemId) -> (u8, Option<&'static str>) {
    let label = document.label(id);
    let name = label.name.filter(|_| !matches!(label.kind, Kind::Import | Kind::Declaration));
    (label.kind as u8, name.map(|name| name.as_str()))
}
