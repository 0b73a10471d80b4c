//! The types of the operands of instructions other than calls.

use resil_ir::decl::DeclKind;
use resil_ir::opcode::Use;
use resil_ir::{FunctionType, InstId, Member, Opcode, Param, Ty, TyKind, TypeAttrKind};

use super::{Verifier, counted};
use crate::message;

/// The outermost structure of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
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

/// What the operand at `index` must be, whether it is an object or an address, and how a message calls that.
fn wanted_shape(op: Opcode, index: usize) -> Option<(&'static [Shape], &'static str)> {
    use Opcode::*;
    const REFERENCES: &[Shape] =
        &[Shape::Class, Shape::Existential, Shape::Box, Shape::Function, Shape::Enum, Shape::OtherBuiltin];
    Some(match (op, index) {
        (StructExtract | StructElementAddr | DestructureStruct, 0) => (&[Shape::Struct], "a struct"),
        (TupleExtract | TupleElementAddr | DestructureTuple, 0) => (&[Shape::Tuple], "a tuple"),
        (UncheckedEnumData | InitEnumDataAddr | InjectEnumAddr | UncheckedTakeEnumDataAddr, 0)
        | (SelectEnum | SelectEnumAddr | SwitchEnum | SwitchEnumAddr, 0) => (&[Shape::Enum], "an enum"),
        (RefElementAddr | RefTailAddr | EndInitLetRef | DeallocRef, 0) => (&[Shape::Class], "a class instance"),
        (ClassMethod | SuperMethod, 0) => (&[Shape::Class, Shape::Metatype], "a class instance or a metatype"),
        (Upcast, 0) => (&[Shape::Class, Shape::Metatype, Shape::Enum], "a class instance or a metatype"),
        (UncheckedRefCast | StrongRetain | StrongRelease | InitExistentialRef | RefToRawPointer, 0)
        | (BeginCowMutation | EndCowMutation | RefToUnowned | RefToUnmanaged, 0) => (REFERENCES, "a reference"),
        (ConvertFunction | ConvertEscapeToNoescape | ThinToThickFunction, 0)
        | (DifferentiableFunction | DifferentiableFunctionExtract | LinearFunction | LinearFunctionExtract, _) => {
            (&[Shape::Function], "a function")
        }
        (InitExistentialAddr | DeinitExistentialAddr | OpenExistentialAddr | OpenExistentialRef, 0)
        | (OpenExistentialBox | ProjectExistentialBox, 0) => (&[Shape::Existential], "an existential"),
        (InitExistentialMetatype, 0) => (&[Shape::Metatype], "a metatype"),
        (OpenExistentialMetatype, 0) => (&[Shape::ExistentialMetatype, Shape::Metatype], "a metatype"),
        (ProjectBox | DeallocBox, 0) => (&[Shape::Box], "a box"),
        (IndexAddr | IndexRawPointer | TailAddr, 1) => (&[Shape::Integer], "a builtin integer"),
        (PointerToAddress | IndexRawPointer | RawPointerToRef | BindMemory, 0) => {
            (&[Shape::RawPointer], "a raw pointer")
        }
        _ => return None,
    })
}

/// Whether the operand at `index` must be an address, or must not be one.
fn wants_address(op: Opcode, index: usize) -> Option<bool> {
    use Opcode::*;
    match (op, op.operand_use(index)) {
        (IsUnique | UnconditionalCheckedCastAddr | Throw, _) => None,
        (Apply | TryApply | BeginApply | PartialApply, _) if index == 0 => Some(false),
        (_, Use::Address) => Some(true),
        (MarkDependence | MarkUninitialized | MarkUnresolvedNonCopyableValue | MarkUnresolvedReferenceBinding, _)
        | (DropDeinit | TupleAddrConstructor | AssignByWrapper | AssignOrInit | KeyPath | EndLifetime, _)
        | (SelectEnum | SelectEnumAddr, _)
        | (_, Use::Any | Use::Escape | Use::EndBorrow | Use::ByConvention) => None,
        _ => Some(false),
    }
}

