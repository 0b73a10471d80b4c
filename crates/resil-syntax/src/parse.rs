//! The parser's entry points, and the state that its parts share.

mod body;
mod cursor;
mod declarations;
mod header;
mod immediates;
mod instruction;
mod isolation;
mod key_path;
mod memo;
mod names;
mod stray;
mod tables;
mod types;

use std::cell::RefCell;
use std::sync::Arc;

use resil_ir::decl::Decl;
use resil_ir::{Archetype, Header, Symbol, Ty};
use rustc_hash::{FxHashMap, FxHashSet};
use text_size::TextRange;

use crate::{Item, ParsedItem, SourceMap, SyntaxError};

/// Boxed to keep the success path small.
type Parsed<T> = Result<T, Box<SyntaxError>>;

/// A cursor over one item. Between calls it rests on the start of a token.
struct Parser<'a> {
    text: &'a str,
    position: usize,
    previous_end: usize,
    /// Whether a line ends between the previous token and this one.
    on_new_line: bool,
    type_depth: usize,
    /// Whether the item has a `"` at all. Most have none, and their memo keys need no search for one.
    has_quotes: bool,
    archetypes: FxHashMap<&'a str, Archetype>,
    /// The generic parameters so far whose names are raw identifiers.
    raw_parameters: Vec<Symbol>,
    source_map: SourceMap,
    errors: Vec<SyntaxError>,
    /// Where brackets open that are known never to close.
    unclosed: RefCell<FxHashSet<usize>>,
}

/// Parses one piece of a file, as the splitter cuts it.
pub fn parse_item(text: &str) -> ParsedItem {
    if let Some(error) = stray::lone_carriage_return(text) {
        return ParsedItem { item: Item::Empty, source_map: SourceMap::default(), errors: vec![error] };
    }
    let mut parser = Parser::new(text);
    let item = parser.item().unwrap_or_else(|error| {
        parser.errors.push(*error);
        Item::Empty
    });
    if parser.errors.iter().all(|error| error.is_warning) && !parser.at_end() {
        let error = parser.headless_body().unwrap_or_else(|| parser.found_instead("the end of the item"));
        parser.errors.push(*error);
    }
    parser.errors.sort_by_key(|error| error.range.start());
    ParsedItem { item, source_map: parser.source_map, errors: parser.errors }
}

/// The header of a function item, without reading its body.
pub fn parse_header(text: &str) -> Option<Header> {
    Parser::new(text).header().ok().map(|(header, _)| header)
}

/// A type on its own, with or without the `$`.
pub fn parse_type(text: &str) -> Option<Ty> {
    let mut parser = Parser::new(text);
    parser.eat(b'$');
    parser.address_or_object().ok().filter(|_| parser.at_end())
}

/// Swift declarations, as in a `.swiftinterface` file. What cannot be read is skipped.
pub fn parse_declarations(text: &str) -> Vec<Decl> {
    Parser::new(text).declarations()
}

impl Parser<'_> {
    fn item(&mut self) -> Parsed<Item> {
        Ok(match self.peek_word() {
            _ if self.at_end() => Item::Empty,
            "sil" => Item::Function(Arc::new(self.function()?)),
            "sil_stage" => Item::Stage(self.stage()?),
            "sil_global" => Item::Global(Box::new(self.global()?)),
            "sil_vtable" => Item::VTable(self.vtable()?),
            "sil_witness_table" => Item::WitnessTable(self.witness_table()?),
            "sil_default_witness_table" => Item::DefaultWitnessTable(self.default_witness_table()?),
            "sil_default_override_table" => Item::DefaultOverrideTable(self.default_override_table()?),
            "sil_differentiability_witness" => Item::DifferentiabilityWitness(self.differentiability_witness()?),
            "sil_property" => Item::Property(self.property()?),
            "sil_moveonlydeinit" => Item::MoveOnlyDeinit(self.move_only_deinit()?),
            "sil_coverage_map" => Item::CoverageMap(self.coverage_map()?),
            "sil_scope" => Item::Scopes(self.scopes()),
            _ => Item::Declarations(self.declarations()),
        })
    }

    fn report(&mut self, code: &'static str, range: TextRange, message: String) {
        self.errors.push(SyntaxError { is_warning: false, code, message, range });
    }
}
