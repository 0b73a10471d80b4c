//! Tells apart the values that one element holds in turn, so that a chain does not lead through an overwritten one.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::schedule::{Point, Position, Schedule};
use super::{Element, Op};

/// Mentions of an element have one version if a definition reaches both.
pub(super) type Version = usize;

/// The version that an element has on entry to the function.
pub(super) const ON_ENTRY: Version = 0;

#[derive(Clone, Copy)]
struct Mention {
    at: Point,
    defines: bool,
}

pub(super) struct Versions<'a> {
    schedule: &'a Schedule<'a>,
    /// By element, in order.
    mentions: Vec<Vec<Mention>>,
    /// By element and mention.
    versions: Vec<OnceCell<Vec<Version>>>,
}

fn defines_subject(op: Op) -> bool {
    matches!(op, Op::AssignFresh(_) | Op::Assign { .. }) && op.partner() != Some(op.subject())
}

impl<'a> Versions<'a> {
    pub(super) fn new(schedule: &'a Schedule<'a>) -> Self {
        let count = schedule.problem.isolations.len();
        let mut mentions = vec![Vec::new(); count];
        for (at, step) in (0..schedule.len()).flat_map(|position| schedule.steps(position)) {
            let subject = step.op.subject();
            mentions[subject.0 as usize].push(Mention { at, defines: defines_subject(step.op) });
            if let Some(partner) = step.op.partner().filter(|&partner| partner != subject) {
                mentions[partner.0 as usize].push(Mention { at, defines: false });
            }
        }
        Versions { schedule, mentions, versions: vec![OnceCell::new(); count] }
    }

    /// The steps that mention the element, each with the version that it reads or defines.
    pub(super) fn of(&self, element: Element) -> impl Iterator<Item = (Point, Version)> {
        self.mentions[element.0 as usize].iter().map(|mention| mention.at).zip(self.all(element).iter().copied())
    }

    /// The step must mention the element.
    pub(super) fn at(&self, at: Point, element: Element) -> Version {
        self.all(element)[self.mentions[element.0 as usize].partition_point(|mention| mention.at < at)]
    }

    fn all(&self, element: Element) -> &[Version] {
        self.versions[element.0 as usize].get_or_init(|| self.number(&self.mentions[element.0 as usize]))
    }

    fn number(&self, mentions: &[Mention]) -> Vec<Version> {
        let definitions: Vec<Point> = mentions.iter().filter(|it| it.defines).map(|it| it.at).collect();
        match definitions[..] {
            [] => return vec![ON_ENTRY; mentions.len()],
            [only] if mentions.iter().all(|it| it.defines || self.schedule.strictly_dominates(only, it.at)) => {
                return vec![ON_ENTRY + 1; mentions.len()];
            }
            _ => {}
        }
        // A union-find over the entry, the definitions, and the starts of the blocks where the element is live.
        let mut parents: Vec<Version> = (0..=definitions.len()).collect();
        let mut starts: FxHashMap<Position, Version> = FxHashMap::from_iter([(0, ON_ENTRY)]);
        let mut pending = vec![(0, ON_ENTRY)];
        let mut held_after = |at: Point, parents: &mut Vec<Version>, pending: &mut Vec<_>| {
            let count = definitions.partition_point(|&definition| definition <= at);
            if definitions[..count].last().is_some_and(|last| last.position == at.position) {
                return count;
            }
            *starts.entry(at.position).or_insert_with(|| {
                let start = parents.len();
                parents.push(start);
                pending.push((at.position, start));
                start
            })
        };
        let held: Vec<_> = mentions.iter().map(|it| held_after(it.at, &mut parents, &mut pending)).collect();
        while let Some((position, start)) = pending.pop() {
            for position in self.schedule.predecessors(position) {
                let end = held_after(Point { position, index: usize::MAX }, &mut parents, &mut pending);
                let (one, another) = (root(&mut parents, start), root(&mut parents, end));
                parents[one.max(another)] = one.min(another);
            }
        }
        held.into_iter().map(|version| root(&mut parents, version)).collect()
    }
}

fn root(parents: &mut [Version], mut version: Version) -> Version {
    while parents[version] != version {
        parents[version] = parents[parents[version]];
        version = parents[version];
    }
    version
}
