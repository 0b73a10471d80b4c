//! Copies code from one body to another, and maps the types in it.

use resil_ir::ty::Contents;
use resil_ir::{Archetype, BlockId, Body, Editor, Function, Imm, InstId, Place, Target, Ty, TyKind, Value, ValueDef};
use resil_types::{Declarations, Types};
use rustc_hash::FxHashMap;

/// Applies `map` to every type in which the function's generic parameters are in scope.
pub(crate) fn map_types(body: &mut Body, map: &mut dyn FnMut(Ty) -> Ty) {
    for inst in body.insts().collect::<Vec<_>>() {
        body[inst].map_types(map);
    }
    for value in (0..body.value_count()).map(Value::from_index) {
        body[value].map_type(map);
    }
}

/// The function with each type spelled so that the compiler reads it as it is meant.
pub fn with_readable_types(function: &Function, declarations: &dyn Declarations) -> Function {
    let (types, mut spellings) = (Types::within(declarations, function), FxHashMap::default());
    let mut readable = function.clone();
    readable.header.ty = types.readable(function.header.ty);
    if let Some(body) = &mut readable.body {
        map_types(body, &mut |ty| *spellings.entry(ty).or_insert_with(|| types.readable(ty)));
    }
    readable
}

pub(crate) fn rename_archetypes(ty: Ty, rename: &dyn Fn(Archetype) -> Archetype) -> Ty {
    if !ty.contains(Contents::LOCAL_ARCHETYPE) {
        return ty;
    }
    let inner = ty.map_children(&mut |child| rename_archetypes(child, rename));
    match *inner.kind() {
        TyKind::Opened { id, existential, name } => TyKind::Opened { id: rename(id), existential, name }.intern(),
        TyKind::PackElement { id, pack } => TyKind::PackElement { id: rename(id), pack }.intern(),
        _ => inner,
    }
}

/// Copies the blocks of `source` into another body, with new values and new archetypes.
pub(crate) struct Cloner<'a> {
    source: &'a Body,
    values: Vec<Option<Value>>,
    blocks: Vec<Option<BlockId>>,
    first_archetype: u32,
}

impl<'a> Cloner<'a> {
    /// `arguments` stand for the entry block's.
    pub(crate) fn new(source: &'a Body, arguments: &[Value], editor: &mut Editor<'_>) -> Self {
        let mut values = vec![None; source.value_count()];
        for (own, &given) in source[source.entry()].args.iter().zip(arguments) {
            values[own.index()] = Some(given);
        }
        let first_archetype = editor.archetype_count;
        editor.body_mut().archetype_count += source.archetype_count;
        editor.body_mut().has_numbered_archetypes |= source.has_numbered_archetypes;
        Cloner { source, values, blocks: vec![None; source.block_count()], first_archetype }
    }

    fn ty(&self, ty: Ty) -> Ty {
        rename_archetypes(ty, &|id| Archetype(id.0 + self.first_archetype))
    }

    /// Makes `copy` stand for `block`, and gives it the same arguments.
    pub(crate) fn map_block(&mut self, block: BlockId, copy: BlockId, editor: &mut Editor<'_>) {
        self.blocks[block.index()] = Some(copy);
        for &argument in &self.source[block].args {
            if let ValueDef::Argument { ty, attrs, .. } = self.source[argument] {
                self.values[argument.index()] = Some(editor.add_argument(copy, self.ty(ty), attrs));
            }
        }
    }

    /// The copy of a value whose definition has been copied. Any other becomes `undef`.
    pub(crate) fn value(&self, value: Value, editor: &mut Editor<'_>) -> Value {
        let ty = if let ValueDef::Undef(ty) = self.source[value] { ty.map(|ty| self.ty(ty)) } else { None };
        self.values[value.index()].unwrap_or_else(|| editor.body_mut().new_value(ValueDef::Undef(ty)))
    }

    pub(crate) fn inst(&mut self, id: InstId, place: Place, editor: &mut Editor<'_>) -> InstId {
        let mut inst = self.source[id].clone();
        if self.source.archetype_count > 0 {
            inst.map_types(&mut |ty| self.ty(ty));
        }
        let mapped = |imm: Imm| match imm {
            Imm::Archetype(own) => Some(Imm::Archetype(Archetype(own.0 + self.first_archetype))),
            Imm::Target(target) => Some(Imm::Target(Target { block: self.blocks[target.block.index()]?, ..target })),
            other => Some(other),
        };
        if inst.imms.iter().any(|imm| matches!(imm, Imm::Archetype(_) | Imm::Target(_))) {
            inst.imms = inst.imms.into_iter().filter_map(mapped).collect();
        }
        for operand in &mut inst.operands {
            operand.value = self.value(operand.value, editor);
        }
        let copy = editor.insert_with_results(place, inst, self.source.results(id).len());
        for (own, new) in self.source.results(id).zip(editor.results(copy)) {
            self.values[own.index()] = Some(new);
        }
        copy
    }
}
