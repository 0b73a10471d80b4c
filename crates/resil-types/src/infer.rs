//! The type and ownership of each value, from the rules in the instruction table.

use std::cell::RefCell;

use resil_ir::opcode::{Produces, Typing, Use};
use resil_ir::ty::BoxField;
use resil_ir::{
    AttrKind, Body, Convention, Function, FunctionType, Inst, InstId, List, Opcode, Ownership, Param, Symbol, Ty,
    TyKind, TypeAttr, TypeAttrKind, Value, ValueDef,
};
use smallvec::{SmallVec, smallvec};

use crate::{Types, derivative};

/// Answers for a body that may be under edit.
pub trait ValueFacts {
    /// Canonical.
    fn ty(&self, body: &Body, value: Value) -> Option<Ty>;
    fn ownership(&self, body: &Body, value: Value) -> Option<Ownership>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Fact {
    ty: Option<Ty>,
    ownership: Option<Ownership>,
}

/// The facts for every value of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValueTypes {
    facts: Vec<Fact>,
}

impl ValueTypes {
    pub fn infer(function: &Function, types: &Types<'_>) -> ValueTypes {
        let Some(body) = &function.body else { return ValueTypes::default() };
        let lazy = LazyValueTypes::new(types, function.header.is_ossa());
        ValueTypes { facts: (0..body.value_count()).map(|index| lazy.fact(body, Value::from_index(index))).collect() }
    }

    pub fn ty(&self, value: Value) -> Option<Ty> {
        self.facts.get(value.index())?.ty
    }

    pub fn ownership(&self, value: Value) -> Option<Ownership> {
        self.facts.get(value.index())?.ownership
    }
}

impl ValueFacts for ValueTypes {
    fn ty(&self, _: &Body, value: Value) -> Option<Ty> {
        self.ty(value)
    }

    fn ownership(&self, _: &Body, value: Value) -> Option<Ownership> {
        self.ownership(value)
    }
}

/// Works facts out when they are first asked for, so a pass pays only for the values that it looks at.
pub struct LazyValueTypes<'t, 'a> {
    types: &'t Types<'a>,
    is_ossa: bool,
    facts: RefCell<Vec<Option<Fact>>>,
}

impl ValueFacts for LazyValueTypes<'_, '_> {
    fn ty(&self, body: &Body, value: Value) -> Option<Ty> {
        self.fact(body, value).ty
    }

    fn ownership(&self, body: &Body, value: Value) -> Option<Ownership> {
        self.fact(body, value).ownership
    }
}

type ResultTypes = SmallVec<[Option<Ty>; 2]>;

/// Whether the results of an instruction depend on what is known of its operands.
fn reads_operands(inst: &Inst) -> bool {
    use Typing::{Builtin, CallResult, Closure, Lowered, Stated, StatedAddress, StatedFirst, Yields};
    let info = inst.op.info();
    matches!(info.produces, Produces::Forwarded | Produces::Guaranteed)
        || !matches!(
            info.typing,
            Stated | StatedFirst | StatedAddress | Lowered | Builtin(_) | CallResult | Closure | Yields
        )
}

impl<'t, 'a> LazyValueTypes<'t, 'a> {
    pub fn new(types: &'t Types<'a>, is_ossa: bool) -> Self {
        LazyValueTypes { types, is_ossa, facts: RefCell::default() }
    }

    /// Forgets everything, after an edit that may have changed the type or ownership of existing values.
    pub fn clear(&self) {
        self.facts.borrow_mut().clear();
    }

    /// Forgets one value, after an edit that has changed its ownership.
    pub fn forget(&self, value: Value) {
        if let Some(fact) = self.facts.borrow_mut().get_mut(value.index()) {
            *fact = None;
        }
    }

