//! Common subexpression elimination: one walk down the dominator tree.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use resil_analysis::Dominators;
use resil_ir::opcode::Use;
use resil_ir::{AttrKind, Editor, Function, Inst, InstId, Opcode, Ownership, Traits};
use rustc_hash::FxHasher;

/// The function without its dead and repeated instructions, or `None` if it has none.
pub fn cse(function: &Function, dominators: &Dominators) -> Option<Function> {
    let body = function.body.as_ref().filter(|_| !function.has_errors)?;
    let mut editor = Editor::new(body);
    let is_ossa = function.header.is_ossa();
    // An entry whose block does not dominate the current one is out of scope for the rest of the walk.
    let mut available: HashTable<(u64, InstId)> = HashTable::with_capacity(body.inst_count() / 2);
    for &block in dominators.preorder() {
        for id in body.block_insts(block) {
            if !editor.is_attached(id) || remove_if_dead(&mut editor, id, is_ossa) {
                continue;
            }
            let inst = &editor[id];
            if !is_candidate(inst, is_ossa) {
                continue;
            }
            let hash = hash(inst);
            match available.find_mut(hash, |&(known, other)| known == hash && is_identical(&editor[other], inst)) {
                Some(&mut (_, other))
                    if editor.is_attached(other) && dominators.dominates(editor.block_of(other), block) =>
                {
                    match editor.result(other) {
                        Some(value) => editor.replace(id, value),
                        None => editor.remove(id),
                    }
                }
                Some(entry) => entry.1 = id,
                None => drop(available.insert_unique(hash, (hash, id), |&(hash, _)| hash)),
            }
        }
    }
    Some(Function { body: Some(editor.finish()?), ..*function })
}

fn remove_if_dead(editor: &mut Editor<'_>, id: InstId, is_ossa: bool) -> bool {
    let inst = &editor[id];
    let harmless = Traits::MERGEABLE | Traits::READS | Traits::OSSA_ONLY;
    if !harmless.contains(inst.op.info().traits) || inst.op == Opcode::BuiltinCall {
        return false;
    }
    if !editor.results(id).flat_map(|result| editor.uses(result)).all(|(user, _)| editor[user].op == Opcode::DebugValue)
    {
        return false;
    }
    let may_consume = is_ossa && inst.op.info().uses.iter().any(|kind| matches!(kind, Use::Consume | Use::Forward));
    if may_consume && !inst.operands.is_empty() || inst.has(AttrKind::Take) || inst.op == Opcode::MarkDependence {
        return false;
    }
    for result in editor.results(id) {
        editor.users(result).into_iter().for_each(|debug_value| editor.remove(debug_value));
    }
    editor.remove(id);
    true
}

/// With identical operands, only a result that is owned or unowned could need a longer lifetime.
fn is_candidate(inst: &Inst, is_ossa: bool) -> bool {
    inst.is(Traits::MERGEABLE)
        && inst.op != Opcode::ExistentialMetatype
        && !(is_ossa
            && (inst.forwarding() == Some(Ownership::Owned)
                || inst.op.info().produces == resil_ir::opcode::Produces::Unowned))
}

fn hash(inst: &Inst) -> u64 {
    let mut hasher = FxHasher::default();
    (inst.op, inst.imms).hash(&mut hasher);
    inst.values().for_each(|value| value.hash(&mut hasher));
    hasher.finish()
}

fn is_identical(first: &Inst, second: &Inst) -> bool {
    first.op == second.op && first.imms == second.imms && first.values().eq(second.values())
}
