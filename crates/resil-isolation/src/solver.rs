//! The region dataflow problem, which knows nothing of SIL: elements, operations on their regions, and violations.

mod chains;
mod fixpoint;
mod grouping;
mod partition;
mod schedule;
mod shared_array;
#[cfg(test)]
mod tests;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use resil_analysis::Cfg;
use resil_ir::BlockId;

use chains::Chains;
use fixpoint::Event;
pub use grouping::{Grouping, Region};
use schedule::Schedule;

/// A non-Sendable value. One that no step has mentioned yet is alone in its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Element(pub u32);

/// An actor instance or a global actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ActorId(pub u32);

/// Fixed for an element. A region has the join of its elements' isolations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Isolation {
    #[default]
    Unknown,
    Disconnected,
    Task,
    /// To the task, because of a conformance that may be isolated.
    Conformance,
    Actor(ActorId),
    /// Two different actors.
    Conflict,
}

impl Isolation {
    #[must_use]
    pub fn join(self, other: Isolation) -> Isolation {
        match (self, other) {
            (Isolation::Actor(one), Isolation::Actor(another)) if one != another => Isolation::Conflict,
            _ => self.max(other),
        }
    }

    /// Whether a task or an actor can reach the value.
    pub fn is_isolated(self) -> bool {
        self > Isolation::Disconnected
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The element leaves its region for a new one.
    AssignFresh(Element),
    /// Requires `source`; `dest` leaves its region for that of `source`.
    Assign { dest: Element, source: Element },
    /// Requires both; their regions become one.
    Merge(Element, Element),
    /// Sends the region if it is disconnected, and does nothing if it belongs to the actor `to`. Otherwise an error.
    /// It does not require the element.
    Send { element: Element, to: Option<ActorId> },
    /// The region is usable again.
    UndoSend(Element),
    /// From here on, a closure holds the region by reference.
    Capture(Element),
    /// An error if the region was sent.
    Require(Element),
    /// An error if the region was both captured and sent: for reading a Sendable part of a variable.
    RequireIfCaptured(Element),
    /// An error if the region was sent or is isolated.
    RequireDisconnected(Element),
}

impl Op {
    /// The first element that the operation names.
    pub fn subject(self) -> Element {
        match self {
            Op::AssignFresh(element)
            | Op::Assign { dest: element, .. }
            | Op::Merge(element, _)
            | Op::Send { element, .. }
            | Op::UndoSend(element)
            | Op::Capture(element)
            | Op::Require(element)
            | Op::RequireIfCaptured(element)
            | Op::RequireDisconnected(element) => element,
        }
    }

    /// The element whose region the subject joins.
    fn partner(self) -> Option<Element> {
        match self {
            Op::Assign { source: element, .. } | Op::Merge(_, element) => Some(element),
            _ => None,
        }
    }

    pub(crate) fn elements(self) -> impl Iterator<Item = Element> {
        std::iter::once(self.subject()).chain(self.partner())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub op: Op,
    /// The translator's own name for the step, such as an instruction and operand. Steps may share one.
    pub tag: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    /// By element. Every element that a step mentions has an entry.
    pub isolations: Vec<Isolation>,
    /// The regions on entry to the function.
    pub entry: Vec<Vec<Element>>,
    /// By block index.
    pub blocks: Vec<Vec<Step>>,
}

impl Problem {
    pub fn steps(&self, block: BlockId) -> &[Step] {
        self.blocks.get(block.index()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn isolation(&self, element: Element) -> Isolation {
        self.isolations[element.0 as usize]
    }

    pub(crate) fn set_isolation(&mut self, element: Element, isolation: Isolation) {
        self.isolations[element.0 as usize] = isolation;
    }
}

/// One reason why two elements share a region. In a chain, each link's `to` is the next one's `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// An `Assign` or a `Merge`, or `None` for two elements of one region on entry.
    pub step: Option<Step>,
    pub from: Element,
    pub to: Element,
}

/// A step that needs a region after it was sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub step: Step,
    pub element: Element,
    /// From the sent element to the used one.
    pub chain: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Violation {
    /// With the first use on each path from the send. A `RequireDisconnected` of a sent region is such a use.
    UseAfterSend { send: Step, uses: Vec<Use> },
    /// The chain leads from the sent element to `culprit`, the nearest one with the region's isolation.
    SendOfIsolated { send: Step, culprit: Element, chain: Vec<Link> },
    /// A `RequireDisconnected` of an isolated region. The chain leads from its element to `culprit`.
    NotDisconnected { step: Step, culprit: Element, chain: Vec<Link> },
    /// A `Send` or `RequireDisconnected` of a region with two actors' elements. The chains lead from its element to each.
    ActorsMet { step: Step, culprits: [Element; 2], chains: [Vec<Link>; 2] },
}

impl Violation {
    /// The send, or the step that wants a disconnected region.
    pub(crate) fn step(&self) -> Step {
        match *self {
            Violation::UseAfterSend { send, .. } | Violation::SendOfIsolated { send, .. } => send,
            Violation::NotDisconnected { step, .. } | Violation::ActorsMet { step, .. } => step,
        }
    }