    fn fact(&self, body: &Body, value: Value) -> Fact {
        let mut facts = self.facts.borrow_mut();
        if facts.len() < body.value_count() {
            facts.resize(body.value_count(), None);
        }
        // Depth first, without recursion. A value on the stack counts as unknown, which ends a cycle.
        let mut stack: SmallVec<[(Value, bool); 8]> = smallvec![(value, false)];
        while let Some((next, is_ready)) = stack.pop() {
            match body[next] {
                ValueDef::Result(inst) if is_ready => self.infer_results(body, inst, &mut facts),
                _ if facts[next.index()].is_some() => {}
                ValueDef::Result(inst) => {
                    facts[next.index()] = Some(Fact::default());
                    stack.push((next, true));
                    if reads_operands(&body[inst]) {
                        stack.extend(body[inst].values().map(|operand| (operand, false)));
                    }
                }
                ValueDef::Argument { ty, attrs, .. } => {
                    let ty = self.types.canonical(ty);
                    let stated = if self.is_ossa { Ownership::stated(attrs) } else { Ownership::None };
                    facts[next.index()] = Some(Fact { ty: Some(ty), ownership: self.unless_trivial(Some(ty), stated) });
                }
                ValueDef::Undef(ty) => {
                    let ty = ty.map(|ty| self.types.canonical(ty));
                    facts[next.index()] = Some(Fact { ty, ownership: Some(Ownership::None) });
                }
                ValueDef::Missing => facts[next.index()] = Some(Fact::default()),
            }
        }
        facts[value.index()].unwrap_or_default()
    }

    fn infer_results(&self, body: &Body, id: InstId, facts: &mut [Option<Fact>]) {
        let inst = &body[id];
        let operand_fact = |operand: &resil_ir::Operand| {
            let fact = facts[operand.value.index()].unwrap_or_default();
            Fact { ty: operand.stated.map(|ty| self.types.canonical(ty)).or(fact.ty), ..fact }
        };
        let operands: SmallVec<[Fact; 4]> =
            if reads_operands(inst) { inst.operands.iter().map(operand_fact).collect() } else { SmallVec::new() };
        let count = body.results(id).len();
        let types = self.result_types(inst, &operands, count).filter(|types| types.len() == count);
        for (index, result) in body.results(id).enumerate() {
            let ty = types.as_ref().and_then(|types| types[index]);
            let ownership =
                if self.is_ossa { self.result_ownership(inst, &operands, index, ty) } else { Some(Ownership::None) };
            facts[result.index()] = Some(Fact { ty, ownership });
        }
    }

