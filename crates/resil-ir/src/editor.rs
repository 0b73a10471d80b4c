//! Changes a body, and keeps its use lists and predecessors true.
//!
//! An edit costs about the size of what it touches, never that of the function. This file edits instructions and
//! operands; `editor/blocks.rs` edits blocks, and `editor/edges.rs` edges and block arguments.

mod blocks;
mod edges;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Deref;

use smallvec::SmallVec;

pub use self::edges::Edge;
use crate::body::{BlockId, Body, InstId, Value, ValueDef};
use crate::inst::{Inst, Operand};
use crate::ty::Ty;
use crate::uses::{LazyUses, UserLists, Uses};

/// Where a new instruction goes. It takes its source position from its neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Before(InstId),
    After(InstId),
    Start(BlockId),
    End(BlockId),
}

/// A body under change. The original is copied at the first edit.
pub struct Editor<'a> {
    body: Cow<'a, Body>,
    /// Listed at the first question or edit.
    uses: OnceCell<Uses>,
    /// Those of the original body. They answer until the first edit.
    shared_uses: Option<&'a LazyUses>,
    /// The terminators that name each block. They are listed at the first question, since many passes ask none.
    incoming: OnceCell<UserLists>,
}

impl Deref for Editor<'_> {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.body
    }
}

impl<'a> Editor<'a> {
    pub fn new(body: &'a Body) -> Self {
        Editor::around(Cow::Borrowed(body), None)
    }

    /// `uses` must be for this body alone.
    pub fn sharing_uses(body: &'a Body, uses: &'a LazyUses) -> Self {
        Editor::around(Cow::Borrowed(body), Some(uses))
    }

    pub fn owning(body: Body) -> Self {
        Editor::around(Cow::Owned(body), None)
    }

    fn around(body: Cow<'a, Body>, shared_uses: Option<&'a LazyUses>) -> Self {
        Editor { body, uses: OnceCell::new(), shared_uses, incoming: OnceCell::new() }
    }

    /// The edited body, or `None` if a borrowed one was never changed.
    pub fn finish(self) -> Option<Body> {
        self.is_changed().then(|| self.into_body())
    }

    pub fn is_changed(&self) -> bool {
        matches!(self.body, Cow::Owned(_))
    }

    pub fn into_body(self) -> Body {
        let mut body = self.body.into_owned();
        body.apply_layout_edits();
        body.blank_removed_insts();
        body
    }

    /// The body, for changes that leave alone which values and blocks the attached instructions name.
    pub fn body_mut(&mut self) -> &mut Body {
        owned(&mut self.body)
    }

    pub fn use_lists(&self) -> &Uses {
        let lists = self.shared_uses.map_or(&self.uses, |shared| &shared.0);
        lists.get_or_init(|| Uses::new(&self.body))
    }

    /// Must be called before the body comes to name other values.
    fn use_lists_mut(&mut self) -> &mut UserLists {
        if let Some(shared) = self.shared_uses.take() {
            self.uses = shared.0.clone();
        }
        self.use_lists();
        &mut self.uses.get_mut().expect("they have just been listed").0
    }

