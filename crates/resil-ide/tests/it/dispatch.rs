//! The callees of a method call, however the classes are written and however many there are.

use expect_test::expect;
use resil_ide::{Host, ModuleText};

const METHOD: &str = "$@convention(method) (@guaranteed Base) -> ()";

/// A function that calls `run` through this class.
fn caller(name: &str, class: &str) -> String {
    format!(
        "sil @{name} : {METHOD} {{\nbb0(%0 : $Base):\n  %1 = class_method %0, #{class}.run : ({class}) -> () -> (), {METHOD}\n  \
         %2 = apply %1(%0) : {METHOD}\n  return %2\n}}\n"
    )
}

/// As the compiler prints it: only the `deinit` has the class's whole path.
fn vtable(path: &str, function: &str) -> String {
    let name = path.rsplit(['.', '>']).next().unwrap();
    format!(
        "sil_vtable {name} {{\n  #Base.run: (Base) -> () -> () : @{function}\n  #{path}.deinit!deallocator: @free\n}}\n"
    )
}

/// The callees of `#Mid.run`, given further declarations and one more vtable.
fn callees(declarations: &str, class: &str) -> String {
    let tables = [vtable("Base", "base"), vtable("Mid", "mid"), vtable("Other", "other"), vtable(class, "leaf")];
    let text = format!(
        "import Swift\nimport Library\nprotocol P {{}}\nclass Base {{}}\nclass Other : Base {{}}\n{declarations}\n{}{}",
        caller("f", "Mid"),
        tables.concat()
    );
    let library = "public protocol Imported {}\npublic class Leaf {}\n";
    let mut host = Host::with_imports(Box::new(move |_| Some(ModuleText::Sil(library.to_owned()))));
    let file = host.set_text("a.sil", text);
    let site = host.snapshot().callees(file, "f").unwrap().unwrap().remove(0);
    format!("{}{}", site.callees.join(" "), if site.is_complete { "" } else { " ..." })
}

#[test]
fn a_superclass_is_followed_however_it_is_written() {
    for (declarations, class) in [
        ("class Mid : Base {}\nclass Leaf : Mid & P {}", "Leaf"),
        ("class Mid : P & Base {}\nclass Leaf : (Imported & Mid) {}", "Leaf"),
        ("class Mid : Base {}\ntypealias Both = Mid & P\nclass Leaf : Both & Imported {}", "Leaf"),
        ("class Mid<T> : Base {}\ntypealias Same<U> = Mid<U>\nclass Leaf<V> : Same<V> {}", "Leaf"),
        ("class Mid : Base {}\nenum Outer {\n  class Leaf : Mid {}\n}", "Outer.Leaf"),
        ("class Mid : Base {}\nenum Outer {\n  class Other : Mid {}\n}", "Outer.Other"),
        ("class Mid : Base {}\nenum Outer {\n  typealias Up = Mid\n  class Leaf : Up {}\n}", "Outer.Leaf"),
        ("class Mid : Base {}\nenum Outer {\n  class Mid : Mid {}\n}", "Outer.Mid"),
    ] {
        assert_eq!(callees(declarations, class), "leaf mid", "{declarations}");
    }
    assert_eq!(callees("class Mid : Base {}\nclass Leaf : Other & P {}", "Leaf"), "mid");
}

#[test]
fn what_cannot_be_followed_leaves_the_answer_open() {
    for (declarations, class) in [
        ("class Mid : Base {}", "<abstract function>Other"),
        ("class Mid : Base {}", "Other"),
        ("class Mid : Base {}", "Leaf"),
        ("class Mid : Base {}\nclass Leaf : Missing {}", "Leaf"),
        ("class Mid : Base {}\nclass Leaf : P & Missing {}", "Leaf"),
        ("class Mid : Base {}\nclass Leaf : P {}", "Leaf"),
        ("class Mid : Base {}\ntypealias Itself<Other> = Other\nclass Leaf : Itself<Mid> {}", "Leaf"),
        ("class Mid : Base {}\ntypealias Ring = Ring & P\nclass Leaf : Ring {}", "Leaf"),
        ("class Mid : Base {}\nclass Ring : Leaf {}\nclass Leaf : Ring {}", "Leaf"),
        ("class Mid : Base {}\nopen class Leaf : Mid {}", "Leaf"),
    ] {
        let found = callees(declarations, class);
        assert!(found.contains("leaf") && found.ends_with("..."), "{declarations}: {found}");
    }
    assert!(callees("class Mid : Missing {}\nclass Leaf : Mid {}", "Leaf").ends_with("..."));
}

#[test]
fn an_overload_is_singled_out_only_if_every_table_spells_it_alike() {
    let callees = |spelling: &str| {
        let table = |class: &str, plain: &str| {
            format!(
                "sil_vtable {class} {{\n  #Base.run: {plain} : @{class}_plain\n  \
                 #Base.run: (Base) -> (Int) -> () : @{class}_int\n}}\n"
            )
        };
        let tables = table("Base", "(Base) -> () -> ()") + &table("Leaf", spelling);
        let mut host = Host::batch();
        let file =
            host.set_text("a.sil", format!("class Base {{}}\nclass Leaf : Base {{}}\n{}{tables}", caller("f", "Base")));
        host.snapshot().callees(file, "f").unwrap().unwrap()[0].callees.join(" ")
    };
    expect!["Base_plain Leaf_plain"].assert_eq(&callees("(Base) -> () -> ()"));
    expect!["Base_int Base_plain Leaf_int Leaf_plain"].assert_eq(&callees("(Base) -> () -> Void"));
}

#[test]
fn an_effect_of_one_override_among_many_reaches_every_caller() {
    const COUNT: usize = 1000;
    let mut text = format!("class Base {{}}\n{}", vtable("Base", "run0"));
    for n in 0..COUNT {
        let superclass = if n == 0 { "Base".to_owned() } else { format!("C{}", n - 1) };
        text += &format!("class C{n} : {superclass} {{}}\n{}", vtable(&format!("C{n}"), &format!("run{n}")));
        text += &format!("sil @run{n} : {METHOD} {{\nbb0(%0 : $Base):\n  %r{n} = tuple ()\n  return %r{n}\n}}\n");
        text += &caller(&format!("f{n}"), "Base");
    }
    let mut host = Host::new();
    let file = host.set_text("a.sil", text.clone());
    assert!(host.effects(file, "f7").global.is_empty());
    host.set_text("a.sil", text.replacen("return %r999", "unreachable", 1));
    assert_eq!(host.effects(file, "f7").global, ["traps"]);
    assert_eq!(host.snapshot().effects(file, "f8").unwrap().global, ["traps"]);
    host.set_text("a.sil", text.replacen("return %r999", "unreachable", 1).replacen(": @run999", ": @run0", 1));
    assert!(host.effects(file, "f7").global.is_empty());
}
