//! The effects of one body, leaving aside those of the functions that it calls.

use resil_ir::{
    AttrKind, Body, Function, Inst, InstId, Linkage, Opcode, Symbol, Traits, TypeAttrKind, Value, ValueDef,
};
use resil_types::{LazyValueTypes, Types, ValueFacts};
use smallvec::SmallVec;

use super::{Effects, Summary};
use crate::builtins::{is_pure_builtin, is_trapping_builtin};
use crate::callees::{Callees, MethodTables};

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
        for inst in body.insts() {
            walk.visit(inst);
            // Nothing can add to this, so the function need not depend on any callee.
            if walk.own.global.is_all() {
                return LocalEffects { own: Summary::worst(), stated, calls: Vec::new() };
            }
        }
        walk.calls.dedup();
        LocalEffects { own: walk.own, stated, calls: walk.calls }
    }

    /// The body, unless what runs may be another: a replacement, or a later version of another module.
    pub fn trusted_body(function: &Function) -> Option<&Body> {
        let header = &function.header;
        let is_external = matches!(
            header.linkage,
            Some(Linkage::PublicExternal | Linkage::PackageExternal | Linkage::HiddenExternal)
        );
        let is_trusted = !(is_external || function.has_errors || header.attrs.has(AttrKind::DynamicallyReplaceable));
        function.body.as_ref().filter(|body| is_trusted && !body.layout.is_empty())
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
    fn root(&self, value: Option<Value>) -> Root {
        value.map_or(Root::Anywhere, |value| self.roots[value.index()])
    }

    fn access(&mut self, inst: &Inst, operand: usize, effects: Effects) {
        self.own.add(self.root(inst.operand(operand)), effects);
    }

    fn derive(&mut self, id: InstId, root: Root) {
        if let Some(result) = self.body.result(id) {
            self.roots[result.index()] = root;
        }
    }

    /// Adds effects on the references in the first operand, if it may have any.
    fn count(&mut self, inst: &Inst, effects: Effects) {
        let ty = inst.operand(0).and_then(|value| self.values.ty(self.body, value));
        if ty.and_then(|ty| self.types.is_trivial(ty.object())) != Some(true) {
            self.own.global |= effects;
        }
    }

    fn visit(&mut self, id: InstId) {
        use Opcode::*;
        let inst = &self.body[id];
        let taken = if inst.has(AttrKind::Take) { Effects::WRITES } else { Effects::empty() };
        // A release may run any `deinit`.
        let released = Effects::all();
        match inst.op {
            AllocStack => self.derive(id, Root::OwnStack),
            StructElementAddr | TupleElementAddr | InitEnumDataAddr => self.derive(id, self.root(inst.operand(0))),
            BeginAccess => {
                self.derive(id, self.root(inst.operand(0)));
                if inst.attrs().any(|attr| attr.text() == "dynamic") {
                    self.own.global |= Effects::TRAPS;
                }
            }
            UncheckedTakeEnumDataAddr => {
                self.derive(id, self.root(inst.operand(0)));
                self.access(inst, 0, Effects::READS | Effects::WRITES);
            }
            Load | LoadBorrow | SelectEnumAddr | SwitchEnumAddr => {
                self.access(inst, 0, Effects::READS | taken);
                if inst.has(AttrKind::Copy) {
                    self.own.global |= Effects::RETAINS;
                }
            }
            Store if inst.has(AttrKind::Assign) => self.own.global = released,
            Store => self.access(inst, 1, Effects::WRITES),
            StoreBorrow => {
                self.derive(id, self.root(inst.operand(1)));
                self.access(inst, 1, Effects::WRITES);
            }
            InjectEnumAddr => self.access(inst, 0, Effects::WRITES),
            CopyAddr | ExplicitCopyAddr => {
                self.access(inst, 0, Effects::READS | taken);
                self.access(inst, 1, Effects::WRITES);
                if !inst.attrs().any(|attr| matches!(attr.text(), "init" | "initialization")) {
                    self.count(inst, released);
                } else if taken.is_empty() {
                    self.count(inst, Effects::RETAINS);
                }
            }
            DestroyAddr | ReleaseValue => self.count(inst, released),
            RetainValue => self.count(inst, Effects::RETAINS),
            ValueMetatype | ExistentialMetatype | MarkDependence => {
                for (operand, value) in inst.values().enumerate() {
                    if self.values.ty(self.body, value).is_none_or(|ty| ty.is_address()) {
                        self.access(inst, operand, Effects::READS);
                    }
                }
            }
            PartialApply => {
                self.own.global |= Effects::ALLOCATES | Effects::RETAINS;
                for (operand, value) in inst.values().enumerate().skip(1) {
                    if self.values.ty(self.body, value).is_none_or(|ty| ty.is_address()) {
                        self.access(inst, operand, Effects::READS | Effects::WRITES);
                    }
                }
            }
            Apply | TryApply | BeginApply => self.call(id),
            // The coroutine's summary was counted where it began.
            EndApply | AbortApply => {}
            Unreachable => self.own.global |= Effects::TRAPS,
            EndLifetime | KeyPath | Thunk => self.own.global = released,
            BuiltinCall => match inst.string() {
                Some(name) if is_pure_builtin(&name) => {}
                Some(name) if is_trapping_builtin(&name) => self.own.global |= Effects::TRAPS,
                _ => self.own.global = Effects::all(),
            },
            _ if inst.is(Traits::WRITES | Traits::RELEASES) => self.own.global = Effects::all(),
            _ => {
                let effects = [
                    (Traits::READS, Effects::READS),
                    (Traits::RETAINS, Effects::RETAINS),
                    (Traits::ALLOCATES, Effects::ALLOCATES),
                    (Traits::TRAPS, Effects::TRAPS),
                ];
                self.own.global.extend(effects.into_iter().filter(|&(it, _)| inst.is(it)).map(|(_, effect)| effect));
            }
        }
    }

    fn call(&mut self, id: InstId) {
        let callees = Callees::of(self.body, id, self.types, self.tables);
        self.own.global |= call_overhead(&self.body[id], &callees);
        let mut roots: SmallVec<_> = self.body[id].values().skip(1).map(|value| self.root(Some(value))).collect();
        while roots.last() == Some(&Root::Anywhere) {
            roots.pop();
        }
        self.calls.extend(callees.functions.iter().map(|&callee| Call { callee, roots: roots.clone() }));
    }
}
