//! The declarations of `Swift` and `_Concurrency`, built in.

/// The declarations that are filed under `root`.
pub fn declarations(_root: &str) -> Vec<resil_ir::decl::Decl> {
    Vec::new()
}
