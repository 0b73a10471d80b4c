//! Which actor a piece of code runs on, and where it can suspend.

use super::calls::Call;
use super::node::Node;

pub(crate) const MAIN_ACTOR: &str = "MainActor";

/// Functions whose closure is a task that runs on no actor.
const DETACHING: [&str; 3] = ["detached", "addTask", "addTaskUnlessCancelled"];
/// Methods of a dispatch queue whose closure runs later.
const DISPATCHING: [&str; 2] = ["async", "asyncAfter"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Isolation<'a> {
    /// With the type around the code, if isolating that type would isolate the code.
    Unspecified(Option<Node<'a>>),
    Instance(Node<'a>),
    Global(&'a str),
}

impl<'a> Node<'a> {
    /// The global actor among its own attributes.
    pub(crate) fn global_actor(self) -> Option<&'a str> {
        let mut names = self.modifiers().filter_map(|modifier| modifier.text().strip_prefix('@'));
        names.find(|name| self.is_global_actor(name))
    }

    pub(crate) fn is_global_actor(self, name: &str) -> bool {
        let is_declared_so = || self.type_named(name).is_some_and(|it| it.has_modifier("@globalActor"));
        name.starts_with(char::is_uppercase) && (name.ends_with("Actor") || is_declared_so())
    }

    /// That of a declaration, or of the code at an expression.
    pub(crate) fn isolation(self) -> Isolation<'a> {
        for scope in self.and_ancestors() {
            if let Some(actor) = scope.global_actor() {
                return Isolation::Global(actor);
            }
            if scope.modifiers().any(|it| it.text().starts_with("nonisolated") || it.text() == "@Sendable") {
                return Isolation::Unspecified(None);
            }
            if let Some(call) = scope.call_of_closure() {
                if call.receiver().is_some_and(|it| matches!(it.text(), MAIN_ACTOR | "DispatchQueue.main")) {
                    return Isolation::Global(MAIN_ACTOR);
                }
                if DETACHING.contains(&call.name()) || DISPATCHING.contains(&call.name()) {
                    return Isolation::Unspecified(None);
                }
            }
            if scope.type_keyword().is_some() {
                let Some(owner) = scope.main_declaration() else { break };
                return match owner.and_supertypes().into_iter().find_map(Node::global_actor) {
                    Some(actor) => Isolation::Global(actor),
                    None if owner.type_keyword() == Some("actor") => Isolation::Instance(owner),
                    None => Isolation::Unspecified(Some(owner)),
                };
            }
        }
        Isolation::Unspecified(None)
    }

    pub(crate) fn is_isolated(self) -> bool {
        !matches!(self.isolation(), Isolation::Unspecified(_))
    }

    fn call_of_closure(self) -> Option<Call<'a>> {
        self.is_closure().then(|| Call::with_argument(self))?
    }

    /// Whether it is the closure of a task.
    pub(crate) fn is_task(self) -> bool {
        self.call_of_closure().is_some_and(|call| call.name() == "Task" || DETACHING.contains(&call.name()))
    }

    /// Whether it is a closure that runs apart from the code around it.
    pub(crate) fn runs_elsewhere(self) -> bool {
        let is_handed_to_actor = || self.parent().is_some_and(|around| around.isolation() != self.isolation());
        self.is_closure() && (self.is_task() || is_handed_to_actor())
    }

    /// Whether an `await` or an `async let` covers this expression.
    pub(crate) fn is_awaited(self) -> bool {
        let around = self.and_ancestors().take_while(|it| !it.is("statements") && !it.is("source_file"));
        around.into_iter().any(|it| {
            // The grammar binds `await` tighter than Swift does.
            let first = std::iter::successors(Some(it), |it| it.field("expr").or_else(|| it.children().next()));
            it.is_property() && it.is_async() || first.into_iter().any(|it| it.is("await_expression"))
        })
    }

    /// Whether `await` may be written here.
    pub(crate) fn can_suspend(self) -> bool {
        let Some(scope) = self.ancestors().find(|it| it.is_closure() || it.is_function() || it.is("class_body")) else {
            return false;
        };
        let is_own = |it: Node<'a>| it.ancestors().find(|it| it.is_closure()) == Some(scope);
        let awaits = || scope.descendants().any(|it| it.is("await") && is_own(it));
        scope.is_async() || scope.is_task() || scope.is_closure() && awaits()
    }
}
