//! For each kind of edit, every query that runs and how many memos are validated.

use std::collections::BTreeMap;

use expect_test::{Expect, expect};
use resil_db::{FileId, Pass, Version, Workspace, queries};

const TEXT: &str = include_str!("../../../../test-data/incremental/calls.sil");

fn refresh(workspace: &mut Workspace, file: FileId, passes: &[Pass]) -> String {
    workspace.optimize(file, passes, false);
    let diagnostics = workspace.diagnostics(file).len();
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

/// Saves each text in turn. The work must be the same however many other functions the file has.
fn check(saves: &[&str], expected: Expect) {
    let run = |others: usize| {
        let padding: String = (0..others).map(|index| format!("sil @other{index} : $() -> ()\n")).collect();
        let mut workspace = Workspace::tracking();
        let file = workspace.add_file(format!("{TEXT}{padding}"));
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
        4 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn literal() {
    check(
        &[&TEXT.replacen(", 7", ", 8", 1)],
        expect![[r#"
        leaf: body cfg cse diagnostics meaning parse printed
        1 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn new_block() {
    check(
        &[&TEXT.replace("  return %2", "  br bb1\nbb1:\n  return %2")],
        expect![[r#"
        opener: body cfg cse diagnostics dominators meaning parse printed
        0 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn signature() {
    check(
        &[&TEXT.replace("sil @leaf : $@convention(thin)", "sil @leaf : $@convention(thin) @async")],
        expect![[r#"
        leaf: body cfg cse diagnostics meaning parse printed
        1 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn add() {
    check(
        &[&format!("{TEXT}{}", caller().replace("caller", "added"))],
        expect![[r#"
        added: body cfg cse diagnostics dominators meaning parse printed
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
        caller: diagnostics
        7 validated, 0 diagnostics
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
        leaf: body cse diagnostics meaning parse printed
        0 validated, 1 diagnostics
        then
        leaf: body cfg cse diagnostics meaning parse printed
        1 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn duplicate_added_and_removed() {
    check(
        &[&format!("{TEXT}sil @leaf : $() -> ()\n"), TEXT],
        expect![[r#"
        leaf: body diagnostics meaning parse printed
        7 validated, 1 diagnostics
        then
        leaf: diagnostics
        7 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn rebuild_that_shifts_locs_scopes_and_uuids() {
    let rebuilt = TEXT.replace("\":", "\":1").replace("scope 1", "scope 25").replace("11111111", "ABCDEF01");
    check(
        &[&rebuilt],
        expect![[r#"
        Scopes: body diagnostics parse printed
        leaf: body diagnostics parse printed
        opener: body diagnostics parse printed
        8 validated, 0 diagnostics
    "#]],
    );
}

#[test]
fn a_longer_pipeline_reuses_its_first_stage() {
    let mut workspace = Workspace::tracking();
    let file = workspace.add_file(caller().to_owned());
    refresh(&mut workspace, file, &[Pass::Cse]);
    expect![[r#"
        caller: cfg cse dominators printed
        0 validated, 0 diagnostics
    "#]]
    .assert_eq(&refresh(&mut workspace, file, &[Pass::Cse, Pass::Cse]));
}

#[test]
fn analyses_answer_at_any_stage() {
    let mut workspace = Workspace::tracking();
    let file = workspace.add_file(caller().to_owned());
    let (db, document) = (workspace.db(), workspace.document(file));
    let source = Version::source(db, document.input(document.items()[0]));
    for version in [source, source.after(db, Pass::Cse)] {
        assert_eq!(queries::header(db, version).unwrap().name.as_str(), "caller");
        assert_eq!(queries::callees(db, version).iter().map(|name| name.as_str()).collect::<Vec<_>>(), ["leaf"]);
        assert!(queries::dominators(db, version).is_some());
    }
}
