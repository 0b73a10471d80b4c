//! Spells SIL types so that the compiler reads them as they are meant.
//!
//! The arguments of a `@substituted` function type or of a box are Swift types, but Swift 6.2 parses them as SIL
//! types. It rejects a metatype there, and takes a function type for a lowered one, which is another type. The
//! arguments of a nominal type are parsed properly, so such a type is named as a member of one:
//!
//! ```text
//! <τ_0_0> { var τ_0_0 } <Int.Type>    =>    <τ_0_0> { var τ_0_0 } <Array<Int.Type>.Element>
//! ```
//!
//! Nor does it print that a pattern's parameter is `Copyable` or `Escapable`, which it needs to be told:
//!
//! ```text
//! @substituted <τ_0_0> (Array<τ_0_0>) -> ()    =>    @substituted <τ_0_0 where τ_0_0 : Copyable, τ_0_0 : Escapable> ...
//! ```

use resil_ir::ty::{GenericLevel, Relation, Requirement};
use resil_ir::{FunctionType, Generics, List, Param, Symbol, Ty, TyKind, TypeAttrKind};

use crate::Types;

impl Types<'_> {
    /// A SIL type that has the same canonical form as `ty`.
    pub fn readable(&self, ty: Ty) -> Ty {
        match *ty.kind() {
            TyKind::Function(function) if !function.pattern.is_empty() => {
                let pattern_args = self.readable_arguments(function.pattern_args);
                FunctionType { pattern: self.with_implied(&function), pattern_args, ..*function }.intern()
            }
            TyKind::Function(function) if function.is_lowered() || !function.generics.is_empty() => {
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

    /// A function's pattern, with what the nominal types in it require of its parameters. What it states stays.
    fn with_implied(&self, function: &FunctionType) -> Generics {
        let pattern = function.pattern;
        let mut needed = Vec::new();
        for param in function.params.iter().chain(&*function.results) {
            self.collect_implied(param.ty, &[], &mut needed);
        }
        needed.retain(|it: &Requirement| pattern.params().any(|param| param.ty() == it.subject));
        needed.retain(|it| !pattern.iter().any(|level| level.requirements.contains(it)));
        let mut levels = pattern.to_vec();
        if let Some(last) = levels.last_mut() {
            last.requirements = last.requirements.into_iter().chain(needed).collect();
        }
        List::new(&levels)
    }

    fn collect_implied(&self, ty: Ty, protocols: &[&str], needed: &mut Vec<Requirement>) {
        match *ty.kind() {
            _ if let Some(payload) = ty.optional_payload() => self.collect_implied(payload, protocols, needed),
            TyKind::Named { parent: None, args, .. } if args.is_empty() => {
                for protocol in protocols {
                    let constraint = Ty::named(protocol, &[]);
                    let requirement = Requirement { subject: ty, relation: Relation::Conforms, constraint };
                    if !needed.contains(&requirement) {
                        needed.push(requirement);
                    }
                }
            }
            TyKind::Named { parent, args, .. } => {
                parent.into_iter().for_each(|parent| self.collect_implied(parent, &[], needed));
                let generics = self.declaration(ty).map(|decl| decl.generics).unwrap_or_default();
                for (position, argument) in args.into_iter().enumerate() {
                    let kept: Vec<&str> = IMPLIED.into_iter().filter(|it| !lifts(generics, position, it)).collect();
                    self.collect_implied(argument, &kept, needed);
                }
            }
            TyKind::Tuple(_) => ty.kind().for_each_child(&mut |child| self.collect_implied(child, protocols, needed)),
            _ => ty.kind().for_each_child(&mut |child| self.collect_implied(child, &[], needed)),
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

const IMPLIED: [&str; 2] = ["Copyable", "Escapable"];

/// A pattern as the compiler prints it.
pub(crate) fn without_implied(pattern: Generics) -> Generics {
    let is_implied =
        |it: &Requirement| it.constraint.as_plain_name().is_some_and(|name| IMPLIED.contains(&name.as_str()));
    if !pattern.iter().any(|level| level.requirements.iter().any(is_implied)) {
        return pattern;
    }
    let stripped = |level: GenericLevel| GenericLevel {
        requirements: level.requirements.into_iter().filter(|it| !is_implied(it)).collect(),
        ..level
    };
    pattern.into_iter().map(stripped).collect()
}

/// Whether a declaration's parameter is marked with `~` and the protocol.
fn lifts(generics: GenericLevel, position: usize, protocol: &str) -> bool {
    let Some(param) = generics.params.get(position) else { return false };
    let is_inverse = |ty: &Ty| matches!(ty.kind(), TyKind::Inverse(lifted) if lifted.spelling().ends_with(protocol));
    List::new(&[generics]).requirements().filter(|it| it.subject == param.ty()).any(|it| match it.constraint.kind() {
        TyKind::Composition(members) => members.iter().any(is_inverse),
        _ => is_inverse(&it.constraint),
    })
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
