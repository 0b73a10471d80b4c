//! The reducer, with tests that look at the text.

use anyhow::Result;
use expect_test::expect;
use resil_ide::{Checks, Host, Severity};
use resil_inspect::reduce::{Judge, reduce, size};

const PARADE: &str = include_str!("../../../../test-data/inspect/Parade.sil");
const SHELF: &str = include_str!("../../../../test-data/inspect/Shelf.sil");
const SAMPLE: &str = include_str!("../../../../test-data/tools/sample.sil");

/// Passes a text that has all of `wanted`, and insists that it has no errors but the `tolerated`.
struct Having<'a> {
    wanted: &'a [&'a str],
    tolerated: &'a str,
}

impl Judge for Having<'_> {
    fn passes(&self, candidate: &str) -> Result<bool> {
        let mut host = Host::batch();
        let file = host.set_text("candidate.sil", candidate.to_owned());
        for found in host.check(file, &Checks::verifier()) {
            assert!(found.severity != Severity::Error || found.code == self.tolerated, "{found:?} in\n{candidate}");
        }
        Ok(self.wanted.iter().all(|text| candidate.contains(text)))
    }

    fn keep(&self, best: &str) -> Result<()> {
        assert!(self.passes(best)?);
        Ok(())
    }
}

fn reduced(text: &str, wanted: &[&str], jobs: usize) -> String {
    reduce(text.to_owned(), jobs, &Having { wanted, tolerated: "" }).unwrap()
}

#[test]
fn blocks_instructions_arguments_and_positions_go() {
    expect![[r#"
        sil @$s4main5march_6roundsyAA4BandC_SitF : $@convention(thin) (@guaranteed Band) -> () {
        bb0(%0 : $Band):
          %1 = class_method %0, #Band.play : (Band) -> () -> (), $@convention(method) (@guaranteed Band) -> ()
          unreachable
        }
    "#]]
    .assert_eq(&reduced(PARADE, &["= class_method %", "#Band.play :"], 1));
}

#[test]
fn members_conformances_and_entries_go() {
    expect![[r#"
        struct Tag {
          @_hasStorage var label: String { get set }
        }

        sil_witness_table hidden Tag: Labelled module main {
          method #Labelled.unrelated: <Self where Self : Labelled> (Self) -> () -> () : @$s4main3TagVAA8LabelledA2aDP9unrelatedyyFTW
        }
    "#]].assert_eq(&reduced(
        SHELF,
        &["struct Tag", "var label: String { get set }", "method #Labelled.unrelated"],
        2,
    ));
}

#[test]
fn the_number_of_jobs_makes_no_difference() {
    let wanted = ["switch_enum", "apply %", "global_addr"];
    assert_eq!(reduced(SAMPLE, &wanted, 1), reduced(SAMPLE, &wanted, 3));
}

#[test]
fn an_input_with_errors_is_reduced_without_new_kinds() {
    let broken = SAMPLE.replace("  return %3\n", "  return %nothing\n");
    let judge = Having { wanted: &["%nothing"], tolerated: "undefined-name" };
    let small = reduce(broken, 1, &judge).unwrap();
    assert!(small.contains("%nothing") && size(&small) < 15, "{small}");
}

/// Accepts candidates at random, and so leads the cuts through shapes that no test of the text would.
struct Fickle(u64);

impl Judge for Fickle {
    fn passes(&self, candidate: &str) -> Result<bool> {
        Ok(candidate.contains("bb1") && fastrand::Rng::with_seed(self.0 + candidate.len() as u64).u8(..3) == 0)
    }

    fn keep(&self, _: &str) -> Result<()> {
        Ok(())
    }
}

#[test]
fn every_reduction_ends_in_valid_sil() {
    for (seed, text) in (0..6).zip([PARADE, SAMPLE, SHELF].into_iter().cycle()) {
        let small = reduce(text.to_owned(), 1, &Fickle(seed << 32)).unwrap();
        assert!(small == text || Having { wanted: &["bb1"], tolerated: "" }.passes(&small).unwrap());
    }
}
