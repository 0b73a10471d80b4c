//! Replaces ranges of a text.

use std::ops::Range;

/// `edits` are in the order of their starts. One that overlaps an earlier one is left out.
pub(crate) fn spliced(text: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut out, mut end) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        if range.start >= end {
            out.extend([&text[end..range.start], &replacement]);
            end = range.end;
        }
    }
    out + &text[end..]
}
