//! Callees, effects and the passes that rest on them.

use expect_test::{expect, expect_file};
use fastrand::Rng;
use resil_ide::{Checks, Host, ModuleText, Pass, Pipeline};

const TEXT: &str = include_str!("../../../../test-data/incremental/effects.sil");
const UNARY: &str = "$@convention(thin) (Builtin.Int64) -> Builtin.Int64";

fn pipeline(passes: &[Pass]) -> Pipeline {
    Pipeline::new(passes)
}

fn optimized(text: &str, pipeline: &Pipeline) -> String {
    let mut host = Host::batch();
    let file = host.set_text("a.sil", text.to_owned());
    host.optimize(file, pipeline).to_string()
}

#[test]
fn effects_of_specialized_code_reach_cse() {
    use Pass::*;
    let passes =
        [WitnessDevirtualizer, GenericSpecializer, ComputeSideEffects, HighLevelCse, Cse, DeadFunctionElimination];
    expect_file!["../../../../test-data/incremental/effects.out"].assert_eq(&optimized(TEXT, &pipeline(&passes)));
}

#[test]
fn inferred_effects_count_only_after_their_pass() {
    let calls = |passes| optimized(TEXT, &pipeline(passes)).matches("= apply").count();
    let before = calls(&[]);
    // The stated callee, and the lazy getter.
    assert_eq!(before - calls(&[Pass::Cse, Pass::ComputeSideEffects]), 2);
    assert_eq!(before - calls(&[Pass::ComputeSideEffects, Pass::Cse]), 8);
}

#[test]
fn what_another_module_can_extend_is_incomplete() {
    let is_complete = |function, from, to| {
        let mut host = Host::batch();
        let file = host.set_text("a.sil", TEXT.replacen(from, to, 1));
        host.snapshot().callees(file, function).unwrap().unwrap()[0].is_complete
    };
    assert!(is_complete("asks_sides", "class Shape", "public class Shape"));
    assert!(!is_complete("asks_sides", "class Shape", "open class Shape"));
    assert!(!is_complete("asks_sides", "class Square", "open class Square"));
    assert!(is_complete("asks_size", "", ""));
    assert!(!is_complete("asks_size", "protocol Sized", "public protocol Sized"));
    assert!(!is_complete("asks_size", "sil_vtable", "sil_witness_table Shape: Sized module main\nsil_vtable"));
    assert!(!is_complete("once", "function_ref @scale", "dynamic_function_ref @scale"));
}

#[test]
fn a_body_that_may_not_be_the_one_that_runs_proves_nothing() {
    for (from, to) in [
        ("sil @scale", "sil [dynamically_replacable] @scale"),
        ("sil @scale", "sil public_external @scale"),
        ("mul_Int64", "unheardOf"),
        ("integer_literal $Builtin.Int64, 21", "unheard_of %0"),
    ] {
        let mut host = Host::batch();
        let file = host.set_text("a.sil", TEXT.replacen(from, to, 1));
        assert_eq!(host.effects(file, "twice"), host.effects(file, "external"), "{to}");
    }
}

#[test]
fn an_effect_goes_all_around_a_long_ring() {
    const LENGTH: usize = 20_000;
    let function = |index: usize| {
        let next = (index + 1) % LENGTH;
        format!(
            "sil @f{index} : {UNARY} {{\nbb0(%0 : $Builtin.Int64):\n  %1 = function_ref @f{next} : {UNARY}\n  \
             %2 = apply %1(%0) : {UNARY}\n  return %2\n}}\n"
        )
    };
    let text: String = (0..LENGTH).map(function).collect();
    let mut host = Host::new();
    let file = host.set_text("a.sil", text.clone());
    assert!(host.effects(file, "f1").global.is_empty());
    host.set_text("a.sil", text.replacen("return %2", "unreachable", 1));
    assert_eq!(host.effects(file, "f1").global, ["traps"]);
    host.set_text("a.sil", text);
    assert!(host.effects(file, "f1").global.is_empty());
}

