//! What the standard library asks of the types that conform to its protocols.

use resil_syntax::code::code;
use resil_syntax::tokens::Lexeme;

/// The members that a conforming type may have to declare, besides associated types and what the protocol inherits.
const REQUIREMENTS: &[(&str, &str)] = &[
    ("Actor", "unownedExecutor"),
    ("AdditiveArithmetic", "zero + -"),
    ("AsyncIteratorProtocol", "next"),
    ("AsyncSequence", "makeAsyncIterator"),
    ("BidirectionalCollection", "index"),
    ("BitwiseCopyable", ""),
    ("CaseIterable", "allCases"),
    ("Clock", "now minimumResolution sleep"),
    ("Codable", ""),
    ("CodingKey", "stringValue intValue init"),
    ("Collection", "startIndex endIndex index subscript indices"),
    ("Comparable", "<"),
    ("Copyable", ""),
    ("CustomDebugStringConvertible", "debugDescription"),
    ("CustomReflectable", "customMirror"),
    ("CustomStringConvertible", "description"),
    ("Decodable", "init"),
    ("Encodable", "encode"),
    ("Equatable", "=="),
    ("Error", ""),
    ("Escapable", ""),
    ("GlobalActor", "shared"),
    ("Hashable", "hash hashValue"),
    ("Identifiable", "id"),
    ("IteratorProtocol", "next"),
    ("LosslessStringConvertible", "init"),
    ("MutableCollection", "subscript"),
    ("OptionSet", "init rawValue"),
    ("RandomAccessCollection", "index distance"),
    ("RandomNumberGenerator", "next"),
    ("RangeReplaceableCollection", "init replaceSubrange"),
    ("RawRepresentable", "init rawValue"),
    ("Sendable", ""),
    ("SendableMetatype", ""),
    ("Sequence", "makeIterator"),
    ("SetAlgebra", "init contains union intersection symmetricDifference insert remove update"),
    ("SetAlgebra", "isEmpty formUnion formIntersection formSymmetricDifference"),
    ("Strideable", "distance advanced"),
    ("TextOutputStream", "write"),
    ("TextOutputStreamable", "write"),
];

/// The declaration of a top-level type, up to its members.
pub(super) fn head_of(name: &str) -> Option<&'static str> {
    resil_types::standard_type(name)?.1.split('{').next()
}

/// A top-level name of `Swift` or `_Concurrency`.
pub(super) struct LibraryType {
    name: String,
    pub(super) module: &'static str,
    /// Or an alias for several protocols, as `Codable` is.
    pub(super) is_protocol: bool,
    /// The names that it inherits.
    pub(super) inherits: Vec<&'static str>,
    /// Those, and the names in its constraints on other types: `Hashable` for `Set`.
    pub(super) constraints: Vec<&'static str>,
    associated_types: Vec<&'static str>,
}

impl LibraryType {
    pub(super) fn named(name: &str) -> Option<LibraryType> {
        let (module, text) = resil_types::standard_type(name)?;
        let words = |text: &'static str| code(text).filter(|it| it.lexeme == Lexeme::Word).map(|it| it.text);
        let (head, rest) = text.split_once('{').unwrap_or((text, ""));
        let is_protocol = head.contains("protocol ") || head.contains("typealias ") && head.contains(" & ");
        let (inherits, clause) = head.split_once(" where ").unwrap_or((head, ""));
        let members = if is_protocol { rest.split('}').next().unwrap_or_default() } else { "" };
        let inherits: Vec<_> = words(inherits).filter(|&word| is_protocol && word != name).collect();
        Some(LibraryType {
            name: name.to_owned(),
            module,
            is_protocol,
            constraints: inherits.iter().copied().chain(words(clause)).chain(words(members)).collect(),
            inherits,
            associated_types: members.split("associatedtype ").skip(1).filter_map(|it| words(it).next()).collect(),
        })
    }

    /// The names of the members that a conformance to it is known to need.
    pub(super) fn requirements(&self) -> Vec<&'static str> {
        let mut names = self.associated_types.clone();
        for (_, listed) in REQUIREMENTS.iter().filter(|(protocol, _)| *protocol == self.name) {
            names.extend(listed.split_whitespace());
        }
        if self.is_literal_protocol() {
            names.push("init");
        }
        names
    }

    /// Whether it needs no others.
    pub(super) fn has_known_requirements(&self) -> bool {
        self.is_literal_protocol() || REQUIREMENTS.iter().any(|(protocol, _)| *protocol == self.name)
    }

    fn is_literal_protocol(&self) -> bool {
        self.name.starts_with("ExpressibleBy")
    }
}
