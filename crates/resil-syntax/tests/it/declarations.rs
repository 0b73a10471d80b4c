//! Swift declarations, as the compiler prints them and as interfaces hold them.

use std::fmt::Write;

use expect_test::expect;
use resil_ir::decl::Decl;

fn outline(decls: &[Decl], indent: &str, out: &mut String) {
    for decl in decls {
        let requirements: Vec<_> = decl.generics.requirements.iter().map(|r| (r.subject, r.constraint)).collect();
        let Decl { kind, name, modifiers, inherits, ty, .. } = decl;
        writeln!(out, "{indent}{kind:?} {name} {modifiers:?} {inherits:?} {requirements:?} {ty:?}").unwrap();
        outline(&decl.members, "  ", out);
    }
}

#[test]
fn members_of_every_kind() {
    let text = r#"
        @available(*, unavailable)
        extension Swift.Box : @unchecked Sendable where T : P {}
        final class C<T> : Base, P {
          @_hasStorage final let a: Int { get }
          var b, c: T
          var d: Int { "}" }
          class func ==<U>(_ x: U, y: Int = f(1, 2)) async -> Bool where U : P { true }
          #if compiler(>=6)
          init?(_: sending T)
          #else
          init(old: T)
          #endif
        }
        enum E { case a(Int), b(x: Int), `default` }
        protocol P { associatedtype A : Q = Int }
    "#;
    let mut out = String::new();
    outline(&resil_syntax::parse_declarations(text), "", &mut out);
    expect![[r#"
        Extension Swift.Box ["@available(*, unavailable)"] [@unchecked Sendable] [(T, P)] Some(Swift.Box)
        Class C ["final"] [Base, P] [] None
          Variable { mutable: false, stored: true } a ["@_hasStorage", "final"] [] [] Some(Int)
          Variable { mutable: true, stored: true } b [] [] [] Some(T)
          Variable { mutable: true, stored: true } c [] [] [] Some(T)
          Variable { mutable: true, stored: false } d [] [] [] Some(Int)
          Function == ["class"] [] [(U, P)] Some((_ x: U, y: Int) async -> Bool)
          Function init [] [] [] Some((_: sending T) -> ())
        Enum E [] [] [] None
          Case a [] [] [] Some(Int)
          Case b [] [] [] Some((x: Int))
          Case default [] [] [] None
        Protocol P [] [] [] None
          AssociatedType A [] [Q] [] Some(Int)
    "#]]
    .assert_eq(&out);
}
