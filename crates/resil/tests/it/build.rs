//! `resil build` and `--stdlib`, with scripts in place of the Swift toolchain.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use expect_test::expect;

use crate::{Run, Sandbox};

/// The back half copies the SIL to the program. It fails on SIL that has the text of the file `rejected`.
const COMPILER: &str = r#"#!/bin/sh
echo "$*" >> calls
case "$*" in
  -print-target-info)
    echo '{"target": {"moduleTriple": "cpu"}, "paths": {"runtimeLibraryImportPaths": ["lib"]}}';;
  *-driver-print-jobs*)
    echo './frontend -frontend -emit-silgen -';;
  *-emit-sil*)
    if [ -f errors ]; then cat errors >&2; exit 1; fi
    cat app.sil;;
  *)
    while [ "$1" != -o ]; do shift; done
    if [ -f rejected ] && grep -qf rejected "$3"; then cat complaint >&2; exit 1; fi
    install -m 755 "$3" "$2";;
esac
"#;

const FRONTEND: &str = "#!/bin/sh\necho printed >> printings\ncat \"$1\"\n";
const MODULE: &str = "lib/Swift.swiftmodule/cpu.swiftmodule";

const LIBRARY: &str = "sil_stage canonical

import Builtin

sil [serialized] [ossa] @answer : $@convention(thin) () -> Builtin.Int64 {
bb0:
  %0 = integer_literal $Builtin.Int64, 42
  return %0
}
";

const APP: &str = "sil_stage canonical

import Builtin
import Swift

sil @answer : $@convention(thin) () -> Builtin.Int64

sil [ossa] @main : $@convention(thin) () -> Builtin.Int64 {
bb0:
  %0 = function_ref @answer : $@convention(thin) () -> Builtin.Int64
  %1 = apply %0() : $@convention(thin) () -> Builtin.Int64
  return %1
}
";

const INLINED: &str = "integer_literal $Builtin.Int64, 42";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.swift", "print(answer())\n");
    sandbox.write("app.sil", APP);
    sandbox.write(MODULE, LIBRARY);
    sandbox.write_program("swiftc", COMPILER);
    sandbox.write_program("frontend", FRONTEND);
    sandbox
}

fn run(sandbox: &Sandbox, arguments: &str) -> Run {
    Run::of(sandbox.command(arguments).env("SWIFTC", "./swiftc"), b"")
}

/// What a build says that must fail, and leave the old program as it was.
#[track_caller]
fn failure(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.write("app", "old");
    let run = run(sandbox, arguments);
    assert_eq!(sandbox.read("app"), "old");
    format!("{}[status {}]\n", run.stderr, run.status)
}

#[test]
fn the_program_is_made_from_optimized_sil_and_both_halves_get_the_flags() {
    let sandbox = project();
    let run = run(&sandbox, "build app.swift -o app -- -DFAST");
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.as_str()), (0, "", ""));
    assert!(sandbox.read("app").contains(INLINED));
    assert_ne!(sandbox.path("app").metadata().unwrap().permissions().mode() & 0o100, 0);
    assert_eq!(sandbox.read("calls").lines().filter(|call| call.ends_with(" -DFAST")).count(), 2);
}

#[test]
fn the_compilers_errors_are_shown_as_they_are() {
    let sandbox = project();
    sandbox.write("errors", "app.swift:1:7: error: cannot find 'answer' in scope\n");
    expect![[r#"
        app.swift:1:7: error: cannot find 'answer' in scope
        [status 1]
    "#]]
    .assert_eq(&failure(&sandbox, "build app.swift -o app"));
}

#[test]
fn a_failure_of_the_back_half_is_blamed_on_its_cause() {
    let sandbox = project();
    let rejecting = |text: &str, complaint: &str| {
        sandbox.write("rejected", text);
        sandbox.write("complaint", complaint);
        failure(&sandbox, "build app.swift -o app")
    };
    let reports = [
        rejecting("Int64, 42", "main.sil:9:3: error: no such literal\n"),
        rejecting("@main", "main.sil:7:1: error: expected a type\n"),
        rejecting("@main", "undefined reference to 'cos'\nerror: link command failed\n"),
    ];
    expect![[r#"
        error: the compiler rejects the SIL that resil has made, which is a fault in resil: no such literal
               build this program with `swiftc -O`
        [status 2]
        error: the compiler cannot read back its own SIL for this program, and resil cannot mend it: expected a type
               build this program with `swiftc -O`
        [status 2]
        error: the program does not link:
               undefined reference to 'cos'
               error: link command failed
        [status 2]
    "#]]
    .assert_eq(&reports.concat());
}

#[test]
fn overloads_that_would_be_misread_stop_the_build() {
    let sandbox = project();
    let entry = "  #Dial.turn: (Dial) -> () -> () : @main\n";
    sandbox.write("app.sil", format!("{APP}\nclass Dial {{\n}}\n\nsil_vtable Dial {{\n{entry}{entry}}}\n"));
    expect![[r#"
        error: the program needs overloads of `Dial.turn` that differ only in their labels, which SIL does not print, so the compiler would read back the wrong one
               build this program with `swiftc -O`
        [status 2]
    "#]].assert_eq(&failure(&sandbox, "build app.swift -o app"));
}

#[test]
fn wrong_operands_start_no_compiler() {
    let sandbox = project();
    let wrong = ["build app.sil -o app", "build absent.swift -o app", "build app.swift -o ./app.swift"];
    expect![[r#"
        error: app.sil is not a Swift file; `resil opt` optimizes SIL
        [status 2]
        error: cannot read absent.swift: No such file or directory (os error 2)
        [status 2]
        error: app.swift is an input, and would be lost
        [status 2]
    "#]]
    .assert_eq(&wrong.map(|arguments| failure(&sandbox, arguments)).concat());
    assert!(!sandbox.path("calls").exists());
}

#[test]
fn the_standard_library_is_printed_once_and_again_when_it_changes() {
    let sandbox = project();
    assert!(!run(&sandbox, "opt -O app.sil").stdout.contains(INLINED));
    for _ in 0..2 {
        assert!(run(&sandbox, "opt -O --stdlib app.sil").stdout.contains(INLINED));
    }
    assert_eq!(sandbox.read("printings"), "printed\n");
    sandbox.write(MODULE, LIBRARY.replace("42", "1042"));
    assert!(run(&sandbox, "opt -O --stdlib app.sil").stdout.contains("Int64, 1042"));
}

#[test]
fn a_library_in_an_import_folder_comes_before_the_toolchains() {
    let sandbox = project();
    sandbox.write("own/Swift.sil", LIBRARY.replace("42", "7"));
    assert!(run(&sandbox, "opt -O --stdlib -I own app.sil").stdout.contains("Int64, 7"));
}

#[test]
fn a_toolchain_without_the_module_is_reported() {
    let sandbox = project();
    std::fs::remove_file(sandbox.path(MODULE)).unwrap();
    expect![[r#"
        error: the toolchain has no Swift.swiftmodule/cpu.swiftmodule that resil can read; put its SIL in DIR/Swift.sil, and pass `-I DIR`
        [status 2]
    "#]].assert_eq(&failure(&sandbox, "opt -O --stdlib app.sil -o app"));
}
