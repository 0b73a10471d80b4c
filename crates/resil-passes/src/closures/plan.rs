//! Decides, from all uses of a callee, whether it can take its closures' context itself.

use resil_analysis::Cfg;
use resil_ir::ty::Contents;
use resil_ir::{
    AttrKind, Body, Convention, Editor, Function, FunctionType, Header, Inst, InstId, Linkage, List, Opcode, Symbol,
    Ty, TypeAttrKind,
};
use resil_types::Types;

use super::context::{Context, Shape, Storage};
use crate::Program;
use crate::rewriter::Rewriter;

/// A callee's new signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClosurePlan {
    pub(super) header: Header,
    pub(super) context: Context,
}

/// A function that calls the callee, or makes closures of it.
struct User<'a> {
    function: &'a Function,
    body: &'a Body,
    calls: Vec<InstId>,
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
    let functions = program.users(name)?;
    let users: Vec<User<'_>> = functions.iter().map(|function| User::of(name, function)).collect::<Option<_>>()?;
    let (closures, full_calls): (Vec<&Inst>, Vec<&Inst>) =
        users.iter().flat_map(User::insts).partition(|inst| inst.op == Opcode::PartialApply);
    let shape = common_shape(&closures)?;

    let types = Types::within(program.declarations(), &callee);
    let signature = types.instantiate(callee.header.function_type()?, &[])?;
    let context = Context::new(&signature, shape, &types, &|_| None).ok()?;
    let is_possible = is_worth_changing(&signature, &context, &full_calls)
        && can_unpack(callee.body.as_ref()?, &types.without_pattern(&signature)?, &types)
        && users.iter().all(|user| user.can_pack(&context, program));
    if !is_possible {
        return None;
    }

    let mut header = Header { ty: context.method_type(&signature), ..callee.header };
    if context.storage != Storage::Bare {
        header.attrs = header.attrs.without(|kind| EFFECTS.contains(&kind));
        header.effects = List::EMPTY;
        header.is_pure = false;
    }
    Some(ClosurePlan { header, context })
}

fn common_shape(closures: &[&Inst]) -> Option<Shape> {
    let shape = Shape::of(closures.first()?).ok()?;
    closures.iter().all(|closure| Shape::of(closure) == Ok(shape)).then_some(shape)
}

fn is_worth_changing(signature: &FunctionType, context: &Context, full_calls: &[&Inst]) -> bool {
    match context.storage {
        Storage::Bare if signature.attrs.has(TypeAttrKind::Method) => false,
        // A plain call would have to allocate.
        Storage::Box => full_calls.is_empty(),
        Storage::Bare | Storage::Stack => {
            full_calls.iter().all(|call| call.operands.len() == signature.arguments().count() + 1)
        }
    }
}

impl<'a> User<'a> {
    /// `None` if `function` may use `callee` in any other way.
    fn of(callee: Symbol, function: &'a Function) -> Option<User<'a>> {
        let is_named_in_header =
            function.header.attrs.iter().any(|attr| attr.text().contains(&format!("\"{callee}\"")));
        if function.has_errors || is_named_in_header {
            return None;
        }
        let body = function.body.as_ref()?;
        let is_reference = |inst: &Inst| inst.op == Opcode::FunctionRef && inst.symbol() == Some(callee);
        let mut calls = Vec::new();
        for id in body.insts() {
            let inst = &body[id];
            let mut is_other_use = inst.op == Opcode::Unknown;
            inst.for_each_symbol(|symbol| is_other_use |= symbol == callee && !is_reference(inst));
            for (index, value) in inst.values().enumerate() {
                if body.definition(value).is_some_and(is_reference) {
                    let is_call = matches!(inst.op, Opcode::Apply | Opcode::TryApply | Opcode::PartialApply);
                    is_other_use |= index != 0 || !is_call;
                    calls.push(id);
                }
            }
            if is_other_use {
                return None;
            }
        }
        Some(User { function, body, calls })
    }

    fn insts(&self) -> impl Iterator<Item = &'a Inst> {
        self.calls.iter().map(|&call| &self.body[call])
    }

    fn can_pack(&self, context: &Context, program: &dyn Program) -> bool {
        let types = Types::within(program.declarations(), self.function);
        let cfg = Cfg::new(self.body);
        let rewriter = Rewriter::new(self.function.header, Editor::new(self.body), &types);
        self.calls.iter().all(|&call| {
            let inst = &self.body[call];
            let captures: Vec<_> = inst.values().skip(inst.operands.len() - context.captures.len()).collect();
            rewriter.context_ends(call, &captures, context, &cfg).is_ok()
        })
    }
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
    !needs_self && unowned.all(|result| types.is_trivial(result.ty) == Some(true))
}
