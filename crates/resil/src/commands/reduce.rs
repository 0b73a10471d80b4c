//! `resil reduce`: make a file as small as it can be while a command still succeeds on it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use parking_lot::Mutex;
use resil_inspect::reduce::{Judge, reduce, size};
use resil_swift::{Cancelled, Runner};

use crate::outcome::Outcome;
use crate::report::{self, counted};
use crate::{input, open, output, paths, progress};

const PLACEHOLDER: &str = "{}";
/// Without `--timeout`, a test may take this many times as long as the first, or [`LEAST_TIMEOUT`] if that is longer.
const TIMEOUT_FACTOR: u32 = 10;
const LEAST_TIMEOUT: Duration = Duration::from_secs(10);
/// Of what the command said when it refused the input.
const QUOTED_LINES: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil reduce app.sil -o small.sil -- sh -c 'sil-opt -cse {} 2>&1 | grep -q \"verification failed\"'
  resil reduce app.sil -o small.sil -- ./still-crashes.sh {}")]
pub(crate) struct Args {
    /// The SIL to read, or - for standard input
    file: PathBuf,

    /// Keep the smallest file so far in OUT
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Count a test as failed after this long [default: ten times as long as the first, and at least 10]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,

    /// The test: it exits with 0 if the file that {} stands for is still of interest
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

struct Tester<'a> {
    command: &'a [OsString],
    output: &'a Path,
    timeout: Option<Duration>,
    test_count: AtomicUsize,
    spinner: ProgressBar,
    status: Mutex<Status>,
}

struct Status {
    /// The kind of cut that is being tried.
    cut: String,
    /// In lines of code.
    size: usize,
    /// The size when that cut began.
    size_before: usize,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let has_placeholder = args.command.iter().any(|word| word.to_str().is_some_and(|it| it.contains(PLACEHOLDER)));
    ensure!(has_placeholder, "the command needs a {PLACEHOLDER} where the file to test goes");
    ensure!(args.output != Path::new("-"), "OUT is rewritten as the work goes on, so it must be a file");
    ensure!(paths::resolve(&args.file) != paths::resolve(&args.output), "OUT is the input, which would be lost");
    let Some(text) = open::sil_text(&args.file)? else { return Ok(Outcome::InputHasErrors) };
    let text = text.replace("\r\n", "\n");
    let first_size = size(&text);
    let mut tester = Tester {
        command: &args.command,
        output: &args.output,
        timeout: args.timeout.map(|seconds| Duration::from_secs(seconds.into())),
        test_count: AtomicUsize::new(0),
        spinner: progress::spinning("testing the input".to_owned()),
        status: Mutex::new(Status { cut: String::new(), size: first_size, size_before: first_size }),
    };

    let name = input::name(&args.file);
    let started = Instant::now();
    let first = tester.test(&text)?.with_context(|| format!("the command ran out of time on {name} itself"))?;
    if !first.status.success() {
        let said = String::from_utf8_lossy(&[first.stdout, first.stderr].concat()).into_owned();
        let said: String =
            said.lines().take(QUOTED_LINES).map(|line| format!("\n{}", output::printable(line))).collect();
        bail!("the command must succeed on {name} itself, and it ended with {}{said}", first.status);
    }
    if tester.timeout.is_none() {
        tester.timeout = Some(LEAST_TIMEOUT.max(started.elapsed() * TIMEOUT_FACTOR));
    }
    tester.keep(&text)?;

    let best = reduce(text, rayon::current_num_threads(), &tester)?;
    let is_steady = tester.passes(&best)?;
    tester.spinner.finish_and_clear();
    if !is_steady {
        report::warning("the command has now failed on the result, so it does not always give the same answer");
    }
    let tests = counted(tester.test_count.into_inner(), "test");
    let (lines, out) = (counted(size(&best), "line"), args.output.display());
    report::write_stderr(&format!("reduced {first_size} to {lines} of code in {out}, with {tests}\n"));
    Ok(Outcome::Fine)
}

impl Tester<'_> {
    /// `None` if it ran out of time.
    fn test(&self, text: &str) -> Result<Option<Output>> {
        let folder = tempfile::Builder::new().prefix("resil-").tempdir().context("cannot make a temporary folder")?;
        let path = folder.path().join("candidate.sil");
        fs::write(&path, text).context("cannot write a temporary file")?;
        let mut words = self.command.iter().map(|word| with_path(word, &path));
        let program = words.next().expect("a command is required");
        let mut command = Command::new(&program);
        command.args(words);
        self.test_count.fetch_add(1, Ordering::Relaxed);
        self.show_progress();

        let runner = Runner::default();
        // A second thread ends the command, unless `done` is dropped in time.
        let (done, wait) = mpsc::channel::<()>();
        let result = std::thread::scope(|scope| {
            let runner = &runner;
            scope.spawn(move || {
                if wait.recv_timeout(self.timeout.unwrap_or(Duration::MAX)) == Err(RecvTimeoutError::Timeout) {
                    runner.cancel();
                }
            });
            let result = runner.output(&mut command);
            drop(done);
            result
        });
        match result {
            Ok(output) => output.map(Some).with_context(|| format!("cannot run `{}`", program.display())),
            Err(Cancelled) => Ok(None),
        }
    }

    fn show_progress(&self) {
        let (status, tests) = (self.status.lock(), counted(self.test_count.load(Ordering::Relaxed), "test"));
        if !status.cut.is_empty() {
            self.spinner.set_message(format!("{} after {tests}; cutting {}", counted(status.size, "line"), status.cut));
        }
    }
}

impl Judge for Tester<'_> {
    fn passes(&self, candidate: &str) -> Result<bool> {
        Ok(self.test(candidate)?.is_some_and(|output| output.status.success()))
    }

    fn keep(&self, best: &str) -> Result<()> {
        self.status.lock().size = size(best);
        output::write(self.output, [best])
    }

    fn begin(&self, cut: &str) {
        let mut status = self.status.lock();
        if status.size < status.size_before {
            let line = format!("{:>8} lines after cutting {}\n", status.size, status.cut);
            self.spinner.suspend(|| report::write_stderr(&line));
        }
        (status.cut, status.size_before) = (cut.to_owned(), status.size);
    }
}

fn with_path(word: &OsStr, path: &Path) -> OsString {
    let Some(word) = word.to_str() else { return word.to_owned() };
    word.split(PLACEHOLDER).map(OsStr::new).collect::<Vec<_>>().join(path.as_os_str())
}
