//! The passes that a pipeline can name, and one step of one function through one of them.

use std::sync::Arc;

use resil_analysis::{Cfg, Dominators};
use resil_ir::Function;
use resil_passes::{Counts, CseLevel, Rewrite, Specialization};

use crate::program::Context;

/// An optimization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pass {
    /// Refers to derivatives directly, rather than through their differentiability witnesses.
    WitnessDevirtualizer,
    /// Calls copies of generic functions that are made for the concrete types of each call.
    GenericSpecializer,
    /// Infers what each function may do, for later passes and for the output's effects lines.
    ComputeSideEffects,
    /// Like `Cse`, and also merges calls with array semantics.
    HighLevelCse,
    /// Common subexpression elimination.
    Cse,
    /// Gives each closure one explicit context.
    PartialApplySimplification,
}

/// What a pass made of a function.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Step {
    /// An unchanged function is shared, not copied.
    pub(crate) function: Arc<Function>,
    /// Functions that the output needs for this one. It gets each name once.
    pub(crate) added: Vec<Arc<Function>>,
    /// The specializations that it now calls.
    pub(crate) called: Vec<Specialization>,
    pub(crate) counts: Counts,
}

impl Pass {
    /// Every pass, in a good order.
    pub const ALL: &[Pass] = &[
        Pass::WitnessDevirtualizer,
        Pass::GenericSpecializer,
        Pass::ComputeSideEffects,
        Pass::HighLevelCse,
        Pass::Cse,
        Pass::PartialApplySimplification,
    ];

    /// The pass's flag as `sil-opt` spells it, without the dash.
    pub fn flag(self) -> &'static str {
        match self {
            Pass::WitnessDevirtualizer => "differentiability-witness-devirtualizer",
            Pass::GenericSpecializer => "generic-specializer",
            Pass::ComputeSideEffects => "compute-side-effects",
            Pass::HighLevelCse => "high-level-cse",
            Pass::Cse => "cse",
            Pass::PartialApplySimplification => "partial-apply-simplification",
        }
    }

    /// Whether it can be applied to one function while the others stay as they are.
    pub fn is_local(self) -> bool {
        matches!(self, Pass::WitnessDevirtualizer | Pass::GenericSpecializer | Pass::HighLevelCse | Pass::Cse)
    }

    /// Whether it shares results between functions, so that even a single run should memoize them.
    pub(crate) fn needs_memos(self) -> bool {
        !matches!(self, Pass::WitnessDevirtualizer | Pass::HighLevelCse | Pass::Cse)
    }

    /// Runs the pass on a function, which may be the specialization `origin`.
    pub(crate) fn run<'f>(
        self,
        before: &Arc<Function>,
        origin: Option<Specialization>,
        context: &Context<'_, '_>,
        flow: impl FnOnce() -> Option<(&'f Cfg, &'f Dominators)>,
    ) -> Step {
        let mut called = Vec::new();
        let cse = |level| flow().map(|(cfg, dominators)| resil_passes::cse(before, cfg, dominators, context, level));
        let (Rewrite { function, counts }, added) = match self {
            _ if before.has_errors => Default::default(),
            Pass::WitnessDevirtualizer => resil_passes::devirtualize_witnesses(before, &context.module),
            Pass::GenericSpecializer => {
                let rewrite;
                (rewrite, called) = resil_passes::redirect_generic_calls(before, origin, context);
                (rewrite, Vec::new())
            }
            // Its lines are added in printing, so that a new summary alone runs no later pass again.
            Pass::ComputeSideEffects => Default::default(),
            Pass::HighLevelCse => (cse(CseLevel::High).unwrap_or_default(), Vec::new()),
            Pass::Cse => (cse(CseLevel::Plain).unwrap_or_default(), Vec::new()),
            Pass::PartialApplySimplification => {
                resil_passes::simplify_closures(before, &context.module, &|callee| context.pending_plan(callee))
            }
        };
        Step {
            function: function.map_or_else(|| before.clone(), Arc::new),
            added: added.into_iter().map(Arc::new).collect(),
            called,
            counts,
        }
    }
}
