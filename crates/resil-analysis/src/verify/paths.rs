//! Checks that things which begin and end do so in turn on every path, for all of them in one walk.
//!
//! In valid SIL the same things are open however a block is reached, except in dead ends. So one depth-first walk
//! visits each block once, and at every other edge compares only a hash of the open set. The sets themselves are
//! compared when the hashes differ. Each fault that is reported lies on a real path.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use resil_ir::{BlockId, Body, InstId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Cfg, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Begin,
    End,
    /// It must be open here.
    Need,
    /// It must not be open here.
    Forbid,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub(super) subject: Value,
    pub(super) step: Step,
    pub(super) site: Site,
    /// The operand that the instruction names, which may be derived from the subject.
    pub(super) through: Value,
}

#[derive(Default)]
pub(super) struct Events {
    pub(super) all: Vec<Event>,
    /// Each block's part of `all`.
    pub(super) blocks: Vec<Range<usize>>,
}

pub(super) enum Fault {
    /// The event needs its subject open, and it is not.
    Closed { event: Event, ended: Option<Site> },
    /// The event needs its subject closed, and it is not.
    Open { event: Event, begun: Site },
    /// It is still open where this block leaves the function.
    AtExit { subject: Value, block: BlockId },
    /// It is open on some edges into the block and not on others, and nothing ends it later.
    AtMerge { subject: Value, block: BlockId, ended: Option<Site> },
}

impl Fault {
    pub(super) fn subject(&self) -> Value {
        match *self {
            Fault::Closed { event, .. } | Fault::Open { event, .. } => event.subject,
            Fault::AtExit { subject, .. } | Fault::AtMerge { subject, .. } => subject,
        }
    }

    /// The block in which it shows.
    pub(super) fn block(&self, body: &Body) -> Option<BlockId> {
        match *self {
            Fault::AtExit { block, .. } | Fault::AtMerge { block, .. } => Some(block),
            Fault::Closed { event, .. } | Fault::Open { event, .. } => match event.site {
                Site::Inst(inst) => Some(body.block_of(inst)),
                Site::Value(value) => body.defining_block(value),
                Site::Block(_) | Site::Header | Site::Elsewhere(..) => None,
            },
        }
    }

    /// Whether it is about the state in which `exit`, the end of its block, leaves the function.
    pub(super) fn is_at_exit(&self, exit: InstId) -> bool {
        match self {
            Fault::AtExit { .. } => true,
            Fault::Closed { event, .. } => event.site == Site::Inst(exit),
            Fault::Open { .. } | Fault::AtMerge { .. } => false,
        }
    }
}

/// A begin or an end on the walk's tree of paths. A node stands for the set that is open after it; node 0 is empty.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    event: usize,
    /// The node that last changed the same subject.
    previous: usize,
    hash: u64,
}

struct Walk<'a> {
    cfg: &'a Cfg,
    events: &'a Events,
    nodes: Vec<Node>,
    current: usize,
    /// For each value, the node on the current path that last changed it.
    latest: Vec<usize>,
    /// How many more steps comparing sets may take. It keeps the walk linear, at the price of missing further faults.
    budget: usize,
    blamed: FxHashSet<Value>,
    faults: Vec<Fault>,
}

/// At most one fault for each subject.
pub(super) fn faults(cfg: &Cfg, dead_ends: &[bool], events: &Events, value_count: usize) -> Vec<Fault> {
    let mut walk = Walk {
        cfg,
        events,
        nodes: vec![Node::default()],
        current: 0,
        latest: vec![0; value_count],
        budget: 100_000 + 16 * (events.all.len() + cfg.block_count()),
        blamed: FxHashSet::default(),
        faults: Vec::new(),
    };
    let mut on_entry = vec![None; cfg.block_count()];
    on_entry[cfg.entry().index()] = Some(0);
    let mut pending = vec![(cfg.entry(), 0)];
    while let Some((block, node)) = pending.pop() {
        walk.rewind(node);
        events.blocks[block.index()].clone().for_each(|event| walk.step(event));
        let is_dead_end = |block: BlockId| dead_ends[block.index()];
        if cfg.successors(block).is_empty() && !is_dead_end(block) {
            for (subject, _) in walk.difference(0) {
                walk.blame(subject, Fault::AtExit { subject, block });
            }
        }
        for &next in cfg.successors(block).iter().rev() {
            match on_entry[next.index()] {
                Some(_) if is_dead_end(next) => {}
                Some(other) => walk.merge(next, other),
                None => {
                    on_entry[next.index()] = Some(walk.current);
                    pending.push((next, walk.current));
                }
            }
        }
    }
    walk.faults
}

