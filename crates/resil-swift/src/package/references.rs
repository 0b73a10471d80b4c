//! The names that a Swift file provides and uses, from the compiler's `.swiftdeps` file.
//!
//! That is an LLVM bitstream: a table of identifiers, then nodes, each perhaps followed by a fingerprint.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use llvm_bitcode::Bitcode;
use llvm_bitcode::bitcode::{BitcodeElement, Payload, Record};
use serde::{Deserialize, Serialize};

use crate::stamp::{Fingerprint, fingerprint};

const FORMAT_VERSION: u64 = 1;

const METADATA_RECORD: u64 = 1;
const NODE_RECORD: u64 = 2;
const FINGERPRINT_RECORD: u64 = 3;
const IDENTIFIER_RECORD: u64 = 5;

const EXTERNAL_NODE: u64 = 5;
const SOURCE_FILE_NODE: u64 = 6;

/// Stands for a top-level name, a type, a member of a type, or all that a type may gain.
pub(super) type Key = Fingerprint;

#[derive(Serialize, Deserialize)]
pub(super) struct References {
    /// Each with a fingerprint that changes whenever its declaration may have. Function bodies are no part of that.
    pub(super) provides: BTreeMap<Key, Fingerprint>,
    pub(super) uses: Vec<Key>,
    /// The module files and headers that the compiler read.
    #[serde(skip)]
    pub(super) externals: BTreeSet<PathBuf>,
}

struct Node {
    kind: u64,
    context: String,
    name: String,
    is_provided: bool,
    fingerprint: String,
}

impl Node {
    /// An extension has the fingerprint of its body after the name of its type. Here all count as the type.
    fn key(&self) -> Key {
        fingerprint((self.kind, self.context.split('@').next(), &self.name))
    }
}

impl References {
    pub(super) fn parse(bytes: &[u8]) -> Result<References> {
        let nodes = nodes(bytes)?;
        // It covers the file's tokens outside the braces of its types and functions.
        let file = nodes.iter().find(|node| node.kind == SOURCE_FILE_NODE).context("it describes no file")?;
        let (mut provides, mut uses, mut externals) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        for node in &nodes {
            match node.kind {
                SOURCE_FILE_NODE => {}
                EXTERNAL_NODE => _ = externals.insert(PathBuf::from(&node.name)),
                _ if node.is_provided => {
                    let sum: &mut Fingerprint = provides.entry(node.key()).or_default();
                    *sum = sum.wrapping_add(fingerprint((&file.fingerprint, &node.context, &node.fingerprint)));
                    // The compiler has one node for a name that the file both provides and looks up.
                    uses.insert(node.key());
                }
                _ => _ = uses.insert(node.key()),
            }
        }
        Ok(References { provides, uses: uses.into_iter().collect(), externals })
    }
}

fn nodes(bytes: &[u8]) -> Result<Vec<Node>> {
    ensure!(bytes.starts_with(b"DEPS"), "it has another signature");
    let mut blocks = Bitcode::new(bytes)?.elements;
    let elements = blocks.iter_mut().filter_map(BitcodeElement::as_block_mut).flat_map(|block| &mut block.elements);
    let mut identifiers = vec![String::new()];
    let mut nodes: Vec<Node> = Vec::new();
    for record in elements.filter_map(BitcodeElement::as_record_mut) {
        match (record.id, record.fields()) {
            (METADATA_RECORD, fields) => ensure!(fields.first() == Some(&FORMAT_VERSION), "it has another version"),
            (IDENTIFIER_RECORD, _) => identifiers.push(text(record)),
            (NODE_RECORD, &[kind, _aspect, context, name, is_provided]) => {
                let identifier = |index: u64| identifiers.get(index as usize).cloned().context("it lacks a name");
                let (context, name) = (identifier(context)?, identifier(name)?);
                nodes.push(Node { kind, context, name, is_provided: is_provided != 0, fingerprint: String::new() });
            }
            (NODE_RECORD, _) => anyhow::bail!("it has another kind of node"),
            (FINGERPRINT_RECORD, _) => nodes.last_mut().context("it lacks a node")?.fingerprint = text(record),
            _ => {}
        }
    }
    Ok(nodes)
}

fn text(record: &mut Record) -> String {
    match record.take_payload() {
        Some(Payload::Blob(bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
        _ => String::new(),
    }
}
