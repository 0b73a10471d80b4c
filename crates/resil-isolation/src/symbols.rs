//! What kind of Swift declaration a function is. SIL does not say, but its symbol does.

use resil_ir::{FunctionType, Symbol, TyKind, TypeAttrKind};
use resil_types::demangle::{Entity, EntityKind, demangle};

pub(crate) fn entity(symbol: Symbol) -> Option<&'static Entity> {
    demangle(symbol)?.entity.as_ref()
}

/// The entity, if it is of this kind.
pub(crate) fn entity_of(kind: EntityKind, symbol: Symbol) -> Option<&'static Entity> {
    entity(symbol).filter(|entity| entity.kind == kind)
}

/// Whether it is the entry of a class's initializer that allocates the instance.
pub(crate) fn is_allocator(symbol: Symbol, ty: &FunctionType) -> bool {
    // This is asked of every call, so the type goes first: it spares most symbols the demangler.
    let takes_class = ty.params.last().is_some_and(|last| match *last.ty.kind() {
        TyKind::Metatype { repr, .. } => repr.is_none_or(|repr| repr.kind() != TypeAttrKind::Thin),
        _ => false,
    });
    takes_class && entity_of(EntityKind::Initializer, symbol).is_some()
}

/// Whether it is the entry of a class's initializer that is given the instance.
pub(crate) fn is_initializer(symbol: Symbol, ty: &FunctionType) -> bool {
    let takes_instance = ty.params.last().is_some_and(|last| !matches!(last.ty.kind(), TyKind::Metatype { .. }));
    takes_instance && entity_of(EntityKind::Initializer, symbol).is_some()
}

/// Whether it makes the `Bool` for a `true` or `false` in the source.
pub(crate) fn is_boolean_literal(symbol: Symbol) -> bool {
    entity_of(EntityKind::Initializer, symbol).is_some_and(|entity| {
        entity.owners == ["Bool"] && entity.first_label.is_some_and(|label| label == "_builtinBooleanLiteral")
    })
}

/// Whether it is declared with `func`, as a closure is not.
pub(crate) fn is_declared_function(symbol: Symbol) -> bool {
    entity_of(EntityKind::Function, symbol).is_some()
}

/// Whether it is a closure that the compiler writes, such as the one that binds `self` in `let f = object.method`.
pub(crate) fn is_implicit_closure(symbol: Symbol) -> bool {
    let numbered = symbol.strip_suffix('_').map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit()));
    numbered.is_some_and(|rest| rest.ends_with("fu"))
}

/// Whether it holds the top-level code of a script or of `main.swift`.
pub(crate) fn is_top_level_code(symbol: Symbol) -> bool {
    symbol == "main" || symbol == "async_Main"
}

/// Names with dots between.
pub(crate) fn dotted(names: impl IntoIterator<Item = Symbol>) -> String {
    names.into_iter().map(Symbol::as_str).collect::<Vec<_>>().join(".")
}
