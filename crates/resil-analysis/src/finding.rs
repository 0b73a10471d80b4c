//! What an analysis reports about a function. It holds no position and no name, so it survives edits to either.

use resil_ir::{BlockId, InstId, Symbol, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub is_warning: bool,
    pub code: &'static str,
    pub message: Message,
    pub site: Site,
    pub notes: Vec<(Message, Site)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Site {
    Header,
    Inst(InstId),
    /// Where the value is defined.
    Value(Value),
    /// The block's label.
    Block(BlockId),
    /// An instruction of another function, such as a closure that this one makes.
    Elsewhere(Symbol, InstId),
}

/// Text with slots for the names of values and blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    text: String,
    /// Each slot with its offset in the text.
    slots: Vec<(usize, Site)>,
}

/// Builds a [`Message`] from text, values, blocks and types in a row: `message![value, " has type ", ty]`.
#[macro_export]
macro_rules! message {
    ($($part:expr),+ $(,)?) => { $crate::Message::default()$(.then($part))+ };
}

impl Finding {
    pub fn error(code: &'static str, site: impl Into<Site>, message: impl Into<Message>) -> Finding {
        Finding { is_warning: false, code, message: message.into(), site: site.into(), notes: Vec::new() }
    }

    #[must_use]
    pub fn note(mut self, site: impl Into<Site>, message: impl Into<Message>) -> Finding {
        self.notes.push((message.into(), site.into()));
        self
    }
}

impl Message {
    #[must_use]
    pub fn then(mut self, next: impl Into<Message>) -> Message {
        let next = next.into();
        self.slots.extend(next.slots.iter().map(|&(offset, site)| (self.text.len() + offset, site)));
        self.text.push_str(&next.text);
        self
    }

    /// The text, with `name` giving the bare `%name` or label of each slot. The backticks are already in the text.
    pub fn render(&self, name: &dyn Fn(Site) -> String) -> String {
        let (mut out, mut done) = (String::new(), 0);
        for &(offset, site) in &self.slots {
            out.push_str(&self.text[done..offset]);
            out.push_str(&name(site));
            done = offset;
        }
        out + &self.text[done..]
    }

    fn slot(site: Site) -> Message {
        Message { text: "``".into(), slots: vec![(1, site)] }
    }
}

macro_rules! conversions {
    ($($target:ty: $($from:ty => $convert:expr),+;)+) => {$($(
        impl From<$from> for $target {
            fn from(from: $from) -> Self {
                $convert(from)
            }
        }
    )+)+};
}

conversions! {
    Site: InstId => Site::Inst, Value => Site::Value, BlockId => Site::Block;
    Message:
        String => |text| Message { text, slots: Vec::new() },
        &str => |text: &str| text.to_owned().into(),
        Value => |value| Message::slot(Site::Value(value)),
        BlockId => |block| Message::slot(Site::Block(block)),
        resil_ir::Opcode => |op: resil_ir::Opcode| format!("`{}`", op.name()).into(),
        resil_ir::Ty => |ty| format!("`${ty}`").into();
}
