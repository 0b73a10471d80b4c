//! A file's items, found by position or by name, and the calls between them.

use std::collections::BTreeMap;
use std::ops::Range;

use resil_db::{FileId, Kind, Span, queries};
use resil_ir::{BlockId, Symbol};
use resil_syntax::pass_log::{Heading, Unit};

use crate::names::swift_name;
use crate::piece::{Piece, Subject};
use crate::{Cancellable, Snapshot};

/// A top-level item, or a block of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutlineItem {
    /// The Swift name where there is one.
    pub name: String,
    /// A function's or global's symbol, without the `@`.
    pub symbol: Option<String>,
    /// The symbol if it differs from the name, or else what sort of table it is.
    pub detail: Option<String>,
    /// What it is.
    pub kind: OutlineKind,
    /// All of it.
    pub range: Range<usize>,
    /// Its name, within `range`.
    pub name_range: Range<usize>,
    /// A function's blocks. Only [`Snapshot::outline`] lists them.
    pub children: Vec<OutlineItem>,
}

/// What an [`OutlineItem`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum OutlineKind {
    Function,
    Global,
    /// Any Swift declaration.
    Type,
    /// Also a snapshot in a log of passes.
    Table,
    Block,
}

/// The calls between one function and another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The other function.
    pub function: OutlineItem,
    /// The instructions, which are in the caller.
    pub sites: Vec<Range<usize>>,
}

impl Snapshot {
    /// The file's named items, in order. For a log of the compiler's passes, its snapshots.
    pub fn outline(&self, file: FileId) -> Cancellable<Vec<OutlineItem>> {
        let with_blocks = |piece| Some(OutlineItem { children: blocks(piece), ..self.entry(file, piece)? });
        self.answer(|| {
            if self.view.file(file).is_pass_log() {
                self.log_outline(file)
            } else {
                self.pieces(file).filter_map(with_blocks).collect()
            }
        })
    }

    fn log_outline(&self, file: FileId) -> Vec<OutlineItem> {
        let mut snapshots: Vec<OutlineItem> = Vec::new();
        let mut awaits_function = false;
        for piece in self.pieces(file) {
            let code = piece.code_range();
            if piece.label.kind == Kind::Heading
                && let Some(heading) = Heading::parse(&piece.text[code.clone()])
            {
                awaits_function = heading.unit == Unit::Function;
                let line = piece.absolute(code.start..code.start + heading.line.len());
                snapshots.push(OutlineItem {
                    name: heading.to_string(),
                    symbol: None,
                    detail: (heading.unit == Unit::Module).then(|| "module".to_owned()),
                    kind: OutlineKind::Table,
                    range: line.clone(),
                    name_range: line,
                    children: Vec::new(),
                });
            } else if let Some(snapshot) = snapshots.last_mut() {
                snapshot.range.end = piece.absolute(code).end;
                if awaits_function && let Some(symbol) = piece.label.function_name() {
                    awaits_function = false;
                    snapshot.detail = swift_name(&symbol, piece.text).or_else(|| Some(symbol.to_string()));
                }
            }
        }
        snapshots
    }

