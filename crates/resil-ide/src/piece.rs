//! One item of a snapshot, and what a token in it refers to.

use std::ops::Range;

use resil_analysis::Site;
use resil_db::{Database, FileId, Item, ItemId, Kind, Label, Version};
use resil_ir::{BlockId, Body, InstId, Opcode, Symbol, Traits, Value};
use resil_syntax::tokens::{Lexeme, Token, tokens};
use resil_syntax::{ParsedItem, SourceMap, TextRange};

use crate::Snapshot;
use crate::lexed::Lexed;

/// The keywords after which a Swift declaration has its name.
pub(crate) const INTRODUCERS: &[&str] =
    &["struct", "class", "actor", "enum", "protocol", "typealias", "associatedtype", "var", "let", "case", "func"];

#[derive(Clone, Copy)]
pub(crate) struct Piece<'s> {
    pub(crate) db: &'s Database,
    pub(crate) item: Item,
    pub(crate) label: Label,
    pub(crate) text: &'s str,
    /// Where the text starts in the file. Ranges within a piece count from there.
    pub(crate) offset: usize,
}

/// What a token names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject<'s> {
    Value(&'s str),
    Block(&'s str),
    /// A function or a global.
    Symbol(&'s str),
    /// A type or a member, with the first name of its dotted path.
    Declared {
        name: &'s str,
        root: &'s str,
    },
    Instruction(InstId),
    Loc(InstId),
    /// The `scope` of an instruction, or its number.
    Scope(InstId),
}

impl Snapshot {
    pub(crate) fn piece(&self, file: FileId, id: ItemId) -> Piece<'_> {
        let document = self.view.document(file);
        let (item, label) = (document.input(id), document.label(id));
        Piece { db: self.view.db(), item, label, text: document.text(id), offset: document.offset(id) }
    }

    pub(crate) fn piece_of(&self, item: Item) -> Piece<'_> {
        let (file, id) = item.home(self.view.db());
        self.piece(file, id)
    }

    pub(crate) fn piece_at(&self, file: FileId, offset: usize) -> Option<Piece<'_>> {
        Some(self.piece(file, self.view.document(file).item_at(offset)?))
    }

    pub(crate) fn pieces_in(&self, file: FileId, range: Range<usize>) -> impl Iterator<Item = Piece<'_>> {
        self.view.document(file).items_in(range).iter().map(move |&id| {
            self.view.stop_if_cancelled();
            self.piece(file, id)
        })
    }

    pub(crate) fn pieces(&self, file: FileId) -> impl Iterator<Item = Piece<'_>> {
        self.pieces_in(file, 0..usize::MAX - 1)
    }

    pub(crate) fn function_piece(&self, file: FileId, symbol: &str) -> Option<Piece<'_>> {
        self.view.function(file, Symbol::new(symbol)).map(|item| self.piece_of(item))
    }

    /// The token at an offset, and what it names.
    pub(crate) fn subject_at(&self, file: FileId, offset: usize) -> Option<(Piece<'_>, Token<'_>, Subject<'_>)> {
        let piece = self.piece_at(file, offset)?;
        let lexed = piece.lexed();
        let (all, at) = (&lexed.tokens, offset - piece.offset);
        let touched =
            all.partition_point(|token| token.range().end < at)..all.partition_point(|token| token.start <= at);
        touched.rev().find_map(|index| Some((piece, all[index].clone(), piece.subject(&lexed, index)?)))
    }
}

impl<'s> Piece<'s> {
    pub(crate) fn version(self) -> Version {
        Version::Source(self.item)
    }

