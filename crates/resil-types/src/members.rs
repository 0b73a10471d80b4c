//! The members of a type: nested and associated types, fields, payloads and box contents.

use resil_ir::decl::DeclKind;
use resil_ir::ty::BoxField;
use resil_ir::{Inst, List, Member, Opcode, Symbol, Ty, TyKind, TypeAttr, TypeAttrKind};

use crate::environment::self_scope;
use crate::family::Meaning;
use crate::lookup::unquoted;
use crate::resolve::Position;
use crate::{Home, Property, Substitution, TypeDecl, Types};

impl<'a> Types<'a> {
    /// `base.name<args>`, for a canonical base.
    pub fn member_type(&self, base: Ty, name: Symbol, args: List<Ty>) -> Option<Ty> {
        let find = || {
            self.step(|| match self.is_dependent(base) {
                true => self.dependent_member(base, name, args),
                false => self.concrete_member(base, name, args, Home::Own),
            })
        };
        let meanwhile = || self.is_dependent(base).then(|| base.member(name));
        if args.is_empty() { self.memoized(&self.members, (base, name), meanwhile, find) } else { find() }
    }

    /// The same for a name that is written in `scope`, whose module may not see all of the base's extensions.
    pub(crate) fn member_type_in(&self, scope: &Substitution, base: Ty, name: Symbol, args: List<Ty>) -> Option<Ty> {
        if let Some(viewer @ Home::Import(_)) = scope.home
            && let Some(decl) = self.declaration(base)
            && decl.nested.iter().any(|nested| nested.name == name && !self.modules().sees(viewer, nested.home))
        {
            return self.step(|| self.concrete_member(base, name, args, viewer));
        }
        self.member_type(base, name, args)
    }

    fn concrete_member(&self, base: Ty, name: Symbol, args: List<Ty>, viewer: Home) -> Option<Ty> {
        let decl = self.declaration(base)?;
        let plain = unquoted(name);
        match self.nested_type(decl, plain, viewer) {
            // There is no way to put a module before a nested name.
            Meaning::Declared(nominal) if self.nested_type(decl, plain, Home::Own).is(nominal) => {
                return Some(TyKind::Named { parent: Some(base), name, args }.intern());
            }
            Meaning::Declared(_) | Meaning::Ambiguous => return None,
            Meaning::Undeclared => {}
        }
        let is_visible = |home: Home| self.modules().sees(viewer, home);
        let scope = self.scope_of(base)?;
        if let Some(witness) = decl.witnesses.iter().find(|it| it.name == plain && is_visible(it.home)) {
            let is_circular = witness.ty.as_plain_name() == Some(name) && scope.get(name).is_none();
            let context = scope.context.filter(|_| !is_circular);
            return self.substitute_formal(witness.ty, &Substitution { context, ..scope }.in_module(witness.home));
        }
        let mut aliases = decl.nested.iter().filter(|nested| nested.name == plain && is_visible(nested.home));
        let is_alone = aliases.clone().count() == 1;
        let applies =
            |alias: &&TypeDecl| self.satisfies(alias.conditions, &scope.clone().in_module(alias.home)) == Some(true);
        if let Some(alias) = aliases.find(|alias| is_alone || applies(alias)) {
            return self.apply_declaration(alias, Some(base), name, args, scope);
        }
        if let Some(argument) = scope.get(name) {
            return Some(argument);
        }
        if let Some(member) = self.superclass(base).and_then(|superclass| self.member_type(superclass, name, args)) {
            return Some(member);
        }
        // A default is not used here: a conformance may have inferred another type without saying so.
        let protocols = self.protocols_of(base, decl);
        let is_associated = protocols.iter().any(|protocol| protocol.associated_types.iter().any(|it| it.name == name));
        let alias =
            protocols.iter().flat_map(|protocol| &protocol.nested).find(|it| it.name == name && !is_associated)?;
        self.apply_declaration(alias, Some(base), name, args, self_scope(base, alias.home))
    }

    pub(crate) fn has_member_in_protocols(&self, conformer: Ty, name: Symbol) -> bool {
        let protocols = match self.declaration(conformer) {
            Some(decl) => self.protocols_of(conformer, decl),
            None => self.bounds(conformer).protocols.clone(),
        };
        protocols.iter().any(|protocol| protocol.associated_types.iter().any(|it| it.name == name))
    }

    pub fn superclass(&self, class: Ty) -> Option<Ty> {
        if self.is_dependent(class) {
            return self.bounds(class).superclass;
        }
        let first = self.declaration(class).filter(|decl| decl.kind == DeclKind::Class)?.inherits.first()?;
        let inherited = self.resolve(first.ty, &self.scope_of(class)?.in_module(first.home), Position::Constraint)?;
        // `class Logger : Logging.Logger` is printed as if it inherited from itself.
        let is_superclass = |ty: Ty| ty != class && self.declaration(ty).is_some_and(TypeDecl::is_class);
        let mut parts = vec![inherited];
        while let Some(part) = parts.pop() {
            match *part.kind() {
                TyKind::Composition(members) => parts.extend(members),
                _ if is_superclass(part) => return Some(part),
                _ => {}
            }
        }
        None
    }

    /// A class and its superclasses, as far as they are known.
    pub fn ancestors(&self, class: Ty) -> impl Iterator<Item = Ty> {
        std::iter::successors(Some(class), |&class| self.superclass(class)).take(crate::MAX_RECURSION as usize)
    }

