//! Incremental equals from scratch, whatever the edits and the number of threads.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use resil_ide::{Checks, Host, Loader, ModuleText, Pass, Pipeline};

use crate::TEXT;

const TYPES: &str = include_str!("../../../../test-data/incremental/types.sil");
const GENERICS: &str = include_str!("../../../../test-data/specialize/calls.sil");

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "", "\n", "\r\n", "{", "}", "/*", "*/", "//", "\"", "τ", "%", "1", "sil ", "@leaf", "sil_stage raw\n", "struct S {\n",
    "sil @leaf : $() -> ()\n", "  br bb1\nbb1:\n", "  %9 = integer_literal $Builtin.Int64, 7\n",
];

/// Whole items that change what the names in `TYPES` mean.
const DECLARATIONS: &[&str] = &[
    "import Library\n",
    "struct Int { var _value: Builtin.Int8 }\n",
    "struct Point { var x: Builtin.Int16 }\n",
    "struct Outside { var size: Token.Item }\n",
    "typealias Token = Point\n",
    "extension Token : Source { typealias Item = Builtin.Int1 }\n",
    "extension Token.Item {}\n",
    "sil_witness_table Token: Source module main {\n  associated_type Item: Builtin.Int32\n}\n",
];

const LIBRARY: &str =
    "public struct Outside { public var size: Point }\n\npublic struct Point { public var x: Token }\n";

fn loader(library: &Arc<Mutex<String>>) -> Loader {
    let library = library.clone();
    Box::new(move |name| (name == "Library").then(|| ModuleText::Sil(library.lock().unwrap().clone())))
}

/// A range that starts and ends at a character, at a line or at a paragraph.
fn random_range(random: &mut Rng, text: &str) -> Range<usize> {
    let (separator, longest) = [("", 8), ("\n", 80), ("\n\n", 600)][random.usize(..3)];
    let align = |offset| text[..text.floor_char_boundary(offset)].rfind(separator).map_or(0, |at| at + separator.len());
    let start = random.usize(..=text.len());
    align(start)..align(start + random.usize(..longest))
}

/// Closes `a.sil`, another file or both. The other may be so large that the host frees what it has.
fn close_and_open(random: &mut Rng, host: &mut Host, text: &str) {
    let file = host.set_text("a.sil", text.to_owned());
    if random.bool() {
        host.remove(file);
    }
    let padding = "-".repeat([0, 300 << 10][random.usize(..2)]);
    let other = host.set_text(&format!("other{}.sil", random.u8(..3)), format!("{TEXT}//{padding}"));
    assert_eq!(host.diagnostics(other), []);
    host.remove(other);
    assert_eq!(host.set_text("a.sil", text.to_owned()), file);
}

fn check(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let functions = &TEXT[TEXT.find("\n// leaf").unwrap()..];
    let copies = (0..6).map(|copy| functions.replace("sil @", &format!("sil @copy{copy}_")));
    let original =
        TEXT.to_owned() + TYPES + &GENERICS[GENERICS.find("\nclass").unwrap()..] + &copies.collect::<String>();
    let mut text = original.clone();
    let library = Arc::new(Mutex::new(LIBRARY.to_owned()));
    let loader = || loader(&library);
    let mut host = if seed % 8 == 7 { Host::batch_with_imports(loader()) } else { Host::with_imports(loader()) };
    let file = host.set_text("a.sil", text.clone());
    let mut pipeline = crate::cse().with_print_types(seed.is_multiple_of(2));
    if seed.is_multiple_of(3) {
        pipeline.passes = Pass::ALL.to_vec();
    }
    for step in 0..40 {
        let (range, inserted) = match random.u8(..18) {
            0 => (0..text.len(), original.as_str()),
            1..6 => (random_range(&mut random, &text), &original[random_range(&mut random, &original)]),
            6..12 => {
                let mut starts: Vec<usize> = text.match_indices("\n\n").map(|(at, _)| at + 1).collect();
                starts.push(text.len());
                let start = starts[random.usize(..starts.len()) / 2];
                let old = DECLARATIONS.iter().find_map(|old| text.find(old).map(|at| at..at + old.len()));
                (
                    old.filter(|_| random.bool()).unwrap_or(start..start),
                    DECLARATIONS[random.usize(..DECLARATIONS.len())],
                )
            }
            _ => (random_range(&mut random, &text), FRAGMENTS[random.usize(..FRAGMENTS.len())]),
        };
        text.replace_range(range.clone(), inserted);
        if random.bool() {
            host.edit(file, range, inserted);
        } else {
            host.set_text("a.sil", text.clone());
        }
        if random.u8(..8) == 0 {
            close_and_open(&mut random, &mut host, &text);
        }
        assert!(host.has_text(file, &text), "seed {seed}, step {step}");
        if random.u8(..4) == 0 {
            let mut imported = library.lock().unwrap();
            let range = random_range(&mut random, &imported);
            imported
                .replace_range(range, [LIBRARY, DECLARATIONS[random.usize(..DECLARATIONS.len())]][random.usize(..2)]);
            drop(imported);
            host.reload_import("Library");
        }
        if random.u8(..10) == 0 {
            let passes: Vec<Pass> =
                (0..random.usize(..4)).map(|_| Pass::ALL[random.usize(..Pass::ALL.len())]).collect();
            pipeline = Pipeline::new(&passes).with_sorted(random.bool()).with_print_types(random.bool());
        }

        // Not asking after every edit lets the work pile up.
        let mut fresh = Host::batch_with_imports(loader());
        let fresh_file = fresh.set_text("a.sil", text.clone());
        if random.bool() {
            let checks = Checks::usual().with_verify_after(&pipeline.passes);
            assert_eq!(host.check(file, &checks), fresh.check(fresh_file, &checks), "seed {seed}, step {step}");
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
