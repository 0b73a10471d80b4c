//! Turns a function's instructions into operations on regions, by their roles in the instruction table.

mod calls;
mod closures;
mod conformances;
mod loops;

use resil_ir::opcode::Region;
use resil_ir::{AttrKind, BlockId, Convention, Inst, InstId, Opcode, Param, Symbol, Ty, TypeAttrKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::actors::{Actor, Domain, Owner, closure_header_actor, is_result};
use crate::captures::{Summary, shared_variables};
use crate::context::Context;
use crate::solver::{ActorId, Element, Isolation, Op, Problem, Step};

pub(crate) struct Translation {
    pub(crate) problem: Problem,
    /// By element.
    pub(crate) elements: Vec<Identity>,
    /// By the steps' tags.
    pub(crate) origins: Vec<Origin>,
    /// By [`ActorId`].
    actors: Vec<Actor>,
    /// The actor that the function runs on.
    pub(crate) own_actor: Option<ActorId>,
    /// The captures of a `@Sendable` closure or an `async let`, which belong to nobody: they were sent to it.
    pub(crate) free_captures: Vec<Element>,
    /// Elements that may be sent whatever their region, such as those that are `nonisolated(unsafe)`.
    pub(crate) unchecked: FxHashSet<Element>,
    /// Variables that a closure holds by reference.
    pub(crate) shared: FxHashSet<Value>,
    /// Non-Sendable results that come back from an actor.
    pub(crate) crossing_results: Vec<CrossingResult>,
    places: Vec<Option<Place>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    Value(Value),
    /// The state of the actor that this instruction reaches into.
    State(InstId),
    /// The conformance that this instruction puts into an existential of this type.
    Conformance(InstId, Ty),
}

/// The instruction that a step comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub(crate) inst: InstId,
    pub(crate) cause: Cause,
    /// The operand that is sent or used, or the place that is written.
    pub(crate) subject: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A use, or a value that is made from others.
    Plain,
    Branch,
    Store,
    Call,
    Capture,
    /// An argument of a call that runs elsewhere.
    Crossing(Domain),
    SendingArgument,
    /// A capture of a closure that runs on this actor, with the number of captures after it.
    IsolatedCapture(Actor, usize),
    /// The same, if the closure lets the capture leave that actor.
    LeavingCapture(Actor, usize),
    AsyncLet,
    SendingResult,
    /// A result of a function that has an `inout sending` parameter.
    ResultBesideInout,
    InoutSendingExit,
}

/// How a value relates to an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Whole(Element),
    Part(Element),
    /// The address of something Sendable inside it.
    SendablePart(Element),
}

impl Translation {
    pub(crate) fn element(&self, value: Value) -> Option<Element> {
        match self.places[value.index()]? {
            Place::Whole(element) | Place::Part(element) => Some(element),
            Place::SendablePart(_) => None,
        }
    }

    pub(crate) fn value(&self, element: Element) -> Option<Value> {
        match self.elements[element.0 as usize] {
            Identity::Value(value) => Some(value),
            Identity::State(_) | Identity::Conformance(..) => None,
        }
    }

    pub(crate) fn actor(&self, element: Element) -> Option<Actor> {
        let Isolation::Actor(id) = self.problem.isolations[element.0 as usize] else { return None };
        Some(self.actors[id.0 as usize])
    }

