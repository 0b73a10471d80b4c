//! Turns a body in ownership SSA into one with explicit retains and releases.
//!
//! ```text
//! %v = load [copy] %a                %v = load %a
//! %b = begin_borrow %v               retain_value %v
//! apply %f(%b)                =>     apply %f(%v)
//! end_borrow %b
//! destroy_value %v                   release_value %v
//! ```
//!
//! A closure on the stack then has no count. `dealloc_stack` ends it, where its own lifetime ended.

use resil_analysis::ownership::UseKind;
use resil_ir::tables::Stage;
use resil_ir::{
    AttrKind, BlockId, Body, Editor, Function, Header, Imm, Inst, InstId, List, LoadQualifier, Opcode, Place,
    StoreQualifier, Traits, TypeAttrKind, Value, ValueDef,
};
use resil_types::Types;

use crate::aggregate::{Part, UNKNOWN_LAYOUT, field_named};
use crate::import::is_from_import;
use crate::local::{has_known_control_flow, is_kept_unoptimized, put_definitions_first};
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassContext, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "ownership-model-eliminator",
    activity: "lower_ownership",
    needs: Needs::Nothing,
    adds_functions: false,
    run,
};

const UNSUPPORTED: Declined = "declined: an instruction has no form without ownership";

fn run(context: &mut PassContext<'_, '_>) {
    let header = context.function.header;
    if !header.is_ossa() || is_kept_unoptimized(&header) || is_from_import(&header, context.program) {
        return;
    }
    if context.program.stage() != Some(Stage::Canonical) {
        return context.count("declined: the compiler has yet to check the function");
    }
    if header.is_serialized() {
        return context.count("declined: other modules expect the function in OSSA");
    }
    match lower_ownership(header, context.body.clone(), context.types) {
        Ok(body) => {
            let header = Header { attrs: header.attrs.without(|kind| kind == AttrKind::Ossa), ..header };
            context.replace_function(Function { header, body: Some(body), has_errors: false });
            context.count("functions lowered");
        }
        Err(reason) => context.count(reason),
    }
}

pub(crate) fn lower_ownership(header: Header, body: Body, types: &Types<'_>) -> Result<Body, Declined> {
    if !has_known_control_flow(&body) {
        return Err("declined: the control flow is unknown");
    }
    let mut rewriter = Rewriter::new(header, Editor::owning(body), types);
    rewriter.editor.remove_unreachable_blocks();
    let insts: Vec<InstId> = rewriter.editor.insts().collect();
    // These first, while ownership can still be asked about.
    let closures: Vec<InstId> = insts.iter().copied().filter(|&it| rewriter.editor[it].is_stack_closure()).collect();
    for &closure in &closures {
        rewriter.free_stack_closure(closure)?;
    }
    rewriter.is_ossa = false;
    for inst in insts {
        rewriter.lower(inst)?;
    }
    if !closures.is_empty() {
        if rewriter.has_unusual_allocation() {
            return Err(UNSUPPORTED);
        }
        rewriter.restore_stack_order();
    }
    let mut body = rewriter.finish().function.and_then(|function| function.body).ok_or(UNSUPPORTED)?;
    for value in (0..body.value_count()).map(Value::from_index) {
        if let ValueDef::Argument { attrs, .. } = &mut body[value] {
            *attrs = List::EMPTY;
        }
    }
    put_definitions_first(&mut body);
    Ok(body.compacted())
}

impl Rewriter<'_, '_> {
    fn free_stack_closure(&mut self, inst: InstId) -> Result<(), Declined> {
        let closure = self.editor.result(inst).ok_or(UNSUPPORTED)?;
        let mut owners = vec![closure];
        while let Some(owner) = owners.pop() {
            let ends = self.editor.uses(owner).filter(|&(user, index)| self.use_kind(user, index).ends_lifetime());
            for (user, index) in ends.collect::<Vec<_>>() {
                let op = self.editor[user].op;
                if op == Opcode::DestroyValue {
                    self.editor.at(Place::After(user)).dealloc_stack(closure);
                } else if self.use_kind(user, index) == UseKind::Consume && (op.keeps_callee() || op == Opcode::Enum) {
                    owners.extend(self.editor.result(user));
                } else {
                    return Err("declined: the end of a closure on the stack is not known");
                }
            }
        }
        Ok(())
    }

    /// Whether copies and destroys of the value do nothing once ownership is lowered.
    pub(crate) fn has_no_count(&self, value: Value) -> bool {
        let Some(ty) = self.ty(value) else { return false };
        let function = ty.optional_payload().unwrap_or(ty).as_function();
        let is_on_stack = function
            .is_some_and(|it| it.attrs.has(TypeAttrKind::NoEscape) && !it.attrs.has(TypeAttrKind::OtherConvention));
        is_on_stack || self.types.is_trivial(ty) == Some(true)
    }

    fn retain(&mut self, place: Place, value: Value) {
        if !self.has_no_count(value) {
            self.editor.at(place).retain_value(value);
        }
    }