    fn result_types(&self, inst: &Inst, operands: &[Fact], count: usize) -> Option<ResultTypes> {
        let types = self.types;
        let operand = |index: usize| operands.get(index)?.ty;
        let callee = || types.callee(inst.last_type()?, &inst.substitutions());
        let stated = |ty: Option<Ty>| Some(types.canonical(ty?));
        let one = match inst.op.info().typing {
            Typing::NoResult | Typing::Opaque => return None,
            Typing::Stated => stated(inst.last_type())?,
            Typing::StatedFirst => stated(inst.first_type())?,
            Typing::StatedAddress => stated(inst.first_type())?.address(),
            Typing::Lowered => types.lower(types.canonical_formal(inst.formals().next_back()?)?)?,
            Typing::Like(index) => operand(index.into())?,
            Typing::Pointee => operand(0)?.object(),
            Typing::Builtin(name) => Ty::builtin(name),
            Typing::Field => {
                let base = operand(0).or_else(|| types.owner_of_field(inst))?;
                types.field(base, inst.member()?)?.in_category_of(base)
            }
            Typing::FieldAddress => types.field(operand(0)?, inst.member()?)?.address(),
            Typing::Element => {
                types.element(operand(0)?, usize::try_from(inst.int()?).ok()?)?.in_category_of(operand(0)?)
            }
            Typing::Payload => types.payload(operand(0)?, inst.member()?)?.in_category_of(operand(0)?),
            Typing::ExistentialPayload => types.lower_opaquely(types.canonical_formal(inst.first_type()?)?)?.address(),
            Typing::TupleOfOperands => match stated(inst.first_type()) {
                Some(ty) => ty,
                // A tuple of one element is not that element, and types have no way to say so without a label.
                None if operands.len() == 1 => return None,
                None => Ty::tuple(&operands.iter().map(|fact| fact.ty).collect::<Option<SmallVec<[Ty; 4]>>>()?),
            },
            Typing::Parts => return types.fields(operand(0)?).map(SmallVec::from_vec),
            Typing::BoxField => types.box_field(operand(0)?, usize::try_from(inst.int()?).ok()?)?.address(),
            Typing::CallResult => self.call_result(inst)?,
            Typing::Closure => closure_type(inst, &types.instantiate(inst.callee_type()?, &inst.substitutions())?)?,
            Typing::Yields => {
                let token = Ty::builtin("SILToken");
                let yields = callee()?.yields().map(Param::value_type);
                return Some(yields.chain([token, token.address()]).take(count).map(Some).collect());
            }
            Typing::FlagAndOperand => return Some(smallvec![Some(Ty::builtin("Int1")), operand(0)]),
            Typing::Unwrapped => unwrapped(operand(0)?)?.in_category_of(operand(0)?),
            Typing::LoadedReferent => unwrapped(operand(0)?)?,
            Typing::Wrapped(attribute) => {
                TyKind::Attributed(TypeAttr::new(attribute), operand(0)?.object()).intern().in_category_of(operand(0)?)
            }
            Typing::CopyableBox => {
                let TyKind::Box { generics, fields, args } = *operand(0)?.kind() else { return None };
                let copyable = |field: BoxField| BoxField { ty: unwrapped(field.ty).unwrap_or(field.ty), ..field };
                TyKind::Box { generics, fields: fields.into_iter().map(copyable).collect(), args }.intern()
            }
            Typing::Differentiable(attribute) => derivative::bundled(operand(0)?.as_function()?, attribute, inst)?,
            Typing::Derivative if inst.types().count() > usize::from(inst.symbol().is_some()) => {
                stated(inst.last_type())?
            }
            Typing::Derivative if inst.has(AttrKind::Original) => derivative::original(operand(0)?.as_function()?),
            Typing::Derivative => return None,
            Typing::OptionalActor => TyKind::Existential(types.standard("Actor", &[])).intern().optional(),
            Typing::VectorElement => {
                types.lower_opaquely(builtin_argument(operand(0)?, "FixedArray", 1)?)?.in_category_of(operand(0)?)
            }
            Typing::VectorOfOperands => {
                generic_builtin("FixedArray", &[TyKind::Integer(operands.len() as i64).intern(), operand(0)?])
            }
            Typing::TwoFlags => Ty::tuple(&[Ty::builtin("Int1"); 2]),
            // The argument is a Swift type, which a lowered function type or metatype does not tell.
            Typing::BorrowOf if !is_also_formal(operand(0)?.object()) => return None,
            Typing::BorrowOf => generic_builtin("Borrow", &[operand(0)?.object()]),
            Typing::Referent => types.lower_opaquely(builtin_argument(operand(0)?, "Borrow", 0)?)?,
            Typing::ReferentAddress => types.lower_opaquely(builtin_argument(operand(0)?, "Borrow", 0)?)?.address(),
        };
        Some(smallvec![Some(one)])
    }

    /// Only the direct results are substituted, so a parameter that cannot be resolved does no harm.
    fn call_result(&self, inst: &Inst) -> Option<Ty> {
        let callee = inst.callee_type()?;
        if callee.direct_results().next().is_none() {
            return Some(Ty::unit());
        }
        let results_only = FunctionType { params: List::EMPTY, results: callee.direct_results().collect(), ..*callee };
        Some(self.types.without_pattern(&self.types.instantiate(&results_only, &inst.substitutions())?)?.return_type())
    }

