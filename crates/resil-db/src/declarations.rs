//! Gathers what the file and its imports declare under each top-level name. `resil-types` decides what a name means.

use resil_ir::Symbol;
use resil_syntax as syntax;
use resil_types::{Declarations, Family, Home, ModuleHeader, Modules, Parts};

use crate::imports::Imported;
use crate::module::Slot;
use crate::{Aspect, Db, Key, Module, queries};

impl Declarations for Module<'_> {
    fn modules(&self) -> &Modules {
        &imports(self.db, self.slot(Key::Imports, Aspect::Header)).graph
    }

    fn family(&self, root: Symbol) -> &Family {
        // All functions share a name's query, so each records for itself everything that the query may read.
        self.record(Key::Imports, Aspect::Header);
        family(self.db, self.slot(Key::Type(root), Aspect::Header))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ImportList {
    graph: Modules,
    /// Those that could be found, in the order of [`Modules::supplied`].
    pub(crate) modules: Vec<Imported>,
}

/// What a file imports, directly or through other modules. Asking for this loads them.
#[salsa::tracked]
pub(crate) fn imports(db: &dyn Db, slot: Slot) -> ImportList {
    let _span = tracing::trace_span!("imports", key = ?slot.subject(db).1).entered();
    let index = db.index();
    let mut modules = Vec::new();
    let own = ModuleHeader::new(false, parts(db, slot, Home::Own).decls);
    let graph = Modules::new(None, own, |name| {
        let module = index.imports.load(db, name)?;
        modules.push(module);
        let imports = parts(db, index.slot(db, module.file, Key::Imports, None), Home::Import(name));
        Some(ModuleHeader::new(module.is_interface, imports.decls))
    });
    ImportList { graph, modules }
}

#[salsa::tracked]
fn family(db: &dyn Db, slot: Slot) -> Family {
    let _span = tracing::trace_span!("family", key = ?slot.subject(db).1).entered();
    let (file, key @ Key::Type(root)) = slot.subject(db) else { return Family::default() };
    let index = db.index();
    let imports = imports(db, index.slot(db, file, Key::Imports, None));
    let mut all = vec![parts(db, slot, Home::Own)];
    for (name, module) in imports.graph.supplied().zip(&imports.modules) {
        all.push(parts(db, index.slot(db, module.file, key, None), Home::Import(name)));
    }
    Family::merge(root, &imports.graph, &all)
}

fn parts(db: &dyn Db, slot: Slot, home: Home) -> Parts<'_> {
    let mut parts = Parts { home, decls: Vec::new(), witness_tables: Vec::new() };
    for &item in slot.definitions(db) {
        match &queries::parse(db, item).item {
            syntax::Item::Declarations(decls) => parts.decls.extend(decls),
            syntax::Item::WitnessTable(table) => parts.witness_tables.push(table),
            _ => {}
        }
    }
    parts
}
