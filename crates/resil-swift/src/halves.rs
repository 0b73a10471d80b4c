//! The compiler's two halves: from Swift to SIL that is checked but not optimized, and from SIL to a program.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result};

use crate::failure::Failure;
use crate::loose::as_operand;
use crate::readable::readable;
use crate::toolchain::Toolchain;

/// As for a release build, but without the compiler's own optimizations of SIL. Those of LLVM stay.
const BOTH: &str = "-O -Xfrontend -disable-sil-perf-optzns -module-name main";
/// The module is whole, since resil takes a class that nothing in the file inherits from to have no subclass.
const FRONT: &str = "-emit-sil -wmo -Xfrontend -sil-stop-optzns-before-lowering-ownership";

pub struct Halves<'a> {
    pub toolchain: &'a Toolchain,
    /// The user's. Both halves get them.
    pub flags: &'a [OsString],
}

/// How one half ended.
pub struct Run<T> {
    /// Or the compiler's first error.
    pub result: Result<T, String>,
    /// The compiler's own warnings and errors.
    pub said: String,
}

impl<T> Run<T> {
    fn of(output: Output, result: impl FnOnce(Vec<u8>) -> T) -> Run<T> {
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            return Run { result: Ok(result(output.stdout)), said };
        }
        let first_line = said.lines().next().unwrap_or("it ended without a message").to_owned();
        // After a crash, the driver's error says only that there was one.
        let crash = said
            .lines()
            .find_map(|line| Some(&line[line.find("Assertion").or(line.find("SIL verification failed"))?..]));
        let reason = crash.map_or_else(|| Failure::in_text(said.clone(), first_line).reason, str::to_owned);
        Run { result: Err(reason), said }
    }
}

impl Halves<'_> {
    #[tracing::instrument(level = "info", skip_all)]
    pub fn front(&self, files: &[PathBuf]) -> Result<Run<String>> {
        let operands: Vec<OsString> = files.iter().map(|file| as_operand(self.toolchain, file)).collect();
        let mut output = self.swiftc(FRONT, &operands)?;
        // The compiler takes a lone file for a script, even if it has `@main`.
        if String::from_utf8_lossy(&output.stderr).contains("module that contains top-level code") {
            output = self.swiftc(&format!("{FRONT} -parse-as-library"), &operands)?;
        }
        Ok(Run::of(output, |sil| readable(&String::from_utf8_lossy(&sil))))
    }

    /// Writes the SIL and the program into `folder`, and gives the program's path.
    #[tracing::instrument(level = "info", skip_all)]
    pub fn back(&self, sil: &str, folder: &Path) -> Result<Run<PathBuf>> {
        let (source, program) = (folder.join("main.sil"), folder.join("main"));
        fs::write(&source, sil).with_context(|| format!("cannot write {}", source.display()))?;
        // The standard library states lifetimes in its types, which the compiler reads only on request.
        let flags = if sil.contains("@lifetime(") { "-enable-experimental-feature Lifetimes -o" } else { "-o" };
        let output = self.swiftc(flags, &[program.clone().into(), source.into()])?;
        Ok(Run::of(output, |_| program))
    }

    fn swiftc(&self, own_flags: &str, operands: &[OsString]) -> Result<Output> {
        let own = BOTH.split(' ').chain(own_flags.split(' ')).map(OsString::from);
        self.toolchain.swiftc(own.chain(operands.iter().chain(self.flags).cloned()))
    }
}
