//! Changes a body and keeps its use lists true.

use std::borrow::Cow;
use std::ops::Deref;

use smallvec::SmallVec;

use crate::body::{BlockId, Body, InstId, Value};
use crate::inst::Inst;
use crate::uses::Uses;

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
    uses: Uses,
}

impl Deref for Editor<'_> {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.body
    }
}

impl<'a> Editor<'a> {
    pub fn new(body: &'a Body) -> Self {
        Editor { uses: Uses::new(body), body: Cow::Borrowed(body) }
    }

    pub fn owning(body: Body) -> Self {
        Editor { uses: Uses::new(&body), body: Cow::Owned(body) }
    }

    /// The edited body, or `None` if a borrowed one was never changed.
    pub fn finish(self) -> Option<Body> {
        match self.body {
            Cow::Borrowed(_) => None,
            Cow::Owned(body) => Some(body),
        }
    }

    pub fn is_changed(&self) -> bool {
        matches!(self.body, Cow::Owned(_))
    }

    pub fn into_body(self) -> Body {
        self.body.into_owned()
    }

    /// The body, for changes that leave the operands of attached instructions alone.
    pub fn body_mut(&mut self) -> &mut Body {
        self.body.to_mut()
    }

    pub fn use_lists(&self) -> &Uses {
        &self.uses
    }

    /// Each user of `value`, with the index of the operand.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (InstId, usize)> + '_ {
        self.uses.of(&self.body, value)
    }

    pub fn users(&self, value: Value) -> SmallVec<[InstId; 8]> {
        self.uses(value).map(|(user, _)| user).collect()
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses(value).next().is_some()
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

    pub fn insert_with_results(&mut self, place: Place, inst: Inst, result_count: usize) -> InstId {
        let (block, next, neighbour) = match place {
            Place::Before(next) => (self.block_of(next), Some(next), Some(next)),
            Place::After(previous) => (self.block_of(previous), self.next_inst(previous), Some(previous)),
            Place::Start(block) => (block, self.first_inst(block), self.first_inst(block)),
            Place::End(block) => (block, None, self.last_inst(block)),
        };
        let body = self.body.to_mut();
        let id = body.new_inst(inst, result_count, neighbour.and_then(|neighbour| body.origin(neighbour)));
        body.attach(id, block, next);
        for (index, value) in body[id].values().enumerate() {
            self.uses.record(value, id, index);
        }
        id
    }

    pub fn remove(&mut self, inst: InstId) {
        self.body.to_mut().detach(inst);
    }

    /// Puts `new` in the place of `inst`, which keeps its id and its results.
    pub fn rewrite(&mut self, inst: InstId, new: Inst) {
        let old = std::mem::replace(&mut self.body.to_mut()[inst], new);
        for index in 0..self.body[inst].operands.len() {
            let value = self.body[inst].operands[index].value;
            if old.operand(index) != Some(value) {
                self.record_once(value, inst, index);
            }
        }
    }

    pub fn set_operand(&mut self, user: InstId, index: usize, value: Value) {
        if std::mem::replace(&mut self.body.to_mut()[user].operands[index].value, value) != value {
            self.record_once(value, user, index);
        }
    }

    /// An operand that returns to an earlier value revives its old entry, which must not be doubled.
    fn record_once(&mut self, value: Value, user: InstId, index: usize) {
        if !self.uses(value).any(|known| known == (user, index)) {
            self.uses.record(value, user, index);
        }
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        let uses: SmallVec<[(InstId, usize); 8]> = self.uses(old).collect();
        self.uses.forget(old);
        for (user, index) in uses {
            self.body.to_mut()[user].operands[index].value = new;
            self.uses.record(new, user, index);
        }
    }

    /// Replaces the result of `inst` by `value` everywhere, and removes `inst`.
    pub fn replace(&mut self, inst: InstId, value: Value) {
        if let Some(result) = self.result(inst) {
            self.replace_uses(result, value);
        }
        self.remove(inst);
    }

    /// A new, empty block that follows `previous` in the text.
    pub fn insert_block_after(&mut self, previous: BlockId) -> BlockId {
        let body = self.body.to_mut();
        let block = body.new_block();
        let index = body.layout.iter().rposition(|&known| known == previous).map_or(body.layout.len(), |at| at + 1);
        body.layout.insert(index, block);
        block
    }

    /// Moves everything after `inst` into a new block, and returns that.
    pub fn split_after(&mut self, inst: InstId) -> BlockId {
        let tail = self.insert_block_after(self.block_of(inst));
        let body = self.body.to_mut();
        while let Some(next) = body.next_inst(inst) {
            body.detach(next);
            body.attach(next, tail, None);
        }
        tail
    }
}
