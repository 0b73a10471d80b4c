//! A fixed set of declarations, for use without a database.

use std::sync::{Mutex, OnceLock, PoisonError};

use resil_ir::Symbol;
use resil_ir::decl::Decl;
use resil_ir::tables::WitnessTable;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Declarations, Family, Home, ModuleHeader, Modules, Parts, roots};

/// The items of a module that bear on types.
#[derive(Clone, Default)]
pub struct ModuleItems {
    pub is_interface: bool,
    pub decls: Vec<Decl>,
    pub witness_tables: Vec<WitnessTable>,
}

/// A module with its imports, over the built-in standard library.
pub struct Module {
    modules: Modules,
    families: FxHashMap<Symbol, Family>,
}

impl Module {
    pub fn new(decls: Vec<Decl>) -> Module {
        Module::with_imports(None, &ModuleItems { decls, ..ModuleItems::default() }, &[])
    }

    /// `available` are the modules that an `import` can find.
    pub fn with_imports(name: Option<Symbol>, own: &ModuleItems, available: &[(Symbol, ModuleItems)]) -> Module {
        let header = |items: &ModuleItems| ModuleHeader::new(items.is_interface, &items.decls);
        let find = |name: Symbol| available.iter().find(|(known, _)| *known == name).map(|(_, items)| items);
        let modules = Modules::new(name, header(own), |name| find(name).map(header));
        let imported = modules.supplied().filter_map(|name| Some((Home::Import(name), find(name)?)));
        let mut parts = Vec::new();
        for (home, items) in [(Home::Own, own)].into_iter().chain(imported) {
            let (decls, witness_tables) = (items.decls.iter().collect(), items.witness_tables.iter().collect());
            parts.push(Parts { home, decls, witness_tables });
        }
        let names: FxHashSet<Symbol> = parts.iter().flat_map(|part| &part.decls).flat_map(|decl| roots(decl)).collect();
        let families = names.into_iter().map(|root| (root, Family::merge(root, &modules, &parts))).collect();
        Module { modules, families }
    }
}

impl Declarations for Module {
    fn modules(&self) -> &Modules {
        &self.modules
    }

    fn family(&self, root: Symbol) -> &Family {
        self.families.get(&root).unwrap_or_else(|| built_in(root))
    }
}

fn built_in(root: Symbol) -> &'static Family {
    static MERGED: OnceLock<Mutex<FxHashMap<Symbol, &'static Family>>> = OnceLock::new();
    let mut merged = MERGED.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner);
    merged.entry(root).or_insert_with(|| Box::leak(Box::new(Family::merge(root, &Modules::default(), &[]))))
}
