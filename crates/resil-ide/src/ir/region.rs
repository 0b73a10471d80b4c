//! The regions of isolation, as sets of values.

use resil_ir::InstId;
use resil_ir::opcode::Region as Role;
use resil_isolation::solver::{self, Grouping};
use rustc_hash::FxHashMap;

use super::{Function, Instruction, Value};

/// The regions throughout one function.
#[derive(Clone, Debug)]
pub struct Regions<'a> {
    function: Function<'a>,
    /// By their numbers in a partition. An actor's state is no value.
    elements: Vec<Option<Value<'a>>>,
    partitions: FxHashMap<InstId, Grouping>,
}

/// Non-`Sendable` values that may alias, or be reachable from each other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region<'a> {
    /// Each stands for its copies, borrows and parts too.
    pub values: Vec<Value<'a>>,
    /// Whether it has been sent to another isolation domain, on some path.
    pub is_sent: bool,
}

impl<'a> Regions<'a> {
    pub(super) fn new(function: Function<'a>, found: resil_isolation::Regions) -> Regions<'a> {
        let elements = found.values.iter().map(|value| value.map(|raw| function.value(raw))).collect();
        Regions { function, elements, partitions: found.after.into_iter().collect() }
    }

    /// The regions after an instruction. `None` if it is unreachable, or acts on no region.
    pub fn after(&self, instruction: Instruction<'a>) -> Option<Vec<Region<'a>>> {
        let partition = self.partitions.get(&instruction.raw).filter(|_| instruction.function == self.function)?;
        let region = |found: &solver::Region| Region {
            values: found.elements.iter().filter_map(|element| self.elements[element.0 as usize]).collect(),
            is_sent: found.is_sent,
        };
        Some(partition.regions.iter().map(region).filter(|region| !region.values.is_empty()).collect())
    }
}

impl<'a> Region<'a> {
    /// Whether a value is one of [`Region::values`], or a copy, a borrow or a part of one.
    pub fn contains(&self, value: Value<'a>) -> bool {
        let body = value.function.body();
        let source = |value: &Value<'a>| {
            value.definition().filter(|it| body[it.raw].op.info().region == Role::Alias)?.operand(0)
        };
        // Unreachable code can define values in a ring.
        std::iter::successors(Some(value), source).take(body.value_count()).any(|it| self.values.contains(&it))
    }
}
