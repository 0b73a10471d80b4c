//! Incremental equals from scratch, for programs of several modules under any pipeline.
//!
//! The texts are lists of whole items over a few names, so that calls, cycles, duplicates and namesakes are common.

use fastrand::Rng;
use resil_db::{Checks, FileId, ModuleText, Pass, Pipeline, Step, Workspace};
use resil_ir::Symbol;

use crate::fold_calls::fold_calls;
use crate::{Disk, INT, RETURNS_INT, calling, constant};

const FUNCTIONS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
const GENERICS: [&str; 2] = ["g", "h"];
const TYPES: [&str; 2] = ["S", "U"];
const GENERIC: &str = "$@convention(thin) <T> (@in_guaranteed T) -> Builtin.Int64";
const CAPTURING: &str = "$@convention(thin) (Builtin.Int64, Builtin.Int64) -> Builtin.Int64";
const METHOD: &str = "$@convention(method) (@guaranteed C) -> Builtin.Int64";

/// The file under test, another text of its module, a module that is bound to `Open`, and the loader's `Disk`.
type Texts = [Vec<String>; 4];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn item(random: &mut Rng) -> String {
    let linkage = pick(random, &["", "private ", "private ", "shared ", "[serialized] ", "shared [serialized] "]);
    let head = format!("{linkage}@{}", pick(random, &FUNCTIONS));
    let (generic, callee, ty) = (pick(random, &GENERICS), pick(random, &GENERICS), pick(random, &TYPES));
    let (function, scope, value) = (pick(random, &FUNCTIONS), random.u32(1..4), random.u32(..3));
    let generic_call = |argument: &str| {
        format!(
            "  %f = function_ref @{callee} : {GENERIC}\n  %r = apply %f<{argument}>(%0) : {GENERIC}\n  return %r\n}}\n"
        )
    };
    match random.u8(..24) {
        0..3 => constant(&head, value),
        3..9 => calling(&head, &(0..random.usize(1..4)).map(|_| pick(random, &FUNCTIONS)).collect::<Vec<_>>()),
        9 => format!("sil {}@{function} : {RETURNS_INT}\n", pick(random, &["", "[readnone] "])),
        10 | 11 => format!(
            "sil {linkage}@{generic} : {GENERIC} {{\nbb0(%0 : $*T):\n  {}\n  \
             %1 = integer_literal ${INT}, {value}, loc \"a.swift\":{value}:1, scope {scope}\n  return %1\n}}\n",
            pick(random, &["", "fix_lifetime %0"])
        ),
        12 => format!("sil {linkage}@{generic} : {GENERIC} {{\nbb0(%0 : $*T):\n{}", generic_call("T")),
        13 | 14 => format!(
            "sil {linkage}@uses_{ty} : $@convention(thin) (@in_guaranteed {ty}) -> {INT} {{\nbb0(%0 : $*{ty}):\n{}",
            generic_call(ty)
        ),
        15 | 16 => {
            format!("public struct {ty} {{ public var x: {} }}\n", pick(random, &[INT, "Builtin.Int8", "C", "U"]))
        }
        17 => format!(
            "sil @field : $@convention(thin) ({ty}) -> {INT} {{\nbb0(%0 : ${ty}):\n  \
             %1 = struct_extract %0, #{ty}.x\n  return %1\n}}\n"
        ),
        18 => format!("import {}\n", pick(random, &["Open", "Disk"])),
        19 => format!(
            "sil_scope {scope} {{ loc \"a.swift\":{value}:1 parent {} }}\n",
            if random.bool() { format!("@{generic} : {GENERIC}") } else { random.u32(1..4).to_string() }
        ),
        20 => format!("sil {linkage}@body : {CAPTURING} {{\nbb0(%0 : ${INT}, %1 : ${INT}):\n  return %0\n}}\n"),
        21 => format!(
            "sil {linkage}@maker{value} : $@convention(thin) ({INT}) -> () {{\nbb0(%0 : ${INT}):\n  \
             %1 = function_ref @body : {CAPTURING}\n  %2 = partial_apply [callee_guaranteed] %1({}) : {CAPTURING}\n  \
             %3 = tuple ()\n  return %3\n}}\n",
            pick(random, &["%0", "%0, %0", "%0, %0"])
        ),
        22 => format!("class C {{ func m() }}\nsil_vtable C {{\n  #C.m: @{function}\n}}\n"),
        _ => format!(
            "sil @dispatch : {METHOD} {{\nbb0(%0 : $C):\n  %m = class_method %0, #C.m, {METHOD}\n  \
             %1 = apply %m(%0) : {METHOD}\n  %2 = apply %m(%0) : {METHOD}\n  return %2\n}}\n"
        ),
    }
}

