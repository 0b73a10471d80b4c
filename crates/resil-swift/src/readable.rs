//! Swift prints some declarations in a way that it cannot read. These edits leave the code as it is.

use resil_syntax::split::{Kind, split};

/// The storage of a lazy property has a reserved name. In a symbol it follows a digit, and stays.
const LAZY_STORAGE: [(&str, &str); 2] =
    [(" $__lazy_storage_$_", " lazy_storage_"), (".$__lazy_storage_$_", ".lazy_storage_")];

/// What the compiler can read back, as far as an edit of the text can see to that.
pub fn readable(sil: &str) -> String {
    let mut text = String::with_capacity(sil.len());
    let (noncopyable, wrappers) = (types_with("~Copyable", sil), types_with("@propertyWrapper", sil));
    for piece in split(sil) {
        for line in sil[piece.range].split_inclusive('\n') {
            let line = match piece.kind {
                // Async code needs this import, which is implicit in source.
                Kind::Import if line == "import Swift\n" => format!("{line}import _Concurrency\n"),
                Kind::Declaration => declaration(&with_consuming_parameters(line, &noncopyable), &wrappers),
                Kind::Function if line.starts_with("sil [") => without_c_declaration(line),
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
    for name in misread_globals(sil) {
        for after in [" ", "\n", ","] {
            text = text.replace(&format!("@{name}{after}"), &format!("@global_{name}{after}"));
        }
    }
    text
}

/// The compiler demangles the name of a global to find its declaration, and fails if the two types are spelled
/// differently, as those of functions and metatypes are. It looks for none if the name is not a mangled one.
fn misread_globals(sil: &str) -> impl Iterator<Item = &str> {
    let headers = sil.lines().filter(|line| line.starts_with("sil_global "));
    headers.filter_map(|header| {
        let (name, ty) = header.split_once(" @")?.1.split_once(" : ")?;
        (name.starts_with("$s4main") && (ty.contains("->") || ty.contains(".Type"))).then_some(name)
    })
}

/// The compiler fails on the name of a function of C that is overloaded, as `sqrt` is, or whose module is not imported.
/// Only a `shared` one needs the name, to be compiled from its header.
fn without_c_declaration(header: &str) -> String {
    if let Some((before, attribute)) = header.split_once("[clang ")
        && let Some((_, after)) = attribute.split_once("] ")
    {
        return format!("{before}{after}");
    }
    header.to_owned()
}

/// The compiler may look up another property than the one whose descriptor a key path names, and crash. The component has
/// its accessors and its identity without that.
fn without_descriptors(line: &str) -> String {
    let mut parts = line.split(", external #");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text += &part[end_of_component(part)..];
    }
    text
}

/// The offset of the `;` or the `)` that ends a key path's component.
fn end_of_component(text: &str) -> usize {
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            ')' | ';' => return at,
            _ => {}
        }
    }
    0
}

/// The names of the types whose declarations have this text in their first line.
fn types_with<'a>(mark: &str, sil: &'a str) -> Vec<&'a str> {
    let declarations = split(sil).filter(|piece| piece.kind == Kind::Declaration);
    let heads = declarations.flat_map(|piece| sil[piece.range].lines()).filter(|line| line.contains(mark));
    heads
        .filter_map(|head| identifiers(head).skip_while(|&word| !matches!(word, "struct" | "enum" | "class")).nth(1))
        .collect()
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// A memberwise initializer is printed without the ownership that a noncopyable parameter must state.
fn with_consuming_parameters(line: &str, noncopyable: &[&str]) -> String {
    if !line.trim_start().starts_with("init(") {
        return line.to_owned();
    }
    let mut parts = line.split(": ");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let ty = part.split([' ', '<']).next().unwrap_or_default();
        let is_noncopyable = identifiers(ty).last().is_some_and(|name| noncopyable.contains(&name));
        text += if is_noncopyable { ": consuming " } else { ": " };
        text += part;
    }
    text
}

fn declaration(line: &str, wrappers: &[&str]) -> String {
    let words: Vec<&str> = line.trim_end().split(' ').collect();
    let keyword = words.iter().position(|&word| word == "var" || word == "let").unwrap_or(0);
    // A static property's storage is a `sil_global`, and an enum may not say that it has any.
    let is_static = words[..keyword].contains(&"static") && words[..keyword].contains(&"@_hasStorage");
    let is_accessor = |at: usize| {
        words[..at].iter().all(|word| word.is_empty() || word.ends_with("mutating")) || words[..at].contains(&"{")
    };
    let is_wrapper = |word: &str| word.starts_with('@') && identifiers(word).any(|name| wrappers.contains(&name));
    let mut kept = Vec::new();
    for (at, &word) in words.iter().enumerate() {
        match word {
            // A lazy property is printed without the initial value that it must have.
            "lazy" if at < keyword => {}
            "@_hasStorage" | "@_hasInitialValue" if is_static => {}
            "let" if is_static && at == keyword => kept.push("var"),
            // The wrapper's storage is declared by itself.
            _ if at < keyword && is_wrapper(word) => {}
            // An accessor without a body can only be `get` or `set`.
            "_read" | "_modify" if is_accessor(at) && words.contains(if word == "_read" { &"get" } else { &"set" }) => {
                kept.pop_if(|last: &mut &str| last.ends_with("mutating"));
            }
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

@propertyWrapper struct Clamped {
  @Clamped var level: Int { get nonmutating set nonmutating _modify }
}

struct File : ~Copyable {
  struct Lock : ~Copyable {
  }
  init(lock: File.Lock? = nil, size: Int, other: borrowing File)
}

sil_global hidden @$s4main1fyycvp : $@callee_guaranteed () -> ()
sil_global hidden @$s4main1nSivp : $Int

sil [clang abort] @abort : $@convention(c) () -> Never
sil shared [clang inlined] @inlined : $@convention(c) () -> ()

sil @$s18$__lazy_storage_$_a : $@convention(thin) (@guaranteed C) -> () {
bb0(%0 : $C):
  %1 = ref_element_addr %0, #C.$__lazy_storage_$_a
  %2 = string_literal utf8 "  lazy [clang exit] .$__lazy_storage_$_"
  alloc_global @$s4main1fyycvp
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

            @propertyWrapper struct Clamped {
              var level: Int { get nonmutating set }
            }

            struct File : ~Copyable {
              struct Lock : ~Copyable {
              }
              init(lock: consuming File.Lock? = nil, size: Int, other: borrowing File)
            }

            sil_global hidden @global_$s4main1fyycvp : $@callee_guaranteed () -> ()
            sil_global hidden @$s4main1nSivp : $Int

            sil @abort : $@convention(c) () -> Never
            sil shared [clang inlined] @inlined : $@convention(c) () -> ()

            sil @$s18$__lazy_storage_$_a : $@convention(thin) (@guaranteed C) -> () {
            bb0(%0 : $C):
              %1 = ref_element_addr %0, #C.lazy_storage_a
              %2 = string_literal utf8 "  lazy [clang exit] .$__lazy_storage_$_"
              alloc_global @global_$s4main1fyycvp
              %3 = keypath $K, (root $A; gettable_property $Int, id @n : $F; optional_wrap : $Int?)
              unreachable
            }
        "#]]
        .assert_eq(&super::readable(printed));
    }
}
