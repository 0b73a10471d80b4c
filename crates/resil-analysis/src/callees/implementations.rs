//! What the tables hold for one method, indexed once for all its calls.
//!
//! The vtables' entries lie in a preorder of the class hierarchy, so those of a class and its subclasses are one range.

use std::ops::Range;
use std::sync::Arc;

use resil_ir::{Member, Symbol, Ty, stable_hash};
use resil_types::{Home, TypeDecl, Types};
use rustc_hash::{FxHashMap, FxHashSet};

use super::superclass::{Superclass, superclass};

/// Whose table an entry is in. A type is given by its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Class(Symbol),
    Conformer(Symbol),
    /// The entry is a default witness.
    Protocol,
    Unknown,
}

/// One table's entry for a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Implementation {
    pub owner: Owner,
    pub member_type: Option<Ty>,
    pub function: Symbol,
}

/// The entries of all tables for one member, whose name its overloads share.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Implementations {
    all: Arc<CalleeSet>,
    /// The overloads whose type every table spells alike. Otherwise there is no telling which entry is meant.
    overloads: FxHashMap<Ty, Arc<CalleeSet>>,
}

/// The functions that implement a method.
#[derive(Debug, PartialEq, Eq)]
pub struct CalleeSet {
    /// It is no function's name, and two sets have the same one only if they list the same functions.
    name: Symbol,
    functions: Vec<Symbol>,
    subtrees: FxHashMap<(Home, Symbol), Subtree>,
    conformers: FxHashMap<Symbol, Range<usize>>,
    /// The entries that could be any type's.
    unplaced: Range<usize>,
}

/// The entries of a class and of all its subclasses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Subtree {
    pub(super) range: Range<usize>,
    pub(super) has_own_entry: bool,
    /// Whether no other module can inherit from any of these classes.
    pub(super) is_sealed: bool,
}

/// The entries of one table, which all have the same owner.
type Table = Vec<Implementation>;

impl Implementations {
    /// `tables` gives the entries for `member` of each table, in any order.
    pub fn new<'t>(member: Member, tables: impl Iterator<Item = &'t [Implementation]>, types: &Types<'_>) -> Self {
        let mut tables: Vec<Table> = tables.filter(|table| !table.is_empty()).map(<[_]>::to_vec).collect();
        tables.sort_by_key(|table| (table[0].owner, table[0].function));
        let mut by_type = FxHashMap::<Ty, Vec<Table>>::default();
        for table in &tables {
            let mut seen = FxHashSet::default();
            for &entry in table {
                let Some(ty) = entry.member_type else { continue };
                let of_type = by_type.entry(ty).or_default();
                let is_first = seen.insert(ty);
                match of_type.last_mut() {
                    Some(entries) if !is_first => entries.push(entry),
                    _ => of_type.push(vec![entry]),
                }
            }
        }
        // A default witness table need not list every requirement.
        let count = |tables: &[Table]| tables.iter().filter(|table| table[0].owner != Owner::Protocol).count();
        let (table_count, is_overloaded) = (count(&tables), by_type.len() > 1);
        by_type.retain(|_, of_type| is_overloaded && count(of_type) == table_count);
        let set = |tables: &[Table]| Arc::new(CalleeSet::new(member, tables, types));
        Implementations {
            all: set(&tables),
            overloads: by_type.iter().map(|(&ty, tables)| (ty, set(tables))).collect(),
        }
    }

    pub(super) fn of_type(&self, ty: Option<Ty>) -> &Arc<CalleeSet> {
        ty.and_then(|ty| self.overloads.get(&ty)).unwrap_or(&self.all)
    }
}

impl Default for CalleeSet {
    fn default() -> CalleeSet {
        CalleeSet {
            name: Symbol::new("#"),
            functions: Vec::new(),
            subtrees: FxHashMap::default(),
            conformers: FxHashMap::default(),
            unplaced: 0..0,
        }
    }
}

