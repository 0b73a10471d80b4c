//! Keeps what the debugger is told about a variable true, when its value moves or goes.

use resil_ir::ty::Contents;
use resil_ir::{Body, Imm, Inst, InstId, Interned, Opcode, Place, Symbol, Ty, Value, Variable};
use rustc_hash::FxHashMap;

use crate::aggregate::Part;
use crate::rewriter::Rewriter;

/// Whether it is a `debug_value` of one value, with no code to compute the variable from that.
pub(crate) fn is_plain_debug_value(inst: &Inst) -> bool {
    inst.op == Opcode::DebugValue
        && inst.operands.len() == 1
        && inst.variable().is_none_or(|variable| variable.transform.is_empty())
}

/// `inst` with its variable narrowed to one part of `whole`, the type that it has described.
pub(crate) fn with_fragment(mut inst: Inst, whole: Ty, part: Part) -> Inst {
    let word = |text| Imm::Word(Symbol::new(text));
    let fragment = match part {
        Part::Element(index) => vec![word("op_tuple_fragment"), Imm::Type(whole), Imm::Int(index as i64)],
        Part::Field(member) | Part::Payload(member) => vec![word("op_fragment"), Imm::Member(member)],
    };
    inst.map_imms(|imm| match imm {
        Imm::Variable(variable) => {
            let expression = variable.expression.into_iter().chain(fragment.iter().copied()).collect();
            Imm::Variable(Interned::new(Variable { expression, ty: variable.ty.or(Some(whole)), ..*variable }))
        }
        other => other,
    });
    inst
}

/// Unoptimized, the compiler keeps the values of all variables with one name and scope in one slot, and crashes if their
/// types differ. That goes for the fragments of one variable too, and a file may have no scopes.
pub(crate) struct Namesakes {
    /// By inlined call and name. `None` if the types differ.
    types: FxHashMap<(u32, Option<Symbol>), Option<Ty>>,
}

impl Namesakes {
    pub(crate) fn new(rewriter: &Rewriter<'_, '_>) -> Namesakes {
        let editor = &rewriter.editor;
        let mut types = FxHashMap::default();
        for id in editor.insts() {
            let Some(variable) = editor[id].variable() else { continue };
            let Some(value) = editor.result(id).or(editor[id].operand(0)) else { continue };
            let is_in_slot = rewriter.defined_by(rewriter.address_root(value), Opcode::AllocStack).is_some();
            let ty = rewriter.ty(value).map(|ty| if is_in_slot { ty.object() } else { ty });
            let known = types.entry((frame(editor, id), variable.name)).or_insert(ty);
            if *known != ty {
                *known = None;
            }
        }
        Namesakes { types }
    }

    /// Whether `declaration` has a variable that can be described as a value.
    pub(crate) fn allow(&self, rewriter: &Rewriter<'_, '_>, declaration: InstId) -> bool {
        let Some(variable) = rewriter.editor[declaration].variable() else { return false };
        matches!(self.types.get(&(frame(&rewriter.editor, declaration), variable.name)), Some(Some(_)))
    }
}

fn frame(body: &Body, inst: InstId) -> u32 {
    body.origin(inst).map_or(0, |position| position.frame)
}

impl Rewriter<'_, '_> {
    /// Says that the variable which `declaration` has placed in memory is now `value`.
    pub(crate) fn describe_as_value(&mut self, place: Place, declaration: InstId, value: Value) {
        let Some(variable) = self.editor[declaration].variable() else { return };
        let expression = match variable.expression.split_first() {
            Some((Imm::Word(first), rest)) if *first == "op_deref" => rest.iter().copied().collect(),
            _ => variable.expression,
        };
        let variable = Imm::Variable(Interned::new(Variable { expression, ..*variable }));
        let description = self.editor.insert(place, Inst::new(Opcode::DebugValue, &[value], &[variable]));
        self.take_position(description, declaration);
    }

    /// Gives `inst` the `loc` and the scope of `model`.
    pub(crate) fn take_position(&mut self, inst: InstId, model: InstId) {
        let origin = self.editor.origin(model);
        self.editor.body_mut().set_origin(inst, origin);
    }

    /// Frees a `debug_value` of its operand. A `var` becomes unavailable there, lest it seem to keep an older value.
    pub(crate) fn forget_variable(&mut self, debug_value: InstId) {
        let inst = &self.editor[debug_value];
        let is_mutable = is_plain_debug_value(inst) && inst.variable().is_some_and(|it| it.mutable == Some(true));
        let ty = inst.operand(0).filter(|_| is_mutable).and_then(|value| self.ty(value));
        match ty {
            Some(ty) if !ty.is_address() && !ty.contains(Contents::LOCAL_ARCHETYPE) => {
                let undef = self.editor.undef(self.types.readable(ty));
                self.editor.set_operand(debug_value, 0, undef);
            }
            _ => self.editor.remove(debug_value),
        }
    }
}