    pub(crate) fn first_chain(&self) -> &[Link] {
        match self {
            Violation::UseAfterSend { uses, .. } => uses.first().map_or(&[], |first| &first.chain),
            Violation::SendOfIsolated { chain, .. } | Violation::NotDisconnected { chain, .. } => chain,
            Violation::ActorsMet { chains, .. } => &chains[0],
        }
    }
}

/// The violations in reachable code, in the order of control flow.
pub fn solve(problem: &Problem, cfg: &Cfg) -> Vec<Violation> {
    let can_fail = |step: &Step| matches!(step.op, Op::Send { .. } | Op::RequireDisconnected(_));
    if !problem.blocks.iter().flatten().any(can_fail) {
        return Vec::new();
    }
    let schedule = Schedule::new(problem, cfg);
    let mut uses_by_send: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let mut isolated = BTreeMap::new();
    fixpoint::run(&schedule, &mut |at, event| match event {
        Event::Use { send, element } => _ = uses_by_send.entry(send).or_default().insert((at, element)),
        Event::Isolated(partition) => _ = isolated.insert(at, partition.clone()),
        Event::Done(_) => {}
    });
    if uses_by_send.is_empty() && isolated.is_empty() {
        return Vec::new();
    }

    let chains = Chains::new(&schedule);
    let mut violations = BTreeMap::new();
    for (send, uses) in uses_by_send {
        let explain = |(at, element)| Use { step: schedule.step(at), element, chain: chains.to_use(send, at, element) };
        let uses = uses.into_iter().map(explain).collect();
        violations.insert(send, Violation::UseAfterSend { send: schedule.step(send), uses });
    }
    for (at, partition) in isolated {
        let step = schedule.step(at);
        let element = step.op.subject();
        let nearest = |is_wanted: &dyn Fn(Isolation) -> bool| {
            chains
                .to_nearest(at, &|other| is_wanted(problem.isolation(other)) && partition.are_together(element, other))
        };
        let violation = match partition.isolation(element) {
            Isolation::Conflict => {
                let (first, first_chain) = nearest(&|isolation| isolation > Isolation::Conformance);
                let (second, second_chain) =
                    nearest(&|isolation| isolation.join(problem.isolation(first)) == Isolation::Conflict);
                Violation::ActorsMet { step, culprits: [first, second], chains: [first_chain, second_chain] }
            }
            of_region => match (step.op, nearest(&|isolation| isolation == of_region)) {
                (Op::Send { .. }, (culprit, chain)) => Violation::SendOfIsolated { send: step, culprit, chain },
                (_, (culprit, chain)) => Violation::NotDisconnected { step, culprit, chain },
            },
        };
        violations.insert(at, violation);
    }
    violations.into_values().collect()
}

/// By block index, the partition after each step. Unreachable blocks have none.
/// An element is shown from its first mention on.
pub fn partitions(problem: &Problem, cfg: &Cfg) -> Vec<Vec<Grouping>> {
    let schedule = Schedule::new(problem, cfg);
    let mut states = BTreeMap::new();
    fixpoint::run(&schedule, &mut |at, event| {
        if let Event::Done(partition) = event {
            states.insert(at, partition.clone());
        }
    });
    let mut shown: BTreeSet<Element> = problem.entry.iter().flatten().copied().collect();
    let mut by_block = vec![Vec::new(); cfg.block_count()];
    for (at, partition) in states {
        shown.extend(schedule.step(at).op.elements());
        by_block[schedule.block(at.position).index()].push(partition.regions(&shown));
    }
    by_block
}
