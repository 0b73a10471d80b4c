//! What a closure's context holds, and the signature of a function that takes it.

use resil_ir::ty::{BoxField, Contents};
use resil_ir::{AttrKind, Convention, FunctionType, Inst, List, Param, Ty, TyKind, TypeAttr, TypeAttrKind};
use resil_types::Types;

use super::UNKNOWN_TYPE;
use crate::Declined;

/// All that a `partial_apply` decides about its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub(super) captures: usize,
    pub(super) is_on_stack: bool,
    /// Whether a call consumes the closure.
    pub(super) is_consumed: bool,
}

impl Shape {
    pub(super) fn of(closure: &Inst) -> Result<Shape, Declined> {
        let captures = closure.as_call().map_or(0, |call| call.arguments().len());
        if captures == 0 {
            return Err("closures that capture no value");
        }
        if closure.has(AttrKind::IsolatedAny) {
            return Err("declined: the runtime looks for the closure's actor in its context");
        }
        Ok(Shape {
            captures,
            is_on_stack: closure.is_stack_closure(),
            is_consumed: !closure.has(AttrKind::CalleeGuaranteed),
        })
    }

    /// What holds the captures, unless the only one is the context itself.
    pub(super) fn storage(self) -> Storage {
        if self.is_on_stack { Storage::Stack } else { Storage::Box }
    }

    fn callee_convention(self) -> Convention {
        if self.is_consumed { Convention::Owned } else { Convention::Guaranteed }
    }

    /// Whether the only capture can be the context itself.
    pub(super) fn is_bare(self, callee: &FunctionType, types: &Types<'_>) -> bool {
        let Some(last) = callee.params.last().filter(|_| self.captures == 1) else { return false };
        match last.convention() {
            convention if !self.is_on_stack => convention == self.callee_convention() && is_reference(last.ty, types),
            Convention::Inout | Convention::InoutAliasable | Convention::InGuaranteed => true,
            Convention::Guaranteed | Convention::Unowned => is_word(last.ty, types),
            Convention::Owned | Convention::In | Convention::Out => false,
        }
    }
}

fn is_reference(ty: Ty, types: &Types<'_>) -> bool {
    match ty.kind() {
        TyKind::Box { .. } => true,
        TyKind::Builtin { name, .. } => *name == "NativeObject",
        _ => types.declaration(ty).is_some_and(|decl| decl.is_class()),
    }
}

