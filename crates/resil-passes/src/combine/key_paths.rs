//! Follows a key path that is written in view and names only stored properties of structs.
//!
//! ```text
//! %k = keypath $KeyPath<Point, Int>, (root $Point; stored_property #Point.x : $Int)
//! apply %swift_getAtKeyPath<Point, Int>(%result, %point, %k)     =>     %x = struct_element_addr %point, #Point.x
//!                                                                       copy_addr %x to [init] %result
//! ```

use resil_ir::ty::Contents;
use resil_ir::{AttrKind, Imm, Inst, InstId, Member, Opcode, Place, Value};

use crate::rewriter::Rewriter;

/// Malformed SIL can chain casts in a ring.
const MAX_CASTS: usize = 8;

impl Rewriter<'_, '_> {
    pub(super) fn follow_key_path(&mut self, id: InstId) -> Option<()> {
        let call = self.editor[id].as_call()?;
        let callee = self.editor.definition(call.callee())?.as_function_ref()?.name();
        if !callee.starts_with("swift_") {
            return None;
        }
        let (arguments, place) = (call.arguments().to_vec(), Place::Before(id));
        match (self.editor[id].op, callee.as_str(), &*arguments) {
            (Opcode::Apply, "swift_getAtKeyPath", &[result, root, path]) => {
                let field = self.project_key_path(place, root, path)?;
                self.initialize_from(place, field, result, false);
            }
            (Opcode::Apply, "swift_setAtWritableKeyPath", &[root, path, value]) => {
                let field = self.project_key_path(place, root, path)?;
                self.editor.at(place).copy_addr(value, field, &[AttrKind::Take]);
            }
            (Opcode::BeginApply, "swift_modifyAtWritableKeyPath" | "swift_readAtKeyPath", &[root, path]) => {
                let (yielded, ends) = (self.editor.results(id).next()?, self.coroutine_ends(id));
                if !ends.iter().all(|&end| matches!(self.editor[end].op, Opcode::EndApply | Opcode::AbortApply)) {
                    return None;
                }
                let field = self.project_key_path(place, root, path)?;
                self.editor.replace_uses(yielded, field);
                for end in ends {
                    self.replace_by_unit(end);
                }
                self.remove_with_operands(id);
                return Some(());
            }
            _ => return None,
        }
        self.replace_by_unit(id);
        Some(())
    }

    /// Removes an instruction whose result, if it has one, is `()`.
    fn replace_by_unit(&mut self, id: InstId) {
        if let Some(result) = self.editor.result(id).filter(|&result| self.editor.is_used(result)) {
            let unit = self.editor.at(Place::Before(id)).tuple(&[]);
            self.editor.replace_uses(result, unit);
        }
        self.remove_with_operands(id);
    }

    fn project_key_path(&mut self, place: Place, root: Value, path: Value) -> Option<Value> {
        let mut address = root;
        for field in self.stored_fields(root, path)? {
            address = self.editor.insert_value(place, Inst::struct_element_addr(address, field));
        }
        Some(address)
    }

    fn stored_fields(&self, root: Value, mut path: Value) -> Option<Vec<Member>> {
        for _ in 0..MAX_CASTS {
            match self.editor.definition(path)? {
                inst if inst.op == Opcode::Upcast || inst.op.is_copy() => path = inst.operand(0)?,
                _ => break,
            }
        }
        let pattern = self.defined_by(path, Opcode::KeyPath)?.key_path()?;
        let (mut ty, mut fields) = (self.ty(root)?.object(), Vec::new());
        for component in &pattern.get().components {
            let first = component.first()?;
            match (first.label.as_str(), first.subject) {
                ("root", _) => {}
                ("stored_property", Some(Imm::Member(field))) if self.is_value_type(ty) => {
                    ty = self.types.field(ty, field)?;
                    fields.push(field);
                }
                _ => return None,
            }
        }
        // The runtime changes the representation of functions, of metatypes, and of weak and unowned references.
        let is_plain =
            self.types.canonical_formal(ty).is_some_and(|formal| self.types.lower_opaquely(formal) == Some(ty));
        (is_plain && self.types.declaration(ty).is_some() && !ty.contains(Contents::FUNCTION)).then_some(fields)
    }

    /// Without OSSA, drops a key path that is only retained and released.
    pub(super) fn remove_dead_key_path(&mut self, id: InstId) -> Option<()> {
        if self.is_ossa || !self.editor[id].operands.is_empty() {
            return None;
        }
        let (mut dead, mut pending) = (vec![id], vec![self.editor.result(id)?]);
        while let Some(value) = pending.pop() {
            for user in self.editor.users(value) {
                use Opcode::*;
                match self.editor[user].op {
                    Upcast => pending.extend(self.editor.result(user)),
                    RetainValue | StrongRetain | ReleaseValue | StrongRelease | DebugValue => {}
                    _ => return None,
                }
                dead.push(user);
            }
        }
        for inst in dead.into_iter().rev() {
            self.editor.remove(inst);
        }
        Some(())
    }
}
