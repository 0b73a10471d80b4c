//! An item's part of the output, and the way to it for a single run, which memoizes nothing about the item itself.

use std::cell::OnceCell;
use std::sync::Arc;

use resil_analysis::{Cfg, Dominators, LocalEffects};
use resil_ir::{Function, Header, Symbol};
use resil_passes::Counts;
use resil_syntax::{self as syntax, ParsedItem, SourceMap};
use resil_types::{Types, ValueTypes};

use crate::diagnostics::syntax_diagnostics;
use crate::module::unique_key;
use crate::pass::Step;
use crate::{Db, Diagnostic, Item, Module, Pass, Pipeline};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Printed {
    pub text: Box<str>,
    /// The functions that passes added for this item.
    pub(crate) added: Vec<(Symbol, Arc<Printed>)>,
    pub counts: Vec<(Pass, Counts)>,
}

/// Prints a parsed item after the `steps` that it went through. `types` are those of the last function.
pub(crate) fn print(
    module: Module<'_>,
    text: &str,
    parsed: &ParsedItem,
    steps: &[(Pass, &Step)],
    types: Option<&ValueTypes>,
) -> Printed {
    let mut out = String::with_capacity(text.len());
    if let syntax::Item::Function(source) = &parsed.item {
        let function = steps.last().map_or(source, |(_, step)| &step.function);
        let has_lines = steps.iter().any(|&(pass, _)| pass == Pass::ComputeSideEffects);
        let annotated = if has_lines { with_effects_lines(module, source, function) } else { None };
        let type_of = |value| types?.ty(value);
        let type_of = types.is_some().then_some::<syntax::TypeOf<'_>>(&type_of);
        syntax::print_leading_comments(&mut out, text);
        syntax::print_function(&mut out, annotated.as_ref().unwrap_or(function), &parsed.source_map, type_of);
    } else {
        syntax::print_verbatim(&mut out, text);
    }
    let added = steps.iter().flat_map(|(_, step)| &step.added).map(|it| (it.header.name, Arc::new(print_added(it))));
    let counted = steps.iter().filter(|(_, step)| step.counts != Counts::default());
    Printed {
        text: out.as_str().into(),
        added: added.collect(),
        counts: counted.map(|&(pass, step)| (pass, step.counts.clone())).collect(),
    }
}

/// A summary describes the source, so it does not fit a function whose signature a pass has changed.
fn with_effects_lines(module: Module<'_>, source: &Function, function: &Function) -> Option<Function> {
    LocalEffects::trusted_body(function).filter(|_| function.header.ty == source.header.ty)?;
    let effects = module.inferred(function.header.name).summary(module.db).lines(&function.header);
    Some(Function { header: Header { effects, ..function.header }, ..function.clone() })
}

fn print_added(function: &Function) -> Printed {
    let mut out = String::from("\n");
    syntax::print_function(&mut out, function, &SourceMap::default(), None);
    Printed { text: out.into(), ..Printed::default() }
}

/// Parses, optimizes and prints an item, and drops all that lies between. No pass may need a barrier.
pub(crate) fn print_directly(db: &dyn Db, item: Item, pipeline: &Pipeline) -> (Arc<Printed>, Vec<Diagnostic>) {
    let (text, module) = (item.text(db), Module::seen_from(db, item));
    let parsed = syntax::parse_item(text);
    let mut steps: Vec<(Pass, Step)> = Vec::new();
    let mut types = None;
    if let syntax::Item::Function(source) = &parsed.item
        && source.body.is_some()
    {
        let mut function = source.clone();
        let mut flow = OnceCell::new();
        for (stage, &pass) in pipeline.passes.iter().enumerate() {
            let step = pass.run(&function, module, &pipeline.passes[..stage], || {
                let body = function.body.as_ref()?;
                let (dominators, cfg) = flow.get_or_init(|| {
                    let cfg = Cfg::new(body);
                    (Dominators::new(&cfg), cfg)
                });
                Some((cfg, dominators))
            });
            if !Arc::ptr_eq(&function, &step.function) {
                (function, flow) = (step.function.clone(), OnceCell::new());
            }
            steps.push((pass, step));
        }
        types = pipeline.print_types.then(|| ValueTypes::infer(&function, &Types::within(&module, &function.header)));
    }
    let steps: Vec<_> = steps.iter().map(|(pass, step)| (*pass, step)).collect();
    let printed = Arc::new(print(module, text, &parsed, &steps, types.as_ref()));
    let first = unique_key(item.label(db)).and_then(|key| db.index().definitions(module.file, key).first().copied());
    (printed, syntax_diagnostics(db, item, &parsed, first))
}
