//! Moves notes to the places in the source that the SIL does not know, and adds those that only the source can give.

use resil_ide::{Location, Note};
use resil_isolation::phrases;

use crate::race::{Race, quoted};
use crate::swift::declarations::declaration_of;
use crate::swift::node::Node;
use crate::swift::variables::{Variable, captures, resolve};

pub(crate) fn in_source(race: &Race<'_>) -> Vec<Note> {
    let mut notes: Vec<Note> = leaves_actor(race).into_iter().collect();
    for note in &race.diagnostic.notes {
        if phrases::NOT_SENDABLE.read(&note.message).is_some() {
            let location =
                blamed_declaration(race).map_or_else(|| note.location.clone(), |it| moved(&note.location, it));
            notes.push(Note { message: note.message.clone(), location });
        } else if let Some(precise) = capture_of_self(race, note) {
            notes.push(precise);
        } else {
            notes.push(note.clone());
        }
        if phrases::IS_CAPTURE.read(&note.message).is_some() {
            notes.extend(may_run_twice(race, note));
        }
    }
    notes
}

fn moved(location: &Location, to: Node<'_>) -> Location {
    Location { source: Some(to.location()), ..location.clone() }
}

fn leaves_actor(race: &Race<'_>) -> Option<Note> {
    let (name, location) = (race.leaves_to()?, &race.diagnostic.location);
    let function = race.nonisolated_callees().first().copied();
    let kind = match function {
        Some(function) if function.has_modifier("@concurrent") => "`@concurrent`",
        _ => "a nonisolated `async` function",
    };
    let message =
        format!("`{name}` is {kind}, so a call to it leaves the caller's actor, which goes on with other work");
    let location = function.and_then(Node::name_token).map_or_else(|| location.clone(), |it| moved(location, it));
    Some(Note { message, location })
}

/// The innermost type, property or generic parameter that the reason names.
fn blamed_declaration<'a>(race: &Race<'a>) -> Option<Node<'a>> {
    let (site, mut owner, mut blamed) = (race.site?, None::<Node<'a>>, None);
    for name in race.blamed_names() {
        if let Some(parameter) = owner.unwrap_or(site).generic_parameter(name) {
            blamed = parameter.child("type_identifier");
        } else if let Some(declaration) = site.type_named(name) {
            (owner, blamed) = (Some(declaration), declaration.name_token());
        } else if let Some(member) = owner.and_then(|owner| owner.member_named(name)) {
            blamed = Some(member);
        }
    }
    blamed
}

/// Points at the first use of `self` in the closure, which is often not written.
fn capture_of_self(race: &Race<'_>, note: &Note) -> Option<Note> {
    let [holder, "`self`"] = phrases::CAPTURES.read(&note.message)? else { return None };
    let closure = race.sources.token_at(&note.location)?.parent().filter(|it| it.is_closure())?;
    let (token, variable) = captures(closure).into_iter().find(|(_, variable)| variable.is_through_self())?;
    let message = match variable {
        Variable::Member(name) => {
            let kind = if declaration_of(name)?.is_function() { "method" } else { "property" };
            format!("{holder} captures `self` to use its {kind} `{}`", name.text())
        }
        _ => note.message.clone(),
    };
    Some(Note { message, location: moved(&note.location, token) })
}

/// Why a capture counts as shared although nothing outside the closure uses it again.
fn may_run_twice(race: &Race<'_>, note: &Note) -> Option<Note> {
    let name = quoted(&note.message).next()?;
    let start = race.closure.or(race.site)?;
    let variable = resolve(name, start).filter(|it| !it.is_through_self())?;
    let closure = start.ancestors().find(|it| it.is_closure()).filter(|it| !it.contains(variable.declared_at()))?;
    if variable.uses().iter().any(|it| it.start() >= closure.end()) {
        return None;
    }
    let message = format!(
        "nothing else uses `{name}` afterwards, but Swift must assume that this closure could run twice, \
         and a second run would use `{name}` again"
    );
    Some(Note { message, location: moved(&note.location, closure) })
}
