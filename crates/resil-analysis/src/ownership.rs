//! What each operand does to its value in ownership SSA, and which scopes keep a guaranteed value alive.

use resil_ir::opcode::{Produces, Use};
use resil_ir::view::Call;
use resil_ir::{
    Body, BuiltinOp, Convention, Inst, InstId, Opcode, Ownership, Param, Traits, TypeAttrKind, Uses, Value, ValueDef,
};
use resil_types::ValueFacts;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::Cfg;

/// A row's [`Use`], with conventions and forwarding applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseKind {
    /// The operand is only named. It need not be alive.
    Mention,
    Instant,
    /// Ends an owned value's lifetime.
    Consume,
    /// The results, or the arguments of the successors, are parts of the guaranteed operand.
    Project,
    /// Begins a scope throughout which the operand must be alive.
    Borrow,
    EndBorrow,
    /// Ends a borrow scope by passing it on to a block argument.
    Reborrow,
    /// The result is an address inside the operand.
    Interior,
    /// Something may depend on the operand afterwards, in a way that ownership does not track.
    Escape,
    /// It may or may not consume the operand.
    Unknown,
}

impl UseKind {
    pub fn ends_lifetime(self) -> bool {
        matches!(self, UseKind::Consume | UseKind::EndBorrow | UseKind::Reborrow)
    }
}

pub fn use_kind(body: &Body, uses: &Uses, facts: &dyn ValueFacts, user: InstId, index: usize) -> UseKind {
    let inst = &body[user];
    match (inst.op, index) {
        (Opcode::Unknown | Opcode::Invalid | Opcode::Thunk, _) => return UseKind::Unknown,
        (Opcode::WitnessMethod, _) | (Opcode::BeginDeallocRef, 1) => return UseKind::Mention,
        _ if inst.is(Traits::FREES_STACK) => return UseKind::Mention,
        _ => {}
    }
    match inst.op.operand_use(index) {
        Use::Address | Use::Instant | Use::Any => UseKind::Instant,
        Use::Mention => UseKind::Mention,
        Use::Consume => UseKind::Consume,
        Use::Project => UseKind::Project,
        Use::Borrow => UseKind::Borrow,
        Use::EndBorrow => UseKind::EndBorrow,
        Use::Interior => UseKind::Interior,
        Use::Escape | Use::Bits => UseKind::Escape,
        Use::Forward => match inst.forwarding().or_else(|| facts.ownership(body, inst.operands[index].value)) {
            Some(Ownership::Owned) => UseKind::Consume,
            Some(Ownership::Guaranteed) => UseKind::Project,
            Some(Ownership::Unowned) => UseKind::Escape,
            Some(Ownership::None) => UseKind::Instant,
            None => UseKind::Unknown,
        },
        Use::ByConvention => use_by_convention(body, uses, facts, user, index).unwrap_or(UseKind::Unknown),
    }
}

fn use_by_convention(body: &Body, uses: &Uses, facts: &dyn ValueFacts, user: InstId, index: usize) -> Option<UseKind> {
    let inst = &body[user];
    if inst.is(Traits::APPLY) {
        return use_in_call(body, user, index);
    }
    if inst.is(Traits::BRANCH) {
        return use_in_branch(body, uses, user, index);
    }
    // A builtin's type states no conventions, and neither does a `yield`.
    if facts.ownership(body, inst.operands[index].value)? != Ownership::Owned {
        return Some(UseKind::Escape);
    }
    (inst.as_builtin()?.builtin().op() == BuiltinOp::WillThrow).then_some(UseKind::Instant)
}

fn use_in_call(body: &Body, call: InstId, index: usize) -> Option<UseKind> {
    let inst = &body[call];
    if inst.op == Opcode::PartialApply {
        return Some(if inst.is_stack_closure() { UseKind::Borrow } else { UseKind::Consume });
    }
    let convention = match index {
        Call::CALLEE if inst.callee_type()?.attrs.has(TypeAttrKind::CalleeOwned) => Convention::Owned,
        Call::CALLEE => Convention::Guaranteed,
        _ => parameter(body, call, index)?.convention(),
    };
    if convention.is_consumed() {
        Some(UseKind::Consume)
    } else if inst.op == Opcode::BeginApply && convention != Convention::Unowned {
        Some(UseKind::Borrow)
    } else if inst.callee_type()?.returns_borrow() {
        Some(UseKind::Escape)
    } else {
        Some(UseKind::Instant)
    }
}

