//! Whether a call changes reference counts by exactly what its conventions say.
//!
//! A merge destroys the second call's owned arguments and copies the first one's result. That stands in for a callee
//! which retains what it returns, or returns what it consumes. It does not for one that keeps a reference, as
//! `Unmanaged.passRetained` does, or that gives away one which it does not own. A summary of effects cannot tell these
//! apart, so the bodies are read.

use resil_analysis::ownership::parameter;
use resil_analysis::{Callees, Effects, LocalEffects, Summary};
use resil_ir::opcode::{Produces, Use};
use resil_ir::{
    AttrKind, Body, Convention, Function, FunctionType, Header, Inst, InstId, Opcode, Symbol, Traits, Value,
};
use resil_types::{LazyValueTypes, Types, ValueFacts};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Program;

/// How many instructions are read for one call.
const MAX_STEPS: usize = 1000;

/// For callees that are known not to write, release or allocate.
pub(super) fn are_balanced(callees: &[Symbol], program: &dyn Program) -> bool {
    let mut search = Search { program, steps: 0, seen: callees.iter().copied().collect(), worklist: callees.to_vec() };
    while let Some(name) = search.worklist.pop() {
        if search.check_function(name).is_none() {
            return false;
        }
    }
    true
}

/// Each of its checks gives `None` unless it proves the balance.
struct Search<'p> {
    program: &'p dyn Program,
    steps: usize,
    seen: FxHashSet<Symbol>,
    worklist: Vec<Symbol>,
}

impl Search<'_> {
    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_STEPS).then_some(())
    }

    fn check_function(&mut self, name: Symbol) -> Option<()> {
        let header = self.program.header(name)?;
        let ty = header.function_type()?;
        let (consumes, gives) = (consumes_argument(ty), gives_result(ty));
        if !consumes && !gives && !may_retain(&header) {
            return Some(());
        }
        let definition = self.program.function(name)?;
        let function = &*definition.function;
        match LocalEffects::trusted_body(function) {
            Some(body) if header.has_body && !header.attrs.has(AttrKind::ReadNone) => self.check_body(function, body),
            // Like the compiler, this takes the retains that a header states to be those of the result.
            _ => (gives && !consumes).then_some(()),
        }
    }

    fn check_body(&mut self, function: &Function, body: &Body) -> Option<()> {
        let types = Types::within(self.program.declarations(), function);
        for id in body.insts() {
            self.step()?;
            if body[id].is(Traits::APPLY) {
                let callees = Callees::abridged(body, id, &types, self.program.tables());
                if !callees.is_complete || callees.has_context || !callees.sets.is_empty() {
                    return None;
                }
                for callee in callees.functions {
                    if self.seen.insert(callee) {
                        self.worklist.push(callee);
                    }
                }
            } else if function.header.is_ossa() && evades_ownership(&body[id]) {
                return None;
            }
        }
        if function.header.is_ossa() {
            Some(())
        } else {
            self.check_counts(function.header.function_type()?, body, &types)
        }
    }

    /// Without OSSA, the counts are added up. They may change only in the blocks that every call runs once.
    fn check_counts(&mut self, ty: &FunctionType, body: &Body, types: &Types<'_>) -> Option<()> {
        let arguments = body[body.entry()].args.iter().zip(ty.arguments());
        let owned = arguments.filter(|(_, param)| param.convention().is_consumed());
        let mut changes: Vec<(Value, i32)> = owned.map(|(&argument, _)| (argument, 1)).collect();
        let returning: Vec<_> = body.insts().filter(|&id| body[id].op == Opcode::Return).collect();
        let &[exit] = returning.as_slice() else { return None };
        for id in body.insts() {
            let before = changes.len();
            add_changes(ty, body, id, &mut changes)?;
            if changes.len() > before && ![body.entry(), body.block_of(exit)].contains(&body.block_of(id)) {
                return None;
            }
        }
        let facts = LazyValueTypes::new(types, false);
        let mut counts = FxHashMap::<Value, i32>::default();
        while let Some((value, change)) = changes.pop() {
            self.step()?;
            if facts.ty(body, value).and_then(|ty| types.is_trivial(ty)) == Some(true) {
                continue;
            }
            match body.definition(value) {
                Some(inst) if holds_its_operands(inst) => changes.extend(inst.values().map(|part| (part, change))),
                _ => *counts.entry(value).or_default() += change,
            }
        }
        counts.values().all(|&count| count == 0).then_some(())
    }
}

fn consumes_argument(ty: &FunctionType) -> bool {
    ty.params.iter().any(|param| param.convention().is_consumed())
}

fn gives_result(ty: &FunctionType) -> bool {
    ty.normal_results().any(|result| matches!(result.convention(), Convention::Owned | Convention::Out))
}

fn may_retain(header: &Header) -> bool {
    let summary = Summary::stated(header);
    !header.is_pure && summary.arguments.iter().chain([&summary.global]).any(|it| it.contains(Effects::RETAINS))
}

/// Whether an instruction can make or lose a reference where the rules of OSSA do not see it.
fn evades_ownership(inst: &Inst) -> bool {
    match inst.op {
        Opcode::UncheckedOwnershipConversion | Opcode::UncheckedValueCast | Opcode::EndLifetime => true,
        Opcode::Store => !inst.has(AttrKind::Trivial),
        Opcode::Load => inst.has(AttrKind::Take),
        op => inst.is(Traits::RETAINS) && op.info().produces != Produces::Owned,
    }
}

/// Adds the references that an instruction gains or gives up. `None` if they are unknown.
fn add_changes(own: &FunctionType, body: &Body, id: InstId, changes: &mut Vec<(Value, i32)>) -> Option<()> {
    let inst = &body[id];
    match inst.op {
        Opcode::StrongRetain | Opcode::RetainValue => changes.push((inst.only_operand()?, 1)),
        Opcode::Return if gives_result(own) => changes.push((inst.only_operand()?, -1)),
        Opcode::Apply => {
            if gives_result(inst.callee_type()?) {
                changes.push((body.result(id)?, 1));
            }
            for (index, argument) in inst.values().enumerate() {
                match parameter(body, id, index).map(|param| param.convention()) {
                    Some(Convention::Owned) => changes.push((argument, -1)),
                    Some(Convention::In | Convention::Out) => return None,
                    _ => {}
                }
            }
        }
        _ if inst.is(Traits::APPLY | Traits::RETAINS | Traits::EXITS) && inst.op != Opcode::Return => return None,
        _ => {}
    }
    Some(())
}

/// Whether the result holds the same references as the operands together: an aggregate, a cast or an enum's payload.
fn holds_its_operands(inst: &Inst) -> bool {
    inst.op.info().uses == [Use::Forward] && inst.op.result_count() == Some(1) && inst.op != Opcode::UncheckedValueCast
}
