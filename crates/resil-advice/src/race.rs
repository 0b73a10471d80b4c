//! What a diagnostic says of a race, tied to the Swift source.

use resil_ide::Diagnostic;
use resil_isolation::phrases::{self, Phrase};

use crate::sendable::is_generic;
use crate::swift::calls::Call;
use crate::swift::isolation::MAIN_ACTOR;
use crate::swift::node::Node;
use crate::swift::sources::Sources;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, resolve};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    UseAfterSend,
    SendOfIsolated,
    SendingResult,
    InoutSending,
    NonSendableResult,
    Conformance,
}

impl Kind {
    fn of(diagnostic: &Diagnostic) -> Option<Kind> {
        Some(match diagnostic.code {
            "use-after-send" => Kind::UseAfterSend,
            "send-of-isolated" => Kind::SendOfIsolated,
            "isolated-sending-result" => Kind::SendingResult,
            "isolated-inout-sending" => Kind::InoutSending,
            "non-sendable-result" => Kind::NonSendableResult,
            "isolated-conformance" => Kind::Conformance,
            _ => return None,
        })
    }
}

pub fn is_race(diagnostic: &Diagnostic) -> bool {
    Kind::of(diagnostic).is_some()
}

pub(crate) struct Race<'a> {
    pub(crate) diagnostic: &'a Diagnostic,
    pub(crate) sources: &'a Sources,
    pub(crate) kind: Kind,
    /// The token at which it is reported, if the source is at hand.
    pub(crate) site: Option<Node<'a>>,
    /// The value that is not safe to share, such as `self.cache`.
    pub(crate) culprit: Option<&'a str>,
    /// Why its type is not `Sendable`.
    pub(crate) reason: &'a str,
    /// The closure that takes it elsewhere.
    pub(crate) closure: Option<Node<'a>>,
}

impl<'a> Race<'a> {
    pub(crate) fn read(diagnostic: &'a Diagnostic, sources: &'a Sources) -> Race<'a> {
        let kind = Kind::of(diagnostic).unwrap_or(Kind::SendOfIsolated);
        let site = sources.token_at(&diagnostic.location);
        let mut race = Race { diagnostic, sources, kind, site, culprit: None, reason: "", closure: None };
        if let Some(([value, reason], _)) = race.note(phrases::NOT_SENDABLE) {
            (race.culprit, race.reason) = (quoted(value).next(), reason);
        }
        if phrases::CAPTURED_ON_ACTOR.read(&diagnostic.message).is_some() {
            race.closure = site.and_then(|site| site.ancestors().find(|it| it.runs_elsewhere()));
        } else if let Some((_, Some(brace))) = race.note(phrases::CAPTURES) {
            race.closure = brace.parent().filter(|it| it.is_closure());
        }
        race
    }

    /// What fills the first note that has this phrase, and the token that the note points at.
    pub(crate) fn note<const N: usize>(&self, phrase: Phrase<N>) -> Option<([&'a str; N], Option<Node<'a>>)> {
        let mut notes = self.diagnostic.notes.iter();
        notes.find_map(|note| Some((phrase.read(&note.message)?, self.sources.token_at(&note.location))))
    }

    /// The nonisolated `async` function that the value is passed to.
    pub(crate) fn leaves_to(&self) -> Option<&'a str> {
        let [callee] = phrases::LEAVES_ACTOR.read(&self.diagnostic.message)?;
        quoted(callee).next()?.rsplit('.').next()
    }

    /// The functions of the source that this may be.
    pub(crate) fn nonisolated_callees(&self) -> Vec<Node<'a>> {
        let (Some(name), Some(site)) = (self.leaves_to(), self.site) else { return Vec::new() };
        let call = Call::by_name(site).filter(|call| call.name() == name);
        let mut functions = call.map_or_else(|| site.functions_named(name), |call| call.functions());
        functions.retain(|function| function.is_async() && !function.is_isolated());
        functions
    }

    /// The global actor that the value is sent to, or belongs to.
    pub(crate) fn global_actor(&self) -> Option<&'a str> {
        let message = &self.diagnostic.message;
        let named = phrases::GLOBAL_ACTOR.read(message).map(|[name]| name);
        named.or_else(|| phrases::MAIN_ACTOR.read(message).map(|[]| MAIN_ACTOR))
    }

    /// The parameter that ties the value to the caller.
    pub(crate) fn parameter(&self) -> Option<&'a str> {
        let ([name, _], _) = self.note(phrases::IS_PARAMETER)?;
        quoted(name).next().filter(|&name| name != "self")
    }

    /// A place from which the culprit's name can be looked up. A closing brace stands for the end of its block.
    fn scope(&self) -> Option<Node<'a>> {
        let site = self.site?;
        let last_statement =
            site.parent().filter(|_| site.is("}")).and_then(|block| block.child("statements")?.children().next_back());
        self.closure.or(last_statement).or(Some(site))
    }

    /// The variable with which the culprit's name begins.
    pub(crate) fn variable(&self) -> Option<Variable<'a>> {
        let name = self.culprit?.split(['.', '[']).next()?;
        resolve(name, self.scope()?)
    }

    /// The culprit's type, or else the outermost part of it that the reason names and the source declares.
    pub(crate) fn culprit_type(&self) -> Type<'a> {
        let Some(site) = self.site else { return Type::Unknown };
        let inferred = self.culprit.map_or(Type::Unknown, |path| Type::of_path(path, self.scope().unwrap_or(site)));
        let is_named_in_reason = |declaration: Node<'a>| self.reason.contains(declaration.name());
        // A type that is written with another function's generic parameters means nothing here.
        let is_in_scope = match inferred {
            Type::Written(ty) => ty.descendants().filter(|it| it.is_identifier()).all(|it| {
                it.generic_parameter(it.text())
                    .is_none_or(|parameter| site.generic_parameter(it.text()) == Some(parameter))
            }),
            Type::Named(_) => inferred.declaration().is_some_and(is_named_in_reason),
            Type::Generic(..) | Type::Plain | Type::Unknown => false,
        };
        if is_in_scope {
            return inferred;
        }
        let declared = |name: &'a str| {
            if is_generic(name, site) {
                Some(Type::Generic(name, site))
            } else {
                site.type_named(name)?.name_token().map(Type::Named)
            }
        };
        self.blamed_names().find_map(declared).unwrap_or(Type::Unknown)
    }

    /// The types and properties that the reason names, from the outside in.
    pub(crate) fn blamed_names(&self) -> impl Iterator<Item = &'a str> {
        // In "`Array` is `Sendable` only if its `Element` is", that parameter is the library's.
        let clauses = self.reason.split(", and ").map(|clause| clause.split(" its ").next().unwrap_or(clause));
        clauses.flat_map(quoted).map(|name| name.trim_start_matches("any "))
    }
}

/// What stands in backticks.
pub(crate) fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}
