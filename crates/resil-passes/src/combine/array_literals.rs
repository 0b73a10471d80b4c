//! Without OSSA, keeps a short array of trivial elements in stack slots, if its storage is only looked into.
//!
//! ```text
//! %s = alloc_ref [tail_elems $Int * %two] $_ContiguousArrayStorage<Int>         %elements = alloc_stack $(Int, Int)
//! %first = ref_tail_addr %s, $Int                                         =>    %first = unchecked_addr_cast %elements
//! release_value %s
//! ```
//!
//! Such storage has no `deinit` to speak of. The slots last as long as the function. A loop may use them again, since the
//! reference is passed to no block, and so each turn's array is gone before the next is made.

use resil_ir::ty::Contents;
use resil_ir::{Inst, InstId, Opcode, Ty, Value};

use crate::rewriter::Rewriter;

const MAX_ELEMENTS: usize = 32;

impl Rewriter<'_, '_> {
    pub(super) fn keep_array_on_stack(&mut self, allocation: InstId) -> Option<()> {
        let (element, count) = self.short_array(allocation)?;
        let users = self.users_of_storage(self.editor.result(allocation)?)?;
        let mut header_type = None;
        for &user in &users {
            match self.editor[user].op {
                Opcode::RefElementAddr => header_type = Some(self.ty(self.editor.result(user)?)?.object()),
                Opcode::RefTailAddr if self.ty(self.editor.result(user)?)?.object() != element => return None,
                _ => {}
            }
        }
        let header = self.slot_for_whole_function(header_type?);
        let elements = self.slot_for_whole_function(Ty::tuple(&vec![element; count]));
        for user in users.into_iter().rev() {
            match self.editor[user].op {
                Opcode::RefElementAddr => self.editor.replace(user, header),
                Opcode::RefTailAddr => {
                    self.editor.rewrite(user, Inst::convert(Opcode::UncheckedAddrCast, elements, element.address()));
                }
                Opcode::MarkDependence => self.editor.replace(user, self.editor[user].operand(0)?),
                _ => self.editor.remove(user),
            }
        }
        self.remove_with_operands(allocation);
        Some(())
    }

    /// The type and the number of the elements, if the instruction allocates storage that slots could stand for.
    fn short_array(&self, allocation: InstId) -> Option<(Ty, usize)> {
        let inst = &self.editor[allocation];
        let class = self.types.declaration(self.ty(self.editor.result(allocation)?)?)?;
        if self.is_ossa
            || inst.first_attr().is_some()
            || !class.home.is_standard()
            || class.path != "_ContiguousArrayStorage"
        {
            return None;
        }
        let element = self.types.try_canonical(inst.first_type()?)?;
        let count = usize::try_from(self.literal(inst.operand(0)?)?).ok()?;
        let fits = (1..=MAX_ELEMENTS).contains(&count) && !element.contains(Contents::LOCAL_ARCHETYPE);
        (fits && self.types.is_trivial(element)? && self.has_room_for(vec![element; count])).then_some((element, count))
    }

    /// All that uses the storage or an array made of it, each after what it uses. `None` if the storage may escape.
    fn users_of_storage(&self, storage: Value) -> Option<Vec<InstId>> {
        use Opcode::*;
        let (mut users, mut pending) = (Vec::new(), vec![storage]);
        while let Some(value) = pending.pop() {
            for (user, index) in self.editor.uses(value) {
                let inst = &self.editor[user];
                match inst.op {
                    MarkDependence if index == 1 => {}
                    _ if inst.operands.len() != 1 => return None,
                    // A noncopyable struct may have a `deinit` of its own.
                    Struct if !self.types.is_copyable(self.ty(self.editor.result(user)?)?)? => return None,
                    Upcast | EndCowMutation | Struct | StructExtract => pending.extend(self.editor.result(user)),
                    RefElementAddr if inst.member()?.name() == "countAndCapacity" => {}
                    RefTailAddr | RetainValue | StrongRetain | ReleaseValue | StrongRelease => {}
                    FixLifetime | DebugValue => {}
                    _ => return None,
                }
                users.push(user);
            }
        }
        Some(users)
    }
}
