//! The functions that a function calls, and those that it hands on for others to call.

use resil_analysis::Callees;
use resil_ir::{Body, InstId, Opcode, Symbol, Traits, Uses};

use super::queries::callees;
use super::version::Version;
use crate::program::index::Db;
use crate::source::log::running;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub site: InstId,
    pub callee: Symbol,
    pub kind: LinkKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Calls,
    /// The call may reach others too.
    MayCall,
    HandsOn,
}

#[salsa::tracked(returns(deref))]
pub fn links(db: &dyn Db, version: Version) -> Vec<Link> {
    let _span = running(db, "links", || version.label(db));
    version.body(db).map(|body| find_links(body, callees(db, version))).unwrap_or_default()
}

/// In the order of the text, as `calls` must be.
pub fn find_links(body: &Body, calls: &[(InstId, Callees)]) -> Vec<Link> {
    let uses = Uses::new(body);
    let mut calls = calls.iter().peekable();
    let mut links = Vec::new();
    for site in body.insts() {
        if let Some((_, callees)) = calls.next_if(|(call, _)| *call == site) {
            let is_certain = callees.is_complete && callees.functions.len() == 1;
            let kind = if is_certain { LinkKind::Calls } else { LinkKind::MayCall };
            links.extend(callees.functions.iter().map(|&callee| Link { site, callee, kind }));
        } else if hands_on(body, &uses, site) {
            body[site].for_each_symbol(|callee| links.push(Link { site, callee, kind: LinkKind::HandsOn }));
        }
    }
    // A key path names its getter as its identity too.
    links.dedup();
    links
}

fn hands_on(body: &Body, uses: &Uses, inst: InstId) -> bool {
    match body[inst].op {
        Opcode::FunctionRef | Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef => {
            !is_only_called(body, uses, inst)
        }
        _ => body[inst].key_path().is_some(),
    }
}

fn is_only_called(body: &Body, uses: &Uses, reference: InstId) -> bool {
    // Each instruction has one first operand, so none is reached twice.
    let mut worklist: Vec<_> = body.results(reference).collect();
    while let Some(function) = worklist.pop() {
        for (user, index) in uses.of(body, function) {
            match body[user].op {
                _ if index > 0 => return false,
                op if op == Opcode::PartialApply || op.keeps_callee() => worklist.extend(body.results(user)),
                _ if body[user].is(Traits::APPLY | Traits::FREES_STACK) => {}
                Opcode::DebugValue | Opcode::EndBorrow | Opcode::DestroyValue => {}
                Opcode::StrongRetain | Opcode::StrongRelease | Opcode::RetainValue | Opcode::ReleaseValue => {}
                _ => return false,
            }
        }
    }
    true
}
