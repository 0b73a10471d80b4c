//! Pipelines, as data.

use resil_passes::{Pass, PassInfo};

use super::any_pass::AnyPass;

/// What to do to a file, and how to print it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pipeline {
    /// The passes, in the order in which they run.
    pub passes: Vec<Pass>,
    /// What runs after those.
    pub steps: Vec<Step>,
    /// Whether to print items by kind and name, rather than in the order of the file.
    pub sorted: bool,
    /// Whether to print every operand's type, where it is known.
    pub print_types: bool,
    /// Whether to spell the file's own types so that Swift 6.2 can read them back, as those of new code always are.
    pub readable_types: bool,
}

/// A pass, or a group of steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step(pub(super) StepKind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum StepKind {
    Pass(AnyPass),
    Repeat {
        at_most: u32,
        steps: Vec<Step>,
    },
    BottomUp(Vec<Step>),
    /// The first step, and the others only if that has changed the function. There is a first.
    IfChanged(Vec<Step>),
}

impl Pipeline {
    /// These passes, with the output in the file's order and each operand in the style that it came in.
    pub fn new(passes: &[Pass]) -> Pipeline {
        Pipeline { passes: passes.to_vec(), ..Pipeline::default() }
    }

    /// Adds a step at the end.
    #[must_use]
    pub fn then(mut self, step: impl Into<Step>) -> Pipeline {
        self.steps.push(step.into());
        self
    }

    /// Whether any of its passes is a tool's own.
    pub fn has_custom_pass(&self) -> bool {
        self.steps.iter().any(Step::has_custom_pass)
    }

    /// Sets [`Pipeline::sorted`].
    #[must_use]
    pub fn with_sorted(self, sorted: bool) -> Pipeline {
        Pipeline { sorted, ..self }
    }

    /// Sets [`Pipeline::print_types`].
    #[must_use]
    pub fn with_print_types(self, print_types: bool) -> Pipeline {
        Pipeline { print_types, ..self }
    }

    /// Sets [`Pipeline::readable_types`].
    #[must_use]
    pub fn with_readable_types(self, readable_types: bool) -> Pipeline {
        Pipeline { readable_types, ..self }
    }
}

impl From<Pass> for Step {
    fn from(pass: Pass) -> Step {
        custom_step(resil_passes::info(pass))
    }
}

/// A pass that need not be a built-in one.
pub fn custom_step(pass: &'static PassInfo) -> Step {
    AnyPass::BuiltIn(pass).into_step()
}

impl AnyPass {
    pub fn into_step(self) -> Step {
        Step(StepKind::Pass(self))
    }
}

impl Step {
    /// What `-O` runs.
    pub fn optimize() -> Vec<Step> {
        use Pass::*;
        let copy = [Devirtualizer, GenericSpecializer, Linker];
        let clean_up = [Combine, AllocBoxToStack, Sroa, Mem2Reg, SimplifyCfg, RedundantLoadElimination, Cse];
        let inline_more = |at_most| Step::repeat(at_most, [Step::if_changed(Inline, clean_up)]);
        let finish = [Combine, RedundantLoadElimination, Cse, RetainSinking, DeadCodeElimination];
        let remember = [LazyGlobals, CopyOnWrite].map(|pass| Step::if_changed(pass, [Mem2Reg, SimplifyCfg]));
        let steps = |passes: &[Pass]| passes.iter().map(|&pass| Step::from(pass)).collect::<Vec<_>>();
        vec![
            WitnessDevirtualizer.into(),
            // Known types decide many branches, and what is not reached need not be copied.
            Step::bottom_up(
                [steps(&[Combine, SimplifyCfg]), steps(&copy), steps(&[CopyPropagation, OwnershipModelEliminator])]
                    .concat(),
            ),
            Step::bottom_up(
                [
                    steps(&[HighLevelCse, Inline]),
                    steps(&clean_up),
                    vec![inline_more(4)],
                    steps(&[Combine, RetainSinking, DeadCodeElimination]),
                ]
                .concat(),
            ),
            DeadFunctionElimination.into(),
            // Inlining shows more types and callees. Each round sees through one more type-erasing box.
            Step::repeat(
                4,
                [
                    Step::bottom_up([steps(&copy), steps(&[OwnershipModelEliminator])].concat()),
                    Step::bottom_up([inline_more(2)]),
                ],
            ),
            AccessEnforcement.into(),
            DeadFunctionElimination.into(),
            WholeModuleAccessEnforcement.into(),
            ComputeSideEffects.into(),
            Step::bottom_up([steps(&finish), remember.to_vec()].concat()),
        ]
    }

    /// Runs the steps again and again until a round changes nothing, but no more than `at_most` times.
    pub fn repeat(at_most: u32, steps: impl IntoIterator<Item = impl Into<Step>>) -> Step {
        Step(StepKind::Repeat { at_most, steps: steps.into_iter().map(Into::into).collect() })
    }

    /// Takes each function through all the steps at once, after the functions that it refers to. A pass then sees
    /// those as the whole group leaves them, unless they refer back to it. A repeat goes on for each function until
    /// that function stays the same.
    ///
    /// A pass that is not [local](Pass::is_local) needs all functions at one stage, so it cuts the group in two.
    pub fn bottom_up(steps: impl IntoIterator<Item = impl Into<Step>>) -> Step {
        Step(StepKind::BottomUp(steps.into_iter().map(Into::into).collect()))
    }

    /// Runs `first`, and then the other steps on just the functions that it has changed. It is a bottom-up group.
    ///
    /// If any pass is not [local](Pass::is_local), all the steps run on every function.
    pub fn if_changed(first: impl Into<Step>, then: impl IntoIterator<Item = impl Into<Step>>) -> Step {
        Step(StepKind::IfChanged(std::iter::once(first.into()).chain(then.into_iter().map(Into::into)).collect()))
    }

    pub(super) fn copies_imports(&self) -> bool {
        match &self.0 {
            StepKind::Pass(pass) => *pass == AnyPass::BuiltIn(resil_passes::info(Pass::Linker)),
            StepKind::Repeat { steps, .. } | StepKind::BottomUp(steps) | StepKind::IfChanged(steps) => {
                steps.iter().any(Step::copies_imports)
            }
        }
    }

    fn has_custom_pass(&self) -> bool {
        match &self.0 {
            StepKind::Pass(pass) => matches!(pass, AnyPass::Custom(_)),
            StepKind::Repeat { steps, .. } | StepKind::BottomUp(steps) | StepKind::IfChanged(steps) => {
                steps.iter().any(Step::has_custom_pass)
            }
        }
    }

    /// A pass that may add no function refers to no new one, unless it is a tool's.
    pub(super) fn keeps_references(&self) -> bool {
        match &self.0 {
            StepKind::Pass(pass) => matches!(pass, AnyPass::BuiltIn(pass) if !pass.adds_functions),
            StepKind::Repeat { steps, .. } | StepKind::BottomUp(steps) | StepKind::IfChanged(steps) => {
                steps.iter().all(Step::keeps_references)
            }
        }
    }

    pub(super) fn is_local(&self) -> bool {
        match &self.0 {
            StepKind::Pass(pass) => pass.is_local(),
            StepKind::Repeat { steps, .. } | StepKind::BottomUp(steps) | StepKind::IfChanged(steps) => {
                steps.iter().all(Step::is_local)
            }
        }
    }
}

pub(crate) fn all_steps(passes: &[Pass], steps: &[Step]) -> Vec<Step> {
    passes.iter().map(|&pass| pass.into()).chain(steps.iter().cloned()).collect()
}
