//! The declarations of any module that the compiler can import, binary or C, as the toolchain prints them.

mod probe;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use self::probe::{Verdict, verdicts};
use crate::cache::Cache;
use crate::stamp::{Stamp, fingerprint};
use crate::toolchain::Toolchain;

/// resil has the types of these built in.
const BUILT_IN: [&str; 4] = ["Builtin", "Swift", "SwiftShims", "_Concurrency"];

/// Says that the text leaves private fields out, and so shows the layout of no type.
const LISTING: &str = "// swift-synthesized-interface\n";

/// Flags with a value that choose among the toolchain's own modules.
const PLATFORM_FLAGS: [&str; 5] = ["-target", "-sdk", "-sysroot", "-resource-dir", "-clang-target"];
/// Flags with a value that lead to other modules.
const SEARCH_FLAGS: [&str; 6] = ["-I", "-F", "-Isystem", "-Fsystem", "-Xcc", "-module-cache-path"];

/// The modules that one command line can import.
pub struct Interfaces {
    toolchain: Toolchain,
    cache: Cache,
    flags: Vec<OsString>,
    search: OnceLock<Search>,
}

#[derive(Default)]
struct Search {
    frontend: String,
    platform: Vec<String>,
    /// The flags of the platform, and the rest.
    all: Vec<String>,
    folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Interface {
    text: String,
    /// The module files and headers that it was made from.
    inputs: Vec<Stamp>,
}

impl Interfaces {
    /// `flags` are those of `swiftc`. Nothing runs until a module is asked for.
    pub fn new(toolchain: Toolchain, cache: &Cache, flags: Vec<OsString>) -> Interfaces {
        Interfaces { toolchain, cache: cache.part("interfaces"), flags, search: OnceLock::new() }
    }

    pub(crate) fn for_frontend(toolchain: Toolchain, cache: &Cache, command: &[String]) -> Interfaces {
        let search = OnceLock::from(Search::new(&toolchain, command));
        Interfaces { search, ..Interfaces::new(toolchain, cache, Vec::new()) }
    }

    /// `None` for a module that is built in, or that the compiler cannot load.
    #[tracing::instrument(level = "info", skip(self))]
    pub fn get(&self, module: &str) -> Result<Option<String>> {
        if BUILT_IN.contains(&module) {
            return Ok(None);
        }
        let search = self.search()?;
        // What the toolchain has itself is made without the search paths, so that all projects share it.
        let choices: &[&[String]] = if search.has_own(module) || search.all == search.platform {
            &[&search.all]
        } else {
            &[&search.platform, &search.all]
        };
        for flags in choices {
            let known: Option<Interface> = self.cache.read(&self.entry_name(search, module, flags));
            if let Some(interface) = known.filter(|it| it.inputs.iter().all(Stamp::is_current)) {
                return Ok(Some(interface.text));
            }
        }
        for flags in choices {
            let Some(interface) = self.synthesize(module, flags)? else { continue };
            if let Err(error) = self.cache.write(&self.entry_name(search, module, flags), &interface) {
                tracing::warn!("{error:#}");
            }
            return Ok(Some(interface.text));
        }
        Ok(None)
    }

    fn search(&self) -> Result<&Search> {
        if let Some(search) = self.search.get() {
            return Ok(search);
        }
        match self.toolchain.frontend_command(&self.flags)? {
            Ok(command) => Ok(self.search.get_or_init(|| Search::new(&self.toolchain, &command))),
            Err(failure) => bail!("the Swift compiler does not say where its modules are: {}", failure.reason),
        }
    }

    fn entry_name(&self, search: &Search, module: &str, flags: &[String]) -> String {
        // Search paths may be relative.
        let folder = (flags != search.platform).then(|| self.toolchain.absolute("."));
        format!("{:016x}", fingerprint((self.toolchain.name(), &search.frontend, module, flags, folder)))
    }

    fn synthesize(&self, module: &str, flags: &[String]) -> Result<Option<Interface>> {
        let command = ["synthesize-interface", "-module-name", module, "-print-fully-qualified-types"];
        let output = self.toolchain.swift(command.into_iter().chain(flags.iter().map(String::as_str)))?;
        if !output.status.success() {
            return Ok(None);
        }
        let printed = String::from_utf8_lossy(&output.stdout);
        let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with("//");
        let declarations: String = printed.lines().filter(is_code).flat_map(|line| [line, "\n"]).collect();
        let Some(answers) = probe::ask(&self.toolchain, module, &declarations, flags)? else { return Ok(None) };
        let text = [answers.flags_comment(), LISTING, &declarations, &answers.extensions(module)].concat();
        Ok(Some(Interface { text, inputs: answers.inputs }))
    }
}

impl Search {
    fn new(toolchain: &Toolchain, command: &[String]) -> Search {
        let mut words = command.iter();
        let mut search = Search { frontend: words.next().cloned().unwrap_or_default(), ..Search::default() };
        while let Some(flag) = words.next() {
            let is_platform = PLATFORM_FLAGS.contains(&flag.as_str());
            if flag.starts_with("-cxx-interoperability-mode=") {
                search.platform.push(flag.clone());
                search.all.push(flag.clone());
            } else if (is_platform || SEARCH_FLAGS.contains(&flag.as_str()))
                && let Some(value) = words.next()
            {
                search.all.extend([flag.clone(), value.clone()]);
                if is_platform {
                    search.platform.extend([flag.clone(), value.clone()]);
                } else if flag == "-I" || flag == "-F" {
                    search.folders.push(toolchain.absolute(value));
                }
            }
        }
        search
    }

    /// Such a module hides one of the toolchain's.
    fn has_own(&self, module: &str) -> bool {
        let names = ["swiftmodule", "swiftinterface", "framework"].map(|extension| format!("{module}.{extension}"));
        self.folders.iter().any(|folder| names.iter().any(|name| folder.join(name).exists()))
    }
}
