//! Which types of the standard library and of Foundation are `Sendable`, by resil's built-in tables.

use std::sync::LazyLock;

use resil_ir::Generics;
use resil_syntax::{parse_declarations, parse_type};
use resil_types::{Module, Types};

use crate::swift::node::Node;

/// These are in modules that have no table. Each guards what it holds.
const LOCKS: [&str; 3] = ["Mutex", "Atomic", "OSAllocatedUnfairLock"];
/// What the standard library's collections and sequences call their generic parameters.
const PARAMETERS: [&str; 6] = ["Element", "Key", "Value", "Wrapped", "Success", "Bound"];

static IMPORTS: LazyLock<Module> = LazyLock::new(|| {
    Module::new(
        ["import Swift", "import _Concurrency", "import Foundation"].into_iter().flat_map(parse_declarations).collect(),
    )
});

pub(super) enum Verdict {
    Always,
    IfArgumentsAre,
    Never,
    Unknown,
}

pub(super) fn verdict(ty: Node<'_>) -> Verdict {
    if LOCKS.contains(&ty.text().split('<').next().unwrap_or_default()) {
        return Verdict::Always;
    }
    match (is_sendable(&with_arguments(ty, "Int")), is_sendable(&with_arguments(ty, "Any"))) {
        (Some(true), Some(true)) => Verdict::Always,
        (Some(true), _) => Verdict::IfArgumentsAre,
        (Some(false), _) => Verdict::Never,
        (None, _) => Verdict::Unknown,
    }
}

pub(super) fn is_sendable_protocol(name: &str) -> bool {
    matches!(name, "Sendable" | "LocalizedError")
        || is_sendable(&format!("any {name}")) == Some(true) && is_protocol(name)
}

/// Whether it is a generic parameter of the library type that an extension around `at` extends.
pub(super) fn is_generic_parameter(name: &str, at: Node<'_>) -> bool {
    PARAMETERS.contains(&name) && at.enclosing_part().is_some() && at.enclosing_type().is_none()
}

pub(super) fn is_protocol(name: &str) -> bool {
    let types = Types::new(&*IMPORTS, Generics::EMPTY);
    let declaration = parse_type(name).and_then(|ty| types.declaration(ty));
    name == "Codable" || declaration.is_some_and(|it| it.kind == resil_ir::decl::DeclKind::Protocol)
}

fn is_sendable(written: &str) -> Option<bool> {
    let types = Types::new(&*IMPORTS, Generics::EMPTY);
    types.sendability(types.canonical_formal(parse_type(written)?)?).as_bool()
}

/// The type, with one type for all its generic arguments.
fn with_arguments(ty: Node<'_>, argument: &str) -> String {
    if ty.is_identifier() {
        return ty.text().to_owned();
    }
    let part = |part: Node<'_>| match part.kind() {
        "type_arguments" => format!("<{}>", vec![argument; part.children_of_kind(",").count() + 1].join(", ")),
        _ => part.text().to_owned(),
    };
    ty.children().map(part).collect()
}
