//! Where a function, a closure or a callee runs, from isolation comments, `@sil_isolated` and the Swift declarations.

use resil_ir::decl::{DeclKind, Modifiers};
use resil_ir::{
    AttrKind, FunctionType, Header, Inst, InstId, Isolation, Member, Opcode, Param, Symbol, Ty, TyKind, TypeAttrKind,
    Value,
};
use resil_types::demangle::{Entity, EntityKind};
use resil_types::{Home, Method, TypeDecl, Types};

use crate::context::{Context, arguments};
use crate::symbols::{self, dotted, entity, entity_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Actor {
    Global(Symbol),
    Instance(Value),
    /// The actor that this initializer call makes.
    New(InstId),
    /// The text does not say which.
    SomeGlobal,
    SomeInstance,
}

/// Where a function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    Actor(Actor),
    Nonisolated,
    /// Wherever its caller does, as far as the text tells.
    Inherited,
}

impl Domain {
    pub(crate) fn actor(self) -> Option<Actor> {
        match self {
            Domain::Actor(actor) => Some(actor),
            Domain::Nonisolated | Domain::Inherited => None,
        }
    }
}

pub(crate) fn is_actor_type(types: &Types<'_>, ty: Ty) -> bool {
    let ty = types.canonical(ty.optional_payload().unwrap_or(ty));
    types.declaration(ty).is_some_and(|decl| decl.kind == DeclKind::Actor)
}

/// Whether it is the type of an actor's initializer, as callers see it.
pub(crate) fn makes_actor(types: &Types<'_>, callee: &FunctionType) -> bool {
    let made = callee.params.last().map(|last| *last.ty.kind());
    matches!(made, Some(TyKind::Metatype { instance, .. }) if is_actor_type(types, instance))
}

impl<'a, 'd> Context<'a, 'd> {
    /// The actor that is passed as the `isolated` parameter, or captured from one.
    pub(crate) fn isolated_parameter(&self) -> Option<Actor> {
        let (actor, _) = self.parameters().find(|(_, param)| param.attrs.has(TypeAttrKind::Isolated))?;
        self.domain_of(actor).actor()
    }

    pub(crate) fn own_domain(&self) -> Domain {
        let header = &self.input.function.header;
        if let Some((actor, _)) = self.parameters().find(|(_, param)| param.attrs.has(TypeAttrKind::Isolated))
            && !ignores_isolated_capture(header)
        {
            return self.domain_of(actor);
        }
        match header.isolation {
            Some(Isolation::GlobalActor(name)) => Domain::Actor(Actor::Global(name)),
            Some(Isolation::SomeGlobalActor) => Domain::Actor(Actor::SomeGlobal),
            _ if header.name == "async_Main" => Domain::Actor(Actor::Global(Symbol::new("MainActor"))),
            _ => Domain::Nonisolated,
        }
    }

    pub(crate) fn calls_actor_initializer(&self, call: &Inst) -> bool {
        let Some((name, ty)) = self.callee_name(call).zip(call.callee_type()) else { return false };
        symbols::is_allocator(name, ty) && makes_actor(self.input.types, ty)
    }

    /// The actor that this function initializes.
    pub(crate) fn initialized_actor(&self) -> Option<Actor> {
        let header = &self.input.function.header;
        let (last, param) = self.parameters().last()?;
        let ty = header.function_type()?;
        let is_one = symbols::is_initializer(header.name, ty) && is_actor_type(self.input.types, param.ty)
            || symbols::is_allocator(header.name, ty) && makes_actor(self.input.types, ty);
        is_one.then_some(Actor::Instance(last))
    }

    /// Where a function runs that is given `value` for its isolated parameter.
    pub(crate) fn domain_of(&self, value: Value) -> Domain {
        use Opcode::*;
        let step = |inst: &Inst| {
            let wraps = matches!(
                inst.op,
                Enum | InitExistentialRef | OpenExistentialRef | Upcast | UncheckedRefCast | UncheckedEnumData
            );
            let casts = matches!(inst.op, UncheckedValueCast | ImplicitActorToOpaqueIsolationCast);
            inst.operand(0).filter(|_| inst.op.keeps_variable() && !inst.has(AttrKind::VarDecl) || wraps || casts)
        };
        let source = self.trace(value, step).last().unwrap_or(value);
        match self.body.definition(source) {
            Some(inst) if inst.op == Enum => Domain::Nonisolated,
            Some(_) if let Some(name) = self.shared_instance(source) => Domain::Actor(Actor::Global(name)),
            _ if self.parameters().any(|(arg, it)| arg == source && it.attrs.has(TypeAttrKind::ImplicitLeading)) => {
                Domain::Inherited
            }
            _ => Domain::Actor(Actor::Instance(source)),
        }
    }

