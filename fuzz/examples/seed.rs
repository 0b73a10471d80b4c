//! Writes a corpus for each target, and a dictionary, from the SIL files that the arguments name.

use std::collections::BTreeSet;
use std::{env, fs, io};

use resil_ir::Opcode;
use resil_syntax::split::{Kind, Piece, split};

const LONGEST_SEED: usize = 5000;

/// A function with the items that it names, the items that those name and so on, as far as they fit.
fn with_needs(text: &str, pieces: &[Piece<'_>], function: usize) -> String {
    let code = |index: usize| -> String {
        let lines = text[pieces[index].range.clone()].lines().filter_map(|line| line.split("// ").next());
        lines.map(str::trim_end).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).chain(["\n"]).collect()
    };
    let mut chosen = BTreeSet::from([function]);
    let mut all = code(function);
    for (index, piece) in pieces.iter().enumerate().cycle().take(2 * pieces.len()) {
        let is_named = !piece.name.is_empty() && all.contains(piece.name);
        let is_needed = matches!(piece.kind, Kind::Stage | Kind::Import) || is_named;
        if is_needed && all.len() + code(index).len() <= LONGEST_SEED && chosen.insert(index) {
            all += &code(index);
        }
    }
    chosen.into_iter().map(code).collect()
}

fn main() -> io::Result<()> {
    let mut seeds = BTreeSet::new();
    for path in env::args().skip(1) {
        let text = fs::read_to_string(path)?;
        let pieces: Vec<_> = split(&text).collect();
        let has_body = |piece: &Piece<'_>| piece.kind == Kind::Function && text[piece.range.clone()].contains("\nbb");
        let functions = (0..pieces.len()).filter(|&index| has_body(&pieces[index]));
        seeds.extend(functions.map(|index| with_needs(&text, &pieces, index)).filter(|it| it.len() <= LONGEST_SEED));
    }
    for target in ["parser", "passes", "edits"] {
        fs::create_dir_all(format!("corpus/{target}"))?;
        for (index, seed) in seeds.iter().enumerate() {
            let mut data = seed.clone().into_bytes();
            if target == "edits" {
                data.extend((0..32).map(|at| if at % 8 == 0 { 0xFF } else { fastrand::u8(..0x80) }));
            }
            fs::write(format!("corpus/{target}/seed-{index}"), data)?;
        }
    }
    let opcodes: String = Opcode::ALL.iter().map(|opcode| format!("\"{}\"\n", opcode.name())).collect();
    fs::write("corpus/opcodes.dict", opcodes)
}
