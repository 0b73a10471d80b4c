//! Replaces one value by another that dominates it, and keeps ownership SSA valid.

use resil_analysis::Cfg;
use resil_analysis::liveness::{Boundary, Liveness};
use resil_analysis::ownership::{UseKind, borrow_introducers, transitive_uses};
use resil_ir::{InstId, Opcode, Ownership, Place, Traits, Value, ValueDef};
use smallvec::SmallVec;

use crate::Declined;
use crate::rewriter::Rewriter;

const UNKNOWN: Declined = "declined: a value's ownership is unknown";
const NEEDS_BORROW: Declined = "declined: it would take a new copy and borrow";

impl Rewriter<'_, '_> {
    /// Makes the users of `inst`'s result use `new`, and removes `inst`. On an error, nothing has changed.
    pub(crate) fn replace_with_lifetime(&mut self, cfg: &Cfg, inst: InstId, new: Value) -> Result<(), Declined> {
        let (Some(old), true) = (self.editor.result(inst), self.is_ossa) else {
            self.editor.replace(inst, new);
            return Ok(());
        };
        let consumed = self.consumed_operands(inst).ok_or(UNKNOWN)?;
        let replacement = match (self.ownership(old).ok_or(UNKNOWN)?, self.ownership(new).ok_or(UNKNOWN)?) {
            (Ownership::None, Ownership::None) | (Ownership::Unowned, Ownership::Unowned) => new,
            (Ownership::Owned, Ownership::Owned | Ownership::Guaranteed) => self.owned_copy_at(cfg, new, inst)?,
            (Ownership::Guaranteed, Ownership::Guaranteed) if self.outlives_uses_of(cfg, new, old) => new,
            (Ownership::Guaranteed, Ownership::Owned | Ownership::Guaranteed) => {
                self.extended_over_uses(cfg, new, inst)?
            }
            _ => return Err("declined: the two values differ in ownership"),
        };
        self.editor.replace_uses(old, replacement);
        for value in consumed {
            match self.editor.defining_inst(value) {
                Some(copy) if self.editor[copy].op == Opcode::CopyValue && self.editor.has_one_use(value) => {
                    self.editor.remove(copy);
                }
                _ => {
                    self.editor.at(Place::Before(inst)).destroy_value(value);
                }
            }
        }
        self.editor.remove(inst);
        Ok(())
    }

    /// Whether an operand's lifetime may end at `user`. Without OSSA, none does.
    pub(crate) fn may_consume(&self, user: InstId, index: usize) -> bool {
        self.is_ossa && matches!(self.use_kind(user, index), UseKind::Consume | UseKind::Unknown)
    }

    /// The owned values whose lifetimes `inst` ends.
    pub(crate) fn consumed_operands(&self, inst: InstId) -> Option<SmallVec<[Value; 2]>> {
        let mut consumed = SmallVec::new();
        for (index, value) in self.editor[inst].values().enumerate() {
            if self.may_consume(inst, index) && self.ownership(value)? == Ownership::Owned {
                consumed.push(value);
            }
        }
        Some(consumed)
    }

    pub(crate) fn introducers(&self, value: Value) -> Option<SmallVec<[Value; 2]>> {
        borrow_introducers(&self.editor, self.editor.use_lists(), &self.facts, value).filter(|found| !found.is_empty())
    }

    /// Whether the guaranteed `keeper` is alive wherever `value` or anything derived from it is used.
    pub(crate) fn outlives_uses_of(&self, cfg: &Cfg, keeper: Value, value: Value) -> bool {
        let Some(mut scopes) = self.introducers(keeper) else { return false };
        let shared = self.introducers(value).unwrap_or_default();
        scopes.retain(|scope| !shared.contains(scope) && !self.is_parameter(*scope));
        if scopes.is_empty() {
            // A guaranteed phi lists the scopes that enclose it, and that list must stay true.
            return self.introducers(keeper) == Some(shared) || !self.reaches_phi(value);
        }
        let uses = transitive_uses(&self.editor, self.editor.use_lists(), &self.facts, value);
        !uses.escapes
            && !self.reaches_phi(value)
            && scopes.iter().all(|&scope| self.is_alive_at(cfg, scope, &uses.users))
    }

    fn reaches_phi(&self, value: Value) -> bool {
        let uses = transitive_uses(&self.editor, self.editor.use_lists(), &self.facts, value);
        let passes_ownership =
            |user: InstId| self.editor[user].values().any(|it| self.ownership(it) != Some(Ownership::None));
        uses.users.iter().any(|&user| {
            matches!(self.editor[user].op, Opcode::Br | Opcode::CondBr | Opcode::Borrowed) && passes_ownership(user)
        })
    }

    fn is_parameter(&self, value: Value) -> bool {
        matches!(self.editor[value], ValueDef::Argument { block, .. } if block == self.editor.entry())
    }

