//! Compiles Swift files that are in no package, as one module.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::Result;
use resil_ide::{Checks, Diagnostic, FileId, Host, Note};

use crate::checking::Checking;
use crate::failure::Failure;
use crate::implied;
use crate::judgement::Judgement;
use crate::toolchain::Toolchain;

/// The user's flags come after these, and the compiler takes the last of each.
const FLAGS: &str = "-wmo -Xllvm -sil-print-debuginfo -swift-version 6 -module-name main";

const RAW_SIL: &[&str] = &["-emit-silgen"];
/// The compiler looks for races on its way to this.
const CHECKED_SIL: &[&str] = &["-emit-sil"];
const OPTIMIZED_SIL: &[&str] = &["-emit-sil", "-O"];

/// Parts of the errors that only a script's top-level code causes in a library.
const ONLY_IN_SCRIPTS: [&str; 3] = ["not allowed at the top level", "global variable initializer", "hashbang"];

pub struct Compiled {
    /// The raw SIL, or why there is none.
    pub sil: Result<String, Box<Diagnostic>>,
    /// The compiler's own warnings and errors.
    pub said: String,
}

#[tracing::instrument(level = "info", skip_all)]
pub fn compile_module(toolchain: &Toolchain, files: &[PathBuf], flags: &[OsString]) -> Result<Compiled> {
    let output = run_as_it_fits(toolchain, RAW_SIL, files, flags)?;
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    let first_file = files.first().map(|file| file.display().to_string()).unwrap_or_default();
    let failed = |failure: Failure| Box::new(failure.diagnostic("nothing was checked", &first_file));
    if has_sil(&output) {
        let sil = String::from_utf8(output.stdout)
            .map(|sil| implied::complete(sil, flags.iter().filter_map(|it| it.to_str())));
        return Ok(Compiled { sil: sil.map_err(|_| failed(Failure::not_utf8())), said });
    }
    let failure = Failure::of(&output);
    let is_in_source = failure.position.is_some();
    let mut diagnostic = failed(failure);
    if is_in_source && !flags.iter().any(|flag| flag == "-swift-version" || flag == "-language-mode") {
        let older = ["-swift-version", "5", "-strict-concurrency=complete"];
        let flags: Vec<OsString> = flags.iter().cloned().chain(older.map(OsString::from)).collect();
        if has_sil(&run_as_it_fits(toolchain, RAW_SIL, files, &flags)?) {
            let message = format!("this compiles in Swift 5 mode; to check it so, add `-- {}`", older.join(" "));
            diagnostic.notes.push(Note { message, location: diagnostic.location.clone() });
        }
    }
    Ok(Compiled { sil: Err(diagnostic), said })
}

/// What `-O` makes of the files. Races are beside the point, so they are no errors unless the flags say so.
pub fn optimize_module(toolchain: &Toolchain, files: &[PathBuf], flags: &[OsString]) -> Result<Compiled> {
    let flags: Vec<OsString> = ["-swift-version", "5"].map(OsString::from).into_iter().chain(flags.to_vec()).collect();
    let first_file = files.first().map(|file| file.display().to_string()).unwrap_or_default();
    Ok(Compiled::of(run_as_it_fits(toolchain, OPTIMIZED_SIL, files, &flags)?, &first_file))
}

impl Compiled {
    /// An error without a position is put at the top of `file`.
    pub(crate) fn of(output: Output, file: &str) -> Compiled {
        if !has_sil(&output) {
            return Compiled::failed(Failure::of(&output), file);
        }
        match String::from_utf8(output.stdout) {
            Ok(sil) => Compiled { sil: Ok(sil), said: String::new() },
            Err(_) => Compiled::failed(Failure::not_utf8(), file),
        }
    }

    pub(crate) fn failed(failure: Failure, file: &str) -> Compiled {
        Compiled { sil: Err(Box::new(failure.diagnostic("there is no SIL", file))), said: failure.said }
    }
}

/// The races in the SIL that [`compile_module`] gave for these flags.
pub fn check_module(host: &mut Host, file: FileId, checks: &Checks, flags: &[OsString]) -> Vec<Diagnostic> {
    let words = FLAGS.split(' ').chain(flags.iter().filter_map(|flag| flag.to_str()));
    Checking::of(&words.map(str::to_owned).collect::<Vec<_>>()).check(host, file, checks)
}

pub fn judge_module(toolchain: &Toolchain, files: &[PathBuf], flags: &[OsString]) -> Result<Judgement> {
    Ok(Judgement::of(&run_as_it_fits(toolchain, CHECKED_SIL, files, flags)?, files))
}

fn has_sil(output: &Output) -> bool {
    output.status.success() && !output.stdout.is_empty()
}

/// Only the compiler can tell whether a lone file is a script.
fn run_as_it_fits(toolchain: &Toolchain, action: &[&str], files: &[PathBuf], flags: &[OsString]) -> Result<Output> {
    let run = |is_library: bool| {
        let own = action
            .iter()
            .copied()
            .chain(FLAGS.split(' '))
            .chain(is_library.then_some("-parse-as-library"))
            .map(OsString::from);
        let operands = files.iter().map(|file| as_operand(toolchain, file));
        toolchain.swiftc(own.chain(operands).chain(flags.iter().cloned()))
    };
    if files.iter().any(|file| file.ends_with("main.swift")) {
        return run(false);
    }
    let as_library = run(true)?;
    if as_library.status.success() || files.len() > 1 {
        return Ok(as_library);
    }
    let as_script = run(false)?;
    let said = String::from_utf8_lossy(&as_library.stderr);
    let is_script = as_script.status.success() || ONLY_IN_SCRIPTS.iter().any(|part| said.contains(part));
    Ok(if is_script { as_script } else { as_library })
}

/// The compiler would take `-x.swift` for a flag, and `@x.swift` for a list of flags. Its driver drops a leading `./`.
pub(crate) fn as_operand(toolchain: &Toolchain, file: &Path) -> OsString {
    let name = file.strip_prefix(".").unwrap_or(file);
    let is_ambiguous = matches!(name.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_ambiguous { toolchain.absolute(file).into() } else { file.into() }
}
