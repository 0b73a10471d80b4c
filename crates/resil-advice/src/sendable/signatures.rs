//! Asks more of a generic parameter, a function type or `Any`. All that is passed for it must then live up to that.

use super::{Obstacle, Outcome, Plan, implies_sendable};
use crate::fix::Change;
use crate::swift::accesses::{type_of_value, uses_of_member, values_in};
use crate::swift::calls::Call;
use crate::swift::isolation::{Isolation, MAIN_ACTOR};
use crate::swift::node::Node;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, annotation_and_value, captures};

impl<'a> Plan<'a> {
    /// `path` is `T` or `T.Element`, and `protocol` is `Sendable` or `SendableMetatype`.
    pub(crate) fn require_generic(&mut self, path: &str, at: Node<'a>, protocol: &str) -> Outcome {
        let parameter = at.generic_parameter(path);
        let clauses =
            at.and_ancestors().chain(at.enclosing_type()).flat_map(|it| it.children_of_kind("type_constraints"));
        let constraints = clauses.flat_map(Node::children).flat_map(Node::children);
        let about_it = constraints.filter(|it| it.field("constrained_type").is_some_and(|it| it.text() == path));
        let bounds = about_it.chain(parameter).filter_map(Node::written_type);
        if bounds.flat_map(Node::descendants).any(|it| it.is("type_identifier") && implies_sendable(it)) {
            return Ok(());
        }
        self.begin_edit()?;
        let (owner, change) = match parameter.filter(|it| it.is("type_parameter")) {
            Some(parameter) => {
                let joint = if parameter.written_type().is_some() { " &" } else { ":" };
                (parameter.ancestors().nth(1), Change::after(parameter, format!("{joint} {protocol}")))
            }
            None => {
                let function = at.and_ancestors().find(|it| it.is_function()).ok_or(Obstacle::NotSendable)?;
                (Some(function), where_clause(function, &format!("{path}: {protocol}")).ok_or(Obstacle::NotSendable)?)
            }
        };
        let owner = owner.ok_or(Obstacle::Unknown)?;
        if !self.assume(parameter.unwrap_or(owner)) {
            return Ok(());
        }
        self.add_step(format!("require `{path}` to be `{protocol}`"), [change]);
        if owner.is_function() && owner.has_fixed_signature() {
            return Err(Obstacle::NotSendable);
        }
        if protocol == "Sendable" { self.require_of_users(owner) } else { Ok(()) }
    }

    /// Of all that a generic function or type is used with.
    fn require_of_users(&mut self, owner: Node<'a>) -> Outcome {
        let mut calls = Vec::new();
        if owner.is_function() {
            calls = owner.callers().ok_or(Obstacle::Unknown)?;
        } else {
            for token in owner.sources.mentions(owner.name()).into_iter().filter(|&it| !owner.contains(it)) {
                if let Some(ty) = token.parent_of_kind("user_type") {
                    self.require_parts(ty)?;
                }
                calls.extend(Call::by_name(token));
            }
        }
        let extends_library = owner.enclosing_part().is_some() && owner.enclosing_type().is_none();
        for call in calls {
            let receiver = call.receiver().filter(|_| extends_library);
            for value in call.arguments().into_iter().map(|(_, value)| value).chain(receiver) {
                self.require_of_value(value)?;
            }
        }
        Ok(())
    }

    /// Of all that an expression is made from.
    fn require_of_value(&mut self, expression: Node<'a>) -> Outcome {
        self.require_if_known(Type::of(expression))?;
        for (value, variable) in values_in(expression) {
            self.require_if_known(type_of_value(value, variable))?;
        }
        for call in expression.descendants().filter_map(Call::new) {
            self.require_if_known(Type::of(call.node))?;
        }
        Ok(())
    }

    pub(super) fn replace_any(&mut self, ty: Node<'a>) -> Outcome {
        let text = if ty.parent_of_kind("optional_type").is_some() { "(any Sendable)" } else { "any Sendable" };
        self.narrow(ty, Change::replace(ty, text), |name| format!("let `{name}` hold `any Sendable` rather than `Any`"))
    }

    /// `some Encodable` becomes `some Encodable & Sendable`.
    pub(super) fn add_bound(&mut self, ty: Node<'a>) -> Outcome {
        self.narrow(ty, Change::after(ty, " & Sendable"), |name| format!("require `{name}` to be `Sendable`"))
    }

    fn narrow(&mut self, ty: Node<'a>, change: Change<'a>, step: impl Fn(&str) -> String) -> Outcome {
        self.begin_edit()?;
        if !self.assume(ty) {
            return Ok(());
        }
        let holder = holder_of(ty).ok_or(Obstacle::NotSendable)?;
        self.add_step(step(holder.name()), [change]);
        for value in given_to(holder).ok_or(Obstacle::NotSendable)? {
            self.require_of_value(value)?;
        }
        Ok(())
    }

