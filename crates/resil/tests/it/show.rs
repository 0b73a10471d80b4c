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
    expect![[r#"
        @derives
          global: none
        @scale // scale(_:)
          global: none
        @once // scaleOnce(_:)
          global: none
        @twice
          global: none
        @ping
          global: none
        @pong
          global: none
        @calls_external
          global: reads, writes, retains, releases, allocates, traps, aborts
        @calls_stated
          global: traps
        @copies
          %0: writes
          %1: reads
          global: none
        @uses_stack
          %0: reads
          global: none
        @shape_sides
          global: none
        @square_sides
          global: none
        @counted
          global: reads
        @asks_sides
          global: none
        @asks_area
          global: none
        @dot_size
          global: none
        @asks_size
          global: none
        @cached
          global: reads, writes
        @asks_cached
          global: reads, writes
    "#]]
    .assert_eq(&sandbox().stdout("show effects in.sil"));
}

#[test]
fn one_function_as_text_and_json() {
    let sandbox = sandbox();
    let commands =
        ["dominators in.sil cached", "callees in.sil @asks_sides", "callees in.sil Once", "effects in.sil copies"];
    let both =
        |command| ["human", "json"].map(|format| sandbox.stdout(&format!("show {command} --format {format}"))).concat();
    expect![[r#"
        @cached
          bb0: entry
          bb1: bb0
          bb2: bb0
          bb3: bb0
        {"blocks":[{"block":"bb0","dead_end":false,"dominator":null,"reachable":true},{"block":"bb1","dead_end":false,"dominator":"bb0","reachable":true},{"block":"bb2","dead_end":false,"dominator":"bb0","reachable":true},{"block":"bb3","dead_end":false,"dominator":"bb0","reachable":true}],"function":"cached","name":null}
        @asks_sides
          line 150: @shape_sides, @square_sides
          line 151: @shape_sides, @square_sides
        {"calls":[{"callees":["shape_sides","square_sides"],"complete":true,"line":150},{"callees":["shape_sides","square_sides"],"complete":true,"line":151}],"function":"asks_sides","name":null}
        @once // scaleOnce(_:)
          line 58: @scale
        {"calls":[{"callees":["scale"],"complete":true,"line":58}],"function":"once","name":"scaleOnce(_:)"}
        @copies
          %0: writes
          %1: reads
          global: none
        {"effects":{"%0":["writes"],"%1":["reads"],"global":[]},"function":"copies","name":null}
    "#]].assert_eq(&commands.map(both).concat());
}

#[test]
fn a_name_must_single_a_function_out() {
    expect![[r#"
        $ resil show effects in.sil scal
        error: `scal` could be any of these functions:
               @scale // scale(_:)
               @once // scaleOnce(_:)
        [status 2]
        $ resil show effects in.sil absent
        error: no function has the symbol `absent`, or that in its demangled name
        [status 2]
    "#]]
    .assert_eq(&sandbox().failures(&["show effects in.sil scal", "show effects in.sil absent"]));
}

#[test]
fn statistics() {
    let stderr = sandbox().run("opt -O --stats in.sil").stderr;
    expect![[r#"
        1 differentiability-witness-devirtualizer: lookups replaced
        4 generic-specializer: declined: the callee is not known
        2 high-level-cse: instructions merged
        1 high-level-cse: lazy getters inlined
        2 cse: dead instructions removed
        14 cse: instructions merged
        1 mem2reg: slots promoted
        4 redundant-load-elimination: declined: a path has not accessed the memory
        1 redundant-load-elimination: loads removed
        2 devirtualizer: calls devirtualized
        4 devirtualizer: declined: the conforming type is not known
        4 devirtualizer: declined: the method may be overridden
        11 inline: calls inlined
        16 inline: declined: the call is recursive
        6 inline: declined: the callee has no body in the file
        2 sil-combine: instructions combined
    "#]]
    .assert_eq(&stderr.split_inclusive('\n').map(str::trim_start).collect::<String>());
}
