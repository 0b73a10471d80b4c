//! The verifier's messages, and its silence on valid SIL and on what it cannot know.

use std::fs;

use expect_test::expect_file;

use crate::{File, test_data};

#[test]
fn each_invalid_function_has_one_error() {
    for name in ["types", "ownership", "scopes", "builtins", "limits"] {
        let text = fs::read_to_string(test_data(&format!("verify/{name}.sil"))).unwrap();
        let file = File::new(&text);
        expect_file![test_data(&format!("verify/{name}.errors"))].assert_eq(&file.report());
        for function in file.functions.iter().map(|source| &source.function).filter(|function| function.body.is_some())
        {
            assert_eq!(file.findings(function).len(), 1, "{}", function.header.name);
        }
    }
}

#[test]
fn valid_sil_is_accepted() {
    let programs = fs::read_dir(test_data("programs")).unwrap().map(|entry| entry.unwrap().path());
    let hand_written =
        ["verify/valid.sil", "verify/tolerated.sil", "syntax/objective-c.sil", "syntax/raw-identifiers.sil"]
            .map(test_data);
    for path in programs.filter(|path| path.extension().unwrap() == "sil").chain(hand_written) {
        assert_eq!(File::new(&fs::read_to_string(&path).unwrap()).report(), "", "{path:?}");
    }
}

#[test]
fn what_cannot_be_read_causes_no_further_error() {
    let lines = [
        "future_release %c",
        "destroy_value %c oops",
        "destroy_value %typo",
        "%d = future_move %c\n  destroy_value %d",
    ];
    for line in lines {
        let text = format!(
            "sil [ossa] @f : $@convention(thin) (@owned Builtin.NativeObject) -> () {{
bb0(%c : @owned $Builtin.NativeObject):\n  {line}\n  %unit = tuple ()\n  return %unit\n}}\n"
        );
        assert_eq!(File::new(&text).report(), "", "{line}");
        assert!(File::new(&text.replace(line, "")).report().starts_with("@f: leak"));
    }
}

#[test]
fn swapping_operands_and_lines_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let text = fs::read_to_string(test_data("programs/ledger.ossa.sil")).unwrap();
    let mut found = 0;
    for _ in 0..30 {
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        for _ in 0..60 {
            let at = random.usize(1..lines.len());
            match lines[at].rfind('%') {
                Some(sign) if random.bool() => lines[at].replace_range(sign..=sign, "%1"),
                _ if lines[at].starts_with("  ") => lines.swap(at, at - 1),
                _ => {}
            }
        }
        found += File::new(&lines.join("\n")).report().lines().count();
    }
    assert!(found > 0);
}
