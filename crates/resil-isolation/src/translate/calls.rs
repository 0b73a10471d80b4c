//! Calls: where values are sent.

use resil_ir::{AttrKind, FunctionType, Inst, Opcode, Param, TypeAttrKind, Value};
use resil_types::demangle::EntityKind;
use smallvec::SmallVec;

use super::{Cause, CrossingResult, Identity, Translator};
use crate::actors::{Actor, Domain, is_result};
use crate::context::{Context, arguments};
use crate::solver::{Element, Op};
use crate::symbols;

type Values = SmallVec<[Value; 4]>;

/// Compiler output marks no crossing, and each of its async functions says which executor it runs on.
pub(super) fn infers_crossings(cx: &Context<'_, '_>) -> bool {
    let insts = || cx.order.iter().map(|&id| &cx.body[id]);
    insts().any(|inst| inst.op == Opcode::HopToExecutor) && !insts().any(|inst| inst.has(AttrKind::CalleeIsolation))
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
        let mut domain = stated.unwrap_or_else(|| cx.callee_domain(id));
        if matches!(domain, Domain::Actor(Actor::Global(_))) && cx.calls_closure_of_plain_type(call) && !cx.is_strict()
        {
            domain = Domain::Inherited;
        }
        let (source, output_source) = match stated.or_else(|| self.crossing(call, callee_type, domain)) {
            Some(domain) => {
                for (value, param) in inputs() {
                    let is_lent = domain == Domain::Nonisolated && is_sending(param);
                    if is_lent {
                        self.send(value, Cause::SendingArgument);
                    } else if let Some(element) = self.out.element(value)
                        && gives_fresh
                        && !is_sending(param)
                        && !cx.is_strict()
                    {
                        // Swift 6.2 takes a function with a `sending` result to keep none of its arguments.
                        self.emit(Op::RequireDisconnected(element), Cause::Crossing(domain), Some(value));
                    } else {
                        self.send(value, Cause::Crossing(domain));
                    }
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
                let seen_actor = domain.actor().filter(|_| !gives_fresh && cx.compiler_sees_actor(call));
                // The callee may send each `sending` argument on, so no other argument may share its region.
                for (value, _) in inputs().filter(|it| is_sending(it.1)) {
                    self.require(value);
                    self.sending_argument(value, seen_actor);
                }
                let shared = inputs().filter(|it| !is_sending(it.1)).map(|it| it.0);
                let actor = domain.actor().filter(|_| seen_actor.is_some() || cx.is_strict());
                let state = actor.map(|actor| self.actor_state(actor));
                // A closure may keep its arguments or return its captures, which Swift 6.2 overlooks.
                let callee = call.operand(0).filter(|&callee| self.out.element(callee).is_some() && cx.is_strict());
                let source = self.merge(state, shared.chain(callee), Cause::Call).filter(|_| !gives_fresh);
                (source, source)
            }
        };
        results.iter().for_each(|&result| self.assign(result, source, Cause::Call));
        outputs.iter().for_each(|&output| self.write(output_source, output, Cause::Call));
        if gives_fresh {
            self.received.extend(results.iter().chain(&outputs).filter_map(|&value| self.out.element(value)));
        }
        if cx.calls_unchecked(call) {
            for result in results.into_iter().chain(outputs) {
                if let Some(element) = self.out.element(result) {
                    self.exempt(element, cx.receiver_actor(call));
                }
            }
        }
    }

    /// Where the arguments go, if the call leaves the caller's isolation.
    fn crossing(&self, call: &Inst, callee_type: &FunctionType, domain: Domain) -> Option<Domain> {
        let cx = self.cx;
        let name = cx.callee_name(call);
        if cx.calls_actor_initializer(call) && !matches!(domain, Domain::Actor(Actor::Global(_))) {
            // An initializer that delegates passes on the type that it was called for.
            let is_own_type = call.values().next_back().is_some_and(|ty| cx.body.definition(cx.root(ty)).is_none());
            let delegates = cx.initialized_actor().is_some() && is_own_type;
            return (!delegates).then_some(Domain::Actor(Actor::New(self.current)));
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

    /// Swift 6.2 lets a `sending` argument of a function on the caller's own actor belong to that actor, although the
    /// callee may send it on. Outside the methods of an actor, it also lets the caller go on using it.
    fn sending_argument(&mut self, value: Value, callee_actor: Option<Actor>) {
        let Some(element) = self.out.element(value) else { return };
        match callee_actor {
            Some(actor) if self.domain == Domain::Actor(actor) && !self.cx.is_strict() => {
                if self.is_self(actor) {
                    let to = Some(self.actor_id(actor));
                    self.emit(Op::Send { element, to }, Cause::SendingArgument, Some(value));
                }
            }
            _ => self.send(value, Cause::SendingArgument),
        }
    }

    pub(super) fn send(&mut self, value: Value, cause: Cause) {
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
    pub(super) fn actor_state(&mut self, actor: Actor) -> Element {
        let isolation = self.isolation(actor);
        let element = self.new_element(Identity::State(self.current), isolation);
        self.emit(Op::AssignFresh(element), Cause::Call, None);
        element
    }
}
