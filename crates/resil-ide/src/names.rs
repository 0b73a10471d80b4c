//! The Swift names of symbols.

use resil_types::demangle::short_name;

/// The name in the comment that the compiler puts above a function, or else the symbol demangled.
pub(crate) fn swift_name(symbol: &str, item_text: &str) -> Option<String> {
    symbol
        .starts_with(['$', '_'])
        .then(|| commented_name(item_text).map(str::to_owned).or_else(|| short_name(symbol)))?
}

/// The name in the comments directly above a function: its Swift name, or else the one that it has in C.
pub(crate) fn commented_name(item_text: &str) -> Option<&str> {
    let (mut name, mut clang_name) = (None, None);
    for line in item_text.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with("//")) {
        if let Some(rest) = line.strip_prefix("// clang name:") {
            clang_name = Some(rest);
        } else if !line.starts_with("// Isolation:") {
            name = line.strip_prefix("//");
        }
    }
    // With debug information, the function's position follows its name.
    [", loc ", ", scope "].into_iter().try_fold(name.or(clang_name)?.trim(), |name, suffix| name.split(suffix).next())
}
