//! The entries of vtables and witness tables, by member, so that an edit to one entry reaches only its users.

use resil_analysis::{Implementation, MethodTables};
use resil_ir::tables::{Conformance, MethodEntry, WitnessEntry, WitnessTable};
use resil_ir::{Member, Symbol, Ty};
use resil_syntax::{self as syntax, split::Kind};
use rustc_hash::FxHashMap;

use crate::module::Slot;
use crate::{Aspect, Db, Key, Label, Module, queries};

impl MethodTables for Module<'_> {
    fn implementations(&self, member: Member) -> &[Implementation] {
        implementations(self.db, self.slot(Key::Method(member), Aspect::Header))
    }

    fn has_unlisted_conformance(&self, protocol: Symbol) -> bool {
        !self.definitions(Key::UnlistedConformance(protocol), Aspect::Header).is_empty()
    }
}

#[salsa::tracked(returns(deref))]
fn implementations(db: &dyn Db, slot: Slot) -> Vec<Implementation> {
    let _span = tracing::trace_span!("implementations").entered();
    let (_, key) = slot.subject(db);
    let tables = slot.definitions(db).iter().map(|&item| &queries::parse(db, item).item);
    tables.flat_map(entries).filter(|&(member, _)| Key::Method(member) == key).map(|(_, entry)| entry).collect()
}

pub(crate) fn is_table(label: Label) -> bool {
    matches!(label.kind, Kind::VTable | Kind::WitnessTable | Kind::DefaultWitnessTable)
}

/// The keys that a table's text defines, each with what the table says about it.
pub(crate) fn table_keys(label: Label, text: &str) -> FxHashMap<Key, Vec<Implementation>> {
    let mut keys = FxHashMap::<_, Vec<_>>::default();
    if !is_table(label) {
        return keys;
    }
    let table = syntax::parse_item(text).item;
    for (member, entry) in entries(&table) {
        keys.entry(Key::Method(member)).or_default().push(entry);
    }
    if let syntax::Item::WitnessTable(WitnessTable { conformance, entries: None, .. }) = &table
        && let Conformance::Normal { protocol, .. } = conformance
    {
        keys.extend(protocol.path().map(|protocol| (Key::UnlistedConformance(protocol), Vec::new())));
    }
    keys
}

fn entries(table: &syntax::Item) -> Vec<(Member, Implementation)> {
    let entry = |owner: Option<Ty>, &MethodEntry { member, member_type, function, .. }: &MethodEntry| {
        Some((member, Implementation { owner, member_type, function: function? }))
    };
    let witnesses = |owner, entries: &[WitnessEntry]| {
        let method = |it: &WitnessEntry| if let WitnessEntry::Method(it) = it { entry(owner, it) } else { None };
        entries.iter().filter_map(method).collect()
    };
    match table {
        syntax::Item::VTable(table) => table.entries.iter().filter_map(|it| entry(Some(table.class), it)).collect(),
        syntax::Item::WitnessTable(WitnessTable { conformance, entries: Some(entries), .. }) => match *conformance {
            Conformance::Normal { ty, .. }
            | Conformance::Specialized { ty, .. }
            | Conformance::Inherited { ty, .. } => witnesses(Some(ty), entries),
            Conformance::Dependent(_) => witnesses(None, entries),
        },
        syntax::Item::DefaultWitnessTable(table) => witnesses(None, &table.entries),
        _ => Vec::new(),
    }
}
