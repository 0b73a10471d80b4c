//! One activation of a function.

use resil_ir::{Archetype, Inst, InstId, Opcode, Symbol, Ty, TyKind, Value, ValueDef};
use rustc_hash::FxHashMap;

use crate::program::Code;
use crate::trace::{Run, Stop, fault};
use crate::value::{Datum, ObjectId};

pub(super) struct Frame<'p> {
    pub(super) id: usize,
    pub(super) code: &'p Code,
    pub(super) next: InstId,
    /// `None` before a value's definition, and after the end of its lifetime.
    pub(super) values: Vec<Option<Datum>>,
    /// What must be freed in stack order.
    pub(super) stack: Vec<ObjectId>,
    pub(super) generic_arguments: FxHashMap<Symbol, Ty>,
    pub(super) opened: FxHashMap<Archetype, Ty>,
}

impl Frame<'_> {
    /// The operands that an instruction reads. Those that it only names need not be alive.
    pub(super) fn operands(&self, inst: &Inst) -> Run<Vec<Datum>> {
        let count = match inst.op {
            Opcode::DebugValue | Opcode::WitnessMethod | Opcode::DeallocStackRef => 0,
            Opcode::Borrowed | Opcode::BeginDeallocRef => 1,
            _ => inst.operands.len(),
        };
        inst.values().take(count).map(|value| self.get(value)).collect()
    }

    fn get(&self, value: Value) -> Run<Datum> {
        match &self.values[value.index()] {
            Some(datum) => Ok(datum.clone()),
            None if matches!(self.code.body[value], ValueDef::Undef(_)) => Ok(Datum::Undef),
            None => fault("a use of a value outside its lifetime"),
        }
    }

    /// The type with this activation's types in place of generic parameters and opened archetypes.
    pub(super) fn concrete(&self, ty: Ty) -> Ty {
        let bound = match ty.kind() {
            TyKind::Opened { id, .. } => self.opened.get(id),
            _ => ty.as_plain_name().and_then(|name| self.generic_arguments.get(&name)),
        };
        bound.copied().unwrap_or_else(|| ty.map_children(&mut |child| self.concrete(child)))
    }

    pub(super) fn substitutions(&self, inst: &Inst) -> Vec<Ty> {
        inst.substitutions().iter().map(|&ty| self.concrete(ty)).collect()
    }

    pub(super) fn pop_stack(&mut self, object: ObjectId) -> Run<()> {
        let top = self.stack.pop();
        if top == Some(object) { Ok(()) } else { fault("a deallocation out of stack order") }
    }

    /// Adds this frame's place to a message.
    pub(super) fn locate(&self, stop: Stop, inst: InstId) -> Stop {
        let body = &self.code.body;
        let block = body.block_of(inst);
        let place = format!(
            "\n  at `{}`, instruction {} of bb{} in @{}",
            body[inst].op.name(),
            body.block_insts(block).take_while(|&other| other != inst).count() + 1,
            body.blocks().take_while(|&other| other != block).count(),
            self.code.header.name,
        );
        match stop {
            Stop::Fault(message) => Stop::Fault(message + &place),
            Stop::Unsupported(what) => Stop::Unsupported(what + &place),
            Stop::Trap | Stop::Limit => stop,
        }
    }
}
