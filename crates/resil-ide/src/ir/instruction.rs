//! An instruction: its opcode, its values, what else it states, and where it is in Swift.

use resil_ir::{Imm, Inst, InstId, Opcode, Symbol, Traits};

use super::{Block, Callees, Function, Type, Value};
use crate::SourceLocation;
use crate::location::source_location;

/// An instruction.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub(super) function: Function<'a>,
    pub(super) raw: InstId,
}

/// Names an instruction of one function, through all the edits of a pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstructionId {
    pub(crate) function: Symbol,
    pub(crate) raw: InstId,
}

/// One of the functions that an instruction's code belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its symbol. The file need not have the function any more.
    pub symbol: String,
    /// The place in it: of the instruction in the innermost frame, and of an inlined call in the others.
    pub location: Option<SourceLocation>,
}

impl<'a> Instruction<'a> {
    pub(crate) fn data(self) -> &'a Inst {
        &self.function.body()[self.raw]
    }

    /// What a pass calls it.
    pub fn id(self) -> InstructionId {
        InstructionId { function: self.function.data.header.name, raw: self.raw }
    }

    /// The function that it is in.
    pub fn function(self) -> Function<'a> {
        self.function
    }

    /// The block that it is in.
    pub fn block(self) -> Block<'a> {
        self.function.block(self.function.body().block_of(self.raw))
    }

    /// The next in its block.
    pub fn next(self) -> Option<Instruction<'a>> {
        self.function.body().next_inst(self.raw).map(|raw| self.function.instruction(raw))
    }

    /// The previous in its block.
    pub fn previous(self) -> Option<Instruction<'a>> {
        self.function.body().previous_inst(self.raw).map(|raw| self.function.instruction(raw))
    }

    /// As SIL spells it: `strong_retain`. A line that could not be read has `<invalid>`.
    pub fn opcode(self) -> &'a str {
        match (self.data().op, self.data().imms.first()) {
            (Opcode::Unknown, Some(Imm::Verbatim(text))) => {
                text.as_str().split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
            }
            (op, _) => op.name(),
        }
    }

    /// In the order of the text, so a callee comes before its arguments. Those that a branch passes come last.
    pub fn operands(self) -> impl Iterator<Item = Value<'a>> {
        self.data().values().map(move |raw| self.function.value(raw))
    }

    /// One of its [operands](Instruction::operands), from 0.
    pub fn operand(self, index: usize) -> Option<Value<'a>> {
        self.data().operand(index).map(|raw| self.function.value(raw))
    }

    /// In order.
    pub fn results(self) -> impl Iterator<Item = Value<'a>> {
        self.function.body().results(self.raw).map(move |raw| self.function.value(raw))
    }

    /// The first result.
    pub fn result(self) -> Option<Value<'a>> {
        self.results().next()
    }

    /// What stands in each pair of square brackets: `take`, `dynamic`.
    pub fn attributes(self) -> impl Iterator<Item = &'a str> {
        self.data().attrs().map(|attr| -> &'a str { attr.text() })
    }

    /// The types that it states for itself, not for its operands: what it allocates, what it casts to, a callee's type.
    pub fn types(self) -> impl Iterator<Item = Type<'a>> {
        self.data().imms.into_iter().filter_map(move |imm| match imm {
            Imm::Type(raw) | Imm::Formal(raw) => Some(Type { function: self.function, raw }),
            _ => None,
        })
    }

    /// The generic arguments in its angle brackets.
    pub fn substitutions(self) -> impl Iterator<Item = Type<'a>> {
        self.data().substitutions().into_iter().map(move |raw| Type { function: self.function, raw })
    }

    /// The function or global that it names, without the `@`.
    pub fn symbol(self) -> Option<&'a str> {
        Some(self.data().symbol()?.as_str())
    }

    /// The fields, cases or methods that it names, without the `#`: `Optional.some!enumelt`.
    pub fn members(self) -> impl Iterator<Item = &'a str> {
        self.data().members().map(|member| -> &'a str { member.text() })
    }

    /// Its integer literal, or the index of an element. `None` also for a literal of more than 64 bits.
    pub fn integer(self) -> Option<i64> {
        self.data().int()
    }

    /// Its string literal, with the escapes as written. For a `builtin`, that is the name.
    pub fn string(self) -> Option<&'a str> {
        Some(self.data().string()?.as_str())
    }

    /// The name of the Swift variable that it declares or describes.
    pub fn variable(self) -> Option<&'a str> {
        Some(self.data().variable()?.name?.as_str())
    }

    /// What it may run. `None` unless it is an `apply`, a `try_apply` or a `begin_apply`.
    pub fn callees(self) -> Option<Callees<'a>> {
        if !self.data().is(Traits::APPLY) {
            return None;
        }
        Some(Callees::new(self.function, self.function.callees_at(self.raw)?))
    }

    /// Whether every path from the entry to `other` goes through this instruction. One dominates itself.
    pub fn dominates(self, other: Instruction<'a>) -> bool {
        if self.block() != other.block() {
            return self.block().dominates(other.block());
        }
        let order = self.function.order();
        order.position(self.raw) <= order.position(other.raw)
    }

    /// Its place in the Swift source of its own function. For inlined code that is the call, and without a `loc` it is
    /// the start of the nearest scope.
    ///
    /// A lint need not ask for this in order to report there, and if it does, it runs again when positions shift.
    pub fn source_location(self) -> Option<SourceLocation> {
        let Function { session, data } = self.function;
        source_location(resil_db::own_position(session.file, data.header.name, self.function.body(), self.raw)?)
    }

    /// The function that its code was written in, then each into which that was inlined.
    pub fn frames(self) -> Vec<Frame> {
        let Function { session, data } = self.function;
        let frames = resil_db::frames(session.file, data.header.name, self.function.body(), self.raw).into_iter();
        frames.map(|it| Frame { symbol: it.function.to_string(), location: it.loc.and_then(source_location) }).collect()
    }
}
