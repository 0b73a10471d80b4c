//! Uses of opened archetypes, which are in types and so not in any use list.

use resil_ir::ty::Contents;
use resil_ir::{Archetype, Body, InstId, Opcode, Ty, Value, ValueDef};

use crate::Declined;
use crate::clone::rename_archetypes;
use crate::rewriter::Rewriter;

#[derive(Clone, Copy, PartialEq, Eq)]
enum User {
    Inst(InstId),
    Argument(Value),
}

pub(super) struct ArchetypeUsers {
    users: Vec<Vec<User>>,
    /// The text of an unknown instruction may mention any archetype.
    has_unknown: bool,
}

impl ArchetypeUsers {
    pub(super) fn new(body: &Body) -> ArchetypeUsers {
        let mut found = ArchetypeUsers { users: vec![Vec::new(); body.archetype_count as usize], has_unknown: false };
        if body.archetype_count == 0 {
            return found;
        }
        let mut note = |ty: Ty, user: User| ty.for_each_archetype(&mut |id| found.users[id.0 as usize].push(user));
        for block in body.blocks() {
            for &argument in &body[block].args {
                if let ValueDef::Argument { ty, .. } = body[argument] {
                    note(ty, User::Argument(argument));
                }
            }
            for id in body.block_insts(block) {
                found.has_unknown |= body[id].op == Opcode::Unknown;
                body[id].imms.into_iter().for_each(|imm| imm.for_each_type(&mut |ty| note(ty, User::Inst(id))));
                body[id].operands.iter().filter_map(|operand| operand.stated).for_each(|ty| note(ty, User::Inst(id)));
            }
        }
        found
    }

    /// Whether anything besides `opening` and `except` mentions the archetype that `opening` binds.
    pub(super) fn is_used_beyond(&self, body: &Body, opening: InstId, except: &[InstId]) -> bool {
        let is_other = |user: &User| match *user {
            User::Inst(id) => id != opening && !except.contains(&id) && body.is_attached(id),
            User::Argument(_) => true,
        };
        self.has_unknown
            || body[opening].opened_archetype().is_none_or(|id| self.users[id.0 as usize].iter().any(is_other))
    }

    pub(super) fn is_used(&self, body: &Body, opening: InstId) -> bool {
        self.is_used_beyond(body, opening, &[])
    }

    /// Makes everything that mentions the archetype of `dead` mention that of `kept`.
    pub(super) fn merge(
        &mut self,
        rewriter: &mut Rewriter<'_, '_>,
        dead: InstId,
        kept: InstId,
    ) -> Result<(), Declined> {
        const UNKNOWN_USES: Declined = "declined: an archetype's uses are unknown";
        if self.has_unknown {
            return Err(UNKNOWN_USES);
        }
        let old = rewriter.editor[dead].opened_archetype().ok_or(UNKNOWN_USES)?;
        let new = rewriter.editor[kept].opened_archetype().ok_or(UNKNOWN_USES)?;
        let rename = |id: Archetype| if id == old { new } else { id };
        let mut map = |ty: Ty| if ty.contains(Contents::LOCAL_ARCHETYPE) { rename_archetypes(ty, &rename) } else { ty };
        let body = rewriter.editor.body_mut();
        for user in std::mem::take(&mut self.users[old.0 as usize]) {
            match user {
                User::Inst(id) => {
                    body[id].map_types(&mut map);
                    // An `undef` has no definition that would be renamed for it.
                    for operand in body[id].operands.clone() {
                        body[operand.value].map_type(&mut map);
                    }
                }
                User::Argument(argument) => body[argument].map_type(&mut map),
            }
            self.users[new.0 as usize].push(user);
        }
        rewriter.facts.clear();
        Ok(())
    }
}
