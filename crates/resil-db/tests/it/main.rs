//! Tests of the database through its workspace.

mod closures;
mod fold_calls;
mod imports;
mod incremental;
mod optimizer;
mod passes;
mod pipelines;
mod random_programs;
mod removal;
mod specializations;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use resil_db::{Loader, ModuleText, Pipeline, Workspace};

const INT: &str = "Builtin.Int64";
const RETURNS_INT: &str = "$@convention(thin) () -> Builtin.Int64";

/// `head` is the linkage and attributes, and the name with its `@`.
fn constant(head: &str, value: u32) -> String {
    format!("sil {head} : {RETURNS_INT} {{\nbb0:\n  %0 = integer_literal ${INT}, {value}\n  return %0\n}}\n\n")
}

/// A function that calls each of `callees`, and returns what the first does.
fn calling(head: &str, callees: &[&str]) -> String {
    let mut text = format!("sil {head} : {RETURNS_INT} {{\nbb0:\n");
    for (index, callee) in callees.iter().enumerate() {
        text += &format!("  %f{index} = function_ref @{callee} : {RETURNS_INT}\n");
        text += &format!("  %r{index} = apply %f{index}() : {RETURNS_INT}\n");
    }
    text + "  return %r0\n}\n\n"
}

/// The sorted names of the functions that each of `queries` has run for since the last call, a line each.
fn ran(workspace: &mut Workspace, queries: &[&str]) -> String {
    let executed = workspace.take_activity().executed;
    let line = |wanted: &&str| {
        let labels = executed.iter().filter(|(query, _)| query == wanted);
        let mut names: Vec<_> = labels.filter_map(|(_, label)| Some(format!(" {}", label.function_name()?))).collect();
        names.sort();
        format!("{wanted}:{}\n", names.concat())
    };
    queries.iter().map(line).collect()
}

/// The output of a workspace that has seen nothing but this text.
fn from_scratch(text: &str, pipeline: &Pipeline) -> String {
    let mut workspace = Workspace::batch(Box::new(|_| None));
    let file = workspace.add_file(text.to_owned());
    workspace.optimize(file, pipeline).to_string()
}

/// Adds and removes a file that outweighs those of any test, so that the workspace starts a new database.
fn force_collection(workspace: &mut Workspace) {
    let ballast = workspace.add_file(format!("//{}\n", "-".repeat(300 << 10)));
    workspace.remove_file(ballast);
}

/// Modules that a test can change behind its loader.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<BTreeMap<String, ModuleText>>>);

impl Disk {
    fn write(&self, name: &str, text: Option<ModuleText>) {
        let mut modules = self.0.lock().unwrap();
        match text {
            Some(text) => modules.insert(name.to_owned(), text),
            None => modules.remove(name),
        };
    }

    fn loader(&self) -> Loader {
        let disk = self.clone();
        Box::new(move |name| disk.0.lock().unwrap().get(name).cloned())
    }
}
