//! Both sides of a call against the function's type: references, arguments, the entry block and the exits.

use resil_ir::view::Call;
use resil_ir::{AttrKind, Convention, FunctionType, Inst, InstId, Opcode, Ownership, Param, Traits, Ty, TypeAttrKind};

use super::{Verifier, counted};
use crate::{Finding, Site, message};

impl Verifier<'_, '_> {
    pub(super) fn check_entry(&mut self) {
        let Some(own) = self.own_type else { return };
        let entry = self.body.entry();
        let (args, params) = (&self.body[entry].args, own.arguments().collect::<Vec<_>>());
        if args.len() != params.len() {
            let (has, takes) = (counted(args.len(), "argument"), params.len());
            let message = format!("the entry block has {has}, but the function takes {takes}");
            self.findings
                .push(Finding::error("argument-count", entry, message).note(Site::Header, "its type is stated here"));
            return;
        }
        for (&arg, param) in args.iter().zip(params) {
            let Some(ty) = self.ty(arg) else { continue };
            let wanted = match param.convention() {
                Convention::Owned => Ownership::Owned,
                Convention::Guaranteed => Ownership::Guaranteed,
                _ => Ownership::None,
            };
            let finding = match self.ownership(arg) {
                _ if self.types.differ(ty, param.value_type()) => {
                    let message = message![arg, " has type ", ty, ", but the function takes ", param.value_type()];
                    Finding::error("type-mismatch", arg, message)
                }
                Some(actual @ (Ownership::Owned | Ownership::Guaranteed))
                    if self.is_ossa && wanted != Ownership::None && actual != wanted =>
                {
                    let rest = format!(" is {}, but the function takes it as `@{}`", actual.name(), wanted.name());
                    Finding::error("ownership-mismatch", arg, message![arg, rest])
                }
                _ => continue,
            };
            self.findings.push(finding.note(Site::Header, "its type is stated here"));
        }
        if let Some(last) = self.cfg.predecessors(entry).first().and_then(|&from| self.body.last_inst(from)) {
            self.report("branch-target", last, message![entry, " is the entry block, so nothing may branch to it"]);
        }
    }

    pub(super) fn check_call(&mut self, id: InstId) {
        match self.body[id].op {
            Opcode::FunctionRef | Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef => {
                self.check_reference(id)
            }
            Opcode::Return | Opcode::Throw | Opcode::Yield | Opcode::Unwind => self.check_exit(id),
            Opcode::ReturnBorrow => {
                self.expect_type(id, 0, self.own_type.map(|own| own.return_type()), || "the function returns".into());
                None
            }
            _ if self.body[id].is(Traits::APPLY) => self.check_apply(id),
            _ => None,
        };
    }

    fn check_reference(&mut self, id: InstId) -> Option<()> {
        let (name, stated) = (self.body[id].symbol()?, self.body[id].last_type()?);
        let declared = self.module.header(name)?.function_type()?;
        // A header that states no convention is thin.
        let attrs =
            if declared.is_lowered() { declared.attrs } else { declared.attrs.with(TypeAttrKind::ThinFunction) };
        let declared = FunctionType { attrs, ..*declared }.intern();
        let conventions =
            |ty: Ty| ty.as_function().into_iter().flat_map(|function| function.params).map(Param::convention);
        let clash = |(a, b): (Convention, Convention)| a != b && a != Convention::Unowned && b != Convention::Unowned;
        if declared != stated
            && (self.types.differ(declared, stated) || conventions(declared).zip(conventions(stated)).any(clash))
        {
            let message = message![format!("`@{name}` has type "), declared, ", but it is written here as ", stated];
            self.report("type-mismatch", id, message);
        }
        None
    }

    /// The callee's type with the call's substitutions applied.
    pub(super) fn callee(&self, call: InstId) -> Option<FunctionType> {
        let call = self.body[call].as_call()?;
        self.types.callee(call.callee_type(), &call.substitutions())
    }

    fn check_apply(&mut self, id: InstId) -> Option<()> {
        let inst = &self.body[id];
        let call = inst.as_call()?;
        let (value, stated, before) = (call.callee(), call.signature()?, self.findings.len());
        self.expect_type(id, Call::CALLEE, Some(self.types.canonical(call.callee_type())), || "it is called as".into());
        if self.findings.len() > before {
            return None;
        }
        let (generic, substituted) = (stated.generics.params().count(), call.substitutions().len());
        let (is_partial, given) = (inst.op == Opcode::PartialApply, call.arguments().len());
        let takes = if is_partial { stated.params.len() } else { stated.arguments().count() };
        let fault = if given > takes || given < takes && !is_partial {
            Some(("argument-count", format!(" takes {}, but is given {given}", counted(takes, "argument"))))
        } else if generic != substituted && (generic == 0 || substituted != 0) {
            let takes = counted(generic, "generic argument");
            Some(("argument-count", format!(" takes {takes}, but is given {substituted}")))
        } else {
            wrong_kind_of_call(inst, stated).map(|fault| ("call-kind", fault.to_owned()))
        };
        if let Some((code, fault)) = fault {
            self.report_use(code, id, value, message![value, fault]);
            return None;
        }
        let callee = self.callee(id)?;
        let unbound = callee.arguments().count().checked_sub(given)?;
        for (index, param) in callee.arguments().skip(unbound).enumerate() {
            self.expect_type(id, Call::FIRST_ARGUMENT + index, Some(param.value_type()), || "the callee takes".into());
        }
        None
    }

    fn check_exit(&mut self, id: InstId) -> Option<()> {
        let (inst, own) = (&self.body[id], self.own_type?);
        let (wanted, role): (Vec<Ty>, _) = match inst.op {
            Opcode::Return => (vec![own.return_type()], "the function returns"),
            Opcode::Throw if own.error().is_none() => {
                self.report("call-kind", id, message![inst.op, " stands in a function whose type has no error result"]);
                return None;
            }
            Opcode::Yield | Opcode::Unwind if !own.is_coroutine() => {
                self.report("call-kind", id, message![inst.op, " stands in a function that is not a coroutine"]);
                return None;
            }
            Opcode::Throw => (vec![own.error()?.value_type()], "the function throws"),
            Opcode::Yield => (own.yields().map(Param::value_type).collect(), "the function yields"),
            _ => return None,
        };
        if wanted.len() != inst.operands.len() {
            let (wanted, given) = (counted(wanted.len(), "value"), inst.operands.len());
            self.report("argument-count", id, format!("{role} {wanted}, but is given {given}"));
            return None;
        }
        for (index, ty) in wanted.into_iter().enumerate() {
            self.expect_type(id, index, Some(ty), || role.into());
        }
        None
    }
}

/// What is wrong with calling a function of this type by this instruction, as the rest of a sentence about the callee.
fn wrong_kind_of_call(call: &Inst, callee: &FunctionType) -> Option<&'static str> {
    Some(match call.op {
        Opcode::Apply if callee.error().is_some() && !call.has(AttrKind::NoThrow) => {
            " may throw, so it needs `try_apply` or `apply [nothrow]`"
        }
        Opcode::Apply | Opcode::TryApply if callee.is_coroutine() => " is a coroutine, so it needs `begin_apply`",
        Opcode::BeginApply if !callee.is_coroutine() => " is not a coroutine",
        Opcode::TryApply if callee.error().is_none() => " cannot throw, so it needs `apply`",
        _ => return None,
    })
}
