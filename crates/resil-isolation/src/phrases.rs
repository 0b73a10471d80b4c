//! The parts of an explanation that advice reads back. Each is written and read by one pattern, so the two cannot drift.

use resil_analysis::Message;

/// Text with `N` holes, each spelled `{}`.
#[derive(Clone, Copy)]
pub struct Phrase<const N: usize>(&'static str);

pub const LEAVES_ACTOR: Phrase<1> = Phrase(" is passed to {}, which runs outside any actor");
pub const CAPTURED_ON_ACTOR: Phrase<1> = Phrase(" is captured by a closure that runs on {}");
pub const MAIN_ACTOR: Phrase<0> = Phrase("the main actor");
pub const GLOBAL_ACTOR: Phrase<1> = Phrase("global actor `{}`");
pub const CAPTURES: Phrase<2> = Phrase("{} captures {}");
pub const IS_PARAMETER: Phrase<2> = Phrase("{} is a parameter that is not `sending`, so {} can still use it");
pub const IS_CAPTURE: Phrase<2> = Phrase("{} is captured from outside the closure, so {} can still use it");
pub const IS_METATYPE: Phrase<1> =
    Phrase("`{}` can stand for an isolated conformance, as nothing requires `SendableMetatype`");
pub const NOT_SENDABLE: Phrase<2> = Phrase("{} is not safe to share, because {}");

impl<const N: usize> Phrase<N> {
    pub(crate) fn write(self, parts: [Message; N]) -> Message {
        let mut words = self.0.split("{}");
        let mut message = Message::from(words.next().unwrap_or_default());
        for (part, after) in parts.into_iter().zip(words) {
            message = message.then(part).then(after);
        }
        message
    }

    /// What is in the holes, where the phrase first stands in `text`. A hole at either end takes all that is there.
    pub fn read(self, text: &str) -> Option<[&str; N]> {
        let mut words = self.0.split("{}");
        let mut rest = text.split_once(words.next()?)?.1;
        let mut parts = [""; N];
        for (part, after) in parts.iter_mut().zip(words) {
            (*part, rest) = if after.is_empty() { (rest, "") } else { rest.split_once(after)? };
        }
        Some(parts)
    }
}
