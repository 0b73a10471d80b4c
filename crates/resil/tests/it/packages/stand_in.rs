//! `swift` and `swiftc` for tests: they give the answers that a real toolchain once gave.
//!
//! If `RESIL_TEST_SWIFTC` names a real compiler, that toolchain is asked instead. If `RESIL_TEST_RECORD` is set too, its
//! answers are added to `test-data/package/answers`.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::Sandbox;

/// It hands its command line to the test's thread, and waits for the answer.
const SCRIPT: &str = r#"#!/bin/sh
call=$(mktemp -d "${0%/*}/call.XXXXXX")
printf '%s\n' "${0##*/}" "$RESIL_CACHE" "$@" >"$call/words"
mkfifo "$call/status"
echo "$call" >"${0%/*}/queue"
read -r status <"$call/status"
cat "$call/stdout"
cat "$call/stderr" >&2
exit "$status"
"#;

/// That of the recorded toolchain.
const TRIPLE: &str = "x86_64-pc-linux-gnu";

/// The compiler writes paths into binary files. They can be replaced there only by paths that are as long.
const PATH_LENGTH: usize = 120;

/// A folder of the sandbox whose real path has [`PATH_LENGTH`] bytes.
pub(super) fn padded_folder(sandbox: &Sandbox, name: &str) -> PathBuf {
    let start = format!("{}/", sandbox.real_path());
    let folder = PathBuf::from(format!("{start}{}/{name}", "_".repeat(PATH_LENGTH - start.len() - name.len() - 1)));
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The command lines since they were last taken.
pub(super) type Calls = Arc<Mutex<Vec<Vec<String>>>>;

/// Puts the programs into the sandbox's `bin`. They answer for the package in `root`.
pub(super) fn install(sandbox: &Sandbox, root: &Path) -> Calls {
    fs::create_dir(sandbox.path("bin")).unwrap();
    sandbox.write_program("bin/swift", SCRIPT);
    sandbox.write_program("bin/swiftc", SCRIPT);
    assert!(Command::new("mkfifo").arg(sandbox.path("bin/queue")).status().unwrap().success());
    let queue = File::options().read(true).write(true).open(sandbox.path("bin/queue")).unwrap();
    let (calls, root) = (Calls::default(), root.to_owned());
    let log = calls.clone();
    std::thread::spawn(move || {
        for folder in BufReader::new(queue).lines().map(|line| PathBuf::from(line.unwrap())) {
            let words = fs::read_to_string(folder.join("words")).unwrap();
            let mut words: Vec<String> = words.lines().map(str::to_owned).collect();
            let call = Call::new(&root, Path::new(&words.remove(1)), words, &folder);
            log.lock().unwrap().push(call.words.clone());
            let status = match std::env::var("RESIL_TEST_SWIFTC") {
                Ok(swiftc) => call.ask(&swiftc),
                Err(_) => call.replay(),
            };
            fs::write(folder.join("status"), format!("{status}\n")).unwrap();
        }
    });
    calls
}

struct Call {
    root: PathBuf,
    words: Vec<String>,
    /// The paths that differ from run to run, each with what stands for it in an answer.
    places: Vec<(String, &'static str)>,
    /// The files that it may write, standard output and error first.
    outputs: Vec<PathBuf>,
}

fn answers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data/package/answers")
}

fn digest(parts: impl IntoIterator<Item = Vec<u8>>) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    parts.into_iter().for_each(|part| hasher.write(&part));
    format!("{:012x}", hasher.finish() >> 16)
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::new(), bytes);
    while let Some(start) = rest.windows(old.len()).position(|window| window == old.as_bytes()) {
        out.extend([&rest[..start], new.as_bytes()].concat());
        rest = &rest[start + old.len()..];
    }
    [&out, rest].concat()
}

impl Call {
    fn new(root: &Path, cache: &Path, words: Vec<String>, folder: &Path) -> Call {
        let after = |flags: &[&str]| -> Vec<PathBuf> {
            words.windows(2).filter(|pair| flags.contains(&pair[0].as_str())).map(|pair| (&pair[1]).into()).collect()
        };
        let package_cache = cache.join("packages").read_dir().unwrap().next().unwrap().unwrap().path();
        let files = after(&["-o", "-emit-reference-dependencies-path", "-emit-dependencies-path"]);
        let mut places =
            Vec::from_iter(files.first().map(|file| (file.parent().unwrap().display().to_string(), "/WORK")));
        places.extend([(package_cache.display().to_string(), "/CACHE"), (root.display().to_string(), "/ROOT")]);
        let plans = after(&["--scratch-path"]).into_iter();
        let plans =
            plans.flat_map(|scratch| [scratch.join(TRIPLE).join("debug/description.json"), scratch.join("debug.yaml")]);
        let outputs = [folder.join("stdout"), folder.join("stderr")].into_iter().chain(files).chain(plans).collect();
        Call { root: root.to_owned(), words, places, outputs }
    }

