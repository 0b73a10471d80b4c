//! Turns a branch into a jump if its outcome is known, or if it makes no difference.
//!
//! ```text
//!   cond_br %c, bb1, bb2                            cond_fail %c, "overflow"
//! bb1:                                       =>     br bb2
//!   cond_fail %true, "overflow"
//!   unreachable
//! ```
//!
//! An owned subject is consumed where the switch consumed it.

use resil_ir::{BlockId, Builtin, Inst, InstId, List, Member, Opcode, Operand, Ownership, Place, Symbol, Ty, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Simplifier;
use crate::fold::Overflow;
use crate::known::Evaluator;
use crate::rewriter::Rewriter;

/// What is known of the operand that a terminator branches on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Known {
    Integer(i128),
    Case(Member),
}

impl Known {
    pub(super) fn of(evaluator: &Evaluator<'_, '_, '_>, terminator: &Inst) -> Option<Known> {
        let subject = terminator.operand(0)?;
        match terminator.op {
            Opcode::CondBr | Opcode::SwitchValue => Some(Known::Integer(evaluator.number(subject)?.value)),
            Opcode::SwitchEnum => Some(Known::Case(evaluator.case(subject)?)),
            _ => None,
        }
    }
}

/// Where some edges and jumps end, and what they pass there.
#[derive(PartialEq)]
pub(super) struct Destination {
    pub(super) block: BlockId,
    pub(super) arguments: Vec<Value>,
}

/// The index of the edge that a terminator takes for each value.
#[derive(Default)]
pub(super) struct Choices {
    integers: FxHashMap<i128, usize>,
    cases: FxHashMap<Symbol, usize>,
    default: Option<usize>,
}

impl Choices {
    pub(super) fn of(rewriter: &Rewriter<'_, '_>, terminator: &Inst) -> Option<Choices> {
        let mut choices = Choices::default();
        if let Some(switch) = terminator.as_switch_value() {
            for (index, (value, _)) in switch.cases().enumerate() {
                choices.integers.entry(rewriter.evaluator().number(value)?.value).or_insert(index);
            }
            choices.default = switch.default().map(|_| switch.cases().count());
        } else if let Some(switch) = terminator.as_switch_enum() {
            choices.cases.extend(switch.cases().enumerate().map(|(index, (case, _))| (case.name(), index)));
            choices.default = switch.default().map(|_| switch.cases().count());
        } else {
            terminator.as_cond_branch()?;
            // The edge for true comes first.
            choices.integers.insert(0, 1);
            choices.default = Some(0);
        }
        Some(choices)
    }

    pub(super) fn edge(&self, known: Known) -> Option<usize> {
        match known {
            Known::Integer(value) => self.integers.get(&value).copied().or(self.default),
            Known::Case(case) => self.cases.get(&case.name()).copied().or(self.default),
        }
    }
}

impl Rewriter<'_, '_> {
    /// Whether [`Self::switch_result`] has all that it needs.
    pub(super) fn can_take_apart(&self, terminator: &Inst) -> bool {
        let is_known = |subject| self.ty(subject).is_some() && self.ownership(subject).is_some();
        terminator.op != Opcode::SwitchEnum || terminator.operand(0).is_some_and(is_known)
    }

    /// Does what a `switch_enum` does to a subject of this case, and gives the value for its successor's `argument`.
    pub(super) fn switch_result(
        &mut self,
        place: Place,
        subject: Value,
        case: Member,
        argument: Option<Value>,
    ) -> Option<Value> {
        let Some(argument) = argument else {
            if self.ownership(subject) == Some(Ownership::Owned) {
                self.destroy(place, subject);
            }
            return None;
        };
        if self.ty(argument) == self.ty(subject) {
            return Some(subject);
        }
        Some(self.editor.at(place).unchecked_enum_data(subject, case))
    }
}