    pub(super) fn require_function(&mut self, ty: Node<'a>) -> Outcome {
        let siblings = ty.parent().into_iter().flat_map(Node::children);
        let modifiers = siblings.filter(|it| it.kind().ends_with("_modifiers") && it.end() <= ty.start());
        let mut attributes = modifiers.flat_map(Node::descendants).filter(|it| it.is("type_identifier"));
        if attributes.any(|name| name.text() == "Sendable" || name.is_global_actor(name.text())) {
            return Ok(());
        }
        self.begin_edit()?;
        if !self.assume(ty) {
            return Ok(());
        }
        let holder = holder_of(ty).ok_or(Obstacle::NotSendable)?;
        let is_for_main = is_called_only_on_main_actor(holder);
        let attribute = if is_for_main { "@MainActor" } else { "@Sendable" };
        self.add_step(
            format!("mark `{}` as `{attribute}`", holder.name()),
            [Change::before(ty, format!("{attribute} "))],
        );
        for value in given_to(holder).ok_or(Obstacle::NotSendable)? {
            if !value.is_closure() {
                self.require_given_function(value)?;
            } else if !is_for_main || value.isolation() != Isolation::Global(MAIN_ACTOR) {
                self.require_of_captures(value)?;
            }
        }
        Ok(())
    }

    fn require_given_function(&mut self, value: Node<'a>) -> Outcome {
        match value.kind() {
            "nil_literal" | "array_literal" | "dictionary_literal" if !value.text().contains('{') => Ok(()),
            _ => self.require(Type::of(value)),
        }
    }

    /// A `@Sendable` closure runs on no actor, and shares what it captures.
    fn require_of_captures(&mut self, closure: Node<'a>) -> Outcome {
        for (token, variable) in captures(closure) {
            let is_actors = variable.is_through_self() && token.is_isolated() && !token.is_awaited();
            let is_in_own_task =
                token.ancestors().take_while(|&it| it != closure).any(|it| it.global_actor().is_some());
            if variable.is_local_var() || is_actors && !is_in_own_task {
                return Err(Obstacle::NotSendable);
            }
            self.require_if_known(Type::of_capture(token, variable))?;
        }
        Ok(())
    }
}

fn where_clause<'a>(function: Node<'a>, requirement: &str) -> Option<Change<'a>> {
    let before_body = function.children().rfind(|it| !it.is("function_body") && !it.is_comment())?;
    let joint = if before_body.is("type_constraints") { "," } else { " where" };
    Some(Change::after(before_body, format!("{joint} {requirement}")))
}

/// The parameter, variable or alias whose type has `ty` in it, other than in a function type.
fn holder_of(ty: Node<'_>) -> Option<Node<'_>> {
    let is_passed = |it: &Node<'_>| {
        it.is_type() && !it.is("function_type")
            || matches!(it.kind(), "tuple_type_item" | "type_arguments" | "type_annotation")
    };
    let holder = ty.ancestors().find(|it| !is_passed(it))?;
    matches!(holder.kind(), "parameter" | "property_declaration" | "typealias_declaration").then_some(holder)
}

/// The parameters and variables that an alias types, or else the holder itself.
fn through_alias(holder: Node<'_>) -> Option<Vec<Node<'_>>> {
    if !holder.is("typealias_declaration") {
        return Some(vec![holder]);
    }
    let mentions = holder.sources.mentions(holder.name()).into_iter().filter(|&it| !holder.contains(it));
    mentions.map(|token| holder_of(token).filter(|it| !it.is("typealias_declaration"))).collect()
}

fn uses_of(holder: Node<'_>) -> Option<Vec<Node<'_>>> {
    let name = holder.name_token()?;
    Some(match holder.parent()?.kind() {
        _ if holder.is("parameter") => Variable::Parameter(name).uses(),
        "statements" => Variable::Local(name).uses(),
        _ => uses_of_member(holder.enclosing_type()?, name).into_iter().map(|it| it.expression).collect(),
    })
}

fn is_called_only_on_main_actor(holder: Node<'_>) -> bool {
    let holders = through_alias(holder).unwrap_or_default();
    let uses = holders.into_iter().flat_map(|holder| uses_of(holder).unwrap_or_default());
    let calls: Vec<Call<'_>> = uses.filter_map(Node::called).collect();
    !calls.is_empty() && calls.iter().all(|call| call.node.isolation() == Isolation::Global(MAIN_ACTOR))
}

/// The values that a parameter, a variable or an alias is given. `None` if there may be others.
fn given_to(holder: Node<'_>) -> Option<Vec<Node<'_>>> {
    let is_alias = holder.is("typealias_declaration");
    let mut values = Vec::new();
    for holder in through_alias(holder)? {
        if holder.is("parameter") {
            // A requirement and its witnesses change together only if they share an alias.
            let function = holder.parent().filter(|it| is_alias || !it.has_fixed_signature())?;
            values.extend(function.callers()?.iter().filter_map(|call| call.argument_for(function, holder)));
            continue;
        }
        values.extend(annotation_and_value(holder.name_token()?).1);
        for written in uses_of(holder)?.into_iter().filter(|it| it.may_be_written()) {
            let statement = written.statement()?;
            let added = Call::new(statement.bare()).and_then(|call| call.arguments().first().map(|it| it.1));
            values.extend(statement.field("result").or(added));
        }
        if let Some(owner) = holder.enclosing_type().filter(|it| it.type_keyword() == Some("struct")) {
            let calls = owner.sources.mentions(owner.name()).into_iter().filter_map(Call::by_name);
            let is_for_it =
                |&(label, value): &(Option<&str>, Node<'_>)| label.map_or(value.is_closure(), |it| it == holder.name());
            values.extend(calls.flat_map(|call| call.arguments()).filter(is_for_it).map(|(_, value)| value));
        }
    }
    Some(values)
}
