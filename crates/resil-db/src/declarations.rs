//! What a type's name means in a file: one query for each name, over the file, its imports and the built-in table.

use resil_ir::Symbol;
use resil_ir::decl::{Decl, DeclKind};
use resil_ir::tables::WitnessTable;
use resil_syntax as syntax;
use resil_types::{Declarations, Provenance, TypeDecl, standard_library};

use crate::imports::Imported;
use crate::module::Slot;
use crate::{Aspect, Db, FileId, Key, Module, queries};

impl Declarations for Module<'_> {
    fn family(&self, root: Symbol) -> Option<&TypeDecl> {
        family(self.db, self.type_slot(root))
    }

    fn imported_family(&self, root: Symbol) -> Option<&TypeDecl> {
        imported_family(self.db, self.type_slot(root))
    }

    fn is_module(&self, name: Symbol) -> bool {
        name == "main"
            || standard_library::MODULES.contains(&name.as_str())
            || imports(self.db, self.slot(Key::Imports, Aspect::Header)).names.contains(&name)
    }
}

impl Module<'_> {
    /// All functions share a name's query, so each records for itself everything that the query may read.
    fn type_slot(self, root: Symbol) -> Slot {
        if self.db.index().records_readers {
            self.slot(Key::Imports, Aspect::Header);
        }
        self.slot(Key::Type(root), Aspect::Header)
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct ImportList {
    names: Vec<Symbol>,
    /// Those that could be found, nearest first.
    pub(crate) modules: Vec<Imported>,
}

/// What a file imports, directly or through other modules. Asking for this loads them.
#[salsa::tracked]
pub(crate) fn imports(db: &dyn Db, slot: Slot) -> ImportList {
    let _span = tracing::trace_span!("imports", key = ?slot.subject(db).1).entered();
    let mut list = ImportList::default();
    list.add_names(db, slot);
    let mut loaded = 0;
    while let Some(&name) = list.names.get(loaded) {
        loaded += 1;
        if let Some(module) = db.index().imports.load(db, name) {
            list.modules.push(module);
            list.add_names(db, db.index().slot(db, module.file, Key::Imports, None));
        }
    }
    list
}

impl ImportList {
    fn add_names(&mut self, db: &dyn Db, slot: Slot) {
        let mut parts = Parts::default();
        parts.add(db, slot, Provenance::Local);
        for (import, _) in parts.decls.iter().filter(|(decl, _)| decl.kind == DeclKind::Import) {
            let module = import.name.split('.').next().unwrap_or_default();
            let essentials = (module == "Foundation").then_some("FoundationEssentials");
            for name in [module].into_iter().chain(essentials).map(Symbol::new) {
                if !self.names.contains(&name) {
                    self.names.push(name);
                }
            }
        }
    }
}

#[salsa::tracked(returns(as_ref))]
fn family(db: &dyn Db, slot: Slot) -> Option<TypeDecl> {
    let _span = tracing::trace_span!("family", key = ?slot.subject(db).1).entered();
    let (file, Key::Type(root)) = slot.subject(db) else { return None };
    let mut parts = Parts::default();
    parts.add(db, slot, Provenance::Local);
    if parts.declare(root) { parts.merge(root) } else { parts.merge_with_imports(db, file, root) }
}

#[salsa::tracked(returns(as_ref))]
fn imported_family(db: &dyn Db, slot: Slot) -> Option<TypeDecl> {
    let _span = tracing::trace_span!("imported_family", key = ?slot.subject(db).1).entered();
    let (file, Key::Type(root)) = slot.subject(db) else { return None };
    let mut parts = Parts::default();
    parts.add(db, slot, Provenance::Local);
    if parts.declare(root) {
        parts = Parts::default();
    }
    parts.merge_with_imports(db, file, root)
}

#[derive(Default)]
struct Parts<'a> {
    decls: Vec<(&'a Decl, Provenance)>,
    witnesses: Vec<&'a WitnessTable>,
}

impl<'a> Parts<'a> {
    fn add(&mut self, db: &'a dyn Db, slot: Slot, provenance: Provenance) {
        for &item in slot.definitions(db) {
            match &queries::parse(db, item).item {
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

    fn merge_with_imports(mut self, db: &'a dyn Db, file: FileId, root: Symbol) -> Option<TypeDecl> {
        let index = db.index();
        for module in &imports(db, index.slot(db, file, Key::Imports, None)).modules {
            let provenance = if module.is_interface { Provenance::Resilient } else { Provenance::Imported };
            self.add(db, index.slot(db, module.file, Key::Type(root), None), provenance);
        }
        let built_in = if self.declare(root) { Vec::new() } else { standard_library::declarations(&root) };
        let mut parts: Parts<'_> = self;
        parts.decls.extend(built_in.iter().map(|decl| (decl, Provenance::Resilient)));
        parts.merge(root)
    }
}
