//! Whether a type is trivial, loadable or address-only, and whether it can be copied.

use resil_ir::decl::DeclKind;
use resil_ir::{Symbol, Ty, TyKind, TypeAttrKind};

use crate::conformance::all;
use crate::{Provenance, TypeDecl, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    trivial: Option<bool>,
    loadable: Option<bool>,
}

const TRIVIAL: Layout = Layout { trivial: Some(true), loadable: Some(true) };
const REFERENCE: Layout = Layout { trivial: Some(false), loadable: Some(true) };
const OPAQUE: Layout = Layout { trivial: Some(false), loadable: Some(false) };
const UNKNOWN: Layout = Layout { trivial: None, loadable: None };

impl Layout {
    fn and(self, other: Layout) -> Layout {
        Layout { trivial: all([self.trivial, other.trivial]), loadable: all([self.loadable, other.loadable]) }
    }
}

impl Types<'_> {
    /// Whether a value of this canonical SIL type needs no copying or destroying. For an address, that of its pointee.
    pub fn is_trivial(&self, ty: Ty) -> Option<bool> {
        self.layout(ty.object()).trivial
    }

    /// Whether a value of this canonical SIL type must stay in memory.
    pub fn is_address_only(&self, ty: Ty) -> Option<bool> {
        self.layout(ty.object()).loadable.map(|loadable| !loadable)
    }

    /// Whether `copy_value` may be used on this canonical type.
    pub fn is_copyable(&self, ty: Ty) -> Option<bool> {
        let ty = ty.object();
        match *ty.kind() {
            TyKind::Attributed(attr, _) if attr.kind() == TypeAttrKind::MoveOnly => Some(false),
            TyKind::Tuple(elements) => all(elements.iter().map(|element| self.is_copyable(element.ty))),
            _ if self.is_dependent(ty) || matches!(ty.kind(), TyKind::Existential(_)) => {
                Some(!self.bounds(ty).suppressed.contains(&Symbol::new("Copyable")))
            }
            TyKind::Named { name, .. } if name == "Any" || name == "AnyObject" => Some(true),
            TyKind::Named { .. } => {
                self.shared(|it| &it.copyable, ty, || self.step(|| self.keeps(ty, self.declaration(ty)?, "Copyable")))
            }
            _ => Some(true),
        }
    }

    /// Whether a value of this canonical type can outlive the values that it was made from.
    pub fn is_escapable(&self, ty: Ty) -> Option<bool> {
        let ty = ty.object();
        match *ty.kind() {
            _ if ty.optional_payload().is_some() => self.is_escapable(ty.optional_payload()?),
            TyKind::Tuple(elements) => all(elements.iter().map(|element| self.is_escapable(element.ty))),
            TyKind::Function(function) => Some(!function.attrs.has(TypeAttrKind::NoEscape)),
            _ if self.is_dependent(ty) => Some(!self.bounds(ty).suppressed.contains(&Symbol::new("Escapable"))),
            TyKind::Named { name, .. } if name != "Any" && name != "AnyObject" => {
                self.keeps(ty, self.declaration(ty)?, "Escapable")
            }
            _ => Some(true),
        }
    }

    /// Whether a nominal type has one of the two protocols that `~` can lift.
    fn keeps(&self, ty: Ty, decl: &TypeDecl, protocol: &str) -> Option<bool> {
        let lifts = |inherited: Ty| {
            let members = match inherited.kind() {
                TyKind::Composition(members) => members.as_slice(),
                _ => std::slice::from_ref(&inherited),
            };
            members
                .iter()
                .any(|it| matches!(it.kind(), TyKind::Inverse(lifted) if lifted.spelling().ends_with(protocol)))
        };
        let is_move_only = protocol == "Copyable" && decl.modifiers.has("@_moveOnly");
        if !is_move_only && !decl.inherits.iter().any(|it| lifts(it.ty)) {
            return Some(true);
        }
        match self.inheritances_to(ty, self.standard(protocol, &[])).first() {
            // The conformance depends on the generic arguments, and so do the fields, which decide the layout.
            Some(_) if protocol == "Escapable" => Some(true),
            Some(_) => all(self.scope_of(ty)?.bindings.iter().map(|&(_, argument)| self.is_copyable(argument))),
            None => Some(false),
        }
    }

    fn layout(&self, ty: Ty) -> Layout {
        let compute = || self.step(|| self.compute_layout(ty)).unwrap_or(UNKNOWN);
        self.memoized(&self.layouts, ty, || UNKNOWN, || self.shared(|it| &it.layouts, ty, compute))
    }

    fn layout_of_all(&self, parts: impl IntoIterator<Item = Option<Ty>>) -> Layout {
        parts.into_iter().fold(TRIVIAL, |whole, part| whole.and(part.map_or(UNKNOWN, |part| self.layout(part))))
    }

    fn compute_layout(&self, ty: Ty) -> Option<Layout> {
        if let Some(payload) = ty.optional_payload() {
            return Some(self.layout(payload));
        }
        Some(match *ty.kind() {
            _ if self.is_dependent(ty) => {
                let bounds = self.bounds(ty);
                match () {
                    () if bounds.is_class => REFERENCE,
                    () if bounds.has(self.standard("BitwiseCopyable", &[])) => Layout { trivial: Some(true), ..OPAQUE },
                    () if bounds.unknown.is_empty() => OPAQUE,
                    () => UNKNOWN,
                }
            }
            TyKind::Builtin { name, args } => match name.as_str() {
                "NativeObject" | "BridgeObject" | "AnyObject" | "UnknownObject" | "ImplicitActor" => REFERENCE,
                "UnsafeValueBuffer" | "DefaultActorStorage" | "NonDefaultDistributedActorStorage" => OPAQUE,
                "FixedArray" => match *args {
                    [count, element] if self.is_dependent(count) => {
                        Layout { loadable: Some(false), ..self.layout(element) }
                    }
                    [_, element] => Layout { loadable: None, ..self.layout(element) },
                    _ => UNKNOWN,
                },
                _ => TRIVIAL,
            },
            TyKind::Tuple(elements) => self.layout_of_all(elements.iter().map(|element| Some(element.ty))),
            TyKind::Function(function) if function.is_thin() => TRIVIAL,
            TyKind::Function(_) | TyKind::Box { .. } => REFERENCE,
            TyKind::Metatype { .. } | TyKind::ExistentialMetatype { .. } => TRIVIAL,
            TyKind::Existential(constraint) if self.is_standard(constraint, "Error") => REFERENCE,
            TyKind::Named { parent: None, name, .. } if name == "AnyObject" => REFERENCE,
            TyKind::Named { parent: None, name, .. } if name == "Any" => OPAQUE,
            TyKind::Existential(_) => {
                if self.is_class_bound(ty)? {
                    REFERENCE
                } else {
                    OPAQUE
                }
            }
            TyKind::Pack(_) | TyKind::Expansion(_) => Layout { trivial: None, ..OPAQUE },
            TyKind::Attributed(attr, inner) => match attr.kind() {
                TypeAttrKind::Unmanaged => TRIVIAL,
                TypeAttrKind::Weak | TypeAttrKind::BlockStorage => OPAQUE,
                TypeAttrKind::DynamicSelf => REFERENCE,
                TypeAttrKind::UnownedStorage => Layout { loadable: None, ..REFERENCE },
                TypeAttrKind::MoveOnly => Layout { trivial: Some(false), ..self.layout(inner) },
                _ => UNKNOWN,
            },
            TyKind::Named { .. } => self.nominal_layout(ty, self.declaration(ty)?)?,
            _ => UNKNOWN,
        })
    }

    /// Whether the type of a field or payload could also be another module's. A pass must not bet on the likelier one.
    fn stores_namesake(&self, decl: &TypeDecl) -> bool {
        let mut parts = decl.fields().filter_map(|it| it.ty).chain(decl.cases.iter().filter_map(|it| it.payload));
        parts.any(|written| self.may_hide_namesake(written, decl.home))
    }

    /// SIL does not say whether its module was built for library evolution, which hides layouts from other modules, and
    /// from the bodies that they may copy.
    fn may_be_resilient(&self, decl: &TypeDecl) -> bool {
        let is_copied = self.function.is_some_and(|function| function.header.is_serialized());
        !decl.is_frozen() && (is_copied || decl.provenance == Provenance::Imported && decl.is_visible_outside())
    }

    fn nominal_layout(&self, ty: Ty, decl: &TypeDecl) -> Option<Layout> {
        let parts = match decl.kind {
            DeclKind::Class | DeclKind::Actor => return Some(REFERENCE),
            _ if decl.provenance == Provenance::Listed => return None,
            _ if decl.is_resilient() => {
                return Some(Layout { trivial: self.conforms(ty, self.standard("BitwiseCopyable", &[])), ..OPAQUE });
            }
            _ if decl.modifiers.has("@_rawLayout") => return Some(OPAQUE),
            _ if self.stores_namesake(decl) => return None,
            DeclKind::Struct => self.layout_of_all(self.fields(ty)?),
            DeclKind::Enum if decl.modifiers.has("indirect") => REFERENCE,
            DeclKind::Enum if decl.is_complete => {
                let with_payload = decl.cases.iter().filter(|case| case.payload.is_some());
                let of_case = |case: &crate::Case| match case.is_indirect {
                    true => REFERENCE,
                    false => self.layout_of_all([self.payload_named(ty, case.name)]),
                };
                with_payload.map(of_case).fold(TRIVIAL, Layout::and)
            }
            _ => return None,
        };
        let trivial = all([parts.trivial, self.keeps(ty, decl, "Copyable"), self.keeps(ty, decl, "Escapable")]);
        // The compiler keeps a `@sensitive` value in memory only if a feature is on, which the text does not say.
        let is_special = decl.modifiers.has("@sensitive") || self.may_be_resilient(decl);
        Some(Layout { trivial, loadable: parts.loadable.filter(|_| !is_special) })
    }
}
