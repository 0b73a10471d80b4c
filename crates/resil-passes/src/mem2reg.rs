//! Keeps the contents of stack slots in SSA values.
//!
//! ```text
//!   %s = alloc_stack $C, var, name "x"
//!   ...
//! bb1:                                    bb1:
//!   store %a to [init] %s                   debug_value %a, var, name "x"
//!   br bb3                          =>      br bb3(%a)
//! bb3:                                    bb3(%v : @owned $C):
//!   %v = load [take] %s
//! ```
//!
//! This is sound if every use of the slot's address is one that `mem2reg/uses.rs` knows, so that nothing else can reach
//! the memory. An owned value lives as long as the slot held it, and is lexical if the slot was.

pub(crate) mod expand;
mod uses;

use std::cell::LazyCell;

use resil_analysis::{Dominators, InstOrder};
use resil_ir::view::Store;
use resil_ir::{AttrKind, BlockId, Imm, Inst, InstId, LoadQualifier, Opcode, Ownership, Place, StoreQualifier, Value};
use rustc_hash::FxHashMap;

use self::uses::{Access, Slot};
use crate::aggregate::UNKNOWN_LAYOUT;
use crate::debug_info::Namesakes;
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::ssa::{Reaching, Ssa, SsaVariable};
use crate::{Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "mem2reg",
    activity: "mem2reg",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, |inst| inst.op == Opcode::AllocStack, run),
};

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let body = context.body;
    let mut slots = Vec::new();
    for alloc in body.insts().filter(|&inst| body[inst].op == Opcode::AllocStack) {
        match Slot::promotable(rewriter, alloc) {
            Ok(slot) => slots.push(slot),
            Err(reason) => rewriter.counts.add(reason),
        }
    }
    if slots.is_empty() {
        return;
    }
    rewriter.editor.remove_unreachable_blocks();
    for access in slots.iter().flat_map(|slot| &slot.accesses) {
        if rewriter.editor.is_attached(access.inst) && expand::is_needed(rewriter.editor[access.inst].op) {
            expand::into_loads_and_stores(rewriter, access.inst);
        }
    }
    let (order, namesakes) = (InstOrder::new(&rewriter.editor), Namesakes::new(rewriter));
    let dominators = context.flow.dominators();
    let dead_ends = LazyCell::new(|| context.flow.cfg().dead_ends());
    let mut ssa = Ssa::new(dominators, context.flow.frontiers());
    // Expanding has changed the accesses, so they are found again. That must be done before any slot is promoted, which
    // leaves uses of removed loads behind until the end.
    let remaining = slots.iter().filter(|slot| rewriter.editor.is_attached(slot.alloc));
    let slots: Vec<Slot> = remaining.filter_map(|slot| Slot::promotable(rewriter, slot.alloc).ok()).collect();
    for mut slot in slots {
        if slot.accesses.iter().any(|access| expand::is_needed(rewriter.editor[access.inst].op)) {
            rewriter.counts.add(UNKNOWN_LAYOUT);
            continue;
        }
        slot.accesses.sort_by_key(|access| order.position(access.inst));
        let mut promotion = Promotion { rewriter, ssa: &mut ssa, slot: &slot, namesakes: &namesakes };
        promotion.promote(dominators, &|block| dead_ends[block.index()]);
        rewriter.counts.add("slots promoted");
    }
    ssa.finish(&mut rewriter.editor);
}

/// What an access leaves in the slot.
enum Contents {
    Unchanged,
    Empty,
    Value(Value),
}

struct Promotion<'p, 'r, 'd, 's> {
    rewriter: &'p mut Rewriter<'r, 'd>,
    ssa: &'p mut Ssa<'s>,
    slot: &'p Slot,
    namesakes: &'p Namesakes,
}

