//! A tool's own passes: their edits, their mistakes, and their place in pipelines.

use std::collections::BTreeMap;

use expect_test::expect;
use resil_ide::ir::Instruction;
use resil_ide::{Checks, CustomPass, Host, Needs, Output, Pass, PassContext, Pipeline, Place, Step};

use crate::{HERD, TEND};

/// The result is verified, and must read back as valid.
fn optimize(step: impl Into<Step>) -> Output {
    let mut host = Host::new();
    let (file, pipeline) = (host.set_text("herd.sil", HERD.to_owned()), Pipeline::default().then(step));
    assert_eq!(host.check(file, &Checks::verifier().with_verify_pipeline(&pipeline)), []);
    let output = host.optimize(file, &pipeline);
    let printed = host.set_text("out.sil", output.to_string());
    assert_eq!(host.diagnostics(printed), []);
    output
}

fn only_in(symbol: &'static str, edit: fn(&mut PassContext<'_>)) -> CustomPass {
    CustomPass::new("edit", move |cx| {
        if cx.function().symbol() == symbol {
            edit(cx);
        }
    })
}

fn edited(symbol: &'static str, edit: fn(&mut PassContext<'_>)) -> String {
    let output = optimize(only_in(symbol, edit));
    assert_eq!(output.failures(), []);
    output
        .chunks()
        .find(|chunk| chunk.contains(&format!("end sil function '{symbol}'")))
        .unwrap()
        .trim_start()
        .to_owned()
}

fn first<'a>(cx: &PassContext<'a>, opcode: &str) -> Instruction<'a> {
    cx.function().instructions().find(|it| it.opcode() == opcode).unwrap()
}

/// Replaces a call of a function that returns a literal by that literal.
fn fold_calls() -> CustomPass {
    CustomPass::new("fold-calls", |cx| {
        for call in cx.function().calls() {
            let [literal, _] = call.callee.instructions().collect::<Vec<_>>()[..] else { continue };
            let (Some(number), Some(ty)) = (literal.integer(), literal.types().next()) else { continue };
            let value = cx.insert_value(Place::before(call.site), &format!("integer_literal ${ty}, {number}"), &[]);
            cx.replace_uses(call.site.result().unwrap(), value);
            cx.erase(call.site);
            cx.count("calls folded");
        }
    })
}

