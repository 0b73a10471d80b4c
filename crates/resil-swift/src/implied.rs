//! Adds to the compiler's SIL what the compiler knows and does not print.

use crate::default_isolation;

/// `flags` are those that it was compiled with. Every line keeps its number.
pub(crate) fn complete<'a>(mut sil: String, flags: impl Iterator<Item = &'a str>) -> String {
    if default_isolation::is_main_actor(flags) {
        sil = default_isolation::spell_out(&sil);
    }
    // Every file imports the module of `Regex`. This is its name in a symbol.
    if sil.contains("17_StringProcessing") {
        sil += "\nimport _StringProcessing\n";
    }
    sil
}
