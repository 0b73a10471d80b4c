//! Puts deallocations back in stack order, by delaying each until those above it are done.
//!
//! ```text
//! %a = alloc_stack $A            %a = alloc_stack $A
//! %b = alloc_stack $B            %b = alloc_stack $B
//! dealloc_stack %a        =>     use %b
//! use %b                         dealloc_stack %b
//! dealloc_stack %b               dealloc_stack %a
//! ```
//!
//! Paths that meet have the same live allocations, each with the same ones below it, and so the same delayed ones. Only
//! where the function can no longer return may they differ. Nothing that was allocated before is freed there.

use resil_analysis::Cfg;
use resil_ir::{Inst, InstId, Opcode, Place, Traits, TypeAttrKind, Value};
use rustc_hash::FxHashMap;

use crate::rewriter::Rewriter;

/// An index into [`Stacks::entries`], or `None` for the empty stack. Equal stacks have the same one.
type Stack = Option<usize>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Entry {
    allocation: Value,
    /// The kind of instruction that is waiting to free it.
    delayed: Option<Opcode>,
    below: Stack,
}

#[derive(Default)]
struct Stacks {
    entries: Vec<Entry>,
    indices: FxHashMap<Entry, usize>,
}

impl Stacks {
    fn push(&mut self, entry: Entry) -> Stack {
        let index = *self.indices.entry(entry).or_insert(self.entries.len());
        if index == self.entries.len() {
            self.entries.push(entry);
        }
        Some(index)
    }

    /// The same stack, with `op` waiting to free the allocation. `None` if that is not on the stack.
    fn delay(&mut self, mut stack: Stack, allocation: Value, op: Opcode) -> Option<Stack> {
        let mut above = Vec::new();
        while self.entries[stack?].allocation != allocation {
            above.push(self.entries[stack?]);
            stack = self.entries[stack?].below;
        }
        stack = self.push(Entry { delayed: Some(op), ..self.entries[stack?] });
        for entry in above.into_iter().rev() {
            stack = self.push(Entry { below: stack, ..entry });
        }
        Some(stack)
    }
}

impl Rewriter<'_, '_> {
    pub(crate) fn restore_stack_order(&mut self) {
        let cfg = Cfg::new(&self.editor);
        let mut stacks = Stacks::default();
        let mut at_end: Vec<Option<Stack>> = vec![None; cfg.block_count()];
        for block in cfg.reverse_postorder() {
            let mut incoming = cfg.predecessors(block).iter().filter_map(|before| at_end[before.index()]);
            let first = incoming.next().flatten();
            let mut stack = if incoming.all(|other| other == first) { first } else { None };
            for inst in self.editor.block_insts(block).collect::<Vec<_>>() {
                if let Some(allocation) = self.allocation(inst) {
                    stack = stacks.push(Entry { allocation, delayed: None, below: stack });
                } else if self.editor[inst].is(Traits::FREES_STACK) {
                    stack = self.free(inst, stack, &mut stacks);
                }
            }
            at_end[block.index()] = Some(stack);
        }
    }

    /// Whether any allocation is of a kind that [`Self::restore_stack_order`] does not follow.
    pub(crate) fn has_unusual_allocation(&self) -> bool {
        self.editor.insts().any(|inst| is_unusual_allocation(&self.editor[inst]))
    }

    fn allocation(&self, id: InstId) -> Option<Value> {
        let inst = &self.editor[id];
        let is_allocation = inst.allocates_stack() || inst.is_stack_closure() && !self.is_ossa;
        self.editor.result(id).filter(|_| is_allocation)
    }

    /// Keeps or delays a deallocation, and returns the stack after it.
    fn free(&mut self, inst: InstId, stack: Stack, stacks: &mut Stacks) -> Stack {
        let Some(allocation) = self.editor[inst].only_operand() else { return stack };
        let Some(top) = stack.map(|top| stacks.entries[top]).filter(|top| top.allocation == allocation) else {
            let delayed = stacks.delay(stack, allocation, self.editor[inst].op);
            self.editor.remove(inst);
            return delayed.unwrap_or(stack);
        };
        let (mut stack, mut last) = (top.below, inst);
        while let Some(Entry { allocation, delayed: Some(op), below }) = stack.map(|top| stacks.entries[top]) {
            last = self.editor.insert(Place::After(last), Inst::new(op, &[allocation], &[]));
            stack = below;
        }
        stack
    }
}

/// Whether it takes part in stack order in a way that only the compiler's code generator knows, or in none.
pub(crate) fn is_unusual_allocation(inst: &Inst) -> bool {
    inst.is(Traits::STACK) && !inst.allocates_stack()
        || inst.op == Opcode::BeginApply && inst.callee_type().is_none_or(|ty| !ty.attrs.has(TypeAttrKind::YieldOnce))
        || inst.as_builtin().is_some_and(|call| call.builtin().op().allocates_stack())
}
