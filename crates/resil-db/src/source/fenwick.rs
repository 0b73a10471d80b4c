//! Prefix sums with logarithmic updates (Fenwick, "A new data structure for cumulative frequency tables", 1994).

#[derive(Default)]
pub(super) struct Fenwick {
    /// Node `i` sums the values from `i & (i + 1)` through `i`.
    nodes: Vec<usize>,
}

impl Fenwick {
    pub(super) fn new(values: impl Iterator<Item = usize>) -> Fenwick {
        let mut nodes: Vec<usize> = values.collect();
        for index in 0..nodes.len() {
            let sum = nodes[index];
            if let Some(parent) = nodes.get_mut(index | (index + 1)) {
                *parent += sum;
            }
        }
        Fenwick { nodes }
    }

    pub(super) fn set(&mut self, mut index: usize, value: usize) {
        let old = self.sum(index + 1) - self.sum(index);
        while let Some(node) = self.nodes.get_mut(index) {
            *node = *node - old + value;
            index |= index + 1;
        }
    }

    /// The sum of the first `count` values.
    pub(super) fn sum(&self, mut count: usize) -> usize {
        let mut sum = 0;
        while count > 0 {
            sum += self.nodes[count - 1];
            count &= count - 1;
        }
        sum
    }

    /// How many leading values sum to at most `limit`.
    pub(super) fn count_within(&self, mut limit: usize) -> usize {
        let mut count = 0;
        for bit in (0..usize::BITS - self.nodes.len().leading_zeros()).rev() {
            if let Some(node) = self.nodes.get(count + (1 << bit) - 1).filter(|&&node| node <= limit) {
                limit -= node;
                count += 1 << bit;
            }
        }
        count
    }
}
