//! Any text can be a module's interface. No question about the types that it names panics or hangs.

#![no_main]

use std::collections::BTreeSet;

use libfuzzer_sys::fuzz_target;
use resil_ide::{Checks, Host, ModuleText, Pass, Pipeline};

const MAX_NAMES: usize = 12;

/// A function that asks whether a type is loadable and `Sendable`, and what its parts and its element are.
fn user(index: usize, ty: &str) -> String {
    format!(
        "sil [ossa] @use{index} : $@convention(thin) @async (@in_guaranteed {ty}) -> () {{
        bb0(%0 : $*{ty}):
          %1 = alloc_stack ${ty}
          copy_addr %0 to [init] %1
          %2 = function_ref @take : $@convention(thin) @async <T> (@sil_sending @in T) -> ()
          %3 = apply %2<{ty}>(%1) : $@convention(thin) @async <T> (@sil_sending @in T) -> ()
          dealloc_stack %1
          %5 = alloc_stack ${ty}.Element
          dealloc_stack %5
          return %3
        }}\n"
    )
}

fn check(interface: String) {
    let words = interface.split(|c: char| !c.is_ascii_alphanumeric());
    let names: BTreeSet<&str> = words.filter(|word| word.starts_with(|c: char| c.is_ascii_uppercase())).collect();
    let mut sil = "sil_stage raw\nimport Swift\nimport Lib\n".to_owned();
    sil += "sil @take : $@convention(thin) @async <T> (@sil_sending @in T) -> ()\n";
    for (index, name) in names.into_iter().take(MAX_NAMES).enumerate() {
        sil += &user(2 * index, name);
        sil += &user(2 * index + 1, &format!("{name}<Int>"));
    }
    let loader = move |module: &str| (module == "Lib").then(|| ModuleText::Interface(interface.clone()));
    let mut host = Host::batch_with_imports(Box::new(loader));
    let file = host.set_text("a.sil", sil);
    host.check(file, &Checks::usual());
    host.optimize(file, &Pipeline::new(&[Pass::Sroa, Pass::Mem2Reg]).with_print_types(true));
}

fuzz_target!(|data: &[u8]| resil_fuzz::on_one_thread(|| check(String::from_utf8_lossy(data).into_owned())));
