//! What is known of a value from its definition: the value that it is a copy or a part of, its number, its case.

use std::cell::Cell;

use resil_ir::view::BuiltinCall;
use resil_ir::{Inst, Member, Opcode, Value};
use smallvec::SmallVec;

use crate::arithmetic::{Computed, Number, builtin_type, compute};
use crate::rewriter::Rewriter;
use crate::simplify::is_same_case;

/// How many definitions one question may visit. That bounds its recursion too.
const FUEL: usize = 48;

/// Answers one question.
pub(crate) struct Evaluator<'e, 'r, 'd> {
    rewriter: &'e Rewriter<'r, 'd>,
    /// Block arguments, each with the value that it is supposed to have.
    bindings: &'e [(Value, Value)],
    fuel: Cell<usize>,
}

impl<'r, 'd> Rewriter<'r, 'd> {
    pub(crate) fn evaluator(&self) -> Evaluator<'_, 'r, 'd> {
        self.supposing(&[])
    }

    pub(crate) fn supposing<'e>(&'e self, bindings: &'e [(Value, Value)]) -> Evaluator<'e, 'r, 'd> {
        Evaluator { rewriter: self, bindings, fuel: Cell::new(FUEL) }
    }
}

impl Evaluator<'_, '_, '_> {
    /// `None` once the fuel has run out.
    fn take_step(&self) -> Option<()> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        Some(())
    }

    /// The earliest value that is known to be equal. In OSSA, one that is not trivial may have ended.
    pub(crate) fn origin(&self, mut value: Value) -> Value {
        while let Some(earlier) = self.take_step().and_then(|()| self.earlier(value)) {
            value = earlier;
        }
        value
    }

    fn definition(&self, value: Value) -> Option<&Inst> {
        self.rewriter.editor.definition(self.origin(value))
    }

    /// One step towards the [origin](Self::origin).
    fn earlier(&self, value: Value) -> Option<Value> {
        let Some(inst) = self.rewriter.editor.definition(value) else {
            return self.bindings.iter().find(|&&(argument, _)| argument == value).map(|&(_, supposed)| supposed);
        };
        match inst.op {
            op if op.is_copy() => inst.only_operand(),
            Opcode::StructExtract => {
                let extract = inst.as_struct_extract()?;
                let fields = self.definition(extract.aggregate())?.as_struct()?.fields();
                fields.get(self.rewriter.field_index(extract, fields.len())?)
            }
            Opcode::TupleExtract => {
                let extract = inst.as_tuple_extract()?;
                self.definition(extract.aggregate())?.as_tuple()?.elements().get(extract.index())
            }
            Opcode::DestructureStruct | Opcode::DestructureTuple => {
                let built = self.definition(inst.only_operand()?)?;
                if !matches!(built.op, Opcode::Struct | Opcode::Tuple) {
                    return None;
                }
                built.operand(self.rewriter.editor.position(value)?)
            }
            Opcode::UncheckedEnumData => {
                let data = inst.as_unchecked_enum_data()?;
                self.definition(data.subject())?.as_enum().filter(|it| is_same_case(it.case(), data.case()))?.payload()
            }
            Opcode::SelectEnum => {
                let select = inst.as_select_enum()?;
                let known = self.case(select.subject())?;
                let listed = select.cases().find(|&(case, _)| is_same_case(case, known));
                listed.map(|(_, result)| result).or(select.default())
            }
            _ => None,
        }
    }

    pub(crate) fn case(&self, value: Value) -> Option<Member> {
        Some(self.definition(value)?.as_enum()?.case())
    }

    pub(crate) fn number(&self, value: Value) -> Option<Number> {
        self.take_step()?;
        let inst = self.definition(value)?;
        match inst.as_builtin() {
            // Without bindings, whatever could be computed has been folded before its users are looked at.
            Some(call) if !self.bindings.is_empty() => {
                let Computed { number, overflow } = self.computed(call)?;
                overflow.is_none().then_some(number)
            }
            _ => Number::of_literal(inst),
        }
    }

    pub(crate) fn computed(&self, call: BuiltinCall<'_>) -> Option<Computed> {
        let arguments: SmallVec<[Number; 3]> =
            call.arguments().iter().map(|it| self.number(it)).collect::<Option<_>>()?;
        let elements = call.result_type().as_tuple();
        let result = builtin_type(elements.and_then(|it| it.first()).map_or(call.result_type(), |first| first.ty))?;
        let computed = compute(call.builtin(), &arguments, result)?;
        let fits_type = match elements {
            Some(elements) => elements.len() == 2 && computed.overflow.is_some(),
            None => computed.overflow.is_none(),
        };
        fits_type.then_some(computed)
    }
}
