//! Constant propagation: [folds](crate::fold) each instruction, after those that it uses.
//!
//! ```text
//! %n = integer_literal $Builtin.IntLiteral, 7
//! %t = builtin "s_to_s_checked_trunc_IntLiteral_Int64"(%n)    =>    %v = integer_literal $Builtin.Int64, 7
//! %v = tuple_extract %t, 0
//! ```
//!
//! A check that is known to fail stays, and traps. The CFG does not change.

use resil_ir::tables::Stage;

use crate::fold::Overflow;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "performance-constant-propagation",
    activity: "constant_propagation",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, crate::fold::may_fold, run),
};

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let overflow = if context.program.stage() == Some(Stage::Raw) { Overflow::Keep } else { Overflow::Fold };
    for block in context.flow.cfg().reverse_postorder() {
        for inst in context.body.block_insts(block) {
            if rewriter.editor.is_attached(inst) && rewriter.fold(inst, overflow) {
                rewriter.counts.add("instructions folded");
            }
        }
    }
}
