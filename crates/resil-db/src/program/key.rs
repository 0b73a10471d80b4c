//! What items define, and other items look up.

use resil_analysis::{Implementation, Owner};
use resil_ir::tables::{Conformance, MethodEntry, VTable, WitnessEntry, WitnessTable};
use resil_ir::{Member, Symbol};
use resil_syntax::split::{Kind, subject_path};
use resil_syntax::{self as syntax};
use rustc_hash::FxHashMap;

use crate::source::item::Label;

/// A module: one or more files whose declarations and tables are one name space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Function(Symbol),
    Global(Symbol),
    /// The differentiability witnesses of a function.
    Derivatives(Symbol),
    /// The declarations, extensions and witness tables of a top-level name.
    Declarations(Symbol),
    Imports,
    Stage,
    /// The headings that make a file a log of passes.
    Headings,
    /// The vtables, witness tables and default witness tables that have an entry for a member.
    Method(Member),
    /// The witness tables for a protocol that are declared without their entries.
    UnlistedConformance(Symbol),
    /// The scopes with nearby numbers. A file has too many for each to have a key.
    Scopes(u32),
}

/// The kinds of item whose keys are in their text. Most runs never ask for those, so they are read on demand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Contents {
    Tables,
    Scopes,
}

const SCOPES_PER_KEY: u32 = 256;

impl Key {
    pub(super) fn of_scope(id: u32) -> Key {
        Key::Scopes(id / SCOPES_PER_KEY)
    }

    pub(super) fn contents(self) -> Option<Contents> {
        match self {
            Key::Method(_) | Key::UnlistedConformance(_) => Some(Contents::Tables),
            Key::Scopes(_) => Some(Contents::Scopes),
            Key::Function(_) | Key::Derivatives(_) | Key::Declarations(_) | Key::Imports | Key::Stage => None,
            Key::Global(_) | Key::Headings => None,
        }
    }

    /// The key that no other item of the file may define.
    pub(super) fn unique_to(label: Label) -> Option<Key> {
        match label.kind {
            Kind::Function => label.name.map(Key::Function),
            Kind::Global => label.name.map(Key::Global),
            Kind::Stage => Some(Key::Stage),
            _ => None,
        }
    }

    /// The keys that an item's label gives it.
    pub(super) fn of_label(label: Label) -> impl Iterator<Item = Key> {
        let keys = match (label.kind, label.name) {
            (Kind::Heading, _) => [Some(Key::Headings), None],
            (Kind::Import, _) => [Some(Key::Imports), None],
            (Kind::DifferentiabilityWitness, name) => [name.map(Key::Derivatives), None],
            (Kind::Declaration | Kind::WitnessTable, Some(name)) => {
                // The first name may be a module's, so the second may be the type's.
                let mut path = subject_path(name.as_str()).map(|name| Key::Declarations(Symbol::new(name)));
                let first = path.next();
                [first, path.next().filter(|&second| Some(second) != first)]
            }
            _ => [Key::unique_to(label), None],
        };
        keys.into_iter().flatten()
    }
}

impl Contents {
    pub(super) fn of(label: Label) -> Option<Contents> {
        match label.kind {
            Kind::VTable | Kind::WitnessTable | Kind::DefaultWitnessTable => Some(Contents::Tables),
            Kind::Scopes => Some(Contents::Scopes),
            _ => None,
        }
    }

    /// The keys that a text defines, each with the table entries that stand under it.
    pub(super) fn keys(self, text: &str) -> FxHashMap<Key, Vec<Implementation>> {
        match self {
            Contents::Tables => table_keys(&syntax::parse_item(text).item),
            Contents::Scopes => scope_numbers(text).map(|id| (Key::of_scope(id), Vec::new())).collect(),
        }
    }
}

/// The numbers of the scopes that an item of `sil_scope` lines defines.
pub(crate) fn scope_numbers(text: &str) -> impl Iterator<Item = u32> {
    text.split("sil_scope").skip(1).filter_map(|rest| {
        let rest = rest.trim_start();
        rest[..rest.find(|c: char| !c.is_ascii_digit())?].parse().ok()
    })
}

fn table_keys(table: &syntax::Item) -> FxHashMap<Key, Vec<Implementation>> {
    let mut keys = FxHashMap::<Key, Vec<Implementation>>::default();
    for (member, entry) in table_entries(table) {
        keys.entry(Key::Method(member)).or_default().push(entry);
    }
    if let syntax::Item::WitnessTable(WitnessTable { conformance, entries: None, .. }) = table
        && let Conformance::Normal { protocol, .. } = conformance
        && let Some(protocol) = protocol.path()
    {
        keys.insert(Key::UnlistedConformance(protocol), Vec::new());
    }
    keys
}

pub(super) fn table_entries(table: &syntax::Item) -> Vec<(Member, Implementation)> {
    match table {
        syntax::Item::VTable(table) => {
            let owner = class_of(table);
            table.entries.iter().filter_map(|it| method(owner, it)).collect()
        }
        syntax::Item::WitnessTable(WitnessTable { conformance, entries: Some(entries), .. }) => match *conformance {
            Conformance::Normal { ty, .. }
            | Conformance::Specialized { ty, .. }
            | Conformance::Inherited { ty, .. } => {
                witnesses(ty.path().map_or(Owner::Unknown, Owner::Conformer), entries)
            }
            Conformance::Dependent(_) => witnesses(Owner::Unknown, entries),
        },
        syntax::Item::DefaultWitnessTable(table) => witnesses(Owner::Protocol, &table.entries),
        _ => Vec::new(),
    }
}

/// A vtable has only the last name of a nested or local class, and its `deinit` has the whole path.
fn class_of(table: &VTable) -> Owner {
    let Some(name) = table.class.path() else { return Owner::Unknown };
    let deinits = table.entries.iter().map(|entry| entry.member).filter(|member| member.name() == "deinit");
    let has_its_name = |path: &Symbol| path.rsplit(['.', '>']).next() == Some(name.as_str());
    Owner::Class(deinits.filter_map(Member::owner).find(has_its_name).unwrap_or(name))
}

fn method(owner: Owner, entry: &MethodEntry) -> Option<(Member, Implementation)> {
    Some((entry.member, Implementation { owner, member_type: entry.member_type, function: entry.function? }))
}

fn witnesses(owner: Owner, entries: &[WitnessEntry]) -> Vec<(Member, Implementation)> {
    let methods = entries.iter().filter_map(|entry| match entry {
        WitnessEntry::Method(entry) => method(owner, entry),
        _ => None,
    });
    methods.collect()
}
