//! Which module's type a top-level name means, and how a function spells each module's types.
//!
//! A canonical type has a bare name only if that name means it, both in the file and in the function. Any other imported
//! type keeps its module, as in `Swift.Result`. The file's own module has no name, so where a bare name is in doubt,
//! the own type has no canonical form and is unknown.

use resil_ir::decl::DeclKind;
use resil_ir::ty::ParamKind;
use resil_ir::{List, Member, Symbol, Ty, TyKind, TypeAttrKind};

use crate::evidence::{Clue, Evidence, has_name};
use crate::family::{Meaning, strongest};
use crate::{Family, Home, Method, Modules, TypeDecl, Types};

/// What one function makes of a top-level name.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub(crate) family: &'a Family,
    pub(crate) meaning: Meaning<'a>,
    /// Whether it means the same in a function that gives no clue.
    pub(crate) is_usual: bool,
}

/// What the place where a name is written requires of its type.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(crate) argument_count: usize,
    /// After `any` or `:`, where only a protocol or a class can stand.
    pub(crate) is_constraint: bool,
}

impl Usage {
    pub(crate) fn allows(self, decl: &TypeDecl) -> bool {
        let is_value_type = matches!(decl.kind, DeclKind::Struct | DeclKind::Enum);
        let params = decl.generics.params;
        let takes_arguments = self.argument_count == 0
            || self.argument_count == params.len()
            || decl.kind == DeclKind::Protocol
            || params.iter().any(|param| param.kind == ParamKind::Pack);
        takes_arguments && !(self.is_constraint && is_value_type)
    }
}

