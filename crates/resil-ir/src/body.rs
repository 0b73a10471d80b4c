//! A function's blocks, instructions and values.
//!
//! Ids stay valid through edits: an instruction that is removed is only unlinked from its block.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use la_arena::{Arena, Idx, RawIdx};
use smallvec::SmallVec;

use crate::attr::TypeAttr;
use crate::inst::Inst;
use crate::intern::List;
use crate::position::{Lineage, Position};
use crate::ty::Ty;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $target:ty, $arena:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(Idx<$target>);

        impl $name {
            /// A dense index, for side tables.
            #[inline]
            pub fn index(self) -> usize {
                self.0.into_raw().into_u32() as usize
            }

            pub const fn from_index(index: usize) -> Self {
                $name(Idx::from_raw(RawIdx::from_u32(index as u32)))
            }
        }

        impl Index<$name> for Body {
            type Output = $target;

            #[inline]
            fn index(&self, id: $name) -> &$target {
                &self.$arena[id.0]
            }
        }

        impl IndexMut<$name> for Body {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut $target {
                &mut self.$arena[id.0]
            }
        }
    };
}

id!(BlockId, Block, blocks);
id!(InstId, Inst, insts);
id!(
    /// An SSA value.
    Value, ValueDef, values
);

const NO_INST: InstId = InstId::from_index(u32::MAX as usize);
const NO_POSITION: Position = Position { frame: 0, index: u32::MAX };
const NO_BLOCK: BlockId = BlockId::from_index(u32::MAX as usize);

fn present(inst: InstId) -> Option<InstId> {
    (inst != NO_INST).then_some(inst)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub args: SmallVec<[Value; 4]>,
    first: InstId,
    last: InstId,
    is_removed: bool,
}

/// A change to the order of the blocks. They are logged, so that none has to shift the blocks after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LayoutEdit {
    Insert { block: BlockId, after: BlockId },
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueDef {
    Result(InstId),
    Argument {
        block: BlockId,
        ty: Ty,
        attrs: List<TypeAttr>,
    },
    Undef(Option<Ty>),
    /// A name that nothing defines, in a function with errors.
    Missing,
}

impl ValueDef {
    /// Applies `map` to the type that the definition states, if it does.
    pub fn map_type(&mut self, map: &mut dyn FnMut(Ty) -> Ty) {
        if let ValueDef::Argument { ty, .. } | ValueDef::Undef(Some(ty)) = self {
            *ty = map(*ty);
        }
    }
}

/// Where an instruction stands, and what it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Placement {
    block: BlockId,
    previous: InstId,
    next: InstId,
    origin: Position,
    first_result: u32,
    result_count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    blocks: Arena<Block>,
    insts: Arena<Inst>,
    placements: Vec<Placement>,
    values: Arena<ValueDef>,
    /// The blocks in the order of the text. The first is the entry.
    ///
    /// An editor brings this up to date only when it finishes. [`Body::blocks`] is always right.
    layout: Vec<BlockId>,
    layout_edits: Vec<LayoutEdit>,
    pub archetype_count: u32,
    /// Whether its archetypes are written as numbers. A compiler reads either those or UUIDs, so new ones must match.
    pub has_numbered_archetypes: bool,
    pub lineage: Lineage,
}

fn copy_arena<T: Clone>(arena: &Arena<T>, capacity: usize) -> Arena<T> {
    let mut copy = Arena::with_capacity(capacity);
    let _ = copy.alloc_many(arena.values().cloned());
    copy
}

impl Body {
    pub fn with_capacity(insts: usize) -> Body {
        Body {
            insts: Arena::with_capacity(insts),
            placements: Vec::with_capacity(insts),
            values: Arena::with_capacity(insts),
            ..Body::default()
        }
    }

    /// A plain clone is full, so its first new instruction would copy it all again, to twice the size.
    pub(crate) fn clone_with_room(&self) -> Body {
        let with_room = |count: usize| count + count / 4 + 8;
        let mut placements = Vec::with_capacity(with_room(self.inst_count()));
        placements.extend_from_slice(&self.placements);
        Body {
            blocks: self.blocks.clone(),
            insts: copy_arena(&self.insts, with_room(self.inst_count())),
            placements,
            values: copy_arena(&self.values, with_room(self.value_count())),
            layout: self.layout.clone(),
            layout_edits: self.layout_edits.clone(),
            lineage: self.lineage.clone(),
            ..*self
        }
    }

    pub fn entry(&self) -> BlockId {
        self.layout[0]
    }

