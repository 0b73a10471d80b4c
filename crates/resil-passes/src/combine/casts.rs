//! Decides the casts whose outcome follows from the two types.
//!
//! ```text
//! checked_cast_addr_br take_always Int in %a to Int in %b, bb1, bb2   =>   copy_addr [take] %a to [init] %b
//!                                                                          br bb1
//! ```
//!
//! The runtime unwraps optionals and `AnyHashable`, and converts the elements of collections, so those are left.

use resil_ir::{Inst, InstId, Opcode, Place, Ty, TyKind};

use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    pub(super) fn decide_cast(&mut self, id: InstId) -> Option<()> {
        let inst = self.editor[id].clone();
        if inst.op == Opcode::CheckedCastBr {
            return self.decide_metatype_cast(id);
        }
        let mut formals = inst.formals().map(|ty| self.types.canonical_formal(ty));
        let succeeds = self.cast_outcome(formals.next()??, formals.next()??)?;
        let (source, destination, place) = (inst.operand(0)?, inst.operand(1)?, Place::Before(id));
        let (takes_on_success, takes_on_failure) = match inst.word().as_deref() {
            None | Some("take_always") => (true, true),
            Some("take_on_success") => (true, false),
            Some("copy_on_success") => (false, false),
            Some(_) => return None,
        };
        // An unconditional cast has no targets. One that fails is left to trap.
        let target = inst.targets().nth(if succeeds { 0 } else { 1 });
        if succeeds {
            if self.ty(source)? != self.ty(destination)? {
                return None;
            }
            self.initialize_from(place, source, destination, takes_on_success);
        } else if target.is_none() {
            return None;
        } else if takes_on_failure {
            self.editor.at(place).destroy_addr(source);
        }
        match target {
            Some(target) => self.editor.rewrite(id, Inst::branch(target.block, &[])),
            None => self.editor.remove(id),
        }
        Some(())
    }

    /// Whether a cast between two canonical types succeeds, if that is known.
    fn cast_outcome(&self, source: Ty, target: Ty) -> Option<bool> {
        if source == target {
            return Some(true);
        }
        let is_plain = |ty: Ty| {
            self.is_value_type(ty) && ty.optional_payload().is_none() && ty != self.types.standard("AnyHashable", &[])
        };
        let (from, to) = (self.types.declaration(source)?, self.types.declaration(target)?);
        (is_plain(source) && is_plain(target) && from.path != to.path).then_some(false)
    }

    /// The metatype of a value type is no other value type's, and no class's.
    fn decide_metatype_cast(&mut self, id: InstId) -> Option<()> {
        let cast = self.editor[id].as_checked_cast_branch()?;
        let source = self.exact_instance_type(cast.source()).filter(|&ty| self.is_value_type(ty))?;
        let fails = match *self.types.canonical_formal(cast.target_type())?.kind() {
            TyKind::Metatype { instance, .. } => self.cast_outcome(source, instance) == Some(false),
            TyKind::ExistentialMetatype { constraint, .. } => {
                constraint.as_plain_name().is_some_and(|name| name == "AnyObject")
            }
            _ => false,
        };
        if !fails {
            return None;
        }
        // In OSSA the failure gets the operand back.
        let (failure, subject) = (cast.failure(), [cast.source()]);
        let passed = subject.get(..self.editor[failure].args.len())?;
        self.editor.rewrite(id, Inst::branch(failure, passed));
        Some(())
    }
}
