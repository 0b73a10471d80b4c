//! The region dataflow problem, which knows nothing of SIL: elements, operations on their regions, and violations.

use resil_ir::BlockId;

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
