//! What a pass is, what it is given, and what it gives back.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use resil_analysis::{AliasAnalysis, Cfg, Dominators, Frontiers, Loops, PostDominators};
use resil_ir::{Body, Editor, Function, Header, LazyUses, Symbol};
use resil_types::Types;

use crate::rewriter::Rewriter;
use crate::{Definition, Origin, Program, Specialization};

/// A pass. It is run once for each function that has a body and no syntax error.
pub struct PassInfo {
    /// As `sil-opt` spells it, without the dash. No two passes have the same.
    pub flag: &'static str,
    /// What a report of recomputed work calls it.
    pub activity: &'static str,
    pub needs: Needs,
    /// Whether it may add functions to the file.
    pub adds_functions: bool,
    pub run: fn(&mut PassContext<'_, '_>),
}

/// What must be solved for the whole file before a pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Needs {
    Nothing,
    /// [`Program::effects`]
    Effects,
    /// [`Program::users`]
    Users,
    /// [`Program::is_reachable`]
    Reachability,
    /// [`Program::is_tracked`]
    TrackedAccesses,
}

/// The analyses of the function that a pass is given, each worked out on first use.
pub trait ControlFlow {
    fn cfg(&self) -> &Cfg;
    fn dominators(&self) -> &Dominators;
    fn post_dominators(&self) -> &PostDominators;
    fn frontiers(&self) -> &Frontiers;
    fn loops(&self) -> &Loops;
    fn aliases(&self) -> &AliasAnalysis;
    fn uses(&self) -> &LazyUses;
    /// Whether each block ends in its only terminator, which passes its successors what they take.
    fn is_known(&self) -> bool;
}

/// One run of a pass on one function.
pub struct PassContext<'a, 'd> {
    pub function: &'a Function,
    pub body: &'a Body,
    pub origin: Origin,
    pub flow: &'a dyn ControlFlow,
    pub program: &'a dyn Program,
    /// The types as the function sees them. The passes of a group share what has been worked out.
    pub types: &'a Types<'d>,
    outcome: Outcome,
}

/// All that a pass did.
#[derive(Debug, Default)]
pub struct Outcome {
    pub change: Change,
    pub additions: Vec<Addition>,
    pub counts: Counts,
}

#[derive(Debug, Default)]
pub enum Change {
    #[default]
    None,
    Replaced(Arc<Function>),
    Removed,
}

/// A function that the file needs from now on. Many functions may ask for one name, and the file gets it once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Addition {
    /// It goes through the pass that asked for it, so that its own generic calls are redirected.
    Specialization(Symbol, Specialization),
    Synthesized(Arc<Function>),
}

/// A function after a rewrite.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewrite {
    /// `None` if nothing changed.
    pub function: Option<Function>,
    pub counts: Counts,
}

/// How often a pass did each thing, or declined to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts(Vec<(&'static str, u32)>);

/// Why a rewrite was left undone, as `--stats` words it.
pub type Declined = &'static str;

impl PassInfo {
    /// Whether it can be applied to one function while the others stay as they are.
    pub fn is_local(&self) -> bool {
        self.needs == Needs::Nothing
    }

    pub fn apply(
        &self,
        definition: &Definition,
        flow: &dyn ControlFlow,
        program: &dyn Program,
        types: &Types<'_>,
    ) -> Outcome {
        let (function, origin) = (&*definition.function, definition.origin);
        let Some(body) = &function.body else { return Outcome::default() };
        if function.has_errors {
            return Outcome::default();
        }
        let mut context = PassContext { function, body, origin, flow, program, types, outcome: Outcome::default() };
        (self.run)(&mut context);
        assert!(self.adds_functions || context.outcome.additions.is_empty(), "-{} must not add functions", self.flag);
        context.outcome
    }
}

impl<'a> PassContext<'a, '_> {
    pub fn editor(&self) -> Editor<'a> {
        Editor::sharing_uses(self.body, self.flow.uses())
    }

    pub fn commit(&mut self, rewrite: Rewrite) {
        if let Some(function) = rewrite.function {
            self.replace_function(function);
        }
        for (event, count) in rewrite.counts.iter() {
            self.outcome.counts.add_many(event, count);
        }
    }

    /// `function` must have the same name.
    pub fn replace_function(&mut self, function: Function) {
        debug_assert_eq!(function.header.name, self.function.header.name);
        self.outcome.change = Change::Replaced(Arc::new(function));
    }

    pub fn remove_function(&mut self) {
        self.outcome.change = Change::Removed;
    }

    pub fn add_function(&mut self, function: Function) {
        self.outcome.additions.push(Addition::Synthesized(Arc::new(function)));
    }

    /// `name` is that of the header which [`Program::specialized`] gave.
    pub fn add_specialization(&mut self, name: Symbol, request: Specialization) {
        self.outcome.additions.push(Addition::Specialization(name, request));
    }

    pub fn count(&mut self, event: &'static str) {
        self.outcome.counts.add(event);
    }
}

impl Rewrite {
    /// For a pass outside this crate: `edited` is what an [`Editor`] has made of `original`. Its new code gets the types
    /// and spellings that the compiler needs.
    pub fn from_edited(header: Header, original: &Body, edited: Body, types: &Types<'_>) -> Rewrite {
        let mut rewriter = Rewriter::new(header, Editor::new(original), types);
        rewriter.editor = Editor::owning(edited);
        rewriter.finish()
    }
}

impl Addition {
    pub fn name(&self) -> Symbol {
        match self {
            Addition::Specialization(name, _) => *name,
            Addition::Synthesized(function) => function.header.name,
        }
    }
}

impl Counts {
    pub fn add(&mut self, event: &'static str) {
        self.add_many(event, 1);
    }

    fn add_many(&mut self, event: &'static str, times: u32) {
        match self.0.iter_mut().find(|(known, _)| *known == event) {
            Some((_, count)) => *count += times,
            None => self.0.push((event, times)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u32)> + '_ {
        self.0.iter().copied()
    }
}

impl PartialEq for PassInfo {
    fn eq(&self, other: &PassInfo) -> bool {
        self.flag == other.flag
    }
}

impl Eq for PassInfo {}

impl Hash for PassInfo {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.flag.hash(state);
    }
}

impl fmt::Debug for PassInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.flag)
    }
}
