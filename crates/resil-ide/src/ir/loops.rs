//! Loops, and how they nest.

use super::{Block, Function};

/// A natural loop: a header, and the blocks that it dominates and that lead back to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop<'a> {
    header: Block<'a>,
}

impl<'a> Function<'a> {
    /// Each loop comes before those inside it.
    pub fn loops(self) -> impl Iterator<Item = Loop<'a>> {
        let headers = self.entry().into_iter().flat_map(move |_| self.loop_forest().headers());
        headers.map(move |raw| Loop { header: self.block(raw) })
    }
}

impl<'a> Block<'a> {
    /// Whether it can run twice in one call. That takes in a cycle with two entries, which is no [`Loop`].
    pub fn is_in_loop(self) -> bool {
        if self.loop_depth() > 0 {
            return true;
        }
        !self.function.loop_forest().is_reducible()
            && self.is_reachable()
            && self.function.is_on_cycle()[self.raw.index()]
    }

    /// How many loops have it.
    pub fn loop_depth(self) -> usize {
        self.function.loop_forest().depth(self.raw)
    }

    /// The smallest loop that has it.
    pub fn innermost_loop(self) -> Option<Loop<'a>> {
        self.function.loop_forest().innermost(self.raw).map(|raw| Loop { header: self.function.block(raw) })
    }
}

impl<'a> Loop<'a> {
    /// The one block at which it is entered.
    pub fn header(self) -> Block<'a> {
        self.header
    }

    /// The next loop out.
    pub fn parent(self) -> Option<Loop<'a>> {
        let Block { function, raw } = self.header;
        function.loop_forest().parent(raw).map(|raw| Loop { header: function.block(raw) })
    }

    /// The header first. Those of the loops inside it count.
    pub fn blocks(self) -> impl Iterator<Item = Block<'a>> {
        let Block { function, raw } = self.header;
        function.loop_forest().blocks(raw).iter().map(move |&raw| function.block(raw))
    }

    /// Whether a block is one of [`Loop::blocks`].
    pub fn contains(self, block: Block<'a>) -> bool {
        let Block { function, raw } = self.header;
        block.function == function && function.loop_forest().contains(raw, block.raw)
    }
}
