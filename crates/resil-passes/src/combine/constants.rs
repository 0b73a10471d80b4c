//! Replaces the load of a lazy global constant by its value, if that is all that its initializer makes.
//!
//! ```text
//! %token = builtin "once"(%flag, %initializer)
//! %address = global_addr @limit depends_on %token      =>     %literal = integer_literal $Builtin.Int64, 8
//! %limit = load %address                                      %limit = struct $Int (%literal)
//! ```
//!
//! Code that needs the address still has its own `once`.

use resil_ir::{Body, BuiltinOp, InstId, Opcode, Place, Symbol, Value};
use smallvec::SmallVec;

use crate::Program;
use crate::aggregate::Part;
use crate::clone::Cloner;
use crate::rewriter::Rewriter;

/// A larger value is cheaper to load than to build.
const MAX_INSTS: usize = 32;

impl Rewriter<'_, '_> {
    pub(super) fn fold_lazy_constant(&mut self, load: InstId, program: &dyn Program) -> Option<()> {
        let (mut address, mut path) = (self.editor[load].only_operand()?, SmallVec::<[Part; 4]>::new());
        while path.len() < MAX_INSTS
            && let Some(part) = Part::addressed_by(self.editor.definition(address)?)
        {
            path.insert(0, part);
            address = self.editor.definition(address)?.operand(0)?;
        }
        let global = self.defined_by(address, Opcode::GlobalAddr)?;
        let (name, token) = (global.symbol()?, global.only_operand()?);
        let once = self.editor.defining_inst(token)?;
        let call = self.editor[once].as_builtin().filter(|call| call.builtin().op() == BuiltinOp::Once)?;
        let initializer = self.editor.definition(call.arguments().get(1)?)?.as_function_ref()?.name();
        if self.header.is_serialized() || !self.is_trivial(address)? || !program.is_constant_global(name) {
            return None;
        }
        let initializer = program.function(initializer)?.function;
        let body = initializer.body.as_ref().filter(|_| !initializer.has_errors)?;
        let (insts, value) = constant_stored_by(body, name)?;

        let (mut cloner, place) = (Cloner::new(body, &[], &mut self.editor), Place::Before(load));
        for inst in insts {
            cloner.inst(inst, place, &mut self.editor);
        }
        let whole = cloner.value(value, &mut self.editor);
        let loaded = self.project(place, whole, &path);
        self.editor.replace_uses(self.editor.result(load)?, loaded);
        self.remove_with_operands(load);
        if !self.editor.is_used(token) {
            self.remove_with_operands(once);
        }
        Some(())
    }
}

/// The instructions that build the value which a function stores to `global`, and that value, if it does nothing else.
fn constant_stored_by(body: &Body, global: Symbol) -> Option<(Vec<InstId>, Value)> {
    use Opcode::*;
    if body.blocks().len() > 1 || body.insts().nth(MAX_INSTS).is_some() {
        return None;
    }
    let (mut insts, mut stored) = (Vec::new(), None);
    for id in body.insts() {
        let inst = &body[id];
        let is_built = |value| body.defining_inst(value).is_some_and(|it| insts.contains(&it));
        match inst.op {
            IntegerLiteral | FloatLiteral | Struct | Tuple | Enum if inst.values().all(is_built) => insts.push(id),
            AllocGlobal | GlobalAddr if inst.symbol() == Some(global) => {}
            Store if is_built(inst.operand(0)?) && body.definition(inst.operand(1)?)?.op == GlobalAddr => {
                stored = inst.operand(0);
            }
            DebugValue | Return => {}
            _ => return None,
        }
    }
    Some((insts, stored?))
}
