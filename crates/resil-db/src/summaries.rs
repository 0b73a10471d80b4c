//! Transitive effects. The host solves them and writes them to inputs, since queries must not recurse along calls.

use resil_analysis::{EffectsSolver, Summary};
use resil_ir::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use crate::workspace::{Results, ask};
use crate::{Aspect, Database, Db, Document, FileId, ItemId, Key, Module, Version, queries};

/// What the function of one name may do.
#[salsa::input]
pub(crate) struct Inferred {
    pub(crate) summary: Summary,
    /// A field of its own, since this is all that CSE depends on.
    #[returns(copy)]
    pub(crate) is_pure: bool,
}

impl Inferred {
    fn get_or_create(db: &dyn Db, file: FileId, name: Symbol, summary: &Summary) -> Inferred {
        *db.index()
            .inferred
            .entry((file, name))
            .or_insert_with(|| Inferred::new(db, summary.clone(), summary.is_pure()))
    }
}

impl Module<'_> {
    /// The workspace must have brought the file's summaries up to date.
    pub(crate) fn inferred(self, name: Symbol) -> Inferred {
        self.record(Key::Effects(name), Aspect::Header);
        Inferred::get_or_create(self.db, self.file, name, &Summary::worst())
    }
}

/// The summaries of one file's functions, as its source has them.
pub(crate) struct Summaries {
    pub(crate) solver: EffectsSolver,
    /// The name that each item had when it was last solved.
    names: FxHashMap<ItemId, Symbol>,
    /// Holds no values, only which items to look at again.
    pub(crate) progress: Results<()>,
}

impl Summaries {
    pub(crate) fn new() -> Summaries {
        Summaries { solver: EffectsSolver::default(), names: FxHashMap::default(), progress: Results::new() }
    }

    /// Returns the items whose results may depend on a summary that has changed.
    pub(crate) fn refresh(&mut self, db: &mut Database, file: FileId, document: &Document) -> FxHashSet<ItemId> {
        let pending = self.progress.pending(document);
        let _span = tracing::debug_span!("summaries", items = pending.len()).entered();
        let mut names: FxHashSet<Symbol> = match &self.progress.pending {
            Some(edited) => edited.iter().filter_map(|id| self.names.get(id)).copied().collect(),
            None => self.names.values().copied().collect(),
        };
        let current = pending.iter().filter_map(|&id| Some((id, document.label(id).function_name()?)));
        names.extend(current.clone().map(|(_, name)| name));

        let definition = |&name: &Symbol| Some(db.index().definitions(file, Key::Function(name)).first()?.home(db).1);
        let definitions: Vec<ItemId> = names.iter().filter_map(definition).collect();
        let locals = ask(db, document, &definitions, |db, item| {
            Some((item.label(db).name?, queries::local_effects(db, Version::source(db, item))?.clone()))
        });
        let mut locals: FxHashMap<_, _> = locals.into_iter().map(|(_, local)| local).collect();
        let changed = self.solver.update(names.into_iter().map(|name| (name, locals.remove(&name))));

        let mut readers = Vec::new();
        for name in changed {
            let summary = self.solver.summary(name);
            let input = Inferred::get_or_create(db, file, name, &summary);
            if input.is_pure(db) != summary.is_pure() {
                input.set_is_pure(db).to(summary.is_pure());
            }
            if *input.summary(db) != summary {
                input.set_summary(db).to(summary);
            }
            readers.extend(db.index().readers(file, Key::Effects(name), Aspect::Header));
        }
        self.names.extend(current);
        self.progress.complete(Vec::new());
        document.with_body_readers(db, readers)
    }
}
