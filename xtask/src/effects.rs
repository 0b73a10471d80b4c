//! `cargo xtask effects`: resil's effects lines against those of `sil-opt -compute-side-effects`.
//!
//! The compiler trusts such lines, so resil may claim more than it does, but less only for a stated reason.

mod claims;
mod reasons;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use resil_ide::{Host, Pass, Pipeline};
use resil_ir::{Function, Symbol};
use resil_syntax::split::split;
use resil_syntax::{Item, parse_item};
use walkdir::WalkDir;

use self::claims::{is_computed, omissions};
use self::reasons::Reasons;
use crate::repository;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// More SIL, Swift or .swiftmodule files to compare on, besides those in test-data
    files: Vec<PathBuf>,

    /// The sil-opt to compare with
    #[arg(long, value_name = "PATH", default_value = "sil-opt")]
    sil_opt: PathBuf,

    /// The Swift compiler of the same toolchain
    #[arg(long, value_name = "PATH", default_value = "swiftc")]
    swiftc: PathBuf,

    /// The module that the named files belong to
    #[arg(long, value_name = "NAME", default_value = "main")]
    module_name: String,
}

#[derive(Default)]
struct Tally {
    files: usize,
    skipped: usize,
    functions: usize,
    explained: BTreeMap<&'static str, usize>,
    unexplained: usize,
}

pub(crate) fn run(args: Args) -> Result<()> {
    for tool in [&args.sil_opt, &args.swiftc] {
        Command::new(tool).arg("--version").output().with_context(|| format!("cannot run {}", tool.display()))?;
    }
    let mut inputs = Vec::new();
    for entry in WalkDir::new(repository().join("test-data")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "sil" || extension == "swift") {
            inputs.push((path, "main"));
        }
    }
    for path in &args.files {
        ensure!(path.is_file(), "{} is not a file", path.display());
        inputs.push((path.clone(), &args.module_name));
    }

    let mut tally = Tally::default();
    for (path, module) in inputs {
        let name = path.strip_prefix(repository()).unwrap_or(&path).display().to_string();
        match compiler_output(&args, &path, module) {
            Ok(sil) => compare(&name, &sil, &mut tally),
            Err(error) => {
                tally.skipped += 1;
                println!("skipped    {name}: {error:#}");
            }
        }
    }

    println!("\n{} functions in {} files, and {} files skipped", tally.functions, tally.files, tally.skipped);
    for (reason, count) in &tally.explained {
        println!("{count:>7} claim less: {reason}");
    }
    println!("{:>7} claim less for no stated reason", tally.unexplained);
    ensure!(tally.unexplained == 0, "resil leaves out effects that the compiler finds");
    ensure!(tally.functions > 0, "the toolchain could read none of the files");
    Ok(())
}

/// The SIL of a file, with the effects that the compiler computes.
fn compiler_output(args: &Args, path: &Path, module: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let mut input = path.to_owned();
    if path.extension().is_some_and(|extension| extension == "swift") {
        // The compiler cannot parse all the SIL that it prints, but it can read its binary form.
        input = folder.path().join("input.sib");
        let is_library = fs::read_to_string(path)?.contains("@main");
        let mut swiftc = Command::new(&args.swiftc);
        swiftc.args(["-emit-sib", "-O", "-module-name", module]).args(is_library.then_some("-parse-as-library"));
        stdout(swiftc.arg(path).arg("-o").arg(&input))?;
    }
    stdout(Command::new(&args.sil_opt).args(["-compute-side-effects", "-module-name", module]).arg(&input))
}

fn stdout(command: &mut Command) -> Result<String> {
    // Without this, each crash of the compiler takes seconds to describe itself.
    let output = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").output()?;
    ensure!(output.status.success(), "{} cannot read it", command.get_program().display());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn compare(file_name: &str, sil: &str, tally: &mut Tally) {
    let theirs = functions(sil);
    let mut host = Host::batch();
    let file = host.set_text("input.sil", without_computed_lines(sil));
    let ours = functions(&host.optimize(file, &Pipeline::new(&[Pass::ComputeSideEffects])).to_string());
    let ours: HashMap<Symbol, _> = ours.iter().map(|function| (function.header.name, function.header)).collect();

    let mut omitted = HashMap::new();
    for function in &theirs {
        let name = function.header.name;
        let Some(header) = ours.get(&name).filter(|_| function.body.is_some()) else { continue };
        tally.functions += 1;
        omitted.insert(name, omissions(header, &function.header));
    }
    let snapshot = host.snapshot();
    let callees = |name: Symbol| {
        let sites = snapshot.callees(file, &name).ok().flatten().unwrap_or_default();
        sites.iter().flat_map(|site| &site.callees).map(|callee| Symbol::new(callee)).collect()
    };
    let reasons = Reasons::new(&theirs, &omitted, &callees);
    for function in &theirs {
        let mut given = Vec::new();
        let mut unexplained = Vec::new();
        for omission in omitted.get(&function.header.name).into_iter().flatten() {
            match reasons.find(function, omission.kind) {
                Some(reason) => given.push(reason),
                None => unexplained.push(omission.text.as_str()),
            }
        }
        if !unexplained.is_empty() {
            tally.unexplained += 1;
            println!("LESS       {file_name}: @{} lacks {}", function.header.name, unexplained.join(", "));
        } else if let Some(reason) = given.first() {
            *tally.explained.entry(reason).or_default() += 1;
        }
    }
    tally.files += 1;
}

fn function_in(item: &str) -> Option<Arc<Function>> {
    match parse_item(item).item {
        Item::Function(function) => Some(function),
        _ => None,
    }
}

fn functions(sil: &str) -> Vec<Arc<Function>> {
    split(sil).filter_map(|piece| function_in(&sil[piece.range])).collect()
}

/// The text without the lines that the compiler has just computed, which resil would take on trust.
fn without_computed_lines(sil: &str) -> String {
    let mut out = String::new();
    for item in split(sil).map(|piece| &sil[piece.range]) {
        if function_in(item).is_some_and(|function| is_computed(&function.header)) {
            out.extend(item.split_inclusive('\n').filter(|line| !line.starts_with('[')));
        } else {
            out.push_str(item);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many functions claim less with a reason and without, if the compiler gave `lines` to a function of `code`.
    fn verdict(lines: &str, code: &str) -> (usize, usize) {
        let sil = format!(
            "sil @f : $@convention(thin) (@inout Builtin.Int1, Builtin.Int1) -> Builtin.Int1 {{\n{lines}\n\
             bb0(%0 : $*Builtin.Int1, %1 : $Builtin.Int1):\n  {code}\n  return %1\n}}\n"
        );
        let mut tally = Tally::default();
        compare("a.sil", &sil, &mut tally);
        (tally.explained.values().sum(), tally.unexplained)
    }

    #[test]
    fn claiming_less_needs_a_reason() {
        assert_eq!(verdict("[%0: write v**]\n[global: ]", "store %1 to %0"), (0, 0));
        assert_eq!(verdict("[global: ]", "store %1 to %0"), (0, 0));
        assert_eq!(verdict("[%0: write c0.v**]\n[global: ]", "store %1 to %0"), (0, 1));
        assert_eq!(verdict("[%0: read v**]\n[global: ]", "store %1 to %0"), (0, 1));
        assert_eq!(verdict("[global: deinit_barrier]", "store %1 to %0"), (0, 1));
        assert_eq!(verdict("[global: write]", "%2 = builtin \"int_trap\"() : $()"), (1, 0));
    }
}
