//! The built-in passes. A new one is a module and a row here.

use crate::{PassInfo, closures, cse, dead_functions, devirtualize, side_effects, specialize};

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
