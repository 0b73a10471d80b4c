//! The check along paths, against a search of every path, and on a function too large for a quadratic one.

use std::fmt::Write;

use crate::File;

const HEADER: &str = "sil [ossa] @f : $@convention(thin) (@guaranteed Builtin.NativeObject, Builtin.Int1) -> () {
entry(%source : @guaranteed $Builtin.NativeObject, %flag : $Builtin.Int1):\n";

/// A block's uses of the one value, `true` for a consuming one, and its successors.
type Block = (Vec<bool>, Vec<usize>);

/// The compiler sees no fault in a value that is consumed, but only where no path leads.
fn is_consumed_out_of_reach(blocks: &[Block]) -> bool {
    let mut is_reachable = vec![false; blocks.len()];
    let mut pending = vec![0];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reachable[block], true) {
            pending.extend(&blocks[block].1);
        }
    }
    let consuming: Vec<usize> = (0..blocks.len()).filter(|&block| blocks[block].0.contains(&true)).collect();
    !consuming.is_empty() && consuming.iter().all(|&block| !is_reachable[block])
}

fn is_valid(blocks: &[Block]) -> bool {
    if is_consumed_out_of_reach(blocks) {
        return true;
    }
    let mut seen = vec![[false; 2]; blocks.len()];
    let mut pending = vec![(0, true)];
    while let Some((block, mut is_alive)) = pending.pop() {
        if std::mem::replace(&mut seen[block][usize::from(is_alive)], true) {
            continue;
        }
        let (uses, successors) = &blocks[block];
        for consumes in uses {
            if !std::mem::replace(&mut is_alive, !consumes) {
                return false;
            }
        }
        if successors.is_empty() && is_alive {
            return false;
        }
        pending.extend(successors.iter().map(|&next| (next, is_alive)));
    }
    true
}

#[test]
fn agrees_with_a_search_of_every_path() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut valid = 0;
    for _ in 0..3000 {
        let count = random.usize(1..7);
        let mut text = format!("{HEADER}  %v = copy_value %source\n  br b0\n");
        let mut blocks = Vec::new();
        for block in 0..count {
            let uses: Vec<bool> = (0..random.usize(..4).saturating_sub(1)).map(|_| random.bool()).collect();
            // The first successor lies ahead, so there are no dead ends.
            let successors =
                if block + 1 == count { vec![] } else { vec![random.usize(block + 1..count), random.usize(..count)] };
            writeln!(text, "b{block}:").unwrap();
            text.extend(
                uses.iter().map(|&consumes| if consumes { "  destroy_value %v\n" } else { "  fix_lifetime %v\n" }),
            );
            match successors[..] {
                [first, second] => writeln!(text, "  cond_br %flag, b{first}, b{second}").unwrap(),
                _ => text.push_str("  %unit = tuple ()\n  return %unit\n}\n"),
            }
            blocks.push((uses, successors));
        }
        assert_eq!(File::new(&text).report().is_empty(), is_valid(&blocks), "{text}");
        valid += usize::from(is_valid(&blocks));
    }
    assert!(valid > 100, "{valid}");
}

#[test]
fn one_leak_among_many_values_live_across_many_blocks() {
    let mut text = HEADER.to_owned();
    text.extend((0..20_000).map(|value| format!("  %v{value} = copy_value %source\n")));
    text.extend(
        (0..20_000).map(|n| format!("  cond_br %flag, l{n}, r{n}\nl{n}:\n  br j{n}\nr{n}:\n  br j{n}\nj{n}:\n")),
    );
    text.extend((1..20_000).map(|value| format!("  destroy_value %v{value}\n")));
    text.push_str("  %unit = tuple ()\n  return %unit\n}\n");
    expect_test::expect![[r#"
        @f: leak
          `%v0` is not consumed before the function exits
            | return %unit
          `%v0` is defined here
            | %v0 = copy_value %source
    "#]]
    .assert_eq(&File::new(&text).report());
}

#[test]
fn a_borrow_is_passed_through_any_number_of_unmarked_arguments() {
    let mut text = format!("{HEADER}  %b0 = begin_borrow %source\n");
    text.extend(
        (1..=500).map(|n| format!("  br l{n}(%b{})\nl{n}(%b{n} : @guaranteed $Builtin.NativeObject):\n", n - 1)),
    );
    text.push_str("  end_borrow %b500\n  %unit = tuple ()\n  return %unit\n}\n");
    assert_eq!(File::new(&text).report(), "");
    assert!(File::new(&text.replace("  end_borrow %b500\n", "")).report().starts_with("@f: scope"));
}