/// Whether it is a pointer or an integer as wide, perhaps inside structs that have no other field.
fn is_word(ty: Ty, types: &Types<'_>) -> bool {
    let only_field = |&ty: &Ty| if let [field] = *types.fields(ty)? { field } else { None };
    let is_scalar = |ty: Ty| match ty.kind() {
        TyKind::Builtin { name, .. } => matches!(name.as_str(), "RawPointer" | "Word" | "Int64"),
        TyKind::Metatype { repr, .. } => repr.is_some_and(|repr| repr.kind() == TypeAttrKind::Thick),
        _ => false,
    };
    // Only a struct of known layout is sure not to contain itself.
    types.is_address_only(ty) == Some(false)
        && std::iter::successors(Some(ty), only_field).any(|ty| is_reference(ty, types) || is_scalar(ty))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    /// The only capture is passed as it was.
    Bare,
    /// A box, which owns what it holds.
    Box,
    /// A stack slot, which borrows what it holds.
    Stack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Capture {
    pub(super) param: Param,
    /// Whether the context holds its address, as a raw pointer.
    pub(super) is_pointer: bool,
    /// Whether the field, if it is ever loaded or stored, needs no copying or destroying.
    pub(super) is_trivial: bool,
}

impl Capture {
    pub(super) fn is_box(&self) -> bool {
        !self.is_pointer && matches!(self.param.ty.kind(), TyKind::Box { .. })
    }

    fn is_reference_storage(&self) -> bool {
        let kinds = [TypeAttrKind::Weak, TypeAttrKind::UnownedStorage, TypeAttrKind::Unmanaged];
        kinds.into_iter().any(|kind| self.field_type().under(kind).is_some())
    }

    fn may_be_resilient(&self) -> bool {
        let is_fixed = matches!(self.param.ty.kind(), TyKind::Existential(_)) || self.is_reference_storage();
        self.param.convention().is_indirect() && !self.is_pointer && !is_fixed
    }

    /// A box is held as a plain reference. Swift 6.2 crashes on a tuple that contains a box, and on a load of one.
    pub(super) fn field_type(&self) -> Ty {
        if self.is_pointer {
            raw_pointer()
        } else if self.is_box() {
            Ty::builtin("NativeObject")
        } else {
            self.param.ty
        }
    }
}

pub(super) fn raw_pointer() -> Ty {
    Ty::builtin("RawPointer")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Context {
    pub(super) storage: Storage,
    pub(super) captures: Vec<Capture>,
    /// The parameter that stands for the captures.
    pub(super) param: Param,
}

impl Context {
    /// `signature` is canonical and not generic. `is_trivial` is asked about captures of unknown layout, by position.
    pub(super) fn new(
        signature: &FunctionType,
        shape: Shape,
        types: &Types<'_>,
        is_trivial: &dyn Fn(usize) -> Option<bool>,
    ) -> Result<Context, Declined> {
        check_signature(signature)?;
        let plain = types.without_pattern(signature).ok_or(UNKNOWN_TYPE)?;
        let kept =
            plain.params.len().checked_sub(shape.captures).ok_or("declined: a call does not match its callee")?;
        if shape.is_bare(&plain, types) {
            let param = signature.params[kept];
            let captures = vec![Capture { param, is_pointer: false, is_trivial: false }];
            return Ok(Context { storage: Storage::Bare, captures, param });
        }
        let capture = |(index, &param): (usize, &Param)| {
            let convention = param.convention();
            if shape.is_on_stack && convention.is_consumed() {
                return Err("declined: a stack closure cannot consume a capture");
            }
            let is_pointer = convention.is_inout() || convention.is_indirect() && shape.is_on_stack;
            let is_restricted = types.is_copyable(param.ty) == Some(false)
                || types.is_escapable(param.ty) == Some(false) && param.ty.as_function().is_none();
            if is_restricted && !is_pointer {
                return Err("declined: a capture is noncopyable or non-escapable");
            }
            let is_trivial = if convention.is_indirect() {
                Some(is_pointer)
            } else {
                types.is_trivial(param.ty).or_else(|| is_trivial(index))
            };
            Ok(Capture { param, is_pointer, is_trivial: is_trivial.ok_or("declined: a type's layout is unknown")? })
        };
        let captures: Vec<Capture> = plain.params[kept..].iter().enumerate().map(capture).collect::<Result<_, _>>()?;
        if captures.iter().any(|capture| capture.is_box() && capture.param.convention().is_indirect()) {
            return Err("declined: a box is captured in memory");
        }
        if captures.len() > 1
            && captures.iter().any(Capture::is_reference_storage)
            && captures.iter().any(Capture::may_be_resilient)
        {
            return Err("declined: the compiler cannot lay out an unowned reference beside a resilient value");
        }
        let contents = Ty::tuple(&captures.iter().map(Capture::field_type).collect::<Vec<_>>());
        if shape.is_on_stack {
            let param = Param::new(Convention::InGuaranteed, contents);
            return Ok(Context { storage: Storage::Stack, captures, param });
        }
        let fields = List::new(&[BoxField { mutable: false, ty: contents }]);
        let boxed = TyKind::Box { generics: List::EMPTY, fields, args: List::EMPTY }.intern();
        Ok(Context { storage: Storage::Box, captures, param: Param::new(shape.callee_convention(), boxed) })
    }

    /// The positions of the captures that are boxes, and that a callee reads out of the context.
    ///
    /// In OSSA, the compiler's inliner gives a box argument a lexical borrow, which its verifier allows only for an
    /// `alloc_box` or a function's own argument. So OSSA code must not pass such a box to a function.
    pub(super) fn loaded_boxes(&self) -> impl Iterator<Item = usize> {
        (0..self.captures.len()).filter(|&index| self.storage != Storage::Bare && self.captures[index].is_box())
    }

    /// `signature` as a method that takes this context in place of the captures.
    pub(super) fn method_type(&self, signature: &FunctionType, types: &Types<'_>) -> Ty {
        let kept = &signature.params[..signature.params.len() - self.captures.len()];
        let inherited = signature.attrs.without(|kind| !matches!(kind, TypeAttrKind::Sendable | TypeAttrKind::Async));
        let attrs = [TypeAttr::from(TypeAttrKind::Method)].into_iter().chain(inherited).collect();
        let params = kept.iter().copied().chain([self.param]).collect();
        types.readable(FunctionType { attrs, params, ..*signature }.intern())
    }
}

/// Whether a method with other last parameters gives closures of the same type.
fn check_signature(signature: &FunctionType) -> Result<(), Declined> {
    use TypeAttrKind::*;
    let is_native = |attr: TypeAttr| match attr.kind() {
        OtherConvention => attr.argument().starts_with("witness_method"),
        kind => matches!(kind, ThinFunction | Method | Sendable | Async | NoEscape | CalleeGuaranteed | CalleeOwned),
    };
    let is_special = |attr: TypeAttr| {
        matches!(attr.kind(), Lifetime | Addressable | InCxx | InConstant | UnownedInnerPointer | Autoreleased | Other)
    };
    let mut passed = signature.params.into_iter().chain(signature.results);
    if signature.intern().contains(Contents::PACK) {
        Err("declined: the closure has packs")
    } else if signature.intern().contains(Contents::DYNAMIC_SELF) {
        Err("declined: the closure needs dynamic Self")
    } else if !signature.attrs.into_iter().all(is_native) {
        Err("declined: the callee is foreign, a coroutine or of a special kind")
    } else if signature.lifetime.is_some() || passed.any(|param| param.attrs.into_iter().any(is_special)) {
        Err("declined: a parameter or result has a lifetime or a foreign convention")
    } else {
        Ok(())
    }
}
