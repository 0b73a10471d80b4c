//! Swift source: having the compiler turn it into raw SIL, and finding the files that `loc`s name.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};
use resil_ide::{Diagnostic, Location, Severity};

use crate::{input, report};

/// What diagnostics call the SIL that the compiler printed.
pub(crate) const SIL_NAME: &str = "<swiftc>";

/// The user's flags come after these, and the compiler takes the last of each.
const FLAGS: &str = "-emit-silgen -wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main";

#[derive(clap::Args)]
pub(crate) struct Compiler {
    /// Flags for $SWIFTC (default swiftc), which compiles all Swift files as one module
    #[arg(last = true, value_name = "SWIFTC_FLAG")]
    swiftc_flags: Vec<OsString>,
}

impl Compiler {
    /// The raw SIL of the files, or why there is none. What the compiler says goes to standard error.
    #[tracing::instrument(level = "info", skip_all)]
    pub(crate) fn compile(&self, files: &[&PathBuf]) -> Result<Result<String, Box<Diagnostic>>> {
        let has_main = files.iter().any(|file| file.ends_with("main.swift"));
        let mut output = self.run(files, !has_main)?;
        // Only the compiler can tell that a lone file is a script.
        let is_script = String::from_utf8_lossy(&output.stderr).contains("not allowed at the top level");
        if is_script && files.len() == 1 && !output.status.success() {
            output = self.run(files, false)?;
        }
        let said = String::from_utf8_lossy(&output.stderr);
        report::write_stderr(&said);
        if output.status.success() && !output.stdout.is_empty() {
            return Ok(Ok(String::from_utf8(output.stdout).context("the Swift compiler's output is not UTF-8")?));
        }
        let first_error = said.lines().find_map(compiler_error);
        let (file, line, column, reason) = first_error.unwrap_or_else(|| {
            (input::name(files[0]), 1, 1, format!("it printed no SIL, and ended with {}", output.status))
        });
        Ok(Err(Box::new(Diagnostic {
            severity: Severity::Error,
            code: "swiftc-failed",
            message: format!("the Swift compiler failed, so nothing was checked: {reason}"),
            function: None,
            location: Location { file, range: 0..0, line, column, line_text: String::new(), source: None },
            notes: Vec::new(),
            is_about_swift: false,
        })))
    }

    fn run(&self, files: &[&PathBuf], is_library: bool) -> Result<Output> {
        let program = std::env::var_os("SWIFTC").filter(|it| !it.is_empty()).unwrap_or_else(|| "swiftc".into());
        let mut command = Command::new(&program);
        command.args(FLAGS.split(' ')).args(is_library.then_some("-parse-as-library"));
        command.args(files.iter().map(|file| as_operand(file))).args(&self.swiftc_flags).stdin(Stdio::null());
        match command.output() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => bail!(
                "checking Swift files needs the Swift compiler, and `{}` was not found: \
                 install Swift 6 or later, or set SWIFTC to the path of its swiftc",
                program.display()
            ),
            result => result.with_context(|| format!("cannot run the Swift compiler `{}`", program.display())),
        }
    }
}

/// The compiler would take `-x.swift` for a flag, and `@x.swift` for a list of flags.
fn as_operand(file: &Path) -> PathBuf {
    let is_ambiguous = matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    Path::new(if is_ambiguous { "." } else { "" }).join(file)
}

/// The parts of `file:line:column: error: message`.
fn compiler_error(line: &str) -> Option<(String, u32, u32, String)> {
    let (place, message) = line.split_once(": error: ")?;
    let (place, column) = place.rsplit_once(':')?;
    let (file, line) = place.rsplit_once(':')?;
    Some((file.to_owned(), line.parse().ok()?, column.parse().ok()?, message.to_owned()))
}

/// The text of the file that a `loc` names. A relative one is looked for beside `sil_file`, then in the working directory.
pub(crate) fn read_source(sil_file: &str, file: &str) -> Option<String> {
    input::read(&find_source(sil_file, file)?).ok()
}

pub(crate) fn find_source(sil_file: &str, file: &str) -> Option<PathBuf> {
    let beside = Path::new(sil_file).parent().unwrap_or(Path::new("")).join(file);
    [beside, Path::new(".").join(file)].into_iter().find(|path| path != "-" && path.is_file())
}
