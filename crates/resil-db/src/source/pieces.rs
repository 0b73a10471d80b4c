//! Splits a whole file and labels its pieces, on every thread.

use std::ops::Range;
use std::panic::resume_unwind;

use memchr::memmem;
use rayon::prelude::*;
use resil_syntax::split::split;

use super::item::Label;

/// A smaller part of a file is not worth a task.
const PART_BYTES: usize = 256 << 10;

#[derive(Debug, PartialEq)]
pub(super) struct Loaded {
    pub(super) range: Range<usize>,
    pub(super) label: Label,
    pub(super) newlines: usize,
}

/// The pieces of a text, in consecutive runs.
pub(super) fn pieces(text: &str, is_in_query: bool) -> Vec<Vec<Loaded>> {
    if !is_in_query {
        return pieces_in_parts(text, PART_BYTES);
    }
    // A thread that waits for its own pool would take up another query meanwhile, so this takes a second pool.
    let threads = rayon::current_num_threads();
    if text.len() > threads * PART_BYTES
        && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(threads).build()
    {
        let split = || pool.install(|| pieces_in_parts(text, PART_BYTES));
        return std::thread::scope(|scope| scope.spawn(split).join()).unwrap_or_else(|panic| resume_unwind(panic));
    }
    vec![load(text, 0..text.len())]
}

pub(super) fn count_newlines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Cuts where functions seem to end. A cut inside a comment or string shows when its seam is split again.
fn pieces_in_parts(text: &str, part_bytes: usize) -> Vec<Vec<Loaded>> {
    let next_cut = |&cut: &usize| {
        let rest = text.as_bytes().get(cut + part_bytes..)?;
        let brace = memmem::find(rest, b"\n} // end sil function")? + 1;
        Some(cut + part_bytes + brace + memchr::memchr(b'\n', &rest[brace..])? + 1)
    };
    let mut cuts: Vec<usize> = std::iter::successors(Some(0), next_cut).collect();
    cuts.push(text.len());
    cuts.dedup();
    if cuts.len() > 2 {
        let parts: Vec<_> = cuts.par_windows(2).map(|cuts| load(text, cuts[0]..cuts[1])).collect();
        let is_boundary = |parts: &[Vec<Loaded>]| {
            let (left, right) = (&parts[0][parts[0].len() - 1].range, &parts[1][0].range);
            split(&text[left.start..right.end]).next().is_some_and(|piece| piece.range.len() == left.len())
        };
        if parts.par_windows(2).all(is_boundary) {
            return parts;
        }
    }
    vec![load(text, 0..text.len())]
}

fn load(text: &str, part: Range<usize>) -> Vec<Loaded> {
    let loaded = split(&text[part.clone()]).map(|piece| {
        let (label, range) = (Label::of(&piece), part.start + piece.range.start..part.start + piece.range.end);
        Loaded { label, newlines: count_newlines(&text[range.clone()]), range }
    });
    loaded.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_give_the_pieces_of_the_whole() {
        let function = "sil @f : $() -> () {\nbb0:\n  unreachable\n} // end sil function 'f'\n";
        let fragments =
            [function, function, function, "/*\n", "*/\n", "\"\"\"\n", "struct S {\n", "}\n", "// τ\n", "x\n"];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(..12)).map(|_| fragments[random.usize(..fragments.len())]).collect();
            let in_parts: Vec<_> = pieces_in_parts(&text, random.usize(..100)).into_iter().flatten().collect();
            assert_eq!(in_parts, load(&text, 0..text.len()), "seed {seed}");
        }
    }
}