fn use_in_branch(body: &Body, uses: &Uses, branch: InstId, index: usize) -> Option<UseKind> {
    let argument = receiver(body, branch, index)?;
    let ValueDef::Argument { attrs, .. } = body[argument] else { return None };
    Some(match Ownership::stated(attrs) {
        Ownership::Owned => UseKind::Consume,
        Ownership::Guaranteed if is_reborrow(body, uses, argument) => UseKind::Reborrow,
        Ownership::Guaranteed => UseKind::Project,
        Ownership::Unowned | Ownership::None => UseKind::Escape,
    })
}

/// The parameter or indirect result that an operand of a call is passed as, before substitution.
pub fn parameter(body: &Body, call: InstId, index: usize) -> Option<Param> {
    let argument = index.checked_sub(Call::FIRST_ARGUMENT)?;
    let callee = body[call].callee_type()?;
    // Counted from the end, since a closure binds only the last parameters.
    let from_end = body[call].operands.len() - index;
    match callee.params.len().checked_sub(from_end) {
        Some(position) => Some(callee.params[position]),
        None => callee.arguments().nth(argument),
    }
}

/// The block argument that an operand of a branch is passed to.
pub fn receiver(body: &Body, branch: InstId, index: usize) -> Option<Value> {
    let (block, range) = body[branch].edges().find(|(_, range)| range.contains(&index))?;
    body[block].args.get(index - range.start).copied()
}

/// How many values are searched for the `end_borrow` of an argument that is not marked `@reborrow`.
const REBORROW_SEARCH: usize = 32;

/// Whether a block argument takes over a borrow scope. Hand-written SIL may say so only by ending the scope.
pub fn is_reborrow(body: &Body, uses: &Uses, argument: Value) -> bool {
    let ValueDef::Argument { attrs, block, .. } = body[argument] else { return false };
    if attrs.has(TypeAttrKind::Reborrow) {
        return true;
    }
    if Ownership::stated(attrs) != Ownership::Guaranteed || block == body.entry() {
        return false;
    }
    let mut seen: SmallVec<[Value; 8]> = smallvec![argument];
    for next in 0..REBORROW_SEARCH {
        let Some(&value) = seen.get(next) else { break };
        for (user, index) in uses.of(body, value).take(REBORROW_SEARCH * REBORROW_SEARCH) {
            let same = match body[user].op {
                Opcode::EndBorrow => return true,
                Opcode::Borrowed if index == 0 => body.result(user),
                Opcode::Br => receiver(body, user, index),
                _ => None,
            };
            seen.extend(same.filter(|same| !seen.contains(same)));
        }
    }
    false
}

/// The block argument that a `borrowed ... from` stands for, or else the value itself.
pub fn through_borrowed(body: &Body, value: Value) -> Value {
    match body.definition(value).and_then(Inst::as_borrowed) {
        Some(borrowed) => borrowed.phi(),
        None => value,
    }
}

/// Whether the value begins a scope that `end_borrow` or a reborrow must end.
pub fn begins_borrow(body: &Body, uses: &Uses, value: Value) -> bool {
    match body.definition(value) {
        Some(inst) => match inst.op {
            Opcode::UncheckedOwnershipConversion => inst.ownerships().next_back() == Some(Ownership::Guaranteed),
            op => matches!(op, Opcode::BeginBorrow | Opcode::LoadBorrow | Opcode::StoreBorrow),
        },
        None => is_reborrow(body, uses, value),
    }
}

/// How many steps a search along definitions or uses takes. A pass may start one from each link of a long chain.
const MAX_VISITED: usize = 128;

