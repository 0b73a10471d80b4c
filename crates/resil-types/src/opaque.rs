//! What an opaque result type is declared to be: `some P` in the function or property that it is named after.

use resil_ir::{List, Symbol, Ty, TyKind, TypeAttr, TypeAttrKind};

use crate::demangle::demangle;
use crate::{Home, Substitution, Types};

impl Types<'_> {
    /// `any P`, for the attribute `@_opaqueReturnTypeOf("SYMBOL", 0)`. `None` if the result is more than one `some P`, or
    /// if overloads differ.
    pub(crate) fn opaque_result_constraint(&self, attr: TypeAttr) -> Option<Ty> {
        let symbol = attr.text().split('"').nth(1)?;
        let entity = demangle(Symbol::new(symbol))?.entity.as_ref()?;
        let mut declared: Vec<(Option<Ty>, Home)> = Vec::new();
        if entity.owners.is_empty() {
            declared.extend(self.values_in_module(entity.module?, entity.name).iter().map(|it| (it.ty, it.home)));
        } else {
            let owner = self.declaration_in_module(entity.module?, &entity.owners)?;
            declared.extend(owner.methods.iter().filter(|it| it.name == entity.name).map(|it| (it.ty, it.home)));
            declared.extend(owner.properties.iter().filter(|it| it.name == entity.name).map(|it| (it.ty, it.home)));
        }
        let mut constraints = Vec::new();
        for (ty, home) in declared {
            let result = match ty?.as_function() {
                Some(function) => function.return_type(),
                None => ty?,
            };
            match *result.kind() {
                TyKind::Attributed(attr, constraint) if attr.kind() == TypeAttrKind::Some => {
                    // A primary associated type may name a generic parameter, and has no bearing on the protocol.
                    let existential = TyKind::Existential(without_arguments(constraint)).intern();
                    constraints.push(self.substitute_formal(existential, &Substitution::default().in_module(home))?);
                }
                _ if has_opaque_part(result) => return None,
                _ => {}
            }
        }
        constraints.dedup();
        if let [only] = constraints[..] { Some(only) } else { None }
    }
}

fn has_opaque_part(ty: Ty) -> bool {
    let mut found = ty.under(TypeAttrKind::Some).is_some();
    ty.kind().for_each_child(&mut |child| found |= has_opaque_part(child));
    found
}

fn without_arguments(constraint: Ty) -> Ty {
    match *constraint.kind() {
        TyKind::Named { parent, name, .. } => TyKind::Named { parent, name, args: List::EMPTY }.intern(),
        _ => constraint.map_children(&mut without_arguments),
    }
}
