//! Definitions, references and renaming.

use std::ops::Range;

use resil_db::{FileId, Kind};
use resil_ir::Opcode;
use resil_syntax::tokens::{Lexeme, Token, is_name_char};

use crate::piece::{INTRODUCERS, Piece, Subject};
use crate::{Cancellable, Snapshot, SourceLocation, location};

/// Where something is defined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A name in the same SIL file.
    Sil(Range<usize>),
    /// The Swift source that a `loc` or a `scope` names.
    Source(SourceLocation),
}

/// One mention of a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// With the sigil, if it has one.
    pub range: Range<usize>,
    /// Whether the name is defined here.
    pub is_definition: bool,
}

/// A range, and what to put in its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    /// In the text before any of the edits.
    pub range: Range<usize>,
    /// The replacement.
    pub text: String,
}

impl Snapshot {
    /// The definition of the value, block, function, global, type or member at an offset, or the source of a `loc`.
    /// A `scope` leads to its place in the function's own source, which for inlined code is the call.
    pub fn definition(&self, file: FileId, offset: usize) -> Cancellable<Option<Target>> {
        self.answer(|| {
            let (piece, _, subject) = self.subject_at(file, offset)?;
            let mut homes: Box<dyn Iterator<Item = Piece<'_>>> = match subject {
                Subject::Instruction(_) => return None,
                Subject::Loc(inst) => {
                    return location::source_location(piece.map().debug_info(inst).loc?).map(Target::Source);
                }
                Subject::Scope(inst) => return self.scopes(piece)?.source_location(inst).map(Target::Source),
                Subject::Value(_) | Subject::Block(_) => Box::new([piece].into_iter()),
                Subject::Symbol(name) => {
                    Box::new(self.pieces(file).filter(move |it| it.label.name.is_some_and(|own| own == name)))
                }
                Subject::Declared { root, .. } => Box::new(self.pieces(file).filter(move |it| {
                    it.label.kind == Kind::Declaration
                        && it.label.name.is_some_and(|own| own.split(['.', '<']).any(|part| part == root))
                })),
            };
            homes
                .find_map(|home| mentions(home, subject).into_iter().find(|it| it.is_definition))
                .map(|it| Target::Sil(it.range))
        })
    }

    /// Every mention of what is named at an offset, in the order of the text. Types and members are matched by name.
    pub fn references(&self, file: FileId, offset: usize) -> Cancellable<Vec<Reference>> {
        self.answer(|| {
            self.subject_at(file, offset)
                .map(|(piece, _, subject)| self.all_mentions(file, piece, subject))
                .unwrap_or_default()
        })
    }

    /// Like [`Snapshot::references`], but only within the item at the offset.
    pub fn highlights(&self, file: FileId, offset: usize) -> Cancellable<Vec<Reference>> {
        self.answer(|| {
            self.subject_at(file, offset).map(|(piece, _, subject)| mentions(piece, subject)).unwrap_or_default()
        })
    }

    /// The name at an offset, without its sigil, if it can be renamed.
    pub fn rename_range(&self, file: FileId, offset: usize) -> Cancellable<Option<Range<usize>>> {
        self.answer(|| {
            let (piece, token, subject) = self.subject_at(file, offset)?;
            let range = piece.absolute(token.range());
            sigil(subject).map(|sigil| range.start + sigil.len()..range.end)
        })
    }

    /// The edits that rename a value, block, function or global, or else why that cannot be done.
    pub fn rename(&self, file: FileId, offset: usize, new_name: &str) -> Cancellable<Result<Vec<TextEdit>, String>> {
        self.answer(|| {
            let found =
                self.subject_at(file, offset).and_then(|(piece, _, subject)| Some((piece, subject, sigil(subject)?)));
            let (piece, subject, sigil) = found.ok_or("only values, blocks, functions and globals can be renamed")?;
            let name = new_name.strip_prefix(sigil).unwrap_or(new_name);
            let starts_well = sigil == "%" || !name.starts_with(|c: char| c.is_ascii_digit());
            let is_reserved =
                sigil.is_empty() && (name.starts_with('$') || Opcode::ALL.iter().any(|op| op.name() == name));
            if name.is_empty() || !name.chars().all(is_name_char) || !starts_well || is_reserved {
                return Err(format!("`{new_name}` is not a valid name"));
            }
            let text = format!("{sigil}{name}");
            let renamed = match subject {
                Subject::Value(_) => Subject::Value(&text),
                Subject::Block(_) => Subject::Block(name),
                _ => Subject::Symbol(name),
            };
            if renamed != subject && !self.all_mentions(file, piece, renamed).is_empty() {
                return Err(format!("`{text}` is already in use"));
            }
            let edit = |reference: Reference| TextEdit { range: reference.range, text: text.clone() };
            Ok(self.all_mentions(file, piece, subject).into_iter().map(edit).collect())
        })
    }

    fn all_mentions(&self, file: FileId, piece: Piece<'_>, subject: Subject<'_>) -> Vec<Reference> {
        let (Subject::Symbol(name) | Subject::Declared { name, .. }) = subject else { return mentions(piece, subject) };
        let finder = memchr::memmem::Finder::new(name);
        let candidates = self.pieces(file).filter(|it| finder.find(it.text.as_bytes()).is_some());
        candidates.flat_map(|it| mentions(it, subject)).collect()
    }
}

fn sigil(subject: Subject<'_>) -> Option<&'static str> {
    match subject {
        Subject::Value(_) => Some("%"),
        Subject::Block(_) => Some(""),
        Subject::Symbol(_) => Some("@"),
        _ => None,
    }
}

fn mentions(piece: Piece<'_>, subject: Subject<'_>) -> Vec<Reference> {
    let lexed = piece.lexed();
    let all = &lexed.tokens;
    let is_mention = |index: usize, token: &Token<'_>| match subject {
        Subject::Value(name) | Subject::Block(name) => {
            token.text == name && piece.subject(&lexed, index) == Some(subject)
        }
        Subject::Symbol(name) => token.name() == name && piece.subject(&lexed, index) == Some(subject),
        Subject::Declared { name, .. } => token.name() == name && matches!(token.lexeme, Lexeme::Word | Lexeme::Hash),
        Subject::Instruction(_) | Subject::Loc(_) | Subject::Scope(_) => false,
    };
    let definition = match subject {
        Subject::Value(name) => piece.value_named(name).and_then(|value| piece.map().value(value)),
        Subject::Block(name) => piece.block_named(name).and_then(|block| piece.map().block(block)),
        Subject::Symbol(_) if matches!(piece.label.kind, Kind::Function | Kind::Global) => Some(piece.map().name),
        _ => None,
    };
    let is_declared = |index: usize| {
        let before = index.checked_sub(1).map(|at| all[at].text);
        piece.label.kind == Kind::Declaration && before.is_some_and(|word| INTRODUCERS.contains(&word))
    };
    let reference = |(index, token): (usize, &Token<'_>)| Reference {
        range: piece.absolute(token.range()),
        is_definition: definition.is_some_and(|range| token.start == usize::from(range.start())) || is_declared(index),
    };
    all.iter().enumerate().filter(|&(index, token)| is_mention(index, token)).map(reference).collect()
}
