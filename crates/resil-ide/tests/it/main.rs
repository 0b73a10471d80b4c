//! Tests of the public API.

mod dispatch;
mod editor;
mod effects;
mod fuzzed;
mod generated;
mod generator;
mod goldens;
mod host;
mod newer;
mod random_edits;
mod released_api;
mod tools;

use resil_ide::{Pass, Pipeline};

const TEXT: &str = include_str!("../../../../test-data/incremental/calls.sil");

fn cse() -> Pipeline {
    Pipeline::new(&[Pass::Cse])
}
