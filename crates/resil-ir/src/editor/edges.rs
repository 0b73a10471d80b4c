//! Predecessors, and edits to edges and to the block arguments that they supply.
//!
//! `br` and `cond_br` pass operands to their successors, whose arguments are then phis. Any other terminator makes its
//! successors' arguments itself: a payload, the outcome of a cast, a call's result or error.

use smallvec::SmallVec;

use super::owned;
use super::{Editor, Place, target_keys};
use crate::attr::TypeAttr;
use crate::body::{BlockId, InstId, Value, ValueDef};
use crate::inst::{Imm, Inst, Operand, Operands, Target};
use crate::intern::List;
use crate::opcode::Traits;
use crate::ty::Ty;
use crate::uses::UserLists;

/// One way out of a block. It stays valid when its terminator is moved or its target changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub terminator: InstId,
    /// Counts the terminator's targets.
    pub index: usize,
}

impl Editor<'_> {
    /// The order of each list depends on when they were first made, so that must not be left to a `debug_assert!`.
    pub(super) fn incoming_lists(&self) -> &UserLists {
        self.incoming.get_or_init(|| {
            let mut lists = UserLists::default();
            for source in self.blocks().rev() {
                // Not only the last: in the middle of an edit, a block may have two terminators.
                for inst in self.block_insts_reversed(source) {
                    lists.add(inst, target_keys(&self[inst]));
                }
            }
            lists
        })
    }

    /// The edges that lead to a block, from unreachable blocks too.
    pub fn incoming_edges(&self, block: BlockId) -> impl Iterator<Item = Edge> + '_ {
        self.incoming_lists().of(block.index()).map(|(terminator, index)| {
            debug_assert!(self.is_attached(terminator), "{terminator:?} was removed behind the editor's back");
            Edge { terminator, index }
        })
    }

    pub fn single_incoming_edge(&self, block: BlockId) -> Option<Edge> {
        let mut edges = self.incoming_edges(block);
        let first = edges.next()?;
        edges.next().is_none().then_some(first)
    }

    /// The source of each incoming edge.
    pub fn predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        self.incoming_edges(block).map(|edge| self.block_of(edge.terminator))
    }

    pub fn outgoing_edges(&self, block: BlockId) -> impl Iterator<Item = Edge> + use<> {
        let last = self.last_inst(block).map(|terminator| (terminator, self[terminator].targets().count()));
        last.into_iter().flat_map(|(terminator, count)| (0..count).map(move |index| Edge { terminator, index }))
    }

    pub fn edge_target(&self, edge: Edge) -> BlockId {
        self[edge.terminator].targets().nth(edge.index).expect("the terminator has this edge").block
    }

    /// The operands that an edge passes.
    pub fn edge_arguments(&self, edge: Edge) -> &[Operand] {
        let terminator = &self[edge.terminator];
        let (_, range) = terminator.edges().nth(edge.index).expect("the terminator has this edge");
        &terminator.operands[range]
    }

    /// Whether the edge's source has other successors, and its target other predecessors.
    pub fn is_critical(&self, edge: Edge) -> bool {
        self[edge.terminator].targets().nth(1).is_some() && self.single_incoming_edge(self.edge_target(edge)).is_none()
    }

    /// Whether the edge can pass operands, as it must for its target to be given a phi.
    pub fn passes_operands(&self, edge: Edge) -> bool {
        self[edge.terminator].is(Traits::BRANCH)
    }

    /// Makes an edge lead to `target`. Only an edge that [passes operands](Self::passes_operands) has `arguments`.
    pub fn redirect_edge(&mut self, edge: Edge, target: BlockId, arguments: &[Value]) {
        debug_assert_eq!(arguments.len(), if self.passes_operands(edge) { self[target].args.len() } else { 0 });
        let operands: Operands = arguments.iter().map(|&value| value.into()).collect();
        self.set_edge(edge, target, &operands);
    }

    fn set_edge(&mut self, edge: Edge, target: BlockId, arguments: &[Operand]) {
        debug_assert!(!self.is_removed(target), "{target:?} was removed");
        let mut terminator = self[edge.terminator].clone();
        terminator.set_target(edge.index, target, arguments);
        self.rewrite(edge.terminator, terminator);
    }

    /// Puts a new block on an edge, and returns it. It holds only a `br`.
    ///
    /// The operands of a branch move to that `br`. Values that the terminator makes arrive in the new block, with
    /// their ownership. If the old target had no other predecessor, as in OSSA, it gives up its arguments, so that no
    /// guaranteed value becomes a phi.
    pub fn split_edge(&mut self, edge: Edge) -> BlockId {
        self.split_edges(edge.terminator, &[edge.index])[0]
    }

    /// [Splits](Self::split_edge) the edges of one terminator that have these indices, in time linear in its size.
    pub fn split_edges(&mut self, terminator: InstId, indices: &[usize]) -> Vec<BlockId> {
        let old = self[terminator].clone();
        let mut edges: Vec<(BlockId, &[Operand])> = old.edges().map(|(to, range)| (to, &old.operands[range])).collect();
        let own_count = old.operands.len() - edges.iter().map(|(_, passed)| passed.len()).sum::<usize>();
        let mut middles = Vec::with_capacity(indices.len());
        let mut branches = Vec::with_capacity(indices.len());
        for &index in indices {
            let middle = self.insert_block_after(middles.last().copied().unwrap_or(self.block_of(terminator)));
            let (target, passed) = std::mem::replace(&mut edges[index], (middle, &[]));
            let mut passed = Operands::from_slice(passed);
            if passed.is_empty() && !old.is(Traits::BRANCH) {
                if self.single_incoming_edge(target).is_some() && target != self.entry() {
                    self.move_arguments(target, middle);
                } else {
                    passed = self.copy_arguments(target, middle);
                }
            }
            let mut branch = Inst::branch(target, &[]);
            branch.set_target(0, target, &passed);
            middles.push(middle);
            branches.push(branch);
        }

        let passed = edges.iter().flat_map(|(_, passed)| passed.iter());
        let mut new = Inst { operands: old.operands[..own_count].iter().chain(passed).copied().collect(), ..old };
        let mut targets = edges.iter().map(|&(block, passed)| Target { block, arg_count: passed.len() as u32 });
        new.map_imms(|imm| match imm {
            Imm::Target(old) => Imm::Target(targets.next().unwrap_or(old)),
            other => other,
        });
        self.rewrite(terminator, new);
        let origin = self.origin(terminator);
        for (&middle, branch) in middles.iter().zip(branches) {
            let branch = self.insert(Place::End(middle), branch);
            owned(&mut self.body).set_origin(branch, origin);
        }
        middles
    }

    fn move_arguments(&mut self, from: BlockId, to: BlockId) {
        let body = owned(&mut self.body);
        let arguments = std::mem::take(&mut body[from].args);
        for &argument in &arguments {
            if let ValueDef::Argument { block, .. } = &mut body[argument] {
                *block = to;
            }
        }
        body[to].args = arguments;
    }

    fn copy_arguments(&mut self, from: BlockId, to: BlockId) -> Operands {
        let body = owned(&mut self.body);
        let mut copies = Operands::new();
        for argument in body[from].args.clone() {
            if let ValueDef::Argument { ty, attrs, .. } = body[argument] {
                copies.push(body.push_argument(to, ty, attrs).into());
            }
        }
        copies
    }

    /// Adds a last argument to a block to which no branch leads yet: the entry, a new block, or one whose
    /// predecessors make its arguments.
    pub fn add_argument(&mut self, block: BlockId, ty: Ty, attrs: List<TypeAttr>) -> Value {
        if block != self.entry() {
            let needs_phi = self.incoming_edges(block).any(|edge| self.passes_operands(edge));
            debug_assert!(!needs_phi, "a branch leads to {block:?}");
        }
        owned(&mut self.body).push_argument(block, ty, attrs)
    }

    /// Adds a last argument to a block, and passes it what `incoming` gives for each edge. Every such edge must
    /// [pass operands](Self::passes_operands); split those that do not. `incoming` must leave the edges alone.
    pub fn add_phi(
        &mut self,
        block: BlockId,
        ty: Ty,
        attrs: List<TypeAttr>,
        mut incoming: impl FnMut(&mut Self, Edge) -> Value,
    ) -> Value {
        let phi = self.new_phi(block, ty, attrs);
        self.add_phis(block, &[phi], |editor, edge| vec![incoming(editor, edge)]);
        phi
    }

    /// A value that instructions may use already, and that [`Editor::add_phis`] must yet make an argument of `block`.
    pub fn new_phi(&mut self, block: BlockId, ty: Ty, attrs: List<TypeAttr>) -> Value {
        owned(&mut self.body).new_value(ValueDef::Argument { block, ty, attrs })
    }

    /// Like [`Editor::add_phi`], for any number of [new phis](Self::new_phi) at the cost of one.
    pub fn add_phis(
        &mut self,
        block: BlockId,
        phis: &[Value],
        mut incoming: impl FnMut(&mut Self, Edge) -> Vec<Value>,
    ) {
        owned(&mut self.body)[block].args.extend_from_slice(phis);
        for edge in self.incoming_edges(block).collect::<SmallVec<[Edge; 4]>>() {
            debug_assert!(self.passes_operands(edge), "{edge:?} cannot pass a value");
            let values = incoming(self, edge);
            debug_assert_eq!(values.len(), phis.len());
            let mut passed = Operands::from_slice(self.edge_arguments(edge));
            passed.extend(values.into_iter().map(Operand::from));
            self.set_edge(edge, block, &passed);
        }
    }

    /// Removes a block argument, and the operand that each predecessor passes to it.
    pub fn remove_argument(&mut self, argument: Value) {
        let ValueDef::Argument { block, .. } = self[argument] else { panic!("{argument:?} is not a block argument") };
        self.retain_arguments(block, |other| other != argument);
    }

    /// Removes the arguments of a block that `keep` rejects, and the operands that are passed to them.
    /// Whatever else uses them must be changed or removed too.
    pub fn retain_arguments(&mut self, block: BlockId, mut keep: impl FnMut(Value) -> bool) {
        let is_kept: SmallVec<[bool; 8]> = self[block].args.iter().map(|&argument| keep(argument)).collect();
        if !is_kept.contains(&false) {
            return;
        }
        for edge in self.incoming_edges(block).collect::<SmallVec<[Edge; 4]>>() {
            if self.passes_operands(edge) {
                let passed: Operands = kept(self.edge_arguments(edge), &is_kept).collect();
                self.set_edge(edge, block, &passed);
            }
        }
        let arguments = kept(&self[block].args, &is_kept).collect();
        owned(&mut self.body)[block].args = arguments;
    }

    /// Changes the type and the attributes of a block argument. What its users state of its type is left alone.
    pub fn retype_argument(&mut self, argument: Value, ty: Ty, attrs: List<TypeAttr>) {
        let ValueDef::Argument { block, .. } = self[argument] else { panic!("{argument:?} is not a block argument") };
        owned(&mut self.body)[argument] = ValueDef::Argument { block, ty, attrs };
    }
}

fn kept<'a, T: Copy>(items: &'a [T], is_kept: &'a [bool]) -> impl Iterator<Item = T> + 'a {
    items.iter().zip(is_kept).filter(|&(_, &is_kept)| is_kept).map(|(&item, _)| item)
}
