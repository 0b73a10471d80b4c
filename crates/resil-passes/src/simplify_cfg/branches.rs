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

use resil_ir::{BlockId, Builtin, Inst, InstId, List, Member, Opcode, Ownership, Place, Symbol, Ty, Value};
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
        match known {
            Some(known) => _ = self.take_known_edge(terminator, known),
            None => _ = self.fold_trapping_branch(terminator),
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

    pub(super) fn take_known_edge(&mut self, terminator: InstId, known: Known) -> Option<()> {
        let rewriter = &mut *self.rewriter;
        let inst = rewriter.editor[terminator].clone();
        let (target, passed) = inst.edges().nth(Choices::of(rewriter, &inst)?.edge(known)?)?;
        let mut arguments: SmallVec<[Value; 4]> = inst.operands[passed].iter().map(|operand| operand.value).collect();
        if let Known::Case(case) = known {
            if !rewriter.can_take_apart(&inst) || rewriter.editor[target].args.len() > 1 {
                return None;
            }
            let argument = rewriter.editor[target].args.first().copied();
            let result = rewriter.switch_result(Place::Before(terminator), inst.operand(0)?, case, argument);
            arguments.extend(result);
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
        Some(())
    }

    /// Puts a `br` in the place of a terminator, and removes what only that needed.
    pub(super) fn jump(&mut self, terminator: InstId, target: BlockId, arguments: &[Value]) {
        let old = self.rewriter.editor[terminator].clone();
        self.rewriter.editor.rewrite(terminator, Inst::branch(target, arguments));
        self.remove_orphans(old.targets().map(|target| target.block).collect());
        self.rewriter.remove_unused(old.values().collect());
    }

    fn fold_trapping_branch(&mut self, terminator: InstId) -> Option<()> {
        let branch = self.rewriter.editor[terminator].as_cond_branch()?;
        let (mut condition, place) = (branch.condition(), Place::Before(terminator));
        let (check, onward, is_negated) = match self.failing_check(branch.true_edge().block) {
            Some(check) => (check, branch.false_edge(), false),
            None => (self.failing_check(branch.false_edge().block)?, branch.true_edge(), true),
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
        Some(())
    }

    /// The `cond_fail` with which a block is certain to trap, before it does anything else.
    fn failing_check(&self, block: BlockId) -> Option<InstId> {
        let editor = &self.rewriter.editor;
        let check = editor.block_insts(block).take(4).find(|&inst| editor[inst].op != Opcode::IntegerLiteral)?;
        let condition = self.rewriter.evaluator().number(editor[check].as_cond_fail()?.condition())?;
        (condition.value != 0 && editor[editor.next_inst(check)?].op == Opcode::Unreachable).then_some(check)
    }

    /// Replaces a branch whose every edge leads to one block with the same arguments, through at most an empty block.
    pub(super) fn join_equal_successors(&mut self, block: BlockId) -> Option<()> {
        use Opcode::*;
        let rewriter = &mut *self.rewriter;
        let editor = &rewriter.editor;
        let terminator = editor.last_inst(block)?;
        let inst = &editor[terminator];
        if !matches!(inst.op, CondBr | SwitchValue | SwitchEnum | SwitchEnumAddr) || rewriter.may_excuse_destroy(inst) {
            return None;
        }
        let mut destinations = inst.edges().map(|(target, passed)| {
            let first = &editor[editor.first_inst(target)?];
            let is_unused = |&it: &Value| !editor.is_used(it) && rewriter.ownership(it) != Some(Ownership::Owned);
            match first.as_branch() {
                Some(branch) if editor.single_incoming_edge(target).is_some() => {
                    let onward = branch.edge();
                    editor[target].args.iter().all(is_unused).then(|| (onward.block, onward.arguments.to_vec()))
                }
                _ if passed.len() == editor[target].args.len() => {
                    Some((target, inst.operands[passed].iter().map(|operand| operand.value).collect()))
                }
                _ => None,
            }
        });
        let (target, arguments) = destinations.next()??;
        if !destinations.all(|other| other.is_some_and(|(block, passed)| block == target && passed == arguments)) {
            return None;
        }
        drop(destinations);
        let subject = inst.operand(0)?;
        if inst.op == SwitchEnum && rewriter.ownership(subject)? == Ownership::Owned {
            rewriter.destroy(Place::Before(terminator), subject);
        }
        self.jump(terminator, target, &arguments);
        self.note("branches folded");
        Some(())
    }
}
