//! The effects of one body, leaving aside those of the functions that it calls.

use std::sync::Arc;

use resil_ir::opcode::Projection;
use resil_ir::{
    AttrKind, Body, BuiltinEffects, Function, Inst, InstId, Linkage, LoadQualifier, Opcode, StoreQualifier, Symbol,
    Traits, TypeAttrKind, Value, ValueDef,
};
use resil_types::{LazyValueTypes, Types, ValueFacts};
use smallvec::SmallVec;

use super::{Effects, Summary};
use crate::callees::{CalleeSet, Callees, MethodTables};

/// The memory that an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Root {
    OwnStack,
    Argument(u32),
    Anywhere,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) callee: Symbol,
    /// What `callee` stands for, if it is not a function.
    pub(super) set: Option<Arc<CalleeSet>>,
    /// Arguments past these may point anywhere.
    pub(super) roots: SmallVec<[Root; 2]>,
}

/// All that a function's summary follows from, given its callees' summaries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalEffects {
    pub(super) own: Summary,
    pub(super) stated: Summary,
    pub(super) calls: Vec<Call>,
}

impl LocalEffects {
    pub fn of(function: &Function, types: &Types<'_>, tables: &dyn MethodTables) -> LocalEffects {
        let stated = Summary::stated(&function.header);
        let Some(body) = Self::trusted_body(function) else {
            return LocalEffects { own: Summary::worst(), stated, calls: Vec::new() };
        };
        let mut walk = Walk {
            body,
            types,
            tables,
            values: LazyValueTypes::new(types, function.header.is_ossa()),
            roots: vec![Root::Anywhere; body.value_count()],
            own: Summary::default(),
            calls: Vec::new(),
        };
        for (position, &argument) in body[body.entry()].args.iter().enumerate() {
            if matches!(body[argument], ValueDef::Argument { ty, .. } if ty.is_address()) {
                walk.roots[argument.index()] = Root::Argument(position as u32);
            }
        }
        if let Some(ty) = function.header.function_type() {
            walk.own.read_consumed_arguments(ty);
        }
        for inst in body.insts() {
            // A malformed instruction may do anything.
            if walk.visit(inst).is_none() {
                walk.own.global = Effects::all();
            }
            // Nothing can add to this, so the function need not depend on any callee.
            if walk.own.global.is_all() {
                return LocalEffects { own: Summary::worst(), stated, calls: Vec::new() };
            }
        }
        walk.calls.dedup();
        LocalEffects { own: walk.own, stated, calls: walk.calls }
    }

    /// Those of a function that passes its arguments on to any one of a set.
    pub(super) fn of_dispatch(set: &CalleeSet) -> LocalEffects {
        let call = |&callee: &Symbol| Call { callee, set: None, roots: SmallVec::new() };
        LocalEffects {
            own: Summary::default(),
            stated: Summary::worst(),
            calls: set.functions().iter().map(call).collect(),
        }
    }

    /// The functions whose summaries this one's follows from.
    pub fn callees(&self) -> impl Iterator<Item = Symbol> {
        let named = self.calls.iter().filter(|call| call.set.is_none()).map(|call| call.callee);
        named.chain(self.sets().flat_map(CalleeSet::functions).copied())
    }

    pub(super) fn sets(&self) -> impl Iterator<Item = &CalleeSet> {
        self.calls.iter().filter_map(|call| call.set.as_deref())
    }

    /// The body, unless what runs may be another: a replacement, or a later version of another module. That of an
    /// `[Onone]` function is hidden too, since programs use such functions to keep a call or a value from being optimized.
    pub fn trusted_body(function: &Function) -> Option<&Body> {
        let header = &function.header;
        let is_external = matches!(
            header.linkage,
            Some(Linkage::PublicExternal | Linkage::PackageExternal | Linkage::HiddenExternal)
        );
        let is_opaque = header.attrs.has(AttrKind::DynamicallyReplaceable) || header.attrs.has(AttrKind::Onone);
        let is_trusted = !(is_external || is_opaque || function.has_errors);
        function.body.as_ref().filter(|body| is_trusted && body.blocks().len() > 0)
    }
}

/// What a call does besides running its callee: a closure may copy its captures, or give up its context.
pub fn call_overhead(call: &Inst, callees: &Callees) -> Effects {
    match call.callee_type() {
        Some(ty) if callees.is_complete && !ty.attrs.has(TypeAttrKind::CalleeOwned) => {
            if callees.has_context {
                Effects::RETAINS
            } else {
                Effects::empty()
            }
        }
        _ => Effects::all(),
    }
}

impl Summary {
    pub(super) fn add(&mut self, root: Root, effects: Effects) {
        match root {
            // A reference count belongs to an object, not to the memory that holds the reference.
            _ if effects.intersects(Effects::RETAINS | Effects::RELEASES) => self.global |= effects,
            Root::OwnStack => {}
            Root::Argument(position) => self.add_to_argument(position as usize, effects),
            Root::Anywhere => self.global |= effects,
        }
    }
}

struct Walk<'w, 'a> {
    body: &'w Body,
    types: &'w Types<'a>,
    tables: &'w dyn MethodTables,
    values: LazyValueTypes<'w, 'a>,
    /// Filled in the order of the text, so an address that is used above its definition may point anywhere.
    roots: Vec<Root>,
    own: Summary,
    calls: Vec<Call>,
}

impl Walk<'_, '_> {
    fn root(&self, address: Value) -> Root {
        self.roots[address.index()]
    }

    fn access(&mut self, address: Value, effects: Effects) {
        self.own.add(self.root(address), effects);
    }

