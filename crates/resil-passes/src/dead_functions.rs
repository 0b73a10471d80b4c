//! Drops the functions that nothing can call.
//!
//! ```text
//! sil private @helper { function_ref @helper }
//! sil @api { ... }                               =>   sil @api { ... }
//! ```
//!
//! A `sil_scope` keeps no function alive: the compiler reads one whose function is gone.

use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "sil-deadfuncelim",
    activity: "dead_functions",
    needs: Needs::Reachability,
    adds_functions: false,
    run,
};

fn run(context: &mut PassContext<'_, '_>) {
    if !context.program.is_reachable(context.function.header.name) {
        context.remove_function();
        context.count("functions removed");
    }
}
