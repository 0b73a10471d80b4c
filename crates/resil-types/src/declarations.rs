//! One type's declaration, merged with its extensions and witness tables.

use std::sync::OnceLock;

use resil_ir::decl::{Decl, DeclKind, Modifiers};
use resil_ir::tables::{Conformance, WitnessEntry, WitnessTable};
use resil_ir::ty::{GenericLevel, Requirement};
use resil_ir::{List, Symbol, Ty, TypeAttrKind};
use rustc_hash::FxHashMap;

/// Finds types by name. The database implements this with one query for each name.
pub trait Declarations {
    /// The top-level type or alias of this name. The file's own hides an imported one.
    fn family(&self, root: Symbol) -> Option<&TypeDecl>;
    /// The same, as if the file did not declare the name.
    fn imported_family(&self, root: Symbol) -> Option<&TypeDecl>;
    fn is_module(&self, name: Symbol) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Local,
    Imported,
    /// From a library that may change the layout of whatever is not `@frozen`.
    Resilient,
}

/// Its types are as written, in terms of its own generic parameters and those of the types around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeDecl {
    pub name: Symbol,
    pub kind: DeclKind,
    pub provenance: Provenance,
    pub modifiers: Modifiers,
    pub generics: GenericLevel,
    /// What an alias stands for.
    pub aliased: Option<Ty>,
    /// The `where` clause of the extension that it is declared in.
    pub conditions: List<Requirement>,
    pub inherits: Vec<Inheritance>,
    pub properties: Vec<Property>,
    pub cases: Vec<Case>,
    pub methods: Vec<Method>,
    pub associated_types: Vec<AssociatedType>,
    /// Nested types and aliases.
    pub nested: Vec<TypeDecl>,
    /// The associated types that its witness tables state.
    pub witnesses: Vec<(Symbol, Ty)>,
    /// False if a member could not be read.
    pub is_complete: bool,
}

/// A superclass, protocol or raw type after the colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inheritance {
    pub ty: Ty,
    pub conditions: List<Requirement>,
    pub is_unavailable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    pub name: Symbol,
    pub ty: Option<Ty>,
    pub modifiers: Modifiers,
    pub is_mutable: bool,
    /// Whether every instance has storage for it.
    pub is_field: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub name: Symbol,
    pub payload: Option<Ty>,
    pub is_indirect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    pub name: Symbol,
    pub ty: Option<Ty>,
    /// Its own, then those of its extension.
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AssociatedType {
    pub name: Symbol,
    pub inherits: List<Ty>,
    pub requirements: List<Requirement>,
    pub default: Option<Ty>,
}

/// Modules whose name may stand before a type's in a SIL file. Interfaces put one before every type.
const COMMON_MODULES: &[&str] = &["Swift", "_Concurrency", "main", "Foundation", "FoundationEssentials"];

/// The names under which [`TypeDecl::merge`] may want a top-level declaration.
pub fn roots(decl: &Decl) -> impl Iterator<Item = Symbol> + use<> {
    let count = match decl.kind {
        DeclKind::Extension => 2,
        kind => usize::from(kind.is_nominal() || kind == DeclKind::TypeAlias),
    };
    decl.name.as_str().split('.').take(count).map(Symbol::new)
}

/// The names below `root` in a dotted path, if the path is about `root`.
fn path_below(root: Symbol, path: &str, provenance: Provenance) -> Option<Vec<&str>> {
    let names: Vec<&str> = path.split('.').map(|name| name.trim_matches('`')).collect();
    let is_module = |name| provenance == Provenance::Resilient || COMMON_MODULES.contains(name);
    match names.as_slice() {
        [first, rest @ ..] if root == *first => Some(rest.to_vec()),
        [module, second, rest @ ..] if root == *second && is_module(module) => Some(rest.to_vec()),
        _ => None,
    }
}

impl TypeDecl {
    /// The first declaration of `root` among `parts`, with whatever the rest add to it.
    pub fn merge(root: Symbol, parts: &[(&Decl, Provenance)], witnesses: &[&WitnessTable]) -> Option<TypeDecl> {
        let is_type = |decl: &Decl| decl.kind.is_nominal() || decl.kind == DeclKind::TypeAlias;
        let &(primary, provenance) = parts.iter().find(|(decl, _)| decl.name == root && is_type(decl))?;
        let mut merged = TypeDecl::new(primary, provenance, List::EMPTY);
        // An imported extension cannot be about a type that the file declares.
        let applies = |from: Provenance| provenance != Provenance::Local || from == Provenance::Local;
        let mut extensions: Vec<_> =
            (parts.iter().filter(|&&(decl, from)| decl.kind == DeclKind::Extension && applies(from)))
                .filter_map(|&(decl, from)| Some((path_below(root, &decl.name, from)?, decl, from)))
                .collect();
        extensions.sort_by_key(|(path, ..)| path.len());
        for (path, extension, from) in extensions {
            if let Some(extended) = merged.descendant(&path) {
                extended.add(extension, from, extension.generics.requirements);
            }
        }
        for table in witnesses {
            let Conformance::Normal { ty, .. } = table.conformance else { continue };
            let path = ty.path().and_then(|path| path_below(root, path.as_str(), Provenance::Local));
            let Some(conformer) = path.and_then(|path| merged.descendant(&path)) else { continue };
            conformer.witnesses.extend(table.entries.iter().flatten().filter_map(|entry| match *entry {
                WitnessEntry::AssociatedType { name, ty } => Some((name, ty)),
                _ => None,
            }));
        }
        Some(merged)
    }

