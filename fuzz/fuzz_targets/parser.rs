//! Any text splits and parses, with errors in range. What has no errors prints as text that prints as itself.

#![no_main]

use std::ops::Range;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use resil_syntax::split::split;
use resil_syntax::{Item, parse_header, parse_item, print_function};

/// The printed function, if the text is one and has no errors.
fn reprinted(text: &str) -> Option<String> {
    let parsed = parse_item(text);
    assert!(parsed.errors.iter().all(|error| text.get(Range::<usize>::from(error.range)).is_some()));
    let Item::Function(function) = &parsed.item else { return None };
    let mut out = String::new();
    print_function(&mut out, function, &parsed.source_map, None);
    parsed.errors.iter().all(|error| error.is_warning).then_some(out)
}

fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    reprinted(&text);
    let mut end = 0;
    for piece in split(&text) {
        assert_eq!(std::mem::replace(&mut end, piece.range.end), piece.range.start);
        parse_header(&text[piece.range.clone()]);
        if let Some(once) = reprinted(&text[piece.range]) {
            assert_eq!(reprinted(&once), Some(once));
        }
    }
    assert_eq!(end, text.len());
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if seed.is_multiple_of(4) {
        resil_fuzz::mutate(data, size, max_size, seed)
    } else {
        fuzzer_mutate(data, size, max_size)
    }
});
