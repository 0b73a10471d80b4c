//! Finds the instructions that one state of a function has and the other has not.

use resil_syntax::code::{code, without_position};
use resil_syntax::tokens::Lexeme;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Function, State};

/// A change in the number of instructions that have some text.
pub struct Blame<'a> {
    pub before: usize,
    pub after: usize,
    pub removed: Vec<Instruction<'a>>,
    pub added: Vec<Instruction<'a>>,
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// In the log, from 1.
    pub line: usize,
    /// Without its position and its comment.
    pub text: &'a str,
    is_match: bool,
}

impl<'a> Function<'a> {
    /// `None` unless the number of instructions that have one of `texts` has changed. An instruction has its `loc`, and a
    /// `function_ref` the Swift name above it.
    pub fn blame(&self, texts: &[String]) -> Option<Blame<'a>> {
        let may_match = |state: &State<'_>| texts.iter().any(|text| state.text.contains(text));
        if !self.differs || !self.previous.iter().chain([&self.state]).any(may_match) {
            return None;
        }
        let old = self.previous.map(|previous| instructions(previous, texts)).unwrap_or_default();
        let new = instructions(self.state, texts);
        let [before, after] = [&old, &new].map(|all| all.iter().filter(|it| it.is_match).count());
        if before == after {
            return None;
        }
        let [old_shapes, new_shapes] = [&old, &new].map(|all| all.iter().map(shape).collect::<Vec<_>>());
        let mut blame = Blame { before, after, removed: Vec::new(), added: Vec::new() };
        for run in capture_diff_slices(Algorithm::Patience, &old_shapes, &new_shapes) {
            if run.tag() != DiffTag::Equal {
                blame.removed.extend(old[run.old_range()].iter().filter(|it| it.is_match));
                blame.added.extend(new[run.new_range()].iter().filter(|it| it.is_match));
            }
        }
        Some(blame)
    }
}

fn instructions<'a>(state: State<'a>, texts: &[String]) -> Vec<Instruction<'a>> {
    let mut instructions = Vec::new();
    // The compiler names the function of a `function_ref` in a comment on the line before.
    let mut comment_above = "";
    // The compiler indents nothing else.
    for (line, written) in (state.line..).zip(state.text.lines()).filter(|(_, written)| written.starts_with(' ')) {
        let written = written.trim_start();
        let Some(last) = code(written).last() else {
            comment_above = written;
            continue;
        };
        let whole = &written[..last.range().end];
        let is_match = texts.iter().any(|text| whole.contains(text) || comment_above.contains(text));
        instructions.push(Instruction { line, text: without_position(whole), is_match });
        comment_above = "";
    }
    instructions
}

/// What is left without the names of values and blocks.
fn shape<'a>(instruction: &Instruction<'a>) -> (bool, Vec<&'a str>) {
    let is_block = |word: &str| word.strip_prefix("bb").is_some_and(|number| number.parse::<u32>().is_ok());
    let tokens = code(instruction.text).filter(|token| token.lexeme != Lexeme::Value && !is_block(token.text));
    (instruction.is_match, tokens.map(|token| token.text).collect())
}
