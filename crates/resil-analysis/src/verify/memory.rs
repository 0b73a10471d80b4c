//! Whether stack slots and indirect arguments are initialized when they must be, in ownership SSA.
//!
//! Only memory that is written and destroyed as a whole is checked, and only if every use of its address is understood.

use resil_ir::decl::DeclKind;
use resil_ir::ty::Contents;
use resil_ir::view;
use resil_ir::{AttrKind, BlockId, Convention, InstId, Opcode, Traits, Value};
use rustc_hash::FxHashMap;

use super::Verifier;
use super::lifetimes::{Subject, Tracked};
use super::paths::{Fault, Step};
use crate::ownership::parameter;
use crate::{Finding, message};

#[derive(Default)]
pub(super) struct Memory {
    /// The slot or argument that each checked address is, or is a part of.
    roots: FxHashMap<Value, Value>,
    arguments: Vec<(Value, Convention)>,
    /// The addresses that a `try_apply` has initialized when it continues at a block.
    results: FxHashMap<BlockId, Vec<(Value, InstId)>>,
}

/// What an instruction does with an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Does(Step),
    /// Its result is the same address.
    Alias,
    /// Its result is the address of a part.
    Part,
    Nothing,
}

impl Verifier<'_, '_> {
    fn access(&self, id: InstId, index: usize) -> Option<Access> {
        use Opcode::*;
        const SOURCE: usize = view::Store::SOURCE;
        const DESTINATION: usize = view::Store::DESTINATION;
        let inst = &self.body[id];
        Some(Access::Does(match (inst.op, index) {
            (BeginAccess, _) => return Some(Access::Alias),
            (StructElementAddr | TupleElementAddr | OpenExistentialAddr, _) => return Some(Access::Part),
            (EndAccess | DebugValue | WitnessMethod, _) => return Some(Access::Nothing),
            (LoadBorrow, _)
                if self.uses.of(self.body, self.body.result(id)?).any(|(user, _)| self.body[user].op == Br) =>
            {
                return None;
            }
            (Load | CopyAddr, SOURCE) if inst.has(AttrKind::Take) => Step::End,
            (Load | LoadBorrow | CopyAddr, SOURCE) => Step::Need,
            (Store, DESTINATION) if inst.has(AttrKind::Assign) => Step::Need,
            (Store | CopyAddr, DESTINATION) if inst.has(AttrKind::Init) => Step::Begin,
            (CopyAddr, DESTINATION) => Step::Need,
            (InitExistentialAddr, _) => Step::Begin,
            (DestroyAddr, _) => Step::End,
            (DeallocStack, _) => Step::Forbid,
            (Apply | TryApply, _) => match parameter(self.body, id, index)?.convention() {
                Convention::In => Step::End,
                // The callee may be known not to read it.
                Convention::InGuaranteed => return Some(Access::Nothing),
                Convention::Inout => Step::Need,
                Convention::Out => Step::Begin,
                _ => return None,
            },
            _ => return None,
        }))
    }

    /// The addresses derived from `root`, with it, if its contents can be followed.
    fn addresses(&self, root: Value) -> Option<Vec<Value>> {
        let ty = self.ty(root)?.object();
        // An enum needs no destroying when its case has no payload, and the compiler knows some of those cases.
        let is_enum = ty.optional_payload().is_some()
            || self.types.declaration(ty).is_some_and(|declaration| declaration.kind == DeclKind::Enum);
        if self.types.is_trivial(ty)? || is_enum || ty.as_tuple().is_some() || ty.contains(Contents::PACK) {
            return None;
        }
        let mut addresses = Vec::new();
        let mut pending = vec![(root, true)];
        while let Some((address, is_whole)) = pending.pop() {
            addresses.push(address);
            for (user, index) in self.uses.of(self.body, address) {
                match self.access(user, index)? {
                    Access::Alias => pending.push((self.body.result(user)?, is_whole)),
                    Access::Part => pending.push((self.body.result(user)?, false)),
                    Access::Does(step) if step != Step::Need && !is_whole => return None,
                    Access::Does(_) | Access::Nothing => {}
                }
            }
        }
        Some(addresses)
    }

    pub(super) fn tracked_memory(&self, tracked: &mut Tracked) -> Memory {
        let (body, mut memory) = (self.body, Memory::default());
        let Some(own) = self.own_type.filter(|_| self.is_ossa) else { return memory };
        let arguments = body[body.entry()].args.iter().copied().zip(own.arguments());
        let arguments =
            arguments.filter(|(_, param)| !param.is_error()).map(|(arg, param)| (arg, Some(param.convention())));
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
        for step in [Step::Need, Step::End, Step::Begin, Step::Forbid].into_iter().filter(|_| !memory.roots.is_empty())
        {
            let is_exempt = step == Step::Begin && inst.op == Opcode::TryApply || step == Step::Forbid && is_dead_end;
            for (index, address) in inst.values().enumerate().filter(|_| !is_exempt) {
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
            if convention != Convention::In && (convention != Convention::Out || inst.op == Opcode::Return) {
                tracked.push(root, Step::End, id, root);
            }
        }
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
