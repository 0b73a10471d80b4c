//! What the parser makes sure of in a function's text, and everything after it relies on, checked for an edited body.

use resil_ir::{Body, Opcode, Traits, Value, ValueDef};

/// Panics, since a pass is to blame.
pub(super) fn check(body: &Body) {
    for block in body.blocks() {
        let last = body.last_inst(block);
        let is_terminated = last.is_some_and(|it| body[it].is(Traits::TERMINATOR) || body[it].op == Opcode::Unknown);
        assert!(is_terminated, "a block is left without a terminator");
        for inst in body.block_insts(block) {
            let name = body[inst].op.name();
            assert!(
                Some(inst) == last || !body[inst].is(Traits::TERMINATOR),
                "`{name}` is left in the middle of a block"
            );
            assert!(body[inst].values().all(|value| is_defined(body, value)), "`{name}` still uses an erased value");
            assert!(body[inst].targets().all(|it| !body.is_removed(it.block)), "`{name}` leads to a removed block");
        }
    }
}

pub(super) fn is_defined(body: &Body, value: Value) -> bool {
    match body[value] {
        ValueDef::Result(inst) => body.is_attached(inst),
        ValueDef::Argument { block, .. } => !body.is_removed(block) && body[block].args.contains(&value),
        ValueDef::Undef(_) => true,
        ValueDef::Missing => false,
    }
}
