//! The source of a generator's decisions.

use fastrand::Rng;

/// Decides by a seed, or by a fuzzer's bytes for as long as they last.
pub struct Choices<'a> {
    bytes: std::slice::Iter<'a, u8>,
    random: Rng,
}

impl<'a> Choices<'a> {
    pub fn from_seed(seed: u64) -> Choices<'a> {
        Choices { bytes: [].iter(), random: Rng::with_seed(seed) }
    }

    /// One byte is one decision, so that a small mutation makes a similar program.
    pub fn from_bytes(bytes: &'a [u8]) -> Choices<'a> {
        Choices { bytes: bytes.iter(), random: Rng::with_seed(0) }
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        match self.bytes.next() {
            Some(&byte) => usize::from(byte) % bound,
            None => self.random.u32(..) as usize % bound,
        }
    }

    pub(crate) fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub(crate) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// One of the options, if there are any.
    pub(crate) fn any<T: Clone>(&mut self, options: impl Iterator<Item = T>) -> Option<T> {
        let options: Vec<T> = options.collect();
        if options.is_empty() { None } else { Some(self.pick(&options)) }
    }
}
