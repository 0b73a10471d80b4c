//! The tokens of an item, with tables that tell in constant time what each one is.

use resil_ir::{Body, InstId};
use resil_syntax::SourceMap;
use resil_syntax::tokens::{Lexeme, Token, tokens};
use rustc_hash::FxHashSet;

pub(crate) struct Lexed<'s> {
    pub(crate) tokens: Vec<Token<'s>>,
    /// Where each block's label starts.
    pub(crate) labels: FxHashSet<usize>,
    /// Each instruction with the label of each block that it branches to.
    pub(crate) targets: FxHashSet<(InstId, &'s str)>,
    /// Where each `%0` in an effects line starts. That is an argument's position, and no value.
    pub(crate) positions: FxHashSet<usize>,
}

impl<'s> Lexed<'s> {
    pub(crate) fn new(text: &'s str, map: &SourceMap, body: Option<&Body>) -> Lexed<'s> {
        let tokens: Vec<Token<'s>> = tokens(text).collect();
        let (mut labels, mut targets) = (FxHashSet::default(), FxHashSet::default());
        if let Some(body) = body {
            labels.extend(body.blocks().filter_map(|block| map.block(block)).map(|label| usize::from(label.start())));
            for inst in body.insts() {
                let named = body[inst].targets().filter_map(|target| map.block(target.block));
                targets.extend(named.map(|label| (inst, &text[label])));
            }
        }
        let header = tokens.iter().take_while(|token| body.is_none() || map.inst_before(token.start).is_none());
        let positions = in_effects_lines(text, header);
        Lexed { tokens, labels, targets, positions }
    }
}

fn in_effects_lines<'a>(text: &str, tokens: impl Iterator<Item = &'a Token<'a>>) -> FxHashSet<usize> {
    let mut found = FxHashSet::default();
    let (mut previous_end, mut is_in_effects_line) = (0, false);
    for token in tokens {
        if text[previous_end..token.start].contains('\n') {
            is_in_effects_line = token.text == "[";
        }
        if is_in_effects_line && token.lexeme == Lexeme::Value {
            found.insert(token.start);
        }
        previous_end = token.range().end;
    }
    found
}
