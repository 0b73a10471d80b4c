//! Isolated conformances (SE-0470): an existential belongs to the actor to which its conformance is, or may be,
//! isolated.

use resil_ir::{Inst, Opcode, Ty, TyKind, Value};

use super::Translator;
use crate::actors::Actor;
use crate::solver::{Isolation, Op};
use crate::translation::{Cause, Identity};

impl Translator<'_, '_> {
    pub(super) fn conformance(&mut self, inst: &Inst) {
        let Some((existential, concrete)) = self.erasure(inst) else { return };
        let (Some(element), Some(ty)) = (self.out.element(existential), self.cx.ty(existential)) else { return };
        let (types, ty) = (self.cx.input.types, ty.object());
        if !matches!(ty.kind(), TyKind::Existential(_)) || !types.may_have_isolated_conformance(ty) {
            return;
        }
        let actor = match concrete {
            Some(concrete) if !types.is_dependent(concrete) => match types.conformance_actor(concrete, ty) {
                Some(name) => Some(Actor::Global(name)),
                None => return,
            },
            Some(concrete) if !types.may_have_isolated_conformance(concrete) => return,
            // The conformance is one that holds where the function runs.
            _ => self.domain.actor(),
        };
        // Swift 6.2 only warns of an actor's conformance, which must not hide an error about the actor's state.
        if actor.is_some() && !self.cx.is_strict() {
            return;
        }
        let isolation = actor.map_or(Isolation::Conformance, |actor| self.isolation(actor));
        let conformance = self.new_element(Identity::Conformance(self.current, ty), isolation);
        self.emit(Op::AssignFresh(conformance), Cause::Plain, None);
        self.emit(Op::Merge(element, conformance), Cause::Plain, Some(existential));
    }

    /// The existential that the instruction may make, and the type that it erases. A cast finds that out at run time.
    fn erasure(&self, inst: &Inst) -> Option<(Value, Option<Ty>)> {
        let body = self.cx.body;
        let erased = || inst.first_type().map(|ty| self.cx.input.types.canonical(ty));
        match inst.op {
            Opcode::InitExistentialRef | Opcode::InitExistentialValue => Some((body.result(self.current)?, erased())),
            Opcode::InitExistentialAddr => Some((inst.operand(0)?, erased())),
            Opcode::UnconditionalCheckedCast => Some((body.result(self.current)?, None)),
            Opcode::UnconditionalCheckedCastAddr | Opcode::CheckedCastAddrBr => Some((inst.operand(1)?, None)),
            Opcode::CheckedCastBr => Some((*body[inst.targets().next()?.block].args.first()?, None)),
            _ => None,
        }
    }
}
