//! Writes random programs that are valid by construction, with and without ownership, and that always end.
//!
//! Statements nest as in a structured language. Between two of them every place is initialized, and every owned value is
//! in [`Generator::values`], so that any statement may leave the function.

mod arithmetic;
mod calls;
mod closures;
mod control;
mod copy_on_write;
mod exclusivity;
mod functions;
mod objects;
mod places;
mod types;
mod values;

use self::functions::Signature;
use self::places::Place;
use self::types::{TYPES, Type};
use self::values::{Hold, Value};
use crate::choices::Choices;

/// What every generated program starts with.
pub const PRELUDE: &str = include_str!("prelude.sil");

const MAX_NESTING: usize = 4;
/// The range from which [`Generator::statement`] chooses, and the start of it in which statements hold no others.
const KINDS: usize = 62;
const FLAT_KINDS: usize = 33;

/// A whole file. Its functions may call earlier ones, and each has a `@test` function that calls it.
pub fn generate(choices: &mut Choices<'_>) -> String {
    let mut text = PRELUDE.to_owned();
    for ty in TYPES {
        text += &format!("\nsil @{} : {}\n", ty.observer(), ty.observer_type());
    }
    let mut signatures = Vec::new();
    for index in 0..2 + choices.below(3) {
        let signature = Signature::random(format!("f{index}"), choices);
        text += &Generator::new(choices, &signatures, &signature).function();
        let test = Signature::entry_point(format!("test{index}"));
        text += &Generator::new(choices, &[], &test).test_of(&signature);
        signatures.push(signature);
    }
    text
}

struct Generator<'g, 'b> {
    choices: &'g mut Choices<'b>,
    callees: &'g [Signature],
    signature: &'g Signature,
    is_ossa: bool,
    text: String,
    /// Counts the names that have been made up. It serves as the clock for [`Value::age`] too.
    names: usize,
    nesting: usize,
    /// How many more statements the function may have.
    budget: usize,
    /// A kind of statement that this function has many of, so that they interact.
    favourite: usize,
    /// What the next instruction may use.
    values: Vec<Value>,
    places: Vec<Place>,
    /// The instructions that end the open scopes if the function is left here, innermost last.
    cleanups: Vec<String>,
    has_thrown: bool,
}

impl<'g, 'b> Generator<'g, 'b> {
    fn new(choices: &'g mut Choices<'b>, callees: &'g [Signature], signature: &'g Signature) -> Self {
        Generator {
            is_ossa: !choices.one_in(3),
            budget: 8 + choices.below(40),
            favourite: choices.below(KINDS),
            choices,
            callees,
            signature,
            text: String::new(),
            names: 0,
            nesting: 0,
            values: Vec::new(),
            places: Vec::new(),
            cleanups: Vec::new(),
            has_thrown: false,
        }
    }
}

impl Generator<'_, '_> {
    fn statements(&mut self) {
        self.nesting += 1;
        for _ in 0..self.choices.below(8) {
            self.statement();
        }
        self.nesting -= 1;
    }

    fn statement(&mut self) {
        if self.budget == 0 {
            return;
        }
        self.budget -= 1;
        let kind = if self.choices.one_in(4) { self.favourite } else { self.choices.below(KINDS) };
        let kind = if self.nesting < MAX_NESTING { kind } else { kind % FLAT_KINDS };
        // The width of a range is the weight of its statement.
        match kind {
            0..7 => {
                for _ in 0..=self.choices.below(4) {
                    self.arithmetic();
                }
            }
            7..10 => self.new_value(),
            10..12 => self.destroy_early(),
            12..14 => self.take_apart(),
            14..25 => self.access(),
            25..28 => self.simple_call(),
            28 => self.read_lazy_global(),
            29 => self.reload_after_alias(),
            30 => self.count_deinits(),
            31 => self.nested_accesses(),
            32 => self.copy_on_write(),
            33..38 => self.stack_slot(),
            38..40 => self.local_box(),
            40..43 => self.heap_place(),
            43..45 => self.borrow(),
            45 => self.borrow_memory(),
            46 => self.guaranteed_phi(),
            47 => self.stack_closure(),
            48 => self.existential(),
            49 => self.coroutine(),
            50..52 => self.call_any(),
            52..54 => self.repeat(),
            54..57 => self.switch_enum(),
            57 => self.switch_enum_in_memory(),
            _ => self.branch(),
        }
    }

    fn any_type(&mut self) -> Type {
        // Mostly one that is in use, so that values meet.
        match self.choices.any(self.values.iter().map(|value| value.ty)) {
            Some(ty) if self.choices.one_in(2) => ty,
            _ => self.choices.pick(&TYPES),
        }
    }

    fn in_ossa(&self, text: &'static str) -> &'static str {
        if self.is_ossa { text } else { "" }
    }

    /// An attribute that only OSSA has, half of the time.
    fn maybe(&mut self, attribute: &'static str) -> &'static str {
        if self.choices.one_in(2) { self.in_ossa(attribute) } else { "" }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, instruction: String) {
        self.text += &format!("  {instruction}\n");
    }

    fn define(&mut self, instruction: String) -> String {
        let name = self.fresh("%");
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn argument(&self, name: &str, ty: Type, hold: Hold) -> String {
        let ownership = if hold == Hold::Owned { "@owned " } else { "@guaranteed " };
        format!("{name} : {}${ty}", if ty.is_trivial() { "" } else { self.in_ossa(ownership) })
    }

    fn label(&mut self, label: &str, arguments: &[String]) {
        self.text += &format!("{}:\n", target(label, arguments));
    }

    /// Starts a block whose arguments are owned, and gives their names.
    fn start(&mut self, label: &str, types: &[Type]) -> Vec<String> {
        let (mut names, mut arguments) = (Vec::new(), Vec::new());
        for &ty in types {
            let name = self.fresh("%");
            arguments.push(self.argument(&name, ty, Hold::Owned));
            names.push(self.keep(name, ty, Hold::Owned));
        }
        self.label(label, &arguments);
        names
    }

    /// Runs `write` in a scope that these instructions end, if the function is left from within it.
    fn if_left(&mut self, ends: &[String], write: impl FnOnce(&mut Self)) {
        let count = self.cleanups.len();
        self.cleanups.extend(ends.iter().rev().cloned());
        write(self);
        self.cleanups.truncate(count);
    }

    /// Runs `write` in a scope that these instructions end on every path. What it borrows is forgotten.
    fn scope(&mut self, ends: &[String], write: impl FnOnce(&mut Self)) {
        let start = self.names;
        self.if_left(ends, write);
        self.values.retain(|value| value.age <= start || value.hold != Hold::Guaranteed || value.ty.is_trivial());
        for end in ends {
            self.line(end.clone());
        }
    }
}

fn target(label: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { label.to_owned() } else { format!("{label}({})", arguments.join(", ")) }
}
