//! Makes a SIL file smaller while a test of it still passes, in the manner of `llvm-reduce`.
//!
//! Each kind of cut walks over all the places where it could be made, and makes it in those that a [`Chooser`] picks. The
//! search first picks them all, then halves, quarters and so on. Rounds of every kind go on until one gains nothing.

mod candidate;
mod code;
mod items;

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_128;

use self::candidate::{Candidate, Chooser};

type Cut = fn(&Candidate, &mut Chooser) -> String;

/// Those that remove the most for one test come first.
const CUTS: [(&str, Cut); 16] = [
    ("function bodies", code::bodies),
    ("tables", items::tables),
    ("unused items", items::unused),
    ("positions", code::positions),
    ("comments", items::comments),
    ("terminators", code::terminators),
    ("branches", code::branches),
    ("instructions", code::instructions),
    ("blocks", code::straight_blocks),
    ("arguments", code::arguments),
    ("unused items", items::unused),
    ("conformances", items::conformances),
    ("members", items::members),
    ("copies", code::copies),
    ("attributes", code::attributes),
    ("items", items::all),
];

/// What a reduction needs of its host.
pub trait Judge: Sync {
    /// Whether a candidate still does what is being looked into. It is asked about several at once.
    fn passes(&self, candidate: &str) -> Result<bool>;

    /// Takes each candidate that is the best so far.
    fn keep(&self, best: &str) -> Result<()>;

    /// Is told of each kind of cut as it begins.
    fn begin(&self, _cut: &str) {}
}

struct Search<'a> {
    best: Candidate,
    judge: &'a dyn Judge,
    jobs: usize,
    /// The kinds of error that resil finds in the input. A candidate may have no other.
    known_errors: BTreeSet<&'static str>,
    /// The hashes of the texts that are not worth asking about again.
    settled: FxHashSet<u128>,
}

/// A candidate, with the places at which it was cut.
struct Attempt {
    places: Range<usize>,
    candidate: Candidate,
    hash: u128,
}

/// The smallest form that was found of `text`, which must pass. It does not depend on `jobs`, the number of tests at a time.
pub fn reduce(text: String, jobs: usize, judge: &dyn Judge) -> Result<String> {
    let settled = FxHashSet::from_iter([xxh3_128(text.as_bytes())]);
    let mut best = Candidate::new(text);
    let mut search = Search { known_errors: best.errors(), best, judge, jobs: jobs.max(1), settled };
    loop {
        let mut has_gained = false;
        for (name, cut) in CUTS {
            judge.begin(name);
            has_gained |= search.make(cut)?;
        }
        if !has_gained {
            return Ok(search.best.text);
        }
    }
}

/// The number of lines that have code.
pub fn size(text: &str) -> usize {
    text.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with("//")).count()
}

impl Search<'_> {
    /// Makes one kind of cut wherever it can, and says whether that was anywhere.
    fn make(&mut self, cut: Cut) -> Result<bool> {
        let mut count = self.count(cut);
        let (mut width, mut has_gained) = (count, false);
        while width > 0 {
            // From the end, uses go before their definitions, and the places still to try keep their numbers.
            let mut end = count;
            while end > 0 {
                let batch = self.next_batch(cut, width, &mut end);
                if let Some(passed) = self.first_to_pass(batch)? {
                    self.judge.keep(&passed.candidate.text)?;
                    self.best = passed.candidate;
                    count = self.count(cut);
                    end = passed.places.start.min(count);
                    has_gained = true;
                }
            }
            width = if width == 1 { 0 } else { width.min(count).div_ceil(2) };
        }
        Ok(has_gained)
    }

    /// How many places the best candidate has for a cut.
    fn count(&self, cut: Cut) -> usize {
        let mut chooser = Chooser::new(0..0);
        cut(&self.best, &mut chooser);
        chooser.count()
    }

    /// New and valid candidates for the places before `end`, which moves back past them.
    fn next_batch(&mut self, cut: Cut, width: usize, end: &mut usize) -> Vec<Attempt> {
        let mut batch = Vec::new();
        while *end > 0 && batch.len() < self.jobs {
            let places = end.saturating_sub(width)..*end;
            *end = places.start;
            let text = cut(&self.best, &mut Chooser::new(places.clone()));
            let hash = xxh3_128(text.as_bytes());
            if self.settled.contains(&hash) {
                continue;
            }
            let mut candidate = Candidate::new(text);
            if candidate.errors().is_subset(&self.known_errors) {
                batch.push(Attempt { places, candidate, hash });
            } else {
                self.settled.insert(hash);
            }
        }
        batch
    }

    /// Tests them all at once. A later one that passes is not settled, so the result is that of testing one by one.
    fn first_to_pass(&mut self, batch: Vec<Attempt>) -> Result<Option<Attempt>> {
        let judge = self.judge;
        let verdicts: Vec<Result<bool>> = std::thread::scope(|scope| {
            let texts = batch.iter().map(|attempt| attempt.candidate.text.as_str());
            let tests: Vec<_> = texts.map(|text| scope.spawn(move || judge.passes(text))).collect();
            tests.into_iter().map(|test| test.join().unwrap_or_else(|it| std::panic::resume_unwind(it))).collect()
        });
        let mut first = None;
        for (attempt, verdict) in batch.into_iter().zip(verdicts) {
            if !verdict? {
                self.settled.insert(attempt.hash);
            } else if first.is_none() {
                self.settled.insert(attempt.hash);
                first = Some(attempt);
            }
        }
        Ok(first)
    }
}
