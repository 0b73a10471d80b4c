//! Drops the run-time checks of exclusivity that cannot fail.
//!
//! ```text
//! begin_access [modify] [dynamic] %count    =>    begin_access [modify] [dynamic] [no_nested_conflict] %count
//!                                           =>    begin_access [modify] [static] [no_nested_conflict] %count
//! ```
//!
//! The first pass marks an access during which no other access to the same storage can begin, so that the runtime need not
//! track it. The second drops the check of an access that no tracked one can conflict with, in the file or outside it.

mod conflicts;
mod plain;

use resil_ir::{AttrKind, Body, Function, Imm, Inst, InstId, Linkage, Member, Opcode, Place, Symbol, Value};

use self::conflicts::Conflicts;
use crate::local::rewrite_locally;
use crate::retain_sinking::is_release;
use crate::rewriter::Rewriter;
use crate::{Needs, PassContext, PassInfo, Program};

pub(crate) static PASS: PassInfo = PassInfo {
    flag: "access-enforcement-opts",
    activity: "exclusivity",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context| rewrite_locally(context, is_tracked, mark_unnested),
};

pub(crate) static WHOLE_FILE_PASS: PassInfo = PassInfo {
    flag: "access-enforcement-wmo",
    activity: "whole_file_exclusivity",
    needs: Needs::TrackedAccesses,
    adds_functions: false,
    run: |context| rewrite_locally(context, is_dynamic, drop_checks),
};

/// Malformed SIL can chain projections in a ring.
const MAX_PROJECTIONS: usize = 32;

/// What an access is to, as far as accesses in different functions can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Storage {
    /// A stored property, by the last name of its class and its own.
    Property(Symbol, Symbol),
    Global(Symbol),
    /// A global whose address a call has given.
    SomeGlobal,
    /// A local variable that closures capture.
    Captured,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Access {
    pub storage: Storage,
    pub is_read: bool,
}

impl Storage {
    fn property(member: Member) -> Storage {
        match member.owner().and_then(|path| path.as_str().rsplit('.').next()) {
            Some(class) => Storage::Property(Symbol::new(class), member.name()),
            None => Storage::Unknown,
        }
    }

    fn may_be(self, other: Storage) -> bool {
        match (self, other) {
            (Storage::Unknown, _) | (_, Storage::Unknown) => true,
            (Storage::SomeGlobal, Storage::Global(_)) | (Storage::Global(_), Storage::SomeGlobal) => true,
            _ => self == other,
        }
    }
}

impl Access {
    /// The access that an instruction begins, if the runtime checks it.
    fn of(body: &Body, inst: &Inst) -> Option<Access> {
        let is_checked =
            is_dynamic(inst) || inst.op == Opcode::BeginUnpairedAccess || inst.has(AttrKind::UnknownEnforcement);
        let address = inst.operand(0).filter(|_| is_checked)?;
        Some(Access { storage: storage(body, root(body, address)), is_read: inst.has(AttrKind::Read) })
    }

    fn conflicts_with(self, other: Access) -> bool {
        !(self.is_read && other.is_read) && self.storage.may_be(other.storage)
    }
}

fn is_dynamic(inst: &Inst) -> bool {
    inst.op == Opcode::BeginAccess && inst.has(AttrKind::Dynamic)
}

fn is_tracked(inst: &Inst) -> bool {
    is_dynamic(inst) && !inst.has(AttrKind::NoNestedConflict)
}

/// The address of the whole variable that `address` is a part of.
fn root(body: &Body, mut address: Value) -> Value {
    for _ in 0..MAX_PROJECTIONS {
        let projection =
            body.definition(address).filter(|it| !matches!(it.op, Opcode::RefElementAddr | Opcode::ProjectBox));
        match projection.and_then(Inst::address_base) {
            Some(base) => address = base,
            None => break,
        }
    }
    address
}

fn storage(body: &Body, root: Value) -> Storage {
    // The only parameters with dynamic accesses are the variables that a closure captures.
    let Some(inst) = body.definition(root) else { return Storage::Captured };
    let is_returned =
        |pointer| body.definition(pointer).is_some_and(|it| it.op == Opcode::Apply && it.operands.len() == 1);
    match inst.op {
        Opcode::RefElementAddr => inst.member().map_or(Storage::Unknown, Storage::property),
        Opcode::GlobalAddr => inst.symbol().map_or(Storage::Unknown, Storage::Global),
        Opcode::ProjectBox | Opcode::AllocStack => Storage::Captured,
        Opcode::PointerToAddress if inst.operand(0).is_some_and(is_returned) => Storage::SomeGlobal,
        _ => Storage::Unknown,
    }
}

