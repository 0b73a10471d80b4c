//! The types of simple expressions, as far as declarations spell them out.

use super::calls::Call;
use super::declarations::declaration_of;
use super::node::Node;
use super::variables::{Variable, annotation_and_value, resolve};

/// How many declarations are followed for one answer.
const MAX_DEPTH: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type<'a> {
    /// A type as it is written.
    Written(Node<'a>),
    /// The type, protocol, alias or generic parameter that an identifier names.
    Named(Node<'a>),
    /// A generic parameter such as `T` or `S.Element`, as it is understood at a place.
    Generic(&'a str, Node<'a>),
    /// A number, a string, a Boolean or a collection of those.
    Plain,
    Unknown,
}

impl<'a> Node<'a> {
    pub(crate) fn is_type(self) -> bool {
        self.kind().ends_with("_type") || self.is("metatype")
    }

    /// The type of a parameter, an annotation or an alias, or the result of a function.
    pub(crate) fn written_type(self) -> Option<Node<'a>> {
        self.children().rfind(|it| it.is_type())
    }

    /// An expression without `try`, `await`, `!` and parentheses.
    pub(crate) fn bare(mut self) -> Node<'a> {
        loop {
            let inner = match self.kind() {
                "try_expression" | "await_expression" => self.field("expr"),
                "postfix_expression" => self.field("target"),
                "directly_assignable_expression" => self.children().next(),
                "tuple_expression" if self.child(",").is_none() => self.field("value"),
                _ => None,
            };
            match inner {
                Some(inner) => self = inner,
                None => return self,
            }
        }
    }
}

impl<'a> Type<'a> {
    pub(crate) fn of(expression: Node<'a>) -> Type<'a> {
        of_expression(expression, MAX_DEPTH).unwrap_or(Type::Unknown)
    }

    pub(crate) fn of_variable(variable: Variable<'a>) -> Type<'a> {
        of_variable(variable, MAX_DEPTH).unwrap_or(Type::Unknown)
    }

    /// The type of what a closure captures for a use of `variable` at `token`: for a member, that of `self`.
    pub(crate) fn of_capture(token: Node<'a>, variable: Variable<'a>) -> Type<'a> {
        if variable.is_through_self() { Type::of_path("self", token) } else { Type::of_variable(variable) }
    }

    /// The type of `self.guest.room`, as an explanation spells it.
    pub(crate) fn of_path(path: &str, at: Node<'a>) -> Type<'a> {
        let mut names = path.split('.');
        let first = names.next().and_then(|name| resolve(name, at)).map_or(Type::Unknown, Type::of_variable);
        names
            .fold(first, |ty, name| ty.member(name).map_or(Type::Unknown, |it| Type::of_variable(Variable::Member(it))))
    }

    /// Without `?`, `any`, `some` and parentheses.
    fn core(self) -> Type<'a> {
        let Type::Written(mut ty) = self else { return self };
        loop {
            let inner = match ty.kind() {
                "optional_type" | "existential_type" | "opaque_type" | "tuple_type_item" => ty.written_type(),
                "tuple_type" if ty.child(",").is_none() => ty.child("tuple_type_item"),
                _ => None,
            };
            match inner {
                Some(inner) => ty = inner,
                None => return Type::Written(ty),
            }
        }
    }

    pub(crate) fn is_function(self) -> bool {
        matches!(self.core(), Type::Written(ty) if ty.is("function_type"))
    }

    /// Its declaration in the source.
    pub(crate) fn declaration(self) -> Option<Node<'a>> {
        let name = match self.core() {
            Type::Written(ty) if ty.is("user_type") => ty.children_of_kind("type_identifier").next_back()?,
            Type::Named(name) => name,
            _ => return None,
        };
        name.type_named(name.text())
    }

    pub(crate) fn member(self, name: &str) -> Option<Node<'a>> {
        self.declaration()?.member_named(name)
    }

    /// What a subscript or a loop takes from it. Of a dictionary, that is the value.
    fn element(self) -> Option<Type<'a>> {
        match self.core() {
            Type::Written(ty) if ty.is("user_type") => ty.child("type_arguments")?.written_type().map(Type::Written),
            Type::Written(ty) if matches!(ty.kind(), "array_type" | "dictionary_type") => {
                ty.written_type().map(Type::Written)
            }
            Type::Plain => Some(Type::Plain),
            _ => None,
        }
    }
}

