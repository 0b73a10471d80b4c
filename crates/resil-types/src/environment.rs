//! What a function's generic signature says about its type parameters and their member types.
//!
//! Same-type requirements become rewrite rules toward the shortest name, as in the compiler. The rules are completed
//! only one level deep, so two names for one type can survive; comparisons allow for that.

use std::cell::OnceCell;
use std::rc::Rc;

use resil_ir::decl::DeclKind;
use resil_ir::ty::{Relation, Requirement};
use resil_ir::{List, Symbol, Ty, TyKind, TypeAttrKind};
use rustc_hash::FxHashMap;

use crate::family::Meaning;
use crate::lookup::Usage;
use crate::resolve::{Position, parent_of};
use crate::{Home, Substitution, TypeDecl, Types, memoized};

#[derive(Default)]
pub(crate) struct Rules {
    rewrites: FxHashMap<Ty, Ty>,
    constraints: Vec<(Ty, Ty)>,
}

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
    equations: OnceCell<Equations>,
}

/// The same-type requirements of some protocols, with `Self.A.B` as the path `[A, B]`.
#[derive(Default)]
struct Equations {
    paths: Vec<[Vec<Symbol>; 2]>,
    concrete: Vec<(Vec<Symbol>, Ty, Home)>,
}

/// How many names after `Self` a protocol's requirement may have and still be applied.
const LONGEST_RULE: usize = 3;

pub(crate) type Protocols<'a> = Rc<Bounds<'a>>;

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

/// The names after `Self` in a path that a protocol writes, with or without the `Self.`.
fn path_from_self(ty: Ty, protocol: &TypeDecl, types: &Types<'_>) -> Option<Vec<Symbol>> {
    let TyKind::Named { parent, name, args } = *ty.kind() else { return None };
    let mut path = match parent {
        _ if !args.is_empty() => return None,
        Some(parent) => path_from_self(parent, protocol, types)?,
        None if name == "Self" => return Some(Vec::new()),
        None if protocol.associated_types.iter().any(|it| it.name == name) => Vec::new(),
        // It is an associated type of an inherited protocol, unless it names a module or a type.
        None if types.modules().named(name).is_some() => return None,
        None if matches!(types.lookup(name, Some(protocol.home), Usage::default()), Meaning::Undeclared) => Vec::new(),
        None => return None,
    };
    path.push(name);
    Some(path)
}

fn requirements_of(protocol: &TypeDecl) -> impl Iterator<Item = Requirement> + '_ {
    protocol.generics.requirements.into_iter().chain(protocol.associated_types.iter().flat_map(|it| it.requirements))
}

/// Each way to cut a member type into a base and the names after it, from the longest base.
fn cuts(ty: Ty) -> impl Iterator<Item = (Ty, Vec<Symbol>)> {
    let cut = |ty: Ty, after: &[Symbol]| match *ty.kind() {
        TyKind::Named { parent: Some(base), name, .. } => Some((base, [&[name], after].concat())),
        _ => None,
    };
    std::iter::successors(cut(ty, &[]), move |(base, after)| cut(*base, after))
}

impl<'a> Types<'a> {
    /// Whether a canonical type is a generic parameter, an archetype, or a member type of one.
    pub fn is_dependent(&self, ty: Ty) -> bool {
        match *ty.kind() {
            TyKind::Named { parent: Some(parent), .. } => self.is_dependent(parent),
            TyKind::Named { name, args, .. } => args.is_empty() && self.is_own_parameter(name),
            TyKind::Opened { .. } | TyKind::PackElement { .. } | TyKind::Each(_) => true,
            TyKind::Attributed(attr, _) => matches!(attr.kind(), TypeAttrKind::OpaqueResult | TypeAttrKind::Some),
            _ => false,
        }
    }

    /// Whether any part of a canonical type is dependent.
    pub fn mentions_dependent(&self, ty: Ty) -> bool {
        self.is_dependent(ty) || self.has_dependent_part(ty)
    }

    fn has_dependent_part(&self, ty: Ty) -> bool {
        // A protocol may have the name of a generic parameter.
        let has_constraints = matches!(
            ty.kind(),
            TyKind::Existential(_) | TyKind::ExistentialMetatype { .. } | TyKind::Composition(_) | TyKind::Inverse(_)
        );
        let mut found = false;
        let _ = ty.map_children(&mut |child| {
            found = found || !has_constraints && self.is_dependent(child) || self.has_dependent_part(child);
            child
        });
        found
    }

    pub(crate) fn reduced_parameter(&self, name: Symbol) -> Ty {
        self.load_environment();
        let parameter = TyKind::Named { parent: None, name, args: List::EMPTY }.intern();
        self.rewritten(parameter).unwrap_or(parameter)
    }

    fn rewritten(&self, ty: Ty) -> Option<Ty> {
        let target = self.rules.borrow().rewrites.get(&ty).copied()?;
        self.canonical_formal(target).or(Some(target))
    }

    fn load_environment(&self) {
        if self.environment.set(()).is_err() {
            return;
        }
        let (same, conforms): (Vec<_>, Vec<_>) =
            self.generics.requirements().partition(|r| r.relation == Relation::Same);
        let add_constraints = || {
            for requirement in &conforms {
                let subject = match *requirement.subject.kind() {
                    TyKind::Expansion(pattern) => pattern,
                    _ => requirement.subject,
                };
                if let Some(subject) = self.canonical_formal(subject) {
                    self.change_rules(|rules| rules.constraints.push((subject, requirement.constraint)));
                }
            }
        };
        add_constraints();
        for requirement in &same {
            self.equate(
                self.canonical_formal(requirement.subject),
                self.canonical_formal(requirement.constraint),
                true,
            );
        }
        if !same.is_empty() {
            add_constraints();
        }
    }

