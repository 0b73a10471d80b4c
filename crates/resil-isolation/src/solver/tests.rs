//! The solver against a dense one that follows the definitions, on random problems.

use std::collections::{BTreeMap, BTreeSet};

use expect_test::expect;
use fastrand::Rng;
use resil_analysis::Cfg;
use resil_ir::BlockId;

use super::partition::{Marks, Partition};
use super::*;

/// By element, everything about its region.
#[derive(Clone, Debug, PartialEq)]
struct Dense(Vec<DenseRegion>);

#[derive(Clone, Debug, Default, PartialEq)]
struct DenseRegion {
    members: BTreeSet<Element>,
    is_captured: bool,
    is_sent: bool,
    senders: BTreeSet<u32>,
}

/// By the tag of the failing step: the tags and elements of the uses, or the isolation of the region.
type Verdicts = (BTreeSet<(u32, u32, Element)>, BTreeMap<u32, Isolation>);

impl Dense {
    fn on_entry(problem: &Problem) -> Dense {
        let mut dense = Dense((0..problem.isolations.len() as u32).map(|it| alone(Element(it))).collect());
        problem.entry.iter().for_each(|region| dense.unite(region.iter().copied()));
        dense
    }

    fn region(&self, element: Element) -> DenseRegion {
        self.0[element.0 as usize].clone()
    }

    fn update(&mut self, element: Element, change: impl FnOnce(&mut DenseRegion)) {
        let mut region = self.region(element);
        change(&mut region);
        region.members.iter().for_each(|member| self.0[member.0 as usize] = region.clone());
    }

    fn unite(&mut self, elements: impl Iterator<Item = Element>) {
        let elements: Vec<_> = elements.collect();
        elements.iter().for_each(|&element| self.include(elements[0], self.region(element)));
    }

    fn include(&mut self, element: Element, other: DenseRegion) {
        self.update(element, |region| {
            region.members.extend(other.members);
            region.senders.extend(other.senders);
            region.is_sent |= other.is_sent;
            region.is_captured |= other.is_captured;
        });
    }

    fn join(&mut self, other: &Dense) {
        for region in &other.0 {
            self.unite(region.members.iter().copied());
            self.include(*region.members.first().unwrap(), DenseRegion { members: BTreeSet::new(), ..region.clone() });
        }
    }

    fn apply(&mut self, problem: &Problem, Step { op, tag }: Step, follows_sends: bool, verdicts: &mut Verdicts) {
        let subject = op.subject();
        let required = match op {
            Op::Assign { source, .. } => vec![source],
            Op::Merge(..) | Op::Require(_) | Op::RequireDisconnected(_) => op.elements().collect(),
            Op::RequireIfCaptured(_) if self.region(subject).is_captured => vec![subject],
            _ => vec![],
        };
        for element in required {
            verdicts.0.extend(self.region(element).senders.iter().map(|&send| (send, tag, element)));
            self.update(element, |region| region.senders.clear());
        }
        let members = self.region(subject).members.into_iter();
        let isolation = members.fold(Isolation::Unknown, |all, member| all.join(problem.isolation(member)));
        match op {
            Op::Assign { dest, source } if dest == source => {}
            Op::AssignFresh(_) | Op::Assign { .. } => {
                self.update(subject, |region| _ = region.members.remove(&subject));
                self.0[subject.0 as usize] = alone(subject);
                self.unite(op.elements());
            }
            Op::Merge(..) => self.unite(op.elements()),
            Op::Capture(_) => self.update(subject, |region| region.is_captured = true),
            Op::UndoSend(_) => self.update(subject, |it| (it.is_sent, it.senders) = Default::default()),
            Op::Send { to: Some(actor), .. } if isolation == Isolation::Actor(actor) => {}
            Op::Send { .. } | Op::RequireDisconnected(_) if isolation.is_isolated() => {
                verdicts.1.insert(tag, isolation);
            }
            Op::Send { .. } if follows_sends => self.update(subject, |region| {
                region.is_sent = true;
                region.senders.insert(tag);
            }),
            _ => {}
        }
    }
}

