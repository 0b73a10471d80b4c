//! The devirtualizer: calls the one function that a method lookup can find.
//!
//! ```text
//! %m = witness_method $Array<Int>, #Collection.count!getter     %f = function_ref @count_of_Array
//! apply %m<Array<Int>>(%array)                              =>  apply %f<Int>(%array)
//! ```
//!
//! A witness is known once the conforming type is. A class's method is known if the object is made in view, or if no
//! subclass overrides it and no other module can. That takes the file to be the whole of its module.

mod classes;
mod entries;
mod existentials;

use resil_ir::opcode::Dispatch;
use resil_ir::view::Call;
use resil_ir::{
    AttrKind, Convention, Editor, FunctionType, Header, Imm, Inst, InstId, List, Opcode, Param, Place, Symbol, Traits,
    Ty, TyKind, Value,
};
use smallvec::SmallVec;

pub use self::entries::VisibleEntries;
use self::entries::overloads;
use crate::import::{is_from_import, needs_body};
use crate::link::has_imported_code;
use crate::local::is_kept_unoptimized;
use crate::overloads::{check_foreign_body, overloads_agree};
use crate::rewriter::Rewriter;
use crate::{Declined, Needs, PassContext, PassInfo, Program};

pub(crate) static PASS: PassInfo =
    PassInfo { flag: "devirtualizer", activity: "devirtualizer", needs: Needs::Nothing, adds_functions: true, run };

const NO_ENTRY: Declined = "declined: no table has one entry for the method";
const OTHER_TYPE: Declined = "declined: the implementation has another type";

/// Calls through witnesses can grow a type without end, and no cycle of references shows it.
const MAX_DEPTH: usize = 12;
const MAX_SIZE: usize = 100;

/// The function to call instead, with its generic arguments.
struct Target {
    header: Header,
    arguments: List<Ty>,
}

fn run(context: &mut PassContext<'_, '_>) {
    let (header, body) = (context.function.header, context.body);
    let is_lookup = |inst: &Inst| matches!(inst.op.dispatch(), Some(Dispatch::VTable | Dispatch::WitnessTable));
    let has_work = body.insts().any(|inst| is_lookup(&body[inst]))
        && !is_kept_unoptimized(&header)
        && !is_from_import(&header, context.program);
    if !has_work && !has_imported_code(context) {
        return;
    }
    let types = context.types;
    let mut rewriter = Rewriter::new(header, Editor::new(body), types);
    if has_work {
        rewriter.name_opened_types(context);
        for call in body.insts().filter(|&inst| body[inst].is(Traits::APPLY)) {
            if let Some(callee) = rewriter.editor[call].operand(Call::CALLEE)
                && let Some(lookup) = rewriter.editor.defining_inst(callee)
                && is_lookup(&rewriter.editor[lookup])
            {
                let outcome = rewriter.devirtualize(call, lookup, context);
                context.count(outcome.err().unwrap_or("calls devirtualized"));
            }
        }
    }
    rewriter.link_references(context);
    context.commit(rewriter.finish());
}

impl Rewriter<'_, '_> {
    fn devirtualize(
        &mut self,
        call: InstId,
        lookup: InstId,
        context: &mut PassContext<'_, '_>,
    ) -> Result<(), Declined> {
        let target = if self.editor[lookup].op == Opcode::WitnessMethod {
            self.witness(call, lookup, context.program)?
        } else {
            self.class_method(call, lookup, context.program)?
        };
        let (depth, size) = crate::specialize::measure(&target.arguments);
        if depth > MAX_DEPTH || size > MAX_SIZE {
            return Err("declined: the generic arguments are too large");
        }
        let is_in_file =
            context.program.header(target.header.name).is_some_and(|it| !is_from_import(&it, context.program));
        let is_visible_outside = is_in_file && (target.header.is_serialized() || !needs_body(&target.header));
        if self.header.is_serialized() && !is_visible_outside {
            return Err("declined: the caller is serialized and the callee is not");
        }
        // A witness of another module has no symbol, so it can only be called as a copy.
        if is_in_file {
            check_foreign_body(target.header.name, context.program)?;
        } else {
            self.check_specializable(call, target.header.name, target.arguments, context)?;
        }
        let reference = self.call_target(call, &target)?;
        self.remove_unused(self.editor.results(lookup).collect());
        match (is_in_file, target.arguments.is_empty()) {
            (true, _) => Ok(()),
            (false, true) => self.refer_to_copy(reference, context),
            (false, false) => self.specialize_call(call, context),
        }
    }

