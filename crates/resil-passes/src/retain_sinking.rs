//! Without OSSA, moves a retain down to a release of the same reference, and drops both.
//!
//! ```text
//!   retain_value %array
//!   cond_br %c, bb1, bb2               cond_br %c, bb1, bb2
//! bb1:                          =>   bb1:
//!   release_value %array             bb2:
//! bb2:                                 retain_value %array
//!   apply %consume(%array)             apply %consume(%array)
//! ```
//!
//! A retain may pass whatever can neither release a reference nor look at a count. If the caller guarantees the value,
//! it may pass anything, for as long as the function has handed no part of that value on. It enters no loop.

mod identity;

use std::collections::BTreeMap;

use resil_analysis::ownership::parameter;
use resil_analysis::{Cfg, Effects, Summary};
use resil_ir::opcode::Use;
use resil_ir::{BlockId, BuiltinEffects, Convention, Inst, InstId, Opcode, Place, Traits, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::identity::{Identities, Identity};
use crate::local::rewrite_locally;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo, Program};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "retain-sinking",
    activity: "retain_sinking",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, is_retain, run),
};

/// So many retains are under way at once. The oldest stops where one more begins.
const MAX_MOVING: usize = 16;

pub(crate) fn is_retain(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::RetainValue | Opcode::StrongRetain) && inst.first_attr().is_none()
}

pub(crate) fn is_release(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::ReleaseValue | Opcode::StrongRelease) && inst.first_attr().is_none()
}

#[derive(Clone, Copy)]
struct Moving {
    retain: InstId,
    identity: Identity,
    /// Whether the value is known to be a case without a payload here.
    is_empty: bool,
}

type State = SmallVec<[Moving; 4]>;

/// Where the paths from one retain end.
#[derive(Default)]
struct Ends {
    releases: Vec<InstId>,
    stops: Vec<InstId>,
}

struct Sinker<'s, 'r, 'd> {
    rewriter: &'s Rewriter<'r, 'd>,
    program: &'s dyn Program,
    cfg: &'s Cfg,
    identities: Identities,
    /// The wholes of which a part has been stored, consumed or passed to a block so far.
    handed_on: FxHashSet<Value>,
    ends: BTreeMap<InstId, Ends>,
}

fn run(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let cfg = context.flow.cfg();
    let order = cfg.reverse_postorder();
    let identities = identity::split_counts(rewriter, &order);
    let (handed_on, ends) = Default::default();
    let mut sinker = Sinker { rewriter, program: context.program, cfg, identities, handed_on, ends };
    let mut at_end: Vec<Option<State>> = vec![None; cfg.block_count()];
    for &block in &order {
        let state = sinker.enter(block, &at_end);
        at_end[block.index()] = Some(sinker.walk(block, state, &at_end));
    }
    let mut ends = sinker.ends;
    ends.retain(|_, ends| !ends.releases.is_empty());
    // All are placed before any goes, since one may stop at another.
    for (&retain, ends) in &ends {
        for &stop in &ends.stops {
            rewriter.editor.insert(Place::Before(stop), rewriter.editor[retain].clone());
        }
    }
    for (retain, ends) in ends {
        for inst in ends.releases.into_iter().chain([retain]) {
            rewriter.editor.remove(inst);
        }
        rewriter.counts.add("retains removed");
    }
}

