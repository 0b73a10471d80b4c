//! Follows the imported modules on disk, which the editor says nothing about.

use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};

use super::server::Server;
use crate::import_watch::ImportWatch;
use crate::imports::ImportFlags;
use crate::saves::Saves;

/// The folders are being watched when this returns, so no change can slip in after a module is read.
pub(super) fn follow(server: &Arc<Server>, imports: &ImportFlags) {
    if imports.import_folders.is_empty() {
        return;
    }
    if let Err(error) = start(server.clone(), ImportWatch::new(imports)) {
        report(server, &error);
    }
}

fn start(server: Arc<Server>, mut imports: ImportWatch) -> Result<()> {
    let mut saves = Saves::new()?;
    while saves.watch_only(imports.scan())? {}
    let work = move || {
        loop {
            if let Err(error) = reload_next(&server, &mut saves, &mut imports) {
                return report(&server, &error);
            }
        }
    };
    thread::Builder::new().spawn(work).context("cannot start a thread")?;
    Ok(())
}

fn reload_next(server: &Server, saves: &mut Saves, imports: &mut ImportWatch) -> Result<()> {
    let saved = saves.wait(|path| imports.is_affected_by(path))?;
    while saves.watch_only(imports.scan())? {}
    server.documents.lock().reload_imports(imports, &saved);
    server.changed.notify_one();
    Ok(())
}

fn report(server: &Server, error: &anyhow::Error) {
    server.client.show_error(format!("resil will not notice changes to imported modules: {error:#}"));
}
