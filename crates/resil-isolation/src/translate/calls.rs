//! Calls and closures: where values are sent.

use resil_ir::{AttrKind, FunctionType, Inst, InstId, Opcode, Param, TypeAttrKind, Value};
use resil_types::demangle::EntityKind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Cause, CrossingResult, Identity, Translator};
use crate::actors::{Actor, Domain, Owner, is_result, makes_actor};
use crate::context::{Context, arguments};
use crate::solver::{Element, Op};
use crate::symbols;

type Values = SmallVec<[Value; 4]>;

/// Compiler output marks no crossing, and each of its async functions says which executor it runs on.
pub(super) fn infers_crossings(cx: &Context<'_, '_>) -> bool {
    let insts = || cx.order.iter().map(|&id| &cx.body[id]);
    insts().any(|inst| inst.op == Opcode::HopToExecutor) && !insts().any(|inst| inst.has(AttrKind::CalleeIsolation))
}

/// The task of each `async let`, with the `partial_apply` that captures its values.
pub(super) fn child_tasks(cx: &Context<'_, '_>) -> FxHashMap<Value, InstId> {
    let task = |&id: &InstId| {
        let start = &cx.body[id];
        start.as_builtin().filter(|call| call.builtin().op().starts_async_let())?;
        let mut closure = cx.body.defining_inst(cx.function_source(start.operand(1)?))?;
        if is_thunk(cx, &cx.body[closure]) {
            closure = cx.body.defining_inst(cx.function_source(cx.body[closure].operand(1)?))?;
        }
        (cx.body[closure].op == Opcode::PartialApply).then_some((cx.body.result(id)?, closure))
    };
    cx.order.iter().filter_map(task).collect()
}

fn is_thunk(cx: &Context<'_, '_>, closure: &Inst) -> bool {
    let header = cx.callee_name(closure).and_then(|name| cx.input.module.header(name));
    closure.op == Opcode::PartialApply && header.is_some_and(|header| header.attrs.has(AttrKind::ReabstractionThunk))
}

fn is_sending(param: Param) -> bool {
    param.attrs.has(TypeAttrKind::Sending)
}

impl Translator<'_, '_> {
    pub(super) fn call(&mut self, call: &Inst) {
        let (cx, id) = (self.cx, self.current);
        let Some(callee_type) = call.callee_type() else {
            return self.combine(call.values(), cx.body.results(id), Cause::Call);
        };
        if call.op == Opcode::PartialApply {
            return self.closure(call);
        }
        let mut results: Values = cx.body.results(id).collect();
        results.extend(call.targets().flat_map(|target| cx.body[target.block].args.iter().copied()));
        match cx.callee_name(call) {
            Some(name) if name.starts_with("swift_asyncLet_") => {
                // As in Swift 6.2, `try await` gives nothing back.
                if name == "swift_asyncLet_get" {
                    self.await_child(call);
                }
                return;
            }
            Some(name) if symbols::entity_of(EntityKind::Addressor, name).is_some() => {
                let owner = cx.global_owner(name);
                return results.into_iter().for_each(|result| self.owned(result, owner));
            }
            _ => {}
        }
        let inputs = || arguments(call).filter(|it| !is_result(it.1));
        call.operand(0).into_iter().chain(inputs().map(|it| it.0)).for_each(|value| self.require(value));
        let outputs: Values = arguments(call).filter(|it| is_result(it.1)).map(|it| it.0).collect();
        results.retain(|result| self.define(*result).is_some());
        let gives_any = !results.is_empty() || outputs.iter().any(|&output| self.out.element(output).is_some());
        if !gives_any && call.values().all(|value| self.out.element(value).is_none()) {
            return;
        }
        let gives_fresh = callee_type.normal_results().any(is_sending);
        let stated = cx.stated_domain(id);
        let domain = stated.unwrap_or_else(|| cx.callee_domain(id));
        let (source, output_source) = match stated.or_else(|| self.crossing(call, callee_type, domain)) {
            Some(domain) => {
                for (value, param) in inputs() {
                    let is_lent = domain == Domain::Nonisolated && is_sending(param);
                    self.send(value, if is_lent { Cause::SendingArgument } else { Cause::Crossing(domain) });
                }
                let from = domain.actor().filter(|_| gives_any && !gives_fresh);
                let value = results.iter().chain(&outputs).copied().find(|&it| self.out.element(it).is_some());
                self.out.crossing_results.extend(from.zip(value).map(|(from, value)| CrossingResult {
                    call: id,
                    value,
                    from,
                }));
                (from.map(|actor| self.actor_state(actor)), None)
            }
            None => {
                // The callee may send each `sending` argument on, so no other argument may share its region.
                for (value, _) in inputs().filter(|it| is_sending(it.1)) {
                    self.require(value);
                    self.send(value, Cause::SendingArgument);
                }
                let shared = inputs().filter(|it| !is_sending(it.1)).map(|it| it.0);
                let state = domain.actor().map(|actor| self.actor_state(actor));
                let source = self.merge(state, shared.chain(call.operand(0)), Cause::Call).filter(|_| !gives_fresh);
                (source, source)
            }
        };
        results.iter().for_each(|&result| self.assign(result, source, Cause::Call));
        outputs.iter().for_each(|&output| self.write(output_source, output, Cause::Call));
        if cx.calls_unchecked(call) {
            let exempt: Vec<_> = results.iter().filter_map(|&result| self.out.element(result)).collect();
            self.out.unchecked.extend(exempt);
        }
    }

