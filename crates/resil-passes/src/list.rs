//! The built-in passes. A new one is a module and a row here.

use crate::{
    PassInfo, allocbox_to_stack, closures, constant_propagation, copy_propagation, cse, dce, dead_functions,
    devirtualize, mem2reg, redundant_loads, side_effects, simplify_cfg, specialize, sroa,
};

macro_rules! passes {
    ($($(#[$doc:meta])+ $variant:ident => $info:path,)+) => {
        /// An optimization.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Pass {
            $($(#[$doc])+ $variant,)+
        }

        impl Pass {
            /// Every pass, in a good order.
            pub const ALL: &[Pass] = &[$(Pass::$variant),+];
        }

        pub fn info(pass: Pass) -> &'static PassInfo {
            match pass {
                $(Pass::$variant => &$info,)+
            }
        }
    };
}

passes! {
    /// Refers to derivatives directly, rather than through their differentiability witnesses.
    WitnessDevirtualizer => devirtualize::PASS,
    /// Calls copies of generic functions that are made for the concrete types of each call.
    GenericSpecializer => specialize::PASS,
    /// Infers what each function may do, for later passes and for the output's effects lines.
    ComputeSideEffects => side_effects::PASS,
    /// Like `Cse`, and also merges calls with array semantics.
    HighLevelCse => cse::HIGH_LEVEL_PASS,
    /// Common subexpression elimination.
    Cse => cse::PASS,
    /// Gives each closure one explicit context.
    PartialApplySimplification => closures::PASS,
    /// Drops the private and shared functions that nothing reaches.
    DeadFunctionElimination => dead_functions::PASS,
    /// Moves the boxes that do not escape to the stack.
    AllocBoxToStack => allocbox_to_stack::PASS,
    /// Splits stack slots into one for each field.
    Sroa => sroa::PASS,
    /// Keeps the contents of stack slots in values.
    Mem2Reg => mem2reg::PASS,
    /// Replaces loads by the values that were stored or loaded before.
    RedundantLoadElimination => redundant_loads::PASS,
    /// Folds builtins, overflow checks and the parts of known aggregates.
    ConstantPropagation => constant_propagation::PASS,
    /// Folds known branches, and merges and threads blocks.
    SimplifyCfg => simplify_cfg::PASS,
    /// Removes needless copies, borrows and moves.
    CopyPropagation => copy_propagation::PASS,
    /// Removes the instructions, arguments and branches that no effect depends on.
    DeadCodeElimination => dce::PASS,
}

impl Pass {
    /// The pass's flag as `sil-opt` spells it, without the dash.
    pub fn flag(self) -> &'static str {
        info(self).flag
    }

    /// Whether it can be applied to one function while the others stay as they are.
    pub fn is_local(self) -> bool {
        info(self).is_local()
    }
}
