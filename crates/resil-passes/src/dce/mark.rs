//! Finds the instructions, values and blocks that are live.

use resil_analysis::ownership::{UseKind, receiver};
use resil_ir::{AttrKind, BlockId, Body, Convention, Inst, InstId, Opcode, Ownership, Traits, Ty, Value, ValueDef};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rewriter::Rewriter;
use crate::{PassContext, Program};

/// How far a destroy may be from the instruction whose place it could take.
const MAX_DISTANCE: usize = 8;
/// A jump with more operands keeps its reborrows.
const MAX_OPERANDS: usize = 32;

pub(super) struct Live {
    insts: Vec<bool>,
    values: Vec<bool>,
    /// Where live values end by being passed on, perhaps to something dead.
    pub(super) open_ends: Vec<OpenEnd>,
}

#[derive(Clone, Copy)]
pub(super) struct OpenEnd {
    pub(super) user: InstId,
    pub(super) value: Value,
    pub(super) is_borrow: bool,
    /// The phi that it is passed to, if `user` is a `br`.
    phi: Option<Value>,
}

impl Live {
    pub(super) fn has_inst(&self, inst: InstId) -> bool {
        self.insts[inst.index()]
    }

    pub(super) fn has_value(&self, value: Value) -> bool {
        self.values[value.index()]
    }

    /// Whether what the value is passed to is live, and so goes on ending it.
    pub(super) fn is_received(&self, end: &OpenEnd) -> bool {
        end.phi.map_or(self.has_inst(end.user), |phi| self.has_value(phi))
    }
}

enum Item {
    Inst(InstId),
    Value(Value),
    Block(BlockId),
}

struct Marker<'m, 'r, 'd> {
    rewriter: &'m Rewriter<'r, 'd>,
    body: &'m Body,
    program: &'m dyn Program,
    live: Live,
    /// For each block argument, its position.
    positions: Vec<usize>,
    /// For each archetype, the instruction that binds it.
    openings: Vec<Option<InstId>>,
    /// The blocks with a live guaranteed phi, which may depend on any scope that is passed along with it.
    borrowing_blocks: FxHashSet<BlockId>,
    /// For each other block, the reborrows that are live if it turns out to be one of those.
    waiting_reborrows: FxHashMap<BlockId, Vec<Value>>,
    worklist: Vec<Item>,
}

pub(super) fn mark(rewriter: &Rewriter<'_, '_>, context: &PassContext<'_, '_>) -> Live {
    let body = context.body;
    let (insts, values) = (vec![false; body.inst_count()], vec![false; body.value_count()]);
    let mut marker = Marker {
        rewriter,
        body,
        program: context.program,
        borrowing_blocks: FxHashSet::default(),
        waiting_reborrows: FxHashMap::default(),
        live: Live { insts, values, open_ends: Vec::new() },
        positions: vec![0; body.value_count()],
        openings: vec![None; body.archetype_count as usize],
        worklist: body[body.entry()].args.iter().copied().map(Item::Value).collect(),
    };
    let has_branches = body.blocks().any(|block| body.successors(block).nth(1).is_some());
    marker.add_roots(|block| !has_branches || context.flow.post_dominators().immediate_post_dominator(block).is_none());

    let mut control_dependences = has_branches.then(|| context.flow.post_dominators().control_dependences());
    let mut is_live_block = vec![false; body.block_count()];
    while let Some(item) = marker.worklist.pop() {
        match item {
            Item::Inst(inst) => marker.mark_inst(inst),
            Item::Value(value) => marker.mark_value(value),
            Item::Block(block) => {
                if let Some(dependences) = &mut control_dependences
                    && !is_live_block[block.index()]
                {
                    is_live_block[block.index()] = true;
                    let branches = dependences.take(block).into_iter().filter_map(|it| body.last_inst(it));
                    marker.worklist.extend(branches.map(Item::Inst));
                }
            }
        }
    }
    marker.live
}

