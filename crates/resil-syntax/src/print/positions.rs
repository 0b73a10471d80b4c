//! The `loc`s and scopes of a function that was copied, or that has calls inlined into it.
//!
//! A scope belongs to one function, so code from elsewhere needs copies of its scopes:
//!
//! ```text
//! sil_scope 1 { parent @getter }          sil_scope 7 { parent @getter inlined_at 4 }
//! sil_scope 2 { parent 1 }           =>   sil_scope 8 { parent 7 inlined_at 4 }
//! ```

use std::collections::hash_map::Entry;

use resil_ir::tables::{Loc, Scope, ScopeParent};
use resil_ir::{Body, Header, InstId, Position, Symbol, Ty, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{DebugInfo, SourceMap};

/// The texts that a body's lineage names.
pub trait Sources {
    fn source_map(&self, function: Symbol) -> Option<&SourceMap>;
    /// A scope of the file that `function` is written in.
    fn scope(&self, function: Symbol, id: u32) -> Option<Scope>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ScopeNumber {
    /// As the file has it.
    Source(u32),
    /// An index into [`Positions::new_scopes`].
    New(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Location {
    pub(super) loc: Option<Loc>,
    pub(super) scope: Option<ScopeNumber>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct InstPosition {
    pub(super) location: Location,
    /// Where its variable is declared, if that is stated apart.
    pub(super) declaration: Option<Location>,
    /// Whether its variable must be left out, because it has no scope to keep it apart from a namesake.
    pub(super) hides_variable: bool,
}

pub(super) struct NewScope {
    pub(super) loc: Option<Loc>,
    pub(super) parent: NewParent,
    pub(super) inlined_at: Option<ScopeNumber>,
}

#[derive(Clone, Copy)]
pub(super) enum NewParent {
    Scope(ScopeNumber),
    Function(Symbol, Ty),
}

pub(super) struct Positions {
    pub(super) of_insts: Vec<InstPosition>,
    /// Each comes after those that it names.
    pub(super) new_scopes: Vec<NewScope>,
}

/// One body's share of the code.
#[derive(Clone, Copy)]
struct Frame<'a> {
    source: Symbol,
    map: Option<&'a SourceMap>,
    /// The function that takes the place of `source` in its scopes. Without one, the scopes are the file's own.
    owner: Option<(Symbol, Ty)>,
    call: Option<Location>,
}

#[derive(Clone, Copy)]
struct Copied {
    number: ScopeNumber,
    /// Whether it is in the frame's source function, and not in one that the compiler had inlined there.
    is_in_source: bool,
}

struct Resolver<'a> {
    sources: &'a dyn Sources,
    frames: Vec<Frame<'a>>,
    /// By frame and number. `None` for a scope that is undefined, or being copied.
    copies: FxHashMap<(u32, u32), Option<Copied>>,
    new_scopes: Vec<NewScope>,
}

impl From<DebugInfo> for Location {
    fn from(info: DebugInfo) -> Location {
        Location { loc: info.loc, scope: info.scope.map(ScopeNumber::Source) }
    }
}

impl InstPosition {
    /// The position of an instruction that is still in the function in which it was written.
    pub(super) fn as_written(map: &SourceMap, position: Position) -> InstPosition {
        let inst = InstId::from_index(position.index as usize);
        let declaration = map.variable_declaration(inst).map(Location::from);
        InstPosition { location: map.debug_info(inst).into(), declaration, hides_variable: false }
    }
}

impl Positions {
    /// `own_map` is that of the function's own text, if it has any.
    pub(super) fn new(header: &Header, body: &Body, own_map: &SourceMap, sources: &dyn Sources) -> Positions {
        let own_frame = match body.lineage.copy_of {
            Some(source) => {
                Frame { source, map: sources.source_map(source), owner: Some((header.name, header.ty)), call: None }
            }
            None => Frame { source: header.name, map: Some(own_map), owner: None, call: None },
        };
        let mut resolver =
            Resolver { sources, frames: vec![own_frame], copies: FxHashMap::default(), new_scopes: Vec::new() };
        for inlined in &body.lineage.inlined {
            let call = inlined.call.map(|position| resolver.position(position).location).unwrap_or_default();
            resolver.frames.push(Frame {
                source: inlined.source,
                map: sources.source_map(inlined.source),
                owner: Some((inlined.callee, inlined.callee_type)),
                call: Some(call),
            });
        }

        let mut of_insts = vec![InstPosition::default(); body.inst_count()];
        let mut unscoped = UnscopedVariables::default();
        for id in body.insts() {
            let mut position = body.origin(id).map(|origin| resolver.position(origin)).unwrap_or_default();
            if let Some(variable) = body[id].variable()
                && body.lineage.copy_of.is_some()
                && position.location.scope.is_none()
                && !position.hides_variable
            {
                position.hides_variable = !unscoped.claim(&variable);
            }
            of_insts[id.index()] = position;
        }
        Positions { of_insts, new_scopes: resolver.new_scopes }
    }
}

impl Resolver<'_> {
    fn position(&mut self, position: Position) -> InstPosition {
        let frame = self.frames[position.frame as usize];
        let written = frame.map.map(|map| InstPosition::as_written(map, position)).unwrap_or_default();
        if frame.owner.is_none() {
            return written;
        }
        // Code that cannot be marked as inlined is given to the call.
        if let Some(call) = frame.call
            && (call.scope.is_none() || self.location(position.frame, written.location).scope.is_none())
        {
            return InstPosition { location: call, declaration: None, hides_variable: true };
        }
        InstPosition {
            location: self.location(position.frame, written.location),
            declaration: written.declaration.map(|declaration| self.location(position.frame, declaration)),
            hides_variable: false,
        }
    }

    fn location(&mut self, frame: u32, written: Location) -> Location {
        let scope = match written.scope {
            Some(ScopeNumber::Source(id)) => self.copy_scope(frame, id).map(|copy| copy.number),
            _ => None,
        };
        Location { scope, ..written }
    }

    /// Copies a scope after those that it names.
    fn copy_scope(&mut self, frame: u32, id: u32) -> Option<Copied> {
        let source = self.frames[frame as usize].source;
        let mut stack: Vec<(u32, Option<Scope>)> = vec![(id, None)];
        while let Some((next, ready)) = stack.pop() {
            if let Some(scope) = ready {
                let copy = self.define(frame, &scope);
                self.copies.insert((frame, next), copy);
            } else if let Entry::Vacant(unvisited) = self.copies.entry((frame, next)) {
                unvisited.insert(None);
                let Some(scope) = self.sources.scope(source, next) else { continue };
                stack.push((next, Some(scope)));
                stack.extend(scope.inlined_at.map(|call| (call, None)));
                if let ScopeParent::Scope(parent) = scope.parent {
                    stack.push((parent, None));
                }
            }
        }
        self.copies[&(frame, id)]
    }

    fn define(&mut self, frame: u32, scope: &Scope) -> Option<Copied> {
        let Frame { source, owner, call, .. } = self.frames[frame as usize];
        let (parent, parent_is_in_source) = match scope.parent {
            ScopeParent::Scope(parent) => {
                let parent = self.copies[&(frame, parent)]?;
                (NewParent::Scope(parent.number), parent.is_in_source)
            }
            ScopeParent::Function(name, _) if name == source && scope.inlined_at.is_none() => {
                let (name, ty) = owner?;
                (NewParent::Function(name, ty), true)
            }
            ScopeParent::Function(name, ty) => (NewParent::Function(name, ty), false),
        };
        let is_in_source = parent_is_in_source && scope.inlined_at.is_none();
        let inlined_at = match scope.inlined_at {
            Some(inner_call) => Some(self.copies[&(frame, inner_call)]?.number),
            None if is_in_source => call.and_then(|call| call.scope),
            None => None,
        };
        let number = ScopeNumber::New(self.new_scopes.len() as u32);
        self.new_scopes.push(NewScope { loc: scope.loc, parent, inlined_at });
        Some(Copied { number, is_in_source })
    }
}

/// The variables in a function's outermost scope, where the compiler allows each name and argument number once.
#[derive(Default)]
struct UnscopedVariables {
    names: FxHashSet<Symbol>,
    argument_numbers: FxHashSet<u32>,
}

impl UnscopedVariables {
    /// Takes the variable's name and number, and says whether both were free.
    fn claim(&mut self, variable: &Variable) -> bool {
        let name_was_free = variable.name.is_none_or(|name| !self.names.contains(&name));
        let number_was_free = variable.argument_number.is_none_or(|number| !self.argument_numbers.contains(&number));
        self.names.extend(variable.name);
        self.argument_numbers.extend(variable.argument_number);
        name_was_free && number_was_free
    }
}