    fn lower(&mut self, id: InstId) -> Result<(), Declined> {
        use Opcode::*;
        let (inst, before) = (&self.editor[id], Place::Before(id));
        let operand = inst.operand(0).ok_or(UNSUPPORTED);
        match inst.op {
            EndBorrow | EndLifetime | ExtendLifetime => self.editor.remove(id),
            BeginBorrow | MoveValue | Borrowed | UncheckedOwnershipConversion => self.editor.replace(id, operand?),
            CopyValue | ExplicitCopyValue => {
                self.retain(before, operand?);
                self.editor.replace(id, operand?);
            }
            DestroyValue if inst.has(AttrKind::DeadEnd) || self.has_no_count(operand?) => self.editor.remove(id),
            DestroyValue | UnmanagedReleaseValue => self.change_operation(id, Inst::release_value(operand?)),
            UnmanagedRetainValue => self.change_operation(id, Inst::retain_value(operand?)),
            Load | LoadBorrow => {
                if inst.has(AttrKind::Copy) {
                    self.retain(Place::After(id), self.editor.result(id).ok_or(UNSUPPORTED)?);
                }
                self.change_operation(id, Inst::load(operand?, LoadQualifier::Unqualified));
            }
            ExplicitCopyAddr => self.editor.rewrite(id, Inst { op: CopyAddr, ..inst.clone() }),
            Store | StoreBorrow => self.lower_store(id).ok_or(UNSUPPORTED)?,
            DestructureStruct | DestructureTuple => self.lower_destructure(id, operand?).ok_or(UNKNOWN_LAYOUT)?,
            UncheckedValueCast => {
                let ty = inst.last_type().ok_or(UNSUPPORTED)?;
                self.change_operation(id, Inst::convert(UncheckedBitwiseCast, operand?, ty));
            }
            SwitchEnum | CheckedCastBr => {
                self.drop_forwarding(id);
                self.lower_failure_argument(id, operand?)?;
            }
            DropDeinit | UnmanagedAutoreleaseValue | UncheckedOwnership | Unknown => return Err(UNSUPPORTED),
            MarkUnresolvedNonCopyableValue | CopyableToMoveOnlyWrapper | MoveOnlyWrapperToCopyable => {
                return Err(UNSUPPORTED);
            }
            _ if inst.is(Traits::OSSA_ONLY | Traits::RAW_ONLY) => return Err(UNSUPPORTED),
            _ => self.drop_forwarding(id),
        }
        Ok(())
    }

    fn drop_forwarding(&mut self, id: InstId) {
        if self.editor[id].forwarding().is_some() {
            let imms = self.editor[id].imms.into_iter().filter(|imm| !matches!(imm, Imm::Forwarding(_))).collect();
            self.editor.body_mut()[id].imms = imms;
        }
    }

    fn lower_store(&mut self, id: InstId) -> Option<()> {
        let inst = &self.editor[id];
        let (source, destination, assigns) = (inst.operand(0)?, inst.operand(1)?, inst.has(AttrKind::Assign));
        let mut builder = self.editor.at(Place::Before(id));
        let old = assigns.then(|| builder.load(destination, LoadQualifier::Unqualified));
        builder.store(source, destination, StoreQualifier::Unqualified);
        if let Some(old) = old {
            builder.release_value(old);
        }
        self.editor.replace(id, destination);
        Some(())
    }

    fn lower_destructure(&mut self, id: InstId, whole: Value) -> Option<()> {
        let results = self.editor.results(id);
        let parts: Vec<Part> = if self.editor[id].op == Opcode::DestructureTuple {
            (0..results.len()).map(Part::Element).collect()
        } else {
            let ty = self.ty(whole)?;
            let fields = self.types.declaration(ty)?.fields();
            fields.map(|field| field_named(ty, field.name).map(Part::Field)).collect::<Option<_>>()?
        };
        if parts.len() != results.len() {
            return None;
        }
        for (result, part) in results.zip(parts) {
            if self.editor.is_used(result) {
                let extracted = self.editor.insert_value(Place::Before(id), part.extract(whole));
                self.editor.replace_uses(result, extracted);
            }
        }
        self.editor.remove(id);
        Some(())
    }

    /// Only in OSSA do the default of a switch, and the failure of a cast, get the operand back.
    fn lower_failure_argument(&mut self, id: InstId, subject: Value) -> Result<(), Declined> {
        let inst = &self.editor[id];
        let block = match inst.as_switch_enum() {
            Some(switch) => switch.default(),
            None => inst.as_checked_cast_branch().map(|cast| cast.failure()),
        };
        let Some((block, &argument)) = block.and_then(|it| Some((it, self.editor[it].args.first()?))) else {
            return Ok(());
        };
        self.editor.single_incoming_edge(block).ok_or(UNSUPPORTED)?;
        let ty = self.ty(subject).ok_or(UNKNOWN_LAYOUT)?;
        let value = if inst.op == Opcode::CheckedCastBr || self.ty(argument) == Some(ty) {
            subject
        } else {
            self.only_unlisted_payload(id, subject, block).ok_or(UNKNOWN_LAYOUT)?
        };
        self.editor.replace_uses(argument, value);
        self.editor.remove_argument(argument);
        Ok(())
    }

    /// A default that stands for one case takes that case's payload.
    fn only_unlisted_payload(&mut self, switch: InstId, subject: Value, default: BlockId) -> Option<Value> {
        let ty = self.ty(subject)?;
        let is_listed = |name| self.editor[switch].members().any(|case| case.name() == name);
        let case = self.types.declaration(ty)?.cases.iter().find(|case| !is_listed(case.name))?;
        let case = resil_ir::Member::new(&format!("{}.{}!enumelt", ty.path()?, case.name));
        Some(self.editor.at(Place::Start(default)).unchecked_enum_data(subject, case))
    }
}
