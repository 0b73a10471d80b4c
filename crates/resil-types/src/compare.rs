//! Tells when two types are surely different.

use resil_ir::ty::Contents;
use resil_ir::{FunctionType, Generics, Param, Ty, TyKind, TypeAttr, TypeAttrKind};

use crate::resolve::parent_of;
use crate::{Substitution, Types};

/// The attributes that two function types must agree on. The compiler lets the others differ in places.
fn essentials(function: &FunctionType) -> (bool, bool, bool) {
    (function.is_thin(), function.is_asynchronous(), function.is_coroutine())
}

/// A signature's parameters under the names that the compiler gives them in a reference.
fn numbered(generics: Generics) -> Vec<Ty> {
    (0..generics.params().count()).map(|index| Ty::named(&format!("τ_{index}"), &[])).collect()
}

impl Types<'_> {
    /// Whether two SIL types are known to be different types.
    pub fn differ(&self, first: Ty, second: Ty) -> bool {
        first != second
            && self.try_canonical(first).zip(self.try_canonical(second)).is_some_and(|(a, b)| self.clash(a, b))
    }

    /// Whether a canonical type may be another name for something else.
    fn is_uncertain(&self, ty: Ty) -> bool {
        match *ty.kind() {
            TyKind::Named { .. } if self.is_dependent(ty) => parent_of(ty).is_some(),
            TyKind::Named { name, .. } => self.declaration(ty).is_none() && name != "Any",
            TyKind::Builtin { name, .. } => name == "AnyObject",
            TyKind::Attributed(attr, _) => {
                attr.kind().is_about_passing()
                    || matches!(attr.kind(), TypeAttrKind::OpaqueResult | TypeAttrKind::Other)
            }
            TyKind::Composition(_) | TyKind::PackElement { .. } => true,
            _ => false,
        }
    }

    /// Whether two canonical types surely differ.
    fn clash(&self, first: Ty, second: Ty) -> bool {
        if first == second {
            return false;
        }
        if first.is_address() != second.is_address() {
            return true;
        }
        if [first, second].iter().any(|&ty| self.is_uncertain(ty) || ty.contains(Contents::PACK)) {
            return false;
        }
        let lists_clash = |a: &[Ty], b: &[Ty]| a.len() != b.len() || a.iter().zip(b).any(|(&a, &b)| self.clash(a, b));
        let reprs_clash = |a: Option<TypeAttr>, b: Option<TypeAttr>| a.zip(b).is_some_and(|(a, b)| a != b);
        match (*first.kind(), *second.kind()) {
            (TyKind::Address(a), TyKind::Address(b)) | (TyKind::Existential(a), TyKind::Existential(b)) => {
                self.clash(a, b)
            }
            (TyKind::Named { parent: p, name: m, args: a }, TyKind::Named { parent: q, name: n, args: b }) => {
                // A bare name may have lost its module in printing, so only two stated modules tell types apart.
                let is_namesake = self.module_of(first).zip(self.module_of(second)).is_some_and(|(a, b)| a != b);
                m != n || is_namesake || lists_clash(&a, &b) || p.zip(q).is_some_and(|(p, q)| self.clash(p, q))
            }
            (TyKind::Builtin { name: m, args: a }, TyKind::Builtin { name: n, args: b }) => {
                m != n || lists_clash(&a, &b)
            }
            (TyKind::Tuple(a), TyKind::Tuple(b)) => {
                a.len() != b.len() || a.iter().zip(b).any(|(a, b)| self.clash(a.ty, b.ty))
            }
            (TyKind::Function(a), TyKind::Function(b)) => self.functions_clash(&a, &b).unwrap_or(false),
            (TyKind::Metatype { repr: r, instance: a }, TyKind::Metatype { repr: s, instance: b })
            | (
                TyKind::ExistentialMetatype { repr: r, constraint: a },
                TyKind::ExistentialMetatype { repr: s, constraint: b },
            ) => reprs_clash(r, s) || self.clash(a, b),
            // Hand-written SIL has several spellings for these.
            (TyKind::Metatype { .. }, TyKind::ExistentialMetatype { .. })
            | (TyKind::ExistentialMetatype { .. }, TyKind::Metatype { .. }) => false,
            (TyKind::Box { .. }, TyKind::Box { .. }) => {
                self.box_field(first, 0).zip(self.box_field(second, 0)).is_some_and(|(a, b)| self.clash(a, b))
            }
            (TyKind::Opened { id: a, .. }, TyKind::Opened { id: b, .. }) => a != b,
            (TyKind::Attributed(r, a), TyKind::Attributed(s, b)) => r != s || self.clash(a, b),
            (TyKind::Attributed(attr, _), _) | (_, TyKind::Attributed(attr, _)) => {
                !matches!(attr.kind(), TypeAttrKind::DynamicSelf | TypeAttrKind::Thin | TypeAttrKind::Thick)
            }
            _ => true,
        }
    }

    fn functions_clash(&self, first: &FunctionType, second: &FunctionType) -> Option<bool> {
        if essentials(first) != essentials(second) {
            return Some(true);
        }
        let opened = |function: &FunctionType| {
            if function.generics.is_empty() {
                return self.without_pattern(function);
            }
            let plain = FunctionType { generics: Generics::EMPTY, ..*function }.intern();
            let substituted =
                self.substitute(plain, &Substitution::new(function.generics, &numbered(function.generics))?)?;
            self.without_pattern(substituted.as_function()?)
        };
        if first.params.len() != second.params.len() {
            return Some(true);
        }
        let (first, second) = (opened(first)?, opened(second)?);
        let params_clash =
            |a: Param, b: Param| a.convention().is_indirect() != b.convention().is_indirect() || self.clash(a.ty, b.ty);
        let results = first.results.len() == second.results.len()
            && first.results.into_iter().zip(second.results).any(|(a, b)| params_clash(a, b));
        let may_be_a_tuple = |function: &FunctionType| {
            function.results.len() == 1
                && (self.is_uncertain(function.results[0].ty) || function.results[0].ty.as_tuple().is_some())
        };
        let counts = first.results.len() != second.results.len() && !may_be_a_tuple(&first) && !may_be_a_tuple(&second);
        Some(results || counts || first.params.into_iter().zip(second.params).any(|(a, b)| params_clash(a, b)))
    }
}
