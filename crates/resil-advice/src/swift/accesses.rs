//! What an expression does with a value: reads a part of it, or may change it.

use super::calls::Call;
use super::declarations::declaration_of;
use super::node::Node;
use super::types::Type;
use super::variables::{Variable, references, resolve};

/// How the names of the libraries' mutating methods begin, by Swift's naming rules.
#[rustfmt::skip]
const MUTATING_VERBS: [&str; 25] = [
    "add", "append", "advance", "combine", "form", "insert", "merge", "move", "negate", "next", "partition", "pop",
    "prepend", "remove", "replace", "reserve", "reset", "reverse", "round", "set", "shuffle", "sort", "subtract",
    "swap", "toggle",
];

impl<'a> Node<'a> {
    /// `a.b`, if this is its `a`.
    pub(crate) fn member_access(self) -> Option<Node<'a>> {
        let base = self.parent_of_kind("postfix_expression").unwrap_or(self);
        base.parent_of_kind("navigation_expression").filter(|access| access.field("target") == Some(base))
    }

    /// The call whose callee this is. A subscript is none.
    pub(crate) fn called(self) -> Option<Call<'a>> {
        Call::new(self.parent()?).filter(|call| call.callee == self && !call.is_subscript())
    }

    /// `a.b.c` for the `a` of `a.b.c` or of `a.b.c.run()`.
    pub(crate) fn longest_path(mut self) -> Node<'a> {
        while let Some(access) = self.member_access().filter(|access| access.called().is_none()) {
            self = access;
        }
        self
    }

    /// Whether this expression, or a part of it, is assigned, passed `inout` or given a mutating method.
    pub(crate) fn may_be_written(mut self) -> bool {
        while let Some(parent) = self.parent() {
            match parent.kind() {
                "directly_assignable_expression" => return true,
                "prefix_expression" => return parent.text().starts_with('&'),
                "navigation_expression" if let Some(call) = parent.called() => return is_mutating(&call),
                "navigation_expression" | "postfix_expression" => {}
                "call_expression" if Call::new(parent).is_some_and(|call| call.is_subscript()) => {}
                _ => return false,
            }
            self = parent;
        }
        false
    }
}

fn is_mutating(call: &Call<'_>) -> bool {
    let functions = call.functions();
    if !functions.is_empty() {
        return functions.iter().any(|function| function.has_modifier("mutating"));
    }
    let verb = call.name().split(char::is_uppercase).next().unwrap_or_default();
    MUTATING_VERBS.contains(&verb) || matches!(verb, "update" | "write")
}

/// The values that code takes from variables, each as its longest path. A method that is called without `self.` is one too.
pub(crate) fn values_in(scope: Node<'_>) -> Vec<(Node<'_>, Variable<'_>)> {
    references(scope).into_iter().map(|(token, variable)| (token.longest_path(), variable)).collect()
}

/// The type of one of those.
pub(crate) fn type_of_value<'a>(value: Node<'a>, variable: Variable<'a>) -> Type<'a> {
    match variable {
        Variable::Member(name) if declaration_of(name).is_some_and(Node::is_function) => Type::of_path("self", value),
        _ => Type::of(value),
    }
}

/// An expression that is, or may be, a certain member of a type.
pub(crate) struct MemberUse<'a> {
    pub(crate) expression: Node<'a>,
    /// False if the type of its base is not known.
    pub(crate) is_certain: bool,
}

pub(crate) fn uses_of_member<'a>(owner: Node<'a>, name: Node<'a>) -> Vec<MemberUse<'a>> {
    let mut uses = Vec::new();
    for token in name.sources.mentions(name.text()).into_iter().filter(|&token| token != name) {
        let Some(access) = token.parent_of_kind("navigation_suffix").and_then(Node::parent) else {
            let is_reference = references(token).iter().any(|&(_, variable)| variable == Variable::Member(name));
            let is_static = declaration_of(name).is_some_and(Node::is_static)
                && token.enclosing_type() == Some(owner)
                && resolve(token.text(), token).is_none();
            if is_reference || is_static {
                uses.push(MemberUse { expression: token, is_certain: true });
            }
            continue;
        };
        let base = match access.field("target") {
            Some(base) if base.text() == "Self" => Type::of_path("self", base),
            Some(base) if base.names_a_type() => Type::Named(base),
            Some(base) => Type::of(base),
            None => Type::Unknown,
        };
        if base == Type::Unknown || base.declaration() == Some(owner) {
            uses.push(MemberUse { expression: access, is_certain: base != Type::Unknown });
        }
    }
    uses
}