    /// The blocks in the order of the text.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + '_ {
        let order = if self.layout_edits.is_empty() {
            Cow::Borrowed(self.layout.as_slice())
        } else {
            Cow::Owned(self.edited_layout())
        };
        (0..order.len()).map(move |position| order[position])
    }

    /// Puts a new block last in the text. Under an editor, use [`Editor::insert_block_after`](crate::Editor).
    pub fn append_block(&mut self, block: BlockId) {
        debug_assert!(self.layout_edits.is_empty(), "an editor is at work");
        self.layout.push(block);
    }

    /// `order` must have the same blocks, and the same one first.
    pub fn reorder_blocks(&mut self, order: Vec<BlockId>) {
        debug_assert!(self.layout_edits.is_empty() && order.len() == self.layout.len() && order[0] == self.entry());
        self.layout = order;
    }

    /// Replays the edits on a linked list.
    fn edited_layout(&self) -> Vec<BlockId> {
        let mut next = vec![None; self.block_count()];
        for pair in self.layout.windows(2) {
            next[pair[0].index()] = Some(pair[1]);
        }
        for &edit in &self.layout_edits {
            if let LayoutEdit::Insert { block, after } = edit {
                next[block.index()] = next[after.index()].replace(block);
            }
        }
        let all = std::iter::successors(Some(self.entry()), |block| next[block.index()]);
        all.filter(|&block| !self.is_removed(block)).collect()
    }

    pub(crate) fn insert_block_after(&mut self, after: BlockId) -> BlockId {
        let block = self.new_block();
        self.layout_edits.push(LayoutEdit::Insert { block, after });
        block
    }

    pub(crate) fn remove_block(&mut self, block: BlockId) {
        self[block].is_removed = true;
        self.layout_edits.push(LayoutEdit::Remove);
    }

    pub(crate) fn apply_layout_edits(&mut self) {
        if !self.layout_edits.is_empty() {
            self.layout = self.edited_layout();
            self.layout_edits = Vec::new();
        }
    }

    /// Whether an editor has removed the block, or merged it into another.
    pub fn is_removed(&self, block: BlockId) -> bool {
        self[block].is_removed
    }

    /// One more than the largest block index.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// One more than the largest instruction index. Removed instructions count.
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// One more than the largest value index.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn first_inst(&self, block: BlockId) -> Option<InstId> {
        present(self[block].first)
    }

    /// The block's terminator, if it is well formed.
    pub fn last_inst(&self, block: BlockId) -> Option<InstId> {
        present(self[block].last)
    }

    pub fn next_inst(&self, inst: InstId) -> Option<InstId> {
        present(self.placements[inst.index()].next)
    }

    pub fn previous_inst(&self, inst: InstId) -> Option<InstId> {
        present(self.placements[inst.index()].previous)
    }

    pub fn block_insts(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    pub fn block_insts_reversed(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        std::iter::successors(self.last_inst(block), |&inst| self.previous_inst(inst))
    }

    /// Every instruction, in the order of the text.
    pub fn insts(&self) -> impl Iterator<Item = InstId> + '_ {
        let (mut blocks, mut next) = (self.blocks(), NO_INST);
        std::iter::from_fn(move || {
            while next == NO_INST {
                next = self[blocks.next()?].first;
            }
            let following = self.placements[next.index()].next;
            Some(std::mem::replace(&mut next, following))
        })
    }

    /// Every instruction, in no order. That is quicker, since it follows no links.
    pub fn unordered_insts(&self) -> impl Iterator<Item = (InstId, &Inst)> {
        let attached = self.insts.iter().zip(&self.placements).filter(|(_, placement)| placement.block != NO_BLOCK);
        attached.map(|((id, inst), _)| (InstId(id), inst))
    }

    /// Whether any value, in use or not, is an `undef` whose type is not stated.
    pub fn has_untyped_undef(&self) -> bool {
        self.values.values().any(|value| matches!(value, ValueDef::Undef(None)))
    }

    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        self.last_inst(block).into_iter().flat_map(|last| self[last].targets()).map(|target| target.block)
    }

    pub fn is_attached(&self, inst: InstId) -> bool {
        self.placements[inst.index()].block != NO_BLOCK
    }

    /// The block of an attached instruction.
    pub fn block_of(&self, inst: InstId) -> BlockId {
        self.placements[inst.index()].block
    }

    /// The instruction in the source text whose position this one has.
    pub fn origin(&self, inst: InstId) -> Option<Position> {
        let origin = self.placements[inst.index()].origin;
        (origin != NO_POSITION).then_some(origin)
    }

    pub fn set_origin(&mut self, inst: InstId, origin: Option<Position>) {
        self.placements[inst.index()].origin = origin.unwrap_or(NO_POSITION);
    }

    #[inline]
    pub fn results(&self, inst: InstId) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        let Placement { first_result, result_count, .. } = self.placements[inst.index()];
        (first_result..first_result + result_count).map(|index| Value::from_index(index as usize))
    }

    /// The first result.
    pub fn result(&self, inst: InstId) -> Option<Value> {
        self.results(inst).next()
    }

    /// Which of its instruction's results, or of its block's arguments, a value is.
    pub fn position(&self, value: Value) -> Option<usize> {
        match self[value] {
            ValueDef::Result(inst) => Some(value.index() - self.placements[inst.index()].first_result as usize),
            ValueDef::Argument { block, .. } => self[block].args.iter().position(|&arg| arg == value),
            ValueDef::Undef(_) | ValueDef::Missing => None,
        }
    }

    pub fn defining_inst(&self, value: Value) -> Option<InstId> {
        match self[value] {
            ValueDef::Result(inst) => Some(inst),
            _ => None,
        }
    }

    /// The instruction that defines a value, by reference.
    pub fn definition(&self, value: Value) -> Option<&Inst> {
        self.defining_inst(value).map(|inst| &self[inst])
    }

    pub fn defining_block(&self, value: Value) -> Option<BlockId> {
        match self[value] {
            ValueDef::Result(inst) => self.is_attached(inst).then(|| self.block_of(inst)),
            ValueDef::Argument { block, .. } => Some(block),
            ValueDef::Undef(_) | ValueDef::Missing => None,
        }
    }

    /// A new block, not yet in the layout.
    pub fn new_block(&mut self) -> BlockId {
        BlockId(self.blocks.alloc(Block { args: SmallVec::new(), first: NO_INST, last: NO_INST, is_removed: false }))
    }

    pub fn new_value(&mut self, def: ValueDef) -> Value {
        Value(self.values.alloc(def))
    }

    pub fn push_argument(&mut self, block: BlockId, ty: Ty, attrs: List<TypeAttr>) -> Value {
        let value = self.new_value(ValueDef::Argument { block, ty, attrs });
        self[block].args.push(value);
        value
    }

    /// A new instruction, not yet in a block.
    #[inline]
    pub fn new_inst(&mut self, inst: Inst, result_count: usize, origin: Option<Position>) -> InstId {
        let id = InstId(self.insts.alloc(inst));
        self.placements.push(Placement {
            block: NO_BLOCK,
            previous: NO_INST,
            next: NO_INST,
            origin: origin.unwrap_or(NO_POSITION),
            first_result: self.values.len() as u32,
            result_count: result_count as u32,
        });
        for _ in 0..result_count {
            self.values.alloc(ValueDef::Result(id));
        }
        id
    }

    /// Links a detached instruction into `block`, in front of `next` or else at the end.
    #[inline]
    pub fn attach(&mut self, inst: InstId, block: BlockId, next: Option<InstId>) {
        let previous = next.map_or(self[block].last, |next| self.placements[next.index()].previous);
        let placement = &mut self.placements[inst.index()];
        (placement.block, placement.previous, placement.next) = (block, previous, next.unwrap_or(NO_INST));
        self.link(block, previous, inst);
        self.link(block, inst, next.unwrap_or(NO_INST));
    }

    /// What has been removed must not make two bodies differ.
    pub(crate) fn blank_removed_insts(&mut self) {
        for ((_, inst), placement) in self.insts.iter_mut().zip(&self.placements) {
            if placement.block == NO_BLOCK {
                *inst = Inst::unreachable();
            }
        }
    }

    pub fn detach(&mut self, inst: InstId) {
        debug_assert!(self.is_attached(inst), "{inst:?} is in no block");
        let Placement { block, previous, next, .. } = self.placements[inst.index()];
        self.link(block, previous, next);
        self.placements[inst.index()].block = NO_BLOCK;
    }

    #[inline]
    fn link(&mut self, block: BlockId, previous: InstId, next: InstId) {
        match present(previous) {
            Some(previous) => self.placements[previous.index()].next = next,
            None => self[block].first = next,
        }
        match present(next) {
            Some(next) => self.placements[next.index()].previous = previous,
            None => self[block].last = previous,
        }
    }
}
