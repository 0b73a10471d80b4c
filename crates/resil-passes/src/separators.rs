//! Keeps apart two instructions that the compiler would read as one.
//!
//! ```text
//! %k = keypath $KeyPath<S, Int>, (root $S; ...)          %k = keypath $KeyPath<S, Int>, (root $S; ...)
//! (%a, %t) = begin_apply %f(%s, %k)                =>    debug_step
//!                                                        (%a, %t) = begin_apply %f(%s, %k)
//! ```
//!
//! It takes the results in parentheses for the key path's operands.

use resil_ir::{Body, Editor, Function, Inst, InstId, Opcode, Place};

/// `None` if the function needs none.
pub fn with_separators(function: &Function) -> Option<Function> {
    let body = function.body.as_ref()?;
    let key_paths: Vec<InstId> =
        body.unordered_insts().map(|(id, _)| id).filter(|&id| needs_separator(body, id)).collect();
    if key_paths.is_empty() {
        return None;
    }
    let mut editor = Editor::new(body);
    for key_path in key_paths {
        editor.insert(Place::After(key_path), Inst::new(Opcode::DebugStep, &[], &[]));
    }
    Some(Function { body: Some(editor.into_body()), ..*function })
}

fn needs_separator(body: &Body, id: InstId) -> bool {
    if body[id].op != Opcode::KeyPath || !body[id].operands.is_empty() {
        return false;
    }
    // A `debug_value` of inlined code may not be printed.
    let mut following = std::iter::successors(body.next_inst(id), |&inst| body.next_inst(inst));
    following.find(|&inst| body[inst].op != Opcode::DebugValue).is_some_and(|next| body.results(next).len() > 1)
}
