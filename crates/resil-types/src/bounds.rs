//! The protocols, the superclass and the layout that a type parameter or an existential is known to have.

use std::cell::OnceCell;
use std::rc::Rc;

use resil_ir::decl::DeclKind;
use resil_ir::ty::{Relation, Requirement};
use resil_ir::{List, Symbol, Ty, TyKind};

use crate::environment::{Equations, LONGEST_RULE, cuts, last_name, path_from_self, requirements_of, self_scope};
use crate::resolve::{Position, parent_of};
use crate::{Substitution, TypeDecl, Types};

/// All that a type parameter is known to be.
#[derive(Default)]
pub(crate) struct Bounds<'a> {
    /// With every protocol that these inherit.
    pub(crate) protocols: Vec<&'a TypeDecl>,
    /// The canonical names of those, and of the protocols whose declaration is unknown.
    pub(crate) names: Vec<Ty>,
    pub(crate) superclass: Option<Ty>,
    pub(crate) is_class: bool,
    /// Layout constraints, and protocols whose declaration is unknown.
    pub(crate) unknown: Vec<Ty>,
    /// What `~` lifts.
    pub(crate) suppressed: Vec<Symbol>,
    pub(crate) equations: OnceCell<Equations>,
}

impl Bounds<'_> {
    /// Whether they include a canonical protocol.
    pub(crate) fn has(&self, protocol: Ty) -> bool {
        self.names.contains(&protocol)
    }
}

/// A protocol without its primary associated types.
fn protocol_name(constraint: Ty) -> Ty {
    match *constraint.kind() {
        TyKind::Named { parent, name, args } if !args.is_empty() => {
            TyKind::Named { parent, name, args: List::EMPTY }.intern()
        }
        _ => constraint,
    }
}

