//! The table of passes, and one step of one function through one of them.

use std::sync::Arc;

use resil_analysis::{Cfg, Dominators};
use resil_ir::Function;
use resil_passes::{Counts, CseLevel, Rewrite, Specialization};

use crate::program::Context;
use crate::queries::{self, span};
use crate::{Db, Module, Version};

/// How far the work of a pass reaches beyond the function that it runs on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Function,
    /// It makes functions that others may use too.
    Shares,
    /// It must run on all functions or on none.
    File,
}

/// What a pass is given.
pub(crate) struct Job<'a, 'db> {
    pub(crate) function: &'a Arc<Function>,
    /// What the function is, if it is a specialization.
    pub(crate) origin: Option<Specialization>,
    pub(crate) context: &'a Context<'db, 'a>,
    pub(crate) flow: &'a dyn Fn() -> Option<(&'a Cfg, &'a Dominators)>,
}

/// Each row makes a variant of `Pass` and a query, so that salsa's events name the pass.
macro_rules! passes {
    ($($(#[$doc:meta])+ $pass:ident $flag:literal, $query:ident, $reach:ident, |$job:pat_param| $run:expr;)+) => {
        /// An optimization.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Pass {
            $($(#[$doc])+ $pass,)+
        }

        impl Pass {
            /// Every pass, in a good order.
            pub const ALL: &[Pass] = &[$(Pass::$pass),+];

            /// The pass's flag as `sil-opt` spells it, without the dash.
            pub fn flag(self) -> &'static str {
                match self { $(Pass::$pass => $flag,)+ }
            }

            fn reach(self) -> Reach {
                match self { $(Pass::$pass => Reach::$reach,)+ }
            }

            fn outcome(self, job: &Job<'_, '_>) -> Outcome {
                match self { $(Pass::$pass => { let $job = job; Outcome::from($run) })+ }
            }
        }

        /// What a pass makes of a version.
        pub(crate) fn step<'db>(db: &'db dyn Db, pass: Pass, version: Version<'db>) -> Option<&'db Step> {
            match pass { $(Pass::$pass => $query(db, version),)+ }
        }

        $(#[salsa::tracked(returns(as_ref))]
        fn $query<'db>(db: &'db dyn Db, version: Version<'db>) -> Option<Step> {
            span!($flag, db, version.item(db));
            memoized_step(db, Pass::$pass, version)
        })+
    };
}

// In the order of `-O`.
passes! {
    /// Refers to derivatives directly, rather than through their differentiability witnesses.
    WitnessDevirtualizer "differentiability-witness-devirtualizer", devirtualize, Function,
        |job| resil_passes::devirtualize_witnesses(job.function, &job.context.module);
    /// Calls copies of generic functions that are made for the concrete types of each call.
    GenericSpecializer "generic-specializer", specializer, Shares,
        |job| resil_passes::redirect_generic_calls(job.function, job.origin, job.context);
    /// Infers what each function may do, for later passes and for the output's effects lines.
    // The lines are added in printing, so that a new summary alone runs no later pass again.
    ComputeSideEffects "compute-side-effects", side_effects, File, |_| Rewrite::default();
    /// Like `Cse`, and also merges calls with array semantics.
    HighLevelCse "high-level-cse", high_level_cse, Function, |job| job.cse(CseLevel::High);
    /// Common subexpression elimination.
    Cse "cse", cse, Function, |job| job.cse(CseLevel::Plain);
    /// Gives each closure one explicit context.
    PartialApplySimplification "partial-apply-simplification", closures, File,
        |job| resil_passes::simplify_closures(job.function, &job.context.module, &|it| job.context.pending_plan(it));
}

impl Job<'_, '_> {
    fn cse(&self, level: CseLevel) -> Rewrite {
        let run = |(cfg, dominators)| resil_passes::cse(self.function, cfg, dominators, self.context, level);
        (self.flow)().map(run).unwrap_or_default()
    }
}

/// Whatever a pass returns, in one shape.
#[derive(Default)]
struct Outcome(Rewrite, Vec<Function>, Vec<Specialization>);

impl From<Rewrite> for Outcome {
    fn from(rewrite: Rewrite) -> Outcome {
        Outcome(rewrite, Vec::new(), Vec::new())
    }
}

impl From<(Rewrite, Vec<Function>)> for Outcome {
    fn from((rewrite, added): (Rewrite, Vec<Function>)) -> Outcome {
        Outcome(rewrite, added, Vec::new())
    }
}

impl From<(Rewrite, Vec<Specialization>)> for Outcome {
    fn from((rewrite, called): (Rewrite, Vec<Specialization>)) -> Outcome {
        Outcome(rewrite, Vec::new(), called)
    }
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
    /// Whether it can be applied to one function while the others stay as they are.
    pub fn is_local(self) -> bool {
        self.reach() != Reach::File
    }

    /// Whether it shares results between functions, so that even a single run should memoize them.
    pub(crate) fn needs_memos(self) -> bool {
        self.reach() != Reach::Function
    }

    pub(crate) fn run(self, job: &Job<'_, '_>) -> Step {
        let Outcome(Rewrite { function, counts }, added, called) =
            if job.function.has_errors { Outcome::default() } else { self.outcome(job) };
        let function = function.map_or_else(|| job.function.clone(), Arc::new);
        Step { function, added: added.into_iter().map(Arc::new).collect(), called, counts }
    }
}

fn memoized_step<'db>(db: &'db dyn Db, pass: Pass, version: Version<'db>) -> Option<Step> {
    Some(pass.run(&Job {
        function: queries::function(db, version)?,
        origin: version.specialization(db),
        context: &Context { module: Module::seen_from(db, version.item(db)), earlier: &version.passes(db) },
        flow: &|| queries::cfg(db, version).zip(queries::dominators(db, version)),
    }))
}
