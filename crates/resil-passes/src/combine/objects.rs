//! Without OSSA, keeps the properties of an object in stack slots, if they are trivial and the object is only looked into.
//!
//! ```text
//! %c = alloc_ref $Counter
//! %count = ref_element_addr %c, #Counter.count      =>     %count = alloc_stack $Int
//! release_value %c
//! ```
//!
//! The `deinit` must do nothing. The slots last as long as the function, as those of an [array](super::array_literals) do.

use resil_ir::ty::Contents;
use resil_ir::{InstId, Member, Opcode, Symbol, Ty, Value};
use rustc_hash::FxHashMap;

use crate::Program;
use crate::aggregate::field_named;
use crate::rewriter::Rewriter;

/// How many calls a `deinit` may make on its way up the superclasses.
const MAX_CALLS: usize = 8;

impl Rewriter<'_, '_> {
    pub(super) fn keep_object_on_stack(&mut self, allocation: InstId, program: &dyn Program) -> Option<()> {
        let (inst, object) = (&self.editor[allocation], self.editor.result(allocation)?);
        if self.is_ossa || inst.first_attr().is_some() {
            return None;
        }
        let (class, users) = (self.ty(object)?, self.users_of_object(object)?);
        if class.contains(Contents::LOCAL_ARCHETYPE) || !self.has_room_for(self.trivial_properties(class)?) {
            return None;
        }
        let decl = self.types.declaration(class)?;
        let entries = program.visible_entries(Member::new(&format!("{}.deinit!deallocator", decl.path)));
        if !only_frees(entries.of(decl, self.types).next()?.function, program)? {
            return None;
        }
        let mut projections = Vec::new();
        for &user in users.iter().filter(|&&user| self.editor[user].op == Opcode::RefElementAddr) {
            let (owner, property) = self.types.property(class, self.editor[user].member()?)?;
            projections.push((user, (owner, property.name), self.ty(self.editor.result(user)?)?.object()));
        }
        // The storage of a lazy or wrapped property is not always declared, but the initializer names it.
        if projections.iter().any(|&(.., ty)| self.types.is_trivial(ty) != Some(true)) {
            return None;
        }
        let mut slots = FxHashMap::default();
        for (projection, property, ty) in projections {
            let slot = *slots.entry(property).or_insert_with(|| self.slot_for_whole_function(ty));
            self.editor.replace(projection, slot);
        }
        for user in users.into_iter().rev() {
            if self.editor.is_attached(user) {
                self.editor.remove(user);
            }
        }
        self.editor.remove(allocation);
        Some(())
    }

    /// All that uses the object, each after what it uses. `None` if the object may escape.
    fn users_of_object(&self, object: Value) -> Option<Vec<InstId>> {
        use Opcode::*;
        let (mut users, mut pending) = (Vec::new(), vec![object]);
        while let Some(value) = pending.pop() {
            for user in self.editor.users(value) {
                match self.editor[user].op {
                    Upcast | UncheckedRefCast | EndInitLetRef => pending.extend(self.editor.result(user)),
                    RefElementAddr | RetainValue | StrongRetain | ReleaseValue | StrongRelease | FixLifetime => {}
                    DebugValue => {}
                    _ => return None,
                }
                users.push(user);
            }
        }
        Some(users)
    }

    /// The types of a class's stored properties, inherited ones too, if all are trivial.
    fn trivial_properties(&self, class: Ty) -> Option<Vec<Ty>> {
        let mut properties = Vec::new();
        for owner in self.types.ancestors(class) {
            let decl = self.types.declaration(owner)?;
            for field in decl.fields() {
                let ty = self.types.field(owner, field_named(owner, field.name)?)?;
                if !self.types.is_trivial(ty)? {
                    return None;
                }
                properties.push(ty);
            }
        }
        Some(properties)
    }
}

/// Whether a deallocator does no more than destroy the properties and free the memory.
fn only_frees(deallocator: Symbol, program: &dyn Program) -> Option<bool> {
    use Opcode::*;
    let (mut pending, mut calls) = (vec![deallocator], 0);
    while let Some(name) = pending.pop() {
        let function = program.function(name)?.function;
        let body = function.body.as_ref().filter(|_| !function.has_errors)?;
        for inst in body.insts().map(|inst| &body[inst]) {
            match inst.op {
                FunctionRef if calls < MAX_CALLS => {
                    calls += 1;
                    pending.push(inst.symbol()?);
                }
                Apply if body.definition(inst.operand(0)?)?.op == FunctionRef => {}
                RefElementAddr | BeginAccess | DestroyAddr | EndAccess | DeallocRef => {}
                Upcast | UncheckedRefCast | UncheckedOwnershipConversion | BeginBorrow | EndBorrow | EndLifetime => {}
                DebugValue | Tuple | Return => {}
                _ => return Some(false),
            }
        }
    }
    Some(true)
}
