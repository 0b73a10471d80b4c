//! Which specializations an edit makes again.

use expect_test::{Expect, expect};
use resil_db::{Pass, Pipeline, Workspace};

use crate::{from_scratch, ran};

const TEXT: &str = include_str!("../../../../test-data/specialize/calls.sil");

fn check(from: &str, to: &str, expected: Expect) {
    assert!(TEXT.contains(from));
    let pipeline = Pipeline::new(&[Pass::GenericSpecializer, Pass::Cse]);
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(TEXT.to_owned());
    let before = workspace.optimize(file, &pipeline).chunks.len();
    workspace.take_activity();

    let edited = TEXT.replacen(from, to, 1);
    workspace.set_text(file, &edited);
    let output = workspace.optimize(file, &pipeline);
    let report = ran(&mut workspace, &["specialization", "specializer", "cse"]);
    expected.assert_eq(&format!("{report}{before} items, then {}\n", output.chunks.len()));
    assert_eq!(output.to_string(), from_scratch(&edited, &pipeline));
}

#[test]
fn editing_a_caller_reuses_its_specializations() {
    check(
        "  dealloc_stack %slot",
        "  fix_lifetime %slot\n  dealloc_stack %slot",
        expect![[r#"
        specialization:
        specializer: every_kind_of_call
        cse: every_kind_of_call
        15 items, then 15
    "#]],
    );
}

#[test]
fn editing_a_generic_body_redoes_only_its_own() {
    check(
        "  copy_addr %1 to [init] %0",
        "  fix_lifetime %1\n  copy_addr %1 to [init] %0",
        expect![[r#"
        specialization: identity<Cat> identity<Cat> thunk identity<Int>
        specializer: identity identity<Cat> identity<Int>
        cse: identity identity<Cat> identity<Int>
        15 items, then 15
    "#]],
    );
}

#[test]
fn a_specialization_that_nobody_calls_leaves_the_output() {
    check(
        "  apply %first_of<Array<Int>>",
        "  // ",
        expect![[r#"
        specialization:
        specializer: every_kind_of_call
        cse: every_kind_of_call
        15 items, then 13
    "#]],
    );
}

/// A generic function that calls each of `callees`, which are names with their arguments.
fn generic(name: &str, callees: &[(&str, &str)]) -> String {
    const TYPE: &str = "$@convention(thin) <T> () -> ()";
    let mut text = format!("sil @{name} : {TYPE} {{\nbb0:\n");
    for (index, (callee, argument)) in callees.iter().enumerate() {
        text += &format!("  %{index} = function_ref @{callee} : {TYPE}\n  apply %{index}<{argument}>() : {TYPE}\n");
    }
    text + "  %unit = tuple ()\n  return %unit\n}\n\n"
}

#[test]
fn callers_share_the_search_for_polymorphic_recursion() {
    const LARGE: &str = "Array<Array<Array<Array<T>>>>";
    let text = [
        "import Swift\n\n".to_owned(),
        generic("root", &[("first", "Int"), ("second", "Int")]),
        generic("first", &[("ping", LARGE)]),
        generic("second", &[("ping", LARGE), ("pong", LARGE)]),
        generic("ping", &[("pong", "T")]),
        generic("pong", &[("ping", "Array<T>")]),
    ]
    .concat();
    let pipeline = Pipeline::new(&[Pass::GenericSpecializer]);
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(text.clone());
    let output = workspace.optimize(file, &pipeline);
    expect![[r#"
        generic_component: ping pong
        specialization: first<Int> ping<Array<Array<Array<Array<Int>>>>> pong<Array<Array<Array<Array<Int>>>>> second<Int>
    "#]].assert_eq(&ran(&mut workspace, &["generic_component", "specialization"]));
    assert_eq!(output.to_string(), from_scratch(&text, &pipeline));
}
