//! Removes the borrows and moves that say nothing new.
//!
//! ```text
//! %b = begin_borrow %x
//! apply %use(%b)              =>      apply %use(%x)
//! end_borrow %b
//! ```
//!
//! A borrow goes if its operand is guaranteed already, or if each use can take an owned value. A lexical borrow or move
//! goes only if its operand is lexical itself.

use resil_analysis::ownership::UseKind;
use resil_ir::{AttrKind, InstId, Opcode, Ownership, Value};

use crate::rewriter::Rewriter;

pub(super) fn remove_needless(rewriter: &mut Rewriter<'_, '_>, candidates: &[InstId]) {
    // A copy of a borrow is one of what is borrowed, and is then no reason to keep the scope.
    for &id in candidates {
        if rewriter.editor.is_attached(id)
            && rewriter.editor[id].op == Opcode::CopyValue
            && let Some(borrow) = rewriter.editor[id].only_operand()
            && let Some(owner) = rewriter.defined_by(borrow, Opcode::BeginBorrow).and_then(|it| it.only_operand())
            && rewriter.ownership(owner) == Some(Ownership::Owned)
        {
            rewriter.editor.set_operand(id, 0, owner);
        }
    }
    for &id in candidates {
        if rewriter.editor.is_attached(id) {
            remove_if_needless(rewriter, id);
        }
    }
}

fn remove_if_needless(rewriter: &mut Rewriter<'_, '_>, id: InstId) {
    let inst = &rewriter.editor[id];
    if !matches!(inst.op, Opcode::BeginBorrow | Opcode::MoveValue) {
        return;
    }
    let (Some(operand), Some(result)) = (inst.only_operand(), rewriter.editor.result(id)) else { return };
    let Some(ownership) = rewriter.ownership(operand) else { return };
    let says_more = |kind| match kind {
        AttrKind::Lexical => ownership != Ownership::None && !rewriter.is_lexical(operand),
        AttrKind::VarDecl => false,
        _ => true,
    };
    if ownership == Ownership::Unowned || inst.attrs().any(|attr| says_more(attr.kind())) {
        return;
    }
    if inst.op == Opcode::BeginBorrow {
        if !rewriter.is_local_borrow(result) || ownership == Ownership::Owned && needs_borrow(rewriter, result) {
            return;
        }
        remove_lifetime_marks(rewriter, result);
        rewriter.remove_scope(id);
        rewriter.counts.add("borrows removed");
    } else {
        if ownership == Ownership::None {
            remove_lifetime_marks(rewriter, result);
        }
        rewriter.editor.replace(id, operand);
        rewriter.counts.add("moves removed");
    }
}

fn needs_borrow(rewriter: &Rewriter<'_, '_>, borrow: Value) -> bool {
    rewriter.editor.uses(borrow).any(|(user, index)| {
        rewriter.editor[user].op == Opcode::ReturnBorrow
            || !matches!(rewriter.use_kind(user, index), UseKind::Instant | UseKind::EndBorrow)
    })
}

fn remove_lifetime_marks(rewriter: &mut Rewriter<'_, '_>, value: Value) {
    for user in rewriter.editor.users(value) {
        if rewriter.editor[user].op == Opcode::ExtendLifetime {
            rewriter.editor.remove(user);
        }
    }
}
