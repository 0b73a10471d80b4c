//! A function under change, with the types of its values.

use resil_analysis::ownership::{UseKind, use_kind};
use resil_ir::{Body, Editor, Function, Header, Inst, InstId, Opcode, Ownership, Ty, Value};
use resil_types::{LazyValueTypes, Types, ValueFacts};
use rustc_hash::FxHashMap;

use crate::clone::map_types;
use crate::local::sort_blocks;
use crate::{Counts, Rewrite};

pub(crate) struct Rewriter<'r, 'd> {
    pub(crate) editor: Editor<'r>,
    pub(crate) types: &'r Types<'d>,
    pub(crate) facts: LazyValueTypes<'r, 'd>,
    pub(crate) header: Header,
    pub(crate) is_ossa: bool,
    pub(crate) counts: Counts,
    /// Instructions from this index on are new.
    first_new: usize,
    first_new_value: usize,
}

impl<'r, 'd> Rewriter<'r, 'd> {
    pub(crate) fn new(header: Header, editor: Editor<'r>, types: &'r Types<'d>) -> Self {
        let (is_ossa, first_new, first_new_value) = (header.is_ossa(), editor.inst_count(), editor.value_count());
        let facts = LazyValueTypes::new(types, is_ossa);
        Rewriter { editor, types, facts, header, is_ossa, counts: Counts::default(), first_new, first_new_value }
    }

    pub(crate) fn ty(&self, value: Value) -> Option<Ty> {
        self.facts.ty(&self.editor, value)
    }

    pub(crate) fn ownership(&self, value: Value) -> Option<Ownership> {
        if self.is_ossa { self.facts.ownership(&self.editor, value) } else { Some(Ownership::None) }
    }

    pub(crate) fn use_kind(&self, user: InstId, index: usize) -> UseKind {
        use_kind(&self.editor, self.editor.use_lists(), &self.facts, user, index)
    }

    /// The definition of `value`, if it is an instruction of this kind.
    pub(crate) fn defined_by(&self, value: Value, op: Opcode) -> Option<&Inst> {
        self.editor.definition(value).filter(|inst| inst.op == op)
    }

    /// Rewrites an instruction as another with the same operands, and keeps the types that are stated for them.
    pub(crate) fn change_operation(&mut self, id: InstId, new: Inst) {
        debug_assert!(new.values().eq(self.editor[id].values()), "the operands of {id:?} differ");
        let operands = self.editor[id].operands.clone();
        self.editor.rewrite(id, Inst { operands, ..new });
    }

    pub(crate) fn is_new(&self, inst: InstId) -> bool {
        inst.index() >= self.first_new
    }

    /// Removes the definition of `value` if it is an instruction of this kind that nothing uses.
    pub(crate) fn remove_if_unused(&mut self, value: Value, op: Opcode) {
        if let Some(inst) = self.editor.defining_inst(value)
            && self.editor[inst].op == op
            && self.editor.is_attached(inst)
            && !self.editor.is_used(value)
        {
            self.editor.remove(inst);
        }
    }

    /// The body of a function that is new as a whole.
    pub(crate) fn finish_body(mut self) -> Body {
        self.state_operand_types(&forward_references(&self.editor));
        let mut body = self.editor.into_body();
        let mut spellings = FxHashMap::default();
        map_types(&mut body, &mut |ty| *spellings.entry(ty).or_insert_with(|| self.types.readable(ty)));
        body
    }

    pub(crate) fn finish(mut self) -> Rewrite {
        self.complete();
        self.into_rewrite()
    }

    /// The same, with the blocks in an order in which definitions come before their uses.
    pub(crate) fn finish_in_order(mut self) -> Rewrite {
        let has_forward_reference = self.complete();
        let mut rewrite = self.into_rewrite();
        if has_forward_reference && let Some(Function { body: Some(body), .. }) = &mut rewrite.function {
            sort_blocks(body);
        }
        rewrite
    }

