//! Lets a closure capture only what it reads.
//!
//! ```swift
//! Task { await log.record(step) }                   // captures `self`
//! Task { [log, step] in await log.record(step) }
//! ```
//!
//! A `var` is then read when the closure is made, which is one of the moments at which the race could have read it.

use crate::fix::{Change, Fix, listed};
use crate::race::Race;
use crate::sendable::{is_known_not_sendable, is_sendable};
use crate::swift::declarations::declaration_of;
use crate::swift::node::Node;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, captures, references, resolve};

pub(super) fn capture_parts(race: &Race<'_>) -> Option<Fix> {
    let (culprit, whole) = (race.variable()?, race.culprit?);
    // The value of an `async let` is a closure too, with no place for a capture list.
    let is_async_let = |it: &Node<'_>| it.is_property() && it.is_async();
    let closure = race.closure.or_else(|| race.site?.statement().filter(is_async_let))?;
    let uses = culprit.uses_in(closure);
    let others: Vec<_> = captures(closure).into_iter().filter(|(token, _)| !uses.contains(token)).collect();
    let holds_it_back = |&(token, variable): &(Node<'_>, Variable<'_>)| {
        !matches!(variable, Variable::Local(_)) && is_known_not_sendable(Type::of_capture(token, variable))
    };
    if others.iter().any(holds_it_back) || uses.iter().any(|token| token.parent_of_kind("capture_list_item").is_some())
    {
        return None;
    }
    if culprit.is_local_var() && is_sendable(Type::of_variable(culprit)) {
        if uses.iter().any(|&token| token.may_be_written() || !is_read_at_once(token, closure)) {
            return None;
        }
        let message = format!("the closure only reads `{whole}`: capture its value");
        return Fix::with_changes(message, vec![capture_list(closure, whole)?]);
    }
    capture_properties(closure, culprit, whole, uses)
}

/// Captures the properties that `uses` read, in place of `culprit`, whose name is `whole`.
fn capture_properties<'a>(closure: Node<'a>, culprit: Variable<'a>, whole: &str, uses: Vec<Node<'a>>) -> Option<Fix> {
    if uses.is_empty() {
        return None;
    }
    let (mut names, mut changes) = (Vec::new(), Vec::new());
    for token in uses {
        let is_implicit = culprit.is_through_self() && !token.is("self_expression");
        let read = if is_implicit { token } else { token.member_access()? };
        let name = read.member_token().unwrap_or(token).text();
        let member = Type::of_variable(culprit).member(name)?;
        let property = declaration_of(member)
            .filter(|it| it.is_stored_property() && it.modifiers().all(|it| it.is("visibility_modifier")))?;
        let is_steady = property.is_constant() || !read.may_be_written() && is_read_at_once(read, closure);
        let is_taken = closure.descendants().any(|it| it.text() == name && is_other_variable(it, member));
        if !is_steady
            || is_taken
            || !is_sendable(Type::of_variable(Variable::Member(member)))
            || read.text().contains('?')
        {
            return None;
        }
        if !is_implicit {
            changes.push(Change::replace(read, name));
        }
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if closure.is_closure() {
        let item = |&name: &&str| match resolve(name, closure) {
            Some(Variable::Member(_)) if whole == "self" && !closure.ancestors().any(Node::is_closure) => {
                name.to_owned()
            }
            _ => format!("{name} = {whole}.{name}"),
        };
        changes.push(capture_list(closure, &names.iter().map(item).collect::<Vec<_>>().join(", "))?);
    } else {
        for name in &names {
            if !super::order::is_free(name, closure) {
                return None;
            }
            changes.push(Change::line_before(closure, &format!("let {name} = {whole}.{name}")));
        }
    }
    let message = format!("capture only {}, not all of `{whole}`", listed(names.iter().copied()));
    Fix::with_changes(message, changes)
}

fn is_other_variable<'a>(token: Node<'a>, member: Node<'a>) -> bool {
    let is_declared =
        token.is_identifier() && token.parent().is_some_and(|it| matches!(it.kind(), "pattern" | "lambda_parameter"));
    is_declared || references(token).iter().any(|(_, variable)| variable.declared_at() != member)
}

/// Code that waits first, or reads in a loop, may count on seeing a later value.
fn is_read_at_once<'a>(read: Node<'a>, closure: Node<'a>) -> bool {
    let has_waited = closure.descendants().any(|it| it.is("await_expression") && it.end() <= read.start());
    !has_waited && !read.ancestors().take_while(|&it| it != closure).any(|it| it.is("while_statement"))
}

fn capture_list<'a>(closure: Node<'a>, items: &str) -> Option<Change<'a>> {
    if let Some(list) = closure.child("capture_list") {
        return Some(Change::after(list.child("[")?, format!("{items}, ")));
    }
    let before = closure.children().rfind(|it| it.is("attribute")).or_else(|| closure.child("{"))?;
    let keyword = if closure.child("in").is_some() { "" } else { " in" };
    Some(Change::after(before, format!(" [{items}]{keyword}")))
}
