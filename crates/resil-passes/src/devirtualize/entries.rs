//! What the tables of the file and of its imports hold for one method.

use resil_analysis::{Implementation, Owner};
use resil_ir::{Symbol, Ty};
use resil_types::{Home, TypeDecl, Types};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct VisibleEntries {
    /// By the last name of the table's type, each with the module that has the table.
    by_owner: FxHashMap<Symbol, Vec<(Home, Implementation)>>,
    /// The types under which one table lists the method more than once.
    ambiguous: FxHashSet<Option<Ty>>,
}

impl VisibleEntries {
    /// Takes the entries that one table has for the method.
    pub fn add_table(&mut self, home: Home, entries: &[Implementation]) {
        let mut seen = FxHashSet::default();
        for &entry in entries {
            if !seen.insert(entry.member_type) {
                self.ambiguous.insert(entry.member_type);
            }
            if let Owner::Class(path) | Owner::Conformer(path) = entry.owner {
                let name = Symbol::new(path.rsplit('.').next().unwrap_or_default());
                self.by_owner.entry(name).or_default().push((home, entry));
            }
        }
    }

    /// Whether overloads that differ only in their labels have this type.
    pub fn is_ambiguous(&self, member_type: Option<Ty>) -> bool {
        self.ambiguous.contains(&member_type)
    }

    /// The entries in the tables of a type.
    pub(crate) fn of(&self, decl: &TypeDecl, types: &Types<'_>) -> impl Iterator<Item = Implementation> {
        let is_its_table = move |&&(home, entry): &&(Home, Implementation)| match entry.owner {
            Owner::Class(path) | Owner::Conformer(path) => {
                types.declaration_written_in(home, path).is_some_and(|found| std::ptr::eq(found, decl))
            }
            Owner::Protocol | Owner::Unknown => false,
        };
        self.by_owner.get(&decl.name).into_iter().flatten().filter(is_its_table).map(|&(_, entry)| entry)
    }
}

/// The function of the one overload that there is, or else those of the overloads that have this type.
pub(super) fn overloads(mut entries: Vec<Implementation>, member_type: Option<Ty>) -> Vec<Symbol> {
    if entries.iter().any(|entry| entry.function != entries[0].function) {
        entries.retain(|entry| entry.member_type == member_type);
    }
    let mut seen = FxHashSet::default();
    entries.into_iter().map(|entry| entry.function).filter(|&function| seen.insert(function)).collect()
}
