//! Owned values, borrow scopes, accesses and coroutines: where each begins, ends and is needed, and what to say if not.

use resil_ir::{BlockId, InstId, Opcode, Ownership, Traits, TypeAttrKind, Value};
use smallvec::SmallVec;

use super::Verifier;
use super::paths::{self, Event, Events, Fault, Step};
use crate::ownership::{UseKind, through_borrowed};
use crate::{Finding, Message, Site, message};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Owned,
    Borrow,
    Access,
    Coroutine,
    /// The contents of the memory at an address.
    Memory,
}

/// An aggregate may depend on any number of scopes. Only this many are checked, to keep the check linear.
const MAX_SCOPES: usize = 4;

type Scopes = SmallVec<[Value; MAX_SCOPES]>;

pub(super) struct Tracked {
    pub(super) subjects: Vec<Option<Subject>>,
    /// For each value, the subjects that must be open where it is used.
    scopes: Vec<Scopes>,
    /// For each scope, the subjects that must be open where it ends.
    enclosing: Vec<Scopes>,
    pub(super) events: Events,
}

impl Tracked {
    pub(super) fn push(&mut self, subject: Value, step: Step, site: impl Into<Site>, through: Value) {
        self.events.all.push(Event { subject, step, site: site.into(), through });
    }

    fn scopes_of(&self, values: impl Iterator<Item = Value>) -> Scopes {
        let mut scopes = Scopes::new();
        for &scope in values.flat_map(|value| &self.scopes[value.index()]) {
            if scopes.len() < MAX_SCOPES && !scopes.contains(&scope) {
                scopes.push(scope);
            }
        }
        scopes
    }
}

impl Verifier<'_, '_> {
    pub(super) fn check_lifetimes(&mut self, dead_ends: &[bool]) {
        let (body, count) = (self.body, self.body.value_count());
        let mut tracked = Tracked {
            subjects: vec![None; count],
            scopes: vec![Scopes::new(); count],
            enclosing: vec![Scopes::new(); count],
            events: Events { all: Vec::new(), blocks: vec![0..0; body.block_count()] },
        };
        let memory = self.tracked_memory(&mut tracked);
        for &block in self.dominators.preorder() {
            let start = tracked.events.all.len();
            self.enter(block, &mut tracked);
            self.memory_on_entry(block, &memory, &mut tracked);
            for id in body.block_insts(block) {
                self.use_operands(id, &mut tracked);
                self.access_memory(id, &memory, dead_ends[block.index()], &mut tracked);
                self.define_results(id, &mut tracked);
            }
            tracked.events.blocks[block.index()] = start..tracked.events.all.len();
        }
        for fault in paths::faults(self.cfg, dead_ends, &tracked.events, count) {
            let is_tolerated = match tracked.subjects[fault.subject().index()] {
                Some(Subject::Memory) => self.is_tolerated_in_memory(&fault, &memory, dead_ends),
                _ => self.is_tolerated_in_dead_end(&fault, dead_ends),
            };
            if !is_tolerated {
                let finding = self.describe(fault, &tracked);
                self.findings.extend(finding);
            }
        }
    }

    /// In a dead end, the compiler allows a use after an end in another block. For a scope that ownership does not
    /// cover it follows only one of the paths there, so a second end may pass too.
    fn is_tolerated_in_dead_end(&self, fault: &Fault, dead_ends: &[bool]) -> bool {
        let (&Fault::Closed { event, ended }, Some(block)) = (fault, fault.block(self.body)) else { return false };
        let is_ended_here = matches!(ended, Some(Site::Inst(end)) if self.body.block_of(end) == block);
        let has_ownership = self.checks_ownership && self.ownership(event.subject) != Some(Ownership::None);
        dead_ends[block.index()] && !is_ended_here && (event.step == Step::Need || !has_ownership)
    }

    /// The result of a `begin_apply` that `end_apply` takes.
    fn token(&self, call: InstId) -> Option<Value> {
        let has_allocation = self.body[call].callee_type()?.attrs.has(TypeAttrKind::YieldOnce2);
        self.body.results(call).nth_back(usize::from(has_allocation))
    }

