//! Printed text with new scopes, whose numbers are not known until the whole file is put together.

/// Stands in the text where a number goes.
pub(super) const PLACEHOLDER: &str = "0";

/// Where a text defines or names its new scopes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NewScopes {
    pub(super) count: u32,
    /// The offset of each placeholder, in order, with the index of its scope.
    pub(super) mentions: Vec<(usize, u32)>,
}

impl NewScopes {
    pub fn count(&self) -> u32 {
        self.count
    }

    /// `text` with its new scopes numbered from `first`.
    pub fn number(&self, text: &str, first: u64) -> String {
        let mut numbered = String::with_capacity(text.len() + 6 * self.mentions.len());
        let mut copied = 0;
        for &(offset, index) in &self.mentions {
            numbered.push_str(&text[copied..offset]);
            numbered.push_str(itoa::Buffer::new().format(first + u64::from(index)));
            copied = offset + PLACEHOLDER.len();
        }
        numbered.push_str(&text[copied..]);
        numbered
    }
}
