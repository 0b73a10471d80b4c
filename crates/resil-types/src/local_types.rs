//! The types that are declared inside a function, on top of those of its module.

use resil_ir::decl::{Decl, DeclKind};
use resil_ir::{Generics, Symbol};
use rustc_hash::FxHashMap;

use crate::{Declarations, Family, Home, Modules, Parts, Types};

/// An alias of this name, among a module's declarations, gives the actor of whatever states none.
const DEFAULT_ISOLATION: &str = "DefaultIsolation";

/// SIL prints a local type by its bare name, which hides any other type so called.
pub struct WithLocalTypes<'a> {
    outer: &'a dyn Declarations,
    families: FxHashMap<Symbol, Family>,
}

impl<'a> WithLocalTypes<'a> {
    /// `decls` are as written, so what the compiler would infer about their isolation is added here.
    pub fn new(outer: &'a dyn Declarations, decls: &[Decl], is_nonisolated: bool) -> WithLocalTypes<'a> {
        let types = Types::new(outer, Generics::EMPTY);
        let mut decls = decls.to_vec();
        for decl in decls.iter_mut().filter(|it| it.kind != DeclKind::Actor && !it.modifiers.has("nonisolated")) {
            let parents = decl.inherits.into_iter().filter_map(|ty| types.declaration_at(ty.path()?));
            let mut protocols = parents.filter(|parent| parent.kind == DeclKind::Protocol);
            let inherited = protocols.find_map(|protocol| types.global_actor(protocol.modifiers, protocol.home));
            let by_default = || {
                let alias = types.declaration_at(Symbol::new(DEFAULT_ISOLATION))?;
                let applies = alias.home == Home::Own && !is_nonisolated && decl.kind != DeclKind::Protocol;
                alias.aliased?.as_plain_name().filter(|_| applies)
            };
            if let Some(actor) = inherited.or_else(by_default) {
                decl.modifiers = decl.modifiers.into_iter().chain([Symbol::new(&format!("@{actor}"))]).collect();
            }
        }
        let mut families = FxHashMap::default();
        for decl in &decls {
            // Two blocks of one function may each have a type of this name. Then it is not known which is meant.
            let is_clear = decls.iter().all(|other| other.name != decl.name || other == decl);
            let parts = Parts { home: Home::Own, decls: vec![decl], witness_tables: Vec::new() };
            let family = if is_clear { Family::merge(decl.name, outer.modules(), &[parts]) } else { Family::default() };
            families.insert(decl.name, family);
        }
        WithLocalTypes { outer, families }
    }
}

impl Declarations for WithLocalTypes<'_> {
    fn modules(&self) -> &Modules {
        self.outer.modules()
    }

    fn family(&self, root: Symbol) -> &Family {
        self.families.get(&root).unwrap_or_else(|| self.outer.family(root))
    }
}
