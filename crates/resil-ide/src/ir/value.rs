//! An SSA value, its ownership and its uses.

use resil_analysis::ownership::{UseKind, use_kind};
use resil_ir::{Symbol, ValueDef};

use super::{Block, Function, Instruction, Type};

/// The result of an instruction, the argument of a block, or `undef`.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(super) function: Function<'a>,
    pub(super) raw: resil_ir::Value,
}

/// Names a value of one function, through all the edits of a pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ValueId {
    pub(crate) function: Symbol,
    pub(crate) raw: resil_ir::Value,
}

/// Who keeps a value alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ownership {
    /// Nobody need: it is trivial, an address, or in a function that is not in ownership SSA.
    None,
    /// Nobody does, so it must be copied before it is used.
    Unowned,
    /// It must be consumed once on each path.
    Owned,
    /// Another value does, throughout a borrow scope.
    Guaranteed,
}

/// A value as an operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use<'a> {
    user: Instruction<'a>,
    index: usize,
}

impl<'a> Value<'a> {
    /// What a pass calls it.
    pub fn id(self) -> ValueId {
        ValueId { function: self.function.data.header.name, raw: self.raw }
    }

    /// The function that it is in.
    pub fn function(self) -> Function<'a> {
        self.function
    }

    /// The instruction whose result it is.
    pub fn definition(self) -> Option<Instruction<'a>> {
        let body = self.function.body();
        body.defining_inst(self.raw).filter(|&raw| body.is_attached(raw)).map(|raw| self.function.instruction(raw))
    }

    /// The block whose argument it is.
    pub fn argument_of(self) -> Option<Block<'a>> {
        match self.function.body()[self.raw] {
            ValueDef::Argument { block, .. } => Some(self.function.block(block)),
            _ => None,
        }
    }

    /// Inferred, and spelled as the compiler would print it.
    pub fn ty(self) -> Option<Type<'a>> {
        self.function.values().ty(self.raw).map(|raw| Type { function: self.function, raw })
    }

    /// Inferred.
    pub fn ownership(self) -> Option<Ownership> {
        Some(match self.function.values().ownership(self.raw)? {
            resil_ir::Ownership::None => Ownership::None,
            resil_ir::Ownership::Unowned => Ownership::Unowned,
            resil_ir::Ownership::Owned => Ownership::Owned,
            resil_ir::Ownership::Guaranteed => Ownership::Guaranteed,
        })
    }

    /// In the order of the text.
    pub fn uses(self) -> impl Iterator<Item = Use<'a>> {
        let uses = self.function.use_lists().of(self.function.body(), self.raw);
        uses.map(move |(user, index)| Use { user: self.function.instruction(user), index })
    }
}

impl<'a> Use<'a> {
    /// The instruction that has the operand.
    pub fn user(self) -> Instruction<'a> {
        self.user
    }

    /// Which of its [operands](Instruction::operands) this is.
    pub fn index(self) -> usize {
        self.index
    }

    /// Whether it consumes an owned value, or ends the scope of a borrowed one. Outside ownership SSA, none does.
    pub fn ends_lifetime(self) -> Option<bool> {
        let Instruction { function, raw } = self.user;
        if !function.is_ossa() {
            return Some(false);
        }
        match use_kind(function.body(), function.use_lists(), function.values(), raw, self.index) {
            UseKind::Unknown => None,
            kind => Some(kind.ends_lifetime()),
        }
    }
}
