//! The formats for editors and CI.

use expect_test::expect;
use serde_json::Value;

use crate::{Run, Sandbox};

/// One race, in a file whose name and line need care.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/a, 100% [b].swift", "func f(é: Item) {\n  /* é */ take(é)\n}\n");
    sandbox.write(
        "src/a.sil",
        r#"sil_stage raw
class Item {}
sil @take : $@convention(thin) (@sil_sending @owned Item) -> ()
sil [ossa] @f : $@convention(thin) (@owned Item) -> () {
bb0(%0 : @owned $Item):
  debug_value %0, let, name "é", argno 1, loc "a, 100% [b].swift":1:8
  %1 = function_ref @take : $@convention(thin) (@sil_sending @owned Item) -> ()
  %2 = apply %1(%0) : $@convention(thin) (@sil_sending @owned Item) -> (), loc "a, 100% [b].swift":2:12
  return %2
}
"#,
    );
    sandbox
}

#[test]
fn short_lines_count_columns_as_the_compiler_does() {
    let run = sandbox().run("check --format short src/a.sil");
    assert_eq!(run.status, 1);
    expect![[r#"
        src/a, 100% [b].swift:2:12: error: `é` is passed to `take` as `sending`, but it belongs to the caller [send-of-isolated]
        src/a, 100% [b].swift:1:8: note: `é` is a parameter that is not `sending`, so the caller can still use it
        src/a, 100% [b].swift:1:8: note: `é` is not safe to share, because class `Item` does not conform to `Sendable`
        src/a, 100% [b].swift:2:12: note: help: no caller needs `é` afterwards: declare that as `sending`
    "#]].assert_eq(&run.stdout);
}

#[test]
fn github_paths_start_at_the_top_of_the_repository() {
    let sandbox = sandbox();
    let mut command = sandbox.command("check --format github a.sil");
    let run = Run::of(command.current_dir(sandbox.path("src")).env("GITHUB_WORKSPACE", sandbox.path("")), b"");
    expect![[r#"
        ::error file=src/a%2C 100%25 [b].swift,line=2,col=11,title=send-of-isolated::`é` is passed to `take` as `sending`, but it belongs to the caller%0Asrc/a, 100%25 [b].swift:1: `é` is a parameter that is not `sending`, so the caller can still use it%0Asrc/a, 100%25 [b].swift:1: `é` is not safe to share, because class `Item` does not conform to `Sendable`%0Ahelp: no caller needs `é` afterwards: declare that as `sending`
    "#]].assert_eq(&run.stdout);
}

#[test]
fn a_sarif_log_has_relative_uris_and_is_there_even_if_empty() {
    let sandbox = sandbox();
    let log = |file: &str| -> Value {
        serde_json::from_str(&sandbox.run(&format!("check --format sarif {file}")).stdout).unwrap()
    };
    assert_eq!(log("in.sil")["runs"][0]["results"], Value::Array(Vec::new()));
    let run = &log("src/a.sil")["runs"][0];
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], run["results"][0]["ruleId"]);
    expect![[r#"[{"fixes":[{"artifactChanges":[{"artifactLocation":{"uri":"src/a,%20100%25%20%5Bb%5D.swift","uriBaseId":"%SRCROOT%"},"replacements":[{"deletedRegion":{"endColumn":11,"endLine":1,"startColumn":11,"startLine":1},"insertedContent":{"text":"sending "}}]}],"description":{"text":"no caller needs `é` afterwards: declare that as `sending`"}}],"level":"error","locations":[{"physicalLocation":{"artifactLocation":{"uri":"src/a,%20100%25%20%5Bb%5D.swift","uriBaseId":"%SRCROOT%"},"region":{"startColumn":11,"startLine":2}}}],"message":{"text":"`é` is passed to `take` as `sending`, but it belongs to the caller"},"relatedLocations":[{"id":0,"message":{"text":"`é` is a parameter that is not `sending`, so the caller can still use it"},"physicalLocation":{"artifactLocation":{"uri":"src/a,%20100%25%20%5Bb%5D.swift","uriBaseId":"%SRCROOT%"},"region":{"startColumn":8,"startLine":1}}},{"id":1,"message":{"text":"`é` is not safe to share, because class `Item` does not conform to `Sendable`"},"physicalLocation":{"artifactLocation":{"uri":"src/a,%20100%25%20%5Bb%5D.swift","uriBaseId":"%SRCROOT%"},"region":{"startColumn":8,"startLine":1}}}],"ruleId":"send-of-isolated","ruleIndex":0}]"#]].assert_eq(&run["results"].to_string());
}
