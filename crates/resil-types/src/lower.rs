//! From Swift types to SIL types.
//!
//! How a function or metatype is lowered depends on the declaration that it came through: one that stands for a
//! generic parameter passes everything indirectly.

use resil_ir::ty::{Contents, GenericLevel, GenericParam, ParamKind, Sugar, Throws, TupleElement};
use resil_ir::{Convention, FunctionType, List, Param, Symbol, Ty, TyKind, TypeAttr, TypeAttrKind};

use crate::resolve::without_escaping;
use crate::{Substitution, Types};

/// A lowered function type in the making, with the arguments of its `@substituted` pattern.
#[derive(Default)]
struct Signature {
    params: Vec<Param>,
    results: Vec<Param>,
    pattern_args: Vec<Ty>,
}

impl Signature {
    fn abstracted(&mut self, argument: Ty) -> Ty {
        self.pattern_args.push(argument);
        Ty::named(&format!("τ_0_{}", self.pattern_args.len() - 1), &[])
    }

    fn finish(self, formal: &FunctionType) -> Option<Ty> {
        let kept = formal.attrs.into_iter().filter(|attr| attr.kind() == TypeAttrKind::Sendable);
        // Other attributes change the shape of the lowered type in ways that are not modelled.
        let is_modelled = |attr: &TypeAttr| {
            matches!(attr.kind(), TypeAttrKind::Sendable | TypeAttrKind::Escaping | TypeAttrKind::Autoclosure)
        };
        if !formal.attrs.iter().all(is_modelled) {
            return None;
        }
        let asynchronous = formal.is_async.then(|| TypeAttrKind::Async.into());
        let params = (0..self.pattern_args.len()).map(|index| GenericParam {
            name: Symbol::new(&format!("τ_0_{index}")),
            kind: ParamKind::Type,
            bound: None,
        });
        let level = GenericLevel { params: params.collect(), requirements: List::EMPTY };
        let lowered = FunctionType {
            attrs: kept.chain(asynchronous).chain([TypeAttrKind::CalleeGuaranteed.into()]).collect(),
            pattern: if self.pattern_args.is_empty() { List::EMPTY } else { List::new(&[level]) },
            pattern_args: List::new(&self.pattern_args),
            params: List::new(&self.params),
            results: List::new(&self.results),
            ..FunctionType::default()
        };
        Some(lowered.intern())
    }

    fn push_error(&mut self, throws: Throws, types: &Types<'_>) -> Option<()> {
        match throws {
            Throws::No => {}
            Throws::Typed(_) => return None,
            Throws::Untyped | Throws::Rethrows => self.results.push(Param {
                label: None,
                attrs: List::new(&[TypeAttrKind::Error.into()]),
                ty: TyKind::Existential(types.standard("Error", &[])).intern(),
            }),
        }
        Some(())
    }
}

/// A parameter's type without `inout` or `__owned`, and how those make it pass.
fn specified(param: Ty) -> Option<(Ty, Convention)> {
    match *param.kind() {
        TyKind::Attributed(attr, inner) => match attr.text() {
            "inout" => Some((inner, Convention::Inout)),
            "__owned" | "consuming" => Some((inner, Convention::Owned)),
            "__shared" | "borrowing" => Some((inner, Convention::Guaranteed)),
            _ => None,
        },
        _ => Some((param, Convention::Guaranteed)),
    }
}

fn indirect(convention: Convention) -> Convention {
    match convention {
        Convention::Owned => Convention::In,
        Convention::Guaranteed => Convention::InGuaranteed,
        other => other,
    }
}

fn result_tuple(function: &FunctionType) -> Ty {
    match *function.results {
        [only] => only.ty,
        _ => TyKind::Tuple(function.results.iter().map(|it| TupleElement { label: it.label, ty: it.ty }).collect())
            .intern(),
    }
}

/// Lowers the parts of an optional or a tuple. The outer `None` means that the type is neither.
fn map_structure(ty: Ty, lower: &dyn Fn(Ty) -> Option<Ty>) -> Option<Option<Ty>> {
    if let Some(payload) = ty.optional_payload() {
        return Some(lower(payload).map(Ty::optional));
    }
    let elements = ty.as_tuple()?.iter().map(|&element| Some(TupleElement { ty: lower(element.ty)?, ..element }));
    Some(elements.collect::<Option<_>>().map(|elements| TyKind::Tuple(elements).intern()))
}

fn with_repr(metatype: Ty, kind: TypeAttrKind) -> Ty {
    match *metatype.kind() {
        TyKind::Metatype { repr: None, instance } => TyKind::Metatype { repr: Some(kind.into()), instance }.intern(),
        TyKind::ExistentialMetatype { repr: None, constraint } => {
            TyKind::ExistentialMetatype { repr: Some(TypeAttrKind::Thick.into()), constraint }.intern()
        }
        _ => metatype,
    }
}

