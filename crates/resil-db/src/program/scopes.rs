//! Finds a `sil_scope` by its number.

use resil_ir::tables::Scope;
use resil_syntax as syntax;
use rustc_hash::FxHashMap;

use super::index::Db;
use super::key::Key;
use super::module::{Module, Question};
use crate::source::item::FileId;
use crate::source::log::running;
use crate::source::parse::parse;

impl Module<'_> {
    /// Each file of a module numbers its own scopes.
    pub(super) fn scope(self, file: FileId, id: u32) -> Option<Scope> {
        *scopes(self.db, self.ask(Key::of_scope(id))).get(&(file, id))?
    }
}

/// A number that a file defines twice stands for no scope.
#[salsa::tracked]
fn scopes<'db>(db: &'db dyn Db, question: Question<'db>) -> FxHashMap<(FileId, u32), Option<Scope>> {
    let _span = running(db, "scopes", || question.label(db));
    let key = question.key(db);
    let mut found = FxHashMap::default();
    for definition in question.module(db).definitions(key) {
        let syntax::Item::Scopes(scopes) = &parse(db, definition.item).item else { continue };
        for &scope in scopes.iter().filter(|scope| Key::of_scope(scope.id) == key) {
            found.entry((definition.file, scope.id)).and_modify(|known| *known = None).or_insert(Some(scope));
        }
    }
    found
}
