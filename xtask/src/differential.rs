//! `cargo xtask differential`: resil against a Swift toolchain, on the Swift files in `test-data/`.

mod toolchain;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use resil_ide::{Checks, Host, Pass, Pipeline, Severity, Step};

pub(crate) use self::toolchain::Toolchain;
use crate::repository;

const PROGRAM_FOLDERS: [&str; 3] = ["programs", "closures", "specialize"];

/// Raw SIL, and canonical SIL with ownership and without. The disabled pass would call a library that SIL is not linked
/// with.
const FORMS: [(&str, &str); 3] = [
    ("raw", "-emit-silgen"),
    ("ossa", "-emit-sil -Onone -Xfrontend -sil-stop-optzns-before-lowering-ownership"),
    ("no ossa", "-emit-sil -Onone -Xllvm -sil-disable-pass=use-prespecialized"),
];

/// The compiler's optimizer may hide wrong code, and it assumes more of its input than the verifier checks.
const LEVELS: [&str; 2] = ["-Onone", "-O"];

#[derive(Default)]
struct Tally {
    same: usize,
    different: usize,
    skipped: usize,
}

impl Tally {
    fn record(&mut self, case: &str, comparison: Result<()>) {
        match comparison {
            Ok(()) => {
                self.same += 1;
                println!("same       {case}");
            }
            Err(error) => {
                self.different += 1;
                println!("DIFFERENT  {case}: {error:#}");
            }
        }
    }

    fn skip(&mut self, case: &str, error: &anyhow::Error) {
        self.skipped += 1;
        println!("skipped    {case}: the toolchain fails without resil: {error:#}");
    }
}

pub(crate) fn run(toolchain: Toolchain) -> Result<()> {
    toolchain.check()?;
    let mut tally = Tally::default();
    for source in swift_files("isolation")? {
        tally.record(&name(&source), compare_isolation(&toolchain, &source));
    }
    tally.record("package/Nursery", toolchain.run_package_tests());
    for folder in PROGRAM_FOLDERS {
        for source in swift_files(folder)? {
            for (form, flags) in FORMS {
                compare_form(&toolchain, &source, flags, &format!("{}, {form}", name(&source)), &mut tally);
            }
        }
    }
    println!("\n{} same, {} different, {} skipped", tally.same, tally.different, tally.skipped);
    ensure!(tally.different == 0, "resil and the toolchain differ");
    ensure!(tally.skipped < tally.same, "the toolchain could run too few of the programs");
    Ok(())
}

fn swift_files(folder: &str) -> Result<BTreeSet<PathBuf>> {
    let entries = fs::read_dir(repository().join("test-data").join(folder))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<BTreeSet<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "swift"));
    Ok(paths)
}

fn name(source: &Path) -> String {
    source.strip_prefix(repository().join("test-data")).unwrap_or(source).display().to_string()
}

fn emit(toolchain: &Toolchain, source: &Path, form: &str) -> Result<String> {
    let library = if fs::read_to_string(source)?.contains("@main") { "-parse-as-library" } else { "" };
    Ok(resil_swift::readable(&toolchain.emit(source, &format!("{form} {library}"))?))
}

fn compare_form(toolchain: &Toolchain, source: &Path, form: &str, case: &str, tally: &mut Tally) {
    let sil = match emit(toolchain, source, form) {
        Ok(sil) => sil,
        Err(error) => return tally.skip(case, &error),
    };
    // The optimizer may free an object earlier, but need not. So what `-Onone` prints is right under `-O` too.
    let mut expected = Vec::new();
    for level in LEVELS {
        let case = format!("{case}, swiftc {level}");
        match toolchain.build_and_run(&sil, level) {
            Ok(printed) => {
                expected.push(printed);
                compare_passes(toolchain, &sil, level, &expected, &case, tally);
            }
            Err(error) => tally.skip(&case, &error),
        }
    }
}

/// Each result must print one of `expected`, which is not empty.
fn compare_passes(toolchain: &Toolchain, sil: &str, level: &str, expected: &[String], case: &str, tally: &mut Tally) {
    let mut host = Host::batch();
    let file = host.set_text("input.sil", sil.to_owned());
    let alone = Pass::ALL.iter().map(|&pass| (format!("-{}", pass.flag()), Pipeline::new(&[pass])));
    let standard = Step::optimize().into_iter().fold(Pipeline::default(), Pipeline::then);
    let mut compared = BTreeSet::new();
    for (flag, pipeline) in
        [("printed back".into(), Pipeline::default())].into_iter().chain(alone).chain([("-O".into(), standard)])
    {
        let diagnostics = host.check(file, &Checks::verifier().with_verify_pipeline(&pipeline));
        let output = host.optimize(file, &pipeline).to_string();
        if !compared.insert(output.clone()) && diagnostics.is_empty() {
            continue;
        }
        let compare = || {
            ensure!(diagnostics.is_empty(), "resil says: {}", diagnostics[0].message);
            let printed = toolchain.build_and_run(&output, level)?;
            ensure!(expected.contains(&printed), "it prints\n{printed}instead of\n{}", expected[0]);
            Ok(())
        };
        tally.record(&format!("{case}, {flag}"), compare());
    }
}

fn compare_isolation(toolchain: &Toolchain, source: &Path) -> Result<()> {
    const FLAGS: &str = "-swift-version 6 -parse-as-library";
    let sil = toolchain.emit(source, &format!("{FLAGS} -emit-silgen -Xllvm -sil-print-debuginfo"))?;
    let theirs = toolchain.rejected_lines(source, &format!("{FLAGS} -emit-sil"))?;

    let mut host = Host::batch();
    host.set_source_loader(|_, path| fs::read_to_string(path).ok());
    let file = host.set_text("input.sil", sil);
    let errors = host.diagnostics(file).into_iter().filter(|found| found.severity == Severity::Error);
    let ours: BTreeSet<u32> =
        errors.map(|error| Ok(error.location.source.context(error.message)?.line)).collect::<Result<_>>()?;
    let (extra, missed) = (&ours - &theirs, &theirs - &ours);
    ensure!(ours == theirs, "only resil rejects lines {extra:?}, and only swiftc {missed:?}");
    Ok(())
}
