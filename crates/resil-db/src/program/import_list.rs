//! All that a module imports, directly or through other modules.

use resil_ir::Symbol;
use resil_ir::decl::DeclKind;
use resil_syntax as syntax;

use super::imports::Import;
use super::index::Db;
use super::key::Key;
use super::module::{Module, Question};
use crate::source::log::running;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct ImportList {
    pub(super) names: Vec<Symbol>,
    /// Those that could be found, nearest first.
    pub(super) found: Vec<Import>,
}

impl<'db> Module<'db> {
    /// Asking for this loads the modules.
    pub(super) fn imports(self) -> &'db ImportList {
        imports(self.db, self.ask(Key::Imports))
    }

    /// This module, then its imports, nearest first. They are loaded only if the iteration gets that far.
    pub(super) fn with_imports(self) -> impl Iterator<Item = Module<'db>> {
        let imported = std::iter::once(self).flat_map(|own| &own.imports().found);
        std::iter::once(self).chain(imported.map(move |import| self.other(import.module)))
    }
}

#[salsa::tracked]
fn imports<'db>(db: &'db dyn Db, question: Question<'db>) -> ImportList {
    let _span = running(db, "imports", || question.label(db));
    let (module, index) = (question.module(db), db.index());
    let mut list = ImportList::default();
    list.add_names(module);
    let mut next = 0;
    while let Some(&name) = list.names.get(next) {
        next += 1;
        // Imports that form a circle lead back to the module itself.
        if let Some(import) = index.imports.get(module.reader(), &index.definitions, name)
            && import.module != module.id
        {
            list.found.push(import);
            list.add_names(module.other(import.module));
        }
    }
    list
}

impl ImportList {
    fn add_names(&mut self, module: Module<'_>) {
        for item in module.items(Key::Imports) {
            let syntax::Item::Declarations(decls) = item else { continue };
            for import in decls.iter().filter(|decl| decl.kind == DeclKind::Import) {
                let name = import.name.split('.').next().unwrap_or_default();
                self.add_name(name);
                if name == "Foundation" {
                    self.add_name("FoundationEssentials");
                }
            }
        }
    }

    fn add_name(&mut self, name: &str) {
        let name = Symbol::new(name);
        if !self.names.contains(&name) {
            self.names.push(name);
        }
    }
}
