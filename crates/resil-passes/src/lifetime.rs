//! Replaces one value by another that dominates it, and keeps ownership SSA valid.
//!
//! ```text
//! %new = enum $E, #E.a!enumelt, %x          %new = enum $E, #E.a!enumelt, %x
//! destroy_value %new                        %kept = copy_value %new
//! %old = enum $E, #E.a!enumelt, %y     =>   destroy_value %new
//!                                           destroy_value %y
//! return %old                               return %kept
//! ```
//!
//! Where the new value's lifetime has ended, a copy extends it. What the removed instruction consumed is destroyed.

mod extensions;
mod ranges;

use resil_analysis::Cfg;
use resil_analysis::ownership::{TransitiveUses, UseKind, borrow_introducers, transitive_uses};
use resil_ir::{InstId, Opcode, Ownership, Place, Value, ValueDef};
use smallvec::SmallVec;

use self::extensions::Extensions;
use self::ranges::LiveRanges;
use crate::Declined;
use crate::rewriter::Rewriter;

const UNKNOWN: Declined = "declined: a value's ownership is unknown";
const NEEDS_BORROW: Declined = "declined: it would take a new copy and borrow";

/// The replacements in one function, whose CFG must stay as it is until [`Lifetimes::finish`].
pub(crate) struct Lifetimes<'c> {
    cfg: &'c Cfg,
    budget: Budget,
    ranges: LiveRanges,
    extensions: Extensions,
}

/// How many more steps a pass may take along live ranges. Many values across many blocks would take quadratic time, and
/// as many destroys.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn new(steps: usize) -> Budget {
        Budget(steps)
    }

    pub(crate) fn for_function(inst_count: usize) -> Budget {
        Budget(10_000 + 16 * inst_count)
    }

    pub(crate) fn spend(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps);
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

impl<'c> Lifetimes<'c> {
    pub(crate) fn new(cfg: &'c Cfg, inst_count: usize) -> Self {
        let budget = Budget::for_function(inst_count);
        Lifetimes { cfg, budget, ranges: LiveRanges::default(), extensions: Extensions::default() }
    }

    /// Makes the users of `inst`'s result use `new`, and removes `inst`. On an error, nothing has changed.
    pub(crate) fn replace(
        &mut self,
        rewriter: &mut Rewriter<'_, '_>,
        inst: InstId,
        new: Value,
    ) -> Result<(), Declined> {
        let old = match rewriter.editor.result(inst) {
            Some(old) if rewriter.is_ossa => old,
            _ => {
                rewriter.editor.replace(inst, new);
                return Ok(());
            }
        };
        let consumed = rewriter.consumed_operands(inst).ok_or(UNKNOWN)?;
        let replacement = match (rewriter.ownership(old).ok_or(UNKNOWN)?, rewriter.ownership(new).ok_or(UNKNOWN)?) {
            (Ownership::None, Ownership::None) | (Ownership::Unowned, Ownership::Unowned) => new,
            (Ownership::Owned, Ownership::Owned | Ownership::Guaranteed) => self.owned_copy_at(rewriter, new, inst)?,
            (Ownership::Guaranteed, Ownership::Guaranteed) if self.outlives_uses_of(rewriter, new, old) => new,
            (Ownership::Guaranteed, Ownership::Owned | Ownership::Guaranteed) => {
                self.extended_over_uses(rewriter, new, inst)?
            }
            _ => return Err("declined: the two values differ in ownership"),
        };
        let editor = &mut rewriter.editor;
        editor.replace_uses(old, replacement);
        for value in consumed {
            match editor.defining_inst(value) {
                Some(copy) if editor[copy].op == Opcode::CopyValue && editor.has_one_use(value) => editor.remove(copy),
                _ => {
                    editor.at(Place::Before(inst)).destroy_value(value);
                }
            }
        }
        editor.remove(inst);
        Ok(())
    }

    /// Ends the lifetimes that the replacements have left open.
    pub(crate) fn finish(&mut self, rewriter: &mut Rewriter<'_, '_>) {
        std::mem::take(&mut self.extensions).finish(&mut rewriter.editor, self.cfg);
    }

    pub(crate) fn introducers(&self, rewriter: &Rewriter<'_, '_>, value: Value) -> Option<SmallVec<[Value; 2]>> {
        let editor = &rewriter.editor;
        borrow_introducers(editor, self.cfg, editor.use_lists(), &rewriter.facts, value).filter(|all| !all.is_empty())
    }

