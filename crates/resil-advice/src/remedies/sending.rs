//! Hands a value over for good, with `sending`.
//!
//! ```swift
//! func submit(_ job: sending Job) async     // no caller uses its job afterwards
//! func makeJob() -> sending Job             // the function keeps no part of it
//! ```

use crate::fix::{Change, Fix, listed};
use crate::race::{Kind, Race, quoted};
use crate::sendable::{is_known_not_sendable, is_sendable};
use crate::swift::accesses::{type_of_value, values_in};
use crate::swift::calls::Call;
use crate::swift::declarations::declaration_of;
use crate::swift::node::Node;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, annotation_and_value, captures, resolve};

/// How many variables and callers a value is followed through.
const MAX_DEPTH: usize = 8;

/// The parameters that must become `sending` for a value to belong to nobody.
#[derive(Default)]
struct Handover<'a> {
    parameters: Vec<Node<'a>>,
    /// A function whose result is taken to be `sending`.
    maker: Option<Node<'a>>,
    depth: usize,
}

pub(super) fn sending_parameter(race: &Race<'_>) -> Option<Fix> {
    let send = race.closure.or(race.site).filter(|_| race.kind != Kind::InoutSending)?;
    let mut handover = Handover::default();
    handover.give_up(resolve(race.parameter()?, send)?, send.statement()?)?;
    handover.give_up_all_sent(race)?;
    let names = listed(handover.parameters.iter().map(|it| it.name()));
    Fix::with_changes(format!("no caller needs {names} afterwards: declare that as `sending`"), handover.changes()?)
}

pub(super) fn sending_result(race: &Race<'_>) -> Option<Fix> {
    let site = race.site?;
    let texts = [&race.diagnostic.message].into_iter().chain(race.diagnostic.notes.iter().map(|note| &note.message));
    let mut named = texts
        .flat_map(|text| quoted(text))
        .flat_map(|name| site.functions_named(name.rsplit('.').next().unwrap_or(name)));
    let (function, result) = named.find_map(|function| {
        let result = function.written_type().filter(|&ty| is_known_not_sendable(Type::Written(ty)))?;
        (!function.has_modifier("sending") && !function.has_fixed_signature()).then_some((function, result))
    })?;
    // The body touches nothing from outside that the result could be tied to.
    for (value, variable) in values_in(function.field("body")?) {
        let is_inner =
            !variable.is_through_self() && variable.declared_at().parent().and_then(Node::parent) != Some(function);
        if !is_inner && !is_harmless(value, variable) {
            return None;
        }
    }
    // A closure that is made on an actor belongs to it.
    if function.is_isolated()
        && function
            .descendants()
            .any(|it| it.is_closure() && Call::with_argument(it).is_none_or(|call| call.callee.names_a_type()))
    {
        return None;
    }
    let mut handover = Handover { maker: Some(function), ..Handover::default() };
    if race.kind != Kind::NonSendableResult {
        handover.give_up_all_sent(race)?;
    }
    let mut changes = handover.changes()?;
    changes.push(Change::before(result, "sending "));
    Fix::with_changes(format!("`{}` keeps no part of its result: declare that as `sending`", function.name()), changes)
}

/// Whether using a value connects nothing to it. An actor is `Sendable`, but what its methods return may be its own.
fn is_harmless<'a>(value: Node<'a>, variable: Variable<'a>) -> bool {
    let call = value.called().or_else(|| value.member_access()?.called());
    let returns_state =
        call.is_some_and(|call| call.functions().iter().any(|it| it.is_isolated() && !returns_sendable(*it)));
    is_sendable(type_of_value(value, variable)) && !returns_state
}

fn returns_sendable(function: Node<'_>) -> bool {
    function.has_modifier("sending") || function.written_type().is_none_or(|ty| is_sendable(Type::Written(ty)))
}

