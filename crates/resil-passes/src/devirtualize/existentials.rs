//! Names the concrete type where an existential that was made in view is opened.
//!
//! ```text
//! %p = init_existential_addr %e, $Circle
//! %o = open_existential_addr immutable_access %e to $*@opened(...) Self
//! %m = witness_method $@opened(...) Self, #Shape.area, %o            =>    %m = witness_method $Circle, #Shape.area
//! apply %m<@opened(...) Self>(%o)                                          apply %m<Circle>(%p)
//! ```
//!
//! In memory, this is sound if the slot is initialized in that one place and is otherwise only read. The archetype must
//! stand only in calls and their lookups, which mean the same for a concrete type.

use resil_ir::ty::Contents;
use resil_ir::view::{ExistentialAccess, Store};
use resil_ir::{Archetype, AttrKind, Convention, Inst, InstId, Opcode, Traits, Ty, TyKind, Value};
use rustc_hash::FxHashMap;

use crate::PassContext;
use crate::rewriter::Rewriter;

impl Rewriter<'_, '_> {
    pub(super) fn name_opened_types(&mut self, context: &mut PassContext<'_, '_>) {
        let body = context.body;
        if body.archetype_count == 0 {
            return;
        }
        let mut mentions: FxHashMap<Archetype, Vec<InstId>> = FxHashMap::default();
        for inst in body.insts() {
            let mut note = |archetype| mentions.entry(archetype).or_default().push(inst);
            body[inst].imms.iter().for_each(|imm| imm.for_each_type(&mut |ty| ty.for_each_archetype(&mut note)));
        }
        let mut initializations = FxHashMap::default();
        for open in body.insts() {
            let Some((archetype, existential)) = body[open].opened_archetype().zip(body[open].only_operand()) else {
                continue;
            };
            let init = match body[open].op {
                Opcode::OpenExistentialRef => body.defining_inst(self.evaluator().origin(existential)),
                Opcode::OpenExistentialAddr => {
                    let only =
                        *initializations.entry(existential).or_insert_with(|| self.only_initialization(existential));
                    only.filter(|&init| context.flow.dominators().dominates(body.block_of(init), body.block_of(open)))
                }
                _ => None,
            };
            let Some(init) = init else { continue };
            let mut users = mentions.remove(&archetype).unwrap_or_default();
            users.retain(|&user| user != open);
            users.dedup();
            if self.name_opened_type(open, init, archetype, &users).is_some() {
                context.count("opened types named");
            }
        }
    }

    /// The one `init_existential_addr` of a stack slot that is otherwise only read.
    fn only_initialization(&self, slot: Value) -> Option<InstId> {
        self.defined_by(slot, Opcode::AllocStack)?;
        let mut found = None;
        for (user, index) in self.editor.uses(slot) {
            let inst = &self.editor[user];
            if inst.op == Opcode::InitExistentialAddr && found.is_none() {
                found = Some(user);
                continue;
            }
            let only_reads = match inst.op {
                Opcode::OpenExistentialAddr => {
                    inst.as_open_existential_addr()?.access() == ExistentialAccess::Immutable
                }
                Opcode::DestroyAddr | Opcode::DeallocStack | Opcode::DebugValue => true,
                Opcode::CopyAddr => index == Store::SOURCE && !inst.has(AttrKind::Take),
                Opcode::Apply | Opcode::TryApply => {
                    resil_analysis::ownership::parameter(&self.editor, user, index)?.convention()
                        == Convention::InGuaranteed
                }
                _ => false,
            };
            if !only_reads {
                return None;
            }
        }
        found
    }

    /// `users` are the other instructions that mention the archetype.
    fn name_opened_type(&mut self, open: InstId, init: InstId, archetype: Archetype, users: &[InstId]) -> Option<()> {
        let concrete = self.types.canonical_formal(self.editor[init].as_init_existential()?.concrete_type())?;
        let decl = self.types.declaration(concrete)?;
        if !self.is_concrete(concrete) || concrete.contains(Contents::FUNCTION) {
            return None;
        }
        // Opening a reference gives the object's own class, which may be a subclass.
        if self.editor[open].op == Opcode::OpenExistentialRef && !decl.modifiers.has("final") {
            let object = self.editor[init].only_operand()?;
            let (class, is_exact) = self.most_derived_class(object)?;
            if class != concrete || !is_exact {
                return None;
            }
        }
        let opened = self.editor.result(open)?;
        let takes_generically = |user: InstId| {
            let inst = &self.editor[user];
            inst.op == Opcode::WitnessMethod || inst.is(Traits::APPLY) && self.has_plain_results(user)
        };
        let is_user = |user: InstId| users.contains(&user) || self.editor[user].op == Opcode::DestroyValue;
        if !users.iter().all(|&user| takes_generically(user)) || !self.editor.users(opened).into_iter().all(is_user) {
            return None;
        }
        for &user in users {
            let mut inst = self.editor[user].clone();
            inst.map_types(&mut |ty| with_concrete(ty, archetype, concrete));
            // It tied the lookup to the opening.
            if inst.op == Opcode::WitnessMethod {
                inst.operands.clear();
            }
            self.editor.rewrite(user, inst);
        }
        for (user, index) in self.editor.uses(opened).collect::<Vec<_>>() {
            self.editor.body_mut()[user].operands[index].stated = None;
        }
        if self.editor[open].op == Opcode::OpenExistentialRef {
            let existential = self.editor[open].only_operand()?;
            self.change_operation(open, Inst::convert(Opcode::UncheckedRefCast, existential, concrete));
        } else {
            self.editor.replace(open, self.editor.result(init)?);
        }
        self.facts.forget(opened);
        Some(())
    }

    /// Whether no value that a call makes has an opened type.
    fn has_plain_results(&self, call: InstId) -> bool {
        let inst = &self.editor[call];
        let Some(ty) = inst.last_type().and_then(|ty| self.types.callee(ty, &inst.substitutions())) else {
            return false;
        };
        let is_plain = |param: &resil_ir::Param| !param.ty.contains(Contents::LOCAL_ARCHETYPE);
        let left_open = ty.params.len().saturating_sub(inst.operands.len() - 1);
        ty.results.iter().all(is_plain) && ty.params[..left_open].iter().all(is_plain)
    }
}

fn with_concrete(ty: Ty, archetype: Archetype, concrete: Ty) -> Ty {
    match *ty.kind() {
        TyKind::Opened { id, .. } if id == archetype => concrete,
        _ if ty.contains(Contents::LOCAL_ARCHETYPE) => {
            ty.map_children(&mut |it| with_concrete(it, archetype, concrete))
        }
        _ => ty,
    }
}
