//! Without OSSA, removes a retain together with a later release of the same value in its block.
//!
//! ```text
//! strong_retain %x
//! %n = load %field            =>      %n = load %field
//! strong_release %x
//! ```
//!
//! This is sound if nothing between them can release a reference, or look at a count.

use resil_ir::{Body, InstId, Opcode, Traits, Value};
use rustc_hash::FxHashMap;

use crate::rewriter::Rewriter;

pub(super) fn remove_pairs(rewriter: &mut Rewriter<'_, '_>, body: &Body) {
    for block in body.blocks() {
        let mut retains: FxHashMap<Value, Vec<InstId>> = FxHashMap::default();
        for id in body.block_insts(block) {
            let inst = &body[id];
            match (inst.op, inst.only_operand()) {
                (Opcode::StrongRetain | Opcode::RetainValue, Some(value)) => retains.entry(value).or_default().push(id),
                (Opcode::StrongRelease | Opcode::ReleaseValue, Some(value))
                    if let Some(retain) = retains.get_mut(&value).and_then(Vec::pop) =>
                {
                    rewriter.editor.remove(retain);
                    rewriter.editor.remove(id);
                    rewriter.counts.add("retains removed");
                }
                (Opcode::Store, _) => {}
                _ if rewriter.only_computes(inst) => {}
                (op, _) if op == Opcode::BuiltinCall || inst.is(Traits::RELEASES | Traits::CALLS | Traits::WRITES) => {
                    // A new map, since clearing a large one again and again would take quadratic time.
                    retains = FxHashMap::default();
                }
                _ => {}
            }
        }
    }
}
