//! The analyses of a function that no query knows, each worked out on first use.

use std::cell::OnceCell;
use std::sync::Arc;

use resil_analysis::{AliasAnalysis, Cfg, Dominators, Frontiers, Loops, PostDominators};
use resil_ir::{Body, Function, LazyUses};
use resil_types::Types;

use crate::local::has_known_control_flow;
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
    is_known: OnceCell<bool>,
}

impl LazyFlow {
    pub fn new(function: Arc<Function>) -> LazyFlow {
        let (cfg, dominators, post_dominators, frontiers, loops, aliases, uses, is_known) = Default::default();
        LazyFlow { function, cfg, dominators, post_dominators, frontiers, loops, aliases, uses, is_known }
    }

    /// Goes on to what a pass has made of the function. Most passes leave the edges alone, and all that follows from them.
    pub fn replace(&mut self, function: Arc<Function>) {
        let before = std::mem::replace(self, LazyFlow::new(function));
        if before.dominators.get().is_some() && self.function.body.is_some() && before.cfg() == self.cfg() {
            self.dominators = before.dominators;
            self.post_dominators = before.post_dominators;
            self.frontiers = before.frontiers;
            self.loops = before.loops;
        }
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

    fn is_known(&self) -> bool {
        *self.is_known.get_or_init(|| has_known_control_flow(self.body()))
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
            flow.replace(changed);
        }
    }
    flow.function
}