    /// Whether the guaranteed `keeper` is alive wherever `value` or anything derived from it is used.
    pub(crate) fn outlives_uses_of(&mut self, rewriter: &Rewriter<'_, '_>, keeper: Value, value: Value) -> bool {
        let Some(mut scopes) = self.introducers(rewriter, keeper) else { return false };
        let shared = self.introducers(rewriter, value).unwrap_or_default();
        if scopes == shared {
            return true;
        }
        let uses = transitive_uses(&rewriter.editor, rewriter.editor.use_lists(), &rewriter.facts, value);
        // A guaranteed phi lists the scopes that enclose it, and that list must stay true.
        if uses.is_partial || rewriter.reaches_phi(&uses) {
            return false;
        }
        scopes.retain(|scope| !shared.contains(scope) && !rewriter.is_parameter(*scope));
        scopes.is_empty() || !uses.escapes && scopes.iter().all(|&scope| self.is_alive_at(rewriter, scope, &uses.users))
    }

    fn is_alive_at(&mut self, rewriter: &Rewriter<'_, '_>, value: Value, insts: &[InstId]) -> bool {
        self.ranges.is_alive_at(rewriter, self.cfg, &mut self.budget, value, insts)
    }

    /// Whether an owned or guaranteed value, whose definition dominates `insts`, is known to be alive after each.
    pub(crate) fn is_usable_at(&mut self, rewriter: &Rewriter<'_, '_>, value: Value, insts: &[InstId]) -> bool {
        if rewriter.ownership(value) == Some(Ownership::Owned) {
            return self.is_alive_at(rewriter, value, insts);
        }
        let Some(scopes) = self.introducers(rewriter, value) else { return false };
        scopes.iter().all(|&scope| rewriter.is_parameter(scope) || self.is_alive_at(rewriter, scope, insts))
    }

    /// An owned value equal to `value`, to stand for the result of `inst`.
    fn owned_copy_at(
        &mut self,
        rewriter: &mut Rewriter<'_, '_>,
        value: Value,
        inst: InstId,
    ) -> Result<Value, Declined> {
        rewriter.require_copyable(value)?;
        let source = if self.is_usable_at(rewriter, value, &[inst]) {
            value
        } else {
            self.extensions.extend(&mut rewriter.editor, self.cfg, &mut self.budget, value, &[inst])?
        };
        Ok(rewriter.editor.at(Place::Before(inst)).copy_value(source))
    }

    /// `value`, or a copy of it, alive at every use of the guaranteed result of `inst`.
    fn extended_over_uses(
        &mut self,
        rewriter: &mut Rewriter<'_, '_>,
        value: Value,
        inst: InstId,
    ) -> Result<Value, Declined> {
        let old = rewriter.editor.result(inst).ok_or(UNKNOWN)?;
        if !rewriter.editor.uses(old).all(|(user, index)| rewriter.use_kind(user, index) == UseKind::Instant) {
            return Err(NEEDS_BORROW);
        }
        let users = rewriter.editor.users(old);
        if self.is_usable_at(rewriter, value, &users) {
            return Ok(value);
        }
        // Nothing could remove a copy of a part whose whole is no longer borrowed.
        if matches!(rewriter.editor[inst].op, Opcode::StructExtract | Opcode::TupleExtract) {
            return Err(NEEDS_BORROW);
        }
        rewriter.require_copyable(value)?;
        self.extensions.extend(&mut rewriter.editor, self.cfg, &mut self.budget, value, &users)
    }
}

impl Rewriter<'_, '_> {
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

    fn reaches_phi(&self, uses: &TransitiveUses) -> bool {
        let passes_ownership =
            |user: InstId| self.editor[user].values().any(|it| self.ownership(it) != Some(Ownership::None));
        uses.users.iter().any(|&user| {
            matches!(self.editor[user].op, Opcode::Br | Opcode::CondBr | Opcode::Borrowed) && passes_ownership(user)
        })
    }

    pub(crate) fn is_parameter(&self, value: Value) -> bool {
        matches!(self.editor[value], ValueDef::Argument { block, .. } if block == self.editor.entry())
    }

    pub(crate) fn require_copyable(&self, value: Value) -> Result<(), Declined> {
        let ty = self.ty(value).ok_or(UNKNOWN)?;
        // What does not escape depends on other values, whose lifetimes would have to grow too.
        let is_scoped = self.types.is_escapable(ty) != Some(true);
        if self.types.is_copyable(ty) == Some(true) && !is_scoped {
            Ok(())
        } else {
            Err("declined: the value cannot be copied")
        }
    }
}
