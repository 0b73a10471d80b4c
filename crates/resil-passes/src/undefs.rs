//! SIL writes some operands without a type. An `undef` there needs one before it can stand in for another value.

use resil_ir::view::Store;
use resil_ir::{Body, Inst, Opcode, Param, Ty, ValueDef};
use resil_types::{LazyValueTypes, Types, ValueFacts};

/// The body with a type for each such `undef` that a pass could forward, if it has any. It prints as before.
pub(crate) fn with_typed_undefs(body: &Body, types: &Types<'_>) -> Option<Body> {
    if !body.has_untyped_undef() {
        return None;
    }
    let mut typed = None;
    let facts = LazyValueTypes::new(types, false);
    for id in body.insts() {
        for (index, value) in body[id].values().enumerate() {
            if body[value] == ValueDef::Undef(None)
                && let Some(ty) = expected_type(body, types, &facts, &body[id], index)
            {
                let typed = typed.get_or_insert_with(|| body.clone());
                typed[id].operands[index].value = typed.new_value(ValueDef::Undef(Some(types.readable(ty))));
            }
        }
    }
    typed
}

fn expected_type(
    body: &Body,
    types: &Types<'_>,
    facts: &LazyValueTypes<'_, '_>,
    inst: &Inst,
    index: usize,
) -> Option<Ty> {
    match (inst.op, index) {
        (Opcode::CondBr, 0) => Some(Ty::builtin("Int1")),
        (Opcode::Store | Opcode::StoreBorrow, Store::SOURCE) => {
            let destination = inst.operand(Store::DESTINATION)?;
            Some(facts.ty(body, destination)?.object())
        }
        (Opcode::SelectEnum | Opcode::SelectEnumAddr, 1..) => inst.last_type(),
        (Opcode::Tuple, _) => Some(inst.last_type()?.as_tuple()?.get(index)?.ty),
        (Opcode::Apply | Opcode::TryApply | Opcode::BeginApply | Opcode::PartialApply, 1..) => {
            let arguments: Vec<Param> = types.callee(inst.last_type()?, &inst.substitutions())?.arguments().collect();
            // From the end, since a `partial_apply` has only the last arguments.
            let position = arguments.len().checked_sub(inst.operands.len() - index)?;
            Some(arguments[position].value_type())
        }
        _ => None,
    }
}
