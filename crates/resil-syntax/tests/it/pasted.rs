//! SIL as it comes out of a chat, a terminal or an editor that wraps lines.

use expect_test::expect;
use resil_syntax::parse_item;
use resil_syntax::split::split;

use crate::round_trip::{code_lines, reprinted};

const FUNCTION: &str = "sil [ossa] @f : $@convention(thin) (@owned C, Int) -> Int {
bb0(%0 : @owned $C, %1 : $Int):
  destroy_value %0 : $C
  %3 = function_ref @g : $@convention(thin) (Int, Int) -> Int
  %4 = apply %3(%1, %1) : $@convention(thin) (Int, Int) -> Int
  return %4 : $Int
}
";

#[test]
fn layout_changes_nothing() {
    let text = format!("{FUNCTION}{}", FUNCTION.replace("@f", "@h"));
    let expected = reprinted(&text);
    for (old, new) in [
        ("\n", "\n    "),
        ("\n  ", "\n"),
        ("\n  ", "\n\t"),
        ("\n", "\n\u{a0}"),
        ("sil ", "sil\u{a0}"),
        (", ", ",\n "),
        (" : ", " :\n  "),
        (" -> ", "\n  -> "),
        (" = ", " /* }\n /* sil */ */ = "),
    ] {
        assert!(code_lines(&reprinted(&text.replace(old, new))).eq(code_lines(&expected)), "{new:?}");
    }
}

#[test]
fn what_is_not_sil_is_named() {
    let without_lines = |count: usize| FUNCTION.split_inclusive('\n').skip(count).collect::<String>();
    let mut report = String::new();
    for (name, text) in [
        ("from the label", without_lines(1)),
        ("from an instruction", without_lines(2)),
        ("from a value", without_lines(3)),
        ("after a function", format!("{FUNCTION}{}", without_lines(1))),
        ("fenced", format!("```sil\n{FUNCTION}```\n")),
        ("coloured", format!("\x1b[1m{FUNCTION}")),
        ("with a NUL", FUNCTION.replace("return", "\0return")),
        ("carriage returns", format!("// A comment\n{FUNCTION}").replace('\n', "\r")),
    ] {
        for piece in split(&text) {
            for error in parse_item(&text[piece.range.clone()]).errors {
                let line = text[..piece.range.start + usize::from(error.range.start())].split('\n').count();
                report += &format!("{name}, line {line}: {}\n", error.message);
            }
        }
    }
    expect![[r#"
        from the label, line 1: this body has no header; put it inside `sil @name : $TYPE {` and `}`
        from an instruction, line 1: this body has no header; put it inside `sil @name : $TYPE {` and `}`
        from a value, line 1: this body has no header; put it inside `sil @name : $TYPE {` and `}`
        after a function, line 8: this body has no header; put it inside `sil @name : $TYPE {` and `}`
        fenced, line 1: this is a Markdown fence; keep only the text between the fences
        fenced, line 9: this is a Markdown fence; keep only the text between the fences
        coloured, line 1: this is a terminal's colour code; save the text without colours
        with a NUL, line 6: the control character 0x00 is not part of SIL
        carriage returns, line 1: this line ends in a carriage return alone; save the file with LF or CRLF line ends
    "#]]
    .assert_eq(&report);
}