    pub(crate) fn parsed(self) -> &'s ParsedItem {
        resil_db::parse(self.db, self.item)
    }

    pub(crate) fn map(self) -> &'s SourceMap {
        &self.parsed().source_map
    }

    pub(crate) fn body(self) -> Option<&'s Body> {
        match &self.parsed().item {
            resil_syntax::Item::Function(function) => function.body.as_ref(),
            resil_syntax::Item::Global(global) => global.initializer.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn lexed(self) -> Lexed<'s> {
        Lexed::new(self.text, self.map(), self.body())
    }

    /// From the item's first token to its last, without the comments around it.
    pub(crate) fn code_range(self) -> Range<usize> {
        let start = tokens(self.text).find(|token| token.lexeme != Lexeme::Comment).map_or(0, |token| token.start);
        start..self.text.trim_end().len().max(start)
    }

    pub(crate) fn absolute(self, range: impl Into<Range<usize>>) -> Range<usize> {
        let range = range.into();
        self.offset + range.start..self.offset + range.end
    }

    /// The part of a range of the file that lies in this piece.
    pub(crate) fn clip(self, range: &Range<usize>) -> Range<usize> {
        let within = |offset: usize| self.text.floor_char_boundary(offset.saturating_sub(self.offset));
        within(range.start)..within(range.end.max(range.start))
    }

    /// The last instruction that starts at or before a position.
    pub(crate) fn inst_before(self, at: usize) -> Option<InstId> {
        self.map().inst_before(at).filter(|_| self.body().is_some())
    }

    pub(crate) fn inst_at(self, at: usize) -> Option<InstId> {
        self.inst_before(at).filter(|&inst| self.map().inst(inst).is_some_and(|range| at <= range.end().into()))
    }

    fn slice(self, range: Option<TextRange>) -> Option<&'s str> {
        range.map(|range| &self.text[range])
    }

    pub(crate) fn value_name(self, value: Value) -> Option<&'s str> {
        self.slice(self.map().value(value))
    }

    /// How the description of a region's element names a site. Those mention only values.
    pub(crate) fn site_name(self, site: Site) -> String {
        match site {
            Site::Value(value) => self.value_name(value).unwrap_or("%?").to_owned(),
            _ => String::new(),
        }
    }

    pub(crate) fn block_name(self, block: BlockId) -> &'s str {
        self.slice(self.map().block(block)).unwrap_or("bb0")
    }

    pub(crate) fn value_named(self, name: &str) -> Option<Value> {
        (0..self.body()?.value_count()).map(Value::from_index).find(|&value| self.value_name(value) == Some(name))
    }

    pub(crate) fn block_named(self, name: &str) -> Option<BlockId> {
        self.body()?.blocks().find(|&block| self.slice(self.map().block(block)) == Some(name))
    }

    pub(crate) fn subject(self, lexed: &Lexed<'s>, index: usize) -> Option<Subject<'s>> {
        let all = &lexed.tokens;
        let token = &all[index];
        let text_at = |distance: isize| index.checked_add_signed(distance).and_then(|at| all.get(at)).map(|it| it.text);
        match token.lexeme {
            Lexeme::Value if lexed.positions.contains(&token.start) => None,
            Lexeme::Value => Some(Subject::Value(token.text)),
            Lexeme::At => {
                let ends_entry =
                    all.get(index + 1).is_none_or(|next| self.text[token.start..next.start].contains('\n'));
                let is_symbol = ends_entry
                    || matches!(text_at(1), Some(":" | "[" | "}"))
                    || all[index + 1].lexeme == Lexeme::Comment;
                (is_symbol && self.label.kind != Kind::Declaration).then(|| Subject::Symbol(&token.text[1..]))
            }
            Lexeme::String if matches!(text_at(-1), Some("loc" | "*")) => self.inst_at(token.start).map(Subject::Loc),
            Lexeme::Number if text_at(-1) == Some("scope") => self.inst_at(token.start).map(Subject::Scope),
            Lexeme::Hash => Some(Subject::Declared { name: &token.text[1..], root: &token.text[1..] }),
            Lexeme::Word => self.word_subject(lexed, index),
            _ => None,
        }
    }

    fn word_subject(self, lexed: &Lexed<'s>, index: usize) -> Option<Subject<'s>> {
        let all = &lexed.tokens;
        let (token, before) = (&all[index], index.checked_sub(1).map(|at| all[at].text));
        if let Some(body) = self.body() {
            match self.inst_at(token.start) {
                Some(inst) if self.is_opcode(inst, token, before) => return Some(Subject::Instruction(inst)),
                Some(inst) if token.text == "loc" && before == Some(",") => return Some(Subject::Loc(inst)),
                Some(inst) if token.text == "scope" && before == Some(",") => return Some(Subject::Scope(inst)),
                Some(inst) if body[inst].is(Traits::TERMINATOR) || body[inst].op == Opcode::Invalid => {
                    let is_keyword = all
                        .get(index + 1)
                        .is_some_and(|next| next.lexeme == Lexeme::Word && next.start < self.end_of(inst));
                    if !is_keyword
                        && !matches!(before, Some("." | "$" | "!"))
                        && lexed.targets.contains(&(inst, token.text))
                    {
                        return Some(Subject::Block(token.text));
                    }
                }
                None if lexed.labels.contains(&token.start) => return Some(Subject::Block(token.text)),
                _ => {}
            }
        }
        let first = (0..=index).rev().step_by(2).find(|&at| at < 2 || all[at - 1].text != ".")?;
        let root = all[first].text.trim_start_matches('#');
        let is_name = first < index
            || before.is_some_and(|word| INTRODUCERS.contains(&word)) && self.label.kind == Kind::Declaration
            || token.text.trim_start_matches('_').starts_with(|c: char| !c.is_ascii_lowercase());
        is_name.then_some(Subject::Declared { name: token.text, root })
    }

    fn end_of(self, inst: InstId) -> usize {
        self.map().inst(inst).map_or(0, |range| range.end().into())
    }

    fn is_opcode(self, inst: InstId, token: &Token<'_>, before: Option<&str>) -> bool {
        let Some(range) = self.map().inst(inst) else { return false };
        let lead = &self.text[range.start().into()..token.start];
        lead.is_empty() || before == Some("=") && lead.matches('=').count() == 1 && lead.starts_with(['%', '('])
    }
}
