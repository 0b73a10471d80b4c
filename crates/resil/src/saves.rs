//! Turns file system events into finished saves.

mod roots;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::paths;

/// Files that are saved together make one revision if they finish within this time.
const TOGETHER: Duration = Duration::from_millis(3);
/// How long to wait when more may follow: some editors remove a file before they write it anew.
const QUIET: Duration = Duration::from_millis(100);
/// Only inotify tells when a writer closes its file.
const SEES_CLOSE: bool = cfg!(target_os = "linux");
/// inotify needs a watch for each folder anyway, and a recursive one would enter `.git` and `.build`. Other systems
/// watch a tree for the price of a folder, but take few.
const WATCHES_TREES: bool = !cfg!(target_os = "linux");

enum Message {
    Event(notify::Result<Event>),
    WorkDone,
}

#[derive(Clone, Copy, PartialEq)]
enum Save {
    /// Open for writing. That can last long: `swiftc > app.sil` empties the file before it compiles.
    Open,
    DoneAt(Instant),
}

pub(crate) struct Saves {
    watcher: RecommendedWatcher,
    watches_trees: bool,
    sender: Sender<Message>,
    events: Receiver<Message>,
    folders: BTreeSet<PathBuf>,
    /// Watched folders that were removed or replaced, which ends a watch.
    lost: BTreeSet<PathBuf>,
    pending: BTreeMap<PathBuf, Save>,
    /// No pending save is done before this.
    earliest: Option<Instant>,
}

impl Saves {
    pub(crate) fn new() -> Result<Saves> {
        Saves::watching(WATCHES_TREES)
    }

    fn watching(watches_trees: bool) -> Result<Saves> {
        let (sender, events) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let from_watcher = sender.clone();
        let handler = move |event| _ = from_watcher.send(Message::Event(event));
        let watcher = RecommendedWatcher::new(handler, config).context("cannot watch files")?;
        let (folders, lost, pending) = Default::default();
        Ok(Saves { watcher, watches_trees, sender, events, folders, lost, pending, earliest: None })
    }

    /// Watches `folders` and no others, and says whether any watch is new.
    pub(crate) fn watch_only(&mut self, folders: BTreeSet<PathBuf>) -> Result<bool> {
        let (folders, mode) = if self.watches_trees {
            (roots::covering(folders), RecursiveMode::Recursive)
        } else {
            (folders, RecursiveMode::NonRecursive)
        };
        for folder in self.folders.extract_if(.., |folder| !folders.contains(folder) || self.lost.contains(folder)) {
            // This fails if the watch has ended with its folder.
            let _ = self.watcher.unwatch(&folder);
        }
        self.lost.clear();

        let before = self.folders.len();
        for folder in &folders - &self.folders {
            match self.watcher.watch(&folder, mode) {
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
            // Looking through all that is pending after each event would be quadratic.
            let timeout = match self.earliest {
                Some(first) if first <= now => match self.take_done(now) {
                    done if done.is_empty() => continue,
                    done => return Ok(done),
                },
                Some(first) => first - now,
                None => Duration::MAX,
            };
            match self.events.recv_timeout(timeout) {
                Ok(Message::Event(event)) => self.record(event, &matter),
                Ok(Message::WorkDone) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("the file watcher stopped"),
            }
        }
    }

    fn take_done(&mut self, now: Instant) -> Vec<PathBuf> {
        let is_done_by = |save: &Save, limit: Instant| save.done_at().is_some_and(|at| at <= limit);
        let mut done = Vec::new();
        if self.pending.values().any(|save| is_done_by(save, now)) {
            done.extend(self.pending.extract_if(.., |_, save| is_done_by(save, now + TOGETHER)).map(|(path, _)| path));
        }
        self.earliest = self.pending.values().filter_map(|save| save.done_at()).min();
        done
    }

    fn set_pending(&mut self, path: PathBuf, save: Save) {
        self.earliest = self.earliest.into_iter().chain(save.done_at()).min();
        self.pending.insert(path, save);
    }

    /// Does `work` on another thread. If meanwhile a save begins that `outdates` it, `cancel` must make it end soon.
    pub(crate) fn during<T: Send>(
        &mut self,
        work: impl FnOnce() -> T + Send,
        matter: impl Fn(&Path) -> bool,
        outdates: impl Fn(&Path) -> bool,
        cancel: impl Fn(),
    ) -> T {
        /// Tells of the work's end, even by a panic.
        struct Done(Sender<Message>);
        impl Drop for Done {
            fn drop(&mut self) {
                let _ = self.0.send(Message::WorkDone);
            }
        }

        let done = Done(self.sender.clone());
        if self.pending.keys().any(|path| outdates(path)) {
            cancel();
        }
        std::thread::scope(|scope| {
            let worker = scope.spawn(|| {
                let _done = done;
                work()
            });
            while let Ok(Message::Event(event)) = self.events.recv() {
                let paths = event.as_ref().map(|event| event.paths.clone()).unwrap_or_default();
                self.record(event, &matter);
                if paths.iter().any(|path| self.pending.contains_key(path) && outdates(path)) {
                    cancel();
                }
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Whether a save of one of `paths` has begun that [`Saves::wait`] is yet to return.
    pub(crate) fn is_under_way(&mut self, paths: &[PathBuf], matter: impl Fn(&Path) -> bool) -> bool {
        self.catch_up(&matter);
        paths.iter().any(|path| self.pending.contains_key(path))
    }

    fn catch_up(&mut self, matter: &dyn Fn(&Path) -> bool) {
        while let Ok(Message::Event(event)) = self.events.try_recv() {
            self.record(event, matter);
        }
    }

    fn record(&mut self, event: notify::Result<Event>, matter: &dyn Fn(&Path) -> bool) {
        tracing::trace!(?event);
        let after = |delay| Save::DoneAt(Instant::now() + delay);
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // Events were lost, so anything may have changed.
            self.lost.clone_from(&self.folders);
            self.pending.clear();
            for folder in self.folders.clone() {
                self.set_pending(folder, after(QUIET));
            }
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
                self.lost.extend(paths::at_or_under(&self.folders, &path).cloned());
                let under = self.pending.range(path.clone()..).map(|(open, _)| open);
                for open in under.take_while(|open| open.starts_with(&path)).cloned().collect::<Vec<_>>() {
                    self.pending.remove(&open);
                }
            }
            self.set_pending(path, save);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_watch_of_a_tree_sees_a_save_in_any_of_its_folders() {
        let temporary = tempfile::tempdir().unwrap();
        let top = temporary.path().canonicalize().unwrap();
        let folders: BTreeSet<PathBuf> = (0..40).map(|index| top.join(format!("{index}/deep"))).collect();
        folders.iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        let mut saves = Saves::watching(true).unwrap();
        saves.watch_only(folders).unwrap();
        assert_eq!(saves.folders, BTreeSet::from([top.clone()]));

        std::fs::write(top.join("39/deep/a.sil"), "text").unwrap();
        assert_eq!(saves.wait(paths::is_sil).unwrap(), [top.join("39/deep/a.sil")]);
    }
}
