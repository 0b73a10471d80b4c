//! Where an instruction is in the Swift source, through the calls that were inlined on the way to it.
//!
//! Optimized code has few `loc`s of its own, but each of its scopes names the one around it, and the call that brought it:
//!
//! ```text
//! sil_scope 2 { loc "App.swift":9:5 parent @caller }
//! sil_scope 3 { parent @append inlined_at 2 }
//! strong_retain %0, scope 3                          // in `append`, in `caller` at App.swift:9:5
//! ```

use resil_ir::tables::{Loc, Scope, ScopeParent};
use resil_ir::{Body, InstId, Symbol};
use resil_syntax::{DebugInfo, Sources};

use crate::program::file::File;

/// Malformed scopes can form a ring.
const MAX_SCOPES: usize = 4096;

/// A function whose code an instruction is part of, and the place in it.
pub struct Frame {
    pub function: Symbol,
    pub loc: Option<Loc>,
}

/// Innermost first. `body` is that of `function`, at any stage.
pub fn frames(file: File<'_>, function: Symbol, body: &Body, inst: InstId) -> Vec<Frame> {
    let mut frames = Vec::new();
    let mut next = body.origin(inst);
    while let Some(position) = next {
        let inlined = body.lineage.inlined_call(position.frame);
        let source = inlined.map_or(body.lineage.copy_of.unwrap_or(function), |call| call.source);
        let written = file.source_map(source).map(|map| map.debug_info(InstId::from_index(position.index as usize)));
        frames.extend(written_frames(source, written.unwrap_or_default(), &|id| file.scope(source, id)));
        next = inlined.and_then(|call| call.call);
    }
    frames
}

/// The outermost position, which is in the function's own source if any is.
pub fn own_position(file: File<'_>, function: Symbol, body: &Body, inst: InstId) -> Option<Loc> {
    frames(file, function, body, inst).into_iter().rev().find_map(|frame| frame.loc)
}

/// Those that the text of `source` states for an instruction, innermost first.
pub fn written_frames(source: Symbol, written: DebugInfo, scope: &dyn Fn(u32) -> Option<Scope>) -> Vec<Frame> {
    let mut frames = Vec::new();
    let in_swift = |loc: Option<Loc>| loc.filter(|loc| loc.line > 0);
    let mut frame = Frame { function: source, loc: in_swift(written.loc) };
    let (mut next, mut call) = (written.scope, None);
    for _ in 0..MAX_SCOPES {
        let Some(scope) = next.and_then(scope) else { break };
        frame.loc = frame.loc.or(in_swift(scope.loc));
        call = call.or(scope.inlined_at);
        match scope.parent {
            ScopeParent::Scope(parent) => next = Some(parent),
            ScopeParent::Function(function, _) => {
                frame.function = function;
                next = call.take();
                if next.is_some() {
                    frames.push(std::mem::replace(&mut frame, Frame { function: source, loc: None }));
                }
            }
        }
    }
    frames.push(frame);
    frames
}
