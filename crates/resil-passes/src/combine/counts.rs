//! Narrows a retain or a release to the parts that have a count, where the value is built in view.
//!
//! ```text
//! %e = enum $Optional<C>, #some, %c
//! release_value %e                      =>     release_value %c
//! ```

use resil_ir::{Inst, InstId, Opcode, Place, Value};
use smallvec::SmallVec;

use crate::retain_sinking::{is_release, is_retain};
use crate::rewriter::Rewriter;

/// A value with more such parts is left whole, so that the code does not grow without bound.
const MAX_PARTS: usize = 8;

const EMPTY_COLLECTIONS: [&str; 3] =
    ["_swiftEmptyArrayStorage", "_swiftEmptyDictionarySingleton", "_swiftEmptySetSingleton"];

impl Rewriter<'_, '_> {
    pub(super) fn narrow_count(&mut self, id: InstId) -> Option<()> {
        let inst = &self.editor[id];
        if !is_retain(inst) && !is_release(inst) {
            return None;
        }
        let (whole, is_retain) = (inst.only_operand()?, is_retain(inst));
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
        matches!(op, Some(Opcode::ThinToThickFunction | Opcode::ValueToBridgeObject))
            || self.has_no_count(value)
            || self.is_empty_collection(value)
    }

    /// Whether it is the storage that all empty arrays, dictionaries or sets share, and that is never freed.
    fn is_empty_collection(&self, mut value: Value) -> bool {
        for op in [Opcode::Upcast, Opcode::RawPointerToRef, Opcode::AddressToPointer] {
            value = self.defined_by(value, op).and_then(Inst::only_operand).unwrap_or(value);
        }
        let global = self.defined_by(value, Opcode::GlobalAddr).and_then(Inst::symbol);
        global.is_some_and(|name| EMPTY_COLLECTIONS.contains(&name.as_str()))
    }
}
