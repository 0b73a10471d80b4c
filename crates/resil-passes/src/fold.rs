//! Folds one instruction, from the definitions of its operands alone. It needs no analysis, so the CFG may be changing.
//!
//! ```text
//! %i = struct $Int (%two)
//! %v = struct_extract %i, #Int._value
//! %r = builtin "sadd_with_overflow_Int64"(%v, %three, %true)     =>     %five = integer_literal $Builtin.Int64, 5
//! (%five, %overflow) = destructure_tuple %r
//! cond_fail %overflow
//! ```
//!
//! In OSSA a value stands in for another only if no lifetime has to change: it is trivial, or a part of a guaranteed
//! aggregate, or a part of an owned one that is built only to be taken apart.

use resil_ir::view::BuiltinCall;
use resil_ir::{BuiltinOp, BuiltinType, Inst, InstId, Opcode, Ownership, Place, Value};
use smallvec::SmallVec;

use crate::arithmetic::{builtin_type, compare_with_any, compare_with_itself};
use crate::rewriter::Rewriter;
use crate::simplify::is_same_case;

/// What to do with arithmetic on constants that overflows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overflow {
    Fold,
    /// The compiler has yet to report it.
    Keep,
}

pub(crate) fn may_fold(inst: &Inst) -> bool {
    use Opcode::*;
    match inst.op {
        BuiltinCall | CondFail | StructExtract | TupleExtract | SelectEnum | UncheckedEnumData => true,
        DestructureStruct | DestructureTuple => true,
        _ => inst.as_conversion().is_some(),
    }
}

impl Rewriter<'_, '_> {
    /// Says whether anything has changed. It removes no instruction that comes after `id`, but a `debug_value`.
    pub(crate) fn fold(&mut self, id: InstId, overflow: Overflow) -> bool {
        use Opcode::*;
        match self.editor[id].op {
            BuiltinCall => self.fold_builtin(id, overflow).is_some() || self.use_simpler_value(id),
            CondFail if self.only_computes(&self.editor[id]) => {
                self.remove_with_operands(id);
                true
            }
            StructExtract | TupleExtract | SelectEnum => self.use_simpler_value(id) || self.use_trivial_origins(id),
            DestructureStruct | DestructureTuple | UncheckedEnumData => {
                self.cancel_aggregate(id).is_some() || self.use_trivial_origins(id)
            }
            Struct | Tuple => self.cancel_destructure(id).is_some() || self.use_simpler_value(id),
            _ => self.editor[id].as_conversion().is_some() && self.use_simpler_value(id),
        }
    }

    fn replace_result(&mut self, id: InstId, value: Value) {
        if let Some(result) = self.editor.result(id) {
            self.editor.replace_uses(result, value);
        }
        self.remove_with_operands(id);
    }

    fn use_simpler_value(&mut self, id: InstId) -> bool {
        let (Some(old), Some(new)) = (self.editor.result(id), self.simplified(id)) else { return false };
        let is_projection = matches!(self.editor[id].op, Opcode::StructExtract | Opcode::TupleExtract);
        let can_replace = match (self.ownership(old), self.ownership(new)) {
            (Some(Ownership::None), Some(Ownership::None)) => self.consumes_nothing(id),
            (Some(Ownership::Guaranteed), Some(Ownership::Guaranteed | Ownership::None)) => is_projection,
            _ => false,
        };
        if can_replace {
            self.replace_result(id, new);
        }
        can_replace
    }

    /// Looks through copies, borrows and enclosing aggregates, for the results that have no lifetime.
    fn use_trivial_origins(&mut self, id: InstId) -> bool {
        let mut has_changed = false;
        for result in self.editor.results(id) {
            let origin = self.evaluator().origin(result);
            if origin != result
                && self.editor.is_used(result)
                && (!self.is_ossa || self.is_trivial(result) == Some(true))
            {
                self.editor.replace_uses(result, origin);
                has_changed = true;
            }
        }
        if has_changed {
            self.remove_unused(self.editor.results(id).collect());
        }
        has_changed
    }

    /// Removes a destructuring of what has just been built.
    fn cancel_aggregate(&mut self, id: InstId) -> Option<()> {
        let inst = &self.editor[id];
        let whole = inst.only_operand()?;
        let builder = self.editor.defining_inst(whole)?;
        let built = &self.editor[builder];
        let is_inverse = match (inst.op, built.op) {
            (Opcode::DestructureStruct, Opcode::Struct) | (Opcode::DestructureTuple, Opcode::Tuple) => true,
            (Opcode::UncheckedEnumData, Opcode::Enum) => is_same_case(inst.member()?, built.member()?),
            _ => false,
        };
        let parts: SmallVec<[Value; 4]> = built.values().collect();
        if !is_inverse || parts.len() != self.editor.results(id).len() {
            return None;
        }
        let is_owned = match self.ownership(whole)? {
            Ownership::Owned => true,
            Ownership::None | Ownership::Guaranteed => false,
            Ownership::Unowned => return None,
        };
        if is_owned {
            let is_other_use = |user: InstId| user != id && self.editor[user].op != Opcode::DebugValue;
            if self.editor.uses(whole).any(|(user, _)| is_other_use(user)) {
                return None;
            }
            for description in self.editor.users(whole).into_iter().filter(|&user| user != id) {
                self.forget_variable(description);
            }
            self.editor.remove(builder);
        }
        for (result, part) in self.editor.results(id).zip(parts) {
            self.editor.replace_uses(result, part);
        }
        self.remove_with_operands(id);
        Some(())
    }