    fn subject(&self, value: Value) -> Option<Subject> {
        let definition = self.body.defining_inst(value);
        let subject = match definition.map(|id| self.body[id].op) {
            Some(Opcode::BeginAccess) => Subject::Access,
            Some(Opcode::BeginApply) if self.token(definition?) == Some(value) => Subject::Coroutine,
            Some(Opcode::StoreBorrow) if self.is_ossa => Subject::Borrow,
            _ if !self.checks_ownership => return None,
            // The compiler trusts whoever claims an unowned value.
            Some(Opcode::UncheckedOwnershipConversion)
                if self.body[definition?].first_ownership() == Some(Ownership::Unowned) =>
            {
                return None;
            }
            _ => match self.ownership(value)? {
                Ownership::Owned => Subject::Owned,
                Ownership::Guaranteed if self.begins_borrow(value) => Subject::Borrow,
                _ => return None,
            },
        };
        let is_borrowed = |&(user, index): &(InstId, usize)| self.body[user].op == Opcode::Borrowed && index == 0;
        let aliases = self.uses.of(self.body, value).filter(is_borrowed).flat_map(|(user, _)| self.body.results(user));
        let (mut has_end, mut has_reachable_end) = (false, false);
        for (user, index) in aliases.chain([value]).flat_map(|value| self.uses.of(self.body, value)) {
            let kind = self.use_kind(user, index);
            if self.body[user].op == Opcode::Unknown || subject == Subject::Owned && kind == UseKind::Unknown {
                return None;
            }
            if kind.ends_lifetime() {
                has_end = true;
                has_reachable_end |= self.dominators.is_reachable(self.body.block_of(user));
            }
        }
        // The compiler works back from each end, and so sees no leak if no path leads to any.
        (has_reachable_end || !has_end).then_some(subject)
    }

    /// Begins the value's lifetime or scope, if it has one to check. Says whether that settles what its uses depend on:
    /// the address of an access still depends on its base.
    fn begin(&self, value: Value, tracked: &mut Tracked) -> bool {
        let Some(subject) = self.subject(value) else { return false };
        tracked.subjects[value.index()] = Some(subject);
        tracked.push(value, Step::Begin, value, value);
        // An address may be used after its access ends, and without ownership so may a coroutine's token.
        if subject != Subject::Access && self.is_ossa {
            tracked.scopes[value.index()].push(value);
        }
        subject != Subject::Access
    }

    fn enter(&self, block: BlockId, tracked: &mut Tracked) {
        for &arg in &self.body[block].args {
            if !self.begin(arg, tracked)
                && self.ownership(arg) == Some(Ownership::Guaranteed)
                && let [from] = *self.cfg.predecessors(block)
                && let Some(last) = self.body.last_inst(from)
                && matches!(self.body[last].op, Opcode::SwitchEnum | Opcode::CheckedCastBr)
            {
                tracked.scopes[arg.index()] = tracked.scopes_of(self.body[last].values());
            }
        }
    }

    fn use_operands(&self, id: InstId, tracked: &mut Tracked) {
        let inst = &self.body[id];
        let mut ended = SmallVec::<[(Value, Value); 4]>::new();
        for (index, value) in inst.values().enumerate() {
            let own = through_borrowed(self.body, value);
            let subject = tracked.subjects[own.index()];
            if subject.is_none() && tracked.scopes[value.index()].is_empty() {
                continue;
            }
            let kind = self.use_kind(id, index);
            let ends = match subject {
                Some(Subject::Owned) => kind == UseKind::Consume,
                Some(Subject::Borrow | Subject::Coroutine) => matches!(kind, UseKind::EndBorrow | UseKind::Reborrow),
                Some(Subject::Access) => inst.op == Opcode::EndAccess,
                Some(Subject::Memory) | None => false,
            };
            let mut needed = tracked.scopes[value.index()].clone();
            if ends {
                ended.push((own, value));
                needed.retain(|scope| *scope != own);
                needed.extend(tracked.enclosing[own.index()].iter().copied());
            }
            if kind != UseKind::Mention && inst.op != Opcode::Unknown {
                needed.into_iter().for_each(|scope| tracked.push(scope, Step::Need, id, value));
            }
        }
        ended.into_iter().for_each(|(subject, value)| tracked.push(subject, Step::End, id, value));
    }

