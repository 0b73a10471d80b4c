//! Removes copies, borrows and moves that no lifetime needs.
//!
//! ```text
//! %c = copy_value %x
//! apply %consume(%c)          =>      apply %consume(%x)
//! destroy_value %x
//! ```
//!
//! Each rewrite has its own file. None ends a lexical lifetime above a deinit barrier, and none shortens the lifetime of
//! a value on which a pointer or another value may depend.

mod borrowed;
mod owned;
mod retains;
mod scopes;

use resil_analysis::Cfg;
use resil_ir::{AttrKind, Inst, InstId, Opcode};

use crate::lifetime::Budget;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "copy-propagation",
    activity: "copy_propagation",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, is_candidate, run),
};

fn is_candidate(inst: &Inst) -> bool {
    inst.op.is_copy() || inst.has(AttrKind::Copy) || matches!(inst.op, Opcode::StrongRetain | Opcode::RetainValue)
}

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let (body, cfg) = (context.body, context.flow.cfg());
    if !rewriter.is_ossa {
        return retains::remove_pairs(rewriter, body);
    }
    if body.insts().any(|inst| body[inst].awaits_diagnostics()) {
        return rewriter.counts.add("declined: the compiler has yet to check the function");
    }
    let blocks = cfg.reverse_postorder();
    let candidates: Vec<InstId> =
        blocks.iter().flat_map(|&block| body.block_insts(block)).filter(|&inst| is_candidate(&body[inst])).collect();
    // No live range reaches a use in an unreachable block.
    rewriter.editor.remove_unreachable_blocks();
    let pruned = (blocks.len() < body.blocks().len()).then(|| Cfg::new(&rewriter.editor));
    let cfg = pruned.as_ref().unwrap_or(cfg);
    let mut budget = Budget::for_function(body.inst_count());
    scopes::remove_needless(rewriter, &candidates);
    borrowed::remove_copies(rewriter, context, cfg, &candidates, &mut budget);
    // A borrow of a copy may now be one of a guaranteed value.
    scopes::remove_needless(rewriter, &candidates);
    owned::join_copies(rewriter, cfg, &mut budget);
}
