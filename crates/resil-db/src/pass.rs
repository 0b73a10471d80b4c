//! The passes that a pipeline can name, and one step of one function through one of them.

use std::sync::Arc;

use resil_analysis::{Cfg, Dominators};
use resil_ir::Function;
use resil_passes::{Counts, CseLevel, Rewrite};

use crate::Module;
use crate::program::Context;

/// An optimization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Pass {
    /// Refers to derivatives directly, rather than through their differentiability witnesses.
    WitnessDevirtualizer,
    /// Infers what each function may do, for later passes and for the output's effects lines.
    ComputeSideEffects,
    /// Like `Cse`, and also merges calls with array semantics.
    HighLevelCse,
    /// Common subexpression elimination.
    Cse,
}

/// What a pass made of a function.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Step {
    /// An unchanged function is shared, not copied.
    pub(crate) function: Arc<Function>,
    /// Functions that the output needs for this one. It gets each name once.
    pub(crate) added: Vec<Function>,
    pub(crate) counts: Counts,
}

impl Pass {
    /// Every pass, in a good order.
    pub const ALL: &[Pass] = &[Pass::WitnessDevirtualizer, Pass::ComputeSideEffects, Pass::HighLevelCse, Pass::Cse];

    /// The pass's flag as `sil-opt` spells it, without the dash.
    pub fn flag(self) -> &'static str {
        match self {
            Pass::WitnessDevirtualizer => "differentiability-witness-devirtualizer",
            Pass::ComputeSideEffects => "compute-side-effects",
            Pass::HighLevelCse => "high-level-cse",
            Pass::Cse => "cse",
        }
    }

    /// Whether the workspace must look at every function before this pass starts on any.
    pub(crate) fn needs_barrier(self) -> bool {
        self == Pass::ComputeSideEffects
    }

    /// Runs the pass on a function that has been through the `earlier` ones.
    pub(crate) fn run<'f>(
        self,
        before: &Arc<Function>,
        module: Module<'_>,
        earlier: &[Pass],
        flow: impl FnOnce() -> Option<(&'f Cfg, &'f Dominators)>,
    ) -> Step {
        let context = Context { module, earlier, header: &before.header };
        let cse = |level| flow().map(|(cfg, dominators)| resil_passes::cse(before, cfg, dominators, &context, level));
        let (Rewrite { function, counts }, added) = match self {
            _ if before.has_errors => Default::default(),
            Pass::WitnessDevirtualizer => resil_passes::devirtualize_witnesses(before, &module),
            // Its lines are added in printing, so that a new summary alone runs no later pass again.
            Pass::ComputeSideEffects => Default::default(),
            Pass::HighLevelCse => (cse(CseLevel::High).unwrap_or_default(), Vec::new()),
            Pass::Cse => (cse(CseLevel::Plain).unwrap_or_default(), Vec::new()),
        };
        Step { function: function.map_or_else(|| before.clone(), Arc::new), added, counts }
    }
}
