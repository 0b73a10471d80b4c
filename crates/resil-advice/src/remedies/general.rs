//! Advice without edits, for a race whose remedies all take the programmer's judgement.

use crate::fix::Fix;
use crate::race::{Kind, Race};
use crate::swift::node::Node;

pub(super) fn advice(race: &Race<'_>) -> Vec<Fix> {
    let value = race.culprit.map_or("the value".to_owned(), |name| format!("`{name}`"));
    let variable = race.variable();
    let mut advice = Vec::new();
    if variable.is_some_and(|it| it.is_local_var()) && race.closure.is_some() {
        advice.push(format!(
            "have the closure return its result rather than change {value}, or keep {value} in a `Mutex`"
        ));
    }
    if let Some(callee) = race.leaves_to() {
        advice.push(format!("make `{callee}` `nonisolated(nonsending)`, so that it runs on its caller's actor"));
    }
    let class = race.culprit_type().declaration().filter(|it| it.type_keyword() == Some("class"));
    if let Some((class, actor)) = class.zip(race.global_actor()) {
        advice.push(format!("isolate `{}` to `@{actor}`, together with the code that uses it", class.name()));
    }
    if let Some(parameter) = race.parameter() {
        advice.push(format!("declare `{parameter}` as `sending`, if no caller needs it afterwards"));
    }
    let is_sent_in_loop = variable.zip(race.closure.or(race.site)).is_some_and(|(variable, send)| {
        send.ancestors().take_while(|it| !it.contains(variable.declared_at())).any(Node::is_loop)
    });
    advice.push(match race.kind {
        Kind::UseAfterSend | Kind::SendOfIsolated if race.culprit_type().is_function() => {
            format!("mark {value} as `@Sendable`, or as `@MainActor` if it works with that actor's state")
        }
        Kind::UseAfterSend if is_sent_in_loop => {
            format!("make {value} inside the loop, if each round can have its own")
        }
        Kind::UseAfterSend => format!("finish with {value} before it is sent, or send a separate copy"),
        Kind::SendOfIsolated if race.closure.is_some() => {
            format!("capture only the `Sendable` parts of {value} that the closure needs")
        }
        Kind::SendOfIsolated => format!("send a new value that is made from the `Sendable` parts of {value}"),
        Kind::SendingResult => format!("return a new value that is made from the `Sendable` parts of {value}"),
        Kind::InoutSending => {
            format!("move only `Sendable` values into and out of {value}, or give it a new value before the end")
        }
        Kind::NonSendableResult => {
            "return only the `Sendable` parts that the caller needs, or a new value as `sending`".to_owned()
        }
        Kind::Conformance => {
            "require `SendableMetatype` of the generic parameter or the protocol, or make the conformance `nonisolated`"
                .to_owned()
        }
    });
    if let Some(class) = class {
        let name = class.name();
        advice.push(format!(
            "if both sides must share one `{name}`, make it an actor; if each may have a copy, make it a struct"
        ));
    }
    advice.into_iter().map(Fix::advice).collect()
}
