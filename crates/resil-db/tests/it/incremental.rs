//! For each kind of edit, every query that runs and how many memos are validated.

use std::collections::BTreeMap;

use expect_test::{Expect, expect};
use resil_db::{Checks, FileId, Pass, Pipeline, Workspace};

const TEXT: &str = include_str!("../../../../test-data/incremental/calls.sil");
const TYPES: &str = include_str!("../../../../test-data/incremental/types.sil");

fn refresh(workspace: &mut Workspace, file: FileId, passes: &[Pass]) -> String {
    workspace.optimize(file, &Pipeline::new(passes));
    let diagnostics = workspace.diagnostics(file, &Checks::verifier()).len();
    let activity = workspace.take_activity();
    let mut queries = BTreeMap::<_, Vec<_>>::new();
    for (query, label) in activity.executed {
        let item = label.name.map_or_else(|| format!("{:?}", label.kind), |name| name.as_str().to_owned());
        queries.entry(item).or_default().push(query);
    }
    queries.values_mut().for_each(|queries| queries.sort());
    let lines: String = queries.iter().map(|(item, queries)| format!("{item}: {}\n", queries.join(" "))).collect();
    format!("{lines}{} validated, {diagnostics} diagnostics\n", activity.validated)
}

fn check(saves: &[&str], expected: Expect) {
    check_from(TEXT, saves, expected);
}

/// Saves each text in turn. The work must be the same however many other functions the file has.
fn check_from(start: &str, saves: &[&str], expected: Expect) {
    let run = |others: usize| {
        let padding: String = (0..others).map(|index| format!("sil @other{index} : $() -> ()\n")).collect();
        let mut workspace = Workspace::tracking(Box::new(|_| None));
        let file = workspace.add_file(format!("{start}{padding}"));
        refresh(&mut workspace, file, &[Pass::Cse]);
        let save = |text| {
            workspace.set_text(file, &format!("{text}{padding}"));
            refresh(&mut workspace, file, &[Pass::Cse])
        };
        saves.iter().map(save).collect::<Vec<_>>().join("then\n")
    };
    expected.assert_eq(&run(0));
    assert_eq!(run(100), run(0));
}

/// The text of `caller`, with the blank line and comment above it.
fn caller() -> &'static str {
    &TEXT[TEXT.find("\n// caller").unwrap()..TEXT.find("\n// opener").unwrap()]
}