impl Walk<'_> {
    fn event(&self, node: usize) -> Option<Event> {
        (node != 0).then(|| self.events.all[self.nodes[node].event])
    }

    fn blame(&mut self, subject: Value, fault: Fault) {
        if self.blamed.insert(subject) {
            self.faults.push(fault);
        }
    }

    fn rewind(&mut self, ancestor: usize) {
        while let Some(event) = self.event(self.current).filter(|_| self.current != ancestor) {
            self.latest[event.subject.index()] = self.nodes[self.current].previous;
            self.current = self.nodes[self.current].parent;
        }
    }

    fn step(&mut self, index: usize) {
        let event = self.events.all[index];
        let previous = self.latest[event.subject.index()];
        let last = self.event(previous);
        match (event.step, last.filter(|last| last.step == Step::Begin)) {
            (Step::Need | Step::End, None) => {
                self.blame(event.subject, Fault::Closed { event, ended: last.map(|last| last.site) });
            }
            (Step::Begin | Step::Forbid, Some(begin)) => {
                self.blame(event.subject, Fault::Open { event, begun: begin.site })
            }
            (Step::Begin | Step::End, _) => {
                let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(event.subject);
                let hash = self.nodes[self.current].hash ^ key;
                self.nodes.push(Node { parent: self.current, event: index, previous, hash });
                self.current = self.nodes.len() - 1;
                self.latest[event.subject.index()] = self.current;
            }
            (Step::Need | Step::Forbid, _) => {}
        }
    }

    /// The subjects not yet blamed that are open either here or at `other`, each with where it ended, if it did.
    fn difference(&mut self, other: usize) -> Vec<(Value, Option<Site>)> {
        let mut ends = [self.current, other];
        if self.nodes[self.current].hash == self.nodes[other].hash {
            return Vec::new();
        }
        // Each subject on the way to the common ancestor: whether it changed an odd number of times, and its last end.
        let mut changed: FxHashMap<Value, (bool, Option<Site>)> = FxHashMap::default();
        while ends[0] != ends[1] {
            // A node comes after its parent, so the later of the two is not their common ancestor.
            let later = &mut ends[usize::from(ends[1] > ends[0])];
            let Some(event) = self.event(*later).filter(|_| self.budget > 0) else { return Vec::new() };
            self.budget -= 1;
            let (differs, ended) = changed.entry(event.subject).or_default();
            *differs = !*differs;
            *ended = ended.or((event.step == Step::End).then_some(event.site));
            *later = self.nodes[*later].parent;
        }
        let differing =
            changed.into_iter().filter(|(subject, (differs, _))| *differs && !self.blamed.contains(subject));
        let mut subjects: Vec<_> = differing.map(|(subject, (_, ended))| (subject, ended)).collect();
        subjects.sort_unstable();
        subjects
    }

    fn merge(&mut self, block: BlockId, other: usize) {
        for (subject, ended) in self.difference(other) {
            match self.next_use(block, subject) {
                Some(event) => self.blame(subject, Fault::Closed { event, ended }),
                None => self.blame(subject, Fault::AtMerge { subject, block, ended }),
            }
        }
    }

    /// An event that needs `subject` as it is on entry to `start`.
    fn next_use(&mut self, start: BlockId, subject: Value) -> Option<Event> {
        let mut seen = FxHashSet::from_iter([start]);
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            let events = &self.events.all[self.events.blocks[block.index()].clone()];
            self.budget = self.budget.checked_sub(events.len() + 1)?;
            match events.iter().find(|event| event.subject == subject) {
                Some(&event) if matches!(event.step, Step::Need | Step::End) => return Some(event),
                Some(_) => {}
                None => pending.extend(self.cfg.successors(block).iter().filter(|&&next| seen.insert(next))),
            }
        }
        None
    }
}
