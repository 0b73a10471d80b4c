//! The modules that a file can see, and which of them can see each other.

use resil_ir::Symbol;
use resil_ir::decl::{Decl, DeclKind};
use resil_syntax::swift_source::FileImport;

use crate::standard_library;

/// The module that a declaration stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Own,
    Import(Symbol),
}

impl Home {
    pub fn is_standard(self) -> bool {
        matches!(self, Home::Import(name) if standard_library::is_module(name))
    }

    /// Whether every program imports it, and so no text of it is expected.
    pub(crate) fn is_built_in(self) -> bool {
        self.is_standard() || matches!(self, Home::Import(name) if name == "Builtin" || name == "SwiftShims")
    }
}

/// What name lookup needs to know of a module's text, other than its types.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleHeader {
    /// An interface puts a module before every name, and shows the layout of frozen types only.
    is_interface: bool,
    imports: Vec<Symbol>,
    /// Those that any of its files imports with `@preconcurrency`.
    preconcurrency: Vec<Symbol>,
    /// Whether it is known to have been compiled with strict concurrency.
    is_concurrency_checked: bool,
    /// Whether it is a list of public declarations, which shows the layout of no type.
    is_listing: bool,
}

impl ModuleHeader {
    /// Reads the `import`s among `decls`.
    pub fn new<'a>(is_interface: bool, decls: impl IntoIterator<Item = &'a Decl>) -> ModuleHeader {
        let (mut imports, mut preconcurrency) = (Vec::new(), Vec::new());
        for import in decls.into_iter().filter(|decl| decl.kind == DeclKind::Import) {
            let module = import.name.split('.').next().unwrap_or_default();
            imports.push(Symbol::new(module));
            preconcurrency.extend(import.modifiers.has("@preconcurrency").then(|| Symbol::new(module)));
            // Foundation exports it, and has no interface on Linux to say so.
            if module == "Foundation" {
                imports.push(Symbol::new("FoundationEssentials"));
            }
        }
        imports.sort_unstable();
        imports.dedup();
        preconcurrency.sort_unstable();
        preconcurrency.dedup();
        ModuleHeader { is_interface, imports, preconcurrency, is_concurrency_checked: false, is_listing: false }
    }

    #[must_use]
    pub fn with_concurrency_checked(self, is_concurrency_checked: bool) -> ModuleHeader {
        ModuleHeader { is_concurrency_checked, ..self }
    }

    #[must_use]
    pub fn with_listing(self, is_listing: bool) -> ModuleHeader {
        ModuleHeader { is_listing, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Import {
    name: Symbol,
    /// `None` if the host could not supply the module.
    header: Option<ModuleHeader>,
    /// What it imports, directly or not.
    reachable: Vec<Symbol>,
}

/// The file's own module and all that it imports, directly or through other modules.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Modules {
    own_name: Option<Symbol>,
    own: ModuleHeader,
    imports: Vec<Import>,
    has_missing: bool,
    imports_swift: bool,
}

impl Modules {
    /// Follows the imports of `own`, asking `load` once for each module. `own_name` is known for a module that was
    /// itself found by name.
    pub fn new(
        own_name: Option<Symbol>,
        own: ModuleHeader,
        mut load: impl FnMut(Symbol) -> Option<ModuleHeader>,
    ) -> Modules {
        let mut imports = Vec::new();
        reachable(&own.imports, |name| {
            if Some(name) == own_name {
                return Vec::new();
            }
            let header = load(name);
            let next = header.as_ref().map(|header| header.imports.clone()).unwrap_or_default();
            imports.push(Import { name, header, reachable: Vec::new() });
            next
        });
        for index in 0..imports.len() {
            let direct = |name: Symbol| {
                let header = imports.iter().find(|it| it.name == name).and_then(|it| it.header.as_ref());
                header.map(|header| header.imports.clone()).unwrap_or_default()
            };
            imports[index].reachable = reachable(&direct(imports[index].name), direct);
        }
        let has_missing = imports.iter().any(|it| it.header.is_none() && !Home::Import(it.name).is_built_in());
        let imports_swift = imports.iter().any(|it| it.name == "Swift");
        Modules { own_name, own, imports, has_missing, imports_swift }
    }

    /// The imported modules that have a text, nearest first.
    pub fn supplied(&self) -> impl Iterator<Item = Symbol> {
        self.imports.iter().filter(|it| it.header.is_some()).map(|it| it.name)
    }

    /// Whether the file itself imports an imported module, and all that this imports.
    pub fn shares_imports_with(&self, module: Symbol) -> bool {
        let theirs = self.header(Home::Import(module)).into_iter().flat_map(|header| &header.imports);
        theirs.chain([&module]).all(|name| self.own.imports.contains(name))
    }

    /// The imports that have no text, nearest first.
    pub fn missing(&self) -> impl Iterator<Item = Symbol> {
        let lacks = |name: Symbol| self.import(name).is_some_and(|it| it.header.is_none());
        let is_implied = move |name: Symbol| name == "FoundationEssentials" && lacks(Symbol::new("Foundation"));
        let names = self.imports.iter().map(|it| it.name);
        names.filter(move |&name| lacks(name) && !Home::Import(name).is_built_in() && !is_implied(name))
    }

    fn header(&self, home: Home) -> Option<&ModuleHeader> {
        match home {
            Home::Own => Some(&self.own),
            Home::Import(name) => self.import(name)?.header.as_ref(),
        }
    }

    pub(crate) fn is_concurrency_checked(&self, home: Home) -> bool {
        home == Home::Own || home.is_standard() || self.header(home).is_some_and(|it| it.is_concurrency_checked)
    }

    /// Whether `importer` has the module `home` through a `@preconcurrency import`: of that module or, if there is none,
    /// of one that leads to it. `file` narrows the importer's imports to those of one Swift file.
    pub(crate) fn is_preconcurrency(&self, importer: Home, home: Home, file: Option<&[FileImport]>) -> bool {
        let (Some(header), Home::Import(module)) = (self.header(importer), home) else { return false };
        let is_marked = |name: Symbol| {
            header.preconcurrency.contains(&name)
                && file.is_none_or(|file| file.iter().any(|it| it.module == name && it.is_preconcurrency))
        };
        let is_direct = match file {
            Some(file) => file.iter().any(|it| it.module == module),
            None => header.imports.contains(&module) && module != "FoundationEssentials",
        };
        if is_direct || home.is_standard() {
            return is_marked(module);
        }
        header.preconcurrency.iter().any(|&name| is_marked(name) && self.sees(Home::Import(name), home))
    }

    pub(crate) fn own_name(&self) -> Option<Symbol> {
        self.own_name
    }

    /// Whether an import has no text, so that any name may have a namesake that is not known.
    pub(crate) fn has_missing(&self) -> bool {
        self.has_missing
    }

    /// Whether the file does not import `Swift`. Its own `Int` or `Error` is then the standard one.
    pub(crate) fn is_freestanding(&self) -> bool {
        !self.imports_swift
    }

    /// The module of this name, if it is known to be one.
    pub(crate) fn named(&self, name: Symbol) -> Option<Home> {
        if Some(name) == self.own_name {
            Some(Home::Own)
        } else if standard_library::is_module(name) || self.import(name).is_some() {
            Some(Home::Import(name))
        } else {
            None
        }
    }

    pub(crate) fn is_interface(&self, home: Home) -> bool {
        self.header(home).is_some_and(|header| header.is_interface)
    }

    pub(crate) fn is_listing(&self, home: Home) -> bool {
        self.header(home).is_some_and(|header| header.is_listing)
    }

    /// Whether a name written in `viewer` can refer to something in `home`.
    pub(crate) fn sees(&self, viewer: Home, home: Home) -> bool {
        match (viewer, home) {
            _ if viewer == home || home.is_standard() => true,
            (Home::Own, _) => true,
            (Home::Import(_), Home::Own) => false,
            (Home::Import(viewer), Home::Import(name)) => {
                self.import(viewer).is_some_and(|it| it.reachable.contains(&name))
            }
        }
    }

    fn import(&self, name: Symbol) -> Option<&Import> {
        self.imports.iter().find(|it| it.name == name)
    }
}

/// Breadth first, each name once.
fn reachable(start: &[Symbol], mut next: impl FnMut(Symbol) -> Vec<Symbol>) -> Vec<Symbol> {
    let mut found = start.to_vec();
    let mut visited = 0;
    while let Some(&name) = found.get(visited) {
        visited += 1;
        for import in next(name) {
            if !found.contains(&import) {
                found.push(import);
            }
        }
    }
    found
}
