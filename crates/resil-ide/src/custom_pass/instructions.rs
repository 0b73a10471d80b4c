//! A pass's edits to instructions and values.

use resil_ir::{self as ir, Imm, Inst, InstId, Symbol, Target, ValueDef};

use super::template::{self, Holes};
use super::{PassContext, well_formed};
use crate::ir::{BlockId, InstructionId, Type, ValueId};

/// Where an instruction goes. A new one takes its Swift position from its neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place(Anchor);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Anchor {
    Before(InstructionId),
    After(InstructionId),
    Start(BlockId),
    End(BlockId),
}

impl Place {
    /// Just before an instruction.
    pub fn before(instruction: impl Into<InstructionId>) -> Place {
        Place(Anchor::Before(instruction.into()))
    }

    /// Just after an instruction.
    pub fn after(instruction: impl Into<InstructionId>) -> Place {
        Place(Anchor::After(instruction.into()))
    }

    /// First in a block.
    pub fn start_of(block: impl Into<BlockId>) -> Place {
        Place(Anchor::Start(block.into()))
    }

    /// Last in a block, but before its terminator if it has one.
    pub fn end_of(block: impl Into<BlockId>) -> Place {
        Place(Anchor::End(block.into()))
    }
}

impl<'a> PassContext<'a> {
    /// Inserts any instructions, one on each line of `text`, and gives the last. `%0`, `%1` and so on stand for `values`.
    ///
    /// A result needs a name only for a later line, or if the opcode does not fix how many there are:
    ///
    /// ```text
    /// (%first, %second) = destructure_tuple %0
    /// %callee = function_ref @log : $@convention(thin) (Int) -> ()
    /// apply %callee(%first) : $@convention(thin) (Int) -> ()
    /// ```
    pub fn insert(&mut self, place: Place, text: &str, values: &[ValueId]) -> InstructionId {
        let inserted = self.build(self.own_place(place), text, values, &[]);
        self.instruction_id(inserted)
    }

    /// Like [`PassContext::insert`], but gives the one result of the last instruction.
    pub fn insert_value(&mut self, place: Place, text: &str, values: &[ValueId]) -> ValueId {
        let inserted = self.insert(place, text, values);
        let [result] = self.results(inserted)[..] else { panic!("`{text}` does not have one result") };
        result
    }

    /// Inserts a copy of one of the function's instructions, with the same operands and Swift position.
    pub fn copy(&mut self, instruction: impl Into<InstructionId>, place: Place) -> InstructionId {
        let (original, place) = (self.own_instruction(instruction), self.own_place(place));
        let (inst, result_count) = (self.editor[original].clone(), self.editor.results(original).len());
        self.may_have_new_effects = true;
        let copy = self.editor.insert_with_results(place, inst, result_count);
        let origin = self.editor.origin(original);
        self.editor.body_mut().set_origin(copy, origin);
        self.instruction_id(copy)
    }

    /// Moves an instruction, which keeps its Swift position.
    pub fn move_to(&mut self, instruction: impl Into<InstructionId>, place: Place) {
        let (inst, place) = (self.own_instruction(instruction), self.own_place(place));
        self.may_have_new_effects = true;
        self.editor.move_inst(inst, place);
    }

    /// Erases an instruction. By the end of the pass, nothing may use its results.
    pub fn erase(&mut self, instruction: impl Into<InstructionId>) {
        let inst = self.own_instruction(instruction);
        self.editor.remove(inst);
    }

    /// Makes all that uses `old` use `new`, which must have the same type. The instruction that defines `new` is left
    /// alone, so `new` may be made from `old`.
    pub fn replace_uses(&mut self, old: impl Into<ValueId>, new: impl Into<ValueId>) {
        let (old, new) = (self.named_value(old), self.own_value(new));
        let definition = self.editor.defining_inst(new);
        let uses: Vec<_> = self.editor.uses(old).filter(|&(user, _)| Some(user) != definition).collect();
        self.may_have_new_effects = true;
        for (user, index) in uses {
            self.editor.set_operand(user, index, new);
        }
    }

    /// Changes one of an instruction's [operands](crate::ir::Instruction::operands) to a value of the same type.
    pub fn set_operand(&mut self, instruction: impl Into<InstructionId>, index: usize, value: impl Into<ValueId>) {
        let (user, value) = (self.own_instruction(instruction), self.own_value(value));
        assert!(index < self.editor[user].operands.len(), "`{}` has no operand {index}", self.editor[user].op.name());
        self.may_have_new_effects = true;
        self.editor.set_operand(user, index, value);
    }

    /// An `undef` of a type such as `$Int`.
    pub fn undef(&mut self, ty: &str) -> ValueId {
        let (ty, _) = self.read_argument(ty);
        let value = self.editor.undef(ty);
        self.value_id(value)
    }