#[test]
fn an_imported_derivative_is_declared_once() {
    let original = "@id : $@convention(thin) <T> (@in_guaranteed T) -> @out T";
    let derivative = "@id_vjp : $@convention(thin) <T where T : Differentiable> (@in_guaranteed T) -> @out T";
    let library = format!(
        "sil_differentiability_witness [reverse] [parameters 0] [results 0] <U where U : Differentiable> {original} {{\n  \
         vjp: {derivative}\n}}\nsil {derivative}\n"
    );
    let lookup = |kind, signature| {
        format!(
            "  differentiability_witness_function [{kind}] [reverse] [parameters 0] [results 0] {signature} {original}\n"
        )
    };
    let matching = "<T where T : Differentiable>";
    let lookups = [("vjp", matching), ("vjp", matching), ("jvp", matching), ("vjp", "<T where T : Equatable>")];
    let lookups = lookups.map(|(kind, signature)| lookup(kind, signature)).concat();
    let text = format!("import Library\nsil {original}\nsil @f : $() -> () {{\nbb0:\n{lookups}  unreachable\n}}\n");

    let mut host = Host::with_imports(Box::new(move |_| Some(ModuleText::Sil(library.clone()))));
    let file = host.set_text("a.sil", text);
    let passes = vec![Pass::WitnessDevirtualizer];
    expect![[r#"
        import Library

        sil @id : $@convention(thin) <T> (@in_guaranteed T) -> @out T

        sil @f : $() -> () {
        bb0:
          %0 = function_ref @id_vjp : $@convention(thin) <T where T : Differentiable> (@in_guaranteed T) -> @out T
          %1 = function_ref @id_vjp : $@convention(thin) <T where T : Differentiable> (@in_guaranteed T) -> @out T
          %2 = differentiability_witness_function [jvp] [reverse] [parameters 0] [results 0] <T where T : Differentiable> @id : $@convention(thin) <T> (@in_guaranteed T) -> @out T
          %3 = differentiability_witness_function [vjp] [reverse] [parameters 0] [results 0] <T where T : Equatable> @id : $@convention(thin) <T> (@in_guaranteed T) -> @out T
          unreachable
        } // end sil function 'f'

        sil @id_vjp : $@convention(thin) <T where T : Differentiable> (@in_guaranteed T) -> @out T
    "#]].assert_eq(&host.optimize(file, &pipeline(&passes)).to_string());
    assert_eq!(host.check(file, &Checks::usual().with_verify_after(&passes)), []);
}

/// Each edit swaps one side for the other, and changes what some other function may assume.
const SWAPS: &[(&str, &str)] = &[
    ("%1 = integer_literal $Builtin.Int64, 21", "%g = global_addr @counter : $*Builtin.Int64\n  %1 = load %g"),
    ("function_ref @ping", "function_ref  @external"),
    ("sil @external", "sil [readnone] @external"),
    ("sil @scale", "sil @renamed"),
    ("// scale(_:)", "sil @once : $@convention(thin) (Builtin.Int64) -> Builtin.Int64\n// shadowed"),
    ("@square_sides [override]", "@counted [override]"),
    ("#Shape.area: @shape_sides [inherited]", "#Shape.sides: @external [inherited]"),
    ("class Square", "open class  Square"),
    ("protocol Sized", "public protocol  Sized"),
    ("#Sized.size: @dot_size", "#Sized.size: @counted"),
    ("sil_vtable Shape", "sil_witness_table Shape: Sized module main\nsil_vtable  Shape"),
    ("sil_vtable Square", "sil_default_witness_table Sized {\n  method #Sized.size: @external\n}\nsil_vtable  Square"),
    ("vjp: @curve_vjp", "vjp: @other_vjp"),
    ("sil @curve_vjp", "sil @gone_vjp"),
    ("br bb3(%4)", "%s = builtin \"add_Int64\"(%4, %4) : $Builtin.Int64\n  br bb3(%s)"),
    ("copy_addr %1 to", "copy_addr [take] %1 to"),
];

#[test]
fn any_edits_give_what_a_fresh_host_gives() {
    let library = "sil @curve_vjp : $() -> ()\n";
    let loader = || Box::new(|_: &str| Some(ModuleText::Sil(library.to_owned())));
    for seed in 0..24 {
        let mut random = Rng::with_seed(seed);
        let mut host = if seed % 8 == 7 { Host::batch_with_imports(loader()) } else { Host::with_imports(loader()) };
        let (mut text, mut pipeline) = (TEXT.to_owned(), pipeline(Pass::ALL));
        for step in 0..40 {
            let (one, other) = SWAPS[random.usize(..SWAPS.len())];
            text = if text.contains(one) { text.replacen(one, other, 1) } else { text.replacen(other, one, 1) };
            if random.u8(..6) == 0 {
                let mut items: Vec<&str> = text.split("\n\nsil ").collect();
                let (first, second) = (random.usize(1..items.len()), random.usize(1..items.len()));
                items.swap(first, second);
                text = items.join("\n\nsil ");
            }
            if random.u8(..8) == 0 {
                pipeline.passes = (0..random.usize(..5)).map(|_| Pass::ALL[random.usize(..Pass::ALL.len())]).collect();
            }
            let file = host.set_text("a.sil", text.clone());
            let mut fresh = Host::batch_with_imports(loader());
            let fresh_file = fresh.set_text("a.sil", text.clone());
            if random.u8(..4) != 0 {
                let (ours, expected) = (host.optimize(file, &pipeline), fresh.optimize(fresh_file, &pipeline));
                assert_eq!(ours.to_string(), expected.to_string(), "seed {seed}, step {step}");
                assert_eq!(ours.statistics(), expected.statistics(), "seed {seed}, step {step}");
            }
            if random.bool() {
                let checks =
                    if random.bool() { Checks::usual().with_verify_after(&pipeline.passes) } else { Checks::default() };
                assert_eq!(host.check(file, &checks), fresh.check(fresh_file, &checks), "seed {seed}, step {step}");
            }
            if random.u8(..4) == 0 {
                assert_eq!(host.effects(file, "twice"), fresh.effects(fresh_file, "twice"), "seed {seed}, step {step}");
            }
        }
    }
}

#[test]
fn a_derivative_that_does_not_fit_is_converted_or_left() {
    let lookup = "@curve : $@convention(thin) (Float) -> Float\n  return";
    let stating = |ty: &str| lookup.replace('\n', &format!(" as $@convention(thin) {ty}\n"));
    let outcome = |edits: &[(&str, &str)]| {
        let mut host = Host::batch();
        let file =
            host.set_text("a.sil", edits.iter().fold(TEXT.to_owned(), |text, (from, to)| text.replacen(from, to, 1)));
        let output = host.optimize(file, &pipeline(&[Pass::WitnessDevirtualizer]));
        let events: String = output.statistics().into_keys().map(|(_, event)| event).collect();
        format!("{events}; {} conversions\n", output.to_string().matches("convert_function").count())
    };
    let outcomes = [
        outcome(&[(lookup, &stating("@Sendable (Float) -> (Float, @owned @callee_guaranteed (Float) -> Float)"))]),
        outcome(&[(lookup, &stating("(@in Float) -> (Float, @owned @callee_guaranteed (Float) -> Float)"))]),
        outcome(&[("sil @derives", "sil [serialized] @derives"), ("sil @curve_vjp", "sil hidden_external @curve_vjp")]),
    ];
    expect![[r#"
        lookups replaced; 1 conversions
        left: the derivative has another type; 0 conversions
        left: the derivative is not visible; 0 conversions
    "#]]
    .assert_eq(&outcomes.concat());
}

/// The lines that `cargo xtask effects` holds against the compiler's.
#[test]
fn the_lines_of_each_instruction() {
    let output =
        optimized(include_str!("../../../../test-data/table/instructions.sil"), &pipeline(&[Pass::ComputeSideEffects]));
    let mut listing = String::new();
    for function in output.split("\nsil ").filter(|function| function.contains("\n[global")) {
        let name = function.split(['@', ':']).nth(1).unwrap();
        let lines: String = function.lines().skip(1).take_while(|line| line.starts_with('[')).collect();
        let is_worst = lines.ends_with("[global: read,write,copy,destroy,allocate,deinit_barrier]");
        listing += &format!("@{name}{}\n", if is_worst { "may do anything" } else { &lines });
    }
    expect_file!["../../../../test-data/table/effects.txt"].assert_eq(&listing);
}

#[test]
fn what_the_compiler_does_not_look_into_gets_no_lines() {
    let caller_and_callee = |attribute: &str, code: &str| {
        let text = format!(
            "sil {attribute} @callee : {UNARY} {{\nbb0(%0 : $Builtin.Int64):\n{code}  return %0\n}}\n\
             sil @caller : {UNARY} {{\nbb0(%0 : $Builtin.Int64):\n  %1 = function_ref @callee : {UNARY}\n  \
             %2 = apply %1(%0) : {UNARY}\n  return %2\n}}\n"
        );
        let output = optimized(&text, &pipeline(&[Pass::ComputeSideEffects]));
        output.lines().filter(|line| line.starts_with("[global")).collect::<String>() + "\n"
    };
    let lines = [
        caller_and_callee("", ""),
        caller_and_callee("[Onone]", ""),
        caller_and_callee("[readnone]", ""),
        caller_and_callee("[readnone]", "  %1 = builtin \"unheardOf\"() : $()\n"),
    ];
    expect![[r#"
        [global: ][global: ]
        [global: read,write,copy,destroy,allocate,deinit_barrier]
        [global: ]
        [global: deinit_barrier]
    "#]]
    .assert_eq(&lines.concat());
}
