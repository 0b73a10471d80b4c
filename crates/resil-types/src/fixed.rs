//! A fixed set of declarations, for use without a database.

use std::sync::{Mutex, OnceLock, PoisonError};

use resil_ir::Symbol;
use resil_ir::decl::Decl;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::family::roots;
use crate::{Declarations, Family, Home, ModuleHeader, Modules, Parts};

/// One module over the built-in standard library. It finds no import.
pub struct Module {
    modules: Modules,
    families: FxHashMap<Symbol, Family>,
}

impl Module {
    pub fn new(decls: Vec<Decl>) -> Module {
        let modules = Modules::new(None, ModuleHeader::new(false, &decls), |_| None);
        let parts = [Parts { home: Home::Own, decls: decls.iter().collect(), witness_tables: Vec::new() }];
        let names: FxHashSet<Symbol> = decls.iter().flat_map(roots).collect();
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
