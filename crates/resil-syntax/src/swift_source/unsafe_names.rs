//! Finds the variables that Swift source declares `nonisolated(unsafe)`, which leaves no trace in SIL for a local.

use super::lexer::{Token, is_in_word};

/// A word of such a declaration. Those of its type and initial value are included, since no variable is declared there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnsafeName {
    pub line: u32,
    /// From 1, in bytes, as a `loc` counts.
    pub column: u32,
    pub name: Box<str>,
}

/// In the order of the text.
pub(super) fn unsafe_names(tokens: &[Token<'_>]) -> Vec<UnsafeName> {
    let mut names = Vec::new();
    for (start, window) in tokens.windows(4).enumerate() {
        if window.iter().map(|token| token.text).eq(["nonisolated", "(", "unsafe", ")"]) {
            add_declaration(&tokens[start + window.len()..], &mut names);
        }
    }
    names.sort_by_key(|name| (name.line, name.column));
    names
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

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::swift_source::lexer::tokens;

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
