//! Incremental equals from scratch, whatever the edits and the number of threads.

use std::ops::Range;

use fastrand::Rng;
use resil_ide::{Host, Pass, Pipeline};

use crate::TEXT;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "", "\n", "\r\n", "{", "}", "/*", "*/", "//", "\"", "τ", "%", "1", "sil ", "@leaf", "sil_stage raw\n", "struct S {\n",
    "sil @leaf : $() -> ()\n", "  br bb1\nbb1:\n", "  %9 = integer_literal $Builtin.Int64, 7\n",
];

/// A range that starts and ends at a character, at a line or at a paragraph.
fn random_range(random: &mut Rng, text: &str) -> Range<usize> {
    let (separator, longest) = [("", 8), ("\n", 80), ("\n\n", 600)][random.usize(..3)];
    let align = |offset| text[..text.floor_char_boundary(offset)].rfind(separator).map_or(0, |at| at + separator.len());
    let start = random.usize(..=text.len());
    align(start)..align(start + random.usize(..longest))
}

fn check(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let functions = &TEXT[TEXT.find("\n// leaf").unwrap()..];
    let copies = (0..6).map(|copy| functions.replace("sil @", &format!("sil @copy{copy}_")));
    let original = TEXT.to_owned() + &copies.collect::<String>();
    let mut text = original.clone();
    let mut host = if seed % 8 == 7 { Host::batch() } else { Host::new() };
    let file = host.set_text("a.sil", text.clone());
    let mut pipeline = crate::cse();
    for step in 0..40 {
        let (range, inserted) = match random.u8(..12) {
            0 => (0..text.len(), original.as_str()),
            1..6 => (random_range(&mut random, &text), &original[random_range(&mut random, &original)]),
            _ => (random_range(&mut random, &text), FRAGMENTS[random.usize(..FRAGMENTS.len())]),
        };
        text.replace_range(range.clone(), inserted);
        if random.bool() {
            host.edit(file, range, inserted);
        } else {
            host.set_text("a.sil", text.clone());
        }
        assert!(host.has_text(file, &text), "seed {seed}, step {step}");
        if random.u8(..10) == 0 {
            pipeline = Pipeline { passes: vec![Pass::Cse; random.usize(..3)], sorted: random.bool() };
        }

        // Not asking after every edit lets the work pile up.
        let mut fresh = Host::batch();
        let fresh_file = fresh.set_text("a.sil", text.clone());
        if random.bool() {
            assert_eq!(host.diagnostics(file), fresh.diagnostics(fresh_file), "seed {seed}, step {step}");
        }
        if random.bool() {
            let expected = fresh.optimize(fresh_file, &pipeline).to_string();
            assert_eq!(host.optimize(file, &pipeline).to_string(), expected, "seed {seed}, step {step}");
        }
        assert_eq!(host.take_activity().functions, fresh.take_activity().functions);
    }
}

#[test]
fn any_edits_give_what_a_fresh_host_gives() {
    for threads in [1, 2] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| (0..24).for_each(check));
    }
}
