//! Which functions a call may reach, and whether it can reach no others.

mod implementations;
mod superclass;

use std::ops::Range;
use std::sync::Arc;

use resil_ir::{Body, Inst, InstId, Member, Opcode, Symbol, Traits, Ty};
use resil_types::{Home, TypeDecl, Types};
use smallvec::SmallVec;

pub use self::implementations::{CalleeSet, Implementation, Implementations, Owner};
use self::superclass::{Superclass, superclass};

/// A callee behind more conversions than this is unknown. Malformed SIL can chain them in a ring.
const MAX_CONVERSIONS: usize = 64;

/// A call through a class with more superclasses than this may reach anything. Classes can form a ring too.
const MAX_SUPERCLASSES: usize = 64;

/// How many of a method's implementations [`Callees::abridged`] lists one by one.
const MAX_LISTED: usize = 32;

/// The file's vtables, witness tables and default witness tables.
pub trait MethodTables {
    fn implementations(&self, member: Member) -> &Implementations;
    /// Whether a witness table for this protocol is declared without its entries.
    fn has_unlisted_conformance(&self, protocol: Symbol) -> bool;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Callees {
    /// Sorted.
    pub functions: SmallVec<[Symbol; 2]>,
    /// Further callees, in an abridged answer. The call need not be able to reach all of a set.
    pub sets: Vec<Arc<CalleeSet>>,
    pub is_complete: bool,
    /// Whether the call goes through a `partial_apply`, which supplies the last arguments.
    pub has_context: bool,
}

/// The instructions that start running a callee.
pub fn call_sites(body: &Body) -> impl Iterator<Item = InstId> + '_ {
    body.insts().filter(|&inst| body[inst].is(Traits::APPLY) && body[inst].is(Traits::CALLS))
}

impl Callees {
    pub fn of(body: &Body, call: InstId, types: &Types<'_>, tables: &dyn MethodTables) -> Callees {
        Search { types, tables, max_listed: usize::MAX, found: Callees::default() }.run(body, call)
    }

    /// The same at a cost that does not grow with the number of callees: many are given as a set that all calls share.
    pub fn abridged(body: &Body, call: InstId, types: &Types<'_>, tables: &dyn MethodTables) -> Callees {
        Search { types, tables, max_listed: MAX_LISTED, found: Callees::default() }.run(body, call)
    }
}

struct Search<'s, 'a> {
    types: &'s Types<'a>,
    tables: &'s dyn MethodTables,
    max_listed: usize,
    found: Callees,
}

impl Search<'_, '_> {
    fn run(mut self, body: &Body, call: InstId) -> Callees {
        let mut inst = &body[call];
        for _ in 0..MAX_CONVERSIONS {
            let Some(definition) = inst.operand(0).and_then(|callee| body.definition(callee)) else { break };
            inst = definition;
            let is_closed = match inst.op {
                Opcode::PartialApply => {
                    self.found.has_context = true;
                    continue;
                }
                op if op.keeps_callee() => continue,
                Opcode::FunctionRef | Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef => {
                    self.found.functions.extend(inst.symbol());
                    inst.op == Opcode::FunctionRef
                }
                Opcode::ClassMethod | Opcode::SuperMethod => self.add_overrides(inst),
                Opcode::WitnessMethod => self.add_witnesses(inst),
                _ => false,
            };
            let mut found = self.found;
            found.functions.sort_unstable();
            found.functions.dedup();
            found.is_complete = is_closed && !(found.functions.is_empty() && found.sets.is_empty());
            return found;
        }
        Callees::default()
    }

    fn add(&mut self, set: &Arc<CalleeSet>, range: Range<usize>) {
        if range.len() > self.max_listed {
            self.found.sets.push(set.clone());
        } else {
            self.found.functions.extend_from_slice(&set.functions()[range]);
        }
    }

    /// Returns whether there can be no others.
    fn add_overrides(&mut self, lookup: &Inst) -> bool {
        let Some(member) = lookup.member() else { return false };
        let class = member.owner().and_then(|path| self.types.declaration_at(path)).filter(|decl| decl.is_class());
        let method = member.owner().and_then(|path| member.text().strip_prefix(path.as_str()));
        let (Some(class), Some(method)) = (class, method) else {
            let set = self.tables.implementations(member).of_type(lookup.member_type());
            self.add(set, 0..set.functions().len());
            return false;
        };
        // A call may name an override, but a vtable names the method that was overridden, and without a module.
        let (mut is_closed, mut has_own_entry) = (true, false);
        let mut ancestor = class;
        for _ in 0..=MAX_SUPERCLASSES {
            let overridden = Member::new(&format!("{}{method}", ancestor.path));
            let set = self.tables.implementations(overridden).of_type(lookup.member_type());
            if let Some(subtree) = set.subtree(class) {
                self.add(set, subtree.range.clone());
                is_closed &= subtree.is_sealed;
                has_own_entry |= subtree.has_own_entry;
            }
            self.add(set, set.unplaced());
            is_closed &= set.unplaced().is_empty();
            match superclass(ancestor, self.types) {
                Superclass::Class(next) => ancestor = next,
                Superclass::Root => return is_closed && has_own_entry,
                Superclass::Unknown => break,
            }
        }
        false
    }

    /// Returns whether there can be no others.
    fn add_witnesses(&mut self, lookup: &Inst) -> bool {
        let Some((member, protocol)) = lookup.member().and_then(|member| Some((member, member.owner()?))) else {
            return false;
        };
        let (types, set) = (self.types, self.tables.implementations(member).of_type(lookup.member_type()));
        if let Some(conforming) = lookup.first_type().and_then(|ty| types.canonical_formal(ty))
            && !types.is_dependent(conforming)
            && !types.is_ambiguous(protocol)
        {
            let tables = self.spellings(conforming).into_iter().filter_map(|path| set.conformer(path));
            let tables: SmallVec<[Range<usize>; 2]> = tables.collect();
            if !tables.is_empty() {
                tables.into_iter().for_each(|range| self.add(set, range));
                return true;
            }
        }
        self.add(set, 0..set.functions().len());
        let is_sealed = |protocol: &TypeDecl| protocol.home == Home::Own && !protocol.is_visible_outside();
        types.declaration_at(protocol).is_some_and(is_sealed) && !self.tables.has_unlisted_conformance(protocol)
    }

    /// The paths by which a witness table may name a canonical type.
    fn spellings(&self, ty: Ty) -> SmallVec<[Symbol; 2]> {
        let Some(decl) = self.types.declaration(ty) else { return ty.path().into_iter().collect() };
        let qualified = match decl.home {
            Home::Import(module) => Some(Symbol::new(&format!("{module}.{}", decl.path))),
            Home::Own => None,
        };
        let means_it = |&path: &Symbol| {
            self.types.declaration_written_in(Home::Own, path).is_some_and(|found| std::ptr::eq(found, decl))
        };
        [decl.path].into_iter().chain(qualified).filter(means_it).collect()
    }
}
