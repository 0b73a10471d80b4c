//! After any edits, a host answers as a fresh one does.
//!
//! An input is a text, and then edits that each start with the byte 0xFF.

#![no_main]

use std::ops::Range;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use resil_ide::{Checks, Host, Pass, Pipeline};

/// The range that three bytes choose, which starts and ends at a `separator`.
fn range(text: &str, [high, low, length]: [u8; 3], separator: &str) -> Range<usize> {
    let start = usize::from(u16::from_be_bytes([high, low])) % (text.len() + 1);
    let align = |offset| text[..text.floor_char_boundary(offset)].rfind(separator).map_or(0, |at| at + separator.len());
    align(start)..align(start + usize::from(length) * (1 + 4 * separator.len()) / 8)
}

fn check(data: &[u8]) {
    let mut parts = data.split(|&byte| byte == 0xFF);
    let original = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let mut text = original.to_string();
    let mut host = Host::new();
    let file = host.set_text("a.sil", text.clone());
    let pipeline = Pipeline::new(Pass::ALL).with_print_types(data.len().is_multiple_of(2));
    let checks = Checks::usual().with_verify_after(Pass::ALL);
    host.check(file, &checks);
    host.optimize(file, &pipeline);
    for edit in parts.take(8) {
        let &[mode, high, low, length, ref typed @ ..] = edit else { continue };
        let separator = ["", "\n", "\n\n"][usize::from(mode >> 3) % 3];
        let [pastes, replaces_all, asks] = [1, 2, 4].map(|bit| mode & bit != 0);
        let inserted = match typed.first_chunk().filter(|_| pastes) {
            Some(&source) => original[range(&original, source, separator)].into(),
            None => String::from_utf8_lossy(typed),
        };
        let replaced = range(&text, [high, low, length], separator);
        text.replace_range(replaced.clone(), &inserted);
        if replaces_all {
            host.set_text("a.sil", text.clone());
        } else {
            host.edit(file, replaced, &inserted);
        }
        assert!(host.has_text(file, &text));
        if asks {
            let mut fresh = Host::batch();
            let fresh_file = fresh.set_text("a.sil", text.clone());
            assert_eq!(host.check(file, &checks), fresh.check(fresh_file, &checks));
            assert_eq!(host.optimize(file, &pipeline).to_string(), fresh.optimize(fresh_file, &pipeline).to_string());
        }
    }
}

fuzz_target!(|data: &[u8]| resil_fuzz::on_one_thread(|| check(data)));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    // Half of the time, only the edits change.
    let start = data[..size].iter().position(|&byte| byte == 0xFF).filter(|&start| start < max_size);
    match start.filter(|_| seed.is_multiple_of(2)) {
        Some(start) => start + libfuzzer_sys::fuzzer_mutate(&mut data[start..], size - start, max_size - start),
        None => resil_fuzz::mutate(data, size, max_size, seed),
    }
});
