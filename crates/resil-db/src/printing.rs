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
use crate::pass::{Job, Step};
use crate::program::Context;
use crate::{Db, Diagnostic, Item, Module, Pass, Pipeline};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Printed {
    pub text: Box<str>,
    pub counts: Vec<(Pass, Counts)>,
}

impl Printed {
    fn new(text: &str, steps: &[(Pass, &Step)]) -> Printed {
        let counted = steps.iter().filter(|(_, step)| step.counts != Counts::default());
        Printed { text: text.into(), counts: counted.map(|&(pass, step)| (pass, step.counts.clone())).collect() }
    }
}

/// An item as it is printed, and the functions that passes created for it.
pub(crate) struct Outputs {
    pub(crate) own: Arc<Printed>,
    pub(crate) created: Vec<(Symbol, Arc<Printed>)>,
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

        syntax::print_leading_comments(&mut out, text);
        print_function(&mut out, annotated.as_ref().unwrap_or(function), &parsed.source_map, types);
    } else {
        syntax::print_verbatim(&mut out, text);
    }
    Printed::new(&out, steps)
}

/// Prints a function that a pass made. It has the positions, if any, of the one that it was made from.
pub(crate) fn print_created(
    function: &Function,
    map: &SourceMap,
    steps: &[(Pass, &Step)],
    types: Option<&ValueTypes>,
) -> Printed {
    let mut out = String::from("\n");
    print_function(&mut out, function, map, types);
    Printed::new(&out, steps)
}

fn print_function(out: &mut String, function: &Function, map: &SourceMap, types: Option<&ValueTypes>) {
    let type_of = |value| types?.ty(value);
    syntax::print_function(out, function, map, types.is_some().then_some::<syntax::TypeOf<'_>>(&type_of));
}

/// A summary describes the source, so it does not fit a function whose signature a pass has changed.
fn with_effects_lines(module: Module<'_>, source: &Function, function: &Function) -> Option<Function> {
    LocalEffects::trusted_body(function).filter(|_| function.header.ty == source.header.ty)?;
    let effects = module.inferred(function.header.name).summary(module.db).lines(&function.header);
    Some(Function { header: Header { effects, ..function.header }, ..function.clone() })
}

/// Parses, optimizes and prints an item, and drops all that lies between. No pass may need memos.
pub(crate) fn print_directly(db: &dyn Db, item: Item, pipeline: &Pipeline) -> (Outputs, Vec<Diagnostic>) {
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
            let context = &Context { module, earlier: &pipeline.passes[..stage] };
            let shape = || {
                let body = function.body.as_ref()?;
                let (dominators, cfg) = flow.get_or_init(|| {
                    let cfg = Cfg::new(body);
                    (Dominators::new(&cfg), cfg)
                });
                Some((cfg, dominators))
            };
            let step = pass.run(&Job { function: &function, origin: None, context, flow: &shape });
            if !Arc::ptr_eq(&function, &step.function) {
                (function, flow) = (step.function.clone(), OnceCell::new());
            }
            steps.push((pass, step));
        }
        types = pipeline.print_types.then(|| ValueTypes::infer(&function, &Types::within(&module, &function)));
    }
    let steps: Vec<_> = steps.iter().map(|(pass, step)| (*pass, step)).collect();
    let added = steps.iter().flat_map(|(_, step)| &step.added);
    let created =
        added.map(|it| (it.header.name, Arc::new(print_created(it, &parsed.source_map, &[], None)))).collect();
    let printed = Outputs { own: Arc::new(print(module, text, &parsed, &steps, types.as_ref())), created };
    let first = unique_key(item.label(db)).and_then(|key| db.index().definitions(module.file, key).first().copied());
    (printed, syntax_diagnostics(db, item, &parsed, first))
}
