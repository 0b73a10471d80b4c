//! Swift prints some declarations in a way that it cannot read. These edits leave the code as it is.

/// Text that is printed, and what to write for it.
const SPELLINGS: [(&str, &str); 6] = [
    // Async code needs this import, which is implicit in source.
    ("\nimport Swift\n", "\nimport Swift\nimport _Concurrency\n"),
    // The declaration of C's `exit` is in no imported module.
    ("[clang exit] ", ""),
    // An accessor without a body can only be `get` or `set`.
    ("{ _read _modify }", "{ get set }"),
    // A lazy property is printed without its initial value, and its storage under a reserved name.
    ("  lazy ", "  "),
    (" $__lazy_storage_$_", " lazy_storage_"),
    (".$__lazy_storage_$_", ".lazy_storage_"),
];

pub(super) fn readable(sil: &str) -> String {
    SPELLINGS.iter().fold(sil.to_owned(), |sil, (printed, readable)| sil.replace(printed, readable))
}

#[cfg(test)]
mod tests {
    #[test]
    fn declarations_change_and_symbols_do_not() {
        let printed = "  lazy var a: Int { _read _modify }\n#C.$__lazy_storage_$_a @$s18$__lazy_storage_$_a\n";
        let expected = "  var a: Int { get set }\n#C.lazy_storage_a @$s18$__lazy_storage_$_a\n";
        assert_eq!(super::readable(printed), expected);
    }
}
