//! A basic block, and its place in the control flow.

use resil_ir::{Opcode, Symbol, Traits};

use super::{Function, Instruction, Value};

/// A basic block.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub(super) function: Function<'a>,
    pub(super) raw: resil_ir::BlockId,
}

/// Names a block of one function, through all the edits of a pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockId {
    pub(crate) function: Symbol,
    pub(crate) raw: resil_ir::BlockId,
}

impl<'a> Block<'a> {
    /// What a pass calls it.
    pub fn id(self) -> BlockId {
        BlockId { function: self.function.data.header.name, raw: self.raw }
    }

    /// The function that it is in.
    pub fn function(self) -> Function<'a> {
        self.function
    }

    /// In order.
    pub fn arguments(self) -> impl Iterator<Item = Value<'a>> {
        self.function.body()[self.raw].args.iter().map(move |&raw| self.function.value(raw))
    }

    /// In order, with the terminator.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'a>> {
        self.function.body().block_insts(self.raw).map(move |raw| self.function.instruction(raw))
    }

    /// `None` only in a function with errors, or in the middle of an edit.
    pub fn terminator(self) -> Option<Instruction<'a>> {
        let body = self.function.body();
        let may_terminate =
            |&last: &resil_ir::InstId| body[last].is(Traits::TERMINATOR) || body[last].op == Opcode::Unknown;
        body.last_inst(self.raw).filter(may_terminate).map(|raw| self.function.instruction(raw))
    }

    /// One for each edge, in the order in which the terminator names them.
    pub fn successors(self) -> impl Iterator<Item = Block<'a>> {
        self.function.body().successors(self.raw).map(move |raw| self.function.block(raw))
    }

    /// One for each edge.
    pub fn predecessors(self) -> impl Iterator<Item = Block<'a>> {
        self.function.cfg().predecessors(self.raw).iter().map(move |&raw| self.function.block(raw))
    }

    /// Whether a path leads here from the entry.
    pub fn is_reachable(self) -> bool {
        self.function.dominators().is_reachable(self.raw)
    }

    /// Whether every path from the entry to `other` goes through this block. A block dominates itself.
    pub fn dominates(self, other: Block<'a>) -> bool {
        self.function == other.function && self.function.dominators().dominates(self.raw, other.raw)
    }

    /// `None` for the entry, and for an unreachable block.
    pub fn immediate_dominator(self) -> Option<Block<'a>> {
        self.function.dominators().immediate_dominator(self.raw).map(|raw| self.function.block(raw))
    }

    /// Whether every path from `other` to an end, `unreachable` included, goes through this block, which may be `other`.
    pub fn post_dominates(self, other: Block<'a>) -> bool {
        self.function == other.function && self.function.post_dominators().post_dominates(self.raw, other.raw)
    }

    /// `None` if no other block post-dominates it.
    pub fn immediate_post_dominator(self) -> Option<Block<'a>> {
        self.function.post_dominators().immediate_post_dominator(self.raw).map(|raw| self.function.block(raw))
    }
}
