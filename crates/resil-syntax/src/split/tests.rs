//! Where the splitter cuts, and what it calls the pieces.

use expect_test::{Expect, expect};

use super::split;

fn outline(text: &str) -> String {
    assert_eq!(split(text).map(|piece| &text[piece.range]).collect::<String>(), text);
    let describe =
        |piece: super::Piece| format!("{:?} `{}` {}\n", piece.kind, piece.name, text[piece.range].lines().count());
    split(text).map(describe).collect()
}

/// Lists each piece's kind, name and number of lines.
fn check(text: &str, expected: Expect) {
    expected.assert_eq(&outline(text));
    assert_eq!(outline(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), outline(text));
}

#[test]
fn items_keep_the_comments_above_them() {
    check(
        "sil_stage raw\n\nimport Swift\nsil_scope 1 { parent 2 }\nsil_scope 2 { parent 3 }\n\n// Isolation: nonisolated\n\
         sil hidden [_semantics \"a@b]\"] @$f : $() -> () {\n} // end\nsil_global @g: $Int\nsil_vtable [serialized] C {}\n\
         sil_witness_table S: P module m {\n}\n\n// the end",
        expect![[r#"
            Stage `` 1
            Import `Swift` 2
            Scopes `` 2
            Function `$f` 4
            Global `g` 1
            VTable `C` 1
            WitnessTable `S: P module m` 2
            Trivia `` 2
        "#]],
    );
}

#[test]
fn a_missing_brace_costs_one_item() {
    check(
        "sil @f : $() -> () {\nbb0:\n  sil @g : $() -> () {\n}\n}\nstruct S {}\n",
        expect![[r#"
        Function `f` 2
        Function `g` 3
        Declaration `S` 1
    "#]],
    );
}

#[test]
fn strings_and_comments_hide_braces_and_keywords() {
    check(
        "sil @f : $() -> () { // {\n  \"\\\"{\" /* { /* */\nsil @no\n*/\n  alloc_box ${ var Int } // /*\n}\n\
         let s = \"\"\"\nsil @no {\n\"\"\"\n/* sil @no */ sil @g : $() -> ()\n/* open\nsil @no\n",
        expect![[r#"
            Function `f` 6
            Declaration `s` 3
            Function `g` 1
            Trivia `` 2
        "#]],
    );
}

#[test]
fn wrapped_lines_continue_their_item() {
    check(
        "sil\n  public @f : $@convention(thin)\n  @async () ->\n  @owned C\n{\n}\n@available(*, message: \")\")\n@frozen\n\
         public struct S\n{\n  var x: Int\n}\nfunc g(\n  class: Int,\n  sil: Int)\nsil_property #S.x (\n  stored_property #S.x : $Int)\n\
         @objc class C {}\n",
        expect![[r#"
            Function `f` 6
            Declaration `S` 6
            Declaration `g` 3
            Property `` 2
            Declaration `C` 1
        "#]],
    );
}

#[test]
fn a_witness_table_is_about_its_conforming_type() {
    let path = |name| super::subject_path(name).collect::<Vec<_>>();
    assert_eq!(path("Swift.Array.Index"), ["Swift", "Array", "Index"]);
    assert_eq!(path("Int\u{a0}: Hashable\u{a0}module Swift"), ["Int"]);
    assert_eq!(path("Int : Hashable module Swift"), ["Int"]);
    assert_eq!(path("hidden [serialized] <τ, U where τ : P, U == () -> ()> A<τ, U>.B: P module main"), ["A", "B"]);
}

/// A `sil` in a comment stops the search that passes over plain lines, so with one on every line none is passed over.
#[test]
fn passing_over_lines_changes_no_piece() {
    let lines = [
        "sil @f : $() -> () {",
        "  sil @g : $() -> ()",
        "}",
        "  %0 = tuple ()",
        "bb0:",
        "",
        "  // note",
        "/*",
        "*/",
        "\"\"\"",
        "struct S {",
        "  var x: Int",
        "*** SIL module before Early ***",
        "sil_scope 1 { parent 0 }",
    ];
    let outline = |text: &str| -> Vec<_> {
        super::split(text).map(|piece| (piece.kind, text[piece.range].matches('\n').count())).collect()
    };
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let chosen: Vec<&str> = (0..random.usize(..24)).map(|_| lines[random.usize(..lines.len())]).collect();
        let plain: String = chosen.iter().map(|line| format!("{line}\n")).collect();
        let mark = |line: &&str| if line.starts_with("***") { format!("{line}\n") } else { format!("{line} // sil\n") };
        assert_eq!(outline(&plain), outline(&chosen.iter().map(mark).collect::<String>()), "seed {seed}");
    }
}
