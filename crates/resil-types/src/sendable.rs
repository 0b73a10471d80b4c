//! Whether a type is `Sendable`, and why not.

use std::sync::Arc;

use resil_ir::decl::DeclKind;
use resil_ir::ty::{GenericLevel, GenericParam, Relation, Requirement};
use resil_ir::{Generics, Symbol, Ty, TyKind, TypeAttrKind};

use crate::environment::last_name;
use crate::resolve::Position;
use crate::{Inheritance, Leniency, Provenance, Substitution, TypeDecl, Types};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sendability {
    Sendable,
    /// With the reason, as a clause for a Swift developer: "class `Page` does not conform to `Sendable`".
    NotSendable(Arc<str>),
    Unknown,
}

use Sendability::{NotSendable, Sendable, Unknown};

impl Sendability {
    pub fn as_bool(&self) -> Option<bool> {
        (*self != Unknown).then(|| *self == Sendable)
    }

    fn because(self, context: impl FnOnce() -> String) -> Sendability {
        match self {
            NotSendable(reason) => NotSendable(format!("{}, and {reason}", context()).into()),
            other => other,
        }
    }

    fn all(parts: impl IntoIterator<Item = Sendability>) -> Sendability {
        let mut verdict = Sendable;
        for part in parts {
            match part {
                NotSendable(_) => return part,
                Unknown => verdict = Unknown,
                Sendable => {}
            }
        }
        verdict
    }
}

fn no(reason: String) -> Sendability {
    NotSendable(reason.into())
}

