//! The programs of a Swift toolchain.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail};

use crate::failure::Failure;
use crate::runner::Runner;

#[derive(Clone)]
pub struct Toolchain {
    swiftc: PathBuf,
    /// Where its programs run, if not in the working directory.
    folder: Option<PathBuf>,
    runner: Runner,
}

impl Toolchain {
    pub fn new(swiftc: PathBuf, runner: Runner) -> Toolchain {
        Toolchain { swiftc, folder: None, runner }
    }

    /// That of `$SWIFTC`, or else of the `swiftc` on `PATH`.
    pub fn from_environment(runner: Runner) -> Toolchain {
        let swiftc = std::env::var_os("SWIFTC").filter(|it| !it.is_empty()).unwrap_or_else(|| "swiftc".into());
        Toolchain::new(swiftc.into(), runner)
    }

    pub(crate) fn in_folder(&self, folder: &Path) -> Toolchain {
        Toolchain { folder: Some(folder.to_owned()), ..self.clone() }
    }

    pub(crate) fn name(&self) -> &Path {
        &self.swiftc
    }

    pub(crate) fn runner(&self) -> &Runner {
        &self.runner
    }

    /// What a path in a flag, or in a program's output, refers to.
    pub(crate) fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.folder.clone().unwrap_or_default().join(path);
        std::path::absolute(&path).unwrap_or(path)
    }

    pub(crate) fn swiftc(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output> {
        self.run(&self.swiftc, arguments)
    }

    /// The `swift` that stands beside the compiler.
    pub(crate) fn swift(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output> {
        let name = self.swiftc.file_name().and_then(OsStr::to_str).filter(|name| name.contains("swiftc"));
        let name = name.map_or("swift".to_owned(), |name| name.replacen("swiftc", "swift", 1));
        self.run(&self.swiftc.with_file_name(name), arguments)
    }

    /// The frontend is `sil-opt` when it is started under that name. Toolchains ship no program so called.
    pub(crate) fn sil_opt(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output> {
        let frontend = self.frontend_command(&[])?.ok().and_then(|command| command.into_iter().next());
        let frontend = frontend.context("the Swift compiler does not say where its frontend is")?;
        let mut command = Command::new(&frontend);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, "sil-opt");
        self.runner.output(command.args(arguments))?.with_context(|| format!("cannot run {frontend}"))
    }

    fn run(&self, program: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Output> {
        let is_bare = program.components().count() == 1;
        let mut command = Command::new(if is_bare { program.to_owned() } else { std::path::absolute(program)? });
        command.args(arguments);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        match self.runner.output(&mut command)? {
            Err(error) if error.kind() == io::ErrorKind::NotFound => bail!(
                "checking Swift files needs the Swift compiler, and `{}` was not found: \
                 install Swift 6 or later, or set SWIFTC to the path of its swiftc",
                program.display()
            ),
            result => result.with_context(|| format!("cannot run the Swift compiler `{}`", program.display())),
        }
    }

    /// What the driver would pass to the frontend for these flags, apart from the action, inputs and output. It adds
    /// the target, the SDK and the toolchain's macros. The first word is the frontend's path.
    pub(crate) fn frontend_command(&self, flags: &[OsString]) -> Result<Result<Vec<String>, Failure>> {
        const INPUT: &str = "-";
        let action = ["-emit-silgen", "-wmo", "-driver-print-jobs", INPUT].map(OsString::from);
        let output = self.swiftc(action.iter().chain(flags))?;
        let jobs = String::from_utf8_lossy(&output.stdout);
        let job = jobs.lines().filter_map(shlex::split).find(|job| job.iter().any(|word| word == "-emit-silgen"));
        let Some(job) = job else { return Ok(Err(Failure::of(&output))) };
        let mut command = Vec::new();
        let mut words = job.into_iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "-frontend" | "-emit-silgen" | INPUT => {}
                "-o" => _ = words.next(),
                "-Xcc" | "-Xllvm" => command.extend([word].into_iter().chain(words.next())),
                _ => command.push(word),
            }
        }
        Ok(Ok(command))
    }
}