impl Marker<'_, '_, '_> {
    /// `paths_diverge` says of a block that the paths from it do not meet again.
    fn add_roots(&mut self, paths_diverge: impl Fn(BlockId) -> bool) {
        let body = self.body;
        // The text of an unknown instruction may mention any archetype.
        let has_unknown = body.archetype_count > 0 && body.insts().any(|inst| body[inst].op == Opcode::Unknown);
        let mut described = Vec::new();
        for block in body.blocks() {
            for (position, &argument) in body[block].args.iter().enumerate() {
                self.positions[argument.index()] = position;
            }
            for id in body.block_insts(block) {
                let inst = &body[id];
                // An instruction that binds an archetype must stay unless all users of that can be told.
                let opening = inst.opened_archetype().and_then(|it| self.openings.get_mut(it.0 as usize));
                let has_hidden_users = match opening {
                    Some(opening) => {
                        let is_bound_twice = opening.is_some();
                        *opening = Some(id);
                        is_bound_twice || has_unknown
                    }
                    None => inst.is(Traits::OPENS),
                };
                if has_hidden_users || self.has_effect(id) || inst.is(Traits::TERMINATOR) && paths_diverge(block) {
                    self.worklist.push(Item::Inst(id));
                } else if inst.op == Opcode::DebugValue && body.archetype_count > 0 {
                    described.push(inst);
                }
            }
        }
        for imm in described.into_iter().flat_map(|inst| inst.imms) {
            imm.for_each_type(&mut |ty| self.mark_type(ty));
        }
    }

    fn has_effect(&self, id: InstId) -> bool {
        use Opcode::*;
        let (rewriter, inst) = (self.rewriter, &self.body[id]);
        let is_object = |value| rewriter.ty(value).is_some_and(|ty| !ty.is_address());
        let is_harmless = match inst.op {
            op if only_ends(op) => return false,
            DebugValue | Br | CondBr | SwitchValue | SwitchEnum | Borrowed => return false,
            SwitchEnumAddr => !rewriter.may_excuse_destroy(inst),
            Apply => self.is_removable_call(inst),
            FixLifetime => inst.values().all(|value| is_object(value) && rewriter.is_trivial(value) == Some(true)),
            // Such a lifetime keeps an object alive with no use of it.
            MoveValue | BeginBorrow if inst.has(AttrKind::Lexical) => {
                inst.values().all(|value| rewriter.is_parameter(value) && inst.op == BeginBorrow)
            }
            MoveValue => !inst.has(AttrKind::AllowsDiagnostics),
            AllocBox => true,
            // The compiler checks less of memory that is reborrowed, and accepts code that leaks it.
            LoadBorrow => self.body.results(id).all(|borrow| rewriter.is_local_borrow(borrow)),
            PartialApply => (rewriter.is_ossa || inst.is_stack_closure()) && inst.values().all(is_object),
            _ => rewriter.only_computes(inst),
        };
        // Destroying a noncopyable value may run a `deinit` that none of its parts has.
        let may_have_deinit = |value: Value| {
            rewriter.ownership(value) != Some(Ownership::None)
                && rewriter.ty(value).is_none_or(|ty| rewriter.types.is_copyable(ty) != Some(true))
        };
        !is_harmless || matches!(inst.op, Struct | Enum) && self.body.results(id).any(may_have_deinit)
    }

    /// Whether the callee promises that only its result matters, and is given nothing to consume or to change.
    fn is_removable_call(&self, call: &Inst) -> bool {
        let callee = call.operand(0).and_then(|callee| self.body.definition(callee)?.as_function_ref());
        let header = callee.and_then(|callee| self.program.header(callee.name()));
        let (Some(header), Some(ty)) = (header, call.callee_type()) else { return false };
        let is_promised = header.attrs.has(AttrKind::ReadNone)
            || header.attrs.has(AttrKind::ReadOnly)
            || header.semantics().any(|name| name == "string.makeUTF8");
        let is_lent = |it| matches!(it, Convention::Unowned | Convention::Guaranteed | Convention::InGuaranteed);
        is_promised
            && !header.attrs.has(AttrKind::DynamicallyReplaceable)
            && ty.arguments().all(|argument| is_lent(argument.convention()))
            && !ty.is_asynchronous()
            && !ty.returns_borrow()
            && ty.return_type().path().is_none_or(|name| name != "Never" && name != "Swift.Never")
    }

    fn mark_type(&mut self, ty: Ty) {
        ty.for_each_archetype(&mut |archetype| {
            self.worklist.extend(self.openings.get(archetype.0 as usize).copied().flatten().map(Item::Inst));
        });
    }

    fn mark_inst(&mut self, id: InstId) {
        if self.live.has_inst(id) {
            return;
        }
        self.live.insts[id.index()] = true;
        let (body, inst) = (self.body, &self.body[id]);
        self.worklist.push(Item::Block(body.block_of(id)));
        self.worklist.extend(body.results(id).map(Item::Value));
        // What a branch passes to a phi is live only if the phi is.
        let own_operands = match inst.op {
            Opcode::Br => 0,
            Opcode::CondBr => 1,
            _ => {
                let made = inst.targets().flat_map(|target| &body[target.block].args);
                self.worklist.extend(made.copied().map(Item::Value));
                inst.operands.len()
            }
        };
        self.worklist.extend(inst.values().take(own_operands).map(Item::Value));
        if body.archetype_count > 0 {
            for imm in inst.imms {
                imm.for_each_type(&mut |ty| self.mark_type(ty));
            }
        }
    }

    fn mark_value(&mut self, value: Value) {
        if self.live.has_value(value) {
            return;
        }
        self.live.values[value.index()] = true;
        match self.body[value] {
            ValueDef::Result(inst) => self.worklist.push(Item::Inst(inst)),
            ValueDef::Argument { block, ty, attrs } => {
                self.mark_type(ty);
                if block != self.body.entry() {
                    self.mark_incoming(block, value, Ownership::stated(attrs) == Ownership::Guaranteed);
                }
            }
            ValueDef::Undef(Some(ty)) => return self.mark_type(ty),
            ValueDef::Undef(None) | ValueDef::Missing => return,
        }
        let rewriter = self.rewriter;
        for (user, index) in rewriter.editor.uses(value) {
            let op = self.body[user].op;
            if only_ends(op) || op == Opcode::Borrowed && index == 0 {
                self.worklist.push(Item::Inst(user));
            } else if rewriter.is_ossa && (op == Opcode::Br || !self.live.has_inst(user)) {
                self.keep_end(value, user, index);
            }
        }
    }

    fn mark_incoming(&mut self, block: BlockId, argument: Value, is_guaranteed: bool) {
        let editor = &self.rewriter.editor;
        for edge in editor.incoming_edges(block) {
            self.worklist.push(Item::Inst(edge.terminator));
            if editor.passes_operands(edge) {
                let passed = editor.edge_arguments(edge).get(self.positions[argument.index()]);
                self.worklist.extend(passed.map(|operand| Item::Value(operand.value)));
            }
        }
        if is_guaranteed && self.borrowing_blocks.insert(block) {
            self.worklist.extend(self.waiting_reborrows.remove(&block).into_iter().flatten().map(Item::Value));
        }
        // Without a `borrowed ... from`, any other argument may enclose it.
        if is_guaranteed && self.rewriter.borrowed_from(argument).is_none() {
            self.worklist.extend(editor[block].args.iter().copied().map(Item::Value));
        }
    }

    /// If a live value ends at `user`, then either that is live or the value must be ended in its place.
    fn keep_end(&mut self, value: Value, user: InstId, index: usize) {
        let (rewriter, inst) = (self.rewriter, &self.body[user]);
        let phi = receiver(self.body, user, index);
        let kind = rewriter.use_kind(user, index);
        let may_end = matches!(kind, UseKind::Consume | UseKind::Unknown | UseKind::Reborrow);
        if !may_end || rewriter.ownership(value) == Some(Ownership::None) {
            return;
        }
        let can_end_here = match kind {
            UseKind::Reborrow => self.can_end_borrow_before(value, inst),
            UseKind::Consume => self.can_destroy_before(value, user),
            _ => false,
        };
        if !can_end_here {
            self.worklist.push(phi.map_or(Item::Inst(user), Item::Value));
            return;
        }
        let is_borrow = kind == UseKind::Reborrow;
        if is_borrow
            && let Some(phi) = phi
            && let Some(target) = inst.first_target()
        {
            self.waiting_reborrows.entry(target.block).or_default().push(phi);
        }
        self.live.open_ends.push(OpenEnd { user, value, is_borrow, phi });
        self.worklist.push(Item::Block(self.body.block_of(user)));
    }

    fn can_end_borrow_before(&self, borrow: Value, jump: &Inst) -> bool {
        let rewriter = self.rewriter;
        // Scopes end in the reverse order of their instructions, which says nothing about two phis.
        let is_unordered = |&operand: &Value| {
            rewriter.ownership(operand) == Some(Ownership::Guaranteed)
                && rewriter.defined_by(operand, Opcode::BeginBorrow).is_none()
        };
        jump.operands.len() <= MAX_OPERANDS
            && jump.values().filter(is_unordered).count() <= 1
            && rewriter.defined_by(borrow, Opcode::LoadBorrow).is_none()
            && jump.first_target().is_some_and(|target| !self.borrowing_blocks.contains(&target.block))
    }

    fn can_destroy_before(&self, value: Value, consumer: InstId) -> bool {
        let rewriter = self.rewriter;
        rewriter.ownership(value) == Some(Ownership::Owned)
            && rewriter.ty(value).is_some_and(|ty| rewriter.types.is_copyable(ty) == Some(true))
            && (self.is_soon_destroyed(consumer) || !rewriter.may_be_lexical(value))
    }

    /// Whether the owned results of an instruction are all destroyed before the next deinit barrier.
    fn is_soon_destroyed(&self, id: InstId) -> bool {
        let (body, rewriter) = (self.body, self.rewriter);
        let following = std::iter::successors(body.next_inst(id), |&inst| body.next_inst(inst));
        let soon = following.take(MAX_DISTANCE).map(|it| &body[it]).take_while(|it| !rewriter.is_deinit_barrier(it));
        let destroys = |inst: &Inst, value| inst.op == Opcode::DestroyValue && inst.operand(0) == Some(value);
        let mut owned = body.results(id).filter(|&result| rewriter.ownership(result) != Some(Ownership::None));
        !body[id].is(Traits::TERMINATOR) && owned.all(|result| soon.clone().any(|inst| destroys(inst, result)))
    }
}

/// Whether it does no more than end what its operand began.
fn only_ends(op: Opcode) -> bool {
    use Opcode::*;
    matches!(op, DestroyValue | EndBorrow | EndAccess | DeallocStack | ExtendLifetime)
}
