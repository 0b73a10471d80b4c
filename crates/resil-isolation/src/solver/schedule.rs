//! The order in which blocks are visited: reverse postorder, but with the blocks of each loop side by side.

use std::collections::BinaryHeap;
use std::ops::RangeInclusive;

use resil_analysis::{Cfg, Dominators};
use resil_ir::BlockId;
use rustc_hash::FxHashSet;

use super::{Problem, Step};

/// A reachable block's place in the order.
pub(super) type Position = usize;

/// Where a step stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Point {
    pub position: Position,
    pub index: usize,
}

pub(super) struct Schedule<'a> {
    pub problem: &'a Problem,
    cfg: &'a Cfg,
    dominators: Dominators,
    blocks: Vec<BlockId>,
    positions: Vec<Option<Position>>,
    /// By position, the stretch of overlapping back edges around it. No path returns to a stretch that it has left.
    stretches: Vec<RangeInclusive<Position>>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(problem: &'a Problem, cfg: &'a Cfg) -> Self {
        let dominators = Dominators::new(cfg);
        let blocks = order(cfg, &dominators);
        let mut positions = vec![None; cfg.block_count()];
        for (position, block) in blocks.iter().enumerate() {
            positions[block.index()] = Some(position);
        }
        let mut schedule = Schedule { problem, cfg, dominators, blocks, positions, stretches: Vec::new() };
        let (mut start, mut end) = (0, 0);
        for position in 0..schedule.len() {
            end = schedule.predecessors(position).fold(end.max(position), Position::max);
            if end == position {
                schedule.stretches.resize(end + 1, start..=end);
                start = end + 1;
            }
        }
        schedule
    }

    pub(super) fn len(&self) -> usize {
        self.blocks.len()
    }

    pub(super) fn block(&self, position: Position) -> BlockId {
        self.blocks[position]
    }

    pub(super) fn steps(&self, position: Position) -> impl Iterator<Item = (Point, Step)> {
        let steps = self.problem.steps(self.block(position)).iter().enumerate();
        steps.map(move |(index, &step)| (Point { position, index }, step))
    }

    pub(super) fn step(&self, at: Point) -> Step {
        self.problem.steps(self.block(at.position))[at.index]
    }

    pub(super) fn predecessors(&self, position: Position) -> impl Iterator<Item = Position> {
        self.cfg.predecessors(self.block(position)).iter().filter_map(|block| self.positions[block.index()])
    }

    pub(super) fn successors(&self, position: Position) -> impl Iterator<Item = Position> {
        self.cfg.successors(self.block(position)).iter().filter_map(|block| self.positions[block.index()])
    }

    pub(super) fn stretch(&self, position: Position) -> &RangeInclusive<Position> {
        &self.stretches[position]
    }

    pub(super) fn strictly_dominates(&self, earlier: Point, later: Point) -> bool {
        earlier < later && self.dominators.dominates(self.block(earlier.position), self.block(later.position))
    }
}

fn order(cfg: &Cfg, dominators: &Dominators) -> Vec<BlockId> {
    let reverse_postorder = cfg.reverse_postorder();
    // Inner loops come first, and each collapses into its header (Tarjan, "Testing flow graph reducibility").
    let mut collapsed_into: Vec<BlockId> = cfg.blocks().collect();
    let mut enclosing_header = vec![None; cfg.block_count()];
    let predecessors = |block| cfg.predecessors(block).iter().copied().filter(|&from| dominators.is_reachable(from));
    for &header in reverse_postorder.iter().rev() {
        let mut pending: Vec<_> = predecessors(header).filter(|&latch| dominators.dominates(header, latch)).collect();
        while let Some(mut block) = pending.pop() {
            while block != header {
                let outer = std::mem::replace(&mut collapsed_into[block.index()], header);
                if outer == block {
                    enclosing_header[block.index()] = Some(header);
                    pending.extend(predecessors(block));
                    break;
                }
                block = outer;
            }
        }
    }
    let (mut pending, mut bodies) = (Vec::new(), vec![Vec::new(); cfg.block_count()]);
    for &block in reverse_postorder.iter().rev() {
        match enclosing_header[block.index()] {
            Some(header) => bodies[header.index()].push(block),
            None => pending.push(block),
        }
    }
    let mut order = Vec::with_capacity(reverse_postorder.len());
    while let Some(block) = pending.pop() {
        order.push(block);
        pending.append(&mut bodies[block.index()]);
    }
    order
}

/// The steps that may run before a given one. It searches only as far back as it is asked.
pub(super) struct Past<'a> {
    schedule: &'a Schedule<'a>,
    end: Point,
    frontier: BinaryHeap<Position>,
    seen: FxHashSet<Position>,
}

impl<'a> Past<'a> {
    pub(super) fn of(end: Point, schedule: &'a Schedule<'a>) -> Self {
        Past { schedule, end, frontier: BinaryHeap::from([end.position]), seen: FxHashSet::default() }
    }

    pub(super) fn contains(&mut self, point: Point) -> bool {
        if point.position == self.end.position && point < self.end {
            return true;
        }
        let earliest = *self.schedule.stretch(point.position).start();
        while !self.seen.contains(&point.position) {
            let Some(&latest) = self.frontier.peek().filter(|&&latest| latest >= earliest) else { return false };
            self.frontier.pop();
            self.frontier.extend(self.schedule.predecessors(latest).filter(|&before| self.seen.insert(before)));
        }
        true
    }
}
