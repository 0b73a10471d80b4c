//! Types, their members, and functions.

use super::node::Node;

const TYPE_KEYWORDS: [&str; 6] = ["class", "struct", "enum", "actor", "protocol", "typealias"];

/// Inheritance can be circular in a file that is being edited.
const MAX_SUPERTYPES: usize = 64;

impl<'a> Node<'a> {
    /// `class`, `struct`, `enum`, `actor`, `protocol` or `extension`.
    pub(crate) fn type_keyword(self) -> Option<&'a str> {
        Some(self.field("declaration_kind")?.text())
    }

    pub(crate) fn is_function(self) -> bool {
        matches!(self.kind(), "function_declaration" | "protocol_function_declaration" | "init_declaration")
    }

    pub(crate) fn is_property(self) -> bool {
        matches!(self.kind(), "property_declaration" | "protocol_property_declaration")
    }

    /// The identifier that a type, an extension, a function, a parameter or a variable declares first.
    pub(crate) fn name_token(self) -> Option<Node<'a>> {
        let name = self.field("name")?;
        match name.kind() {
            "user_type" => name.children_of_kind("type_identifier").next_back(),
            "pattern" => name.descendants().find(|it| it.is_identifier()),
            _ => Some(name),
        }
    }

    pub(crate) fn name(self) -> &'a str {
        self.name_token().map_or("", Node::text)
    }

    /// Its attributes and modifiers.
    pub(crate) fn modifiers(self) -> impl Iterator<Item = Node<'a>> {
        let listed = self.children().filter(|it| matches!(it.kind(), "modifiers" | "parameter_modifiers"));
        let before_name = self.children().take_while(|it| !it.is_identifier() && !it.is(":"));
        let is_bare = |it: &Node<'a>| it.is("attribute") || it.kind().ends_with("_modifier");
        listed.flat_map(Node::children).chain(before_name.filter(is_bare))
    }

    pub(crate) fn modifier(self, text: &str) -> Option<Node<'a>> {
        self.modifiers().find(|modifier| modifier.text() == text)
    }

    pub(crate) fn has_modifier(self, text: &str) -> bool {
        self.modifier(text).is_some()
    }

    pub(crate) fn is_public(self) -> bool {
        self.has_modifier("public") || self.has_modifier("open")
    }

    pub(crate) fn is_static(self) -> bool {
        self.has_modifier("static") || self.has_modifier("class")
    }

    /// A function, or the `async let` of a variable.
    pub(crate) fn is_async(self) -> bool {
        self.child("async").is_some()
    }

    /// The `let` or `var` of a variable.
    pub(crate) fn binding_keyword(self) -> Option<Node<'a>> {
        self.child("value_binding_pattern")
    }

    pub(crate) fn is_constant(self) -> bool {
        self.binding_keyword().is_some_and(|keyword| keyword.text() == "let")
    }

    pub(crate) fn is_stored_property(self) -> bool {
        self.is("property_declaration") && self.child("computed_property").is_none() && !self.is_static()
    }

    /// The identifiers that a `let` or `var` binds.
    pub(crate) fn bound_names(self) -> impl Iterator<Item = Node<'a>> {
        self.children_of_kind("pattern").flat_map(Node::descendants).filter(|it| it.is("simple_identifier"))
    }

    pub(crate) fn parameters(self) -> impl Iterator<Item = Node<'a>> {
        self.children_of_kind("parameter")
    }

    /// The type, protocol or alias that `name` means here. A name that is declared twice means nothing, unless
    /// just one of the two is in this file.
    pub(crate) fn type_named(self, name: &str) -> Option<Node<'a>> {
        let declares = |token: Node<'a>| {
            let parent = token.parent().filter(|parent| parent.name_token() == Some(token))?;
            (parent.type_keyword().is_some() || parent.is("typealias_declaration")).then_some(parent)
        };
        let mut found: Vec<Node<'a>> =
            self.sources.mentions_after(&TYPE_KEYWORDS, name).into_iter().filter_map(declares).collect();
        if found.len() > 1 {
            found.retain(|it| std::ptr::eq(it.file, self.file));
        }
        if found.len() > 1 {
            found.retain(|it| it.parent().is_some_and(|scope| !scope.is("source_file") && scope.contains(self)));
        }
        match *found {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The functions and requirements that have this base name.
    pub(crate) fn functions_named(self, name: &str) -> Vec<Node<'a>> {
        let declares = |token: Node<'a>| token.parent().filter(|it| it.is_function() && it.name_token() == Some(token));
        self.sources.mentions_after(&["func"], name).into_iter().filter_map(declares).collect()
    }

    /// The type declaration or extension around it.
    pub(crate) fn enclosing_part(self) -> Option<Node<'a>> {
        self.ancestors().find(|it| it.type_keyword().is_some())
    }

    /// The declaration of the type that it is in, or that the extension around it extends.
    pub(crate) fn enclosing_type(self) -> Option<Node<'a>> {
        self.enclosing_part()?.main_declaration()
    }

    /// What an extension extends, or else the declaration itself.
    pub(crate) fn main_declaration(self) -> Option<Node<'a>> {
        if self.type_keyword() == Some("extension") { self.type_named(self.name()) } else { Some(self) }
    }

    /// A type's declaration, then its extensions.
    pub(crate) fn parts(self) -> Vec<Node<'a>> {
        let extension = |token: Node<'a>| {
            let part = token.parent_of_kind("user_type")?.parent()?;
            (part.type_keyword() == Some("extension") && part.name_token() == Some(token)).then_some(part)
        };
        [self]
            .into_iter()
            .chain(self.sources.mentions_after(&["extension", "."], self.name()).into_iter().filter_map(extension))
            .collect()
    }

    pub(crate) fn members(self) -> Vec<Node<'a>> {
        self.parts().into_iter().filter_map(|part| part.field("body")).flat_map(Node::children).collect()
    }

    /// The name of a type's property or method, its own or inherited.
    pub(crate) fn member_named(self, name: &str) -> Option<Node<'a>> {
        let mut members = self.and_supertypes().into_iter().flat_map(Node::members);
        members.find_map(|member| match member {
            _ if member.is_property() => member.bound_names().find(|it| it.text() == name),
            _ if member.is_function() => member.name_token().filter(|it| it.text() == name),
            _ => None,
        })
    }

    /// The names after the colons of a type and its extensions.
    pub(crate) fn inherited_names(self) -> Vec<Node<'a>> {
        let specifiers = self.parts().into_iter().flat_map(|part| part.children_of_kind("inheritance_specifier"));
        let types = specifiers.flat_map(|it| it.children_of_kind("user_type"));
        types.filter_map(|ty| ty.children_of_kind("type_identifier").next_back()).collect()
    }

    /// Itself, and the classes and protocols above it that the source declares.
    pub(crate) fn and_supertypes(self) -> Vec<Node<'a>> {
        let (mut found, mut done) = (vec![self], 0);
        while let Some(&next) = found.get(done).filter(|_| done < MAX_SUPERTYPES) {
            done += 1;
            for supertype in next.inherited_names().into_iter().filter_map(|name| name.type_named(name.text())) {
                if !found.contains(&supertype) {
                    found.push(supertype);
                }
            }
        }
        found
    }

    /// The declarations and extensions that name this class or protocol after their colon.
    pub(crate) fn heirs(self) -> Vec<Node<'a>> {
        let heir = |token: Node<'a>| token.parent()?.parent_of_kind("inheritance_specifier")?.parent();
        self.sources.mentions(self.name()).into_iter().filter_map(heir).collect()
    }

    /// Whether a function's signature is tied to another's: as a requirement, a witness, or by overriding.
    pub(crate) fn has_fixed_signature(self) -> bool {
        let Some(owner) = self.enclosing_type() else { return false };
        let supertypes = owner.and_supertypes();
        let is_tied = |other: Node<'a>| {
            other
                .enclosing_type()
                .is_some_and(|it| it != owner && (supertypes.contains(&it) || it.and_supertypes().contains(&owner)))
        };
        self.is("protocol_function_declaration")
            || self.has_modifier("override")
            || self.functions_named(self.name()).into_iter().any(is_tied)
    }
}

/// The variable, parameter or function that an identifier names in its declaration.
pub(crate) fn declaration_of(name: Node<'_>) -> Option<Node<'_>> {
    name.ancestors().find(|it| !it.is("pattern"))
}
