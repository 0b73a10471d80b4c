//! Decides, from all uses of a callee, whether it can take its closures' context itself.

use resil_ir::ty::Contents;
use resil_ir::{
    AttrKind, Body, Convention, FunctionType, Header, Linkage, List, Opcode, Symbol, Ty, TypeAttrKind, Value,
};
use resil_types::Types;
use rustc_hash::FxHashSet;

use super::context::{Context, Storage};
use super::uses::Uses;
use crate::Program;

/// A callee's new signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClosurePlan {
    pub(super) header: Header,
    pub(super) context: Context,
}

/// Attributes that stop being true once captures are read from memory.
const EFFECTS: &[AttrKind] = &[AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::ReleaseNone];

/// Whether the header alone allows a change of signature.
pub(super) fn may_have_plan(header: &Header) -> bool {
    use AttrKind::*;
    let is_neutral = |kind| {
        matches!(kind, Ossa | Canonical | Transparent | Thunk | ReabstractionThunk | NoInline | AlwaysInline | Onone)
    };
    let is_plain = |ty: &FunctionType| {
        ty.generics.is_empty() && (ty.attrs.has(TypeAttrKind::ThinFunction) || ty.attrs.has(TypeAttrKind::Method))
    };
    header.linkage == Some(Linkage::Private)
        && header.has_body
        && header.function_type().is_some_and(is_plain)
        && header.attrs.iter().all(|attr| is_neutral(attr.kind()) || EFFECTS.contains(&attr.kind()))
}

/// The signature that lets the function of this name take a context. `None` leaves it as it is.
pub fn plan_closures(name: Symbol, program: &dyn Program) -> Option<ClosurePlan> {
    let callee = program.function(name)?.function;
    if callee.has_errors || !may_have_plan(&callee.header) {
        return None;
    }
    let mut uses = Uses::NONE;
    for &user in program.users(name)?.iter() {
        uses = uses.join(program.callee_uses(user).of(name)?)?;
    }

    let types = Types::within(program.declarations(), &callee);
    let signature = types.instantiate(callee.header.function_type()?, &[])?;
    let context = Context::new(&signature, uses.shape?, &types, &|_| None).ok()?;
    let body = callee.body.as_ref()?;
    let is_possible = is_worth_changing(&signature, &context, uses)
        && (context.storage == Storage::Bare || uses.packable >= context.captures.len())
        && can_unpack(body, &types.without_pattern(&signature)?, &types)
        && (!callee.header.is_ossa() || only_projects_boxes(body, &context));
    if !is_possible {
        return None;
    }

    let mut header = Header { ty: context.method_type(&signature, &types), ..callee.header };
    if context.storage != Storage::Bare {
        header.attrs = header.attrs.without(|kind| EFFECTS.contains(&kind));
        header.effects = List::EMPTY;
        header.is_pure = false;
    }
    Some(ClosurePlan { header, context })
}

fn is_worth_changing(signature: &FunctionType, context: &Context, uses: Uses) -> bool {
    match context.storage {
        Storage::Bare if signature.attrs.has(TypeAttrKind::Method) => false,
        // A plain call would have to allocate.
        Storage::Box => uses.arguments.is_none(),
        Storage::Bare | Storage::Stack => uses.arguments.is_none_or(|count| count == signature.arguments().count()),
    }
}

/// Whether none of the [`Context::loaded_boxes`] can reach another function.
fn only_projects_boxes(body: &Body, context: &Context) -> bool {
    let arguments = &body[body.entry()].args;
    let captured = &arguments[arguments.len() - context.captures.len()..];
    let boxes: FxHashSet<Value> = context.loaded_boxes().map(|index| captured[index]).collect();
    let mut users = body.insts().map(|id| &body[id]).filter(|inst| inst.values().any(|it| boxes.contains(&it)));
    users.all(|inst| matches!(inst.op, Opcode::ProjectBox | Opcode::DebugValue | Opcode::DestroyValue))
}

/// Dynamic `Self` is found through the last argument, and an unowned result may be a capture that outlives its borrow.
fn can_unpack(body: &Body, signature: &FunctionType, types: &Types<'_>) -> bool {
    if body[body.entry()].args.len() != signature.arguments().count() {
        return false;
    }
    let mut needs_self = false;
    for imm in body.insts().flat_map(|id| body[id].imms) {
        imm.for_each_type(&mut |ty: Ty| needs_self |= ty.contains(Contents::DYNAMIC_SELF));
    }
    let mut unowned = signature.direct_results().filter(|result| result.convention() == Convention::Unowned);
    !needs_self && !signature.returns_borrow() && unowned.all(|result| types.is_trivial(result.ty) == Some(true))
}
