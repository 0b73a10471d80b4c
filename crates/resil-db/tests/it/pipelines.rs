//! The pass manager: groups, created and dropped functions, and whom it blames.

use expect_test::expect;
use resil_db::{Checks, Pass, Pipeline, Step, Workspace, custom_step};
use resil_ir::{Editor, Function, Opcode};
use resil_passes::{Needs, PassContext, PassInfo};

use crate::fold_calls::fold_calls;
use crate::{INT, RETURNS_INT, calling, constant, ran};

fn tracking() -> Workspace {
    Workspace::tracking(Box::new(|_| None))
}

fn pipeline(steps: impl IntoIterator<Item = impl Into<Step>>) -> Pipeline {
    steps.into_iter().fold(Pipeline::default(), Pipeline::then)
}

/// `@f0` calls `@f1`, and so on, and the last returns 7.
fn chain(length: usize) -> String {
    let link = |index: usize| calling(&format!("@f{index}"), &[&format!("f{}", index + 1)]);
    (0..length).map(link).collect::<String>() + &constant(&format!("@f{length}"), 7)
}

fn optimized(text: &str, pipeline: &Pipeline) -> String {
    let mut workspace = tracking();
    let file = workspace.add_file(text.to_owned());
    assert_eq!(workspace.diagnostics(file, &Checks::verifier().with_verify_pipeline(pipeline)), []);
    workspace.optimize(file, pipeline).to_string()
}

fn calls_left(text: &str, step: Step) -> usize {
    optimized(text, &pipeline([step])).matches("= apply").count()
}

#[test]
fn a_pass_sees_its_callees_as_they_were_before_it() {
    assert_eq!(calls_left(&chain(5), fold_calls()), 4);
}

#[test]
fn a_repeat_ends_when_nothing_changes_or_at_its_bound() {
    assert_eq!(calls_left(&chain(5), Step::repeat(0, [fold_calls()])), 5);
    assert_eq!(calls_left(&chain(5), Step::repeat(3, [fold_calls()])), 2);
    assert_eq!(calls_left(&chain(5), Step::repeat(u32::MAX, [fold_calls()])), 0);
}

#[test]
fn a_bottom_up_group_sees_its_callees_finished_however_deep_they_go() {
    let pipeline = pipeline([Step::bottom_up([fold_calls()])]);
    let mut workspace = tracking();
    let file = workspace.add_file(chain(5000));
    assert_eq!(workspace.optimize(file, &pipeline).to_string().matches("Int64, 7").count(), 5001);
    workspace.set_text(file, &chain(5000).replace("Int64, 7", "Int64, 8"));
    assert_eq!(workspace.optimize(file, &pipeline).to_string().matches("Int64, 8").count(), 5001);
}

#[test]
fn functions_on_a_cycle_see_each_other_as_they_were() {
    let text = calling("@top", &["ping"]) + &calling("@ping", &["leaf", "pong"]) + &calling("@pong", &["ping"]);
    // `@top` sees that `@ping` has become a constant, and `@pong` does not.
    assert_eq!(calls_left(&(text + &constant("@leaf", 1)), Step::bottom_up([fold_calls()])), 2);
}

