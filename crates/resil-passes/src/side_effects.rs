//! States on each function what it may do, for later passes and for the compiler.
//!
//! ```text
//! sil @first : $(@in_guaranteed Pair) -> Int {      sil @first : $(@in_guaranteed Pair) -> Int {
//! bb0(%0 : $*Pair):                            =>   [%0: read v**]
//!   ...                                             [global: ]
//! ```
//!
//! A function that may be replaced at run time, that belongs to another module, that is `[Onone]`, or that has an
//! effects attribute such as `[readnone]`, gets no lines.

use resil_analysis::LocalEffects;
use resil_ir::{Function, Header};

use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "compute-side-effects",
    activity: "side_effects",
    needs: Needs::Effects,
    adds_functions: false,
    run,
};

fn run(context: &mut PassContext<'_, '_>) {
    let function = context.function;
    if LocalEffects::trusted_body(function).is_none() {
        return;
    }
    let summary = context.program.effects(function.header.name);
    let header = Header { effects: summary.lines(&function.header), is_pure: summary.is_pure(), ..function.header };
    if header != function.header {
        context.replace_function(Function { header, ..function.clone() });
    }
}
