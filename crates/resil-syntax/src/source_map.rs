//! What a function's text says besides its meaning: offsets, names, `loc`s, scopes and UUIDs.

use resil_ir::tables::Loc;
use resil_ir::{Archetype, BlockId, InstId, Value};
use text_size::TextRange;

/// Ranges are relative to the item's text. A value's or block's name is the text in its range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    /// The item's `@name`.
    pub name: TextRange,
    pub(crate) insts: Vec<TextRange>,
    pub(crate) values: Vec<TextRange>,
    pub(crate) blocks: Vec<TextRange>,
    /// As long as the last instruction that has any needs it to be.
    pub(crate) debug_info: Vec<DebugInfo>,
    /// Where a variable is declared, if its instruction states that apart from its own position.
    pub(crate) variables: Vec<(InstId, DebugInfo)>,
    pub(crate) archetypes: Vec<Box<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebugInfo {
    pub loc: Option<Loc>,
    pub scope: Option<u32>,
}

impl SourceMap {
    pub fn inst(&self, inst: InstId) -> Option<TextRange> {
        self.insts.get(inst.index()).copied()
    }

    /// The last instruction that starts at or before an offset.
    pub fn inst_before(&self, offset: usize) -> Option<InstId> {
        self.insts.partition_point(|range| usize::from(range.start()) <= offset).checked_sub(1).map(InstId::from_index)
    }

    /// The `%name` that defines a value, if it has one.
    pub fn value(&self, value: Value) -> Option<TextRange> {
        self.values.get(value.index()).copied().filter(|range| !range.is_empty())
    }

    pub fn block(&self, block: BlockId) -> Option<TextRange> {
        self.blocks.get(block.index()).copied().filter(|range| !range.is_empty())
    }

    pub fn debug_info(&self, inst: InstId) -> DebugInfo {
        self.debug_info.get(inst.index()).copied().unwrap_or_default()
    }

    pub fn variable_declaration(&self, inst: InstId) -> Option<DebugInfo> {
        let index = self.variables.binary_search_by_key(&inst, |&(inst, _)| inst).ok()?;
        Some(self.variables[index].1)
    }

    /// How the text identifies an archetype: by a UUID in quotes, or by a number.
    pub fn archetype(&self, archetype: Archetype) -> Option<&str> {
        self.archetypes.get(archetype.0 as usize).map(|written| &**written)
    }
}
