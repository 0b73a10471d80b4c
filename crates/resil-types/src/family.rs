//! All that the visible modules declare under one top-level name, and which of it a module means by that name.

use resil_ir::decl::{Decl, DeclKind};
use resil_ir::tables::{Conformance, WitnessEntry, WitnessTable};
use resil_ir::{List, Symbol, Ty, TyKind};

use crate::declarations::Witness;
use crate::{Home, Method, Modules, Provenance, TypeDecl, standard_library};

/// The items of one module that may be about a top-level name. Those that are not are ignored.
pub struct Parts<'a> {
    pub home: Home,
    pub decls: Vec<&'a Decl>,
    pub witness_tables: Vec<&'a WitnessTable>,
}

/// The namesakes of one top-level name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Family {
    /// With the extensions and witness tables that are about each. Only private types give a module more than one.
    pub(crate) types: Vec<TypeDecl>,
    /// Functions and variables.
    pub(crate) values: Vec<Method>,
}

/// What a name refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning<'a> {
    Declared(&'a TypeDecl),
    Undeclared,
    /// It fits more than one module.
    Ambiguous,
}

impl<'a> Meaning<'a> {
    pub(crate) fn declaration(self) -> Option<&'a TypeDecl> {
        match self {
            Meaning::Declared(decl) => Some(decl),
            Meaning::Undeclared | Meaning::Ambiguous => None,
        }
    }

    pub(crate) fn is(self, decl: &TypeDecl) -> bool {
        self.declaration().is_some_and(|own| std::ptr::eq(own, decl))
    }
}

/// How strong a claim a declaration has on a name, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// Another module's, and there of one file only.
    Private,
    /// Only code that was inlined across modules can name it.
    Internal,
    UsableFromInline,
    /// As in Swift, any other module's public type shadows it.
    Standard,
    Public,
    SameModule,
}

fn precedence(decl: &TypeDecl, viewer: Home) -> Precedence {
    let is_public = ["public", "open", "package"].iter().any(|access| decl.modifiers.has(access));
    if decl.home == viewer {
        Precedence::SameModule
    } else if is_public && decl.home.is_standard() {
        Precedence::Standard
    } else if is_public {
        Precedence::Public
    } else if decl.is_visible_outside() {
        Precedence::UsableFromInline
    } else if decl.modifiers.is_private() {
        Precedence::Private
    } else {
        Precedence::Internal
    }
}

/// The one of `namesakes` that has the strongest claim on their name in the module `viewer`.
pub(crate) fn strongest<'a>(
    namesakes: impl Iterator<Item = &'a TypeDecl>,
    viewer: Home,
    modules: &Modules,
) -> Meaning<'a> {
    let mut best = Meaning::Undeclared;
    let mut leader: Option<&TypeDecl> = None;
    for decl in namesakes.filter(|decl| modules.sees(viewer, decl.home)) {
        let order = leader.map(|leader| precedence(decl, viewer).cmp(&precedence(leader, viewer)));
        match order {
            None | Some(std::cmp::Ordering::Greater) => (best, leader) = (Meaning::Declared(decl), Some(decl)),
            Some(std::cmp::Ordering::Equal) => best = Meaning::Ambiguous,
            Some(std::cmp::Ordering::Less) => {}
        }
    }
    best
}

/// The names under which [`Family::merge`] may want a top-level declaration.
pub(crate) fn roots(decl: &Decl) -> impl Iterator<Item = Symbol> + use<> {
    let count = match decl.kind {
        // The first name may be a module's.
        DeclKind::Extension => 2,
        _ => usize::from(is_type(decl) || is_value(decl)),
    };
    decl.name.as_str().split('.').take(count).map(Symbol::new)
}

fn is_type(decl: &Decl) -> bool {
    decl.kind.is_nominal() || decl.kind == DeclKind::TypeAlias
}

fn is_value(decl: &Decl) -> bool {
    matches!(decl.kind, DeclKind::Function | DeclKind::Variable { .. })
}

/// The compiler prints `typealias Logger = Logging.Logger` without the module. The name means the imported type.
fn is_alias_of_namesake(decl: &Decl) -> bool {
    let Some(aliased) = decl.ty.filter(|_| decl.kind == DeclKind::TypeAlias) else { return false };
    let TyKind::Named { parent, name, .. } = *aliased.kind() else { return false };
    name == decl.name && parent.is_none_or(|module| module.as_plain_name().is_some_and(|it| it == "SwiftShims"))
}

