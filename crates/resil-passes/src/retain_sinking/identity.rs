//! Which values hold the same references, so that a retain of one is a retain of the other.

use resil_ir::{AttrKind, BlockId, Convention, Imm, Inst, InstId, List, Opcode, Place, Ty, Value, ValueDef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_release, is_retain};
use crate::aggregate::Part;
use crate::rewriter::Rewriter;

/// A count of a value with more such parts is not split.
const MAX_PARTS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Identity {
    /// The first value that holds just these references.
    references: Value,
    /// The value that they are a part of.
    pub(super) whole: Value,
}

#[derive(Default)]
pub(super) struct Identities {
    known: FxHashMap<Value, Identity>,
    /// For references that are a part of others, those others.
    enclosing: FxHashMap<Value, Value>,
    /// The values that the caller keeps alive, and the addresses of such.
    guaranteed: FxHashSet<Value>,
    parts: FxHashMap<(Value, List<Imm>), Value>,
    has_one_part: FxHashMap<Ty, bool>,
}

impl Identities {
    fn new(rewriter: &Rewriter<'_, '_>, order: &[BlockId]) -> Identities {
        let (editor, mut identities) = (&rewriter.editor, Identities::default());
        let parameters = rewriter.header.function_type().into_iter().flat_map(|ty| ty.arguments());
        for (&argument, parameter) in editor[editor.entry()].args.iter().zip(parameters) {
            if matches!(parameter.convention(), Convention::Guaranteed | Convention::InGuaranteed) {
                identities.guaranteed.insert(argument);
            }
        }
        for inst in order.iter().flat_map(|&block| editor.block_insts(block)) {
            identities.add(rewriter, inst);
        }
        identities
    }

    pub(super) fn of(&self, value: Value) -> Identity {
        self.known.get(&value).copied().unwrap_or(Identity { references: value, whole: value })
    }

    pub(super) fn is_guaranteed(&self, whole: Value) -> bool {
        self.guaranteed.contains(&whole)
    }

    fn add(&mut self, rewriter: &Rewriter<'_, '_>, id: InstId) -> Option<()> {
        use Opcode::*;
        let (editor, inst) = (&rewriter.editor, &rewriter.editor[id]);
        let operand = inst.operand(0)?;
        if inst.op == SwitchEnum {
            rewriter.types.is_copyable(rewriter.ty(operand)?)?.then_some(())?;
            for target in inst.targets().filter(|target| editor.single_incoming_edge(target.block).is_some()) {
                for &payload in &editor[target.block].args {
                    self.known.insert(payload, self.of(operand));
                }
            }
            return Some(());
        }
        let result = editor.result(id)?;
        let identity = match inst.op {
            Upcast | UncheckedRefCast | InitExistentialRef | OpenExistentialRef | ConvertFunction | EndInitLetRef => {
                self.of(operand)
            }
            UncheckedEnumData if rewriter.types.is_copyable(rewriter.ty(operand)?)? => self.of(operand),
            Struct | Tuple | Enum if rewriter.types.is_copyable(rewriter.ty(result)?)? => {
                let mut counted = inst.values().filter(|&part| rewriter.is_trivial(part) != Some(true));
                let only = counted.next()?;
                counted.next().is_none().then(|| self.of(only))?
            }
            StructExtract | TupleExtract if rewriter.is_trivial(result) != Some(true) => {
                self.of_part(rewriter, inst, operand, result)
            }
            StructElementAddr | TupleElementAddr | Load | RefElementAddr => {
                let is_constant = inst.op != RefElementAddr || inst.has(AttrKind::Immutable);
                if is_constant && self.is_guaranteed(self.of(operand).whole) {
                    self.guaranteed.insert(result);
                }
                return Some(());
            }
            ProjectBox => {
                if is_indirect_payload(rewriter, operand) && self.is_guaranteed(self.of(operand).whole) {
                    self.guaranteed.insert(result);
                }
                return Some(());
            }
            _ => return None,
        };
        self.known.insert(result, identity);
        Some(())
    }

