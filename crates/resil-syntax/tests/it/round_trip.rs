//! Printing gives back what the compiler printed, and what people wrote in the compiler's layout.

use std::fs;

use expect_test::expect_file;
use resil_syntax::split::split;
use resil_syntax::{Item, parse_item, print_function, print_leading_comments, print_verbatim};

use crate::test_data;

pub(crate) fn reprinted(text: &str) -> String {
    let mut out = String::new();
    for piece in split(text).map(|piece| &text[piece.range]) {
        let parsed = parse_item(piece);
        assert!(parsed.errors.iter().all(|error| error.is_warning), "{:?} in {piece}", parsed.errors);
        if let Item::Function(function) = &parsed.item {
            print_leading_comments(&mut out, piece);
            print_function(&mut out, function, &parsed.source_map, None);
        } else {
            print_verbatim(&mut out, piece);
        }
    }
    out
}

pub(crate) fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split("// ").next()).map(str::trim).filter(|line| !line.is_empty())
}

#[test]
fn compiler_output_prints_back_line_for_line() {
    let paths = fs::read_dir(test_data("programs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.chain(["syntax/objective-c.sil", "syntax/raw-identifiers.sil"].map(test_data));
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "sil")) {
        let text = fs::read_to_string(&path).unwrap();
        let ours = reprinted(&text);
        assert_eq!(code_lines(&ours).count(), code_lines(&text).count(), "{path:?}");
        code_lines(&ours).zip(code_lines(&text)).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{path:?}"));
    }
}

#[test]
fn hand_written_text_is_laid_out_and_numbered() {
    let text = fs::read_to_string(test_data("syntax/hand-written.sil")).unwrap();
    let printed = reprinted(&text);
    expect_file![test_data("syntax/hand-written.printed.sil")].assert_eq(&printed);
    assert_eq!(reprinted(&format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))), printed);
}