    /// Says whether the body has changed, and uses a value above its definition.
    fn complete(&mut self) -> bool {
        if !self.editor.is_changed() {
            return false;
        }
        self.update_borrowed_from(self.first_new_value);
        let forward = forward_references(&self.editor);
        self.state_operand_types(&forward);
        self.spell_new_types();
        !forward.is_empty()
    }

    fn into_rewrite(self) -> Rewrite {
        let function =
            self.editor.finish().map(|body| Function { header: self.header, body: Some(body), has_errors: false });
        Rewrite { function, counts: self.counts }
    }

    /// New code has canonical types, not all of which the compiler can read.
    fn spell_new_types(&mut self) {
        let mut spellings = FxHashMap::default();
        let mut spell = |ty| *spellings.entry(ty).or_insert_with(|| self.types.readable(ty));
        let body = self.editor.body_mut();
        for id in (self.first_new..body.inst_count()).map(InstId::from_index) {
            body[id].map_types(&mut spell);
        }
        for value in (self.first_new_value..body.value_count()).map(Value::from_index) {
            body[value].map_type(&mut spell);
        }
    }

    /// Swift 6.0 needs the type of every operand, and later versions that of a value which is defined further down.
    fn state_operand_types(&mut self, forward_references: &[(InstId, usize)]) {
        let mut untyped = self.new_operands_to_type();
        untyped.extend(forward_references);
        for (id, index) in untyped {
            let operand = self.editor[id].operands[index];
            let inferred = || self.ty(operand.value).map(|ty| self.types.readable(ty));
            let stated_elsewhere =
                || self.editor.uses(operand.value).find_map(|(user, at)| self.editor[user].operands[at].stated);
            let ty = operand.stated.or_else(inferred).or_else(stated_elsewhere);
            self.editor.body_mut()[id].operands[index].stated = ty;
        }
    }

    /// The operands of the new instructions, if the old ones state all their types.
    fn new_operands_to_type(&self) -> Vec<(InstId, usize)> {
        let body = &*self.editor;
        if body.inst_count() == self.first_new || !states_all_types(body, self.first_new) {
            return Vec::new();
        }
        let new = (self.first_new..body.inst_count()).map(InstId::from_index).filter(|&id| body.is_attached(id));
        new.flat_map(|id| (0..body[id].operands.len()).map(move |index| (id, index))).collect()
    }
}

/// The operands whose values are defined in a later block of the text.
pub(crate) fn forward_references(body: &Body) -> Vec<(InstId, usize)> {
    let mut found = Vec::new();
    if body.blocks().len() <= 2 || is_in_flow_order(body) {
        return found;
    }
    let mut is_above = vec![false; body.block_count()];
    for block in body.blocks() {
        is_above[block.index()] = true;
        for id in body.block_insts(block) {
            for (index, operand) in body[id].operands.iter().enumerate() {
                if body.defining_block(operand.value).is_some_and(|home| !is_above[home.index()]) {
                    found.push((id, index));
                }
            }
        }
    }
    found
}

/// Whether a path leads to each block through earlier ones alone. Its dominators are on that path, and so above it.
fn is_in_flow_order(body: &Body) -> bool {
    let mut is_reached = vec![false; body.block_count()];
    is_reached[body.entry().index()] = true;
    for block in body.blocks() {
        if !is_reached[block.index()] {
            return false;
        }
        for successor in body.successors(block) {
            is_reached[successor.index()] = true;
        }
    }
    true
}

/// Whether the original instructions are in the dialect that states a type even for the latest value.
fn states_all_types(body: &Body, first_new: usize) -> bool {
    (0..first_new).map(InstId::from_index).any(|id| {
        let is_earlier = |value: Value| body.defining_inst(value).is_some_and(|it| it < id);
        body[id].op != Opcode::InitExistentialRef
            && body[id].operands.iter().any(|operand| operand.stated.is_some() && is_earlier(operand.value))
    })
}