impl Verifier<'_, '_> {
    pub(super) fn check_operands(&mut self, id: InstId) {
        let inst = &self.body[id];
        let before = self.findings.len();
        for (index, operand) in inst.operands.iter().enumerate() {
            let (value, Some(ty)) = (operand.value, self.ty(operand.value)) else { continue };
            let wanted = match (wants_address(inst.op, index), wanted_shape(inst.op, index)) {
                (Some(true), _) if !ty.is_address() => Some("an address"),
                (Some(false), _) if ty.is_address() => Some("an object"),
                (_, Some((shapes, name))) => self.shape(ty).filter(|shape| !shapes.contains(shape)).map(|_| name),
                _ => None,
            };
            if let Some(wanted) = wanted {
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

    fn shape(&self, ty: Ty) -> Option<Shape> {
        Some(match *ty.object().kind() {
            TyKind::Tuple(_) => Shape::Tuple,
            TyKind::Function(_) => Shape::Function,
            TyKind::Metatype { .. } => Shape::Metatype,
            TyKind::ExistentialMetatype { .. } => Shape::ExistentialMetatype,
            TyKind::Existential(_) => Shape::Existential,
            TyKind::Box { .. } => Shape::Box,
            TyKind::Builtin { name, .. } if name == "RawPointer" => Shape::RawPointer,
            TyKind::Builtin { name, .. } if name.starts_with("Int") || name == "Word" => Shape::Integer,
            TyKind::Builtin { name, .. } if name == "AnyObject" => return None,
            TyKind::Builtin { .. } => Shape::OtherBuiltin,
            TyKind::Named { .. } => match self.types.declaration(ty.object())?.kind {
                DeclKind::Struct => Shape::Struct,
                DeclKind::Enum => Shape::Enum,
                DeclKind::Class | DeclKind::Actor => Shape::Class,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// How the operands' types must relate to each other and to the types that the instruction states.
    fn check_relations(&mut self, id: InstId) -> Option<()> {
        use Opcode::*;
        let (inst, types) = (&self.body[id], self.types);
        let stated = || inst.last_type().map(|ty| types.canonical(ty));
        match inst.op {
            Store | StoreBorrow | Assign => {
                self.expect_type(id, 0, self.operand_type(id, 1).map(Ty::object), || "the destination holds".into());
            }
            CopyAddr | ExplicitCopyAddr | MarkUnresolvedMoveAddr => {
                self.expect_type(id, 0, self.operand_type(id, 1), || "the destination has type".into());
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
        let agree = |(from, to): (Param, Param)| !self.types.differ(from.ty, to.ty);
        let is_exact = op != Opcode::ConvertFunction && from.pattern.is_empty() && to.pattern.is_empty();
        from.is_thin() == is_thin
            && from.params.len() == to.params.len()
            && from.normal_results().count() == to.normal_results().count()
            && (!is_exact
                || from
                    .params
                    .into_iter()
                    .zip(to.params)
                    .chain(from.normal_results().zip(to.normal_results()))
                    .all(agree))
    }

    /// The first operand must be of the type that declares `member`.
    fn check_owner(&mut self, id: InstId, member: Member) -> Option<()> {
        let (value, ty) = (self.body[id].operand(0)?, self.operand_type(id, 0)?);
        let TyKind::Named { name, .. } = *ty.object().kind() else { return None };
        self.shape(ty)?;
        // The owner may be spelled as an alias.
        self.shape(Ty::named(member.owner()?.split('.').next()?, &[]))?;
        if member.owner()?.rsplit('.').next() != name.rsplit('.').next() {
            let message = message![value, " has type ", ty, format!(", which has no member `#{}`", member.text())];
            self.report_use("type-mismatch", id, value, message);
        }
        None
    }
}