/// The values whose scopes keep a guaranteed value alive: borrows, reborrows, yields and the function's arguments.
/// `None` if they cannot all be found.
pub fn borrow_introducers(
    body: &Body,
    cfg: &Cfg,
    uses: &Uses,
    facts: &dyn ValueFacts,
    value: Value,
) -> Option<SmallVec<[Value; 2]>> {
    let mut introducers = SmallVec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if !seen.insert(value) || facts.ownership(body, value)? != Ownership::Guaranteed {
            continue;
        }
        let operand_count = body.definition(value).map_or(0, |inst| inst.operands.len());
        if seen.len() + pending.len() + operand_count > MAX_VISITED {
            return None;
        }
        match body[value] {
            _ if begins_borrow(body, uses, value) => introducers.push(value),
            ValueDef::Result(inst) if body[inst].op == Opcode::BeginApply => introducers.push(value),
            ValueDef::Result(inst)
                if matches!(body[inst].op.info().produces, Produces::Guaranteed | Produces::Forwarded) =>
            {
                let is_source = |&index: &usize| use_kind(body, uses, facts, inst, index) == UseKind::Project;
                pending
                    .extend((0..body[inst].operands.len()).filter(is_source).filter_map(|at| body[inst].operand(at)));
            }
            ValueDef::Argument { block, .. } if block == body.entry() => introducers.push(value),
            ValueDef::Argument { block, .. } if cfg.predecessors(block).len() <= MAX_VISITED => {
                for &from in cfg.predecessors(block) {
                    let last = &body[body.last_inst(from)?];
                    if !last.is(Traits::BRANCH) {
                        pending.push(last.operand(0)?);
                        continue;
                    }
                    for (_, range) in last.edges().filter(|&(target, _)| target == block) {
                        pending.push(last.operand(range.start + body.position(value)?)?);
                    }
                }
            }
            _ => return None,
        }
    }
    Some(introducers)
}

/// Every instruction at which a value must still be alive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TransitiveUses {
    /// An instruction may be listed more than once.
    pub users: Vec<InstId>,
    /// Whether something else may depend on the value too, so that its lifetime must not be shortened.
    pub escapes: bool,
    /// Whether the search gave up, so that there may be further users.
    pub is_partial: bool,
}

/// The uses of a value or an interior pointer, with those of its projections and the ends of the scopes that borrow it.
pub fn transitive_uses(body: &Body, uses: &Uses, facts: &dyn ValueFacts, value: Value) -> TransitiveUses {
    let mut found = TransitiveUses::default();
    let mut seen = FxHashSet::from_iter([value]);
    let mut pending = vec![value];
    let mut indirect_uses = 0;
    while let Some(current) = pending.pop() {
        let mut follow = |next: Value| pending.extend(seen.insert(next).then_some(next));
        let is_guaranteed = |&next: &Value| matches!(facts.ownership(body, next), Some(Ownership::Guaranteed) | None);
        let is_address = facts.ty(body, current).is_none_or(|ty| ty.is_address());
        for (user, index) in uses.of(body, current) {
            indirect_uses += usize::from(current != value);
            if indirect_uses > MAX_VISITED {
                return TransitiveUses { escapes: true, is_partial: true, ..found };
            }
            let inst = &body[user];
            match use_kind(body, uses, facts, user, index) {
                UseKind::Mention => continue,
                UseKind::Project if inst.is(Traits::TERMINATOR) => match receiver(body, user, index) {
                    Some(argument) => follow(argument),
                    None => inst
                        .targets()
                        .flat_map(|to| body[to.block].args.clone())
                        .filter(is_guaranteed)
                        .for_each(&mut follow),
                },
                UseKind::Project => body.results(user).filter(is_guaranteed).for_each(&mut follow),
                UseKind::Borrow | UseKind::Interior => body.results(user).for_each(&mut follow),
                UseKind::Escape | UseKind::Unknown => found.escapes = true,
                // An inner scope goes on where this search does not follow it.
                UseKind::Reborrow | UseKind::Consume if current != value && !is_address => {
                    found.escapes |= inst.op != Opcode::DestroyValue;
                }
                _ if inst.op == Opcode::AddressToPointer => found.escapes = true,
                _ if inst.op == Opcode::LoadBorrow
                    || inst.address_base() == Some(current)
                    || is_address && inst.op.operand_use(index) == Use::Forward =>
                {
                    body.results(user).for_each(&mut follow);
                }
                _ => {}
            }
            found.users.push(user);
        }
    }
    found
}
