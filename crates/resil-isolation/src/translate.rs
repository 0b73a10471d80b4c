//! Turns a function's instructions into operations on regions, by their roles in the instruction table.
//!
//! ```text
//! %0 = alloc_ref $Box                   AssignFresh(0)
//! %1 = struct $Pair (%0, %argument)     Merge(0, argument), Assign { dest: 1, source: 0 }
//! %2 = begin_borrow %1                  nothing: it is another name for element 1
//! apply %on_main_actor(%2)              Require(1), Send { element: 1, to: MainActor }
//! ```
//!
//! Only a value that is not `Sendable` gets an element.

mod calls;
mod closures;
mod conformances;
mod loops;
mod projections;
mod unchecked;

use resil_ir::opcode::Region;
use resil_ir::{Convention, Inst, InstId, Opcode, Param, Symbol, TypeAttrKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::actors::{Actor, Domain, closure_header_actor};
use crate::captures::{Summary, shared_variables};
use crate::context::{Context, is_result, is_sending};
use crate::owners::Owner;
use crate::solver::{ActorId, Element, Isolation, Op, Problem, Step};
use crate::translation::{Cause, Identity, Origin, Place, Translation};

type Elements = SmallVec<[Element; 4]>;

struct Translator<'a, 'd> {
    cx: &'a Context<'a, 'd>,
    summary: &'a dyn Fn(Symbol) -> Option<Summary>,
    out: Translation,
    actor_ids: FxHashMap<Actor, ActorId>,
    domain: Domain,
    infers_crossings: bool,
    /// Each `async let` by its task, and the closures that they run.
    child_tasks: FxHashMap<Value, InstId>,
    child_closures: FxHashSet<InstId>,
    sending_results: Elements,
    /// What calls have returned as `sending`.
    received: FxHashSet<Element>,
    current: InstId,
}

pub(crate) fn translate(cx: &Context<'_, '_>, summary: &dyn Fn(Symbol) -> Option<Summary>) -> Translation {
    let out = Translation {
        problem: Problem { blocks: vec![Vec::new(); cx.body.block_count()], ..Problem::default() },
        elements: Vec::new(),
        origins: Vec::new(),
        actors: Vec::new(),
        own_actor: None,
        free_captures: Vec::new(),
        unchecked: FxHashSet::default(),
        shared: shared_variables(cx, summary),
        crossing_results: Vec::new(),
        places: vec![None; cx.body.value_count()],
    };
    let child_tasks = closures::child_tasks(cx);
    let mut translator = Translator {
        cx,
        summary,
        out,
        actor_ids: FxHashMap::default(),
        domain: cx.own_domain(),
        infers_crossings: calls::infers_crossings(cx),
        child_closures: child_tasks.values().copied().collect(),
        child_tasks,
        sending_results: Elements::new(),
        received: FxHashSet::default(),
        current: InstId::from_index(0),
    };
    translator.parameters();
    for &id in &cx.order {
        translator.current = id;
        translator.instruction(&cx.body[id]);
        translator.conformance(&cx.body[id]);
    }
    translator.exempt_variables();
    translator.exempt_temporaries();
    translator.forget_dead_temporaries();
    translator.out
}

impl Translator<'_, '_> {
    /// The caller may have connected any of the arguments, except those that it sent.
    fn parameters(&mut self) {
        let actor =
            self.domain.actor().or_else(|| self.cx.isolated_parameter()).or_else(|| self.cx.initialized_actor());
        let isolation = actor.map_or(Isolation::Task, |actor| self.isolation(actor));
        self.out.own_actor = self.domain.actor().map(|actor| self.actor_id(actor));
        let ty = self.cx.input.function.header.function_type();
        let is_sendable = ty.is_some_and(|ty| ty.attrs.has(TypeAttrKind::Sendable));
        let mut connected = Vec::new();
        for (value, param) in self.cx.parameters() {
            let Some(element) = self.define(value) else { continue };
            if (is_sendable || is_sending(param)) && self.cx.is_capture(value) {
                self.out.free_captures.push(element);
            } else if !is_sending(param) {
                self.out.problem.set_isolation(element, isolation);
                connected.push(element);
            } else if is_result(param) {
                self.sending_results.push(element);
            }
        }
        if !connected.is_empty() {
            self.out.problem.entry.push(connected);
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let (cx, id) = (self.cx, self.current);
        let results = || cx.body.results(id);
        match (inst.op, inst.op.info().region) {
            (Opcode::RefElementAddr | Opcode::RefTailAddr, _) => self.class_field(inst),
            (Opcode::GlobalAddr, _) => {
                let owner = inst.symbol().map_or(Owner::Nobody, |name| cx.global_owner(name));
                results().for_each(|result| self.owned(result, owner));
            }
            (Opcode::ThinToThickFunction, _) => {
                let is_sendable = inst.operand(0).is_some_and(|it| cx.is_function_with(it, TypeAttrKind::Sendable));
                let header = cx.callee_name(inst).and_then(|name| cx.input.module.header(name));
                let actor = header.and_then(closure_header_actor).filter(|_| !is_sendable);
                results().for_each(|result| self.owned(result, actor.map_or(Owner::Nobody, Owner::Actor)));
            }
            (Opcode::ConvertFunction, _) if let Some(actor) = self.actor_lost_by(inst) => {
                results().for_each(|result| self.owned(result, Owner::Actor(actor)));
            }
            (Opcode::ValueMetatype | Opcode::ExistentialMetatype, _) => {
                self.combine(inst.values(), results(), Cause::Plain);
            }
            (Opcode::Metatype, _) => {
                // Its conformances may be isolated to wherever the caller runs.
                if let Some(element) = cx.body.result(id).and_then(|result| self.define(result)) {
                    self.out.problem.set_isolation(element, Isolation::Task);
                    self.emit(Op::AssignFresh(element), Cause::Plain, cx.body.result(id));
                }
            }
            (Opcode::TupleAddrConstructor, _) => {
                if let Some(tuple) = inst.operand(0) {
                    self.store(inst.values().skip(1), tuple);
                }
            }
            (Opcode::Return | Opcode::ReturnBorrow | Opcode::Throw | Opcode::ThrowAddr, _) => self.exit(inst),
            (_, Region::Store) => {
                if let Some(dest) = inst.operand(1) {
                    self.store(inst.operand(0), dest);
                }
                self.alias(inst);
            }
            (_, Region::Alias) if cx.aliased(inst).is_some() => self.alias(inst),
            (_, Region::Alias | Region::Assign | Region::Merge) => self.combine(inst.values(), results(), Cause::Plain),
            (_, Region::Fresh | Region::Ignore) => self.combine([], results(), Cause::Plain),
            (_, Region::Require) => {
                inst.values().for_each(|value| self.require(value));
                self.combine([], results(), Cause::Plain);
            }
            (_, Region::Call) => self.call(inst),
            (_, Region::Phi) => self.branch(inst),
        }
    }

    fn branch(&mut self, inst: &Inst) {
        let cx = self.cx;
        let passes_operands = matches!(inst.op, Opcode::Br | Opcode::CondBr);
        let subject = inst.operand(0).filter(|_| !passes_operands);
        if let Some(subject) = subject {
            self.require(subject);
        }
        for (block, passed) in inst.edges() {
            for (&argument, index) in cx.body[block].args.iter().zip(passed.start..) {
                match subject {
                    None => self.combine(inst.operand(index), [argument], Cause::Branch),
                    Some(subject) if self.out.element(subject).is_none() && inst.op == Opcode::SwitchEnum => {
                        self.owned(argument, cx.member_owner(subject, None));
                    }
                    Some(subject) => self.combine([subject], [argument], Cause::Plain),
                }
            }
        }
    }

    fn exit(&mut self, inst: &Inst) {
        let ty = self.cx.input.function.header.function_type();
        let sends = ty.is_some_and(|ty| ty.direct_results().any(|result| result.attrs.has(TypeAttrKind::Sending)));
        for value in inst.values() {
            match self.out.element(value).filter(|_| sends && inst.op == Opcode::Return) {
                Some(element) => self.emit(Op::RequireDisconnected(element), Cause::SendingResult, Some(value)),
                None => self.require(value),
            }
        }
        let is_inout_sending = |param: Param| is_sending(param) && param.convention() == Convention::Inout;
        let inouts = self.cx.parameters().filter(|&(_, param)| is_inout_sending(param));
        let inouts: Vec<_> = inouts.filter_map(|(value, _)| Some((value, self.out.element(value)?))).collect();
        for &(value, element) in &inouts {
            self.emit(Op::RequireDisconnected(element), Cause::InoutSendingExit, Some(value));
        }
        if inouts.is_empty() || inst.op != Opcode::Return || !self.cx.is_strict() {
            return;
        }
        // The caller may send the parameter away and keep the result, so the two must be apart.
        let indirect = self.cx.parameters().filter(|&(_, param)| is_result(param)).map(|(value, _)| value);
        for result in inst.values().chain(indirect) {
            if let Some(element) = self.out.element(result) {
                self.emit(Op::Send { element, to: None }, Cause::ResultBesideInout, Some(result));
            }
        }
        for (value, element) in inouts {
            self.emit(Op::Require(element), Cause::InoutSendingExit, Some(value));
        }
    }

    /// The sources' regions become one, which the results join.
    fn combine(
        &mut self,
        sources: impl IntoIterator<Item = Value>,
        results: impl IntoIterator<Item = Value>,
        cause: Cause,
    ) {
        let source = self.merge(None, sources, cause);
        results.into_iter().for_each(|result| self.assign(result, source, cause));
    }

    /// Merges the regions of `values` into that of `anchor`, and gives an element of the outcome.
    fn merge(
        &mut self,
        mut anchor: Option<Element>,
        values: impl IntoIterator<Item = Value>,
        cause: Cause,
    ) -> Option<Element> {
        for value in values {
            self.require(value);
            match (anchor, self.out.element(value)) {
                (Some(first), Some(other)) if first != other => self.emit(Op::Merge(first, other), cause, Some(value)),
                (_, element) => anchor = anchor.or(element),
            }
        }
        anchor
    }

    fn assign(&mut self, result: Value, source: Option<Element>, cause: Cause) {
        if let Some(dest) = self.define(result).filter(|&dest| Some(dest) != source) {
            let op = source.map_or(Op::AssignFresh(dest), |source| Op::Assign { dest, source });
            self.emit(op, cause, Some(result));
        }
    }

    fn store(&mut self, sources: impl IntoIterator<Item = Value>, dest: Value) {
        let source = self.merge(None, sources, Cause::Store);
        self.write(source, dest, Cause::Store);
    }

    /// Only memory that is replaced as a whole, and that has no other name, forgets what it held.
    fn write(&mut self, source: Option<Element>, address: Value, cause: Cause) {
        let root = self.cx.root(address);
        let is_exclusive = match self.cx.body.definition(root) {
            Some(inst) => matches!(inst.op, Opcode::AllocStack | Opcode::AllocBox),
            None => self.cx.is_address(root),
        };
        match (self.out.places[address.index()], source) {
            (Some(Place::Whole(_)), _) if is_exclusive && !self.out.shared.contains(&root) => {
                self.assign(address, source, cause);
            }
            (Some(Place::Whole(dest) | Place::Part(dest)), Some(source)) if dest != source => {
                self.emit(Op::Merge(dest, source), cause, Some(address));
            }
            _ => self.require(address),
        }
        // Swift 6.2 does not look at what is put into an existential in place.
        if let Some(dest) = self.out.element(address).filter(|dest| self.sending_results.contains(dest))
            && (!self.cx.is_existential_payload(address) || self.cx.is_strict())
        {
            self.emit(Op::RequireDisconnected(dest), Cause::SendingResult, Some(address));
        }
    }

    fn require(&mut self, value: Value) {
        let op = match self.out.places[value.index()] {
            Some(Place::Whole(element) | Place::Part(element)) => Op::Require(element),
            Some(Place::SendablePart(element)) => Op::RequireIfCaptured(element),
            None => return,
        };
        self.emit(op, Cause::Plain, Some(value));
    }

    /// Starts a region for a value that is read from `owner`'s storage.
    fn owned(&mut self, value: Value, owner: Owner) {
        let Some(element) = self.define(value) else { return };
        match owner {
            Owner::Actor(actor) => self.isolate(element, actor),
            Owner::Unchecked(actor) => self.exempt(element, actor),
            Owner::Nobody => {}
        }
        self.emit(Op::AssignFresh(element), Cause::Plain, Some(value));
    }

    /// The element of a value that is not Sendable, made on first request.
    fn define(&mut self, value: Value) -> Option<Element> {
        let cx = self.cx;
        if self.out.places[value.index()].is_none() {
            let is_unshared_box =
                cx.is_box(value) && cx.body.definition(value).is_some() && !self.out.shared.contains(&value);
            let ty = if is_unshared_box { cx.content_type(value) } else { cx.ty(value) };
            if cx.is_non_sendable(ty) {
                let element = self.new_element(Identity::Value(value), Isolation::Disconnected);
                self.out.places[value.index()] = Some(Place::Whole(element));
            }
        }
        self.out.element(value)
    }

    fn new_element(&mut self, identity: Identity, isolation: Isolation) -> Element {
        self.out.elements.push(identity);
        self.out.problem.isolations.push(isolation);
        Element(self.out.elements.len() as u32 - 1)
    }

    fn actor_id(&mut self, actor: Actor) -> ActorId {
        *self.actor_ids.entry(self.cx.original_actor(actor)).or_insert_with(|| {
            self.out.actors.push(actor);
            ActorId(self.out.actors.len() as u32 - 1)
        })
    }

    fn isolation(&mut self, actor: Actor) -> Isolation {
        Isolation::Actor(self.actor_id(actor))
    }

    fn isolate(&mut self, element: Element, actor: Actor) {
        let isolation = self.isolation(actor);
        self.out.problem.set_isolation(element, isolation);
    }

    fn emit(&mut self, op: Op, cause: Cause, subject: Option<Value>) {
        let block = self.cx.body.block_of(self.current);
        self.out.problem.blocks[block.index()].push(Step { op, tag: self.out.origins.len() as u32 });
        self.out.origins.push(Origin { inst: self.current, cause, subject });
    }
}