    /// Each user of `value`, with the index of the operand.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (InstId, usize)> + '_ {
        self.use_lists().of(&self.body, value)
    }

    pub fn users(&self, value: Value) -> SmallVec<[InstId; 8]> {
        self.uses(value).map(|(user, _)| user).collect()
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses(value).next().is_some()
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.uses(value).take(2).count() == 1
    }

    pub fn undef(&mut self, ty: Ty) -> Value {
        owned(&mut self.body).new_value(ValueDef::Undef(Some(ty)))
    }

    /// Inserts an instruction that has a fixed number of results.
    pub fn insert(&mut self, place: Place, inst: Inst) -> InstId {
        let result_count = inst.op.result_count().unwrap_or(0);
        self.insert_with_results(place, inst, result_count)
    }

    /// Inserts an instruction that has one result, and returns that.
    pub fn insert_value(&mut self, place: Place, inst: Inst) -> Value {
        self.insert_with_results(place, inst, 1);
        Value::from_index(self.value_count() - 1)
    }

    pub fn insert_with_results(&mut self, place: Place, mut inst: Inst, result_count: usize) -> InstId {
        debug_assert!(inst.op.result_count().is_none_or(|count| count == result_count), "results of {:?}", inst.op);
        let neighbour = match place {
            Place::Before(neighbour) | Place::After(neighbour) => Some(neighbour),
            Place::Start(block) => self.first_inst(block),
            Place::End(block) => self.last_inst(block),
        };
        let origin = neighbour.and_then(|neighbour| self.origin(neighbour));
        let (block, next) = self.resolve(place);
        let id = InstId::from_index(self.inst_count());
        self.use_lists_mut().add(id, inst.values().map(Value::index));
        let body = owned(&mut self.body);
        for operand in &mut inst.operands {
            state_type_of_undef(operand, body);
        }
        body.new_inst(inst, result_count, origin);
        body.attach(id, block, next);
        if let Some(incoming) = self.incoming.get_mut() {
            incoming.add(id, target_keys(&body[id]));
        }
        id
    }

    /// The block of a place, and the instruction that follows it.
    fn resolve(&self, place: Place) -> (BlockId, Option<InstId>) {
        if let Place::Before(neighbour) | Place::After(neighbour) = place {
            debug_assert!(self.is_attached(neighbour), "{place:?} is beside a removed instruction");
        }
        let (block, next) = match place {
            Place::Before(next) => (self.block_of(next), Some(next)),
            Place::After(previous) => (self.block_of(previous), self.next_inst(previous)),
            Place::Start(block) => (block, self.first_inst(block)),
            Place::End(block) => (block, None),
        };
        debug_assert!(!self.is_removed(block), "{place:?} is in a removed block");
        (block, next)
    }

    /// Moves an instruction, which keeps its source position.
    pub fn move_inst(&mut self, inst: InstId, place: Place) {
        let (block, next) = self.resolve(place);
        if next != Some(inst) {
            let body = owned(&mut self.body);
            body.detach(inst);
            body.attach(inst, block, next);
        }
    }

    /// Removes an instruction. Whatever uses its results must be changed or removed too.
    pub fn remove(&mut self, inst: InstId) {
        self.use_lists_mut().remove(inst);
        owned(&mut self.body).detach(inst);
        if let Some(incoming) = self.incoming.get_mut() {
            incoming.remove(inst);
        }
    }

    /// Puts `new` in the place of `inst`, which keeps its id and its results.
    pub fn rewrite(&mut self, inst: InstId, mut new: Inst) {
        debug_assert!(self.is_attached(inst), "{inst:?} was removed");
        for operand in &mut new.operands {
            state_type_of_undef(operand, &self.body);
        }
        self.use_lists_mut().update(inst, &new.values().map(Value::index).collect::<SmallVec<[usize; 8]>>());
        if let Some(incoming) = self.incoming.get_mut() {
            incoming.update(inst, &target_keys(&new).collect::<SmallVec<[usize; 8]>>());
        }
        owned(&mut self.body)[inst] = new;
    }

    pub fn set_operand(&mut self, user: InstId, index: usize, value: Value) {
        debug_assert!(self.is_attached(user), "{user:?} was removed");
        let mut operand = Operand { value, ..self[user].operands[index] };
        state_type_of_undef(&mut operand, &self.body);
        self.use_lists_mut().set(user, index, value.index());
        owned(&mut self.body)[user].operands[index] = operand;
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        let uses: SmallVec<[(InstId, usize); 8]> = self.uses(old).collect();
        for (user, index) in uses {
            self.set_operand(user, index, new);
        }
    }

    /// Replaces the result of `inst` by `value` everywhere, and removes `inst`.
    pub fn replace(&mut self, inst: InstId, value: Value) {
        if let Some(result) = self.result(inst) {
            self.replace_uses(result, value);
        }
        self.remove(inst);
    }
}

#[inline]
fn owned<'b>(body: &'b mut Cow<'_, Body>) -> &'b mut Body {
    if let Cow::Borrowed(original) = body {
        *body = Cow::Owned(original.clone_with_room());
    }
    body.to_mut()
}

fn target_keys(inst: &Inst) -> impl Iterator<Item = usize> + use<> {
    inst.targets().map(|target| target.block.index())
}

/// An `undef` has no definition from which a reader of the text could tell its type.
fn state_type_of_undef(operand: &mut Operand, body: &Body) {
    if let ValueDef::Undef(ty) = body[operand.value] {
        operand.stated = operand.stated.or(ty);
    }
}
