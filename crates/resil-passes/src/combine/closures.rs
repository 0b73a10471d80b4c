//! Drops a closure that is no longer called. Whatever retained or released it does so to its captures.
//!
//! ```text
//! %c = partial_apply [callee_guaranteed] %f(%box)
//! release_value %c                                    =>     release_value %box
//! ```

use resil_ir::{Inst, InstId, Opcode, Place, Value};

use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    pub(super) fn remove_dead_closure(&mut self, id: InstId) -> Option<()> {
        let value = self.editor.result(id)?;
        let closure = self.closure(value).filter(|closure| closure.is_on_stack || !self.is_ossa)?;
        let ty = self.types.callee(self.editor[id].last_type()?, &closure.substitutions)?;
        self.capture_parameters(&closure, &ty)?;
        let users = self.idle_users(value)?;
        let is_counted = |&capture: &Value| {
            !closure.is_on_stack && self.ty(capture).is_none_or(|ty| !ty.is_address()) && !self.has_no_count(capture)
        };
        let counted: Vec<Value> = closure.captures.iter().copied().filter(is_counted).collect();
        for user in users {
            if !self.has_no_count(self.editor[user].operand(0)?) {
                for &capture in &counted {
                    let count = match self.editor[user].op {
                        Opcode::RetainValue | Opcode::StrongRetain => Inst::retain_value(capture),
                        Opcode::ReleaseValue | Opcode::StrongRelease => Inst::release_value(capture),
                        _ => break,
                    };
                    self.editor.insert(Place::Before(user), count);
                }
            }
            self.editor.remove(user);
        }
        self.remove_with_operands(id);
        Some(())
    }

    /// All that uses a closure, directly or through conversions, if none of it can call the closure.
    fn idle_users(&self, closure: Value) -> Option<Vec<InstId>> {
        use Opcode::*;
        let (mut users, mut pending) = (Vec::new(), vec![closure]);
        while let Some(value) = pending.pop() {
            for (user, index) in self.editor.uses(value) {
                match self.editor[user].op {
                    op if op.keeps_callee() && index == 0 => pending.extend(self.editor.result(user)),
                    RetainValue | StrongRetain | ReleaseValue | StrongRelease | DestroyValue | EndBorrow => {}
                    DeallocStack => {}
                    DebugValue if self.editor[user].operands.len() == 1 => {}
                    _ => return None,
                }
                users.push(user);
            }
        }
        Some(users)
    }
}
