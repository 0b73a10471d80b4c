//! The class that a class inherits from, read from the declarations alone, whatever its generic arguments.

use resil_ir::decl::DeclKind;
use resil_ir::ty::Sugar;
use resil_ir::{Symbol, Ty, TyKind};
use resil_types::{Home, TypeDecl, Types};

/// How many aliases and parts of compositions one inheritance may lead through. Aliases can form a ring.
const MAX_PARTS: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Superclass<'a> {
    Root,
    Class(&'a TypeDecl),
    Unknown,
}

/// The superclass stands first after the colon, by itself or in a composition, and either may be behind an alias.
pub(super) fn superclass<'a>(class: &'a TypeDecl, types: &Types<'a>) -> Superclass<'a> {
    let Some(first) = class.inherits.first() else { return Superclass::Root };
    let mut worklist = vec![(first.ty, class, first.home)];
    let mut otherwise = Superclass::Root;
    for _ in 0..MAX_PARTS {
        let Some((ty, context, home)) = worklist.pop() else { return otherwise };
        if let TyKind::Composition(parts) | TyKind::Sugar(Sugar::Parens, parts) = *ty.kind() {
            worklist.extend(parts.iter().map(|&part| (part, context, home)));
            continue;
        }
        match declaration(ty, context, home, types) {
            Some(found) if found.is_class() => return Superclass::Class(found),
            Some(found) if found.kind == DeclKind::Protocol => {}
            Some(alias @ &TypeDecl { kind: DeclKind::TypeAlias, aliased: Some(aliased), .. }) => {
                worklist.push((aliased, alias, alias.home));
            }
            _ => otherwise = Superclass::Unknown,
        }
    }
    Superclass::Unknown
}

/// What a name in the declaration `context` means. The compiler prints a nested type's whole path and a person may not,
/// so a name that fits at two levels is unknown.
fn declaration<'a>(ty: Ty, context: &TypeDecl, home: Home, types: &Types<'a>) -> Option<&'a TypeDecl> {
    let path = ty.path()?;
    if context.generics.params.iter().any(|param| path.split('.').next() == Some(param.name.as_str())) {
        return None;
    }
    let enclosing = context.path.match_indices('.').map(|(end, _)| &context.path[..end]);
    let paths = enclosing.map(|outer| Symbol::new(&format!("{outer}.{path}"))).chain([path]);
    let declared = paths.filter_map(|path| types.declaration_written_in(home, path));
    // A class may have the name of its superclass, which is printed without its module.
    let mut others = declared.filter(|&found| !std::ptr::eq(found, context));
    let found = others.next()?;
    others.next().is_none().then_some(found)
}
