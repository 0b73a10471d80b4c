//! Instructions whose result is a value that already exists.

use resil_ir::decl::DeclKind;
use resil_ir::{AttrKind, Inst, InstId, Opcode, TyKind, Value, ValueDef};

use super::Cse;

/// The conversions that undo `op`, if the types come out the same.
fn inverses(op: Opcode) -> &'static [Opcode] {
    use Opcode::*;
    match op {
        AddressToPointer => &[PointerToAddress],
        PointerToAddress => &[AddressToPointer],
        RefToRawPointer => &[RawPointerToRef],
        UncheckedRefCast => &[UncheckedRefCast, Upcast, OpenExistentialRef],
        UnconditionalCheckedCast => &[Upcast],
        Upcast => &[UncheckedRefCast],
        UncheckedAddrCast => &[UncheckedAddrCast],
        UncheckedTrivialBitCast => &[UncheckedTrivialBitCast],
        UncheckedBitwiseCast => &[UncheckedBitwiseCast],
        UnownedToRef => &[RefToUnowned],
        RefToUnowned => &[UnownedToRef],
        UnmanagedToRef => &[RefToUnmanaged],
        RefToUnmanaged => &[UnmanagedToRef],
        _ => &[],
    }
}

impl Cse<'_, '_> {
    pub(super) fn simplified(&self, id: InstId) -> Option<Value> {
        let rewriter = &self.rewriter;
        let inst = &rewriter.editor[id];
        let source = |op| rewriter.defined_by(inst.operand(0)?, op);
        match inst.op {
            Opcode::TupleExtract => match rewriter.editor.definition(inst.operand(0)?)? {
                tuple if tuple.op == Opcode::Tuple => tuple.operand(usize::try_from(inst.int()?).ok()?),
                builtin if builtin.op == Opcode::BuiltinCall && inst.int() == Some(0) => self.without_overflow(builtin),
                _ => None,
            },
            Opcode::StructExtract => {
                let whole = source(Opcode::Struct)?;
                whole.operand(self.field_index(inst, whole.operands.len())?)
            }
            Opcode::UncheckedEnumData => source(Opcode::Enum).filter(|it| same_case(it, inst))?.operand(0),
            Opcode::Struct | Opcode::Tuple => self.reassembled(inst).filter(|&whole| self.has_result_type(id, whole)),
            Opcode::Enum => self.rewrapped(id, inst).filter(|&whole| self.has_result_type(id, whole)),
            Opcode::Metatype => self.metatype_parameter(inst),
            Opcode::BuiltinCall => self.simplified_builtin(id, inst),
            _ => self.undone_conversion(id, inst),
        }
    }

    fn has_result_type(&self, id: InstId, value: Value) -> bool {
        let result_type = self.rewriter.editor.result(id).and_then(|result| self.rewriter.ty(result));
        result_type.is_some() && result_type == self.rewriter.ty(value)
    }

    pub(super) fn literal(&self, value: Value) -> Option<i64> {
        self.rewriter.defined_by(value, Opcode::IntegerLiteral)?.int()
    }

    /// The position of the field that `extract` reads, in a struct that is known to have `count` fields.
    fn field_index(&self, extract: &Inst, count: usize) -> Option<usize> {
        if count == 1 {
            return Some(0);
        }
        let (decl, member) =
            (self.rewriter.types.declaration(self.rewriter.ty(extract.operand(0)?)?)?, extract.member()?);
        decl.fields().position(|field| field.name == member.name()).filter(|_| decl.fields().count() == count)
    }

    /// The aggregate of which `inst` puts all parts together again, in order.
    fn reassembled(&self, inst: &Inst) -> Option<Value> {
        let whole = self.rewriter.editor.definition(inst.operand(0)?)?.operand(0)?;
        let is_in_place = |(index, part): (usize, Value)| {
            let extract = self.rewriter.editor.definition(part).filter(|it| it.operand(0) == Some(whole));
            extract.is_some_and(|extract| match (inst.op, extract.op) {
                (Opcode::Tuple, Opcode::TupleExtract) => extract.int() == Some(index as i64),
                (Opcode::Struct, Opcode::StructExtract) => {
                    self.field_index(extract, inst.operands.len()) == Some(index)
                }
                _ => false,
            })
        };
        inst.values().enumerate().all(is_in_place).then_some(whole)
    }