    /// The actor as it was first named, if this is a `let` that holds a copy of it.
    pub(crate) fn original_actor(&self, actor: Actor) -> Actor {
        let Actor::Instance(value) = actor else { return actor };
        let original = self.trace(value, |inst| inst.operand(0).filter(|_| inst.op.keeps_variable())).last();
        Actor::Instance(original.unwrap_or(value))
    }

    /// The global actor whose `shared` instance this is, read through a getter or from the variable.
    fn shared_instance(&self, value: Value) -> Option<Symbol> {
        let mut source = self.body.definition(self.root(value))?;
        if source.op == Opcode::PointerToAddress {
            source = self.body.definition(source.operand(0)?)?;
        }
        let shared =
            entity(self.callee_name(source)?).filter(|it| source.op == Opcode::Apply && it.name == "shared")?;
        let owner = match *source.operand(1).and_then(|it| self.ty(it)).unwrap_or_else(Ty::unit).kind() {
            TyKind::Metatype { instance, .. } => instance.to_string(),
            _ => dotted(shared.owners.iter().copied()),
        };
        self.input.types.as_global_actor(&format!("@{owner}"))
    }

    /// Where the callee of a full call runs.
    pub(crate) fn callee_domain(&self, id: InstId) -> Domain {
        let call = &self.body[id];
        if let Some((actor, param)) = self.isolated_argument(call) {
            let inherits = param.attrs.has(TypeAttrKind::ImplicitLeading);
            return if inherits { Domain::Inherited } else { self.domain_of(actor) };
        }
        if call.callee_type().is_some_and(|ty| ty.attrs.has(TypeAttrKind::IsolatedAny)) {
            return Domain::Actor(Actor::SomeInstance);
        }
        let Some(callee) = call.operand(0).map(|callee| self.function_source(callee)) else { return Domain::Inherited };
        let is_async = call.callee_type().is_some_and(FunctionType::is_asynchronous);
        let domain = match self.body.definition(callee) {
            Some(inst) if inst.op.dispatch().is_some() => self.method_domain(inst, is_async),
            Some(inst) if inst.op == Opcode::PartialApply => self.closure_actor(inst).map(Domain::Actor),
            Some(_) if let Some(name) = self.callee_name(call) => self.input.module.header(name).map(header_domain),
            _ => self.declared_function_type(callee).map(|(formal, home)| {
                let types = self.input.types;
                let actor = formal.attrs.iter().find_map(|attr| types.global_actor_in(attr.text(), Some(home)));
                actor.map_or(Domain::Nonisolated, |name| Domain::Actor(Actor::Global(name)))
            }),
        };
        let is_value = self.body.definition(callee).is_none_or(|inst| inst.op.dispatch().is_none());
        let hop = || self.hop_before(id).filter(|_| !is_async && is_value);
        domain.or_else(hop).unwrap_or(Domain::Inherited)
    }

    /// The global actor that the caller switches to for just this call.
    fn hop_before(&self, call: InstId) -> Option<Domain> {
        let is_bookkeeping =
            |inst: &&Inst| inst.op.keeps_variable() || matches!(inst.op, Opcode::EndBorrow | Opcode::DestroyValue);
        let before = std::iter::successors(self.body.previous_inst(call), |&id| self.body.previous_inst(id));
        let hop = before.map(|id| &self.body[id]).find(|inst| !is_bookkeeping(inst))?;
        let actor = hop.operand(0).filter(|_| hop.op == Opcode::HopToExecutor)?;
        Some(Domain::Actor(Actor::Global(self.shared_instance(actor)?)))
    }

    /// The actor that the closure made by a `partial_apply` runs on.
    pub(crate) fn closure_actor(&self, closure: &Inst) -> Option<Actor> {
        match self.isolated_argument(closure) {
            Some((actor, _)) => {
                // A capture list such as `[self]` gives the function's own actor a new variable.
                let actor = self.domain_of(actor).actor()?;
                let original = self.original_actor(actor);
                Some(if self.own_domain() == Domain::Actor(original) { original } else { actor })
            }
            None => closure_header_actor(self.input.module.header(self.callee_name(closure)?)?),
        }
    }

