//! The runtime's checks of exclusivity. Two dynamic accesses to one address may overlap only if both read.

use resil_ir::{AttrKind, InstId, Opcode, Value};

use super::{Frame, Machine};
use crate::trace::{Run, Stop, required};
use crate::value::{Address, Datum};

/// An access that has begun, and that later ones are checked against.
pub(super) struct TrackedAccess {
    frame: usize,
    scope: Value,
    address: Address,
    is_read: bool,
}

impl Machine<'_> {
    pub(super) fn check_exclusivity(&mut self, frame: &Frame<'_>, id: InstId, operands: &[Datum]) -> Run<()> {
        let inst = &frame.code.body[id];
        if inst.op == Opcode::EndAccess {
            let scope = required(inst.only_operand())?;
            self.accesses.retain(|open| open.frame != frame.id || open.scope != scope);
        } else if inst.op == Opcode::BeginAccess && inst.has(AttrKind::Dynamic) {
            let (address, is_read) = (required(operands.first())?.address()?, inst.has(AttrKind::Read));
            if self.accesses.iter().any(|open| open.address == address && !(open.is_read && is_read)) {
                return Err(Stop::Trap);
            }
            if !inst.has(AttrKind::NoNestedConflict) {
                let scope = required(frame.code.body.result(id))?;
                self.accesses.push(TrackedAccess { frame: frame.id, scope, address, is_read });
            }
        }
        Ok(())
    }
}
