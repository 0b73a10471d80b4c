//! Imported modules. Each is loaded when first needed, split but not parsed, and never changes afterwards.

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use resil_ir::Symbol;
use resil_syntax::split::split;
use rustc_hash::FxBuildHasher;

use crate::module::keys;
use crate::{Db, FileId, Item, ItemId, Label, Text};

/// The text of a module that a file imports.
#[derive(Clone, Debug)]
pub enum ModuleText {
    /// SIL, whose declarations show every stored property.
    Sil(String),
    /// A `.swiftinterface`, which shows the layout of frozen types only.
    Interface(String),
}

/// Finds a module by name. It is asked at most once for each.
pub type Loader = Box<dyn Fn(&str) -> Option<ModuleText> + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Imported {
    pub file: FileId,
    pub is_interface: bool,
}

pub(crate) struct Imports {
    loader: Loader,
    modules: DashMap<Symbol, Arc<OnceLock<Option<Imported>>>, FxBuildHasher>,
}

impl Imports {
    pub(crate) fn new(loader: Loader) -> Imports {
        Imports { loader, modules: DashMap::default() }
    }

    pub(crate) fn load(&self, db: &dyn Db, name: Symbol) -> Option<Imported> {
        let module = self.modules.entry(name).or_default().clone();
        *module.get_or_init(|| {
            let _span = tracing::debug_span!("import", %name).entered();
            let (text, is_interface) = match (self.loader)(&name)? {
                ModuleText::Sil(text) => (Arc::new(text), false),
                ModuleText::Interface(text) => (Arc::new(text), true),
            };
            let file = db.index().new_file();
            for (number, piece) in split(&text).enumerate() {
                let label = Label::of(&piece);
                let item = Item::new(db, (file, ItemId(number)), label, Text::shared(&text, piece.range));
                keys(label).for_each(|key| db.index().append(file, key, item));
            }
            Some(Imported { file, is_interface })
        })
    }
}
