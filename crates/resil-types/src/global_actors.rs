//! The global actors that attributes name, and conformances that are isolated to one (SE-0470).

use resil_ir::decl::Modifiers;
use resil_ir::{Symbol, Ty, TyKind};

use crate::Sendability::Sendable;
use crate::{Home, Inheritance, Substitution, TypeDecl, Types};

impl Types<'_> {
    /// Whether a generic parameter, an existential or the metatype of one may have a conformance that is isolated:
    /// it has a protocol with requirements, and nothing makes it `SendableMetatype`. What is unknown has none.
    pub fn may_have_isolated_conformance(&self, ty: Ty) -> bool {
        let ty = match *ty.kind() {
            TyKind::Metatype { instance, .. } if self.is_dependent(instance) => instance,
            TyKind::ExistentialMetatype { constraint, .. } => constraint,
            TyKind::Existential(_) => ty,
            _ if self.is_dependent(ty) => ty,
            _ => return false,
        };
        let bounds = self.bounds(ty);
        let has_requirements = bounds.protocols.iter().any(|protocol| !protocol.modifiers.has("@_marker"));
        has_requirements
            && !bounds.has(self.standard("SendableMetatype", &[]))
            && bounds.unknown.is_empty()
            && bounds.superclass.is_none()
            && !(self.is_dependent(ty) && self.sendability(ty) == Sendable)
    }

    /// The global actor to which a nominal type's conformance to a protocol of the existential is isolated.
    pub fn conformance_actor(&self, ty: Ty, existential: Ty) -> Option<Symbol> {
        let wanted = self.bounds(existential);
        let inheritances = self.ancestors(ty).filter_map(|owner| Some((owner, self.declaration(owner)?)));
        let mut inheritances = inheritances.flat_map(|(owner, decl)| decl.inherits.iter().map(move |it| (owner, it)));
        inheritances.find_map(|(owner, inheritance)| {
            let actor = self.actor_of_inheritance(inheritance)?;
            let stated = self.bounds_of_inheritance(owner, inheritance);
            let is_wanted = |protocol: &&TypeDecl| {
                !protocol.modifiers.has("@_marker") && wanted.protocols.iter().any(|it| std::ptr::eq(*it, *protocol))
            };
            stated.protocols.iter().any(is_wanted).then_some(actor)
        })
    }

    fn actor_of_inheritance(&self, inheritance: &Inheritance) -> Option<Symbol> {
        let mut ty = inheritance.written;
        while let TyKind::Attributed(attr, inner) = *ty.kind() {
            if let Some(actor) = self.global_actor_in(attr.text(), Some(inheritance.home)) {
                return Some(actor);
            }
            ty = inner;
        }
        None
    }

    /// The global actor among the attributes of a declaration in the module `home`.
    pub fn global_actor(&self, modifiers: Modifiers, home: Home) -> Option<Symbol> {
        modifiers.iter().find_map(|modifier| self.global_actor_in(modifier, Some(home)))
    }

    /// The global actor that an attribute such as `@MainActor` names in the function.
    pub fn as_global_actor(&self, attribute: &str) -> Option<Symbol> {
        self.global_actor_in(attribute, None)
    }

    /// Its name has no module, as in the comment that states a function's isolation, and is no alias.
    pub fn global_actor_in(&self, attribute: &str, home: Option<Home>) -> Option<Symbol> {
        let written = attribute.strip_prefix('@')?.split(['(', '<']).next()?;
        let name = match written.split_once('.') {
            Some((first, rest)) if self.module_before(Symbol::new(first), Symbol::new(rest), home).is_some() => rest,
            _ => written,
        };
        if name == "MainActor" {
            return Some(Symbol::new(name));
        }
        if name.starts_with(|c: char| c.is_lowercase() || c == '_') {
            return None;
        }
        let (mut decl, mut name) = (self.follow(Symbol::new(written), home)?, Symbol::new(name));
        if let Some(aliased) = decl.aliased {
            let scope = Substitution::default().in_module(decl.home);
            decl = self.declaration(self.substitute_formal(aliased, &scope)?)?;
            name = decl.path;
        }
        (decl.modifiers.has("@globalActor") || decl.home.is_standard() && name == "MainActor").then_some(name)
    }
}
