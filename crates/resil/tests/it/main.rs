//! Tests that run the real binary in a folder of their own.

mod build;
mod check;
mod examples;
mod explain;
mod fix;
mod formats;
mod help;
mod imported_types;
mod inspect;
mod isolation;
#[cfg(target_os = "linux")]
mod limits;
mod lsp;
mod opt;
mod packages;
mod show;
mod tools;
mod watch;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// A function with one instruction for CSE to remove.
fn function(name: &str, literal: u32) -> String {
    format!(
        "sil @{name} : $@convention(thin) () -> (Builtin.Int64, Builtin.Int64) {{
bb0:
  %0 = integer_literal $Builtin.Int64, {literal}
  %1 = integer_literal $Builtin.Int64, {literal}
  %2 = tuple (%0, %1)
  return %2
}}
"
    )
}

/// A file of `@g`, which holds `literal`, and `@f`.
fn module(literal: u32) -> String {
    format!("sil_stage canonical\n\nimport Builtin\n\n{}\n{}", function("g", literal), function("f", 0))
}

fn broken_module() -> String {
    module(1).replacen("return %2", "return %9", 1)
}

/// The module `Sizes`, whose one field has a builtin type of this name.
fn library(field_type: &str) -> String {
    format!("@frozen public struct Size {{ public var bytes: Builtin.{field_type} }}\n")
}

/// A file whose `@reader` is valid if that field is an `Int64`.
fn importer() -> String {
    let reader = "sil @reader : $@convention(thin) (Size) -> Builtin.Int64 {
bb0(%0 : $Size):
  %1 = struct_extract %0, #Size.bytes
  return %1
}
";
    format!("import Sizes\n{reader}{}", function("bystander", 0))
}

struct Sandbox {
    folder: tempfile::TempDir,
    program: PathBuf,
}

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    /// A folder with a valid `in.sil`.
    fn new() -> Sandbox {
        Sandbox::running(env!("CARGO_BIN_EXE_resil").into())
    }

    fn running(program: PathBuf) -> Sandbox {
        let sandbox = Sandbox { folder: tempfile::tempdir().unwrap(), program };
        sandbox.write("in.sil", module(1));
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[cfg(unix)]
    fn write_program(&self, name: &str, script: &str) {
        // Another test's child could inherit a file that this process has open for writing, and then it cannot be run.
        self.write("script", script);
        let mut install = Command::new("install");
        assert!(install.args(["-m", "755"]).arg(self.path("script")).arg(self.path(name)).status().unwrap().success());
    }

    fn real_path(&self) -> String {
        self.folder.path().canonicalize().unwrap().display().to_string()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments.split_whitespace()).current_dir(self.folder.path());
        command.env("RESIL_CACHE", self.path(".cache")).env_remove("GITHUB_WORKSPACE");
        command.env("NO_COLOR", "1").env_remove("RESIL_LOG").env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments), b"")
    }

    /// The standard output of a run that must succeed in silence.
    #[track_caller]
    fn stdout(&self, arguments: &str) -> String {
        let run = self.run(arguments);
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "resil {arguments}");
        run.stdout
    }

    /// The status and standard error of runs that must print no result.
    #[track_caller]
    fn failures(&self, command_lines: &[&str]) -> String {
        let failure = |arguments: &&str| {
            let run = self.run(arguments);
            assert_eq!(run.stdout, "", "resil {arguments}");
            format!("$ resil {arguments}\n{}\n[status {}]\n", run.stderr.trim_end(), run.status)
        };
        command_lines.iter().map(failure).collect()
    }
}

impl Run {
    fn of(command: &mut Command, stdin: &[u8]) -> Run {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