/// Only a conformance of another module's type is marked so.
fn is_retroactive(extension: &Decl) -> bool {
    let is_marked = |mut ty: Ty| {
        while let TyKind::Attributed(attr, inner) = *ty.kind() {
            if attr.text() == "@retroactive" {
                return true;
            }
            ty = inner;
        }
        false
    };
    extension.inherits.into_iter().any(is_marked)
}

/// The type that an extension or a witness table is about.
struct Subject<'a> {
    module: Option<Home>,
    /// The names after the top-level one.
    nested: Vec<&'a str>,
}

impl<'a> Subject<'a> {
    /// Reads a dotted path that is written in `home`, if it is about `root`.
    fn new(root: Symbol, path: &'a str, home: Home, modules: &Modules) -> Option<Subject<'a>> {
        let names: Vec<&str> = path.split('.').map(|name| name.trim_matches('`')).collect();
        let module = if names.len() > 1 { modules.named(Symbol::new(names[0])) } else { None };
        // A type can have the name of its module. In SIL the type comes first.
        let starts_with_module = module.is_some() && (modules.is_interface(home) || root != names[0]);
        if starts_with_module {
            (root == names[1]).then(|| Subject { module, nested: names[2..].to_vec() })
        } else {
            (root == names[0]).then(|| Subject { module: None, nested: names[1..].to_vec() })
        }
    }
}

impl Family {
    /// Sorts `parts` out among the types named `root`, those of the built-in table included.
    pub fn merge(root: Symbol, modules: &Modules, parts: &[Parts<'_>]) -> Family {
        let mut family = Family::default();
        for part in parts {
            let provenance = provenance(part.home, modules);
            part.decls.iter().for_each(|decl| family.declare(root, decl, part.home, provenance));
        }
        let is_replaced = |home: Home| {
            let is_own_standard =
                modules.is_freestanding() || modules.own_name().is_some_and(standard_library::is_module);
            family.types.iter().any(|decl| decl.home == home || decl.home == Home::Own && is_own_standard)
        };
        let built_in = standard_library::entry(&root).filter(|entry| !is_replaced(entry.home));
        let built_in = built_in.map(|entry| (entry.home, entry.declarations()));
        let mut extensions = Vec::new();
        for part in parts {
            extensions.extend(part.decls.iter().map(|&decl| (decl, part.home, provenance(part.home, modules))));
        }
        if let Some((home, decls)) = &built_in {
            decls.iter().for_each(|decl| family.declare(root, decl, *home, Provenance::Resilient));
            extensions.extend(decls.iter().map(|decl| (decl, *home, Provenance::Resilient)));
        }
        extensions.retain(|(decl, ..)| decl.kind == DeclKind::Extension);
        family.add_extensions(root, modules, &extensions);
        for part in parts {
            for table in &part.witness_tables {
                family.add_witnesses(root, modules, table, part.home);
            }
        }
        family
    }

    fn declare(&mut self, root: Symbol, decl: &Decl, home: Home, provenance: Provenance) {
        if decl.name != root {
            return;
        }
        if is_value(decl) {
            self.values.push(Method { name: root, ty: decl.ty, modifiers: decl.modifiers, home });
        } else if is_type(decl) && !is_alias_of_namesake(decl) {
            let new = TypeDecl::new(decl, root, home, provenance, List::EMPTY);
            let is_another = |known: &TypeDecl| {
                known.home != home || (known.modifiers.is_private() || new.modifiers.is_private()) && *known != new
            };
            if self.types.iter().all(is_another) {
                self.types.push(new);
            }
        }
    }

    fn add_extensions(&mut self, root: Symbol, modules: &Modules, extensions: &[(&Decl, Home, Provenance)]) {
        let mut about_root = Vec::new();
        for &(decl, home, provenance) in extensions {
            about_root.extend(Subject::new(root, &decl.name, home, modules).map(|it| (it, decl, home, provenance)));
        }
        // An extension may be about a nested type that another one declares.
        about_root.sort_by_key(|(subject, ..)| subject.nested.len());
        for (subject, extension, home, provenance) in about_root {
            let may_be_local = !subject.nested.is_empty() || !is_retroactive(extension);
            let fits = |decl: &TypeDecl| may_be_local || decl.home != home;
            if let Some(extended) = self.find(&subject, home, modules, fits) {
                extended.add(extension, home, provenance, extension.generics.requirements);
            } else if subject.module.is_none() && !extension.inherits.is_empty() {
                for namesake in self.types.iter_mut().filter(|it| fits(it) && modules.sees(home, it.home)) {
                    let nested = subject
                        .nested
                        .iter()
                        .try_fold(namesake, |outer, name| outer.nested.iter_mut().find(|nested| nested.name == *name));
                    if let Some(candidate) = nested {
                        candidate.may_inherit_more = true;
                    }
                }
            }
        }
    }

    fn add_witnesses(&mut self, root: Symbol, modules: &Modules, table: &WitnessTable, home: Home) -> Option<()> {
        let Conformance::Normal { ty, .. } = table.conformance else { return None };
        let subject = Subject::new(root, ty.path()?.as_str(), home, modules)?;
        let conformer = self.find(&subject, home, modules, |_| true)?;
        for entry in table.entries.iter().flatten() {
            if let WitnessEntry::AssociatedType { name, ty } = *entry {
                conformer.witnesses.push(Witness { name, ty, home });
            }
        }
        Some(())
    }

    /// The type that `subject` means where it is written.
    fn find(
        &mut self,
        subject: &Subject<'_>,
        written_in: Home,
        modules: &Modules,
        fits: impl Fn(&TypeDecl) -> bool,
    ) -> Option<&mut TypeDecl> {
        let has_nested = |decl: &TypeDecl| decl.nested_at(subject.nested.iter().copied()).is_some();
        let outermost = match subject.module {
            Some(module) => self.in_module(module, modules),
            None => strongest(self.types.iter().filter(|it| fits(it) && has_nested(it)), written_in, modules),
        };
        let index = self.types.iter().position(|decl| outermost.is(decl))?;
        let mut found = &mut self.types[index];
        for name in &subject.nested {
            let home = strongest(found.nested.iter().filter(|it| it.name == *name), written_in, modules);
            let home = home.declaration()?.home;
            found = found.nested.iter_mut().find(|it| it.name == *name && it.home == home)?;
        }
        Some(found)
    }

    /// Whether the name means a private type in some file of the own module, and so may mean another in the others.
    pub fn has_private_type(&self) -> bool {
        self.types.iter().any(|decl| decl.home == Home::Own && decl.modifiers.is_private())
    }

    /// What the bare name means in a module, if nothing about its use says otherwise.
    pub(crate) fn seen_from(&self, viewer: Home, modules: &Modules) -> Meaning<'_> {
        strongest(self.types.iter(), viewer, modules)
    }