fn steps(random: &mut Rng, depth: u32) -> Vec<Step> {
    let mut steps = Vec::new();
    for _ in 0..random.usize(1..5 - depth as usize) {
        steps.push(match random.u8(..if depth < 2 { 9 } else { 6 }) {
            0..4 => Pass::ALL[random.usize(..Pass::ALL.len())].into(),
            4 | 5 => fold_calls(),
            7 => Step::if_changed(Pass::Inline, self::steps(random, depth + 1)),
            6 => Step::repeat(random.u32(..4), self::steps(random, depth + 1)),
            _ => Step::bottom_up(self::steps(random, depth + 1)),
        });
    }
    steps
}

fn pipeline(random: &mut Rng) -> Pipeline {
    let steps = if random.u8(..4) == 0 { Step::optimize() } else { steps(random, 0) };
    steps.into_iter().fold(Pipeline::default(), Pipeline::then).with_print_types(random.bool())
}

fn open(mut workspace: Workspace, texts: &Texts, is_bound: bool) -> (Workspace, [FileId; 3]) {
    let file = workspace.add_file(texts[0].concat());
    let sibling = workspace.add_file_to(workspace.module_of(file), texts[1].concat());
    let library = workspace.add_file(texts[2].concat());
    workspace.bind_import(Symbol::new("Open"), is_bound.then(|| workspace.module_of(library)));
    (workspace, [file, sibling, library])
}

fn diagnostics(workspace: &mut Workspace, file: FileId, pipeline: &Pipeline) -> Vec<(usize, String)> {
    let found = workspace.diagnostics(file, &Checks::usual().with_verify_pipeline(pipeline));
    let document = workspace.document(file);
    let offset = |span: &resil_db::Span| document.offset(span.item) + span.resolve(document).start;
    let mut found: Vec<_> = found.into_iter().map(|it| (offset(&it.span), it.message)).collect();
    found.sort();
    found
}

fn check(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let mut texts: Texts = [14, 2, 5, 5].map(|count| (0..count).map(|_| item(random)).collect());
    texts[0].extend(["import Open\n".to_owned(), "import Disk\n".to_owned()]);
    texts[0].extend(seed.is_multiple_of(2).then(|| "sil_stage canonical\n".to_owned()));
    let (disk, mut is_bound) = (Disk::default(), true);
    disk.write("Disk", Some(ModuleText::Sil(texts[3].concat())));
    let start = if seed % 8 == 7 { Workspace::batch } else { Workspace::tracking };
    let (mut workspace, files) = open(start(disk.loader()), &texts, is_bound);
    let pipelines = [pipeline(random), pipeline(random)];

    for step in 0..40 {
        let edited = [0, 0, 0, 0, 1, 2, 3][random.usize(..7)];
        let items = &mut texts[edited];
        let at = random.usize(..=items.len());
        match random.u8(..5) {
            0 if at < items.len() => drop(items.remove(at)),
            1 if at < items.len() => items.swap(0, at),
            2 | 3 if at < items.len() => items[at] = item(random),
            _ => items.insert(at, item(random)),
        }
        if let Some(&file) = files.get(edited) {
            workspace.set_text(file, &items.concat());
        } else {
            let kind = [ModuleText::Sil, ModuleText::Sil, ModuleText::Interface][random.usize(..3)];
            disk.write("Disk", Some(kind(items.concat())).filter(|_| random.u8(..8) > 0));
            workspace.reload_import(Symbol::new("Disk"));
        }
        if random.u8(..6) == 0 {
            let closed = random.usize(..files.len());
            workspace.remove_file(files[closed]);
            if random.bool() {
                crate::force_collection(&mut workspace);
            }
            // Only the first file is sure to be opened again at once.
            if closed == 0 || random.bool() {
                workspace.set_text(files[closed], &texts[closed].concat());
            } else {
                texts[closed].clear();
            }
        }
        if random.u8(..12) == 0 {
            is_bound = !is_bound;
            workspace.bind_import(Symbol::new("Open"), is_bound.then(|| workspace.module_of(files[2])));
        }

        // Not asking after every edit lets the work pile up.
        let (mut fresh, fresh_files) = open(Workspace::batch(disk.loader()), &texts, is_bound);
        for _ in 0..random.usize(..4) {
            let (pipeline, asked) = (&pipelines[usize::from(random.u8(..4) == 0)], random.usize(..8).saturating_sub(5));
            let (file, fresh_file) = (files[asked], fresh_files[asked]);
            if random.u8(..3) == 0 {
                let expected = diagnostics(&mut fresh, fresh_file, pipeline);
                assert_eq!(diagnostics(&mut workspace, file, pipeline), expected, "seed {seed}, step {step}");
            } else {
                let (actual, expected) = (workspace.optimize(file, pipeline), fresh.optimize(fresh_file, pipeline));
                assert_eq!(actual.to_string(), expected.to_string(), "seed {seed}, step {step}");
                assert_eq!(actual.statistics(), expected.statistics(), "seed {seed}, step {step}");
            }
        }
    }
}

#[test]
fn any_edits_to_any_module_give_what_a_fresh_workspace_gives() {
    (0..150).for_each(check);
}
