//! Resolves names, removes sugar and substitutes generic arguments, all in one walk.

use resil_ir::decl::DeclKind;
use resil_ir::ty::{BoxField, Contents, MAX_DEPTH, Sugar, TupleElement};
use resil_ir::{FunctionType, Generics, Header, List, Param, Symbol, Ty, TyKind, TypeAttr, TypeAttrKind};
use smallvec::SmallVec;

use crate::readable::without_implied;
use crate::{Home, Types};

/// What the names in a type stand for.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    /// Generic parameters, with canonical types.
    pub(crate) bindings: SmallVec<[(Symbol, Ty); 4]>,
    /// The type in whose declaration the names are written.
    pub(crate) context: Option<Ty>,
    /// The module of the declaration in which the names are written, or `None` for those in the function's text.
    pub(crate) home: Option<Home>,
    /// Whether the names are written in the function itself, and so may be its generic parameters.
    pub(crate) is_local: bool,
}

impl Substitution {
    pub(crate) fn local() -> Substitution {
        Substitution { is_local: true, ..Substitution::default() }
    }

    /// The same bindings and context, for names that are written in the module `home`.
    pub(crate) fn in_module(self, home: Home) -> Substitution {
        Substitution { home: Some(home), ..self }
    }

    /// Binds the parameters of `generics` to canonical `arguments`, if there are as many.
    pub fn new(generics: Generics, arguments: &[Ty]) -> Option<Substitution> {
        let bindings = generics.params().map(|param| param.name).zip(arguments.iter().copied()).collect();
        (generics.params().count() == arguments.len()).then_some(Substitution { bindings, ..Substitution::default() })
    }

    pub(crate) fn get(&self, name: Symbol) -> Option<Ty> {
        self.bindings.iter().rev().find(|&&(bound, _)| bound == name).map(|&(_, ty)| ty)
    }

    /// Whether `ty` is a bound parameter, or a member type of one.
    pub(crate) fn binds_root_of(&self, ty: Ty) -> bool {
        match *ty.kind() {
            TyKind::Named { parent: Some(parent), .. } | TyKind::Each(parent) => self.binds_root_of(parent),
            _ => ty.as_plain_name().is_some_and(|name| self.get(name).is_some()),
        }
    }
}

/// Where a type stands, which decides what a generic argument becomes there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    Formal,
    Lowered,
    /// After `any` or `:`, where a protocol is not an existential, and no generic parameter or value type can stand.
    Constraint,
    /// What an alias stands for. Whether a protocol is an existential depends on where the alias is used.
    Aliased,
}

impl<'a> Types<'a> {
    /// The canonical form of a SIL type, or the type itself if a part of it is unknown.
    pub fn canonical(&self, ty: Ty) -> Ty {
        self.try_canonical(ty).unwrap_or(ty)
    }

    pub fn try_canonical(&self, ty: Ty) -> Option<Ty> {
        let compute = || self.substitute(ty, &Substitution::local());
        self.memoized(&self.canonical, ty, || None, || self.shared(|it| &it.canonical, ty, compute))
    }

    /// The canonical form of a Swift type, such as a generic argument.
    pub fn canonical_formal(&self, ty: Ty) -> Option<Ty> {
        self.shared(|it| &it.formal, ty, || self.substitute_formal(ty, &Substitution::local()))
    }

    /// A SIL type with generic arguments in place of parameters, canonical.
    pub fn substitute(&self, ty: Ty, substitution: &Substitution) -> Option<Ty> {
        self.resolve(ty, substitution, Position::Lowered)
    }

    pub fn substitute_formal(&self, ty: Ty, substitution: &Substitution) -> Option<Ty> {
        self.resolve(ty, substitution, Position::Formal)
    }

    /// Binds `generics` to arguments that are written in this function.
    pub fn bind(&self, generics: Generics, arguments: &[Ty]) -> Option<Substitution> {
        let arguments: Option<SmallVec<[Ty; 4]>> = arguments.iter().map(|&ty| self.canonical_formal(ty)).collect();
        Substitution::new(generics, &arguments?)
    }

    /// A function type after a call's substitutions. A `@substituted` type stays one.
    pub fn instantiate(&self, function: &FunctionType, arguments: &[Ty]) -> Option<FunctionType> {
        let key = (*function, List::new(arguments));
        self.shared(|it| &it.instances, key, || self.compute_instance(function, arguments))
    }

    fn compute_instance(&self, function: &FunctionType, arguments: &[Ty]) -> Option<FunctionType> {
        let substitution =
            if function.generics.is_empty() { Substitution::local() } else { self.bind(function.generics, arguments)? };
        self.resolve_function(&FunctionType { generics: List::EMPTY, ..*function }, &substitution, Position::Lowered)
    }

