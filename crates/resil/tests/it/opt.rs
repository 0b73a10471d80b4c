//! `resil opt`: its flags, its input and its output.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use expect_test::expect;

use crate::{Run, Sandbox, broken_module, module};

#[test]
fn runs_only_the_passes_it_is_given() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.stdout("opt in.sil").matches("integer_literal").count(), 4);
    expect![[r#"
        sil_stage canonical

        import Builtin

        sil @g : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {
        bb0:
          %0 = integer_literal $Builtin.Int64, 1
          %1 = tuple (%0, %0)
          return %1
        } // end sil function 'g'

        sil @f : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {
        bb0:
          %0 = integer_literal $Builtin.Int64, 0
          %1 = tuple (%0, %0)
          return %1
        } // end sil function 'f'
    "#]]
    .assert_eq(&sandbox.stdout("opt -cse in.sil"));
}

#[test]
fn takes_the_spellings_of_sil_opt() {
    let sandbox = Sandbox::new();
    let expected = sandbox.stdout("opt -cse in.sil");
    for arguments in [
        "opt --cse in.sil",
        "opt in.sil -cse -cse -o -",
        "opt -cse -j1 in.sil",
        "-j 3 opt -cse -- in.sil",
        "opt -module-name main -module-name=main --sil-verify-none -wmo in.sil -cse",
        "opt -enable-experimental-feature A -enable-upcoming-feature B -strict-concurrency=complete -cse in.sil",
        "opt -enable-objc-interop -enable-lexical-lifetimes=false -cse in.sil",
    ] {
        assert_eq!(sandbox.stdout(arguments), expected, "{arguments}");
    }
}

#[test]
fn sorts_on_request() {
    let sorted = Sandbox::new().stdout("opt -emit-sorted-sil in.sil");
    assert!(sorted.find("sil @f").unwrap() < sorted.find("sil @g").unwrap());
}

#[test]
fn optimizes_compiler_output_alike_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data/programs");
    for name in ["ledger.ossa.sil", "shapes.raw-6-0.sil"] {
        fs::copy(programs.join(name), sandbox.path("in.sil")).unwrap();
        let optimized = sandbox.stdout("opt -cse -j1 in.sil");
        assert!(optimized.lines().count() < sandbox.stdout("opt in.sil").lines().count(), "{name}");
        assert_eq!(optimized, sandbox.stdout("opt -cse -j4 in.sil"), "{name}");
    }
}

