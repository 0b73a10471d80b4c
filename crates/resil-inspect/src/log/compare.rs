//! Whether two states of a function differ, and how.

use resil_ide::Host;
use resil_syntax::code::{code, without_position};

use super::Function;

impl Function<'_> {
    /// The hunks of a unified diff from its previous state, as `resil diff` prints them.
    pub fn diff(&self) -> String {
        let Some(previous) = self.previous.filter(|_| self.differs) else { return String::new() };
        let mut host = Host::batch();
        let [old, new] = [("old", previous), ("new", self.state)].map(|(path, it)| host.set_text(path, it.text.into()));
        let differences = host.snapshot().diff(old, new).expect("nothing changes the host");
        differences.into_iter().map(|difference| difference.hunks).collect()
    }
}

/// The compiler numbers values and blocks by their order, so the same code has the same lines.
pub(super) fn is_same(old: &str, new: &str) -> bool {
    if old == new {
        return true;
    }
    let (mut old, mut new) = (code_lines(old), code_lines(new));
    loop {
        match (old.next(), new.next()) {
            (None, None) => return true,
            (Some(old), Some(new)) if old == new || significant_tokens(old).eq(significant_tokens(new)) => {}
            _ => return false,
        }
    }
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"))
}

/// The tokens of a line, without its position, and without the scope of a variable that it describes.
fn significant_tokens(line: &str) -> impl Iterator<Item = &str> {
    let mut previous = "";
    code(without_position(line)).filter_map(move |token| {
        let is_scope = previous == "scope";
        previous = token.text;
        (!is_scope).then_some(token.text)
    })
}
