//! Function types and the conventions of their parameters and results.

use crate::attr::{TypeAttr, TypeAttrKind as Kind};
use crate::intern::{Interned, List, Symbol, pooled};
use crate::ty::{Generics, TupleElement, Ty, TyKind};

/// A lowered or a formal function type. A formal one that returns a tuple has one result for each element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub attrs: List<TypeAttr>,
    pub generics: Generics,
    /// The signature after `@substituted`. If there is one, parameters and results mention only its names.
    pub pattern: Generics,
    /// The types after `for`.
    pub pattern_args: List<Ty>,
    pub params: List<Param>,
    /// The formal `async`. Lowered types have an attribute instead.
    pub is_async: bool,
    pub throws: Throws,
    /// Results, yields and the error, in the order written.
    pub results: List<Param>,
    /// A `@lifetime` that stands before a whole list of results.
    pub lifetime: Option<TypeAttr>,
    /// Whether a single result was written in parentheses.
    pub parenthesized: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Throws {
    #[default]
    No,
    Untyped,
    Rethrows,
    Typed(Ty),
}

/// A parameter, result, yield or error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub label: Option<Symbol>,
    pub attrs: List<TypeAttr>,
    pub ty: Ty,
}

pooled!(FunctionType, Box<[Param]>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convention {
    /// Direct, with no transfer of ownership. Trivial values pass this way.
    Unowned,
    Owned,
    Guaranteed,
    In,
    InGuaranteed,
    Inout,
    InoutAliasable,
    Out,
}

impl Convention {
    pub fn is_indirect(self) -> bool {
        !matches!(self, Convention::Unowned | Convention::Owned | Convention::Guaranteed)
    }

    pub fn is_consumed(self) -> bool {
        matches!(self, Convention::Owned | Convention::In)
    }

    pub fn is_inout(self) -> bool {
        matches!(self, Convention::Inout | Convention::InoutAliasable)
    }

    fn of(kind: Kind) -> Option<Convention> {
        Some(match kind {
            Kind::Unowned | Kind::UnownedInnerPointer | Kind::ErrorUnowned => Convention::Unowned,
            Kind::Owned | Kind::Autoreleased | Kind::Error => Convention::Owned,
            Kind::Guaranteed => Convention::Guaranteed,
            Kind::In | Kind::InConstant | Kind::PackOwned => Convention::In,
            Kind::InGuaranteed | Kind::InCxx | Kind::PackGuaranteed | Kind::GuaranteedAddress => {
                Convention::InGuaranteed
            }
            Kind::Inout | Kind::PackInout => Convention::Inout,
            Kind::InoutAliasable => Convention::InoutAliasable,
            Kind::Out | Kind::PackOut | Kind::ErrorIndirect => Convention::Out,
            _ => return None,
        })
    }
}

impl Param {
    pub fn new(convention: Convention, ty: Ty) -> Param {
        Param { label: None, attrs: List::EMPTY, ty }.passed(convention)
    }

    pub fn convention(self) -> Convention {
        self.attrs.iter().rev().find_map(|attr| Convention::of(attr.kind())).unwrap_or(Convention::Unowned)
    }

    /// The same parameter or result under another convention.
    #[must_use]
    pub fn passed(self, convention: Convention) -> Param {
        let attrs = self.attrs.without(|kind| Convention::of(kind).is_some());
        let kind = match convention {
            Convention::Out if self.is_error() => Kind::ErrorIndirect,
            _ if self.is_error() => Kind::Error,
            Convention::Unowned => return Param { attrs, ..self },
            Convention::Owned => Kind::Owned,
            Convention::Guaranteed => Kind::Guaranteed,
            Convention::In => Kind::In,
            Convention::InGuaranteed => Kind::InGuaranteed,
            Convention::Inout => Kind::Inout,
            Convention::InoutAliasable => Kind::InoutAliasable,
            Convention::Out => Kind::Out,
        };
        Param { attrs: attrs.with(kind), ..self }
    }

    /// The type of the value that carries it: an address if it is passed indirectly.
    pub fn value_type(self) -> Ty {
        if self.convention().is_indirect() { self.ty.address() } else { self.ty }
    }

    pub fn is_error(self) -> bool {
        self.attrs.iter().any(|attr| matches!(attr.kind(), Kind::Error | Kind::ErrorIndirect | Kind::ErrorUnowned))
    }

    pub fn is_yield(self) -> bool {
        self.attrs.has(Kind::Yields)
    }
}

impl FunctionType {
    pub fn intern(self) -> Ty {
        TyKind::Function(Interned::new(self)).intern()
    }

    /// Whether it is a SIL function type, not a Swift one.
    pub fn is_lowered(&self) -> bool {
        let has_callee = |attr: &TypeAttr| {
            matches!(attr.kind(), Kind::CalleeGuaranteed | Kind::CalleeOwned | Kind::CalleeUnowned)
                || matches!(attr.kind(), Kind::ThinFunction | Kind::Method | Kind::OtherConvention)
        };
        self.attrs.iter().any(has_callee)
    }

    /// Whether a value of this type is a bare code pointer, with no context to own.
    pub fn is_thin(&self) -> bool {
        self.attrs.iter().any(|attr| match attr.kind() {
            Kind::ThinFunction | Kind::Method => true,
            Kind::OtherConvention => !attr.argument().starts_with("block"),
            _ => false,
        })
    }

    /// Whether it is called as C or Objective-C would.
    pub fn is_foreign(&self) -> bool {
        self.attrs.find(Kind::OtherConvention).is_some_and(|convention| !convention.is_witness_convention())
    }

    pub fn is_coroutine(&self) -> bool {
        self.attrs.iter().any(|attr| matches!(attr.kind(), Kind::YieldOnce | Kind::YieldOnce2 | Kind::YieldMany))
    }

    pub fn is_asynchronous(&self) -> bool {
        self.is_async || self.attrs.has(Kind::Async)
    }

    /// The results of a normal return, direct and indirect.
    pub fn normal_results(&self) -> impl Iterator<Item = Param> + use<> {
        self.results.into_iter().filter(|result| !result.is_error() && !result.is_yield())
    }

    /// The results that `return` takes. Those of a `borrow` or `mutate` accessor may be addresses.
    pub fn direct_results(&self) -> impl Iterator<Item = Param> + use<> {
        self.normal_results().filter(|result| result.convention() != Convention::Out)
    }

    /// Whether a result is valid only while the arguments are, as that of a `borrow` or `mutate` accessor is.
    pub fn returns_borrow(&self) -> bool {
        let is_borrowed = |it| matches!(it, Convention::Guaranteed | Convention::InGuaranteed | Convention::Inout);
        self.normal_results().map(Param::convention).any(is_borrowed)
    }

    pub fn yields(&self) -> impl Iterator<Item = Param> + use<> {
        self.results.into_iter().filter(|result| result.is_yield())
    }

    pub fn error(&self) -> Option<Param> {
        self.results.into_iter().find(|result| result.is_error())
    }

    /// What a full call passes, in order: indirect results, an indirect error, then the parameters.
    pub fn arguments(&self) -> impl Iterator<Item = Param> + use<> {
        let indirect = self.results.into_iter().filter(|result| result.convention() == Convention::Out);
        indirect.chain(self.params)
    }

    /// The type of the value that `return` takes.
    pub fn return_type(&self) -> Ty {
        // A label makes a tuple of one element.
        if let [Param { label: label @ Some(_), attrs, ty }] = *self.results
            && attrs.is_empty()
        {
            return TyKind::Tuple(List::new(&[TupleElement { label, ty }])).intern();
        }
        Ty::tuple(&self.direct_results().map(Param::value_type).collect::<smallvec::SmallVec<[Ty; 4]>>())
    }

    #[must_use]
    pub fn map_params_and_results(&self, map: &mut dyn FnMut(Ty) -> Ty) -> FunctionType {
        let mut map_all = |list: List<Param>| list.into_iter().map(|p| Param { ty: map(p.ty), ..p }).collect();
        let (params, results) = (map_all(self.params), map_all(self.results));
        let throws = match self.throws {
            Throws::Typed(error) => Throws::Typed(map(error)),
            other => other,
        };
        FunctionType { params, results, throws, ..*self }
    }
}