    /// The results of an instruction, new or old.
    pub fn results(&self, instruction: impl Into<InstructionId>) -> Vec<ValueId> {
        self.editor.results(self.own_instruction(instruction)).map(|value| self.value_id(value)).collect()
    }

    /// The instructions that use a value after the edits so far, each with the index of the operand.
    pub fn uses(&self, value: impl Into<ValueId>) -> Vec<(InstructionId, usize)> {
        self.editor.uses(self.named_value(value)).map(|(user, index)| (self.instruction_id(user), index)).collect()
    }

    /// The type of a value, new or old.
    pub fn type_of(&self, value: impl Into<ValueId>) -> Option<Type<'a>> {
        Some(Type { function: self.function, raw: self.facts.ty(&self.editor, self.own_value(value))? })
    }

    /// Returns the last instruction.
    pub(super) fn build(&mut self, mut place: ir::Place, text: &str, values: &[ValueId], blocks: &[BlockId]) -> InstId {
        let holes = Holes { values: values.len(), blocks: blocks.len(), archetypes: self.editor.archetype_count };
        let template = template::instructions(text, holes);
        self.editor.body_mut().archetype_count = holes.archetypes.max(template.archetype_count);

        let mut own_values = vec![None; template.value_count()];
        for (hole, &value) in template[template.entry()].args.iter().zip(values) {
            own_values[hole.index()] = Some(self.own_value(value));
        }
        let mut own_blocks = vec![None; template.block_count()];
        for (hole, &block) in template.blocks().skip(1).zip(blocks) {
            own_blocks[hole.index()] = Some(self.own_block(block));
        }

        let mut last = None;
        for written in template.block_insts(template.entry()) {
            let mut inst = template[written].clone();
            for operand in &mut inst.operands {
                operand.value = match (own_values[operand.value.index()], template[operand.value]) {
                    (Some(value), _) => value,
                    (None, undef @ ValueDef::Undef(_)) => self.editor.body_mut().new_value(undef),
                    (None, _) => panic!("`{text}` uses a value before it defines it"),
                };
            }
            inst.map_imms(|imm| match imm {
                Imm::Target(target) => match own_blocks[target.block.index()] {
                    Some(block) => Imm::Target(Target { block, ..target }),
                    None => panic!("`{text}` names a block that it was not given"),
                },
                other => other,
            });
            let inserted = self.insert_inst(place, inst, template.results(written).len());
            for (result, own) in template.results(written).zip(self.editor.results(inserted)) {
                own_values[result.index()] = Some(own);
            }
            (place, last) = (ir::Place::After(inserted), Some(inserted));
        }
        last.unwrap_or_else(|| panic!("`{text}` has no instruction"))
    }

    fn insert_inst(&mut self, place: ir::Place, inst: Inst, named_results: usize) -> InstId {
        let result_count = inst.op.result_count().unwrap_or(named_results);
        self.may_have_new_effects = true;
        let inserted = self.editor.insert_with_results(place, inst, result_count);
        if self.editor.origin(inserted).is_none()
            && let Some(&position) = self.block_positions.get(&self.editor.block_of(inserted))
        {
            self.editor.body_mut().set_origin(inserted, position);
        }
        inserted
    }

    fn own_place(&self, place: Place) -> ir::Place {
        match place.0 {
            Anchor::Before(instruction) => ir::Place::Before(self.own_instruction(instruction)),
            Anchor::After(instruction) => ir::Place::After(self.own_instruction(instruction)),
            Anchor::Start(block) => ir::Place::Start(self.own_block(block)),
            Anchor::End(block) => {
                let block = self.own_block(block);
                self.terminator(block).map_or(ir::Place::End(block), ir::Place::Before)
            }
        }
    }

    pub(super) fn own_instruction(&self, instruction: impl Into<InstructionId>) -> InstId {
        let InstructionId { function, raw } = instruction.into();
        self.assert_own(function);
        assert!(self.editor.is_attached(raw), "an instruction is named after it was erased");
        raw
    }

    pub(super) fn own_value(&self, value: impl Into<ValueId>) -> ir::Value {
        let value = self.named_value(value);
        assert!(well_formed::is_defined(&self.editor, value), "a value is named after it was erased");
        value
    }

    /// It may have been erased.
    fn named_value(&self, value: impl Into<ValueId>) -> ir::Value {
        let ValueId { function, raw } = value.into();
        self.assert_own(function);
        raw
    }

    pub(super) fn assert_own(&self, function: Symbol) {
        assert!(function == self.header.name, "a pass can edit only its own function, not @{function}");
    }

    pub(super) fn instruction_id(&self, raw: InstId) -> InstructionId {
        InstructionId { function: self.header.name, raw }
    }

    pub(super) fn value_id(&self, raw: ir::Value) -> ValueId {
        ValueId { function: self.header.name, raw }
    }
}
