//! A large SIL file that `sil-opt` reads too: a compiler-emitted one, followed by renamed copies of its functions.

use std::io::{self, Write};

/// The older dialect, which every supported `sil-opt` reads.
const SEED: &str = "test-data/programs/shapes.raw-6-0.sil";

/// Writes at least `size` bytes.
pub(super) fn write(mut out: impl Write, size: usize) -> io::Result<()> {
    let seed = std::fs::read_to_string(crate::repository().join(SEED))?;
    out.write_all(seed.as_bytes())?;
    let (mut written, mut copy) = (seed.len(), 0);
    while written < size {
        copy += 1;
        let text = copy_of_functions(&seed, copy);
        out.write_all(text.as_bytes())?;
        written += text.len();
    }
    Ok(())
}

fn copy_of_functions(seed: &str, copy: usize) -> String {
    let mut text = String::new();
    let mut in_function = false;
    for line in seed.lines() {
        if line.starts_with("sil ") && line.ends_with('{') {
            in_function = true;
            text += &line.replacen(" : $", &format!("_{copy} : $"), 1);
            text.push('\n');
        } else if in_function {
            in_function = !line.starts_with('}');
            text += if in_function { line } else { "}\n" };
            text.push('\n');
        }
    }
    with_fresh_uuids(&text, copy)
}

/// An opened archetype's UUID must be unique in its module, so its last group becomes the number of the copy.
fn with_fresh_uuids(text: &str, copy: usize) -> String {
    let mut pieces = text.split("@opened(\"");
    let mut fresh = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        fresh += &format!("@opened(\"{}{copy:012X}{}", &piece[..24], &piece[36..]);
    }
    fresh
}

#[cfg(test)]
mod tests {
    use resil_ide::Host;

    #[test]
    fn is_valid_and_can_be_edited() {
        let mut bytes = Vec::new();
        super::write(&mut bytes, 100_000).unwrap();
        let text = String::from_utf8(bytes).unwrap();
        assert!(text.len() >= 100_000);

        let mut host = Host::new();
        let file = host.set_text("generated.sil", text.clone());
        assert_eq!(host.diagnostics(file), []);
        assert!(crate::bench::edits::measure(text).unwrap().iter().all(|(_, times)| !times.is_empty()));
    }
}
