//! The parser and the printer, over `test-data/`.

mod declarations;
mod newer;
mod pasted;
mod recovery;
mod round_trip;
mod types;

use std::path::PathBuf;

fn test_data(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../test-data").join(name)
}