#[test]
fn a_bottom_up_edit_stops_where_a_result_comes_out_equal() {
    let text = |leaf| {
        let middle = calling("@middle", &["fixed", "leaf"]);
        let callers = calling("@root", &["top"]) + &calling("@top", &["middle"]) + &calling("@other", &["fixed"]);
        callers + &middle + &constant("@fixed", 1) + &constant("@leaf", leaf)
    };
    let pipeline = pipeline([Step::bottom_up([fold_calls(), Pass::Cse.into()])]);
    let mut workspace = tracking();
    let file = workspace.add_file(text(2));
    workspace.optimize(file, &pipeline);
    workspace.take_activity();
    workspace.set_text(file, &text(3));
    workspace.optimize(file, &pipeline);
    expect![[r#"
        fold: leaf middle
    "#]]
    .assert_eq(&ran(&mut workspace, &["fold"]));
}

#[test]
fn one_more_round_does_not_redo_what_follows_the_repeat() {
    let pipeline = pipeline([Step::repeat(9, [fold_calls()]), Pass::HighLevelCse.into(), Pass::Cse.into()]);
    let mut workspace = tracking();
    let file = workspace.add_file(chain(2));
    workspace.optimize(file, &pipeline);
    workspace.take_activity();
    workspace.set_text(file, &(chain(2) + &calling("@new", &["f0"])));
    assert!(!workspace.optimize(file, &pipeline).to_string().contains("= apply"));
    expect![[r#"
        cse: new
    "#]]
    .assert_eq(&ran(&mut workspace, &["cse"]));
}

const GENERIC: &str = "$@convention(thin) <T> () -> Builtin.Int64";

/// `@caller` calls a pure generic function twice.
fn generic_twice(caller: &str) -> String {
    format!(
        "sil private @generic : {GENERIC} {{
bb0:
  %0 = integer_literal ${INT}, 7
  return %0
}}

sil @{caller} : $@convention(thin) () -> ({INT}, {INT}) {{
bb0:
  %0 = function_ref @generic : {GENERIC}
  %1 = apply %0<Item>() : {GENERIC}
  %2 = apply %0<Item>() : {GENERIC}
  %3 = tuple (%1, %2)
  return %3
}}

struct Item {{}}
"
    )
}

#[test]
fn effects_are_solved_for_created_functions() {
    let passes = [Pass::GenericSpecializer, Pass::ComputeSideEffects, Pass::Cse, Pass::DeadFunctionElimination];
    expect![[r#"

        sil @caller : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {
        [global: ]
        bb0:
          %0 = function_ref @specialized_30222774ce778931_generic : $@convention(thin) () -> Builtin.Int64
          %1 = apply %0() : $@convention(thin) () -> Builtin.Int64
          %2 = tuple (%1, %1)
          return %2
        } // end sil function 'caller'

        struct Item {}

        sil shared @specialized_30222774ce778931_generic : $@convention(thin) () -> Builtin.Int64 {
        [global: ]
        bb0:
          %0 = integer_literal $Builtin.Int64, 7
          return %0
        } // end sil function 'specialized_30222774ce778931_generic'
    "#]]
    .assert_eq(&optimized(&generic_twice("caller"), &Pipeline::new(&passes)));
}

#[test]
fn a_later_pass_reads_the_body_of_a_created_function() {
    let output = optimized(&generic_twice("caller"), &Pipeline::new(&[Pass::GenericSpecializer]).then(fold_calls()));
    assert_eq!((output.matches("= apply").count(), output.matches("Int64, 7").count()), (0, 4));
}

#[test]
fn two_files_give_their_specializations_different_names() {
    let name = |caller| {
        let output = optimized(&generic_twice(caller), &Pipeline::new(&[Pass::GenericSpecializer]));
        output.split(['@', ' ']).find(|word| word.starts_with("specialized_")).unwrap().to_owned()
    };
    assert_eq!(name("in_one_module"), name("in_one_module"));
    assert_ne!(name("in_one_module"), name("in_another"));
}

#[test]
fn only_what_nothing_can_reach_is_dropped() {
    let objective_c = constant("private [thunk] @for_the_runtime", 1).replace("(thin)", "(objc_method)");
    let unknown = constant("hidden @has_unknown", 1).replace("  return", "  frobnicate @named_by_unknown\n  return");
    let text = [
        calling("@api", &["helper"]),
        calling("private @helper", &["shared"]),
        constant("shared @shared", 1),
        constant("hidden @for_other_files", 1),
        constant("private [used] @marked", 1),
        constant("private @in_table", 1),
        constant("private @replaced", 1),
        constant("hidden [dynamic_replacement_for \"replaced\"] @replacement", 1),
        constant("private @named_by_unknown", 1),
        objective_c,
        unknown,
        "sil_vtable C {\n  #C.method: @in_table\n}\n".to_owned(),
        format!("sil_scope 1 {{ parent @dead_with_scope : {RETURNS_INT} }}\n"),
        constant("private @dead_with_scope", 1),
        calling("private @dead_ping", &["dead_pong", "helper"]),
        calling("shared [serialized] @dead_pong", &["dead_ping"]),
    ];
    let mut workspace = tracking();
    let file = workspace.add_file(text.concat());
    let output = workspace.optimize(file, &Pipeline::new(&[Pass::DeadFunctionElimination])).to_string();
    let kept: Vec<&str> = output.lines().filter_map(|line| line.strip_prefix("} // end sil function ")).collect();
    expect!["'api' 'helper' 'shared' 'for_other_files' 'marked' 'in_table' 'replaced' 'replacement' 'named_by_unknown' 'for_the_runtime' 'has_unknown'"].assert_eq(&kept.join(" "));
}

static DROPS_LITERALS: PassInfo = PassInfo {
    flag: "drops-literals",
    activity: "drops_literals",
    needs: Needs::Nothing,
    adds_functions: false,
    run: |context: &mut PassContext<'_, '_>| {
        let mut editor = Editor::new(context.body);
        for id in context.body.insts().filter(|&id| context.body[id].op == Opcode::IntegerLiteral) {
            editor.rewrite(id, resil_ir::Inst::tuple(&[]));
        }
        if let Some(body) = editor.finish() {
            context.replace_function(Function { body: Some(body), ..*context.function });
        }
    },
};

#[test]
fn the_verifier_blames_the_first_pass_that_breaks_a_function() {
    let wrong = custom_step(&DROPS_LITERALS);
    let group = Step::bottom_up([Pass::Cse.into(), wrong.clone(), Pass::Cse.into()]);
    let mut log = String::new();
    for step in [wrong, group] {
        let checks = Checks::verifier().with_verify_pipeline(&pipeline([Pass::GenericSpecializer.into(), step]));
        for mut workspace in [tracking(), Workspace::batch(Box::new(|_| None))] {
            let file = workspace.add_file(generic_twice("caller"));
            log.extend(workspace.diagnostics(file, &checks).into_iter().map(|found| found.message + "\n"));
        }
    }
    let lines: Vec<&str> = log.lines().collect();
    assert_eq!(lines, lines[..2].repeat(4));
    expect![[r#"
        after -drops-literals: `%0` has type `$()`, but the function returns `$Builtin.Int64`
        after -drops-literals: in the specialization generic<Item>: `%0` has type `$()`, but the function returns `$Builtin.Int64`"#]].assert_eq(&lines[..2].join("\n"));
}

#[test]
fn passes_run_beside_a_view_without_cancelling_it() {
    let pipeline = pipeline([fold_calls(), fold_calls(), Pass::ComputeSideEffects.into()]);
    let mut workspace = tracking();
    let file = workspace.add_file(chain(2));
    let before = workspace.optimize(file, &pipeline).to_string();
    workspace.set_text(file, &chain(2).replace("Int64, 7", "Int64, 8"));
    let view = workspace.view();
    assert_eq!(workspace.optimize(file, &pipeline).to_string(), before.replace("Int64, 7", "Int64, 8"));
    assert_eq!(view.unless_cancelled(|| view.diagnostics(file)), Some(Vec::new()));
    drop(view);
    assert_eq!(workspace.optimize(file, &pipeline).to_string(), before.replace("Int64, 7", "Int64, 8"));
}
