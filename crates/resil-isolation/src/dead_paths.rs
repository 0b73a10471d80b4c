//! Takes out of raw SIL the paths that the compiler's own passes would have removed before it checks isolation.
//!
//! ```text
//! %1 = apply %bool_literal(%one, %type)       %1 = apply %bool_literal(%one, %type)
//! %2 = struct_extract %1, #Bool._value    =>  %2 = struct_extract %1, #Bool._value
//! cond_br %2, bb1, bb2                        br bb1
//! ```

use resil_ir::{Body, Inst, InstId, Opcode, Ty, Value};
use resil_types::ValueTypes;

use crate::symbols;

/// The body without the paths that cannot run, if it has any: those behind a branch on `true` or `false`, and those
/// after a call that never returns.
pub(crate) fn without_dead_paths(body: &Body, values: &ValueTypes) -> Option<Body> {
    let literal = |condition: Value| {
        let extract = body.definition(condition).filter(|inst| inst.op == Opcode::StructExtract)?;
        let call = body.definition(extract.operand(0)?).filter(|inst| inst.op == Opcode::Apply)?;
        body.definition(call.operand(0)?)?.symbol().filter(|&name| symbols::is_boolean_literal(name))?;
        body.definition(call.operand(1)?).filter(|inst| inst.op == Opcode::IntegerLiteral)?.int()
    };
    let never = Ty::named("Never", &[]);
    let never_returns =
        |&id: &InstId| body[id].op == Opcode::Apply && body.result(id).and_then(|it| values.ty(it)) == Some(never);
    let mut folded: Option<Body> = None;
    for block in body.blocks() {
        let Some(id) = body.last_inst(block) else { continue };
        if let Some(call) = body.block_insts(block).find(never_returns) {
            let folded = folded.get_or_insert_with(|| body.clone());
            while let Some(next) = folded.next_inst(call).filter(|&next| next != id) {
                folded.detach(next);
            }
            folded[id] = Inst::unreachable();
            continue;
        }
        let branch = &body[id];
        if branch.op == Opcode::CondBr
            && let Some(bit) = branch.operand(0).and_then(literal)
            && let Some((block, passed)) = branch.edges().nth(usize::from(bit == 0))
        {
            let passed: Vec<Value> = branch.operands[passed].iter().map(|operand| operand.value).collect();
            folded.get_or_insert_with(|| body.clone())[id] = Inst::branch(block, &passed);
        }
    }
    folded
}
