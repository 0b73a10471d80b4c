//! The top-level SIL items other than functions.

use crate::attr::Attr;
use crate::body::Body;
use crate::function::Linkage;
use crate::inst::{KeyPathComponent, Member};
use crate::intern::{List, Symbol};
use crate::ty::{Generics, Ty};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stage {
    #[default]
    Raw,
    Canonical,
    Lowered,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub name: Symbol,
    pub linkage: Option<Linkage>,
    pub attrs: List<Attr>,
    pub ty: Ty,
    /// A static initializer: one block without a terminator, whose last instruction is the value.
    pub initializer: Option<Body>,
}

/// One method of a vtable or witness table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodEntry {
    pub member: Member,
    pub member_type: Option<Ty>,
    /// `None` for an entry that dead-function elimination emptied.
    pub function: Option<Symbol>,
    pub attrs: List<Attr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VTable {
    pub class: Ty,
    pub attrs: List<Attr>,
    pub entries: Vec<MethodEntry>,
}

/// `<T> Array<T>: Collection module Swift`, or a conformance derived from one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conformance {
    Normal {
        generics: Generics,
        ty: Ty,
        protocol: Ty,
        module: Symbol,
    },
    Specialized {
        ty: Ty,
        substitutions: List<Ty>,
        base: Box<Conformance>,
    },
    Inherited {
        ty: Ty,
        base: Box<Conformance>,
    },
    /// It follows from a generic requirement.
    Dependent(Option<Ty>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WitnessEntry {
    Method(MethodEntry),
    AssociatedType { name: Symbol, ty: Ty },
    BaseProtocol { protocol: Ty, conformance: Conformance },
    AssociatedConformance { subject: Ty, protocol: Ty, conformance: Conformance },
    ConditionalConformance { subject: Ty, protocol: Ty, conformance: Conformance },
    NoDefault,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WitnessTable {
    pub linkage: Option<Linkage>,
    pub attrs: List<Attr>,
    pub conformance: Conformance,
    /// `None` if the table is only declared.
    pub entries: Option<Vec<WitnessEntry>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefaultWitnessTable {
    pub linkage: Option<Linkage>,
    pub protocol: Ty,
    pub entries: Vec<WitnessEntry>,
}

/// `sil_default_override_table`: for each new method, the old one that it replaces and the default that bridges them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefaultOverrideTable {
    pub class: Ty,
    pub entries: Vec<(Member, MethodEntry)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DifferentiabilityWitness {
    pub linkage: Option<Linkage>,
    /// The kind, the parameter and result indices, and `[serialized]`.
    pub attrs: List<Attr>,
    pub generics: Generics,
    pub original: Symbol,
    pub original_type: Ty,
    pub jvp: Option<(Symbol, Ty)>,
    pub vjp: Option<(Symbol, Ty)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub attrs: List<Attr>,
    pub member: Member,
    pub generics: Generics,
    pub component: KeyPathComponent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MoveOnlyDeinit {
    pub attrs: List<Attr>,
    pub ty: Ty,
    pub function: Symbol,
}

/// `sil_coverage_map`: the source regions of one function, each with its counter expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoverageMap {
    pub file: Symbol,
    pub function: Symbol,
    pub regions: Vec<Symbol>,
}

/// A position in Swift source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loc {
    /// The path, with its escapes as written.
    pub file: Symbol,
    pub line: u32,
    pub column: u32,
    /// The `*` that marks code which the compiler made up.
    pub generated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    pub id: u32,
    pub loc: Option<Loc>,
    pub parent: ScopeParent,
    pub inlined_at: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeParent {
    Scope(u32),
    Function(Symbol, Ty),
}
