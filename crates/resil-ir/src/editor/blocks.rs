//! Adds, splits, merges and removes blocks.

use super::owned;
use super::{Editor, Place};
use crate::body::{BlockId, InstId, Value, ValueDef};

impl Editor<'_> {
    /// A new, empty block that follows `previous` in the text.
    pub fn insert_block_after(&mut self, previous: BlockId) -> BlockId {
        debug_assert!(!self.is_removed(previous), "{previous:?} was removed");
        owned(&mut self.body).insert_block_after(previous)
    }

    /// Moves everything after `inst` into a new block, and returns that. The old block is left without a terminator.
    ///
    /// It costs what it moves, so a block that is split at many places is best split from its end.
    pub fn split_after(&mut self, inst: InstId) -> BlockId {
        let tail = self.insert_block_after(self.block_of(inst));
        while let Some(next) = self.next_inst(inst) {
            self.move_inst(next, Place::End(tail));
        }
        tail
    }

    /// Moves `inst` and everything after it into a new block, to which the old one then branches.
    pub fn split_before(&mut self, inst: InstId) -> BlockId {
        let tail = self.split_after(inst);
        self.at(Place::Before(inst)).branch(tail, &[]);
        self.move_inst(inst, Place::Start(tail));
        tail
    }

    /// If `block` ends in a `br` to a block that has no other predecessor, joins the two and returns true.
    pub fn merge_with_successor(&mut self, block: BlockId) -> bool {
        let Some(terminator) = self.last_inst(block) else { return false };
        let Some(edge) = self[terminator].as_branch().map(|branch| branch.edge()) else { return false };
        let successor = edge.block;
        if successor == block
            || successor == self.entry()
            || self.single_incoming_edge(successor).is_none()
            || edge.arguments.len() != self[successor].args.len()
        {
            return false;
        }
        for (index, argument) in self[successor].args.clone().into_iter().enumerate() {
            self.remove_borrowed_from(argument);
            self.replace_uses(argument, self[terminator].operands[index].value);
        }
        self.remove(terminator);
        while let Some(inst) = self.first_inst(successor) {
            self.move_inst(inst, Place::End(block));
        }
        self.remove_block(successor);
        true
    }

    /// Only a phi may have a `borrowed ... from`, so it goes when the phi does.
    pub fn remove_borrowed_from(&mut self, phi: Value) {
        for user in self.users(phi) {
            if self.is_attached(user) && self[user].as_borrowed().is_some_and(|borrowed| borrowed.phi() == phi) {
                self.replace(user, phi);
            }
        }
    }

    /// Joins each reachable block that ends in `br` with a successor that has no other predecessor.
    pub fn merge_straight_blocks(&mut self) {
        // The head of a chain comes first, so no instruction is moved twice.
        for block in self.reachable_blocks() {
            while self.merge_with_successor(block) {}
        }
    }

    /// Removes a block to which no other branches.
    pub fn remove_block(&mut self, block: BlockId) {
        self.remove_blocks(&[block]);
    }

    /// Removes blocks to which only each other branch. A use of their values that remains becomes `undef`.
    pub fn remove_blocks(&mut self, blocks: &[BlockId]) {
        // Listed here in every build, since their order depends on when that is done.
        if !blocks.is_empty() {
            self.incoming_lists();
        }
        let mut defined = Vec::new();
        for &block in blocks {
            debug_assert!(block != self.entry(), "the entry block cannot be removed");
            defined.extend_from_slice(&self[block].args);
            while let Some(inst) = self.first_inst(block) {
                defined.extend(self.results(inst));
                self.remove(inst);
            }
            owned(&mut self.body).remove_block(block);
        }
        // An unknown instruction may name a block without ending its own, and is then no predecessor.
        debug_assert!(
            blocks
                .iter()
                .flat_map(|block| self.incoming_lists().of(block.index()))
                .all(|(user, _)| self.next_inst(user).is_some()),
            "a removed block still has a predecessor"
        );
        for value in defined {
            if self.is_used(value) {
                let ty = match self[value] {
                    ValueDef::Argument { ty, .. } => Some(ty),
                    _ => self.uses(value).find_map(|(user, index)| self[user].operands[index].stated),
                };
                let undef = owned(&mut self.body).new_value(ValueDef::Undef(ty));
                self.replace_uses(value, undef);
            }
        }
    }

    /// Removes the blocks that no path from the entry reaches.
    pub fn remove_unreachable_blocks(&mut self) {
        let mut is_reachable = vec![false; self.block_count()];
        for block in self.reachable_blocks() {
            is_reachable[block.index()] = true;
        }
        let unreachable: Vec<BlockId> = self.blocks().filter(|block| !is_reachable[block.index()]).collect();
        self.remove_blocks(&unreachable);
    }

    /// Breadth first, so each block but the entry comes after one of its predecessors.
    fn reachable_blocks(&self) -> Vec<BlockId> {
        let mut is_seen = vec![false; self.block_count()];
        is_seen[self.entry().index()] = true;
        let mut reached = Vec::with_capacity(self.block_count());
        reached.push(self.entry());
        let mut visited = 0;
        while let Some(&block) = reached.get(visited) {
            visited += 1;
            for successor in self.successors(block) {
                if !is_seen[successor.index()] {
                    is_seen[successor.index()] = true;
                    reached.push(successor);
                }
            }
        }
        reached
    }
}
