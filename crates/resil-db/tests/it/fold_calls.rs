//! A pass for the tests that reads its callees: it replaces a call by the literal that the callee returns.

use resil_db::{Step, custom_step};
use resil_ir::{Editor, Function, Inst, InstId, Opcode};
use resil_passes::{Needs, PassContext, PassInfo};

static PASS: PassInfo =
    PassInfo { flag: "fold-calls", activity: "fold", needs: Needs::Nothing, adds_functions: false, run };

pub(crate) fn fold_calls() -> Step {
    custom_step(&PASS)
}

fn run(context: &mut PassContext<'_, '_>) {
    let mut editor = Editor::new(context.body);
    for call in context.body.insts() {
        if let Some(literal) = returned_literal(context, call) {
            editor.rewrite(call, literal);
            context.count("calls folded");
        }
    }
    if let Some(body) = editor.finish() {
        context.replace_function(Function { body: Some(body), ..*context.function });
    }
}

fn returned_literal(context: &PassContext<'_, '_>, call: InstId) -> Option<Inst> {
    let callee = context.body[call].as_call()?.callee();
    let name = context.body.definition(callee)?.as_function_ref()?.name();
    let function = context.program.function(name)?.function;
    let body = function.body.as_ref()?;
    let returned = body.definition(body[body.last_inst(body.entry())?].only_operand()?)?;
    (returned.op == Opcode::IntegerLiteral).then(|| returned.clone())
}
