//! What the name in an `import` stands for: a module that the host has bound to it, or else one that it loads.

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use parking_lot::Mutex;
use resil_ir::Symbol;
use rustc_hash::FxBuildHasher;

use super::definitions::DefinitionTable;
use super::facts::Facts;
use super::key::ModuleId;
use super::readers::{Changes, Reader};
use crate::source::document::Document;

/// The text of a module that a file imports.
#[derive(Clone, Debug)]
pub enum ModuleText {
    /// SIL, whose declarations show every stored property.
    Sil(String),
    /// A `.swiftinterface`, which shows the layout of frozen types only.
    Interface(String),
}

/// Finds a module by name. It is asked once for each, and again only when the host is told to reload that module.
pub type Loader = Box<dyn Fn(&str) -> Option<ModuleText> + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Import {
    pub(super) name: Symbol,
    pub(super) module: ModuleId,
    pub(super) is_interface: bool,
    pub(super) is_concurrency_checked: bool,
    pub(super) is_listing: bool,
}

pub(super) struct Imports {
    loader: Arc<Loader>,
    bound: Facts<Symbol, Option<ModuleId>>,
    loaded: Facts<Symbol, Option<Import>>,
    /// One for each name that the loader has been asked about. That of a missing module is empty.
    documents: DashMap<Symbol, Arc<OnceLock<Mutex<Document>>>, FxBuildHasher>,
}

impl Imports {
    pub(super) fn new(loader: Arc<Loader>) -> Imports {
        Imports { loader, bound: Facts::new(true), loaded: Facts::new(true), documents: DashMap::default() }
    }

    /// A table with the same loader, which knows no name yet.
    pub(super) fn emptied(&self) -> Imports {
        Imports::new(self.loader.clone())
    }

    /// Takes over what each name stands for, without asking the loader. Returns the length of each loaded module.
    pub(super) fn copy_from(&self, other: &Imports, db: &dyn salsa::Database, table: &DefinitionTable) -> Vec<usize> {
        // Nobody can have read this table yet.
        let changes = &mut Changes::default();
        for (name, module) in other.bound.peek_all() {
            self.bound.set(name, module, changes);
        }
        let mut lengths = Vec::new();
        for entry in &other.documents {
            let (name, Some(original)) = (*entry.key(), entry.get().map(Mutex::lock)) else { continue };
            let document = Document::load(db, original.file(), original.whole_text(), false);
            table.add(&document, changes);
            lengths.push(document.len());
            self.loaded.set(name, other.loaded.peek(name), changes);
            self.documents.insert(name, Arc::new(OnceLock::from(Mutex::new(document))));
        }
        lengths
    }

    /// A module is split into items on the first lookup, and its items are parsed when they are asked for.
    pub(super) fn get(&self, reader: Reader<'_>, table: &DefinitionTable, name: Symbol) -> Option<Import> {
        if let Some(module) = self.bound.get(reader, name) {
            return Some(Import {
                name,
                module,
                is_interface: false,
                is_concurrency_checked: false,
                is_listing: false,
            });
        }
        let document = self.documents.entry(name).or_default().clone();
        document.get_or_init(|| {
            let _span = tracing::debug_span!("import", %name).entered();
            let module = table.new_module();
            let (import, text) = self.ask_loader(name, module);
            let document = Document::load(reader.db, table.new_file(module), text, true);
            // Nobody can have read the module yet.
            let changes = &mut Changes::default();
            table.add(&document, changes);
            self.loaded.set(name, import, changes);
            Mutex::new(document)
        });
        self.loaded.get(reader, name)
    }

    fn ask_loader(&self, name: Symbol, module: ModuleId) -> (Option<Import>, String) {
        let (text, is_interface) = match (self.loader)(&name) {
            Some(ModuleText::Sil(text)) => (text, false),
            Some(ModuleText::Interface(text)) => (text, true),
            None => return (None, String::new()),
        };
        let is_concurrency_checked = is_concurrency_checked(&text);
        let is_listing = leading_comments(&text).any(|line| line == "// swift-synthesized-interface");
        (Some(Import { name, module, is_interface, is_concurrency_checked, is_listing }), text)
    }

    pub(super) fn bind(&self, name: Symbol, module: Option<ModuleId>, changes: &mut Changes) {
        self.bound.set(name, module, changes);
    }

    /// The names that the loader has been asked about, sorted.
    pub(super) fn requested(&self) -> Vec<Symbol> {
        let mut names: Vec<Symbol> = self.documents.iter().map(|entry| *entry.key()).collect();
        names.sort_unstable();
        names
    }

    /// Asks the loader again about a name, and edits the module into what it gives. Says whether that differs.
    pub(super) fn reload(
        &self,
        db: &mut dyn salsa::Database,
        table: &DefinitionTable,
        name: Symbol,
        changes: &mut Changes,
    ) -> bool {
        let Some(cell) = self.documents.get(&name).map(|entry| entry.clone()) else { return false };
        let Some(mut document) = cell.get().map(Mutex::lock) else { return false };
        let (import, text) = self.ask_loader(name, table.module_of(document.file()));
        let was_found_alike = self.loaded.peek(name) == import;
        self.loaded.set(name, import, changes);
        let Some((range, replacement)) = document.difference(&text) else { return !was_found_alike };
        let splice = document.edit(db, range, replacement);
        table.splice(&document, &splice, changes);
        true
    }
}

/// An interface has the flags of its module in these.
fn leading_comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().take_while(|line| line.starts_with("// swift-"))
}

fn is_concurrency_checked(text: &str) -> bool {
    let strict = ["-swift-version 6", "-language-mode 6", "-strict-concurrency=complete"];
    leading_comments(text).any(|line| strict.iter().any(|flag| line.contains(flag)))
}