/// The accesses that the runtime tracks for a function, sorted. It tracks those through a key path too.
pub fn tracked_accesses(function: &Function) -> Vec<Access> {
    let Some(body) = &function.body else { return Vec::new() };
    let mut accesses = Vec::new();
    for inst in body.insts().map(|inst| &body[inst]) {
        accesses.extend(Access::of(body, inst).filter(|_| !inst.has(AttrKind::NoNestedConflict)));
        for field in inst.key_path().iter().flat_map(|path| path.get().components.iter().flatten()) {
            if let Some(Imm::Member(member)) = field.subject {
                accesses.push(Access { storage: Storage::property(member), is_read: false });
            }
        }
    }
    if function.has_errors {
        accesses.push(Access { storage: Storage::Unknown, is_read: false });
    }
    accesses.sort_unstable();
    accesses.dedup();
    accesses
}

fn mark_unnested(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let body = context.body;
    let mut conflicts = Conflicts::new(context);
    for begin in body.insts().filter(|&inst| is_tracked(&body[inst])) {
        let (Some(access), Some(scope)) = (Access::of(body, &body[begin]), body.result(begin)) else { continue };
        let ends = rewriter.scope_ends(scope);
        let releases: Vec<Vec<InstId>> = ends.iter().map(|&end| releases_before(&rewriter.editor, end)).collect();
        if conflicts.may_nest(rewriter, begin, access, &releases.concat()) {
            rewriter.counts.add("declined: another access may begin during the access");
            continue;
        }
        // As the compiler does, the old value of an assignment is let go once the access has ended.
        for (end, releases) in ends.into_iter().zip(releases) {
            for release in releases {
                rewriter.editor.move_inst(release, Place::After(end));
            }
        }
        add_no_nested_conflict(&mut rewriter.editor.body_mut()[begin]);
        rewriter.counts.add("accesses no longer tracked");
    }
}

/// The compiler prints the attribute right after the enforcement.
fn add_no_nested_conflict(begin: &mut Inst) {
    let mut imms = Vec::new();
    for imm in begin.imms {
        imms.push(imm);
        if matches!(imm, Imm::Attr(attr) if attr.kind() == AttrKind::Dynamic) {
            imms.push(Imm::Attr(AttrKind::NoNestedConflict.into()));
        }
    }
    begin.imms = imms.into_iter().collect();
}

/// The releases that stand right before `end`, the last first.
fn releases_before(body: &Body, end: InstId) -> Vec<InstId> {
    let before = std::iter::successors(body.previous_inst(end), |&inst| body.previous_inst(inst));
    before.take_while(|&inst| is_release(&body[inst])).collect()
}

fn drop_checks(rewriter: &mut Rewriter<'_, '_>, context: &PassContext<'_, '_>) {
    let (body, program) = (context.body, context.program);
    for begin in body.insts().filter(|&inst| is_dynamic(&body[inst]) && !is_tracked(&body[inst])) {
        let Some(access) = Access::of(body, &body[begin]) else { continue };
        if !is_private(rewriter, begin, access.storage, program) {
            rewriter.counts.add("declined: another module may access the storage");
            continue;
        }
        let similar = [access.storage, Storage::Unknown, Storage::SomeGlobal].into_iter();
        let mut others = similar.flat_map(|storage| [true, false].map(|is_read| Access { storage, is_read }));
        if others.any(|other| access.conflicts_with(other) && program.is_tracked(other)) {
            rewriter.counts.add("declined: an access to the storage is tracked");
            continue;
        }
        rewriter.editor.body_mut()[begin].map_imms(|imm| match imm {
            Imm::Attr(attr) if attr.kind() == AttrKind::Dynamic => Imm::Attr(AttrKind::Static.into()),
            other => other,
        });
        rewriter.counts.add("checks removed");
    }
}

/// Whether only code in the file can begin an access to the storage.
fn is_private(rewriter: &Rewriter<'_, '_>, begin: InstId, storage: Storage, program: &dyn Program) -> bool {
    let editor = &rewriter.editor;
    match storage {
        _ if rewriter.header.is_serialized() => false,
        Storage::Property(..) => {
            let projection = editor[begin].operand(0).and_then(|address| editor.definition(root(editor, address)));
            let property = projection.and_then(|inst| {
                let element = inst.as_ref_element_addr()?;
                rewriter.types.property(rewriter.ty(element.object())?, element.field())
            });
            property
                .is_some_and(|(_, property)| property.home == resil_types::Home::Own && !property.is_visible_outside())
        }
        Storage::Global(name) => matches!(program.global_linkage(name), Some(Linkage::Hidden | Linkage::Private)),
        Storage::Captured => true,
        Storage::SomeGlobal | Storage::Unknown => false,
    }
}