    /// The parameters and results of a call, as types of this function's values.
    pub fn callee(&self, function_type: Ty, arguments: &[Ty]) -> Option<FunctionType> {
        self.without_pattern(&self.instantiate(function_type.as_function()?, arguments)?)
    }

    /// The function's own parameters and results, as its body sees them.
    pub fn own_type(&self, header: &Header) -> Option<FunctionType> {
        self.callee(FunctionType { generics: List::EMPTY, ..*header.function_type()? }.intern(), &[])
    }

    /// Applies the substitutions of a canonical `@substituted` function type.
    pub fn without_pattern(&self, function: &FunctionType) -> Option<FunctionType> {
        if function.pattern.is_empty() {
            return Some(*function);
        }
        let substitution = Substitution::new(function.pattern, &function.pattern_args)?;
        let plain = FunctionType { pattern: List::EMPTY, pattern_args: List::EMPTY, ..*function };
        self.resolve_function(&plain, &substitution, Position::Lowered)
    }

    pub(crate) fn is_own_parameter(&self, name: Symbol) -> bool {
        self.generics.params().any(|param| param.name == name)
    }

    /// What the names in the declaration of a canonical nominal type stand for.
    pub(crate) fn scope_of(&self, ty: Ty) -> Option<Substitution> {
        let (parent, args) = match *ty.kind() {
            TyKind::Named { parent, args, .. } => (parent, args),
            TyKind::Address(inner) | TyKind::Attributed(_, inner) => return self.scope_of(inner),
            _ => return None,
        };
        let mut scope = match parent {
            Some(outer) if self.module_of(ty).is_none() => self.scope_of(outer)?,
            _ => Substitution::default(),
        };
        let decl = self.declaration(ty)?;
        if decl.kind != DeclKind::Protocol {
            scope.bindings.extend(Substitution::new(List::new(&[decl.generics]), &args)?.bindings);
        }
        scope.context = Some(ty);
        Some(scope.in_module(decl.home))
    }

    pub(crate) fn resolve(&self, ty: Ty, scope: &Substitution, position: Position) -> Option<Ty> {
        let resolved = self.step(|| self.resolve_structure(ty, scope, position))?;
        (resolved.depth() <= MAX_DEPTH).then_some(resolved)
    }

    pub(crate) fn resolve_all(&self, types: List<Ty>, scope: &Substitution, position: Position) -> Option<List<Ty>> {
        types.into_iter().map(|ty| self.resolve(ty, scope, position)).collect()
    }

