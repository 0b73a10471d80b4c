//! What the fuzz targets share: a mutator that knows lines and words, and a thread to run on.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Runs `work` with no other thread, so that an input always covers the same code.
pub fn on_one_thread(work: impl FnOnce() + Send) {
    static POOL: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().unwrap());
    POOL.install(work);
}

/// Mostly moves whole lines and words, since text with a syntax error never reaches the verifier or a pass.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let mut text = data[..size].to_vec();
    let changed = match random.u8(..8) {
        0 => None,
        1..4 => change_line(&mut text, &mut random),
        _ => change_word(&mut text, &mut random),
    };
    if changed.is_none() || text.len() > max_size {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    data[..text.len()].copy_from_slice(&text);
    text.len()
}

fn runs(text: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let all = text.chunk_by(|&left, &right| belongs(left) == belongs(right)).map(|run| {
        end += run.len();
        end - run.len()..end
    });
    all.filter(|run| belongs(text[run.start])).collect()
}

/// Deletes a line, or copies or moves it to before another.
fn change_line(text: &mut Vec<u8>, random: &mut Rng) -> Option<()> {
    let lines = runs(text, |byte| byte != b'\n');
    let (source, mut at) = (random.choice(&lines)?.clone(), random.choice(&lines)?.start);
    let line = [&text[source.clone()], b"\n"].concat();
    let (removes, inserts) = random.choice([(true, false), (false, true), (true, true)])?;
    if removes {
        at -= if at > source.start { source.len() } else { 0 };
        text.drain(source);
    }
    if inserts {
        text.splice(at..at, line);
    }
    Some(())
}

/// Replaces a value, block, type or other word with one of its sort, lists that one after it, or drops it.
fn change_word(text: &mut Vec<u8>, random: &mut Rng) -> Option<()> {
    let words = runs(text, |byte| byte.is_ascii_alphanumeric() || b"%@$#*_.".contains(&byte) || byte >= 0x80);
    let sort = |word: &Range<usize>| match text[word.clone()] {
        [b'b', b'b', ..] => b'b',
        [b'a'..=b'z', ..] => b'a',
        [b'A'..=b'Z', ..] => b'A',
        [b'0'..=b'9', ..] => b'0',
        _ => text[word.start],
    };
    let wanted = random.choice(*b"%%%%baaAA$$@@#0")?;
    let words: Vec<_> = words.into_iter().filter(|word| sort(word) == wanted).collect();
    let (old, new) = (random.choice(&words)?.clone(), text[random.choice(&words)?.clone()].to_vec());
    let (range, replacement) = match random.u8(..6) {
        0 => (old.end..old.end, [b", ", &new[..]].concat()),
        1 if text[..old.start].ends_with(b", ") => (old.start - 2..old.end, Vec::new()),
        1 => (old, Vec::new()),
        _ => (old, new),
    };
    text.splice(range, replacement);
    Some(())
}
