//! Who refers to whom at one level, and what follows from that: users, reachability and the bottom-up order.

use resil_analysis::{is_only_used_by_name, mentions, references, strongly_connected_components};
use resil_ir::{Linkage, Symbol};
use resil_passes::Origin;
use resil_syntax::split::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::level::{Level, Member};
use super::stage::Stage;
use crate::database::Database;
use crate::program::readers::Changes;
use crate::sweep::ask;

#[derive(Default)]
pub(super) struct CallGraph {
    nodes: FxHashMap<Member, GraphNode>,
    /// The node that each name stands for.
    named: FxHashMap<Symbol, Member>,
    /// Kept only for a stage that needs users.
    users: FxHashMap<Symbol, FxHashSet<Member>>,
    unreachable: FxHashSet<Symbol>,
    cycles: FxHashMap<Symbol, Symbol>,
    /// More than that of any function which the member refers to, apart from those on a cycle with it.
    heights: FxHashMap<Member, usize>,
}

#[derive(Clone, PartialEq)]
struct GraphNode {
    /// `None` for a table, a global, or a function whose name another has taken.
    name: Option<Symbol>,
    references: Vec<Symbol>,
    /// Whether it keeps what it refers to alive, even if nothing refers to it.
    is_root: bool,
    is_private: bool,
}

/// A member whose node has changed.
struct Update {
    member: Member,
    old: Option<GraphNode>,
}

impl CallGraph {
    pub(super) fn height(&self, member: Member) -> usize {
        self.heights.get(&member).copied().unwrap_or(0)
    }

    /// Scans the members that may have changed, and returns those that have.
    fn scan(&mut self, db: &Database, level: Level<'_>, pending: &[Member]) -> Vec<Update> {
        let _span = tracing::debug_span!("call graph", members = pending.len()).entered();
        let mut updates = Vec::new();
        for (member, new) in ask(db, pending, |db, member| scan(db, level, member)) {
            if self.nodes.get(&member) == new.as_ref() {
                continue;
            }
            let old = self.nodes.remove(&member);
            if let Some(name) = old.as_ref().and_then(|old| old.name)
                && self.named.get(&name) == Some(&member)
            {
                self.named.remove(&name);
            }
            if let Some(new) = new {
                self.named.extend(new.name.map(|name| (name, member)));
                self.nodes.insert(member, new);
            }
            updates.push(Update { member, old });
        }
        updates
    }

    pub(super) fn publish_users(
        &mut self,
        db: &Database,
        level: Level<'_>,
        pending: &[Member],
        stage: &Stage,
    ) -> Changes {
        let mut touched = FxHashSet::default();
        for Update { member, old } in self.scan(db, level, pending) {
            if let Some(old) = old {
                for &name in &old.references {
                    self.users.entry(name).or_default().remove(&member);
                }
                touched.extend(old.references.into_iter().chain(old.name));
            }
            if let Some(new) = self.nodes.get(&member) {
                for &name in &new.references {
                    self.users.entry(name).or_default().insert(member);
                }
                touched.extend(new.references.iter().copied().chain(new.name));
            }
        }
        let mut changes = Changes::default();
        for name in touched {
            stage.users.set(name, self.users_of(name).map(Into::into), &mut changes);
        }
        changes
    }

    /// Sorted. `None` unless the function is private and only functions mention it.
    fn users_of(&self, name: Symbol) -> Option<Vec<Symbol>> {
        if !self.nodes[self.named.get(&name)?].is_private {
            return None;
        }
        let users = self.users.get(&name).into_iter().flatten();
        let mut names: Vec<Symbol> = users.map(|user| self.nodes[user].name).collect::<Option<_>>()?;
        names.sort_unstable();
        Some(names)
    }