    fn resolve_structure(&self, ty: Ty, scope: &Substitution, position: Position) -> Option<Ty> {
        let inner_position = if position == Position::Lowered { position } else { Position::Formal };
        let formal = |ty| self.resolve(ty, scope, Position::Formal);
        let constraint = |ty| self.resolve(ty, scope, Position::Constraint);
        let kind = match *ty.kind() {
            TyKind::Integer(_) | TyKind::PackElement { .. } => return Some(ty),
            TyKind::Builtin { args, .. } if args.is_empty() => return Some(ty),
            TyKind::Function(function) if !function.generics.is_empty() => return Some(ty),
            TyKind::Named { .. } | TyKind::Sugar(Sugar::Optional | Sugar::Unwrapped, _) => {
                if let Some(payload) = ty.optional_payload().filter(|_| position == Position::Lowered) {
                    return Some(self.resolve(payload, scope, position)?.optional());
                }
                let named = self.resolve_name(ty, scope, position == Position::Constraint)?;
                return match position {
                    Position::Constraint | Position::Aliased => Some(as_constraint(named)),
                    Position::Formal => Some(self.as_existential(named)),
                    Position::Lowered if named == ty => Some(self.as_existential(named)),
                    Position::Lowered if scope.binds_root_of(ty) || self.is_dependent(ty) => self.lower_opaquely(named),
                    Position::Lowered => self.lower(self.as_existential(named)),
                };
            }
            TyKind::Address(object) => TyKind::Address(self.resolve(object, scope, position)?),
            TyKind::Builtin { name, args } => {
                TyKind::Builtin { name, args: self.resolve_all(args, scope, Position::Formal)? }
            }
            TyKind::Tuple(elements) => {
                let resolve =
                    |e: TupleElement| Some(TupleElement { ty: self.resolve(e.ty, scope, inner_position)?, ..e });
                TyKind::Tuple(elements.into_iter().map(resolve).collect::<Option<_>>()?)
            }
            TyKind::Function(function) => {
                return Some(self.resolve_function(&function, scope, inner_position)?.intern());
            }
            TyKind::Metatype { repr, instance } => self.metatype(repr, instance, scope)?,
            TyKind::ExistentialMetatype { repr, constraint: inner } => TyKind::ExistentialMetatype {
                repr,
                constraint: if inner.path().is_some() { constraint(inner)? } else { inner },
            },
            TyKind::Existential(inner) => return Some(self.existential(constraint(inner)?)),
            TyKind::Composition(members) => {
                let composition = TyKind::Composition(self.resolve_all(members, scope, Position::Constraint)?).intern();
                return Some(if matches!(position, Position::Constraint | Position::Aliased) {
                    composition
                } else {
                    self.existential(composition)
                });
            }
            TyKind::Inverse(protocol) => TyKind::Inverse(constraint(protocol)?),
            TyKind::Box { generics, fields, args } if generics.is_empty() => {
                let resolve = |f: BoxField| Some(BoxField { ty: self.substitute(f.ty, scope)?, ..f });
                TyKind::Box { generics, fields: fields.into_iter().map(resolve).collect::<Option<_>>()?, args }
            }
            TyKind::Box { generics, fields, args } => {
                let args = args.into_iter().map(|arg| formal(arg).map(without_escaping)).collect::<Option<_>>()?;
                TyKind::Box { generics, fields, args }
            }
            TyKind::Pack(elements) => TyKind::Pack(self.resolve_all(elements, scope, inner_position)?),
            TyKind::Expansion(pattern) => TyKind::Expansion(self.resolve(pattern, scope, inner_position)?),
            TyKind::Each(pack) => {
                return pack.as_plain_name().and_then(|name| scope.get(name)).map_or(Some(ty), forwarded_pack);
            }
            TyKind::Opened { id, existential, name } => TyKind::Opened { id, existential: formal(existential)?, name },
            TyKind::Attributed(attr, inner) if attr.kind() == TypeAttrKind::Escaping => {
                return self.resolve(inner, scope, inner_position).map(with_escaping);
            }
            TyKind::Attributed(attr, inner) => TyKind::Attributed(attr, self.resolve(inner, scope, inner_position)?),
            TyKind::Sugar(Sugar::Parens, inner) => return self.resolve(inner[0], scope, position),
            TyKind::Sugar(Sugar::ProtocolMetatype, inner) => {
                TyKind::Metatype { repr: None, instance: formal(inner[0])? }
            }
            TyKind::Sugar(sugar, args) => {
                let name = match sugar {
                    Sugar::Dictionary => "Dictionary",
                    Sugar::InlineArray => "InlineArray",
                    _ => "Array",
                };
                return Some(self.standard(name, &self.resolve_all(args, scope, Position::Formal)?));
            }
        };
        Some(if kind == *ty.kind() { ty } else { kind.intern() })
    }

    fn metatype(&self, repr: Option<TypeAttr>, written: Ty, scope: &Substitution) -> Option<TyKind> {
        let instance = self.substitute_formal(written, scope)?;
        let constraint = match *instance.kind() {
            TyKind::Existential(constraint) => constraint,
            TyKind::Named { parent: None, name, .. } if self.is_bare_existential(name) => instance,
            _ => return Some(TyKind::Metatype { repr, instance }),
        };
        // `P.Type` is short for `any P.Type`, so the metatype of the existential itself always says `(any P)`.
        Some(if self.names_constraint(written, scope) {
            TyKind::ExistentialMetatype { repr, constraint }
        } else {
            TyKind::Metatype { repr, instance: TyKind::Existential(constraint).intern() }
        })
    }

    /// Whether `ty` is a bare protocol or composition, as opposed to a parameter that stands for an existential.
    fn names_constraint(&self, ty: Ty, scope: &Substitution) -> bool {
        !scope.binds_root_of(ty) && matches!(ty.kind(), TyKind::Named { .. } | TyKind::Composition(_))
    }

    fn resolve_function(
        &self,
        function: &FunctionType,
        scope: &Substitution,
        position: Position,
    ) -> Option<FunctionType> {
        let function = &in_usual_form(*function);
        if !function.pattern.is_empty() {
            let pattern_args = self.resolve_all(function.pattern_args, scope, Position::Formal)?;
            return Some(FunctionType { pattern: without_implied(function.pattern), pattern_args, ..*function });
        }
        let mut is_known = true;
        let mut resolved = function.map_params_and_results(&mut |ty| {
            self.resolve(ty, scope, position).unwrap_or_else(|| {
                is_known = false;
                ty
            })
        });
        resolved.parenthesized = false;
        if position == Position::Formal {
            let restore = |(written, param): (Param, Param)| Param {
                label: None,
                ty: as_parameter(written.ty, param.ty, scope),
                ..param
            };
            resolved.params = function.params.into_iter().zip(resolved.params).map(restore).collect();
            if let [only] = *resolved.results
                && let Some(elements) = only.ty.as_tuple()
            {
                resolved.results =
                    elements.iter().map(|e| Param { label: e.label, attrs: List::EMPTY, ty: e.ty }).collect();
            }
        }
        is_known.then_some(resolved)
    }