    fn is_trivial(&self, ty: Option<Ty>) -> Option<bool> {
        ty.and_then(|ty| if ty.is_address() { Some(true) } else { self.types.is_trivial(ty) })
    }

    /// For ownership that the text states, which holds unless the type is known to have none.
    fn unless_trivial(&self, ty: Option<Ty>, stated: Ownership) -> Option<Ownership> {
        Some(if stated == Ownership::None || self.is_trivial(ty) == Some(true) { Ownership::None } else { stated })
    }

    /// For ownership that holds only if the type has any.
    fn if_not_trivial(&self, ty: Option<Ty>, ownership: Ownership) -> Option<Ownership> {
        Some(if ownership == Ownership::None || self.is_trivial(ty)? { Ownership::None } else { ownership })
    }

    fn result_ownership(&self, inst: &Inst, operands: &[Fact], index: usize, ty: Option<Ty>) -> Option<Ownership> {
        match inst.op.info().produces {
            Produces::Trivial => Some(Ownership::None),
            // Trivial values are moved too, so a move alone does not show that a value is owned.
            Produces::Owned if inst.op == Opcode::MoveValue => self.if_not_trivial(ty, Ownership::Owned),
            Produces::Owned => self.unless_trivial(ty, Ownership::Owned),
            Produces::Unowned => self.if_not_trivial(ty, Ownership::Unowned),
            Produces::Guaranteed if inst.op.operand_use(0) != Use::Project || inst.op == Opcode::Borrowed => {
                self.unless_trivial(ty, Ownership::Guaranteed)
            }
            Produces::Guaranteed if operands.first()?.ownership? == Ownership::None => Some(Ownership::None),
            Produces::Guaranteed => self.if_not_trivial(ty, Ownership::Guaranteed),
            Produces::Forwarded => self.forwarded_ownership(inst, operands, ty),
            Produces::Varies => match inst.op {
                Opcode::Load if inst.has(AttrKind::Trivial) => Some(Ownership::None),
                Opcode::Load => self.unless_trivial(ty, Ownership::Owned),
                Opcode::UncheckedOwnershipConversion => inst.ownerships().next_back(),
                Opcode::Apply => self.returned_ownership(inst, inst.callee_type()?.direct_results(), ty),
                Opcode::BeginApply => match inst.callee_type()?.yields().nth(index) {
                    Some(yielded) => self.returned_ownership(inst, std::iter::once(yielded), ty),
                    None if index == inst.callee_type()?.yields().count() => Some(Ownership::Guaranteed),
                    None => Some(Ownership::None),
                },
                _ => self.is_trivial(ty)?.then_some(Ownership::None),
            },
        }
    }

    fn returned_ownership(
        &self,
        inst: &Inst,
        results: impl Iterator<Item = Param>,
        ty: Option<Ty>,
    ) -> Option<Ownership> {
        let of = |result: Param| match result.convention() {
            Convention::Owned => Some(Ownership::Owned),
            Convention::Guaranteed => Some(Ownership::Guaranteed),
            _ => None,
        };
        match results.filter_map(of).next() {
            // A generic result that is passed as owned may be trivial for these arguments.
            Some(stated) if !inst.substitutions().is_empty() || !inst.callee_type()?.pattern.is_empty() => {
                self.if_not_trivial(ty, stated)
            }
            Some(stated) => self.unless_trivial(ty, stated),
            None if self.is_trivial(ty) != Some(false) => Some(Ownership::None),
            // Swift 6.2 takes a plain result to be owned, against its own convention, so neither is relied on.
            None if inst.op == Opcode::Apply => None,
            None => Some(Ownership::Unowned),
        }
    }