    /// The stored property that `member` names, with the type that declares it.
    pub fn property(&self, base: Ty, member: Member) -> Option<(Ty, &'a Property)> {
        self.ancestors(base.object()).find_map(|owner| {
            let decl =
                self.declaration(owner).filter(|decl| member.owner().is_none_or(|path| path.ends_with(&*decl.name)))?;
            Some((owner, decl.field(member.name())?.1))
        })
    }

    /// The lowered type of a stored property of a canonical struct or class.
    pub fn field(&self, base: Ty, member: Member) -> Option<Ty> {
        let compute = || {
            let (owner, property) = self.property(base, member)?;
            Some(like_wrapper_of(base, self.storage_type(property, &self.scope_of(owner)?)?))
        };
        self.shared(|it| &it.field, (base, member), compute)
    }

    /// The operand's type in a projection, from the field alone. That tells it if the struct is not generic.
    pub(crate) fn owner_of_field(&self, projection: &Inst) -> Option<Ty> {
        let path = projection.member()?.owner().filter(|path| !path.contains('.'))?;
        let ty = self.try_canonical(Ty::named(&path, &[])).filter(|&ty| !self.is_dependent(ty))?;
        self.declaration(ty).filter(|decl| decl.generics.params.is_empty())?;
        Some(if projection.op == Opcode::StructElementAddr { ty.address() } else { ty })
    }

    fn storage_type(&self, property: &Property, scope: &Substitution) -> Option<Ty> {
        let written = property.ty?;
        let lowered = self.lower_in(written, scope)?;
        let storage = property.modifiers.iter().find_map(|modifier| match modifier.as_str() {
            _ if matches!(written.kind(), TyKind::Attributed(..)) => None,
            "weak" => Some(TypeAttrKind::Weak),
            "unowned(unsafe)" => Some(TypeAttrKind::Unmanaged),
            "unowned" | "unowned(safe)" => Some(TypeAttrKind::UnownedStorage),
            _ => None,
        });
        Some(storage.map_or(lowered, |kind| TyKind::Attributed(kind.into(), lowered).intern()))
    }

    /// The lowered types of all parts of a canonical struct or tuple.
    pub fn fields(&self, base: Ty) -> Option<Vec<Option<Ty>>> {
        self.shared(|it| &it.fields, base, || self.compute_fields(base))
    }

    fn compute_fields(&self, base: Ty) -> Option<Vec<Option<Ty>>> {
        let object = base.object().under(TypeAttrKind::MoveOnly).unwrap_or(base.object());
        if let Some(elements) = object.as_tuple() {
            return Some(elements.iter().map(|element| Some(like_wrapper_of(base, element.ty))).collect());
        }
        let decl = self.declaration(object).filter(|decl| decl.kind == DeclKind::Struct)?;
        // The storage behind a lazy or wrapped property is not always declared.
        let is_wrapper = |it: &Symbol| {
            it.strip_prefix('@').is_some_and(|name| {
                self.follow(Symbol::new(name), Some(decl.home)).is_some_and(|it| it.modifiers.has("@propertyWrapper"))
            })
        };
        let hides_storage =
            |property: &Property| property.modifiers.has("lazy") || property.modifiers.iter().any(is_wrapper);
        let has_declared_storage = decl.fields().any(|field| field.name.starts_with(['$', '_']));
        if !decl.is_complete
            || decl.is_resilient()
            || !has_declared_storage && decl.properties.iter().any(hides_storage)
        {
            return None;
        }
        let scope = self.scope_of(object)?;
        Some(decl.fields().map(|field| Some(like_wrapper_of(base, self.storage_type(field, &scope)?))).collect())
    }

    /// The lowered type of one element of a canonical tuple.
    pub(crate) fn element(&self, base: Ty, index: usize) -> Option<Ty> {
        let object = base.object().under(TypeAttrKind::MoveOnly).unwrap_or(base.object());
        Some(like_wrapper_of(base, object.as_tuple()?.get(index)?.ty))
    }

    /// The lowered type of a case's payload in a canonical enum.
    pub fn payload(&self, base: Ty, member: Member) -> Option<Ty> {
        self.payload_named(base, member.name())
    }

    pub(crate) fn payload_named(&self, base: Ty, name: Symbol) -> Option<Ty> {
        let object = base.object().under(TypeAttrKind::MoveOnly).unwrap_or(base.object());
        if let Some(payload) = object.optional_payload() {
            return (name == "some").then(|| like_wrapper_of(base, payload));
        }
        let (case, scope) = (self.declaration(object)?.case(name)?, self.scope_of(object)?);
        if !case.is_indirect {
            return Some(like_wrapper_of(base, self.lower_in(case.payload?, &scope)?));
        }
        // A generic enum's box repeats the enum's whole signature, which is not rebuilt here.
        let field = BoxField { mutable: true, ty: self.lower_in(case.payload?, &scope)? };
        let boxed = TyKind::Box { generics: List::EMPTY, fields: List::new(&[field]), args: List::EMPTY };
        scope.bindings.is_empty().then(|| boxed.intern())
    }

    /// The lowered type of a field of a canonical box.
    pub fn box_field(&self, boxed: Ty, index: usize) -> Option<Ty> {
        let TyKind::Box { generics, fields, args } = *boxed.kind() else { return None };
        let field = fields.get(index)?.ty;
        if generics.is_empty() { Some(field) } else { self.substitute(field, &Substitution::new(generics, &args)?) }
    }
}

/// The parts of a `@moveOnly` value are `@moveOnly` too.
fn like_wrapper_of(base: Ty, part: Ty) -> Ty {
    match base.object().under(TypeAttrKind::MoveOnly) {
        Some(_) => TyKind::Attributed(TypeAttr::from(TypeAttrKind::MoveOnly), part).intern(),
        None => part,
    }
}
