//! What terminators pass to the arguments of their successors.

use resil_ir::view::SwitchEnum;
use resil_ir::{BlockId, InstId, Opcode, Ty};

use super::{Verifier, counted};
use crate::{DefaultCases, Finding, default_cases, message};

impl Verifier<'_, '_> {
    pub(super) fn check_edges(&mut self, id: InstId) {
        let (body, inst) = (self.body, &self.body[id]);
        match inst.op {
            Opcode::Br | Opcode::CondBr => {
                for (block, range) in inst.edges() {
                    if self.check_argument_count(id, block, range.len()) {
                        for (index, &arg) in range.zip(&body[block].args) {
                            self.expect_type(id, index, self.ty(arg), || message![block, " takes"]);
                        }
                    }
                }
            }
            Opcode::TryApply => {
                let Some(callee) = self.callee(id) else { return };
                let error = callee.error().filter(|error| !error.convention().is_indirect());
                for (target, ty) in inst.targets().zip([Some(callee.return_type()), error.map(|error| error.ty)]) {
                    if self.check_argument_count(id, target.block, ty.iter().len()) {
                        self.check_received(id, target.block, ty);
                    }
                }
            }
            Opcode::SwitchEnum => {
                let Some(switch) = inst.as_switch_enum() else { return };
                for (case, block) in switch.cases() {
                    let payload = self.ty(switch.subject()).and_then(|ty| self.types.payload(ty, case));
                    self.check_received(id, block, payload);
                }
                if self.is_ossa {
                    self.check_default(id, switch);
                }
            }
            Opcode::SwitchEnumAddr | Opcode::SwitchValue | Opcode::CheckedCastAddrBr | Opcode::Yield => {
                for target in inst.targets() {
                    self.check_argument_count(id, target.block, 0);
                }
            }
            _ => {}
        }
    }

    fn check_default(&mut self, id: InstId, switch: SwitchEnum<'_>) {
        let (Some(block), Some(ty)) = (switch.default(), self.ty(switch.subject())) else { return };
        let (count, passed) = match default_cases(self.types, ty, switch) {
            Some(DefaultCases::One { case, has_payload }) => (usize::from(has_payload), self.types.payload(ty, case)),
            Some(DefaultCases::Other) => (1, Some(ty)),
            None => return,
        };
        if self.check_argument_count(id, block, count) {
            self.check_received(id, block, passed);
        }
    }

    fn check_argument_count(&mut self, id: InstId, block: BlockId, passed: usize) -> bool {
        let takes = self.body[block].args.len();
        if takes != passed {
            let message = message![block, format!(" takes {}, but is given {passed}", counted(takes, "argument"))];
            self.findings
                .push(Finding::error("argument-count", id, message).note(block, message![block, " is defined here"]));
        }
        takes == passed
    }

    /// The block's argument, if it has one, must be of the type that the terminator makes.
    fn check_received(&mut self, id: InstId, block: BlockId, passed: Option<Ty>) {
        if let Some(&arg) = self.body[block].args.first()
            && let (Some(ty), Some(passed)) = (self.ty(arg), passed)
            && self.types.differ(ty, passed)
        {
            let message = message![arg, " has type ", ty, ", but ", self.body[id].op, " passes it ", passed];
            self.report_use("type-mismatch", id, arg, message);
        }
    }
}
