//! What a finding can point at.

use resil_analysis as analysis;

use super::{Block, Function, Instruction, Value};

/// Something that has a place in the text. Each of these handles converts into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Site<'a> {
    /// Its name.
    Function(Function<'a>),
    /// Its label.
    Block(Block<'a>),
    /// All of it.
    Instruction(Instruction<'a>),
    /// Its name, where it is defined.
    Value(Value<'a>),
}

impl<'a> Site<'a> {
    /// Its function, and the site in that.
    pub(crate) fn parts(self) -> (Function<'a>, analysis::Site) {
        match self {
            Site::Function(function) => (function, analysis::Site::Header),
            Site::Block(block) => (block.function, block.raw.into()),
            Site::Instruction(instruction) => (instruction.function, instruction.raw.into()),
            Site::Value(value) => (value.function, value.raw.into()),
        }
    }

    /// As a finding about `subject` holds it. In another function, only an instruction can be pointed at.
    pub(crate) fn seen_from(self, subject: Function<'a>) -> analysis::Site {
        let (function, site) = self.parts();
        if function == subject {
            return site;
        }
        let first = |block: Block<'a>| block.instructions().next();
        let nearest = match self {
            Site::Function(function) => function.entry().and_then(first),
            Site::Block(block) => first(block),
            Site::Instruction(instruction) => Some(instruction),
            Site::Value(value) => value.definition().or_else(|| first(value.argument_of()?)),
        };
        match nearest {
            Some(instruction) => analysis::Site::Elsewhere(function.data.header.name, instruction.raw),
            None => analysis::Site::Header,
        }
    }
}

macro_rules! sites {
    ($($handle:ident),+) => {$(
        impl<'a> From<$handle<'a>> for Site<'a> {
            fn from(handle: $handle<'a>) -> Site<'a> {
                Site::$handle(handle)
            }
        }
    )+};
}

sites!(Function, Block, Instruction, Value);