    /// An answer holds for one command, and one state of the package's files.
    fn answer_file(&self) -> PathBuf {
        let entries = walkdir::WalkDir::new(&self.root).sort_by_file_name().into_iter();
        let texts = entries.filter_map(|entry| fs::read(entry.unwrap().path()).ok());
        answers().join(digest(texts.chain([self.translated(self.words.join(" ").into(), false, true)])) + ".json")
    }

    fn translated(&self, mut bytes: Vec<u8>, is_binary: bool, to_answer: bool) -> Vec<u8> {
        for (path, mark) in &self.places {
            let mark = if is_binary { format!("{mark:_<width$}", width = path.len()) } else { (*mark).to_owned() };
            bytes = if to_answer { replaced(&bytes, path, &mark) } else { replaced(&bytes, &mark, path) };
        }
        bytes
    }

    fn replay(&self) -> i64 {
        let Ok(answer) = fs::read(self.answer_file()) else {
            fs::write(&self.outputs[0], "").unwrap();
            fs::write(&self.outputs[1], format!("error: no answer is recorded for {}", self.words.join(" "))).unwrap();
            return 1;
        };
        let answer: Value = serde_json::from_slice(&answer).unwrap();
        for (path, name) in self.outputs.iter().zip(answer["outputs"].as_array().unwrap()) {
            let Some(name) = name.as_str() else { continue };
            let bytes = fs::read(answers().join(name)).unwrap();
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, self.translated(bytes, name.ends_with(".swiftdeps"), false)).unwrap();
        }
        if self.words[1] == "build" {
            self.write_modules();
        }
        answer["status"].as_i64().unwrap()
    }

    /// Like SwiftPM, this writes a module if it is missing, or older than one of its sources.
    fn write_modules(&self) {
        let Ok(plan) = fs::read(&self.outputs[2]) else { return };
        let date = |path: &Value| fs::metadata(path.as_str().unwrap()).and_then(|it| it.modified()).ok();
        let plan: Value = serde_json::from_slice(&plan).unwrap_or_default();
        for command in plan["swiftCommands"].as_object().into_iter().flat_map(|commands| commands.values()) {
            let module = &command["moduleOutputPath"];
            if command["sources"].as_array().unwrap().iter().any(|source| date(source) >= date(module)) {
                let module = Path::new(module.as_str().unwrap());
                fs::create_dir_all(module.parent().unwrap()).unwrap();
                // The size tells the builds apart, where the clock is too coarse to.
                fs::write(module, fs::read_to_string(module).unwrap_or_default() + "built").unwrap();
            }
        }
    }

    fn ask(&self, swiftc: &str) -> i64 {
        let name = Path::new(swiftc).file_name().unwrap().to_str().unwrap();
        let program = Path::new(swiftc).with_file_name(name.replacen("swiftc", &self.words[0], 1));
        let answer_file = self.answer_file();
        let had_plan = self.words[1] == "build" && self.outputs[2].exists();
        let output = Command::new(program).args(&self.words[1..]).current_dir(&self.root).output().unwrap();
        let status = output.status.code().unwrap().into();
        // SwiftPM's progress differs from run to run.
        let is_quiet = self.words[1] == "build" && status == 0;
        fs::write(&self.outputs[0], if is_quiet { &[][..] } else { &output.stdout }).unwrap();
        fs::write(&self.outputs[1], if is_quiet { &[][..] } else { &output.stderr }).unwrap();
        // Whether a build that fails writes a plan shows only when there was none before. A command that can succeed
        // has failed only for the state of the cache.
        let can_succeed = fs::read_to_string(&answer_file).is_ok_and(|answer| answer.contains(r#""status":0"#));
        if std::env::var_os("RESIL_TEST_RECORD").is_some() && !can_succeed && (status == 0 || !had_plan) {
            fs::create_dir_all(answers()).unwrap();
            let names: Vec<Option<String>> = self.outputs.iter().map(|path| self.keep(path)).collect();
            fs::write(answer_file, json!({"status": status, "outputs": names}).to_string() + "\n").unwrap();
        }
        status
    }

    /// Files with the same content are kept once.
    fn keep(&self, path: &Path) -> Option<String> {
        let is_binary = path.extension().is_some_and(|extension| extension == "swiftdeps");
        let bytes = self.translated(fs::read(path).ok()?, is_binary, true);
        let name = format!("{}.{}", digest([bytes.clone()]), if is_binary { "swiftdeps" } else { "txt" });
        fs::write(answers().join(&name), bytes).unwrap();
        Some(name)
    }
}
