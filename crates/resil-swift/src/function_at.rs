//! Finds the SIL function that the compiler made from the code at a position in a Swift file.

use std::cmp::Reverse;
use std::path::Path;

use resil_syntax::split::{Kind, split};

/// A line and a column in bytes, both from 1.
type Position = (u32, u32);

/// How the compiler's comments name the functions that it makes from expressions. These share their lines with others.
const EXPRESSIONS: [&str; 3] = ["// closure #", "// implicit closure #", "// default argument "];

/// The symbol of the innermost function whose `loc`s lie around `position`. `file` is as the compiler was given it.
pub fn function_at<'a>(sil: &'a str, file: &Path, position: Position) -> Option<&'a str> {
    let quoted = format!("\"{}\":", file.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""));
    let mut around = Vec::new();
    for piece in split(sil).filter(|piece| piece.kind == Kind::Function) {
        let text = sil[piece.range].trim();
        // The first is the function's own. An initializer's body can have earlier ones, from its type's properties.
        let mut positions = text.split(&quoted).skip(1).filter_map(leading_position);
        let Some(start) = positions.next() else { continue };
        let Some(end) = positions.max() else { continue };
        let is_around = if EXPRESSIONS.iter().any(|name| text.starts_with(name)) {
            (start..=end).contains(&position)
        } else {
            (start.0..=end.0).contains(&position.0)
        };
        if is_around {
            around.push((start, end, piece.name));
        }
    }
    // Of those that start together, the longest has the code, and the others only call it.
    around.into_iter().min_by_key(|&(start, end, _)| Reverse((start, end))).map(|(.., symbol)| symbol)
}

fn leading_position(text: &str) -> Option<Position> {
    let mut numbers = text.split(|it: char| !it.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn the_innermost_function_is_found() {
        let sil = include_str!("../../../test-data/swift/Shop.sil");
        let found = [(2, 1), (4, 1), (9, 3), (11, 1), (20, 3), (20, 8), (21, 5), (23, 1)]
            .map(|position| format!("{position:?} {:?}\n", function_at(sil, Path::new("Shop.swift"), position)));
        expect![[r#"
            (2, 1) None
            (4, 1) Some("$s4main4keepyyAA4ItemCF")
            (9, 3) Some("$s4main4raceyyYaF")
            (11, 1) Some("$s4main4raceyyYaF")
            (20, 3) Some("$s4main5spawn4itemyAA4ItemC_tF")
            (20, 8) Some("$s4main5spawn4itemyAA4ItemC_tFyyYaYbScMYccfU_")
            (21, 5) Some("$s4main5spawn4itemyAA4ItemC_tFyyYaYbScMYccfU_")
            (23, 1) Some("$s4main5spawn4itemyAA4ItemC_tF")
        "#]]
        .assert_eq(&found.concat());
        assert_eq!(function_at(sil, Path::new("hop.swift"), (9, 3)), None);
    }
}