impl<'a> Types<'a> {
    pub(crate) fn modules(&self) -> &'a Modules {
        self.modules.get_or_init(|| self.declarations.modules())
    }

    fn evidence(&self) -> &Evidence {
        self.evidence.get_or_init(|| match self.function {
            Some(function) => Evidence::of(function, self.modules()),
            None => Evidence::default(),
        })
    }

    pub(crate) fn name(&self, root: Symbol) -> Name<'a> {
        if let Some(&known) = self.names.borrow().get(&root) {
            return known;
        }
        let family = self.declarations.family(unquoted(root));
        let name = self.read_name(unquoted(root), family);
        self.names.borrow_mut().insert(root, name);
        name
    }

    fn read_name(&self, root: Symbol, family: &'a Family) -> Name<'a> {
        if family.types.is_empty() {
            return Name { family, meaning: Meaning::Undeclared, is_usual: true };
        }
        let modules = self.modules();
        let usual = family.seen_from(Home::Own, modules);
        if family.types.len() == 1 && !modules.has_missing() {
            return Name { family, meaning: usual, is_usual: true };
        }
        let (evidence, clues) = (self.evidence(), self.clues(root, family));
        let allows = |decl: &&TypeDecl| evidence.allows(decl, &clues, modules);
        let meaning = match usual {
            Meaning::Declared(decl) if allows(&decl) => return Name { family, meaning: usual, is_usual: true },
            // One function can use both types under the one name, so a clue for another does not settle it.
            Meaning::Declared(_) | Meaning::Undeclared => None,
            Meaning::Ambiguous => strongest(family.types.iter().filter(allows), Home::Own, modules).declaration(),
        };
        Name { family, meaning: meaning.map_or(Meaning::Ambiguous, Meaning::Declared), is_usual: false }
    }

    fn clues(&self, root: Symbol, family: &Family) -> Vec<Clue> {
        let (evidence, modules) = (self.evidence(), self.modules());
        // A use that fits no type at all is a fault for the verifier to report, and not a clue.
        let is_clue = |clue: &Clue| match *clue {
            _ if family.types.iter().any(|decl| evidence.fits(decl, *clue, modules)) => true,
            Clue::Shape(path, _) => {
                let is_declared = |decl: &TypeDecl| decl.nested_at(path.split('.').skip(1)).is_some();
                modules.has_missing() && family.types.iter().any(is_declared)
            }
            Clue::Module(_) | Clue::Home(_) => true,
        };
        let mut clues: Vec<Clue> = evidence.about(root).iter().copied().filter(is_clue).collect();
        if family.types.len() > 1 {
            clues.extend(
                evidence.members.iter().filter_map(|&it| self.home_in_member(it, root, family)).map(Clue::Home),
            );
        }
        clues
    }

    /// The module of the type named `root` that occurs in the type of an imported field or case.
    fn home_in_member(&self, member: Member, root: Symbol, family: &Family) -> Option<Home> {
        let modules = self.modules();
        let mut path = member.owner()?.as_str().split('.');
        let outermost = self.declarations.family(Symbol::new(path.next()?)).seen_from(Home::Own, modules);
        let owner = outermost.declaration()?.nested_at(path).filter(|owner| owner.home != Home::Own)?;
        let written = match owner.case(member.name()) {
            Some(case) => case.payload?,
            None => owner.fields().find(|field| field.name == member.name())?.ty?,
        };
        let is_named_in = |decl: &&TypeDecl| {
            has_name(written, &|parent, name| match parent {
                _ if name != root => false,
                None => family.seen_from(owner.home, modules).is(decl),
                Some(parent) => modules.named(parent).is_some_and(|module| family.in_module(module, modules).is(decl)),
            })
        };
        family.types.iter().find(is_named_in).map(|decl| decl.home)
    }

    /// What a bare top-level name means in a declaration of the module `written_in`, or else in the function.
    pub(crate) fn lookup(&self, root: Symbol, written_in: Option<Home>, usage: Usage) -> Meaning<'a> {
        let Name { family, meaning, .. } = self.name(root);
        if family.types.is_empty() {
            return Meaning::Undeclared;
        }
        let (viewer, modules) = (written_in.unwrap_or(Home::Own), self.modules());
        let usual = family.seen_from(viewer, modules);
        let required = || strongest(family.types.iter().filter(|decl| usage.allows(decl)), viewer, modules);
        match usual {
            Meaning::Declared(decl) if !usage.allows(decl) => match required() {
                // The raw type of an enum stands where a constraint does.
                Meaning::Undeclared if usage.is_constraint && decl.home.is_standard() => {}
                Meaning::Undeclared if modules.has_missing() => return Meaning::Ambiguous,
                Meaning::Undeclared => {}
                other => return other,
            },
            Meaning::Ambiguous if let Meaning::Declared(decl) = required() => return Meaning::Declared(decl),
            _ => {}
        }
        if written_in.is_some() { usual } else { meaning }
    }

    /// The module that `qualifier` names in `qualifier.root`, if it is not a type.
    pub(crate) fn module_before(&self, qualifier: Symbol, root: Symbol, written_in: Option<Home>) -> Option<Home> {
        let modules = self.modules();
        let as_type = self.lookup(qualifier, written_in, Usage::default());
        let Some(module) = modules.named(qualifier) else {
            let may_be_own = matches!(as_type, Meaning::Undeclared) && written_in.is_none_or(|home| home == Home::Own);
            let is_own = may_be_own
                && self.name(root).family.types.iter().any(|decl| decl.home == Home::Own)
                && self.evidence().own_module() == Some(qualifier);
            return is_own.then_some(Home::Own);
        };
        // A type can have the name of a module. It comes first, other than in an interface.
        let is_module = match as_type {
            _ if written_in.is_some_and(|home| modules.is_interface(home)) => true,
            Meaning::Undeclared => true,
            Meaning::Declared(_) | Meaning::Ambiguous => {
                let has_member = |decl: &TypeDecl| decl.nested.iter().any(|nested| nested.name == root);
                !self.name(qualifier).family.types.iter().any(has_member)
                    && self.name(root).family.in_module(module, modules).declaration().is_some()
            }
        };
        is_module.then_some(module)
    }

    /// The canonical type for a top-level nominal declaration, if the function has a way to spell it.
    pub(crate) fn spell(&self, decl: &TypeDecl, written: Symbol, args: List<Ty>, usage: Usage) -> Option<Ty> {
        let Name { meaning, is_usual, .. } = self.name(written);
        // No generic parameter can stand where a protocol does, so none hides it there.
        let is_protocol = usage.is_constraint && decl.kind == DeclKind::Protocol;
        if is_usual && meaning.is(decl) && (is_protocol || !self.is_own_parameter(written)) {
            return Some(TyKind::Named { parent: None, name: written, args }.intern());
        }
        self.qualified(decl.home, written, args)
    }

    pub(crate) fn qualified(&self, home: Home, name: Symbol, args: List<Ty>) -> Option<Ty> {
        match home {
            Home::Import(module) if !self.is_own_parameter(module) => {
                Some(TyKind::Named { parent: Some(Ty::named(&module, &[])), name, args }.intern())
            }
            Home::Import(_) | Home::Own => None,
        }
    }

    /// A type or protocol of the standard library, whatever else has its name. A protocol is left bare.
    pub fn standard(&self, name: &str, args: &[Ty]) -> Ty {
        let root = Symbol::new(name);
        let usage = Usage { argument_count: args.len(), is_constraint: true };
        let standard = self.name(root).family.types.iter().find(|decl| decl.home.is_standard());
        let spelled = standard.and_then(|decl| self.spell(decl, root, List::new(args), usage));
        spelled.unwrap_or_else(|| Ty::named(name, args))
    }

    /// The declaration of a canonical nominal type, or of the one at an address.
    pub fn declaration(&self, ty: Ty) -> Option<&'a TypeDecl> {
        match *ty.object().kind() {
            TyKind::Named { parent: None, name, .. } if self.is_own_parameter(name) => None,
            TyKind::Named { parent: None, name, args } => {
                let usage = Usage { argument_count: args.len(), is_constraint: false };
                self.name(name).meaning.declaration().filter(|decl| usage.allows(decl))
            }
            TyKind::Named { parent: Some(parent), name, .. } => match self.module_of(ty.object()) {
                Some(module) => self.name(name).family.in_module(module, self.modules()).declaration(),
                None => self.nested_type(self.declaration(parent)?, unquoted(name), Home::Own).declaration(),
            },
            TyKind::Attributed(attr, inner)
                if matches!(attr.kind(), TypeAttrKind::DynamicSelf | TypeAttrKind::MoveOnly) =>
            {
                self.declaration(inner)
            }
            _ => None,
        }
    }

    /// The declaration of a canonical constraint, whose name no generic parameter hides.
    pub(crate) fn constraint_declaration(&self, constraint: Ty) -> Option<&'a TypeDecl> {
        match *constraint.kind() {
            TyKind::Named { parent: None, name, .. } => self.name(name).meaning.declaration(),
            _ => self.declaration(constraint),
        }
    }

    /// The module that stands before the name of a canonical top-level type.
    pub(crate) fn module_of(&self, ty: Ty) -> Option<Home> {
        let TyKind::Named { parent: Some(parent), name, .. } = *ty.kind() else { return None };
        let qualifier = parent.as_plain_name().filter(|&it| !self.is_own_parameter(it))?;
        self.module_before(qualifier, name, None)
    }

    /// Extensions in two modules can each give a type a nested one of the same name.
    pub(crate) fn nested_type(&self, outer: &'a TypeDecl, name: Symbol, viewer: Home) -> Meaning<'a> {
        let namesakes = outer.nested.iter().filter(|nested| nested.name == name && nested.kind.is_nominal());
        strongest(namesakes, viewer, self.modules())
    }

    /// The type or alias at a dotted path that is written in the function, such as the owner in `#Outer.Inner.name`.
    pub fn declaration_at(&self, path: Symbol) -> Option<&'a TypeDecl> {
        self.follow(path, None)
    }

    /// The same for a path in a declaration or table of the module `home`, of which the function's clues say nothing.
    pub fn declaration_written_in(&self, home: Home, path: Symbol) -> Option<&'a TypeDecl> {
        self.follow(path, Some(home))
    }

    /// The type that a path names in the module `written_in`, or else in the function.
    pub(crate) fn follow(&self, path: Symbol, written_in: Option<Home>) -> Option<&'a TypeDecl> {
        let mut names = path.split('.').map(Symbol::new).peekable();
        let first = names.next()?;
        let outermost = match names.peek().and_then(|&second| self.module_before(first, second, written_in)) {
            Some(module) => self.name(names.next()?).family.in_module(module, self.modules()),
            None => self.lookup(first, written_in, Usage::default()),
        };
        outermost.declaration()?.nested_at(names.map(Symbol::as_str))
    }

    /// Whether a dotted path in the function starts with a name that fits two modules.
    pub fn is_ambiguous(&self, path: Symbol) -> bool {
        let root = path.split_once('.').map_or(path, |(root, _)| Symbol::new(root));
        matches!(self.name(root).meaning, Meaning::Ambiguous)
    }

    /// Whether any module in reach has a top-level type of this name.
    pub fn names_type(&self, name: Symbol) -> bool {
        !self.name(name).family.types.is_empty()
    }

    /// Whether several modules have a type with the first name of a dotted path.
    pub fn has_namesake(&self, path: Symbol) -> bool {
        let root = path.split_once('.').map_or(path, |(root, _)| Symbol::new(root));
        self.name(root).family.types.len() > 1
    }

    /// Whether `home` can be the module that a symbol calls `module`.
    fn is_called(&self, module: Symbol, home: Home) -> bool {
        match home {
            Home::Own => !self.evidence().is_import(module, self.modules()),
            Home::Import(name) => name == module || home.is_standard() && Home::Import(module).is_standard(),
        }
    }

    /// The type that a demangled symbol calls `module.path`.
    pub fn declaration_in_module(&self, module: Symbol, path: &[Symbol]) -> Option<&'a TypeDecl> {
        let (&root, nested) = path.split_first()?;
        let outermost = self.name(root).family.types.iter().find(|decl| self.is_called(module, decl.home))?;
        outermost.nested_at(nested.iter().map(|name| name.as_str()))
    }

    /// The top-level functions and variables that a demangled symbol calls `module.name`.
    pub fn values_in_module(&self, module: Symbol, name: Symbol) -> Vec<Method> {
        let values = self.declarations.family(name).values.iter();
        values.filter(|value| self.is_called(module, value.home)).copied().collect()
    }

    /// Whether the compiler may have left another module's name off a type in a declaration that it printed in `home`.
    pub(crate) fn may_hide_namesake(&self, written: Ty, home: Home) -> bool {
        let modules = self.modules();
        if home.is_standard() || modules.is_interface(home) {
            return false;
        }
        has_name(written, &|parent, name| {
            if parent.is_some() {
                return false;
            }
            let family = self.name(name).family;
            let usual = family.seen_from(home, modules).declaration();
            usual.is_some_and(|decl| family.has_public_namesake(decl, home, modules))
        })
    }
}

pub(crate) fn unquoted(name: Symbol) -> Symbol {
    if name.starts_with('`') { Symbol::new(name.trim_matches('`')) } else { name }
}
