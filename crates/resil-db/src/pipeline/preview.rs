//! One local pass on one function of the source. It publishes nothing, so a view can run it.

use std::collections::BTreeMap;
use std::sync::Arc;

use resil_ir::Function;
use resil_passes::Addition;

use super::any_pass::AnyPass;
use super::job::{Job, Outcome, Start};
use super::level::{Level, Member};
use super::print::{Printed, highest_scope, number_scopes};
use super::stage::{Stage, Work};
use super::stage_state::addition_outcome;
use crate::database::Database;
use crate::program::file::File;
use crate::source::document::Document;
use crate::source::item::ItemId;
use crate::source::parse::parse;

pub(crate) struct Preview<'a> {
    db: &'a Database,
    level: Level<'a>,
    id: ItemId,
    stage: Arc<Stage>,
    before: Arc<Function>,
    outcome: Arc<Outcome>,
}

impl<'a> Preview<'a> {
    /// `None` if the item is no function.
    pub(crate) fn new(db: &'a Database, document: &'a Document, id: ItemId, pass: AnyPass) -> Option<Self> {
        let (level, member) = (Level { document, entries: None, memoizes: true }, Member::Item(id));
        let entry = level.entry(db, member)?;
        let before = entry.definition.function.clone();
        let stage = Stage::new(db, document.file(), Work::Pass(pass), None, false);
        let outcome = Job { stage: &stage, member, start: &Start::Entry(entry) }.outcome(db);
        Some(Preview { db, level, id, stage, before, outcome })
    }

    /// `None` if the pass changes nothing.
    pub(crate) fn function(&self) -> Option<&Arc<Function>> {
        Some(&self.outcome.rewritten.as_ref()?.function)
    }

    /// The function before the pass; and after it, followed by the functions that the file would need for it.
    pub(crate) fn print(&self) -> Option<[String; 2]> {
        let (db, document) = (self.db, self.level.document);
        let item = document.input(self.id);
        let file = File::of(db, item);
        // Without its text, the function is printed without the comments above it.
        let written = Some(("", &parse(db, item).source_map));
        let before = vec![Printed::function(file, &self.before, written, false)];
        let mut after = vec![Printed::function(file, self.function()?, written, false)];
        after.extend(self.additions().iter().map(|function| Printed::function(file, function, None, false)));
        let mut highest = 0;
        if after.iter().any(Printed::has_new_scopes) {
            highest = document.items().iter().map(|&id| highest_scope(document.data(id))).max().unwrap_or(0);
        }
        Some([before, after].map(|parts| number_scopes(parts.iter(), highest).concat()))
    }

    fn additions(&self) -> Vec<Arc<Function>> {
        let mut added = BTreeMap::new();
        let mut worklist: Vec<Addition> = self.outcome.additions.clone();
        while let Some(addition) = worklist.pop() {
            let name = addition.name();
            if added.contains_key(&name) || self.level.named(self.db, name).is_some() {
                continue;
            }
            let outcome = addition_outcome(self.db, &self.stage, &addition);
            added.extend(outcome.rewritten.as_ref().map(|definition| (name, definition.function.clone())));
            worklist.extend(outcome.additions.iter().cloned());
        }
        added.into_values().collect()
    }
}
