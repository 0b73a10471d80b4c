//! Region isolation: which non-Sendable values may alias, and whether sending one is safe. This crate is internal to resil.

mod actors;
mod captures;
mod context;
mod dead_paths;
mod explain;
mod names;
mod owners;
pub mod phrases;
mod preconcurrency;
mod regions;
mod sent_captures;
mod severity;
pub mod solver;
mod symbols;
mod translate;
mod translation;
mod unjudged;

pub use captures::Summary;
pub use regions::{Regions, regions};
use resil_analysis::{Cfg, Finding, Symbols};
use resil_ir::tables::Stage;
use resil_ir::{AttrKind, Body, Function, FunctionType, Inst, InstId, Isolation, Opcode, Symbol, TypeAttrKind};
use resil_types::{FileImport, Types, ValueTypes};

use crate::context::{Context, is_sending};
use crate::explain::{Explainer, Race};
use crate::translate::translate;

/// What the analysis of one function reads about the rest of its module.
pub trait Neighbours: Symbols {
    /// What [`summarize`] says about the function of this name, if it has a body.
    fn summary(&self, function: Symbol) -> Option<Summary>;
}

#[derive(Clone, Copy)]
pub struct Input<'a, 'd> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub values: &'a ValueTypes,
    pub types: &'a Types<'d>,
    pub module: &'a dyn Neighbours,
    /// The `debug_value`, `alloc_box` or `alloc_stack` of each local that is declared `nonisolated(unsafe)`.
    pub unsafe_variables: &'a [InstId],
    /// Those of the function's Swift file, if it is at hand. Otherwise all of its module's count.
    pub imports: Option<&'a [FileImport]>,
}

/// The data races that sending a value risks in this function.
pub fn check(input: Input<'_, '_>) -> Vec<Finding> {
    if !may_send(input.function, input.types, input.module) {
        return Vec::new();
    }
    with_context(input, |cx| {
        let mut findings: Vec<Finding> = races(cx).into_iter().map(|race| race.finding).collect();
        findings.dedup();
        if cx.become_strict() {
            let warnings = severity::unseen_by_compiler(&findings, races(cx));
            findings.extend(warnings);
        }
        if cx.assume_the_worst() {
            let warnings = unjudged::warnings(cx, &findings, races(cx));
            findings.extend(warnings);
        }
        findings
    })
}

fn races(cx: &Context<'_, '_>) -> Vec<Race> {
    // Swift 6.2 does not check top-level code.
    if cx.is_script() && !cx.is_strict() {
        return Vec::new();
    }
    let translation = translate(cx, &|name| cx.input.module.summary(name));
    let mut violations = solver::solve(&translation.problem, cx.cfg);
    severity::drop_overridable_calls(cx, &translation, &mut violations);
    if violations.is_empty() && translation.crossing_results.is_empty() {
        return Vec::new();
    }
    let explainer = Explainer::new(cx, &translation);
    let of_results = translation.crossing_results.iter().map(|&result| explainer.crossing_result(result));
    let of_rivals = violations.iter().flat_map(|it| explainer.rival_captures(it));
    let races = violations.iter().filter_map(|it| explainer.violation(it)).chain(of_rivals).chain(of_results);
    races.filter_map(|race| preconcurrency::excuse(cx, severity::soften_conformance(cx, race))).collect()
}

/// What a closure does with its captures. It asks for no other summary, and does not read `unsafe_variables`.
pub fn summarize(input: Input<'_, '_>) -> Summary {
    with_context(Input { unsafe_variables: &[], ..input }, |cx| {
        let ty = input.function.header.function_type();
        // The captures of an `async let` are `sending`.
        let is_child = cx.parameters().any(|(value, param)| is_sending(param) && cx.is_capture(value));
        let sent = if is_child { sent_captures::given_to_actors(cx) } else { Default::default() };
        let is_actors_task =
            ty.is_some_and(|ty| ty.attrs.has(TypeAttrKind::Sendable)) && cx.own_domain().actor().is_some();
        let leaving = if is_child || is_actors_task { sent_captures::leaving(cx) } else { Default::default() };
        Summary::new(cx, &sent, &leaving)
    })
}

/// Whether [`check`] could find anything. It is cheap, and needs neither the control flow nor the values' types.
pub fn may_send(function: &Function, types: &Types<'_>, module: &dyn Symbols) -> bool {
    let (header, Some(body)) = (&function.header, &function.body) else { return false };
    // The compiler has checked what is canonical, and its thunks only forward what their callers pass.
    if [AttrKind::Canonical, AttrKind::Thunk, AttrKind::ReabstractionThunk].iter().any(|&it| header.attrs.has(it)) {
        return false;
    }
    // Whom its parameters belong to, and which of its calls cross, would be guesses.
    if header.isolation == Some(Isolation::Unknown) {
        return false;
    }
    let is_raw = module.stage().is_none_or(|stage| stage == Stage::Raw);
    let callee = |call: &Inst| body.definition(call.operand(0)?)?.symbol();
    let may_cross = |inst: &Inst| {
        let Some(ty) = inst.callee_type() else { return inst.op == Opcode::HopToExecutor };
        if mentions_sending(ty) {
            return true;
        }
        if inst.op == Opcode::PartialApply {
            ty.params.iter().any(|param| param.attrs.has(TypeAttrKind::Isolated))
                || callee(inst).and_then(|name| actors::header_domain(module.header(name)?).actor()).is_some()
        } else {
            callee(inst).is_some_and(|name| symbols::is_allocator(name, ty)) && actors::makes_actor(types, ty)
        }
    };
    is_raw && header.function_type().is_some_and(mentions_sending)
        || body.insts().any(|id| body[id].has(AttrKind::CalleeIsolation) || is_raw && may_cross(&body[id]))
}

fn mentions_sending(ty: &FunctionType) -> bool {
    ty.params.iter().chain(ty.results.iter()).copied().any(is_sending)
}

fn with_context<T: Default>(input: Input<'_, '_>, analyse: impl FnOnce(&Context<'_, '_>) -> T) -> T {
    let Some(body) = input.function.body.as_ref().filter(|body| body.blocks().len() > 0) else { return T::default() };
    let folded: Option<(Cfg, Body)> =
        dead_paths::without_dead_paths(body, input.values).map(|body| (Cfg::new(&body), body));
    let (cfg, body) = folded.as_ref().map_or((input.cfg, body), |(cfg, body)| (cfg, body));
    analyse(&Context::new(input, body, cfg))
}
