//! All that a module imports, directly or through other modules.

use resil_ir::Symbol;
use resil_ir::decl::Decl;
use resil_syntax as syntax;
use resil_types::{ModuleHeader, Modules};

use super::imports::Import;
use super::index::Db;
use super::key::Key;
use super::module::{Module, Question};
use crate::source::log::running;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct ImportList {
    pub(super) graph: Modules,
    /// Those that could be found, nearest first.
    pub(super) found: Vec<Import>,
}

impl<'db> Module<'db> {
    /// Asking for this loads the modules.
    pub(super) fn imports(self) -> &'db ImportList {
        imports(self.db, self.ask(Key::Imports))
    }

    /// The imports that could be found, nearest first.
    pub(super) fn imported_modules(self) -> impl Iterator<Item = Module<'db>> {
        self.imports().found.iter().map(move |&import| self.imported(import))
    }

    fn header(self) -> ModuleHeader {
        let decls = self.items(Key::Imports).flat_map(|item| match item {
            syntax::Item::Declarations(decls) => decls.as_slice(),
            _ => &[] as &[Decl],
        });
        ModuleHeader::new(self.import.is_some_and(|import| import.is_interface), decls)
            .with_concurrency_checked(self.import.is_some_and(|import| import.is_concurrency_checked))
            .with_listing(self.import.is_some_and(|import| import.is_listing))
    }
}

#[salsa::tracked]
fn imports<'db>(db: &'db dyn Db, question: Question<'db>) -> ImportList {
    let _span = running(db, "imports", || question.label(db));
    let module = question.module(db);
    let list = follow(module, module.import.map(|import| import.name));
    // Imports that form a circle lead back to the module itself, and so tell its name.
    match list.found.iter().find(|import| import.module == module.id) {
        Some(itself) => follow(module, Some(itself.name)),
        None => list,
    }
}

fn follow(module: Module<'_>, own_name: Option<Symbol>) -> ImportList {
    let index = module.db.index();
    let mut found = Vec::new();
    let graph = Modules::new(own_name, module.header(), |name| {
        let import = index.imports.get(module.reader(), &index.definitions, name)?;
        found.push(import);
        Some(module.imported(import).header())
    });
    ImportList { graph, found }
}
