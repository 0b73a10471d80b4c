//! A pass's edits to blocks, their arguments and the edges between them.

use resil_ir::{self as ir, Edge, InstId, List, Traits, Ty, TypeAttr, ValueDef};

use super::{PassContext, template};
use crate::ir::{BlockId, InstructionId, ValueId};

impl PassContext<'_> {
    /// Adds an empty block, which follows `previous` in the text. It needs a [terminator](PassContext::set_terminator).
    pub fn add_block(&mut self, previous: impl Into<BlockId>) -> BlockId {
        let previous = self.own_block(previous);
        let position = match self.editor.last_inst(previous) {
            Some(last) => self.editor.origin(last),
            None => self.block_positions.get(&previous).copied().flatten(),
        };
        let block = self.editor.insert_block_after(previous);
        self.block_positions.insert(block, position);
        self.block_id(block)
    }

    /// Ends a block with `text`, in place of any terminator that it has. It is read as by [`PassContext::insert`], and
    /// `bb0`, `bb1` and so on stand for `blocks`: `cond_br %0, bb0, bb1`.
    pub fn set_terminator(
        &mut self,
        block: impl Into<BlockId>,
        text: &str,
        values: &[ValueId],
        blocks: &[BlockId],
    ) -> InstructionId {
        let block = self.own_block(block);
        let old = self.terminator(block);
        let new = self.build(ir::Place::End(block), text, values, blocks);
        if let Some(old) = old {
            self.editor.remove(old);
        }
        self.instruction_id(new)
    }

    /// Gives a block a last argument, such as `$Int` or `@owned $Node`. Each branch to it must then pass one more value.
    pub fn add_argument(&mut self, block: impl Into<BlockId>, ty: &str) -> ValueId {
        let (block, (ty, attrs)) = (self.own_block(block), self.read_argument(ty));
        let argument = self.editor.body_mut().push_argument(block, ty, attrs);
        self.value_id(argument)
    }

    /// Erases a block's argument, and the operand that each branch passes to it.
    pub fn erase_argument(&mut self, argument: impl Into<ValueId>) {
        let argument = self.own_value(argument);
        self.editor.remove_argument(argument);
    }

    /// Moves an instruction and all after it to a new block, to which the old one then branches.
    pub fn split_before(&mut self, instruction: impl Into<InstructionId>) -> BlockId {
        let inst = self.own_instruction(instruction);
        let tail = self.editor.split_before(inst);
        self.block_id(tail)
    }

    /// Puts a new block on the edge to one of a block's [successors](crate::ir::Block::successors), counted from 0.
    pub fn split_edge(&mut self, from: impl Into<BlockId>, successor: usize) -> BlockId {
        let edge = self.edge(from, successor);
        let middle = self.editor.split_edge(edge);
        self.block_id(middle)
    }

    /// Makes such an edge lead to `target`. Only `br` and `cond_br` pass `arguments`.
    pub fn redirect_edge(
        &mut self,
        from: impl Into<BlockId>,
        successor: usize,
        target: impl Into<BlockId>,
        arguments: &[ValueId],
    ) {
        let (edge, target) = (self.edge(from, successor), self.own_block(target));
        let wanted = if self.editor.passes_operands(edge) { self.editor[target].args.len() } else { 0 };
        assert!(arguments.len() == wanted, "the edge is given {} values, and takes {wanted}", arguments.len());
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.own_value(argument)).collect();
        self.may_have_new_effects = true;
        self.editor.redirect_edge(edge, target, &arguments);
    }

    /// If a block ends in a `br` to one that has no other predecessor, joins the two and returns true.
    pub fn merge_with_successor(&mut self, block: impl Into<BlockId>) -> bool {
        let block = self.own_block(block);
        self.editor.merge_with_successor(block)
    }

    /// Erases the blocks that no path from the entry reaches.
    pub fn erase_unreachable_blocks(&mut self) {
        self.editor.remove_unreachable_blocks();
    }

    pub(super) fn terminator(&self, block: ir::BlockId) -> Option<InstId> {
        self.editor.last_inst(block).filter(|&last| self.editor[last].is(Traits::TERMINATOR))
    }

    fn edge(&self, from: impl Into<BlockId>, successor: usize) -> Edge {
        let edge = self.editor.outgoing_edges(self.own_block(from)).nth(successor);
        edge.unwrap_or_else(|| panic!("the block has no successor {successor}"))
    }

    /// Reads what follows the colon of a block argument.
    pub(super) fn read_argument(&self, text: &str) -> (Ty, List<TypeAttr>) {
        let known = self.editor.archetype_count;
        let template = template::argument(text, known);
        assert!(template.archetype_count <= known, "`{text}` has an archetype that no instruction has opened");
        match template[template.entry()].args.last().map(|&argument| template[argument]) {
            Some(ValueDef::Argument { ty, attrs, .. }) => (ty, attrs),
            _ => panic!("`{text}` is not a type"),
        }
    }

    pub(super) fn own_block(&self, block: impl Into<BlockId>) -> ir::BlockId {
        let BlockId { function, raw } = block.into();
        self.assert_own(function);
        assert!(!self.editor.is_removed(raw), "a block is named after it was erased");
        raw
    }

    fn block_id(&self, raw: ir::BlockId) -> BlockId {
        BlockId { function: self.header.name, raw }
    }
}
