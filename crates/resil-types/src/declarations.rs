//! One type's declaration, merged with its extensions and witness tables.

use resil_ir::decl::{Decl, DeclKind, Modifiers};
use resil_ir::ty::{GenericLevel, Requirement};
use resil_ir::{List, Symbol, Ty, TypeAttrKind};
use rustc_hash::FxHashMap;

use crate::{Family, Home, Modules};

/// The declarations as one module sees them. The database implements this with one query for each name.
pub trait Declarations {
    fn modules(&self) -> &Modules;
    /// What [`Family::merge`] makes of the items under this name in the own module and in each supplied import.
    fn family(&self, root: Symbol) -> &Family;
    /// `None` where each function has to be known to depend on just the names that it looks up.
    fn shared_answers(&self) -> Option<&crate::SharedAnswers> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Local,
    Imported,
    /// From a library that may change the layout of whatever is not `@frozen`.
    Resilient,
    /// From a list of public declarations. Its fields are not all there, and the compiler may or may not see them.
    Listed,
}

/// Its types are as written, in terms of its own generic parameters and those of the types around it. What an
/// extension adds has the extension's module as its home, and the names in it are looked up there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeDecl {
    pub name: Symbol,
    /// With the names of the types around it, and without its module: `Dictionary.Index`.
    pub path: Symbol,
    pub kind: DeclKind,
    pub home: Home,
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
    pub witnesses: Vec<Witness>,
    /// False if a member could not be read.
    pub is_complete: bool,
    /// Whether an extension with conformances may be about it, or about a namesake.
    pub may_inherit_more: bool,
    /// The index in `properties` of each field.
    field_indices: Vec<usize>,
    /// Each field's position among the fields, and each case's among the cases. A type may have thousands.
    positions: FxHashMap<Symbol, usize>,
}

/// A superclass, protocol or raw type after the colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inheritance {
    pub ty: Ty,
    /// With its attributes, such as the global actor of an isolated conformance.
    pub written: Ty,
    pub conditions: List<Requirement>,
    pub is_unavailable: bool,
    pub home: Home,
}

/// The type that a conformance gives an associated type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Witness {
    pub name: Symbol,
    pub ty: Ty,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    pub name: Symbol,
    pub ty: Option<Ty>,
    pub modifiers: Modifiers,
    pub is_mutable: bool,
    /// Whether every instance has storage for it.
    pub is_field: bool,
    pub home: Home,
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
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AssociatedType {
    pub name: Symbol,
    pub inherits: List<Ty>,
    pub requirements: List<Requirement>,
    pub default: Option<Ty>,
}

impl TypeDecl {
    pub(crate) fn new(
        decl: &Decl,
        path: Symbol,
        home: Home,
        provenance: Provenance,
        conditions: List<Requirement>,
    ) -> TypeDecl {
        let mut new = TypeDecl {
            name: decl.name,
            path,
            kind: decl.kind,
            home,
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
            may_inherit_more: false,
            field_indices: Vec::new(),
            positions: FxHashMap::default(),
        };
        new.add(decl, home, provenance, List::EMPTY);
        new
    }

    /// The nested type or alias that these names lead to, unless extensions in two modules each declare one.
    pub(crate) fn nested_at<'n>(&self, path: impl IntoIterator<Item = &'n str>) -> Option<&TypeDecl> {
        let mut found = self;
        for name in path {
            let mut namesakes = found.nested.iter().filter(|nested| nested.name == name);
            found = namesakes.next()?;
            // The file's own come first.
            if found.home != Home::Own && namesakes.any(|other| other.home != found.home) {
                return None;
            }
        }
        Some(found)
    }

    /// Adds the members of the declaration itself, or of an extension.
    pub(crate) fn add(&mut self, part: &Decl, home: Home, provenance: Provenance, conditions: List<Requirement>) {
        let is_extension = part.kind == DeclKind::Extension;
        self.inherits.extend(part.inherits.into_iter().map(|ty| Inheritance {
            ty: std::iter::successors(Some(ty), |ty| without_attribute(*ty)).last().unwrap_or(ty),
            written: ty,
            conditions,
            is_unavailable: is_extension && part.modifiers.is_unavailable(),
            home,
        }));
        for member in &part.members {
            let Decl { name, ty, mut modifiers, .. } = *member;
            if is_extension && !part.modifiers.is_empty() {
                modifiers = modifiers.into_iter().chain(part.modifiers).collect();
            }
            match member.kind {
                DeclKind::Variable { mutable, stored } => {
                    let is_field = stored && !is_extension && !modifiers.is_static() && self.kind != DeclKind::Protocol;
                    if is_field {
                        self.positions.entry(name).or_insert(self.field_indices.len());
                        self.field_indices.push(self.properties.len());
                    }
                    self.properties.push(Property { name, ty, modifiers, is_mutable: mutable, is_field, home });
                }
                DeclKind::Case => {
                    let is_indirect = modifiers.has("indirect") || self.modifiers.has("indirect");
                    self.positions.entry(name).or_insert(self.cases.len());
                    self.cases.push(Case { name, payload: ty, is_indirect });
                }
                DeclKind::Function | DeclKind::Deinit => self.methods.push(Method { name, ty, modifiers, home }),
                DeclKind::AssociatedType => self.associated_types.push(AssociatedType {
                    name,
                    inherits: member.inherits,
                    requirements: member.generics.requirements,
                    default: ty,
                }),
                DeclKind::Unreadable => self.is_complete &= is_extension,
                DeclKind::Import | DeclKind::Extension | DeclKind::Other => {}
                _ => {
                    let path = Symbol::new(&format!("{}.{name}", self.path));
                    self.nested.push(TypeDecl::new(member, path, home, provenance, conditions));
                }
            }
        }
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = &Property> {
        self.field_indices.iter().map(|&index| &self.properties[index])
    }

    /// A field, with its position among the fields.
    pub fn field(&self, name: Symbol) -> Option<(usize, &Property)> {
        let position = *self.positions.get(&name)?;
        let field = &self.properties[*self.field_indices.get(position)?];
        (field.name == name).then_some((position, field))
    }

    pub fn case(&self, name: Symbol) -> Option<&Case> {
        self.cases.get(*self.positions.get(&name)?).filter(|case| case.name == name)
    }

    pub fn is_class(&self) -> bool {
        matches!(self.kind, DeclKind::Class | DeclKind::Actor)
    }

    pub fn is_visible_outside(&self) -> bool {
        is_visible_outside(self.modifiers)
    }

    pub fn is_frozen(&self) -> bool {
        ["@frozen", "@_frozen", "@_fixed_layout"].iter().any(|attribute| self.modifiers.has(attribute))
    }

    /// Whether its layout is hidden from the file.
    pub fn is_resilient(&self) -> bool {
        self.provenance == Provenance::Listed || self.provenance == Provenance::Resilient && !self.is_frozen()
    }
}

impl Property {
    pub fn is_visible_outside(&self) -> bool {
        is_visible_outside(self.modifiers)
    }
}

fn is_visible_outside(modifiers: Modifiers) -> bool {
    ["public", "open", "package", "@usableFromInline"].iter().any(|access| modifiers.has(access))
}

/// Strips `@unchecked`, `@retroactive`, `nonisolated` and the like from an inherited type.
fn without_attribute(ty: Ty) -> Option<Ty> {
    match *ty.kind() {
        resil_ir::TyKind::Attributed(attr, inner) if attr.kind() != TypeAttrKind::Some => Some(inner),
        _ => None,
    }
}
