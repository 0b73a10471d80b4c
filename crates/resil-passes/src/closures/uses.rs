//! How one function uses the callees that may have a plan. One walk serves the plans of them all.

use resil_ir::{Editor, Function, InstId, Opcode, Symbol};
use resil_types::Types;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Shape;
use super::plan::may_have_plan;
use super::survey::Survey;
use crate::Program;
use crate::rewriter::Rewriter;

/// The callees that a function only calls, or makes closures of one shape from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CalleeUses(FxHashMap<Symbol, Uses>);

/// What some uses of one callee have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Uses {
    /// That of the closures, if there are any.
    pub(super) shape: Option<Shape>,
    /// How many arguments the full calls pass, if there are any.
    pub(super) arguments: Option<usize>,
    /// How many of its last arguments each use could put in a context.
    pub(super) packable: usize,
}

impl Uses {
    pub(super) const NONE: Uses = Uses { shape: None, arguments: None, packable: usize::MAX };

    /// `None` if no one signature can serve both.
    pub(super) fn join(self, other: Uses) -> Option<Uses> {
        if differ(self.shape, other.shape) || differ(self.arguments, other.arguments) {
            return None;
        }
        Some(Uses {
            shape: self.shape.or(other.shape),
            arguments: self.arguments.or(other.arguments),
            packable: self.packable.min(other.packable),
        })
    }
}

fn differ<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
    first.is_some() && second.is_some() && first != second
}

impl CalleeUses {
    /// `None` if the function may use `callee` in any other way.
    pub(super) fn of(&self, callee: Symbol) -> Option<Uses> {
        self.0.get(&callee).copied()
    }
}

pub fn find_callee_uses(user: &Function, program: &dyn Program) -> CalleeUses {
    let Some(body) = &user.body else { return CalleeUses::default() };
    if user.has_errors || body.insts().any(|id| body[id].op == Opcode::Unknown) {
        return CalleeUses::default();
    }
    let types = Types::within(program.declarations(), user);
    let rewriter = Rewriter::new(user.header, Editor::new(body), &types);
    let survey = Survey::new(&rewriter, program);

    let mut callees: FxHashMap<Symbol, Uses> = FxHashMap::default();
    let mut excluded: FxHashSet<Symbol> = FxHashSet::default();
    for attr in user.header.attrs {
        // `[dynamic_replacement_for "f"]` and the like.
        excluded.extend(attr.text().split('"').skip(1).step_by(2).map(Symbol::new));
    }
    for id in body.insts() {
        let Some(callee) = body[id].as_function_ref().map(|reference| reference.name()) else {
            body[id].for_each_symbol(|name| _ = excluded.insert(name));
            continue;
        };
        if !program.header(callee).is_some_and(|header| may_have_plan(&header)) {
            continue;
        }
        let known = callees.entry(callee).or_insert(Uses::NONE);
        match rewriter.uses_of_reference(id, &survey).and_then(|uses| uses.join(*known)) {
            Some(uses) => *known = uses,
            None => _ = excluded.insert(callee),
        }
    }
    callees.retain(|callee, _| !excluded.contains(callee));
    CalleeUses(callees)
}

impl Rewriter<'_, '_> {
    fn uses_of_reference(&self, reference: InstId, survey: &Survey) -> Option<Uses> {
        let mut uses = Uses::NONE;
        for (call, index) in self.editor.uses(self.editor.result(reference)?) {
            if index != 0 {
                return None;
            }
            uses = uses.join(self.use_by(call, survey)?)?;
        }
        Some(uses)
    }

    fn use_by(&self, call: InstId, survey: &Survey) -> Option<Uses> {
        let inst = &self.editor[call];
        let arguments = inst.as_call()?.arguments().to_vec();
        match inst.op {
            Opcode::PartialApply => {
                self.check_stage(call, survey).ok()?;
                let shape = Shape::of(inst).ok()?;
                let can_pack = self.context_ends(call, &arguments, shape.storage(), survey).is_ok();
                Some(Uses { shape: Some(shape), packable: if can_pack { usize::MAX } else { 0 }, ..Uses::NONE })
            }
            Opcode::Apply | Opcode::TryApply => {
                let borrowable = arguments.iter().rev().take_while(|&&argument| self.can_borrow(argument)).count();
                let packable = if self.continuations(call).is_ok() { borrowable } else { 0 };
                Some(Uses { shape: None, arguments: Some(arguments.len()), packable })
            }
            _ => None,
        }
    }
}
