//! Whom a property or a global belongs to.

use resil_ir::decl::{DeclKind, Modifiers};
use resil_ir::{Inst, Isolation, Member, Symbol, TyKind, Value};
use resil_types::TypeDecl;

use crate::actors::{Actor, header_domain};
use crate::context::Context;
use crate::symbols::entity;

/// Whom a property or a global belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Actor(Actor),
    /// It is `nonisolated(unsafe)`. That exempts the property itself, but a copy of it belongs to the type's actor.
    Unchecked(Option<Actor>),
    Nobody,
}

fn is_unchecked(modifiers: Modifiers) -> bool {
    modifiers.iter().any(|modifier| *modifier == "nonisolated(unsafe)")
}

impl<'d> Context<'_, 'd> {
    /// The owner of the global or static variable that a symbol is, or gives access to.
    pub(crate) fn global_owner(&self, symbol: Symbol) -> Owner {
        let declarations = entity(symbol).map(|entity| self.declarations_of(entity)).unwrap_or_default();
        let Some(&(owner, variable)) = declarations.first() else {
            let addressor = self.input.module.header(symbol);
            return addressor.and_then(|it| header_domain(it).actor()).map_or(Owner::Nobody, Owner::Actor);
        };
        if is_unchecked(variable.modifiers) {
            return Owner::Unchecked(None);
        }
        let actor = match owner {
            Some(owner) => self.member_actor(owner, variable.modifiers, variable.home),
            None => self.input.types.global_actor(variable.modifiers, variable.home).map(Actor::Global),
        };
        actor.map_or(Owner::Nobody, Owner::Actor)
    }

    fn type_with(&self, base: Value, member: Option<Member>) -> Option<&'d TypeDecl> {
        let declared = member.and_then(|member| self.declaring_type(member));
        declared.or_else(|| self.input.types.declaration(self.ty(base)?.object()))
    }

    /// Whether the member is one of an actor, or of a type on a global actor.
    pub(crate) fn is_of_isolated_type(&self, base: Value, member: Option<Member>) -> bool {
        self.type_with(base, member).is_some_and(|it| it.kind == DeclKind::Actor || self.global_actor_of(it).is_some())
    }

    /// The owner of a property or a case's payload in `base`.
    pub(crate) fn member_owner(&self, base: Value, member: Option<Member>) -> Owner {
        let Some(decl) = self.type_with(base, member) else { return Owner::Nobody };
        let property = member.and_then(|member| decl.properties.iter().find(|it| it.name == member.name()));
        let modifiers = property.map(|it| it.modifiers).unwrap_or_default();
        if is_unchecked(modifiers) {
            let is_actor = decl.kind == DeclKind::Actor;
            return Owner::Unchecked(if is_actor { self.domain_of(base).actor() } else { self.global_actor_of(decl) });
        }
        match self.member_actor(decl, modifiers, property.map_or(decl.home, |it| it.home)) {
            Some(actor) => Owner::Actor(actor),
            None if decl.kind == DeclKind::Actor && !modifiers.has("nonisolated") => {
                self.domain_of(base).actor().map_or(Owner::Nobody, Owner::Actor)
            }
            None => Owner::Nobody,
        }
    }

    /// Whether the call is to an accessor of something `nonisolated(unsafe)`.
    pub(crate) fn calls_unchecked(&self, call: &Inst) -> bool {
        let header = self.callee_name(call).and_then(|name| self.input.module.header(name));
        // Where the accessor is named directly, Swift 6.2 honours the mark only in a type on a global actor.
        let is_marked = header.is_some_and(|header| header.isolation == Some(Isolation::NonisolatedUnsafe));
        if is_marked && self.receiver_actor(call).is_some() {
            return true;
        }
        let (Some(member), Some(base)) = (self.looked_up(call), call.values().next_back()) else { return false };
        matches!(self.member_owner(base, Some(member)), Owner::Unchecked(_))
    }

    fn global_actor_of(&self, decl: &TypeDecl) -> Option<Actor> {
        self.input.types.global_actor(decl.modifiers, decl.home).map(Actor::Global)
    }

    /// The global actor of the type whose method or accessor is called.
    pub(crate) fn receiver_actor(&self, call: &Inst) -> Option<Actor> {
        let receiver = self.ty(call.values().skip(1).next_back()?)?;
        let receiver = if let TyKind::Metatype { instance, .. } = *receiver.kind() { instance } else { receiver };
        self.global_actor_of(self.input.types.declaration(receiver.object())?)
    }
}
