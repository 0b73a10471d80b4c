//! Finds the variables that Swift source declares `nonisolated(unsafe)`, which leaves no trace in SIL for a local.

use crate::tokens::raw_identifier_length;

/// A word of such a declaration. Those of its type and initial value are included, since no variable is declared there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnsafeName {
    pub line: u32,
    /// From 1, in bytes, as a `loc` counts.
    pub column: u32,
    pub name: Box<str>,
}

/// In the order of the text.
pub(crate) fn unsafe_names(tokens: &[Token<'_>]) -> Vec<UnsafeName> {
    let mut names = Vec::new();
    for (start, window) in tokens.windows(4).enumerate() {
        if window.iter().map(|token| token.text).eq(["nonisolated", "(", "unsafe", ")"]) {
            add_declaration(&tokens[start + window.len()..], &mut names);
        }
    }
    names.sort_by_key(|name| (name.line, name.column));
    names
}

pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

fn add_declaration(tokens: &[Token], names: &mut Vec<UnsafeName>) {
    let modifiers = tokens.iter().take_while(|token| matches!(token.text, "weak" | "unowned" | "lazy")).count();
    let tokens = &tokens[modifiers..];
    if !tokens.first().is_some_and(|token| matches!(token.text, "let" | "var")) {
        return;
    }
    let (mut brackets, mut braces) = (0, 0);
    for (previous, token) in tokens.iter().zip(&tokens[1..]) {
        let continues = matches!(previous.text, "," | "=" | ":") || matches!(token.text, "," | "=" | ".");
        if brackets + braces == 0 && (token.text == ";" || token.line > previous.line && !continues) {
            return;
        }
        match token.text {
            "(" | "[" => brackets += 1,
            "{" => braces += 1,
            ")" | "]" if brackets > 0 => brackets -= 1,
            "}" if braces > 0 => braces -= 1,
            ")" | "]" | "}" => return,
            word if braces == 0 && word.starts_with(is_in_word) => {
                names.push(UnsafeName { line: token.line, column: token.column, name: word.trim_matches('`').into() });
            }
            _ => {}
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$' | '`') || !character.is_ascii()
}

/// Words, strings and single marks, without comments.
pub(crate) fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut offset, mut line, mut line_start) = (Vec::new(), 0, 1, 0);
    while let rest @ [first, ..] = &source.as_bytes()[offset..] {
        let (length, is_token) = match rest {
            [b'/', b'/', ..] => (memchr::memchr(b'\n', rest).unwrap_or(rest.len()), false),
            [b'/', b'*', ..] => (block_comment_length(rest), false),
            [b'"', ..] => (string_length(rest), true),
            [b'`', ..] if let Some(length) = raw_identifier_length(&source[offset..]) => (length, true),
            _ => {
                (source[offset..].find(|it| !is_in_word(it)).unwrap_or(rest.len()).max(1), !first.is_ascii_whitespace())
            }
        };
        if is_token {
            tokens.push(Token {
                text: &source[offset..offset + length],
                line,
                column: (offset - line_start) as u32 + 1,
            });
        }
        for newline in memchr::memchr_iter(b'\n', &rest[..length]) {
            (line, line_start) = (line + 1, offset + newline + 1);
        }
        offset += length;
    }
    tokens
}

fn block_comment_length(text: &[u8]) -> usize {
    let (mut length, mut depth) = (2, 1);
    while depth > 0 && length < text.len() {
        (length, depth) = match text[length..] {
            [b'/', b'*', ..] => (length + 2, depth + 1),
            [b'*', b'/', ..] => (length + 2, depth - 1),
            _ => (length + 1, depth),
        };
    }
    length
}

fn string_length(text: &[u8]) -> usize {
    let quote: &[u8] = if text.starts_with(b"\"\"\"") { b"\"\"\"" } else { b"\"" };
    let mut length = quote.len();
    loop {
        match &text[length..] {
            [] => return length,
            [b'\n', ..] if quote.len() == 1 => return length,
            [b'\\', b'\\' | b'"', ..] => length += 2,
            rest if rest.starts_with(quote) => return length + quote.len(),
            _ => length += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    const SOURCE: &str = r#"func f() {
  nonisolated(unsafe) let é = 1, `b` = run { inner in let also = inner }; let after = 2
  nonisolated(unsafe)
  var (c, d) = pair,
      e: Box
  let next = 3
  // nonisolated(unsafe)
  let commented = "\" nonisolated(unsafe) let quoted"
  /* /* */ nonisolated(unsafe) */ let nested = 4
  if true { nonisolated( unsafe ) weak var last = e }; let outside = 5
}"#;

    #[test]
    fn finds_each_binding_and_nothing_after_the_declaration() {
        let names: Vec<_> =
            unsafe_names(&tokens(SOURCE)).iter().map(|it| format!("{}:{}:{}", it.name, it.line, it.column)).collect();
        expect!["é:2:27 1:2:32 b:2:35 run:2:41 c:4:8 d:4:11 pair:4:16 e:5:7 Box:5:10 last:10:44 e:10:51"]
            .assert_eq(&names.join(" "));
    }

    #[test]
    fn a_cut_file_gives_no_other_positions() {
        let whole: Vec<_> = unsafe_names(&tokens(SOURCE)).iter().map(|it| (it.line, it.column)).collect();
        for (end, _) in SOURCE.char_indices() {
            assert!(unsafe_names(&tokens(&SOURCE[..end])).iter().all(|it| whole.contains(&(it.line, it.column))));
        }
    }
}
