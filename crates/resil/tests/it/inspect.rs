//! `resil show costs`, `resil log`, `resil reduce`, and Swift as the input of `show` and `graph`.

use expect_test::{expect, expect_file};

use crate::{Run, Sandbox};

pub(crate) const PARADE: &str = include_str!("../../../../test-data/inspect/Parade.sil");
pub(crate) const PARADE_SWIFT: &str = include_str!("../../../../test-data/inspect/Parade.swift");
pub(crate) const MODULES_LOG: &str = include_str!("../../../../test-data/inspect/modules.log");

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("Parade.sil", PARADE);
    sandbox.write("Parade.swift", PARADE_SWIFT);
    sandbox.write("modules.log", MODULES_LOG);
    sandbox.write("roll.log", include_str!("../../../../test-data/inspect/roll.log"));
    sandbox.write("around.log", include_str!("../../../../test-data/inspect/around.log"));
    sandbox
}

fn transcript(sandbox: &Sandbox, command_lines: &[&str]) -> String {
    command_lines.iter().map(|line| format!("$ resil {line}\n{}\n", sandbox.stdout(line))).collect()
}

#[test]
fn costs_callers_and_closures() {
    let shown = transcript(
        &sandbox(),
        &[
            "show costs Parade.sil",
            "show costs Parade.sil march",
            "show costs Parade.sil review",
            "show costs Parade.sil lead",
            "show costs Parade.sil counter --format json",
            "show callees Parade.sil counter",
            "show callees Parade.sil counter --format json",
            "show callers Parade.sil Band.play",
            "show callers Parade.sil Parade.swift:26",
            "show callers Parade.sil twice --format json",
            "graph callers Parade.sil twice",
            "graph cfg --compact Parade.sil march",
        ],
    );
    expect_file!["../../../../test-data/inspect/Parade.txt"].assert_eq(&shown);
}

