//! `sample SEED` prints the program of a seed. `sample BEFORE AFTER` compares two files, such as that program and what
//! another optimizer makes of it.

use std::error::Error;
use std::fs::read_to_string;

use resil_interpreter::{Behaviour, Choices, generate};

fn main() -> Result<(), Box<dyn Error>> {
    match &*std::env::args().skip(1).collect::<Vec<_>>() {
        [seed] => print!("{}", generate(&mut Choices::from_seed(seed.parse()?))),
        [before, after] => Behaviour::of(&read_to_string(before)?)?.compare(&read_to_string(after)?)?,
        _ => return Err("expected a seed, or two SIL files".into()),
    }
    Ok(())
}
