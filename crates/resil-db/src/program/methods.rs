//! A module's tables, entry by entry, so that an edit to one entry reaches only its users.

use resil_analysis::{Implementation, Implementations, MethodTables};
use resil_ir::tables::DifferentiabilityWitness;
use resil_ir::{Generics, Member, Symbol};
use resil_passes::VisibleEntries;
use resil_syntax as syntax;
use resil_types::{Home, Types};
use rustc_hash::FxHashMap;

use super::index::Db;
use super::key::{Contents, Key, table_entries};
use super::module::{Module, Question};
use crate::source::item::Item;
use crate::source::log::running;
use crate::source::parse::parse;

impl MethodTables for Module<'_> {
    fn implementations(&self, member: Member) -> &Implementations {
        implementations(self.db, self.ask(Key::Method(member)))
    }

    fn has_unlisted_conformance(&self, protocol: Symbol) -> bool {
        !self.definitions(Key::UnlistedConformance(protocol)).is_empty()
    }
}

impl<'db> Module<'db> {
    pub(crate) fn visible_entries(self, member: Member) -> &'db VisibleEntries {
        visible_entries(self.db, self.ask(Key::Method(member)))
    }

    /// Loads the imports and indexes their tables, which the first job that needs them would do while all others wait.
    pub(crate) fn read_imports_ahead(self) {
        for module in self.imported_modules() {
            self.db.index().definitions.read_contents(module.id, Contents::Tables);
        }
    }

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

#[salsa::tracked]
fn implementations<'db>(db: &'db dyn Db, question: Question<'db>) -> Implementations {
    let _span = running(db, "implementations", || question.label(db));
    let (module, key @ Key::Method(member)) = (question.module(db), question.key(db)) else {
        return Implementations::default();
    };
    let definitions = module.definitions(key);
    let tables = definitions.iter().filter_map(|definition| entries(db, definition.item).get(&member));
    Implementations::new(member, tables.map(Vec::as_slice), &Types::new(&module, Generics::EMPTY))
}

#[salsa::tracked]
fn visible_entries<'db>(db: &'db dyn Db, question: Question<'db>) -> VisibleEntries {
    let _span = running(db, "visible_entries", || question.label(db));
    let mut visible = VisibleEntries::default();
    let (own, key @ Key::Method(member)) = (question.module(db), question.key(db)) else { return visible };
    let imports = own.imported_modules().filter_map(|module| Some((Home::Import(module.import?.name), module)));
    for (home, module) in std::iter::once((Home::Own, own)).chain(imports) {
        for definition in module.definitions(key) {
            visible.add_table(home, entries(db, definition.item).get(&member).map_or(&[], Vec::as_slice));
        }
    }
    visible
}

/// One table's entries by member, so that asking for each member does not search the whole table again.
#[salsa::tracked]
fn entries(db: &dyn Db, table: Item) -> FxHashMap<Member, Vec<Implementation>> {
    let mut by_member = FxHashMap::<Member, Vec<Implementation>>::default();
    for (member, entry) in table_entries(&parse(db, table).item) {
        by_member.entry(member).or_default().push(entry);
    }
    by_member
}
