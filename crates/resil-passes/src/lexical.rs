//! Lexical lifetimes: those of Swift's variables and parameters, which must not end above a deinit barrier.

use resil_ir::opcode::{Derivation, Use};
use resil_ir::{AttrKind, Inst, Opcode, Ownership, Traits, TypeAttrKind, Value, ValueDef};
use smallvec::{SmallVec, smallvec};

use crate::rewriter::Rewriter;

/// A value that is forwarded from more than this many is taken to be lexical.
const MAX_SOURCES: usize = 32;

impl Rewriter<'_, '_> {
    /// Whether the definition of `value` itself begins a lexical lifetime.
    pub(crate) fn is_lexical(&self, value: Value) -> bool {
        match self.editor[value] {
            ValueDef::Argument { attrs, .. } => self.is_parameter(value) && !attrs.has(TypeAttrKind::EagerMove),
            ValueDef::Result(inst) => self.editor[inst].has(AttrKind::Lexical),
            ValueDef::Undef(_) | ValueDef::Missing => false,
        }
    }

    /// Whether an owned value may carry on a lexical lifetime: its own, or one that was forwarded to it.
    pub(crate) fn may_be_lexical(&self, value: Value) -> bool {
        let editor = &self.editor;
        let mut sources: SmallVec<[Value; 8]> = smallvec![value];
        for next in 0..MAX_SOURCES {
            let Some(&value) = sources.get(next) else { return false };
            if self.is_lexical(value) {
                return true;
            }
            let mut forwarded: SmallVec<[Value; 4]> = SmallVec::new();
            match editor[value] {
                ValueDef::Result(inst) if editor[inst].op == Opcode::Load && editor[inst].has(AttrKind::Take) => {
                    let slot =
                        editor[inst].operand(0).and_then(|address| editor.definition(self.address_root(address)));
                    if slot.is_none_or(|slot| slot.op != Opcode::AllocStack || slot.has(AttrKind::Lexical)) {
                        return true;
                    }
                }
                ValueDef::Result(inst) => forwarded.extend(forwarded_operands(&editor[inst]).take(MAX_SOURCES)),
                ValueDef::Argument { block, .. } => {
                    let position = editor.position(value).unwrap_or(0);
                    for edge in editor.incoming_edges(block).take(MAX_SOURCES) {
                        if editor.passes_operands(edge) {
                            forwarded.extend(editor.edge_arguments(edge).get(position).map(|operand| operand.value));
                        } else {
                            forwarded.extend(forwarded_operands(&editor[edge.terminator]));
                        }
                    }
                }
                ValueDef::Undef(_) | ValueDef::Missing => {}
            }
            if forwarded.len() >= MAX_SOURCES {
                return true;
            }
            for source in forwarded {
                if self.ownership(source) != Some(Ownership::None) && !sources.contains(&source) {
                    sources.push(source);
                }
            }
        }
        true
    }

    /// Whether the instruction could notice that an object is gone: through a weak reference, through a pointer into
    /// it, or by synchronizing with its `deinit`.
    pub(crate) fn is_deinit_barrier(&self, inst: &Inst) -> bool {
        use Opcode::*;
        match inst.op {
            BuiltinCall => !self.only_computes(inst),
            DestroyValue | EndLifetime => false,
            Load | LoadBorrow | Store | StoreBorrow | CopyAddr | DestroyAddr | InjectEnumAddr | SwitchEnumAddr => {
                inst.values().any(|operand| self.may_be_through_pointer(operand))
            }
            _ => inst.is(Traits::CALLS | Traits::READS | Traits::WRITES | Traits::RELEASES),
        }
    }

    fn may_be_through_pointer(&self, operand: Value) -> bool {
        if self.ty(operand).is_some_and(|ty| !ty.is_address()) {
            return false;
        }
        let root = self.address_root(operand);
        let is_known = |op| matches!(op, Opcode::AllocStack | Opcode::RefElementAddr | Opcode::ProjectBox);
        !self.is_parameter(root) && !self.editor.definition(root).is_some_and(|inst| is_known(inst.op))
    }
}

/// The operands whose lifetimes the results carry on.
fn forwarded_operands(inst: &Inst) -> impl Iterator<Item = Value> + '_ {
    let is_forwarded = |index: usize| match inst.op.operand_use(index) {
        Use::Forward => true,
        Use::Consume => matches!(inst.op.info().derivation, Derivation::Copy | Derivation::Marker),
        _ => false,
    };
    inst.values().enumerate().filter(move |&(index, _)| is_forwarded(index)).map(|(_, value)| value)
}