impl Simplifier<'_, '_, '_> {
    pub(super) fn fold_terminator(&mut self, terminator: InstId) {
        let inst = &self.rewriter.editor[terminator];
        let known = Known::of(&self.rewriter.evaluator(), inst).or_else(|| self.only_possible_case(inst));
        if let Some(known) = known {
            self.take_known_edge(terminator, known);
        } else {
            self.fold_trapping_branch(terminator);
        }
    }

    /// The one case of a `switch_enum` that does not lead to a bare `unreachable`.
    fn only_possible_case(&self, terminator: &Inst) -> Option<Known> {
        let editor = &self.rewriter.editor;
        let is_possible = |block| editor.first_inst(block).is_none_or(|first| editor[first].op != Opcode::Unreachable);
        let switch = terminator.as_switch_enum().filter(|_| terminator.op == Opcode::SwitchEnum)?;
        let mut possible = switch.cases().filter(|&(_, block)| is_possible(block));
        let (case, _) = possible.next()?;
        (possible.next().is_none() && !switch.default().is_some_and(is_possible)).then_some(Known::Case(case))
    }

    /// Says whether the terminator has become a jump.
    pub(super) fn take_known_edge(&mut self, terminator: InstId, known: Known) -> bool {
        let rewriter = &mut *self.rewriter;
        let inst = rewriter.editor[terminator].clone();
        let index = Choices::of(rewriter, &inst).and_then(|choices| choices.edge(known));
        let Some((target, passed)) = index.and_then(|index| inst.edges().nth(index)) else { return false };
        let mut arguments: SmallVec<[Value; 4]> = inst.operands[passed].iter().map(|operand| operand.value).collect();
        if let Known::Case(case) = known {
            let Some(subject) = inst.operand(0) else { return false };
            if !rewriter.can_take_apart(&inst) || rewriter.editor[target].args.len() > 1 {
                return false;
            }
            let argument = rewriter.editor[target].args.first().copied();
            arguments.extend(rewriter.switch_result(Place::Before(terminator), subject, case, argument));
        }
        self.jump(terminator, target, &arguments);
        self.note("branches folded");
        // The payload of an enum that has just been built.
        if let (Known::Case(_), &[result]) = (known, arguments.as_slice())
            && let Some(extraction) = self.rewriter.editor.defining_inst(result)
            && self.rewriter.editor.is_attached(extraction)
        {
            self.rewriter.fold(extraction, Overflow::Keep);
        }
        true
    }

    /// Puts a `br` in the place of a terminator, and removes what only that needed.
    pub(super) fn jump(&mut self, terminator: InstId, target: BlockId, arguments: &[Value]) {
        let old = self.rewriter.editor[terminator].clone();
        self.rewriter.editor.rewrite(terminator, Inst::branch(target, arguments));
        self.remove_orphans(old.targets().map(|target| target.block).collect());
        self.rewriter.remove_unused(old.values().collect());
    }

    fn fold_trapping_branch(&mut self, terminator: InstId) {
        let Some(branch) = self.rewriter.editor[terminator].as_cond_branch() else { return };
        let (mut condition, place) = (branch.condition(), Place::Before(terminator));
        let (check, onward, is_negated) = if let Some(check) = self.failing_check(branch.true_edge().block) {
            (check, branch.false_edge(), false)
        } else if let Some(check) = self.failing_check(branch.false_edge().block) {
            (check, branch.true_edge(), true)
        } else {
            return;
        };
        let (target, arguments) = (onward.block, onward.arguments.to_vec());
        let editor = &mut self.rewriter.editor;
        if is_negated {
            let bit = Ty::builtin("Int1");
            let one = editor.at(place).integer_literal(bit, -1);
            let xor = Builtin::new(Symbol::new("xor_Int1"));
            condition = editor.at(place).builtin(xor, List::EMPTY, &[condition, one], bit);
        }
        let message = editor[check].string();
        let hoisted = editor.at(place).cond_fail(condition, message);
        self.rewriter.take_position(hoisted, check);
        self.jump(terminator, target, &arguments);
        self.note("branches turned into checks");
    }

    /// The `cond_fail` with which a block is certain to trap, before it does anything else.
    fn failing_check(&self, block: BlockId) -> Option<InstId> {
        let editor = &self.rewriter.editor;
        let check = editor.block_insts(block).take(4).find(|&inst| editor[inst].op != Opcode::IntegerLiteral)?;
        let condition = self.rewriter.evaluator().number(editor[check].as_cond_fail()?.condition())?;
        (condition.value != 0 && editor[editor.next_inst(check)?].op == Opcode::Unreachable).then_some(check)
    }

    /// Replaces a branch by a jump if all its edges lead to one block with the same arguments.
    pub(super) fn join_equal_successors(&mut self, block: BlockId) {
        use Opcode::*;
        let Some(terminator) = self.rewriter.editor.last_inst(block) else { return };
        let inst = &self.rewriter.editor[terminator];
        let is_choice = matches!(inst.op, CondBr | SwitchValue | SwitchEnum | SwitchEnumAddr);
        if !is_choice || self.rewriter.may_excuse_destroy(inst) {
            return;
        }
        let Some(Destination { block: target, arguments }) = self.common_destination(inst) else { return };
        let Some(subject) = inst.operand(0) else { return };
        if inst.op == SwitchEnum {
            let Some(ownership) = self.rewriter.ownership(subject) else { return };
            if ownership == Ownership::Owned {
                self.rewriter.destroy(Place::Before(terminator), subject);
            }
        }
        self.jump(terminator, target, &arguments);
        self.note("branches folded");
    }

    fn common_destination(&self, terminator: &Inst) -> Option<Destination> {
        let mut all = terminator.edges().map(|(target, passed)| self.destination(target, &terminator.operands[passed]));
        let first = all.next()??;
        all.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    /// Where an edge leads, through at most one empty block.
    fn destination(&self, target: BlockId, passed: &[Operand]) -> Option<Destination> {
        let editor = &self.rewriter.editor;
        if let Some(jump) = editor[editor.first_inst(target)?].as_branch()
            && editor.single_incoming_edge(target).is_some()
        {
            let onward = jump.edge();
            let destination = Destination { block: onward.block, arguments: onward.arguments.to_vec() };
            return self.can_skip_arguments(target).then_some(destination);
        }
        // Otherwise the terminator makes the arguments, as a `switch_enum` does.
        let is_passed_all = passed.len() == editor[target].args.len();
        is_passed_all.then(|| Destination { block: target, arguments: passed.iter().map(|it| it.value).collect() })
    }

    /// Whether nothing uses the arguments of a block, and none of them needs to be consumed.
    pub(super) fn can_skip_arguments(&self, block: BlockId) -> bool {
        let rewriter = &*self.rewriter;
        let is_unused = |&it: &Value| !rewriter.editor.is_used(it) && rewriter.ownership(it) != Some(Ownership::Owned);
        rewriter.editor[block].args.iter().all(is_unused)
    }
}
