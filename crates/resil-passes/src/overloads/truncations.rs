//! Names the integer conversion that the standard library means, where SIL's text does not.
//!
//! ```text
//! %m = witness_method $T, #BinaryInteger.init!allocator    =>    %m = function_ref @init(truncatingIfNeeded:)
//! ```
//!
//! This is sound in a function that converts only to truncate, or after it has made sure that the value fits.

use resil_ir::view::Call;
use resil_ir::{Editor, Function, Imm, Inst, InstId, Opcode, Symbol};
use resil_types::Types;

use super::{is_ambiguous_lookup, is_conversion};
use crate::Program;
use crate::rewriter::Rewriter;

/// `FixedWidthInteger.init(truncatingIfNeeded:)`, which has the parameters of the requirement.
const TRUNCATE: &str = "$ss17FixedWidthIntegerPsE18truncatingIfNeededxqd___tcSzRd__lufC";

/// Those functions, as read in the library's `.swiftinterface`: the mangled name of a type or an extension, and how those
/// of its members start. A start covers the closures and the specializations of a member too.
const ONLY_TRUNCATE: [(&str, &[&str]); 8] = [
    // BinaryInteger: comparisons of two types, `distance(to:)` and `isMultiple(of:)`.
    ("$sSzsE", &["2eeoi", "2neoi", "1loi", "2leoi", "1goi", "2geoi", "8distance2to", "10isMultiple"]),
    // FixedWidthInteger: shifts.
    ("$ss17FixedWidthIntegerPsE", &["2ggoi", "2lloi", "3ggeoi", "3lleoi", "3aggoi", "3alloi", "4aggeoi", "4alleoi"]),
    // FixedWidthInteger: `init(clamping:)`, parsing, conversion of floats, random numbers, and the bits of `_UIntBuffer`.
    (
        "$ss17FixedWidthIntegerPsE",
        &["8clamping", "yxSgSScfC", "_5radix", "8_convert", "6random", "7_random", "14_fullShift", "15_fullShift"],
    ),
    // SignedInteger and UnsignedInteger: `init(_:)` and `init(exactly:)`, which check the range first.
    ("$sSZss17FixedWidthIntegerRzrlE", &["yxqd__cSzRd__lufC", "7exactly", "10isMultiple"]),
    ("$sSUss17FixedWidthIntegerRzrlE", &["yxqd__cSzRd__lufC", "7exactly"]),
    // RandomNumberGenerator.
    ("$sSGsE", &["4next10upperBound"]),
    ("$ss", &["13_parseInteger", "19_parseIntegerDigits"]),
    // The decoders of Unicode.
    ("$ss", &["11_UIntBufferV", "10_UTFParserP"]),
];

fn only_truncates(name: Symbol) -> bool {
    ONLY_TRUNCATE.iter().any(|(context, members)| {
        name.strip_prefix(context).is_some_and(|rest| members.iter().any(|start| rest.starts_with(start)))
    })
}

/// `function` is the import `source`, or a copy of it. `None` if nothing changes.
pub(crate) fn resolve(source: Symbol, function: &Function, program: &dyn Program) -> Option<Function> {
    if !only_truncates(source) || !program.is_standard(source) {
        return None;
    }
    let (body, types) = (function.body.as_ref()?, Types::within(program.declarations(), function));
    let truncate = program.imported(Symbol::new(TRUNCATE))?.header;
    let reference = Inst::function_ref(truncate.name, types.readable(truncate.reference_type()));
    let mut rewriter = Rewriter::new(function.header, Editor::new(body), &types);
    for lookup in body.insts().filter(|&it| is_conversion(&body[it]) && is_ambiguous_lookup(&body[it], program)) {
        rewriter.call_instead_of_lookup(lookup, &reference);
    }
    rewriter.finish().function
}

impl Rewriter<'_, '_> {
    fn call_instead_of_lookup(&mut self, lookup: InstId, reference: &Inst) -> Option<()> {
        let result_type = self.types.canonical_formal(self.editor[lookup].as_witness_method()?.conforming_type())?;
        let uses: Vec<(InstId, usize)> = self.editor.uses(self.editor.result(lookup)?).collect();
        let is_call = |&(user, index): &(InstId, usize)| self.editor[user].op == Opcode::Apply && index == Call::CALLEE;
        let has_fixed_width = self.types.conforms(result_type, self.types.standard("FixedWidthInteger", &[]))?;
        if !has_fixed_width || !uses.iter().all(is_call) {
            return None;
        }
        let ty = reference.last_type()?;
        self.editor.rewrite(lookup, reference.clone());
        for (call, _) in uses {
            let call = &mut self.editor.body_mut()[call];
            call.operands[Call::CALLEE].stated = None;
            call.map_imms(|imm| if let Imm::Type(_) = imm { Imm::Type(ty) } else { imm });
        }
        Some(())
    }
}