    fn as_existential(&self, ty: Ty) -> Ty {
        let is_protocol = matches!(ty.kind(), TyKind::Composition(_))
            || matches!(ty.kind(), TyKind::Named { .. })
                && self.declaration(ty).is_some_and(|decl| decl.kind == DeclKind::Protocol);
        if is_protocol { self.existential(ty) } else { ty }
    }

    /// `Any` and `AnyObject` are written without `any`.
    fn is_bare_existential(&self, name: Symbol) -> bool {
        (name == "Any" || name == "AnyObject")
            && self.name(name).meaning.declaration().is_none_or(|decl| decl.kind != DeclKind::Protocol)
    }

    fn existential(&self, constraint: Ty) -> Ty {
        let is_bare = constraint.as_plain_name().is_some_and(|name| self.is_bare_existential(name));
        if is_bare { constraint } else { TyKind::Existential(constraint).intern() }
    }
}

/// The canonical type `resolved` of a Swift function's parameter, with what it needs in that place to mean `written`.
fn as_parameter(written: Ty, resolved: Ty, scope: &Substitution) -> Ty {
    match (*written.kind(), *resolved.kind()) {
        // `(Int...) -> ()` is not `([Int]) -> ()`.
        (TyKind::Sugar(Sugar::Variadic, _), TyKind::Named { args, .. }) => {
            TyKind::Sugar(Sugar::Variadic, args).intern()
        }
        (TyKind::Attributed(_, written), TyKind::Attributed(attr, resolved))
            if attr.kind() != TypeAttrKind::InoutSpecifier =>
        {
            TyKind::Attributed(attr, as_parameter(written, resolved, scope)).intern()
        }
        // A generic argument may always escape, and a parameter has to say so.
        _ if scope.binds_root_of(written) => with_escaping(resolved),
        _ => resolved,
    }
}

fn with_escaping(ty: Ty) -> Ty {
    let Some(function) = ty.as_function().filter(|function| !function.is_lowered()) else { return ty };
    let mut attrs = function.attrs.with(TypeAttrKind::Escaping).to_vec();
    attrs.sort_by_key(|attr| attr.kind());
    FunctionType { attrs: List::new(&attrs), ..*function }.intern()
}

/// Only a parameter is marked `@escaping`. Anywhere else that goes without saying.
pub(crate) fn without_escaping(ty: Ty) -> Ty {
    let Some(function) = ty.as_function() else { return ty };
    FunctionType { attrs: function.attrs.without(|kind| kind == TypeAttrKind::Escaping), ..*function }.intern()
}

fn as_constraint(ty: Ty) -> Ty {
    match *ty.kind() {
        TyKind::Existential(constraint) => constraint,
        _ => ty,
    }
}

/// `each U`, for a pack that is just `Pack{repeat each U}`. Packs of other shapes are not expanded.
fn forwarded_pack(pack: Ty) -> Option<Ty> {
    match *pack.kind() {
        TyKind::Pack(elements) if elements.len() == 1 => forwarded_pack(elements[0]),
        TyKind::Expansion(pattern) if pattern.contains(Contents::PACK) => Some(pattern),
        _ => None,
    }
}

pub(crate) fn parent_of(ty: Ty) -> Option<Ty> {
    match *ty.kind() {
        TyKind::Named { parent, .. } => parent,
        _ => None,
    }
}

/// Hand-written SIL may spell out `@convention(thick)`, and may put the error before the results.
fn in_usual_form(mut function: FunctionType) -> FunctionType {
    if function.attrs.find(TypeAttrKind::OtherConvention).is_some_and(|attr| attr.argument() == "thick") {
        function.attrs = function.attrs.without(|kind| kind == TypeAttrKind::OtherConvention);
        if !function.is_lowered() {
            function.attrs = function.attrs.with(TypeAttrKind::CalleeUnowned);
        }
    }
    if let Some(error) = function.error().filter(|error| function.results.last() != Some(error)) {
        function.results = function.results.into_iter().filter(|result| !result.is_error()).chain([error]).collect();
    }
    function
}