fn alone(element: Element) -> DenseRegion {
    DenseRegion { members: BTreeSet::from([element]), ..DenseRegion::default() }
}

fn solve_densely(problem: &Problem, cfg: &Cfg) -> Verdicts {
    let mut states = BTreeMap::from([(0, Dense::on_entry(problem))]);
    let mut verdicts = Verdicts::default();
    for follows_sends in [false, true] {
        let mut before = BTreeMap::new();
        while before != states {
            (before, verdicts) = (states.clone(), Verdicts::default());
            for (&index, state) in &before {
                let (block, mut state) = (BlockId::from_index(index), state.clone());
                problem.steps(block).iter().for_each(|&step| state.apply(problem, step, follows_sends, &mut verdicts));
                for next in cfg.successors(block) {
                    states.entry(next.index()).or_insert_with(|| state.clone()).join(&state);
                }
            }
        }
    }
    verdicts
}

/// A step's tag is `100 * block + index`.
fn problem(isolations: Vec<Isolation>, blocks: Vec<Vec<Op>>, edges: &[(usize, usize)]) -> (Problem, Cfg) {
    let edges = edges.iter().map(|&(from, to)| (BlockId::from_index(from), BlockId::from_index(to)));
    let cfg = Cfg::from_edges(blocks.len(), BlockId::from_index(0), edges);
    let tagged =
        |(ops, block): (Vec<Op>, u32)| ops.into_iter().zip(100 * block..).map(|(op, tag)| Step { op, tag }).collect();
    (Problem { isolations, entry: Vec::new(), blocks: blocks.into_iter().zip(0..).map(tagged).collect() }, cfg)
}

fn random_op(rng: &mut Rng, elements: u32) -> Op {
    let (element, other) = (Element(rng.u32(..elements)), Element(rng.u32(..elements)));
    match rng.u32(..16) {
        0..3 => Op::AssignFresh(element),
        3..6 => Op::Assign { dest: element, source: other },
        6..8 => Op::Merge(element, other),
        8..11 => Op::Send { element, to: rng.bool().then(|| ActorId(rng.u32(..2))) },
        11 => Op::UndoSend(element),
        12 => Op::Capture(element),
        13 => Op::RequireIfCaptured(element),
        14 => Op::RequireDisconnected(element),
        _ => Op::Require(element),
    }
}

fn random_problem(rng: &mut Rng, max_blocks: usize, max_steps: usize) -> (Problem, Cfg) {
    let (elements, count) = (rng.u32(3..14), rng.usize(1..=max_blocks));
    let isolation = |_| match rng.u32(..24) {
        0 => Isolation::Task,
        id @ 1..4 => Isolation::Actor(ActorId(id - 1)),
        4 => Isolation::Conformance,
        _ => Isolation::Disconnected,
    };
    let isolations = (0..elements).map(isolation).collect();
    let blocks = (0..count).map(|_| (0..rng.usize(..max_steps)).map(|_| random_op(rng, elements)).collect()).collect();
    let mut edges: Vec<_> = (1..count).map(|block| (rng.usize(block.saturating_sub(3)..block), block)).collect();
    if max_blocks > 1 {
        edges.extend((0..rng.usize(..=count)).map(|_| (rng.usize(..count), rng.usize(..count))));
        edges.retain(|_| rng.u32(..20) > 0);
    }
    let (mut problem, cfg) = problem(isolations, blocks, &edges);
    problem.entry.push((0..rng.u32(..4)).map(Element).collect());
    (problem, cfg)
}

/// Each chain with the step where the violation shows, and the elements that it must connect.
fn chains_of(violation: &Violation) -> Vec<(Step, Element, Element, &[Link])> {
    match violation {
        Violation::UseAfterSend { send, uses } => {
            uses.iter().map(|it| (it.step, send.op.subject(), it.element, &it.chain[..])).collect()
        }
        Violation::SendOfIsolated { send: step, culprit, chain }
        | Violation::NotDisconnected { step, culprit, chain } => {
            vec![(*step, step.op.subject(), *culprit, chain)]
        }
        Violation::ActorsMet { step, culprits, chains } => culprits
            .iter()
            .zip(chains)
            .map(|(&culprit, chain)| (*step, step.op.subject(), culprit, &chain[..]))
            .collect(),
    }
}

