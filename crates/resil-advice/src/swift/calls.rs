//! Calls and their arguments.

use super::node::Node;

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) callee: Node<'a>,
    suffix: Node<'a>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(node: Node<'a>) -> Option<Call<'a>> {
        let suffix = node.child("call_suffix").or_else(|| node.child("constructor_suffix"))?;
        Some(Call { node, callee: node.children().next()?, suffix })
    }

    /// The call of the function or initializer that an identifier names.
    pub(crate) fn by_name(token: Node<'a>) -> Option<Call<'a>> {
        let call = token.ancestors().take(3).find_map(Call::new)?;
        (call.name_token() == Some(token) && !call.is_subscript()).then_some(call)
    }

    /// The call that an expression is an argument of.
    pub(crate) fn with_argument(argument: Node<'a>) -> Option<Call<'a>> {
        argument.ancestors().find_map(Call::new).filter(|call| call.arguments().iter().any(|it| it.1 == argument))
    }

    fn name_token(&self) -> Option<Node<'a>> {
        match self.callee.kind() {
            "navigation_expression" => self.callee.member_token(),
            "user_type" => self.callee.children_of_kind("type_identifier").next_back(),
            // `f(a) { ... }` may be parsed as two calls.
            "call_expression" => self.callee.children().next().map(|it| it.member_token().unwrap_or(it)),
            _ => Some(self.callee),
        }
    }

    pub(crate) fn name(&self) -> &'a str {
        self.name_token().map_or("", Node::text)
    }

    pub(crate) fn receiver(&self) -> Option<Node<'a>> {
        self.name_token()?.parent_of_kind("navigation_suffix")?.parent()?.field("target")
    }

    pub(crate) fn is_subscript(&self) -> bool {
        self.suffix.text().starts_with('[')
    }

    /// Each with its label. Trailing closures come last, and have none.
    pub(crate) fn arguments(&self) -> Vec<(Option<&'a str>, Node<'a>)> {
        let listed =
            self.suffix.children_of_kind("value_arguments").flat_map(|it| it.children_of_kind("value_argument"));
        let listed = listed.filter_map(|it| Some((it.field("name").map(Node::text), it.field("value")?)));
        listed.chain(self.suffix.children_of_kind("lambda_literal").map(|closure| (None, closure))).collect()
    }

    /// What it gives a parameter of `function`.
    pub(crate) fn argument_for(&self, function: Node<'a>, parameter: Node<'a>) -> Option<Node<'a>> {
        let mut arguments = self.arguments().into_iter().peekable();
        for declared in function.parameters() {
            let label = declared.field("external_name").map_or(declared.name(), Node::text);
            let has_default = declared.later_siblings().next().is_some_and(|it| it.is("="));
            let takes_closure = !has_default || declared.text().contains("->");
            let given = arguments.next_if(|&(given, value)| {
                given.unwrap_or("_") == label || takes_closure && value.parent() == Some(self.suffix)
            });
            if declared == parameter {
                return given.map(|(_, value)| value);
            }
        }
        None
    }
}

impl<'a> Node<'a> {
    /// The `b` of `a.b`.
    pub(crate) fn member_token(self) -> Option<Node<'a>> {
        self.child("navigation_suffix")?.field("suffix")
    }

    /// The calls that may be of this function or initializer. `None` if it is also used as a value.
    pub(crate) fn callers(self) -> Option<Vec<Call<'a>>> {
        if self.is("init_declaration") {
            let mentions = self.sources.mentions(self.enclosing_part()?.name());
            return Some(mentions.into_iter().filter_map(Call::by_name).collect());
        }
        let mut calls = Vec::new();
        for token in self.sources.mentions(self.name()) {
            match Call::by_name(token) {
                Some(call) if call.functions().contains(&self) => calls.push(call),
                None if token.parent_of_kind("value_argument").is_some() && self.is_named_by(token) => return None,
                _ => {}
            }
        }
        Some(calls)
    }
}
