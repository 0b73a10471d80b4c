//! Gathers what a module and its imports declare under each top-level name. `resil-types` decides what the name means.

use resil_ir::Symbol;
use resil_syntax as syntax;
use resil_types::{Declarations, Family, Home, Modules, Parts};

use super::index::Db;
use super::key::Key;
use super::module::{Module, Question};
use crate::source::log::running;

impl Declarations for Module<'_> {
    fn modules(&self) -> &Modules {
        &self.imports().graph
    }

    fn family(&self, root: Symbol) -> &Family {
        family(self.db, self.ask(Key::Declarations(root)))
    }
}

#[salsa::tracked]
fn family<'db>(db: &'db dyn Db, question: Question<'db>) -> Family {
    let _span = running(db, "family", || question.label(db));
    let (module, key @ Key::Declarations(root)) = (question.module(db), question.key(db)) else {
        return Family::default();
    };
    let imports = module.imports();
    let mut all = vec![parts(module, key, Home::Own)];
    all.extend(imports.found.iter().map(|&import| parts(module.imported(import), key, Home::Import(import.name))));
    Family::merge(root, &imports.graph, &all)
}

fn parts(module: Module<'_>, key: Key, home: Home) -> Parts<'_> {
    let mut parts = Parts { home, decls: Vec::new(), witness_tables: Vec::new() };
    for item in module.items(key) {
        match item {
            syntax::Item::Declarations(decls) => parts.decls.extend(decls),
            syntax::Item::WitnessTable(table) => parts.witness_tables.push(table),
            _ => {}
        }
    }
    parts
}
