//! What could be typed at the cursor.

use std::ops::Range;

use resil_db::{FileId, Kind, queries};
use resil_ir::{InstId, Opcode, Traits, Value, ValueDef};
use resil_syntax::code::commented_name;
use resil_syntax::tokens::is_name_char;

use crate::names::swift_name;
use crate::piece::Piece;
use crate::{Cancellable, Snapshot};

const MAX_COMPLETIONS: usize = 200;

/// One thing to offer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// The text to insert, with its sigil.
    pub label: String,
    /// What it is.
    pub kind: CompletionKind,
    /// A value's type, a function's Swift name, or what an instruction does.
    pub detail: Option<String>,
    /// What has been typed of it, which the label replaces.
    pub range: Range<usize>,
}

/// What a [`Completion`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CompletionKind {
    Instruction,
    Value,
    Block,
    /// A function or a global.
    Function,
}

type Candidates = Vec<(String, Option<String>)>;

impl Snapshot {
    /// Up to 200 completions: after `%` the values that dominate the cursor, nearest first; after `@` the functions
    /// and globals; in a terminator the blocks; and where an instruction starts, the instructions.
    pub fn completions(&self, file: FileId, offset: usize) -> Cancellable<Vec<Completion>> {
        self.answer(|| self.complete(file, offset).unwrap_or_default())
    }

    fn complete(&self, file: FileId, offset: usize) -> Option<Vec<Completion>> {
        let piece = self.piece_at(file, offset)?;
        let before = &piece.text[..piece.clip(&(0..offset)).end];
        let line = &before[before.rfind('\n').map_or(0, |at| at + 1)..];
        if line.contains("//") {
            return None;
        }
        let lead = line.trim_end_matches(is_name_char);
        let (typed, sigil) = (&line[lead.len()..], lead.chars().next_back().filter(|c| matches!(c, '%' | '@')));
        let operation = without_results(lead).trim();
        let branches = |op: &Opcode| {
            operation.split(' ').next() == Some(op.name()) && op.info().traits.contains(Traits::TERMINATOR)
        };
        let (kind, candidates) = match sigil {
            Some('%') => (CompletionKind::Value, dominating_values(piece, before.len() - line.len(), typed)?),
            Some(_) => (CompletionKind::Function, self.symbols_containing(file, typed)),
            None if piece.body().is_none() => return None,
            None if operation.is_empty() => (CompletionKind::Instruction, instructions(typed)),
            None if Opcode::ALL.iter().any(branches) => {
                let labels = piece.body()?.blocks().skip(1).filter(|&block| piece.map().block(block).is_some());
                let names = labels.map(|block| piece.block_name(block)).filter(|name| name.starts_with(typed));
                (CompletionKind::Block, names.map(|name| (name.to_owned(), None)).collect())
            }
            None => return None,
        };
        let range = piece.absolute(before.len() - typed.len() - usize::from(sigil.is_some())..before.len());
        let completion = |(label, detail)| Completion { label, kind, detail, range: range.clone() };
        Some(candidates.into_iter().take(MAX_COMPLETIONS).map(completion).collect())
    }

    fn symbols_containing(&self, file: FileId, typed: &str) -> Candidates {
        let candidate = |piece: Piece<'_>| {
            let symbol = piece.label.name.filter(|_| matches!(piece.label.kind, Kind::Function | Kind::Global))?;
            let matches = symbol.contains(typed) || commented_name(piece.text).is_some_and(|name| name.contains(typed));
            matches.then(|| (format!("@{symbol}"), swift_name(&symbol, piece.text)))
        };
        self.pieces(file).filter_map(candidate).take(MAX_COMPLETIONS).collect()
    }
}

/// What follows the `%0 =` or `(%0, %1) =` that starts a line.
fn without_results(line: &str) -> &str {
    match line.split_once('=') {
        Some((results, rest)) if results.trim_start().starts_with(['%', '(']) => rest,
        _ => line,
    }
}

fn instructions(typed: &str) -> Candidates {
    let is_offered = |op: &&Opcode| op.name().starts_with(typed) && !matches!(op, Opcode::Unknown | Opcode::Invalid);
    Opcode::ALL.iter().filter(is_offered).map(|op| (op.name().to_owned(), Some(op.info().summary.to_owned()))).collect()
}

/// The values that can be used on the line that starts at `line_start`.
fn dominating_values(piece: Piece<'_>, line_start: usize, typed: &str) -> Option<Candidates> {
    let (body, map) = (piece.body()?, piece.map());
    let (dominators, facts) =
        (queries::dominators(piece.db, piece.version())?, queries::types(piece.db, piece.version())?);
    let is_above =
        |range: Option<resil_syntax::TextRange>| range.is_some_and(|it| usize::from(it.start()) < line_start);
    let here = body.blocks().rfind(|&block| is_above(map.block(block))).unwrap_or(body.entry());
    let blocks = std::iter::successors(Some(here), |&block| dominators.immediate_dominator(block));
    let values = blocks.flat_map(|block| {
        let has_run = move |&inst: &InstId| block != here || is_above(map.inst(inst));
        let results = body.block_insts_reversed(block).filter(has_run).flat_map(|inst| body.results(inst));
        results.chain(body[block].args.iter().copied())
    });
    let candidate = |value: Value| {
        let name =
            piece.value_name(value).filter(|name| name[1..].starts_with(typed) && body[value] != ValueDef::Missing)?;
        Some((name.to_owned(), facts.ty(value).map(|ty| format!("${ty}"))))
    };
    Some(values.filter_map(candidate).take(MAX_COMPLETIONS).collect())
}
