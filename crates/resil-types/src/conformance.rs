//! Whether a type conforms to a protocol.

use resil_ir::ty::{Relation, Requirement};
use resil_ir::{List, Ty, TyKind};

use crate::bounds::Bounds;
use crate::environment::last_name;
use crate::{Inheritance, Substitution, TypeDecl, Types};

/// True if all are, false if any is not, else unknown.
pub(crate) fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut verdict = Some(true);
    for answer in answers {
        match answer {
            Some(false) => return answer,
            None => verdict = None,
            Some(true) => {}
        }
    }
    verdict
}

impl<'a> Types<'a> {
    pub(crate) fn bounds_of_inheritance(&self, ty: Ty, inheritance: &Inheritance) -> Bounds<'a> {
        let mut bounds = Bounds::default();
        self.add_bound(&mut bounds, inheritance.ty, &self.scope_of(ty).unwrap_or_default().in_module(inheritance.home));
        bounds
    }

    /// Every protocol that a nominal type lists, whatever the conditions, with those that they inherit.
    pub(crate) fn protocols_of(&self, ty: Ty, decl: &'a TypeDecl) -> Vec<&'a TypeDecl> {
        let mut bounds = Bounds::default();
        let scope = self.scope_of(ty).unwrap_or_default();
        for inheritance in &decl.inherits {
            self.add_bound(&mut bounds, inheritance.ty, &scope.clone().in_module(inheritance.home));
        }
        bounds.protocols
    }

    /// The entries after a nominal type's colons that make it conform, those that name the protocol itself first.
    pub(crate) fn inheritances_to(&self, ty: Ty, protocol: Ty) -> Vec<&'a Inheritance> {
        let listed = self.declaration(ty).into_iter().flat_map(|decl| &decl.inherits);
        let implies_it = |it: &&Inheritance| self.bounds_of_inheritance(ty, it).has(protocol);
        let has_its_name = |it: &&Inheritance| last_name(it.ty) == last_name(protocol);
        let direct: Vec<_> = listed.clone().filter(has_its_name).filter(implies_it).collect();
        if direct.is_empty() { listed.filter(implies_it).collect() } else { direct }
    }

    /// Whether a canonical protocol is the standard library's of this name.
    pub(crate) fn is_standard(&self, protocol: Ty, name: &str) -> bool {
        last_name(protocol).is_some_and(|own| own == name) && protocol == self.standard(name, &[])
    }

    /// Whether a canonical type conforms to a canonical protocol.
    pub fn conforms(&self, ty: Ty, protocol: Ty) -> Option<bool> {
        if self.is_standard(protocol, "Sendable") {
            return self.sendability(ty).as_bool();
        }
        if self.is_standard(protocol, "Copyable") {
            return self.is_copyable(ty);
        }
        if self.is_dependent(ty) || matches!(ty.kind(), TyKind::Existential(_)) {
            let bounds = self.bounds(ty);
            return match bounds.superclass {
                _ if bounds.has(protocol) => Some(true),
                Some(class) => self.step(|| self.conforms(class, protocol)),
                None => bounds.unknown.is_empty().then_some(false),
            };
        }
        let mut verdict = Some(false);
        for owner in self.ancestors(ty) {
            for inheritance in self.inheritances_to(owner, protocol).into_iter().filter(|it| !it.is_unavailable) {
                match self
                    .step(|| self.satisfies(inheritance.conditions, &self.scope_of(owner)?.in_module(inheritance.home)))
                {
                    Some(true) => return Some(true),
                    None => verdict = None,
                    Some(false) => {}
                }
            }
        }
        // A name that fits two modules may be that of the protocol.
        let is_in_doubt = |it: &Inheritance| {
            last_name(it.ty) == last_name(protocol) && self.bounds_of_inheritance(ty, it).names.is_empty()
        };
        let decl = self.declaration(ty)?;
        if decl.may_inherit_more || decl.inherits.iter().any(is_in_doubt) { None } else { verdict }
    }

    pub(crate) fn satisfies(&self, requirements: List<Requirement>, scope: &Substitution) -> Option<bool> {
        all(requirements.into_iter().map(|requirement| self.meets(requirement, scope)))
    }

    pub(crate) fn meets(&self, requirement: Requirement, scope: &Substitution) -> Option<bool> {
        let subject = self.substitute_formal(requirement.subject, scope)?;
        if requirement.relation == Relation::Same {
            let other = self.substitute_formal(requirement.constraint, scope)?;
            return if subject == other { Some(true) } else { self.differ(subject, other).then_some(false) };
        }
        let mut wanted = Bounds::default();
        self.add_bound(&mut wanted, requirement.constraint, scope);
        let is_class = wanted.is_class.then(|| self.is_class_bound(subject));
        let is_subclass = wanted.superclass.map(|class| self.ancestors(subject).any(|it| it == class).then_some(true));
        // Every type that can be a generic argument here has these.
        let is_implicit = |it: Ty| self.is_standard(it, "Escapable") || self.is_standard(it, "SendableMetatype");
        let conformances =
            wanted.names.iter().map(|&it| if is_implicit(it) { Some(true) } else { self.conforms(subject, it) });
        let unresolved = wanted.unknown.iter().filter(|&&it| !wanted.has(it)).map(|_| None);
        all(conformances.chain(unresolved).chain(is_class).chain(is_subclass))
    }

    /// Whether a value of this canonical type is a single class reference.
    pub fn is_class_bound(&self, ty: Ty) -> Option<bool> {
        let is_bare_existential = ty.as_plain_name().is_some_and(|name| name == "Any" || name == "AnyObject");
        if is_bare_existential || self.is_dependent(ty) || matches!(ty.kind(), TyKind::Existential(_)) {
            let bounds = self.bounds(ty);
            return (bounds.is_class || bounds.unknown.is_empty()).then_some(bounds.is_class);
        }
        match ty.kind() {
            TyKind::Named { .. } | TyKind::Attributed(..) => self.declaration(ty).map(TypeDecl::is_class),
            _ => Some(false),
        }
    }
}