impl Promotion<'_, '_, '_, '_> {
    fn promote(&mut self, dominators: &Dominators, is_dead_end: &dyn Fn(BlockId) -> bool) {
        let slot = self.slot;
        let home = self.rewriter.editor.block_of(slot.alloc);
        let mut assigned = FxHashMap::from_iter([(home, None)]);
        for access in &slot.accesses {
            self.keep_lexical(access.inst);
            let held = match self.contents_after(access) {
                Contents::Unchanged => continue,
                Contents::Empty => None,
                Contents::Value(value) => Some(value),
            };
            assigned.insert(self.rewriter.editor.block_of(access.inst), held);
        }
        let ownership = if slot.is_owned { Ownership::Owned } else { Ownership::None };
        let is_in_scope = |block| block != home && dominators.dominates(home, block);
        let mut variable = self.ssa.variable(slot.ty, ownership, assigned, is_in_scope);

        let reaching = self.reaching_definitions(&variable);
        for (access, &reaching) in slot.accesses.iter().zip(&reaching) {
            self.rewrite_read(access, &mut variable, reaching);
        }
        self.describe_variables(&variable, &reaching);
        if slot.is_owned {
            self.end_abandoned_values(&variable, &reaching, is_dead_end);
        }
        for inst in slot.accesses.iter().map(|access| access.inst).chain(slot.scaffolding.iter().copied()) {
            self.rewriter.editor.remove(inst);
        }
    }

    /// Makes the value that a store puts into a lexical slot lexical itself.
    fn keep_lexical(&mut self, id: InstId) {
        let rewriter = &mut *self.rewriter;
        let inst = &rewriter.editor[id];
        let is_lexical = self.slot.is_owned && rewriter.editor[self.slot.alloc].has(AttrKind::Lexical);
        if !is_lexical || !is_store(inst) {
            return;
        }
        let Some(source) = inst.operand(Store::SOURCE) else { return };
        if rewriter.is_lexical(source) || rewriter.ownership(source) == Some(Ownership::None) {
            return;
        }
        // Only a `store_borrow` has a result.
        let lexical = match rewriter.editor.result(id) {
            None => rewriter.editor.at(Place::Before(id)).move_value(source, &[AttrKind::Lexical]),
            Some(loan) => {
                let borrow = Inst::new(Opcode::BeginBorrow, &[source], &[Imm::Attr(AttrKind::Lexical.into())]);
                let borrow = rewriter.editor.insert_value(Place::Before(id), borrow);
                for end in rewriter.scope_ends(loan) {
                    rewriter.editor.at(Place::Before(end)).end_borrow(borrow);
                }
                borrow
            }
        };
        rewriter.editor.set_operand(id, Store::SOURCE, lexical);
    }

    fn contents_after(&self, access: &Access) -> Contents {
        let inst = &self.rewriter.editor[access.inst];
        match inst.op {
            Opcode::Store => inst.operand(Store::SOURCE).map_or(Contents::Empty, Contents::Value),
            Opcode::Load if access.takes => Contents::Empty,
            Opcode::DeallocStack if self.slot.is_owned => Contents::Empty,
            _ => Contents::Unchanged,
        }
    }

    /// What the slot holds before each access.
    fn reaching_definitions(&self, variable: &SsaVariable) -> Vec<Reaching> {
        let editor = &self.rewriter.editor;
        let (mut current_block, mut current) = (None, Reaching::Nothing);
        let mut found = Vec::with_capacity(self.slot.accesses.len());
        for access in &self.slot.accesses {
            let block = editor.block_of(access.inst);
            if current_block != Some(block) {
                current_block = Some(block);
                let is_home = block == editor.block_of(self.slot.alloc);
                current = if is_home { Reaching::Nothing } else { self.ssa.at_start(variable, block) };
            }
            let lent = access.loan.and_then(|loan| editor[loan].operand(Store::SOURCE));
            found.push(lent.map_or(current, Reaching::Value));
            match self.contents_after(access) {
                Contents::Unchanged => {}
                Contents::Empty => current = Reaching::Nothing,
                Contents::Value(value) => current = Reaching::Value(value),
            }
        }
        found
    }

