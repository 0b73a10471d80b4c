//! What every part of the analysis asks about the function's values.

use std::cell::Cell;

use resil_analysis::Cfg;
use resil_ir::opcode::Region;
use resil_ir::{
    AttrKind, Body, Convention, FunctionType, Inst, InstId, Member, Opcode, Param, Symbol, Ty, TyKind, TypeAttrKind,
    Value, ValueDef,
};
use resil_types::Sendability;
use resil_types::demangle::EntityKind;
use rustc_hash::FxHashMap;

use crate::Input;
use crate::symbols::{entity_of, is_top_level_code};

const MAX_TRACE: usize = 64;

/// How the kinds of accessor begin, after the `!` of a member.
const ACCESSORS: &[&str] = &["getter", "setter", "modify", "read", "borrow", "mutate", "yielding_"];

pub(crate) struct Context<'a, 'd> {
    pub(crate) input: Input<'a, 'd>,
    pub(crate) body: &'a Body,
    pub(crate) cfg: &'a Cfg,
    /// The reachable instructions, each after those that define its operands.
    pub(crate) order: Vec<InstId>,
    /// For each value, the one that it is a copy, a load or a part of.
    roots: Vec<Value>,
    /// The Swift variables, each with the instruction that declares it.
    pub(crate) variables: FxHashMap<Value, (Symbol, InstId)>,
    unknowns: Cell<Unknowns>,
    rules: Cell<Rules>,
}

/// Which rules apply where Swift 6.2 is known to let a race through.
#[derive(Clone, Copy, PartialEq)]
enum Rules {
    /// The function has shown no such place.
    Either,
    Compiler,
    Strict,
}

/// What is made of a type or a callee whose declaration is missing.
#[derive(Clone, Copy, PartialEq)]
enum Unknowns {
    NoneMet,
    /// They count as harmless, so that none ever causes an error.
    Met,
    TheWorst,
}

impl<'a, 'd> Context<'a, 'd> {
    pub(crate) fn new(input: Input<'a, 'd>, body: &'a Body, cfg: &'a Cfg) -> Context<'a, 'd> {
        let order = cfg.reverse_postorder().into_iter().flat_map(|block| body.block_insts(block)).collect();
        let roots = (0..body.value_count()).map(Value::from_index).collect();
        let mut cx = Context {
            input,
            body,
            cfg,
            order,
            roots,
            variables: FxHashMap::default(),
            unknowns: Cell::new(Unknowns::NoneMet),
            rules: Cell::new(Rules::Either),
        };
        for &id in &cx.order {
            let inst = &body[id];
            if let Some(source) = cx.aliased(inst) {
                let root = cx.root(source);
                body.results(id).for_each(|result| cx.roots[result.index()] = root);
            }
            if let Some(name) = inst.variable().and_then(|variable| variable.name)
                && let Some(value) = body.result(id).or(inst.operand(0))
                && !(name.starts_with('$') && name.contains(char::is_alphabetic))
            {
                let is_storage = cx.ty(value).is_some_and(Ty::is_address) && cx.is_box(cx.root(value));
                cx.variables.entry(if is_storage { cx.root(value) } else { value }).or_insert((name, id));
            }
        }
        cx
    }

    /// The operand that the instruction's results are other names for, or parts of.
    pub(crate) fn aliased(&self, inst: &Inst) -> Option<Value> {
        match inst.op {
            Opcode::StoreBorrow => inst.operand(1),
            // A `let` is a value of its own: it keeps its region when the `var` that it was read from changes.
            _ if inst.has(AttrKind::VarDecl) => inst.operand(0).filter(|&source| self.is_box(source)),
            op => inst.operand(0).filter(|_| op.info().region == Region::Alias),
        }
    }

    pub(crate) fn root(&self, value: Value) -> Value {
        self.roots[value.index()]
    }

    pub(crate) fn ty(&self, value: Value) -> Option<Ty> {
        self.input.values.ty(value)
    }

    pub(crate) fn is_address(&self, value: Value) -> bool {
        self.ty(value).is_some_and(Ty::is_address)
    }

    pub(crate) fn is_box(&self, value: Value) -> bool {
        self.ty(value).is_some_and(|ty| matches!(ty.kind(), TyKind::Box { .. }))
    }

    /// The type of what a box holds, or of any other value itself.
    pub(crate) fn content_type(&self, value: Value) -> Option<Ty> {
        let ty = self.ty(value)?;
        if self.is_box(value) { self.input.types.box_field(ty, 0) } else { Some(ty) }
    }

    pub(crate) fn is_capture(&self, value: Value) -> bool {
        matches!(self.body[value], ValueDef::Argument { attrs, .. } if attrs.has(TypeAttrKind::ClosureCapture))
    }

    /// Whether the value is reached through a `begin_access`, as a `var` and its parts are.
    pub(crate) fn is_in_access(&self, value: Value) -> bool {
        let is_access = |value| self.body.definition(value).is_some_and(|inst| inst.op == Opcode::BeginAccess);
        self.trace(value, |inst| self.aliased(inst)).any(is_access)
    }

    pub(crate) fn is_existential_payload(&self, address: Value) -> bool {
        self.body.definition(address).is_some_and(|inst| inst.op == Opcode::InitExistentialAddr)
    }

