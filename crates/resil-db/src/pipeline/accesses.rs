//! Which accesses the runtime tracks, anywhere in one level.
//!
//! A class has a `modify` accessor for each property, which keeps its access open while it yields. Most are never called,
//! so a coroutine counts only if something can call it.

use resil_analysis::references;
use resil_ir::{Function, Imm, Linkage, Symbol};
use resil_passes::{Access, tracked_accesses};
use resil_syntax::{self as syntax, split::Kind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::level::{Level, Member};
use super::stage::Stage;
use crate::database::Database;
use crate::program::readers::Changes;
use crate::source::parse::parse;
use crate::sweep::ask;

#[derive(Default)]
pub(super) struct TrackedAccesses {
    scans: FxHashMap<Member, Scan>,
    published: FxHashSet<Access>,
}

/// A method without its class, since a call may name an override: its name and its accessor.
type Method = (Symbol, Option<Symbol>);

/// What one function or table adds to the answer.
#[derive(Default, PartialEq)]
struct Scan {
    accesses: Vec<Access>,
    /// Its name, if it is a coroutine that no other module can call by that.
    hidden_coroutine: Option<Symbol>,
    /// What it refers to, if it refers to any coroutine.
    references: Vec<Symbol>,
    /// The coroutines that it looks up in a table.
    lookups: Vec<Method>,
    /// For a vtable, the function of each method.
    entries: Vec<(Method, Symbol)>,
}

impl TrackedAccesses {
    pub(super) fn publish(&mut self, db: &Database, level: Level<'_>, pending: &[Member], stage: &Stage) -> Changes {
        let (mut changes, mut has_changed) = (Changes::default(), false);
        for (member, new) in ask(db, pending, |db, member| scan(db, level, member)) {
            has_changed |= self.scans.remove(&member).unwrap_or_default() != new;
            if new != Scan::default() {
                self.scans.insert(member, new);
            }
        }
        if has_changed {
            let tracked = self.solve();
            for &access in tracked.symmetric_difference(&self.published) {
                stage.is_tracked.set(access, tracked.contains(&access), &mut changes);
            }
            self.published = tracked;
        }
        changes
    }

    fn solve(&self) -> FxHashSet<Access> {
        let scans = || self.scans.values();
        let mut looked_up: FxHashSet<Method> = scans().flat_map(|scan| &scan.lookups).copied().collect();
        let mut called: FxHashSet<Symbol> = scans().flat_map(|scan| &scan.references).copied().collect();
        let entries = || scans().flat_map(|scan| &scan.entries);
        // Another module reaches a hidden override through the method that it overrides.
        let hidden: FxHashSet<Symbol> = scans().filter_map(|scan| scan.hidden_coroutine).collect();
        looked_up.extend(entries().filter(|(_, function)| !hidden.contains(function)).map(|&(method, _)| method));
        called.extend(entries().filter(|(method, _)| looked_up.contains(method)).map(|&(_, function)| function));
        let running = scans().filter(|scan| scan.hidden_coroutine.is_none_or(|name| called.contains(&name)));
        running.flat_map(|scan| &scan.accesses).copied().collect()
    }
}

fn scan(db: &Database, level: Level<'_>, member: Member) -> Scan {
    if let Some(entry) = level.entry(db, member) {
        return scan_function(&entry.definition.function);
    }
    let Some(item) = member.item().filter(|&id| level.document.contains(id)).map(|id| level.document.data(id)) else {
        return Scan::default();
    };
    match item.label.kind {
        Kind::VTable if let syntax::Item::VTable(table) = &parse(db, item.item).item => {
            let entries =
                table.entries.iter().filter_map(|it| Some(((it.member.name(), it.member.accessor()), it.function?)));
            Scan { entries: entries.collect(), ..Scan::default() }
        }
        Kind::VTable | Kind::WitnessTable | Kind::DefaultWitnessTable => {
            Scan { references: resil_analysis::mentions(&item.text).collect(), ..Scan::default() }
        }
        _ => Scan::default(),
    }
}

fn scan_function(function: &Function) -> Scan {
    let is_coroutine = |ty: resil_ir::Ty| ty.as_function().is_some_and(|it| it.is_coroutine());
    let is_hidden = matches!(function.header.linkage, Some(Linkage::Hidden | Linkage::Private));
    let mut scan = Scan {
        accesses: tracked_accesses(function),
        hidden_coroutine: (is_hidden && is_coroutine(function.header.ty)).then_some(function.header.name),
        ..Scan::default()
    };
    let Some(body) = &function.body else { return scan };
    let mut names_coroutine = false;
    for inst in body.insts().map(|inst| &body[inst]) {
        if inst.imms.iter().any(|imm| matches!(*imm, Imm::Type(ty) if is_coroutine(ty))) {
            names_coroutine = true;
            scan.lookups.extend(inst.member().map(|method| (method.name(), method.accessor())));
        }
    }
    if names_coroutine {
        scan.references = references(function);
    }
    scan
}
