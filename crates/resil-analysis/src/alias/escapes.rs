//! Which uses let other code reach a slot, an exclusive argument, or an object that the function allocates.

use resil_ir::opcode::{Projection, Use};
use resil_ir::{Body, InstId, Opcode, Traits};

use super::{AliasAnalysis, keeps_reference, owner};

impl AliasAnalysis {
    /// The paths of the instruction's results must be known already.
    pub(super) fn note_escapes(&mut self, body: &Body, user: InstId) {
        for (index, operand) in body[user].values().enumerate() {
            let escaped = match self.paths.get(&operand) {
                Some(path) if !self.keeps_address_private(body, user, index) => owner(path.base),
                None if !self.keeps_object_private(body, user, index) => Some(self.root(operand)),
                _ => None,
            };
            if let Some(escaped) = escaped {
                self.private.remove(&escaped);
            }
        }
    }

    fn has_known_result(&self, body: &Body, inst: InstId) -> bool {
        body.result(inst).is_some_and(|result| self.paths.contains_key(&result))
    }

    fn keeps_address_private(&self, body: &Body, user: InstId, index: usize) -> bool {
        let inst = &body[user];
        match inst.op {
            Opcode::Apply | Opcode::TryApply => inst.callee_type().is_some_and(|callee| !callee.returns_borrow()),
            Opcode::AddressToPointer
            | Opcode::BeginUnpairedAccess
            | Opcode::GetAsyncContinuationAddr
            | Opcode::InitBlockStorageHeader
            | Opcode::PackElementSet
            | Opcode::AssignByWrapper
            | Opcode::AssignOrInit => false,
            op if op.info().projection != Projection::NoProjection || op.operand_use(index) == Use::Forward => {
                self.has_known_result(body, user)
            }
            op => match op.operand_use(index) {
                Use::Address | Use::EndBorrow | Use::Mention => true,
                Use::Any => !keeps_reference(op),
                _ => false,
            },
        }
    }

    /// Releasing an object may run its `deinit`, but nothing reads the object after that.
    fn keeps_object_private(&self, body: &Body, user: InstId, index: usize) -> bool {
        let inst = &body[user];
        match inst.op {
            op if op.info().projection == Projection::Heap => self.has_known_result(body, user),
            op if keeps_reference(op) => index == 0 || op == Opcode::BeginDeallocRef,
            Opcode::StrongRetain
            | Opcode::StrongRelease
            | Opcode::RetainValue
            | Opcode::ReleaseValue
            | Opcode::DestroyValue
            | Opcode::DeallocRef
            | Opcode::DeallocBox
            | Opcode::DebugValue
            | Opcode::FixLifetime
            | Opcode::ClassMethod => true,
            _ => inst.is(Traits::ENDS_SCOPE | Traits::FREES_STACK),
        }
    }
}