    fn new(decl: &Decl, provenance: Provenance, conditions: List<Requirement>) -> TypeDecl {
        let mut new = TypeDecl {
            name: decl.name,
            kind: decl.kind,
            provenance,
            modifiers: decl.modifiers,
            generics: decl.generics,
            aliased: decl.ty,
            conditions,
            inherits: Vec::new(),
            properties: Vec::new(),
            cases: Vec::new(),
            methods: Vec::new(),
            associated_types: Vec::new(),
            nested: Vec::new(),
            witnesses: Vec::new(),
            is_complete: true,
        };
        new.add(decl, provenance, List::EMPTY);
        new
    }

    fn descendant(&mut self, path: &[&str]) -> Option<&mut TypeDecl> {
        path.iter().try_fold(self, |outer, name| outer.nested.iter_mut().find(|nested| nested.name == *name))
    }

    fn add(&mut self, part: &Decl, provenance: Provenance, conditions: List<Requirement>) {
        let is_extension = part.kind == DeclKind::Extension;
        self.inherits.extend(part.inherits.into_iter().map(|ty| Inheritance {
            ty: std::iter::successors(Some(ty), |ty| without_attribute(*ty)).last().unwrap_or(ty),
            conditions,
            is_unavailable: is_extension && part.modifiers.is_unavailable(),
        }));
        for member in &part.members {
            let Decl { name, ty, mut modifiers, .. } = *member;
            if is_extension && !part.modifiers.is_empty() {
                modifiers = modifiers.into_iter().chain(part.modifiers).collect();
            }
            match member.kind {
                DeclKind::Variable { mutable, stored } => {
                    let is_field = stored && !is_extension && !modifiers.is_static() && self.kind != DeclKind::Protocol;
                    self.properties.push(Property { name, ty, modifiers, is_mutable: mutable, is_field });
                }
                DeclKind::Case => {
                    let is_indirect = modifiers.has("indirect") || self.modifiers.has("indirect");
                    self.cases.push(Case { name, payload: ty, is_indirect });
                }
                DeclKind::Function | DeclKind::Deinit => self.methods.push(Method { name, ty, modifiers }),
                DeclKind::AssociatedType => self.associated_types.push(AssociatedType {
                    name,
                    inherits: member.inherits,
                    requirements: member.generics.requirements,
                    default: ty,
                }),
                DeclKind::Unreadable => self.is_complete &= is_extension,
                DeclKind::Import | DeclKind::Extension | DeclKind::Other => {}
                _ => self.nested.push(TypeDecl::new(member, provenance, conditions)),
            }
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = &Property> {
        self.properties.iter().filter(|property| property.is_field)
    }

    pub fn case(&self, name: Symbol) -> Option<&Case> {
        self.cases.iter().find(|case| case.name == name)
    }

    pub fn is_class(&self) -> bool {
        matches!(self.kind, DeclKind::Class | DeclKind::Actor)
    }

    pub fn is_visible_outside(&self) -> bool {
        ["public", "open", "package", "@usableFromInline"].iter().any(|access| self.modifiers.has(access))
    }

    pub fn is_frozen(&self) -> bool {
        ["@frozen", "@_frozen", "@_fixed_layout"].iter().any(|attribute| self.modifiers.has(attribute))
    }

    /// Whether its layout is hidden from the file.
    pub fn is_resilient(&self) -> bool {
        self.provenance == Provenance::Resilient && !self.is_frozen()
    }
}

/// Strips `@unchecked`, `@retroactive`, `nonisolated` and the like from an inherited type.
fn without_attribute(ty: Ty) -> Option<Ty> {
    match *ty.kind() {
        resil_ir::TyKind::Attributed(attr, inner) if attr.kind() != TypeAttrKind::Some => Some(inner),
        _ => None,
    }
}

/// A fixed set of declarations over the built-in standard library, for use without a database.
pub struct Module {
    own: FxHashMap<Symbol, TypeDecl>,
}

impl Module {
    pub fn new(decls: Vec<Decl>) -> Module {
        let merge = |root: Symbol| {
            let standard = crate::standard_library::declarations(&root);
            let own = decls.iter().map(|decl| (decl, Provenance::Local));
            let parts: Vec<_> = own.chain(standard.iter().map(|decl| (decl, Provenance::Resilient))).collect();
            Some((root, TypeDecl::merge(root, &parts, &[])?))
        };
        let names: rustc_hash::FxHashSet<Symbol> = decls.iter().flat_map(roots).collect();
        Module { own: names.into_iter().filter_map(merge).collect() }
    }
}

impl Declarations for Module {
    fn family(&self, root: Symbol) -> Option<&TypeDecl> {
        self.own.get(&root).or_else(|| self.imported_family(root))
    }

    fn imported_family(&self, root: Symbol) -> Option<&TypeDecl> {
        type Merged = std::sync::Mutex<FxHashMap<Symbol, Option<&'static TypeDecl>>>;
        static MERGED: OnceLock<Merged> = OnceLock::new();
        *MERGED.get_or_init(Merged::default).lock().ok()?.entry(root).or_insert_with(|| {
            let decls = crate::standard_library::declarations(&root);
            let parts: Vec<_> = decls.iter().map(|decl| (decl, Provenance::Resilient)).collect();
            TypeDecl::merge(root, &parts, &[]).map(|merged| &*Box::leak(Box::new(merged)))
        })
    }

    fn is_module(&self, name: Symbol) -> bool {
        COMMON_MODULES.contains(&name.as_str())
    }
}
