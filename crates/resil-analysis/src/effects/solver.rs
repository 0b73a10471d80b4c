//! Keeps the summaries of a whole call graph, and solves again only the callers of what changed.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use resil_ir::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};

use super::local::{LocalEffects, Root};
use super::{Effects, Summary};
use crate::CalleeSet;

#[derive(Default)]
pub struct EffectsSolver {
    functions: FxHashMap<Symbol, Node>,
    /// For each name, defined or not, its callers with the index of each call.
    calls_to: FxHashMap<Symbol, FxHashSet<(Symbol, usize)>>,
    /// The nodes that stand for a large set of callees, so that its callers need no edge to each.
    dispatches: FxHashSet<Symbol>,
}

struct Node {
    local: Arc<LocalEffects>,
    summary: Summary,
}

impl EffectsSolver {
    /// A name that nothing defines may do anything.
    pub fn summary(&self, name: Symbol) -> Summary {
        self.functions.get(&name).map_or_else(Summary::worst, |node| node.summary.clone())
    }

    /// Takes functions that were edited, added or removed. Returns the names whose summaries have changed.
    pub fn update(&mut self, edits: impl IntoIterator<Item = (Symbol, Option<Arc<LocalEffects>>)>) -> Vec<Symbol> {
        // The summary that each name had, for those that may get another.
        let mut before = FxHashMap::default();
        let mut abandoned_sets = Vec::new();
        for (name, local) in edits {
            let old = self.functions.get(&name).map(|node| &node.local);
            if old == local.as_ref() {
                continue;
            }
            abandoned_sets.extend(old.into_iter().flat_map(|old| old.sets()).map(CalleeSet::name));
            for set in local.iter().flat_map(|local| local.sets()) {
                if self.dispatches.insert(set.name()) {
                    before.insert(set.name(), Summary::worst());
                    self.replace(set.name(), Some(Arc::new(LocalEffects::of_dispatch(set))));
                }
            }
            before.entry(name).or_insert_with(|| self.summary(name));
            self.replace(name, local);
        }
        let mut affected = self.add_transitive_callers(&mut before);
        self.solve(&affected);
        affected.retain(|name| !self.dispatches.contains(name) && before[name] != self.summary(*name));
        for name in abandoned_sets {
            if self.calls_to.get(&name).is_some_and(FxHashSet::is_empty) {
                self.calls_to.remove(&name);
                self.dispatches.remove(&name);
                self.replace(name, None);
            }
        }
        affected
    }

    /// Returns all the names that `summaries` then has, the nearest callers first.
    fn add_transitive_callers(&self, summaries: &mut FxHashMap<Symbol, Summary>) -> Vec<Symbol> {
        let mut names: Vec<Symbol> = summaries.keys().copied().collect();
        let mut visited = 0;
        while let Some(name) = names.get(visited) {
            visited += 1;
            for &(caller, _) in self.calls_to.get(name).into_iter().flatten() {
                if let Entry::Vacant(entry) = summaries.entry(caller) {
                    entry.insert(self.summary(caller));
                    names.push(caller);
                }
            }
        }
        names
    }

    fn replace(&mut self, name: Symbol, local: Option<Arc<LocalEffects>>) {
        if let Some(old) = self.functions.remove(&name) {
            for (index, call) in old.local.calls.iter().enumerate() {
                self.calls_to.entry(call.callee).or_default().remove(&(name, index));
            }
        }
        if let Some(local) = local {
            for (index, call) in local.calls.iter().enumerate() {
                self.calls_to.entry(call.callee).or_default().insert((name, index));
            }
            self.functions.insert(name, Node { local, summary: Summary::default() });
        }
    }

    /// Summaries start from the functions' own effects and only grow, so a call is looked at a bounded number of times.
    fn solve(&mut self, affected: &[Symbol]) {
        let mut worklist = Vec::new();
        for &name in affected {
            if let Some(node) = self.functions.get_mut(&name) {
                node.summary = node.local.own.within(&node.local.stated);
                worklist.extend((0..node.local.calls.len()).map(|index| (name, index)));
            }
        }
        while let Some((caller, index)) = worklist.pop() {
            let Node { local, summary } = &self.functions[&caller];
            let call = &local.calls[index];
            let callee = self.summary(call.callee);
            let mut grown = summary.clone();
            grown.global |= callee.global;
            for (position, &effects) in callee.arguments.iter().enumerate() {
                let root = if self.dispatches.contains(&caller) {
                    Root::Argument(position as u32)
                } else {
                    call.roots.get(position).copied().unwrap_or(Root::Anywhere)
                };
                effects.iter().for_each(|effect: Effects| grown.add(root, effect));
            }
            let grown = grown.within(&local.stated);
            if grown != *summary {
                self.functions.entry(caller).and_modify(|node| node.summary = grown);
                worklist.extend(self.calls_to.get(&caller).into_iter().flatten());
            }
        }
    }
}
