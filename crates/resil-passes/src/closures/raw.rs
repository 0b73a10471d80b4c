//! The closures of raw SIL that must stay as they are.
//!
//! The compiler's mandatory passes have yet to run. They check exclusivity, initialization and moves by following a
//! capture from the `partial_apply` into the callee, and they move non-escaping closures to the stack. A context would
//! hide from them what they look for.

use resil_ir::{InstId, Opcode, Traits, Ty, TyKind, TypeAttrKind};

use super::UNKNOWN_TYPE;
use super::survey::Survey;
use crate::Declined;
use crate::rewriter::Rewriter;

const UNCHECKED: Declined = "declined: in raw SIL, the compiler has yet to check a capture";

impl Rewriter<'_, '_> {
    pub(super) fn check_stage(&self, closure: InstId, survey: &Survey) -> Result<(), Declined> {
        if !survey.is_raw {
            return Ok(());
        }
        if self.will_not_escape(closure) {
            return Err("declined: in raw SIL, the compiler has yet to move the closure to the stack");
        }
        let inst = &self.editor[closure];
        let callee =
            inst.last_type().and_then(|ty| self.types.callee(ty, &inst.substitutions())).ok_or(UNKNOWN_TYPE)?;
        let captures = inst.as_call().map_or(0, |call| call.arguments().len());
        for param in callee.params.iter().rev().take(captures) {
            if param.convention().is_inout() || self.needs_checking(param.ty) {
                return Err(UNCHECKED);
            }
        }
        Ok(())
    }

    fn will_not_escape(&self, closure: InstId) -> bool {
        let mut worklist = Vec::from_iter(self.editor.result(closure));
        while let Some(value) = worklist.pop() {
            for (user, index) in self.editor.uses(value) {
                let inst = &self.editor[user];
                if inst.op == Opcode::ConvertEscapeToNoescape || inst.is(Traits::RAW_ONLY) {
                    return true;
                }
                if index == 0 && inst.op.keeps_callee() {
                    worklist.extend(self.editor.result(user));
                }
            }
        }
        self.editor[closure].is_stack_closure()
    }

    /// Whether a value of this type, or what is in a box of it, may be noncopyable or non-escapable.
    fn needs_checking(&self, ty: Ty) -> bool {
        match *ty.kind() {
            TyKind::Box { generics, fields, .. } if generics.is_empty() => {
                fields.iter().any(|field| self.needs_checking(field.ty))
            }
            // The layout is generic, and says `@moveOnly` itself where the arguments do not.
            TyKind::Box { fields, args, .. } => {
                fields.iter().any(|field| field.ty.under(TypeAttrKind::MoveOnly).is_some())
                    || args.iter().any(|&arg| self.needs_checking(arg))
            }
            TyKind::Function(function) => function.attrs.has(TypeAttrKind::NoEscape),
            _ => self.types.is_copyable(ty) == Some(false) || self.types.is_escapable(ty) == Some(false),
        }
    }
}