    fn define_results(&self, id: InstId, tracked: &mut Tracked) {
        let (body, inst) = (self.body, &self.body[id]);
        let operands = |tracked: &Tracked, kind: UseKind| {
            let scoped = inst.values().enumerate().filter(|(_, value)| !tracked.scopes[value.index()].is_empty());
            tracked.scopes_of(scoped.filter(|&(index, _)| self.use_kind(id, index) == kind).map(|(_, value)| value))
        };
        for result in body.results(id).rev() {
            if self.begin(result, tracked) {
                tracked.enclosing[result.index()] = match inst.op {
                    Opcode::LoadBorrow => tracked.scopes_of(inst.values()),
                    Opcode::BeginApply if self.token(id) != Some(result) => Scopes::new(),
                    _ => operands(tracked, UseKind::Borrow),
                };
                continue;
            }
            tracked.scopes[result.index()] = match (inst.op, inst.address_base()) {
                (Opcode::Borrowed, _) => {
                    let argument = through_borrowed(body, result);
                    let enclosing = tracked.scopes_of(inst.values().skip(1));
                    if tracked.subjects[argument.index()].is_none() {
                        enclosing
                    } else {
                        tracked.enclosing[argument.index()] = enclosing;
                        tracked.scopes[argument.index()].clone()
                    }
                }
                // An address into an owned box is not checked against the box's lifetime.
                (_, Some(base)) if self.ownership(base) == Some(Ownership::Owned) => continue,
                (_, Some(base)) => tracked.scopes[base.index()].clone(),
                _ if self.ownership(result) != Some(Ownership::Guaranteed) => continue,
                (Opcode::BeginApply, _) => tracked.scopes_of(self.token(id).into_iter()),
                _ => operands(tracked, UseKind::Project),
            };
        }
    }

    fn describe(&self, fault: Fault, tracked: &Tracked) -> Option<Finding> {
        let value = fault.subject();
        let subject = tracked.subjects[value.index()]?;
        let (name, ended_as, begun_as, unended) = match subject {
            Subject::Owned => (message![value], "consumed", "defined", "leak"),
            Subject::Borrow => (message!["the borrow ", value], "ended", "begun", "scope"),
            Subject::Access => (message!["the access ", value], "ended", "begun", "scope"),
            Subject::Coroutine => (message!["the coroutine ", value], "ended", "begun", "scope"),
            Subject::Memory => return self.describe_memory(fault),
        };
        let about = |rest: Message| name.clone().then(rest);
        let (finding, ended) = match fault {
            Fault::Closed { event, ended } => {
                let is_direct = through_borrowed(self.body, event.through) == value;
                let is_scope_end = matches!(event.site, Site::Inst(id) if self.body[id].is(Traits::ENDS_SCOPE));
                let message = match event.step {
                    Step::End => about(message![" is ", ended_as, " twice"]),
                    _ if is_direct => about(message![" is used after it is ", ended_as]),
                    _ if is_scope_end => {
                        about(message![" is ", ended_as, " before the scope of ", event.through, " ends"])
                    }
                    _ => {
                        message![event.through, " is used after ", name.clone(), ", which it depends on, is ", ended_as]
                    }
                };
                let code = if subject == Subject::Owned { "use-after-consume" } else { "scope" };
                (Finding::error(code, event.site, message), ended)
            }
            Fault::AtExit { block, .. } => {
                let message = about(message![" is not ", ended_as, " before the function exits"]);
                (Finding::error(unended, self.body.last_inst(block)?, message), None)
            }
            Fault::AtMerge { block, ended, .. } => {
                let message = about(message![" is not ", ended_as, " on every path into ", block]);
                (Finding::error(unended, block, message), ended)
            }
            Fault::Open { .. } => return None,
        };
        let finding = ended
            .into_iter()
            .fold(finding, |finding, site| finding.note(site, about(message![" is ", ended_as, " here"])));
        Some(finding.note(value, about(message![" is ", begun_as, " here"])))
    }
}