impl Types<'_> {
    /// A canonical Swift type as a SIL type, at its own level of abstraction.
    pub fn lower(&self, formal: Ty) -> Option<Ty> {
        self.lower_in(formal, &Substitution::local())
    }

    /// A canonical Swift type as a SIL type, where it stands for a generic parameter.
    pub fn lower_opaquely(&self, formal: Ty) -> Option<Ty> {
        if let Some(lowered) = map_structure(formal, &|part| self.lower_opaquely(part)) {
            return lowered;
        }
        let Some(function) = formal.as_function() else { return Some(with_repr(formal, TypeAttrKind::Thick)) };
        if function.is_lowered() {
            return if function.is_thin() { self.lower(formal) } else { Some(formal) };
        }
        let mut signature = Signature::default();
        for param in function.params {
            let (ty, convention) = specified(param.ty)?;
            let abstracted = match *ty.kind() {
                TyKind::Sugar(Sugar::Variadic, element) => signature.abstracted(self.standard("Array", &element)),
                _ => signature.abstracted(without_escaping(ty)),
            };
            signature.params.push(Param::new(indirect(convention), abstracted));
        }
        let result = signature.abstracted(result_tuple(function));
        signature.results.push(Param::new(Convention::Out, result));
        signature.push_error(function.throws, self)?;
        signature.finish(function)
    }

    /// A type that is written in a declaration, as a SIL type.
    pub(crate) fn lower_in(&self, written: Ty, scope: &Substitution) -> Option<Ty> {
        self.step(|| {
            if let Some(lowered) = map_structure(written, &|part| self.lower_in(part, scope)) {
                return lowered;
            }
            match *written.kind() {
                TyKind::Sugar(Sugar::Parens, inner) => return self.lower_in(inner[0], scope),
                TyKind::Function(function) => return self.lower_function(&function, scope),
                _ => {}
            }
            let formal = self.substitute_formal(written, scope)?;
            match *formal.kind() {
                _ if scope.binds_root_of(written) => self.lower_opaquely(formal),
                TyKind::Metatype { instance, .. } => {
                    let is_generic =
                        matches!(*written.kind(), TyKind::Metatype { instance, .. } if scope.binds_root_of(instance));
                    let is_thick = is_generic
                        || self.is_dependent(instance)
                        || self.declaration(instance).is_some_and(|it| it.is_class());
                    Some(with_repr(formal, if is_thick { TypeAttrKind::Thick } else { TypeAttrKind::Thin }))
                }
                TyKind::ExistentialMetatype { .. } => Some(with_repr(formal, TypeAttrKind::Thick)),
                _ if formal == written || !formal.contains(Contents::FUNCTION) => Some(formal),
                // An alias hid the structure, so which parts were generic parameters is lost.
                _ if formal.as_function().or(formal.optional_payload().and_then(Ty::as_function)).is_some() => {
                    if scope.bindings.is_empty() { self.lower(formal) } else { None }
                }
                _ => Some(formal),
            }
        })
    }

    /// A type that is written in a declaration, with the declaration's generic parameters left in it.
    fn without_aliases(&self, written: Ty, scope: &Substitution) -> Option<Ty> {
        if scope.bindings.is_empty() {
            return self.substitute_formal(written, scope);
        }
        self.substitute_formal(written, &Substitution { home: scope.home, ..Substitution::default() })
    }

    fn lower_function(&self, function: &FunctionType, scope: &Substitution) -> Option<Ty> {
        let mut signature = Signature::default();
        for param in function.params {
            let (ty, convention) = specified(param.ty)?;
            self.lower_component(ty, convention, scope, &mut signature)?;
        }
        for result in function.results {
            self.lower_component(result.ty, Convention::Out, scope, &mut signature)?;
        }
        signature.push_error(function.throws, self)?;
        signature.finish(function)
    }

    /// Adds a parameter or, for `Out`, a result. Tuples are passed element by element.
    fn lower_component(
        &self,
        written: Ty,
        asked: Convention,
        scope: &Substitution,
        signature: &mut Signature,
    ) -> Option<()> {
        let formal = self.substitute_formal(written, scope)?;
        // An alias may hide a tuple, or a generic parameter, which is passed whole even if its argument is a tuple.
        let is_hidden = formal.as_tuple().is_some() && written.as_tuple().is_none() && !scope.binds_root_of(written);
        let written = if is_hidden { self.without_aliases(written, scope)? } else { written };
        let is_parameter = scope.binds_root_of(written) || self.is_dependent(formal);
        if let Some(elements) = written.as_tuple().filter(|_| asked != Convention::Inout) {
            return elements.iter().try_for_each(|element| self.lower_component(element.ty, asked, scope, signature));
        }
        // Inside a generic nominal type, the pattern would need that type's requirements.
        let generic_payload =
            written.optional_payload().filter(|&it| scope.binds_root_of(it) || scope.is_local && self.is_dependent(it));
        let (ty, is_indirect) = match generic_payload {
            _ if is_parameter => (signature.abstracted(formal), true),
            Some(_) => (signature.abstracted(formal.optional_payload()?).optional(), true),
            None if self.mentions_dependent(formal) || self.without_aliases(written, scope) != Some(formal) => {
                return None;
            }
            None => self.lower(formal).and_then(|lowered| Some((lowered, self.is_address_only(lowered)?)))?,
        };
        if is_indirect && self.is_dependent(formal) && self.is_class_bound(formal) != Some(false) {
            return None;
        }
        let convention = match asked {
            _ if is_indirect || asked == Convention::Inout => indirect(asked),
            _ if self.is_trivial(ty)? => Convention::Unowned,
            Convention::Out => Convention::Owned,
            direct => direct,
        };
        let list = if asked == Convention::Out { &mut signature.results } else { &mut signature.params };
        list.push(Param::new(convention, ty));
        Some(())
    }
}
