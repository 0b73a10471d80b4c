//! Each pass over its folder in `test-data/`. Every output is verified, and so is what reading it back gives.

use std::fmt::Write;
use std::path::PathBuf;

use expect_test::expect_file;
use resil_ide::{Checks, Host, Pass, Pipeline};

fn test_data(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../test-data").join(name)
}

/// The output, with its statistics as comments at the end.
fn optimized(name: &str, passes: &[Pass]) -> String {
    let mut host = Host::batch();
    let file = host.set_text(name, std::fs::read_to_string(test_data(name)).unwrap());
    assert_eq!(host.check(file, &Checks::verifier().with_verify_after(passes)), [], "{name}");
    let output = host.optimize(file, &Pipeline::new(passes));
    let mut text = output.to_string();
    let again = host.set_text("output.sil", text.clone());
    assert_eq!(host.check(again, &Checks::verifier()), [], "{name}");
    for ((_, event), count) in output.statistics() {
        writeln!(text, "// {count} {event}").unwrap();
    }
    text
}

fn check(names: &[&str], passes: &[Pass]) {
    for name in names {
        expect_file![test_data(&format!("{name}.out"))].assert_eq(&optimized(&format!("{name}.sil"), passes));
    }
}

#[test]
fn cse() {
    check(&["cse/values", "cse/lifetimes", "cse/existentials", "cse/lazy", "cse/extensions"], &[Pass::HighLevelCse]);
}

#[test]
fn cse_merges_only_calls_that_balance_their_references() {
    check(&["cse/balance"], &[Pass::ComputeSideEffects, Pass::Cse]);
}

#[test]
fn mem2reg() {
    check(&["local/mem2reg"], &[Pass::Mem2Reg]);
}

#[test]
fn sroa() {
    check(&["local/sroa"], &[Pass::Sroa]);
}

#[test]
fn allocbox_to_stack() {
    check(&["local/boxes"], &[Pass::AllocBoxToStack]);
}

#[test]
fn simplify_cfg() {
    check(&["local/branches"], &[Pass::SimplifyCfg]);
}

#[test]
fn dead_code_elimination() {
    check(&["local/dead"], &[Pass::DeadCodeElimination]);
}

#[test]
fn constant_propagation() {
    check(&["local/constants"], &[Pass::ConstantPropagation]);
}

#[test]
fn redundant_load_elimination() {
    check(&["local/loads"], &[Pass::RedundantLoadElimination]);
}

#[test]
fn copy_propagation() {
    check(&["local/copies"], &[Pass::CopyPropagation]);
}

#[test]
fn inliner() {
    check(&["optimizer/inline"], &[Pass::Inline]);
}

#[test]
fn devirtualizer() {
    check(&["optimizer/devirtualize"], &[Pass::Devirtualizer]);
}

#[test]
fn ownership_model_eliminator() {
    check(&["optimizer/lowering"], &[Pass::OwnershipModelEliminator]);
}

#[test]
fn combine() {
    check(&["optimizer/combine"], &[Pass::Combine]);
}

#[test]
fn retain_sinking() {
    check(&["optimizer/retains"], &[Pass::RetainSinking]);
}

#[test]
fn access_enforcement() {
    check(&["optimizer/exclusivity"], &[Pass::AccessEnforcement, Pass::WholeModuleAccessEnforcement]);
}

#[test]
fn copy_on_write() {
    check(&["optimizer/uniqueness"], &[Pass::CopyOnWrite, Pass::Mem2Reg]);
}

#[test]
fn lazy_globals() {
    check(&["optimizer/lazy_globals"], &[Pass::LazyGlobals, Pass::Mem2Reg]);
}

#[test]
fn specializer() {
    check(&["specialize/calls", "specialize/traps", "specialize/unread"], &[Pass::GenericSpecializer]);
}

#[test]
fn new_types_are_spelled_as_the_compiler_reads_them() {
    check(&["specialize/spellings"], &[Pass::GenericSpecializer, Pass::PartialApplySimplification]);
}

#[test]
fn operand_types_in_a_new_function_are_spelled_so_too() {
    let mut host = Host::batch();
    let file = host.set_text("input.sil", std::fs::read_to_string(test_data("specialize/spellings.sil")).unwrap());
    let mut pipeline = Pipeline::new(&[Pass::GenericSpecializer]);
    pipeline.print_types = true;
    let output = host.optimize(file, &pipeline).to_string();
    assert!(output.contains("dealloc_box %1 : $<τ_0_0> { var τ_0_0 } <Array<(Int, Optional<Int.Type>)>.Element>"));
}

#[test]
fn a_file_without_the_standard_library_gets_no_array() {
    let text = std::fs::read_to_string(test_data("specialize/spellings.sil")).unwrap();
    let mut host = Host::batch();
    let file = host.set_text("input.sil", text.replace("import Swift\n", "struct Int {}\n"));
    let output = host.optimize(file, &Pipeline::new(&[Pass::GenericSpecializer])).to_string();
    assert!(output.contains("alloc_box $<τ_0_0> { var τ_0_0 } <() -> Int>\n"));
}

#[test]
fn copied_and_inlined_code_keeps_its_scopes() {
    check(&["scopes/copies"], &[Pass::Cse, Pass::GenericSpecializer]);
}

#[test]
fn closures() {
    let names = ["closures/conventions", "closures/thunks", "closures/boxes", "closures/raw"];
    let pass = Pass::PartialApplySimplification;
    check(&names, &[pass]);
    for name in names.map(|name| format!("{name}.sil")) {
        let code = |text: String| text.lines().filter(|line| !line.starts_with("//")).collect::<String>();
        assert_eq!(code(optimized(&name, &[pass, pass])), code(optimized(&name, &[pass])), "{name}");
    }
}

#[test]
fn every_pass_keeps_compiler_output_valid() {
    let twice = [Pass::ALL, Pass::ALL].concat();
    for name in ["ledger.ossa", "shapes.ossa", "shapes.raw-6-0", "storage.ossa", "mailroom.raw"] {
        assert!(optimized(&format!("programs/{name}.sil"), &twice).contains("instructions merged"), "{name}");
    }
}

#[test]
fn cse_adds_no_destroy_for_each_value_on_each_exit() {
    const COUNT: usize = 300;
    let wrap = |n: usize, round: &str| {
        format!(
            "  %c{round}{n} = copy_value %v{n}\n  %e{round}{n} = enum $Optional<C>, #Optional.some!enumelt, %c{round}{n}\n  \
             fix_lifetime %e{round}{n}\n  destroy_value %e{round}{n}\n"
        )
    };
    let mut text = "import Swift\nclass C {}\nsil [ossa] @f : $@convention(thin) () -> () {\nbb0:\n".to_owned();
    text.extend((0..COUNT).map(|n| format!("  %v{n} = alloc_ref $C\n{}", wrap(n, "first"))));
    text.extend((0..COUNT).map(|n| format!("  cond_br undef, trap{n}, on{n}\ntrap{n}:\n  unreachable\non{n}:\n")));
    text.extend((0..COUNT).map(|n| format!("{}  destroy_value %v{n}\n", wrap(n, "second"))));
    text.push_str("  %unit = tuple ()\n  return %unit\n}\n");

    let mut host = Host::batch();
    let file = host.set_text("a.sil", text);
    assert_eq!(host.check(file, &Checks::verifier().with_verify_after(&[Pass::Cse])), []);
    let output = host.optimize(file, &Pipeline::new(&[Pass::Cse])).to_string();
    assert!(output.matches("= enum").count() < 2 * COUNT);
    assert!(output.matches("destroy_value").count() < COUNT * COUNT / 2);
}
