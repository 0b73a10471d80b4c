//! Whether a function can be inlined at all, and what its code costs.

use std::sync::Arc;

use resil_analysis::Cfg;
use resil_ir::ty::Contents;
use resil_ir::{AttrKind, Body, Function, Header, Inst, Opcode, Ownership, Symbol, Traits, TypeAttrKind, ValueDef};
use resil_types::Types;

use crate::import::own_definition;
use crate::local::{has_known_control_flow, is_kept_unoptimized};
use crate::lower_ownership::lower_ownership;
use crate::overloads::check_foreign_body;
use crate::stack_nesting::is_unusual_allocation;
use crate::{Declined, Program};

const NO_BODY: Declined = "declined: the callee has no body in the file";
const NEEDS_CALL: Declined = "declined: the callee's convention needs a call";

/// Code on the way to a trap counts this many times less.
const COLD_DISCOUNT: usize = 8;

pub(super) struct Callee {
    /// In the caller's form, with or without OSSA.
    pub(super) function: Arc<Function>,
    /// About how many machine instructions it takes.
    pub(super) cost: usize,
    /// How many instructions of SIL it has.
    pub(super) size: usize,
    pub(super) has_unusual_allocation: bool,
}

impl Callee {
    pub(super) fn new(name: Symbol, caller: &Header, program: &dyn Program) -> Result<Callee, Declined> {
        check_header(&own_definition(name, program).ok_or(NO_BODY)?, caller)?;
        check_foreign_body(name, program)?;
        let mut function = program.function(name).ok_or(NO_BODY)?.function;
        let body = function.body.as_ref().ok_or(NO_BODY)?;
        if function.has_errors || !has_known_control_flow(body) {
            return Err("declined: the callee cannot be read in full");
        }
        check_body(&function.header, body)?;
        let (cost, size) = (cost(body), body.insts().count());
        let has_unusual_allocation = body.insts().any(|inst| is_unusual_allocation(&body[inst]));
        match (function.header.is_ossa(), caller.is_ossa()) {
            (false, true) => return Err("declined: the caller is in OSSA and the callee is not"),
            (true, false) => {
                let types = Types::within(program.declarations(), &function);
                let body = lower_ownership(function.header, body.clone(), &types)?;
                function = Arc::new(Function { header: function.header, body: Some(body), has_errors: false });
            }
            _ => {}
        }
        Ok(Callee { function, cost, size, has_unusual_allocation })
    }

    pub(super) fn is_forced(&self) -> bool {
        let attrs = self.function.header.attrs;
        attrs.has(AttrKind::AlwaysInline) || attrs.has(AttrKind::Transparent)
    }
}

fn check_header(callee: &Header, caller: &Header) -> Result<(), Declined> {
    let ty = callee.function_type().ok_or(NO_BODY)?;
    // The library keeps this one whole only for the compiler's own rewrite of it.
    let is_marker = callee.semantics().any(|name| name == "array.getContiguousArrayStorageType");
    if callee.attrs.has(AttrKind::NoInline) && !is_marker || is_kept_unoptimized(callee) {
        return Err("declined: the callee must not be inlined");
    }
    if callee.attrs.has(AttrKind::DynamicallyReplaceable) {
        return Err("declined: the callee may be replaced at run time");
    }
    if caller.is_serialized() && !callee.is_serialized() {
        return Err("declined: the caller is serialized and the callee is not");
    }
    if !ty.generics.is_empty() {
        return Err("declined: the callee is generic");
    }
    // An asynchronous callee leaves its caller on another executor, and code after the call relies on the boundary.
    let is_other_coroutine = ty.is_coroutine() && !ty.attrs.has(TypeAttrKind::YieldOnce);
    if ty.is_asynchronous() || ty.is_foreign() || is_other_coroutine || ty.returns_borrow() {
        return Err(NEEDS_CALL);
    }
    Ok(())
}

fn check_body(header: &Header, body: &Body) -> Result<(), Declined> {
    let (mut returns, mut yields) = (0, 0);
    for inst in body.insts().map(|inst| &body[inst]) {
        returns += usize::from(inst.op == Opcode::Return);
        yields += usize::from(inst.op == Opcode::Yield);
        if is_bound_to_function(inst) {
            return Err("declined: an instruction must stay in its function");
        }
    }
    let is_coroutine = header.function_type().is_some_and(|ty| ty.is_coroutine());
    if returns > 1 || yields != usize::from(is_coroutine) {
        return Err("declined: the callee has several returns, or does not yield in one place");
    }
    for &argument in &body[body.entry()].args {
        if let ValueDef::Argument { attrs, .. } = body[argument]
            && Ownership::stated(attrs) == Ownership::Unowned
        {
            return Err(NEEDS_CALL);
        }
    }
    Ok(())
}

fn is_bound_to_function(inst: &Inst) -> bool {
    use Opcode::*;
    let mut needs_dynamic_self = false;
    for imm in inst.imms {
        imm.for_each_type(&mut |ty| needs_dynamic_self |= ty.contains(Contents::DYNAMIC_SELF));
    }
    needs_dynamic_self
        || inst.awaits_diagnostics()
        || matches!(inst.op, Unknown | PrevDynamicFunctionRef | DifferentiabilityWitnessFunction | SpecifyTest)
}

fn cost(body: &Body) -> usize {
    let is_cold = Cfg::new(body).dead_ends();
    let (mut hot, mut cold) = (0, 0);
    for block in body.blocks() {
        let cost: usize = body.block_insts(block).map(|inst| inst_cost(&body[inst])).sum();
        // A function that never returns is cold as a whole, which makes it no smaller.
        if is_cold[block.index()] && !is_cold[body.entry().index()] {
            cold += cost;
        } else {
            hot += cost;
        }
    }
    hot + cold / COLD_DISCOUNT
}

fn inst_cost(inst: &Inst) -> usize {
    use Opcode::*;
    match inst.op {
        BuiltinCall | CondFail | CondBr | SwitchEnum | SwitchEnumAddr | SwitchValue | Load | Store => 1,
        _ if inst.is(Traits::APPLY | Traits::ALLOCATES) => 3,
        _ if inst.is(Traits::WRITES | Traits::RETAINS | Traits::RELEASES) => 1,
        _ => 0,
    }
}
