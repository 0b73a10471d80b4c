//! Region isolation on types that the SIL does not declare: imported, local, or missing.

use std::path::Path;

use expect_test::expect;
use serde_json::Value;

use crate::Run;
use crate::{Sandbox, library};

const FILES: [&str; 2] = ["Lenient.swift", "Strict.swift"];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let read = |name: &str| {
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data/imported").join(name))
            .unwrap()
    };
    for name in FILES.into_iter().chain(["main.sil"]) {
        sandbox.write(name, read(name));
    }
    sandbox.write("modules/Attic.sil", read("Attic.swift"));
    sandbox.write("modules/Studio.sil", format!("// swift-module-flags: -swift-version 6\n{}", read("Studio.swift")));
    sandbox
}

fn diagnostics(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let run = sandbox.run(&format!("check --format json {arguments}"));
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn verdicts_are_those_that_the_lines_are_marked_with() {
    let sandbox = sandbox();
    let mut marked = Vec::new();
    for name in FILES {
        for (line, number) in sandbox.read(name).lines().zip(1..) {
            marked.extend(line.split_once(" // ").map(|(_, mark)| format!("{name}:{number} {mark}")));
        }
    }
    let shown = |found: &Value| {
        let mark = if found["code"] == "unjudged-send" { "unjudged" } else { found["severity"].as_str().unwrap() };
        format!("{}:{} {mark}", found["source"]["file"].as_str().unwrap(), found["source"]["line"])
    };
    assert_eq!(diagnostics(&sandbox, "-I modules main.sil").iter().map(shown).collect::<Vec<_>>(), marked);
}

#[test]
fn a_missing_module_is_named_where_it_matters() {
    let sandbox = sandbox();
    std::fs::remove_file(sandbox.path("modules/Studio.sil")).unwrap();
    let found = diagnostics(&sandbox, "-I modules main.sil");
    let at_easel = found.iter().find(|it| it["source"]["line"] == 12).unwrap();
    assert_eq!(at_easel["severity"], "warning");
    expect!["this was not checked for a data race, because resil does not know whether `Easel` is `Sendable`: the module `Studio` was not found; supply its SIL or .swiftinterface with `-I DIR`"].assert_eq(at_easel["message"].as_str().unwrap());
}

#[test]
fn the_interface_for_the_target_is_taken_from_a_bundle_or_a_framework() {
    for bundle in ["Sizes.swiftmodule", "Sizes.framework/Modules/Sizes.swiftmodule"] {
        let sandbox = Sandbox::new();
        sandbox.write("use.sil", crate::importer());
        sandbox.write(&format!("sdk/{bundle}/arm64-apple-ios.swiftinterface"), library("Int8"));
        sandbox.write(&format!("sdk/{bundle}/arm64-apple-ios-simulator.swiftinterface"), library("Int16"));
        sandbox.write(&format!("sdk/{bundle}/x86_64-apple-macos.swiftinterface"), library("Int64"));
        let verdict = |triple: &str| {
            let found = diagnostics(&sandbox, &format!("-F sdk --triple {triple} use.sil"));
            found.first().map_or("fine".to_owned(), |it| it["message"].as_str().unwrap().to_owned())
        };
        assert_eq!(verdict("arm64-apple-macosx15.0"), "fine");
        assert!(verdict("aarch64-apple-ios18.1").contains("Int8"));
        assert!(verdict("arm64-apple-ios18.1-simulator").contains("Int16"));
    }
}

#[test]
fn target_is_a_triple_for_opt_and_needs_a_package_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.write("use.sil", crate::importer());
    sandbox.write("sdk/Sizes.swiftmodule/arm64-apple-ios.swiftinterface", library("Int8"));
    sandbox.write("sdk/Sizes.swiftmodule/x86_64-apple-macos.swiftinterface", library("Int64"));
    let status = |flags: &str| sandbox.run(&format!("opt -enable-sil-verify-all -I sdk {flags} use.sil")).status;
    assert_eq!(status("-target arm64-apple-ios"), 1);
    assert_eq!(status("-target arm64-apple-ios -target x86_64-apple-macos"), 0);
    for command in ["check", "show costs"] {
        let refused = sandbox.run(&format!("{command} --target arm64-apple-ios use.sil"));
        assert!(refused.status == 2 && refused.stderr.contains("--triple"), "{}", refused.stderr);
    }
}

#[test]
fn a_name_that_fits_two_modules_is_judged_if_both_agree() {
    let sandbox = Sandbox::new();
    sandbox.write("modules/A.sil", "public class Spot {}\npublic class Dot {}\n");
    sandbox.write("modules/B.sil", "public class Spot {}\npublic actor Dot {}\n");
    let sends = |name: &str| {
        format!(
            "sil [ossa] @send{name} : $@convention(thin) (@owned {name}, @guaranteed @callee_guaranteed (@sil_sending @owned {name}) -> ()) -> () {{
bb0(%0 : @owned ${name}, %1 : @guaranteed $@callee_guaranteed (@sil_sending @owned {name}) -> ()):
  %2 = apply %1(%0) : $@callee_guaranteed (@sil_sending @owned {name}) -> ()
  return %2
}}
"
        )
    };
    sandbox.write("use.sil", format!("sil_stage raw\nimport A\nimport B\n{}{}", sends("Spot"), sends("Dot")));
    let codes: Vec<Value> = diagnostics(&sandbox, "-I modules use.sil").iter().map(|it| it["code"].clone()).collect();
    assert_eq!(codes, ["send-of-isolated", "unjudged-send"]);
}

/// The toolchain's list of a module's declarations has no private fields, so a frozen struct looks empty there.
#[test]
fn a_synthesized_interface_says_nothing_of_layout() {
    let sandbox = Sandbox::new();
    let listing = "// swift-synthesized-interface\n@frozen public struct Blob {}\npublic struct Stamp {}\n";
    sandbox.write("Kit.swiftinterface", listing);
    let sil = "import Kit
sil [ossa] @f : $@convention(thin) (@owned Blob, @in_guaranteed Stamp) -> Stamp {
bb0(%0 : @owned $Blob, %1 : $*Stamp):
  destroy_value %0
  %2 = load [trivial] %1
  return %2
}
";
    sandbox.write("a.sil", sil);
    let check = || Run::of(&mut sandbox.command("check --format short -I . a.sil"), b"");
    assert_eq!(check().stdout, "");
    sandbox.write("Kit.swiftinterface", listing.split_once('\n').unwrap().1);
    assert_eq!(check().status, 1);
}
