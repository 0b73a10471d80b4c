//! The Swift names of symbols.

use resil_syntax::code::commented_name;
use resil_types::demangle::short_name;

/// The name in the comment that the compiler puts above a function, or else the symbol demangled.
pub(crate) fn swift_name(symbol: &str, item_text: &str) -> Option<String> {
    if !symbol.starts_with(['$', '_']) {
        return None;
    }
    commented_name(item_text).map(str::to_owned).or_else(|| short_name(symbol))
}