    pub(crate) fn origin(&self, step: Step) -> Origin {
        self.origins[step.tag as usize]
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = Step> {
        self.problem.blocks.iter().flatten().copied()
    }
}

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

#[derive(Clone, Copy, Debug)]
pub(crate) struct CrossingResult {
    pub(crate) call: InstId,
    pub(crate) value: Value,
    pub(crate) from: Actor,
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
    let exempt = cx.variables.keys().filter(|&&variable| is_unsafe_variable(cx, variable));
    let exempt: Vec<_> = exempt.filter_map(|&value| translator.out.element(value)).collect();
    translator.out.unchecked.extend(exempt);
    translator.exempt_temporaries();
    translator.forget_dead_temporaries();
    translator.out
}

/// The exemption ends at a closure: inside it, the variable is a capture like any other.
fn is_unsafe_variable(cx: &Context<'_, '_>, value: Value) -> bool {
    !cx.is_capture(cx.root(value))
        && cx.variables.get(&value).is_some_and(|(_, declaration)| cx.input.unsafe_variables.contains(declaration))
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
            let is_sending = param.attrs.has(TypeAttrKind::Sending);
            let Some(element) = self.define(value) else { continue };
            if (is_sendable || is_sending) && self.cx.is_capture(value) {
                self.out.free_captures.push(element);
            } else if !is_sending {
                self.out.problem.isolations[element.0 as usize] = isolation;
                connected.push(element);
            } else if is_result(param) {
                self.sending_results.push(element);
            }
        }
        self.out.problem.entry.extend(Some(connected).filter(|region| !region.is_empty()));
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
                let is_sendable = inst.operand(0).and_then(|it| cx.ty(it)?.as_function());
                let is_sendable = is_sendable.is_some_and(|ty| ty.attrs.has(TypeAttrKind::Sendable));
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
                    self.out.problem.isolations[element.0 as usize] = Isolation::Task;
                    self.emit(Op::AssignFresh(element), Cause::Plain, cx.body.result(id));
                }
            }
            (Opcode::TupleAddrConstructor, _) => {
                inst.operand(0).into_iter().for_each(|tuple| self.store(inst.values().skip(1), tuple));
            }
            (Opcode::Return | Opcode::ReturnBorrow | Opcode::Throw | Opcode::ThrowAddr, _) => self.exit(inst),
            (_, Region::Store) => {
                inst.operand(1).into_iter().for_each(|dest| self.store(inst.operand(0), dest));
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

    fn alias(&mut self, inst: &Inst) {
        let cx = self.cx;
        let Some(source) = cx.aliased(inst) else { return };
        let results = cx.body.results(self.current);
        let is_only_result = results.len() == 1;
        let is_field = matches!(inst.op, Opcode::StructExtract | Opcode::TupleExtract);
        let is_in_memory = cx.is_address(cx.root(source)) || cx.is_box(cx.root(source));
        if inst.op == Opcode::MarkDependence {
            inst.values().skip(1).for_each(|base| self.require(base));
        }
        for result in results {
            let is_tracked = cx.is_non_sendable(cx.ty(result));
            if is_tracked && is_field && !is_in_memory && self.field_of_unsafe(inst, source, result) {
                continue;
            }
            self.out.places[result.index()] = match self.out.places[source.index()] {
                Some(whole @ Place::Whole(_)) if is_tracked && inst.op.keeps_variable() => Some(whole),
                Some(whole @ Place::Whole(_)) if is_tracked && self.is_only_field(inst, source) => Some(whole),
                Some(Place::Whole(element) | Place::Part(element)) if is_tracked => Some(Place::Part(element)),
                // A box that no closure shares is just its content.
                None if cx.is_box(result) => None,
                _ if is_tracked => {
                    // Swift 6.2 does not see the global actor of a struct or an enum that is in a `var`.
                    let owner = cx.member_owner(source, inst.member());
                    let is_unseen = matches!(owner, Owner::Actor(_)) && cx.is_in_access(source) && !cx.is_strict();
                    self.owned(result, if is_unseen { Owner::Nobody } else { owner });
                    continue;
                }
                Some(Place::Whole(element) | Place::Part(element) | Place::SendablePart(element))
                    if cx.is_address(result) =>
                {
                    Some(Place::SendablePart(element))
                }
                Some(Place::Whole(element) | Place::Part(element)) if is_field && is_in_memory => {
                    self.emit(Op::RequireIfCaptured(element), Cause::Plain, Some(source));
                    None
                }
                _ => {
                    if is_only_result {
                        self.require(source);
                    }
                    None
                }
            };
        }
    }

    /// `nonisolated(unsafe)` exempts neither the fields of a `let` nor the struct around a field, so where one of the
    /// two is marked, the field gets an element of its own. Says whether it did.
    fn field_of_unsafe(&mut self, extract: &Inst, base: Value, field: Value) -> bool {
        let cx = self.cx;
        let Some(source) = self.out.element(base) else { return false };
        let is_marked = matches!(cx.member_owner(base, extract.member()), Owner::Unchecked(_));
        let is_base_marked = self.out.unchecked.contains(&source) || is_unsafe_variable(cx, cx.root(base));
        if !is_marked && !is_base_marked {
            return false;
        }
        self.assign(field, Some(source), Cause::Plain);
        if is_marked {
            self.out.unchecked.extend(self.out.element(field));
        }
        true
    }

    /// Whether the instruction gives the address of a struct's only field, so that a store there replaces the struct.
    fn is_only_field(&self, inst: &Inst, base: Value) -> bool {
        let cx = self.cx;
        let fields = || cx.input.types.fields(cx.ty(base)?.object());
        if inst.op != Opcode::StructElementAddr || fields().is_none_or(|fields| fields.len() != 1) {
            return false;
        }
        // The caller may have another reference to what an `inout` parameter held.
        let element = self.out.element(base);
        let is_isolated = element.is_some_and(|it| self.out.problem.isolations[it.0 as usize].is_isolated());
        !(is_isolated && cx.is_strict())
    }

    fn class_field(&mut self, inst: &Inst) {
        let cx = self.cx;
        let (Some(object), Some(field)) = (inst.operand(0), cx.body.result(self.current)) else { return };
        if !cx.is_non_sendable(cx.ty(field)) {
            let property = cx.ty(object).zip(inst.member()).and_then(|(ty, name)| cx.input.types.property(ty, name));
            if !inst.has(AttrKind::Immutable) && property.is_none_or(|(_, property)| property.is_mutable) {
                self.require(object);
            }
            return;
        }
        // Swift 6.2 sees the actor of a class, but not one that only the property has.
        let owner = cx.member_owner(object, inst.member());
        let is_unseen =
            matches!(owner, Owner::Actor(_)) && !cx.is_of_isolated_type(object, inst.member()) && !cx.is_strict();
        self.owned(field, if is_unseen { Owner::Nobody } else { owner });
        if let (Some(source), Some(dest)) = (self.out.element(object), self.out.element(field)) {
            self.emit(Op::Assign { dest, source }, Cause::Plain, Some(object));
        }
    }

    fn branch(&mut self, inst: &Inst) {
        let cx = self.cx;
        let passes_operands = matches!(inst.op, Opcode::Br | Opcode::CondBr);
        let subject = inst.operand(0).filter(|_| !passes_operands);
        subject.into_iter().for_each(|subject| self.require(subject));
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
        let is_inout_sending =
            |param: Param| param.attrs.has(TypeAttrKind::Sending) && param.convention() == Convention::Inout;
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
            Owner::Actor(actor) => self.out.problem.isolations[element.0 as usize] = self.isolation(actor),
            Owner::Unchecked(actor) => self.exempt(element, actor),
            Owner::Nobody => {}
        }
        self.emit(Op::AssignFresh(element), Cause::Plain, Some(value));
    }

    /// The element may be sent, but what is connected to it belongs to the actor.
    fn exempt(&mut self, element: Element, actor: Option<Actor>) {
        self.out.unchecked.insert(element);
        if let Some(actor) = actor {
            self.out.problem.isolations[element.0 as usize] = self.isolation(actor);
        }
    }

    /// The element of a value that is not Sendable, made on first request.
    fn define(&mut self, value: Value) -> Option<Element> {
        let cx = self.cx;
        if self.out.places[value.index()].is_none() {
            let is_unshared_box =
                cx.is_box(value) && cx.body.definition(value).is_some() && !self.out.shared.contains(&value);
            let ty =
                cx.ty(value).and_then(|ty| if is_unshared_box { cx.input.types.box_field(ty, 0) } else { Some(ty) });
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

    fn emit(&mut self, op: Op, cause: Cause, subject: Option<Value>) {
        let block: BlockId = self.cx.body.block_of(self.current);
        self.out.problem.blocks[block.index()].push(Step { op, tag: self.out.origins.len() as u32 });
        self.out.origins.push(Origin { inst: self.current, cause, subject });
    }

    /// A temporary that only carries an exempt value to a call is exempt too.
    fn exempt_temporaries(&mut self) {
        if self.out.unchecked.is_empty() {
            return;
        }
        let mut steps: Vec<Step> = self.out.steps().collect();
        steps.sort_unstable_by_key(|step| step.tag);
        for step in steps {
            let origin = self.out.origin(step);
            let inst = &self.cx.body[origin.inst];
            let is_copy = origin.cause == Cause::Store || inst.op.is_function_conversion();
            let is_stack_slot = |it| self.cx.body.definition(it).is_some_and(|inst| inst.op == Opcode::AllocStack);
            let fills_slot =
                || origin.subject.is_some_and(|it| is_stack_slot(it) || self.cx.is_existential_payload(it));
            let (dest, source) = match step.op {
                Op::Assign { dest, source } if is_copy => (dest, source),
                Op::Merge(dest, source) if is_copy && fills_slot() => (dest, source),
                _ => continue,
            };
            let is_temporary = self.out.value(dest).is_some_and(|it| !self.cx.variables.contains_key(&it));
            if is_temporary && self.out.unchecked.contains(&source) {
                self.out.unchecked.insert(dest);
            }
        }
    }
}
