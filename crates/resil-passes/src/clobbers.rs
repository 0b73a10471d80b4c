//! Which instructions may change or read a place in memory, by the alias analysis and the callees' effects.

use resil_analysis::alias::{AccessPath, Base};
use resil_analysis::ownership::parameter;
use resil_analysis::{AliasAnalysis, Effects, Summary};
use resil_ir::{AttrKind, BuiltinEffects, Convention, Inst, InstId, Opcode, Traits, Value, view};

use crate::rewriter::Rewriter;
use crate::{PassContext, Program};

#[derive(Clone)]
pub(crate) struct Location {
    pub(crate) path: AccessPath,
    /// Whether code that is not given its address leaves it as it is.
    pub(crate) is_stable: bool,
}

pub(crate) struct Clobbers<'a> {
    pub(crate) aliases: &'a AliasAnalysis,
    program: &'a dyn Program,
}

impl<'a> Clobbers<'a> {
    pub(crate) fn new(context: &PassContext<'a, '_>) -> Self {
        Clobbers { aliases: context.flow.aliases(), program: context.program }
    }

    pub(crate) fn location(&self, rewriter: &Rewriter<'_, '_>, address: Value) -> Location {
        let path = self.aliases.path(address);
        let is_stable = self.aliases.is_private(path.base) || is_constant(rewriter, address, path.base);
        Location { path, is_stable }
    }

    fn overlaps(&self, address: Option<Value>, location: &Location) -> bool {
        address.is_none_or(|address| self.aliases.may_overlap(&self.aliases.path(address), &location.path))
    }

    /// Whether `id` may write, move or free what is at `location`.
    pub(crate) fn may_write(&self, rewriter: &Rewriter<'_, '_>, id: InstId, location: &Location) -> bool {
        use Opcode::*;
        let inst = &rewriter.editor[id];
        let (source, destination) = (view::Store::SOURCE, view::Store::DESTINATION);
        let touches = |index| self.overlaps(inst.operand(index), location);
        // A release may run any `deinit`.
        let releases =
            |index| !location.is_stable && inst.operand(index).and_then(|it| rewriter.is_trivial(it)) != Some(true);
        match inst.op {
            Load => inst.has(AttrKind::Take) && touches(0),
            Store | StoreBorrow => touches(destination) || (inst.has(AttrKind::Assign) && releases(destination)),
            CopyAddr | ExplicitCopyAddr => {
                let assigns = inst.as_copy_addr().is_none_or(|copy| !copy.initializes());
                touches(destination)
                    || (inst.has(AttrKind::Take) && touches(source))
                    || (assigns && releases(destination))
            }
            DestroyAddr => touches(0) || releases(0),
            DestroyValue | ReleaseValue | StrongRelease => releases(0),
            InjectEnumAddr | InitExistentialAddr => touches(0),
            UncheckedTakeEnumDataAddr => {
                let ty = inst.operand(0).and_then(|address| rewriter.ty(address));
                touches(0) && ty.is_none_or(|ty| ty.object().optional_payload().is_none())
            }
            DeallocStack => matches!(location.path.base, Base::Stack(_)) && touches(0),
            EndBorrow => inst.operand(0).is_some_and(|it| rewriter.defined_by(it, StoreBorrow).is_some()) && touches(0),
            BeginCowMutation | EndLifetime => false,
            BuiltinCall if inst.as_builtin().is_some_and(|it| it.builtin().op().effects() != BuiltinEffects::Other) => {
                false
            }
            Apply | TryApply | BeginApply => {
                let is_passed_to_change = |index: usize| {
                    let convention = parameter(&rewriter.editor, id, index).map(|it| it.convention());
                    convention.is_none_or(|it| it.is_indirect() && it != Convention::InGuaranteed) && touches(index)
                };
                if (1..inst.operands.len()).any(is_passed_to_change) {
                    return true;
                }
                !location.is_stable && self.effects(rewriter, inst).intersects(Effects::WRITES | Effects::RELEASES)
            }
            _ if inst.is(Traits::WRITES | Traits::RELEASES | Traits::CALLS) || inst.op == BuiltinCall => {
                !location.is_stable || self.is_given(rewriter, inst, location)
            }
            PartialApply => self.is_given(rewriter, inst, location),
            _ => false,
        }
    }

    /// Whether `inst` may need `location` to hold its value. Any call counts.
    pub(crate) fn may_need(&self, rewriter: &Rewriter<'_, '_>, inst: &Inst, location: &Location) -> bool {
        let only_names = inst.address_base().is_some() && !inst.is(Traits::READS) || inst.op == Opcode::EndAccess;
        let is_opaque = rewriter.is_deinit_barrier(inst) || inst.is(Traits::RELEASES);
        let may_reach_it = is_opaque && !self.aliases.is_private(location.path.base);
        inst.is(Traits::CALLS) || may_reach_it || (!only_names && self.is_given(rewriter, inst, location))
    }

    /// Whether an operand may be an address in `location`.
    fn is_given(&self, rewriter: &Rewriter<'_, '_>, inst: &Inst, location: &Location) -> bool {
        inst.values().any(|it| self.overlaps(Some(it), location) && rewriter.ty(it).is_none_or(|ty| ty.is_address()))
    }

    /// What a call may do to memory that it is not passed.
    fn effects(&self, rewriter: &Rewriter<'_, '_>, call: &Inst) -> Effects {
        let callee = call.operand(0).and_then(|callee| rewriter.editor.definition(callee)?.as_function_ref());
        match callee.and_then(|callee| self.program.header(callee.name())) {
            Some(header) => Summary::stated(&header).global,
            None => Effects::all(),
        }
    }
}

/// Whether the memory keeps the value that it is first given, for as long as `address` is valid.
fn is_constant(rewriter: &Rewriter<'_, '_>, address: Value, base: Base) -> bool {
    match base {
        Base::ExclusiveArgument(argument) => {
            let position = rewriter.editor.position(argument);
            let parameter = position.and_then(|it| rewriter.header.function_type()?.arguments().nth(it));
            parameter.is_some_and(|it| it.convention() == Convention::InGuaranteed)
        }
        Base::Property(..) | Base::Tail(_) => {
            let Some(projection) = rewriter.editor.definition(rewriter.address_root(address)) else { return false };
            let property = projection
                .as_ref_element_addr()
                .and_then(|element| rewriter.types.property(rewriter.ty(element.object())?, element.field()));
            projection.has(AttrKind::Immutable) || property.is_some_and(|(_, property)| !property.is_mutable)
        }
        _ => false,
    }
}
