//! One member's part of the output.

use std::sync::Arc;

use resil_ir::{Function, Inst, Lineage, Opcode, Symbol, Ty};
use resil_syntax::split::Kind;
use resil_syntax::{self as syntax, NewScopes, SourceMap, TypeOf};
use resil_types::{Types, ValueTypes};

use crate::program::file::File;
use crate::program::key::scope_numbers;
use crate::source::item::ItemData;

pub(super) struct Printed {
    text: Arc<str>,
    new_scopes: NewScopes,
    /// The highest number among the scopes that the item itself defines.
    pub(super) highest_scope: u32,
    /// The globals that code from other functions names, with their types.
    pub(super) globals: Vec<(Symbol, Ty)>,
}

impl Printed {
    pub(super) fn has_new_scopes(&self) -> bool {
        self.new_scopes.count() > 0
    }

    /// An item that is no function, as it was written.
    pub(super) fn verbatim(item: &ItemData) -> Printed {
        let mut text = String::with_capacity(item.text.len());
        syntax::print_verbatim(&mut text, &item.text);
        Printed {
            text: text.into(),
            new_scopes: NewScopes::default(),
            highest_scope: highest_scope(item),
            globals: Vec::new(),
        }
    }

    /// The declaration of another module's global.
    pub(super) fn external_global(name: Symbol, ty: Ty) -> Printed {
        let text = format!("\nsil_global public_external @{name} : ${ty}\n").into();
        Printed { text, new_scopes: NewScopes::default(), highest_scope: 0, globals: Vec::new() }
    }

    /// `written` is the function's own text and source map, if it has any.
    pub(super) fn function(
        file: File<'_>,
        function: &Function,
        written: Option<(&str, &SourceMap)>,
        print_types: bool,
    ) -> Printed {
        let no_map = SourceMap::default();
        let (item_text, map) = written.unwrap_or(("", &no_map));
        let types = Types::within(&file, function);
        let values = print_types.then(|| ValueTypes::infer(function, &types));
        let type_of = |value| {
            let ty = values.as_ref()?.ty(value)?;
            // The file's own functions keep the spellings that the compiler prints.
            Some(if written.is_some() { ty } else { types.readable(ty) })
        };
        let type_of: Option<TypeOf<'_>> = if print_types { Some(&type_of) } else { None };
        let mut text = String::with_capacity(item_text.len());
        let new_scopes = syntax::print_optimized(&mut text, function, item_text, map, &file, type_of);
        Printed { text: text.into(), new_scopes, highest_scope: 0, globals: borrowed_globals(function) }
    }
}

fn borrowed_globals(function: &Function) -> Vec<(Symbol, Ty)> {
    let Some(body) = function.body.as_ref().filter(|body| body.lineage != Lineage::default()) else {
        return Vec::new();
    };
    let global = |inst: &Inst| match inst.op {
        Opcode::GlobalAddr | Opcode::GlobalValue => Some((inst.symbol()?, inst.last_type()?.object())),
        Opcode::AllocGlobal => Some((inst.symbol()?, Ty::unit())),
        _ => None,
    };
    body.insts().filter_map(|inst| global(&body[inst])).collect()
}

pub(super) fn highest_scope(item: &ItemData) -> u32 {
    if item.label.kind == Kind::Scopes { scope_numbers(&item.text).max().unwrap_or(0) } else { 0 }
}

/// The text of each part, with the new scopes numbered after the file's own.
pub(super) fn number_scopes<'a>(parts: impl Iterator<Item = &'a Printed>, highest_scope: u32) -> Vec<Arc<str>> {
    let mut next = u64::from(highest_scope) + 1;
    let mut texts = Vec::with_capacity(parts.size_hint().0);
    for Printed { text, new_scopes, .. } in parts {
        if new_scopes.count() == 0 {
            texts.push(text.clone());
        } else {
            texts.push(new_scopes.number(text, next).into());
            next += u64::from(new_scopes.count());
        }
    }
    texts
}
