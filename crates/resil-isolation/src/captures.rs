//! What closures do with their captures, and which captured variables the compiler would capture by value.

use std::sync::Arc;

use resil_ir::opcode::Region;
use resil_ir::{AttrKind, Convention, Inst, InstId, Opcode, Symbol, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{Context, arguments};

/// What the function that makes a closure needs to know about the closure's body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// One for each argument of the entry block.
    arguments: Arc<[Capture]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Capture {
    /// It is a variable that the closure changes, or lets another closure capture.
    pub(crate) needs_reference: bool,
    /// The closure of an `async let` names it, or a property of it, as an argument of a call to an actor.
    pub(crate) is_sent: bool,
    /// Where a task first lets it leave the actor that it runs on, or an `async let` first sends it.
    pub(crate) leaves_at: Option<InstId>,
    pub(crate) first_use: Option<InstId>,
    /// If the first use is a capture by another closure: that one, and the number of captures after this one.
    pub(crate) nested: Option<(Symbol, usize)>,
}

impl Summary {
    pub(crate) fn new(cx: &Context<'_, '_>, sent: &FxHashSet<Value>, leaving: &FxHashMap<Value, InstId>) -> Summary {
        let entry = &cx.body[cx.body.entry()].args;
        let capture =
            |arg| Capture { is_sent: sent.contains(arg), leaves_at: leaving.get(arg).copied(), ..Capture::default() };
        let mut captures: Vec<_> = entry.iter().map(capture).collect();
        let positions: FxHashMap<Value, usize> = entry.iter().copied().zip(0..).collect();
        for id in cx.body.insts() {
            let inst = &cx.body[id];
            let only_passes_on =
                inst.op.keeps_variable() && !inst.has(AttrKind::VarDecl) || inst.op == Opcode::MarkFunctionEscape;
            for (index, value) in inst.values().enumerate() {
                let Some(&position) = positions.get(&cx.root(value)) else { continue };
                let capture = &mut captures[position];
                let is_closure = inst.op == Opcode::PartialApply;
                capture.needs_reference |=
                    writes(cx, inst, index) || is_closure && (cx.is_box(value) || cx.is_address(value));
                let is_use = inst.op.info().region != Region::Ignore || inst.op == Opcode::IgnoredUse;
                if capture.first_use.is_none() && is_use && !only_passes_on {
                    capture.first_use = Some(id);
                    let later = inst.operands.len() - 1 - index;
                    capture.nested = cx.callee_name(inst).filter(|_| is_closure).map(|name| (name, later));
                }
            }
        }
        Summary { arguments: captures.into() }
    }

    /// The capture that has `later` others after it.
    pub(crate) fn capture(&self, later: usize) -> Option<Capture> {
        self.arguments.iter().rev().nth(later).copied()
    }
}

/// Whether the instruction may change the memory that this operand points to.
fn writes(cx: &Context<'_, '_>, inst: &Inst, index: usize) -> bool {
    let is_address = || inst.operand(index).is_some_and(|value| cx.is_address(value));
    match inst.op.info().region {
        Region::Store => index == 1,
        Region::Call => {
            let param = index.checked_sub(1).and_then(|at| arguments(inst).nth(at));
            is_address() && param.is_some_and(|(_, param)| param.convention() != Convention::InGuaranteed)
        }
        _ => inst.op == Opcode::BeginAccess && inst.has(AttrKind::Modify),
    }
}

/// The variables that closures share with the function. Raw SIL boxes every captured `var`, but one that nothing
/// changes once it is captured is as good as a copy.
pub(crate) fn shared_variables(cx: &Context<'_, '_>, summary: &dyn Fn(Symbol) -> Option<Summary>) -> FxHashSet<Value> {
    let (mut shared, mut read_only) = (FxHashSet::default(), FxHashMap::<Value, Vec<InstId>>::default());
    for &id in cx.order.iter().filter(|&&id| cx.body[id].op == Opcode::PartialApply) {
        let closure = &cx.body[id];
        for (later, value) in closure.values().skip(1).rev().enumerate() {
            let root = cx.root(value);
            if cx.is_box(value) {
                let is_local = cx.body.definition(root).is_some_and(|inst| inst.op == Opcode::AllocBox);
                let is_loadable =
                    || cx.content_type(value).and_then(|ty| cx.input.types.is_address_only(ty)) != Some(true);
                let capture = || summary(cx.callee_name(closure)?)?.capture(later);
                if is_local && is_loadable() && capture().is_some_and(|capture| !capture.needs_reference) {
                    read_only.entry(root).or_default().push(id);
                } else {
                    shared.insert(root);
                }
            } else if cx.is_address(value) {
                shared.insert(root);
            }
        }
    }
    shared.extend(changed_after_capture(cx, &read_only));
    shared
}

/// `captures` has, for each variable, the closures that capture it.
fn changed_after_capture(cx: &Context<'_, '_>, captures: &FxHashMap<Value, Vec<InstId>>) -> Vec<Value> {
    if captures.is_empty() {
        return Vec::new();
    }
    let mut changes = FxHashMap::<Value, Vec<InstId>>::default();
    for &id in &cx.order {
        for (index, root) in cx.body[id].values().map(|value| cx.root(value)).enumerate() {
            if captures.contains_key(&root) && writes(cx, &cx.body[id], index) {
                changes.entry(root).or_default().push(id);
            }
        }
    }
    let ranks: FxHashMap<InstId, usize> = cx.order.iter().copied().zip(0..).collect();
    changes.retain(|&variable, changes| can_follow(cx, &ranks, variable, &captures[&variable], changes));
    changes.into_keys().collect()
}

/// Whether one of `changes` can run after one of `captures`, before `variable` is declared anew.
fn can_follow(
    cx: &Context<'_, '_>,
    ranks: &FxHashMap<InstId, usize>,
    variable: Value,
    captures: &[InstId],
    changes: &[InstId],
) -> bool {
    // Both lists are in order, so this keeps each block's last change.
    let last_change: FxHashMap<_, _> = changes.iter().map(|id| (cx.body.block_of(*id), ranks[id])).collect();
    if captures.iter().any(|id| last_change.get(&cx.body.block_of(*id)).is_some_and(|&last| last > ranks[id])) {
        return true;
    }
    let mut seen: FxHashSet<_> = cx.body.defining_block(variable).into_iter().collect();
    let mut pending: Vec<_> = captures.iter().map(|&id| cx.body.block_of(id)).collect();
    while let Some(block) = pending.pop() {
        for &next in cx.cfg.successors(block).iter().filter(|&&next| seen.insert(next)) {
            if last_change.contains_key(&next) {
                return true;
            }
            pending.push(next);
        }
    }
    false
}
