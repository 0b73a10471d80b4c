//! The verifier. It reports only what it knows to be wrong, and runs in stages so that one slip makes one error:
//!
//! 1. The types of operands, calls and block arguments, and which instructions may stand in the function.
//! 2. Dominance.
//! 3. If those hold, what must be true along each path: stack order, scopes, lifetimes and initialized memory.
//!
//! A check that returns `Option<()>` does so only to stop, with `?`, at what it does not know.

mod builtins;
mod calls;
mod dominance;
mod edges;
mod lifetimes;
mod memory;
mod operands;
mod paths;
mod qualifiers;
mod reborrows;
mod slots;
mod stack;

use std::cell::RefCell;

use resil_ir::tables::Stage;
use resil_ir::{
    Body, Function, FunctionType, Header, InstId, List, Opcode, Ownership, Symbol, Traits, Ty, Uses, Value,
};
use resil_types::{Types, ValueTypes};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Cfg, Dominators, Finding, Message, Site, message};

/// What the verifier asks about the rest of the module.
pub trait Symbols {
    fn header(&self, name: Symbol) -> Option<Header>;
    fn stage(&self) -> Option<Stage>;
}

#[derive(Clone, Copy)]
pub struct VerifyInput<'a, 'd> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub values: &'a ValueTypes,
    pub types: &'a Types<'d>,
    pub module: &'a dyn Symbols,
}

struct Verifier<'a, 'd> {
    body: &'a Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    values: &'a ValueTypes,
    types: &'a Types<'d>,
    module: &'a dyn Symbols,
    uses: &'a Uses,
    own_type: Option<FunctionType>,
    is_ossa: bool,
    /// Whether it is in OSSA, and has not asked to be spared the rules for values and memory.
    checks_ownership: bool,
    reborrows: FxHashSet<Value>,
    parts: RefCell<FxHashMap<Ty, Option<List<Ty>>>>,
    findings: Vec<Finding>,
}

pub fn verify(input: VerifyInput<'_, '_>) -> Vec<Finding> {
    let VerifyInput { function, cfg, dominators, values, types, module } = input;
    let Function { header, body: Some(body), has_errors } = function else { return Vec::new() };
    let has_semantics = |wanted: &str| header.semantics().any(|name| name == wanted);
    if has_semantics("sil.verify_none") {
        return Vec::new();
    }
    let is_ossa = header.is_ossa();
    let mut verifier = Verifier {
        body,
        cfg,
        dominators,
        values,
        types,
        module,
        uses: &Uses::new(body),
        own_type: types.own_type(header),
        is_ossa,
        checks_ownership: is_ossa && !has_semantics("verify.ownership.sil.never"),
        reborrows: if is_ossa { reborrows::reborrows(body) } else { FxHashSet::default() },
        parts: RefCell::default(),
        findings: Vec::new(),
    };
    if !has_errors {
        verifier.check_entry();
    }
    for inst in body.insts().filter(|&inst| !matches!(body[inst].op, Opcode::Unknown | Opcode::Invalid)) {
        let checks =
            [Verifier::check_operands, Verifier::check_call, Verifier::check_edges, Verifier::check_qualifiers];
        // A line that could not be read may have been a label, so only what is local to an instruction is sure.
        let checks = if *has_errors { &checks[..2] } else { &checks[..] };
        let before = verifier.findings.len();
        for check in checks {
            check(&mut verifier, inst);
            if verifier.findings.len() > before {
                break;
            }
        }
    }
    let is_terminated = |block| body.last_inst(block).is_some_and(|last| body[last].is(Traits::TERMINATOR));
    if !has_errors && body.blocks().all(is_terminated) {
        verifier.check_dominance();
        if verifier.findings.is_empty() {
            let dead_ends = cfg.dead_ends();
            verifier.check_stack(&dead_ends);
            verifier.check_lifetimes(&dead_ends);
        }
    }
    // Last, since its warnings must not keep any other check from running.
    verifier.check_builtins();
    verifier.findings
}

impl Verifier<'_, '_> {
    fn ty(&self, value: Value) -> Option<Ty> {
        self.values.ty(value)
    }

    fn operand_type(&self, inst: InstId, index: usize) -> Option<Ty> {
        self.ty(self.body[inst].operand(index)?)
    }

    fn ownership(&self, value: Value) -> Option<Ownership> {
        self.values.ownership(value)
    }

    fn report(&mut self, code: &'static str, site: impl Into<Site>, message: impl Into<Message>) {
        self.findings.push(Finding::error(code, site, message));
    }

    /// Reports a fault in how `inst` uses `value`, and points at the definition too.
    fn report_use(&mut self, code: &'static str, inst: InstId, value: Value, message: Message) {
        let finding = Finding::error(code, inst, message);
        self.findings.push(match self.body.defining_block(value) {
            Some(_) => finding.note(value, message![value, " is defined here"]),
            None => finding,
        });
    }

    /// Reports an operand whose type is surely not `wanted`. `role` leads up to that type: "the callee takes".
    fn expect_type(&mut self, inst: InstId, index: usize, wanted: Option<Ty>, role: impl FnOnce() -> Message) {
        if let (Some(actual), Some(wanted)) = (self.operand_type(inst, index), wanted)
            && self.types.differ(actual, wanted)
        {
            let value = self.body[inst].operands[index].value;
            let message = message![value, " has type ", actual, ", but ", role(), " ", wanted];
            self.report_use("type-mismatch", inst, value, message);
        }
    }
}

/// "1 argument", "2 arguments".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