impl Types<'_> {
    /// For a canonical SIL or Swift type. An address counts as what it points to.
    pub fn sendability(&self, ty: Ty) -> Sendability {
        let ty = ty.object();
        self.memoized(&self.sendable, ty, || Sendable, || self.step(|| self.compute_sendability(ty)).unwrap_or(Unknown))
    }

    fn compute_sendability(&self, ty: Ty) -> Option<Sendability> {
        if let Some(payload) = ty.optional_payload() {
            return Some(self.sendability(payload));
        }
        let is_bare_existential = ty.as_plain_name().is_some_and(|name| name == "Any" || name == "AnyObject");
        Some(match *ty.kind() {
            TyKind::PackElement { pack, .. } => self.sendability(pack),
            TyKind::Attributed(attr, _) if attr.kind() == TypeAttrKind::OpaqueResult => {
                match self.sendability(self.opaque_result_constraint(attr)?) {
                    NotSendable(_) => no("it has an opaque type (`some`) that is not declared `Sendable`".into()),
                    verdict => verdict,
                }
            }
            _ if is_bare_existential || self.is_dependent(ty) || matches!(ty.kind(), TyKind::Existential(_)) => {
                self.sendability_by_bounds(ty)
            }
            TyKind::Builtin { name, .. } if matches!(&*name, "NativeObject" | "RawPointer" | "AnyObject") => {
                no(format!("`{ty}` can point to anything"))
            }
            TyKind::Tuple(elements) => Sendability::all(elements.iter().map(|element| self.sendability(element.ty))),
            TyKind::Function(function) => {
                let is_marked = function
                    .attrs
                    .iter()
                    .any(|attr| attr.kind() == TypeAttrKind::Sendable || self.as_global_actor(attr.text()).is_some());
                if is_marked || function.is_thin() {
                    Sendable
                } else {
                    no("it is a function that is not marked `@Sendable`".into())
                }
            }
            TyKind::Box { fields, .. } if fields.iter().any(|field| field.mutable) => {
                no("it is a `var` that a closure captures by reference".into())
            }
            TyKind::Box { .. } => self.sendability(self.box_field(ty, 0)?),
            TyKind::Pack(elements) => Sendability::all(elements.into_iter().map(|element| self.sendability(element))),
            TyKind::Expansion(inner) | TyKind::Attributed(_, inner) => self.sendability(inner),
            TyKind::Named { .. } => match self.declaration(ty) {
                Some(decl) => self.nominal_sendability(ty, decl)?,
                None if let Some(verdict) = self.verdict_of_all_namesakes(ty) => verdict,
                None if self.foundation_verdict(ty)? => Sendable,
                None => no(format!("Foundation's `{ty}` does not conform to `Sendable`")),
            },
            _ => Sendable,
        })
    }

    /// For a dependent type or an existential.
    fn sendability_by_bounds(&self, ty: Ty) -> Sendability {
        let (bounds, sendable) = (self.bounds(ty), self.standard("Sendable", &[]));
        let of_superclass = bounds.superclass.map(|class| self.sendability(class));
        let is_dependent = self.is_dependent(ty);
        if bounds.has(sendable)
            || of_superclass == Some(Sendable)
            || is_dependent && self.bounds_of_longer_names(ty).has(sendable)
        {
            Sendable
        } else if !bounds.unknown.is_empty() || of_superclass == Some(Unknown) {
            Unknown
        } else if let TyKind::Opened { existential, .. } = *ty.kind() {
            self.sendability(existential)
        } else if is_dependent {
            no(format!("the generic type `{ty}` is not required to be `Sendable`"))
        } else {
            no(format!("`{ty}` can hold a value that is not `Sendable`"))
        }
    }

    /// It does not matter which module a name is from if all agree. Each C module has a copy of the headers that it includes.
    fn verdict_of_all_namesakes(&self, ty: Ty) -> Option<Sendability> {
        let TyKind::Named { parent: None, name, args } = *ty.kind() else { return None };
        if self.modules().has_missing() {
            return None;
        }
        let mut verdicts = Vec::new();
        for namesake in &self.name(name).family.types {
            let qualified = self.qualified(namesake.home, name, args)?;
            verdicts.push(self.nominal_sendability(qualified, self.declaration(qualified)?)?);
        }
        let first = verdicts.first()?;
        verdicts.iter().all(|other| other.as_bool() == first.as_bool()).then(|| first.clone())
    }

    fn nominal_sendability(&self, ty: Ty, decl: &TypeDecl) -> Option<Sendability> {
        let name = decl.name;
        let stated = self.inheritances_to(ty, self.standard("Sendable", &[]));
        if let Some(inheritance) = stated.iter().find(|it| it.conditions.is_empty()).or(stated.first()) {
            return self.stated_sendability(ty, name, inheritance);
        }
        let superclass = self.superclass(ty).map(|class| (class, self.sendability(class)));
        let is_isolated = self.global_actor(decl.modifiers, decl.home).is_some();
        let may_be_sendable = |parent: &Ty| self.foundation_verdict(*parent) != Some(false);
        let has_unknown_parent = decl.may_inherit_more
            || decl.inherits.iter().any(|it| self.bounds_of_inheritance(ty, it).unknown.iter().any(may_be_sendable));
        let is_public = ["public", "open", "@usableFromInline"].iter().any(|access| decl.modifiers.has(access));
        let verdict = match decl.kind {
            _ if decl.modifiers.has("@_nonSendable") => {
                return Some(no(format!("`{name}` is marked as never `Sendable`")));
            }
            DeclKind::Actor => Sendable,
            DeclKind::Class => match superclass {
                Some((_, Sendable)) => Sendable,
                Some((_, Unknown)) => Unknown,
                None if is_isolated => Sendable,
                Some((class, _)) if is_isolated && last_name(class).is_some_and(|name| name == "NSObject") => Sendable,
                _ => no(format!("class `{name}` does not conform to `Sendable`")),
            },
            _ if is_isolated => Sendable,
            _ if matches!(decl.provenance, Provenance::Resilient | Provenance::Listed)
                || is_public && !decl.is_frozen() =>
            {
                no(format!("`{name}` is public and does not declare that it is `Sendable`"))
            }
            _ => self.implicit_sendability(ty, decl)?,
        };
        Some(if has_unknown_parent && verdict != Sendable { Unknown } else { verdict })
    }

    /// What a conformance says, under its conditions.
    fn stated_sendability(&self, ty: Ty, name: Symbol, conformance: &Inheritance) -> Option<Sendability> {
        if conformance.is_unavailable {
            return Some(no(format!("`{name}` is marked as never `Sendable`")));
        }
        let scope = self.scope_of(ty)?.in_module(conformance.home);
        let of_condition = |condition: Requirement| {
            let needs = || format!("`{name}` is `Sendable` only if its `{}` is", condition.subject);
            match self.meets(condition, &scope) {
                Some(true) => Sendable,
                None => Unknown,
                Some(false) => match self.substitute_formal(condition.subject, &scope).map(|it| self.sendability(it)) {
                    Some(reason @ NotSendable(_)) => reason.because(needs),
                    _ => no(format!("{} `{}`", needs(), condition.constraint)),
                },
            }
        };
        Some(Sendability::all(conformance.conditions.into_iter().map(of_condition)))
    }

    /// The generic signature of a nominal type and those around it, with its constraints as the file spells them.
    fn signature_of(&self, ty: Ty) -> Generics {
        let outer = std::iter::successors(Some(ty), |&it| crate::resolve::parent_of(it));
        let level = |decl: &TypeDecl| {
            let scope = Substitution::default().in_module(decl.home);
            let spelled = |it: Ty| self.resolve(it, &scope, Position::Constraint).unwrap_or(it);
            let param = |it: GenericParam| GenericParam { bound: it.bound.map(spelled), ..it };
            let requirement = |it: Requirement| match it.relation {
                Relation::Conforms => Requirement { constraint: spelled(it.constraint), ..it },
                Relation::Same => it,
            };
            GenericLevel {
                params: decl.generics.params.into_iter().map(param).collect(),
                requirements: decl.generics.requirements.into_iter().map(requirement).collect(),
            }
        };
        outer.filter_map(|it| self.declaration(it)).map(level).collect()
    }

    /// A struct or enum that says nothing is `Sendable` if all its parts are, whatever its generic arguments.
    fn implicit_sendability(&self, ty: Ty, decl: &TypeDecl) -> Option<Sendability> {
        let scope = self.scope_of(ty)?;
        let is_checked = |it: &&crate::Property| {
            !it.modifiers.has("nonisolated") && self.global_actor(it.modifiers, it.home).is_none()
        };
        let fields = decl.fields().filter(is_checked).map(|field| ("property", field.name, field.ty));
        let cases = decl.cases.iter().filter_map(|case| Some(("case", case.name, Some(case.payload?))));
        let signature = Types::new(self.declarations, self.signature_of(ty));
        let is_required = |parameter: Symbol| signature.sendability(Ty::named(&parameter, &[])) == Sendable;
        // A parameter that is not required to be Sendable is judged as if it were `Any`.
        let mut worst_case = scope.clone();
        worst_case.bindings.iter_mut().filter(|it| !is_required(it.0)).for_each(|it| it.1 = Ty::named("Any", &[]));
        let parts = fields.chain(cases).map(|(kind, name, written)| {
            let Some(written) = written else { return Unknown };
            // A part whose module has yet to say what is `Sendable` does not count against the whole.
            let is_excused = self.substitute_formal(written, &worst_case).is_some_and(|part| {
                self.declaration(part).is_some_and(|it| it.home != decl.home)
                    && self.leniency_in(part, decl.home, None) == Leniency::Silence
            });
            if is_excused {
                return Sendable;
            }
            let judge = |scope| self.substitute_formal(written, scope).map_or(Unknown, |part| self.sendability(part));
            let context = || format!("`{}` has the {kind} `{name}` of type `{written}`", decl.name);
            match judge(&scope) {
                Sendable if judge(&worst_case) != Sendable => {
                    no(format!("{}, which is not required to be `Sendable`", context()))
                }
                verdict => verdict.because(context),
            }
        });
        Some(Sendability::all(parts.chain((!decl.is_complete).then_some(Unknown))))
    }
}
