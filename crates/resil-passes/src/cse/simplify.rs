//! Instructions whose result is a value that already exists, by what the walk knows of blocks and parameters.
//!
//! ```text
//!   switch_enum %0, case #E.a!enumelt: bb1          switch_enum %0, case #E.a!enumelt: bb1
//! bb1(%payload):                               =>   bb1(%payload):
//!   %2 = enum $E, #E.a!enumelt, %payload              return %0
//!   return %2
//! ```

use resil_ir::decl::DeclKind;
use resil_ir::view::Enum;
use resil_ir::{BlockId, Body, Inst, InstId, Member, Opcode, Ty, TyKind, Value, ValueDef};
use rustc_hash::FxHashMap;

use super::Cse;
use crate::simplify::is_same_case;

impl Cse<'_, '_> {
    pub(super) fn simplified(&self, id: InstId) -> Option<Value> {
        let inst = &self.rewriter.editor[id];
        match inst.op {
            Opcode::Enum => {
                self.rewrapped(id, inst.as_enum()?).filter(|&whole| self.rewriter.has_result_type(id, whole))
            }
            Opcode::Metatype => self.metatype_parameter(inst.as_metatype()?.ty()),
            _ => self.rewriter.simplified(id),
        }
    }

    /// The enum that is known to have the case and payload that `built` has.
    fn rewrapped(&self, id: InstId, built: Enum<'_>) -> Option<Value> {
        let body = &self.rewriter.editor;
        let (subject, case) = match built.payload().map(|payload| body[payload]) {
            Some(ValueDef::Result(data)) => {
                let data = body[data].as_unchecked_enum_data()?;
                (data.subject(), data.case())
            }
            Some(ValueDef::Argument { block, .. }) => self.switched_case(block)?,
            Some(ValueDef::Undef(_) | ValueDef::Missing) => return None,
            None => self.switched_case(body.block_of(id))?,
        };
        is_same_case(case, built.case()).then_some(subject)
    }

    /// The enum and its case, if only that case of a `switch_enum` leads to `block`.
    fn switched_case(&self, block: BlockId) -> Option<(Value, Member)> {
        let body = &self.rewriter.editor;
        let &[predecessor] = self.cfg.predecessors(block) else { return None };
        let case = self.cases.get_or_init(|| cases_by_block(body))[block.index()]?;
        Some((body[body.last_inst(predecessor)?].only_operand()?, case))
    }

    /// A struct's or enum's metatype has one value, so a parameter of that type is as good as a new one.
    fn metatype_parameter(&self, ty: Ty) -> Option<Value> {
        let parameter = *self.parameters.get_or_init(|| parameters_by_type(&self.rewriter.editor)).get(&ty)?;
        let TyKind::Metatype { instance, .. } = *self.rewriter.ty(parameter)?.kind() else { return None };
        let is_value_type = |kind| matches!(kind, DeclKind::Struct | DeclKind::Enum);
        (instance.as_tuple().is_some() || is_value_type(self.rewriter.types.declaration(instance)?.kind))
            .then_some(parameter)
    }
}

/// The first parameter of each type.
fn parameters_by_type(body: &Body) -> FxHashMap<Ty, Value> {
    let mut parameters = FxHashMap::default();
    for &parameter in &body[body.entry()].args {
        if let ValueDef::Argument { ty, .. } = body[parameter] {
            parameters.entry(ty).or_insert(parameter);
        }
    }
    parameters
}

fn cases_by_block(body: &Body) -> Vec<Option<Member>> {
    let mut cases = vec![None; body.block_count()];
    let terminators = body.blocks().filter_map(|block| body.last_inst(block)).map(|last| &body[last]);
    for switch in terminators.filter(|last| last.op == Opcode::SwitchEnum).filter_map(Inst::as_switch_enum) {
        for (case, block) in switch.cases() {
            cases[block.index()] = Some(case);
        }
    }
    cases
}
