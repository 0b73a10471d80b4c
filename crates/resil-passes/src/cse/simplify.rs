//! Instructions whose result is a value that already exists.

use resil_ir::decl::DeclKind;
use resil_ir::view::{BuiltinCall, Enum, StructExtract, TupleExtract};
use resil_ir::{
    AttrKind, BlockId, Body, BuiltinOp, BuiltinType, Inst, InstId, Member, Opcode, Ty, TyKind, Value, ValueDef,
};
use rustc_hash::FxHashMap;

use super::Cse;

impl Cse<'_, '_> {
    pub(super) fn simplified(&self, id: InstId) -> Option<Value> {
        let inst = &self.rewriter.editor[id];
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
            Opcode::Enum => self.rewrapped(id, inst.as_enum()?).filter(|&whole| self.has_result_type(id, whole)),
            Opcode::Metatype => self.metatype_parameter(inst.as_metatype()?.ty()),
            Opcode::BuiltinCall => self.simplified_builtin(id, inst.as_builtin()?),
            _ => self.undone_conversion(id, inst),
        }
    }

    fn definition(&self, value: Value) -> Option<&Inst> {
        self.rewriter.editor.definition(value)
    }

    fn has_result_type(&self, id: InstId, value: Value) -> bool {
        let result_type = self.rewriter.editor.result(id).and_then(|result| self.rewriter.ty(result));
        result_type.is_some() && result_type == self.rewriter.ty(value)
    }

    pub(super) fn literal(&self, value: Value) -> Option<i64> {
        self.rewriter.defined_by(value, Opcode::IntegerLiteral)?.int()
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
    fn field_index(&self, extract: StructExtract<'_>, count: usize) -> Option<usize> {
        if count == 1 {
            return Some(0);
        }
        let decl = self.rewriter.types.declaration(self.rewriter.ty(extract.aggregate())?)?;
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

    /// The enum that is known to have the case and payload that `built` has.
    fn rewrapped(&self, id: InstId, built: Enum<'_>) -> Option<Value> {
        let body = &self.rewriter.editor;
        let (subject, case) = match built.payload().map(|payload| body[payload]) {
            Some(ValueDef::Result(data)) => {
                let data = body[data].as_unchecked_enum_data()?;
                (data.subject(), data.case())
            }
            Some(ValueDef::Argument { block, .. }) => self.switched_case(block)?,
            Some(ValueDef::Undef(_) | ValueDef::Missing) => return None,
            None => self.switched_case(body.block_of(id))?,
        };
        is_same_case(case, built.case()).then_some(subject)
    }

    /// The enum and its case, if only that case of a `switch_enum` leads to `block`.
    fn switched_case(&self, block: BlockId) -> Option<(Value, Member)> {
        let body = &self.rewriter.editor;
        let &[predecessor] = self.cfg.predecessors(block) else { return None };
        let case = self.cases.get_or_init(|| cases_by_block(body))[block.index()]?;
        Some((body[body.last_inst(predecessor)?].only_operand()?, case))
    }

    /// A struct's or enum's metatype has one value, so a parameter of that type is as good as a new one.
    fn metatype_parameter(&self, ty: Ty) -> Option<Value> {
        let parameter = *self.parameters.get_or_init(|| parameters_by_type(&self.rewriter.editor)).get(&ty)?;
        let TyKind::Metatype { instance, .. } = *self.rewriter.ty(parameter)?.kind() else { return None };
        let is_value_type = |kind| matches!(kind, DeclKind::Struct | DeclKind::Enum);
        (instance.as_tuple().is_some() || is_value_type(self.rewriter.types.declaration(instance)?.kind))
            .then_some(parameter)
    }

    fn undone_conversion(&self, id: InstId, inst: &Inst) -> Option<Value> {
        let source = inst.as_conversion()?.source();
        if inst.op.undoes(inst.op) && self.has_result_type(id, source) {
            return Some(source);
        }
        // Only a strict address may be assumed not to alias, and in OSSA the first one's borrow may have ended.
        if inst.op == Opcode::PointerToAddress && (!inst.has(AttrKind::Strict) || self.rewriter.is_ossa) {
            return None;
        }
        let earlier = self.definition(source)?;
        let original = earlier.only_operand()?;
        (inst.op.undoes(earlier.op) && self.has_result_type(id, original)).then_some(original)
    }

    /// The value of `x + 0`, `x - 0`, `x * 1` or `x * 0`.
    fn without_overflow(&self, call: BuiltinCall<'_>) -> Option<Value> {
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

/// The first parameter of each type.
fn parameters_by_type(body: &Body) -> FxHashMap<Ty, Value> {
    let mut parameters = FxHashMap::default();
    for &parameter in &body[body.entry()].args {
        if let ValueDef::Argument { ty, .. } = body[parameter] {
            parameters.entry(ty).or_insert(parameter);
        }
    }
    parameters
}

fn cases_by_block(body: &Body) -> Vec<Option<Member>> {
    let mut cases = vec![None; body.block_count()];
    let terminators = body.blocks().filter_map(|block| body.last_inst(block)).map(|last| &body[last]);
    for switch in terminators.filter(|last| last.op == Opcode::SwitchEnum).filter_map(Inst::as_switch_enum) {
        for (case, block) in switch.cases() {
            cases[block.index()] = Some(case);
        }
    }
    cases
}

fn first_two(call: BuiltinCall<'_>) -> Option<(Value, Value)> {
    call.arguments().get(0).zip(call.arguments().get(1))
}

/// The enum's name may be spelled in more than one way.
fn is_same_case(first: Member, second: Member) -> bool {
    first.name() == second.name()
}
