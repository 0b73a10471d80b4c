//! Peephole rewrites: one sweep, in which each instruction is looked at after those that it uses.
//!
//! ```text
//! %s = struct $Pair (%object, %number)
//! retain_value %s                         =>     retain_value %object
//! ```
//!
//! Besides [folding](crate::fold), it answers questions about known types, calls known closures and drops dead ones,
//! and, without OSSA, spells copies in memory as loads and stores.

mod casts;
mod closures;
mod counts;
mod type_questions;

use resil_ir::tables::Stage;
use resil_ir::{AttrKind, BuiltinOp, InstId, Opcode, Traits};

use crate::fold::Overflow;
use crate::local::rewrite_locally;
use crate::mem2reg::expand;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "sil-combine",
    activity: "combine",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, |_| true, run),
};

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    if context.program.stage() != Some(Stage::Canonical) {
        return rewriter.counts.add("declined: the compiler has yet to check the function");
    }
    let (body, mut closures, mut has_cut_edge) = (context.body, Vec::new(), false);
    for block in context.flow.cfg().reverse_postorder() {
        for inst in body.block_insts(block) {
            if !rewriter.editor.is_attached(inst) {
                continue;
            }
            if body[inst].op == Opcode::PartialApply {
                closures.push(inst);
            } else if rewriter.fold(inst, Overflow::Fold) || rewriter.combine(inst).is_some() {
                has_cut_edge |= body[inst].is(Traits::TERMINATOR);
                rewriter.counts.add("instructions combined");
            }
        }
    }
    if has_cut_edge {
        rewriter.editor.remove_unreachable_blocks();
    }
    // A closure may hold the last use of an earlier one.
    for closure in closures.into_iter().rev() {
        if rewriter.editor.is_attached(closure) && rewriter.remove_dead_closure(closure).is_some() {
            rewriter.counts.add("dead closures removed");
        }
    }
}

impl Rewriter<'_, '_> {
    fn combine(&mut self, id: InstId) -> Option<()> {
        use Opcode::*;
        let inst = &self.editor[id];
        match inst.op {
            // It would be a `nop` that LLVM may move nothing across.
            DebugStep => self.editor.remove(id),
            BuiltinCall if inst.as_builtin()?.builtin().op() == BuiltinOp::OnFastPath => {
                self.remove_if_result_unused(id)?
            }
            BuiltinCall => self.answer_type_question(id)?,
            BeginAccess if inst.has(AttrKind::Static) || inst.has(AttrKind::Unsafe) => self.remove_scope(id),
            Apply | TryApply | BeginApply => _ = self.call_directly(id)?,
            CheckedCastAddrBr | UnconditionalCheckedCastAddr | CheckedCastBr => self.decide_cast(id)?,
            FixLifetime | DestroyAddr if self.is_trivial(inst.only_operand()?)? && !self.is_ossa => {
                self.remove_with_operands(id);
            }
            RetainValue | ReleaseValue | StrongRetain | StrongRelease => self.narrow_count(id)?,
            CopyAddr | DestroyAddr | SwitchEnumAddr | SelectEnumAddr if !self.is_ossa => {
                let ty = self.ty(inst.operand(0)?)?;
                if self.types.is_address_only(ty)? || !self.types.is_copyable(ty)? {
                    return None;
                }
                expand::into_loads_and_stores(self, id);
            }
            MarkDependence if !self.is_ossa => {
                let dependence = inst.as_mark_dependence()?;
                let base = self.ty(dependence.base()).filter(|ty| !ty.is_address())?;
                self.types.is_trivial(base)?.then_some(())?;
                self.editor.replace(id, dependence.value());
            }
            _ => return None,
        }
        Some(())
    }

    fn remove_if_result_unused(&mut self, id: InstId) -> Option<()> {
        self.editor.results(id).all(|result| !self.editor.is_used(result)).then(|| self.editor.remove(id))
    }
}
