//! Guards a class with an actor: makes it one, or puts it on a global one.
//!
//! ```swift
//! final class Tally { ... }              actor Tally { ... }
//! group.addTask { tally.add(1) }         group.addTask { await tally.add(1) }
//! ```
//!
//! Every use from elsewhere must be able to wait, and may pass only `Sendable` values.

use crate::fix::{Change, Fix};
use crate::race::Race;
use crate::sendable::{Plan, is_known_not_sendable, is_sendable};
use crate::swift::accesses::{MemberUse, type_of_value, uses_of_member, values_in};
use crate::swift::calls::Call;
use crate::swift::isolation::{Isolation, MAIN_ACTOR};
use crate::swift::node::Node;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, captures};

pub(super) fn guard_class(race: &Race<'_>) -> Option<Fix> {
    // A class without changing state is better off `Sendable`.
    let class = culprit_class(race).filter(|_| Plan::new().require(race.culprit_type()).is_err())?;
    match race.global_actor() {
        Some(actor) => onto_global_actor(class, actor).or_else(|| into_actor(class)),
        None => into_actor(class).or_else(|| onto_global_actor(class, MAIN_ACTOR)),
    }
}

fn onto_global_actor<'a>(class: Node<'a>, actor: &'a str) -> Option<Fix> {
    let mut changes = Guarded { class, isolation: Isolation::Global(actor) }.awaits()?;
    for name in
        class.inherited_names().into_iter().filter(|name| !matches!(name.text(), "ObservableObject" | "NSObject"))
    {
        let protocol = name.type_named(name.text()).filter(|it| it.type_keyword() == Some("protocol"))?;
        if protocol.members().iter().any(|it| it.is_property() || it.is_function() && !it.is_async()) {
            // Such a conformance can be used only on the actor.
            let mut mentions =
                class.sources.mentions(class.name()).into_iter().filter(|it| it.enclosing_type() != Some(class));
            let is_confined = mentions.all(|it| {
                it.isolation() == Isolation::Global(actor)
                    || it.ancestors().nth(1).is_some_and(|it| it.type_keyword().is_some())
            });
            if !is_confined {
                return None;
            }
            changes.push(Change::before(name, format!("@{actor} ")));
        }
    }
    changes.push(Change::before(class, format!("@{actor} ")));
    Fix::with_changes(format!("isolate `{}` to `@{actor}`, which then guards its state", class.name()), changes)
}

fn into_actor(class: Node<'_>) -> Option<Fix> {
    let is_only_for_classes =
        |member: &Node<'_>| ["class", "required", "convenience"].iter().any(|it| member.has_modifier(it));
    let has_attributes = class.modifiers().any(|it| it.is("attribute"));
    if has_attributes || !class.inherited_names().is_empty() || class.members().iter().any(is_only_for_classes) {
        return None;
    }
    let mut changes = Guarded { class, isolation: Isolation::Instance(class) }.awaits()?;
    changes.extend(class.modifier("final").map(Change::remove));
    changes.push(Change::replace(class.field("declaration_kind")?, "actor"));
    Fix::with_changes(format!("make `{}` an actor, which then guards its state", class.name()), changes)
}

/// The class to blame, if all its users are in the source.
fn culprit_class<'a>(race: &Race<'a>) -> Option<Node<'a>> {
    let class = race.culprit_type().declaration().filter(|it| it.type_keyword() == Some("class"))?;
    let has_deinit = class.members().iter().any(|it| it.is("deinit_declaration"));
    let holds_back = |(token, variable): (Node<'a>, Variable<'a>)| {
        let ty = Type::of_capture(token, variable);
        !matches!(variable, Variable::Local(_)) && ty.declaration() != Some(class) && is_known_not_sendable(ty)
    };
    let has_other_culprit = race.closure.is_some_and(|closure| captures(closure).into_iter().any(holds_back));
    (!class.is_public() && class.heirs().is_empty() && !has_deinit && !has_other_culprit && !class.is_isolated())
        .then_some(class)
}

/// A class as it would be on an actor.
struct Guarded<'a> {
    class: Node<'a>,
    isolation: Isolation<'a>,
}

