//! Reads a summary from a header's attributes and effects lines, and writes one as such lines.

use resil_ir::{AttrKind, Convention, EffectKind, EffectsLine, FunctionType, Header, List, StatedEffect};

use super::{Effects, Summary};

/// What can happen to an argument, and the word for it.
const ON_ARGUMENTS: [(Effects, &str); 4] = [
    (Effects::READS.union(Effects::ABORTS), "read"),
    (Effects::WRITES, "write"),
    (Effects::RETAINS, "copy"),
    (Effects::RELEASES, "destroy"),
];

impl Summary {
    /// The most that a function may do, going by its header alone.
    pub fn stated(header: &Header) -> Summary {
        match header.function_type() {
            Some(ty) if !header.attrs.has(AttrKind::DynamicallyReplaceable) => {
                from_attributes(header, ty).within(&from_lines(header, ty))
            }
            _ => Summary::worst(),
        }
    }

    /// The header's effects lines with this summary in place of what they said about side effects.
    pub fn lines(&self, header: &Header) -> List<EffectsLine> {
        // The compiler would read the lines in place of the attribute, which promises it less.
        if header.has_effects_attribute() {
            return header.effects;
        }
        let kept = |argument: Option<u32>| {
            let lines = header.effects.into_iter().filter(move |line| line.argument == argument);
            lines.flat_map(|line| line.effects).filter(|effect| effect.kind == EffectKind::Escaping)
        };
        let argument_count = header.function_type().map_or(0, |ty| ty.arguments().count());
        let arguments = (0..argument_count).map(|position| {
            // The compiler does not take a global effect to reach an object that is only passed as an argument.
            let effects = ON_ARGUMENTS.iter().filter_map(|&(effect, word)| {
                let direct = self.argument(position).intersects(effect).then_some("v**");
                let path = self.global.intersects(effect).then_some("**").or(direct)?;
                Some(StatedEffect::new(&format!("{word} {path}")))
            });
            let argument = Some(position as u32);
            EffectsLine { argument, effects: kept(argument).chain(effects).collect() }
        });
        let words = ON_ARGUMENTS.into_iter().chain([(Effects::ALLOCATES, "allocate")]);
        let words = words.filter(|&(effect, _)| self.global.intersects(effect)).map(|(_, word)| word);
        let global = words.chain(self.global.is_deinit_barrier().then_some("deinit_barrier")).map(StatedEffect::new);
        let global = EffectsLine { argument: None, effects: global.collect() };
        arguments.filter(|line| !line.effects.is_empty()).chain([global]).collect()
    }
}

/// An attribute does not cover what the function's conventions oblige it to do.
fn from_attributes(header: &Header, ty: &FunctionType) -> Summary {
    if header.semantics().any(|name| name == "programtermination_point") {
        return (Effects::TRAPS | Effects::ABORTS).into();
    }
    let mut summary = Summary::from(match header.attrs {
        attrs if attrs.has(AttrKind::ReadNone) => Effects::TRAPS | Effects::DEINIT_BARRIER,
        attrs if attrs.has(AttrKind::ReadOnly) => Effects::all() - Effects::WRITES - Effects::RELEASES,
        attrs if attrs.has(AttrKind::ReleaseNone) => Effects::all() - Effects::RELEASES,
        _ => return Summary::worst(),
    });
    if ty.normal_results().any(|result| matches!(result.convention(), Convention::Owned | Convention::Out)) {
        summary.global |= Effects::RETAINS;
    }
    for (position, argument) in ty.arguments().enumerate() {
        match argument.convention() {
            Convention::Unowned | Convention::Guaranteed => {}
            Convention::Inout | Convention::InoutAliasable if header.attrs.has(AttrKind::ReadNone) => {}
            Convention::Owned => summary.global |= Effects::RELEASES,
            Convention::InGuaranteed => summary.add_to_argument(position, Effects::READS),
            Convention::Out => summary.add_to_argument(position, Effects::WRITES),
            Convention::In | Convention::Inout | Convention::InoutAliasable => {
                summary.add_to_argument(position, Effects::READS | Effects::WRITES | Effects::RELEASES);
            }
        }
    }
    summary
}

/// Without a global line, the lines are only about escaping. They never say whether a function traps.
fn from_lines(header: &Header, ty: &FunctionType) -> Summary {
    if header.effects.iter().all(|line| line.argument.is_some()) {
        return Summary::worst();
    }
    let mut summary = Summary::from(Effects::TRAPS);
    summary.read_consumed_arguments(ty);
    for line in header.effects {
        let is_indirect =
            |&position: &usize| ty.arguments().nth(position).is_some_and(|it| it.convention().is_indirect());
        let position = line.argument.map(|position| position as usize).filter(is_indirect);
        for stated in line.effects {
            let effects = match stated.kind {
                EffectKind::Read => Effects::READS,
                EffectKind::Write => Effects::WRITES,
                EffectKind::Copy => Effects::RETAINS,
                EffectKind::Destroy => Effects::RELEASES,
                EffectKind::Allocate => Effects::ALLOCATES,
                EffectKind::DeinitBarrier => Effects::ABORTS,
                EffectKind::Escaping => continue,
                EffectKind::Other => return Summary::worst(),
            };
            match position {
                Some(position) if (Effects::READS | Effects::WRITES).contains(effects) && stated.stays_in_value() => {
                    summary.add_to_argument(position, effects);
                }
                _ => summary.global |= effects,
            }
        }
    }
    summary
}
