//! A broken line costs one diagnostic, and no text makes the parser panic.

use std::fmt::Write;
use std::fs;

use expect_test::expect_file;
use resil_syntax::parse_item;
use resil_syntax::split::split;

use crate::round_trip::reprinted;
use crate::test_data;

#[test]
fn each_mistake_is_reported_once() {
    let text = fs::read_to_string(test_data("syntax/broken.sil")).unwrap();
    let mut out = String::new();
    for piece in split(&text) {
        for error in parse_item(&text[piece.range.clone()]).errors {
            let line = text[..piece.range.start + usize::from(error.range.start())].matches('\n').count();
            let source = text.lines().nth(line).unwrap().trim();
            writeln!(out, "{}: {}: {}\n    {source}", line + 1, error.code, error.message).unwrap();
        }
    }
    expect_file![test_data("syntax/broken.errors")].assert_eq(&out);
}

#[test]
fn mangled_text_has_errors_in_range_or_prints_stably() {
    let mut random = fastrand::Rng::with_seed(7);
    let texts =
        ["syntax/hand-written.sil", "programs/shapes.ossa.sil", "syntax/raw-identifiers.sil", "table/newer.sil"]
            .map(|name| fs::read_to_string(test_data(name)).unwrap());
    let items: Vec<&str> = texts.iter().flat_map(|text| split(text).take(60).map(|piece| &text[piece.range])).collect();
    let noise: Vec<char> = "%$@#(){}[]<>\"`\\/*:,.=!-\n τ0a".chars().collect();
    for _ in 0..20_000 {
        let mut chars: Vec<char> = items[random.usize(..items.len())].chars().collect();
        let start = random.usize(..chars.len());
        let end = if random.u8(..8) == 0 { chars.len() } else { chars.len().min(start + random.usize(..4)) };
        chars.splice(start..end, (0..random.usize(..3)).map(|_| noise[random.usize(..noise.len())]));
        let text: String = chars.into_iter().collect();
        let errors = parse_item(&text).errors;
        assert!(errors.iter().all(|error| text.get(std::ops::Range::<usize>::from(error.range)).is_some()), "{text}");
        if errors.is_empty() && split(&text).count() == 1 {
            let once = reprinted(&text);
            assert_eq!(reprinted(&once), once, "{text}");
        }
    }
}

#[test]
fn a_warning_does_not_hide_text_after_the_closing_brace() {
    let errors = parse_item("sil @f : $() -> () {\nbb0:\n  novelty {\n}\n  unreachable\n}\n").errors;
    assert_eq!(errors.iter().map(|error| error.is_warning).collect::<Vec<_>>(), [true, false], "{errors:?}");
}