    pub(crate) fn is_non_sendable(&self, ty: Option<Ty>) -> bool {
        if ty.is_some_and(|ty| self.is_isolated_metatype(ty.object().optional_payload().unwrap_or(ty))) {
            return true;
        }
        match ty.map(|ty| self.input.types.sendability(ty)) {
            Some(Sendability::NotSendable(_)) => true,
            Some(Sendability::Sendable) => false,
            Some(Sendability::Unknown) | None => self.fears_unknown(),
        }
    }

    /// Whether it is a metatype that may carry a conformance that is isolated to an actor (SE-0470).
    pub(crate) fn is_isolated_metatype(&self, ty: Ty) -> bool {
        matches!(ty.object().kind(), TyKind::Metatype { .. } | TyKind::ExistentialMetatype { .. })
            && self.input.types.may_have_isolated_conformance(ty.object())
    }

    /// Whether any call says where its callee runs, as only hand-written SIL does.
    pub(crate) fn states_crossings(&self) -> bool {
        self.body.insts().any(|id| self.body[id].has(AttrKind::CalleeIsolation))
    }

    /// Whether the function is the top-level code of a Swift file.
    pub(crate) fn is_script(&self) -> bool {
        is_top_level_code(self.input.function.header.name) && !self.states_crossings()
    }

    /// Whether to see a race that Swift 6.2 misses. Ask only where the answer matters, since asking costs a second run.
    pub(crate) fn is_strict(&self) -> bool {
        if self.rules.get() == Rules::Either {
            self.rules.set(Rules::Compiler);
        }
        self.rules.get() == Rules::Strict
    }

    /// Switches to the strict rules, and says whether the run so far has met a place where they differ.
    pub(crate) fn become_strict(&self) -> bool {
        self.rules.replace(Rules::Strict) == Rules::Compiler
    }

    /// Whether to assume the worst of something unknown.
    pub(crate) fn fears_unknown(&self) -> bool {
        if self.unknowns.get() == Unknowns::NoneMet {
            self.unknowns.set(Unknowns::Met);
        }
        self.unknowns.get() == Unknowns::TheWorst
    }

    /// Switches to fearing what is unknown, and says whether the runs so far have met any such thing.
    pub(crate) fn assume_the_worst(&self) -> bool {
        self.unknowns.replace(Unknowns::TheWorst) == Unknowns::Met
    }

    /// The value, the one that `step` finds behind its instruction, and so on.
    pub(crate) fn trace(&self, value: Value, step: impl Fn(&Inst) -> Option<Value>) -> impl Iterator<Item = Value> {
        // The bound ends the cycles that a function with errors can have.
        std::iter::successors(Some(value), move |&value| step(self.body.definition(value)?)).take(MAX_TRACE)
    }

    /// What a function value was made from, through copies and conversions.
    pub(crate) fn function_source(&self, value: Value) -> Value {
        let step =
            |inst: &Inst| inst.operand(0).filter(|_| inst.op.keeps_variable() || inst.op.is_function_conversion());
        self.trace(value, step).last().unwrap_or(value)
    }

    /// Whether the instruction is a `partial_apply` that only adapts a function to another calling convention.
    pub(crate) fn is_thunk(&self, closure: &Inst) -> bool {
        let header = || self.input.module.header(self.callee_name(closure)?);
        closure.op == Opcode::PartialApply && header().is_some_and(|it| it.attrs.has(AttrKind::ReabstractionThunk))
    }

    /// Whether the value is a function whose type has this attribute.
    pub(crate) fn is_function_with(&self, value: Value, attr: TypeAttrKind) -> bool {
        self.ty(value).and_then(Ty::as_function).is_some_and(|ty| ty.attrs.has(attr))
    }

    /// The function that a call names directly.
    pub(crate) fn callee_name(&self, call: &Inst) -> Option<Symbol> {
        let callee = self.body.definition(self.function_source(call.operand(0)?))?;
        callee.symbol().filter(|_| callee.op != Opcode::GlobalAddr)
    }

    /// Whether the call reads or writes a property or a subscript.
    pub(crate) fn calls_accessor(&self, call: &Inst) -> bool {
        match self.looked_up(call).and_then(Member::accessor) {
            Some(kind) => ACCESSORS.iter().any(|it| kind.starts_with(it)),
            None => self.callee_name(call).is_some_and(|name| entity_of(EntityKind::Accessor, name).is_some()),
        }
    }

    /// The method that a call finds by dynamic dispatch.
    pub(crate) fn looked_up(&self, call: &Inst) -> Option<Member> {
        self.body.definition(call.operand(0)?).filter(|inst| inst.op.dispatch().is_some())?.member()
    }

    /// The entry block's arguments, each with its parameter or indirect result.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = (Value, Param)> + use<'a, 'd> {
        let declared = self.input.function.header.function_type().into_iter().flat_map(FunctionType::arguments);
        self.body[self.body.entry()].args.iter().copied().zip(declared)
    }
}

/// A call's arguments, each with its parameter or indirect result. Those of a `partial_apply` are the last ones.
pub(crate) fn arguments(call: &Inst) -> impl Iterator<Item = (Value, Param)> {
    let declared = || call.callee_type().into_iter().flat_map(FunctionType::arguments);
    let unbound = declared().count().saturating_sub(call.operands.len().saturating_sub(1));
    call.values().skip(1).zip(declared().skip(unbound))
}

/// Whether the callee fills this argument in.
pub(crate) fn is_result(param: Param) -> bool {
    param.convention() == Convention::Out
}

pub(crate) fn is_sending(param: Param) -> bool {
    param.attrs.has(TypeAttrKind::Sending)
}
