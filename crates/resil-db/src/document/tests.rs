//! Which readers an edit reaches, and what becomes of inputs.

use resil_ir::Symbol;

use super::*;
use crate::Module;

fn function(name: &str) -> String {
    format!("sil @{name} : $@convention(thin) () -> () {{\nbb0:\n  unreachable\n}}\n")
}

/// The names of the items that are dirty after the edit. `b` reads the body of `a`, and `c` that of `b`;
/// `d` reads the header of `a`, and `e` that of the undefined `z`.
fn dirty_after(from: &str, to: &str) -> String {
    let text = ["a", "b", "c", "d", "e"].map(function).concat();
    let mut db = Database::new(true, Box::new(|_| None));
    let mut document = Document::load(&db, FileId(0), text.clone());
    let module = |reader: usize| Module::seen_from(&db, document.input(document.items()[reader]));
    assert!(module(1).function(Symbol::new("a")).is_some());
    assert!(module(2).function(Symbol::new("b")).is_some());
    assert!(module(3).header(Symbol::new("a")).is_some());
    assert!(module(4).header(Symbol::new("z")).is_none());
    let start = text.find(from).unwrap();
    let dirty = document.edit(&mut db, start..start + from.len(), to);
    let mut names: Vec<_> = dirty.iter().map(|&id| document.label(id).name.unwrap().as_str()).collect();
    names.sort();
    names.concat()
}

#[test]
fn a_body_edit_reaches_body_readers_transitively() {
    assert_eq!(dirty_after("unreachable", "br bb0"), "abc");
}

#[test]
fn a_header_edit_or_a_removal_reaches_every_reader() {
    assert_eq!(dirty_after("sil @a", "sil hidden @a"), "abcd");
    assert_eq!(dirty_after(&function("a"), ""), "abcd");
}

#[test]
fn a_new_definition_reaches_those_who_missed_it() {
    assert_eq!(dirty_after("", &function("z")), "ez");
}

#[test]
fn inputs_of_deleted_items_are_used_again() {
    let mut db = Database::new(true, Box::new(|_| None));
    let mut document = Document::load(&db, FileId(0), function("first"));
    for round in 0..20 {
        document.edit(&mut db, 0..document.len(), "");
        document.edit(&mut db, 0..0, &function(&format!("f{round}")));
    }
    assert_eq!(document.roster.len(), 1);
}

#[test]
fn any_edits_give_the_pieces_of_a_fresh_split() {
    #[rustfmt::skip]
    const FRAGMENTS: &[&str] = &[
        "\n", "\n", "\r\n", "{", "}\n", "/*", "*/", "//", "\"", "\"\"\"", "\\", "τ", "\u{feff}", " ", "(", ",", "[", "@a\n",
        "sil @f : $T\n", "sil @g : $T {\n", "sil", "sil_scope 1 {}\n", "sil_stage raw\n", "struct S {}\n", "public\n",
    ];
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut db = Database::new(true, Box::new(|_| None));
        let mut text = String::new();
        let mut document = Document::load(&db, FileId(0), String::new());
        for _ in 0..60 {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..12));
            let inserted: String = (0..random.usize(..5)).map(|_| FRAGMENTS[random.usize(..FRAGMENTS.len())]).collect();
            text.replace_range(start..end, &inserted);
            document.edit(&mut db, start..end, &inserted);

            let describe =
                |&id| (document.label(id), document.text(id), document.offset(id), document.lines_before(id));
            let fresh = split(&text).map(|piece| {
                let start = piece.range.start;
                (Label::of(&piece), &text[piece.range], start, text[..start].matches('\n').count())
            });
            assert_eq!(
                document.items().iter().map(describe).collect::<Vec<_>>(),
                fresh.collect::<Vec<_>>(),
                "seed {seed}"
            );
            let key = Key::Function(Symbol::new("f"));
            let defining = document.items().iter().filter(|&&id| keys(document.label(id)).any(|other| other == key));
            assert_eq!(
                db.index().definitions(FileId(0), key),
                defining.map(|&id| document.input(id)).collect::<Definitions>()
            );
        }
    }
}
