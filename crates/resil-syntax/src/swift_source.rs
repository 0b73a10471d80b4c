//! What only a Swift file's source tells, since the compiler does not print it in SIL.

mod lexer;
mod local_types;
mod unsafe_names;

use resil_ir::Symbol;

use self::lexer::{Token, tokens};
pub use self::local_types::LocalTypes;
pub use self::unsafe_names::UnsafeName;
use self::unsafe_names::unsafe_names;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct SwiftSource {
    pub unsafe_names: Vec<UnsafeName>,
    /// In the order of the text.
    pub local_types: Vec<LocalTypes>,
    /// The SIL of a whole module has the imports of all its files.
    pub imports: Vec<FileImport>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileImport {
    pub module: Symbol,
    pub is_preconcurrency: bool,
}

impl SwiftSource {
    pub fn read(source: &str) -> SwiftSource {
        let tokens = tokens(source);
        SwiftSource {
            unsafe_names: unsafe_names(&tokens),
            local_types: local_types::find(source, &tokens),
            imports: imports(&tokens),
        }
    }
}

fn imports(tokens: &[Token<'_>]) -> Vec<FileImport> {
    const KINDS: [&str; 8] = ["struct", "class", "enum", "protocol", "typealias", "func", "let", "var"];
    let mut imports = Vec::new();
    let mut is_preconcurrency = false;
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "preconcurrency" => is_preconcurrency = true,
            "import" => {
                let module = tokens[index + 1..].iter().find(|it| !KINDS.contains(&it.text));
                let module = module.map(|it| Symbol::new(it.text.trim_matches('`')));
                imports.extend(module.map(|module| FileImport { module, is_preconcurrency }));
                is_preconcurrency = false;
            }
            // The attribute was that of another declaration.
            "{" | "}" | "=" => is_preconcurrency = false,
            _ => {}
        }
    }
    imports
}
