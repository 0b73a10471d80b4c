//! Peephole rewrites: one sweep, in which each instruction is looked at after those that it uses.
//!
//! ```text
//! %s = struct $Pair (%object, %number)
//! retain_value %s                         =>     retain_value %object
//! ```
//!
//! Besides [folding](crate::fold), it has a module for each kind of rewrite. The objects that those leave without a real
//! use go at the end. Without OSSA, it spells copies in memory as loads and stores.

mod array_literals;
mod casts;
mod closures;
mod constants;
mod copies;
mod counts;
mod frame_size;
mod key_paths;
mod objects;
mod type_questions;

use resil_ir::tables::Stage;
use resil_ir::{AttrKind, BuiltinOp, InstId, Opcode, Traits};

use crate::fold::Overflow;
use crate::local::rewrite_locally;
use crate::mem2reg::expand;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo, Program};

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
    let (body, mut objects, mut has_cut_edge) = (context.body, Vec::new(), false);
    for block in context.flow.cfg().reverse_postorder() {
        for inst in body.block_insts(block) {
            if !rewriter.editor.is_attached(inst) {
                continue;
            }
            if matches!(
                body[inst].op,
                Opcode::PartialApply | Opcode::KeyPath | Opcode::AllocRef | Opcode::AllocRefDynamic
            ) {
                objects.push(inst);
            } else if rewriter.fold(inst, Overflow::Fold) || rewriter.combine(inst, context.program).is_some() {
                has_cut_edge |= body[inst].is(Traits::TERMINATOR);
                rewriter.counts.add("instructions combined");
            }
        }
    }
    if has_cut_edge {
        rewriter.editor.remove_unreachable_blocks();
    }
    // A closure may hold the last use of an earlier object.
    for object in objects.into_iter().rev() {
        if !rewriter.editor.is_attached(object) {
            continue;
        }
        let (outcome, event) = match body[object].op {
            Opcode::PartialApply => (rewriter.remove_dead_closure(object), "dead closures removed"),
            Opcode::KeyPath => (rewriter.remove_dead_key_path(object), "dead key paths removed"),
            _ if body[object].operands.is_empty() => {
                (rewriter.keep_object_on_stack(object, context.program), "objects kept on the stack")
            }
            _ => (rewriter.keep_array_on_stack(object), "arrays kept on the stack"),
        };
        if outcome.is_some() {
            rewriter.counts.add(event);
        }
    }
}

impl Rewriter<'_, '_> {
    /// `None` if no rewrite applies.
    fn combine(&mut self, id: InstId, program: &dyn Program) -> Option<()> {
        use Opcode::*;
        let inst = &self.editor[id];
        match inst.op {
            // It would be a `nop` that LLVM may move nothing across.
            DebugStep => self.editor.remove(id),
            BuiltinCall if inst.as_builtin()?.builtin().op() == BuiltinOp::OnFastPath => {
                if self.editor.results(id).any(|result| self.editor.is_used(result)) {
                    return None;
                }
                self.editor.remove(id);
            }
            BuiltinCall => self.answer_type_question(id)?,
            Load => self.fold_lazy_constant(id, program)?,
            BeginAccess if inst.has(AttrKind::Static) || inst.has(AttrKind::Unsafe) => self.remove_scope(id),
            Apply | TryApply | BeginApply => {
                if self.call_directly(id).is_none() {
                    self.follow_key_path(id)?;
                }
            }
            CheckedCastAddrBr | UnconditionalCheckedCastAddr | CheckedCastBr => self.decide_cast(id)?,
            FixLifetime | DestroyAddr if self.is_trivial(inst.only_operand()?)? && !self.is_ossa => {
                self.remove_with_operands(id);
            }
            RetainValue | ReleaseValue | StrongRetain | StrongRelease => self.narrow_count(id)?,
            CopyAddr | DestroyAddr | SwitchEnumAddr | SelectEnumAddr if !self.is_ossa => {
                let ty = self.ty(inst.operand(0)?)?;
                if self.types.is_address_only(ty)? || !self.types.is_copyable(ty)? {
                    return match inst.op {
                        CopyAddr => self.skip_temporary(id),
                        DestroyAddr => self.move_instead_of_destroying(id),
                        _ => None,
                    };
                }
                expand::into_loads_and_stores(self, id);
            }
            MarkDependence if !self.is_ossa => {
                let dependence = inst.as_mark_dependence()?;
                let base = self.ty(dependence.base())?;
                if base.is_address() || !self.types.is_trivial(base)? {
                    return None;
                }
                self.editor.replace(id, dependence.value());
            }
            _ => return None,
        }
        Some(())
    }
}