#[test]
fn a_pass_builds_instructions_and_adds_functions() {
    let trace = CustomPass::new("trace", |cx| {
        let ty = "$@convention(thin) (Builtin.Word) -> ()";
        for retain in cx.function().instructions().filter(|it| it.opcode() == "strong_retain") {
            let Some(source) = retain.source_location() else { continue };
            let call = format!(
                "%line = integer_literal $Builtin.Word, {}\n%f = function_ref @trace : {ty}\napply %f(%line) : {ty}",
                source.line
            );
            cx.insert(Place::after(retain), &call, &[]);
            cx.add_function(&format!(
                "sil shared @trace : {ty} {{\nbb0(%0 : $Builtin.Word):\n%1 = tuple ()\nreturn %1\n}}"
            ));
        }
    });
    let output = optimize(trace).to_string();
    let traced = output.lines().filter(|line| line.contains("trace") || line.contains("Word"));
    expect![[r#"
          %4 = integer_literal $Builtin.Word, 3, scope 1
          %5 = function_ref @trace : $@convention(thin) (Builtin.Word) -> (), scope 1
          %6 = apply %5(%4) : $@convention(thin) (Builtin.Word) -> (), scope 1
          %10 = integer_literal $Builtin.Word, 5, loc "<compiler-generated>":0:0, scope 4
          %11 = function_ref @trace : $@convention(thin) (Builtin.Word) -> (), loc "<compiler-generated>":0:0, scope 4
          %12 = apply %11(%10) : $@convention(thin) (Builtin.Word) -> (), loc "<compiler-generated>":0:0, scope 4
        sil shared @trace : $@convention(thin) (Builtin.Word) -> () {
        bb0(%0 : $Builtin.Word):
        } // end sil function 'trace'
    "#]]
    .assert_eq(&traced.map(|line| format!("{line}\n")).collect::<String>());
}

#[test]
fn a_pass_edits_blocks_and_edges() {
    let diamond = edited("bleat", |cx| {
        let (literal, entry) = (first(cx, "integer_literal"), cx.function().entry().unwrap());
        let tail = cx.split_before(literal.next().unwrap());
        let phi = cx.add_argument(tail, "$Builtin.Int64");
        let seven = literal.result().unwrap().id();
        cx.replace_uses(seven, phi);
        let (right, left) = (cx.add_block(entry), cx.add_block(entry));
        let condition = cx.undef("$Builtin.Int1");
        cx.set_terminator(entry, "cond_br %0, bb0, bb1", &[condition], &[left, right]);
        cx.set_terminator(left, "br bb0(%0)", &[seven], &[tail]);
        cx.set_terminator(right, "br bb0(%0)", &[seven], &[tail]);
        let copy = cx.copy(literal, Place::end_of(right));
        cx.redirect_edge(right, 0, tail, &cx.results(copy));
        cx.split_edge(left, 0);
        cx.add_attribute("noinline");
        assert_eq!(cx.edited().blocks().last().unwrap().immediate_dominator(), Some(entry));
    });
    expect![[r#"
        sil [noinline] @bleat : $@convention(thin) () -> Builtin.Int64 {
        bb0:
          %0 = integer_literal $Builtin.Int64, 7
          cond_br undef, bb1, bb3

        bb1:
          br bb2

        bb2:
          br bb4(%0)

        bb3:
          %4 = integer_literal $Builtin.Int64, 7
          br bb4(%4)

        bb4(%6 : $Builtin.Int64):
          return %6
        } // end sil function 'bleat'
    "#]]
    .assert_eq(&diamond);

    let straight = edited("count", |cx| {
        for block in cx.function().blocks().filter(|block| block.successors().count() == 2) {
            cx.set_terminator(block, "br bb0", &[], &[block.successors().last().unwrap().id()]);
        }
        cx.erase_unreachable_blocks();
        while cx.merge_with_successor(cx.function().entry().unwrap()) {}
        cx.move_to(first(cx, "tuple"), Place::start_of(cx.function().entry().unwrap()));
    });
    expect![[r#"
        sil @count : $@convention(thin) (@guaranteed Sheep, Builtin.Int1) -> () {
        bb0(%0 : $Sheep, %1 : $Builtin.Int1):
          %2 = tuple ()
          debug_value %0, let, name "sheep", argno 1, loc "Herd.swift":3:12, scope 1
          strong_retain %0, scope 1
          strong_retain %0, loc "<compiler-generated>":0:0, scope 4
          strong_release %0, loc "Pen.swift":2:3, scope 4
          strong_release %0, loc "Herd.swift":8:1, scope 1
          return %2
        } // end sil function 'count'
    "#]]
    .assert_eq(&straight);
}

#[test]
fn opened_archetypes_carry_over_from_a_type() {
    let function = edited("feed", |cx| {
        let opened = first(cx, "open_existential_addr");
        let reopen = r#"open_existential_addr immutable_access %0 to $*@opened("new", any Fed) Self"#;
        let reopened = cx.insert_value(Place::after(opened), reopen, &[opened.operand(0).unwrap().id()]);
        for value in [opened.result().unwrap().id(), reopened] {
            let ty = cx.type_of(value).unwrap().object();
            cx.insert(Place::end_of(opened.block()), &format!("%slot = alloc_stack ${ty}\ndealloc_stack %slot"), &[]);
        }
    });
    expect![[r#"
        sil @feed : $@convention(thin) (@in_guaranteed any Fed) -> () {
        bb0(%0 : $*any Fed):
          %1 = open_existential_addr immutable_access %0 to $*@opened("11111111-2222-3333-4444-555555555555", any Fed) Self
          %2 = open_existential_addr immutable_access %0 to $*@opened("1001E279-28B3-DE65-8000-000000000001", any Fed) Self
          %3 = tuple ()
          %4 = alloc_stack $@opened("11111111-2222-3333-4444-555555555555", any Fed) Self
          dealloc_stack %4
          %6 = alloc_stack $@opened("1001E279-28B3-DE65-8000-000000000001", any Fed) Self
          dealloc_stack %6
          return %3
        } // end sil function 'feed'
    "#]].assert_eq(&function);
}

#[test]
fn a_mistake_leaves_the_function_alone() {
    let mistakes: [fn(&mut PassContext<'_>); 12] = [
        |cx| cx.erase(first(cx, "integer_literal")),
        |cx| cx.erase(first(cx, "return")),
        |cx| (0..2).for_each(|_| cx.erase(first(cx, "return"))),
        |cx| cx.erase(cx.function_named("graze").unwrap().instructions().next().unwrap()),
        |cx| _ = cx.insert(Place::before(first(cx, "return")), "unreachable", &[]),
        |cx| _ = cx.insert(Place::before(first(cx, "return")), "fix_lifetime %1", &[]),
        |cx| _ = cx.insert(Place::before(first(cx, "return")), "tupel ()", &[]),
        |cx| _ = cx.set_terminator(cx.function().entry().unwrap(), "br bb0", &[], &[]),
        |cx| _ = cx.add_block(cx.function().entry().unwrap()),
        |cx| cx.add_function("class Goat {}"),
        |cx| cx.add_attribute("[noinline]"),
        |cx| cx.add_attribute("noinline] [thunk"),
    ];
    let mut messages = String::new();
    for mistake in mistakes {
        let output = optimize(only_in("bleat", mistake));
        assert!(output.to_string().contains("  %0 = integer_literal $Builtin.Int64, 7\n  return %0\n"));
        let [failure] = output.failures() else { panic!("there should be one failure") };
        assert_eq!((failure.code, failure.function.as_deref()), ("pass-failed", Some("bleat")));
        messages += &format!("{}\n", failure.message);
    }
    expect![[r#"
        the pass -edit panicked on @bleat: `return` still uses an erased value
        the pass -edit panicked on @bleat: a block is left without a terminator
        the pass -edit panicked on @bleat: an instruction is named after it was erased
        the pass -edit panicked on @bleat: a pass can edit only its own function, not @graze
        the pass -edit panicked on @bleat: `unreachable` is left in the middle of a block
        the pass -edit panicked on @bleat: cannot read `fix_lifetime %1`: `%1` is not defined in this function
        the pass -edit panicked on @bleat: cannot read `tupel ()`: expected `:`
        the pass -edit panicked on @bleat: cannot read `br bb0`: there is no block `bb0` in this function
        the pass -edit panicked on @bleat: a block is left without a terminator
        the pass -edit panicked on @bleat: `class Goat {}` is not a function
        the pass -edit panicked on @bleat: `[noinline]` is not an attribute
        the pass -edit panicked on @bleat: `noinline] [thunk` is not one attribute
    "#]]
    .assert_eq(&messages);
}

#[test]
fn effects_lines_go_unless_a_pass_only_erases() {
    let text = "sil @f : $@convention(thin) (@inout Builtin.Word, @inout Builtin.Word, Builtin.Word) -> () {
[%0: write v**]
[global: ]
bb0(%0 : $*Builtin.Word, %1 : $*Builtin.Word, %2 : $Builtin.Word):
  store %2 to %0
  %4 = tuple ()
  return %4
}";
    let keeps_effects = |edit: fn(&mut PassContext<'_>)| {
        let mut host = Host::new();
        let file = host.set_text("f.sil", text.to_owned());
        let output = host.optimize(file, &Pipeline::default().then(only_in("f", edit)));
        assert_eq!(output.failures(), []);
        output.to_string().contains("[%0: write")
    };
    assert!(keeps_effects(|cx| cx.erase(first(cx, "store"))));
    assert!(!keeps_effects(|cx| cx.set_operand(first(cx, "store"), 1, cx.function().arguments().nth(1).unwrap())));
    assert!(!keeps_effects(|cx| {
        let arguments: Vec<_> = cx.function().arguments().collect();
        cx.replace_uses(arguments[0], arguments[1]);
    }));
}

#[test]
fn the_verifier_names_the_pass() {
    let wrong = only_in("bleat", |cx| {
        let unit = cx.insert_value(Place::before(first(cx, "return")), "tuple ()", &[]);
        cx.set_operand(first(cx, "return"), 0, unit);
    });
    let mut host = Host::new();
    let file = host.set_text("herd.sil", HERD.to_owned());
    for step in [wrong.clone().into(), Step::bottom_up([Step::from(Pass::Cse), wrong.into()])] {
        let found = host.check(file, &Checks::verifier().with_verify_pipeline(&Pipeline::default().then(step)));
        assert!(matches!(&found[..], [error] if error.message.starts_with("after -edit: ")), "{found:?}");
    }
}

#[test]
fn a_pass_has_statistics_and_a_place_in_groups() {
    let output = optimize(Step::repeat(4, [Step::bottom_up([Step::from(fold_calls()), Pass::Cse.into()])]));
    assert_eq!(output.custom_statistics(), BTreeMap::from([(("fold-calls", "calls folded"), 2)]));
    assert!(!output.to_string().contains("function_ref @bleat"));
}

#[test]
fn an_edit_reruns_a_pass_where_it_read_what_changed() {
    let (mut host, pipeline) = (Host::new(), Pipeline::default().then(fold_calls()));
    let file = host.set_text("herd.sil", HERD.to_owned());
    host.optimize(file, &pipeline);
    host.take_activity();
    host.set_text("herd.sil", HERD.replace("Int64, 7", "Int64, 8"));
    assert_eq!(host.optimize(file, &pipeline).to_string().matches("Int64, 8").count(), 3);
    assert_eq!(host.take_activity().recomputed["fold-calls"], ["bleat", "closure", "graze"]);

    let namesake = Pipeline::default().then(CustomPass::new("fold-calls", |_| {}));
    assert_eq!(host.optimize(file, &namesake).to_string().matches("Int64, 8").count(), 1);
}

#[test]
fn a_pass_gets_what_it_needs() {
    let pure = CustomPass::new("pure", |cx| {
        if cx.effects(cx.function()).global.is_empty() {
            cx.count("functions");
        }
    });
    assert_eq!(optimize(pure.clone()).custom_statistics(), BTreeMap::new());
    assert_eq!(optimize(pure.with_needs(Needs::Effects)).custom_statistics()[&("pure", "functions")], 3);

    let users = only_in("closure", |cx| assert_eq!(cx.users(cx.function()).unwrap()[0].symbol(), TEND));
    assert_eq!(optimize(users.with_needs(Needs::Users)).failures(), []);

    let drop_dead = CustomPass::new("drop-dead", |cx| {
        if cx.function().symbol() == TEND || !cx.is_reachable(cx.function()) {
            cx.remove_function();
        }
    });
    let output = optimize(Step::repeat(3, [drop_dead.with_needs(Needs::Reachability)])).to_string();
    assert!(!output.contains("@closure") && output.contains("sil @graze"));
}

#[test]
fn a_snapshot_previews_a_pass() {
    let mut host = Host::new();
    let file = host.set_text("herd.sil", HERD.to_owned());
    let result = host.snapshot().apply_custom_pass(file, HERD.find("sil @graze").unwrap(), &fold_calls());
    assert!(result.unwrap().unwrap().after.contains("Int64, 7"));
}
