//! Bounds what moves from the heap to the stack, so that a deep recursion which fitted before still does.

use resil_ir::{Member, Opcode, Ty, TyKind};

use crate::rewriter::Rewriter;

/// How many numbers, pointers and tags one object may have.
const MAX_SCALARS: usize = 64;
/// How many slots a function may have at its start. Those that `-mem2reg` promotes make room again.
const MAX_SLOTS: usize = 32;
/// The walk over a type takes at most so many steps.
const MAX_TYPES: usize = 8 * MAX_SCALARS;

impl Rewriter<'_, '_> {
    /// Whether values of these trivial types may all be kept in the function's frame.
    pub(super) fn has_room_for(&self, types: Vec<Ty>) -> bool {
        let first = self.editor.block_insts(self.editor.entry()).take(MAX_SLOTS);
        let slots = first.take_while(|&inst| self.editor[inst].op == Opcode::AllocStack).count();
        slots < MAX_SLOTS && self.count_scalars(types).is_some_and(|count| count <= MAX_SCALARS)
    }

    /// An enum counts as if it held all its payloads at once.
    fn count_scalars(&self, mut pending: Vec<Ty>) -> Option<usize> {
        let mut count = 0;
        for _ in 0..MAX_TYPES {
            let Some(ty) = pending.pop() else { return Some(count) };
            match *ty.kind() {
                TyKind::Builtin { args, .. } if !args.is_empty() => return None,
                _ if let Some(payload) = ty.optional_payload() => {
                    count += 1;
                    pending.push(payload);
                }
                _ if let Some(parts) = self.parts(ty) => pending.extend(parts.into_iter().map(|(_, part)| part)),
                TyKind::Named { .. } => {
                    let decl = self.types.declaration(ty).filter(|decl| decl.fields().len() == 0)?;
                    count += 1;
                    for case in &decl.cases {
                        let case = Member::new(&format!("{}.{}!enumelt", decl.path, case.name));
                        pending.extend(self.payload_of(ty, case)?);
                    }
                }
                _ => count += 1,
            }
        }
        None
    }
}
