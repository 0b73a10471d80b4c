//! Renames the values, blocks and archetypes of a printed function, so that one new line does not change all the rest.

use resil_syntax::tokens::{Lexeme, Token, tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::splice::spliced;

/// What stands before the number in the name of a value, a block and an archetype.
const PREFIXES: [&str; 3] = ["%", "bb", "uuid"];

/// Replaces each archetype's quoted UUID with `uuid0`, `uuid1` and so on, in the order of first use.
pub(super) fn number_archetypes(text: &str) -> String {
    let mut numbers = FxHashMap::default();
    rewrite(text, |token| {
        let leads = ["@opened(", "@pack_element(", " uuid ", ", id "];
        let is_uuid = matches!(token.lexeme, Lexeme::String | Lexeme::Number)
            && leads.iter().any(|lead| text[..token.start].ends_with(lead));
        if !is_uuid {
            return None;
        }
        let next = numbers.len();
        Some(format!("uuid{}", numbers.entry(token.text).or_insert(next)))
    })
}

/// The text with each token for which there is a replacement replaced.
fn rewrite<'a>(text: &'a str, mut replacement: impl FnMut(&Token<'a>) -> Option<String>) -> String {
    spliced(text, tokens(text).filter_map(|token| Some((token.range(), replacement(&token)?))))
}

/// `new`, with the names that `old` has for the same things, and with numbers that `old` does not use for the rest.
/// The renaming is one to one, so it hides no difference.
pub(super) fn adopt(old: &str, new: &str) -> String {
    let (old_lines, new_lines) = (lines(old), lines(new));
    let [old_shapes, new_shapes] =
        [&old_lines, &new_lines].map(|lines| lines.iter().map(|line| &line.shape).collect::<Vec<_>>());
    let alike = capture_diff_slices(Algorithm::Patience, &old_shapes, &new_shapes);
    let mut pairs: Vec<(&Use, &Use)> = (alike.iter().filter(|run| run.tag() == DiffTag::Equal))
        .flat_map(|run| run.old_range().zip(run.new_range()))
        .flat_map(|(old, new)| old_lines[old].names.iter().zip(&new_lines[new].names))
        .collect();
    // Definitions decide first. Uses then pair the names whose definitions have changed.
    pairs.sort_by_key(|(old, new)| !(old.is_first && new.is_first));
    let (mut renamed, mut taken) = (FxHashMap::default(), FxHashSet::default());
    // The entry is the same block, whatever has become of its arguments.
    let entry = Name::parse("bb0").expect("that is a block's name");
    renamed.insert(entry, entry.number);
    taken.insert(entry);
    for (old, new) in pairs {
        if !renamed.contains_key(&new.name) && !taken.contains(&old.name) {
            taken.insert(old.name);
            renamed.insert(new.name, old.name.number);
        }
    }

    let mut unused = [0; PREFIXES.len()];
    for Use { name, .. } in old_lines.iter().flat_map(|line| &line.names) {
        unused[name.prefix] = unused[name.prefix].max(name.number + 1);
    }
    rewrite(new, |token| {
        let name = Name::parse(token.text)?;
        let number = renamed.entry(name).or_insert_with(|| {
            unused[name.prefix] += 1;
            unused[name.prefix] - 1
        });
        Some(format!("{}{number}", PREFIXES[name.prefix]))
    })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name {
    /// An index into `PREFIXES`.
    prefix: usize,
    number: u64,
}

impl Name {
    fn parse(word: &str) -> Option<Name> {
        PREFIXES.iter().enumerate().find_map(|(prefix, text)| {
            Some(Name { prefix, number: word.strip_prefix(text)?.parse::<u32>().ok()?.into() })
        })
    }
}

struct Use {
    name: Name,
    is_first: bool,
}

struct Line {
    /// The text without the numbers in its names.
    shape: String,
    names: Vec<Use>,
}

fn lines(text: &str) -> Vec<Line> {
    let mut seen = FxHashSet::default();
    let read = |text| {
        let mut names = Vec::new();
        let shape = rewrite(text, |token| {
            let name = Name::parse(token.text)?;
            names.push(Use { name, is_first: seen.insert(name) });
            Some(PREFIXES[name.prefix].to_owned())
        });
        Line { shape, names }
    };
    text.lines().map(read).collect()
}
