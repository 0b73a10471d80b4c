//! Reduces declarations to what resil needs to know about types.

use std::collections::HashSet;

use resil_ir::decl::{Decl, DeclKind};
use resil_ir::{List, Symbol, Ty, TyKind};

use super::MODULES;

const GLOBAL_ACTOR: &str = "@MainActor";

/// The attributes that bear on layout, visibility, lifetime or isolation.
const ATTRIBUTES: &[&str] = &[
    GLOBAL_ACTOR,
    "@_addressableForDependencies",
    "@_eagerMove",
    "@_fixed_layout",
    "@_marker",
    "@_nonSendable",
    "@_rawLayout",
    "@frozen",
    "@globalActor",
    "@preconcurrency",
    "@usableFromInline",
];

pub(super) fn of(decls: &[Decl]) -> Vec<Decl> {
    let mut reducer = Reducer { inner_names: HashSet::new() };
    decls.iter().for_each(|decl| reducer.note_inner_names(decl));
    let about_types = decls.iter().filter(|decl| declares_type(decl) || decl.kind == DeclKind::Extension);
    about_types.filter_map(|decl| reducer.declaration(decl)).collect()
}

fn declares_type(decl: &Decl) -> bool {
    decl.kind.is_nominal() || matches!(decl.kind, DeclKind::TypeAlias | DeclKind::AssociatedType)
}

struct Reducer {
    /// Names of member types and generic parameters. A top-level type that one could hide keeps its module prefix.
    inner_names: HashSet<Symbol>,
}

impl Reducer {
    fn note_inner_names(&mut self, decl: &Decl) {
        if declares_type(decl) {
            self.inner_names.extend(decl.generics.params.iter().map(|param| param.name));
        }
        for member in decl.members.iter().filter(|member| declares_type(member)) {
            self.inner_names.insert(member.name);
            self.note_inner_names(member);
        }
    }

    fn declaration(&self, decl: &Decl) -> Option<Decl> {
        let mut reduced = Decl {
            modifiers: modifiers(decl),
            generics: List::new(&[decl.generics]).map_types(&mut |ty| self.ty(ty))[0],
            inherits: decl.inherits.into_iter().map(|ty| self.ty(ty)).collect(),
            ty: decl.ty.map(|ty| self.ty(ty)),
            members: decl.members.iter().filter_map(|member| self.declaration(member)).collect(),
            ..*decl
        };
        if decl.kind == DeclKind::Extension {
            reduced.ty = decl.ty.map(|ty| unqualified(ty, &|_| true));
            reduced.name = reduced.ty?.path()?;
        }
        let is_fact = match decl.kind {
            DeclKind::Extension => !reduced.inherits.is_empty() || !reduced.members.is_empty(),
            DeclKind::Variable { stored, .. } => stored && !decl.modifiers.is_static(),
            DeclKind::Function => reduced.modifiers.has(GLOBAL_ACTOR),
            DeclKind::Import | DeclKind::Other => false,
            _ => true,
        };
        is_fact.then_some(reduced)
    }

    fn ty(&self, ty: Ty) -> Ty {
        unqualified(ty, &|name| !self.inner_names.contains(&name))
    }
}

fn unqualified(ty: Ty, is_unambiguous: &dyn Fn(Symbol) -> bool) -> Ty {
    let ty = ty.map_children(&mut |child| unqualified(child, is_unambiguous));
    match *ty.kind() {
        TyKind::Named { parent: Some(parent), name, args }
            if MODULES.contains(&parent.spelling()) && is_unambiguous(name) =>
        {
            Ty::named(&name, &args)
        }
        _ => ty,
    }
}

fn modifiers(decl: &Decl) -> List<Symbol> {
    let plain =
        |text: Symbol| MODULES.iter().fold(text.to_string(), |text, module| text.replace(&format!("@{module}."), "@"));
    let is_fact =
        |text: &String| !text.starts_with('@') || ATTRIBUTES.iter().any(|&kept| text.split('(').next() == Some(kept));
    let unavailable = decl.modifiers.is_unavailable().then(|| "@available(*, unavailable)".to_owned());
    let kept = unavailable.into_iter().chain(decl.modifiers.into_iter().map(plain).filter(is_fact));
    kept.map(|text| Symbol::new(&text)).collect()
}
