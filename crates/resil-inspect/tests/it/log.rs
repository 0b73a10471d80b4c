//! The reader of logs, on whole and on damaged ones.

use resil_ide::Host;
use resil_inspect::log;

const LOGS: [&str; 3] = [
    include_str!("../../../../test-data/inspect/roll.log"),
    include_str!("../../../../test-data/inspect/around.log"),
    include_str!("../../../../test-data/inspect/modules.log"),
];

fn summary(text: &str) -> Vec<String> {
    let describe = |it: &log::Snapshot<'_>| {
        let diffs: Vec<String> = it.functions.iter().map(log::Function::diff).collect();
        format!("{} {} {} {diffs:?} {}", it.line, it.heading, it.is_changed(), it.standalone())
    };
    log::read(text).iter().map(describe).collect()
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for text in LOGS {
        assert_eq!(summary(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), summary(text));
    }
}

#[test]
fn a_function_differs_exactly_if_it_has_a_diff() {
    let snapshots: Vec<_> = LOGS.into_iter().flat_map(log::read).collect();
    let functions = snapshots.iter().flat_map(|snapshot| &snapshot.functions).filter(|it| it.previous.is_some());
    let verdicts: Vec<(bool, bool)> = functions.map(|it| (it.differs, !it.diff().is_empty())).collect();
    assert!(verdicts.contains(&(true, true)) && verdicts.contains(&(false, false)));
    assert!(verdicts.iter().all(|(differs, has_diff)| differs == has_diff));
}

#[test]
fn each_snapshot_stands_alone_without_errors() {
    for snapshot in LOGS.into_iter().flat_map(log::read) {
        let mut host = Host::batch();
        let file = host.set_text("snapshot.sil", snapshot.standalone());
        assert_eq!(host.diagnostics(file), [], "{}", snapshot.heading);
    }
}

#[test]
fn a_damaged_log_keeps_its_headings_and_their_lines() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines: Vec<&str> = LOGS[random.usize(1..3)].split_inclusive('\n').collect();
        for _ in 0..random.usize(..8) {
            let (at, other) = (random.usize(..lines.len()), lines[random.usize(..lines.len())]);
            match random.u8(..4) {
                0 => _ = lines.remove(at),
                1 => lines.insert(at, other),
                2 => lines[at] = &other[..other.floor_char_boundary(random.usize(..=other.len()))],
                _ => lines.insert(at, ["/*\n", "\"\"\"\n", "}\n", "τ {\n"][random.usize(..4)]),
            }
        }
        let text = lines.concat();
        let snapshots = log::read(&text);
        let headings = (1..).zip(text.lines()).filter(|(_, line)| log::Heading::parse(line).is_some());
        assert!(snapshots.iter().map(|it| it.line).eq(headings.map(|(number, _)| number)), "seed {seed}");
        summary(&text);
        for function in snapshots.iter().flat_map(|snapshot| &snapshot.functions) {
            for added in function.blame(&["%".to_owned()]).into_iter().flat_map(|blame| blame.added) {
                assert!(text.lines().nth(added.line - 1).unwrap().contains(added.text), "seed {seed}");
            }
        }
    }
}
