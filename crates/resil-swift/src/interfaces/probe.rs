//! Asks the compiler which of a module's types are `Sendable`.
//!
//! A synthesized interface does not tell: it leaves out unavailable conformances, and those that C types have implicitly.

use std::fs;

use anyhow::Result;
use resil_ir::decl::{Decl, DeclKind};
use resil_syntax::parse_declarations;

use crate::failure;
use crate::stamp::Stamp;
use crate::toolchain::Toolchain;

const PLAIN: &str = "Plain.swift";
const LENIENT: &str = "Lenient.swift";

/// What the compiler says of a type that has no generic parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Sendable,
    NotSendable,
    /// Its conformance is unavailable.
    NeverSendable,
}

pub(super) struct Answers {
    types: Vec<(Subject, Verdict)>,
    /// Whether the module was compiled with strict concurrency. `@preconcurrency import` then does not silence all.
    is_concurrency_checked: bool,
    /// The files that the compiler read.
    pub(super) inputs: Vec<Stamp>,
}

struct Subject {
    /// With its module, which for a type in an extension is that of the extended type.
    path: String,
    is_protocol: bool,
}

/// The index of the line that asks about a class of the probe's own. The answer shows that the check ran.
const CONTROL: usize = 2;

/// A Swift file in which line `CONTROL + 1 + N` draws a complaint unless subject `N` is `Sendable`.
fn questions(import: &str, subjects: &[Subject]) -> String {
    let mut text = format!(
        "{import}
        private func needs<T: Swift.Sendable & ~Swift.Copyable>(_: T.Type) {{}}
        private class Control {{ func ask() {{ needs(Control.self) }} }}\n"
    );
    for (index, subject) in subjects.iter().enumerate() {
        let any = if subject.is_protocol { "any " } else { "" };
        text += &format!("private func ask{index}() {{ needs(({any}{}).self) }}\n", subject.path);
    }
    text
}

/// The verdict on each type and protocol in the `interface` of a module of the toolchain, by its dotted name.
pub fn verdicts(toolchain: &Toolchain, module: &str, interface: &str) -> Result<Vec<(String, Verdict)>> {
    let types = ask(toolchain, module, interface, &[])?.map(|answers| answers.types).unwrap_or_default();
    Ok(types.into_iter().map(|(subject, verdict)| (subject.path, verdict)).collect())
}

/// `None` if the compiler cannot import the module.
pub(super) fn ask(toolchain: &Toolchain, module: &str, interface: &str, flags: &[String]) -> Result<Option<Answers>> {
    let mut subjects = Vec::new();
    collect(&parse_declarations(interface), module, &mut subjects);
    let (first_question, line_count) = (CONTROL + 1, CONTROL + 1 + subjects.len());

    // The second file asks the same after a `@preconcurrency import`.
    let folder = tempfile::tempdir()?;
    let [plain, lenient, dependencies] = [PLAIN, LENIENT, "Probe.d"].map(|name| folder.path().join(name));
    fs::write(&plain, questions(&format!("import `{module}`"), &subjects))?;
    fs::write(&lenient, questions(&format!("@preconcurrency import `{module}`"), &subjects))?;
    let action =
        "-frontend -typecheck -swift-version 6 -parse-as-library -module-name ResilProbe -diagnostic-style llvm";
    let files = [plain.as_os_str(), lenient.as_os_str(), "-emit-dependencies-path".as_ref(), dependencies.as_os_str()];
    let words = action.split(' ').chain(flags.iter().map(String::as_str)).map(AsRef::as_ref);
    let output = toolchain.swiftc(words.chain(files))?;

    let said = String::from_utf8_lossy(&output.stderr);
    let by_line = read_verdicts(&said, PLAIN, line_count);
    if by_line[CONTROL] != Some(Verdict::NotSendable) {
        return Ok(None);
    }
    let is_concurrency_checked =
        read_verdicts(&said, LENIENT, line_count)[first_question..].contains(&Some(Verdict::NotSendable));
    let answered = subjects.into_iter().zip(&by_line[first_question..]);
    let types = answered.filter_map(|(subject, verdict)| Some((subject, (*verdict)?))).collect();
    let read = prerequisites(&fs::read_to_string(dependencies)?).into_iter().map(|path| toolchain.absolute(path));
    let inputs = read.filter(|path| !path.starts_with(folder.path())).map(Stamp::of).collect();
    Ok(Some(Answers { types, is_concurrency_checked, inputs }))
}

fn collect(decls: &[Decl], outer: &str, subjects: &mut Vec<Subject>) {
    for decl in decls {
        if decl.kind == DeclKind::Extension {
            collect(&decl.members, &decl.name, subjects);
        } else if decl.kind.is_nominal() && (decl.generics.params.is_empty() || decl.kind == DeclKind::Protocol) {
            let path = format!("{outer}.{}", decl.name);
            collect(&decl.members, &path, subjects);
            subjects.push(Subject { path, is_protocol: decl.kind == DeclKind::Protocol });
        }
    }
}

/// A line that draws no complaint names a `Sendable` type. One with an error about anything else tells nothing.
fn read_verdicts(said: &str, name: &str, line_count: usize) -> Vec<Option<Verdict>> {
    let mut verdicts = vec![Some(Verdict::Sendable); line_count];
    for line in said.lines() {
        let error = line.split_once(": error: ");
        let Some((place, message)) = error.or_else(|| line.split_once(": warning: ")) else { continue };
        let position = failure::position(place).filter(|(file, ..)| file.ends_with(name));
        let index = position.and_then(|(_, line, _)| (line as usize).checked_sub(1));
        let Some(verdict) = index.and_then(|index| verdicts.get_mut(index)) else { continue };
        if message.contains("to 'Sendable' is unavailable") {
            *verdict = Some(Verdict::NeverSendable);
        } else if message.contains("does not conform to the 'Sendable' protocol") {
            *verdict = Some(Verdict::NotSendable);
        } else if error.is_some() && *verdict == Some(Verdict::Sendable) {
            *verdict = None;
        }
    }
    verdicts
}

/// The files after the colon of a Makefile's first rule.
fn prerequisites(rules: &str) -> Vec<String> {
    let (_, files) = rules.lines().next().and_then(|rule| rule.split_once(" : ")).unwrap_or_default();
    let unescaped = files.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    unescaped.split_whitespace().map(|file| file.replace('\0', " ")).collect()
}

impl Answers {
    /// The line with which an interface says how it was compiled.
    pub(super) fn flags_comment(&self) -> &'static str {
        if self.is_concurrency_checked { "// swift-module-flags: -strict-concurrency=complete\n" } else { "" }
    }

    /// Extensions that state the verdicts. A type that is merely not `Sendable` needs none.
    pub(super) fn extensions(&self, module: &str) -> String {
        let mut text = format!("// What the compiler says of the types of {module}.\n");
        for (Subject { path, .. }, verdict) in self.types.iter().filter(|(subject, _)| !subject.is_protocol) {
            match verdict {
                Verdict::Sendable => text += &format!("extension {path} : Swift.Sendable {{}}\n"),
                Verdict::NeverSendable => {
                    text += &format!("@available(*, unavailable) extension {path} : Swift.Sendable {{}}\n");
                }
                Verdict::NotSendable => {}
            }
        }
        text
    }
}
