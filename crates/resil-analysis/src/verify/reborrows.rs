//! Which block arguments take over a borrow scope: those marked `@reborrow`, and those that lead to an `end_borrow`.

use resil_ir::{Body, Opcode, Ownership, TypeAttrKind, Value, ValueDef};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ownership::{receiver, through_borrowed};

pub(super) fn reborrows(body: &Body) -> FxHashSet<Value> {
    let stated = |value: Value| match body[value] {
        ValueDef::Argument { attrs, block, .. } if block != body.entry() => Some(attrs),
        _ => None,
    };
    let is_guaranteed = |&value: &Value| stated(value).is_some_and(|it| Ownership::stated(it) == Ownership::Guaranteed);
    let arguments = body.blocks().flat_map(|block| body[block].args.iter().copied());
    let mut worklist: Vec<Value> =
        arguments.filter(|&argument| stated(argument).is_some_and(|it| it.has(TypeAttrKind::Reborrow))).collect();
    // For each guaranteed argument, the others that are passed to it.
    let mut incoming = FxHashMap::<Value, Vec<Value>>::default();
    for id in body.insts().filter(|&id| matches!(body[id].op, Opcode::EndBorrow | Opcode::Br)) {
        let operands = body[id].values().map(|value| through_borrowed(body, value)).enumerate();
        for (index, argument) in operands.filter(|(_, value)| is_guaranteed(value)) {
            match receiver(body, id, index) {
                Some(next) => incoming.entry(next).or_default().push(argument),
                None => worklist.push(argument),
            }
        }
    }
    let mut found = FxHashSet::default();
    while let Some(argument) = worklist.pop() {
        if found.insert(argument) {
            worklist.extend(incoming.remove(&argument).into_iter().flatten());
        }
    }
    found
}
