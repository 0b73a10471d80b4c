//! A `sil` item: its header, and its body if it has one.

use crate::attr::{Attr, AttrKind, TypeAttrKind};
use crate::body::Body;
use crate::intern::{List, Symbol, pooled};
use crate::ty::{FunctionType, Ty};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub header: Header,
    pub body: Option<Body>,
    /// Whether a line of it could not be read. Such a function is still analysed, but never rewritten.
    pub has_errors: bool,
}

/// All that a caller may know about a function without reading its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Header {
    pub name: Symbol,
    pub linkage: Option<Linkage>,
    pub attrs: List<Attr>,
    pub ty: Ty,
    pub effects: List<EffectsLine>,
    /// From the `// Isolation:` comment, or from the `[isolation "..."]` of hand-written SIL.
    pub isolation: Option<Isolation>,
    /// How often a profile saw it called.
    pub entry_count: Option<u64>,
    pub has_body: bool,
    /// Whether a call is known to have no effect if it returns. Effects lines cannot say so, since they count what is
    /// read for the message of a fatal error. It is not printed.
    pub is_pure: bool,
}

impl Header {
    /// A public function that has no body, and of which nothing else is known.
    pub fn declaration(name: Symbol, ty: Ty) -> Header {
        let (attrs, effects) = (List::EMPTY, List::EMPTY);
        Header {
            name,
            linkage: None,
            attrs,
            ty,
            effects,
            isolation: None,
            entry_count: None,
            has_body: false,
            is_pure: false,
        }
    }

    /// For the same function with its body elsewhere, which takes an external linkage.
    #[must_use]
    pub fn without_body(self) -> Header {
        let linkage = match self.linkage {
            Some(Linkage::Hidden | Linkage::HiddenExternal | Linkage::Private) => Some(Linkage::HiddenExternal),
            Some(Linkage::Package | Linkage::PackageExternal) => Some(Linkage::PackageExternal),
            // A serialized caller may name any of the rest, so they become public.
            _ => None,
        };
        let needs_body = |kind| matches!(kind, AttrKind::Ossa | AttrKind::Serialized | AttrKind::SerializedForPackage);
        Header { linkage, attrs: self.attrs.without(needs_body), has_body: false, ..self }
    }

    pub fn is_ossa(&self) -> bool {
        self.attrs.has(AttrKind::Ossa)
    }

    /// Whether other modules may copy its body.
    pub fn is_serialized(&self) -> bool {
        self.attrs.has(AttrKind::Serialized) || self.attrs.has(AttrKind::SerializedForPackage)
    }

    /// The type that a `function_ref` states. A header that has no convention is thin, but a reference has to say so.
    pub fn reference_type(&self) -> Ty {
        match self.function_type() {
            Some(ty) if !ty.is_lowered() => {
                FunctionType { attrs: ty.attrs.with(TypeAttrKind::ThinFunction), ..*ty }.intern()
            }
            _ => self.ty,
        }
    }

    /// Whether it is `[readnone]`, `[readonly]` or `[releasenone]`.
    pub fn has_effects_attribute(&self) -> bool {
        [AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::ReleaseNone].iter().any(|&kind| self.attrs.has(kind))
    }

    pub fn function_type(&self) -> Option<&'static FunctionType> {
        self.ty.as_function()
    }

    /// The names in its `[_semantics "..."]` attributes.
    pub fn semantics(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.attrs.into_iter().filter(|attr| attr.kind() == AttrKind::Semantics).map(Attr::argument)
    }
}

macro_rules! linkages {
    ($($variant:ident $keyword:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Linkage {
            $($variant,)+
        }

        impl Linkage {
            pub fn from_keyword(word: &str) -> Option<Linkage> {
                match word { $($keyword => Some(Linkage::$variant),)+ _ => None }
            }

            pub fn keyword(self) -> &'static str {
                match self { $(Linkage::$variant => $keyword,)+ }
            }
        }
    };
}