#[test]
fn nothing() {
    check(
        &[TEXT],
        expect![[r#"
        0 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn comment() {
    check(
        &[&TEXT.replace("// leaf()", "// A leaf.\n// leaf()")],
        expect![[r#"
            leaf: body diagnostics parse printed
            7 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn literal() {
    check(
        &[&TEXT.replacen(", 7", ", 8", 1)],
        expect![[r#"
            leaf: body cfg cse diagnostics meaning parse printed types verify
            2 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn new_block() {
    check(
        &[&TEXT.replace("  return %2", "  br bb1\nbb1:\n  return %2")],
        expect![[r#"
            opener: body cfg cse diagnostics dominators meaning parse printed types verify
            6 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn signature() {
    check(
        &[&TEXT.replace("sil @leaf : $@convention(thin)", "sil @leaf : $@convention(thin) @async")],
        expect![[r#"
            caller: printed verifier_diagnostics verify
            leaf: body cfg cse diagnostics header meaning parse printed types verify
            10 validated, 1 diagnostics
        "#]],
    );
}

#[test]
fn add() {
    check(
        &[&format!("{TEXT}{}", caller().replace("caller", "added"))],
        expect![[r#"
            added: body cfg cse diagnostics dominators meaning parse printed types verifier_diagnostics verify
            0 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn remove_then_paste_elsewhere() {
    let without = TEXT.replace(caller(), "");
    check(
        &[&without, &format!("{without}{}", caller())],
        expect![[r#"
            0 validated, 0 diagnostics
            then
            caller: diagnostics printed
            10 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn move_in_one_save() {
    check(
        &[&(TEXT.replace(caller(), "") + caller())],
        expect![[r#"
        0 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn brace_deleted_and_restored() {
    check(
        &[&TEXT.replace("}\n\n// caller", "\n// caller"), TEXT],
        expect![[r#"
            leaf: body cfg cse diagnostics meaning parse printed types verify
            2 validated, 1 diagnostics
            then
            leaf: body cfg cse diagnostics meaning parse printed types verify
            2 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn duplicate_added_and_removed() {
    check(
        &[&format!("{TEXT}sil @leaf : $() -> ()\n"), TEXT],
        expect![[r#"
            caller: printed verify
            leaf: body diagnostics meaning parse printed
            19 validated, 1 diagnostics
            then
            caller: printed verify
            leaf: diagnostics printed
            19 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn rebuild_that_shifts_locs_scopes_and_uuids() {
    let rebuilt = TEXT.replace("\":", "\":1").replace("scope 1", "scope 25").replace("11111111", "ABCDEF01");
    check(
        &[&rebuilt],
        expect![[r#"
            Scopes: body diagnostics parse
            leaf: body diagnostics parse printed
            opener: body diagnostics parse printed
            19 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn a_longer_pipeline_reuses_its_first_stage() {
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(caller().to_owned());
    refresh(&mut workspace, file, &[Pass::Cse]);
    expect![[r#"
        caller: cse printed
        0 validated, 0 diagnostics
    "#]]
    .assert_eq(&refresh(&mut workspace, file, &[Pass::Cse, Pass::Cse]));
}

#[test]
fn field() {
    check_from(
        TYPES,
        &[&TYPES.replace("x: Builtin.Int64", "x: Builtin.Int8"), TYPES],
        expect![[r#"
            Point: body diagnostics family parse
            first_x: printed types verifier_diagnostics verify
            x: printed types verifier_diagnostics verify
            17 validated, 2 diagnostics
            then
            Point: body diagnostics family parse
            first_x: printed types verifier_diagnostics verify
            x: printed types verifier_diagnostics verify
            17 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn comment_on_a_declaration() {
    check_from(
        TYPES,
        &[&TYPES.replace("struct Token", "// A token.\nstruct Token")],
        expect![[r#"
            Token: parse
            id: printed
            14 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn extension_added() {
    check_from(
        TYPES,
        &[&format!("{TYPES}extension Token : Source {{ typealias Item = Point }}\n")],
        expect![[r#"
            Token: body diagnostics family parse
            id: printed types verify
            10 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn unused_declaration_added() {
    check_from(
        TYPES,
        &[&format!("{TYPES}struct Unused {{}}\n")],
        expect![[r#"
            Unused: body diagnostics parse
            0 validated, 0 diagnostics
        "#]],
    );
}

#[test]
fn built_in_type_hidden() {
    check_from(
        TYPES,
        &[&format!("{TYPES}struct Int {{ var _value: Builtin.Int8 }}\n")],
        expect![[r#"
            Int: body diagnostics family parse
            unwrap: printed types verifier_diagnostics verify
            8 validated, 1 diagnostics
        "#]],
    );
}

#[test]
fn finding_moved_and_its_value_renamed() {
    check_from(
        TYPES,
        &[
            &TYPES.replace("id: Builtin.Int32", "id: Builtin.Int8"),
            &TYPES.replace("id: Builtin.Int32", "id: Builtin.Int8").replace("%id", "%renamed"),
        ],
        expect![[r#"
            Token: body diagnostics family parse
            id: printed types verifier_diagnostics verify
            8 validated, 1 diagnostics
            then
            id: body diagnostics parse printed verifier_diagnostics
            9 validated, 1 diagnostics
        "#]],
    );
}

#[test]
fn isolation_follows_meaning_and_closure_summaries() {
    let shop = include_str!("../../../../test-data/swift/Shop.sil");
    let mut workspace = Workspace::tracking(Box::new(|_| None));
    let file = workspace.add_file(String::new());
    let mut save = |text: &str| {
        workspace.set_text(file, text);
        let found = workspace.diagnostics(file, &Checks::usual());
        let lines: Vec<_> = found.iter().filter_map(|it| Some(it.span.source?.line)).collect();
        let executed = workspace.take_activity().executed.into_iter();
        let analyses = executed.filter(|(query, _)| ["isolation", "captures"].contains(query));
        let mut analyses: Vec<_> = analyses.map(|(query, label)| format!("{query} {}", label.name.unwrap())).collect();
        analyses.sort();
        format!("errors on {lines:?} after {analyses:?}\n")
    };
    save(shop);
    let renumbered = shop.replace(".swift\":", ".swift\":10").replace("scope ", "scope 10");
    let edit_closure = |replacement| {
        let use_in_closure = renumbered.find(".swift\":1021:5").unwrap();
        let line = renumbered[..use_in_closure].rfind('\n').unwrap();
        format!("{}\n  {replacement}{}", &renumbered[..line], &renumbered[line..])
    };
    let saves = [
        renumbered.clone(),
        edit_closure("%new = integer_literal $Builtin.Int8, 1"),
        edit_closure("%new = integer_literal $Builtin.Int8, 2"),
        renumbered.replace("final class Item {", "final class Item : @unchecked Sendable {"),
    ];
    expect![[r#"
        errors on [109, 1015, 1021] after []
        errors on [109, 1015, 1021] after ["captures $s4main5spawn4itemyAA4ItemC_tFyyYaYbScMYccfU_", "isolation $s4main5spawn4itemyAA4ItemC_tF", "isolation $s4main5spawn4itemyAA4ItemC_tFyyYaYbScMYccfU_"]
        errors on [109, 1015, 1021] after ["captures $s4main5spawn4itemyAA4ItemC_tFyyYaYbScMYccfU_", "isolation $s4main5spawn4itemyAA4ItemC_tFyyYaYbScMYccfU_"]
        errors on [] after ["isolation $s4main4raceyyYaF", "isolation $s4main4showyyAA4ItemCYaF", "isolation $s4main5spawn4itemyAA4ItemC_tF", "isolation $s4main5spawn4itemyAA4ItemC_tFyyYaYbScMYccfU_", "isolation $s4main7vouchedyyYaF"]
    "#]].assert_eq(&saves.map(|text| save(&text)).concat());
}
