//! What becomes of inputs under edits.

use super::*;

fn function(name: &str) -> String {
    format!("sil @{name} : $@convention(thin) () -> () {{\nbb0:\n  unreachable\n}}\n")
}

#[test]
fn inputs_of_deleted_items_are_used_again() {
    let mut db = salsa::DatabaseImpl::new();
    let mut document = Document::load(&db, FileId(0), function("first"), true);
    for round in 0..20 {
        document.edit(&mut db, 0..document.len(), "");
        document.edit(&mut db, 0..0, &function(&format!("f{round}")));
    }
    assert_eq!(document.table.len(), 1);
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
        let mut db = salsa::DatabaseImpl::new();
        let mut text = String::new();
        let mut document = Document::load(&db, FileId(0), String::new(), true);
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
        }
    }
}
