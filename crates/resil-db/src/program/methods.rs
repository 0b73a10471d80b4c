//! A module's tables, entry by entry, so that an edit to one entry reaches only its users.

use resil_analysis::{Implementation, MethodTables};
use resil_ir::tables::DifferentiabilityWitness;
use resil_ir::{Member, Symbol};
use resil_syntax as syntax;

use super::index::Db;
use super::key::{Key, table_entries};
use super::module::{Module, Question};
use crate::source::log::running;

impl MethodTables for Module<'_> {
    fn implementations(&self, member: Member) -> &[Implementation] {
        implementations(self.db, self.ask(Key::Method(member)))
    }

    fn has_unlisted_conformance(&self, protocol: Symbol) -> bool {
        !self.definitions(Key::UnlistedConformance(protocol)).is_empty()
    }
}

impl<'db> Module<'db> {
    /// The differentiability witnesses of a function: the module's own, then those of its imports.
    pub(crate) fn derivatives(self, original: Symbol) -> Vec<&'db DifferentiabilityWitness> {
        let items = std::iter::once(self)
            .chain(self.imported_modules())
            .flat_map(|module| module.items(Key::Derivatives(original)));
        let witnesses = items.filter_map(|item| match item {
            syntax::Item::DifferentiabilityWitness(witness) => Some(witness),
            _ => None,
        });
        witnesses.collect()
    }
}

#[salsa::tracked(returns(deref))]
fn implementations<'db>(db: &'db dyn Db, question: Question<'db>) -> Vec<Implementation> {
    let _span = running(db, "implementations", || question.label(db));
    let key = question.key(db);
    let entries = question.module(db).items(key).flat_map(table_entries);
    entries.filter(|&(member, _)| Key::Method(member) == key).map(|(_, entry)| entry).collect()
}