    fn forwarded_ownership(&self, inst: &Inst, operands: &[Fact], ty: Option<Ty>) -> Option<Ownership> {
        if self.is_trivial(ty) == Some(true) {
            return Some(Ownership::None);
        }
        let by_attribute = [(AttrKind::Owned, Ownership::Owned), (AttrKind::Guaranteed, Ownership::Guaranteed)];
        if let Some(stated) = inst.forwarding().or(by_attribute.iter().find(|it| inst.has(it.0)).map(|it| it.1)) {
            return self.if_not_trivial(ty, stated);
        }
        let forwarded = operands.iter().enumerate().filter(|&(index, _)| inst.op.operand_use(index) == Use::Forward);
        let mut merged = Some(Ownership::None);
        for (_, operand) in forwarded {
            match operand.ownership {
                Some(Ownership::None) => {}
                None => merged = merged.filter(|&known| known != Ownership::None),
                known => merged = known,
            }
        }
        match inst.op.info().typing {
            Typing::Parts | Typing::Payload => self.if_not_trivial(ty, merged?),
            // Even from trivial parts, a noncopyable struct must be consumed. Compilers differ on an enum.
            _ if merged? == Ownership::None && matches!(inst.op, Opcode::Struct | Opcode::Enum) => {
                let is_noncopyable = ty.is_some_and(|ty| self.types.is_copyable(ty) == Some(false));
                match inst.op {
                    _ if !is_noncopyable => Some(Ownership::None),
                    Opcode::Struct => Some(Ownership::Owned),
                    _ => None,
                }
            }
            _ => merged,
        }
    }
}

fn generic_builtin(name: &str, args: &[Ty]) -> Ty {
    TyKind::Builtin { name: Symbol::new(name), args: List::new(args) }.intern()
}

/// A generic argument of the builtin type of this name, or of an address of one.
fn builtin_argument(ty: Ty, wanted: &str, index: usize) -> Option<Ty> {
    match *ty.object().kind() {
        TyKind::Builtin { name, args } if name == wanted => args.get(index).copied(),
        _ => None,
    }
}

/// Whether a SIL type is spelled as the Swift type that it is lowered from.
fn is_also_formal(ty: Ty) -> bool {
    match *ty.kind() {
        _ if let Some(payload) = ty.optional_payload() => is_also_formal(payload),
        TyKind::Tuple(elements) => elements.iter().all(|element| is_also_formal(element.ty)),
        TyKind::Function(_) | TyKind::Metatype { .. } | TyKind::ExistentialMetatype { .. } => false,
        _ => true,
    }
}

fn unwrapped(ty: Ty) -> Option<Ty> {
    match *ty.object().kind() {
        TyKind::Attributed(_, inner) => Some(inner),
        _ => None,
    }
}

/// The type of the closure that a `partial_apply` makes of an instantiated callee.
fn closure_type(inst: &Inst, callee: &FunctionType) -> Option<Ty> {
    // An attribute that resil does not know may be a part of the type.
    if inst.has(AttrKind::Other) {
        return None;
    }
    let is_isolated = inst.has(AttrKind::IsolatedAny);
    let kept = callee.params.len().checked_sub(inst.operands.len().checked_sub(1)?)?;
    let inherited = |kind| callee.attrs.find(kind);
    let added = |wanted: bool, kind: TypeAttrKind| wanted.then(|| TypeAttr::from(kind));
    let context =
        if inst.has(AttrKind::CalleeGuaranteed) { TypeAttrKind::CalleeGuaranteed } else { TypeAttrKind::CalleeOwned };
    let attrs = [
        inherited(TypeAttrKind::YieldOnce).or(inherited(TypeAttrKind::YieldOnce2)),
        added(inst.has(AttrKind::OnStack), TypeAttrKind::NoEscape).or(inherited(TypeAttrKind::NoEscape)),
        added(is_isolated, TypeAttrKind::IsolatedAny),
        added(inst.has(AttrKind::Nonsending), TypeAttrKind::CallerIsolated),
        inherited(TypeAttrKind::Sendable),
        inherited(TypeAttrKind::Async),
        Some(context.into()),
    ];
    let params = List::new(&callee.params[..kept]);
    Some(FunctionType { attrs: attrs.into_iter().flatten().collect(), params, ..*callee }.intern())
}
