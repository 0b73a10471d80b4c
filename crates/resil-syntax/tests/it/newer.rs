//! Raw identifiers, module selectors, kinds of isolation, and what else newer compilers print.

use std::fmt::Write;
use std::fs;

use expect_test::expect;
use resil_ir::Member;
use resil_syntax::split::{split, subject_path};
use resil_syntax::swift_source::SwiftSource;
use resil_syntax::tokens::tokens;
use resil_syntax::{Item, parse_declarations, parse_item, parse_type};

use crate::round_trip::reprinted;
use crate::test_data;

fn function(line: &str) -> String {
    format!("sil @f : $() -> () {{\nbb0(%0 : $S):\n  {line}\n  unreachable\n}}\n")
}

#[test]
fn a_member_is_taken_apart_around_raw_identifiers() {
    let mut out = String::new();
    for text in ["My Row.first name", "A.B c.`x.y!`!getter.foreign", "Int.\"!=\"", "`A.b`.c", "E.`a \"b\"`!enumelt"] {
        let member = Member::new(text);
        let accessor = member.accessor().map_or("", |accessor| accessor.as_str());
        writeln!(out, "{} | {} |{accessor}", member.owner().unwrap(), member.name()).unwrap();
    }
    expect![[r#"
        My Row | first name |
        A.B c | x.y! |getter.foreign
        Int | != |
        A.b | c |
        E | a "b" |enumelt
    "#]]
    .assert_eq(&out);
}

#[test]
fn a_name_without_backticks_ends_where_the_next_part_begins() {
    for line in [
        "%1 = struct_extract %0, #S.a, b: c, loc \"a.swift\":1:2, scope 3",
        "%1 = struct_extract %0, #My S.(50%), forwarding: @guaranteed",
        "debug_value %0, let, (name \"a \"b\"\", loc \"a.swift\":1:2), expr op_fragment:#S.a b:op_fragment:#T.c d, scope 3",
        "assign_or_init #S.a b, self %0, value %0, init %0, set %0",
    ] {
        assert!(reprinted(&function(line)).contains(&format!("\n  {line}\n")), "{line}");
    }
    let commented = reprinted(&function("%1 = struct_extract %0, #S.a b   // user: %2"));
    assert!(commented.contains("#S.a b\n"), "{commented}");
    for line in ["%1 = struct_extract %0, #S.", "%1 = struct_extract %0, #S.a,", "%1 = struct_extract %0, #S.a %0"] {
        assert_eq!(parse_item(&function(line)).errors.len(), 1, "{line}");
    }
}

#[test]
fn tables_are_found_under_raw_names() {
    let text = fs::read_to_string(test_data("syntax/raw-identifiers.sil")).unwrap();
    let mut out = String::new();
    for piece in split(&text) {
        let subject = subject_path(piece.name).collect::<Vec<_>>().join(".");
        match parse_item(&text[piece.range]).item {
            Item::Declarations(decls) if subject.contains(' ') => assert_eq!(decls[0].name, subject.as_str()),
            Item::VTable(table) => writeln!(out, "vtable {}: {} entries", table.class, table.entries.len()).unwrap(),
            Item::WitnessTable(table) => writeln!(out, "{subject}: {} entries", table.entries.unwrap().len()).unwrap(),
            _ => {}
        }
    }
    expect![[r#"
        vtable `Wide Sheet`: 7 entries
        Wide Sheet: 1 entries
        Wide Sheet: 3 entries
    "#]]
    .assert_eq(&out);
}

#[test]
fn a_raw_identifier_is_one_token() {
    let texts: Vec<&str> = tokens("#S.`a \"b // c` : $`D e` `").map(|token| token.text).collect();
    assert_eq!(texts, ["#S", ".", "`a \"b // c`", ":", "$", "`D e`", "`"]);
    let names = SwiftSource::read("nonisolated(unsafe) let `a (b` = 1\nlet c = 2").unsafe_names;
    assert_eq!(names.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["a (b", "1"]);
}

const SELECTORS: &str = "\
@_Concurrency::MainActor @preconcurrency
public class Screen<T> : Lib::Base, @unchecked Swift::Sendable where T : Swift::Sequence, T.+Element == Swift::Int {
  public func draw(_: Swift::Int, by: (Swift::Int, inout Swift::String) -> Swift::Void = { _, _ in }) throws(Lib::Fault)
  public func fill(with: Lib::Pair<Swift::Int, Swift::Int> = Lib::Pair<Swift::Int, Swift::Int>(), count: Swift::Int)
  public var table: [Swift::String : Lib::Outer<Swift::Int>.+Inner.Type]
  public var action: @Lib::Actors.+Worker @Sendable (Builtin::Word) -> any Swift::Error & ~Swift::Copyable
}
@Lib::Actors.+Worker extension Lib::Outer.+Inner : Swift::Equatable {
}
";

#[test]
fn a_module_selector_means_what_a_dot_does() {
    let (selectors, dots) = (SELECTORS.replace('+', "Other::"), SELECTORS.replace('+', "").replace("::", "."));
    assert_eq!(parse_declarations(&selectors), parse_declarations(&dots));
    assert_eq!(parse_item(&selectors).errors, []);
    let subjects: Vec<Vec<&str>> = split(&selectors).map(|piece| subject_path(piece.name).collect()).collect();
    assert_eq!(subjects, [vec!["Screen"], vec!["Lib", "Outer", "Inner"]]);
    assert_eq!(parse_type("$*Swift::Optional<Lib::Item>"), parse_type("$*Swift.Optional<Lib.Item>"));
    assert_eq!(parse_type("$Swift::"), None);
}

#[test]
fn an_isolation_is_known_or_else_reported() {
    let commented = |kind: &str| format!("// f()\n// Isolation: {kind}\nsil @f : $() -> ()");
    let texts = [
        commented("@concurrent"),
        commented("nonisolated(nonsending)"),
        commented("erased"),
        commented("global_actor. type: _Concurrency::MainActor"),
        commented("actor_instance. name: 'the actor'"),
        commented("nonisolated(later)"),
        commented("nonisolated. why: unheard"),
        "sil [isolation \"global_actor(Worker)\"] @f : $() -> ()".into(),
        "sil [isolation \"global_actor\"] @f : $() -> ()".into(),
        "sil [isolation \"thread\"] @f : $() -> ()".into(),
        "sil @f : $@caller_isolated @async () -> ()".into(),
        "sil @f : $@isolated(some) @async () -> ()".into(),
        function("apply [caller_isolation=@concurrent] [callee_isolation=thread] %0() : $() -> ()"),
        "nonisolated(later) func f()".into(),
    ];
    let mut out = String::new();
    for parsed in texts.iter().map(|text| parse_item(text)) {
        if let Item::Function(function) = &parsed.item {
            writeln!(out, "{:?}", function.header.isolation).unwrap();
        }
        for error in parsed.errors {
            assert!(error.is_warning && error.code == "unknown-isolation");
            writeln!(out, "  {}", error.message).unwrap();
        }
    }
    expect![[r#"
        Some(Nonisolated)
        Some(CallerInheriting)
        Some(Erased)
        Some(GlobalActor("MainActor"))
        Some(ActorInstance(Some("the actor")))
        Some(Unknown)
          unknown isolation `nonisolated(later)`; races that depend on it are not found
        Some(Unknown)
          unknown isolation `nonisolated. why: unheard`; races that depend on it are not found
        Some(GlobalActor("Worker"))
        Some(SomeGlobalActor)
        Some(Unknown)
          unknown isolation `[isolation "thread"]`; races that depend on it are not found
        None
        Some(Unknown)
          unknown isolation `@isolated(some)`; races that depend on it are not found
        None
          unknown isolation `[callee_isolation=thread]`; races that depend on it are not found
          unknown isolation `nonisolated(later)`; races that depend on it are not found
    "#]]
    .assert_eq(&out);
}

#[test]
fn what_cannot_be_read_back_is_left_out() {
    let text = function(
        "%1 = bridge_object_to_ref %0 to $C, forwarding: @owned, forwarding: @owned
  debug_value %0, let, name \"x\", transform {
  // %0    // user: %1
  bb0(%0 : $S):
    return %0, loc \"a.swift\":1:2, scope 1   // id: %1
  }, loc \"a.swift\":3:4, scope 7",
    );
    expect![[r#"

        sil @f : $() -> () {
        bb0(%0 : $S):
          %1 = bridge_object_to_ref %0 to $C, forwarding: @owned
          debug_value %0, let, name "x", transform {
          bb0(%0 : $S):
            return %0
          }, loc "a.swift":3:4, scope 7
          unreachable
        } // end sil function 'f'
    "#]]
    .assert_eq(&reprinted(&text));
}

#[test]
fn a_generic_parameter_may_be_several_words() {
    let text = "sil @f : $<T, T 1, the key where T 1 : P> (@in T 1.Element, @in T, @in the key) -> () {
bb0(%0 : $*T 1.Element, %1 : $*T, %2 : $*the key):
  %3 = witness_method $T 1, #P.f : $() -> ()
  unreachable
}";
    // The second time, no type may come from what was remembered of the first.
    for _ in 0..2 {
        assert!(reprinted(text).contains(text));
    }
    assert_eq!(parse_item("extension Box where the key : P {\n  func f(_: the key)\n}").errors, []);
    assert_eq!(parse_item(&function("%1 = alloc_stack $T 1")).errors.len(), 1);
}

#[test]
fn a_name_that_is_made_from_a_raw_identifier_has_no_backticks() {
    let class = parse_declarations("class C<1st> {\n  var $the count: 1st { get }\n}");
    assert_eq!((class[0].members[0].name.as_str(), class[0].members[0].ty.unwrap().spelling()), ("$the count", "1st"));
    assert_eq!(parse_item("sil_vtable C {\n  #C.$the count!getter: (C) -> () -> Int : @f\n}").errors, []);
}