impl<'a> Handover<'a> {
    fn changes(&self) -> Option<Vec<Change<'a>>> {
        let mark =
            |parameter: &Node<'a>| Some(Change::before(parameter.child(":")?.later_siblings().next()?, "sending "));
        self.parameters.iter().map(mark).collect()
    }

    fn give_up_all_sent(&mut self, race: &Race<'a>) -> Option<()> {
        // A result is reported at the function's closing brace.
        let last_use =
            race.variable().and_then(|variable| variable.uses().pop()).filter(|_| race.kind == Kind::SendingResult);
        let send = race.closure.or(last_use).or(race.site)?.statement()?;
        let Some(closure) = race.closure else {
            return race.variable().map_or(Some(()), |variable| self.give_up(variable, send));
        };
        for (token, variable) in captures(closure) {
            if variable.is_through_self() {
                if !is_sendable(Type::of_capture(token, variable)) {
                    return None;
                }
            } else if is_known_not_sendable(Type::of_variable(variable)) {
                self.give_up(variable, send)?;
            }
        }
        Some(())
    }

    /// Sees to it that a variable belongs to nobody at a statement, which is its last use.
    fn give_up(&mut self, variable: Variable<'a>, send: Node<'a>) -> Option<()> {
        if variable.is_through_self() || send.may_repeat_after(variable.declared_at()) || self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        for token in variable.uses().into_iter().filter(|&it| !send.contains(it)) {
            let is_constant_part =
                token.member_access().is_some_and(|it| is_sendable(Type::of(it)) && is_constant_member(it));
            if token.start() > send.start() && !is_constant_part {
                return None;
            }
            self.keep_apart(token, variable)?;
        }
        match variable {
            Variable::Parameter(name) => self.take_from_callers(name.parent_of_kind("parameter")?)?,
            _ => self
                .give_up_value(annotation_and_value(variable.declared_at()).1?, variable.declared_at().statement()?)?,
        }
        self.depth -= 1;
        Some(())
    }

    /// Checks that one earlier use of a variable ties it to nothing else.
    fn keep_apart(&self, token: Node<'a>, variable: Variable<'a>) -> Option<()> {
        let path = token.longest_path();
        if is_sendable(Type::of(path)) || token.ancestors().any(|it| it.is("interpolated_expression")) {
            return Some(());
        }
        let statement = token.statement()?;
        let scope = if statement.child("statements").is_some() { path.parent()? } else { statement };
        let is_apart = |(value, other): (Node<'a>, Variable<'a>)| {
            other == variable
                || is_harmless(value, other)
                || !other.is_through_self() && type_of_value(value, other) == Type::Unknown
        };
        let is_handed_on = Call::with_argument(path)
            .is_some_and(|call| call.node.is_awaited() || call.functions().iter().any(|it| it.is_isolated()));
        let is_captured =
            token.ancestors().take_while(|it| !it.contains(variable.declared_at())).any(Node::runs_elsewhere);
        (!is_handed_on && !is_captured && values_in(scope).into_iter().all(is_apart)).then_some(())
    }

    fn take_from_callers(&mut self, parameter: Node<'a>) -> Option<()> {
        if parameter.has_modifier("sending") || self.parameters.contains(&parameter) {
            return Some(());
        }
        let function = parameter.parent().filter(|it| it.is_function() && !it.has_fixed_signature())?;
        let has_only_attributes = parameter.modifiers().all(|it| it.text().starts_with('@'));
        if !has_only_attributes {
            return None;
        }
        self.parameters.push(parameter);
        for call in function.callers()? {
            if let Some(argument) = call.argument_for(function, parameter) {
                self.give_up_value(argument, call.node.statement()?)?;
            }
        }
        Some(())
    }

    /// The same for an expression in a statement.
    fn give_up_value(&mut self, expression: Node<'a>, statement: Node<'a>) -> Option<()> {
        let functions = Call::new(expression.bare()).map(|call| call.functions()).unwrap_or_default();
        if !functions.is_empty() && functions.iter().all(|&it| Some(it) == self.maker || returns_sendable(it)) {
            return Some(());
        }
        if functions.iter().any(|it| it.is_isolated()) || expression.is_closure() && expression.is_isolated() {
            return None;
        }
        for (value, variable) in values_in(expression) {
            let is_own = !variable.is_through_self() && expression.contains(variable.declared_at());
            let is_captured_whole = expression.is_closure() && (variable.is_through_self() || variable.is_local_var());
            if is_captured_whole && !is_own {
                return None;
            }
            if !is_own && !is_harmless(value, variable) {
                self.give_up(variable, statement)?;
            }
        }
        Some(())
    }
}

fn is_constant_member(access: Node<'_>) -> bool {
    let member =
        access.field("target").zip(access.member_token()).and_then(|(base, name)| Type::of(base).member(name.text()));
    let is_of_class = |it: Node<'_>| it.enclosing_type().is_some_and(|owner| owner.type_keyword() == Some("class"));
    member.and_then(declaration_of).is_some_and(|it| it.is_constant() && is_of_class(it))
}
