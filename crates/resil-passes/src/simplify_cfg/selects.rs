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

use resil_ir::{BlockId, Imm, Inst, Opcode, Ownership, Place, Value};

use super::Simplifier;
use super::arguments::is_constant;

const MAX_BLOCKS: usize = 4;
const MAX_CONSTANTS: usize = 4;
const MAX_ARGUMENTS: usize = 2;

impl Simplifier<'_, '_, '_> {
    pub(super) fn select_instead_of_switch(&mut self, block: BlockId) -> Option<()> {
        let terminator = self.rewriter.editor.last_inst(block)?;
        let switch = Some(&self.rewriter.editor[terminator]).filter(|it| it.op == Opcode::SwitchEnum)?.clone();
        let arms: Vec<_> = switch.targets().map(|target| self.follow_arm(target.block)).collect::<Option<_>>()?;
        let (target, subject) = (arms.first()?.0, switch.operand(0)?);
        let rewriter = &mut *self.rewriter;
        let phis = &rewriter.editor[target].args;
        if phis.len() > MAX_ARGUMENTS || arms.iter().any(|&(other, _)| other != target) {
            return None;
        }
        let trivial =
            |&phi: &Value| rewriter.ty(phi).filter(|&ty| !ty.is_address() && rewriter.is_trivial(phi) == Some(true));
        let types: Vec<_> = phis.iter().map(trivial).collect::<Option<_>>()?;
        let is_owned = rewriter.ownership(subject)? == Ownership::Owned;

        let place = Place::Before(terminator);
        let mut selected = Vec::new();
        for (position, ty) in types.into_iter().enumerate() {
            let mut operands = vec![subject];
            for (_, passed) in &arms {
                let constant = rewriter.editor.definition(passed[position]).filter(|&it| is_constant(it)).cloned();
                operands.push(constant.map_or(passed[position], |it| rewriter.editor.insert_value(place, it)));
            }
            let imms: Vec<Imm> = switch.members().map(Imm::Member).chain([Imm::Type(ty)]).collect();
            selected.push(rewriter.editor.insert_value(place, Inst::new(Opcode::SelectEnum, &operands, &imms)));
        }
        if is_owned {
            rewriter.destroy(place, subject);
        }
        self.jump(terminator, target, &selected);
        self.note("switches turned into selections");
        Some(())
    }

    /// The first block with phis that an arm leads to, and what it passes.
    fn follow_arm(&self, mut block: BlockId) -> Option<(BlockId, Vec<Value>)> {
        let (rewriter, editor) = (&*self.rewriter, &self.rewriter.editor);
        let is_unused = |&it: &Value| !editor.is_used(it) && rewriter.ownership(it) != Some(Ownership::Owned);
        if !editor[block].args.iter().all(is_unused) {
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
                return Some((onward.block, onward.arguments.to_vec()));
            }
            block = onward.block;
        }
        None
    }
}
