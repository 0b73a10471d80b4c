//! What a function's generic signature says about its type parameters and their member types.
//!
//! Same-type requirements become rewrite rules toward the shortest name, as in the compiler. The rules are completed
//! only one level deep, so two names for one type can survive; comparisons allow for that.

use resil_ir::ty::{Relation, Requirement};
use resil_ir::{List, Symbol, Ty, TyKind, TypeAttrKind};
use rustc_hash::FxHashMap;

use crate::bounds::Bounds;
use crate::family::Meaning;
use crate::lookup::Usage;
use crate::{Home, Substitution, TypeDecl, Types};

#[derive(Default)]
pub(crate) struct Rules {
    rewrites: FxHashMap<Ty, Ty>,
    pub(crate) constraints: Vec<(Ty, Ty)>,
}

/// The same-type requirements of some protocols, with `Self.A.B` as the path `[A, B]`.
#[derive(Default)]
pub(crate) struct Equations {
    pub(crate) paths: Vec<[Vec<Symbol>; 2]>,
    concrete: Vec<(Vec<Symbol>, Ty, Home)>,
}

impl Equations {
    /// With the path itself.
    fn paths_equal_to<'e>(&'e self, path: &'e Vec<Symbol>) -> Vec<&'e Vec<Symbol>> {
        let mut class = vec![path];
        while let Some([a, b]) = self.paths.iter().find(|[a, b]| class.contains(&a) != class.contains(&b)) {
            class.push(if class.contains(&a) { b } else { a });
        }
        class
    }
}

/// How many names after `Self` a protocol's requirement may have and still be applied.
pub(crate) const LONGEST_RULE: usize = 3;

/// The names after `Self` in a path that a protocol writes, with or without the `Self.`.
pub(crate) fn path_from_self(ty: Ty, protocol: &TypeDecl, types: &Types<'_>) -> Option<Vec<Symbol>> {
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

pub(crate) fn requirements_of(protocol: &TypeDecl) -> impl Iterator<Item = Requirement> + '_ {
    protocol.generics.requirements.into_iter().chain(protocol.associated_types.iter().flat_map(|it| it.requirements))
}

/// Each way to cut a member type into a base and the names after it, from the longest base.
pub(crate) fn cuts(ty: Ty) -> impl Iterator<Item = (Ty, Vec<Symbol>)> {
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

    pub(crate) fn load_environment(&self) {
        if self.has_rules.replace(true) {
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
        self.bounds.borrow_mut().clear();
    }

    /// Shorter paths come first, then earlier parameters, then names in alphabetical order.
    fn rank(&self, ty: Ty) -> (bool, usize, usize, Vec<Symbol>) {
        let (root, path) = cuts(ty).last().unwrap_or((ty, Vec::new()));
        let position = self.generics.params().position(|param| Some(param.name) == root.as_plain_name());
        (self.is_dependent(ty), path.len(), position.unwrap_or(usize::MAX), path)
    }

    /// Adds a rule from the longer name to the shorter. With `completes`, it equates their member types too.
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
            let class = equations.paths_equal_to(&path);
            if let Some(&(_, concrete, home)) = equations.concrete.iter().find(|(known, ..)| class.contains(&known)) {
                return self.substitute_formal(concrete, &self_scope(base, home));
            }
            let shortest = class.into_iter().min_by_key(|it| (it.len(), *it)).filter(|&it| *it != path)?;
            shortest.iter().try_fold(base, |ty, &name| self.member_type(ty, name, List::EMPTY))
        })
    }

    pub(crate) fn equations(&self, bounds: &Bounds<'a>) -> Equations {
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