impl<'a> Types<'a> {
    /// The bounds of a canonical dependent type, or of an existential.
    pub(crate) fn bounds(&self, ty: Ty) -> Rc<Bounds<'a>> {
        self.load_environment();
        self.memoized(&self.bounds, ty, Rc::default, || {
            let mut bounds = Bounds::default();
            let stated: Vec<Ty> =
                self.rules.borrow().constraints.iter().filter(|it| it.0 == ty).map(|it| it.1).collect();
            stated.into_iter().for_each(|constraint| self.add_bound(&mut bounds, constraint, &Substitution::local()));
            match *ty.kind() {
                TyKind::Opened { existential, .. } => self.add_bound(&mut bounds, existential, &Substitution::local()),
                TyKind::Each(pack) => return self.bounds(pack),
                TyKind::PackElement { .. } | TyKind::Attributed(..) => bounds.unknown.push(ty),
                _ if !self.is_dependent(ty) => self.add_bound(&mut bounds, ty, &Substitution::local()),
                _ => self.add_inherited_bounds(&mut bounds, ty),
            }
            Rc::new(bounds)
        })
    }

    /// What the protocols of a member type's bases require of it.
    fn add_inherited_bounds(&self, bounds: &mut Bounds<'a>, ty: Ty) {
        for (base, path) in cuts(ty).take(LONGEST_RULE) {
            let of_base = self.bounds(base);
            if parent_of(ty) == Some(base) && !of_base.unknown.is_empty() {
                bounds.unknown.push(ty);
            }
            for protocol in &of_base.protocols {
                let declared =
                    protocol.associated_types.iter().filter(|it| path == [it.name]).flat_map(|it| it.inherits);
                let required = requirements_of(protocol).filter(|r| {
                    r.relation == Relation::Conforms
                        && path_from_self(r.subject, protocol, self).as_ref() == Some(&path)
                });
                for constraint in declared.chain(required.map(|r| r.constraint)) {
                    self.add_bound(bounds, constraint, &self_scope(base, protocol.home));
                }
            }
        }
    }

    /// What a member type is known to be under its longer names. `S.Failure` is an `Error` because
    /// `S.AsyncIterator.Failure` is.
    pub(crate) fn bounds_of_longer_names(&self, ty: Ty) -> Bounds<'a> {
        let mut bounds = Bounds::default();
        for (base, path) in cuts(ty).take(LONGEST_RULE) {
            let of_base = self.bounds(base);
            let equations = of_base.equations.get_or_init(|| self.equations(&of_base));
            for [first, second] in equations.paths.iter().filter(|pair| pair.contains(&path)) {
                let other = if *first == path { second } else { first };
                let Some((&last, before)) = other.split_last() else { continue };
                let parent = before.iter().try_fold(base, |ty, &name| self.member_type(ty, name, List::EMPTY));
                if let Some(parent) = parent.filter(|&parent| self.is_dependent(parent)) {
                    self.add_inherited_bounds(&mut bounds, parent.member(last));
                }
            }
        }
        bounds
    }

    pub(crate) fn add_bound(&self, bounds: &mut Bounds<'a>, constraint: Ty, scope: &Substitution) {
        self.step(|| {
            let Some(constraint) = self.resolve(constraint, scope, Position::Constraint) else {
                self.add_unresolved_bound(bounds, constraint, scope);
                return Some(());
            };
            match (*constraint.kind(), self.constraint_declaration(constraint)) {
                (TyKind::Existential(inner), _) => self.add_bound(bounds, inner, &Substitution::local()),
                (TyKind::Composition(members), _) => {
                    members.into_iter().for_each(|it| self.add_bound(bounds, it, &Substitution::local()))
                }
                (TyKind::Inverse(protocol), _) => bounds.suppressed.extend(last_name(protocol)),
                (_, Some(protocol)) if protocol.kind == DeclKind::Protocol => {
                    self.add_protocol(bounds, protocol_name(constraint), protocol)
                }
                (_, Some(class)) if class.is_class() => (bounds.superclass, bounds.is_class) = (Some(constraint), true),
                (TyKind::Named { name, .. } | TyKind::Builtin { name, .. }, _) if name == "AnyObject" => {
                    bounds.is_class = true
                }
                (TyKind::Named { name, .. }, _) if name == "Any" => {}
                (_, Some(_)) => {}
                _ => {
                    bounds.names.push(protocol_name(constraint));
                    bounds.unknown.push(constraint);
                }
            }
            Some(())
        });
    }

    /// Adds what can be told of a constraint that has an unknown part.
    fn add_unresolved_bound(&self, bounds: &mut Bounds<'a>, constraint: Ty, scope: &Substitution) {
        match *constraint.kind() {
            TyKind::Existential(inner) => self.add_bound(bounds, inner, scope),
            TyKind::Composition(members) => members.into_iter().for_each(|it| self.add_bound(bounds, it, scope)),
            TyKind::Inverse(protocol) => bounds.suppressed.extend(last_name(protocol)),
            TyKind::Named { args, .. } if !args.is_empty() => {
                let name = self.resolve(protocol_name(constraint), scope, Position::Constraint);
                match name.zip(name.and_then(|name| self.constraint_declaration(name))) {
                    Some((name, decl)) if decl.kind == DeclKind::Protocol => self.add_protocol(bounds, name, decl),
                    _ => bounds.unknown.push(constraint),
                }
            }
            _ => bounds.unknown.push(constraint),
        }
    }

    fn add_protocol(&self, bounds: &mut Bounds<'a>, name: Ty, protocol: &'a TypeDecl) {
        if bounds.protocols.iter().any(|known| std::ptr::eq(*known, protocol)) {
            return;
        }
        bounds.protocols.push(protocol);
        bounds.names.push(name);
        bounds.is_class |= protocol.modifiers.has("@objc");
        let is_on_self = |r: &Requirement| {
            r.relation == Relation::Conforms && r.subject.as_plain_name().is_some_and(|it| it == "Self")
        };
        let on_self = protocol.generics.requirements.into_iter().filter(is_on_self).map(|r| r.constraint);
        // A `~Copyable` on a protocol only allows conformers to be noncopyable.
        let inherited = protocol.inherits.iter().map(|it| it.ty).chain(on_self);
        let outer = parent_of(name).filter(|_| self.module_of(name).is_none());
        let scope = Substitution { context: outer, ..Substitution::default() }.in_module(protocol.home);
        for inherited in inherited.filter(|ty| !matches!(ty.kind(), TyKind::Inverse(_))) {
            self.add_bound(bounds, inherited, &scope);
        }
    }
}
