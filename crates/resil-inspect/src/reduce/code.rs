//! Cuts within functions. A value that loses its definition becomes `undef`.

use std::collections::BTreeSet;
use std::ops::Range;

use resil_db::{Kind, Version, queries};
use resil_ir::{
    BlockId, Body, Editor, Function, FunctionType, Header, Inst, InstId, List, Opcode, Traits, Value, ValueDef,
};
use resil_syntax::{Item, SourceMap, print_function, print_leading_comments};
use resil_types::ValueTypes;

use super::candidate::{Candidate, Chooser, Part};

/// A function under change.
struct Draft<'a> {
    header: Header,
    editor: Editor<'a>,
    /// Of the values that it had at first.
    types: &'a ValueTypes,
}

/// Leaves a declaration.
pub(super) fn bodies(candidate: &Candidate, chooser: &mut Chooser) -> String {
    candidate.rewritten(|part| {
        part.label.function_name()?;
        let header = resil_db::header(part.db, part.item).filter(|header| header.has_body)?;
        let declared = Header { effects: List::EMPTY, ..header.without_body() };
        chooser.pick_next().then(|| print(part, declared, None, &SourceMap::default()))
    })
}

/// All `loc`s and scopes, in one cut.
pub(super) fn positions(candidate: &Candidate, chooser: &mut Chooser) -> String {
    let has_any = candidate.text.contains(", loc ") || candidate.text.contains("sil_scope");
    if !has_any || !chooser.pick_next() {
        return candidate.text.clone();
    }
    candidate.rewritten(|part| {
        if part.label.kind == Kind::Scopes {
            return Some(String::new());
        }
        let (function, _) = well_formed(part)?;
        Some(print(part, function.header, function.body.clone(), &SourceMap::default()))
    })
}

/// Ends a block in `unreachable`. That also lifts the duty to consume values and to free the stack.
pub(super) fn terminators(candidate: &Candidate, chooser: &mut Chooser) -> String {
    edit_functions(candidate, |Draft { editor, .. }| {
        let all = editor.blocks().filter_map(|block| editor.last_inst(block));
        let chosen = chooser.pick(all.filter(|&last| editor[last].op != Opcode::Unreachable));
        for &terminator in &chosen {
            editor.rewrite(terminator, Inst::unreachable());
        }
        if !chosen.is_empty() {
            editor.remove_unreachable_blocks();
        }
    })
}

/// Takes one way out of a block that has several.
pub(super) fn branches(candidate: &Candidate, chooser: &mut Chooser) -> String {
    edit_functions(candidate, |Draft { editor, .. }| {
        let edges = editor.blocks().flat_map(|block| editor.outgoing_edges(block));
        let mut chosen = chooser.pick(edges.filter(|edge| editor[edge.terminator].op != Opcode::Br));
        chosen.dedup_by_key(|edge| edge.terminator);
        for &edge in &chosen {
            let target = editor.edge_target(edge);
            let mut passed: Vec<Value> = editor.edge_arguments(edge).iter().map(|operand| operand.value).collect();
            for argument in editor[target].args.clone().into_iter().skip(passed.len()) {
                let ValueDef::Argument { ty, .. } = editor[argument] else { continue };
                passed.push(editor.undef(ty));
            }
            editor.rewrite(edge.terminator, Inst::branch(target, &passed));
        }
        if !chosen.is_empty() {
            editor.remove_unreachable_blocks();
        }
    })
}

/// Joins blocks that follow each other, and removes those that nothing leads to.
pub(super) fn straight_blocks(candidate: &Candidate, chooser: &mut Chooser) -> String {
    edit_functions(candidate, |Draft { editor, .. }| {
        if editor.blocks().len() > 1 && chooser.pick_next() {
            editor.remove_unreachable_blocks();
            editor.merge_straight_blocks();
        }
    })
}

/// With an instruction go those that only end or describe its result.
pub(super) fn instructions(candidate: &Candidate, chooser: &mut Chooser) -> String {
    edit_functions(candidate, |draft| {
        let editor = &draft.editor;
        let chosen = chooser.pick(editor.insts().filter(|&inst| editor.next_inst(inst).is_some()));
        let users = chosen.iter().flat_map(|&inst| editor.results(inst)).flat_map(|result| editor.users(result));
        let mut to_remove: Vec<InstId> = users.filter(|&user| only_cleans_up(&editor[user])).collect();
        to_remove.extend(chosen);
        for inst in to_remove.into_iter().rev() {
            if draft.editor.is_attached(inst) {
                draft.remove(inst);
            }
        }
    })
}

fn only_cleans_up(inst: &Inst) -> bool {
    let destroys = inst.is(Traits::RELEASES) && inst.only_operand().is_some() && inst.op.result_count() == Some(0);
    let ends = destroys || inst.is(Traits::ENDS_SCOPE) || inst.is(Traits::FREES_STACK);
    !inst.is(Traits::TERMINATOR) && (ends || inst.op == Opcode::DebugValue)
}

