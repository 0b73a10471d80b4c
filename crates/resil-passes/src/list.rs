//! The built-in passes. A new one is a module and a row here.

use crate::{
    PassInfo, allocbox_to_stack, closures, combine, constant_propagation, copy_propagation, cse, dce, dead_functions,
    derivatives, devirtualize, exclusivity, inline, lazy_globals, link, lower_ownership, mem2reg, redundant_loads,
    retain_sinking, side_effects, simplify_cfg, specialize, sroa, uniqueness,
};

macro_rules! passes {
    ($($(#[doc = $doc:literal])+ $variant:ident => $info:path,)+) => {
        /// An optimization.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Pass {
            $($(#[doc = $doc])+ $variant,)+
        }

        impl Pass {
            /// Every pass. `Step::optimize` has them in a good order.
            pub const ALL: &[Pass] = &[$(Pass::$variant),+];

            /// What it does, in a sentence.
            pub fn summary(self) -> &'static str {
                match self {
                    $(Pass::$variant => concat!($($doc),+).trim_start(),)+
                }
            }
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
    WitnessDevirtualizer => derivatives::PASS,
    /// Calls copies of generic functions that are made for the concrete types of each call.
    GenericSpecializer => specialize::PASS,
    /// Infers what each function may do, for later passes and for the output's effects lines.
    ComputeSideEffects => side_effects::PASS,
    /// Eliminates common subexpressions, calls with array semantics included.
    HighLevelCse => cse::HIGH_LEVEL_PASS,
    /// Eliminates common subexpressions.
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
    /// Calls the one function that a method lookup can find.
    Devirtualizer => devirtualize::PASS,
    /// Copies the small inlinable functions of imported modules into the file.
    Linker => link::PASS,
    /// Replaces ownership by retains and releases.
    OwnershipModelEliminator => lower_ownership::PASS,
    /// Replaces calls by their callees' bodies.
    Inline => inline::PASS,
    /// Peephole rewrites of casts, closures, copies and questions about types.
    Combine => combine::PASS,
    /// Cancels retains against later releases.
    RetainSinking => retain_sinking::PASS,
    /// Marks the accesses during which no other can begin, so that the runtime need not track them.
    AccessEnforcement => exclusivity::PASS,
    /// Drops the checks of exclusivity that nothing in the module can make fail.
    WholeModuleAccessEnforcement => exclusivity::WHOLE_FILE_PASS,
    /// Remembers in a loop that a copy-on-write buffer is unique.
    CopyOnWrite => uniqueness::PASS,
    /// Remembers in a loop that a lazy global is initialized.
    LazyGlobals => lazy_globals::PASS,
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
