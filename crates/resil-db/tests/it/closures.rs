//! Which closure plans an edit makes again, and which callees keep their signature because of it.

use expect_test::{Expect, expect};
use fastrand::Rng;
use resil_db::{Checks, Pass, Pipeline, Workspace};

use crate::{from_scratch, ran};

const TEXT: &str = include_str!("../../../../test-data/closures/plans.sil");
const TYPE: &str = "$@convention(thin) (Builtin.Int64, Builtin.Int64) -> ()";
const IN_BYSTANDER: &str = "  // More uses go here.\n";
const AT_TOP: &str = "import Builtin\n";

fn pipeline() -> Pipeline {
    Pipeline::new(&[Pass::PartialApplySimplification])
}

/// A use of `@first`, to insert into the bystander.
fn using(instruction: &str) -> String {
    format!("{IN_BYSTANDER}  %f = function_ref @first : {TYPE}\n  {instruction} : {TYPE}\n")
}

/// Edits that each take the plan of `@first` away.
fn obstacles() -> Vec<(&'static str, String)> {
    let item = |text: String| (AT_TOP, format!("{AT_TOP}{text}\n"));
    vec![
        (IN_BYSTANDER, using("partial_apply [callee_guaranteed] %f(%0)")),
        (IN_BYSTANDER, using("partial_apply %f(%0, %0)")),
        (IN_BYSTANDER, using("partial_apply [callee_guaranteed] %f()")),
        (IN_BYSTANDER, using("apply %f(%0, %0)")),
        (IN_BYSTANDER, using("fix_lifetime %f")),
        (IN_BYSTANDER, format!("{IN_BYSTANDER}  %d = dynamic_function_ref @first : {TYPE}\n")),
        ("  return %2", "  return %2 )".to_owned()),
        ("sil private @first", "sil hidden @first".to_owned()),
        ("sil private @first", "sil private [dynamically_replacable] @first".to_owned()),
        ("sil @bystander", "sil [dynamic_replacement_for \"first\"] @bystander".to_owned()),
        item(format!("sil_scope 1 {{ loc \"a.swift\":1:1 parent @first : {TYPE} }}")),
        item("sil_vtable Shape {\n  #Shape.area: @first\n}".to_owned()),
        item(format!("sil_global @hook : {TYPE} = {{\n  %0 = function_ref @first : {TYPE}\n}}")),
    ]
}

fn methods(output: &str) -> Vec<&'static str> {
    ["first", "second"].into_iter().filter(|name| output.contains(&format!("@{name} : $@convention(method)"))).collect()
}

fn check(from: &str, to: &str, expected: Expect) {
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(TEXT.to_owned());
    workspace.optimize(file, &pipeline());
    workspace.take_activity();

    workspace.set_text(file, &TEXT.replacen(from, to, 1));
    let output: String = workspace.optimize(file, &pipeline()).to_string();
    let report = ran(&mut workspace, &["closure_plan", "closures"]);
    expected.assert_eq(&format!("{report}methods: {:?}\n", methods(&output)));
    assert_eq!(workspace.diagnostics(file, &Checks::verifier().with_verify_after(&pipeline().passes)), []);
}

#[test]
fn a_closure_of_another_shape_changes_the_plan_of_its_callee_alone() {
    check(
        IN_BYSTANDER,
        &using("partial_apply [callee_guaranteed] %f(%0)"),
        expect![[r#"
        closure_plan: first
        closures: bystander first makes_first
        methods: ["second"]
    "#]],
    );
}

#[test]
fn a_closure_of_the_same_shape_reaches_no_other_user() {
    check(
        IN_BYSTANDER,
        &using("partial_apply [callee_guaranteed] %f(%0, %0)"),
        expect![[r#"
        closure_plan: first
        closures: bystander
        methods: ["first", "second"]
    "#]],
    );
}

#[test]
fn editing_a_callee_leaves_its_users_alone() {
    check(
        "  %first = tuple",
        "  fix_lifetime %0\n  %first = tuple",
        expect![[r#"
        closure_plan: first
        closures: first
        methods: ["first", "second"]
    "#]],
    );
}

#[test]
fn a_user_is_walked_once_for_all_its_callees() {
    let closure = |name| {
        format!(
            "  %{name} = function_ref @{name} : {TYPE}\n  partial_apply [callee_guaranteed] %{name}(%0, %0) : {TYPE}\n"
        )
    };
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(TEXT.replacen(IN_BYSTANDER, &(closure("first") + &closure("second")), 1));
    assert_eq!(methods(&workspace.optimize(file, &pipeline()).to_string()), ["first", "second"]);
    expect![[r#"
        callee_uses: bystander makes_first makes_second
        closure_plan: first second
    "#]]
    .assert_eq(&ran(&mut workspace, &["callee_uses", "closure_plan"]));
}

#[test]
fn any_other_use_keeps_the_signature() {
    for (from, to) in obstacles() {
        assert_eq!(methods(&from_scratch(&TEXT.replacen(from, &to, 1), &pipeline())), ["second"], "{to}");
    }
}

#[test]
fn any_edits_give_what_a_fresh_workspace_gives() {
    let obstacles = obstacles();
    for seed in 0..16 {
        let mut random = Rng::with_seed(seed);
        let mut workspace = Workspace::tracking(Box::new(|_| None));
        let file = workspace.add_file(TEXT.to_owned());
        for step in 0..30 {
            let mut text = TEXT.to_owned();
            for _ in 0..random.usize(..3) {
                let (from, to) = &obstacles[random.usize(..obstacles.len())];
                text = text.replacen(from, &to.replace("first", ["first", "second"][random.usize(..2)]), 1);
            }
            workspace.set_text(file, &text);
            let pipeline = Pipeline::new(&Pass::ALL.repeat(seed as usize % 2 + 1));
            if random.u8(..4) != 0 {
                let output: String = workspace.optimize(file, &pipeline).to_string();
                assert_eq!(output, from_scratch(&text, &pipeline), "seed {seed}, step {step}");
            }
        }
    }
}
