//! Which functions a call may reach, and whether it can reach no others.

use resil_ir::{Body, Inst, InstId, Member, Opcode, Symbol, Traits, Ty};
use resil_types::{Home, TypeDecl, Types};
use smallvec::{SmallVec, smallvec};

/// A callee behind more conversions than this is unknown. Malformed SIL can chain them in a ring.
const MAX_CONVERSIONS: usize = 64;

/// One table's entry for a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Implementation {
    /// The class or the conforming type. A default witness has none.
    pub owner: Option<Ty>,
    pub member_type: Option<Ty>,
    pub function: Symbol,
}

/// The file's vtables, witness tables and default witness tables.
pub trait MethodTables {
    fn implementations(&self, member: Member) -> &[Implementation];
    /// Whether a witness table for this protocol is declared without its entries.
    fn has_unlisted_conformance(&self, protocol: Symbol) -> bool;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Callees {
    /// Sorted.
    pub functions: SmallVec<[Symbol; 2]>,
    pub is_complete: bool,
    /// Whether the call goes through a `partial_apply`, which supplies the last arguments.
    pub has_context: bool,
}

/// The instructions that start running a callee.
pub fn call_sites(body: &Body) -> impl Iterator<Item = InstId> + '_ {
    body.insts().filter(|&inst| body[inst].is(Traits::APPLY) && body[inst].is(Traits::CALLS))
}

impl Callees {
    pub fn of(body: &Body, call: InstId, types: &Types<'_>, tables: &dyn MethodTables) -> Callees {
        let (mut inst, mut has_context) = (&body[call], false);
        for _ in 0..MAX_CONVERSIONS {
            let Some(definition) = inst.operand(0).and_then(|callee| body.definition(callee)) else { break };
            inst = definition;
            let found = match inst.op {
                Opcode::PartialApply => {
                    has_context = true;
                    continue;
                }
                op if op.keeps_callee() => continue,
                Opcode::FunctionRef => inst.symbol().map(|name| (smallvec![name], true)),
                Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef => {
                    inst.symbol().map(|name| (smallvec![name], false))
                }
                Opcode::ClassMethod | Opcode::SuperMethod => overrides(inst, types, tables),
                Opcode::WitnessMethod => witnesses(inst, types, tables),
                _ => None,
            };
            let (mut functions, is_closed) = found.unwrap_or_default();
            functions.sort_unstable();
            functions.dedup();
            return Callees { is_complete: is_closed && !functions.is_empty(), functions, has_context };
        }
        Callees::default()
    }
}

/// Functions, and whether no other module can add to them.
type Found = Option<(SmallVec<[Symbol; 2]>, bool)>;

/// The entries for a member. Overloads share a name, so all of them count unless the type singles some out.
fn entries(member: Member, ty: Option<Ty>, tables: &dyn MethodTables) -> impl Iterator<Item = Implementation> {
    let all = tables.implementations(member);
    let is_stated = ty.is_some() && all.iter().any(|entry| entry.member_type == ty);
    all.iter().copied().filter(move |entry| !is_stated || entry.member_type.is_none() || entry.member_type == ty)
}

/// A class and its superclasses, if each is declared.
fn lineage<'a>(class: &'a TypeDecl, types: &Types<'a>) -> Option<Vec<&'a TypeDecl>> {
    let mut lineage = vec![class];
    let mut last = class;
    while !last.inherits.is_empty() {
        let inherited = types.first_inherited(last)?;
        if !inherited.is_class() {
            break;
        }
        if contains(&lineage, inherited) {
            return None;
        }
        lineage.push(inherited);
        last = inherited;
    }
    Some(lineage)
}

fn contains(classes: &[&TypeDecl], class: &TypeDecl) -> bool {
    classes.iter().any(|&known| std::ptr::eq(known, class))
}

/// The class or conforming type of the table that an entry is in.
fn owner<'a>(entry: &Implementation, types: &Types<'a>) -> Option<&'a TypeDecl> {
    types.declaration_written_in(Home::Own, entry.owner?.path()?)
}

/// A call may name an override, but a vtable names the method that was overridden.
fn overrides(lookup: &Inst, types: &Types<'_>, tables: &dyn MethodTables) -> Found {
    let member = lookup.member()?;
    let path = member.owner()?;
    let class = types.declaration_at(path);
    let is_sealed = |class: &TypeDecl| class.home == Home::Own && !class.modifiers.has("open");
    let ancestors = class.and_then(|class| lineage(class, types)).zip(member.text().strip_prefix(path.as_str()));
    let mut is_closed = ancestors.is_some() && class.is_some_and(is_sealed);
    let mut members = vec![member];
    if let Some((lineage, method)) = &ancestors {
        // A table puts no module before a name.
        members.extend(lineage.iter().map(|class| Member::new(&format!("{}{method}", class.path))));
        members.dedup();
    }
    let mut functions = SmallVec::new();
    for entry in members.into_iter().flat_map(|member| entries(member, lookup.member_type(), tables)) {
        let owner = owner(&entry, types);
        let of_owner = owner.and_then(|owner| lineage(owner, types));
        if of_owner.zip(class).is_none_or(|(lineage, class)| contains(&lineage, class)) {
            is_closed &= owner.is_some_and(is_sealed);
            functions.push(entry.function);
        }
    }
    Some((functions, is_closed))
}

/// Whether an entry is from a table of this canonical type.
fn is_for(entry: &Implementation, conforming: Ty, types: &Types<'_>) -> bool {
    let Some(path) = entry.owner.and_then(Ty::path) else { return false };
    match types.declaration(conforming) {
        // The names go first, so that a call does not depend on every type that conforms.
        Some(decl) => path.ends_with(&*decl.name) && owner(entry, types).is_some_and(|it| std::ptr::eq(it, decl)),
        None => conforming.path() == Some(path),
    }
}

fn witnesses(lookup: &Inst, types: &Types<'_>, tables: &dyn MethodTables) -> Found {
    let member = lookup.member()?;
    let protocol = member.owner()?;
    let candidates = || entries(member, lookup.member_type(), tables);
    let conforming = lookup.first_type().and_then(|ty| types.canonical_formal(ty));
    if let Some(conforming) = conforming.filter(|&ty| !types.is_dependent(ty) && !types.is_ambiguous(protocol)) {
        let own = candidates().filter(|entry| is_for(entry, conforming, types));
        let functions: SmallVec<_> = own.map(|entry| entry.function).collect();
        if !functions.is_empty() {
            return Some((functions, true));
        }
    }
    let is_sealed = types.declaration_at(protocol).is_some_and(|it| it.home == Home::Own && !it.is_visible_outside());
    Some((candidates().map(|entry| entry.function).collect(), is_sealed && !tables.has_unlisted_conformance(protocol)))
}