    pub(super) fn publish_reachability(
        &mut self,
        db: &Database,
        level: Level<'_>,
        pending: &[Member],
        stage: &Stage,
    ) -> Changes {
        let mut changes = Changes::default();
        if self.scan(db, level, pending).is_empty() {
            return changes;
        }
        let (mut worklist, others): (Vec<&GraphNode>, Vec<&GraphNode>) = self.nodes.values().partition(|it| it.is_root);
        let mut unreachable: FxHashSet<Symbol> = others.iter().filter_map(|node| node.name).collect();
        while let Some(node) = worklist.pop() {
            for name in &node.references {
                if unreachable.remove(name) {
                    worklist.push(&self.nodes[&self.named[name]]);
                }
            }
        }
        for &name in unreachable.symmetric_difference(&self.unreachable) {
            stage.is_unreachable.set(name, unreachable.contains(&name), &mut changes);
        }
        self.unreachable = unreachable;
        changes
    }

    pub(super) fn publish_schedule(
        &mut self,
        db: &Database,
        level: Level<'_>,
        pending: &[Member],
        stage: &Stage,
    ) -> Changes {
        let mut changes = Changes::default();
        if self.scan(db, level, pending).is_empty() {
            return changes;
        }
        let nodes: Vec<(Member, &GraphNode)> = self.nodes.iter().map(|(&member, node)| (member, node)).collect();
        let indices: FxHashMap<Symbol, usize> =
            nodes.iter().enumerate().filter_map(|(index, (_, node))| Some((node.name?, index))).collect();
        let successors: Vec<Vec<usize>> = nodes
            .iter()
            .map(|(_, node)| node.references.iter().filter_map(|name| indices.get(name).copied()).collect())
            .collect();

        let mut heights: Vec<Option<usize>> = vec![None; nodes.len()];
        let mut cycles = FxHashMap::default();
        for component in strongly_connected_components(&successors) {
            // The members of the component itself have no height yet.
            let below = component.iter().flat_map(|&index| &successors[index]).filter_map(|&callee| heights[callee]);
            let height = below.max().map_or(0, |highest| highest + 1);
            component.iter().for_each(|&index| heights[index] = Some(height));

            let is_cycle = component.len() > 1 || successors[component[0]].contains(&component[0]);
            let names = component.iter().filter_map(|&index| nodes[index].1.name);
            if is_cycle && let Some(first) = names.clone().min() {
                cycles.extend(names.map(|name| (name, first)));
            }
        }
        for &name in self.cycles.keys().chain(cycles.keys()) {
            stage.cycles.set(name, cycles.get(&name).copied(), &mut changes);
        }
        self.cycles = cycles;
        self.heights = nodes.iter().zip(heights).filter_map(|(&(member, _), height)| Some((member, height?))).collect();
        changes
    }
}

fn scan(db: &Database, level: Level<'_>, member: Member) -> Option<GraphNode> {
    let item = match member {
        Member::Item(id) if !level.document.contains(id) => return None,
        Member::Item(id) => Some(level.document.data(id)),
        Member::Created(_) => None,
    };
    let Some(entry) = level.entry(db, member) else {
        let item = item.filter(|item| !level.has_dropped(db, item.id))?;
        if matches!(item.label.kind, Kind::Declaration | Kind::Import | Kind::Stage | Kind::Trivia) {
            return None;
        }
        // A scope states its function's type, so it is a user, but the compiler lets that function be gone.
        let is_root = item.label.kind != Kind::Scopes;
        return Some(GraphNode { name: None, references: mentions(&item.text).collect(), is_root, is_private: false });
    };
    let function = &entry.definition.function;
    let name = Some(function.header.name).filter(|&name| level.named(db, name) == Some(member));
    let mut references = references(function);
    if let Some(item) = item.filter(|_| function.has_errors) {
        references.extend(mentions(&item.text));
    }
    let is_added_declaration = entry.definition.origin == Origin::Synthesized && function.body.is_none();
    Some(GraphNode {
        name,
        references,
        is_root: name.is_none()
            || function.has_errors
            || !is_added_declaration && !is_only_used_by_name(&function.header),
        is_private: function.header.linkage == Some(Linkage::Private),
    })
}
