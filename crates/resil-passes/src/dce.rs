//! Dead code elimination: marks what the function's effects depend on, and sweeps away the rest (Cytron et al., 1991).
//!
//! ```text
//!   %c = copy_value %x
//!   cond_br %flag, bb1, bb2                 br bb3
//!   ...                               =>
//! bb3(%unused : @owned $C):               bb3:
//!   destroy_value %unused
//! ```
//!
//! What only ends a lifetime or a scope is live if that began. A branch is live if it decides whether anything live runs;
//! any other jumps to where its paths meet. As in the compiler, a loop that has an exit and no effect is taken to end.

mod mark;

use std::cmp::Reverse;

use resil_analysis::InstOrder;
use resil_ir::{BlockId, Inst, InstId, Opcode, Place, Traits, Value};

use self::mark::{Live, mark};
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "dce",
    activity: "dce",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, |_| true, run),
};

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let live = mark(rewriter, context);
    end_lifetimes(rewriter, context, &live);
    sweep(rewriter, context, &live);
}

/// Ends each live value that was passed on to something dead.
fn end_lifetimes(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>, live: &Live) {
    let body = context.body;
    let mut open_ends = live.open_ends.clone();
    open_ends.retain(|end| !live.is_received(end));
    if open_ends.len() > 1 {
        // Inner scopes end first, and owners last.
        let (order, dominators) = (InstOrder::new(body), context.flow.dominators());
        open_ends.sort_by_key(|end| {
            let block = body.defining_block(end.value).and_then(|block| dominators.subtree(block));
            let position = body.defining_inst(end.value).and_then(|inst| order.position(inst));
            Reverse((end.is_borrow, block.map(|subtree| subtree.start), position))
        });
    }
    for end in open_ends {
        let mut builder = rewriter.editor.at(Place::Before(end.user));
        if end.is_borrow {
            builder.end_borrow(end.value);
        } else {
            builder.destroy_value(end.value);
        }
    }
}

fn sweep(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>, live: &Live) {
    let body = context.body;
    let (descriptions, dead): (Vec<InstId>, Vec<InstId>) =
        body.insts().filter(|&inst| !live.has_inst(inst)).partition(|&inst| body[inst].op == Opcode::DebugValue);
    for description in descriptions {
        if body[description].values().any(|value| is_dead(rewriter, live, value)) {
            rewriter.forget_variable(description);
        }
    }
    let mut has_removed_edges = false;
    for inst in dead.into_iter().filter(|&inst| body[inst].op != Opcode::Br) {
        if !body[inst].is(Traits::TERMINATOR) {
            rewriter.editor.remove(inst);
            rewriter.counts.add("dead instructions removed");
        } else if let Some(meeting) = context.flow.post_dominators().immediate_post_dominator(body.block_of(inst)) {
            rewriter.editor.rewrite(inst, Inst::branch(meeting, &[]));
            rewriter.counts.add("dead branches removed");
            has_removed_edges = true;
        }
    }
    for block in body.blocks().filter(|&block| block != body.entry()) {
        remove_dead_arguments(rewriter, live, block);
    }
    if has_removed_edges {
        rewriter.editor.remove_unreachable_blocks();
    }
}

fn is_dead(rewriter: &Rewriter<'_, '_>, live: &Live, value: Value) -> bool {
    !live.has_value(value) && rewriter.editor.defining_block(value).is_some()
}

fn remove_dead_arguments(rewriter: &mut Rewriter<'_, '_>, live: &Live, block: BlockId) {
    for _ in rewriter.editor[block].args.iter().filter(|&&argument| !live.has_value(argument)) {
        rewriter.counts.add("dead arguments removed");
    }
    rewriter.editor.retain_arguments(block, |argument| live.has_value(argument));
}