    fn isolated_argument(&self, call: &Inst) -> Option<(Value, Param)> {
        let argument = arguments(call).find(|(_, param)| param.attrs.has(TypeAttrKind::Isolated))?;
        let header = self.callee_name(call).and_then(|name| self.input.module.header(name));
        header.is_none_or(|header| !ignores_isolated_capture(&header)).then_some(argument)
    }

    pub(crate) fn declaring_type(&self, member: Member) -> Option<&'d TypeDecl> {
        self.input.types.declaration_at(member.owner()?)
    }

    fn method_domain(&self, lookup: &Inst, is_async: bool) -> Option<Domain> {
        let member = lookup.member()?;
        let Some(owner) = self.declaring_type(member) else {
            return (is_async && self.fears_unknown()).then_some(Domain::Actor(Actor::SomeGlobal));
        };
        // The member's Swift type is curried: it takes `self`, then the arguments.
        let arity =
            lookup.member_type().and_then(|ty| Some(ty.as_function()?.results.first()?.ty.as_function()?.params));
        let fits = |method: &&Method| {
            let Some(formal) = method.ty.and_then(Ty::as_function) else { return true };
            formal.is_asynchronous() == is_async && arity.is_none_or(|params| params.len() == formal.params.len())
        };
        let methods =
            owner.methods.iter().filter(|it| it.name == member.name()).filter(fits).map(|it| (it.modifiers, it.home));
        let properties =
            owner.properties.iter().filter(|it| it.name == member.name()).map(|it| (it.modifiers, it.home));
        let mut domains = methods.chain(properties).map(|(modifiers, home)| {
            self.member_actor(owner, modifiers, home).map_or(Domain::Nonisolated, Domain::Actor)
        });
        let first = domains.next()?;
        domains.all(|other| other == first).then_some(first)
    }

    pub(crate) fn member_actor(&self, owner: &TypeDecl, member: Modifiers, home: Home) -> Option<Actor> {
        let types = self.input.types;
        let opts_out = member.has("nonisolated") || member.has("@concurrent");
        let inherited = || types.global_actor(owner.modifiers, owner.home).filter(|_| !opts_out);
        types.global_actor(member, home).or_else(inherited).map(Actor::Global)
    }

    /// The Swift type of a function value that comes from a parameter or a property, and where it is written.
    fn declared_function_type(&self, value: Value) -> Option<(&'static FunctionType, Home)> {
        let step =
            |inst: &Inst| inst.operand(0).filter(|_| inst.op.keeps_variable() || matches!(inst.op, Opcode::Load));
        let source = self.trace(value, step).last()?;
        let (mut ty, home) = match self.body.definition(source) {
            Some(inst) => {
                let lookup = if inst.op == Opcode::Apply { self.body.definition(inst.operand(0)?)? } else { inst };
                let member = lookup.member()?;
                let owner = self.declaring_type(member)?;
                let property = owner.properties.iter().find(|property| property.name == member.name())?;
                (property.ty?, property.home)
            }
            None => {
                let &(_, declaration) = self.variables.get(&source)?;
                let index = (self.body[declaration].variable()?.argument_number? as usize).checked_sub(1)?;
                let overloads = self.declarations_of(entity_of(EntityKind::Function, self.input.function.header.name)?);
                let [(_, only)] = overloads[..] else { return None };
                (only.ty?.as_function()?.params.get(index)?.ty, only.home)
            }
        };
        while let TyKind::Attributed(_, inner) = *ty.kind() {
            ty = inner;
        }
        if let Some(function) = ty.as_function() {
            return Some((function, home));
        }
        let alias = self.input.types.declaration_written_in(home, ty.path()?)?;
        Some((alias.aliased?.as_function()?, alias.home))
    }

    /// The functions and variables that a symbol may stand for, each with the type that declares it.
    pub(crate) fn declarations_of(&self, entity: &Entity) -> Vec<(Option<&'d TypeDecl>, Method)> {
        let (types, name) = (self.input.types, entity.name);
        let Some(module) = entity.module else { return Vec::new() };
        if entity.owners.is_empty() {
            return types.values_in_module(module, name).into_iter().map(|it| (None, it)).collect();
        }
        let Some(owner) = types.declaration_in_module(module, &entity.owners) else { return Vec::new() };
        let properties = owner.properties.iter().map(|it| Method {
            name: it.name,
            ty: it.ty,
            modifiers: it.modifiers,
            home: it.home,
        });
        let members = properties.chain(owner.methods.iter().copied());
        members.filter(|it| it.name == name).map(|it| (Some(owner), it)).collect()
    }

    /// Whether Swift 6.2 ties the arguments and results of a call that crosses nothing to the callee's actor. It loses
    /// sight of a global actor behind a function value, a protocol, and most accessors that can be overridden.
    pub(crate) fn compiler_sees_actor(&self, call: &Inst) -> bool {
        if self.isolated_argument(call).is_some() {
            return true;
        }
        let Some(callee) = call.operand(0).and_then(|callee| self.body.definition(callee)) else { return false };
        if callee.op != Opcode::ClassMethod {
            return callee.symbol().is_some();
        }
        let is_setter = callee.member().and_then(Member::accessor).is_some_and(|kind| kind.starts_with("setter"));
        !self.calls_accessor(call) || !is_setter && self.receiver_actor(call).is_some()
    }

    /// Whether the call is to an `async` closure whose global actor is no part of its Swift type.
    pub(crate) fn calls_closure_of_plain_type(&self, call: &Inst) -> bool {
        let (Some(callee), Some(ty)) = (call.operand(0), call.callee_type()) else { return false };
        let is_marked = ty.attrs.has(TypeAttrKind::Sendable) || ty.attrs.has(TypeAttrKind::IsolatedAny);
        let source = self.body.definition(self.function_source(callee));
        let is_made_here = source.is_some_and(|it| it.op == Opcode::PartialApply || it.symbol().is_some());
        ty.is_asynchronous() && !ty.is_thin() && !is_marked && is_made_here
    }

    /// The actor that a `@Sendable` function value runs on, if it is made here.
    pub(crate) fn function_actor(&self, value: Value) -> Option<Actor> {
        let source = self.body.definition(self.function_source(value))?;
        let name = match source.op {
            Opcode::PartialApply => return self.closure_actor(source),
            Opcode::Apply => match self.callee_name(source)? {
                name if symbols::is_implicit_closure(name) => name,
                name => return self.actor_of_returned_function(name),
            },
            _ => source.symbol()?,
        };
        header_domain(self.input.module.header(name)?).actor()
    }

    /// The global actor in the declared result type of a function, such as `-> @MainActor () -> Void`.
    fn actor_of_returned_function(&self, function: Symbol) -> Option<Actor> {
        let [(_, only)] = self.declarations_of(entity_of(EntityKind::Function, function)?)[..] else { return None };
        let returned = only.ty?.as_function()?.results.first()?.ty.as_function()?;
        let actor =
            returned.attrs.iter().find_map(|attr| self.input.types.global_actor_in(attr.text(), Some(only.home)));
        actor.map(Actor::Global)
    }

    /// The callee's side of a crossing that hand-written SIL states.
    pub(crate) fn stated_domain(&self, id: InstId) -> Option<Domain> {
        let inferred = || self.callee_domain(id).actor();
        Some(match Isolation::of_attribute(self.body[id].attr(AttrKind::CalleeIsolation)?)? {
            Isolation::ActorInstance(_) | Isolation::Erased => Domain::Actor(inferred().unwrap_or(Actor::SomeInstance)),
            Isolation::SomeGlobalActor => Domain::Actor(inferred().unwrap_or(Actor::SomeGlobal)),
            Isolation::GlobalActor(name) => Domain::Actor(Actor::Global(name)),
            Isolation::Unknown => return None,
            _ => Domain::Nonisolated,
        })
    }
}

pub(crate) fn header_domain(header: Header) -> Domain {
    match header.isolation {
        Some(Isolation::GlobalActor(name)) => Domain::Actor(Actor::Global(name)),
        Some(Isolation::SomeGlobalActor) => Domain::Actor(Actor::SomeGlobal),
        None | Some(Isolation::Unspecified | Isolation::Nonisolated | Isolation::NonisolatedUnsafe) => {
            Domain::Nonisolated
        }
        Some(Isolation::ActorInstance(_) | Isolation::CallerInheriting | Isolation::Erased | Isolation::Unknown) => {
            Domain::Inherited
        }
    }
}

/// A closure with an `isolated` parameter runs on whichever actor it is called with.
pub(crate) fn closure_header_actor(header: Header) -> Option<Actor> {
    let takes_actor = matches!(header.isolation, Some(Isolation::ActorInstance(_)));
    header_domain(header).actor().or(takes_actor.then_some(Actor::SomeInstance))
}

/// A closure that captures an `isolated` value has `@sil_isolated` on that capture even if it runs elsewhere.
fn ignores_isolated_capture(header: &Header) -> bool {
    matches!(header.isolation, Some(Isolation::Nonisolated | Isolation::GlobalActor(_)))
}