    /// The enum that is known to have the case and payload that `inst` builds.
    fn rewrapped(&self, id: InstId, inst: &Inst) -> Option<Value> {
        let body = &self.rewriter.editor;
        let block = match inst.operand(0).map(|payload| body[payload]) {
            Some(ValueDef::Result(data)) => {
                return Some(&body[data])
                    .filter(|it| it.op == Opcode::UncheckedEnumData && same_case(it, inst))?
                    .operand(0);
            }
            Some(ValueDef::Argument { block, .. }) => block,
            Some(_) => return None,
            None => body.block_of(id),
        };
        let &[predecessor] = self.cfg.predecessors(block) else { return None };
        let switch = Some(&body[body.last_inst(predecessor)?]).filter(|it| it.op == Opcode::SwitchEnum)?;
        let (case, _) = switch.members().zip(switch.targets()).find(|(_, target)| target.block == block)?;
        switch.operand(0).filter(|_| Some(case.name()) == inst.member().map(|member| member.name()))
    }

    /// A struct's or enum's metatype has one value, so a parameter of that type is as good as a new one.
    fn metatype_parameter(&self, inst: &Inst) -> Option<Value> {
        let (body, ty) = (&self.rewriter.editor, inst.first_type()?);
        let has_type = |it: &&Value| matches!(body[**it], ValueDef::Argument { ty: own, .. } if own == ty);
        let parameter = *body[body.entry()].args.iter().find(has_type)?;
        let TyKind::Metatype { instance, .. } = *self.rewriter.ty(parameter)?.kind() else { return None };
        let is_value_type = |kind| matches!(kind, DeclKind::Struct | DeclKind::Enum);
        (instance.as_tuple().is_some() || is_value_type(self.rewriter.types.declaration(instance)?.kind))
            .then_some(parameter)
    }

    fn undone_conversion(&self, id: InstId, inst: &Inst) -> Option<Value> {
        let inverses = inverses(inst.op);
        let operand = inst.operand(0).filter(|_| !inverses.is_empty())?;
        if inverses.contains(&inst.op) && self.has_result_type(id, operand) {
            return Some(operand);
        }
        let first = self.rewriter.editor.definition(operand).filter(|it| inverses.contains(&it.op))?;
        // Only a strict address may be assumed not to alias, and in OSSA the first one's borrow may have ended.
        let is_valid = inst.op != Opcode::PointerToAddress || inst.has(AttrKind::Strict) && !self.rewriter.is_ossa;
        first.operand(0).filter(|&original| is_valid && self.has_result_type(id, original))
    }

    /// The value of `x + 0`, `x - 0`, `x * 1` or `x * 0`.
    fn without_overflow(&self, builtin: &Inst) -> Option<Value> {
        let (left, right) = (builtin.operand(0)?, builtin.operand(1)?);
        let operation = builtin.string()?.as_str().split_once("_with_overflow_").filter(|it| it.1 != "Int1")?.0;
        match (operation, self.literal(left), self.literal(right)) {
            ("sadd" | "uadd" | "ssub" | "usub", _, Some(0))
            | ("smul" | "umul", _, Some(1))
            | ("smul" | "umul", Some(0), _) => Some(left),
            ("sadd" | "uadd", Some(0), _) | ("smul" | "umul", Some(1), _) | ("smul" | "umul", _, Some(0)) => {
                Some(right)
            }
            _ => None,
        }
    }

    fn simplified_builtin(&self, id: InstId, inst: &Inst) -> Option<Value> {
        let family = |inst: &Inst| inst.string()?.as_str().split('_').next();
        let builtin = |value| self.rewriter.defined_by(value, Opcode::BuiltinCall);
        let (first, second) = (inst.operand(0)?, inst.operand(1));
        match family(inst)? {
            "int" if inst.string()?.starts_with("int_expect") => self.literal(first).map(|_| first),
            "shl" | "ashr" | "lshr" | "add" | "sub" | "or" if self.literal(second?) == Some(0) => Some(first),
            "trunc" | "truncOrBitCast" => {
                let is_widening =
                    |it: &&Inst| matches!(family(it), Some("zext" | "sext" | "zextOrBitCast" | "sextOrBitCast"));
                builtin(first).filter(is_widening)?.operand(0).filter(|&narrow| self.has_result_type(id, narrow))
            }
            "xor" => [(first, second?), (second?, first)].into_iter().find_map(|(nested, mask)| {
                let inner = builtin(nested).filter(|it| family(it) == Some("xor"))?;
                let (left, right) = (inner.operand(0)?, inner.operand(1)?);
                [(left, right), (right, left)].into_iter().find(|&(_, other)| other == mask).map(|(kept, _)| kept)
            }),
            _ => None,
        }
    }
}

fn same_case(first: &Inst, second: &Inst) -> bool {
    first.member().map(|case| case.name()) == second.member().map(|case| case.name())
}
