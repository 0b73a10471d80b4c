//! The Swift declarations that stand between SIL items, and in `.swiftinterface` files.

use crate::intern::{List, Symbol};
use crate::ty::{GenericLevel, Ty};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decl {
    pub kind: DeclKind,
    /// For an extension or an import, the dotted name of what is extended or imported.
    pub name: Symbol,
    pub modifiers: Modifiers,
    /// Its own generic parameters, and its `where` clause.
    pub generics: GenericLevel,
    pub inherits: List<Ty>,
    /// A variable's type, a case's payload, a function's type, what an alias stands for, an associated type's
    /// default, or the type that an extension names.
    pub ty: Option<Ty>,
    pub members: Vec<Decl>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeclKind {
    Import,
    Struct,
    Class,
    Actor,
    Enum,
    Protocol,
    Extension,
    TypeAlias,
    AssociatedType,
    Case,
    Variable {
        mutable: bool,
        stored: bool,
    },
    /// A function, initializer or subscript.
    Function,
    Deinit,
    /// A member that could not be parsed.
    Unreadable,
    /// An operator, precedence group or macro.
    Other,
}

impl DeclKind {
    pub fn is_nominal(self) -> bool {
        matches!(self, DeclKind::Struct | DeclKind::Class | DeclKind::Actor | DeclKind::Enum | DeclKind::Protocol)
    }
}

/// Attributes and modifiers as written: `@available(*, unavailable)`, `nonisolated(unsafe)`, `final`.
pub type Modifiers = List<Symbol>;

impl Modifiers {
    /// Whether this attribute or modifier is there, with or without arguments.
    pub fn has(self, modifier: &str) -> bool {
        self.iter().any(|own| own.strip_prefix(modifier).is_some_and(|rest| rest.is_empty() || rest.starts_with('(')))
    }

    pub fn is_static(self) -> bool {
        self.has("static") || self.has("class")
    }

    /// Whether other files cannot see it.
    pub fn is_private(self) -> bool {
        self.iter().any(|own| *own == "private" || *own == "fileprivate")
    }

    pub fn is_unavailable(self) -> bool {
        self.iter().any(|own| own.starts_with("@available(*") && own.contains("unavailable"))
    }
}
