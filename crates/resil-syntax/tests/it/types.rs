//! Types print back as the compiler spells them.

use resil_syntax::{parse_item, parse_type};

#[test]
fn spellings_survive() {
    for text in [
        "*Optional<@callee_guaranteed @substituted <τ_0_0> () -> @out τ_0_0 for <Int>>",
        "@yield_once @convention(method) <Self where Self : P, Self.A == Int><U> (@inout Self) -> @yields @inout U",
        "@convention(thin) @async (@sil_sending @owned C) -> (Int, @error any Error)",
        "<τ_0_0 where τ_0_0 : ~Copyable> { var τ_0_0, let Int } <T>",
        "@thick any (P & Q).Type",
        "@thick (any P).Type",
        "@thick (@opened(\"0\", any P) Self).Type",
        "*Pack{Int, repeat Array<each T>}",
        "(repeat each T)",
        "(_: Int)",
        "@convention(method) (@in T) -> @lifetime(copy 0) (@out T, @error_indirect E)",
        "(inout [Int : String?], Int...) async throws(E) -> ((Int) -> ())?",
        "@convention(method) <let count : Int> (InlineArray<3, Int>) -> @lifetime(copy 0) @owned Span<Int>",
        "@some_future_attribute(1) Dictionary<K, V>.Index",
    ] {
        assert_eq!(parse_type(text).map(|ty| ty.spelling()), Some(text));
    }
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for (open, close) in [("Array<", ">"), ("(", ")"), ("() -> ", ""), ("", "?"), ("@sil_weak ", ""), ("~", "")] {
        let ty = format!("{}Int{}", open.repeat(50_000), close.repeat(50_000));
        let errors = parse_item(&format!("sil_global @g : ${ty}")).errors;
        assert_eq!(errors[0].message, "this type is nested more than 256 deep, which is the limit", "{open}");
    }
}

#[test]
fn a_remembered_type_may_continue_on_the_next_line() {
    let ty = |text: &str| match parse_item(text).item {
        resil_syntax::Item::Global(global) => global.ty.spelling(),
        other => panic!("{other:?}"),
    };
    assert_eq!(ty("sil_global @g : $(Int, Int)\n"), "(Int, Int)");
    assert_eq!(ty("sil_global @g : $(Int, Int)\n  -> Int"), "(Int, Int) -> Int");
}
