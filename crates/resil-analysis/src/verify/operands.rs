//! The types of the operands of instructions other than calls.

use resil_ir::decl::DeclKind;
use resil_ir::opcode::{Category, OperandType, Shape};
use resil_ir::view;
use resil_ir::{FunctionType, InstId, Member, Opcode, Ty, TyKind, TypeAttrKind};

use super::{Verifier, counted};
use crate::message;

/// The outermost structure of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Structure {
    Struct,
    Enum,
    Class,
    Tuple,
    Function,
    Metatype,
    ExistentialMetatype,
    Existential,
    Box,
    Integer,
    RawPointer,
    /// A builtin type that may be a reference.
    OtherBuiltin,
}

/// The structures that have a shape, and how a message calls them. `None` if all have it.
fn structures_of(shape: Shape) -> Option<(&'static [Structure], &'static str)> {
    use Structure::*;
    Some(match shape {
        Shape::Any => return None,
        Shape::Struct => (&[Struct], "a struct"),
        Shape::Tuple => (&[Tuple], "a tuple"),
        Shape::Enum => (&[Enum], "an enum"),
        Shape::Class => (&[Class], "a class instance"),
        Shape::ClassOrMetatype => (&[Class, Metatype], "a class instance or a metatype"),
        Shape::Upcastable => (&[Class, Metatype, Enum], "a class instance or a metatype"),
        Shape::Reference => (&[Class, Existential, Box, Function, Enum, OtherBuiltin], "a reference"),
        Shape::Function => (&[Function], "a function"),
        Shape::Existential => (&[Existential], "an existential"),
        Shape::Metatype => (&[Metatype], "a metatype"),
        Shape::AnyMetatype => (&[ExistentialMetatype, Metatype], "a metatype"),
        Shape::Box => (&[Box], "a box"),
        Shape::Integer => (&[Integer], "a builtin integer"),
        Shape::RawPointer => (&[RawPointer], "a raw pointer"),
    })
}

impl Verifier<'_, '_> {
    pub(super) fn check_operands(&mut self, id: InstId) {
        let inst = &self.body[id];
        let before = self.findings.len();
        for (index, operand) in inst.operands.iter().enumerate() {
            let (value, Some(ty)) = (operand.value, self.ty(operand.value)) else { continue };
            if let Some(wanted) = inst.op.operand_type(index).and_then(|wanted| self.unmet(wanted, ty)) {
                let message = message![value, " has type ", ty, ", but ", inst.op, " takes ", wanted];
                self.report_use("type-mismatch", id, value, message);
            } else {
                let stated = operand.stated.map(|stated| self.types.canonical(stated));
                self.expect_type(id, index, stated, || "it is written here as".into());
            }
        }
        if self.findings.len() == before {
            self.check_relations(id);
        }
    }

