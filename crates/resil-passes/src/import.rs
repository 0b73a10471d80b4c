//! The body of another module's function, made ready to be copied into the file.
//!
//! It must be `[serialized]`, and the file must be able to say all that it says. Its checks are those of a release build.

use std::sync::Arc;

use resil_ir::tables::Stage;
use resil_ir::{AttrKind, BuiltinOp, Function, Header, Inst, Linkage, Opcode, Symbol};
use rustc_hash::FxHashSet;

use crate::flow::apply_all;
use crate::overloads::{AMBIGUOUS, is_ambiguous_lookup, truncations};
use crate::{Declined, Origin, Program, combine, copy_propagation, dce, simplify_cfg};

pub(crate) const NO_BODY: Declined = "declined: the callee has no body";
const UNNAMEABLE: Declined = "declined: the callee names what the file cannot";

#[derive(Debug, PartialEq, Eq)]
pub struct Import {
    pub function: Arc<Function>,
    /// The functions that it names and that no library exports, so that the file needs their bodies too.
    unexported: Vec<Symbol>,
    pub(crate) has_ambiguous_lookup: bool,
}

/// What [`Program::import`] gives.
pub fn import(name: Symbol, program: &dyn Program) -> Result<Import, Declined> {
    let imported =
        program.imported(name).ok_or(if program.is_inlinable_import(name) { UNNAMEABLE } else { NO_BODY })?;
    let Function { header, body: Some(body), has_errors: false } = &*imported else { return Err(NO_BODY) };
    if !header.attrs.has(AttrKind::Serialized) {
        return Err("declined: the imported callee is not serialized");
    }
    if program.stage() != Some(Stage::Canonical) {
        return Err("declined: the compiler has yet to check the file");
    }
    if !program.shares_imports_with(name) {
        return Err("declined: the callee's module imports one that the file does not");
    }
    let header = Header { attrs: header.attrs.without(|kind| kind == AttrKind::Serialized), ..*header };
    let function = Function { header, body: Some(body.clone()), has_errors: false };
    let function = Arc::new(truncations::resolve(name, &function, program).unwrap_or(function));
    let passes = [&combine::PASS, &simplify_cfg::PASS, &copy_propagation::PASS, &dce::PASS];
    let function = apply_all(&passes, function, Origin::Imported, program);

    let body = function.body.as_ref().ok_or(NO_BODY)?;
    let mut unexported = Vec::new();
    for inst in body.insts().map(|inst| &body[inst]) {
        check_instruction(inst)?;
        if let Some(callee) = inst.as_function_ref().map(|it| it.name())
            && needs_body(&program.imported(callee).ok_or(UNNAMEABLE)?.header)
        {
            unexported.push(callee);
        }
    }
    let has_ambiguous_lookup = body.insts().any(|inst| is_ambiguous_lookup(&body[inst], program));
    Ok(Import { function, unexported, has_ambiguous_lookup })
}

fn check_instruction(inst: &Inst) -> Result<(), Declined> {
    let needs_literal = inst.as_builtin().is_some_and(|it| it.builtin().op() == BuiltinOp::GlobalStringTablePointer);
    let names_other_item = inst.symbol().is_some() && !matches!(inst.op, Opcode::FunctionRef | Opcode::GlobalAddr);
    if needs_literal || names_other_item || inst.op == Opcode::KeyPath { Err(UNNAMEABLE) } else { Ok(()) }
}

/// Whether the compiler may have brought the function into the file from another module.
pub(crate) fn may_be_foreign(header: &Header) -> bool {
    matches!(header.linkage, Some(Linkage::PublicExternal | Linkage::Shared))
}

/// Whether the compiler has brought the function into the file from an import that is at hand. It is left as it is, and
/// the import's is copied in its place.
pub(crate) fn is_from_import(header: &Header, program: &dyn Program) -> bool {
    may_be_foreign(header) && program.is_inlinable_import(header.name)
}

/// The header of a function whose body is the file's to use.
pub(crate) fn own_definition(name: Symbol, program: &dyn Program) -> Option<Header> {
    program.header(name).filter(|header| header.has_body && !is_from_import(header, program))
}

/// Whether each module that uses the function has to emit it.
pub(crate) fn needs_body(header: &Header) -> bool {
    let is_exported = matches!(header.linkage, None | Some(Linkage::Public | Linkage::PublicExternal));
    !is_exported && !header.attrs.has(AttrKind::Clang)
}

/// The function, if all that it needs the body of can be imported too.
pub(crate) fn import_with_needs(name: Symbol, program: &dyn Program) -> Result<Arc<Import>, Declined> {
    let root = program.import(name)?;
    let (mut seen, mut pending) = (FxHashSet::from_iter([name]), root.unexported.clone());
    while let Some(needed) = pending.pop() {
        if seen.insert(needed) {
            let import = program.import(needed)?;
            if import.has_ambiguous_lookup {
                return Err(AMBIGUOUS);
            }
            pending.extend(&import.unexported);
        }
    }
    Ok(root)
}

/// The declaration by which the file can name an imported function.
pub(crate) fn declaration(imported: &Header) -> Header {
    use AttrKind::*;
    let is_kept =
        |kind| matches!(kind, NoInline | ReadNone | ReadOnly | ReleaseNone | Semantics | GlobalInit | WeakImported);
    // An inline function of C is compiled from its header, which the attribute names.
    let is_inline_c = imported.linkage == Some(Linkage::Shared);
    Header {
        linkage: imported.linkage.filter(|_| is_inline_c),
        attrs: imported.attrs.without(|kind| !(is_kept(kind) || is_inline_c && kind == Clang)),
        ..Header::declaration(imported.name, imported.ty)
    }
}
