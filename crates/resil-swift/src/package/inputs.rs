//! Which declarations of other files a file's SIL depends on.
//!
//! Within a target the compiler tells: it records every name that it looks up for a file, also on behalf of another
//! file's declaration. Another target's declarations come resolved from its module, so there only the first name is
//! recorded. A name from another target therefore stands for its file and all that the file's declarations lead to.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::references::Key;
use super::unit::Unit;
use crate::stamp::{Fingerprint, fingerprint};

/// What a target offers to those that depend on it.
#[derive(Default)]
pub(super) struct Exports {
    /// For each key and each top-level name, the declarations that it leads to.
    by_key: Sums,
    by_name: Sums,
    /// What reaches every file of every dependent.
    common: Fingerprint,
}

/// Fingerprints that add up, so that their order makes no difference.
#[derive(Default)]
struct Sums(FxHashMap<Key, Fingerprint>);

impl Sums {
    fn add(&mut self, key: Key, value: Fingerprint) {
        let sum = self.0.entry(key).or_default();
        *sum = sum.wrapping_add(value);
    }

    fn get(&self, key: Key) -> Fingerprint {
        self.0.get(&key).copied().unwrap_or_default()
    }
}

/// An import in one file makes its module's extensions visible in the others.
fn imports(units: &[&Unit]) -> Fingerprint {
    fingerprint(units.iter().flat_map(|unit| &unit.outline.imports).collect::<BTreeSet<_>>())
}

impl Exports {
    pub(super) fn of(units: &[&Unit], dependencies: &[&Exports]) -> Exports {
        let mut declaring = FxHashMap::<Fingerprint, Vec<usize>>::default();
        for (index, unit) in units.iter().enumerate() {
            for &name in &unit.outline.declared {
                declaring.entry(name).or_default().push(index);
            }
        }
        let (mut own, mut edges) = (Vec::new(), Vec::new());
        for unit in units {
            let mentioned = || unit.outline.mentioned.iter();
            let imported = dependencies.iter().flat_map(|it| mentioned().map(|&name| it.by_name.get(name)));
            own.push(fingerprint((unit.interface(), imported.fold(0, Fingerprint::wrapping_add))));
            let mut next: Vec<usize> = mentioned().filter_map(|name| declaring.get(name)).flatten().copied().collect();
            next.sort_unstable();
            next.dedup();
            edges.push(next);
        }

        let mut exports = Exports { common: imports(units), ..Exports::default() };
        for (index, unit) in units.iter().enumerate() {
            let reach = reachable(index, &edges).map(|it| own[it]).fold(0, Fingerprint::wrapping_add);
            for &key in unit.references.provides.keys() {
                exports.by_key.add(key, reach);
            }
            for &name in &unit.outline.declared {
                exports.by_name.add(name, reach);
            }
        }
        exports
    }

    /// For a target whose declarations are not known: any change to it reaches every dependent file.
    pub(super) fn opaque(state: Fingerprint) -> Exports {
        Exports { common: state, ..Exports::default() }
    }
}

fn reachable(start: usize, edges: &[Vec<usize>]) -> impl Iterator<Item = usize> {
    let mut is_reached = vec![false; edges.len()];
    is_reached[start] = true;
    let mut worklist = vec![start];
    std::iter::from_fn(move || {
        let index = worklist.pop()?;
        for &next in &edges[index] {
            if !is_reached[next] {
                is_reached[next] = true;
                worklist.push(next);
            }
        }
        Some(index)
    })
}

/// All that the files of one target can use.
pub(super) struct Scope<'a> {
    own: Sums,
    dependencies: &'a [&'a Exports],
    common: Fingerprint,
}

impl<'a> Scope<'a> {
    pub(super) fn new(units: &[&Unit], dependencies: &'a [&'a Exports]) -> Scope<'a> {
        let mut own = Sums::default();
        for unit in units {
            for (&key, &value) in &unit.references.provides {
                own.add(key, value);
            }
        }
        let imported: Vec<Fingerprint> = dependencies.iter().map(|it| it.common).collect();
        Scope { own, dependencies, common: fingerprint((imports(units), imported)) }
    }

    /// If this is as it was when the unit was compiled, its SIL still holds.
    pub(super) fn inputs(&self, unit: &Unit) -> Fingerprint {
        let meaning = |&key: &Key| {
            self.dependencies.iter().map(|it| it.by_key.get(key)).fold(self.own.get(key), Fingerprint::wrapping_add)
        };
        fingerprint((self.common, unit.references.uses.iter().map(meaning).collect::<Vec<_>>()))
    }
}
