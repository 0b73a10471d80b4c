//! Replaces a `switch_enum` that only chooses among trivial values by `select_enum`.
//!
//! ```text
//!   switch_enum %e, case #a: bb1, case #b: bb2
//! bb1:                                             %v = select_enum %e, case #a: %one, case #b: %two
//!   br bb3(%one)                             =>    br bb3(%v)
//! bb2:
//!   br bb3(%two)
//! ```
//!
//! The blocks on the way may only make constants. Any other value that they pass dominates the switch.

use resil_ir::{BlockId, Imm, Inst, Opcode, Ownership, Place, Ty, Value};

use super::Simplifier;
use super::arguments::is_constant;
use super::branches::Destination;

/// An arm may pass through so many blocks, each with so many constants, to one with so many phis.
const MAX_BLOCKS: usize = 4;
const MAX_CONSTANTS: usize = 4;
const MAX_ARGUMENTS: usize = 2;

/// A switch that can be a `select_enum` for each phi of `target`.
struct Selection {
    subject: Value,
    is_owned: bool,
    target: BlockId,
    /// Those of the phis.
    types: Vec<Ty>,
    arms: Vec<Destination>,
}

impl Simplifier<'_, '_, '_> {
    pub(super) fn select_instead_of_switch(&mut self, block: BlockId) {
        let Some(terminator) = self.rewriter.editor.last_inst(block) else { return };
        let switch = &self.rewriter.editor[terminator];
        let Some(Selection { subject, is_owned, target, types, arms }) = self.as_selection(switch) else { return };
        let cases: Vec<Imm> = switch.members().map(Imm::Member).collect();
        let rewriter = &mut *self.rewriter;
        let place = Place::Before(terminator);
        let mut selected = Vec::new();
        for (position, ty) in types.into_iter().enumerate() {
            let mut operands = vec![subject];
            for arm in &arms {
                let mut value = arm.arguments[position];
                // A constant may be made in the arm, which is about to go.
                if let Some(constant) = rewriter.editor.definition(value).filter(|&it| is_constant(it)).cloned() {
                    value = rewriter.editor.insert_value(place, constant);
                }
                operands.push(value);
            }
            let imms: Vec<Imm> = cases.iter().copied().chain([Imm::Type(ty)]).collect();
            selected.push(rewriter.editor.insert_value(place, Inst::new(Opcode::SelectEnum, &operands, &imms)));
        }
        if is_owned {
            rewriter.destroy(place, subject);
        }
        self.jump(terminator, target, &selected);
        self.note("switches turned into selections");
    }

    fn as_selection(&self, switch: &Inst) -> Option<Selection> {
        if switch.op != Opcode::SwitchEnum {
            return None;
        }
        let rewriter = &*self.rewriter;
        let arms: Vec<_> = switch.targets().map(|target| self.follow_arm(target.block)).collect::<Option<_>>()?;
        let target = arms.first()?.block;
        let phis = &rewriter.editor[target].args;
        if phis.len() > MAX_ARGUMENTS || arms.iter().any(|arm| arm.block != target) {
            return None;
        }
        let trivial_type =
            |&phi: &Value| rewriter.ty(phi).filter(|&ty| !ty.is_address() && rewriter.is_trivial(phi) == Some(true));
        let types = phis.iter().map(trivial_type).collect::<Option<_>>()?;
        let subject = switch.operand(0)?;
        Some(Selection { subject, is_owned: rewriter.ownership(subject)? == Ownership::Owned, target, types, arms })
    }

    /// The first block with phis that an arm leads to.
    fn follow_arm(&self, mut block: BlockId) -> Option<Destination> {
        let editor = &self.rewriter.editor;
        if !self.can_skip_arguments(block) {
            return None;
        }
        for _ in 0..MAX_BLOCKS {
            let jump = editor.last_inst(block)?;
            let onward = editor[jump].as_branch()?.edge();
            // The blocks after the jump must not need anything else from this one.
            for (count, inst) in editor.block_insts(block).take_while(|&inst| inst != jump).enumerate() {
                let is_only_passed = |result| editor.uses(result).all(|(user, _)| user == jump);
                if count == MAX_CONSTANTS || !is_constant(&editor[inst]) || !editor.results(inst).all(is_only_passed) {
                    return None;
                }
            }
            if !editor[onward.block].args.is_empty() {
                return Some(Destination { block: onward.block, arguments: onward.arguments.to_vec() });
            }
            block = onward.block;
        }
        None
    }
}
