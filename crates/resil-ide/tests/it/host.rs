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
fn a_global_is_declared_once() {
    let (first, second) = ("sil_global @g : $Builtin.Int64\n", "sil_global [let] @g : $Builtin.Int8\n");
    let mut host = Host::new();
    let file = host.set_text("a.sil", format!("{first}sil_global @g1 : $Builtin.Int8\n{second}"));
    let found = host.diagnostics(file);
    let summary: Vec<_> = found.iter().map(|it| (&*it.message, it.location.line, it.notes[0].location.line)).collect();
    assert_eq!(summary, [("`@g` is declared more than once", 3, 1)]);
    host.edit(file, 0..first.len(), "");
    assert_eq!(host.diagnostics(file), []);
    host.edit(file, 0..0, first);
    assert_eq!(host.diagnostics(file), found);
}

#[test]
fn a_comment_recomputes_nothing() {
    let mut host = Host::new();
    let mut save = |text: String| {
        let file = host.set_text("a.sil", text);
        host.optimize(file, &cse());
        assert_eq!(host.diagnostics(file), []);
        format!("{:?}\n", host.take_activity().recomputed)
    };
    let saves = [save(TEXT.to_owned()), save(TEXT.replace("// leaf()", "// changed"))];
    expect![[r#"
        {"body": ["caller", "leaf", "opener"], "cfg": ["caller", "leaf", "opener"], "cse": ["caller", "leaf", "opener"], "dominators": ["caller", "leaf", "opener"], "types": ["caller", "leaf", "opener"], "verify": ["caller", "leaf", "opener"]}
        {"body": [], "cse": [], "dominators": []}
    "#]].assert_eq(&saves.concat());
}

#[test]
fn a_location_has_a_bounded_part_of_a_long_line() {
    let operands: Vec<String> = (0..1000).map(|index| format!("/* τ */ %no{index}")).collect();
    let line = format!("  %0 = tuple ({})", operands.join(", "));
    let mut host = Host::new();
    let file = host.set_text("a.sil", format!("sil @f : $() -> () {{\nbb0:\n{line}\n  unreachable\n}}\n"));
    let found = host.diagnostics(file);
    assert_eq!(found.len(), operands.len());
    for (index, location) in found.iter().map(|diagnostic| &diagnostic.location).enumerate() {
        let name = format!("%no{index}");
        assert_eq!(location.column as usize, line[..line.find(&name).unwrap()].chars().count() + 1);
        assert!(location.line_text[location.start_in_line_text()..].starts_with(&name), "{location:?}");
        assert!(line.contains(location.line_text.trim_matches('…')) && location.line_text.len() < 2000);
    }
}

#[test]
fn a_file_that_stays_keeps_its_swift_source_when_removed_ones_are_freed() {
    let mut host = Host::new();
    let file = host.set_text("Shop.sil", include_str!("../../../../test-data/swift/Shop.sil").to_owned());
    let without_source = host.diagnostics(file);
    host.set_source_loader(|_, _| Some(include_str!("../../../../test-data/swift/Shop.swift").to_owned()));
    let with_source = host.diagnostics(file);
    assert_ne!(with_source, without_source);
    host.take_affected_files();

    let large = host.set_text("large.sil", format!("//{}", "-".repeat(1 << 20)));
    host.remove(large);
    assert_eq!(host.take_affected_files(), [file]);
    assert_eq!(host.diagnostics(file), with_source);
    assert_eq!(host.snapshot().outline(large), Ok(Vec::new()));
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
