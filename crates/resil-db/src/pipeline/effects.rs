//! Transitive effects at one level. They are solved here, since queries must not recurse along calls.

use std::sync::Arc;

use resil_analysis::{EffectsSolver, LocalEffects, Summary};
use resil_ir::Symbol;
use resil_types::Types;
use rustc_hash::{FxHashMap, FxHashSet};

use super::level::{Level, Member};
use crate::analysis::queries;
use crate::database::Database;
use crate::program::file::File;
use crate::sweep::ask;

#[derive(Default)]
pub(super) struct Effects {
    solver: EffectsSolver,
    /// The name that each member had when it was last solved.
    names: FxHashMap<Member, Symbol>,
}

impl Effects {
    pub(super) fn summary(&self, name: Symbol) -> Summary {
        self.solver.summary(name)
    }

    /// Takes the members that may have changed. Returns the names whose summaries have.
    pub(super) fn refresh(&mut self, db: &Database, level: Level<'_>, pending: &[Member]) -> Vec<Symbol> {
        let _span = tracing::debug_span!("effects", members = pending.len()).entered();
        let mut seen = FxHashSet::default();
        let mut names = Vec::new();
        for &member in pending {
            let old = self.names.remove(&member);
            let new = member.name(level.document);
            self.names.extend(new.map(|name| (member, name)));
            for name in old.into_iter().chain(new) {
                if seen.insert(name) {
                    names.push(name);
                }
            }
        }
        self.solver.update(ask(db, &names, |db, name| local_effects(db, level, name)))
    }
}

fn local_effects(db: &Database, level: Level<'_>, name: Symbol) -> Option<Arc<LocalEffects>> {
    let member = level.named(db, name)?;
    let entry = level.entry(db, member)?;
    if let Some(version) = entry.version {
        return queries::local_effects(db, version);
    }
    let (function, file) = (&entry.definition.function, level.document.file());
    let module = File::new(db, file, member.node(file)).module;
    Some(Arc::new(LocalEffects::of(function, &Types::within(&module, function), &module)))
}
