//! Decides, from all uses of a callee, whether it can take its closures' context itself.

use resil_analysis::Cfg;
use resil_ir::ty::Contents;
use resil_ir::{
    AttrKind, Body, Convention, Editor, Function, FunctionType, Header, Inst, InstId, Linkage, List, Opcode, Symbol,
    Ty, TypeAttrKind,
};
use resil_types::{Declarations, Types};

use super::context::{Context, Shape, Storage};
use crate::rewriter::Rewriter;

/// A callee's new signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClosurePlan {
    pub header: Header,
    pub(super) context: Context,
}

/// Attributes that stop being true once captures are read from memory.
const EFFECTS: &[AttrKind] = &[AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::ReleaseNone];

/// Whether the header alone allows a change of signature.
pub fn may_have_plan(header: &Header) -> bool {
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

/// `users` are all functions that mention `callee`, and nothing else may. `None` leaves the signature as it is.
pub fn plan_closures(callee: &Function, users: &[&Function], declarations: &dyn Declarations) -> Option<ClosurePlan> {
    let header = Some(callee.header).filter(|header| may_have_plan(header) && !callee.has_errors)?;
    let calls: Vec<Vec<InstId>> = users.iter().map(|user| calls_of(header.name, user)).collect::<Option<_>>()?;
    let sites = || users.iter().zip(&calls).filter_map(|(user, calls)| Some((user, user.body.as_ref()?, calls)));
    let insts = || sites().flat_map(|(_, body, calls)| calls.iter().map(move |&call| &body[call]));
    let mut shapes = insts().filter(|inst| inst.op == Opcode::PartialApply).map(|inst| Shape::of(inst).ok());
    let shape = shapes.next()?.filter(|&first| shapes.all(|shape| shape == Some(first)))?;

    let types = Types::within_instance(declarations, callee);
    let signature = types.instantiate(header.function_type()?, &[])?;
    let context = Context::new(&signature, shape, &types, &|_| None).ok()?;
    let argument_count = signature.arguments().count();
    let mut full_calls = insts().filter(|inst| inst.op != Opcode::PartialApply);
    let is_possible = match context.storage {
        Storage::Bare if signature.attrs.has(TypeAttrKind::Method) => false,
        Storage::Box => full_calls.next().is_none(),
        _ => full_calls.all(|call| call.operands.len() == argument_count + 1),
    };
    let body = callee.body.as_ref().filter(|body| body[body.entry()].args.len() == argument_count)?;
    if !is_possible || !can_unpack(body, &types.without_pattern(&signature)?, &types) {
        return None;
    }
    for (user, body, calls) in sites().filter(|(_, _, calls)| !calls.is_empty()) {
        let (types, cfg) = (Types::within(declarations, user), Cfg::new(body));
        let rewriter = Rewriter::new(user.header, Editor::new(body), &types);
        for &call in calls {
            let captures: Vec<_> = body[call].values().skip(body[call].operands.len() - shape.captures).collect();
            rewriter.context_ends(call, &captures, &context, &cfg).ok()?;
        }
    }
    let mut header = Header { ty: context.method_type(&signature), ..header };
    if context.storage != Storage::Bare {
        (header.attrs, header.effects) = (header.attrs.without(|kind| EFFECTS.contains(&kind)), List::EMPTY);
    }
    Some(ClosurePlan { header, context })
}

/// The calls and closures of `callee` in `user`, unless it may be used in any other way there.
fn calls_of(callee: Symbol, user: &Function) -> Option<Vec<InstId>> {
    if user.has_errors || user.header.attrs.iter().any(|attr| attr.text().contains(&format!("\"{callee}\""))) {
        return None;
    }
    let Some(body) = &user.body else { return Some(Vec::new()) };
    let is_reference = |inst: &Inst| inst.op == Opcode::FunctionRef && inst.symbol() == Some(callee);
    let mut calls = Vec::new();
    for id in body.insts() {
        let inst = &body[id];
        let mut is_other_use = inst.op == Opcode::Unknown;
        inst.for_each_symbol(|symbol| is_other_use |= symbol == callee && !is_reference(inst));
        for (index, _) in inst.values().enumerate().filter(|&(_, it)| body.definition(it).is_some_and(is_reference)) {
            is_other_use |= index != 0 || !matches!(inst.op, Opcode::Apply | Opcode::TryApply | Opcode::PartialApply);
            calls.push(id);
        }
        if is_other_use {
            return None;
        }
    }
    Some(calls)
}

/// Dynamic `Self` is found through the last argument, and an unowned result may be a capture that outlives its borrow.
fn can_unpack(body: &Body, signature: &FunctionType, types: &Types<'_>) -> bool {
    let mut needs_self = false;
    for imm in body.insts().flat_map(|id| body[id].imms) {
        imm.for_each_type(&mut |ty: Ty| needs_self |= ty.contains(Contents::DYNAMIC_SELF));
    }
    let mut unowned = signature.direct_results().filter(|result| result.convention() == Convention::Unowned);
    !needs_self && unowned.all(|result| types.is_trivial(result.ty) == Some(true))
}
