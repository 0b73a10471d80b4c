//! Interned types, both lowered (`$*Optional<T>`) and formal (`[Int]?`), as they were written.
//!
//! A name is not resolved here: `T`, `Int` and `Self.Element` are all [`TyKind::Named`].

mod display;
mod fold;
mod function;
mod generics;

use std::sync::OnceLock;

pub use display::TypeWriter;
pub use function::{Convention, FunctionType, Param, Throws};
pub use generics::{GenericLevel, GenericParam, Generics, ParamKind, Relation, Requirement};

use crate::attr::{TypeAttr, TypeAttrKind};
use crate::intern::{Interned, List, Symbol, intern, pooled};

/// How deep a type may nest. It bounds every recursion over types.
pub const MAX_DEPTH: usize = 256;

/// An opened existential or pack, numbered within its function. Its UUID is in the source map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Archetype(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TyKind {
    /// `*T`, only ever outermost.
    Address(Ty),
    /// A nominal type, alias, generic parameter, associated type or module.
    Named {
        parent: Option<Ty>,
        name: Symbol,
        args: List<Ty>,
    },
    Builtin {
        name: Symbol,
        args: List<Ty>,
    },
    Tuple(List<TupleElement>),
    Function(Interned<FunctionType>),
    /// `@thick T.Type`
    Metatype {
        repr: Option<TypeAttr>,
        instance: Ty,
    },
    /// `@thick any P.Type`
    ExistentialMetatype {
        repr: Option<TypeAttr>,
        constraint: Ty,
    },
    /// `any P`
    Existential(Ty),
    /// `P & Q`
    Composition(List<Ty>),
    /// `~Copyable`
    Inverse(Ty),
    /// `<τ_0_0> { var τ_0_0 } <Int>`
    Box {
        generics: Generics,
        fields: List<BoxField>,
        args: List<Ty>,
    },
    /// `Pack{Int, repeat each T}`
    Pack(List<Ty>),
    /// `repeat T`
    Expansion(Ty),
    /// `each T`
    Each(Ty),
    /// `@opened("UUID", any P) Self`
    Opened {
        id: Archetype,
        existential: Ty,
        name: Symbol,
    },
    /// `@pack_element("UUID") each T`
    PackElement {
        id: Archetype,
        pack: Ty,
    },
    /// `@sil_weak T`, `inout T`, `some P`, or an attribute that resil does not know.
    Attributed(TypeAttr, Ty),
    /// A value generic argument, or a layout's size.
    Integer(i64),
    /// A shorthand, with its one or two arguments.
    Sugar(Sugar, List<Ty>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sugar {
    Optional,
    Unwrapped,
    Array,
    Dictionary,
    /// `[3 of Int]`
    InlineArray,
    Variadic,
    Parens,
    /// `P.Protocol`
    ProtocolMetatype,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TupleElement {
    pub label: Option<Symbol>,
    pub ty: Ty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BoxField {
    pub mutable: bool,
    pub ty: Ty,
}

bitflags::bitflags! {
    /// What a type contains, at any depth.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Contents: u8 {
        const LOCAL_ARCHETYPE = 1;
        const DYNAMIC_SELF = 1 << 1;
        const OPAQUE_RESULT = 1 << 2;
        const PACK = 1 << 3;
        const FUNCTION = 1 << 4;
    }
}

struct Node {
    kind: TyKind,
    contents: Contents,
    depth: u16,
    size: u32,
    spelling: OnceLock<Box<str>>,
}

pooled!(Node, Box<[Ty]>, Box<[TupleElement]>, Box<[BoxField]>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(Interned<Node>);

impl Node {
    fn new(kind: TyKind) -> Node {
        let mut contents = match kind {
            TyKind::Opened { .. } => Contents::LOCAL_ARCHETYPE,
            TyKind::PackElement { .. } => Contents::LOCAL_ARCHETYPE | Contents::PACK,
            TyKind::Pack(_) | TyKind::Expansion(_) | TyKind::Each(_) => Contents::PACK,
            TyKind::Function(_) => Contents::FUNCTION,
            TyKind::Attributed(attr, _) if attr.kind() == TypeAttrKind::DynamicSelf => Contents::DYNAMIC_SELF,
            TyKind::Attributed(attr, _) if attr.kind() == TypeAttrKind::OpaqueResult => Contents::OPAQUE_RESULT,
            _ => Contents::empty(),
        };
        let (mut depth, mut size) = (0, 1u32);
        kind.for_each_child(&mut |child| {
            contents |= child.0.contents;
            depth = child.0.depth.max(depth);
            size = size.saturating_add(child.0.size);
        });
        Node { kind, contents, depth: depth.saturating_add(1), size, spelling: OnceLock::new() }
    }
}

impl TyKind {
    pub fn intern(self) -> Ty {
        Ty(Interned(intern(self, |node: &Node, kind| node.kind == *kind, Node::new)))
    }
}

impl Ty {
    pub fn named(name: &str, args: &[Ty]) -> Ty {
        TyKind::Named { parent: None, name: Symbol::new(name), args: List::new(args) }.intern()
    }

    pub fn builtin(name: &str) -> Ty {
        TyKind::Builtin { name: Symbol::new(name), args: List::EMPTY }.intern()
    }

    pub fn unit() -> Ty {
        TyKind::Tuple(List::EMPTY).intern()
    }

    /// The unlabelled tuple of `elements`; one element stands for itself.
    pub fn tuple(elements: &[Ty]) -> Ty {
        match elements {
            [only] if !matches!(only.kind(), TyKind::Expansion(_)) => *only,
            _ => TyKind::Tuple(elements.iter().map(|&ty| TupleElement { label: None, ty }).collect()).intern(),
        }
    }

    pub fn optional(self) -> Ty {
        Ty::named("Optional", &[self])
    }

    pub fn member(self, name: Symbol) -> Ty {
        TyKind::Named { parent: Some(self), name, args: List::EMPTY }.intern()
    }

    pub fn kind(self) -> &'static TyKind {
        &self.0.get().kind
    }

    pub fn contains(self, contents: Contents) -> bool {
        self.0.contents.intersects(contents)
    }

    pub fn depth(self) -> usize {
        self.0.depth.into()
    }

    /// The number of nodes in the type as written out.
    pub fn size(self) -> usize {
        self.0.size as usize
    }

    pub fn is_address(self) -> bool {
        matches!(self.kind(), TyKind::Address(_))
    }

    pub fn address(self) -> Ty {
        if self.is_address() { self } else { TyKind::Address(self).intern() }
    }

    pub fn object(self) -> Ty {
        match *self.kind() {
            TyKind::Address(object) => object,
            _ => self,
        }
    }

    /// This type as an address if `model` is one.
    pub fn in_category_of(self, model: Ty) -> Ty {
        if model.is_address() { self.address() } else { self }
    }

    /// The name, if the type is nothing but a name.
    pub fn as_plain_name(self) -> Option<Symbol> {
        match *self.kind() {
            TyKind::Named { parent: None, name, args } if args.is_empty() => Some(name),
            _ => None,
        }
    }

    pub fn as_function(self) -> Option<&'static FunctionType> {
        match *self.kind() {
            TyKind::Function(function) => Some(function.get()),
            TyKind::Sugar(Sugar::Parens, inner) => inner[0].as_function(),
            _ => None,
        }
    }

    pub fn as_tuple(self) -> Option<&'static [TupleElement]> {
        match self.kind() {
            TyKind::Tuple(elements) => Some(elements.as_slice()),
            _ => None,
        }
    }

    pub fn optional_payload(self) -> Option<Ty> {
        match *self.kind() {
            TyKind::Named { parent: None, name, args } if name == "Optional" => args.first().copied(),
            TyKind::Sugar(Sugar::Optional | Sugar::Unwrapped, args) => Some(args[0]),
            _ => None,
        }
    }

    /// What a type wrapped in the attribute `kind` wraps.
    pub fn under(self, kind: TypeAttrKind) -> Option<Ty> {
        match *self.kind() {
            TyKind::Attributed(attr, inner) if attr.kind() == kind => Some(inner),
            _ => None,
        }
    }

    /// The dotted name of a nominal type, without generic arguments or backticks: `Dictionary.Index`.
    pub fn path(self) -> Option<Symbol> {
        match *self.kind() {
            TyKind::Named { parent: None, name, .. } if !name.starts_with('`') => Some(name),
            TyKind::Named { parent: None, name, .. } => Some(Symbol::new(name.trim_matches('`'))),
            TyKind::Named { parent: Some(parent), name, .. } => {
                Some(Symbol::new(&format!("{}.{}", parent.path()?, name.trim_matches('`'))))
            }
            _ => None,
        }
    }

    /// Calls `visit` with each opened archetype that the type mentions.
    pub fn for_each_archetype(self, visit: &mut dyn FnMut(Archetype)) {
        if self.contains(Contents::LOCAL_ARCHETYPE) {
            if let TyKind::Opened { id, .. } | TyKind::PackElement { id, .. } = *self.kind() {
                visit(id);
            }
            self.kind().for_each_child(&mut |child| child.for_each_archetype(visit));
        }
    }
}
