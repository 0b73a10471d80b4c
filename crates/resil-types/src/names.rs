//! What a name in a type refers to: a generic parameter, a nested or member type, an alias, or a top-level type.

use resil_ir::{List, Symbol, Ty, TyKind};

use crate::family::Meaning;
use crate::lookup::Usage;
use crate::resolve::{Position, parent_of};
use crate::{Home, Substitution, TypeDecl, Types};

impl Types<'_> {
    /// What a possibly dotted name refers to. A protocol is left bare.
    pub(crate) fn resolve_name(&self, ty: Ty, scope: &Substitution, is_constraint: bool) -> Option<Ty> {
        let TyKind::Named { parent, name, args } = *ty.kind() else {
            return Some(self.substitute_formal(ty.optional_payload()?, scope)?.optional());
        };
        let args = if args.is_empty() { args } else { self.resolve_all(args, scope, Position::Formal)? };
        let usage = Usage { argument_count: args.len(), is_constraint };
        let Some(parent) = parent else {
            return self.resolve_root(name, args, scope, usage);
        };
        if let Some(module) = self.qualifier(parent, name, scope) {
            return match self.name(name).family.in_module(module, self.modules()) {
                Meaning::Declared(decl) => self.apply_top_level(decl, name, args, usage),
                // Nothing is known that it could be mistaken for, and the compiler prints it bare.
                Meaning::Undeclared if module.is_built_in() && self.is_free(name) => {
                    Some(TyKind::Named { parent: None, name, args }.intern())
                }
                Meaning::Undeclared => self.qualified(module, name, args),
                Meaning::Ambiguous => None,
            };
        }
        let base = match parent.kind() {
            TyKind::Named { .. } => self.step(|| self.resolve_name(parent, scope, false))?,
            _ => self.substitute_formal(parent, scope)?,
        };
        // A generic argument brings its own conformances, whether or not the declaration's module sees them.
        if scope.binds_root_of(parent) {
            self.member_type(base, name, args)
        } else {
            self.member_type_in(scope, base, name, args)
        }
    }

    /// The module that `parent` names in `parent.name`, unless something nearer has its name.
    fn qualifier(&self, parent: Ty, name: Symbol, scope: &Substitution) -> Option<Home> {
        let qualifier = parent.as_plain_name()?;
        if scope.get(qualifier).is_some() || scope.is_local && self.is_own_parameter(qualifier) {
            return None;
        }
        let module = self.module_before(qualifier, name, scope.home)?;
        let is_interface = scope.home.is_some_and(|home| self.modules().is_interface(home));
        (is_interface || self.enclosing(qualifier, scope, Usage::default()).is_none()).then_some(module)
    }

    /// The innermost type around the declaration that has a nested type or alias of this name.
    fn enclosing(&self, name: Symbol, scope: &Substitution, usage: Usage) -> Option<Ty> {
        let viewer = scope.home.unwrap_or(Home::Own);
        let is_meant = |it: &TypeDecl| it.name == name && usage.allows(it) && self.modules().sees(viewer, it.home);
        let mut contexts = std::iter::successors(scope.context, |context| parent_of(*context));
        contexts.find(|&context| self.declaration(context).is_some_and(|decl| decl.nested.iter().any(is_meant)))
    }

    fn resolve_root(&self, name: Symbol, args: List<Ty>, scope: &Substitution, usage: Usage) -> Option<Ty> {
        let bound = scope.get(name);
        if bound.is_some() || scope.is_local && self.is_own_parameter(name) {
            // In `<Error where Error : Error>`, the last is the protocol.
            let is_protocol = usage.is_constraint && !self.name(name).family.types.is_empty();
            if !is_protocol {
                return bound.or_else(|| Some(self.reduced_parameter(name)));
            }
        }
        if name == "Self" && scope.context.is_some() {
            return scope.context;
        }
        let enclosing = self.enclosing(name, scope, usage);
        // A generic type's own name stands for it with its arguments.
        for context in std::iter::successors(scope.context, |context| parent_of(*context)) {
            if Some(context) == enclosing {
                return self.member_type_in(scope, context, name, args);
            }
            if args.is_empty() && self.declaration(context).is_some_and(|it| it.name == name && usage.allows(it)) {
                return Some(context);
            }
        }
        // In a protocol, a bare name may be one of its associated types.
        if let Some(conformer) = scope.get(Symbol::new("Self"))
            && !usage.is_constraint
            && self.has_member_in_protocols(conformer, name)
        {
            return self.member_type(conformer, name, args);
        }
        match self.lookup(name, scope.home, usage) {
            Meaning::Declared(decl) => self.apply_top_level(decl, name, args, usage),
            // The bare name would be read as the function's own type or parameter.
            Meaning::Undeclared if !self.name(name).family.types.is_empty() => None,
            Meaning::Undeclared if scope.home.is_some() && !usage.is_constraint && self.is_own_parameter(name) => None,
            Meaning::Undeclared => Some(TyKind::Named { parent: None, name, args }.intern()),
            Meaning::Ambiguous => None,
        }
    }

    /// Whether no type or generic parameter has this name.
    fn is_free(&self, name: Symbol) -> bool {
        self.name(name).family.types.is_empty() && !self.is_own_parameter(name)
    }

    fn apply_top_level(&self, decl: &TypeDecl, name: Symbol, args: List<Ty>, usage: Usage) -> Option<Ty> {
        // The standard library defines `AnyObject` as an alias, but the compiler prints it by that name.
        if name == "AnyObject" {
            return Some(TyKind::Named { parent: None, name, args }.intern());
        }
        match decl.aliased {
            Some(_) => self.apply_declaration(decl, None, name, args, Substitution::default()),
            None => self.spell(decl, name, args, usage),
        }
    }

    /// The type that `decl` gives for `args`: itself if it is nominal, else what the alias stands for.
    pub(crate) fn apply_declaration(
        &self,
        decl: &TypeDecl,
        parent: Option<Ty>,
        name: Symbol,
        args: List<Ty>,
        mut scope: Substitution,
    ) -> Option<Ty> {
        let Some(aliased) = decl.aliased else {
            return Some(TyKind::Named { parent, name, args }.intern());
        };
        scope.home = Some(decl.home);
        scope.bindings.extend(Substitution::new(List::new(&[decl.generics]), &args)?.bindings);
        let position =
            if matches!(aliased.kind(), TyKind::Existential(_)) { Position::Formal } else { Position::Aliased };
        self.resolve(aliased, &scope, if scope.binds_root_of(aliased) { Position::Formal } else { position })
    }
}