    /// Removes an aggregate that puts together again what has just been destructured.
    fn cancel_destructure(&mut self, id: InstId) -> Option<()> {
        let editor = &self.editor;
        let destructure = editor.defining_inst(editor[id].operand(0)?)?;
        let whole = editor[destructure].only_operand()?;
        let is_inverse = matches!(editor[destructure].op, Opcode::DestructureStruct | Opcode::DestructureTuple)
            && editor.results(destructure).eq(editor[id].values())
            && editor.results(destructure).all(|part| editor.has_one_use(part))
            && self.has_result_type(id, whole)
            && self.types.is_copyable(self.ty(whole)?)?
            && self.ownership(whole)? == self.ownership(editor.result(id)?)?;
        if !is_inverse {
            return None;
        }
        self.editor.replace(id, whole);
        self.editor.remove(destructure);
        Some(())
    }

    fn fold_builtin(&mut self, id: InstId, policy: Overflow) -> Option<()> {
        let call = self.editor[id].as_builtin()?;
        let (ty, place) = (call.result_type(), Place::Before(id));
        let value = match (self.evaluator().computed(call), ty.as_tuple()) {
            (Some((_, Some(true))), _) if policy == Overflow::Keep => {
                self.counts.add("declined: the compiler has yet to report an overflow");
                return None;
            }
            (Some((number, Some(overflow))), Some([result, flag])) => {
                let number = self.editor.insert_value(place, number.to_literal(result.ty));
                let flag = self.editor.at(place).integer_literal(flag.ty, -i128::from(overflow));
                self.assemble(place, ty, &[number, flag])
            }
            (Some((number, _)), _) => self.editor.insert_value(place, number.to_literal(ty)),
            (None, Some([_, flag])) => {
                let result = self.without_overflow(call)?;
                let flag = self.editor.at(place).integer_literal(flag.ty, 0);
                self.assemble(place, ty, &[result, flag])
            }
            (None, _) => match self.identity(call) {
                Some(operand) => operand,
                None => {
                    let constant = self.constant_result(call)?;
                    self.editor.at(place).integer_literal(ty, constant)
                }
            },
        };
        self.replace_result(id, value);
        Some(())
    }

    /// The operand that an integer operation gives back.
    fn identity(&self, call: BuiltinCall<'_>) -> Option<Value> {
        use BuiltinOp::*;
        let (left, right) = (call.arguments().get(0)?, call.arguments().get(1)?);
        let number = |value| self.evaluator().number(value).map(|number| number.value);
        match (call.builtin().op(), number(left), number(right)) {
            (And | Or, ..) if left == right => Some(left),
            (Xor, _, Some(0)) | (And, _, Some(-1)) | (Mul | SDiv | UDiv, _, Some(1)) => Some(left),
            (And | Mul, Some(0), _) | (Or, Some(-1), _) => Some(left),
            (Add | Or | Xor, Some(0), _) | (And, Some(-1), _) | (Mul, Some(1), _) => Some(right),
            (And | Mul, _, Some(0)) | (Or, _, Some(-1)) => Some(right),
            _ => None,
        }
    }

    /// The result of an integer operation that does not depend on what is unknown of its operands.
    fn constant_result(&self, call: BuiltinCall<'_>) -> Option<i128> {
        let (left, right, op) = (call.arguments().get(0)?, call.arguments().get(1)?, call.builtin().op());
        if !matches!(builtin_type(call.result_type())?, BuiltinType::Int(_) | BuiltinType::Word) {
            return None;
        }
        let holds = match (self.evaluator().number(left), self.evaluator().number(right)) {
            _ if left == right && matches!(op, BuiltinOp::Sub | BuiltinOp::Xor) => return Some(0),
            _ if left == right && op == BuiltinOp::IsSameMetatype => true,
            _ if left == right => compare_with_itself(op)?,
            (Some(constant), None) => compare_with_any(op, constant, true, self.is_non_negative(right))?,
            (None, Some(constant)) => compare_with_any(op, constant, false, self.is_non_negative(left))?,
            _ => return None,
        };
        Some(-i128::from(holds))
    }

    fn is_non_negative(&self, value: Value) -> bool {
        let Some(call) = self.editor.definition(value).and_then(Inst::as_builtin) else { return false };
        match (call.builtin().op(), call.builtin().types()) {
            (BuiltinOp::AssumeNonNegative, _) => true,
            (BuiltinOp::ZExt | BuiltinOp::ZExtOrBitCast, [BuiltinType::Int(from), BuiltinType::Int(to)]) => from < to,
            _ => false,
        }
    }
}