    fn witness(&self, call: InstId, lookup: InstId, program: &dyn Program) -> Result<Target, Declined> {
        const UNKNOWN: Declined = "declined: the conforming type is not known";
        let method = self.editor[lookup].as_witness_method().ok_or(UNKNOWN)?;
        let conforming = self.types.canonical_formal(method.conforming_type()).ok_or(UNKNOWN)?;
        if self.types.is_dependent(conforming) || self.types.declaration(conforming).is_none() {
            return Err(UNKNOWN);
        }
        if method.requirement().owner().is_none_or(|protocol| self.types.has_namesake(protocol)) {
            return Err(NO_ENTRY);
        }
        // A class inherits the conformances of its superclass.
        let entries = program.visible_entries(method.requirement());
        let table_of = |owner: Ty| {
            let listed: Vec<_> = entries.of(self.types.declaration(owner)?, self.types).collect();
            if listed.is_empty() { None } else { Some((owner, listed)) }
        };
        let (owner, listed) = self.types.ancestors(conforming).find_map(table_of).ok_or(NO_ENTRY)?;
        let name = match *overloads(listed, method.inst.member_type()) {
            [only] => only,
            [first, ..] if overloads_agree(method.inst, &self.editor[call], self.types) => first,
            _ => return Err(NO_ENTRY),
        };
        let header = header_of(name, program)?;

        // Those of the conformance, then those of the requirement itself. A class's witness may take `Self` first.
        let mut arguments = generic_arguments(owner);
        arguments.extend(self.editor[call].substitutions().into_iter().skip(1));
        let wanted = header.function_type().ok_or(OTHER_TYPE)?.generics.params().count();
        if wanted == arguments.len() + 1 {
            arguments.insert(0, conforming);
        } else if wanted == 0 {
            arguments.clear();
        }
        Ok(Target { header, arguments: List::new(&arguments) })
    }

    /// Makes `call` call the target. Returns the new `function_ref`.
    fn call_target(&mut self, call: InstId, target: &Target) -> Result<InstId, Declined> {
        let mut inst = self.editor[call].clone();
        let stated = self.types.readable(target.header.reference_type());
        let before = inst.last_type().and_then(|ty| self.types.callee(ty, &inst.substitutions())).ok_or(OTHER_TYPE)?;
        let after = self.types.callee(stated, &target.arguments).ok_or(OTHER_TYPE)?;
        let widened = self.widened_result(call, &before, &after);
        if widened.is_none() && !have_same_results(&before, &after) || before.params.len() != after.params.len() {
            return Err(OTHER_TYPE);
        }
        let is_closure = inst.op == Opcode::PartialApply;
        let has_pattern = |ty: Option<Ty>| ty.and_then(Ty::as_function).is_none_or(|ty| !ty.pattern.is_empty());
        if is_closure && (has_pattern(inst.last_type()) || has_pattern(Some(stated))) {
            return Err(OTHER_TYPE);
        }
        // From the end, since a closure captures the last parameters, and indirect results come first.
        let mut conversions = SmallVec::<[(usize, Opcode, Param); 2]>::new();
        for (from_end, (old, new)) in before.params.into_iter().zip(after.params).rev().enumerate() {
            if old.convention() != new.convention() {
                return Err(OTHER_TYPE);
            }
            if old.ty != new.ty {
                let index = inst.operands.len().saturating_sub(from_end + 1);
                if is_closure || index == Call::CALLEE {
                    return Err(OTHER_TYPE);
                }
                conversions.push((index, self.conversion(call, inst.operands[index].value, old, new)?, new));
            }
        }

        let place = Place::Before(call);
        for (index, op, param) in conversions {
            inst.operands[index] = self.converted(call, inst.operands[index].value, op, param).into();
        }
        let reference = self.editor.insert(place, Inst::function_ref(target.header.name, stated));
        inst.operands[Call::CALLEE] = self.editor.result(reference).ok_or(OTHER_TYPE)?.into();
        let direct = Inst::apply(inst.operands[Call::CALLEE].value, stated, target.arguments, &[]);
        inst.imms = inst.attrs().map(Imm::Attr).chain(direct.imms).chain(inst.targets().map(Imm::Target)).collect();
        self.editor.rewrite(call, inst);
        if let Some(base) = widened {
            self.upcast_result(call, base);
        }
        Ok(reference)
    }

