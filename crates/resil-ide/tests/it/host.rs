//! Positions, activity, sorting and the life of a file.

use expect_test::expect;
use resil_ide::Host;

use crate::{TEXT, cse};

#[test]
fn a_redefinition_points_at_both_names_wherever_they_move() {
    let mut host = Host::new();
    let file = host.set_text("a.sil", "/* τ */ sil @f : $() -> ()\r\nsil @f : $() -> ()".to_owned());
    assert_eq!(host.diagnostics(file)[0].notes[0].location.line, 1);
    host.edit(file, 0..0, "// above\n");
    expect![[r#"
        [
            Diagnostic {
                severity: Error,
                code: "redefinition",
                message: "`@f` is declared more than once",
                function: Some(
                    "f",
                ),
                location: Location {
                    file: "a.sil",
                    range: 43..44,
                    line: 3,
                    column: 6,
                    line_text: "sil @f : $() -> ()",
                    source: None,
                },
                notes: [
                    Note {
                        message: "the first one is here",
                        location: Location {
                            file: "a.sil",
                            range: 23..24,
                            line: 2,
                            column: 14,
                            line_text: "/* τ */ sil @f : $() -> ()",
                            source: None,
                        },
                    },
                ],
                is_about_swift: false,
            },
        ]
    "#]]
    .assert_debug_eq(&host.diagnostics(file));
}

#[test]
fn a_comment_recomputes_nothing() {
    let mut host = Host::new();
    let file = host.set_text("a.sil", TEXT.to_owned());
    host.optimize(file, &cse());
    assert_eq!(host.take_activity().recomputed["body"], ["caller", "leaf", "opener"]);
    host.set_text("a.sil", TEXT.replace("// leaf()", "// changed"));
    host.optimize(file, &cse());
    assert_eq!(host.diagnostics(file), []);
    expect![[r#"Activity { recomputed: {"body": [], "cse": [], "dominators": [], "types": ["caller", "leaf", "opener"], "verify": ["caller", "leaf", "opener"]}, functions: 3 }"#]]
        .assert_eq(&format!("{:?}", host.take_activity()));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let mut host = Host::new();
    let plain = host.set_text("plain.sil", TEXT.to_owned());
    let marked = host.set_text("marked.sil", format!("\u{feff}{}", TEXT.replace('\n', "\r\n")));
    assert_eq!(host.diagnostics(marked), []);
    assert_eq!(host.optimize(marked, &cse()).to_string(), host.optimize(plain, &cse()).to_string());
}

#[test]
fn sorted_output_keeps_declarations_first_and_in_order() {
    let mut host = Host::batch();
    let text = "import Swift\nsil @b : $() -> ()\nsil_global @g : $A\nstruct A {}\nsil @a : $() -> ()";
    let file = host.set_text("a.sil", text.to_owned());
    expect![[r#"
        import Swift
        struct A {}
        sil_global @g : $A

        sil @a : $() -> ()

        sil @b : $() -> ()
    "#]]
    .assert_eq(&host.optimize(file, &cse().with_sorted(true)).to_string());
}

#[test]
fn a_removed_file_is_empty_until_it_returns() {
    let mut host = Host::new();
    let file = host.set_text("a.sil", TEXT.to_owned());
    let output = host.optimize(file, &cse()).to_string();
    host.remove(file);
    assert!(!host.has_text(file, TEXT) && !host.has_text(file, ""));
    assert_eq!(host.optimize(file, &cse()).to_string(), "");
    assert_eq!(host.take_activity().functions, 0);
    assert_eq!(host.set_text("a.sil", TEXT.to_owned()), file);
    assert_eq!(host.optimize(file, &cse()).to_string(), output);
}
