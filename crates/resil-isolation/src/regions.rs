//! A function's regions after each instruction, to show to people and to tools.

use resil_analysis::{Message, message};
use resil_ir::{InstId, Value};

use crate::names::Names;
use crate::solver::{self, Element, Grouping};
use crate::translate::translate;
use crate::translation::Identity;
use crate::{Input, with_context};

/// The regions of a function, for display.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Regions {
    /// What each number in a partition stands for.
    pub elements: Vec<Message>,
    /// The value of each number. An actor's state has none.
    pub values: Vec<Option<Value>>,
    /// The partition after each reachable instruction that acts on one, in the order of the text.
    pub after: Vec<(InstId, Grouping)>,
}

pub fn regions(input: Input<'_, '_>) -> Regions {
    with_context(input, |cx| {
        let translation = translate(cx, &|name| input.module.summary(name));
        let names = Names::new(cx);
        let describe = |(identity, index): (&Identity, u32)| {
            let owner = translation.actor(Element(index)).map(|actor| names.actor(actor));
            let Identity::Value(value) = *identity else { return message!["the state of ", owner.unwrap_or_default()] };
            let path = names.path(value).map(|path| format!(" (`{path}`)")).unwrap_or_default();
            let is_isolated = translation.problem.isolations[index as usize].is_isolated();
            match owner {
                Some(owner) => message![value, path, ", isolated to ", owner],
                None if is_isolated => message![value, path, ", isolated to the task"],
                None => message![value, path],
            }
        };
        let mut partitions = solver::partitions(&translation.problem, cx.cfg);
        let mut after: Vec<(InstId, Grouping)> = Vec::new();
        for block in cx.body.blocks() {
            let shown = partitions.get_mut(block.index()).map(std::mem::take).unwrap_or_default();
            for (&step, partition) in translation.problem.steps(block).iter().zip(shown) {
                let inst = translation.origin(step).inst;
                after.pop_if(|last| last.0 == inst);
                after.push((inst, partition));
            }
        }
        let value_of = |identity: &Identity| if let Identity::Value(value) = *identity { Some(value) } else { None };
        Regions {
            elements: translation.elements.iter().zip(0..).map(describe).collect(),
            values: translation.elements.iter().map(value_of).collect(),
            after,
        }
    })
}
