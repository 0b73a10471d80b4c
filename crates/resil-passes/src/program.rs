//! All that a pass may ask about anything but its own function.

use std::sync::Arc;

use resil_analysis::{MethodTables, Summary};
use resil_ir::tables::{DifferentiabilityWitness, Stage};
use resil_ir::{Function, Header, Linkage, Member, Symbol, stable_hash};
use resil_types::Declarations;

use crate::{Access, CalleeUses, ClosurePlan, Declined, Import, Specialization, VisibleEntries};

/// How a function came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// It is written in the file.
    Source,
    /// It is in another module, or in another text of this one. No pass changes it, and the output lacks it.
    Imported,
    Specialized(Specialization),
    /// A pass made it from nothing.
    Synthesized,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// Its types are spelled as the file must spell them.
    pub function: Arc<Function>,
    pub origin: Origin,
}

/// The program as it is before the running pass. Each question makes the pass's result depend on the answer.
pub trait Program {
    fn declarations(&self) -> &dyn Declarations;

    fn tables(&self) -> &dyn MethodTables;

    /// What the file's `sil_stage` line says.
    fn stage(&self) -> Option<Stage>;

    /// The header of a function that the file defines or declares, created ones included.
    fn header(&self, name: Symbol) -> Option<Header>;

    /// The function of this name, wherever it is from. One with a body comes before a declaration.
    ///
    /// In a bottom-up group, a function that the running one refers to is as the whole group leaves it, unless the
    /// two are on one cycle.
    fn function(&self, name: Symbol) -> Option<Definition>;

    /// The function of this name that an import has, whether or not the file has one too.
    fn imported(&self, name: Symbol) -> Option<Arc<Function>>;

    /// Whether that function is the standard library's.
    fn is_standard(&self, name: Symbol) -> bool;

    /// Whether that function has a serialized body.
    fn is_inlinable_import(&self, name: Symbol) -> bool;

    /// Whether the file imports the module of that function, and all that this module imports.
    fn shares_imports_with(&self, name: Symbol) -> bool;

    /// What [`import`](crate::import()) gives. All copies share that work.
    fn import(&self, name: Symbol) -> Result<Arc<Import>, Declined>;

    /// The entries for a method in the tables of the module and of its imports.
    fn visible_entries(&self, method: Member) -> &VisibleEntries;

    /// The differentiability witnesses of a function: the module's own, then those of its imports.
    fn derivatives(&self, original: Symbol) -> Vec<&DifferentiabilityWitness>;

    /// The header of what [`specialize`](crate::specialize) gives. All callers share that work.
    fn specialized(&self, request: Specialization) -> Result<Header, Declined>;

    /// The function itself, and the generic functions that are on a cycle of calls with it. Sorted.
    fn generic_component(&self, generic: Symbol) -> Arc<[Symbol]>;

    /// What [`find_callee_uses`](crate::find_callee_uses) gives. The plans of all its callees share that work.
    fn callee_uses(&self, user: Symbol) -> Arc<CalleeUses>;

    /// What [`plan_closures`](crate::plan_closures) gives. All users share that work.
    fn closure_plan(&self, callee: Symbol) -> Option<Arc<ClosurePlan>>;

    /// What a function may do, through all that it calls. Without [`Needs::Effects`](crate::Needs), anything.
    fn effects(&self, name: Symbol) -> Summary;

    /// The functions that mention a private function. `None` if anything else does, and without
    /// [`Needs::Users`](crate::Needs).
    fn users(&self, name: Symbol) -> Option<Arc<[Symbol]>>;

    /// Whether anything outside the file can lead to a function. Without [`Needs::Reachability`](crate::Needs), it can.
    fn is_reachable(&self, name: Symbol) -> bool;

    /// Whether the runtime tracks such an access anywhere in the file. Only with [`Needs::TrackedAccesses`](crate::Needs).
    fn is_tracked(&self, access: Access) -> bool;

    /// The linkage that the file states for a global.
    fn global_linkage(&self, name: Symbol) -> Option<Linkage>;

    /// Whether the file states that a global is a `let`.
    fn is_constant_global(&self, name: Symbol) -> bool;

    /// A symbol that this file defines, and that no other file of a program can.
    fn unique_symbol(&self) -> Option<Symbol>;
}

/// The name for a new function, which `description` tells from all others of its kind in the file.
///
/// The linker merges shared functions by name, and `Item` may be another type in another file, so the hash covers the
/// file too. The prefix keeps the name from being a mangled one, which the compiler would try to demangle.
pub(crate) fn new_name(program: &dyn Program, kind: &str, description: &str, made_from: &str) -> Symbol {
    let file = program.unique_symbol().map_or("", Symbol::as_str);
    let hash = stable_hash(&format!("{file} {description}"));
    Symbol::new(&format!("{kind}_{hash:016x}_{made_from}"))
}
