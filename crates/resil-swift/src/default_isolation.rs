//! Writes `@MainActor` where `-default-isolation MainActor` implies it and the compiler does not print it.
//!
//! The compiler prints the attribute on members that have it from their type, but not on the type, nor on a global:
//!
//! ```text
//! final class Desk {                      @MainActor final class Desk {
//!   @MainActor var bell: Bell      =>       @MainActor var bell: Bell
//! }                                       }
//! ```

use resil_syntax::split::{Kind, split};

const TYPE_KEYWORDS: [&str; 3] = ["class", "struct", "enum"];
const KEYWORDS: [&str; 13] = [
    "class",
    "struct",
    "enum",
    "actor",
    "protocol",
    "extension",
    "func",
    "init",
    "subscript",
    "var",
    "let",
    "case",
    "typealias",
];

pub(crate) fn is_main_actor<'a>(flags: impl Iterator<Item = &'a str>) -> bool {
    let words: Vec<&str> = flags.flat_map(|flag| flag.split('=')).filter(|word| *word != "-Xfrontend").collect();
    words.windows(2).rfind(|pair| pair[0] == "-default-isolation").is_some_and(|pair| pair[1] == "MainActor")
}

/// Every line keeps its number.
pub(crate) fn spell_out(sil: &str) -> String {
    let mut text = String::with_capacity(sil.len());
    for piece in split(sil) {
        if piece.kind == Kind::Declaration {
            annotate(&sil[piece.range], &mut text);
        } else {
            text += &sil[piece.range];
        }
    }
    // This tells the check of the types that are declared inside functions.
    text + "\nprivate typealias DefaultIsolation = MainActor\n"
}

/// One printed line of a declaration.
struct Line<'a> {
    text: &'a str,
    indent: usize,
    keyword: Option<&'a str>,
    states_isolation: bool,
    is_nonisolated: bool,
}

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Line<'a> {
        let words: Vec<&str> = text.split([' ', '(', '<', '?', '!']).filter(|word| !word.is_empty()).collect();
        let is_comment = words.first().is_some_and(|word| word.starts_with("//"));
        let is_keyword = |index: &usize| match words[*index] {
            "class" => words.get(index + 1).is_some_and(|next| !KEYWORDS.contains(next) && *next != "final"),
            word => KEYWORDS.contains(&word),
        };
        let position = (0..words.len()).find(is_keyword).filter(|_| !is_comment);
        let modifiers = &words[..position.unwrap_or_default()];
        let is_actor = |word: &&str| word.strip_prefix('@').is_some_and(|name| name.starts_with(char::is_uppercase));
        let is_nonisolated = modifiers.iter().any(|word| matches!(*word, "nonisolated" | "@concurrent"));
        Line {
            text,
            indent: text.len() - text.trim_start_matches(' ').len(),
            keyword: position.map(|index| words[index]),
            states_isolation: is_nonisolated || modifiers.iter().any(is_actor),
            is_nonisolated,
        }
    }

    fn is_member(&self) -> bool {
        matches!(self.keyword, Some("func" | "init" | "subscript" | "var" | "let"))
    }
}

fn annotate(declaration: &str, out: &mut String) {
    let lines: Vec<Line<'_>> = declaration.split_inclusive('\n').map(Line::new).collect();
    // The lines of the declarations around this one, each with whether the default reaches into it.
    let mut around: Vec<(&Line<'_>, bool)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(keyword) = line.keyword else {
            *out += line.text;
            continue;
        };
        while around.pop_if(|(outer, _)| outer.indent >= line.indent).is_some() {}
        let is_in_reach = !line.states_isolation && around.last().is_none_or(|&(_, reaches)| reaches);
        let has_default = if TYPE_KEYWORDS.contains(&keyword) {
            // A type escapes the default by conforming to a protocol such as `Error`. Its members then state no actor.
            let inside = lines[index + 1..].iter().take_while(|it| it.indent > line.indent);
            is_in_reach
                && inside.filter(|it| it.indent == line.indent + 2 && it.is_member()).all(|it| it.states_isolation)
        } else {
            let is_global = around.last().is_none_or(|(outer, _)| outer.keyword == Some("extension"));
            is_in_reach && is_global && matches!(keyword, "var" | "let") && line.text.contains("@_hasStorage")
        };
        let (indent, rest) = line.text.split_at(line.indent);
        out.extend([indent, if has_default { "@MainActor " } else { "" }]);
        // Unlike the attribute, the default makes a class `Sendable` whatever its superclass.
        let (head, tail) = rest.split_at(rest.find(" where ").or(rest.find(" {")).unwrap_or(rest.len()));
        out.extend([
            head,
            if has_default && keyword == "class" && head.contains(" : ") { ", Sendable" } else { "" },
            tail,
        ]);
        around.push((line, has_default || keyword == "extension" || line.states_isolation && !line.is_nonisolated));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn the_default_reaches_types_and_globals_that_say_nothing_else() {
        let sil = "\
final class Desk<T> : Furniture where T : Wood {
  @_hasStorage @MainActor var bell: Bell { get set }
  enum Shift {
    case day
  }
  deinit
  nonisolated init()
}
nonisolated class Bell {
  class Clapper {
  }
}
struct Complaint : Error {
  @_hasStorage var bell: Bell { get set }
}
actor Porter {
  class Trolley {
  }
}
@_hasStorage @_hasInitialValue let spare: Bell { get }
@_hasStorage nonisolated(unsafe) var stray: Bell { get set }
extension Bell {
  @_hasStorage static let first: Bell { get }
  class func ring()
}
";
        let spelled = spell_out(sil);
        let changed: Vec<&str> = spelled.lines().filter(|line| !sil.lines().any(|old| old == *line)).collect();
        expect![[r#"
            @MainActor final class Desk<T> : Furniture, Sendable where T : Wood {
              @MainActor enum Shift {
            @MainActor @_hasStorage @_hasInitialValue let spare: Bell { get }
              @MainActor @_hasStorage static let first: Bell { get }

            private typealias DefaultIsolation = MainActor"#]]
        .assert_eq(&changed.join("\n"));
    }
}
