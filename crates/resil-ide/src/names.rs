//! The Swift names of symbols.

use resil_types::demangle::short_name;

/// The name in the comment that the compiler puts above a function, or else the symbol demangled.
pub(crate) fn swift_name(symbol: &str, item_text: &str) -> Option<String> {
    symbol
        .starts_with(['$', '_'])
        .then(|| commented_name(item_text).map(str::to_owned).or_else(|| short_name(symbol)))?
}

/// The last comment directly above the function, other than the one that states its isolation.
pub(crate) fn commented_name(item_text: &str) -> Option<&str> {
    let above = item_text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with("//"));
    let comment = above.filter(|line| !line.starts_with("// Isolation:")).last()?.strip_prefix("//")?.trim();
    // With debug information, the function's position follows its name.
    [", loc ", ", scope "].into_iter().try_fold(comment, |name, suffix| name.split(suffix).next())
}
