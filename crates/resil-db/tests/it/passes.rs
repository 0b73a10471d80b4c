//! For each edit that other functions may rely on, whose passes run again.

use expect_test::{Expect, expect};
use resil_db::{Pass, Pipeline, Workspace};

const TEXT: &str = include_str!("../../../../test-data/incremental/effects.sil");

/// Makes an edit and takes it back.
fn check(from: &str, to: &str, expected: Expect) {
    assert!(TEXT.contains(from));
    let passes = vec![Pass::WitnessDevirtualizer, Pass::ComputeSideEffects, Pass::Cse];
    let pipeline = Pipeline::new(&passes);
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(TEXT.to_owned());
    let original = workspace.optimize(file, &pipeline).to_string();
    workspace.take_activity();

    workspace.set_text(file, &TEXT.replacen(from, to, 1));
    workspace.optimize(file, &pipeline);
    expected.assert_eq(&crate::ran(&mut workspace, &["devirtualize", "local_effects", "cse", "printed"]));

    workspace.set_text(file, TEXT);
    assert_eq!(workspace.optimize(file, &pipeline).to_string(), original);
}

#[test]
fn a_callee_keeps_its_summary() {
    check(
        "Int64, 21",
        "Int64, 22",
        expect![[r#"
        devirtualize: scale
        local_effects: scale
        cse: scale
        printed: scale
    "#]],
    );
}

#[test]
fn a_callee_becomes_impure() {
    check(
        "%1 = integer_literal $Builtin.Int64, 21",
        "%a = global_addr @counter : $*Builtin.Int64\n  %1 = load %a",
        expect![[r#"
            devirtualize: scale
            local_effects: scale
            cse: once scale twice
            printed: once scale twice
        "#]],
    );
}

#[test]
fn a_callee_traps_and_stays_pure() {
    check(
        "Int64, 21",
        "Int64, 21\n  %t = builtin \"int_trap\"() : $Never",
        expect![[r#"
        devirtualize: scale
        local_effects: scale
        cse: scale
        printed: once scale twice
    "#]],
    );
}

#[test]
fn a_declaration_states_its_effects() {
    check(
        "sil @external",
        "sil [readnone] @external",
        expect![[r#"
        devirtualize:
        local_effects: external
        cse: calls_external
        printed: calls_external external
    "#]],
    );
}

#[test]
fn a_lazy_getter() {
    check(
        "Int64, 33",
        "Int64, 34",
        expect![[r#"
            devirtualize: cached
            local_effects: cached
            cse: asks_cached cached
            printed: asks_cached cached
        "#]],
    );
}

#[test]
fn a_vtable_entry() {
    check(
        "@square_sides [override]",
        "@counted [override]",
        expect![[r#"
        devirtualize:
        local_effects: asks_sides
        cse: asks_sides
        printed: asks_sides
    "#]],
    );
}

#[test]
fn a_witness_table_entry() {
    check(
        "#Sized.size: @dot_size",
        "#Sized.size: @external",
        expect![[r#"
        devirtualize:
        local_effects: asks_size
        cse: asks_size
        printed: asks_size
    "#]],
    );
}

#[test]
fn a_differentiability_witness() {
    check(
        "vjp: @curve_vjp",
        "vjp: @other_vjp",
        expect![[r#"
            devirtualize: derives
            local_effects: derives
            cse: derives
            printed: derives
        "#]],
    );
}
