//! Repeated calls of one method on an existential parameter that never changes.
//!
//! ```text
//! %1 = open_existential_addr immutable_access %0        %1 = open_existential_addr immutable_access %0
//! %2 = witness_method #P.run, %1                        %2 = witness_method #P.run, %1
//! apply %2(%1)                                     =>   apply %2(%1)
//! %4 = open_existential_addr immutable_access %0        apply %2(%1)
//! %5 = witness_method #P.run, %4
//! apply %5(%4)
//! ```

use resil_ir::ty::Contents;
use resil_ir::view::ExistentialAccess;
use resil_ir::{Convention, InstId, Opcode, Value};

use super::Cse;
use crate::clone::rename_archetypes;

/// How many earlier calls a call is compared with, so that many calls do not take quadratic time.
const MAX_CANDIDATES: usize = 16;

/// `open_existential_addr`, `witness_method` and `apply`, with nothing else that uses the opened value or its type.
#[derive(Clone, Copy)]
struct Call {
    opening: InstId,
    method: InstId,
    apply: InstId,
}

impl Cse<'_, '_> {
    pub(super) fn reuse_openings(&mut self) {
        let body = &self.rewriter.editor;
        let Some(ty) = self.rewriter.header.function_type().filter(|_| body.archetype_count > 1) else { return };
        let parameters = body[body.entry()].args.iter().zip(ty.arguments());
        let constant =
            parameters.filter(|(_, it)| matches!(it.convention(), Convention::In | Convention::InGuaranteed));
        for existential in constant.map(|(&value, _)| value).collect::<Vec<_>>() {
            let mut kept: Vec<Call> = Vec::new();
            for call in self.calls_on(existential).unwrap_or_default() {
                let body = &self.rewriter.editor;
                let serves = |earlier: &&Call| {
                    body[earlier.method].member() == body[call.method].member()
                        && body[earlier.method].member_type() == body[call.method].member_type()
                        && self.precedes(earlier.method, call.apply)
                };
                match kept.iter().rev().take(MAX_CANDIDATES).find(serves) {
                    Some(&earlier) => self.redirect(call, earlier),
                    None => kept.push(call),
                }
            }
        }
    }

    fn precedes(&self, first: InstId, second: InstId) -> bool {
        let body = &self.rewriter.editor;
        let (above, below) = (body.block_of(first), body.block_of(second));
        // Both are original instructions, whose ids follow the text.
        if above == below { first < second } else { self.dominators.dominates(above, below) }
    }

    /// `None` if the existential is ever used in another way than opened for reading, or destroyed at the end.
    fn calls_on(&self, existential: Value) -> Option<Vec<Call>> {
        let body = &self.rewriter.editor;
        let mut calls = Vec::new();
        for (user, _) in body.uses(existential) {
            match body[user].op {
                Opcode::DestroyAddr | Opcode::DebugValue => {}
                Opcode::OpenExistentialAddr
                    if body[user].as_open_existential_addr()?.access() == ExistentialAccess::Immutable =>
                {
                    calls.extend(self.only_call(user))
                }
                _ => return None,
            }
        }
        calls.sort_by_key(|call| call.opening);
        Some(calls)
    }

    fn only_call(&self, opening: InstId) -> Option<Call> {
        let body = &self.rewriter.editor;
        let users = body.users(body.result(opening)?);
        let apply = *users.iter().find(|&&user| body[user].op == Opcode::Apply)?;
        let method = body.defining_inst(body[apply].as_call()?.callee())?;
        let conforming_type = body[method].as_witness_method()?.conforming_type();
        let is_alone = users.iter().all(|&user| user == apply || user == method)
            && body.has_one_use(body.result(method)?)
            && !self.archetypes.is_used_beyond(body, opening, &[method, apply])
            && !self.rewriter.ty(body.result(apply)?)?.contains(Contents::LOCAL_ARCHETYPE);
        let mut looks_up_own_type = false;
        conforming_type.for_each_archetype(&mut |id| looks_up_own_type = Some(id) == body[opening].opened_archetype());
        (is_alone && looks_up_own_type).then_some(Call { opening, method, apply })
    }

    fn redirect(&mut self, call: Call, earlier: Call) {
        let editor = &mut self.rewriter.editor;
        let (old, new) = (editor[call.opening].opened_archetype(), editor[earlier.opening].opened_archetype());
        let mut apply = editor[call.apply].clone();
        apply.map_types(&mut |ty| rename_archetypes(ty, &|id| if Some(id) == old { new.unwrap_or(id) } else { id }));
        for (from, to) in [(call.method, earlier.method), (call.opening, earlier.opening)] {
            let (Some(from), Some(to)) = (editor.result(from), editor.result(to)) else { continue };
            for operand in &mut apply.operands {
                if operand.value == from {
                    operand.value = to;
                }
            }
        }
        editor.rewrite(call.apply, apply);
        self.rewriter.counts.add("existential calls that reuse an opening");
    }
}
