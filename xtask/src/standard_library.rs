//! Writes the built-in tables of facts about `Swift`, `_Concurrency` and Foundation from a toolchain's interfaces.

mod facts;
mod foundation;
mod spell;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use resil_ir::decl::{Decl, DeclKind};
use resil_syntax::parse_declarations;

use crate::repository;

const MODULES: [&str; 2] = ["Swift", "_Concurrency"];
const TABLE: &str = "crates/resil-types/src/standard_library.txt";
const FOUNDATION_TABLE: &str = "crates/resil-types/src/foundation.txt";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The compiler whose standard library to read
    #[arg(long, value_name = "PATH", default_value = "swiftc")]
    swiftc: PathBuf,

    /// Its lib/swift folder, if that is not where the compiler says
    #[arg(long, value_name = "DIR")]
    resource_dir: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let output = Command::new(&args.swiftc).arg("-print-target-info").output();
    let output = output.with_context(|| format!("cannot run {}", args.swiftc.display()))?;
    let info: serde_json::Value = serde_json::from_slice(&output.stdout).context("cannot read the target's details")?;
    let field = |pointer| info.pointer(pointer).and_then(|value| value.as_str()).context(pointer);
    let resources = args.resource_dir.unwrap_or(field("/paths/runtimeResourcePath")?.into());
    let (platform, triple) = (field("/target/platform")?, field("/target/moduleTriple")?);

    let mut modules = Vec::new();
    for module in MODULES {
        let path = resources.join(format!("{platform}/{module}.swiftmodule/{triple}.swiftinterface"));
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        modules.push((module, parse_declarations(&text)));
    }
    let header = format!("# Written by `cargo xtask standard-library` from {}.\n", field("/compilerVersion")?);
    fs::write(repository().join(TABLE), header.clone() + &table(&modules)?)?;
    Ok(fs::write(repository().join(FOUNDATION_TABLE), header + &foundation::table(&args.swiftc)?)?)
}

/// One line for each top-level type, in order of name: the name, its module, then its declaration and extensions.
fn table(modules: &[(&str, Vec<Decl>)]) -> Result<String> {
    let decls: Vec<Decl> = modules.iter().flat_map(|(_, decls)| decls.clone()).collect();
    let mut families = BTreeMap::<&str, Vec<Decl>>::new();
    for decl in facts::of(&decls) {
        ensure!(is_fully_read(&decl), "a member of {} could not be read", decl.name);
        let name = decl.name.as_str();
        families.entry(name.split_once('.').map_or(name, |(root, _)| root)).or_default().push(decl);
    }
    let mut table = String::new();
    for (root, mut family) in families {
        family.sort_by_key(|decl| decl.kind == DeclKind::Extension);
        if family[0].kind == DeclKind::Extension {
            // It extends a type of another module.
            continue;
        }
        let line = spell::declarations(&family);
        ensure!(parse_declarations(&line) == family, "this does not read back as it was meant: {line}");
        let declares_it = |decl: &Decl| decl.name == root && decl.kind == family[0].kind;
        let (module, _) = modules.iter().find(|(_, decls)| decls.iter().any(declares_it)).context("no module")?;
        table += &format!("{root}\t{module}\t{line}\n");
    }
    Ok(table)
}

fn is_fully_read(decl: &Decl) -> bool {
    decl.kind != DeclKind::Unreadable && decl.members.iter().all(is_fully_read)
}

#[test]
fn the_table_keeps_facts_about_types_and_nothing_else() {
    let interface = "
        import SwiftShims
        extension Swift.Pair : @unchecked Swift.Sendable where T : Swift.Sendable {
          public typealias Span = Swift.Span
          @_Concurrency.MainActor public func show(_ times: Swift.Int) -> T
        }
        @available(macOS 13, *)
        @frozen public struct Pair<T> : Swift.Equatable {
          public var both: (T, Swift.Int)
          public var first: T { get }
          public static let count: Swift.Int
          @inlinable public func swap() { }
        }
        extension Swift.Pair { public init() }
        public enum Span { case empty, full(Swift.Int, last: Swift.Int) }
        @available(*, unavailable, message: \"no\")
        extension Swift.Span : Swift.Sendable {}
        public func free()";
    expect_test::expect![[r#"
        Pair | Swift | @frozen public struct Pair<T>: Equatable {public var both: (T, Int)}; extension Pair: @unchecked Sendable where T: Sendable {public typealias Span = Swift.Span; @MainActor public func show(_ times: Int) -> T}
        Span | Swift | public enum Span {case empty; case full(Int, last: Int)}; @available(*, unavailable) extension Span: Sendable {}
    "#]].assert_eq(&table(&[("Swift", parse_declarations(interface))]).unwrap().replace('\t', " | "));
}
