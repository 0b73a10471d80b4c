//! Visiting and rebuilding the direct children of a type.

use crate::intern::List;
use crate::ty::{BoxField, FunctionType, Generics, Throws, TupleElement, Ty, TyKind};

fn for_each_in_generics(generics: Generics, visit: &mut dyn FnMut(Ty)) {
    for level in generics {
        level.params.iter().filter_map(|param| param.bound).for_each(&mut *visit);
        level.requirements.iter().flat_map(|r| [r.subject, r.constraint]).for_each(&mut *visit);
    }
}

impl TyKind {
    /// Visits every direct child, those under a generic signature of the type's own too.
    pub fn for_each_child(&self, visit: &mut dyn FnMut(Ty)) {
        match *self {
            TyKind::Integer(_) => {}
            TyKind::Address(ty)
            | TyKind::Metatype { instance: ty, .. }
            | TyKind::ExistentialMetatype { constraint: ty, .. }
            | TyKind::Existential(ty)
            | TyKind::Inverse(ty)
            | TyKind::Expansion(ty)
            | TyKind::Each(ty)
            | TyKind::Opened { existential: ty, .. }
            | TyKind::PackElement { pack: ty, .. }
            | TyKind::Attributed(_, ty) => visit(ty),
            TyKind::Named { parent, args, .. } => parent.into_iter().chain(args).for_each(visit),
            TyKind::Builtin { args, .. } | TyKind::Composition(args) | TyKind::Pack(args) | TyKind::Sugar(_, args) => {
                args.into_iter().for_each(visit);
            }
            TyKind::Tuple(elements) => elements.iter().for_each(|element| visit(element.ty)),
            TyKind::Box { generics, fields, args } => {
                for_each_in_generics(generics, visit);
                fields.iter().map(|field| field.ty).chain(args).for_each(visit);
            }
            TyKind::Function(function) => {
                for_each_in_generics(function.generics, visit);
                for_each_in_generics(function.pattern, visit);
                function.params.iter().chain(&*function.results).for_each(|param| visit(param.ty));
                function.pattern_args.into_iter().for_each(&mut *visit);
                if let Throws::Typed(error) = function.throws {
                    visit(error);
                }
            }
        }
    }
}

impl Ty {
    /// Rebuilds the type with `map` applied to each child in which the enclosing generic parameters are in scope.
    ///
    /// A generic function type, a substituted function's pattern and a generic box's layout are closed: they name
    /// only their own parameters, so they are left alone.
    #[must_use]
    pub fn map_children(self, map: &mut dyn FnMut(Ty) -> Ty) -> Ty {
        fn all(list: List<Ty>, map: &mut dyn FnMut(Ty) -> Ty) -> List<Ty> {
            list.into_iter().map(map).collect()
        }
        let kind = match *self.kind() {
            TyKind::Integer(_) | TyKind::PackElement { .. } => return self,
            TyKind::Address(ty) => TyKind::Address(map(ty)),
            TyKind::Named { parent, name, args } => {
                TyKind::Named { parent: parent.map(&mut *map), name, args: all(args, map) }
            }
            TyKind::Builtin { name, args } => TyKind::Builtin { name, args: all(args, map) },
            TyKind::Tuple(elements) => {
                TyKind::Tuple(elements.into_iter().map(|e| TupleElement { ty: map(e.ty), ..e }).collect())
            }
            TyKind::Function(function) if !function.generics.is_empty() => return self,
            TyKind::Function(function) if !function.pattern.is_empty() => {
                return FunctionType { pattern_args: all(function.pattern_args, map), ..*function }.intern();
            }
            TyKind::Function(function) => return function.map_params_and_results(map).intern(),
            TyKind::Metatype { repr, instance } => TyKind::Metatype { repr, instance: map(instance) },
            TyKind::ExistentialMetatype { repr, constraint } => {
                TyKind::ExistentialMetatype { repr, constraint: map(constraint) }
            }
            TyKind::Existential(ty) => TyKind::Existential(map(ty)),
            TyKind::Composition(members) => TyKind::Composition(all(members, map)),
            TyKind::Inverse(ty) => TyKind::Inverse(map(ty)),
            TyKind::Box { generics, fields, args } if generics.is_empty() => {
                let fields = fields.into_iter().map(|field| BoxField { ty: map(field.ty), ..field }).collect();
                TyKind::Box { generics, fields, args }
            }
            TyKind::Box { generics, fields, args } => TyKind::Box { generics, fields, args: all(args, map) },
            TyKind::Pack(elements) => TyKind::Pack(all(elements, map)),
            TyKind::Expansion(ty) => TyKind::Expansion(map(ty)),
            TyKind::Each(ty) => TyKind::Each(map(ty)),
            TyKind::Opened { id, existential, name } => TyKind::Opened { id, existential: map(existential), name },
            TyKind::Attributed(attr, ty) => TyKind::Attributed(attr, map(ty)),
            TyKind::Sugar(sugar, args) => TyKind::Sugar(sugar, all(args, map)),
        };
        if kind == *self.kind() { self } else { kind.intern() }
    }
}