    /// Whether an owned value or a borrow scope ends only after each of `insts`.
    fn is_alive_at(&self, cfg: &Cfg, value: Value, insts: &[InstId]) -> bool {
        let ends = self.editor.uses(value).filter(|&(user, index)| self.use_kind(user, index).ends_lifetime());
        let ends: SmallVec<[InstId; 4]> = ends.map(|(user, _)| user).collect();
        let liveness = Liveness::new(&self.editor, cfg, value, ends.iter().copied());
        insts.iter().all(|inst| !ends.contains(inst) && liveness.is_live_at(&self.editor, *inst))
    }

    fn is_usable_at(&self, cfg: &Cfg, value: Value, insts: &[InstId]) -> bool {
        if self.ownership(value) == Some(Ownership::Owned) {
            return self.is_alive_at(cfg, value, insts);
        }
        let is_open = |&scope: &Value| self.is_parameter(scope) || self.is_alive_at(cfg, scope, insts);
        self.introducers(value).is_some_and(|scopes| scopes.iter().all(is_open))
    }

    fn require_copyable(&self, value: Value) -> Result<(), Declined> {
        let ty = self.ty(value).ok_or(UNKNOWN)?;
        // What does not escape depends on other values, whose lifetimes would have to grow too.
        let is_scoped = self.types.is_escapable(ty) != Some(true);
        if self.types.is_copyable(ty) == Some(true) && !is_scoped {
            Ok(())
        } else {
            Err("declined: the value cannot be copied")
        }
    }

    /// An owned value equal to `value`, to stand for the result of `inst`.
    fn owned_copy_at(&mut self, cfg: &Cfg, value: Value, inst: InstId) -> Result<Value, Declined> {
        self.require_copyable(value)?;
        if self.is_usable_at(cfg, value, &[inst]) {
            return Ok(self.editor.at(Place::Before(inst)).copy_value(value));
        }
        let mut boundary = Liveness::new(&self.editor, cfg, value, [inst]).boundary(&self.editor, cfg);
        // In a loop that `value` is outside of, each round needs a copy of its own.
        let is_in_loop = std::mem::take(&mut boundary.last_users).is_empty();
        let copy = self.copy_until(cfg, value, &boundary)?;
        Ok(if is_in_loop { self.editor.at(Place::Before(inst)).copy_value(copy) } else { copy })
    }

    /// `value`, or a copy of it, alive at every use of the guaranteed result of `inst`.
    fn extended_over_uses(&mut self, cfg: &Cfg, value: Value, inst: InstId) -> Result<Value, Declined> {
        let old = self.editor.result(inst).ok_or(UNKNOWN)?;
        if !self.editor.uses(old).all(|(user, index)| self.use_kind(user, index) == UseKind::Instant) {
            return Err(NEEDS_BORROW);
        }
        let users = self.editor.users(old);
        if self.is_usable_at(cfg, value, &users) {
            return Ok(value);
        }
        // Nothing could remove a copy of a part whose whole is no longer borrowed.
        if matches!(self.editor[inst].op, Opcode::StructExtract | Opcode::TupleExtract) {
            return Err(NEEDS_BORROW);
        }
        self.require_copyable(value)?;
        let boundary = Liveness::new(&self.editor, cfg, value, users).boundary(&self.editor, cfg);
        self.copy_until(cfg, value, &boundary)
    }

    /// Copies `value` where it is defined, and destroys the copy along `boundary`.
    fn copy_until(&mut self, cfg: &Cfg, value: Value, boundary: &Boundary) -> Result<Value, Declined> {
        let mut starts: Vec<_> = boundary.edges.iter().map(|&(_, to)| to).collect();
        let (terminators, others): (Vec<InstId>, Vec<InstId>) =
            boundary.last_users.iter().partition(|&&user| self.editor[user].is(Traits::TERMINATOR));
        starts.extend(terminators.iter().flat_map(|&last| self.editor[last].targets()).map(|target| target.block));
        let leaves_function = terminators.iter().any(|&last| self.editor[last].is(Traits::EXITS));
        if leaves_function || boundary.is_dead || starts.iter().any(|&block| cfg.predecessors(block).len() != 1) {
            return Err("declined: a lifetime would end on a critical edge");
        }
        let place = match self.editor[value] {
            ValueDef::Result(definition) => Place::After(definition),
            ValueDef::Argument { block, .. } => Place::Start(block),
            ValueDef::Undef(_) | ValueDef::Missing => return Err(UNKNOWN),
        };
        let copy = self.editor.at(place).copy_value(value);
        for place in others.into_iter().map(Place::After).chain(starts.into_iter().map(Place::Start)) {
            self.editor.at(place).destroy_value(copy);
        }
        Ok(copy)
    }
}
