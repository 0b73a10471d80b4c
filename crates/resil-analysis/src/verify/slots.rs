//! Which memory is followed by the check of [`memory`](super::memory), and what each instruction does to it.
//!
//! That is memory which is written and destroyed as a whole, if every use of its address is understood.

use resil_ir::decl::DeclKind;
use resil_ir::ty::Contents;
use resil_ir::view;
use resil_ir::{AttrKind, Convention, InstId, List, Opcode, Ty, TyKind, TypeAttrKind, Value};

use super::Verifier;
use super::paths::Step;
use crate::ownership::parameter;

/// A type whose first so many parts hold nothing is taken to be empty.
const MAX_PARTS: usize = 64;

/// What an instruction does with an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Does(Step),
    /// Its result stands for the same memory.
    Alias,
    /// Its result is the address of a part.
    Part,
    Nothing,
}

impl Verifier<'_, '_> {
    pub(super) fn access(&self, id: InstId, index: usize) -> Option<Access> {
        use Opcode::*;
        const SOURCE: usize = view::Store::SOURCE;
        const DESTINATION: usize = view::Store::DESTINATION;
        let inst = &self.body[id];
        Some(Access::Does(match (inst.op, index) {
            (BeginAccess, _) => return Some(Access::Alias),
            // An existential holds a value once its payload does.
            (InitExistentialAddr, _) if self.needs_destroying(self.ty(self.body.result(id)?)?)? => {
                return Some(Access::Alias);
            }
            (StructElementAddr | TupleElementAddr | OpenExistentialAddr, _)
                if !self.is_empty(self.ty(self.body.result(id)?)?.object()) =>
            {
                return Some(Access::Part);
            }
            (EndAccess | DebugValue | WitnessMethod, _) => return Some(Access::Nothing),
            (LoadBorrow, _)
                if self.uses.of(self.body, self.body.result(id)?).any(|(user, _)| self.body[user].op == Br) =>
            {
                return None;
            }
            (Load | CopyAddr, SOURCE) if inst.has(AttrKind::Take) => Step::End,
            (Load | LoadBorrow | CopyAddr, SOURCE) => Step::Need,
            (Store, DESTINATION) if inst.has(AttrKind::Assign) => Step::Need,
            (Store | CopyAddr, DESTINATION) if inst.has(AttrKind::Init) => Step::Begin,
            // A trivial part may be assigned to before it holds anything.
            (CopyAddr, DESTINATION) if self.needs_destroying(self.operand_type(id, index)?)? => Step::Need,
            (DestroyAddr, _) => Step::End,
            (DeallocStack, _) => Step::Forbid,
            (Apply | TryApply, _) => {
                let param = parameter(self.body, id, index)?;
                match param.convention() {
                    // Compilers differ on who destroys the one, and on whether `[nothrow]` initializes the other.
                    _ if param.attrs.has(TypeAttrKind::InCxx) || param.is_error() && inst.op == Apply => return None,
                    Convention::In => Step::End,
                    // The callee may be known not to read it.
                    Convention::InGuaranteed => return Some(Access::Nothing),
                    Convention::Inout => Step::Need,
                    Convention::Out => Step::Begin,
                    _ => return None,
                }
            }
            _ => return None,
        }))
    }

    /// The addresses derived from `root`, with it, if its contents can be followed.
    pub(super) fn addresses(&self, root: Value) -> Option<Vec<Value>> {
        if !self.needs_destroying(self.ty(root)?)? {
            return None;
        }
        let mut addresses = Vec::new();
        let mut payload = None;
        let mut pending = vec![(root, true)];
        while let Some((address, is_whole)) = pending.pop() {
            addresses.push(address);
            for (user, index) in self.uses.of(self.body, address) {
                if self.body[user].op == Opcode::InitExistentialAddr {
                    // The compiler follows only one type of payload.
                    let concrete = self.body[user].first_type();
                    if *payload.get_or_insert(concrete) != concrete {
                        return None;
                    }
                }
                match self.access(user, index)? {
                    Access::Alias => pending.push((self.body.result(user)?, is_whole)),
                    Access::Part => pending.push((self.body.result(user)?, false)),
                    Access::Does(step) if step != Step::Need && !is_whole => return None,
                    Access::Does(_) | Access::Nothing => {}
                }
            }
        }
        Some(addresses)
    }

    /// Whether every value of this type leaves something behind unless it is destroyed.
    fn needs_destroying(&self, ty: Ty) -> Option<bool> {
        let ty = ty.object();
        // An enum needs no destroying when its case has no payload, and the compiler knows some of those cases.
        let is_enum = ty.optional_payload().is_some()
            || self.types.declaration(ty).is_some_and(|declaration| declaration.kind == DeclKind::Enum);
        if self.types.is_trivial(ty)? || is_enum || ty.as_tuple().is_some() || ty.contains(Contents::PACK) {
            return Some(false);
        }
        // The compiler goes by a struct's fields, even if it is noncopyable or has a `deinit`.
        let is_nontrivial = |field: Ty| self.types.is_trivial(field) == Some(false) && !self.is_empty(field);
        Some(match self.parts(ty) {
            Some(fields) => fields.into_iter().any(is_nontrivial),
            None => !self.is_empty(ty),
        })
    }

    /// The types of the parts of a struct or tuple, worked out once, since many slots may have one wide type.
    fn parts(&self, ty: Ty) -> Option<List<Ty>> {
        let parts = || Some(self.types.fields(ty)?.into_iter().flatten().collect());
        *self.parts.borrow_mut().entry(ty).or_insert_with(parts)
    }

    /// Whether a type has no bits, and so counts as initialized from the start.
    fn is_empty(&self, ty: Ty) -> bool {
        let mut parts = vec![ty];
        for _ in 0..MAX_PARTS {
            let Some(part) = parts.pop() else { break };
            match (part.kind(), self.parts(part)) {
                (TyKind::Builtin { args, .. }, _)
                    if args.first().is_some_and(|it| *it.kind() == TyKind::Integer(0)) => {}
                (_, Some(fields)) => parts.extend(fields.into_iter().take(MAX_PARTS)),
                (_, None) => return false,
            }
        }
        true
    }
}
