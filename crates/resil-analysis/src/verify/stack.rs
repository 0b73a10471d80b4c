//! Stack allocations are freed in last-in, first-out order, and the stack is the same however a block is reached.

use resil_ir::{AttrKind, InstId, Opcode, Traits, TypeAttrKind, Value};

use super::Verifier;
use crate::{Finding, message};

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
        let allocated = |finding: Finding, value: Value| finding.note(value, message![value, " is allocated here"]);
        // A stack is named by its top. This holds each allocation's depth and the one below it.
        let mut below: Vec<Option<(u32, Option<Value>)>> = vec![None; body.value_count()];
        let mut on_entry = vec![None; body.block_count()];
        on_entry[body.entry().index()] = Some(None);
        // The dead ends that are entered with more than one stack. The compiler checks them against any one of those.
        let mut is_in_doubt = vec![false; body.block_count()];
        for &block in self.dominators.preorder() {
            if is_in_doubt[block.index()] {
                self.cfg.successors(block).iter().for_each(|next| is_in_doubt[next.index()] = true);
                continue;
            }
            let Some(mut top) = on_entry[block.index()] else { continue };
            let depth = |below: &[Option<(u32, _)>], top: Option<Value>| {
                top.and_then(|top| below[top.index()]).map_or(0, |(depth, _)| depth)
            };
            for id in body.block_insts(block) {
                if let Some(value) = self.allocation(id) {
                    below[value.index()] = Some((depth(&below, top) + 1, top));
                    top = Some(value);
                } else if body[id].is(Traits::FREES_STACK)
                    && let Some(value) = body[id].only_operand()
                    && let Some((_, next)) = below[value.index()]
                {
                    if top != Some(value) {
                        let mut stack = std::iter::successors(top, |top| below[top.index()]?.1);
                        let (message, culprit) = match top.filter(|_| stack.any(|held| held == value)) {
                            Some(top) => {
                                (message![value, " is freed before ", top, ", which was allocated after it"], top)
                            }
                            None => (message![value, " is already freed"], value),
                        };
                        return Some(allocated(Finding::error("stack-order", id, message), culprit));
                    }
                    top = next;
                } else if let Some(value) = top.filter(|_| body[id].is(Traits::EXITS)) {
                    let message = message![value, " is not freed before the function exits"];
                    return Some(allocated(Finding::error("stack-order", id, message), value));
                }
            }
            for &next in self.cfg.successors(block) {
                let other = *on_entry[next.index()].get_or_insert(top);
                if other != top && dead_ends[next.index()] {
                    is_in_doubt[next.index()] = true;
                } else if other != top {
                    let value = if depth(&below, top) > depth(&below, other) { top } else { other }?;
                    let message = message![value, " is on the stack on some paths into ", next, " but not on others"];
                    return Some(allocated(Finding::error("stack-order", body.last_inst(block)?, message), value));
                }
            }
        }
        None
    }
}
