//! Gathers what a module and its imports declare under each top-level name. `resil-types` decides what the name means.

use resil_ir::Symbol;
use resil_ir::decl::{Decl, DeclKind};
use resil_syntax as syntax;
use resil_types::{Declarations, Family, Home, Modules, Parts, SharedAnswers};

use super::file::File;
use super::index::Db;
use super::key::Key;
use super::module::{Module, Question};
use crate::source::item::FileId;
use crate::source::log::running;
use crate::source::parse::parse;

impl Declarations for Module<'_> {
    fn modules(&self) -> &Modules {
        &self.imports().graph
    }

    fn family(&self, root: Symbol) -> &Family {
        family(self.db, self.ask(Key::Declarations(root)))
    }
}

/// Each of a module's files can have a private type of the same name.
impl Declarations for File<'_> {
    fn modules(&self) -> &Modules {
        self.module.modules()
    }

    fn family(&self, root: Symbol) -> &Family {
        let question = self.module.ask(Key::Declarations(root));
        let in_module = family(self.module.db, question);
        if in_module.has_private_type() { family_in_file(self.module.db, question, self.id) } else { in_module }
    }

    fn shared_answers(&self) -> Option<&SharedAnswers> {
        let db = self.module.db;
        (!db.index().records_readers()).then(|| shared_answers(db, self.module.ask(Key::Imports), self.id))
    }
}

/// Whoever takes an answer from the table does not read what it came from. So any edit empties the table, and outdates
/// all who have used it.
#[salsa::tracked(no_eq)]
fn shared_answers<'db>(db: &'db dyn Db, _module: Question<'db>, _file: FileId) -> SharedAnswers {
    db.report_untracked_read();
    SharedAnswers::default()
}

#[salsa::tracked]
fn family<'db>(db: &'db dyn Db, question: Question<'db>) -> Family {
    let _span = running(db, "family", || question.label(db));
    merge(question.module(db), question.key(db), |_| true)
}

#[salsa::tracked]
fn family_in_file<'db>(db: &'db dyn Db, question: Question<'db>, file: FileId) -> Family {
    let _span = running(db, "family", || question.label(db));
    let (module, key) = (question.module(db), question.key(db));
    let (mut with_private, mut with_type) = (Vec::new(), Vec::new());
    for definition in module.definitions(key) {
        let syntax::Item::Declarations(decls) = &parse(db, definition.item).item else { continue };
        let is_type = |it: &&Decl| it.kind.is_nominal() || it.kind == DeclKind::TypeAlias;
        for decl in decls.iter().filter(is_type).filter(|it| Key::Declarations(it.name) == key) {
            if decl.modifiers.is_private() {
                with_private.push(definition.file);
            }
            with_type.push(definition.file);
        }
    }
    if with_private.contains(&file) {
        merge(module, key, |other| other == file)
    } else if with_type.len() > with_private.len() {
        merge(module, key, |other| !with_private.contains(&other))
    } else {
        // Here the name can only come up in another file's declaration, such as that of a private field.
        merge(module, key, |_| true)
    }
}

/// Of the own module, only the files that `counts`.
fn merge(module: Module<'_>, key: Key, counts: impl Fn(FileId) -> bool) -> Family {
    let Key::Declarations(root) = key else { return Family::default() };
    let imports = module.imports();
    let mut all = vec![parts(module, key, Home::Own, counts)];
    for &import in &imports.found {
        all.push(parts(module.imported(import), key, Home::Import(import.name), |_| true));
    }
    Family::merge(root, &imports.graph, &all)
}

fn parts(module: Module<'_>, key: Key, home: Home, counts: impl Fn(FileId) -> bool) -> Parts<'_> {
    let mut parts = Parts { home, decls: Vec::new(), witness_tables: Vec::new() };
    for definition in module.definitions(key).into_iter().filter(|definition| counts(definition.file)) {
        match &parse(module.db, definition.item).item {
            syntax::Item::Declarations(decls) => parts.decls.extend(decls),
            syntax::Item::WitnessTable(table) => parts.witness_tables.push(table),
            _ => {}
        }
    }
    parts
}
