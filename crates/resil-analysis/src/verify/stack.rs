//! Stack allocations are freed in last-in, first-out order, and the stack is the same however a block is reached.

use resil_ir::{AttrKind, InstId, Opcode, Traits, TypeAttrKind, Value};

use super::Verifier;
use crate::{Finding, Message, message};

impl Verifier<'_, '_> {
    /// Reports at most one fault, since the stack is unknown after it.
    pub(super) fn check_stack(&mut self, dead_ends: &[bool]) {
        let fault = self.stack_fault(dead_ends);
        self.findings.extend(fault);
    }

    /// The value that stands for what `id` puts on the stack, unless an unknown instruction may be what frees it.
    fn allocation(&self, id: InstId) -> Option<Value> {
        let inst = &self.body[id];
        let allocates = match inst.op {
            Opcode::PartialApply => !self.is_ossa && inst.is_stack_closure() && !inst.has(AttrKind::NonNested),
            Opcode::BeginApply => inst.callee_type()?.attrs.has(TypeAttrKind::YieldOnce2),
            _ => inst.allocates_stack(),
        };
        let value = self.body.results(id).next_back().filter(|_| allocates)?;
        self.uses.of(self.body, value).all(|(user, _)| self.body[user].op != Opcode::Unknown).then_some(value)
    }

    fn stack_fault(&self, dead_ends: &[bool]) -> Option<Finding> {
        let body = self.body;
        let mut stacks = Stacks(vec![None; body.value_count()]);
        let mut on_entry: Vec<Option<Top>> = vec![None; body.block_count()];
        on_entry[body.entry().index()] = Some(None);
        // The dead ends that are entered with more than one stack. The compiler checks them against any one of those.
        let mut is_in_doubt = vec![false; body.block_count()];
        for &block in self.dominators.preorder() {
            if is_in_doubt[block.index()] {
                self.cfg.successors(block).iter().for_each(|next| is_in_doubt[next.index()] = true);
                continue;
            }
            let Some(mut top) = on_entry[block.index()] else { continue };
            for id in body.block_insts(block) {
                if let Some(value) = self.allocation(id) {
                    top = stacks.push(top, value);
                } else if body[id].is(Traits::FREES_STACK)
                    && let Some(value) = body[id].only_operand()
                    && let Some(slot) = stacks.0[value.index()]
                {
                    if top != Some(value) {
                        return Some(stacks.freed_out_of_turn(id, value, top));
                    }
                    top = slot.below;
                } else if let Some(value) = top.filter(|_| body[id].is(Traits::EXITS)) {
                    return Some(fault(id, value, message![value, " is not freed before the function exits"]));
                }
            }
            for &next in self.cfg.successors(block) {
                let other = *on_entry[next.index()].get_or_insert(top);
                if other != top && dead_ends[next.index()] {
                    is_in_doubt[next.index()] = true;
                } else if other != top {
                    let value = if stacks.depth(top) > stacks.depth(other) { top } else { other }?;
                    let message = message![value, " is on the stack on some paths into ", next, " but not on others"];
                    return Some(fault(body.last_inst(block)?, value, message));
                }
            }
        }
        None
    }
}

/// A stack is named by its last allocation, if it has any.
type Top = Option<Value>;

/// By value, where each allocation lies.
struct Stacks(Vec<Option<Slot>>);

#[derive(Clone, Copy)]
struct Slot {
    depth: u32,
    below: Top,
}

impl Stacks {
    fn depth(&self, top: Top) -> u32 {
        top.and_then(|top| self.0[top.index()]).map_or(0, |slot| slot.depth)
    }

    fn push(&mut self, below: Top, value: Value) -> Top {
        self.0[value.index()] = Some(Slot { depth: self.depth(below) + 1, below });
        Some(value)
    }

    fn freed_out_of_turn(&self, dealloc: InstId, value: Value, top: Top) -> Finding {
        let is_on_stack = std::iter::successors(top, |top| self.0[top.index()]?.below).any(|held| held == value);
        match top {
            Some(top) if is_on_stack => {
                fault(dealloc, top, message![value, " is freed before ", top, ", which was allocated after it"])
            }
            _ => fault(dealloc, value, message![value, " is already freed"]),
        }
    }
}

fn fault(inst: InstId, allocation: Value, message: Message) -> Finding {
    Finding::error("stack-order", inst, message).note(allocation, message![allocation, " is allocated here"])
}
