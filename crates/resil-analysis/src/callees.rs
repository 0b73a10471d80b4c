//! Which functions a call may reach, and whether it can reach no others.

use resil_ir::{Body, Inst, InstId, Member, Opcode, Symbol, Traits, Ty};
use resil_types::{Provenance, TypeDecl, Types};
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
                op if keeps_callee(op) => continue,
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

fn keeps_callee(op: Opcode) -> bool {
    use Opcode::*;
    matches!(
        op,
        ConvertFunction
            | ConvertEscapeToNoescape
            | ThinToThickFunction
            | MarkDependence
            | CopyValue
            | BeginBorrow
            | MoveValue
    )
}

/// Functions, and whether no other module can add to them.
type Found = Option<(SmallVec<[Symbol; 2]>, bool)>;

/// The entries for a member. Overloads share a name, so all of them count unless the type singles some out.
fn entries(member: Member, ty: Option<Ty>, tables: &dyn MethodTables) -> impl Iterator<Item = Implementation> {
    let all = tables.implementations(member);
    let is_stated = ty.is_some() && all.iter().any(|entry| entry.member_type == ty);
    all.iter().copied().filter(move |entry| !is_stated || entry.member_type.is_none() || entry.member_type == ty)
}

fn declaration<'a>(path: Symbol, types: &Types<'a>) -> Option<&'a TypeDecl> {
    let mut names = path.split('.');
    let root = types.declarations().family(Symbol::new(names.next()?))?;
    names.try_fold(root, |outer, name| outer.nested.iter().find(|inner| inner.name == name))
}

/// A class's name and those of its superclasses, if each is declared.
fn lineage(class: Symbol, types: &Types<'_>) -> Option<Vec<Symbol>> {
    let mut lineage = vec![class];
    loop {
        let inherited = declaration(*lineage.last()?, types)?.inherits.first();
        let Some(inherited) = inherited else { return Some(lineage) };
        let inherited = types.canonical(inherited.ty);
        let Some(path) = inherited.path() else { return Some(lineage) };
        match declaration(path, types)? {
            _ if lineage.contains(&path) => return None,
            declared if declared.is_class() => lineage.push(path),
            _ => return Some(lineage),
        }
    }
}

/// A call may name an override, but a vtable names the method that was overridden.
fn overrides(lookup: &Inst, types: &Types<'_>, tables: &dyn MethodTables) -> Found {
    let member = lookup.member()?;
    let class = member.owner()?;
    let method = member.text().strip_prefix(class.as_str());
    let is_sealed = |class| {
        declaration(class, types).is_some_and(|it| it.provenance == Provenance::Local && !it.modifiers.has("open"))
    };
    let ancestors = lineage(class, types).zip(method);
    let mut is_closed = ancestors.is_some() && is_sealed(class);
    let inherited = ancestors.iter().flat_map(|(lineage, method)| {
        lineage[1..].iter().map(move |ancestor| Member::new(&format!("{ancestor}{method}")))
    });
    let mut functions = SmallVec::new();
    for entry in inherited.chain([member]).flat_map(|member| entries(member, lookup.member_type(), tables)) {
        let owner = entry.owner.and_then(Ty::path);
        if owner.and_then(|owner| lineage(owner, types)).is_none_or(|lineage| lineage.contains(&class)) {
            is_closed &= owner.is_some_and(is_sealed);
            functions.push(entry.function);
        }
    }
    Some((functions, is_closed))
}

fn witnesses(lookup: &Inst, types: &Types<'_>, tables: &dyn MethodTables) -> Found {
    let member = lookup.member()?;
    let protocol = member.owner()?;
    let candidates = || entries(member, lookup.member_type(), tables);
    let conforming = lookup.first_type().map(|ty| types.canonical(ty)).filter(|&ty| !types.is_dependent(ty));
    if let Some(path) = conforming.and_then(Ty::path) {
        let own = candidates().filter(|entry| entry.owner.and_then(Ty::path) == Some(path));
        let functions: SmallVec<_> = own.map(|entry| entry.function).collect();
        if !functions.is_empty() {
            return Some((functions, true));
        }
    }
    let is_sealed =
        declaration(protocol, types).is_some_and(|it| it.provenance == Provenance::Local && !it.is_visible_outside());
    Some((candidates().map(|entry| entry.function).collect(), is_sealed && !tables.has_unlisted_conformance(protocol)))
}
