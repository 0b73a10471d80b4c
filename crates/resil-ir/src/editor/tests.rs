//! Random edits, after each of which the editor must agree with lists that are computed afresh.

use fastrand::Rng;

use super::{Edge, Editor, Place};
use crate::{BlockId, Body, Inst, InstId, List, Member, Traits, Ty, Value};

/// The edits keep blocks terminated and edges matched with arguments. They do not keep types or dominance.
struct Fuzzer {
    editor: Editor<'static>,
    rng: Rng,
    /// The order of the blocks, kept the naive way.
    layout: Vec<BlockId>,
}

impl Fuzzer {
    fn new(seed: u64) -> Fuzzer {
        let mut body = Body::default();
        let entry = body.new_block();
        body.append_block(entry);
        body.push_argument(entry, Ty::unit(), List::EMPTY);
        let mut editor = Editor::owning(body);
        editor.at(Place::End(entry)).unreachable();
        Fuzzer { editor, rng: Rng::with_seed(seed), layout: vec![entry] }
    }

    fn defined_values(&self) -> Vec<Value> {
        let arguments = self.editor.blocks().flat_map(|block| self.editor[block].args.clone());
        arguments.chain(self.editor.insts().flat_map(|inst| self.editor.results(inst))).collect()
    }

    fn values(&mut self, count: usize) -> Vec<Value> {
        let defined = self.defined_values();
        (0..count).map(|_| defined[self.rng.usize(..defined.len())]).collect()
    }

    fn block(&mut self) -> BlockId {
        self.layout[self.rng.usize(..self.layout.len())]
    }

    fn inst(&mut self) -> InstId {
        self.rng.choice(self.editor.insts().collect::<Vec<_>>()).unwrap()
    }

    fn edge(&mut self) -> Option<Edge> {
        let block = self.block();
        self.rng.choice(self.editor.outgoing_edges(block).collect::<Vec<_>>())
    }

    /// A block other than the entry, and arguments for it.
    fn successor(&mut self) -> Option<(BlockId, Vec<Value>)> {
        let block = *self.rng.choice(&self.layout[1..])?;
        Some((block, self.values(self.editor[block].args.len())))
    }

    fn terminator(&mut self) -> Option<Inst> {
        let (first, second, subject) = (self.successor()?, self.successor()?, self.values(1)[0]);
        Some(match self.rng.u8(..3) {
            0 => Inst::branch(first.0, &first.1),
            1 => Inst::cond_branch(subject, (first.0, &first.1), (second.0, &second.1)),
            _ => Inst::switch_enum(subject, &[(Member::new("E.a!enumelt"), first.0)], Some(second.0)),
        })
    }

    fn note_block(&mut self, block: BlockId, after: BlockId) {
        let position = self.layout.iter().position(|&known| known == after).unwrap();
        self.layout.insert(position + 1, block);
    }

