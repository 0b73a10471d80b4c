//! Keeps a value for users that come after its lifetime, by one copy that all of them share.
//!
//! ```text
//! %1 = enum ...                         %1 = enum ...
//!                                       %kept = copy_value %1
//! destroy_value %1                      destroy_value %1
//! cond_br %c, bb1, bb2              =>  cond_br %c, bb1, bb2
//! bb1: needs %1                         bb1: uses and consumes %kept
//! bb2:                                  bb2: destroy_value %kept
//! ```
//!
//! The copies are ended last, when all their users are known.

use resil_analysis::liveness::Liveness;
use resil_analysis::{Cfg, InstOrder};
use resil_ir::{Editor, InstId, Opcode, Place, Traits, Value, ValueDef};
use rustc_hash::FxHashMap;

use super::{Budget, UNKNOWN};
use crate::Declined;

#[derive(Default)]
pub(super) struct Extensions {
    /// Each copy, with where it is needed so far.
    copies: Vec<(Value, Liveness)>,
    /// The index in `copies`, for a value and for its copy.
    indices: FxHashMap<Value, usize>,
    has_critical_edge: Option<bool>,
}

impl Extensions {
    /// An owned copy of `value` that `users` may use, and must not consume.
    pub(super) fn extend(
        &mut self,
        editor: &mut Editor<'_>,
        cfg: &Cfg,
        budget: &mut Budget,
        value: Value,
        users: &[InstId],
    ) -> Result<Value, Declined> {
        let is_local = |&user: &InstId| {
            Some(editor.block_of(user)) == editor.defining_block(value) && !editor[user].is(Traits::TERMINATOR)
        };
        if !users.iter().all(is_local) {
            if *self.has_critical_edge.get_or_insert_with(|| has_critical_edge(editor, cfg)) {
                return Err("declined: a lifetime might end on a critical edge");
            }
            if budget.is_spent() {
                return Err("declined: too many values would live across too many blocks");
            }
        }
        let index = match self.indices.get(&value) {
            Some(&index) => index,
            None => self.add_copy(editor, cfg, value)?,
        };
        let (copy, liveness) = &mut self.copies[index];
        for &user in users {
            budget.spend(liveness.add_user(editor, cfg, user));
        }
        Ok(*copy)
    }

    fn add_copy(&mut self, editor: &mut Editor<'_>, cfg: &Cfg, value: Value) -> Result<usize, Declined> {
        let place = match editor[value] {
            ValueDef::Result(definition) => Place::After(definition),
            ValueDef::Argument { block, .. } => Place::Start(block),
            ValueDef::Undef(_) | ValueDef::Missing => return Err(UNKNOWN),
        };
        let (copy, index) = (editor.at(place).copy_value(value), self.copies.len());
        self.copies.push((copy, Liveness::new(editor, cfg, copy, [])));
        self.indices.extend([(value, index), (copy, index)]);
        Ok(index)
    }

    /// Ends each copy on every path.
    pub(super) fn finish(self, editor: &mut Editor<'_>, cfg: &Cfg) {
        if self.copies.is_empty() {
            return;
        }
        let order = InstOrder::new(editor);
        // A later copy may be made from what an earlier one gave, and so keep that in use.
        for (copy, _) in self.copies.into_iter().rev() {
            // Some of the users may have gone since.
            let users = editor.users(copy);
            if users.is_empty() {
                if let Some(unused) = editor.defining_inst(copy) {
                    editor.remove(unused);
                }
                continue;
            }
            let boundary = Liveness::new(editor, cfg, copy, users).boundary(editor, cfg, &order);
            let mut dead_blocks: Vec<_> = boundary.edges.iter().map(|&(_, to)| to).collect();
            for user in boundary.last_users {
                if editor[user].op == Opcode::CopyValue {
                    editor.replace(user, copy);
                } else if editor[user].is(Traits::TERMINATOR) {
                    dead_blocks.extend(editor[user].targets().map(|target| target.block));
                } else {
                    editor.at(Place::After(user)).destroy_value(copy);
                }
            }
            for block in dead_blocks {
                editor.at(Place::Start(block)).destroy_value(copy);
            }
        }
    }
}

/// The compiler allows none in ownership SSA, since nothing could be destroyed on it.
fn has_critical_edge(editor: &Editor<'_>, cfg: &Cfg) -> bool {
    let is_jump = |block| editor.last_inst(block).is_some_and(|last| editor[last].op == Opcode::Br);
    let mut targets = editor.blocks().filter(|&block| !is_jump(block)).flat_map(|block| cfg.successors(block));
    targets.any(|&target| cfg.predecessors(target).len() > 1)
}