    /// The items and blocks that span several lines, in order.
    pub fn folding_ranges(&self, file: FileId) -> Cancellable<Vec<Range<usize>>> {
        self.answer(|| {
            let folds = |piece: Piece<'_>| {
                let all = [piece.absolute(piece.code_range())]
                    .into_iter()
                    .chain(blocks(piece).into_iter().map(|it| it.range));
                all.filter(|range| piece.text[piece.clip(range)].contains('\n')).collect::<Vec<_>>()
            };
            self.pieces(file).flat_map(folds).collect()
        })
    }

    /// The first `limit` items whose Swift name or symbol contains `query`, in any case.
    pub fn symbols(&self, file: FileId, query: &str, limit: usize) -> Cancellable<Vec<OutlineItem>> {
        let query = query.to_lowercase();
        let matches = |piece: &Piece<'_>| {
            let Some(own) = piece.label.name else { return false };
            own.to_lowercase().contains(&query)
                || swift_name(&own, piece.text).is_some_and(|it| it.to_lowercase().contains(&query))
        };
        self.answer(|| {
            self.pieces(file).filter(matches).filter_map(|piece| self.entry(file, piece)).take(limit).collect()
        })
    }

    /// The function that is named at an offset, or else the one around it.
    pub fn function_at(&self, file: FileId, offset: usize) -> Cancellable<Option<OutlineItem>> {
        self.answer(|| {
            let piece = match self.subject_at(file, offset) {
                Some((_, _, Subject::Symbol(name))) => self.function_piece(file, name)?,
                _ => self.piece_at(file, offset).filter(|piece| piece.label.kind == Kind::Function)?,
            };
            self.entry(file, piece)
        })
    }

    /// The functions that may call this one, through vtables, witness tables and closures too.
    pub fn incoming_calls(&self, file: FileId, symbol: &str) -> Cancellable<Vec<Call>> {
        let callee = Symbol::new(symbol);
        let finder = memchr::memmem::Finder::new(symbol);
        self.answer(|| {
            let mentions = |piece: &Piece<'_>| finder.find(piece.text.as_bytes()).is_some();
            let is_dispatched =
                self.pieces(file).any(|it| !matches!(it.label.kind, Kind::Function | Kind::Scopes) && mentions(&it));
            let may_call = |piece: &Piece<'_>| mentions(piece) || is_dispatched && piece.text.contains("_method ");
            let call =
                |piece| Some(Call { sites: call_sites(piece).remove(&callee)?, function: self.entry(file, piece)? });
            self.pieces(file).filter(|it| it.label.kind == Kind::Function && may_call(it)).filter_map(call).collect()
        })
    }

    /// The functions of the file that this one may call, by symbol.
    pub fn outgoing_calls(&self, file: FileId, symbol: &str) -> Cancellable<Vec<Call>> {
        self.answer(|| {
            let call = |(callee, sites): (Symbol, _)| {
                Some(Call { function: self.entry(file, self.function_piece(file, &callee)?)?, sites })
            };
            self.function_piece(file, symbol).map(call_sites).into_iter().flatten().filter_map(call).collect()
        })
    }

    fn entry(&self, file: FileId, piece: Piece<'_>) -> Option<OutlineItem> {
        let (own, code) = (piece.label.name?, piece.code_range());
        let kind = match piece.label.kind {
            Kind::Function => OutlineKind::Function,
            Kind::Global => OutlineKind::Global,
            Kind::Declaration => OutlineKind::Type,
            Kind::Stage | Kind::Import | Kind::Scopes | Kind::Heading | Kind::Trivia => return None,
            _ => OutlineKind::Table,
        };
        let symbol = matches!(kind, OutlineKind::Function | OutlineKind::Global).then(|| own.to_string());
        let name = symbol.as_ref().and_then(|symbol| swift_name(symbol, piece.text)).filter(|name| !name.is_empty());
        let detail = match kind {
            OutlineKind::Table => piece.text[code.clone()].split_whitespace().next().map(str::to_owned),
            _ if name.is_some() => symbol.clone(),
            _ => None,
        };
        let name_span = Span::name_of(piece.item.home(piece.db).1);
        Some(OutlineItem {
            detail,
            name: name.unwrap_or_else(|| own.to_string()),
            symbol,
            kind,
            range: piece.absolute(code),
            name_range: piece.absolute(name_span.resolve(self.view.document(file))),
            children: Vec::new(),
        })
    }
}

fn blocks(piece: Piece<'_>) -> Vec<OutlineItem> {
    if piece.label.kind != Kind::Function {
        return Vec::new();
    }
    let Some(body) = piece.body() else { return Vec::new() };
    let entry = |block: BlockId| {
        let label = piece.map().block(block)?;
        let last = body.last_inst(block).and_then(|last| piece.map().inst(last)).unwrap_or(label);
        Some(OutlineItem {
            name: piece.block_name(block).to_owned(),
            symbol: None,
            detail: None,
            kind: OutlineKind::Block,
            range: piece.absolute(label.cover(last)),
            name_range: piece.absolute(label),
            children: Vec::new(),
        })
    };
    body.blocks().filter_map(entry).collect()
}

fn call_sites(caller: Piece<'_>) -> BTreeMap<Symbol, Vec<Range<usize>>> {
    let mut sites = BTreeMap::<Symbol, Vec<_>>::new();
    for (call, callees) in queries::callees(caller.db, caller.version()) {
        for &callee in &callees.functions {
            sites.entry(callee).or_default().extend(caller.map().inst(*call).map(|range| caller.absolute(range)));
        }
    }
    sites
}
