//! Finds why two elements share a region: the shortest chain of steps that can run before the violation.
//!
//! A join unites what was merged on different paths, and dead values tie regions too. So a chain along one path may
//! not exist; then the result is one whose steps each lie on some path to the violation.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::schedule::{Past, Point, Schedule};
use super::versions::{ON_ENTRY, Version, Versions};
use super::{Element, Link};

/// Finding a chain that avoids pairs of steps is NP-hard, so only this many detours are tried.
const MAX_DETOURS: usize = 16;

pub(super) struct Chains<'a> {
    schedule: &'a Schedule<'a>,
    versions: Versions<'a>,
    entry_regions: FxHashMap<Element, usize>,
}

/// An element's version, or with `None` all of them at once.
type Node = (Element, Option<Version>);

struct Hop {
    at: Option<Point>,
    from: Element,
    to: Element,
}

impl<'a> Chains<'a> {
    pub(super) fn new(schedule: &'a Schedule<'a>) -> Self {
        let regions = schedule.problem.entry.iter().enumerate();
        let entry_regions = regions.flat_map(|(index, region)| region.iter().map(move |&it| (it, index))).collect();
        Chains { schedule, versions: Versions::new(schedule), entry_regions }
    }

    pub(super) fn to_use(&self, send: Point, at: Point, used: Element) -> Vec<Link> {
        let goal = self.versions.at(at, used);
        self.explain(send, at, &|(element, version)| element == used && version.is_none_or(|version| version == goal))
    }

    /// From the subject of the step to the nearest culprit.
    pub(super) fn to_nearest(&self, at: Point, is_culprit: &dyn Fn(Element) -> bool) -> (Element, Vec<Link>) {
        let chain = self.explain(at, at, &|(element, _)| is_culprit(element));
        (chain.last().map_or(self.schedule.step(at).op.subject(), |link| link.to), chain)
    }

    fn explain(&self, start: Point, end: Point, is_goal: &dyn Fn(Node) -> bool) -> Vec<Link> {
        let subject = self.schedule.step(start).op.subject();
        let origin = (subject, Some(self.versions.at(start, subject)));
        let mut past = Past::of(end, self.schedule);
        let mut search = |origin, avoided: &[Point]| {
            self.shortest(origin, is_goal, &mut |at| !avoided.contains(&at) && past.contains(at))
        };

        let mut candidates: Vec<_> = search(origin, &[]).map(|hops| (hops, Vec::new())).into_iter().collect();
        let mut across_paths = None;
        for _ in 0..=MAX_DETOURS {
            let Some((hops, avoided)) = candidates.pop() else { break };
            let Some(rivals) = self.exclusive_pair(hops.iter().filter_map(|hop| hop.at).chain([start])) else {
                return self.links(hops);
            };
            across_paths.get_or_insert(hops);
            for rival in rivals.into_iter().filter(|&rival| rival != start) {
                let avoided = [&avoided[..], &[rival]].concat();
                candidates.extend(search(origin, &avoided).map(|hops| (hops, avoided)));
            }
            candidates.sort_by_key(|(hops, _)| std::cmp::Reverse(hops.len()));
        }
        self.links(across_paths.or_else(|| search((subject, None), &[])).unwrap_or_default())
    }

    fn links(&self, hops: Vec<Hop>) -> Vec<Link> {
        let link = |Hop { at, from, to }| Link { step: at.map(|at| self.schedule.step(at)), from, to };
        hops.into_iter().map(link).collect()
    }

    /// Two of the steps that no path runs both of.
    fn exclusive_pair(&self, points: impl Iterator<Item = Point>) -> Option<[Point; 2]> {
        let mut points: Vec<Point> = points.collect();
        points.sort_unstable();
        points.dedup();
        let precedes = |earlier, later| {
            self.schedule.strictly_dominates(earlier, later) || Past::of(later, self.schedule).contains(earlier)
        };
        let mut pairs = points.windows(2).map(|pair| [pair[0], pair[1]]);
        pairs.find(|&[one, another]| !precedes(one, another) && !precedes(another, one))
    }

    /// A breadth-first search.
    fn shortest(
        &self,
        origin: Node,
        is_goal: &dyn Fn(Node) -> bool,
        is_allowed: &mut dyn FnMut(Point) -> bool,
    ) -> Option<Vec<Hop>> {
        let mut reached_by: FxHashMap<Node, Option<(Node, Option<Point>)>> = FxHashMap::from_iter([(origin, None)]);
        let mut entered_regions = FxHashSet::default();
        let mut queue = VecDeque::from([origin]);
        let mut goal = Some(origin).filter(|&origin| is_goal(origin));
        while goal.is_none() {
            let node @ (element, version) = queue.pop_front()?;
            let is_current = |other| version.is_none_or(|version| version == other);
            let mut neighbours = Vec::new();
            if is_current(ON_ENTRY)
                && let Some(&region) = self.entry_regions.get(&element)
                && entered_regions.insert(region)
            {
                let members = &self.schedule.problem.entry[region];
                neighbours.extend(members.iter().map(|&other| ((other, version.map(|_| ON_ENTRY)), None)));
            }
            let by_steps = self.versions.of(element).filter(|&(_, it)| is_current(it)).filter_map(|(at, _)| {
                let op = self.schedule.step(at).op;
                let other = op.elements().find(|&other| other != element).filter(|_| is_allowed(at))?;
                Some(((other, version.map(|_| self.versions.at(at, other))), Some(at)))
            });
            for (next, at) in neighbours.into_iter().chain(by_steps) {
                reached_by.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    Some((node, at))
                });
                if is_goal(next) {
                    goal = Some(next);
                    break;
                }
            }
        }
        let (mut hops, mut node) = (Vec::new(), goal?);
        while let Some((before, at)) = reached_by[&node] {
            hops.push(Hop { at, from: before.0, to: node.0 });
            node = before;
        }
        hops.reverse();
        Some(hops)
    }
}