fn can_precede(cfg: &Cfg, earlier: Step, later: Step) -> bool {
    let block = |step: Step| BlockId::from_index(step.tag as usize / 100);
    let mut reached = cfg.successors(block(earlier)).to_vec();
    for index in 0.. {
        let Some(&from) = reached.get(index) else { break };
        reached.extend(cfg.successors(from).iter().filter(|to| !reached.contains(to)).collect::<Vec<_>>());
    }
    reached.contains(&block(later)) || (block(earlier) == block(later) && earlier.tag < later.tag)
}

#[test]
fn agrees_with_the_dense_fixpoint_and_gives_real_chains() {
    let mut links = 0;
    for seed in 0..4000 {
        let (problem, cfg) = random_problem(&mut Rng::with_seed(seed), 9, 6);
        let mut verdicts = Verdicts::default();
        for violation in solve(&problem, &cfg) {
            for (step, from, to, chain) in chains_of(&violation) {
                if let Violation::UseAfterSend { send, .. } = violation {
                    verdicts.0.insert((send.tag, step.tag, to));
                } else {
                    let isolation = verdicts.1.entry(step.tag).or_default();
                    *isolation = isolation.join(problem.isolation(to));
                }
                let follow = |at, link: &Link| (link.from == at).then_some(link.to);
                assert_eq!(chain.iter().try_fold(from, follow), Some(to), "seed {seed}");
                for link in chain {
                    let tied = link.step.map_or(problem.entry[0].clone(), |step| step.op.elements().collect());
                    assert!(tied.contains(&link.from) && tied.contains(&link.to), "seed {seed}");
                    assert!(link.step.is_none_or(|link| can_precede(&cfg, link, step)), "seed {seed}");
                    links += 1;
                }
            }
        }
        assert_eq!(verdicts, solve_densely(&problem, &cfg), "seed {seed}");
    }
    assert!(links > 1000);
}

#[test]
fn a_chain_in_straight_code_is_enough_to_cause_the_use() {
    for seed in 0..2000 {
        let (problem, cfg) = random_problem(&mut Rng::with_seed(seed), 1, 30);
        for violation in solve(&problem, &cfg) {
            let Violation::UseAfterSend { send, uses } = violation else { continue };
            for Use { step: used, element, chain } in uses {
                // Outside the chain, only the overwriting is left.
                let reduce = |&step: &Step| match step.op {
                    _ if step == send || chain.iter().any(|link| link.step == Some(step)) => Some(step),
                    Op::Assign { dest, source } if dest != source => Some(Step { op: Op::AssignFresh(dest), ..step }),
                    Op::AssignFresh(_) => Some(step),
                    _ => None,
                };
                let mut state = Dense::on_entry(&problem);
                for step in problem.blocks[0][..used.tag as usize].iter().filter_map(reduce) {
                    state.apply(&problem, step, true, &mut Verdicts::default());
                }
                assert!(state.region(element).is_sent, "seed {seed}");
            }
        }
    }
}

#[test]
fn join_is_idempotent_commutative_and_associative() {
    let problem = Problem { isolations: vec![Isolation::Disconnected; 20], ..Problem::default() };
    let all = (0..20).map(Element).collect();
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let mut base = Partition::on_entry(&problem);
        let mut vary = |state: &mut Partition| {
            for _ in 0..rng.usize(..12) {
                match random_op(&mut rng, 20) {
                    Op::Send { element, .. } => _ = state.mark(element, &Marks { is_sent: true, ..Marks::default() }),
                    op => fixpoint::regroup(state, op),
                }
            }
        };
        vary(&mut base);
        let mut sides = [base.clone(), base.clone(), base];
        sides.iter_mut().for_each(vary);
        let [a, b, c] = &sides;
        let join = |one, another| fixpoint::join([one, another].into_iter()).unwrap();
        let (ab, bc) = (join(a, b), join(b, c));
        assert_eq!(join(a, a).regions(&all), a.regions(&all));
        assert_eq!(ab.regions(&all), join(b, a).regions(&all));
        assert_eq!(join(&ab, c).regions(&all), join(a, &bc).regions(&all));
        assert_eq!(join(&ab, c).regions(&all), fixpoint::join(sides.iter()).unwrap().regions(&all));
    }
}

