//! A second call of a lazy property's getter on the same object finds the value stored, so it becomes a load.
//!
//! ```text
//! %1 = apply %getter(%object)        %1 = apply %getter(%object)
//! %2 = apply %getter(%object)   =>   %storage = ref_element_addr %object, #C.$__lazy_storage_$_value
//!                                    %stored = load %storage
//!                                    %2 = unchecked_enum_data %stored, #Optional.some!enumelt
//! ```

use resil_ir::ty::Contents;
use resil_ir::{AttrKind, Body, Editor, Function, Header, Imm, Inst, InstId, Opcode, Ownership, Place, Ty, Value};
use resil_types::{Substitution, Types, ValueTypes};

use super::Cse;
use crate::Declined;
use crate::clone::map_types;
use crate::lower_ownership::lower_ownership;

const UNEXPECTED: Declined = "declined: a lazy getter does not have the expected shape";

impl Cse<'_, '_> {
    /// Runs after the walk, since it may add blocks.
    pub(super) fn inline_repeated_getters(&mut self) {
        for call in std::mem::take(&mut self.repeated_getters) {
            let outcome =
                self.initialized_getter(call).map(|(header, body)| self.rewriter.inline(call, &header, &body));
            self.rewriter.counts.add(outcome.err().unwrap_or("lazy getters inlined"));
        }
    }

    /// What the getter does when the property has a value, in the caller's types and form.
    fn initialized_getter(&self, call: InstId) -> Result<(Header, Body), Declined> {
        const NO_BODY: Declined = "declined: a lazy getter has no body";
        // The body of another file's getter may name what this file cannot.
        let name = self.callee(call).filter(|header| header.has_body).ok_or(NO_BODY)?.name;
        let definition = self.program.function(name).ok_or(NO_BODY)?;
        let getter @ Function { header, body: Some(body), has_errors: false } = &*definition.function else {
            return Err(NO_BODY);
        };
        let (inst, types) = (&self.rewriter.editor[call], self.rewriter.types);
        let arguments = inst.as_call().ok_or(UNEXPECTED)?.arguments();
        let receiver = if arguments.len() == 1 { arguments.get(0).and_then(|it| self.rewriter.ty(it)) } else { None };
        // A struct can be overwritten between the calls.
        if receiver.and_then(|ty| types.is_class_bound(ty)) != Some(true) || body[body.entry()].args.len() != 1 {
            return Err("declined: a lazy getter is not a class's");
        }
        let is_exported = |header: &Header| header.attrs.has(AttrKind::Serialized);
        if self.rewriter.is_ossa && !header.is_ossa() || is_exported(&self.rewriter.header) && !is_exported(header) {
            return Err("declined: a lazy getter cannot be inlined here");
        }
        let mut folded = fold_to_some(body).ok_or(UNEXPECTED)?;
        let generics = header.function_type().ok_or(UNEXPECTED)?.generics;
        if !generics.is_empty() {
            let substitution = types.bind(generics, &inst.substitutions()).ok_or(UNEXPECTED)?;
            folded = self.substituted(Function { body: Some(folded), ..*getter }, &substitution).ok_or(UNEXPECTED)?;
        }
        let mut needs_dynamic_self = false;
        map_types(&mut folded, &mut |ty: Ty| {
            needs_dynamic_self |= ty.contains(Contents::DYNAMIC_SELF);
            ty
        });
        if needs_dynamic_self {
            return Err("declined: a lazy getter needs dynamic Self");
        }
        if header.is_ossa() && !self.rewriter.is_ossa {
            folded = lower_ownership(*header, folded, types)?;
        }
        Ok((*header, folded))
    }

    /// `None` if a type is unknown, or if a value's ownership would change with its type.
    fn substituted(&self, getter: Function, substitution: &Substitution) -> Option<Body> {
        let types = self.rewriter.types;
        let before = ValueTypes::infer(&getter, &Types::within(self.program.declarations(), &getter));
        let (mut body, mut is_known) = (getter.body?, true);
        map_types(&mut body, &mut |ty| {
            types.substitute(ty, substitution).unwrap_or_else(|| {
                is_known = false;
                ty
            })
        });
        let after = Function { body: Some(body), ..getter };
        let facts = ValueTypes::infer(&after, types);
        let body = after.body?;
        let keeps_ownership =
            |value: Value| before.ownership(value).is_some() && before.ownership(value) == facts.ownership(value);
        (is_known && body.insts().flat_map(|inst| body.results(inst)).all(keeps_ownership)).then_some(body)
    }
}

/// The body with its entry's `switch_enum` replaced by a jump to the `.some` case.
fn fold_to_some(body: &Body) -> Option<Body> {
    let switch = body.last_inst(body.entry()).filter(|&last| body[last].op == Opcode::SwitchEnum)?;
    let view = body[switch].as_switch_enum()?;
    let (case, target) = view.cases().find(|(case, _)| case.name() == "some")?;
    let mut editor = Editor::new(body);
    let mut payload = None;
    if !body[target].args.is_empty() {
        let mut unwrap = Inst::unchecked_enum_data(view.subject(), case);
        if let Some(ownership) = body[switch].forwarding().filter(|&it| it != Ownership::None) {
            unwrap.imms = unwrap.imms.into_iter().chain([Imm::Forwarding(ownership)]).collect();
        }
        payload = Some(editor.insert_value(Place::Before(switch), unwrap));
    }
    editor.rewrite(switch, Inst::branch(target, payload.as_slice()));
    editor.remove_unreachable_blocks();
    editor.merge_straight_blocks();
    let is_plain = |inst: InstId| !matches!(editor[inst].op, Opcode::Unknown | Opcode::Throw | Opcode::Borrowed);
    let can_inline = editor.insts().all(is_plain);
    can_inline.then(|| editor.into_body())
}
