//! The type algebra, over a few declarations and the built-in standard library.

mod demangle;
mod modules;
mod program;
mod respell;

use std::fmt::Write;

use expect_test::expect;
use resil_ir::{Member, Ty};
use resil_syntax::parse_type;
use resil_types::{Sendability, Types};

use crate::program::Program;

const DECLARATIONS: &str = "
    class Page {}
    class Shelf<Item> { var first: Item?; weak var next: Shelf<Item>? }
    final class Library : Shelf<Page> {}
    struct Holder<T> { var value: T; var transform: (T, Int) -> Bool; var type: Int.Type }
    struct Point { var x: Int; var y: Double }
    public struct Exported { var x: Int }
    struct Bookmark { var page: Page }
    struct Token : ~Copyable { var id: Int }
    struct Endless { var next: Endless }
    enum Tree { indirect case node(Tree, Tree), leaf }
    protocol Shape {}
    protocol Delegate : AnyObject, Sendable {}
    typealias Pages = [Page]
    typealias Loop = Loop
    struct Cursor {}
    @available(*, unavailable)
    extension Cursor : Sendable {}
    @MainActor class Screen {}
";

/// One line for each type, as a function with this generic signature sees it.
fn table(signature: &str, inputs: &[&str], answer: impl Fn(&Types<'_>, Ty) -> String) -> String {
    let program = Program::new(DECLARATIONS);
    let module = program.file();
    let generics = parse_type(&format!("{signature} () -> ()")).unwrap().as_function().unwrap().generics;
    let types = Types::new(&module, generics);
    let mut out = String::new();
    for input in inputs {
        writeln!(out, "{input}: {}", answer(&types, parse_type(input).unwrap())).unwrap();
    }
    out
}

fn shown(ty: Option<Ty>) -> String {
    ty.map_or("unknown".into(), |ty| ty.to_string())
}

#[test]
fn canonical_types() {
    let inputs = [
        "*Pages?",
        "Swift.Int",
        "Shape",
        "@thick Shape.Type",
        "Array<Int>.Index",
        "Pages.Iterator.Element",
        "Loop",
        "C.SubSequence.SubSequence.Index",
        "C.Indices.Element",
        "C.Iterator.Element",
        "S.Iterator.Element",
        "N",
    ];
    let signature = "<C, S, N where C : Collection, S : Sequence, S.Element == C.Element, N == Int>";
    expect![[r#"
        *Pages?: *Optional<Array<Page>>
        Swift.Int: Int
        Shape: any Shape
        @thick Shape.Type: @thick any Shape.Type
        Array<Int>.Index: Int
        Pages.Iterator.Element: Page
        Loop: Loop
        C.SubSequence.SubSequence.Index: C.Index
        C.Indices.Element: C.Index
        C.Iterator.Element: C.Element
        S.Iterator.Element: C.Element
        N: Int
    "#]]
    .assert_eq(&table(signature, &inputs, |types, ty| shown(types.try_canonical(ty))));
}

#[test]
fn a_field_is_lowered_as_its_declaration_abstracts_it() {
    let inputs = ["Holder<Int>", "Holder<(Int) -> ()>", "Holder<Int.Type>"];
    let fields =
        |types: &Types<'_>, ty| format!("{:?}", types.fields(ty).unwrap().into_iter().map(shown).collect::<Vec<_>>());
    expect![[r#"
        Holder<Int>: ["Int", "@callee_guaranteed @substituted <τ_0_0> (@in_guaranteed τ_0_0, Int) -> Bool for <Int>", "@thin Int.Type"]
        Holder<(Int) -> ()>: ["@callee_guaranteed @substituted <τ_0_0, τ_0_1> (@in_guaranteed τ_0_0) -> @out τ_0_1 for <Int, ()>", "@callee_guaranteed @substituted <τ_0_0> (@in_guaranteed τ_0_0, Int) -> Bool for <(Int) -> ()>", "@thin Int.Type"]
        Holder<Int.Type>: ["@thick Int.Type", "@callee_guaranteed @substituted <τ_0_0> (@in_guaranteed τ_0_0, Int) -> Bool for <Int.Type>", "@thin Int.Type"]
    "#]].assert_eq(&table("", &inputs, fields));
    let inherited = |types: &Types<'_>, ty| {
        ["Shelf.first", "Shelf.next"].map(|it| shown(types.field(ty, Member::new(it)))).join("; ")
    };
    expect![[r#"
        Library: Optional<Page>; @sil_weak Optional<Shelf<Page>>
    "#]]
    .assert_eq(&table("", &["Library"], inherited));
}

#[test]
fn an_alias_does_not_hide_a_generic_parameter() {
    let inputs = ["LazyMapSequence<Array<Int>, (String, Int)>.Iterator"];
    let transform = |types: &Types<'_>, ty| shown(types.field(ty, Member::new("LazyMapSequence.Iterator._transform")));
    expect![[r#"
        LazyMapSequence<Array<Int>, (String, Int)>.Iterator: @callee_guaranteed @substituted <τ_0_0, τ_0_1> (@in_guaranteed τ_0_0) -> @out τ_0_1 for <Int, (String, Int)>
    "#]].assert_eq(&table("", &inputs, transform));
}

#[test]
fn a_generic_parameter_is_not_the_protocol_of_its_name() {
    let inputs = ["Error", "any Error", "any Swift.Error", "Result<Error, any Error>", "@thick any Error.Type"];
    let facts = |types: &Types<'_>, ty| {
        let ty = types.try_canonical(ty).unwrap();
        let (is_generic, is_address_only) = (types.mentions_dependent(ty), types.is_address_only(ty));
        format!("{ty}, generic {is_generic}, address-only {is_address_only:?}, {:?}", types.sendability(ty))
    };
    expect![[r#"
        Error: Error, generic true, address-only Some(true), Sendable
        any Error: any Error, generic false, address-only Some(false), Sendable
        any Swift.Error: any Error, generic false, address-only Some(false), Sendable
        Result<Error, any Error>: Result<Error, any Error>, generic true, address-only Some(true), Sendable
        @thick any Error.Type: @thick any Error.Type, generic false, address-only Some(false), Sendable
    "#]]
    .assert_eq(&table("<Error where Error : Error>", &inputs, facts));

    let program = Program::new("");
    let module = program.file();
    let generic = parse_type("<Error where Error : Error> (@in Error) -> @error any Error").unwrap();
    let instance = Types::new(&module, Default::default()).callee(generic, &[Ty::named("Never", &[])]).unwrap();
    assert_eq!(instance.intern().to_string(), "(@in Never) -> @error any Error");
}

#[test]
fn layouts() {
    let inputs = [
        "Point",
        "(Int, String)",
        "Optional<T>",
        "D",
        "any Shape",
        "any Delegate",
        "any Error",
        "Token",
        "Tree",
        "Mirror",
        "Endless",
        "Undeclared",
        "(Page, Undeclared)",
    ];
    let layout = |types: &Types<'_>, ty| {
        format!("trivial {:?}, address-only {:?}", types.is_trivial(ty), types.is_address_only(ty))
    };
    expect![[r#"
        Point: trivial Some(true), address-only Some(false)
        (Int, String): trivial Some(false), address-only Some(false)
        Optional<T>: trivial Some(false), address-only Some(true)
        D: trivial Some(false), address-only Some(false)
        any Shape: trivial Some(false), address-only Some(true)
        any Delegate: trivial Some(false), address-only Some(false)
        any Error: trivial Some(false), address-only Some(false)
        Token: trivial Some(false), address-only Some(false)
        Tree: trivial Some(false), address-only Some(false)
        Mirror: trivial Some(false), address-only Some(true)
        Endless: trivial None, address-only None
        Undeclared: trivial None, address-only None
        (Page, Undeclared): trivial Some(false), address-only None
    "#]]
    .assert_eq(&table("<T, D where D : Delegate>", &inputs, layout));
}

#[test]
fn sendable_says_why_not() {
    let inputs = [
        "Point",
        "Screen",
        "any Delegate",
        "Array<Int>",
        "Tree",
        "Array<Bookmark>",
        "Exported",
        "Cursor",
        "T",
        "() -> ()",
        "Undeclared",
    ];
    let verdict = |types: &Types<'_>, ty| match types.sendability(ty) {
        Sendability::NotSendable(reason) => reason.to_string(),
        other => format!("{other:?}"),
    };
    expect![[r#"
        Point: Sendable
        Screen: Sendable
        any Delegate: Sendable
        Array<Int>: Sendable
        Tree: Sendable
        Array<Bookmark>: `Array` is `Sendable` only if its `Element` is, and `Bookmark` has the property `page` of type `Page`, and class `Page` does not conform to `Sendable`
        Exported: `Exported` is public and does not declare that it is `Sendable`
        Cursor: `Cursor` is marked as never `Sendable`
        T: the generic type `T` is not required to be `Sendable`
        () -> (): it is a function that is not marked `@Sendable`
        Undeclared: Unknown
    "#]].assert_eq(&table("<T>", &inputs, verdict));
}