#[test]
fn an_unknown_pass_lists_the_known_ones() {
    // These two start like `-o` and `-j`.
    let passes = ["opt -onone-simplification in.sil", "opt -jumpthread-simplify-cfg in.sil"];
    expect![[r#"
        $ resil opt -onone-simplification in.sil
        error: unexpected argument '--onone-simplification' found

          tip: a similar argument exists: '--ownership-model-eliminator'
          tip: the passes that resil has are -differentiability-witness-devirtualizer, -generic-specializer, -compute-side-effects, -high-level-cse, -cse, -partial-apply-simplification, -sil-deadfuncelim, -allocbox-to-stack, -sroa, -mem2reg, -redundant-load-elimination, -performance-constant-propagation, -simplify-cfg, -copy-propagation, -dce, -devirtualizer, -performance-linker, -ownership-model-eliminator, -inline, -sil-combine, -retain-sinking, -access-enforcement-opts, -access-enforcement-wmo, -cow-opts, -lazy-global-opts, -send-non-sendable

        Usage: resil opt --ownership-model-eliminator <FILE>

        For more information, try '--help'.
        [status 2]
        $ resil opt -jumpthread-simplify-cfg in.sil
        error: unexpected argument '--jumpthread-simplify-cfg' found

          tip: the passes that resil has are -differentiability-witness-devirtualizer, -generic-specializer, -compute-side-effects, -high-level-cse, -cse, -partial-apply-simplification, -sil-deadfuncelim, -allocbox-to-stack, -sroa, -mem2reg, -redundant-load-elimination, -performance-constant-propagation, -simplify-cfg, -copy-propagation, -dce, -devirtualizer, -performance-linker, -ownership-model-eliminator, -inline, -sil-combine, -retain-sinking, -access-enforcement-opts, -access-enforcement-wmo, -cow-opts, -lazy-global-opts, -send-non-sendable

        Usage: resil opt [OPTIONS] <FILE>

        For more information, try '--help'.
        [status 2]
    "#]]
    .assert_eq(&Sandbox::new().failures(&passes));
}

#[test]
fn reads_standard_input_with_a_byte_order_mark() {
    let sandbox = Sandbox::new();
    let run = Run::of(&mut sandbox.command("opt -cse -"), format!("\u{feff}{}", module(1)).as_bytes());
    assert_eq!((run.status, run.stdout), (0, sandbox.stdout("opt -cse in.sil")));
}

#[test]
fn bad_input_leaves_the_output_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("out.sil", "old");
    sandbox.write("broken.sil", broken_module());
    sandbox.write("latin1.sil", b"import Builtin\r\n// \xc3\xa9 caf\xe9 au lait\r\n");
    File::create(sandbox.path("huge.sil")).unwrap().set_len((2 << 30) + 1).unwrap();
    expect![[r#"
        $ resil opt broken.sil -o out.sil
        error[undefined-name]: `%9` is not defined in this function
          --> broken.sil:10:10
           |
        10 |   return %9
           |          ^^
        [status 1]
        $ resil opt latin1.sil -o out.sil
        error[not-utf8]: byte 0xe9 is not valid UTF-8
         --> latin1.sil:2:9
          |
        2 | // é caf� au lait
          |         ^
        [status 1]
        $ resil opt huge.sil -o out.sil
        error: cannot read huge.sil: it is larger than the limit of 2 GiB
        [status 2]
        $ resil opt missing.sil -o out.sil
        error: cannot read missing.sil: No such file or directory (os error 2)
        [status 2]
        $ resil opt . -o out.sil
        error: cannot read .: Is a directory (os error 21)
        [status 2]
        $ resil opt in.sil -o missing/out.sil
        error: cannot write missing/out.sil: No such file or directory (os error 2)
        [status 2]
        $ resil opt in.sil -o .
        error: cannot write .: Is a directory (os error 21)
        [status 2]
    "#]]
    .assert_eq(&sandbox.failures(&[
        "opt broken.sil -o out.sil",
        "opt latin1.sil -o out.sil",
        "opt huge.sil -o out.sil",
        "opt missing.sil -o out.sil",
        "opt . -o out.sil",
        "opt in.sil -o missing/out.sil",
        "opt in.sil -o .",
    ]));
    assert_eq!(sandbox.read("out.sil"), "old");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 5, "a draft was left behind");
}

#[test]
fn the_output_can_be_the_input_or_empty() {
    let sandbox = Sandbox::new();
    let expected = sandbox.stdout("opt -cse in.sil");
    sandbox.stdout("opt -cse in.sil -o in.sil");
    assert_eq!(sandbox.read("in.sil"), expected);
    sandbox.stdout("opt - -o in.sil");
    assert_eq!(sandbox.read("in.sil").trim(), "");
}

#[cfg(unix)]
#[test]
fn the_output_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    let mode = |name| sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777;
    symlink("target.sil", sandbox.path("link.sil")).unwrap();
    sandbox.stdout("opt in.sil -o link.sil");
    assert_eq!(mode("target.sil"), mode("in.sil"));

    fs::set_permissions(sandbox.path("target.sil"), fs::Permissions::from_mode(0o640)).unwrap();
    sandbox.stdout("opt -cse in.sil -o link.sil");
    assert!(sandbox.path("link.sil").is_symlink());
    assert_eq!((mode("target.sil"), sandbox.read("target.sil")), (0o640, sandbox.stdout("opt -cse in.sil")));
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_written_to_and_not_replaced() {
    let sandbox = Sandbox::new();
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    let mut child = sandbox.command("opt in.sil -o pipe").spawn().unwrap();
    assert_eq!(sandbox.read("pipe"), sandbox.stdout("opt in.sil"));
    assert!(child.wait().unwrap().success());
    assert!(!sandbox.path("pipe").is_file());
}

#[cfg(unix)]
#[test]
fn a_redirected_descriptor_is_appended_to() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "before\n");
    let log = File::options().append(true).open(sandbox.path("log")).unwrap();
    assert!(sandbox.command("opt in.sil -o /dev/fd/1").stdout(log).status().unwrap().success());
    assert_eq!(sandbox.read("log"), format!("before\n{}", sandbox.stdout("opt in.sil")));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command("opt -").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(module(1).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn logs_go_to_standard_error() {
    let sandbox = Sandbox::new();
    let run = Run::of(sandbox.command("opt in.sil").env("RESIL_LOG", "info"), b"");
    assert_eq!(run.stdout, sandbox.stdout("opt in.sil"));
    assert!(run.stderr.contains("resil::input"), "{}", run.stderr);
}

#[test]
fn the_standard_pipeline_respells_what_the_compiler_cannot_read() {
    let sandbox = Sandbox::new();
    sandbox.write("box.sil", "import Swift\nsil @f : $@convention(thin) (@owned <T> { var T } <Int.Type>) -> ()\n");
    assert!(sandbox.stdout("opt -cse box.sil").contains("} <Int.Type>"));
    assert!(sandbox.stdout("opt -O box.sil").contains("} <Array<Int.Type>.Element>"));

    let stated = "@callee_guaranteed @substituted <T where T : Copyable> () -> @out T for <Int>";
    sandbox.write("stated.sil", format!("import Swift\nsil @f : $@convention(thin) (@owned {stated}) -> ()\n"));
    assert!(sandbox.stdout("opt -O stated.sil").contains(stated));
}
