//! Embeds resil: loads a file, breaks it, and reads the diagnostics on another thread.
//!
//! ```sh
//! cargo run --example embed -- test-data/programs/ledger.ossa.sil
//! ```

use std::error::Error;

use resil_ide::Host;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a .sil file")?;
    let text = std::fs::read_to_string(&path)?;
    let typo = text.find("return %").ok_or("the file has no `return`")? + "return %".len();

    let mut host = Host::new();
    let file = host.set_text(&path, text);
    println!("{} problems at first", host.diagnostics(file).len());
    host.take_activity();

    host.edit(file, typo..typo, "oops");
    let snapshot = host.snapshot();
    let worker = std::thread::spawn(move || snapshot.diagnostics(file));
    for diagnostic in worker.join().map_err(|_| "the worker panicked")?? {
        println!("{path}:{}: {}", diagnostic.location.line, diagnostic.message);
    }
    println!("analysed again: {:?}", host.take_activity().recomputed["body"]);
    Ok(())
}