impl<'a> Guarded<'a> {
    /// The `await`s that its users then need. `None` if one of them cannot wait.
    fn awaits(&self) -> Option<Vec<Change<'a>>> {
        let is_global = matches!(self.isolation, Isolation::Global(_));
        let mut changes = Vec::new();
        for member in self.class.members() {
            if member.is("subscript_declaration") || self.lends_state(member) {
                return None;
            }
            if member.is_static() && !is_global || member.has_modifier("nonisolated") {
                continue;
            }
            let names: Vec<Node<'a>> = match member.kind() {
                "function_declaration" => member.name_token().into_iter().collect(),
                "property_declaration" => member.bound_names().collect(),
                _ => continue,
            };
            for name in names {
                changes.extend(self.awaits_for_member(member, name)?);
            }
        }
        let initializers: Vec<Node<'a>> =
            self.class.members().into_iter().filter(|it| it.is("init_declaration")).collect();
        for call in self.class.sources.mentions(self.class.name()).into_iter().filter_map(Call::by_name) {
            if is_global && self.runs_on_it(&MemberUse { expression: call.node, is_certain: true }) {
                continue;
            }
            if !initializers.iter().all(|&it| self.has_sendable_signature(it)) {
                return None;
            }
            if is_global && !call.node.is_awaited() {
                changes.push(add_await(call.node)?);
            }
        }
        Some(changes)
    }

    /// From outside the actor, a method can only be called and a property only read.
    fn awaits_for_member(&self, member: Node<'a>, name: Node<'a>) -> Option<Vec<Change<'a>>> {
        let ty = || Type::of_variable(Variable::Member(name));
        let mut changes = Vec::new();
        if member.is_constant() && !member.is_static() && is_sendable(ty()) {
            return Some(changes);
        }
        for found in uses_of_member(self.class, name).into_iter().filter(|it| !self.runs_on_it(it)) {
            let can_cross = if member.is_function() {
                self.has_sendable_signature(member) && found.expression.called().is_some()
            } else {
                self.is_shareable(ty()) && !found.expression.may_be_written()
            };
            if !can_cross {
                return None;
            }
            if found.expression.is_awaited() {
                continue;
            }
            if !found.is_certain {
                return None;
            }
            changes.push(add_await(found.expression)?);
        }
        Some(changes)
    }

    fn runs_on_it(&self, found: &MemberUse<'a>) -> bool {
        let expression = found.expression;
        let is_inside = expression.isolation() == Isolation::Unspecified(Some(self.class));
        if let Isolation::Global(_) = self.isolation {
            return is_inside || expression.isolation() == self.isolation;
        }
        // A task is on its actor only if it holds `self` strongly.
        let is_weak = |it: Node<'a>| it.child("capture_list").is_some_and(|list| list.text().contains("weak self"));
        let is_of_self = expression.field("target").is_none_or(|base| base.is("self_expression"));
        let is_static = expression.ancestors().any(Node::is_static);
        is_inside && is_of_self && !is_static && !expression.ancestors().any(is_weak)
    }

    fn is_shareable(&self, ty: Type<'a>) -> bool {
        ty.declaration() == Some(self.class) || is_sendable(ty)
    }

    fn has_sendable_signature(&self, function: Node<'a>) -> bool {
        let types = function.parameters().chain([function]).filter_map(Node::written_type);
        !function.parameters().any(|it| it.has_modifier("inout"))
            && types.into_iter().all(|ty| self.is_shareable(Type::Written(ty)))
    }

    /// Whether a member passes what would be the actor's to an `async` function or a task, which would then be a race.
    fn lends_state(&self, member: Node<'a>) -> bool {
        let is_state = |(value, variable): (Node<'a>, Variable<'a>)| {
            let ty = type_of_value(value, variable);
            let stays = value.isolation() == self.isolation || ty.declaration() == Some(self.class);
            !matches!(variable, Variable::Local(_)) && !stays && is_known_not_sendable(ty)
        };
        let leaves = |it: &Node<'a>| {
            it.is("await_expression") || it.runs_elsewhere() && it.isolation() == Isolation::Unspecified(None)
        };
        // A closure that is written on an actor belongs to it too.
        let sends_closure = |call: Call<'a>| {
            call.node.is_awaited()
                && call.arguments().iter().any(|(_, value)| value.is_closure())
                && !call.functions().is_empty()
        };
        member.descendants().filter(leaves).any(|it| values_in(it).into_iter().any(is_state))
            || member.descendants().filter_map(Call::new).any(sends_closure)
    }
}

/// Swift wants `await` to the left of all operators, and has no place for it to the right of a lazy one.
fn add_await(mut expression: Node<'_>) -> Option<Change<'_>> {
    while let Some(parent) = expression.parent().filter(|it| it.kind().ends_with("_expression")) {
        match parent.kind() {
            "try_expression" | "tuple_expression" | "interpolated_expression" => break,
            "conjunction_expression" | "disjunction_expression" | "nil_coalescing_expression"
                if parent.start() < expression.start() =>
            {
                return None;
            }
            _ => expression = parent,
        }
    }
    let is_deferred = expression
        .ancestors()
        .filter_map(Call::new)
        .any(|call| matches!(call.name(), "defer" | "assert" | "precondition"));
    (expression.can_suspend() && !is_deferred && !expression.text().starts_with("try"))
        .then(|| Change::before(expression, "await "))
}
