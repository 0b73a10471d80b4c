//! What a type's name means in a module: one query for each name, over the module, its imports and the built-in table.

use resil_ir::Symbol;
use resil_ir::decl::{Decl, DeclKind};
use resil_ir::tables::WitnessTable;
use resil_syntax as syntax;
use resil_types::{Declarations, Provenance, TypeDecl, standard_library};

use super::index::Db;
use super::key::Key;
use super::module::{Module, Question};
use crate::source::log::running;

impl Declarations for Module<'_> {
    fn family(&self, root: Symbol) -> Option<&TypeDecl> {
        family(self.db, self.ask(Key::Declarations(root)))
    }

    fn imported_family(&self, root: Symbol) -> Option<&TypeDecl> {
        imported_family(self.db, self.ask(Key::Declarations(root)))
    }

    fn is_module(&self, name: Symbol) -> bool {
        name == "main" || standard_library::MODULES.contains(&name.as_str()) || self.imports().names.contains(&name)
    }
}

impl<'db> Module<'db> {
    /// The top-level Swift functions and variables of this name, from the nearest module that has any.
    pub(crate) fn top_level_values(self, name: Symbol) -> Vec<&'db Decl> {
        let is_value = |decl: &&Decl| matches!(decl.kind, DeclKind::Function | DeclKind::Variable { .. });
        for module in self.with_imports() {
            let mut parts = Parts::default();
            parts.add(module, name, Provenance::Local);
            let decls = parts.decls.into_iter().map(|(decl, _)| decl);
            let values: Vec<&Decl> = decls.filter(is_value).filter(|decl| decl.name == name).collect();
            if !values.is_empty() {
                return values;
            }
        }
        Vec::new()
    }
}

#[salsa::tracked(returns(as_ref))]
fn family<'db>(db: &'db dyn Db, question: Question<'db>) -> Option<TypeDecl> {
    let _span = running(db, "family", || question.label(db));
    let (module, Key::Declarations(root)) = (question.module(db), question.key(db)) else { return None };
    let mut parts = Parts::default();
    parts.add(module, root, Provenance::Local);
    if parts.declare(root) { parts.merge(root) } else { parts.merge_with_imports(module, root) }
}

#[salsa::tracked(returns(as_ref))]
fn imported_family<'db>(db: &'db dyn Db, question: Question<'db>) -> Option<TypeDecl> {
    let _span = running(db, "imported_family", || question.label(db));
    let (module, Key::Declarations(root)) = (question.module(db), question.key(db)) else { return None };
    let mut parts = Parts::default();
    parts.add(module, root, Provenance::Local);
    if parts.declare(root) {
        parts = Parts::default();
    }
    parts.merge_with_imports(module, root)
}

#[derive(Default)]
struct Parts<'a> {
    decls: Vec<(&'a Decl, Provenance)>,
    witnesses: Vec<&'a WitnessTable>,
}

impl<'a> Parts<'a> {
    fn add(&mut self, module: Module<'a>, root: Symbol, provenance: Provenance) {
        for item in module.items(Key::Declarations(root)) {
            match item {
                syntax::Item::Declarations(decls) => self.decls.extend(decls.iter().map(|decl| (decl, provenance))),
                syntax::Item::WitnessTable(table) => self.witnesses.push(table),
                _ => {}
            }
        }
    }

    fn declare(&self, root: Symbol) -> bool {
        let is_type = |decl: &Decl| decl.kind.is_nominal() || decl.kind == DeclKind::TypeAlias;
        self.decls.iter().any(|(decl, _)| decl.name == root && is_type(decl))
    }

    fn merge(&self, root: Symbol) -> Option<TypeDecl> {
        TypeDecl::merge(root, &self.decls, &self.witnesses)
    }

    fn merge_with_imports(mut self, module: Module<'a>, root: Symbol) -> Option<TypeDecl> {
        for import in &module.imports().found {
            let provenance = if import.is_interface { Provenance::Resilient } else { Provenance::Imported };
            self.add(module.other(import.module), root, provenance);
        }
        let built_in = if self.declare(root) { Vec::new() } else { standard_library::declarations(&root) };
        let mut parts: Parts<'_> = self;
        parts.decls.extend(built_in.iter().map(|decl| (decl, Provenance::Resilient)));
        parts.merge(root)
    }
}
