//! Which variable an identifier means, and where a variable is used.

use super::declarations::declaration_of;
use super::node::Node;

/// Each holds the identifier that declares it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Variable<'a> {
    /// Declared by a statement, or bound by a pattern or a capture list.
    Local(Node<'a>),
    /// Of a function or a closure. For `$0`, the closure stands in.
    Parameter(Node<'a>),
    /// A property or method, reached through a `self` that is not written.
    Member(Node<'a>),
    /// With the type declaration or extension.
    This(Node<'a>),
}

impl<'a> Variable<'a> {
    pub(crate) fn declared_at(self) -> Node<'a> {
        let (Variable::Local(at) | Variable::Parameter(at) | Variable::Member(at) | Variable::This(at)) = self;
        at
    }

    pub(crate) fn is_through_self(self) -> bool {
        matches!(self, Variable::Member(_) | Variable::This(_))
    }

    pub(crate) fn is_local_var(self) -> bool {
        let Variable::Local(name) = self else { return false };
        declaration_of(name).is_some_and(|it| it.is_property() && !it.is_constant())
    }

    /// Its uses within `scope`. Those of `self` include the members that imply it.
    pub(crate) fn uses_in(self, scope: Node<'a>) -> Vec<Node<'a>> {
        let is_same =
            |other: Variable<'a>| other == self || matches!(self, Variable::This(_)) && other.is_through_self();
        references(scope).into_iter().filter(|&(_, variable)| is_same(variable)).map(|(token, _)| token).collect()
    }

    /// All uses of a local or a parameter.
    pub(crate) fn uses(self) -> Vec<Node<'a>> {
        let mut around = self.declared_at().and_ancestors();
        let scope =
            around.find(|it| it.is_function() || it.is_closure() || matches!(it.kind(), "statements" | "source_file"));
        scope.map(|scope| self.uses_in(scope)).unwrap_or_default()
    }
}

/// The uses of variables under a node, in the order of the text. Globals are left out.
pub(crate) fn references(scope: Node<'_>) -> Vec<(Node<'_>, Variable<'_>)> {
    let tokens = scope.descendants().filter(|&it| is_reference(it));
    let resolved = tokens.filter_map(|token| Some((token, resolve(token.text(), token)?)));
    resolved.filter(|&(token, variable)| token != variable.declared_at()).collect()
}

/// The uses in a closure of what is declared outside it.
pub(crate) fn captures(closure: Node<'_>) -> Vec<(Node<'_>, Variable<'_>)> {
    let mut found = references(closure);
    found.retain(|&(_, variable)| variable.is_through_self() || !closure.contains(variable.declared_at()));
    found
}

fn is_reference(token: Node<'_>) -> bool {
    if token.is("self_expression") {
        return true;
    }
    let Some(parent) = token.parent().filter(|_| token.is("simple_identifier")) else { return false };
    match parent.kind() {
        "navigation_suffix" | "value_argument_label" | "pattern" | "parameter" | "lambda_parameter" => false,
        "function_declaration" => parent.name_token() != Some(token),
        // `.member`, and the label of a trailing closure.
        "prefix_expression" => !parent.text().starts_with('.'),
        "call_suffix" => false,
        "if_statement" | "guard_statement" | "while_statement" | "capture_list_item" => !is_given_a_value(token),
        _ => true,
    }
}

fn is_given_a_value(name: Node<'_>) -> bool {
    name.later_siblings().next().is_some_and(|next| matches!(next.kind(), "=" | "type_annotation"))
}

/// What `name` means at a place. `if let x` and `[x]` do not count as new variables.
pub(crate) fn resolve<'a>(name: &str, at: Node<'a>) -> Option<Variable<'a>> {
    if name == "self" {
        return at.enclosing_part().map(Variable::This);
    }
    let named = |token: &Node<'a>| token.is("simple_identifier") && token.text() == name;
    for (child, scope) in at.and_ancestors().zip(at.ancestors()) {
        let earlier = || scope.children().rev().filter(move |it| it.end() <= child.start());
        let found = match scope.kind() {
            "statements" => earlier().find_map(|it| bound_by(it).into_iter().find(named)).map(Variable::Local),
            "if_statement" | "while_statement" | "guard_statement" => {
                // A name is not in scope in the value that it is given.
                let is_in_value = |it: &Node<'a>| {
                    it.later_siblings().find(|it| !matches!(it.kind(), "=" | "type_annotation")) == Some(child)
                };
                earlier().flat_map(bound_in_condition).filter(|it| !is_in_value(it)).find(named).map(Variable::Local)
            }
            "for_statement" if scope.field("collection") != Some(child) => {
                scope.field("item").and_then(|item| item.descendants().find(named)).map(Variable::Local)
            }
            "switch_entry" | "catch_block" => {
                let patterns = earlier().filter(|it| matches!(it.kind(), "switch_pattern" | "pattern"));
                patterns.flat_map(bound_in_condition).find(named).map(Variable::Local)
            }
            "lambda_literal" if name.starts_with('$') => Some(Variable::Parameter(scope)),
            "lambda_literal" if !child.is("capture_list") => {
                let signature = scope.field("type").into_iter().flat_map(Node::descendants);
                let parameter =
                    signature.filter(|it| it.is("lambda_parameter")).filter_map(Node::name_token).find(named);
                let items =
                    scope.child("capture_list").into_iter().flat_map(Node::children).filter_map(Node::name_token);
                let item = || items.filter(|&it| is_given_a_value(it)).find(named).map(Variable::Local);
                parameter.map(Variable::Parameter).or_else(item)
            }
            "function_declaration" | "init_declaration" | "subscript_declaration" => {
                scope.parameters().filter_map(Node::name_token).find(named).map(Variable::Parameter)
            }
            "class_declaration" => {
                let member = scope.main_declaration().and_then(|owner| owner.member_named(name));
                member.filter(|&it| declaration_of(it).is_some_and(|it| !it.is_static())).map(Variable::Member)
            }
            _ => None,
        };
        if found.is_some() {
            return found;
        }
    }
    None
}

