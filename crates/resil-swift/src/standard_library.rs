//! The SIL that a toolchain ships for the standard library's inlinable code.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::cache::Cache;
use crate::failure::Failure;
use crate::stamp::{Stamp, fingerprint};
use crate::toolchain::Toolchain;

#[derive(Deserialize)]
struct TargetInfo {
    target: Target,
    paths: Paths,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    module_triple: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paths {
    runtime_library_import_paths: Vec<PathBuf>,
}

/// `progress` is called if the toolchain must print it, which takes some seconds.
#[tracing::instrument(level = "info", skip_all)]
pub fn standard_library(toolchain: &Toolchain, cache: &Cache, progress: impl FnOnce()) -> Result<String> {
    let module = module_file(toolchain)?;
    let (cache, name) = (cache.part("libraries"), format!("{:016x}", fingerprint(&module)));
    if let Some((stamp, sil)) = cache.read::<(Stamp, String)>(&name)
        && stamp.is_current()
    {
        return Ok(sil);
    }
    progress();
    let stamp = Stamp::of(&module);
    let output = toolchain.sil_opt([module.as_os_str(), "-module-name".as_ref(), "Swift".as_ref()])?;
    if !output.status.success() {
        bail!("the toolchain cannot print the SIL of {}: {}", module.display(), Failure::of(&output).reason);
    }
    let entry = (stamp, String::from_utf8(output.stdout).context("the standard library's SIL is not UTF-8")?);
    if let Err(error) = cache.write(&name, &entry) {
        tracing::warn!("{error:#}");
    }
    Ok(entry.1)
}

fn module_file(toolchain: &Toolchain) -> Result<PathBuf> {
    let output = toolchain.swiftc(["-print-target-info"])?;
    let info: TargetInfo =
        serde_json::from_slice(&output.stdout).context("the Swift compiler does not say where its libraries are")?;
    let name = Path::new("Swift.swiftmodule").join(format!("{}.swiftmodule", info.target.module_triple));
    let found =
        info.paths.runtime_library_import_paths.iter().map(|folder| folder.join(&name)).find(|path| path.is_file());
    found.with_context(|| {
        format!(
            "the toolchain has no {} that resil can read; put its SIL in DIR/Swift.sil, and pass `-I DIR`",
            name.display()
        )
    })
}
