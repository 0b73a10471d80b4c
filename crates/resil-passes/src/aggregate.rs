//! Takes structs, tuples and enums apart and builds them, with and without OSSA.

use resil_analysis::alias::Step;
use resil_ir::ty::Contents;
use resil_ir::{Inst, Member, Opcode, Ownership, Place, Symbol, Ty, Value};

use crate::Declined;
use crate::rewriter::Rewriter;

pub(crate) const UNKNOWN_LAYOUT: Declined = "declined: a type's layout is unknown";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Field(Member),
    Element(usize),
    Payload(Member),
}

impl Part {
    /// The part whose address `inst` gives, in memory that holds a value.
    pub(crate) fn addressed_by(inst: &Inst) -> Option<Part> {
        match inst.op {
            Opcode::StructElementAddr => Some(Part::Field(inst.as_struct_element_addr()?.field())),
            Opcode::TupleElementAddr => Some(Part::Element(inst.as_tuple_element_addr()?.index())),
            Opcode::UncheckedTakeEnumDataAddr => Some(Part::Payload(inst.as_enum_addr()?.case())),
            _ => None,
        }
    }

    pub(crate) fn address(self, base: Value) -> Inst {
        match self {
            Part::Field(field) => Inst::struct_element_addr(base, field),
            Part::Element(index) => Inst::tuple_element_addr(base, index),
            Part::Payload(case) => Inst::unchecked_take_enum_data_addr(base, case),
        }
    }

    pub(crate) fn extract(self, whole: Value) -> Inst {
        match self {
            Part::Field(field) => Inst::struct_extract(whole, field),
            Part::Element(index) => Inst::tuple_extract(whole, index),
            Part::Payload(case) => Inst::unchecked_enum_data(whole, case),
        }
    }
}

impl Rewriter<'_, '_> {
    /// The fields or elements of a canonical type, if a value of it is no more than those, and they can be named.
    pub(crate) fn parts(&self, ty: Ty) -> Option<Vec<(Part, Ty)>> {
        let is_plain = self.types.is_copyable(ty)? && self.types.is_escapable(ty)? && !ty.contains(Contents::PACK);
        if !is_plain {
            return None;
        }
        let types = self.types.fields(ty)?.into_iter();
        if ty.as_tuple().is_some() {
            return types.enumerate().map(|(index, ty)| Some((Part::Element(index), ty?))).collect();
        }
        let fields = self.types.declaration(ty)?.fields().zip(types);
        fields.map(|(field, field_type)| Some((Part::Field(field_named(ty, field.name)?), field_type?))).collect()
    }

    /// The one part of a canonical type that a step of an access path leads to.
    pub(crate) fn part(&self, ty: Ty, step: Step) -> Option<(Part, Ty)> {
        match step {
            Step::Element(index) => Some((Part::Element(index), ty.as_tuple()?.get(index)?.ty)),
            Step::Field(name) => {
                let field = field_named(ty, name)?;
                Some((Part::Field(field), self.types.field(ty, field)?))
            }
            _ => None,
        }
    }

    /// Builds a struct or a tuple. `place` must be before an instruction, as for all that follows here.
    pub(crate) fn assemble(&mut self, place: Place, ty: Ty, parts: &[Value]) -> Value {
        let mut builder = self.editor.at(place);
        match ty.as_tuple() {
            Some(elements) if elements.iter().any(|it| it.label.is_some()) => builder.labelled_tuple(ty, parts),
            Some(_) => builder.tuple(parts),
            None => builder.struct_(ty, parts),
        }
    }

    /// All the parts of a value, which take over its ownership.
    pub(crate) fn disassemble(&mut self, place: Place, whole: Value, parts: &[Part]) -> Vec<Value> {
        let mut builder = self.editor.at(place);
        match parts.first() {
            Some(Part::Field(_)) if self.is_ossa => builder.destructure_struct(whole, parts.len()),
            Some(Part::Element(_)) if self.is_ossa => builder.destructure_tuple(whole, parts.len()),
            _ => parts.iter().map(|part| builder.insert_value(part.extract(whole))).collect(),
        }
    }

    /// The part that `path` leads to. In OSSA, `whole` must not be owned.
    pub(crate) fn project(&mut self, place: Place, whole: Value, path: &[Part]) -> Value {
        path.iter().fold(whole, |value, part| self.editor.insert_value(place, part.extract(value)))
    }

    /// What a load of the part at `path` would give, if `whole` were in memory: a `load [copy]`, if `needs_copy`.
    pub(crate) fn read_part(&mut self, place: Place, whole: Value, path: &[Part], needs_copy: bool) -> Value {
        let needs_borrow =
            !path.is_empty() && !matches!(self.ownership(whole), Some(Ownership::None | Ownership::Guaranteed));
        let borrowed = if needs_borrow { self.editor.at(place).begin_borrow(whole) } else { whole };
        let mut part = self.project(place, borrowed, path);
        if needs_copy {
            part = self.editor.at(place).copy_value(part);
        }
        if needs_borrow {
            self.editor.at(place).end_borrow(borrowed);
        }
        part
    }
}

pub(crate) fn field_named(owner: Ty, name: Symbol) -> Option<Member> {
    let is_identifier = name.chars().all(|letter| letter == '_' || letter.is_alphanumeric());
    let owner = owner.path().filter(|_| is_identifier)?;
    Some(Member::new(&format!("{owner}.{name}")))
}
