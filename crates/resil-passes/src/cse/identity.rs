//! Which instructions can be merged, and when two are the same.
//!
//! The hash and the comparison both go through [`operands`] and [`immediates`], so they cannot disagree.

use std::hash::{Hash, Hasher};

use resil_analysis::{Callees, Effects, Summary, call_overhead};
use resil_ir::opcode::{Dispatch, Use};
use resil_ir::{AttrKind, Body, BuiltinOp, Convention, Header, Imm, Inst, InstId, List, Opcode, Traits, TyKind, Value};
use rustc_hash::FxHasher;

use super::balance::are_balanced;
use super::{Cse, CseLevel};
use crate::rewriter::Rewriter;

const ARRAY_SEMANTICS: &[&str] =
    &["array.get_count", "array.get_capacity", "array.check_index", "array.check_subscript"];

/// The longest chain of copies that is followed. Unreachable code can define a value in terms of itself.
const MAX_COPIES: usize = 64;

/// What it means that an instruction is identical to a dominating one.
pub(super) enum Repeat {
    Same,
    Differs,
    /// It finds the property already initialized.
    LazyGetter,
}

/// The value that `value` is a copy, borrow or move of.
fn original(body: &Body, mut value: Value) -> Value {
    for _ in 0..MAX_COPIES {
        match body.definition(value) {
            Some(inst)
                if inst.op.is_copy()
                    && let Some(source) = inst.only_operand() =>
            {
                value = source
            }
            _ => break,
        }
    }
    value
}

/// A result that holds an operand's bits is valid only while that very operand is alive.
fn looks_through(inst: &Inst, index: usize) -> bool {
    let is_dispatch = inst.op.dispatch() == Some(Dispatch::VTable);
    let is_exact = matches!(inst.op, Opcode::BuiltinCall | Opcode::MarkDependence) || is_dispatch;
    !is_exact && !matches!(inst.op.operand_use(index), Use::Bits | Use::Escape | Use::Address)
}

fn operands<'a>(rewriter: &'a Rewriter<'_, '_>, inst: &'a Inst) -> impl Iterator<Item = Value> + 'a {
    inst.values().enumerate().map(move |(index, value)| {
        if rewriter.is_ossa && looks_through(inst, index) { original(&rewriter.editor, value) } else { value }
    })
}

fn immediates(inst: &Inst) -> List<Imm> {
    match inst.op {
        // Whatever its message, the second of two such traps never fires.
        Opcode::CondFail => List::EMPTY,
        // The archetype is new each time, and only the constraint counts.
        Opcode::OpenExistentialRef => match inst.last_type().map(|ty| *ty.kind()) {
            Some(TyKind::Opened { existential, .. }) => List::new(&[Imm::Type(existential)]),
            _ => inst.imms,
        },
        _ => inst.imms,
    }
}

/// `None` for an instruction that is never merged.
pub(super) fn hash(rewriter: &Rewriter<'_, '_>, id: InstId) -> Option<u64> {
    let inst = &rewriter.editor[id];
    let is_candidate = inst.is(Traits::MERGEABLE)
        || matches!(inst.op, Opcode::Apply | Opcode::BuiltinCall)
        || inst.op == Opcode::OpenExistentialRef && !rewriter.is_ossa;
    is_candidate.then(|| {
        let mut hasher = FxHasher::default();
        (inst.op, immediates(inst)).hash(&mut hasher);
        operands(rewriter, inst).for_each(|value| value.hash(&mut hasher));
        hasher.finish()
    })
}

pub(super) fn is_identical(rewriter: &Rewriter<'_, '_>, first: InstId, second: InstId) -> bool {
    let (first, second) = (&rewriter.editor[first], &rewriter.editor[second]);
    first.op == second.op
        && immediates(first) == immediates(second)
        && operands(rewriter, first).eq(operands(rewriter, second))
}

impl Cse<'_, '_> {
    /// Asked only once an identical instruction is found, so that the result depends on as few other functions as it can.
    pub(super) fn repeat(&self, id: InstId) -> Repeat {
        let inst = &self.rewriter.editor[id];
        let is_same = match inst.op {
            Opcode::Apply => return self.repeated_call(id),
            Opcode::BuiltinCall => {
                let op = inst.as_builtin().map_or(BuiltinOp::Unknown, |call| call.builtin().op());
                op.is_pure() || matches!(op, BuiltinOp::Once | BuiltinOp::OnceWithContext)
            }
            Opcode::ValueMetatype | Opcode::ExistentialMetatype => {
                inst.only_operand().and_then(|operand| self.rewriter.ty(operand)).is_some_and(|ty| !ty.is_address())
            }
            _ => true,
        };
        if is_same { Repeat::Same } else { Repeat::Differs }
    }

    pub(super) fn callee(&self, call: InstId) -> Option<Header> {
        let callee = self.rewriter.editor[call].as_call()?.callee();
        self.program.header(self.rewriter.editor.definition(callee)?.as_function_ref()?.name())
    }

    fn repeated_call(&self, call: InstId) -> Repeat {
        let Some(ty) = self.rewriter.editor[call].callee_type() else { return Repeat::Differs };
        // The first result ends with the borrow scope of its own arguments.
        if ty.returns_borrow() {
            return Repeat::Differs;
        }
        let header = self.callee(call).filter(|header| !header.attrs.has(AttrKind::DynamicallyReplaceable));
        let has = |kind| header.is_some_and(|header| header.attrs.has(kind));
        if has(AttrKind::LazyGetter) {
            return Repeat::LazyGetter;
        }
        // Memory behind an address may differ between the calls. Without OSSA, nothing would rebalance the counts.
        let is_by_value = |convention: Convention| {
            !convention.is_indirect() && (self.rewriter.is_ossa || convention != Convention::Owned)
        };
        // A callee without effects cannot touch an `inout` argument, but `[readnone]` allows reading an `@in` one.
        let params = ty.params.into_iter().filter(|it| !it.convention().is_inout());
        if ty.is_asynchronous() || !params.chain(ty.normal_results()).all(|it| is_by_value(it.convention())) {
            return Repeat::Differs;
        }
        let is_array_query = self.level == CseLevel::High
            && ty.params.last().is_some_and(|array| array.convention() == Convention::Guaranteed)
            && header.is_some_and(|header| header.semantics().any(|name| ARRAY_SEMANTICS.contains(&name)));
        let is_same = is_array_query || has(AttrKind::GlobalInit) || self.is_pure_call(call);
        if is_same { Repeat::Same } else { Repeat::Differs }
    }

    /// Whether all callees are known, and none reads, writes, releases, allocates, or retains anything but its result.
    fn is_pure_call(&self, call: InstId) -> bool {
        let body = &self.rewriter.editor;
        let callees = Callees::abridged(body, call, self.rewriter.types, self.program.tables());
        let at_most_retains = |header: Header| {
            let Summary { global, arguments, .. } = Summary::stated(&header);
            header.is_pure || arguments.into_iter().chain([global]).all(|it| (it - Effects::RETAINS).is_pure())
        };
        callees.sets.is_empty()
            && call_overhead(&body[call], &callees).is_pure()
            && callees.functions.iter().all(|&name| self.program.header(name).is_some_and(at_most_retains))
            && are_balanced(&callees.functions, self.program)
    }
}