    fn change_rules(&self, change: impl FnOnce(&mut Rules)) {
        change(&mut self.rules.borrow_mut());
        self.members.borrow_mut().clear();
        self.protocols.borrow_mut().clear();
    }

    /// Shorter paths come first, then earlier parameters, then names in alphabetical order.
    fn rank(&self, ty: Ty) -> (bool, usize, usize, Vec<Symbol>) {
        let (root, path) = cuts(ty).last().unwrap_or((ty, Vec::new()));
        let position = self.generics.params().position(|param| Some(param.name) == root.as_plain_name());
        (self.is_dependent(ty), path.len(), position.unwrap_or(usize::MAX), path)
    }

    fn equate(&self, first: Option<Ty>, second: Option<Ty>, completes: bool) {
        let (Some(first), Some(second)) = (first, second) else { return };
        let (short, long) = if self.rank(first) <= self.rank(second) { (first, second) } else { (second, first) };
        if short == long || !self.is_dependent(long) {
            return;
        }
        // What held of the long name holds of the short one.
        let bounds = self.bounds(long);
        let names = bounds.protocols.iter().flat_map(|protocol| &protocol.associated_types).map(|it| it.name);
        let members: Vec<_> =
            names.filter(|_| completes).map(|name| (name, self.member_type(long, name, List::EMPTY))).collect();
        self.change_rules(|rules| {
            rules.rewrites.insert(long, short);
            rules.constraints.extend(bounds.names.iter().map(|&protocol| (short, protocol)));
        });
        for (name, before) in members {
            let before = before.and_then(|ty| self.canonical_formal(ty));
            self.equate(before, self.member_type(short, name, List::EMPTY), false);
        }
    }

    /// The member `name` of a dependent type.
    pub(crate) fn dependent_member(&self, base: Ty, name: Symbol, args: List<Ty>) -> Option<Ty> {
        self.load_environment();
        let bounds = self.bounds(base);
        if !bounds.protocols.iter().any(|protocol| protocol.associated_types.iter().any(|it| it.name == name)) {
            let nested = bounds.protocols.iter().flat_map(|protocol| &protocol.nested).find(|it| it.name == name);
            if let Some(alias) = nested {
                return self.apply_declaration(alias, Some(base), name, args, self_scope(base, alias.home));
            }
            if let Some(member) = bounds.superclass.and_then(|class| self.member_type(class, name, args)) {
                return Some(member);
            }
        }
        let member = base.member(name);
        Some(self.rewritten(member).or_else(|| self.rewritten_by_protocols(member)).unwrap_or(member))
    }

    /// The shortest name that the same-type requirements of its bases' protocols give a member type.
    fn rewritten_by_protocols(&self, member: Ty) -> Option<Ty> {
        cuts(member).take(LONGEST_RULE).find_map(|(base, path)| {
            let bounds = self.bounds(base);
            let equations = bounds.equations.get_or_init(|| self.equations(&bounds));
            // The way to a shorter name may lead through longer ones, which must not be resolved in turn.
            let mut class = vec![&path];
            while let Some(next) =
                equations.paths.iter().find_map(|[a, b]| match (class.contains(&a), class.contains(&b)) {
                    (true, false) => Some(b),
                    (false, true) => Some(a),
                    _ => None,
                })
            {
                class.push(next);
            }
            if let Some(&(_, concrete, home)) = equations.concrete.iter().find(|(known, ..)| class.contains(&known)) {
                return self.substitute_formal(concrete, &self_scope(base, home));
            }
            let shortest = class.into_iter().min_by_key(|it| (it.len(), *it)).filter(|&it| *it != path)?;
            shortest.iter().try_fold(base, |ty, &name| self.member_type(ty, name, List::EMPTY))
        })
    }

    fn equations(&self, bounds: &Bounds<'a>) -> Equations {
        let mut equations = Equations::default();
        for protocol in &bounds.protocols {
            for requirement in requirements_of(protocol).filter(|it| it.relation == Relation::Same) {
                let Requirement { subject, constraint, .. } = requirement;
                match (path_from_self(subject, protocol, self), path_from_self(constraint, protocol, self)) {
                    (Some(first), Some(second)) => equations.paths.push([first, second]),
                    (Some(path), None) => equations.concrete.push((path, constraint, protocol.home)),
                    (None, Some(path)) => equations.concrete.push((path, subject, protocol.home)),
                    (None, None) => {}
                }
            }
        }
        equations
    }

    /// The bounds of a canonical dependent type, or of an existential.
    pub(crate) fn bounds(&self, ty: Ty) -> Protocols<'a> {
        self.load_environment();
        memoized(&self.protocols, ty, Rc::default, || {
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
            if parent_of(ty) == Some(base) {
                bounds.unknown.extend(of_base.unknown.iter().map(|_| ty).take(1));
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

pub(crate) fn last_name(ty: Ty) -> Option<Symbol> {
    match *ty.kind() {
        TyKind::Named { name, .. } => Some(name),
        _ => None,
    }
}

/// The scope of a protocol's declaration or extension in the module `home`, for one conforming type.
pub(crate) fn self_scope(conformer: Ty, home: Home) -> Substitution {
    let bindings = [(Symbol::new("Self"), conformer)].into_iter().collect();
    Substitution { bindings, ..Substitution::default() }.in_module(home)
}
