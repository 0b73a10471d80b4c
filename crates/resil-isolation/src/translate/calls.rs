//! Calls: where values are sent. A call either stays where its caller runs, or crosses to another isolation domain.
//!
//! ```text
//! %r = apply %same_domain(%a, %b)     Merge(a, b), Assign { dest: r, source: a }
//! %r = apply %other_actor(%a, %b)     Send(a), Send(b), and r joins the state of that actor
//! ```

use resil_ir::{AttrKind, FunctionType, Inst, Opcode, Param, Value};
use resil_types::demangle::EntityKind;
use smallvec::SmallVec;

use super::Translator;
use crate::actors::{Actor, Domain};
use crate::context::{Context, arguments, is_result, is_sending};
use crate::solver::{Element, Op};
use crate::symbols;
use crate::translation::{Cause, CrossingResult, Identity};

type Values = SmallVec<[Value; 4]>;

/// Compiler output marks no crossing, and each of its async functions says which executor it runs on.
pub(super) fn infers_crossings(cx: &Context<'_, '_>) -> bool {
    let insts = || cx.order.iter().map(|&id| &cx.body[id]);
    insts().any(|inst| inst.op == Opcode::HopToExecutor) && !insts().any(|inst| inst.has(AttrKind::CalleeIsolation))
}

/// A full call, taken apart.
struct Call<'a> {
    inst: &'a Inst,
    /// The direct results that are not `Sendable`, with those that its successors take.
    results: Values,
    /// The addresses of the indirect results.
    outputs: Values,
    returns_sending: bool,
}

/// The arguments other than indirect results.
fn inputs(call: &Inst) -> impl Iterator<Item = (Value, Param)> {
    arguments(call).filter(|&(_, param)| !is_result(param))
}

impl Call<'_> {
    fn results_and_outputs(&self) -> impl Iterator<Item = Value> {
        self.results.iter().chain(&self.outputs).copied()
    }
}

impl Translator<'_, '_> {
    pub(super) fn call(&mut self, inst: &Inst) {
        let (cx, id) = (self.cx, self.current);
        let Some(callee_type) = inst.callee_type() else {
            return self.combine(inst.values(), cx.body.results(id), Cause::Call);
        };
        if inst.op == Opcode::PartialApply {
            return self.closure(inst);
        }
        let mut results: Values = cx.body.results(id).collect();
        results.extend(inst.targets().flat_map(|target| cx.body[target.block].args.iter().copied()));
        match cx.callee_name(inst) {
            Some(name) if name == "swift_asyncLet_get" => self.await_child(inst),
            // As in Swift 6.2, `try await` gives nothing back.
            Some(name) if name.starts_with("swift_asyncLet_") => {}
            Some(name) if symbols::entity_of(EntityKind::Addressor, name).is_some() => {
                let owner = cx.global_owner(name);
                results.into_iter().for_each(|result| self.owned(result, owner));
            }
            _ => self.ordinary_call(inst, callee_type, results),
        }
    }

    fn ordinary_call(&mut self, inst: &Inst, callee_type: &FunctionType, mut results: Values) {
        for value in inst.operand(0).into_iter().chain(inputs(inst).map(|(value, _)| value)) {
            self.require(value);
        }
        results.retain(|result| self.define(*result).is_some());
        if results.is_empty() && inst.values().all(|value| self.out.element(value).is_none()) {
            return;
        }
        let outputs = arguments(inst).filter(|&(_, param)| is_result(param)).map(|(value, _)| value).collect();
        let call = Call { inst, results, outputs, returns_sending: callee_type.normal_results().any(is_sending) };

        let stated = self.cx.stated_domain(self.current);
        let domain = self.domain_as_seen(inst, stated.unwrap_or_else(|| self.cx.callee_domain(self.current)));
        match stated.or_else(|| self.crossing(inst, callee_type, domain)) {
            Some(destination) => self.crossing_call(&call, destination),
            None => self.local_call(&call, domain),
        }

        let is_unchecked = self.cx.calls_unchecked(inst);
        for value in call.results_and_outputs() {
            let Some(element) = self.out.element(value) else { continue };
            if call.returns_sending {
                self.received.insert(element);
            }
            if is_unchecked {
                self.exempt(element, self.cx.receiver_actor(inst));
            }
        }
    }

    /// Swift 6.2 does not see the global actor of a closure whose type does not have it.
    fn domain_as_seen(&self, call: &Inst, domain: Domain) -> Domain {
        let is_global = matches!(domain, Domain::Actor(Actor::Global(_)));
        if is_global && self.cx.calls_closure_of_plain_type(call) && !self.cx.is_strict() {
            Domain::Inherited
        } else {
            domain
        }
    }

    /// The arguments are sent, and the results stay with the callee's actor unless they are `sending`.
    fn crossing_call(&mut self, call: &Call<'_>, destination: Domain) {
        for (value, param) in inputs(call.inst) {
            let Some(element) = self.out.element(value) else { continue };
            if is_sending(param) && destination == Domain::Nonisolated {
                self.send(value, Cause::SendingArgument);
            } else if !is_sending(param) && call.returns_sending && !self.cx.is_strict() {
                // Swift 6.2 takes a function with a `sending` result to keep none of its arguments.
                self.emit(Op::RequireDisconnected(element), Cause::Crossing(destination), Some(value));
            } else {
                self.send(value, Cause::Crossing(destination));
            }
        }
        let mut state = None;
        if let Domain::Actor(actor) = destination
            && !call.returns_sending
            && let Some(value) = call.results_and_outputs().find(|&value| self.out.element(value).is_some())
        {
            self.out.crossing_results.push(CrossingResult { call: self.current, value, from: actor });
            state = Some(self.actor_state(actor));
        }
        call.results.iter().for_each(|&result| self.assign(result, state, Cause::Call));
        call.outputs.iter().for_each(|&output| self.write(None, output, Cause::Call));
    }

    /// The callee may connect its arguments, its results and the state of its actor.
    fn local_call(&mut self, call: &Call<'_>, domain: Domain) {
        let cx = self.cx;
        let seen_actor = domain.actor().filter(|_| !call.returns_sending && cx.compiler_sees_actor(call.inst));
        // The callee may send each `sending` argument on, so no other argument may share its region.
        for (value, _) in inputs(call.inst).filter(|&(_, param)| is_sending(param)) {
            self.require(value);
            self.sending_argument(value, seen_actor);
        }
        let shared = inputs(call.inst).filter(|&(_, param)| !is_sending(param)).map(|(value, _)| value);
        let actor = domain.actor().filter(|_| seen_actor.is_some() || cx.is_strict());
        let state = actor.map(|actor| self.actor_state(actor));
        // A closure may keep its arguments or return its captures, which Swift 6.2 overlooks.
        let callee = call.inst.operand(0).filter(|&callee| self.out.element(callee).is_some() && cx.is_strict());
        let merged = self.merge(state, shared.chain(callee), Cause::Call);
        let source = if call.returns_sending { None } else { merged };
        call.results.iter().for_each(|&result| self.assign(result, source, Cause::Call));
        call.outputs.iter().for_each(|&output| self.write(source, output, Cause::Call));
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
