//! The regions at one point of a function. A clone is free, and a join costs the difference between its sides.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::grouping::{self, Grouping};
use super::schedule::Point;
use super::shared_array::SharedArray;
use super::{ActorId, Element, Isolation, Problem};

/// Names a region within one partition. There are as many labels as elements, so one is free whenever it is needed.
type Label = u32;

#[derive(Clone)]
pub(super) struct Partition<'a> {
    problem: &'a Problem,
    members: SharedArray<Member>,
    regions: SharedArray<Region>,
    first_free: Label,
}

/// An element's place in the ring of its region's members.
#[derive(Clone, Copy)]
struct Member {
    label: Label,
    next: u32,
    previous: u32,
}

#[derive(Clone, Default)]
struct Region {
    size: u32,
    /// A member, or the next free label if the region is empty.
    first: u32,
    census: Census,
    marks: Marks,
}

/// What has happened to a region.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks {
    pub is_captured: bool,
    pub is_sent: bool,
    /// The sends that no use has followed yet, on some path.
    pub senders: Option<Rc<BTreeSet<Point>>>,
}

/// Something that one partition knew and another did not.
pub(super) enum Fact {
    Together(Element, Element),
    Marked(Element, Marks),
}

/// The isolations of a region's members, as sums, so that a member can leave in constant time.
#[derive(Clone, Copy, Default)]
struct Census {
    tasks: i32,
    conformances: i32,
    actors: i32,
    id_sum: i64,
    id_square_sum: i128,
}

impl Census {
    fn count(&mut self, isolation: Isolation, times: i32) {
        match isolation {
            Isolation::Unknown | Isolation::Disconnected => {}
            Isolation::Task => self.tasks += times,
            Isolation::Conformance => self.conformances += times,
            Isolation::Actor(ActorId(id)) => {
                self.actors += times;
                self.id_sum += i64::from(times) * i64::from(id);
                self.id_square_sum += i128::from(times) * i128::from(id).pow(2);
            }
            Isolation::Conflict => (0..2).for_each(|id| self.count(Isolation::Actor(ActorId(id)), times)),
        }
    }

    fn isolation(self) -> Isolation {
        // The ids are all the same exactly when their variance is zero.
        let is_one_actor = i128::from(self.actors) * self.id_square_sum == i128::from(self.id_sum).pow(2);
        match (self.actors, self.tasks) {
            (0, _) if self.conformances > 0 => Isolation::Conformance,
            (0, 0) => Isolation::Disconnected,
            (0, _) => Isolation::Task,
            (actors, _) if is_one_actor => Isolation::Actor(ActorId((self.id_sum / i64::from(actors)) as u32)),
            _ => Isolation::Conflict,
        }
    }
}

impl Marks {
    fn includes(&self, other: &Marks) -> bool {
        let has_senders = match (&self.senders, &other.senders) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(ours), Some(theirs)) => Rc::ptr_eq(ours, theirs) || theirs.is_subset(ours),
        };
        has_senders && self.is_captured >= other.is_captured && self.is_sent >= other.is_sent
    }

    fn add(&mut self, mut other: Marks) {
        self.is_captured |= other.is_captured;
        self.is_sent |= other.is_sent;
        let count = |marks: &Marks| marks.senders.as_ref().map(|senders| senders.len());
        if count(self) < count(&other) {
            std::mem::swap(&mut self.senders, &mut other.senders);
        }
        if let (Some(more), Some(fewer)) = (&mut self.senders, other.senders) {
            Rc::make_mut(more).extend(fewer.iter());
        }
    }
}

impl<'a> Partition<'a> {
    pub(super) fn on_entry(problem: &'a Problem) -> Self {
        let alone = |(&isolation, index)| {
            let mut region = Region { size: 1, first: index, ..Region::default() };
            region.census.count(isolation, 1);
            (Member { label: index, next: index, previous: index }, region)
        };
        let (members, regions): (Vec<_>, Vec<_>) = problem.isolations.iter().zip(0..).map(alone).unzip();
        let (members, regions) = (SharedArray::new(&members), SharedArray::new(&regions));
        let mut partition = Partition { problem, members, regions, first_free: Label::MAX };
        for pair in problem.entry.iter().flat_map(|region| region.windows(2)) {
            partition.merge(pair[0], pair[1]);
        }
        partition
    }

    fn label(&self, element: Element) -> Label {
        self.members.get(element.0).label
    }

    pub(super) fn are_together(&self, one: Element, another: Element) -> bool {
        self.label(one) == self.label(another)
    }

    pub(super) fn isolation(&self, element: Element) -> Isolation {
        self.regions.get(self.label(element)).census.isolation()
    }

    pub(super) fn marks(&self, element: Element) -> &Marks {
        &self.regions.get(self.label(element)).marks
    }

    pub(super) fn marks_mut(&mut self, element: Element) -> &mut Marks {
        &mut self.regions.get_mut(self.label(element)).marks
    }