    /// The class that a plain call returns, if all that differs is that the implementation returns a subclass of it.
    fn widened_result(&self, call: InstId, before: &FunctionType, after: &FunctionType) -> Option<Ty> {
        let ([old], [new]) = (&*before.results, &*after.results) else { return None };
        let is_plain = self.editor[call].op == Opcode::Apply
            && before.is_asynchronous() == after.is_asynchronous()
            && [old, new].iter().all(|result| result.convention() == Convention::Owned && !result.is_error());
        (is_plain && old.ty != new.ty && self.is_subclass(new.ty, old.ty)).then_some(old.ty)
    }

    fn upcast_result(&mut self, call: InstId, base: Ty) {
        let Some(result) = self.editor.result(call) else { return };
        let uses: Vec<(InstId, usize)> = self.editor.uses(result).collect();
        self.facts.forget(result);
        let upcast = self.editor.at(Place::After(call)).convert(Opcode::Upcast, result, base);
        for (user, index) in uses {
            self.editor.set_operand(user, index, upcast);
        }
    }

    fn is_subclass(&self, class: Ty, base: Ty) -> bool {
        self.types.declaration(class).is_some_and(|decl| decl.is_class())
            && self.types.ancestors(class).any(|it| it == base)
    }

    /// The instruction that gives an argument the type that the implementation has for it.
    fn conversion(&self, call: InstId, argument: Value, old: Param, new: Param) -> Result<Opcode, Declined> {
        let is_subclass = |class, base| self.is_subclass(class, base);
        let plain = |ty: Ty| Some(self.types.without_pattern(ty.as_function()?)?.intern());
        if self.needs_borrow(argument, old)
            && (self.editor[call].op == Opcode::BeginApply || self.continuations(call).is_err())
        {
            return Err(OTHER_TYPE);
        }
        if old.convention().is_indirect() {
            return Err(OTHER_TYPE);
        }
        match (*old.ty.kind(), *new.ty.kind()) {
            (TyKind::Function(_), TyKind::Function(_)) if plain(old.ty).is_some() && plain(old.ty) == plain(new.ty) => {
                Ok(Opcode::ConvertFunction)
            }
            (TyKind::Metatype { instance: from, .. }, TyKind::Metatype { instance: to, .. })
                if is_subclass(from, to) =>
            {
                Ok(Opcode::Upcast)
            }
            (TyKind::Metatype { instance: from, .. }, TyKind::Metatype { instance: to, .. })
                if is_subclass(to, from) =>
            {
                Ok(Opcode::UncheckedTrivialBitCast)
            }
            _ if is_subclass(old.ty, new.ty) => Ok(Opcode::Upcast),
            _ if is_subclass(new.ty, old.ty) => Ok(Opcode::UncheckedRefCast),
            _ => Err(OTHER_TYPE),
        }
    }

    /// Whether a conversion would consume an argument that the call only borrows.
    fn needs_borrow(&self, argument: Value, param: Param) -> bool {
        use resil_ir::Ownership::{Guaranteed, None};
        !param.convention().is_consumed() && !matches!(self.ownership(argument), Some(Guaranteed | None))
    }

    fn converted(&mut self, call: InstId, mut argument: Value, op: Opcode, param: Param) -> Value {
        if self.needs_borrow(argument, param) {
            argument = self.editor.at(Place::Before(call)).begin_borrow(argument);
            for place in self.continuations(call).unwrap_or_default() {
                self.editor.at(place).end_borrow(argument);
            }
        }
        self.editor.at(Place::Before(call)).convert(op, argument, param.ty)
    }
}

fn header_of(name: Symbol, program: &dyn Program) -> Result<Header, Declined> {
    let header = program.header(name).or_else(|| Some(program.function(name)?.function.header)).ok_or(NO_ENTRY)?;
    if header.attrs.has(AttrKind::DynamicallyReplaceable) {
        return Err("declined: the callee may be replaced at run time");
    }
    Ok(header)
}

/// Those of a nominal type and of the types around it, outermost first.
fn generic_arguments(ty: Ty) -> SmallVec<[Ty; 4]> {
    let mut arguments = SmallVec::new();
    let mut level = Some(ty);
    while let Some(&TyKind::Named { parent, args, .. }) = level.map(Ty::kind) {
        arguments.insert_from_slice(0, &args);
        level = parent;
    }
    arguments
}

fn have_same_results(first: &FunctionType, second: &FunctionType) -> bool {
    let essentials = |result: Param| (result.convention(), result.is_error(), result.is_yield(), result.ty);
    first.results.into_iter().map(essentials).eq(second.results.into_iter().map(essentials))
        && first.is_asynchronous() == second.is_asynchronous()
}
