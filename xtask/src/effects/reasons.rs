//! Why resil may leave out an effect that the compiler states.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use resil_ir::EffectKind::{self, Allocate, Copy, DeinitBarrier, Destroy, Read, Write};
use resil_ir::{Body, BuiltinEffects, Function, Inst, Opcode, Symbol};

use super::claims::{Omission, is_computed};

const ALL: &[EffectKind] = &[Read, Write, Copy, Destroy, Allocate, DeinitBarrier];
const ACCESS: &[EffectKind] = &[Read, Write, Copy];

const OWN_STACK: &str = "a pack lives on the function's own stack, which no caller sees";
/// On a type that is not known to be trivial, resil claims all that the compiler does.
const TRIVIAL: &str = "a trivial value holds no reference to count, and has no `deinit`";

/// The effects that the compiler gives an instruction and resil does not, and why.
fn of_instruction(body: &Body, inst: &Inst) -> Option<(&'static [EffectKind], &'static str)> {
    use Opcode::*;
    Some(match inst.op {
        BuiltinCall if inst.as_builtin()?.builtin().op().effects() == BuiltinEffects::Trapping => {
            (ALL, "a trap ends the program, so no caller sees what it does")
        }
        BuiltinCall if inst.as_builtin()?.builtin().op().is_pure() && inst.string()?.starts_with("int_") => {
            (&[Read, DeinitBarrier], "an arithmetic intrinsic of LLVM reads only its operands")
        }
        PartialApply => (ALL, "making a closure does not run it, and resil counts it where it is called"),
        Apply | TryApply | BeginApply if body.definition(inst.operand(0)?).is_none_or(|it| it.op != FunctionRef) => {
            (ALL, "resil finds all the callees of an indirect call")
        }
        AllocPack | AllocPackMetadata => (&[Allocate], OWN_STACK),
        DeallocPack | DeallocPackMetadata => (ACCESS, OWN_STACK),
        UnmanagedRetainValue => (&[Read, Write], "an unmanaged retain does no more than `retain_value`"),
        DebugStep => (ACCESS, "a `debug_step` does nothing at run time"),
        CopyAddr | ExplicitCopyAddr if !inst.as_copy_addr()?.initializes() => (ALL, TRIVIAL),
        StoreBorrow
        | ExplicitCopyAddr
        | InjectEnumAddr
        | UncheckedTakeEnumDataAddr
        | SelectEnumAddr
        | SwitchEnumAddr
        | MarkDependence => (ACCESS, "resil knows which memory the instruction touches"),
        DestroyAddr | ReleaseValue => (ALL, TRIVIAL),
        CopyAddr | RetainValue => (&[Copy], TRIVIAL),
        _ => return None,
    })
}

pub(super) struct Reasons<'a> {
    functions: HashMap<Symbol, &'a Function>,
    omitted: &'a HashMap<Symbol, Vec<Omission>>,
    callees: &'a dyn Fn(Symbol) -> Vec<Symbol>,
}

impl<'a> Reasons<'a> {
    pub(super) fn new(
        functions: &'a [Arc<Function>],
        omitted: &'a HashMap<Symbol, Vec<Omission>>,
        callees: &'a dyn Fn(Symbol) -> Vec<Symbol>,
    ) -> Self {
        let functions = functions.iter().map(|function| (function.header.name, &**function)).collect();
        Reasons { functions, omitted, callees }
    }

    pub(super) fn find(&self, function: &Function, kind: EffectKind) -> Option<&'static str> {
        if never_returns(function) {
            return Some("a program termination point never returns to its caller");
        }
        let body = function.body.as_ref()?;
        let mut of_instructions = body.insts().filter_map(|id| of_instruction(body, &body[id]));
        if let Some((_, reason)) = of_instructions.find(|(kinds, _)| kinds.contains(&kind)) {
            return Some(reason);
        }
        let name = function.header.name;
        if let Some(reason) = (self.callees)(name).into_iter().find_map(|callee| self.of_callee(callee, kind)) {
            return Some(reason);
        }
        self.is_recursive(name).then_some("the compiler assumes the worst of a recursive call")
    }

    fn of_callee(&self, name: Symbol, kind: EffectKind) -> Option<&'static str> {
        let callee = self.functions.get(&name)?;
        let header = &callee.header;
        if is_computed(header) {
            let is_inherited = self.omitted.get(&name)?.iter().any(|omission| omission.kind == kind);
            is_inherited.then_some("a callee claims less, and is listed itself")
        } else if header.has_effects_attribute() && header.has_body {
            Some("resil reads the body of a callee that has an effects attribute")
        } else if header.has_effects_attribute() && kind == Copy {
            Some("a `[readnone]` callee that returns nothing owned leaves every count as it was")
        } else {
            None
        }
    }

    fn is_recursive(&self, name: Symbol) -> bool {
        let mut seen = HashSet::new();
        let mut worklist = (self.callees)(name);
        while let Some(next) = worklist.pop() {
            if seen.insert(next) {
                worklist.extend((self.callees)(next));
            }
        }
        seen.contains(&name)
    }
}

fn never_returns(function: &Function) -> bool {
    function.header.semantics().any(|name| name == "programtermination_point")
}
