//! Swift prints some declarations in a way that it cannot read. These edits leave the code as it is.

/// Text that is printed, and what to write for it.
const SPELLINGS: [(&str, &str); 5] = [
    // Async code needs this import, which is implicit in source.
    ("\nimport Swift\n", "\nimport Swift\nimport _Concurrency\n"),
    // The declaration of C's `exit` is in no imported module.
    ("[clang exit] ", ""),
    // A lazy property is printed without its initial value, and its storage under a reserved name.
    (" lazy var ", " var "),
    (" $__lazy_storage_$_", " lazy_storage_"),
    (".$__lazy_storage_$_", ".lazy_storage_"),
];

pub(super) fn readable(sil: &str) -> String {
    let sil = SPELLINGS.iter().fold(sil.to_owned(), |sil, (printed, readable)| sil.replace(printed, readable));
    // An accessor without a body can only be `get` or `set`.
    let plain_accessor = |line: &str| match line.split_whitespace().next_back() {
        Some("_read") => line.replace("_read", "get"),
        Some("_modify") => line.replace("_modify", "set"),
        _ => line.to_owned(),
    };
    sil.split_inclusive('\n').map(plain_accessor).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn declarations_change_and_symbols_do_not() {
        let printed =
            "  lazy var a: Int {\n    _read\n    _modify\n  }\n#C.$__lazy_storage_$_a @$s18$__lazy_storage_$_a\n";
        let expected = "  var a: Int {\n    get\n    set\n  }\n#C.lazy_storage_a @$s18$__lazy_storage_$_a\n";
        assert_eq!(super::readable(printed), expected);
    }
}
