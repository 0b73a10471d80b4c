//! A function as a problem for the solver, with the way back from each element and step to the SIL.

use resil_ir::{InstId, Ty, Value};
use rustc_hash::FxHashSet;

use crate::actors::{Actor, Domain};
use crate::solver::{ActorId, Element, Isolation, Problem, Step};

pub(crate) struct Translation {
    pub(crate) problem: Problem,
    /// By element.
    pub(crate) elements: Vec<Identity>,
    /// By the steps' tags.
    pub(crate) origins: Vec<Origin>,
    /// By [`ActorId`].
    pub(crate) actors: Vec<Actor>,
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
    /// By value.
    pub(crate) places: Vec<Option<Place>>,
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
pub(crate) enum Place {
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

    pub(crate) fn identity(&self, element: Element) -> Identity {
        self.elements[element.0 as usize]
    }

    pub(crate) fn value(&self, element: Element) -> Option<Value> {
        match self.identity(element) {
            Identity::Value(value) => Some(value),
            Identity::State(_) | Identity::Conformance(..) => None,
        }
    }

    pub(crate) fn actor(&self, element: Element) -> Option<Actor> {
        let Isolation::Actor(id) = self.problem.isolation(element) else { return None };
        Some(self.actors[id.0 as usize])
    }

    pub(crate) fn origin(&self, step: Step) -> Origin {
        self.origins[step.tag as usize]
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = Step> {
        self.problem.blocks.iter().flatten().copied()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CrossingResult {
    pub(crate) call: InstId,
    pub(crate) value: Value,
    pub(crate) from: Actor,
}
