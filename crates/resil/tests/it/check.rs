//! `resil check`, and the flags that use types: `-sil-print-types`, `-enable-sil-verify-all` and `-I`.

use expect_test::expect;

use crate::Sandbox;

const TYPES: &str = include_str!("../../../../test-data/incremental/types.sil");

fn with_wrong_field() -> Sandbox {
    let sandbox = Sandbox::new();
    let wrong = TYPES.replace("id: Builtin.Int32", "id: Builtin.Int8");
    sandbox.write("more/wrong.sil", wrong.replace("return %id", "return %id, loc \"a.swift\":1:3"));
    sandbox.write("a.swift", "  return token.id\n");
    sandbox
}

#[test]
fn a_folder_is_checked_in_both_formats() {
    let sandbox = with_wrong_field();
    let runs = ["check in.sil more more/wrong.sil", "check --format json more"].map(|line| sandbox.run(line));
    assert!(runs.iter().all(|run| run.status == 1 && run.stderr.is_empty()));
    expect![[r#"
        error[type-mismatch]: `%id` has type `$Builtin.Int8`, but the function returns `$Builtin.Int32`
          --> a.swift:1:3
           |
         1 |   return token.id
           |   ^^^^^^
           |
          ::: more/wrong.sil:26:3
           |
        26 |   return %id, loc "a.swift":1:3
           |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
           |
        note: `%id` is defined here
          --> more/wrong.sil:25:3
           |
        25 |   %id = struct_extract %token, #Token.id
           |   ^^^

        checked 2 files: 1 error, 0 warnings
        {"severity":"error","code":"type-mismatch","message":"`%id` has type `$Builtin.Int8`, but the function returns `$Builtin.Int32`","function":"id","file":"more/wrong.sil","line":26,"column":3,"source":{"file":"a.swift","line":1,"column":3},"notes":[{"message":"`%id` is defined here","file":"more/wrong.sil","line":25,"column":3,"source":null}]}
    "#]].assert_eq(&runs.map(|run| run.stdout).concat());
}

#[test]
fn valid_files_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("types.sil", TYPES);
    assert_eq!(sandbox.stdout("check ."), "checked 2 files: 0 errors, 0 warnings\n");
    assert_eq!(sandbox.stdout("check --format json ."), "");
}

#[test]
fn nothing_to_check_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "");
    expect![[r#"
        $ resil check missing.sil
        error: cannot read missing.sil: No such file or directory (os error 2)
        [status 2]
        $ resil check empty
        error: there is no .sil or .swift file in empty
        [status 2]
    "#]]
    .assert_eq(&sandbox.failures(&["check missing.sil", "check empty"]));
}

#[test]
fn opt_verifies_only_when_asked() {
    let sandbox = with_wrong_field();
    sandbox.stdout("opt -cse more/wrong.sil");
    sandbox.stdout("opt -enable-sil-verify-all=false more/wrong.sil");
    sandbox.stdout("opt -enable-sil-verify-all -cse in.sil");
    let run = sandbox.run("opt -enable-sil-verify-all -cse more/wrong.sil");
    assert_eq!((run.status, run.stdout.as_str(), run.stderr.matches("error[").count()), (1, "", 1));
}

#[test]
fn types_come_from_the_file_the_table_and_imports() {
    let sandbox = Sandbox::new();
    sandbox.write("in.sil", format!("import Foundation\n{TYPES}"));
    let outside = |bits| format!("@frozen public struct Outside {{\n  public var size: Builtin.Int{bits}\n}}\n");
    sandbox.write("dump/FoundationEssentials.sil", outside(8));
    sandbox.write("dump/FoundationEssentials.swiftinterface", outside(1));
    sandbox.write("flat/Foundation.swiftinterface", "@_exported import Other\n");
    sandbox.write("flat/Other.swiftinterface", outside(16));
    sandbox.write("nested/Foundation.swiftmodule/target.swiftinterface", outside(32));
    let returned = |flags| {
        let printed = sandbox.stdout(&format!("opt -sil-print-types {flags} in.sil"));
        printed.lines().filter_map(|line| line.strip_prefix("  return ")).collect::<Vec<_>>()[2..].join(", ") + "\n"
    };
    expect![[r#"
        %1 : $Builtin.Int32, %1 : $Builtin.Int64, %1
        %1 : $Builtin.Int32, %1 : $Builtin.Int64, %1 : $Builtin.Int8
        %1 : $Builtin.Int32, %1 : $Builtin.Int64, %1 : $Builtin.Int16
        %1 : $Builtin.Int32, %1 : $Builtin.Int64, %1 : $Builtin.Int32
    "#]]
    .assert_eq(&["", "-I dump", "-I missing -I flat", "-Inested"].map(returned).concat());
}

#[test]
fn an_import_is_read_only_when_needed() {
    let sandbox = Sandbox::new();
    sandbox.write("in.sil", format!("import Broken\n{TYPES}"));
    sandbox.write("modules/Broken.sil", b"\xff");
    sandbox.stdout("opt -cse -I modules in.sil");
    let run = sandbox.run("opt -sil-print-types -I modules in.sil");
    assert_eq!((run.status, run.stderr.matches("warning[not-utf8]").count()), (0, 1));
}