#[test]
fn isolations_form_a_lattice() {
    use Isolation::*;
    let all = [Unknown, Disconnected, Task, Actor(ActorId(0)), Actor(ActorId(1)), Conflict];
    for (a, b, c) in all.iter().flat_map(|&a| all.iter().flat_map(move |&b| all.map(|c| (a, b, c)))) {
        assert_eq!((a.join(a), a.join(b), a.join(b).join(c)), (a, b.join(a), a.join(b.join(c))));
    }
}

fn merge(one: u32, another: u32) -> Op {
    Op::Merge(Element(one), Element(another))
}

fn send(element: u32) -> Op {
    Op::Send { element: Element(element), to: None }
}

fn chain_tags(elements: u32, blocks: Vec<Vec<Op>>, edges: &[(usize, usize)]) -> Vec<u32> {
    let (problem, cfg) = problem(vec![Isolation::Disconnected; elements as usize], blocks, edges);
    let violations = solve(&problem, &cfg);
    let [Violation::UseAfterSend { uses, .. }] = &violations[..] else { panic!("{violations:?}") };
    uses[0].chain.iter().map(|link| link.step.unwrap().tag).collect()
}

#[test]
fn a_chain_is_the_shortest_in_the_order_of_its_links() {
    let ops = vec![merge(0, 4), merge(4, 5), merge(5, 1), merge(2, 3), merge(1, 2), merge(0, 1)];
    assert_eq!(chain_tags(6, vec![[ops, vec![send(0), Op::Require(Element(3))]].concat()], &[]), [5, 4, 3]);
}

#[test]
fn a_chain_keeps_to_one_path_if_it_can() {
    let diamond = [(0, 1), (0, 2), (1, 3), (2, 3)];
    let last = vec![send(0), Op::Require(Element(2))];
    let blocks = |right| vec![vec![], vec![merge(0, 1)], right, last.clone()];
    assert_eq!(
        chain_tags(5, blocks(vec![merge(1, 2), merge(0, 3), merge(3, 4), merge(4, 2)]), &diamond),
        [201, 202, 203]
    );
    assert_eq!(chain_tags(5, blocks(vec![merge(1, 2)]), &diamond), [100, 200]);
}

/// Quadratic time or memory would make this last for minutes.
#[test]
fn many_objects_under_many_branches_and_loops() {
    const SIZE: usize = 20_000;
    for (has_inner_loops, has_outer_loop) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut blocks = vec![(0..=SIZE as u32).map(|it| Op::AssignFresh(Element(it))).collect()];
        let mut edges = vec![(0, 1)];
        for index in 0..SIZE {
            let top = blocks.len();
            blocks.extend([vec![], vec![merge(index as u32, index as u32 + 1)]]);
            edges.extend([(top, top + 2), (top, top + 1), (top + 1, if has_inner_loops { top } else { top + 2 })]);
        }
        let latch = blocks.len();
        blocks.extend([vec![], vec![send(0), Op::Require(Element(SIZE as u32))]]);
        edges.push((latch, latch + 1));
        edges.extend(has_outer_loop.then_some((latch, 0)));
        assert_eq!(chain_tags(SIZE as u32 + 1, blocks, &edges).len(), SIZE);
    }
}

#[test]
fn prints_partitions() {
    let ops = vec![merge(0, 1), send(2), merge(3, 4), Op::Capture(Element(3)), send(4), Op::UndoSend(Element(2))];
    let (problem, cfg) = problem(vec![Isolation::Disconnected; 5], vec![ops], &[]);
    expect![[r#"
        [(0 1)]
        [(0 1){2}]
        [(0 1){2}(3 4)]
        [(0 1){2}(3 4)]
        [(0 1){2}{*3 4*}]
        [(0 1)(2){*3 4*}]"#]]
    .assert_eq(&partitions(&problem, &cfg)[0].iter().map(Grouping::to_string).collect::<Vec<_>>().join("\n"));
}