/// Replaces an instruction by its first operand if that has its type, as for a copy, a borrow or a mark.
pub(super) fn copies(candidate: &Candidate, chooser: &mut Chooser) -> String {
    edit_functions(candidate, |Draft { editor, types, .. }| {
        let keeps_type = |&inst: &InstId| match (editor.result(inst), editor[inst].operand(0)) {
            (Some(result), Some(operand)) => types.ty(result).is_some() && types.ty(result) == types.ty(operand),
            _ => false,
        };
        let is_single = |&inst: &InstId| editor.results(inst).len() == 1;
        for inst in chooser.pick(editor.insts().filter(is_single).filter(keeps_type)) {
            let (Some(result), Some(operand)) = (editor.result(inst), editor[inst].operand(0)) else { continue };
            let users: BTreeSet<InstId> = editor.users(result).into_iter().collect();
            for user in users {
                if editor[user].is(Traits::ENDS_SCOPE) && !editor[user].is(Traits::TERMINATOR) {
                    editor.remove(user);
                }
            }
            editor.replace(inst, operand);
        }
    })
}

/// Those of a block with what is passed to them, and those of a function with its parameters.
pub(super) fn arguments(candidate: &Candidate, chooser: &mut Chooser) -> String {
    edit_functions(candidate, |draft| {
        for block in draft.editor.blocks().collect::<Vec<_>>() {
            let (editor, is_entry) = (&draft.editor, block == draft.editor.entry());
            let all = editor[block].args.clone();
            let removable = match draft.header.function_type() {
                // Indirect results come first.
                Some(ty) if is_entry => all.len().checked_sub(ty.params.len()).map(|first| &all[first..]),
                _ => editor.incoming_edges(block).all(|edge| editor.passes_operands(edge)).then_some(&all[..]),
            };
            let removable = removable.unwrap_or_default();
            let chosen = chooser.pick(removable.iter().copied());
            if chosen.is_empty() {
                continue;
            }
            for &argument in &chosen {
                draft.replace_by_undef(argument);
            }
            draft.editor.retain_arguments(block, |argument| !chosen.contains(&argument));
            if is_entry && let Some(ty) = draft.header.function_type() {
                let kept = ty.params.into_iter().zip(removable).filter(|(_, argument)| !chosen.contains(argument));
                draft.header.ty = FunctionType { params: kept.map(|(param, _)| param).collect(), ..*ty }.intern();
            }
        }
    })
}

/// What stands in square brackets on a function, and its lines of effects.
pub(super) fn attributes(candidate: &Candidate, chooser: &mut Chooser) -> String {
    candidate.rewritten(|part| {
        let (function, map) = well_formed(part)?;
        let mut header = function.header;
        let dropped = chooser.pick(header.attrs);
        header.attrs = header.attrs.into_iter().filter(|attr| !dropped.contains(attr)).collect();
        if !header.effects.is_empty() && chooser.pick_next() {
            header.effects = List::EMPTY;
        }
        (header != function.header).then(|| print(part, header, function.body.clone(), map))
    })
}

impl Draft<'_> {
    fn remove(&mut self, inst: InstId) {
        let results: Vec<Value> = self.editor.results(inst).collect();
        self.editor.remove(inst);
        for result in results {
            self.replace_by_undef(result);
        }
    }

    fn replace_by_undef(&mut self, value: Value) {
        if self.editor.is_used(value) {
            let stated = || self.editor.uses(value).find_map(|(user, index)| self.editor[user].operands[index].stated);
            let ty = self.types.ty(value).or_else(stated);
            let undef = self.editor.body_mut().new_value(ValueDef::Undef(ty));
            self.editor.replace_uses(value, undef);
        }
    }
}

fn edit_functions(candidate: &Candidate, mut edit: impl FnMut(&mut Draft<'_>)) -> String {
    candidate.rewritten(|part| {
        let (function, map) = well_formed(part)?;
        let body = function.body.as_ref().filter(|body| is_editable(body))?;
        let types = queries::types(part.db, Version::Source(part.item))?;
        let mut draft = Draft { header: function.header, editor: Editor::new(body), types };
        edit(&mut draft);
        let body = draft.editor.finish()?;
        Some(print(part, draft.header, Some(body), map))
    })
}

/// The editor relies on this much, and the input may be one that a verifier rejects.
fn is_editable(body: &Body) -> bool {
    body.insts().all(|inst| {
        let passes_enough = |(target, passed): (BlockId, Range<usize>)| body[target].args.len() == passed.len();
        let is_last = body.next_inst(inst).is_none();
        let is_in_place = body[inst].op == Opcode::Unknown || body[inst].is(Traits::TERMINATOR) == is_last;
        is_in_place && (!body[inst].is(Traits::BRANCH) || body[inst].edges().all(passes_enough))
    })
}

/// A function with a syntax error would not print as it was.
fn well_formed<'a>(part: Part<'a>) -> Option<(&'a Function, &'a SourceMap)> {
    part.label.function_name()?;
    let parsed = resil_db::parse(part.db, part.item);
    match &parsed.item {
        Item::Function(function) if !function.has_errors => Some((function, &parsed.source_map)),
        _ => None,
    }
}

fn print(part: Part<'_>, header: Header, body: Option<Body>, map: &SourceMap) -> String {
    let mut out = String::new();
    print_leading_comments(&mut out, part.text);
    print_function(&mut out, &Function { header, body, has_errors: false }, map, None);
    match out.rfind("} // end sil function") {
        Some(comment) => format!("{}}}\n", &out[..comment]),
        None => out,
    }
}
