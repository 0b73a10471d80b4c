//! Puts the last use of a value before its send.
//!
//! ```swift
//! await archive.file(bill)         let total = bill.total
//! print(bill.total)                await archive.file(bill)
//!                                  print(total)
//! ```

use crate::fix::{Change, Fix, listed};
use crate::race::{Kind, Race};
use crate::sendable::is_sendable;
use crate::swift::accesses::uses_of_member;
use crate::swift::calls::Call;
use crate::swift::declarations::declaration_of;
use crate::swift::node::Node;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, references, resolve};

struct Send<'a> {
    variable: Variable<'a>,
    name: &'a str,
    statement: Node<'a>,
    /// The statement before which a new variable is in scope for all later uses. It is the send, or begins with it.
    start: Node<'a>,
    later_uses: Vec<Node<'a>>,
}

impl<'a> Send<'a> {
    fn of(race: &Race<'a>) -> Option<Send<'a>> {
        let variable = race.variable().filter(|it| race.kind == Kind::UseAfterSend && !it.is_through_self())?;
        let (name, statement) = (race.culprit?, race.closure.or(race.site)?.statement()?);
        let later_uses: Vec<Node<'a>> =
            variable.uses().into_iter().filter(|it| it.start() >= statement.end()).collect();
        let reaches_all =
            |it: &Node<'a>| it.parent().is_some_and(|block| later_uses.iter().all(|&it| block.contains(it)));
        let start =
            statement.and_ancestors().filter(|it| it.parent_of_kind("statements").is_some()).find(reaches_all)?;
        let is_first = start == statement
            || start.is("do_statement")
                && statement.parent()?.children().next() == Some(statement)
                && statement.parent()?.parent() == Some(start);
        // Each use that the notes point at must be among them, or it is of something else in the region.
        let is_listed = |at: Node<'a>| later_uses.iter().any(|it| it.statement() == at.statement());
        let pointed_at = race.diagnostic.notes.iter().filter_map(|note| race.sources.token_at(&note.location));
        let mut pointed_later =
            pointed_at.filter(|at| start.parent().is_some_and(|it| it.contains(*at)) && at.start() >= statement.end());
        let is_simple = is_first && !statement.may_repeat_after(variable.declared_at()) && pointed_later.all(is_listed);
        (is_simple && !later_uses.is_empty()).then_some(Send { variable, name, statement, start, later_uses })
    }
}

pub(super) fn read_before_send(race: &Race<'_>) -> Option<Fix> {
    let Send { variable, name: whole, statement, start, later_uses } = Send::of(race)?;
    let class = Type::of_variable(variable).declaration()?;
    let (mut names, mut changes) = (Vec::new(), Vec::new());
    for token in later_uses {
        let access = token.member_access().filter(|it| !it.may_be_written() && !it.text().contains('?'))?;
        let read = match access.called() {
            Some(call) if call.arguments().is_empty() && !call.node.is_awaited() => call.node,
            Some(_) => return None,
            None => access,
        };
        let member = access.member_token()?.text();
        if !is_sendable(Type::of(read)) || may_change_once_sent(class, class.member_named(member)?, statement) {
            return None;
        }
        let longer = format!("{whole}{}", capitalized(member));
        let name = [member.to_owned(), longer].into_iter().find(|name| is_free(name, start))?;
        if !names.contains(&member) {
            names.push(member);
            changes.push(Change::line_before(start, &format!("let {name} = {}", read.text())));
        }
        changes.push(Change::replace(read, name));
    }
    Fix::with_changes(format!("read {} before `{whole}` is sent", listed(names)), changes)
}

fn capitalized(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Whether a new variable of this name, declared before a statement, would neither clash with nor hide another.
pub(super) fn is_free(name: &str, statement: Node<'_>) -> bool {
    let mut around = statement.parent().into_iter().flat_map(Node::descendants);
    let is_label =
        |it: Node<'_>| it.parent().is_some_and(|it| matches!(it.kind(), "navigation_suffix" | "value_argument_label"));
    resolve(name, statement).is_none() && !around.any(|it| it.is_identifier() && it.text() == name && !is_label(it))
}

/// Whether a member could give another value after the send, or does more than give one.
fn may_change_once_sent<'a>(class: Node<'a>, member: Node<'a>, send: Node<'a>) -> bool {
    let (mut members, mut done) = (vec![member], 0);
    while let Some(&member) = members.get(done) {
        done += 1;
        let Some(declaration) = declaration_of(member) else { return true };
        if declaration.is_stored_property() {
            let mut writes =
                uses_of_member(class, member).into_iter().map(|it| it.expression).filter(|it| it.may_be_written());
            if writes.any(|write| may_run_once_sent(write, send)) {
                return true;
            }
            continue;
        }
        let is_effect = |it: Node<'a>| it.is("throws") || Call::new(it).is_some_and(|call| call.name() == "print");
        if declaration.descendants().any(is_effect) {
            return true;
        }
        for (token, variable) in references(declaration) {
            let name = match variable {
                Variable::Member(name) => Some(name),
                Variable::This(_) => token.member_access().and_then(|it| class.member_named(it.member_token()?.text())),
                _ => continue,
            };
            let Some(name) = name else { return true };
            if token.may_be_written() {
                return true;
            }
            if !members.contains(&name) {
                members.push(name);
            }
        }
    }
    false
}

/// Whether the statement that sends may lead to this code, going by the names of the functions in between.
fn may_run_once_sent<'a>(code: Node<'a>, send: Node<'a>) -> bool {
    let (mut reached, mut done) = (vec![send], 0);
    while let Some(&caller) = reached.get(done) {
        done += 1;
        if caller.contains(code) {
            return true;
        }
        for function in caller.descendants().filter_map(Call::new).flat_map(|call| call.functions()) {
            if !reached.contains(&function) {
                reached.push(function);
            }
        }
    }
    false
}

/// Moves the send past the assignments that follow it, which the receiver could have seen anyway.
pub(super) fn send_last(race: &Race<'_>) -> Option<Fix> {
    let Send { name, statement, later_uses, .. } = Send::of(race).filter(|send| send.start == send.statement)?;
    let last_use = *later_uses.last()?;
    let following: Vec<Node<'_>> = statement.later_siblings().take_while(|it| it.start() <= last_use.start()).collect();
    // A receiver that is awaited has finished with the old values.
    let call = Call::new(statement).filter(|call| !call.node.is_awaited())?;
    let involved: Vec<Variable<'_>> = references(call.callee).into_iter().map(|(_, variable)| variable).collect();
    let is_movable = |next: &Node<'_>| {
        let sets_it = next.is("assignment") && next.text().strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
        let mutates_it =
            Call::new(*next).is_some() && later_uses.iter().any(|it| it.start() == next.start() && it.may_be_written());
        let may_leave = next.descendants().any(|it| matches!(it.kind(), "await" | "try"));
        (sets_it || mutates_it) && !may_leave && references(*next).iter().all(|(_, it)| !involved.contains(it))
    };
    let (first, last) = (*following.first()?, *following.last()?);
    let is_trailed_by_comment =
        last.later_siblings().next().is_some_and(|it| it.is_comment() && it.line_break().is_none());
    if !following.iter().all(is_movable) || is_trailed_by_comment {
        return None;
    }
    let changes = vec![
        Change::new(statement.file, statement.start()..first.start(), ""),
        Change::after(last, format!("{}{}", statement.line_break()?, statement.text())),
    ];
    Fix::with_changes(format!("finish with `{name}` first, and send it last"), changes)
}
