//! Closures: what happens to their captures, and whom they belong to.

use resil_ir::opcode::Region;
use resil_ir::{AttrKind, Inst, InstId, Opcode, TypeAttrKind, Value};
use rustc_hash::FxHashMap;

use super::Translator;
use crate::actors::{Actor, Domain};
use crate::context::Context;
use crate::owners::Owner;
use crate::solver::Op;
use crate::symbols;
use crate::translation::Cause;

/// The task of each `async let`, with the `partial_apply` that captures its values.
pub(super) fn child_tasks(cx: &Context<'_, '_>) -> FxHashMap<Value, InstId> {
    let task = |&id: &InstId| {
        let start = &cx.body[id];
        start.as_builtin().filter(|call| call.builtin().op().starts_async_let())?;
        let mut closure = cx.body.defining_inst(cx.function_source(start.operand(1)?))?;
        if cx.is_thunk(&cx.body[closure]) {
            closure = cx.body.defining_inst(cx.function_source(cx.body[closure].operand(1)?))?;
        }
        (cx.body[closure].op == Opcode::PartialApply).then_some((cx.body.result(id)?, closure))
    };
    cx.order.iter().filter_map(task).collect()
}

impl Translator<'_, '_> {
    pub(super) fn closure(&mut self, closure: &Inst) {
        let (cx, id) = (self.cx, self.current);
        let captures = || closure.values().skip(1);
        for value in captures() {
            if self.out.shared.contains(&cx.root(value))
                && let Some(element) = self.out.element(value)
            {
                self.emit(Op::Capture(element), Cause::Capture, Some(value));
            }
        }
        let Some(result) = cx.body.result(id) else { return };
        if cx.is_thunk(closure) {
            self.combine(closure.values(), [result], Cause::Plain);
        } else if let Some(actor) = cx.closure_actor(closure) {
            // Swift 6.2 sends the captures of a closure expression, but not those of a local function.
            if cx.callee_name(closure).is_some_and(symbols::is_declared_function) && !cx.is_strict() {
                self.owned(result, Owner::Actor(actor));
                if let Some(element) = self.out.element(result) {
                    self.merge(Some(element), captures(), Cause::Capture);
                }
                return;
            }
            self.isolated_captures(closure, result, actor);
            // An `@isolated(any)` function takes its actor along, so it runs there whoever calls it.
            let is_free = closure.has(AttrKind::IsolatedAny);
            self.owned(result, if is_free { Owner::Nobody } else { Owner::Actor(actor) });
        } else if !cx.is_non_sendable(cx.ty(result)) {
            // The type checker has already judged the captures of a `@Sendable` closure.
        } else if self.child_closures.contains(&id) {
            captures().for_each(|value| self.require(value));
            captures().for_each(|value| self.send(value, Cause::AsyncLet));
            self.owned(result, Owner::Nobody);
        } else {
            self.combine(closure.values(), [result], Cause::Capture);
        }
    }

    /// The body of a `@Sendable` closure takes its captures for its own, and may pass them off the actor. Swift 6.2
    /// does not ask whether others still have them, and ignores them altogether if the actor is an instance.
    fn isolated_captures(&mut self, closure: &Inst, result: Value, actor: Actor) {
        let cx = self.cx;
        let captures = || closure.values().skip(1);
        if captures().all(|value| self.out.element(value).is_none()) {
            return captures().for_each(|value| self.require(value));
        }
        let is_sendable = cx.is_function_with(result, TypeAttrKind::Sendable);
        let is_strict = is_sendable && cx.is_strict();
        if is_sendable && !is_strict && matches!(actor, Actor::Instance(_)) {
            return;
        }
        let summary = if is_strict { cx.callee_name(closure).and_then(self.summary) } else { None };
        captures().for_each(|value| self.require(value));
        for (later, value) in captures().rev().enumerate() {
            let leaves = summary.as_ref().and_then(|it| it.capture(later)).is_some_and(|it| it.leaves_at.is_some());
            if leaves {
                self.send(value, Cause::LeavingCapture(actor, later));
                continue;
            }
            self.send(value, Cause::IsolatedCapture(actor, later));
            if self.domain == Domain::Actor(actor) && (is_strict || self.is_self(actor)) {
                self.give_to_own_actor(value, actor);
            }
        }
    }

    /// Whether the function is a method of this actor.
    pub(super) fn is_self(&self, actor: Actor) -> bool {
        let Actor::Instance(value) = actor else { return false };
        !self.cx.is_capture(value) && self.cx.variables.get(&value).is_some_and(|&(name, _)| name == "self")
    }

    /// The function can go on using what a closure on its own actor has captured, but cannot send it elsewhere.
    fn give_to_own_actor(&mut self, value: Value, actor: Actor) {
        if self.out.element(value).is_some_and(|element| !self.out.unchecked.contains(&element)) {
            let state = self.actor_state(actor);
            self.merge(Some(state), [value], Cause::Capture);
        }
    }

    /// The actor of a `@Sendable` function that this conversion turns into a plain one.
    pub(super) fn actor_lost_by(&self, conversion: &Inst) -> Option<Actor> {
        let cx = self.cx;
        let (function, result) = (conversion.operand(0)?, cx.body.result(self.current)?);
        let keeps_actor = cx.is_function_with(result, TypeAttrKind::Sendable)
            || cx.is_function_with(result, TypeAttrKind::IsolatedAny);
        if keeps_actor || !cx.is_function_with(function, TypeAttrKind::Sendable) {
            return None;
        }
        // Swift 6.2 notices for a declared function, which is made `@Sendable` first, and for a variable's value.
        let step = |inst: &Inst| inst.operand(0).filter(|_| inst.op == Opcode::ConvertFunction);
        let is_declared = cx.trace(function, step).any(|it| !cx.is_function_with(it, TypeAttrKind::Sendable));
        let next = &cx.body[cx.body.next_inst(self.current)?];
        let is_bound = next.operand(0) == Some(result) && next.has(AttrKind::VarDecl);
        if is_declared || is_bound || self.is_assigned(result) { cx.function_actor(function) } else { None }
    }

    /// Whether the value that the current instruction makes goes straight into a `var`.
    fn is_assigned(&self, value: Value) -> bool {
        let body = self.cx.body;
        let following = std::iter::successors(body.next_inst(self.current), |&id| body.next_inst(id));
        let Some(store) = following.map(|id| &body[id]).find(|inst| inst.op != Opcode::BeginAccess) else {
            return false;
        };
        let is_variable = store.operand(1).is_some_and(|dest| self.cx.variables.contains_key(&self.cx.root(dest)));
        store.op.info().region == Region::Store && store.operand(0) == Some(value) && is_variable
    }

    /// A child task that has ended gives its captures back, unless it passed them on to an actor.
    pub(super) fn await_child(&mut self, call: &Inst) {
        let Some(&id) = call.operand(1).and_then(|task| self.child_tasks.get(&task)) else { return };
        let closure = &self.cx.body[id];
        let summary = self.cx.callee_name(closure).and_then(self.summary).unwrap_or_default();
        for (later, value) in closure.values().skip(1).rev().enumerate() {
            let capture = summary.capture(later).unwrap_or_default();
            let is_gone = capture.is_sent || capture.leaves_at.is_some() && self.cx.is_strict();
            if !is_gone && let Some(element) = self.out.element(value) {
                self.emit(Op::UndoSend(element), Cause::AsyncLet, Some(value));
            }
        }
    }
}
