//! Narrows a retain or a release to the parts that have a count, where the value is built in view.
//!
//! ```text
//! %e = enum $Optional<C>, #some, %c
//! release_value %e                      =>     release_value %c
//! ```

use resil_ir::{Inst, InstId, Opcode, Place, Value};
use smallvec::SmallVec;

use crate::rewriter::Rewriter;

/// A value with more such parts is left whole, so that the code does not grow without bound.
const MAX_PARTS: usize = 8;

impl Rewriter<'_, '_> {
    pub(super) fn narrow_count(&mut self, id: InstId) -> Option<()> {
        let inst = &self.editor[id];
        let whole = inst.only_operand().filter(|_| inst.first_attr().is_none())?;
        let is_retain = matches!(inst.op, Opcode::RetainValue | Opcode::StrongRetain);
        let (mut parts, mut pending) = (SmallVec::<[Value; 4]>::new(), SmallVec::<[Value; 4]>::from_slice(&[whole]));
        while let Some(value) = pending.pop() {
            match self.counted_operands(value) {
                Some(built) => pending.extend(built.values().rev()),
                None if self.is_immortal(value) => {}
                None => parts.push(value),
            }
            if parts.len() + pending.len() > 4 * MAX_PARTS {
                return None;
            }
        }
        if parts.len() > MAX_PARTS || *parts == [whole] {
            return None;
        }
        for part in parts {
            let count = if is_retain { Inst::retain_value(part) } else { Inst::release_value(part) };
            self.editor.insert(Place::Before(id), count);
        }
        self.remove_with_operands(id);
        Some(())
    }

    /// The definition of a value that holds the references of its operands, and no others.
    fn counted_operands(&self, value: Value) -> Option<&Inst> {
        let inst = self.editor.definition(value)?;
        let is_whole = matches!(inst.op, Opcode::Struct | Opcode::Tuple | Opcode::Enum | Opcode::ConvertFunction);
        // A noncopyable type may have a `deinit` of its own.
        (is_whole && self.types.is_copyable(self.ty(value)?)?).then_some(inst)
    }

    fn is_immortal(&self, value: Value) -> bool {
        let op = self.editor.definition(value).map(|inst| inst.op);
        matches!(op, Some(Opcode::ThinToThickFunction | Opcode::ValueToBridgeObject)) || self.has_no_count(value)
    }
}