    /// Whether that changed anything.
    pub(super) fn mark(&mut self, element: Element, marks: &Marks) -> bool {
        let is_new = !self.marks(element).includes(marks);
        if is_new {
            self.marks_mut(element).add(marks.clone());
        }
        is_new
    }

    pub(super) fn make_fresh(&mut self, element: Element) {
        let Member { label, next, previous } = *self.members.get(element.0);
        if next == element.0 {
            if *self.marks(element) != Marks::default() {
                *self.marks_mut(element) = Marks::default();
            }
            return;
        }
        let isolation = self.problem.isolation(element);
        self.connect(previous, next);
        let old = self.regions.get_mut(label);
        (old.size, old.first) = (old.size - 1, next);
        old.census.count(isolation, -1);

        *self.members.get_mut(element.0) = Member { label: self.first_free, next: element.0, previous: element.0 };
        let new = self.regions.get_mut(self.first_free);
        self.first_free = std::mem::replace(&mut new.first, element.0);
        new.size = 1;
        new.census.count(isolation, 1);
    }

    /// Whether the two were apart.
    pub(super) fn merge(&mut self, one: Element, another: Element) -> bool {
        let (mut kept, mut freed) = (self.label(one), self.label(another));
        if kept == freed {
            return false;
        }
        // Ties go by label, so that branches which merge the same regions come out alike.
        if (self.regions.get(kept).size, freed) < (self.regions.get(freed).size, kept) {
            std::mem::swap(&mut kept, &mut freed);
        }
        let empty = Region { first: std::mem::replace(&mut self.first_free, freed), ..Region::default() };
        let smaller = std::mem::replace(self.regions.get_mut(freed), empty);
        let larger = self.regions.get_mut(kept);
        larger.size += smaller.size;
        larger.marks.add(smaller.marks);
        let mut moved = smaller.first;
        for _ in 0..smaller.size {
            larger.census.count(self.problem.isolation(Element(moved)), 1);
            let member = self.members.get_mut(moved);
            member.label = kept;
            moved = member.next;
        }
        let (after_one, after_another) = (self.members.get(one.0).next, self.members.get(another.0).next);
        self.connect(one.0, after_another);
        self.connect(another.0, after_one);
        true
    }

    fn connect(&mut self, previous: u32, next: u32) {
        self.members.get_mut(previous).next = next;
        self.members.get_mut(next).previous = previous;
    }

    /// Whether that changed anything.
    pub(super) fn learn(&mut self, fact: &Fact) -> bool {
        match fact {
            Fact::Together(one, another) => self.merge(*one, *another),
            Fact::Marked(element, marks) => self.mark(*element, marks),
        }
    }

    /// What a partition that includes `known` must learn in order to include this one too.
    pub(super) fn facts_beyond(&self, known: &Partition) -> Vec<Fact> {
        let mut changes: Vec<(Label, Option<Element>)> = Vec::new();
        self.members.compare(&known.members, &mut |index, ours, theirs| {
            if ours.label != theirs.label {
                changes.push((ours.label, Some(Element(index))));
            }
        });
        self.regions.compare(&known.regions, &mut |label, ours, theirs| {
            if !theirs.marks.includes(&ours.marks) {
                changes.push((label, None));
            }
        });
        changes.sort_unstable();
        let mut facts = Vec::new();
        for changes in changes.chunk_by(|one, another| one.0 == another.0) {
            let label = changes[0].0;
            let region = self.regions.get(label);
            // The members that kept their label are together in `known`, so one of them stands for all.
            let ring = std::iter::successors(Some(region.first), |&member| Some(self.members.get(member).next));
            let stayed = ring.take(region.size as usize).map(Element).find(|&member| known.label(member) == label);
            let anchor = stayed.unwrap_or(Element(region.first));
            let arrivals = changes.iter().filter_map(|change| change.1).filter(|&member| member != anchor);
            facts.extend(arrivals.map(|member| Fact::Together(anchor, member)));
            if region.marks != Marks::default() {
                facts.push(Fact::Marked(anchor, region.marks.clone()));
            }
        }
        facts
    }

    /// The regions of these elements, in the order of their first.
    pub(super) fn regions(&self, shown: &BTreeSet<Element>) -> Grouping {
        let mut labelled: Vec<_> = shown.iter().map(|&element| (self.label(element), element)).collect();
        labelled.sort_unstable();
        let mut regions: Vec<_> = labelled.chunk_by(|one, another| one.0 == another.0).collect();
        regions.sort_unstable_by_key(|region| region[0].1);
        let region = |members: &[(_, Element)]| {
            let marks = self.marks(members[0].1);
            let elements = members.iter().map(|&(_, element)| element).collect();
            grouping::Region { elements, is_sent: marks.is_sent, is_captured: marks.is_captured }
        };
        Grouping { regions: regions.into_iter().map(region).collect() }
    }
}
