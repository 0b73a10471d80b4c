//! What an editor draws over the text: colours and omitted types.

use std::ops::Range;

use resil_db::{FileId, queries};
use resil_ir::{Body, InstId, Traits};
use resil_syntax::tokens::Lexeme;

use crate::piece::{Piece, Subject};
use crate::{Cancellable, Snapshot};

/// In characters. A longer type is cut short, and hover has all of it.
const LONGEST_HINT: usize = 60;

/// An operand's type that the text leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlayHint {
    /// The end of the operand.
    pub offset: usize,
    /// Such as `: $Int`.
    pub label: String,
}

/// A range to colour. It lies within one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// With the sigil, if it has one.
    pub range: Range<usize>,
    /// What stands there.
    pub kind: TokenKind,
}

/// What a [`Token`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TokenKind {
    Keyword,
    Instruction,
    Value,
    Block,
    /// A function or a global.
    Function,
    Type,
    Member,
    Attribute,
    Number,
    String,
    Comment,
}

impl Snapshot {
    /// The tokens that overlap a range, in order, without punctuation.
    pub fn tokens(&self, file: FileId, range: Range<usize>) -> Cancellable<Vec<Token>> {
        self.answer(|| {
            self.pieces_in(file, range.clone()).flat_map(|piece| coloured(piece, piece.clip(&range))).collect()
        })
    }

    /// The omitted types of the operands in a range, in order. A call states its arguments' types in its own.
    pub fn inlay_hints(&self, file: FileId, range: Range<usize>) -> Cancellable<Vec<InlayHint>> {
        self.answer(|| {
            let mut all = Vec::new();
            for piece in self.pieces_in(file, range.clone()) {
                let Some(body) = piece.body() else { continue };
                let shown = piece.clip(&range);
                for inst in body.insts().filter(|&inst| !body[inst].is(Traits::APPLY)) {
                    let own: Range<usize> = piece.map().inst(inst).unwrap_or_default().into();
                    if own.start < shown.end && shown.start < own.end {
                        all.extend(hints(piece, body, inst).unwrap_or_default());
                    }
                }
            }
            all
        })
    }
}

fn coloured(piece: Piece<'_>, range: Range<usize>) -> Vec<Token> {
    let lexed = piece.lexed();
    let all = &lexed.tokens;
    let shown = all.partition_point(|token| token.range().end <= range.start)
        ..all.partition_point(|token| token.start < range.end);
    let colour = |index: usize| {
        let token = &all[index];
        let kind = match token.lexeme {
            Lexeme::Punctuation => return None,
            Lexeme::Comment => TokenKind::Comment,
            Lexeme::String => TokenKind::String,
            Lexeme::Number => TokenKind::Number,
            Lexeme::Value => TokenKind::Value,
            Lexeme::Hash => TokenKind::Type,
            Lexeme::At | Lexeme::Word => match piece.subject(&lexed, index) {
                Some(Subject::Symbol(_)) => TokenKind::Function,
                Some(Subject::Block(_)) => TokenKind::Block,
                Some(Subject::Instruction(_)) => TokenKind::Instruction,
                Some(Subject::Declared { name, .. })
                    if name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_lowercase()) =>
                {
                    TokenKind::Member
                }
                Some(Subject::Declared { .. }) => TokenKind::Type,
                _ if token.lexeme == Lexeme::At => TokenKind::Attribute,
                _ => TokenKind::Keyword,
            },
        };
        Some(Token { range: piece.absolute(token.range()), kind })
    };
    shown.filter_map(colour).collect()
}

fn hints(piece: Piece<'_>, body: &Body, inst: InstId) -> Option<Vec<InlayHint>> {
    let (facts, range) = (queries::types(piece.db, piece.version())?, piece.map().inst(inst)?);
    let named_results = body.results(inst).filter(|&result| piece.map().value(result).is_some()).count();
    let is_operand = |token: &resil_syntax::tokens::Token<'_>| {
        token.lexeme == Lexeme::Value && !token.text.starts_with("%$") || token.text == "undef"
    };
    let written = resil_syntax::tokens::tokens(&piece.text[range]).filter(is_operand).skip(named_results);
    let hint = |(token, operand): (resil_syntax::tokens::Token<'_>, &resil_ir::Operand)| {
        if operand.stated.is_some() || piece.value_name(operand.value) != Some(token.text) {
            return None;
        }
        let ty = facts.ty(operand.value)?;
        let shown: String = ty.spelling().chars().take(LONGEST_HINT).collect();
        let label = format!(": ${shown}{}", if shown.len() < ty.spelling().len() { "…" } else { "" });
        Some(InlayHint { offset: piece.absolute(range).start + token.range().end, label })
    };
    Some(written.zip(&body[inst].operands).filter_map(hint).collect())
}
