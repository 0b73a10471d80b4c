//! Gives the file what copied code refers to, and the imported bodies that may be worth inlining.
//!
//! ```text
//! %f = function_ref @count        =>    %f = function_ref @specialized_..._count
//!                                       sil shared @specialized_..._count { ... }
//! ```
//!
//! A copy has a name of its own, so it never stands in for the library's function in another file.

use resil_ir::{AttrKind, Editor, Function, Inst, InstId, List, Opcode, Symbol, Traits, Value};

use crate::import::{declaration, is_from_import, needs_body, own_definition};
use crate::local::is_kept_unoptimized;
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, Origin, PassContext, PassInfo, Program, Specialization};

pub(crate) static PASS: PassInfo =
    PassInfo { flag: "performance-linker", activity: "linker", needs: Needs::Nothing, adds_functions: true, run };

/// An exported function with more instructions would not be inlined, and its library has it optimized.
const MAX_SIZE: usize = 200;

fn run(context: &mut PassContext<'_, '_>) {
    let (header, program) = (context.function.header, context.program);
    if header.is_serialized() || is_kept_unoptimized(&header) || is_from_import(&header, program) {
        return;
    }
    let is_wanted = |inst: &Inst| {
        let is_plain = |ty: &resil_ir::FunctionType| ty.generics.is_empty() && !ty.is_foreign();
        inst.as_function_ref()
            .is_some_and(|it| it.ty().as_function().is_some_and(is_plain) && is_small(it.name(), program))
    };
    let body = context.body;
    let wanted: Vec<InstId> = body.insts().filter(|&inst| is_wanted(&body[inst])).collect();
    if wanted.is_empty() && !has_imported_code(context) {
        return;
    }
    let types = context.types;
    let mut rewriter = Rewriter::new(header, Editor::new(body), types);
    for reference in wanted {
        let outcome = rewriter.refer_to_copy(reference, context);
        context.count(outcome.err().unwrap_or("references linked"));
    }
    rewriter.link_references(context);
    context.commit(rewriter.finish());
}

/// Whether the function is a copy that its stage has just made of an imported one.
pub(crate) fn has_imported_code(context: &PassContext<'_, '_>) -> bool {
    let Origin::Specialized(request) = context.origin else { return false };
    context.program.header(context.function.header.name).is_none()
        && own_definition(request.generic, context.program).is_none()
}

fn is_small(name: Symbol, program: &dyn Program) -> bool {
    if own_definition(name, program).is_some() || !program.is_inlinable_import(name) {
        return false;
    }
    let Ok(import) = program.import(name) else { return false };
    let Function { header, body: Some(body), .. } = &*import.function else { return false };
    let is_forced = header.attrs.has(AttrKind::AlwaysInline) || header.attrs.has(AttrKind::Transparent);
    is_forced || !header.attrs.has(AttrKind::NoInline) && body.insts().nth(MAX_SIZE).is_none()
}

impl Rewriter<'_, '_> {
    /// Every pass that asks for copies ends with this, since they go through that pass and may meet no other.
    pub(crate) fn link_references(&mut self, context: &mut PassContext<'_, '_>) {
        let program = context.program;
        if !has_imported_code(context) {
            return;
        }
        let references: Vec<InstId> =
            self.editor.insts().filter(|&it| self.editor[it].op == Opcode::FunctionRef).collect();
        for reference in references {
            let (Some(name), Some(value)) = (self.editor[reference].symbol(), self.editor.result(reference)) else {
                continue;
            };
            // What is in no module has been added by this stage.
            let imported = if own_definition(name, program).is_none() { program.imported(name) } else { None };
            let Some(imported) = imported.map(|function| function.header) else { continue };
            for call in self.generic_calls_of(value) {
                let outcome = self.specialize_call(call, context);
                context.count(outcome.err().unwrap_or("calls specialized"));
            }
            if !self.editor.is_attached(reference) {
                continue;
            }
            if needs_body(&imported) {
                let copied = self.refer_to_copy(reference, context);
                debug_assert_eq!(copied, Ok(()), "@{name} was checked when its user was imported");
            } else if program.header(name).is_none() {
                let ty = self.types.readable(imported.ty);
                let header = resil_ir::Header { ty, ..declaration(&imported) };
                context.add_function(Function { header, body: None, has_errors: false });
            }
        }
    }

    fn generic_calls_of(&self, callee: Value) -> Vec<InstId> {
        let is_generic_call = |&(user, index): &(InstId, usize)| {
            index == 0 && self.editor[user].is(Traits::APPLY) && !self.editor[user].substitutions().is_empty()
        };
        self.editor.uses(callee).filter(is_generic_call).map(|(user, _)| user).collect()
    }

    /// Points a `function_ref` at a copy of its imported function that has the same type.
    pub(crate) fn refer_to_copy(
        &mut self,
        reference: InstId,
        context: &mut PassContext<'_, '_>,
    ) -> Result<(), Declined> {
        let old = self.editor[reference].as_function_ref().ok_or(crate::import::NO_BODY)?;
        let request = Specialization { generic: old.name(), arguments: List::EMPTY, is_thunk: false };
        let (copy, ty) = (context.program.specialized(request)?, old.ty());
        self.editor.rewrite(reference, Inst::function_ref(copy.name, ty));
        context.add_specialization(copy.name, request);
        Ok(())
    }
}