impl CalleeSet {
    /// `tables` are sorted by owner.
    fn new(member: Member, tables: &[Table], types: &Types<'_>) -> CalleeSet {
        let mut set = CalleeSet::default();
        let mut hierarchy = Hierarchy::default();
        let mut unplaced = Vec::new();
        for namesakes in tables.chunk_by(|first, second| first[0].owner == second[0].owner) {
            let functions = namesakes.iter().flatten().map(|entry| entry.function);
            match namesakes[0][0].owner {
                Owner::Conformer(path) => {
                    let start = set.functions.len();
                    set.functions.extend(functions);
                    set.conformers.insert(path, start..set.functions.len());
                }
                Owner::Class(path) if namesakes.len() == 1 => match hierarchy.place(path, member, types) {
                    Some(class) => class.functions.extend(functions),
                    None => unplaced.extend(functions),
                },
                Owner::Class(_) | Owner::Protocol | Owner::Unknown => unplaced.extend(functions),
            }
        }
        hierarchy.lay_out(&mut set);
        set.unplaced = set.functions.len()..set.functions.len() + unplaced.len();
        set.functions.extend(unplaced);
        if set.functions.is_empty() {
            return set;
        }
        let names: Vec<&str> = set.functions.iter().map(|name| name.as_str()).collect();
        set.name = Symbol::new(&format!("#{} {:016x}", member.text(), stable_hash(&names.join(" "))));
        set
    }

    pub fn name(&self) -> Symbol {
        self.name
    }

    /// A function may be listed more than once.
    pub fn functions(&self) -> &[Symbol] {
        &self.functions
    }

    pub(super) fn subtree(&self, class: &TypeDecl) -> Option<&Subtree> {
        self.subtrees.get(&(class.home, class.path))
    }

    /// The entries of the witness tables that spell their type in this way.
    pub(super) fn conformer(&self, path: Symbol) -> Option<Range<usize>> {
        self.conformers.get(&path).cloned()
    }

    pub(super) fn unplaced(&self) -> Range<usize> {
        self.unplaced.clone()
    }
}

/// The classes that have an entry, with their superclasses up to the one that declares the method.
#[derive(Default)]
struct Hierarchy<'a> {
    /// Each comes after its superclass.
    classes: Vec<Class<'a>>,
    /// `None` for a class that is not known to inherit the method.
    positions: FxHashMap<(Home, Symbol), Option<usize>>,
}

struct Class<'a> {
    decl: &'a TypeDecl,
    superclass: Option<usize>,
    functions: Vec<Symbol>,
}

impl<'a> Hierarchy<'a> {
    /// Adds the class of a vtable. `None` if its superclasses cannot be followed to the one that declares `member`.
    fn place(&mut self, path: Symbol, member: Member, types: &Types<'a>) -> Option<&mut Class<'a>> {
        let mut decl = types.declaration_written_in(Home::Own, path).filter(|decl| decl.home == Home::Own)?;
        let mut new = Vec::new();
        let mut above = loop {
            if let Some(&known) = self.positions.get(&(decl.home, decl.path)) {
                break Some(known?);
            }
            // This stays if the search fails, and it ends a ring of classes.
            self.positions.insert((decl.home, decl.path), None);
            new.push(decl);
            if Some(decl.path) == member.owner() {
                break None;
            }
            let Superclass::Class(next) = superclass(decl, types) else { return None };
            decl = next;
        };
        for decl in new.into_iter().rev() {
            self.classes.push(Class { decl, superclass: above, functions: Vec::new() });
            above = Some(self.classes.len() - 1);
            self.positions.insert((decl.home, decl.path), above);
        }
        self.classes.get_mut(above?)
    }

    fn lay_out(&self, set: &mut CalleeSet) {
        let classes = &self.classes;
        let mut sizes: Vec<usize> = classes.iter().map(|class| class.functions.len()).collect();
        let mut is_sealed: Vec<bool> =
            classes.iter().map(|class| class.decl.home == Home::Own && !class.decl.modifiers.has("open")).collect();
        for (index, class) in classes.iter().enumerate().rev() {
            if let Some(superclass) = class.superclass {
                sizes[superclass] += sizes[index];
                is_sealed[superclass] &= is_sealed[index];
            }
        }
        let mut subclasses = vec![Vec::new(); classes.len()];
        let mut stack = Vec::new();
        for (index, class) in classes.iter().enumerate() {
            match class.superclass {
                Some(superclass) => subclasses[superclass].push(index),
                None => stack.push(index),
            }
        }
        while let Some(index) = stack.pop() {
            let (class, start) = (&classes[index], set.functions.len());
            set.functions.extend(&class.functions);
            stack.extend(&subclasses[index]);
            let (range, has_own_entry) = (start..start + sizes[index], !class.functions.is_empty());
            let subtree = Subtree { range, has_own_entry, is_sealed: is_sealed[index] };
            set.subtrees.insert((class.decl.home, class.decl.path), subtree);
        }
    }
}
