//! Which functions a body may call.

use resil_ir::{Body, Opcode, Symbol};

/// The functions that a body refers to by name, sorted.
pub fn direct_callees(body: &Body) -> Vec<Symbol> {
    let references = body.insts().map(|inst| &body[inst]).filter(|inst| {
        matches!(inst.op, Opcode::FunctionRef | Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef)
    });
    let mut callees: Vec<Symbol> = references.filter_map(|inst| inst.symbol()).collect();
    callees.sort_unstable();
    callees.dedup();
    callees
}
