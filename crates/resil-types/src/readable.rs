//! Spells SIL types so that the compiler reads them as they are meant.
//!
//! The arguments of a `@substituted` function type or of a box are Swift types, but Swift 6.2 parses them as SIL
//! types. It rejects a metatype there, and takes a function type for a lowered one, which is another type. The
//! arguments of a nominal type are parsed properly, so such a type is named as a member of one:
//!
//! ```text
//! <τ_0_0> { var τ_0_0 } <Int.Type>    =>    <τ_0_0> { var τ_0_0 } <Array<Int.Type>.Element>
//! ```

use resil_ir::{FunctionType, List, Param, Symbol, Ty, TyKind, TypeAttrKind};

use crate::Types;

impl Types<'_> {
    /// A SIL type that has the same canonical form as `ty`.
    pub fn readable(&self, ty: Ty) -> Ty {
        match *ty.kind() {
            TyKind::Function(function) if function.generics.is_empty() && !function.pattern.is_empty() => {
                FunctionType { pattern_args: self.readable_arguments(function.pattern_args), ..*function }.intern()
            }
            TyKind::Function(function) if function.generics.is_empty() && function.is_lowered() => {
                let function = function.map_params_and_results(&mut |child| self.readable(child));
                let params = function.params.into_iter().map(|it| Param { ty: self.as_parameter(it.ty), ..it });
                FunctionType { params: params.collect(), ..function }.intern()
            }
            TyKind::Box { generics, fields, args } if !generics.is_empty() => {
                TyKind::Box { generics, fields, args: self.readable_arguments(args) }.intern()
            }
            _ => ty.map_children(&mut |child| self.readable(child)),
        }
    }

    /// Where a box is a parameter, the compiler takes a function type among its arguments to be non-escaping.
    fn as_parameter(&self, ty: Ty) -> Ty {
        let TyKind::Box { generics, fields, args } = *ty.kind() else { return ty };
        let mark = |arg: Ty| {
            let is_named = matches!(arg.kind(), TyKind::Named { .. });
            if is_named && self.canonical_formal(arg).is_some_and(|it| it.as_function().is_some()) {
                TyKind::Attributed(TypeAttrKind::Escaping.into(), arg).intern()
            } else {
                arg
            }
        };
        TyKind::Box { generics, fields, args: args.into_iter().map(mark).collect() }.intern()
    }

    fn readable_arguments(&self, arguments: List<Ty>) -> List<Ty> {
        // Without the standard library there is no other spelling.
        if self.modules().is_freestanding() {
            return arguments;
        }
        let as_member = |ty: Ty| self.standard("Array", &[ty]).member(Symbol::new("Element"));
        arguments.into_iter().map(|ty| if is_misread(ty) { as_member(ty) } else { ty }).collect()
    }
}

/// Whether a Swift type means something else, or nothing, where a SIL type is expected.
fn is_misread(formal: Ty) -> bool {
    match *formal.kind() {
        TyKind::Metatype { repr, .. } | TyKind::ExistentialMetatype { repr, .. } => repr.is_none(),
        TyKind::Function(_) => true,
        TyKind::Tuple(elements) => elements.iter().any(|element| is_misread(element.ty)),
        _ => formal.optional_payload().is_some_and(is_misread),
    }
}
