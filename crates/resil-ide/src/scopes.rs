//! Between a function's instructions and its Swift source, through `loc`s and scopes.

use std::path::Path;

use resil_db::{File, FileId, Frame, Kind, written_frames};
use resil_ir::tables::{Loc, Scope, ScopeParent};
use resil_ir::{InstId, Symbol};
use resil_syntax::{Item, Sources};

use crate::location::{source_location, unescaped};
use crate::names::swift_name;
use crate::piece::Piece;
use crate::{Cancellable, Snapshot, SourceLocation};

/// How the names of functions start that the compiler makes from expressions. These share their first line with another.
const EXPRESSIONS: [&str; 3] = ["closure #", "implicit closure #", "default argument "];

/// The scopes that one function's text can name.
pub(crate) struct Scopes<'s> {
    piece: Piece<'s>,
    function: Symbol,
    file: File<'s>,
    /// The compiler prints a function's scopes directly above it. In a log of passes, only those are its own.
    above: &'s [Scope],
}

/// The lines of one Swift file that a function was made from.
struct Extent {
    function: Symbol,
    first: u32,
    last: u32,
    is_expression: bool,
}

impl Snapshot {
    /// The symbols of the innermost functions that were made from a line of Swift, which counts from 1. If there is none,
    /// those into which that line was inlined. `path` may leave out leading folders.
    pub fn functions_from_source(&self, file: FileId, path: &str, line: u32) -> Cancellable<Vec<String>> {
        let path = Path::new(path).strip_prefix(".").unwrap_or(Path::new(path));
        let is_in_file = |loc: &Loc| {
            let stated = unescaped(&loc.file);
            let stated = Path::new(&stated).strip_prefix(".").unwrap_or(Path::new(&stated));
            loc.line > 0 && stated.file_name().is_some() && (stated.ends_with(path) || path.ends_with(stated))
        };
        self.answer(|| {
            let (mut around, mut inlining) = (Vec::new(), Vec::new());
            for scopes in self.pieces(file).filter_map(|piece| self.scopes(piece)) {
                let (extent, has_line) = scopes.survey(&is_in_file, line);
                around.extend(extent.filter(|extent| (extent.first..=extent.last).contains(&line)));
                if has_line {
                    inlining.push(scopes.function.to_string());
                }
            }
            let rank = |it: &Extent| (!it.is_expression || it.first < line, it.first, it.last);
            match around.iter().map(rank).max() {
                Some(best) => around.iter().filter(|it| rank(it) == best).map(|it| it.function.to_string()).collect(),
                None => inlining,
            }
        })
    }

    /// `None` unless the piece is a function.
    pub(crate) fn scopes<'s>(&'s self, piece: Piece<'s>) -> Option<Scopes<'s>> {
        let function = piece.label.function_name()?;
        let (file, id) = piece.item.home(piece.db);
        let previous = self.view.document(file).item_before(id).map(|previous| self.piece(file, previous));
        let above = match previous.filter(|it| it.label.kind == Kind::Scopes).map(|it| &it.parsed().item) {
            Some(Item::Scopes(scopes)) => scopes.as_slice(),
            _ => &[],
        };
        Some(Scopes { piece, function, file: self.view.file(file), above })
    }
}

impl Scopes<'_> {
    /// Innermost first.
    pub(crate) fn frames(&self, inst: InstId) -> Vec<Frame> {
        let scope = |id: u32| match self.above.binary_search_by_key(&id, |scope| scope.id) {
            Ok(index) => Some(self.above[index]),
            Err(_) => self.file.scope(self.function, id),
        };
        written_frames(self.function, self.piece.map().debug_info(inst), &scope)
    }

    /// Its place in the function's own source, unless that is only the start of its scope.
    pub(crate) fn exact_location(&self, inst: InstId) -> Option<SourceLocation> {
        let frames = self.frames(inst);
        let is_exact = frames.len() > 1 || self.piece.map().debug_info(inst).loc.is_some_and(|loc| loc.line > 0);
        source_location(frames.last()?.loc.filter(|_| is_exact)?)
    }

    /// As [`Instruction::source_location`](crate::ir::Instruction::source_location).
    pub(crate) fn source_location(&self, inst: InstId) -> Option<SourceLocation> {
        source_location(self.frames(inst).into_iter().rev().find_map(|frame| frame.loc)?)
    }

    /// Its extent in a Swift file, and whether it has any code from `line`.
    fn survey(&self, is_in_file: &dyn Fn(&Loc) -> bool, line: u32) -> (Option<Extent>, bool) {
        let (mut own_lines, mut has_line) = (Vec::new(), false);
        for inst in self.piece.body().into_iter().flat_map(|body| body.insts()) {
            let frames = self.frames(inst);
            own_lines.extend(frames.last().and_then(|frame| frame.loc).filter(is_in_file).map(|loc| loc.line));
            has_line |= frames.iter().filter_map(|frame| frame.loc).any(|loc| loc.line == line && is_in_file(&loc));
        }
        // An initializer has code from earlier lines, where its type's properties get their values.
        let is_outermost = |scope: &&Scope| {
            scope.inlined_at.is_none() && matches!(scope.parent, ScopeParent::Function(it, _) if it == self.function)
        };
        let declared = self.above.iter().find(is_outermost).and_then(|scope| scope.loc).filter(is_in_file);
        let Some(first) = declared.map(|loc| loc.line).or(own_lines.iter().copied().min()) else {
            return (None, has_line);
        };
        let name = swift_name(&self.function, self.piece.text).unwrap_or_default();
        let extent = Extent {
            function: self.function,
            first,
            last: own_lines.into_iter().fold(first, u32::max),
            is_expression: EXPRESSIONS.iter().any(|start| name.trim_start_matches("specialized ").starts_with(start)),
        };
        (Some(extent), has_line)
    }
}
