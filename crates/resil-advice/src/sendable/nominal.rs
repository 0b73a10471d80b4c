//! Makes a declared type `Sendable`.

use super::{Obstacle, Outcome, Plan, implies_sendable, library};
use crate::fix::{Change, listed};
use crate::swift::accesses::uses_of_member;
use crate::swift::declarations::declaration_of;
use crate::swift::node::Node;
use crate::swift::types::Type;
use crate::swift::variables::{Variable, annotation_and_value};

impl<'a> Plan<'a> {
    /// `written` is where the type is used, with its generic arguments.
    pub(super) fn require_declared(&mut self, declaration: Node<'a>, written: Node<'a>) -> Outcome {
        let keyword = declaration.type_keyword();
        if keyword.is_some_and(|it| it != "protocol") && declaration.is_isolated() {
            return Ok(());
        }
        if keyword.is_some() && declaration.name_token().is_some_and(implies_sendable) {
            let is_conditional =
                declaration.parts().iter().skip(1).any(|part| part.child("type_constraints").is_some());
            return if is_conditional { self.require_parts(written) } else { Ok(()) };
        }
        if !self.assume(declaration) {
            return Ok(());
        }
        match keyword {
            Some("protocol") => self.mend_protocol(declaration),
            Some("class") => self.mend_class(declaration),
            Some(_) => self.require_value_type(declaration),
            None => self.require(declaration.written_type().map_or(Type::Unknown, Type::Written)),
        }
    }

    fn require_stored_values(&mut self, declaration: Node<'a>) -> Outcome {
        for member in declaration.members() {
            if member.is_stored_property() {
                for name in member.bound_names() {
                    self.require(Type::of_variable(Variable::Member(name)))?;
                }
            }
            for payload in member.children_of_kind("enum_type_parameters") {
                self.require_parts(payload)?;
            }
        }
        Ok(())
    }

    fn require_value_type(&mut self, declaration: Node<'a>) -> Outcome {
        let must_say_so = declaration.is_public() && !declaration.has_modifier("@frozen");
        if must_say_so {
            self.begin_edit()?;
        }
        self.require_stored_values(declaration)?;
        if must_say_so {
            let step = format!("`{}` holds only `Sendable` values: declare it `Sendable`", declaration.name());
            self.add_step(step, [conformance(declaration)?]);
        }
        Ok(())
    }

    fn mend_protocol(&mut self, protocol: Node<'a>) -> Outcome {
        self.begin_edit()?;
        let (mut protocols, mut done) = (vec![protocol], 0);
        while let Some(&next) = protocols.get(done) {
            done += 1;
            for heir in next.heirs() {
                match heir.main_declaration() {
                    Some(refined) if refined.type_keyword() == Some("protocol") => {
                        if self.assume(refined) {
                            protocols.push(refined);
                        }
                    }
                    _ => self.require(heir.name_token().map_or(Type::Unknown, Type::Named))?,
                }
            }
        }
        self.add_step(
            format!("require `Sendable` of all that conforms to `{}`", protocol.name()),
            [conformance(protocol)?],
        );
        Ok(())
    }

    fn mend_class(&mut self, class: Node<'a>) -> Outcome {
        self.begin_edit()?;
        let is_protocol = |name: Node<'a>| match name.type_named(name.text()) {
            Some(declaration) => declaration.type_keyword() != Some("class"),
            None => matches!(name.text(), "NSObject" | "AnyObject") || library::is_protocol(name.text()),
        };
        let has_superclass =
            class.inherited_names().first().is_some_and(|&first| class.contains(first) && !is_protocol(first));
        let has_macro = class
            .modifiers()
            .any(|it| it.text().strip_prefix('@').is_some_and(|it| it.starts_with(char::is_uppercase)));
        if has_superclass || has_macro || class.has_modifier("open") || !class.heirs().is_empty() {
            return Err(Obstacle::NotSendable);
        }
        let variables: Vec<Node<'a>> =
            class.members().into_iter().filter(|it| it.is_stored_property() && !it.is_constant()).collect();
        let mut changes = vec![conformance(class)?];
        for &variable in &variables {
            changes.extend(as_constant(class, variable).ok_or(Obstacle::NotSendable)?);
        }
        self.require_stored_values(class)?;

        let (name, is_final) = (class.name(), class.has_modifier("final"));
        changes.extend(
            class.field("declaration_kind").filter(|_| !is_final).map(|keyword| Change::before(keyword, "final ")),
        );
        let declare = if is_final { "`Sendable`" } else { "`final` and `Sendable`" };
        let step = if variables.is_empty() {
            format!("`{name}` holds only `Sendable` constants: declare it {declare}")
        } else {
            let variables = listed(variables.iter().map(|it| it.name()));
            format!("no `{name}` changes once it is made: use `let` for {variables}, and declare it {declare}")
        };
        self.add_step(step, changes);
        Ok(())
    }
}

fn conformance(declaration: Node<'_>) -> Result<Change<'_>, Obstacle> {
    if let Some(last) = declaration.children_of_kind("inheritance_specifier").next_back() {
        return Ok(Change::after(last, ", Sendable"));
    }
    let head = declaration.child("type_parameters").or_else(|| declaration.field("name"));
    Ok(Change::after(head.ok_or(Obstacle::Unknown)?, ": Sendable"))
}

/// Turns a `var` into a `let`, if it is set once, while the object is made.
fn as_constant<'a>(class: Node<'a>, variable: Node<'a>) -> Option<Vec<Change<'a>>> {
    let name = variable.name_token()?;
    let private_setter = variable.modifiers().find(|it| it.text().ends_with("(set)"));
    let is_plain = variable.modifiers().all(|it| it.is("visibility_modifier"))
        && variable.child("willset_didset_block").is_none()
        && variable.bound_names().count() == 1;
    let is_required_settable = class.and_supertypes().iter().skip(1).any(|protocol| {
        let requirement = protocol.member_named(name.text()).and_then(declaration_of);
        requirement.is_some_and(|it| it.descendants().any(|it| it.is("setter_specifier")))
    });
    if !is_plain || is_required_settable || variable.is_public() && private_setter.is_none() {
        return None;
    }

    let mut initializers: Vec<Node<'a>> = class.members();
    initializers.retain(|it| it.is("init_declaration") && !it.has_modifier("convenience"));
    let has_value = annotation_and_value(name).1.is_some();
    if has_value {
        initializers.clear();
    } else if initializers.is_empty() {
        return None;
    }
    for found in uses_of_member(class, name) {
        let expression = found.expression;
        if !expression.may_be_written() && !expression.text().starts_with('\\') {
            continue;
        }
        // Each initializer may assign it once, at its top level.
        let assignment = expression.parent_of_kind("directly_assignable_expression")?.parent()?;
        let initializer = assignment.parent()?.parent()?.parent()?;
        let index = initializers.iter().position(|&it| it == initializer && assignment.child("=").is_some())?;
        initializers.swap_remove(index);
    }
    let keyword = Change::replace(variable.binding_keyword()?, "let");
    initializers.is_empty().then(|| [keyword].into_iter().chain(private_setter.map(Change::remove)).collect())
}