impl Sinker<'_, '_, '_> {
    fn stop(&mut self, moving: Moving, before: InstId) {
        if !moving.is_empty {
            self.ends.entry(moving.retain).or_default().stops.push(before);
        }
    }

    /// The retains that every predecessor brings. The others stop at the ends of theirs.
    fn enter(&mut self, block: BlockId, at_end: &[Option<State>]) -> State {
        let (editor, predecessors) = (&self.rewriter.editor, self.cfg.predecessors(block));
        if let &[only] = predecessors {
            let mut state = at_end[only.index()].clone().unwrap_or_default();
            if let Some(empty) = self.empty_subject(only, block) {
                state.iter_mut().filter(|moving| moving.identity == empty).for_each(|moving| moving.is_empty = true);
            }
            return state;
        }
        let find = |before: &BlockId, retain| at_end[before.index()].as_ref()?.iter().find(|it| it.retain == retain);
        let mut state = predecessors.first().and_then(|first| at_end[first.index()].clone()).unwrap_or_default();
        state.retain(|moving| predecessors.iter().all(|before| find(before, moving.retain).is_some()));
        for moving in &mut state {
            moving.is_empty =
                predecessors.iter().filter_map(|before| find(before, moving.retain)).all(|it| it.is_empty);
        }
        for &before in predecessors {
            let (Some(brought), Some(branch)) = (&at_end[before.index()], editor.last_inst(before)) else { continue };
            for &moving in brought.iter().filter(|it| state.iter().all(|kept| kept.retain != it.retain)) {
                self.stop(moving, branch);
            }
        }
        state
    }

    /// The subject of the switch that ends `from`, if it holds no reference on the edge to `to`.
    fn empty_subject(&self, from: BlockId, to: BlockId) -> Option<Identity> {
        let (rewriter, editor) = (self.rewriter, &self.rewriter.editor);
        let switch = editor[editor.last_inst(from)?].as_switch_enum().filter(|it| it.inst.op == Opcode::SwitchEnum)?;
        let ty = rewriter.ty(switch.subject())?;
        let (case, _) = switch.cases().take(MAX_MOVING).find(|&(_, block)| block == to)?;
        let is_empty = match rewriter.payload_of(ty, case)? {
            Some(payload) => rewriter.types.is_trivial(payload)?,
            None => true,
        };
        (is_empty && rewriter.types.is_copyable(ty)?).then(|| self.identities.of(switch.subject()))
    }

    fn walk(&mut self, block: BlockId, mut state: State, at_end: &[Option<State>]) -> State {
        let editor = &self.rewriter.editor;
        for id in editor.block_insts(block) {
            let inst = &editor[id];
            let identity = inst.only_operand().map(|value| self.identities.of(value));
            if let Some(identity) = identity.filter(|_| is_retain(inst)) {
                if state.len() == MAX_MOVING {
                    self.stop(state.remove(0), id);
                }
                state.push(Moving { retain: id, identity, is_empty: false });
                continue;
            }
            if is_release(inst)
                && let Some(position) = state.iter().rposition(|moving| Some(moving.identity) == identity)
            {
                self.ends.entry(state.remove(position).retain).or_default().releases.push(id);
                continue;
            }
            self.note_handing(id);
            let is_last = inst.is(Traits::EXITS) || inst.is(Traits::TERMINATOR) && !self.can_leave(block, at_end);
            if !state.is_empty() && (is_last || self.may_release(inst)) {
                for moving in std::mem::take(&mut state) {
                    if !is_last && self.is_guaranteed(moving.identity) {
                        state.push(moving);
                    } else {
                        self.stop(moving, id);
                    }
                }
            }
        }
        state
    }

    /// Whether each way out leads forward, and has a place of its own for a retain to stop.
    fn can_leave(&self, block: BlockId, at_end: &[Option<State>]) -> bool {
        match *self.cfg.successors(block) {
            [only]
                if self
                    .rewriter
                    .editor
                    .last_inst(block)
                    .is_some_and(|it| self.rewriter.editor[it].op == Opcode::Br) =>
            {
                only != block && at_end[only.index()].is_none()
            }
            ref successors => successors.iter().all(|&next| self.cfg.predecessors(next).len() == 1),
        }
    }

    fn is_guaranteed(&self, identity: Identity) -> bool {
        self.identities.is_guaranteed(identity.whole) && !self.handed_on.contains(&identity.whole)
    }

    fn note_handing(&mut self, id: InstId) {
        let editor = &self.rewriter.editor;
        let inst = &editor[id];
        for (index, operand) in inst.values().enumerate() {
            let whole = self.identities.of(operand).whole;
            if !self.identities.is_guaranteed(whole) {
                continue;
            }
            let only_looks = match inst.op.operand_use(index) {
                Use::Instant | Use::Any | Use::Mention | Use::Interior | Use::Address => !inst.is(Traits::RELEASES),
                Use::Project | Use::Forward if inst.op == Opcode::SwitchEnum => true,
                Use::Project | Use::Forward => editor.result(id).is_some_and(|result| {
                    self.identities.of(result).whole == whole || self.rewriter.has_no_count(result)
                }),
                Use::ByConvention if inst.is(Traits::CALLS) && index == 0 => {
                    inst.callee_type().is_some_and(|ty| ty.attrs.has(resil_ir::TypeAttrKind::CalleeGuaranteed))
                }
                Use::ByConvention if inst.is(Traits::CALLS) => {
                    parameter(editor, id, index).is_some_and(|it| it.convention() == Convention::Guaranteed)
                }
                _ => false,
            };
            if !only_looks && !self.rewriter.has_no_count(operand) {
                self.handed_on.insert(whole);
            }
        }
    }

    fn may_release(&self, inst: &Inst) -> bool {
        use Opcode::*;
        match inst.op {
            Store | InjectEnumAddr | UncheckedTakeEnumDataAddr | InitExistentialAddr | BindMemory => false,
            CopyAddr => inst.as_copy_addr().is_none_or(|copy| !copy.initializes()),
            BuiltinCall => inst.as_builtin().is_none_or(|call| call.builtin().op().effects() == BuiltinEffects::Other),
            Apply | TryApply => {
                let callee = inst.operand(0).and_then(|it| self.rewriter.editor.definition(it)?.as_function_ref());
                callee.and_then(|callee| self.program.header(callee.name())).is_none_or(|header| {
                    let summary = Summary::stated(&header);
                    let mut all = summary.arguments.iter().chain([&summary.global]);
                    all.any(|effects| effects.contains(Effects::RELEASES))
                })
            }
            _ => inst.is(Traits::RELEASES | Traits::CALLS | Traits::WRITES),
        }
    }
}