    fn of_part(&mut self, rewriter: &Rewriter<'_, '_>, extract: &Inst, aggregate: Value, part: Value) -> Identity {
        let outer = self.of(aggregate);
        let has_one_part = rewriter.ty(aggregate).is_some_and(|ty| {
            *self.has_one_part.entry(ty).or_insert_with(|| counted_parts(rewriter, ty).is_some_and(|it| it.len() == 1))
        });
        if has_one_part {
            return outer;
        }
        let references = *self.parts.entry((outer.references, extract.imms)).or_insert(part);
        self.enclosing.insert(references, outer.references);
        Identity { references, ..outer }
    }
}

/// Whether a box is that of an `indirect` case, which never changes once it is made. An optional may hold any box.
fn is_indirect_payload(rewriter: &Rewriter<'_, '_>, boxed: Value) -> bool {
    let editor = &rewriter.editor;
    let source = match editor[boxed] {
        ValueDef::Result(inst) => Some(inst),
        ValueDef::Argument { block, .. } => editor.single_incoming_edge(block).map(|edge| edge.terminator),
        ValueDef::Undef(_) | ValueDef::Missing => None,
    };
    let source = source.map(|inst| &editor[inst]);
    let subject = source.filter(|it| matches!(it.op, Opcode::SwitchEnum | Opcode::UncheckedEnumData));
    subject.and_then(|it| rewriter.ty(it.operand(0)?)).is_some_and(|ty| ty.optional_payload().is_none())
}

/// The fields or elements that are not known to be trivial.
fn counted_parts(rewriter: &Rewriter<'_, '_>, ty: Ty) -> Option<Vec<(Part, Ty)>> {
    let mut parts = rewriter.parts(ty)?;
    parts.retain(|&(_, ty)| rewriter.types.is_trivial(ty) != Some(true));
    Some(parts)
}

/// Where some of a value's parts are counted by themselves, turns each count of the whole into counts of its parts.
/// Returns the identities in the code that results.
pub(super) fn split_counts(rewriter: &mut Rewriter<'_, '_>, order: &[BlockId]) -> Identities {
    let editor = &rewriter.editor;
    let is_count = |&inst: &InstId| is_retain(&editor[inst]) || is_release(&editor[inst]);
    let counts: Vec<InstId> = order.iter().flat_map(|&block| editor.block_insts(block)).filter(is_count).collect();
    let mut identities = Identities::new(rewriter, order);
    let mut is_taken_apart = FxHashSet::default();
    for value in counts.iter().filter_map(|&count| editor[count].only_operand()) {
        let mut references = identities.of(value).references;
        while let Some(&outer) = identities.enclosing.get(&references)
            && is_taken_apart.insert(outer)
        {
            references = outer;
        }
    }
    if is_taken_apart.is_empty() {
        return identities;
    }
    let mut pending = counts;
    while let Some(count) = pending.pop() {
        let Some(whole) = rewriter.editor[count].only_operand() else { continue };
        if !is_taken_apart.contains(&identities.of(whole).references) {
            continue;
        }
        let parts = rewriter.ty(whole).and_then(|ty| counted_parts(rewriter, ty));
        let Some(parts) = parts.filter(|parts| parts.len() <= MAX_PARTS) else { continue };
        let make = if is_retain(&rewriter.editor[count]) { Inst::retain_value } else { Inst::release_value };
        for (part, _) in parts {
            let extract = rewriter.editor.insert(Place::Before(count), part.extract(whole));
            identities.add(rewriter, extract);
            let value = rewriter.editor.result(extract);
            pending.extend(value.map(|value| rewriter.editor.insert(Place::Before(count), make(value))));
        }
        rewriter.editor.remove(count);
    }
    Identities::new(rewriter, order)
}
