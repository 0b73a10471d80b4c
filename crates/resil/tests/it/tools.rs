//! `resil graph`, `resil extract` and `resil diff`.

use expect_test::expect;

use crate::{Run, Sandbox, broken_module, function, module};

#[test]
fn graph_and_extract_leave_their_output_alone_when_they_fail() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.sil", broken_module());
    sandbox.write("declared.sil", "sil @f : $() -> ()\n");
    sandbox.write("out", "before");
    let failures = sandbox.failures(&[
        "graph cfg in.sil h -o out",
        "graph cfg declared.sil f -o out",
        "extract in.sil h -o out",
        "extract broken.sil f -o out",
    ]);
    expect![[r#"
        $ resil graph cfg in.sil h -o out
        error: no function has the symbol `h`, or that in its demangled name
        [status 2]
        $ resil graph cfg declared.sil f -o out
        error: this function has no body in the file: @f
        [status 2]
        $ resil extract in.sil h -o out
        error: no function has the symbol `h`, or that in its demangled name
        [status 2]
        $ resil extract broken.sil f -o out
        error[undefined-name]: `%9` is not defined in this function
          --> broken.sil:10:10
           |
        10 |   return %9
           |          ^^
        [status 1]
    "#]]
    .assert_eq(&failures);
    assert_eq!(sandbox.read("out"), "before");
}

#[test]
fn extract_prints_one_function() {
    assert_eq!(
        Sandbox::new().stdout("extract in.sil f"),
        format!("sil_stage canonical\n\nimport Builtin\n\n{}", function("f", 0))
    );
}

#[cfg(unix)]
#[test]
fn a_picture_is_what_graphviz_makes_of_the_dot() {
    let sandbox = Sandbox::new();
    let draw = || Run::of(sandbox.command("graph calls in.sil -o out.svg").env("PATH", sandbox.path("bin")), b"");
    let missing = draw();
    assert_eq!(missing.status, 2);
    assert!(missing.stderr.contains("install Graphviz"), "{}", missing.stderr);

    std::fs::create_dir(sandbox.path("bin")).unwrap();
    let install = |script: &str| sandbox.write_program("bin/dot", &format!("#!/bin/sh\n{script}\n"));
    install("echo \"$@\"; /bin/cat");
    assert_eq!(draw().status, 0);
    let drawn = format!("-Tsvg\n{}", sandbox.stdout("graph calls in.sil"));
    assert_eq!(sandbox.read("out.svg"), drawn);

    for name in ["out.dot", "out.gv", "out.txt", "png"] {
        sandbox.stdout(&format!("graph calls in.sil -o {name}"));
        assert!(sandbox.read(name).starts_with("digraph"));
    }
    install("printf '\\211%s' \"$@\"");
    for (name, picture) in [("out.png", b"\x89-Tpng"), ("out.PDF", b"\x89-Tpdf")] {
        let mut command = sandbox.command(&format!("graph cfg in.sil -o {name}"));
        assert_eq!(Run::of(command.env("PATH", sandbox.path("bin")), b"").status, 0);
        assert_eq!(std::fs::read(sandbox.path(name)).unwrap(), picture);
    }

    install("echo half; exit 1");
    assert_eq!((draw().status, sandbox.read("out.svg")), (2, drawn));
}

#[test]
fn diff_has_the_exit_statuses_of_diff() {
    let sandbox = Sandbox::new();
    sandbox.write("same.sil", module(1).replace("%2", "%pair"));
    sandbox.write("other.sil", module(2).replace("@f", "@h"));
    sandbox.write("broken.sil", broken_module());
    assert_eq!(sandbox.stdout("diff in.sil same.sil"), "");
    let brief = sandbox.run("diff -q in.sil other.sil");
    assert_eq!((brief.status, brief.stdout.as_str()), (1, "removed @f\nchanged @g\nadded @h\n"));
    assert!(sandbox.run("diff in.sil other.sil").stdout.contains("\n+  %0 = integer_literal $Builtin.Int64, 2\n"));
    for failing in ["diff in.sil broken.sil", "diff missing.sil in.sil"] {
        assert_eq!(sandbox.run(failing).status, 2);
    }
}

#[test]
fn a_c_function_is_labelled_with_its_name() {
    let sandbox = Sandbox::new();
    let text = "sil @f : $@convention(thin) () -> () {
bb0:
  %0 = function_ref @tick : $@convention(c) () -> ()
  %1 = function_ref @_ZN5Clock4tockEv : $@convention(c) () -> ()
  unreachable
}

// Isolation: unspecified
// clang name: tick
sil [clang tick] @tick : $@convention(c) () -> ()

// static Clock.tock()
// clang name: Clock::tock
sil [clang Clock.tock] @_ZN5Clock4tockEv : $@convention(c) () -> ()
";
    sandbox.write("c.sil", text);
    let dot = sandbox.stdout("graph calls c.sil");
    let labels: Vec<&str> = dot.split("label=\"").skip(1).filter_map(|rest| rest.split("\\l").next()).collect();
    assert_eq!(labels, ["@f", "static Clock.tock()", "tick"]);
}

#[test]
fn the_commands_that_read_sil_say_how_to_get_it_from_swift() {
    let sandbox = Sandbox::new();
    sandbox.write("App.swift", "func f() {}\n");
    let shown = sandbox.run("opt App.swift");
    expect![[r#"
        error: App.swift is Swift, and this command reads SIL
               to get its SIL, run: swiftc -emit-silgen App.swift -o App.sil
    "#]]
    .assert_eq(&shown.stderr);
    for command in ["extract App.swift f", "diff in.sil App.swift"] {
        let run = sandbox.run(command);
        assert_eq!((run.status, run.stdout.as_str(), &run.stderr), (2, "", &shown.stderr), "{command}");
    }
    assert_eq!(shown.status, 2);
}
