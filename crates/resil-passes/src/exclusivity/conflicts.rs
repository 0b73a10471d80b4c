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

/// A function, as one call reaches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Callee {
    name: Symbol,
    /// Whether the caller is library code that has only [plain](super::plain) values.
    has_plain_caller: bool,
}

/// What one instruction may do about accesses.
enum Step {
    Nothing,
    Begins(Access),
    Calls(Callee),
}

pub(super) struct Conflicts<'a> {
    program: &'a dyn Program,
    function: &'a Function,
    plain: Plain<'a>,
    /// The accesses that a call may begin, in the callee or below it.
    callees: FxHashMap<Callee, Vec<Access>>,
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
        let site = Site { function: self.function, body: editor, facts: &rewriter.facts, has_plain_caller: false };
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
                Step::Calls(callee) => self.accesses_of(callee).iter().any(|&it| access.conflicts_with(it)),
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

    fn accesses_of(&mut self, callee: Callee) -> &[Access] {
        if !self.callees.contains_key(&callee) {
            let found = self.search(callee).unwrap_or_else(|| vec![ANYTHING]);
            self.callees.insert(callee, found);
        }
        &self.callees[&callee]
    }

    /// The accesses that a function and its callees may begin. `None` if it may be any.
    fn search(&mut self, root: Callee) -> Option<Vec<Access>> {
        let (mut seen, mut pending, mut found) = (FxHashSet::from_iter([root]), vec![root], Vec::new());
        while let Some(callee) = pending.pop() {
            if own_definition(callee.name, self.program).is_none() {
                if self.is_plain_library_call(callee) {
                    continue;
                }
                return None;
            }
            let function = &*self.program.function(callee.name)?.function;
            let Function { body: Some(body), has_errors: false, .. } = function else { return None };
            let types = Types::within(self.program.declarations(), function);
            let facts = LazyValueTypes::new(&types, false);
            let site = Site { function, body, facts: &facts, has_plain_caller: callee.has_plain_caller };
            self.budget.spend(body.inst_count());
            // What runs during a `yield` is the caller's code, which is looked at there.
            for inst in body.insts().filter(|&inst| body[inst].op != Opcode::Yield) {
                match self.step(&site, inst) {
                    Step::Begins(ANYTHING) => return None,
                    Step::Begins(access) if !found.contains(&access) => found.push(access),
                    Step::Calls(next) if seen.insert(next) => pending.push(next),
                    _ => {}
                }
            }
            if seen.len() > MAX_CALLEES || self.budget.is_spent() {
                return None;
            }
        }
        Some(found)
    }

    /// Whether a function without a body is the standard library's, and is given nothing that leads to the file's code.
    fn is_plain_library_call(&mut self, callee: Callee) -> bool {
        let Some(header) = self.program.header(callee.name) else { return false };
        header.function_type().is_some_and(|ty| ty.generics.is_empty())
            && (callee.has_plain_caller || self.plain.is_plain_signature(header.ty))
            && self.program.is_standard(callee.name)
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
            Store | CopyAddr | ReleaseValue | StrongRelease | DestroyValue | DestroyAddr => {
                let destroyed = inst.operand(0).and_then(|it| site.facts.ty(body, it));
                destroyed.is_none_or(|ty| !self.plain.is_plain(ty.object()))
            }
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
            Some(callee) => {
                Step::Calls(Callee { name: callee.name(), has_plain_caller: self.plain.is_in_plain_code(site, id) })
            }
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
    pub(super) has_plain_caller: bool,
}
