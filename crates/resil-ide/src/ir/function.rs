//! A function, with or without a body.

use std::fmt;
use std::hash::{Hash, Hasher};

use resil_ir::Linkage;
use resil_syntax::SourceMap;
use resil_types::demangle::{demangle, short_name};

use super::session::{FunctionData, Session};
use super::{Block, Call, Instruction, Type, Value};

/// A function. Two are equal if their symbols are, and one displays as SIL, without `loc`s.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub(crate) session: &'a Session<'a>,
    pub(crate) data: &'a FunctionData,
}

impl<'a> Function<'a> {
    /// Without the `@`.
    pub fn symbol(self) -> &'a str {
        self.data.header.name.as_str()
    }

    /// Its demangled name, such as `Store.add(Item)`. A symbol that is not Swift's is its own name.
    pub fn name(self) -> String {
        short_name(self.symbol()).unwrap_or_else(|| self.symbol().to_owned())
    }

    /// The Swift module that its symbol names.
    pub fn swift_module(self) -> Option<&'a str> {
        Some(demangle(self.data.header.name)?.module?.as_str())
    }

    /// Such as `public`, `hidden`, `private` or `public_external`.
    pub fn linkage(self) -> &'a str {
        let unstated = if self.data.header.has_body { Linkage::Public } else { Linkage::PublicExternal };
        self.data.header.linkage.unwrap_or(unstated).keyword()
    }

    /// What stands in each pair of square brackets: `ossa`, `_semantics "array.count"`.
    pub fn attributes(self) -> impl Iterator<Item = &'a str> {
        self.data.header.attrs.into_iter().map(|attr| -> &'a str { attr.text() })
    }

    /// Its lowered function type.
    pub fn ty(self) -> Type<'a> {
        Type { function: self, raw: self.data.header.ty }
    }

    /// Whether its values have [ownership](Value::ownership).
    pub fn is_ossa(self) -> bool {
        self.data.header.is_ossa()
    }

    /// Whether its code is known, from this file or from [elsewhere](Function::is_imported).
    pub fn has_body(self) -> bool {
        self.data.header.has_body || self.try_body().is_some()
    }

    /// Whether what is known of it comes from another file of the module, or from an import.
    pub fn is_imported(self) -> bool {
        self.code().is_some_and(|code| code.is_imported)
    }

    /// `None` without a body.
    pub fn entry(self) -> Option<Block<'a>> {
        self.blocks().next()
    }

    /// The arguments of the entry block: indirect results, then parameters.
    pub fn arguments(self) -> impl Iterator<Item = Value<'a>> {
        self.entry().into_iter().flat_map(Block::arguments)
    }

    /// In the order of the text.
    pub fn blocks(self) -> impl Iterator<Item = Block<'a>> {
        self.try_body().into_iter().flat_map(|body| body.blocks()).map(move |raw| self.block(raw))
    }

    /// In the order of the text.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'a>> {
        self.try_body().into_iter().flat_map(|body| body.insts()).map(move |raw| self.instruction(raw))
    }

    /// Each known function that it calls or hands on, once for each place, in the order of the text.
    ///
    /// [`Instruction::callees`] says whether a call may reach others.
    pub fn calls(self) -> impl Iterator<Item = Call<'a>> {
        self.links().iter().filter_map(move |&link| Call::new(self, link))
    }

    pub(crate) fn block(self, raw: resil_ir::BlockId) -> Block<'a> {
        Block { function: self, raw }
    }

    pub(crate) fn instruction(self, raw: resil_ir::InstId) -> Instruction<'a> {
        Instruction { function: self, raw }
    }

    pub(super) fn value(self, raw: resil_ir::Value) -> Value<'a> {
        Value { function: self, raw }
    }
}

impl PartialEq for Function<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.data.header.name == other.data.header.name
    }
}

impl Eq for Function<'_> {}

impl Hash for Function<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.data.header.name.hash(state);
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "@{}", self.symbol())
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let declaration = resil_ir::Function { header: self.data.header, body: None, has_errors: false };
        let function = self.code().map_or(&declaration, |code| &*code.function);
        let mut text = String::new();
        resil_syntax::print_function(&mut text, function, &SourceMap::default(), None);
        formatter.write_str(&text)
    }
}
