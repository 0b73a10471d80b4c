//! What a function still does at run time that an optimizer tries to remove, and where that is in Swift.

mod classify;
mod place;

use std::ops::Range;

use resil_db::{FileId, queries};
use resil_ir::BlockId;
use resil_types::demangle::short_name;

use crate::ir::session::Session;
use crate::piece::Piece;
use crate::{Cancellable, Snapshot, SourceLocation};

/// An instruction that calls the runtime, or that hides its callee from the optimizer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// What it does.
    pub kind: CostKind,
    /// The type, the callee or the variable that it is about, for people to read. Empty if that is unknown.
    pub what: String,
    /// The instruction.
    pub range: Range<usize>,
    /// The line of SIL on which it starts, from 1.
    pub line: u32,
    /// How many loops it is in.
    pub loop_depth: usize,
    /// Whether the function can only trap after it, as when it makes the message of a failed precondition.
    pub is_before_trap: bool,
    /// Its place in the function's own source. For inlined code that is the call. Where the optimizer has left no
    /// `loc`, it is the place of the value, of the code next to it, or of its scope.
    pub source: Option<SourceLocation>,
    /// The demangled name of the function that was inlined at that place.
    pub inlined_from: Option<String>,
}

/// What a [`Cost`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CostKind {
    /// It allocates on the heap: an object, a box, a closure's context or a key path.
    Allocation,
    /// It calls a method through a table, or a closure that is not known.
    DynamicCall,
    /// It calls a generic function that was not specialized.
    GenericCall,
    /// A checked cast.
    Cast,
    /// It begins an access that is checked at run time.
    ExclusivityCheck,
    /// It copies a value in memory that is not trivial.
    Copy,
    /// It adds a reference.
    Retain,
    /// It gives up a reference, or destroys a value in memory.
    Release,
}

impl CostKind {
    /// As in JSON: `dynamic-call`.
    pub fn name(self) -> &'static str {
        match self {
            CostKind::Allocation => "allocation",
            CostKind::DynamicCall => "dynamic-call",
            CostKind::GenericCall => "generic-call",
            CostKind::Cast => "cast",
            CostKind::ExclusivityCheck => "exclusivity-check",
            CostKind::Copy => "copy",
            CostKind::Retain => "retain",
            CostKind::Release => "release",
        }
    }
}

impl Snapshot {
    /// A function's costs in the order of the text, or `None` if the file has no body for the symbol.
    pub fn costs(&self, file: FileId, symbol: &str) -> Cancellable<Option<Vec<Cost>>> {
        self.answer(|| {
            let costs = self.costs_by_block(self.function_piece(file, symbol)?)?;
            Some(costs.into_iter().map(|(_, cost)| cost).collect())
        })
    }

    /// The costs whose instructions overlap a range, in order.
    pub fn costs_in(&self, file: FileId, range: Range<usize>) -> Cancellable<Vec<Cost>> {
        self.answer(|| {
            let costs = self.pieces_in(file, range.clone()).filter_map(|piece| self.costs_by_block(piece)).flatten();
            costs.map(|(_, cost)| cost).filter(|it| it.range.start < range.end && range.start < it.range.end).collect()
        })
    }

    pub(crate) fn costs_by_block(&self, piece: Piece<'_>) -> Option<Vec<(BlockId, Cost)>> {
        let (scopes, body) = (self.scopes(piece)?, piece.body()?);
        let session = Session::new(self.view.file(piece.item.home(piece.db).0), None);
        let function = session.unnamed(piece.version().function(piece.db)?.clone(), Some(piece.version()));
        let (line_of, traps) = (self.instruction_lines(piece), trap_blocks(piece)?);
        let mut costs = Vec::new();
        for inst in body.insts() {
            let Some((kind, what)) = classify::cost_of(function.instruction(inst)) else { continue };
            let block = body.block_of(inst);
            let is_in_loop = function.block(block).is_in_loop();
            let (source, inlined_from) = place::of(function.instruction(inst), &scopes);
            let cost = Cost {
                kind,
                what,
                range: piece.absolute(piece.map().inst(inst).unwrap_or_default()),
                line: line_of(inst),
                loop_depth: function.block(block).loop_depth().max(is_in_loop.into()),
                is_before_trap: traps[block.index()],
                source,
                inlined_from,
            };
            costs.push((block, cost));
        }
        Some(costs)
    }
}

/// By block, whether all paths from it end in `unreachable`. In a function that never returns, that is no failure.
pub(crate) fn trap_blocks(piece: Piece<'_>) -> Option<Vec<bool>> {
    let (body, cfg) = (piece.body()?, queries::cfg(piece.db, piece.version())?);
    let dead_ends = cfg.dead_ends();
    let mut traps = vec![false; dead_ends.len()];
    if dead_ends[body.entry().index()] {
        return Some(traps);
    }
    // A block of a loop comes before its header here, so no loop counts.
    for block in cfg.reverse_postorder().into_iter().rev() {
        traps[block.index()] = dead_ends[block.index()] && cfg.successors(block).iter().all(|it| traps[it.index()]);
    }
    Some(traps)
}

fn callee_name(symbol: &str) -> String {
    short_name(symbol).map_or_else(|| symbol.to_owned(), |name| name.trim_start_matches("specialized ").to_owned())
}