/// The names that a statement declares for those after it.
fn bound_by(statement: Node<'_>) -> Vec<Node<'_>> {
    match statement.kind() {
        "property_declaration" => statement.bound_names().collect(),
        "guard_statement" => statement.children().flat_map(bound_in_condition).collect(),
        "function_declaration" => statement.name_token().into_iter().collect(),
        _ => Vec::new(),
    }
}

fn bound_in_condition(part: Node<'_>) -> Vec<Node<'_>> {
    match part.kind() {
        "simple_identifier" if is_given_a_value(part) => vec![part],
        "pattern" | "switch_pattern" => {
            let is_case_name = |it: &Node<'_>| it.file.text[..it.start()].ends_with('.');
            part.descendants().filter(|it| it.is("simple_identifier") && !is_case_name(it)).collect()
        }
        _ => Vec::new(),
    }
}

/// The written type and the initial value of a variable, from the identifier that declares it.
pub(crate) fn annotation_and_value(name: Node<'_>) -> (Option<Node<'_>>, Option<Node<'_>>) {
    let binding = name.parent_of_kind("pattern").unwrap_or(name);
    let mut rest = binding.later_siblings().peekable();
    let annotation = rest.next_if(|it| it.is("type_annotation")).and_then(Node::written_type);
    (annotation, rest.next_if(|it| it.is("=")).and_then(|_| rest.next()))
}

impl<'a> Node<'a> {
    /// Whether a bare identifier means this function, and not a variable that is spelled the same.
    pub(crate) fn is_named_by(self, token: Node<'a>) -> bool {
        resolve(token.text(), token).is_none_or(|variable| Some(variable.declared_at()) == self.name_token())
    }
}
