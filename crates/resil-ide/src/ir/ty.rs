//! A type, and what the declarations in reach say about it.

use std::fmt;
use std::hash::{Hash, Hasher};

use resil_ir::{Symbol, Ty, TyKind};
use resil_types::Types;

use super::Function;

/// A type as one function sees it. It displays as SIL spells it, without the `$`.
///
/// Two are equal if they are spelled the same, as the types of two values are if they are one type.
#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub(crate) function: Function<'a>,
    pub(crate) raw: Ty,
}

#[derive(Clone, Copy)]
pub(super) struct TypeFacts {
    name: Option<Symbol>,
    is_class: Option<bool>,
    is_trivial: Option<bool>,
    is_copyable: Option<bool>,
    is_sendable: Option<bool>,
}

impl TypeFacts {
    pub(super) fn new(types: &Types<'_>, written: Ty) -> TypeFacts {
        let ty = types.canonical(written).object();
        let declaration = types.declaration(ty);
        let is_class = match ty.kind() {
            TyKind::Named { .. } | TyKind::Opened { .. } | TyKind::Attributed(..) => {
                declaration.map(|it| it.is_class())
            }
            _ => Some(false),
        };
        TypeFacts {
            name: declaration.map(|it| it.path).or(ty.path()),
            is_class,
            is_trivial: types.is_trivial(ty),
            is_copyable: types.is_copyable(ty),
            is_sendable: types.sendability(ty).as_bool(),
        }
    }
}

/// Apart from the first two, these answer for an address as for the type that it points to.
impl<'a> Type<'a> {
    /// Whether it is `*T`.
    pub fn is_address(self) -> bool {
        self.raw.is_address()
    }

    /// `T` for `*T`, and any other type itself.
    pub fn object(self) -> Type<'a> {
        Type { raw: self.raw.object(), ..self }
    }

    /// The dotted name of a struct, class, enum or generic parameter, without generic arguments: `Dictionary.Index`.
    pub fn name(self) -> Option<&'a str> {
        Some(self.facts().name?.as_str())
    }

    /// The generic arguments after its name, or the elements of a tuple.
    pub fn arguments(self) -> impl Iterator<Item = Type<'a>> {
        let arguments = match *self.raw.object().kind() {
            TyKind::Named { args, .. } | TyKind::Builtin { args, .. } | TyKind::Box { args, .. } => args.to_vec(),
            TyKind::Sugar(_, args) => args.to_vec(),
            TyKind::Tuple(elements) => elements.iter().map(|element| element.ty).collect(),
            _ => Vec::new(),
        };
        arguments.into_iter().map(move |raw| Type { raw, ..self })
    }

    /// Whether it is that of a function or a closure.
    pub fn is_function(self) -> bool {
        self.raw.object().as_function().is_some()
    }

    /// Whether it is a class or an actor.
    pub fn is_class(self) -> Option<bool> {
        self.facts().is_class
    }

    /// Whether its values need no retaining or releasing.
    pub fn is_trivial(self) -> Option<bool> {
        self.facts().is_trivial
    }

    /// Whether its values may be copied.
    pub fn is_copyable(self) -> Option<bool> {
        self.facts().is_copyable
    }

    /// Whether it conforms to `Sendable`.
    pub fn is_sendable(self) -> Option<bool> {
        self.facts().is_sendable
    }

    fn facts(self) -> TypeFacts {
        self.function.type_facts(self.raw)
    }
}

impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Type<'_> {}

impl Hash for Type<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.raw.spelling())
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "${self}")
    }
}