    /// Does to the value what an access does to the old contents of the slot.
    fn rewrite_read(&mut self, access: &Access, variable: &mut SsaVariable, reaching: Reaching) {
        let rewriter = &mut *self.rewriter;
        let (inst, place) = (rewriter.editor[access.inst].clone(), Place::Before(access.inst));
        let is_read = matches!(inst.op, Opcode::Load | Opcode::LoadBorrow | Opcode::FixLifetime);
        if !is_read && !assigns(&inst) {
            return;
        }
        let whole = self.ssa.read(&mut rewriter.editor, variable, reaching);
        if inst.op == Opcode::Store {
            rewriter.destroy(place, whole);
            return;
        }
        if inst.op == Opcode::FixLifetime {
            rewriter.editor.insert(place, Inst::new(Opcode::FixLifetime, &[whole], &[]));
            return;
        }
        let Some(result) = rewriter.editor.result(access.inst) else { return };
        let value = match inst.as_load() {
            Some(_) if access.takes => {
                access.path.iter().fold(whole, |value, &only| rewriter.disassemble(place, value, &[only])[0])
            }
            Some(load) => rewriter.read_part(place, whole, &access.path, load.qualifier() == LoadQualifier::Copy),
            // A `load_borrow`.
            None => {
                let borrow = rewriter.editor.at(place).begin_borrow(whole);
                for end in rewriter.scope_ends(result) {
                    rewriter.editor.rewrite(end, Inst::end_borrow(borrow));
                }
                rewriter.project(place, borrow, &access.path)
            }
        };
        self.ssa.replace_at_finish(result, value);
    }

    /// The slot's own variable follows each store. Another is described only if the slot never changes.
    fn describe_variables(&mut self, variable: &SsaVariable, reaching: &[Reaching]) {
        let (slot, rewriter) = (self.slot, &mut *self.rewriter);
        let accesses = slot.accesses.iter().map(|access| access.inst);
        let stores: Vec<InstId> = accesses.filter(|&inst| is_store(&rewriter.editor[inst])).collect();
        let mut declarations = vec![(slot.alloc, Reaching::Nothing)];
        for (access, &reaching) in slot.accesses.iter().zip(reaching) {
            if rewriter.editor[access.inst].op == Opcode::DebugValue && access.path.is_empty() {
                declarations.push((access.inst, reaching));
            }
        }
        declarations.retain(|&(inst, _)| self.namesakes.allow(rewriter, inst));
        let Some((&(own, _), others)) = declarations.split_first() else { return };
        for &store in &stores {
            if let Some(source) = rewriter.editor[store].operand(Store::SOURCE) {
                rewriter.describe_as_value(Place::Before(store), own, source);
            }
        }
        for &(other, reaching) in others {
            if stores.len() == 1
                && let Some(value) = variable.existing(reaching)
            {
                rewriter.describe_as_value(Place::Before(other), other, value);
            }
        }
    }

    /// An enum in memory need not be destroyed where its case is known to be trivial. As a value it must be.
    fn end_abandoned_values(
        &mut self,
        variable: &SsaVariable,
        reaching: &[Reaching],
        is_dead_end: &dyn Fn(BlockId) -> bool,
    ) {
        let editor = &self.rewriter.editor;
        let mut abandoned = Vec::new();
        for (access, &reaching) in self.slot.accesses.iter().zip(reaching) {
            let inst = &editor[access.inst];
            let overwrites = inst.op == Opcode::DeallocStack || inst.op == Opcode::Store && !assigns(inst);
            if overwrites && let Some(value) = variable.existing(reaching) {
                abandoned.push((access.inst, value));
            }
        }
        abandoned.retain(|&(inst, _)| !is_dead_end(editor.block_of(inst)));
        for join in variable.dead_joins().filter(|&join| !is_dead_end(join)) {
            for edge in editor.incoming_edges(join).filter(|edge| editor[edge.terminator].op == Opcode::Br) {
                let held = variable.existing(self.ssa.at_end(variable, editor.block_of(edge.terminator)));
                abandoned.extend(held.map(|value| (edge.terminator, value)));
            }
        }
        for (inst, value) in abandoned {
            if self.rewriter.ownership(value) != Some(Ownership::None) {
                self.rewriter.destroy(Place::Before(inst), value);
            }
        }
    }
}

fn is_store(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::Store | Opcode::StoreBorrow)
}

fn assigns(inst: &Inst) -> bool {
    inst.as_store().is_some_and(|store| store.qualifier() == StoreQualifier::Assign)
}
