//! The comparison catches what a wrong pass would do, and allows what a right one may. No verifier helps it here.

use expect_test::{Expect, expect};
use resil_interpreter::{Behaviour, Choices, PRELUDE, generate};

use crate::program;

/// Applies `rewrite` to one line after another of some generated programs, and gives the first problem that is found.
fn first_problem(rewrite: impl Fn(&str, &[&str]) -> Option<String>) -> String {
    for seed in 0..40 {
        let text = generate(&mut Choices::from_seed(seed));
        let behaviour = Behaviour::of(&text).unwrap();
        let lines: Vec<&str> = text.lines().collect();
        for index in PRELUDE.lines().count()..lines.len() {
            let Some(new) = rewrite(lines[index].trim(), &lines[..index]) else { continue };
            let wrong = [&lines[..index], &[&new], &lines[index + 1..]].concat().join("\n");
            if let Err(problem) = behaviour.compare(&wrong) {
                return problem;
            }
        }
    }
    panic!("no run shows the rewrite");
}

#[track_caller]
fn assert_caught(expected: &str, rewrite: impl Fn(&str, &[&str]) -> Option<String>) {
    let problem = first_problem(rewrite);
    assert!(problem.contains(expected), "{problem}");
}

#[test]
fn a_dropped_release() {
    assert_caught("a leak", |line, _| line.starts_with("strong_release").then(String::new));
    assert_caught("a leak", |line, _| line.starts_with("destroy_value").then(String::new));
}

#[test]
fn a_doubled_release() {
    assert_caught("a use after free", |line, _| line.starts_with("strong_release").then(|| format!("{line}\n{line}")));
}

#[test]
fn swapped_operands() {
    assert_caught("observe", |line, _| {
        let (start, rest) = line.split_once('(').filter(|(start, _)| start.contains("\"ssub_"))?;
        let (left, rest) = rest.split_once(", ")?;
        let (right, rest) = rest.split_once(", ")?;
        Some(format!("{start}({right}, {left}, {rest}"))
    });
}

#[test]
fn a_removed_check() {
    assert_caught("came a trap", |line, _| line.ends_with("\"overflow\"").then(String::new));
}

#[test]
fn an_access_that_is_no_longer_tracked() {
    assert_caught("came a trap", |line, _| {
        line.contains("[modify] [dynamic] %").then(|| line.replace("[dynamic]", "[dynamic] [no_nested_conflict]"))
    });
}

#[test]
fn a_shared_buffer_taken_to_be_unique() {
    assert_caught("observe_memory(&Buffer", |line, before| {
        before.last().filter(|previous| previous.contains("begin_cow_mutation"))?;
        let (_, targets) = line.split_once(", ")?;
        Some(format!("%yes = integer_literal $Builtin.Int1, -1\ncond_br %yes, {targets}"))
    });
}

#[test]
fn a_load_forwarded_across_a_store_to_an_alias() {
    assert_caught(", and is observe", |line, before| {
        let (result, load) = line.split_once(" = ").filter(|(_, load)| load.starts_with("load [trivial]"))?;
        let address = load.rsplit(' ').next()?;
        let distance = before.iter().rev().take(6).position(|line| line.ends_with(load))?;
        let (earlier, between) = before[before.len() - distance - 1..].split_first()?;
        let stores_elsewhere = between.iter().any(|line| line.contains("store ") && !line.ends_with(address));
        stores_elsewhere.then(|| format!("{result} = move_value {}", earlier.split(" = ").next().unwrap()))
    });
}

/// Compares a function with one in which the line `moved` comes one line earlier.
fn check_hoisting(body: &str, moved: &str, expected: Expect) {
    let mut lines: Vec<&str> = body.lines().collect();
    let index = lines.iter().position(|&line| line == moved).unwrap();
    lines.swap(index - 1, index);
    let before = Behaviour::of(&program("[ossa]", body)).unwrap();
    expected.assert_eq(&before.compare(&program("[ossa]", &lines.join("\n"))).err().unwrap_or("allowed".to_owned()));
}