fn of_variable(variable: Variable<'_>, depth: usize) -> Option<Type<'_>> {
    let depth = depth.checked_sub(1)?;
    let name = match variable {
        Variable::This(part) => return part.name_token().map(Type::Named),
        Variable::Parameter(name) => {
            return name.parent()?.written_type().filter(|_| !name.is_closure()).map(Type::Written);
        }
        Variable::Local(name) | Variable::Member(name) => name,
    };
    let declaration = declaration_of(name)?;
    if declaration.is("for_statement") {
        let element = of_expression(declaration.field("collection")?, depth)?.element()?;
        let is_last = declaration.field("item")?.descendants().filter(|it| it.is_identifier()).last() == Some(name);
        return (is_last || element == Type::Plain).then_some(element);
    }
    match annotation_and_value(name) {
        (Some(annotation), _) => Some(Type::Written(annotation)),
        (None, value) => of_expression(value?, depth),
    }
}

fn of_expression(expression: Node<'_>, depth: usize) -> Option<Type<'_>> {
    let (expression, depth) = (expression.bare(), depth.checked_sub(1)?);
    match expression.kind() {
        "simple_identifier" | "self_expression" => of_variable(resolve(expression.text(), expression)?, depth),
        "navigation_expression" => {
            let (base, name) = (expression.field("target")?, expression.member_token()?.text());
            let base = if base.names_a_type() { Some(Type::Named(base)) } else { of_expression(base, depth) };
            match base.and_then(|base| base.member(name)) {
                Some(member) => of_variable(Variable::Member(member), depth),
                None if matches!(name, "count" | "isEmpty" | "description") => Some(Type::Plain),
                None if matches!(name, "first" | "last") => base?.element(),
                None => base.filter(|&base| base == Type::Plain),
            }
        }
        "call_expression" => {
            let call = Call::new(expression)?;
            if call.is_subscript() {
                return of_expression(call.callee, depth)?.element();
            }
            match call.callee.kind() {
                // `[Int](repeating:count:)`
                "array_literal" => call.callee.field("element").map(Type::Named),
                _ if call.callee.names_a_type() => Some(Type::Named(call.callee)),
                _ => match call.functions_within(depth).as_slice() {
                    [function] => Some(function.written_type().map_or(Type::Plain, Type::Written)),
                    _ => None,
                },
            }
        }
        "constructor_expression" => expression.field("constructed_type").map(Type::Written),
        "array_literal" => of_expression(expression.field("element")?, depth).filter(|&it| it == Type::Plain),
        "nil_coalescing_expression" => of_expression(expression.field("value")?, depth),
        "prefix_expression" if expression.text().starts_with(['-', '!']) => Some(Type::Plain),
        "additive_expression" | "multiplicative_expression" => of_expression(expression.field("lhs")?, depth),
        "comparison_expression"
        | "equality_expression"
        | "conjunction_expression"
        | "disjunction_expression"
        | "range_expression"
        | "integer_literal"
        | "hex_literal"
        | "real_literal"
        | "boolean_literal"
        | "line_string_literal"
        | "multi_line_string_literal" => Some(Type::Plain),
        _ => None,
    }
}

impl<'a> Call<'a> {
    /// The functions of the source that it may run, by name and, where that is known, by the type of its receiver.
    pub(crate) fn functions(&self) -> Vec<Node<'a>> {
        self.functions_within(MAX_DEPTH)
    }

    fn functions_within(&self, depth: usize) -> Vec<Node<'a>> {
        let mut functions = self.node.functions_named(self.name());
        let owner = match self.receiver() {
            Some(receiver) if receiver.names_a_type() => Some(Type::Named(receiver)),
            Some(receiver) => of_expression(receiver, depth),
            None => match resolve(self.name(), self.node) {
                Some(Variable::Member(_)) => self.node.enclosing_part().and_then(Node::name_token).map(Type::Named),
                Some(Variable::Parameter(_)) => return Vec::new(),
                _ => None,
            },
        };
        match owner.and_then(Type::declaration) {
            Some(owner) => {
                let owners = owner.and_supertypes();
                functions.retain(|it| it.enclosing_type().is_some_and(|it| owners.contains(&it)));
            }
            // Another module's type has only the methods that an extension adds.
            None if owner.is_some_and(|it| !it.is_generic_parameter()) => {
                functions.retain(|it| it.enclosing_part().is_some() && it.enclosing_type().is_none());
            }
            None => {}
        }
        functions
    }
}

impl Type<'_> {
    fn is_generic_parameter(self) -> bool {
        matches!(self.core(), Type::Written(ty) if ty.generic_parameter(ty.text()).is_some())
    }
}

impl<'a> Node<'a> {
    /// The generic parameter or associated type that `name` means here.
    pub(crate) fn generic_parameter(self, name: &str) -> Option<Node<'a>> {
        let scopes = self
            .and_ancestors()
            .filter_map(|it| if it.type_keyword().is_some() { it.main_declaration() } else { Some(it) });
        let lists = scopes.filter_map(|it| it.child("type_parameters").or_else(|| it.child("protocol_body")));
        let mut parameters = lists
            .flat_map(Node::children)
            .filter(|it| matches!(it.kind(), "type_parameter" | "associatedtype_declaration"));
        parameters.find(|it| it.child("type_identifier").is_some_and(|it| it.text() == name))
    }

    /// By Swift's custom, an expression that is one capitalized word does.
    pub(crate) fn names_a_type(self) -> bool {
        self.is_identifier() && self.text().starts_with(char::is_uppercase)
    }
}
