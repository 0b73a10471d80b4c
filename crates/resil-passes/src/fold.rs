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

use crate::arithmetic::{Computed, builtin_type, compare_with_any, compare_with_itself};
use crate::rewriter::Rewriter;
use crate::simplify::is_same_case;

/// What to do with arithmetic on constants that overflows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overflow {
    Fold,
    /// The compiler has yet to report it.
    Keep,
}

/// Whether a function with this instruction is worth a look.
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
            BuiltinCall => self.fold_builtin(id, overflow) || self.use_simpler_value(id),
            CondFail if self.only_computes(&self.editor[id]) => {
                self.remove_with_operands(id);
                true
            }
            StructExtract | TupleExtract | SelectEnum => self.use_simpler_value(id) || self.use_trivial_origins(id),
            DestructureStruct | DestructureTuple | UncheckedEnumData => {
                self.cancel_aggregate(id) || self.use_trivial_origins(id)
            }
            Struct | Tuple => self.cancel_destructure(id) || self.use_simpler_value(id),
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

    /// The instruction that has built what `id` takes apart.
    fn builder_undone_by(&self, id: InstId) -> Option<InstId> {
        let inst = &self.editor[id];
        let builder = self.editor.defining_inst(inst.only_operand()?)?;
        let built = &self.editor[builder];
        let is_inverse = match (inst.op, built.op) {
            (Opcode::DestructureStruct, Opcode::Struct) | (Opcode::DestructureTuple, Opcode::Tuple) => true,
            (Opcode::UncheckedEnumData, Opcode::Enum) => is_same_case(inst.member()?, built.member()?),
            _ => false,
        };
        (is_inverse && built.operands.len() == self.editor.results(id).len()).then_some(builder)
    }

    /// Removes a destructuring of what has just been built.
    fn cancel_aggregate(&mut self, id: InstId) -> bool {
        let Some(builder) = self.builder_undone_by(id) else { return false };
        let Some(whole) = self.editor.result(builder) else { return false };
        let parts: SmallVec<[Value; 4]> = self.editor[builder].values().collect();
        let is_owned = match self.ownership(whole) {
            Some(Ownership::Owned) => true,
            Some(Ownership::None | Ownership::Guaranteed) => false,
            Some(Ownership::Unowned) | None => return false,
        };
        // An owned aggregate has consumed its parts, so it must go too.
        if is_owned {
            let is_other_use = |user: InstId| user != id && self.editor[user].op != Opcode::DebugValue;
            if self.editor.uses(whole).any(|(user, _)| is_other_use(user)) {
                return false;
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
        true
    }

    /// Removes an aggregate that puts together again what has just been destructured.
    fn cancel_destructure(&mut self, id: InstId) -> bool {
        let Some((destructure, whole)) = self.destructure_undone_by(id) else { return false };
        self.editor.replace(id, whole);
        self.editor.remove(destructure);
        true
    }

    /// The instruction whose results only `id` uses, all and in order, and the value that it takes apart.
    fn destructure_undone_by(&self, id: InstId) -> Option<(InstId, Value)> {
        let editor = &self.editor;
        let destructure = editor.defining_inst(editor[id].operand(0)?)?;
        let whole = editor[destructure].only_operand()?;
        let is_inverse = matches!(editor[destructure].op, Opcode::DestructureStruct | Opcode::DestructureTuple)
            && editor.results(destructure).eq(editor[id].values())
            && editor.results(destructure).all(|part| editor.has_one_use(part))
            && self.has_result_type(id, whole)
            && self.types.is_copyable(self.ty(whole)?)?
            && self.ownership(whole)? == self.ownership(editor.result(id)?)?;
        is_inverse.then_some((destructure, whole))
    }

    fn fold_builtin(&mut self, id: InstId, policy: Overflow) -> bool {
        let Some(value) = self.builtin_result(id, policy) else { return false };
        self.replace_result(id, value);
        true
    }

    /// A value that can stand for a builtin's result. Any new code for it is put before the builtin.
    fn builtin_result(&mut self, id: InstId, policy: Overflow) -> Option<Value> {
        let call = self.editor[id].as_builtin()?;
        let (ty, place) = (call.result_type(), Place::Before(id));
        let computed = self.evaluator().computed(call);
        if let Some([result, flag]) = ty.as_tuple() {
            let has_overflowed = computed.is_some_and(|it| it.overflow == Some(true));
            if has_overflowed && policy == Overflow::Keep {
                self.counts.add("declined: the compiler has yet to report an overflow");
                return None;
            }
            let result = match computed {
                Some(Computed { number, .. }) => self.editor.insert_value(place, number.to_literal(result.ty)),
                None => self.without_overflow(call)?,
            };
            let flag = self.editor.at(place).integer_literal(flag.ty, -i128::from(has_overflowed));
            return Some(self.assemble(place, ty, &[result, flag]));
        }
        if let Some(Computed { number, .. }) = computed {
            return Some(self.editor.insert_value(place, number.to_literal(ty)));
        }
        if let Some(operand) = self.identity(call) {
            return Some(operand);
        }
        let constant = self.constant_result(call)?;
        Some(self.editor.at(place).integer_literal(ty, constant))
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
        let holds = if left == right {
            match op {
                BuiltinOp::Sub | BuiltinOp::Xor => return Some(0),
                BuiltinOp::IsSameMetatype => true,
                _ => compare_with_itself(op)?,
            }
        } else {
            match (self.evaluator().number(left), self.evaluator().number(right)) {
                (Some(constant), None) => compare_with_any(op, constant, true, self.is_non_negative(right))?,
                (None, Some(constant)) => compare_with_any(op, constant, false, self.is_non_negative(left))?,
                _ => return None,
            }
        };
        // In one bit, true is -1.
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
