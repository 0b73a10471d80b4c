//! A queue of files, in which each stands at most once.

use std::collections::BTreeMap;

use lsp_types::Url;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Queue {
    by_rank: BTreeMap<i64, Url>,
    ranks: FxHashMap<Url, i64>,
}

impl Queue {
    /// Moves a file that is queued already.
    pub(super) fn push_front(&mut self, uri: Url) {
        let rank = self.by_rank.first_key_value().map_or(0, |(first, _)| first - 1);
        if let Some(old) = self.ranks.insert(uri.clone(), rank) {
            self.by_rank.remove(&old);
        }
        self.by_rank.insert(rank, uri);
    }

    /// Leaves a file that is queued already where it is.
    pub(super) fn push_back(&mut self, uri: Url) {
        if !self.ranks.contains_key(&uri) {
            let rank = self.by_rank.last_key_value().map_or(0, |(last, _)| last + 1);
            self.ranks.insert(uri.clone(), rank);
            self.by_rank.insert(rank, uri);
        }
    }

    pub(super) fn pop_front(&mut self) -> Option<Url> {
        let (_, uri) = self.by_rank.pop_first()?;
        self.ranks.remove(&uri);
        Some(uri)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_push_to_the_front_moves_a_file() {
        let uri = |name| Url::parse(&format!("file:///{name}")).unwrap();
        let mut queue = Queue::default();
        ["a", "b", "c", "a"].into_iter().for_each(|name| queue.push_back(uri(name)));
        ["b", "b"].into_iter().for_each(|name| queue.push_front(uri(name)));
        assert_eq!(queue.pop_front(), Some(uri("b")));
        queue.push_back(uri("b"));
        assert_eq!(std::iter::from_fn(|| queue.pop_front()).collect::<Vec<_>>(), ["a", "c", "b"].map(uri));
    }
}
