//! Swift prints some declarations in a way that it cannot read. These edits leave the code as it is.

use resil_syntax::split::{Kind, split};

/// The storage of a lazy property has a reserved name. In a symbol it follows a digit, and stays.
const LAZY_STORAGE: [(&str, &str); 2] =
    [(" $__lazy_storage_$_", " lazy_storage_"), (".$__lazy_storage_$_", ".lazy_storage_")];

/// Code that was inlined calls these, and no imported module declares them.
const FROM_C: [&str; 2] = ["[clang exit] ", "[clang abort] "];

/// What the compiler can read back, as far as an edit of the text can see to that.
pub fn readable(sil: &str) -> String {
    let mut text = String::with_capacity(sil.len());
    for piece in split(sil) {
        for line in sil[piece.range].split_inclusive('\n') {
            let line = match piece.kind {
                // Async code needs this import, which is implicit in source.
                Kind::Import if line == "import Swift\n" => format!("{line}import _Concurrency\n"),
                Kind::Declaration => declaration(line),
                Kind::Function if line.starts_with("sil ") => {
                    FROM_C.iter().fold(line.to_owned(), |line, it| line.replace(it, ""))
                }
                Kind::Function if line.contains(" = keypath ") => without_descriptors(line),
                _ => line.to_owned(),
            };
            if line.contains(" string_literal ") {
                text += &line;
            } else {
                text += &LAZY_STORAGE.iter().fold(line, |line, (printed, readable)| line.replace(printed, readable));
            }
        }
    }
    text
}

/// The compiler may look up another property than the one whose descriptor a key path names, and crash. The component has
/// its accessors and its identity without that.
fn without_descriptors(line: &str) -> String {
    let mut parts = line.split(", external #");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let mut depth = 0;
        let ends_component = |letter: char| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth < 0 || letter == ';'
        };
        text += &part[part.find(ends_component).unwrap_or(0)..];
    }
    text
}

fn declaration(line: &str) -> String {
    let words: Vec<&str> = line.trim_end().split(' ').collect();
    let keyword = words.iter().position(|&word| word == "var" || word == "let").unwrap_or(0);
    // A static property's storage is a `sil_global`, and an enum may not say that it has any.
    let is_static = words[..keyword].contains(&"static") && words[..keyword].contains(&"@_hasStorage");
    let is_accessor = |at: usize| {
        words[..at].iter().all(|word| word.is_empty() || word.ends_with("mutating")) || words[..at].contains(&"{")
    };
    let mut kept = Vec::new();
    for (at, &word) in words.iter().enumerate() {
        match word {
            // A lazy property is printed without the initial value that it must have.
            "lazy" if at < keyword => {}
            "@_hasStorage" | "@_hasInitialValue" if is_static => {}
            "let" if is_static && at == keyword => kept.push("var"),
            // An accessor without a body can only be `get` or `set`.
            "_read" if is_accessor(at) => kept.push("get"),
            "_modify" if is_accessor(at) => kept.push("set"),
            _ => kept.push(word),
        }
    }
    kept.join(" ") + "\n"
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    #[test]
    fn declarations_change_and_code_does_not() {
        let printed = r#"import Swift

enum Cache {
  @_hasStorage @_hasInitialValue static let limit: Int { get }
  lazy var lazy: Int { mutating _read _modify }
  @_hasStorage var $__lazy_storage_$_a: Int? { get set }
}

sil [clang abort] @abort : $@convention(c) () -> Never

sil @$s18$__lazy_storage_$_a : $@convention(thin) (@guaranteed C) -> () {
bb0(%0 : $C):
  %1 = ref_element_addr %0, #C.$__lazy_storage_$_a
  %2 = string_literal utf8 "  lazy [clang exit] .$__lazy_storage_$_"
  %3 = keypath $K, (root $A; gettable_property $Int, id @n : $F, external #Array.count<(Int, Int)>; optional_wrap : $Int?)
  unreachable
}
"#;
        expect![[r#"
            import Swift
            import _Concurrency

            enum Cache {
              static var limit: Int { get }
              var lazy: Int { mutating get set }
              @_hasStorage var lazy_storage_a: Int? { get set }
            }

            sil @abort : $@convention(c) () -> Never

            sil @$s18$__lazy_storage_$_a : $@convention(thin) (@guaranteed C) -> () {
            bb0(%0 : $C):
              %1 = ref_element_addr %0, #C.lazy_storage_a
              %2 = string_literal utf8 "  lazy [clang exit] .$__lazy_storage_$_"
              %3 = keypath $K, (root $A; gettable_property $Int, id @n : $F; optional_wrap : $Int?)
              unreachable
            }
        "#]]
        .assert_eq(&super::readable(printed));
    }
}
