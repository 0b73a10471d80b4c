//! Whether stack slots and indirect arguments are initialized when they must be, in ownership SSA.

use std::cell::OnceCell;

use resil_ir::{AttrKind, BlockId, Convention, InstId, Opcode, Traits, TypeAttrKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Verifier;
use super::lifetimes::{Subject, Tracked};
use super::paths::{Fault, Step};
use super::slots::Access;
use crate::ownership::parameter;
use crate::{Finding, message};

#[derive(Default)]
pub(super) struct Memory {
    /// The slot or argument that each checked address is, or is a part of.
    roots: FxHashMap<Value, Value>,
    arguments: Vec<(Value, Convention)>,
    /// The addresses that a `try_apply` has initialized when it continues at a block.
    results: FxHashMap<BlockId, Vec<(Value, InstId)>>,
    /// The blocks that can follow a switch's case which has nothing to destroy.
    after_trivial_case: OnceCell<FxHashSet<BlockId>>,
}

impl Verifier<'_, '_> {
    pub(super) fn tracked_memory(&self, tracked: &mut Tracked) -> Memory {
        let (body, mut memory) = (self.body, Memory::default());
        let Some(own) = self.own_type.filter(|_| self.checks_ownership) else { return memory };
        let arguments = body[body.entry()].args.iter().copied().zip(own.arguments());
        let arguments = arguments.filter(|(_, param)| !param.is_error() && !param.attrs.has(TypeAttrKind::InCxx));
        let arguments = arguments.map(|(arg, param)| (arg, Some(param.convention())));
        let slots =
            body.insts().filter(|&id| body[id].op == Opcode::AllocStack && !body[id].has(AttrKind::DynamicLifetime));
        for (root, convention) in arguments.chain(slots.filter_map(|id| Some((body.result(id)?, None)))) {
            if convention.is_none_or(|convention| convention.is_indirect() && convention != Convention::InoutAliasable)
                && let Some(addresses) = self.addresses(root)
            {
                tracked.subjects[root.index()] = Some(Subject::Memory);
                memory.roots.extend(addresses.into_iter().map(|address| (address, root)));
                memory.arguments.extend(convention.map(|convention| (root, convention)));
            }
        }
        for id in body.blocks().filter_map(|block| body.last_inst(block)) {
            let Some(call) = body[id].as_try_apply() else { continue };
            for (index, address) in body[id].values().enumerate() {
                if let Some(param) = parameter(body, id, index)
                    && param.convention() == Convention::Out
                    && memory.roots.contains_key(&address)
                {
                    let block = if param.is_error() { call.error() } else { call.normal() };
                    memory.results.entry(block).or_default().push((address, id));
                }
            }
        }
        memory
    }

    pub(super) fn memory_on_entry(&self, block: BlockId, memory: &Memory, tracked: &mut Tracked) {
        if block == self.body.entry() {
            for &(root, _) in memory.arguments.iter().filter(|&&(_, convention)| convention != Convention::Out) {
                tracked.push(root, Step::Begin, root, root);
            }
        }
        for &(address, call) in memory.results.get(&block).into_iter().flatten() {
            tracked.push(memory.roots[&address], Step::Begin, call, address);
        }
    }

    pub(super) fn access_memory(&self, id: InstId, memory: &Memory, is_dead_end: bool, tracked: &mut Tracked) {
        let inst = &self.body[id];
        if memory.roots.is_empty() {
            return;
        }
        for step in [Step::Need, Step::End, Step::Begin, Step::Forbid] {
            // The results of a `try_apply` begin in its successors, and a dead end may free what still holds a value.
            if step == Step::Begin && inst.op == Opcode::TryApply || step == Step::Forbid && is_dead_end {
                continue;
            }
            for (index, address) in inst.values().enumerate() {
                if let Some(&root) = memory.roots.get(&address)
                    && self.access(id, index) == Some(Access::Does(step))
                {
                    tracked.push(root, step, id, address);
                }
            }
        }
        if !inst.is(Traits::EXITS) {
            return;
        }
        // What the caller gets back ends here, so whatever else is still initialized has leaked.
        for &(root, convention) in &memory.arguments {
            if convention != Convention::In && (convention != Convention::Out || inst.op != Opcode::Throw) {
                tracked.push(root, Step::End, id, root);
            }
        }
    }

    /// Whether the compiler lets this fault in memory pass.
    pub(super) fn is_tolerated_in_memory(&self, fault: &Fault, memory: &Memory, dead_ends: &[bool]) -> bool {
        let (body, slot) = (self.body, fault.subject());
        let Some(block) = fault.block(body) else { return false };
        let is_freed_here =
            |(user, _): (InstId, usize)| body[user].op == Opcode::DeallocStack && body.block_of(user) == block;
        let is_local = body.defining_block(slot) == Some(block) && self.uses.of(body, slot).any(is_freed_here);
        if dead_ends[block.index()] && !is_local {
            return true;
        }
        if body.last_inst(block).is_some_and(|last| body[last].op == Opcode::ThrowAddr && fault.is_at_exit(last)) {
            return true;
        }
        // It takes a value that is left over to be the enum that was switched on, whatever its type.
        !matches!(fault, Fault::Closed { .. })
            && memory.after_trivial_case.get_or_init(|| self.blocks_after_trivial_case()).contains(&block)
    }

    fn blocks_after_trivial_case(&self) -> FxHashSet<BlockId> {
        let mut worklist = Vec::new();
        for last in self.body.blocks().filter_map(|block| self.body.last_inst(block)) {
            let inst = &self.body[last];
            let Some(switch) = inst.as_switch_enum() else { continue };
            let is_trivial = |case| match self.ty(switch.subject()).and_then(|ty| self.types.payload(ty, case)) {
                Some(payload) => self.types.is_trivial(payload) != Some(false),
                None => true,
            };
            worklist.extend(switch.cases().filter(|&(case, _)| is_trivial(case)).map(|(_, block)| block));
            worklist.extend(switch.default());
        }
        let mut found = FxHashSet::default();
        while let Some(block) = worklist.pop() {
            if found.insert(block) {
                worklist.extend(self.cfg.successors(block));
            }
        }
        found
    }

    pub(super) fn describe_memory(&self, fault: Fault) -> Option<Finding> {
        let (root, site, rest, note) = match fault {
            Fault::Closed { event, ended } => {
                let note = ended.map(|site| (site, "its value is taken or destroyed here"));
                (event.subject, event.site, message![" must be initialized here, but is not"], note)
            }
            Fault::Open { event, begun } => {
                let fate = if event.step == Step::Begin { "initialized again" } else { "freed" };
                let rest = message![" is ", fate, " while it still holds a value"];
                (event.subject, event.site, rest, Some((begun, "it gets that value here")))
            }
            Fault::AtExit { subject, block } => (
                subject,
                self.body.last_inst(block)?.into(),
                message![" still holds a value when the function exits"],
                None,
            ),
            Fault::AtMerge { subject, block, ended } => {
                let rest = message![" is initialized on some paths into ", block, " but not on others"];
                (subject, block.into(), rest, ended.map(|site| (site, "its value is taken or destroyed here")))
            }
        };
        let finding = Finding::error("memory-lifetime", site, message!["the memory at ", root, rest]);
        Some(match note {
            Some((site, text)) => finding.note(site, text),
            None => finding.note(root, message![root, " is defined here"]),
        })
    }
}
