//! Turns file system events into finished saves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// Files that are saved together make one revision if they finish within this time.
const TOGETHER: Duration = Duration::from_millis(3);
/// How long to wait when more may follow: some editors remove a file before they write it anew.
const QUIET: Duration = Duration::from_millis(100);
/// Only inotify tells when a writer closes its file.
const SEES_CLOSE: bool = cfg!(target_os = "linux");

#[derive(Clone, Copy, PartialEq)]
enum Save {
    /// Open for writing. That can last long: `swiftc > app.sil` empties the file before it compiles.
    Open,
    DoneAt(Instant),
}

pub(crate) struct Saves {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    folders: BTreeSet<PathBuf>,
    /// Watched folders that were removed or replaced, which ends a watch.
    lost: BTreeSet<PathBuf>,
    pending: BTreeMap<PathBuf, Save>,
}

impl Saves {
    pub(crate) fn new() -> Result<Saves> {
        let (sender, events) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let watcher = RecommendedWatcher::new(sender, config).context("cannot watch files")?;
        Ok(Saves { watcher, events, folders: BTreeSet::new(), lost: BTreeSet::new(), pending: BTreeMap::new() })
    }

    /// Watches `folders` and no others, and says whether any watch is new.
    pub(crate) fn watch_only(&mut self, folders: BTreeSet<PathBuf>) -> Result<bool> {
        for folder in self.folders.extract_if(.., |folder| !folders.contains(folder) || self.lost.contains(folder)) {
            // This fails if the watch has ended with its folder.
            let _ = self.watcher.unwatch(&folder);
        }
        self.lost.clear();

        let before = self.folders.len();
        for folder in &folders - &self.folders {
            match self.watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => {}
                Err(error) if folder.read_dir().is_ok() => {
                    return Err(error).with_context(|| format!("cannot watch {}", folder.display()));
                }
                Err(error) => tracing::warn!(%error, "cannot watch a folder that is gone or unreadable"),
            }
            self.folders.insert(folder);
        }
        Ok(self.folders.len() > before)
    }

    /// Waits until saves of paths that `matter` are done, and returns those paths. A folder stands for all under it.
    pub(crate) fn wait(&mut self, matter: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        loop {
            self.catch_up(&matter);
            let now = Instant::now();
            let timeout = match self.pending.values().filter_map(|save| save.done_at()).min() {
                Some(first) if first <= now => {
                    let is_done = |save: Save| save.done_at().is_some_and(|at| at <= now + TOGETHER);
                    return Ok(self.pending.extract_if(.., |_, save| is_done(*save)).map(|(path, _)| path).collect());
                }
                Some(first) => first - now,
                None => Duration::MAX,
            };
            match self.events.recv_timeout(timeout) {
                Ok(event) => self.record(event, &matter),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("the file watcher stopped"),
            }
        }
    }

    /// Whether a save of one of `paths` has begun that [`Saves::wait`] is yet to return.
    pub(crate) fn is_under_way(&mut self, paths: &[PathBuf], matter: impl Fn(&Path) -> bool) -> bool {
        self.catch_up(&matter);
        paths.iter().any(|path| self.pending.contains_key(path))
    }

    fn catch_up(&mut self, matter: &dyn Fn(&Path) -> bool) {
        while let Ok(event) = self.events.try_recv() {
            self.record(event, matter);
        }
    }

    fn record(&mut self, event: notify::Result<Event>, matter: &dyn Fn(&Path) -> bool) {
        tracing::trace!(?event);
        let after = |delay| Save::DoneAt(Instant::now() + delay);
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // Events were lost, so anything may have changed.
            self.lost.clone_from(&self.folders);
            self.pending = self.folders.iter().map(|folder| (folder.clone(), after(QUIET))).collect();
            return;
        };
        for path in event.paths.into_iter().filter(|path| matter(path)) {
            let save = match event.kind {
                EventKind::Access(AccessKind::Close(AccessMode::Write))
                | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => after(TOGETHER),
                // Each half of a rename has an event of its own.
                EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => continue,
                EventKind::Modify(ModifyKind::Metadata(_)) if self.pending.contains_key(&path) => continue,
                EventKind::Modify(ModifyKind::Data(_)) if SEES_CLOSE && !path.is_dir() => Save::Open,
                // A new link is complete as it is, and nobody will close it.
                EventKind::Create(_) if SEES_CLOSE && is_empty_file(&path) => Save::Open,
                _ => after(QUIET),
            };
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                self.lost.extend(self.folders.iter().filter(|folder| folder.starts_with(&path)).cloned());
                self.pending.retain(|open, _| !open.starts_with(&path));
            }
            self.pending.insert(path, save);
        }
    }
}

impl Save {
    fn done_at(self) -> Option<Instant> {
        match self {
            Save::Open => None,
            Save::DoneAt(instant) => Some(instant),
        }
    }
}

fn is_empty_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0)
}