    /// `None` if the edit that was drawn does not apply.
    fn edit(&mut self) -> Option<()> {
        let (block, inst, count) = (self.block(), self.inst(), self.rng.usize(..4));
        let (value, values) = (self.values(1)[0], self.values(count));
        let is_terminator = self.editor[inst].is(Traits::TERMINATOR);
        let parameter = self.editor[self.editor.entry()].args[0];
        match self.rng.u8(..16) {
            0 | 1 => {
                self.editor.at(Place::Before(inst)).tuple(&values);
            }
            2 if !is_terminator => self.editor.replace(inst, parameter),
            3 if !is_terminator => self.editor.rewrite(inst, Inst::tuple(&values)),
            4 if !is_terminator => self.editor.move_inst(inst, Place::Start(block)),
            5 if count < self.editor[inst].operands.len() => self.editor.set_operand(inst, count, value),
            6 => self.editor.replace_uses(value, *values.first()?),
            7 | 8 => {
                let (old, new) = (self.editor.last_inst(block)?, self.terminator()?);
                if self.rng.bool() {
                    self.editor.rewrite(old, new);
                } else {
                    self.editor.insert(Place::Before(old), new);
                    self.editor.remove(old);
                }
            }
            9 => {
                let head = self.editor.block_of(inst);
                let tail = self.editor.split_before(inst);
                self.note_block(tail, head);
            }
            10 => {
                let edge = self.edge()?;
                let middle = self.editor.split_edge(edge);
                self.note_block(middle, self.editor.block_of(edge.terminator));
            }
            11 => {
                let (edge, (target, mut arguments)) = (self.edge()?, self.successor()?);
                if !self.editor.passes_operands(edge) {
                    arguments.clear();
                }
                self.editor.redirect_edge(edge, target, &arguments);
                assert_eq!(self.editor.edge_target(edge), target);
            }
            12 if self.editor.incoming_edges(block).all(|edge| self.editor.passes_operands(edge)) => {
                self.editor.add_phi(block, Ty::unit(), List::EMPTY, |_, _| value);
            }
            13 if block != self.editor.entry() => {
                let argument = *self.editor[block].args.get(count % 2)?;
                self.editor.replace_uses(argument, parameter);
                self.editor.remove_argument(argument);
            }
            14 => {
                self.editor.merge_with_successor(block);
            }
            15 if count == 0 => self.editor.remove_unreachable_blocks(),
            15 if count == 1 => self.editor.merge_straight_blocks(),
            15 if block != self.editor.entry() && self.editor.predecessors(block).all(|from| from == block) => {
                self.editor.remove_block(block);
            }
            _ => return None,
        }
        self.layout.retain(|&block| !self.editor.is_removed(block));
        Some(())
    }

    fn check(&self) {
        let editor = &self.editor;
        assert_eq!(editor.blocks().collect::<Vec<_>>(), self.layout);
        let defined = self.defined_values();
        let mut uses = vec![Vec::new(); editor.value_count()];
        let mut edges = vec![Vec::new(); editor.block_count()];
        for inst in editor.insts() {
            assert_eq!(editor[inst].is(Traits::TERMINATOR), editor.next_inst(inst).is_none());
            for (index, value) in editor[inst].values().enumerate() {
                assert!(
                    defined.contains(&value)
                        || editor.defining_block(value).is_none() && editor.position(value).is_none()
                );
                uses[value.index()].push((inst, index));
            }
            for (index, (target, passed)) in editor[inst].edges().enumerate() {
                assert!(!editor.is_removed(target));
                assert_eq!(passed.len(), if editor[inst].is(Traits::BRANCH) { editor[target].args.len() } else { 0 });
                edges[target.index()].push(Edge { terminator: inst, index });
            }
        }
        for (index, expected) in uses.into_iter().enumerate() {
            assert_eq!(sorted(editor.uses(Value::from_index(index))), sorted(expected));
        }
        for (index, expected) in edges.into_iter().enumerate() {
            assert_eq!(sorted(editor.incoming_edges(BlockId::from_index(index))), sorted(expected));
        }
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}

#[test]
fn random_edits_keep_uses_predecessors_and_layout_true() {
    let mut edits = 0;
    for seed in 0..100 {
        let mut fuzzer = Fuzzer::new(seed);
        for step in 0..200 {
            // The first edits go unchecked, so that predecessors are first listed in an edited body.
            if fuzzer.edit().is_some() && step >= seed % 20 {
                fuzzer.check();
                edits += 1;
            }
        }
        assert_eq!(fuzzer.editor.into_body().blocks().collect::<Vec<_>>(), fuzzer.layout);
    }
    assert!(edits > 10_000, "only {edits} edits applied");
}

/// It would take minutes if any of these edits cost the size of the function, or of a use list.
#[test]
fn many_edits_to_a_large_function_are_quick() {
    let Fuzzer { mut editor, .. } = Fuzzer::new(0);
    let entry = editor.entry();
    let parameter = editor[entry].args[0];
    for _ in 0..100_000 {
        editor.at(Place::Start(entry)).tuple(&[]);
        let user = editor.at(Place::Start(entry)).destroy_value(parameter);
        editor.split_before(user);
    }
    for user in editor.users(parameter) {
        assert!(editor.is_used(parameter));
        editor.set_operand(user, 0, parameter);
        editor.remove(user);
    }
    editor.merge_straight_blocks();
    assert_eq!(editor.into_body().blocks().collect::<Vec<_>>(), [entry]);
}
