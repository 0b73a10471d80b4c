//! Dominators, callees and effects of a file's functions as its source has them, in plain data.

use resil_analysis::{Effects, Summary};
use resil_db::{FileId, queries};
use resil_ir::{BlockId, InstId, Symbol};
use resil_syntax::code::commented_name;

use crate::names::swift_name;
use crate::piece::Piece;
use crate::{Cancellable, Host, Snapshot};

/// A function that a file defines or declares.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// Without the `@`.
    pub symbol: String,
    /// Its Swift name: the comment above it, or else its symbol demangled.
    pub demangled: Option<String>,
    /// False for a declaration.
    pub has_body: bool,
}

/// A block's place in the dominator tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockDominator {
    /// Its label in the source.
    pub block: String,
    /// `None` for the entry, and for an unreachable block.
    pub immediate_dominator: Option<String>,
    /// Whether a path leads here from the entry.
    pub is_reachable: bool,
    /// Whether no path leads from here out of the function.
    pub is_dead_end: bool,
}

/// A call, and the functions that it may reach.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallSite {
    /// From 1.
    pub line: u32,
    /// Sorted symbols.
    pub callees: Vec<String>,
    /// Whether it can reach no others.
    pub is_complete: bool,
}

/// What a function may do: some of `reads`, `writes`, `retains`, `releases`, `allocates`, `traps` and `aborts`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionEffects {
    /// To anything, its arguments included.
    pub global: Vec<String>,
    /// Besides those, to the memory that the indirect argument at a position points to.
    pub arguments: Vec<(usize, Vec<String>)>,
}

impl Snapshot {
    /// The functions of a file, in the order of its text.
    pub fn functions(&self, file: FileId) -> Cancellable<Vec<FunctionInfo>> {
        let info = |piece: Piece<'_>| {
            let name = piece.label.function_name()?;
            let has_body = resil_db::header(piece.db, piece.item)?.has_body;
            let demangled = commented_name(piece.text).map(str::to_owned).or_else(|| swift_name(&name, ""));
            Some(FunctionInfo { symbol: name.to_string(), demangled, has_body })
        };
        self.answer(|| self.pieces(file).filter_map(info).collect())
    }

    /// Gives the line of the file on which each of a function's instructions starts.
    pub(crate) fn instruction_lines<'s>(&self, piece: Piece<'s>) -> impl Fn(InstId) -> u32 + use<'s> {
        let (file, id) = piece.item.home(piece.db);
        let first_line = self.view.document(file).lines_before(id) + 1;
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', piece.text.as_bytes()).collect();
        move |inst| {
            let start = piece.map().inst(inst).map_or(0, |range| range.start().into());
            (first_line + newlines.partition_point(|&newline| newline < start)) as u32
        }
    }

    /// A function's blocks in the order of the text, or `None` if the file has no body for the symbol.
    pub fn dominators(&self, file: FileId, symbol: &str) -> Cancellable<Option<Vec<BlockDominator>>> {
        self.answer(|| {
            let piece = self.function_piece(file, symbol)?;
            let dominators = queries::dominators(piece.db, piece.version())?;
            let dead_ends = queries::cfg(piece.db, piece.version())?.dead_ends();
            let name = |block: BlockId| piece.block_name(block).to_owned();
            let describe = |block: BlockId| BlockDominator {
                block: name(block),
                immediate_dominator: dominators.immediate_dominator(block).map(name),
                is_reachable: dominators.is_reachable(block),
                is_dead_end: dead_ends[block.index()],
            };
            Some(piece.body()?.blocks().map(describe).collect())
        })
    }

    /// A function's calls in the order of the text, or `None` if the file does not have the symbol.
    pub fn callees(&self, file: FileId, symbol: &str) -> Cancellable<Option<Vec<CallSite>>> {
        self.answer(|| {
            let piece = self.function_piece(file, symbol)?;
            let line_of = self.instruction_lines(piece);
            let sites = queries::callees(piece.db, piece.version()).iter().map(|(call, callees)| CallSite {
                line: line_of(*call),
                callees: callees.functions.iter().map(Symbol::to_string).collect(),
                is_complete: callees.is_complete,
            });
            Some(sites.collect())
        })
    }

    /// What a function may do through all that it calls. An unknown one may do anything.
    pub fn effects(&self, file: FileId, symbol: &str) -> Cancellable<FunctionEffects> {
        self.answer(|| FunctionEffects::new(self.view.summary(file, Symbol::new(symbol))))
    }
}

impl Host {
    /// As [`Snapshot::effects`], but it solves the whole file once and keeps that up, which suits many questions.
    pub fn effects(&mut self, file: FileId, symbol: &str) -> FunctionEffects {
        FunctionEffects::new(self.workspace.summary(file, Symbol::new(symbol)))
    }
}

impl FunctionEffects {
    pub(crate) fn new(summary: Summary) -> FunctionEffects {
        let names = |effects: Effects| effects.names().collect();
        let arguments = summary.arguments.into_iter().enumerate().filter(|(_, effects)| !effects.is_empty());
        FunctionEffects {
            global: names(summary.global),
            arguments: arguments.map(|(position, effects)| (position, names(effects))).collect(),
        }
    }
}