#[test]
fn a_swift_line_names_the_innermost_function() {
    let sandbox = sandbox();
    let title = |name: &str| {
        let shown = sandbox.stdout(&format!("show effects Parade.sil {name}"));
        format!("{name}: {}\n", shown.lines().next().unwrap().split_once("// ").unwrap().1)
    };
    let names =
        ["Parade.swift:11", "./Parade.swift:17:5", "Parade.swift:25", "/src/Parade.swift:26", "Parade.swift:42"];
    expect![[r#"
        Parade.swift:11: march(_:rounds:)
        ./Parade.swift:17:5: march(_:rounds:)
        Parade.swift:25: counter()
        /src/Parade.swift:26: closure #1 in counter()
        Parade.swift:42: review<A>(_:)
    "#]]
    .assert_eq(&names.map(title).concat());
    let failures = [
        "show costs Parade.sil Parade.swift:22",
        "show costs Parade.sil arade.swift:17",
        "show costs Parade.sil Parade.swift:7",
    ];
    expect![[r#"
        $ resil show costs Parade.sil Parade.swift:22
        error: no function has code from Parade.swift:22
               SIL has Swift lines only if it is printed with -Xllvm -sil-print-debuginfo
        [status 2]
        $ resil show costs Parade.sil arade.swift:17
        error: no function has code from arade.swift:17
               SIL has Swift lines only if it is printed with -Xllvm -sil-print-debuginfo
        [status 2]
        $ resil show costs Parade.sil Parade.swift:7
        error: `Parade.swift:7` could be any of these functions:
               @$s4main4BandC5beatsSivpfi // variable initialization expression of Band.beats
               @$s4main4BandC5beatsSivg // Band.beats.getter
               @$s4main4BandC5beatsSivs // Band.beats.setter
               @$s4main4BandC5beatsSivM // Band.beats.modify
        [status 2]
    "#]]
    .assert_eq(&sandbox.failures(&failures));
}

#[test]
fn logs() {
    let shown = transcript(
        &sandbox(),
        &[
            "log around.log",
            "log around.log roll",
            "log roll.log Drum.swift:3 -q",
            "log roll.log roll --blame alloc_box --blame Int.init",
            "log roll.log --print 4",
            "log modules.log",
            "log modules.log --format json",
            "log modules.log dead",
            "log modules.log kept --format json",
            "log modules.log --blame strong_ --format json",
            "log modules.log --blame absent",
            "log modules.log --print 2",
            "check roll.log around.log modules.log",
        ],
    );
    expect_file!["../../../../test-data/inspect/logs.txt"].assert_eq(&shown);
}

#[test]
fn logs_and_sil_are_told_apart() {
    let sandbox = sandbox();
    expect![[r#"
        $ resil log in.sil
        error: in.sil has no snapshots of SIL
               the compiler prints them on standard error: swiftc -O -Xllvm -sil-print-all ... 2> LOG
        [status 2]
        $ resil log roll.log --print 99
        error: the log has only 22 snapshots
        [status 2]
        $ resil show costs roll.log
        error: roll.log is a log of passes, and this command reads SIL
               `resil log` lists its snapshots, and prints one with --print N
        [status 2]
        $ resil opt roll.log
        error: roll.log is a log of passes, and this command reads SIL
               `resil log` lists its snapshots, and prints one with --print N
        [status 2]
    "#]]
    .assert_eq(&sandbox.failures(&["log in.sil", "log roll.log --print 99", "show costs roll.log", "opt roll.log"]));
    sandbox.write("quoting.log", MODULES_LOG.replace("unused = 0", "unused = \"\"\""));
    assert_eq!(sandbox.stdout("check --format short quoting.log"), "");
    sandbox.write("damaged.log", MODULES_LOG.replace("  return %1\n", "  return %7\n"));
    expect![[r#"
        damaged.log:46:10: error: `%7` is not defined in this function [undefined-name]
    "#]]
    .assert_eq(&sandbox.run("check --format short damaged.log").stdout);
}

#[cfg(unix)]
fn reduce(sandbox: &Sandbox, flags: &str, script: &str) -> Run {
    Run::of(sandbox.command(&format!("reduce {flags} -- sh -c")).arg(script), b"")
}

#[cfg(unix)]
#[test]
fn reduce_leaves_the_smallest_file_that_passes() {
    let sandbox = sandbox();
    let run = reduce(&sandbox, "in.sil -o out.sil -j 1", "grep -q 'Int64, 1' {}");
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
    expect![[r#"
              10 lines after cutting function bodies
               9 lines after cutting unused items
               7 lines after cutting instructions
               5 lines after cutting items
        reduced 16 to 5 lines of code in out.sil, with 15 tests
        sil @g : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {
        bb0:
          %0 = integer_literal $Builtin.Int64, 1
          unreachable
        }
    "#]]
    .assert_eq(&format!("{}{}", run.stderr, sandbox.read("out.sil")));
}

#[cfg(unix)]
#[test]
fn reduce_refuses_before_it_writes() {
    let sandbox = sandbox();
    sandbox.write("out.sil", "before");
    let input = sandbox.read("in.sil");
    let refusals = [
        reduce(&sandbox, "in.sil -o out.sil", "echo not this; test -z {}"),
        reduce(&sandbox, "in.sil -o out.sil", "true"),
        reduce(&sandbox, "in.sil -o ./in.sil", "true {}"),
        reduce(&sandbox, "in.sil -o out.sil --timeout 1", "sleep 600; true {}"),
        sandbox.run("reduce in.sil -o out.sil -- ./absent {}"),
    ];
    assert!(refusals.iter().all(|run| run.status == 2));
    expect![[r#"
        error: the command must succeed on in.sil itself, and it ended with exit status: 1
               not this
        error: the command needs a {} where the file to test goes
        error: OUT is the input, which would be lost
        error: the command ran out of time on in.sil itself
        error: cannot run `./absent`: No such file or directory (os error 2)
    "#]]
    .assert_eq(&refusals.map(|run| run.stderr).concat());
    assert_eq!((sandbox.read("in.sil"), sandbox.read("out.sil")), (input, "before".to_owned()));
}

#[cfg(unix)]
#[test]
fn swift_is_compiled_first() {
    let sandbox = sandbox();
    sandbox.write_program("swiftc", "#!/bin/sh\necho \"$@\" >> calls\ncat Parade.sil\n");
    let run = |arguments| Run::of(sandbox.command(arguments).env("SWIFTC", sandbox.path("swiftc")), b"");
    expect![[r#"
        @$s4main5twiceyx_xtxlF // twice<A>(_:)
          2 copies

          outside loops:
            Parade.swift:33  (value, value)
               2 copy T
    "#]]
    .assert_eq(&run("show costs Parade.swift twice").stdout);
    assert_eq!(run("graph cfg . march -- -Osize").stdout, sandbox.stdout("graph cfg Parade.sil march"));
    assert_eq!(run("show regions Parade.swift twice").status, 0);
    expect![[r#"
        -emit-sil -O -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main -parse-as-library Parade.swift -swift-version 5
        -emit-sil -O -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main -parse-as-library ./Parade.swift -swift-version 5 -Osize
        -emit-silgen -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main -parse-as-library Parade.swift
    "#]].assert_eq(&sandbox.read("calls"));

    sandbox.write_program("swiftc", "#!/bin/sh\necho 'Parade.swift:2:3: error: no good' >&2\nexit 1\n");
    let failed = run("show costs Parade.swift");
    assert_eq!((failed.status, failed.stdout.as_str()), (1, ""));
    assert!(failed.stderr.contains("the Swift compiler failed, so there is no SIL: no good"), "{}", failed.stderr);
}

/// A package of two targets, whose tools note their calls and answer with a plan and with `Parade.sil`.
#[cfg(unix)]
#[test]
fn a_target_is_compiled_as_for_release_and_kept_while_its_build_is() {
    let sandbox = sandbox();
    let root = sandbox.real_path();
    sandbox.write("Show/Package.swift", "");
    let command = |name: &str| {
        sandbox.write(&format!("Show/Sources/{name}/{name}.swift"), "");
        let command = serde_json::json!({
            "moduleName": name, "moduleOutputPath": format!("{root}/{name}.swiftmodule"), "importPath": "Modules",
            "sources": [format!("{root}/Show/Sources/{name}/{name}.swift")], "objects": [format!("{root}/{name}.o")],
            "otherArguments": ["-DCONFIGURATION"], "inputs": [], "isLibrary": true,
        });
        (format!("C.{name}"), command)
    };
    let commands: serde_json::Value = ["Parade", "Crowd"].map(command).into_iter().collect();
    sandbox.write("plan", serde_json::json!({ "swiftCommands": commands }).to_string());
    let swift = r#"#!/bin/sh
case "$*" in *"--configuration release"*) kind=release;; *) kind=debug;; esac
while [ "$1" != --scratch-path ]; do shift; done
mkdir -p "$2/triple/$kind"
sed "s/CONFIGURATION/$kind/g" ../plan > "$2/triple/$kind/description.json"
echo '"main": ["<Parade>", "<Crowd>"]' > "$2/$kind.yaml"
"#;
    sandbox.write_program("swift", swift);
    sandbox.write_program("swiftc", "#!/bin/sh\necho \"$@\" >> ../calls\ncat ../Parade.sil\n");
    let run = |arguments| Run::of(sandbox.command(arguments).env("SWIFTC", sandbox.path("swiftc")), b"");

    expect![[r#"
        error: name one target with --target, or one of its files: Crowd, Parade
    "#]]
    .assert_eq(&run("show costs Show").stderr);
    let first = run("show costs Show Parade.swift:33").stdout;
    assert!(first.contains("2 copy T"), "{first}");
    assert_eq!(run("show costs --target Parade Show twice").stdout, first);
    sandbox.write("Parade.o", "rebuilt");
    assert_eq!(run("show costs Show/Sources/Parade/Parade.swift twice").stdout, first);
    assert_eq!(run("show regions Show/Sources/Crowd twice").status, 0);
    expect![[r#"
        -emit-sil -wmo -Xllvm -sil-print-debuginfo -module-name Parade -I Modules -parse-as-library -Drelease /Show/Sources/Parade/Parade.swift
        -emit-sil -wmo -Xllvm -sil-print-debuginfo -module-name Parade -I Modules -parse-as-library -Drelease /Show/Sources/Parade/Parade.swift
        -emit-silgen -wmo -Xllvm -sil-print-debuginfo -module-name Crowd -I Modules -parse-as-library -Ddebug /Show/Sources/Crowd/Crowd.swift
    "#]].assert_eq(&sandbox.read("calls").replace(&root, ""));
}

#[cfg(unix)]
#[test]
fn a_manifest_is_not_compiled_with_its_folder() {
    let sandbox = sandbox();
    sandbox.write("Package.swift", "");
    sandbox.write_program("swiftc", "#!/bin/sh\necho \"$@\" >> calls\ncat Parade.sil\n");
    let run = Run::of(sandbox.command("show costs . -- -DLOOSE").env("SWIFTC", sandbox.path("swiftc")), b"");
    assert_eq!(run.status, 0, "{}", run.stderr);
    let calls = sandbox.read("calls");
    assert!(calls.contains("Parade.swift") && !calls.contains("Package.swift"), "{calls}");
}
