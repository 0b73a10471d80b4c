//! Instructions whose result is a value that already exists.
//!
//! ```text
//! %t = tuple (%a, %b)
//! %e = tuple_extract %t, 1        =>      use %b
//! use %e
//! ```
//!
//! This only finds the value. CSE and [folding](crate::fold) judge whether its lifetime lets it stand in.

use resil_ir::view::{BuiltinCall, StructExtract, TupleExtract};
use resil_ir::{AttrKind, BuiltinOp, BuiltinType, Inst, InstId, Member, Opcode, Value};

use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    /// In OSSA that value may differ in ownership, or have ended.
    pub(crate) fn simplified(&self, id: InstId) -> Option<Value> {
        let inst = &self.editor[id];
        match inst.op {
            Opcode::TupleExtract => self.tuple_element(inst.as_tuple_extract()?),
            Opcode::StructExtract => {
                let extract = inst.as_struct_extract()?;
                let fields = self.definition(extract.aggregate())?.as_struct()?.fields();
                fields.get(self.field_index(extract, fields.len())?)
            }
            Opcode::UncheckedEnumData => {
                let data = inst.as_unchecked_enum_data()?;
                let built = self.definition(data.subject())?.as_enum()?;
                if is_same_case(built.case(), data.case()) { built.payload() } else { None }
            }
            Opcode::Struct | Opcode::Tuple => self.reassembled(inst).filter(|&whole| self.has_result_type(id, whole)),
            Opcode::BuiltinCall => self.simplified_builtin(id, inst.as_builtin()?),
            _ => self.undone_conversion(id, inst),
        }
    }

    fn definition(&self, value: Value) -> Option<&Inst> {
        self.editor.definition(value)
    }

    pub(crate) fn has_result_type(&self, id: InstId, value: Value) -> bool {
        let result_type = self.editor.result(id).and_then(|result| self.ty(result));
        result_type.is_some() && result_type == self.ty(value)
    }

    pub(crate) fn literal(&self, value: Value) -> Option<i64> {
        self.defined_by(value, Opcode::IntegerLiteral)?.int()
    }

    fn tuple_element(&self, extract: TupleExtract<'_>) -> Option<Value> {
        let source = self.definition(extract.aggregate())?;
        if let Some(tuple) = source.as_tuple() {
            tuple.elements().get(extract.index())
        } else if extract.index() == 0 {
            self.without_overflow(source.as_builtin()?)
        } else {
            None
        }
    }

    /// The position of the field that `extract` reads, in a struct that is known to have `count` fields.
    pub(crate) fn field_index(&self, extract: StructExtract<'_>, count: usize) -> Option<usize> {
        if count == 1 {
            return Some(0);
        }
        let decl = self.types.declaration(self.ty(extract.aggregate())?)?;
        if decl.fields().len() != count {
            return None;
        }
        Some(decl.field(extract.field().name())?.0)
    }

    /// The aggregate of which a `struct` or `tuple` puts all parts together again, in order.
    fn reassembled(&self, inst: &Inst) -> Option<Value> {
        let whole = self.definition(inst.values().next()?)?.only_operand()?;
        for (position, part) in inst.values().enumerate() {
            let extract = self.definition(part)?;
            if extract.only_operand() != Some(whole) {
                return None;
            }
            let index = if inst.op == Opcode::Tuple {
                extract.as_tuple_extract()?.index()
            } else {
                self.field_index(extract.as_struct_extract()?, inst.operands.len())?
            };
            if index != position {
                return None;
            }
        }
        Some(whole)
    }

    fn undone_conversion(&self, id: InstId, inst: &Inst) -> Option<Value> {
        let source = inst.as_conversion()?.source();
        if inst.op.undoes(inst.op) && self.has_result_type(id, source) {
            return Some(source);
        }
        // Only a strict address may be assumed not to alias, and in OSSA the first one's borrow may have ended.
        if inst.op == Opcode::PointerToAddress && (!inst.has(AttrKind::Strict) || self.is_ossa) {
            return None;
        }
        let earlier = self.definition(source)?;
        let original = earlier.only_operand()?;
        (inst.op.undoes(earlier.op) && self.has_result_type(id, original)).then_some(original)
    }

    /// The value of `x + 0`, `x - 0`, `x * 1` or `x * 0`.
    pub(crate) fn without_overflow(&self, call: BuiltinCall<'_>) -> Option<Value> {
        use BuiltinOp::*;
        // In one bit, 1 is also -1.
        if *call.builtin().types().first()? == BuiltinType::Int(1) {
            return None;
        }
        let (left, right) = first_two(call)?;
        match (call.builtin().op(), self.literal(left), self.literal(right)) {
            (SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow, _, Some(0))
            | (SMulWithOverflow | UMulWithOverflow, _, Some(1))
            | (SMulWithOverflow | UMulWithOverflow, Some(0), _) => Some(left),
            (SAddWithOverflow | UAddWithOverflow, Some(0), _)
            | (SMulWithOverflow | UMulWithOverflow, Some(1), _)
            | (SMulWithOverflow | UMulWithOverflow, _, Some(0)) => Some(right),
            _ => None,
        }
    }

    fn simplified_builtin(&self, id: InstId, call: BuiltinCall<'_>) -> Option<Value> {
        use BuiltinOp::*;
        let first = call.arguments().get(0)?;
        match call.builtin().op() {
            Expect if self.literal(first).is_some() => Some(first),
            Shl | AShr | LShr | Add | Sub | Or if self.literal(call.arguments().get(1)?) == Some(0) => Some(first),
            Trunc | TruncOrBitCast => {
                let inner = self.definition(first)?.as_builtin()?;
                let is_widening = matches!(inner.builtin().op(), ZExt | SExt | ZExtOrBitCast | SExtOrBitCast);
                let narrow = inner.arguments().get(0)?;
                (is_widening && self.has_result_type(id, narrow)).then_some(narrow)
            }
            Xor => {
                let (left, right) = first_two(call)?;
                self.unmasked(left, right).or_else(|| self.unmasked(right, left))
            }
            _ => None,
        }
    }

    /// The `x` for which `masked` is `x ^ mask`.
    fn unmasked(&self, masked: Value, mask: Value) -> Option<Value> {
        let inner = self.definition(masked)?.as_builtin()?;
        let (left, right) = first_two(inner)?;
        match inner.builtin().op() {
            BuiltinOp::Xor if right == mask => Some(left),
            BuiltinOp::Xor if left == mask => Some(right),
            _ => None,
        }
    }
}

fn first_two(call: BuiltinCall<'_>) -> Option<(Value, Value)> {
    call.arguments().get(0).zip(call.arguments().get(1))
}

/// The enum's name may be spelled in more than one way.
pub(crate) fn is_same_case(first: Member, second: Member) -> bool {
    first.name() == second.name()
}