#[test]
fn only_a_lexical_value_must_outlive_a_barrier() {
    let body =
        |attribute| format!("%0 = call @make()\n%1 = move_value {attribute} %0\ncall @input()\ndestroy_value %1");
    check_hoisting(&body(""), "destroy_value %1", expect!["allowed"]);
    check_hoisting(
        &body("[lexical]"),
        "destroy_value %1",
        expect!["@test with inputs 0: note_deinit(0, 0) comes before the barrier input(), call 1"],
    );
}

#[test]
fn a_lexical_slot_protects_what_it_holds() {
    let body = |attribute| {
        let start = format!("%0 = call @make()\n%1 = alloc_stack {attribute} $Node\nstore %0 to [init] %1");
        start + "\ncall @input()\ndestroy_addr %1\ndealloc_stack %1"
    };
    check_hoisting(&body(""), "destroy_addr %1", expect!["allowed"]);
    check_hoisting(
        &body("[lexical]"),
        "destroy_addr %1",
        expect!["@test with inputs 0: note_deinit(0, 0) comes before the barrier input(), call 1"],
    );
}

#[test]
fn a_lexical_borrow_may_go_only_if_it_is_dead() {
    let ty = "$@convention(thin) (@guaranteed Node) -> ()";
    let shorten = |usage: &str| {
        let start = "%0 = call @make()\n%1 = begin_borrow [lexical] %0";
        let (barrier, end) = ("call @input()", "end_borrow %1\ndestroy_value %0");
        let text = |parts: [&str; 4]| program("[ossa]", &parts.join("\n")) + &format!("\nsil @use : {ty}\n");
        Behaviour::of(&text([start, usage, barrier, end])).unwrap().compare(&text([start, usage, end, barrier]))
    };
    assert_eq!(shorten(""), Ok(()));
    let problem = shorten(&format!("%2 = function_ref @use : {ty}\n%3 = apply %2(%1) : {ty}")).unwrap_err();
    assert!(problem.contains("comes before the barrier input()"), "{problem}");
}

#[test]
fn a_trap_crosses_a_deinit_but_no_call() {
    let start = "%0 = call @make()\n%1 = integer_literal $Builtin.Int1, -1";
    check_hoisting(&format!("{start}\ndestroy_value %0\ncond_fail %1"), "cond_fail %1", expect!["allowed"]);
    check_hoisting(
        &format!("{start}\ncall @keep(%0)\ncond_fail %1"),
        "cond_fail %1",
        expect!["@test with inputs 0: after 1 calls came keep(Node(0, 0, (0, 0))), and now comes a trap"],
    );
}

#[test]
fn a_load_does_not_cross_a_deinit_that_writes() {
    let body = "%0 = call @make()\n%1 = global_addr @deinits : $*Builtin.Int64\n\
                destroy_value %0\n%2 = load [trivial] %1\ncall @expect_deinits(%2)";
    check_hoisting(
        body,
        "%2 = load [trivial] %1",
        expect![[r#"
        @test with inputs 0: a stale load: expect_deinits(0) after 1 deinits
          at `apply`, instruction 7 of bb0 in @test"#]],
    );
}

#[test]
fn an_allocation_may_go_unless_its_deinit_shows() {
    let start = "%0 = integer_literal $Builtin.Int64, 5";
    let boxed = "%1 = alloc_box ${ var Builtin.Int64 }\n%2 = project_box %1, 0\nstore %0 to %2";
    let node = "%1 = alloc_ref $Node\n%2 = ref_element_addr %1, #Node.id\nstore %0 to %2\n\
                %3 = ref_element_addr %1, #Node.count\nstore %0 to %3";
    let remove = |object| {
        let before = Behaviour::of(&program("", &format!("{start}\n{object}\nstrong_release %1"))).unwrap();
        before.compare(&program("", start))
    };
    assert_eq!(remove(boxed), Ok(()));
    assert!(remove(node).unwrap_err().ends_with(r#"the deinits were ["note_deinit(5, 5)"], and are []"#));
}
