//! The analyses of a function that no query knows, each worked out on first use.

use std::cell::OnceCell;
use std::sync::Arc;

use resil_analysis::{AliasAnalysis, Cfg, Dominators, Frontiers, Loops, PostDominators};
use resil_ir::{Body, Function, LazyUses};
use resil_types::Types;

use crate::{Change, ControlFlow, Definition, Origin, PassInfo, Program};

pub struct LazyFlow {
    function: Arc<Function>,
    cfg: OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
    post_dominators: OnceCell<PostDominators>,
    frontiers: OnceCell<Frontiers>,
    loops: OnceCell<Loops>,
    aliases: OnceCell<AliasAnalysis>,
    uses: LazyUses,
}

impl LazyFlow {
    pub fn new(function: Arc<Function>) -> LazyFlow {
        let (cfg, dominators, post_dominators, frontiers, loops, aliases, uses) = Default::default();
        LazyFlow { function, cfg, dominators, post_dominators, frontiers, loops, aliases, uses }
    }

    /// For what a pass has made of the function. Most passes leave the edges alone, and all that follows from them.
    #[must_use]
    pub fn after_change(self, function: Arc<Function>) -> LazyFlow {
        let changed = LazyFlow::new(function);
        if self.dominators.get().is_none() || changed.function.body.is_none() || self.cfg() != changed.cfg() {
            return changed;
        }
        let LazyFlow { dominators, post_dominators, frontiers, loops, .. } = self;
        LazyFlow { dominators, post_dominators, frontiers, loops, ..changed }
    }

    fn body(&self) -> &Body {
        self.function.body.as_ref().expect("a pass is given only a function with a body")
    }
}

impl ControlFlow for LazyFlow {
    fn cfg(&self) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::new(self.body()))
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.cfg()))
    }

    fn post_dominators(&self) -> &PostDominators {
        self.post_dominators.get_or_init(|| PostDominators::new(self.cfg()))
    }

    fn frontiers(&self) -> &Frontiers {
        self.frontiers.get_or_init(|| Frontiers::new(self.cfg(), self.dominators()))
    }

    fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(self.cfg(), self.dominators()))
    }

    fn aliases(&self) -> &AliasAnalysis {
        self.aliases.get_or_init(|| AliasAnalysis::new(&self.function, self.body(), self.cfg()))
    }

    fn uses(&self) -> &LazyUses {
        &self.uses
    }
}

/// Takes a function that is in no level through passes that add no others.
pub(crate) fn apply_all(
    passes: &[&PassInfo],
    function: Arc<Function>,
    origin: Origin,
    program: &dyn Program,
) -> Arc<Function> {
    let types = Types::within(program.declarations(), &function);
    let mut flow = LazyFlow::new(function.clone());
    for pass in passes {
        let definition = Definition { function: flow.function.clone(), origin };
        if let Change::Replaced(changed) = pass.apply(&definition, &flow, program, &types).change {
            flow = flow.after_change(changed);
        }
    }
    flow.function
}
