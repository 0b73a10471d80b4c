//! Input past a limit, little memory, and readers that go away.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::process::Command;

use expect_test::expect;

use crate::{Run, Sandbox};

/// Runs a shell line, in which `$0` is resil, with 2 GB of address space.
fn capped(sandbox: &Sandbox, line: &str) -> Run {
    let template = sandbox.command("");
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -v 2000000; {line}")).arg(template.get_program());
    let output = shell.current_dir(sandbox.path("")).env("NO_COLOR", "1").env_remove("RESIL_LOG").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn limits_are_named_and_ordinary_files_work_in_two_gigabytes() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("over.sil")).unwrap().set_len((2 << 30) + 1).unwrap();
    File::create(sandbox.path("at.sil")).unwrap().set_len(2 << 30).unwrap();
    sandbox.write("deep.sil", format!("sil @f : ${}", "(".repeat(100_000)));
    let mut report = String::new();
    for arguments in ["over.sil", "- < over.sil", "at.sil", "deep.sil", "-O in.sil"] {
        let run = capped(&sandbox, &format!("\"$0\" -j2 opt {arguments}"));
        report += &format!("{arguments}: {} {:?}\n", run.status, run.stderr.lines().next());
    }
    expect![[r#"
        over.sil: 2 Some("error: cannot read over.sil: it is larger than the limit of 2 GiB")
        - < over.sil: 2 Some("error: cannot read <stdin>: it is larger than the limit of 2 GiB")
        at.sil: 2 Some("error: cannot read at.sil: out of memory")
        deep.sil: 1 Some("error[limit]: this type is nested more than 256 deep, which is the limit")
        -O in.sil: 0 None
    "#]]
    .assert_eq(&report);
}

fn closed_pipe() -> PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_ends_any_command_quietly() {
    let sandbox = Sandbox::new();
    for arguments in ["--help", "check in.sil", "show effects in.sil", "watch in.sil", "completions bash"] {
        let output = sandbox.command(arguments).stdout(closed_pipe()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{arguments}");
    }
}

#[test]
fn a_closed_log_loses_no_result() {
    let sandbox = Sandbox::new();
    let output = sandbox.command("opt in.sil").env("RESIL_LOG", "info").stderr(closed_pipe()).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), sandbox.stdout("opt in.sil"));
}
