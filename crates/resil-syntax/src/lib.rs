//! Reads and prints SIL, and the Swift declarations in it, one top-level item at a time.
//!
//! Parsing never fails: it gives a result and errors. This crate is internal to resil.

pub mod code;
mod parse;
pub mod pass_log;
mod pattern;
mod print;
mod source_map;
pub mod split;
pub mod swift_source;
pub mod tokens;

use std::sync::Arc;

pub use parse::{parse_declarations, parse_header, parse_item, parse_type};
pub use print::{NewScopes, Sources, TypeOf, print_function, print_leading_comments, print_optimized, print_verbatim};
use resil_ir::Function;
use resil_ir::decl::Decl;
use resil_ir::tables::{
    CoverageMap, DefaultOverrideTable, DefaultWitnessTable, DifferentiabilityWitness, Global, MoveOnlyDeinit, Property,
    Scope, Stage, VTable, WitnessTable,
};
pub use source_map::{DebugInfo, SourceMap};
pub use text_size::TextRange;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsedItem {
    pub item: Item,
    pub source_map: SourceMap,
    pub errors: Vec<SyntaxError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Function(Arc<Function>),
    Stage(Stage),
    Declarations(Vec<Decl>),
    Global(Box<Global>),
    VTable(VTable),
    WitnessTable(WitnessTable),
    DefaultWitnessTable(DefaultWitnessTable),
    DefaultOverrideTable(DefaultOverrideTable),
    DifferentiabilityWitness(DifferentiabilityWitness),
    Property(Property),
    MoveOnlyDeinit(MoveOnlyDeinit),
    CoverageMap(CoverageMap),
    Scopes(Vec<Scope>),
    /// Only comments, or an item too broken to say what it is.
    Empty,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub is_warning: bool,
    pub code: &'static str,
    pub message: String,
    /// Relative to the item's text.
    pub range: TextRange,
}
