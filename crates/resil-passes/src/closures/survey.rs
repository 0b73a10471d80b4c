//! What each closure of a function needs to know about the whole of it, found once.

use resil_ir::tables::Stage;
use resil_ir::{AttrKind, InstId, Value};
use rustc_hash::FxHashSet;

use crate::Program;
use crate::rewriter::Rewriter;

/// It stays true while closures and calls are given contexts.
pub(super) struct Survey {
    pub(super) is_raw: bool,
    pub(super) exits: Vec<InstId>,
    /// The closures that live on the stack, and the values that take over their lifetimes.
    pub(super) stack_closures: FxHashSet<Value>,
}

impl Survey {
    pub(super) fn new(rewriter: &Rewriter<'_, '_>, program: &dyn Program) -> Survey {
        let editor = &rewriter.editor;
        let is_on_stack = |&id: &InstId| editor[id].is_stack_closure() || editor[id].has(AttrKind::NonEscaping);
        let mut worklist: Vec<Value> = editor.insts().filter(is_on_stack).filter_map(|id| editor.result(id)).collect();
        let mut stack_closures = FxHashSet::default();
        while let Some(closure) = worklist.pop() {
            if !stack_closures.insert(closure) {
                continue;
            }
            for (user, index) in editor.uses(closure) {
                if index == 0 && editor[user].op.forwards_closure() {
                    worklist.extend(editor.result(user));
                }
            }
        }
        Survey { is_raw: program.stage() == Some(Stage::Raw), exits: rewriter.exits(), stack_closures }
    }
}