    /// Where the arguments go, if the call leaves the caller's isolation.
    fn crossing(&self, call: &Inst, callee_type: &FunctionType, domain: Domain) -> Option<Domain> {
        let cx = self.cx;
        let name = cx.callee_name(call);
        if name.is_some_and(|name| symbols::is_allocator(name, callee_type))
            && makes_actor(cx.input.types, callee_type)
            && !matches!(domain, Domain::Actor(Actor::Global(_)))
        {
            return cx.initialized_actor().is_none().then_some(Domain::Actor(Actor::New(self.current)));
        }
        let leaves = match domain {
            _ if !self.infers_crossings || domain == self.domain => false,
            Domain::Actor(_) => true,
            Domain::Nonisolated => callee_type.is_asynchronous(),
            Domain::Inherited => false,
        };
        let is_implicit =
            || cx.calls_accessor(call) || name.is_some_and(|name| symbols::is_initializer(name, callee_type));
        (leaves && !is_implicit()).then_some(domain)
    }

    fn closure(&mut self, closure: &Inst) {
        let (cx, id) = (self.cx, self.current);
        let captures = || closure.values().skip(1);
        for value in captures().filter(|&value| self.out.shared.contains(&cx.root(value))).collect::<Values>() {
            if let Some(element) = self.out.element(value) {
                self.emit(Op::Capture(element), Cause::Capture, Some(value));
            }
        }
        let Some(result) = cx.body.result(id) else { return };
        if is_thunk(cx, closure) {
            self.combine(closure.values(), [result], Cause::Plain);
        } else if let Some(actor) = cx.closure_actor(closure) {
            captures().for_each(|value| self.require(value));
            for (later, value) in captures().rev().enumerate() {
                self.send(value, Cause::IsolatedCapture(actor, later));
            }
            self.owned(result, Owner::Actor(actor));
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

    /// A child task that has ended gives its captures back, unless it passed them on to an actor.
    fn await_child(&mut self, call: &Inst) {
        let Some(&id) = call.operand(1).and_then(|task| self.child_tasks.get(&task)) else { return };
        let closure = &self.cx.body[id];
        let summary = self.cx.callee_name(closure).and_then(self.summary).unwrap_or_default();
        for (later, value) in closure.values().skip(1).rev().enumerate() {
            if let Some(element) = self.out.element(value)
                && summary.capture(later).is_none_or(|capture| !capture.is_sent)
            {
                self.emit(Op::UndoSend(element), Cause::AsyncLet, Some(value));
            }
        }
    }

    fn send(&mut self, value: Value, cause: Cause) {
        let Some(element) = self.out.element(value) else { return };
        let op = match cause {
            // A nonisolated function has let go of its arguments when it returns.
            Cause::Crossing(Domain::Nonisolated) => Op::RequireDisconnected(element),
            Cause::Crossing(Domain::Actor(actor)) | Cause::IsolatedCapture(actor, _) => {
                Op::Send { element, to: Some(self.actor_id(actor)) }
            }
            _ => Op::Send { element, to: None },
        };
        self.emit(op, cause, Some(value));
    }

    /// An element for whatever of the actor's state the current call may touch.
    fn actor_state(&mut self, actor: Actor) -> Element {
        let isolation = self.isolation(actor);
        let element = self.new_element(Identity::State(self.current), isolation);
        self.emit(Op::AssignFresh(element), Cause::Call, None);
        element
    }
}
