//! Tests of the public API.

mod custom_passes;
mod dispatch;
mod editor;
mod effects;
mod fuzzed;
mod goldens;
mod host;
mod ir;
mod isolation;
mod lints;
mod newer;
mod random_edits;
mod released_api;
mod tools;

use resil_ide::{Pass, Pipeline};

const TEXT: &str = include_str!("../../../../test-data/incremental/calls.sil");
const HERD: &str = include_str!("../../../../test-data/extending/herd.sil");
/// A function of `HERD` with a Swift name.
const TEND: &str = "$s4Herd4tendyyAA5SheepCnF";

fn cse() -> Pipeline {
    Pipeline::new(&[Pass::Cse])
}
