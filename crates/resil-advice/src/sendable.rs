//! Whether a type is `Sendable`, and what it takes to make it so.
//!
//! A type may need several edits: `struct Request { let host: Host }` becomes `Sendable` when `Host` does, and a
//! protocol only when all that conform to it do.

mod library;
mod nominal;
mod signatures;

use crate::fix::{Change, Fix};
use crate::swift::node::Node;
use crate::swift::types::Type;

/// How many types may be in question at once.
const MAX_DEPTH: usize = 32;

/// Why a type cannot be made `Sendable`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Obstacle {
    NotSendable,
    /// The source does not say.
    Unknown,
}

pub(crate) type Outcome = Result<(), Obstacle>;

pub(crate) fn is_sendable(ty: Type<'_>) -> bool {
    Plan::without_edits().require(ty).is_ok()
}

pub(crate) fn is_known_not_sendable(ty: Type<'_>) -> bool {
    Plan::without_edits().require(ty) == Err(Obstacle::NotSendable)
}

/// Whether `path` is a generic parameter at a place, or an associated type of one.
pub(crate) fn is_generic(path: &str, at: Node<'_>) -> bool {
    let root = path.split('.').next().unwrap_or(path);
    at.generic_parameter(root).is_some() || library::is_generic_parameter(root, at) && at.type_named(root).is_none()
}

/// The edits that make some types `Sendable`.
pub(crate) struct Plan<'a> {
    may_edit: bool,
    /// What is taken to be `Sendable`, since the plan sees to it.
    assumed: Vec<Node<'a>>,
    depth: usize,
    steps: Vec<String>,
    changes: Vec<Change<'a>>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new() -> Plan<'a> {
        Plan { may_edit: true, assumed: Vec::new(), depth: 0, steps: Vec::new(), changes: Vec::new() }
    }

    fn without_edits() -> Plan<'a> {
        Plan { may_edit: false, ..Plan::new() }
    }

    pub(crate) fn into_fix(self) -> Option<Fix> {
        Fix::with_changes(self.steps.join("; "), self.changes)
    }

    pub(crate) fn require(&mut self, ty: Type<'a>) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(Obstacle::Unknown);
        }
        self.depth += 1;
        let outcome = match ty {
            Type::Written(ty) => self.require_written(ty),
            Type::Named(name) => self.require_path(&[name], name),
            Type::Generic(path, at) => self.require_generic(path, at, "Sendable"),
            Type::Plain => Ok(()),
            Type::Unknown => Err(Obstacle::Unknown),
        };
        self.depth -= 1;
        outcome
    }

    /// For a value that only might matter. Most whose type is not known are numbers and strings.
    pub(crate) fn require_if_known(&mut self, ty: Type<'a>) -> Outcome {
        if is_known_not_sendable(ty) { self.require(ty) } else { Ok(()) }
    }

    /// Says whether `subject` is new to the plan.
    fn assume(&mut self, subject: Node<'a>) -> bool {
        let is_new = !self.assumed.contains(&subject);
        if is_new {
            self.assumed.push(subject);
        }
        is_new
    }

    fn begin_edit(&self) -> Outcome {
        if self.may_edit { Ok(()) } else { Err(Obstacle::NotSendable) }
    }

    fn add_step(&mut self, step: String, changes: impl IntoIterator<Item = Change<'a>>) {
        self.steps.push(step);
        self.changes.extend(changes);
    }

    fn require_written(&mut self, ty: Node<'a>) -> Outcome {
        match ty.kind() {
            "metatype" => Ok(()),
            "function_type" => self.require_function(ty),
            "existential_type" | "opaque_type" | "protocol_composition_type" => self.require_bounds(ty),
            "user_type" => self.require_path(&ty.children_of_kind("type_identifier").collect::<Vec<_>>(), ty),
            _ => self.require_parts(ty),
        }
    }

    /// The elements of a tuple, an array or an optional, or generic arguments.
    fn require_parts(&mut self, whole: Node<'a>) -> Outcome {
        for part in
            whole.children().filter(|it| it.is_type() || matches!(it.kind(), "tuple_type_item" | "type_arguments"))
        {
            self.require(Type::Written(part))?;
        }
        Ok(())
    }

    /// `names` are the dotted names in `ty`.
    fn require_path(&mut self, names: &[Node<'a>], ty: Node<'a>) -> Outcome {
        let (Some(first), Some(last)) = (names.first(), names.last()) else { return Err(Obstacle::Unknown) };
        if last.text() == "Type" {
            return Ok(());
        }
        if first.text() == "Any" && ty.is_type() {
            return self.replace_any(ty);
        }
        if is_generic(ty.text(), ty) {
            return self.require_generic(ty.text(), ty, "Sendable");
        }
        if let Some(declaration) = ty.type_named(last.text()) {
            return self.require_declared(declaration, ty);
        }
        match library::verdict(ty) {
            library::Verdict::Always => Ok(()),
            library::Verdict::IfArgumentsAre => self.require_parts(ty),
            library::Verdict::Never => Err(Obstacle::NotSendable),
            library::Verdict::Unknown => Err(Obstacle::Unknown),
        }
    }

    /// `any P`, `some P` or `P & Q`.
    fn require_bounds(&mut self, ty: Node<'a>) -> Outcome {
        let names = || ty.descendants().filter(|it| it.is("type_identifier"));
        if names().any(implies_sendable) {
            return Ok(());
        }
        self.begin_edit()?;
        match names().find_map(|name| name.type_named(name.text())) {
            Some(protocol) if !ty.is("opaque_type") => self.require_declared(protocol, ty),
            _ => self.add_bound(ty),
        }
    }
}

/// Whether all that conforms to, or inherits from, the type of this name is `Sendable`.
fn implies_sendable(name: Node<'_>) -> bool {
    let Some(declaration) = name.type_named(name.text()) else { return library::is_sendable_protocol(name.text()) };
    let inherited = declaration.and_supertypes().into_iter().flat_map(Node::inherited_names);
    let aliased = declaration.written_type().into_iter().flat_map(Node::descendants).filter(|it| it.is_identifier());
    inherited.chain(aliased).any(|name| library::is_sendable_protocol(name.text()))
}
