//! `resil show`, and the statistics of `resil opt`.

use expect_test::expect;

use crate::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.sil", include_str!("../../../../test-data/incremental/effects.sil"));
    sandbox
}

#[test]
fn effects_of_every_function() {
    expect![[""]].assert_eq(&sandbox().stdout("show effects in.sil"));
}

#[test]
fn one_function_as_text_and_json() {
    let sandbox = sandbox();
    let commands =
        ["dominators in.sil cached", "callees in.sil @asks_sides", "callees in.sil Once", "effects in.sil copies"];
    let both =
        |command| ["human", "json"].map(|format| sandbox.stdout(&format!("show {command} --format {format}"))).concat();
    expect![[""]].assert_eq(&commands.map(both).concat());
}

#[test]
fn a_name_must_single_a_function_out() {
    expect![[""]].assert_eq(&sandbox().failures(&["show effects in.sil scal", "show effects in.sil absent"]));
}

#[test]
fn statistics() {
    expect![[""]].assert_eq(&sandbox().run("opt -O --stats in.sil").stderr);
}
