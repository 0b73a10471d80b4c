//! What a lint may ask that only all functions of a file can answer: callers, and effects through calls.
//!
//! Salsa validates such a table after every edit of the file, but only if a lint has asked for it. Each lint reads one
//! entry, through a query of its own, and so runs again only if that entry differs.

use resil_analysis::{EffectsSolver, Summary};
use resil_ir::Symbol;
use rustc_hash::FxHashMap;
use salsa::plumbing::AsId;

use super::links::links;
use super::queries::local_effects;
use super::version::Version;
use crate::program::file::File;
use crate::program::index::Db;
use crate::program::readers::Node;
use crate::source::item::FileId;

// Never collected: salsa would otherwise validate every use of one again in each revision.
#[salsa::interned(revisions = usize::MAX)]
struct TableKey<'db> {
    #[returns(copy)]
    file: FileId,
}

#[salsa::interned(revisions = usize::MAX)]
struct EntryKey<'db> {
    #[returns(copy)]
    table: TableKey<'db>,
    #[returns(copy)]
    function: Symbol,
}

impl<'db> File<'db> {
    /// The functions of the file that have a link to this one, in the order of the text.
    pub fn callers(self, function: Symbol) -> &'db [Symbol] {
        callers(self.db(), self.entry_key(function))
    }

    /// What a function may do, through all that it calls.
    pub fn effects(self, function: Symbol) -> Summary {
        effects(self.db(), self.entry_key(function))
    }

    fn entry_key(self, function: Symbol) -> EntryKey<'db> {
        let table = TableKey::new(self.db(), self.id());
        self.module.reader().record(Node::Shared(table.as_id()));
        EntryKey::new(self.db(), table, function)
    }
}

impl<'db> TableKey<'db> {
    fn functions(self, db: &'db dyn Db) -> Vec<(Symbol, Version)> {
        let file = File::new(db, self.file(db), Node::Shared(self.as_id()));
        let names = file.function_names().into_iter();
        names.filter_map(|name| Some((name, Version::Source(file.function_item(name)?)))).collect()
    }
}

#[salsa::tracked]
fn all_callers<'db>(db: &'db dyn Db, key: TableKey<'db>) -> FxHashMap<Symbol, Vec<Symbol>> {
    let mut table = FxHashMap::<Symbol, Vec<Symbol>>::default();
    for (caller, version) in key.functions(db) {
        for link in links(db, version) {
            let callers = table.entry(link.callee).or_default();
            if callers.last() != Some(&caller) {
                callers.push(caller);
            }
        }
    }
    table
}

#[salsa::tracked(returns(deref))]
fn callers<'db>(db: &'db dyn Db, key: EntryKey<'db>) -> Vec<Symbol> {
    all_callers(db, key.table(db)).get(&key.function(db)).cloned().unwrap_or_default()
}

#[salsa::tracked]
fn all_effects<'db>(db: &'db dyn Db, key: TableKey<'db>) -> FxHashMap<Symbol, Summary> {
    let functions = key.functions(db);
    let mut solver = EffectsSolver::default();
    solver.update(functions.iter().map(|&(name, version)| (name, local_effects(db, version))));
    functions.into_iter().map(|(name, _)| (name, solver.summary(name))).collect()
}

#[salsa::tracked(returns(clone))]
fn effects<'db>(db: &'db dyn Db, key: EntryKey<'db>) -> Summary {
    all_effects(db, key.table(db)).get(&key.function(db)).cloned().unwrap_or_else(Summary::worst)
}
