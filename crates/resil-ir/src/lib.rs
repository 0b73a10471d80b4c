//! SIL as data: interned types, the instruction table, bodies, and an editor for them.
//!
//! Nothing here holds a position or a value's name, so two functions that mean the same compare equal.
//! This crate is internal to resil; `resil-ide` is the API to build on.

mod attr;
mod body;
mod build;
mod builtin;
mod compact;
pub mod decl;
mod editor;
mod function;
mod inst;
mod intern;
pub mod opcode;
mod position;
pub mod tables;
pub mod ty;
mod uses;
pub mod view;

pub use attr::{Attr, AttrKind, TypeAttr, TypeAttrKind};
pub use body::{Block, BlockId, Body, InstId, Value, ValueDef};
pub use build::Builder;
pub use builtin::{Builtin, BuiltinEffects, BuiltinOp, BuiltinShape, BuiltinSignature, BuiltinType};
pub use editor::{Edge, Editor, Place};
pub use function::{EffectKind, EffectsLine, Function, Header, Isolation, Linkage, StatedEffect};
pub use inst::{
    Imm, Inst, KeyPath, KeyPathComponent, KeyPathField, KeyPathIndex, Member, Operand, Operands, Ownership, Target,
    Variable,
};
pub use intern::{Interned, List, Symbol, stable_hash};
pub use opcode::{Opcode, Traits};
pub use position::{FrameShift, InlinedCall, Lineage, Position};
pub use ty::{Archetype, Convention, FunctionType, Generics, Param, Ty, TyKind};
pub use uses::{LazyUses, Uses};
pub use view::{LoadQualifier, StoreQualifier};
