//! Runs other programs so that they can be cancelled, and never outlive resil.

use std::fmt;
use std::io;
use std::process::{ChildStdin, Command, Output, Stdio};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// The error of work that [`Runner::cancel`] has ended.
#[derive(Debug)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

/// Clones share their programs.
#[derive(Clone, Default)]
pub struct Runner(Arc<Mutex<Running>>);

#[derive(Default)]
struct Running {
    is_cancelled: bool,
    /// The standard input of each program's guard, by the guard's process id.
    leashes: FxHashMap<u32, Option<ChildStdin>>,
}

impl Runner {
    /// Ends the running programs with all that they have started, and refuses new ones until [`Runner::resume`].
    pub fn cancel(&self) {
        let mut running = self.0.lock();
        running.is_cancelled = true;
        running.leashes.clear();
    }

    pub fn resume(&self) {
        self.0.lock().is_cancelled = false;
    }

    pub(crate) fn check(&self) -> Result<(), Cancelled> {
        if self.0.lock().is_cancelled { Err(Cancelled) } else { Ok(()) }
    }

    pub fn output(&self, command: &mut Command) -> Result<io::Result<Output>, Cancelled> {
        tracing::debug!(?command);
        self.check()?;
        let output = self.guarded(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        self.check()?;
        Ok(output)
    }

    /// The program shares a process group with a shell, which ends the group when its input closes. That happens
    /// however resil ends, even by a signal that no handler could catch.
    #[cfg(unix)]
    fn guarded(&self, command: &mut Command) -> io::Result<Output> {
        use std::os::unix::process::CommandExt;

        // SwiftPM passes an interrupt on to the compilers, which it keeps in groups of their own.
        const GUARD: &str = "trap '' INT; read _; kill -s INT 0; sleep 0.2; kill -s KILL 0";
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut guard = shell.process_group(0).spawn()?;
        let child = command.process_group(guard.id().cast_signed()).spawn();
        {
            let mut running = self.0.lock();
            let leash = guard.stdin.take();
            if !running.is_cancelled {
                running.leashes.insert(guard.id(), leash);
            }
        }
        let output = child.and_then(|child| child.wait_with_output());
        let leash = self.0.lock().leashes.remove(&guard.id());
        if leash.is_some() {
            guard.kill()?;
        }
        std::thread::spawn(move || guard.wait());
        output
    }

    #[cfg(not(unix))]
    fn guarded(&self, command: &mut Command) -> io::Result<Output> {
        command.output()
    }
}
