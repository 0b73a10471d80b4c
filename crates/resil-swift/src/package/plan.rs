//! The targets of a package, with their sources and flags, from the files in which SwiftPM describes its build.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::flags;

pub(super) struct Plan {
    /// Those whose sources are in the package's folder, each after its dependencies.
    pub(super) targets: Vec<Target>,
    /// The folders of the local packages that the package depends on, outside its own.
    pub(super) neighbours: BTreeSet<PathBuf>,
    /// The sources of macros and plugins' tools, if any target uses one.
    pub(super) tool_sources: BTreeSet<PathBuf>,
    /// Whether a plugin writes sources, from whatever files it likes.
    pub(super) has_generated_sources: bool,
}

pub(super) struct Target {
    /// As the manifest has it.
    pub(super) name: String,
    pub(super) module: String,
    pub(super) module_file: PathBuf,
    pub(super) objects: Vec<PathBuf>,
    /// Sorted.
    pub(super) sources: Vec<PathBuf>,
    /// For `swiftc`, without those that only a build needs.
    pub(super) flags: Vec<String>,
    pub(super) compiler_version: String,
    /// Direct or not, as indexes into the plan's targets.
    pub(super) dependencies: BTreeSet<usize>,
    /// Whether a plain `swift build` builds it.
    pub(super) is_default: bool,
    /// Whether `swift build --build-tests` does.
    pub(super) is_for_tests: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    swift_commands: BTreeMap<String, Command>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command {
    module_name: String,
    module_output_path: PathBuf,
    #[serde(default)]
    objects: Vec<PathBuf>,
    import_path: String,
    sources: Vec<PathBuf>,
    other_arguments: Vec<String>,
    inputs: Vec<Node>,
    is_library: bool,
}

#[derive(Deserialize)]
struct Node {
    name: PathBuf,
}

impl Command {
    /// Macros and plugins' tools are built for the machine that builds, beside the target's usual module.
    fn is_tool(&self) -> bool {
        self.import_path.ends_with("-tool")
    }
}

impl Plan {
    pub(super) fn read(root: &Path, scratch: &Path, configuration: &str) -> Result<Plan> {
        let read = |path: PathBuf| {
            fs::read_to_string(&path).with_context(|| format!("cannot read its build plan, {}", path.display()))
        };
        let description = read(description_file(scratch, configuration).context("it has written no build plan")?)?;
        let manifest = read(scratch.join(format!("{configuration}.yaml")))?;
        Plan::parse(root, scratch, &description, &manifest)
            .context("its build plan is not as resil knows it from Swift 6.2")
    }

    /// Whether it is a source of one of the targets.
    pub(super) fn has_source(&self, path: &Path) -> bool {
        self.targets.iter().any(|target| target.sources.binary_search_by(|source| source.as_path().cmp(path)).is_ok())
    }

