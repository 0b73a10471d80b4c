//! The dataflow fixpoint.
//!
//! Regions are solved first and sends afterwards: whether a send takes effect, and what a use or an undo clears,
//! depends on the region, so sends grow steadily only once the regions stand still.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::partition::{Fact, Marks, Partition};
use super::schedule::{Point, Position, Schedule};
use super::{Element, Isolation, Op};

/// What a step met with. In a loop it is told more than once: a use or an isolated region told once holds at the
/// fixpoint, and so does the last `Done`.
pub(super) enum Event<'e, 'a> {
    Use { send: Point, element: Element },
    Isolated(&'e Partition<'a>),
    Done(&'e Partition<'a>),
}

type Observer<'o, 'a> = dyn FnMut(Point, Event<'_, 'a>) + 'o;

/// The target of a back edge.
struct Header<'a> {
    last_latch: Position,
    /// What back edges have brought. Replaying it is cheaper than joining with the states of an earlier round,
    /// which share little with this round's.
    facts: Vec<Fact>,
    /// The state on entry, and the one that was last joined into it.
    states: Option<(Partition<'a>, Partition<'a>)>,
    has_grown: bool,
}

pub(super) fn run<'a>(schedule: &Schedule<'a>, observer: &mut Observer<'_, 'a>) {
    let mut headers = FxHashMap::default();
    for position in 0..schedule.len() {
        if let Some(last_latch) = schedule.predecessors(position).max().filter(|&latch| latch >= position) {
            headers.insert(position, Header { last_latch, facts: Vec::new(), states: None, has_grown: false });
        }
    }
    if !headers.is_empty() {
        iterate(schedule, &mut headers, None);
    }
    iterate(schedule, &mut headers, Some(observer));
}

/// Follows sends only if there is an observer.
fn iterate<'a>(
    schedule: &Schedule<'a>,
    headers: &mut FxHashMap<Position, Header<'a>>,
    mut observer: Option<&mut Observer<'_, 'a>>,
) {
    let on_entry = Partition::on_entry(schedule.problem);
    let mut exits: Vec<Option<Partition>> = vec![None; schedule.len()];
    // For each block, how many successors may still read its exit. At none, its states are freed.
    let mut readers: Vec<usize> = (0..schedule.len()).map(|position| schedule.successors(position).count()).collect();
    let mut position = 0;
    while position < schedule.len() {
        let mut earlier: Vec<_> = schedule.predecessors(position).filter(|&before| before < position).collect();
        earlier.sort_unstable();
        let mut state = join(earlier.iter().flat_map(|&before| &exits[before])).unwrap_or_else(|| on_entry.clone());
        if let Some(header) = headers.get_mut(&position) {
            header.facts.retain(|fact| state.learn(fact));
            (header.states, header.has_grown) = (Some((state.clone(), state.clone())), false);
        }

        for (at, step) in schedule.steps(position) {
            if let Some(observer) = &mut observer {
                follow_sends(&mut state, at, step.op, observer);
            }
            regroup(&mut state, step.op);
            if let Some(observer) = &mut observer {
                observer(at, Event::Done(&state));
            }
        }

        let mut next = position + 1;
        for target in schedule.successors(position).filter(|&target| target <= position) {
            if let Some(header) = headers.get_mut(&target) {
                header.join(&state);
                if header.has_grown && header.last_latch == position {
                    next = next.min(target);
                }
            }
        }
        exits[position] = Some(state);
        if next > *schedule.stretch(position).end() {
            for before in schedule.stretch(position).clone().flat_map(|done| schedule.predecessors(done)) {
                readers[before] -= 1;
                if readers[before] == 0 {
                    exits[before] = None;
                    if let Some(header) = headers.get_mut(&before) {
                        header.states = None;
                    }
                }
            }
        }
        position = next;
    }
}

/// Each state is compared with the one before it, which it resembles more than it does the growing result.
pub(super) fn join<'s, 'a: 's>(mut states: impl Iterator<Item = &'s Partition<'a>>) -> Option<Partition<'a>> {
    let mut known = states.next()?;
    let mut joined = known.clone();
    for state in states {
        for fact in state.facts_beyond(known) {
            joined.learn(&fact);
        }
        known = state;
    }
    Some(joined)
}

impl<'a> Header<'a> {
    fn join(&mut self, latch: &Partition<'a>) {
        let Some((on_entry, known)) = &mut self.states else { return };
        let count = self.facts.len();
        self.facts.extend(latch.facts_beyond(known).into_iter().filter(|fact| on_entry.learn(fact)));
        self.has_grown |= self.facts.len() > count;
        *known = latch.clone();
    }
}

pub(super) fn regroup(state: &mut Partition, op: Op) {
    match op {
        Op::AssignFresh(element) => state.make_fresh(element),
        Op::Assign { dest, source } if !state.are_together(dest, source) => {
            state.make_fresh(dest);
            state.merge(dest, source);
        }
        Op::Merge(one, another) => _ = state.merge(one, another),
        Op::Capture(element) => _ = state.mark(element, &Marks { is_captured: true, ..Marks::default() }),
        _ => {}
    }
}

fn follow_sends<'a>(state: &mut Partition<'a>, at: Point, op: Op, observer: &mut Observer<'_, 'a>) {
    match op {
        Op::AssignFresh(_) | Op::Capture(_) => {}
        Op::RequireIfCaptured(element) if !state.marks(element).is_captured => {}
        Op::Assign { source: element, .. } | Op::Require(element) | Op::RequireIfCaptured(element) => {
            require(state, at, element, observer);
        }
        Op::Merge(..) => op.elements().for_each(|element| require(state, at, element, observer)),
        Op::RequireDisconnected(element) => {
            require(state, at, element, observer);
            if state.isolation(element).is_isolated() {
                observer(at, Event::Isolated(state));
            }
        }
        Op::Send { element, to } => match state.isolation(element) {
            Isolation::Actor(actor) if Some(actor) == to => {}
            isolation if isolation.is_isolated() => observer(at, Event::Isolated(state)),
            _ => {
                let senders = Some(Rc::new(BTreeSet::from([at])));
                state.mark(element, &Marks { is_captured: false, is_sent: true, senders });
            }
        },
        Op::UndoSend(element) => {
            let marks = state.marks_mut(element);
            (marks.is_sent, marks.senders) = (false, None);
        }
    }
}

/// Forgets the senders that it reports, so that only the first use on a path is told.
fn require<'a>(state: &mut Partition<'a>, at: Point, element: Element, observer: &mut Observer<'_, 'a>) {
    if let Some(senders) = &state.marks(element).senders {
        senders.iter().for_each(|&send| observer(at, Event::Use { send, element }));
        state.marks_mut(element).senders = None;
    }
}
