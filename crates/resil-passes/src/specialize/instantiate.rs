//! A generic function's body with its type parameters replaced.

use resil_ir::opcode::Typing;
use resil_ir::ty::{Contents, ParamKind};
use resil_ir::{
    AttrKind, Body, Editor, Function, Imm, InstId, List, Opcode, Ty, TyKind, TypeAttrKind, Value, ValueDef,
};
use resil_types::{Declarations, Substitution, Types};
use rustc_hash::FxHashMap;

use super::UNKNOWN_TYPE;
use crate::Declined;
use crate::rewriter::Rewriter;

pub(super) fn check_eligible(generic: &Function, declarations: &dyn Declarations) -> Result<(), Declined> {
    let (header, types) = (&generic.header, Types::within(declarations, generic));
    let (ty, body) = header.function_type().zip(generic.body.as_ref()).ok_or(UNKNOWN_TYPE)?;
    if generic.has_errors || body.insts().any(|inst| body[inst].op == Opcode::Unknown) {
        return Err("declined: the callee cannot be read in full");
    }
    // The compiler derives a derivative's type afresh from the concrete original, and not by substitution.
    let derives_type =
        |inst: InstId| matches!(body[inst].op.info().typing, Typing::Derivative | Typing::Differentiable(_));
    if body.insts().any(derives_type) {
        return Err("declined: the callee builds or takes apart a differentiable function");
    }
    if ty.generics.params().any(|param| param.kind != ParamKind::Type) {
        return Err("declined: the callee has pack or value parameters");
    }
    if ty.returns_borrow() {
        return Err("declined: the callee returns a borrow of its arguments");
    }
    if header.attrs.has(AttrKind::DynamicallyReplaceable)
        || header.semantics().any(|it| it == "optimize.sil.specialize.generic.never")
    {
        return Err("declined: the callee must not be specialized");
    }
    // The compiler sometimes prints a body with other names for the parameters than the signature has.
    let own = types.own_type(header).ok_or(UNKNOWN_TYPE)?;
    let agrees = |(&argument, param): (&Value, resil_ir::Param)| match body[argument] {
        ValueDef::Argument { ty, .. } => {
            types.mentions_dependent(types.canonical(ty)) == types.mentions_dependent(param.ty)
        }
        _ => false,
    };
    let arguments = &body[body.entry()].args;
    let is_consistent = arguments.len() == own.arguments().count() && arguments.iter().zip(own.arguments()).all(agrees);
    if is_consistent { Ok(()) } else { Err(UNKNOWN_TYPE) }
}

pub(super) fn substituted_body(generic: &Function, arguments: List<Ty>, types: &Types<'_>) -> Result<Body, Declined> {
    let (header, mut body) = (generic.header, generic.body.clone().ok_or(UNKNOWN_TYPE)?);
    let substitution =
        Substitution::new(header.function_type().ok_or(UNKNOWN_TYPE)?.generics, &arguments).ok_or(UNKNOWN_TYPE)?;
    let is_known = std::cell::Cell::new(true);
    let known = |resolved: Option<Ty>, ty: Ty| {
        is_known.set(is_known.get() && resolved.is_some() && !ty.contains(Contents::PACK));
        resolved.unwrap_or(ty)
    };
    let mut cache = FxHashMap::default();
    let mut lowered = |ty: Ty| *cache.entry(ty).or_insert_with(|| known(types.substitute(ty, &substitution), ty));
    let mut formal = |ty: Ty| known(types.substitute_formal(ty, &substitution), ty);
    let insts: Vec<InstId> = body.insts().collect();
    for &id in &insts {
        let (op, mut positions) = (body[id].op, 0..);
        body[id].map_imms(|imm| match imm {
            Imm::Type(_) if positions.next().is_some_and(|position| op.has_formal_type_at(position)) => {
                imm.map_types(&mut formal)
            }
            Imm::Formal(_) | Imm::Substitutions(_) => imm.map_types(&mut formal),
            _ => imm.map_types(&mut lowered),
        });
        body[id].operands.iter_mut().for_each(|operand| operand.stated = operand.stated.map(&mut lowered));
    }
    (0..body.value_count()).for_each(|index| body[Value::from_index(index)].map_type(&mut lowered));
    if !is_known.get() {
        return Err(UNKNOWN_TYPE);
    }
    body.lineage.copy_of.get_or_insert(header.name);
    let mut rewriter = Rewriter::new(header, Editor::owning(body), types);
    for id in insts {
        rewriter.check_tuple_leaves(id)?;
        rewriter.check_dynamic_type(id)?;
        rewriter.check_move_only_box(id)?;
        rewriter.remove_identity_upcast(id)?;
    }
    rewriter.drop_trivial_ownership();
    Ok(rewriter.editor.into_body())
}

impl Rewriter<'_, '_> {
    /// `tuple_addr_constructor` takes a tuple's leaves, and a parameter that was one may have become a tuple.
    fn check_tuple_leaves(&self, id: InstId) -> Result<(), Declined> {
        let inst = &self.editor[id];
        let is_leaf = |value| self.ty(value).is_some_and(|ty| ty.object().as_tuple().is_none());
        let is_valid = inst.op != Opcode::TupleAddrConstructor || inst.values().skip(1).all(is_leaf);
        if is_valid { Ok(()) } else { Err("declined: a tuple would have to be taken apart") }
    }

    /// Generic code finds the dynamic type of a metatype, such as `Dog.Type` in an `Animal.Type`. The compiler
    /// answers a concrete `value_metatype` with the static one.
    fn check_dynamic_type(&self, id: InstId) -> Result<(), Declined> {
        let inst = &self.editor[id];
        let (Opcode::ValueMetatype, Some(operand)) = (inst.op, inst.only_operand()) else { return Ok(()) };
        let is_exact = match *self.ty(operand).ok_or(UNKNOWN_TYPE)?.object().kind() {
            TyKind::Metatype { instance, .. } => self.types.declaration(instance).is_some_and(|it| !it.is_class()),
            TyKind::ExistentialMetatype { .. } => false,
            _ => true,
        };
        if is_exact { Ok(()) } else { Err("declined: the callee asks for the dynamic type of a metatype") }
    }

    /// Raw SIL keeps a `consuming` parameter in a box of a `@moveOnly` type. The compiler does not lower a function
    /// type or a metatype under that attribute, and crashes.
    fn check_move_only_box(&self, id: InstId) -> Result<(), Declined> {
        let inst = &self.editor[id];
        if let (Opcode::AllocBox, Some(ty)) = (inst.op, inst.first_type())
            && let TyKind::Box { fields, .. } = ty.kind()
            && fields.iter().any(|field| field.ty.under(TypeAttrKind::MoveOnly).is_some())
            && self.types.readable(ty) != ty
        {
            return Err("declined: a move-only box would hold a function or a metatype");
        }
        Ok(())
    }

    /// A parameter may turn out to be its own superclass bound, and a class cannot be upcast to itself.
    fn remove_identity_upcast(&mut self, id: InstId) -> Result<(), Declined> {
        let inst = &self.editor[id];
        if let (Opcode::Upcast, Some(operand)) = (inst.op, inst.only_operand())
            && inst.last_type() == Some(self.ty(operand).ok_or(UNKNOWN_TYPE)?)
        {
            self.editor.replace(id, operand);
        }
        Ok(())
    }
}
