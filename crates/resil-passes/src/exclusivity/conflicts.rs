//! Whether another access can begin while one is open: in the function, in its callees, or in a `deinit`.

use resil_ir::{Body, BuiltinEffects, BuiltinOp, Function, Inst, InstId, Opcode, Symbol, Traits};
use resil_types::{LazyValueTypes, Types, ValueFacts};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plain::Plain;
use super::{Access, Storage};
use crate::import::own_definition;
use crate::lifetime::Budget;
use crate::rewriter::Rewriter;
use crate::{PassContext, Program};

const ANYTHING: Access = Access { storage: Storage::Unknown, is_read: false };

/// How many functions one call may be followed into.
const MAX_CALLEES: usize = 32;

/// What one instruction may do about accesses.
enum Step {
    Nothing,
    Begins(Access),
    /// With whether it is library code that has only plain values.
    Calls(Symbol, bool),
}

pub(super) struct Conflicts<'a> {
    program: &'a dyn Program,
    function: &'a Function,
    plain: Plain<'a>,
    /// The accesses that a call may begin, in the callee or below it.
    callees: FxHashMap<(Symbol, bool), Vec<Access>>,
    budget: Budget,
}

impl<'a> Conflicts<'a> {
    pub(super) fn new(context: &PassContext<'a, '_>) -> Self {
        let PassContext { program, function, .. } = *context;
        let budget = Budget::new(20_000 + 32 * context.body.inst_count());
        Conflicts { program, function, plain: Plain::new(program), callees: FxHashMap::default(), budget }
    }

    /// Looks at all but `ignored` between a `begin_access` and its ends.
    pub(super) fn may_nest(
        &mut self,
        rewriter: &Rewriter<'_, '_>,
        begin: InstId,
        access: Access,
        ignored: &[InstId],
    ) -> bool {
        let editor = &rewriter.editor;
        let site = Site { function: self.function, body: editor, facts: &rewriter.facts, is_plain: false };
        let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(editor.next_inst(begin)));
        while let Some(id) = pending.pop() {
            let inst = &editor[id];
            if inst.op == Opcode::EndAccess && inst.only_operand() == editor.result(begin) {
                continue;
            }
            self.budget.spend(1);
            let conflicts = match self.step(&site, id) {
                _ if ignored.contains(&id) => false,
                Step::Nothing => false,
                Step::Begins(other) => access.conflicts_with(other),
                Step::Calls(callee, is_plain) => {
                    self.below(callee, is_plain).iter().any(|&it| access.conflicts_with(it))
                }
            };
            if conflicts || self.budget.is_spent() {
                return true;
            }
            pending.extend(editor.next_inst(id));
            let successors = inst.targets().map(|target| target.block).filter(|&block| seen.insert(block));
            pending.extend(successors.filter_map(|block| editor.first_inst(block)));
        }
        false
    }

    fn below(&mut self, callee: Symbol, is_plain: bool) -> &[Access] {
        if !self.callees.contains_key(&(callee, is_plain)) {
            let found = self.search(callee, is_plain).unwrap_or_else(|| vec![ANYTHING]);
            self.callees.insert((callee, is_plain), found);
        }
        &self.callees[&(callee, is_plain)]
    }

    /// `None` if it may be anything.
    fn search(&mut self, callee: Symbol, is_plain: bool) -> Option<Vec<Access>> {
        let (mut seen, mut pending) = (FxHashSet::from_iter([(callee, is_plain)]), vec![(callee, is_plain)]);
        let mut found = Vec::new();
        while let Some((name, is_plain)) = pending.pop() {
            if own_definition(name, self.program).is_none() {
                let header = self.program.header(name)?;
                let is_generic = header.function_type().is_none_or(|ty| !ty.generics.is_empty());
                let has_plain_values = !is_generic && (is_plain || self.plain.is_plain_signature(header.ty));
                (has_plain_values && self.program.is_standard(name)).then_some(())?;
                continue;
            }
            let definition = self.program.function(name)?;
            let (function, types) =
                (&*definition.function, Types::within(self.program.declarations(), &definition.function));
            let body = function.body.as_ref().filter(|_| !function.has_errors)?;
            let facts = LazyValueTypes::new(&types, false);
            let site = Site { function, body, facts: &facts, is_plain };
            self.budget.spend(body.inst_count());
            for inst in body.insts() {
                match self.step(&site, inst) {
                    Step::Begins(ANYTHING) if body[inst].op == Opcode::Yield => {}
                    Step::Begins(ANYTHING) => return None,
                    Step::Begins(access) if !found.contains(&access) => found.push(access),
                    Step::Calls(next, is_plain) if seen.insert((next, is_plain)) => pending.push((next, is_plain)),
                    _ => {}
                }
            }
            (seen.len() <= MAX_CALLEES && !self.budget.is_spent()).then_some(())?;
        }
        Some(found)
    }

    fn step(&mut self, site: &Site<'_>, id: InstId) -> Step {
        use Opcode::*;
        let (body, inst) = (site.body, &site.body[id]);
        if let Some(access) = Access::of(body, inst) {
            return Step::Begins(access);
        }
        let may_run_deinit = match inst.op {
            Apply | TryApply | BeginApply => return self.call(site, id, inst),
            EndApply | AbortApply => {
                let begin = inst.operand(0).and_then(|token| body.definition(token));
                return begin.map_or(Step::Begins(ANYTHING), |begin| self.call(site, id, begin));
            }
            Yield | HopToExecutor | AwaitAsyncContinuation | Unknown => return Step::Begins(ANYTHING),
            BeginCowMutation | IsUnique | EndLifetime | UncheckedOwnershipConversion => false,
            CopyAddr if inst.as_copy_addr().is_some_and(|copy| copy.initializes()) => false,
            Store if !inst.has(resil_ir::AttrKind::Assign) => false,
            Store | CopyAddr | ReleaseValue | StrongRelease | DestroyValue | DestroyAddr => !inst
                .operand(0)
                .and_then(|it| site.facts.ty(body, it))
                .is_some_and(|ty| self.plain.is_plain(ty.object())),
            BuiltinCall => match inst.as_builtin().map(|call| call.builtin().op()) {
                Some(BuiltinOp::Once | BuiltinOp::OnceWithContext) | None => return Step::Begins(ANYTHING),
                Some(op) => op.effects() == BuiltinEffects::Other,
            },
            _ => inst.is(Traits::RELEASES),
        };
        if may_run_deinit && !self.plain.is_in_plain_code(site, id) { Step::Begins(ANYTHING) } else { Step::Nothing }
    }

    fn call(&mut self, site: &Site<'_>, id: InstId, call: &Inst) -> Step {
        match call.operand(0).and_then(|callee| site.body.definition(callee)?.as_function_ref()) {
            Some(callee) => Step::Calls(callee.name(), self.plain.is_in_plain_code(site, id)),
            None => Step::Begins(ANYTHING),
        }
    }
}

/// A function whose instructions are being looked at.
pub(super) struct Site<'s> {
    pub(super) function: &'s Function,
    pub(super) body: &'s Body,
    facts: &'s dyn ValueFacts,
    /// Whether its caller is library code that has only plain values.
    pub(super) is_plain: bool,
}
