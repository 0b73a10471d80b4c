//! The regions of isolation, as sets of values.

use std::cell::Cell;

use resil_analysis::{Message, Site};
use resil_ir::InstId;
use resil_ir::opcode::Region as Role;
use rustc_hash::FxHashMap;

use super::{Function, Instruction, Value};

/// The regions throughout one function.
#[derive(Clone, Debug)]
pub struct Regions<'a> {
    function: Function<'a>,
    /// By their numbers in a partition. An actor's state is no value.
    elements: Vec<Option<Value<'a>>>,
    /// In the notation of [`RegionStep::partition`](crate::RegionStep::partition).
    partitions: FxHashMap<InstId, String>,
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
        let elements = found.elements.iter().map(|element| subject(element).map(|raw| function.value(raw))).collect();
        Regions { function, elements, partitions: found.after.into_iter().collect() }
    }

    /// The regions after an instruction. `None` if it is unreachable, or acts on no region.
    pub fn after(&self, instruction: Instruction<'a>) -> Option<Vec<Region<'a>>> {
        let partition = self.partitions.get(&instruction.raw).filter(|_| instruction.function == self.function)?;
        let region = |text: &str| {
            let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse::<usize>().ok());
            Region {
                values: numbers.filter_map(|number| self.elements[number]).collect(),
                is_sent: text.ends_with('}'),
            }
        };
        Some(partition.split_inclusive([')', '}']).map(region).filter(|region| !region.values.is_empty()).collect())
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

/// The value that the description of an element begins with.
fn subject(description: &Message) -> Option<resil_ir::Value> {
    let first = Cell::new(None);
    let text = description.render(&|site| {
        first.set(first.get().or(Some(site)));
        String::new()
    });
    match first.get() {
        Some(Site::Value(value)) if text.starts_with('`') => Some(value),
        _ => None,
    }
}
