//! Removes the block arguments that are not needed, and the blocks that only pass theirs on.
//!
//! ```text
//!   br bb1(%x, %y)                      br bb2(%y)
//! bb1(%a, %b):                  =>
//!   br bb2(%b)
//! ```
//!
//! An argument that is always passed one value is that value, which then dominates the block.

use resil_analysis::ownership::through_borrowed;
use resil_ir::opcode::Produces;
use resil_ir::{BlockId, Edge, Inst, Opcode, Ownership, Place, Traits, Value, ValueDef};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Simplifier;

impl Simplifier<'_, '_, '_> {
    /// The edges that lead to a block, if its arguments are phis.
    fn phi_edges(&self, block: BlockId) -> Option<SmallVec<[Edge; 4]>> {
        let editor = &self.rewriter.editor;
        if editor[block].args.is_empty() || block == editor.entry() {
            return None;
        }
        editor.incoming_edges(block).map(|edge| editor.passes_operands(edge).then_some(edge)).collect()
    }

    pub(super) fn remove_redundant_arguments(&mut self, block: BlockId) {
        let Some(edges) = self.phi_edges(block) else { return };
        let mut phis: Vec<(usize, Value)> = self.rewriter.editor[block].args.iter().copied().enumerate().collect();
        // A guaranteed one can go only after those that enclose it.
        phis.sort_by_key(|&(_, phi)| self.rewriter.ownership(phi) == Some(Ownership::Guaranteed));
        let mut removed = FxHashSet::default();
        for (position, phi) in phis {
            if let Some(value) = self.only_incoming_value(block, &edges, position, phi) {
                self.rewriter.editor.remove_borrowed_from(phi);
                self.rewriter.editor.replace_uses(phi, value);
                removed.insert(phi);
            }
        }
        self.remove_arguments(block, &edges, &removed);
    }

    /// The value that can stand for a phi. If each edge passes its own copy of one constant, that is a new copy.
    fn only_incoming_value(&mut self, block: BlockId, edges: &[Edge], position: usize, phi: Value) -> Option<Value> {
        let (rewriter, editor) = (&*self.rewriter, &self.rewriter.editor);
        let passed = edges.iter().map(|&edge| editor.edge_arguments(edge)[position].value);
        let mut others = passed.filter(|&value| through_borrowed(editor, value) != phi);
        let first = others.next()?;
        if others.clone().all(|value| value == first) {
            return match rewriter.ownership(phi)? {
                Ownership::None | Ownership::Owned => Some(first),
                Ownership::Guaranteed => self.is_enclosed_from_outside(block, phi).then_some(first),
                Ownership::Unowned => None,
            };
        }
        let constant = editor.definition(first).filter(|&inst| is_constant(inst))?.clone();
        if !others.all(|value| editor.definition(value) == Some(&constant))
            || rewriter.ownership(first)? != Ownership::None
            || rewriter.ownership(phi)? == Ownership::Guaranteed
        {
            return None;
        }
        Some(self.rewriter.editor.insert_value(Place::Start(block), constant))
    }

    /// Whether a guaranteed phi is known not to depend on another phi of its block.
    fn is_enclosed_from_outside(&self, block: BlockId, phi: Value) -> bool {
        let editor = &self.rewriter.editor;
        let is_beside = |value| editor.defining_block(value) == Some(block);
        self.rewriter.borrowed_from(phi).is_some_and(|list| !editor[list].values().skip(1).any(is_beside))
    }

    pub(super) fn remove_dead_arguments(&mut self, block: BlockId) {
        let Some(edges) = self.phi_edges(block) else { return };
        let rewriter = &*self.rewriter;
        let is_dead = |&phi: &Value| !rewriter.editor.is_used(phi) && rewriter.ownership(phi) == Some(Ownership::None);
        let dead = rewriter.editor[block].args.iter().copied().filter(is_dead).collect();
        self.remove_arguments(block, &edges, &dead);
    }

    fn remove_arguments(&mut self, block: BlockId, edges: &[Edge], removed: &FxHashSet<Value>) {
        if removed.is_empty() {
            return;
        }
        let editor = &mut self.rewriter.editor;
        let passed = edges.iter().flat_map(|&edge| editor.edge_arguments(edge)).map(|operand| operand.value).collect();
        editor.retain_arguments(block, |phi| !removed.contains(&phi));
        self.rewriter.remove_unused(passed);
        for _ in removed {
            self.note("arguments removed");
        }
    }

    /// Makes each `br` to a block that holds only a `br` go where that one does.
    pub(super) fn bypass_if_empty(&mut self, block: BlockId) {
        let editor = &self.rewriter.editor;
        let Some(jump) = editor.first_inst(block) else { return };
        let Some(onward) = editor[jump].as_branch().map(|branch| branch.edge()) else { return };
        let (target, passed) = (onward.block, onward.arguments.to_vec());
        let is_only_passed_on = |&argument: &Value| {
            let ValueDef::Argument { attrs, .. } = editor[argument] else { return false };
            matches!(Ownership::stated(attrs), Ownership::None | Ownership::Owned)
                && editor.uses(argument).all(|(user, _)| user == jump)
        };
        if target == block || !editor[block].args.iter().all(is_only_passed_on) {
            return;
        }
        let jumps: Vec<Edge> =
            editor.incoming_edges(block).filter(|it| editor[it.terminator].op == Opcode::Br).collect();
        for &edge in &jumps {
            let editor = &mut self.rewriter.editor;
            let given: FxHashMap<Value, Value> =
                editor[block].args.iter().copied().zip(editor[edge.terminator].values()).collect();
            let arguments: Vec<Value> = passed.iter().map(|value| *given.get(value).unwrap_or(value)).collect();
            editor.redirect_edge(edge, target, &arguments);
            self.note("empty blocks bypassed");
        }
        if !jumps.is_empty() {
            self.remove_orphans(vec![block]);
        }
    }
}

/// Whether it gives the same value wherever it stands.
pub(super) fn is_constant(inst: &Inst) -> bool {
    let needs_no_lifetime =
        inst.op.info().produces == Produces::Trivial || matches!(inst.op, Opcode::Enum | Opcode::Tuple);
    inst.operands.is_empty() && inst.is(Traits::MERGEABLE) && needs_no_lifetime && inst.op != Opcode::GlobalAddr
}