    /// What the name means after that of `module`: its own type, or one that it exports from its imports.
    pub(crate) fn in_module(&self, module: Home, modules: &Modules) -> Meaning<'_> {
        if module.is_standard() && modules.is_freestanding() && self.types.iter().all(|it| !it.home.is_standard()) {
            return strongest(self.types.iter().filter(|it| it.home == Home::Own), Home::Own, modules);
        }
        // Every module imports the standard library, but `Lib.Result` is not a way to name its `Result`.
        strongest(self.types.iter().filter(|it| module.is_standard() || !it.home.is_standard()), module, modules)
    }

    /// Whether a public type of another module could be what a declaration in `viewer` calls by this name.
    pub(crate) fn has_public_namesake(&self, of: &TypeDecl, viewer: Home, modules: &Modules) -> bool {
        self.types.iter().any(|other| {
            other.home != of.home
                && modules.sees(viewer, other.home)
                && precedence(other, viewer) >= Precedence::Standard
                && other.generics.params.len() == of.generics.params.len()
        })
    }
}

fn provenance(home: Home, modules: &Modules) -> Provenance {
    match home {
        Home::Own => Provenance::Local,
        Home::Import(_) if modules.is_listing(home) => Provenance::Listed,
        Home::Import(_) if modules.is_interface(home) || home.is_standard() => Provenance::Resilient,
        Home::Import(_) => Provenance::Imported,
    }
}