linkages! {
    Public "public", NonAbi "non_abi", Package "package", PackageNonAbi "package_non_abi", Hidden "hidden",
    Shared "shared", Private "private", PublicExternal "public_external", PackageExternal "package_external",
    HiddenExternal "hidden_external",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isolation {
    Unspecified,
    Nonisolated,
    NonisolatedUnsafe,
    /// Isolated to the actor in the parameter of this name.
    ActorInstance(Option<Symbol>),
    GlobalActor(Symbol),
    /// Isolated to a global actor that the text does not name.
    SomeGlobalActor,
    CallerInheriting,
    /// That of an `@isolated(any)` function, which is known only at run time.
    Erased,
    /// A kind that resil does not know.
    Unknown,
}

impl Isolation {
    /// Reads what follows `// Isolation:`, or the argument of an attribute.
    pub fn new(text: &str) -> Isolation {
        if let Some(actor) = text.strip_prefix("global_actor. type:").or(text.strip_prefix("global_actor(")) {
            return match actor.trim().trim_end_matches(')') {
                "" | "<null>" => Isolation::SomeGlobalActor,
                // A module selector only says where the name is declared.
                actor => Isolation::GlobalActor(Symbol::new(actor.split_once("::").map_or(actor, |(_, name)| name))),
            };
        }
        if let Some(name) = text.strip_prefix("actor_instance. name:") {
            return Isolation::ActorInstance(Some(Symbol::new(name.trim().trim_matches('\''))));
        }
        match text {
            "unspecified" => Isolation::Unspecified,
            "nonisolated" | "@concurrent" => Isolation::Nonisolated,
            "nonisolated_unsafe" | "nonisolated(unsafe)" => Isolation::NonisolatedUnsafe,
            "caller_isolation_inheriting" | "nonisolated(nonsending)" => Isolation::CallerInheriting,
            "actor_instance" => Isolation::ActorInstance(None),
            "global_actor" | "global_actor_unsafe" => Isolation::SomeGlobalActor,
            "erased" | "@isolated(any)" => Isolation::Erased,
            _ => Isolation::Unknown,
        }
    }

    /// What an `[isolation "..."]`, `[caller_isolation=...]` or `[callee_isolation=...]` states.
    pub fn of_attribute(attr: Attr) -> Option<Isolation> {
        if !matches!(attr.kind(), AttrKind::Isolation | AttrKind::CallerIsolation | AttrKind::CalleeIsolation) {
            return None;
        }
        let (_, argument) = attr.text().split_once([' ', '=']).unwrap_or_default();
        Some(Isolation::new(argument.trim_matches([' ', '=', '"'])))
    }
}

/// `[%0: noescape **, read v**]` or `[global: read,write]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EffectsLine {
    /// The argument's position, or `None` for the global line.
    pub argument: Option<u32>,
    pub effects: List<StatedEffect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StatedEffect {
    pub kind: EffectKind,
    /// The whole entry, with its projection path.
    pub text: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EffectKind {
    Read,
    Write,
    Copy,
    Destroy,
    Allocate,
    DeinitBarrier,
    /// `escape` and `noescape`, which say nothing about side effects.
    Escaping,
    Other,
}

pooled!(Box<[EffectsLine]>, Box<[StatedEffect]>);

impl StatedEffect {
    pub fn new(text: &str) -> StatedEffect {
        let kind = match text.split([' ', '!']).next() {
            Some("read") => EffectKind::Read,
            Some("write") => EffectKind::Write,
            Some("copy") => EffectKind::Copy,
            Some("destroy") => EffectKind::Destroy,
            Some("allocate") => EffectKind::Allocate,
            Some("deinit_barrier") => EffectKind::DeinitBarrier,
            Some("escape" | "noescape") => EffectKind::Escaping,
            _ => EffectKind::Other,
        };
        StatedEffect { kind, text: Symbol::new(text) }
    }

    /// The part of an argument that it is about: `s0.v**` in `read s0.v**`.
    pub fn path(self) -> &'static str {
        self.text.as_str().split_once(' ').map_or("", |(_, path)| path)
    }

    /// Whether its path has only struct, tuple and enum projections, and so follows no reference.
    pub fn stays_in_value(self) -> bool {
        let is_in_value = |step: &str| step == "v**" || step.trim_start_matches(['s', 'e']).parse::<u32>().is_ok();
        self.path().split_terminator('.').all(is_in_value)
    }
}