    fn parse(root: &Path, scratch: &Path, description: &str, manifest: &str) -> Result<Plan> {
        let commands = serde_json::from_str::<Description>(description)?.swift_commands;
        let by_output: BTreeMap<&Path, &str> =
            commands.iter().map(|(key, it)| (it.module_output_path.as_path(), key.as_str())).collect();
        let mut graph = Graph { commands: &commands, by_output, needs: BTreeMap::new(), order: Vec::new() };
        for key in commands.keys() {
            graph.visit(key);
        }
        let (default, for_tests) = (graph.goal(manifest, "main")?, graph.goal(manifest, "test")?);

        let is_written = |source: &&PathBuf| !source.starts_with(scratch);
        let has_usual_form =
            |tool: &Command| commands.values().any(|it| it.module_name == tool.module_name && !it.is_tool());
        let mut own: Vec<&str> = graph.order.clone();
        own.retain(|&key| {
            let command = &commands[key];
            let is_inside = command.sources.iter().filter(is_written).any(|source| source.starts_with(root));
            is_inside && !(command.is_tool() && has_usual_form(command))
        });
        let mut targets = Vec::new();
        for &key in &own {
            let command = &commands[key];
            let mut sources = command.sources.clone();
            sources.sort();
            targets.push(Target {
                name: target_name(key, &command.module_name),
                module: command.module_name.clone(),
                module_file: command.module_output_path.clone(),
                objects: command.objects.clone(),
                sources,
                flags: flags::for_checking(
                    &command.module_name,
                    &command.import_path,
                    command.is_library,
                    &command.other_arguments,
                ),
                compiler_version: compiler_version(command),
                dependencies: (0..own.len()).filter(|&index| graph.needs[key].contains(own[index])).collect(),
                is_default: default.contains(key),
                is_for_tests: for_tests.contains(key),
            });
        }

        let all_sources = || commands.values().flat_map(|command| &command.sources);
        let outside = commands.values().filter_map(|command| command.sources.iter().find(is_written));
        let outside = outside.filter(|source| !source.starts_with(root));
        let has_generated_sources = all_sources().any(|source| source.starts_with(scratch.join("plugins")));
        let has_macros = targets.iter().any(|target| flags::macro_programs(&target.flags).next().is_some());
        let tools = commands.values().filter(|command| command.is_tool() && (has_macros || has_generated_sources));
        Ok(Plan {
            targets,
            neighbours: outside.filter_map(|source| package_around(source)).collect(),
            tool_sources: tools.flat_map(|command| command.sources.clone()).collect(),
            has_generated_sources,
        })
    }
}

/// It lies under the triple's name. The link `debug` leads there only after a build that succeeds.
pub(super) fn description_file(scratch: &Path, configuration: &str) -> Option<PathBuf> {
    let files =
        scratch.read_dir().ok()?.flatten().map(|entry| entry.path().join(configuration).join("description.json"));
    files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file))).max().map(|(_, file)| file)
}

/// The nearest folder, at or above the absolute `path`, that has a manifest.
pub fn package_around(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|folder| folder.join("Package.swift").is_file()).map(Path::to_owned)
}

struct Graph<'a> {
    commands: &'a BTreeMap<String, Command>,
    by_output: BTreeMap<&'a Path, &'a str>,
    /// The commands whose modules each command reads, directly or not.
    needs: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// Dependencies first.
    order: Vec<&'a str>,
}

impl<'a> Graph<'a> {
    fn visit(&mut self, key: &'a str) {
        if self.needs.contains_key(key) {
            return;
        }
        self.needs.insert(key, BTreeSet::new());
        let mut needs = BTreeSet::new();
        for input in &self.commands[key].inputs {
            if let Some(&dependency) = self.by_output.get(input.name.as_path()) {
                self.visit(dependency);
                needs.extend(self.needs[dependency].iter().copied().chain([dependency]));
            }
        }
        self.needs.insert(key, needs);
        self.order.push(key);
    }

    /// The commands behind a line such as `"main": ["<App-x86_64-pc-linux-gnu-debug.module>"]`.
    fn goal(&self, manifest: &str, name: &str) -> Result<BTreeSet<&'a str>> {
        let start = format!("\"{name}\": ");
        let list = manifest.lines().find_map(|line| line.trim_start().strip_prefix(&start));
        ensure!(list.is_some() || name != "main", "it has no default targets");
        let mut keys = BTreeSet::new();
        for node in serde_json::from_str::<Vec<String>>(list.unwrap_or("[]"))? {
            let key = format!("C.{}", node.trim_matches(['<', '>']));
            if let Some((&key, needs)) = self.needs.get_key_value(key.as_str()) {
                keys.extend(needs.iter().copied().chain([key]));
            }
        }
        Ok(keys)
    }
}

/// A command is called `C.my-tool-TRIPLE-debug.module`, and its module `my_tool`.
fn target_name(key: &str, module: &str) -> String {
    let name: String = key.chars().skip("C.".len()).take(module.chars().count()).collect();
    let is_alike = name.chars().zip(module.chars()).all(|(written, mangled)| written == mangled || mangled == '_');
    if is_alike { name } else { module.to_owned() }
}

/// SwiftPM keeps it in a file that every command depends on.
fn compiler_version(command: &Command) -> String {
    let is_version =
        |path: &&Path| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"swift-version"));
    let file = command.inputs.iter().map(|input| input.name.as_path()).find(is_version);
    file.map(|file| format!("{}: {}", file.display(), fs::read_to_string(file).unwrap_or_default())).unwrap_or_default()
}