    /// What is wanted of an operand, in words, if its type is surely not that.
    fn unmet(&self, wanted: OperandType, ty: Ty) -> Option<&'static str> {
        match wanted.category {
            Category::Address if !ty.is_address() => return Some("an address"),
            Category::Object if ty.is_address() => return Some("an object"),
            Category::Address | Category::Object | Category::Either => {}
        }
        let (structures, name) = structures_of(wanted.shape)?;
        if structures.contains(&self.structure(ty)?) { None } else { Some(name) }
    }

    fn structure(&self, ty: Ty) -> Option<Structure> {
        Some(match *ty.object().kind() {
            TyKind::Tuple(_) => Structure::Tuple,
            TyKind::Function(_) => Structure::Function,
            TyKind::Metatype { .. } => Structure::Metatype,
            TyKind::ExistentialMetatype { .. } => Structure::ExistentialMetatype,
            TyKind::Existential(_) => Structure::Existential,
            TyKind::Box { .. } => Structure::Box,
            TyKind::Builtin { name, .. } if name == "RawPointer" => Structure::RawPointer,
            TyKind::Builtin { name, .. } if name.starts_with("Int") || name == "Word" => Structure::Integer,
            TyKind::Builtin { name, .. } if name == "AnyObject" => return None,
            TyKind::Builtin { .. } => Structure::OtherBuiltin,
            TyKind::Named { .. } => match self.types.declaration(ty.object())?.kind {
                DeclKind::Struct => Structure::Struct,
                DeclKind::Enum => Structure::Enum,
                DeclKind::Class | DeclKind::Actor => Structure::Class,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// How the operands' types must relate to each other and to the types that the instruction states.
    fn check_relations(&mut self, id: InstId) -> Option<()> {
        use Opcode::*;
        const SOURCE: usize = view::Store::SOURCE;
        const DESTINATION: usize = view::Store::DESTINATION;
        let (inst, types) = (&self.body[id], self.types);
        let stated = || inst.last_type().map(|ty| types.canonical(ty));
        match inst.op {
            Store | StoreBorrow | Assign => {
                let held = self.operand_type(id, DESTINATION).map(Ty::object);
                self.expect_type(id, SOURCE, held, || "the destination holds".into());
            }
            CopyAddr | ExplicitCopyAddr | MarkUnresolvedMoveAddr => {
                self.expect_type(id, SOURCE, self.operand_type(id, DESTINATION), || "the destination has type".into());
            }
            CondBr | CondFail => self.expect_type(id, 0, Some(Ty::builtin("Int1")), || "a condition has type".into()),
            Struct | Tuple => {
                let whole = stated()?;
                let fields = types.fields(whole)?;
                // The compiler ignores values beyond a struct's last field.
                if fields.len() > inst.operands.len() || inst.op == Tuple && fields.len() < inst.operands.len() {
                    let (has, given) = (counted(fields.len(), "field"), counted(inst.operands.len(), "value"));
                    self.report(
                        "argument-count",
                        id,
                        message![whole, format!(" has {has}, but is built from {given}")],
                    );
                    return None;
                }
                for (index, field) in fields.into_iter().enumerate() {
                    self.expect_type(id, index, field, || message![format!("field {index} of "), whole, " has type"]);
                }
            }
            Enum => {
                let case = inst.member()?;
                self.expect_type(id, 0, types.payload(stated()?, case), || format!("`#{}` holds", case.text()).into());
            }
            TupleExtract | TupleElementAddr => {
                let (value, ty, index) = (inst.operand(0)?, self.operand_type(id, 0)?, inst.int()?);
                if !(0..ty.object().as_tuple()?.len() as i64).contains(&index) {
                    let message = message![value, " has type ", ty, format!(", which has no element {index}")];
                    self.report_use("type-mismatch", id, value, message);
                }
            }
            StructExtract
            | StructElementAddr
            | RefElementAddr
            | UncheckedEnumData
            | InitEnumDataAddr
            | InjectEnumAddr
            | UncheckedTakeEnumDataAddr
            | SwitchEnum
            | SwitchEnumAddr => {
                self.check_owner(id, inst.member()?);
            }
            SelectEnum | SelectEnumAddr => {
                self.check_owner(id, inst.member()?);
                for index in 1..inst.operands.len() {
                    self.expect_type(id, index, stated(), || "the result has type".into());
                }
            }
            DifferentiableFunctionExtract | LinearFunctionExtract => {
                let (value, ty) = (inst.operand(0)?, self.operand_type(id, 0)?);
                if !ty.as_function()?.attrs.has(TypeAttrKind::Differentiable) {
                    let message = message![value, " has type ", ty, ", which is not `@differentiable`"];
                    self.report_use("type-mismatch", id, value, message);
                }
            }
            SwitchValue => {
                for index in 1..inst.operands.len() {
                    self.expect_type(id, index, self.operand_type(id, 0), || "it is compared with".into());
                }
            }
            ThinToThickFunction | ConvertEscapeToNoescape | ConvertFunction => {
                let (value, from, to) = (inst.operand(0)?, self.operand_type(id, 0)?, stated()?);
                if !self.may_convert(inst.op, from.as_function()?, to.as_function()?) {
                    let message = message![value, " has type ", from, ", which ", inst.op, " cannot turn into ", to];
                    self.report_use("type-mismatch", id, value, message);
                }
            }
            _ => {}
        }
        None
    }

    fn may_convert(&self, op: Opcode, from: &FunctionType, to: &FunctionType) -> bool {
        let is_thin = op == Opcode::ThinToThickFunction || op == Opcode::ConvertFunction && to.is_thin();
        let is_exact = op != Opcode::ConvertFunction && from.pattern.is_empty() && to.pattern.is_empty();
        let mut pairs = from.params.into_iter().zip(to.params).chain(from.normal_results().zip(to.normal_results()));
        from.is_thin() == is_thin
            && from.params.len() == to.params.len()
            && from.normal_results().count() == to.normal_results().count()
            && (!is_exact || pairs.all(|(from, to)| !self.types.differ(from.ty, to.ty)))
    }

    /// The first operand must be of the type that declares `member`.
    fn check_owner(&mut self, id: InstId, member: Member) -> Option<()> {
        let (value, ty) = (self.body[id].operand(0)?, self.operand_type(id, 0)?);
        let TyKind::Named { name, .. } = *ty.object().kind() else { return None };
        self.structure(ty)?;
        // The owner may be spelled as an alias.
        self.structure(Ty::named(member.owner()?.split('.').next()?, &[]))?;
        // A field's name may hold a dot, which leaves a path that names no type.
        self.types.declaration_at(member.owner()?)?;
        if member.owner()?.rsplit('.').next() != name.trim_matches('`').rsplit('.').next() {
            let message = message![value, " has type ", ty, format!(", which has no member `#{}`", member.text())];
            self.report_use("type-mismatch", id, value, message);
        }
        None
    }
}
