//! What the passes that work inside one function do before and after their work.

use resil_analysis::Cfg;
use resil_ir::{AttrKind, BlockId, Body, Editor, Header, Inst, Opcode, Ownership, Traits, Value};
use rustc_hash::FxHashSet;

use crate::PassContext;
use crate::rewriter::{Rewriter, forward_references};
use crate::undefs::with_typed_undefs;

/// Runs `rewrite` on a function that may be optimized, if any of its instructions `is_candidate`.
pub(crate) fn rewrite_locally(
    context: &mut PassContext<'_, '_>,
    is_candidate: impl Fn(&Inst) -> bool,
    rewrite: impl FnOnce(&mut Rewriter<'_, '_>, &PassContext<'_, '_>),
) {
    let (body, header) = (context.body, context.function.header);
    if !body.unordered_insts().any(|(_, inst)| is_candidate(inst)) {
        return;
    }
    if is_kept_unoptimized(&header) {
        return context.count("declined: the function is `[Onone]`");
    }
    if !context.flow.is_known() {
        return context.count("declined: the control flow is unknown");
    }
    let types = context.types;
    let typed = with_typed_undefs(body, types);
    let editor = typed.as_ref().map_or_else(|| context.editor(), Editor::new);
    let mut rewriter = Rewriter::new(header, editor, types);
    if rewriter.is_ossa && body.blocks().len() > 1 && hides_leak(&rewriter, context) {
        return context.count("declined: a lifetime ends only in unreachable code");
    }
    rewrite(&mut rewriter, context);
    let mut outcome = rewriter.finish_in_order();
    // Later passes size their tables by all instructions, the removed ones included.
    if let Some(body) = outcome.function.as_mut().and_then(|function| function.body.as_mut())
        && 4 * body.unordered_insts().count() < 3 * body.inst_count()
    {
        *body = body.compacted();
    }
    context.commit(outcome);
}

/// Its author wants to step through it, and to see each variable.
pub(crate) fn is_kept_unoptimized(header: &Header) -> bool {
    header.attrs.has(AttrKind::Onone) || header.semantics().any(|name| name == "optimize.none")
}

/// Whether each block ends in its only terminator, which passes its successors what they take.
pub(crate) fn has_known_control_flow(body: &Body) -> bool {
    let is_passed_arguments = |inst: &Inst| {
        inst.edges().all(|(target, passed)| {
            let expected = if inst.is(Traits::BRANCH) { body[target].args.len() } else { 0 };
            target != body.entry() && passed.len() == expected && passed.end <= inst.operands.len()
        })
    };
    let ends_in_terminator = |block: BlockId| {
        body.last_inst(block).is_some_and(|last| body[last].is(Traits::TERMINATOR) && is_passed_arguments(&body[last]))
    };
    // Of the known instructions, only terminators have targets.
    let may_branch =
        |inst: &Inst| inst.is(Traits::TERMINATOR) || inst.op == Opcode::Unknown && inst.first_target().is_some();
    body.blocks().all(ends_in_terminator)
        && body.unordered_insts().filter(|(_, inst)| may_branch(inst)).count() == body.blocks().len()
}

/// The verifier accepts a leak if an unreachable block ends the value, and would reject it once that block is gone.
fn hides_leak(rewriter: &Rewriter<'_, '_>, context: &PassContext<'_, '_>) -> bool {
    let (body, dominators) = (context.body, context.flow.dominators());
    if dominators.preorder().len() == body.blocks().len() {
        return false;
    }
    let dead_ends = context.flow.cfg().dead_ends();
    let unreachable = body.blocks().filter(|&block| !dominators.is_reachable(block));
    let used: FxHashSet<Value> =
        unreachable.flat_map(|it| body.block_insts(it)).flat_map(|it| body[it].values()).collect();
    used.into_iter().any(|value| {
        let Some(home) = body.defining_block(value) else { return false };
        if !dominators.is_reachable(home) || dead_ends[home.index()] {
            return false;
        }
        let ends = rewriter.editor.uses(value).filter(|&(user, index)| rewriter.use_kind(user, index).ends_lifetime());
        let ending_blocks: Vec<BlockId> = ends.map(|(user, _)| body.block_of(user)).collect();
        rewriter.ownership(value) != Some(Ownership::None)
            && !ending_blocks.is_empty()
            && ending_blocks.iter().all(|&block| !dominators.is_reachable(block))
    })
}

/// The compiler infers what an instruction forwards as it reads, and gets that wrong for a value defined further down.
pub(crate) fn put_definitions_first(body: &mut Body) {
    if !forward_references(body).is_empty() {
        sort_blocks(body);
    }
}

/// Puts the blocks in reverse postorder, and the unreachable ones last.
pub(crate) fn sort_blocks(body: &mut Body) {
    let mut order = Cfg::new(body).reverse_postorder();
    let mut is_reachable = vec![false; body.block_count()];
    for block in &order {
        is_reachable[block.index()] = true;
    }
    order.extend(body.blocks().filter(|block: &BlockId| !is_reachable[block.index()]));
    body.reorder_blocks(order);
}