    /// Accesses each of `values` that may be an address.
    fn access_addresses(&mut self, values: impl Iterator<Item = Value>, effects: Effects) {
        for value in values {
            if self.values.ty(self.body, value).is_none_or(|ty| ty.is_address()) {
                self.access(value, effects);
            }
        }
    }

    fn set_root(&mut self, id: InstId, root: Root) {
        if let Some(result) = self.body.result(id) {
            self.roots[result.index()] = root;
        }
    }

    /// Adds effects on the references in a value or at an address, if there may be any.
    fn count_references(&mut self, value: Value, effects: Effects) {
        let ty = self.values.ty(self.body, value);
        if ty.and_then(|ty| self.types.is_trivial(ty.object())) != Some(true) {
            self.own.global |= effects;
        }
    }

    /// `None` if the instruction is malformed.
    fn visit(&mut self, id: InstId) -> Option<()> {
        use Opcode::*;
        let inst = &self.body[id];
        // Any other projection may lead out of the memory that its base stands for.
        if matches!(inst.op.info().projection, Projection::Access | Projection::Subobject) {
            self.set_root(id, self.root(inst.address_base()?));
        }
        // A release may run any `deinit`.
        let released = Effects::all();
        match inst.op {
            AllocStack => self.set_root(id, Root::OwnStack),
            BeginAccess => {
                if inst.as_begin_access()?.is_dynamic() {
                    self.own.global |= Effects::TRAPS;
                }
            }
            UncheckedTakeEnumDataAddr => self.access(inst.as_enum_addr()?.address(), Effects::READS | Effects::WRITES),
            InjectEnumAddr => self.access(inst.as_enum_addr()?.address(), Effects::WRITES),
            SelectEnumAddr => self.access(inst.as_select_enum()?.subject(), Effects::READS),
            SwitchEnumAddr => self.access(inst.as_switch_enum()?.subject(), Effects::READS),
            LoadBorrow => self.access(inst.only_operand()?, Effects::READS),
            Load => {
                let load = inst.as_load()?;
                self.access(load.address(), Effects::READS);
                match load.qualifier() {
                    LoadQualifier::Take => self.access(load.address(), Effects::WRITES),
                    LoadQualifier::Copy => self.own.global |= Effects::RETAINS,
                    LoadQualifier::Trivial | LoadQualifier::Unqualified => {}
                }
            }
            Store => {
                let store = inst.as_store()?;
                if store.qualifier() == StoreQualifier::Assign {
                    self.own.global = released;
                } else {
                    self.access(store.destination(), Effects::WRITES);
                }
            }
            StoreBorrow => {
                let destination = inst.as_store_borrow()?.destination();
                self.set_root(id, self.root(destination));
                self.access(destination, Effects::WRITES);
            }
            CopyAddr | ExplicitCopyAddr => {
                let copy = inst.as_copy_addr()?;
                self.access(copy.source(), Effects::READS);
                if copy.takes_source() {
                    self.access(copy.source(), Effects::WRITES);
                }
                self.access(copy.destination(), Effects::WRITES);
                if !copy.initializes() {
                    self.count_references(copy.source(), released);
                } else if !copy.takes_source() {
                    self.count_references(copy.source(), Effects::RETAINS);
                }
            }
            DestroyAddr => {
                // The memory must hold a value before, and holds none after, even if its type is trivial.
                self.access(inst.only_operand()?, Effects::READS | Effects::WRITES);
                self.count_references(inst.only_operand()?, released);
            }
            ReleaseValue => self.count_references(inst.only_operand()?, released),
            RetainValue => self.count_references(inst.only_operand()?, Effects::RETAINS),
            MarkDependence => self.access_addresses(inst.values(), Effects::READS),
            PartialApply => {
                self.own.global |= Effects::ALLOCATES | Effects::RETAINS;
                self.access_addresses(inst.as_call()?.arguments().iter(), Effects::READS | Effects::WRITES);
            }
            Apply | TryApply | BeginApply => self.call(id, inst.as_call()?.arguments().iter()),
            // The coroutine's summary was counted where it began.
            EndApply | AbortApply => {}
            Unreachable => self.own.global |= Effects::TRAPS,
            KeyPath => self.own.global = released,
            BuiltinCall => match inst.as_builtin()?.builtin().op().effects() {
                BuiltinEffects::Pure => {}
                BuiltinEffects::Trapping => self.own.global |= Effects::TRAPS,
                BuiltinEffects::Other => self.own.global = Effects::all(),
            },
            _ => self.own.global |= effects_of_traits(inst),
        }
        Some(())
    }

    fn call(&mut self, id: InstId, arguments: impl Iterator<Item = Value>) {
        let callees = Callees::abridged(self.body, id, self.types, self.tables);
        self.own.global |= call_overhead(&self.body[id], &callees);
        let mut roots: SmallVec<_> = arguments.map(|value| self.root(value)).collect();
        while roots.last() == Some(&Root::Anywhere) {
            roots.pop();
        }
        self.calls.extend(callees.functions.iter().map(|&callee| Call { callee, set: None, roots: roots.clone() }));
        self.calls.extend(callees.sets.into_iter().map(|set| Call {
            callee: set.name(),
            set: Some(set),
            roots: roots.clone(),
        }));
    }
}

fn effects_of_traits(inst: &Inst) -> Effects {
    if inst.is(Traits::WRITES | Traits::RELEASES) {
        return Effects::all();
    }
    let mut effects = Effects::empty();
    effects.set(Effects::READS, inst.is(Traits::READS));
    effects.set(Effects::RETAINS, inst.is(Traits::RETAINS));
    effects.set(Effects::ALLOCATES, inst.is(Traits::ALLOCATES));
    effects.set(Effects::TRAPS, inst.is(Traits::TRAPS));
    effects
}
