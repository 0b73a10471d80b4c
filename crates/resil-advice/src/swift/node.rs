//! A node of tree-sitter's Swift grammar that knows its file.

use resil_ide::SourceLocation;

use super::sources::{File, Sources};

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub(crate) sources: &'a Sources,
    pub(crate) file: &'a File,
    inner: tree_sitter::Node<'a>,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.file, other.file) && self.inner == other.inner
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(sources: &'a Sources, file: &'a File, inner: tree_sitter::Node<'a>) -> Node<'a> {
        Node { sources, file, inner }
    }

    fn with(self, inner: tree_sitter::Node<'a>) -> Node<'a> {
        Node { inner, ..self }
    }

    pub(crate) fn kind(self) -> &'a str {
        self.inner.kind()
    }

    pub(crate) fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub(crate) fn is_identifier(self) -> bool {
        matches!(self.kind(), "simple_identifier" | "type_identifier")
    }

    pub(crate) fn is_comment(self) -> bool {
        matches!(self.kind(), "comment" | "multiline_comment")
    }

    pub(crate) fn text(self) -> &'a str {
        self.file.text.get(self.inner.byte_range()).unwrap_or_default()
    }

    pub(crate) fn start(self) -> usize {
        self.inner.start_byte()
    }

    pub(crate) fn end(self) -> usize {
        self.inner.end_byte()
    }

    pub(crate) fn contains(self, other: Node<'_>) -> bool {
        std::ptr::eq(self.file, other.file) && self.start() <= other.start() && other.end() <= self.end()
    }

    /// As the compiler would state it, with the column in bytes.
    pub(crate) fn location(self) -> SourceLocation {
        let start = self.inner.start_position();
        SourceLocation { file: self.file.name.clone(), line: start.row as u32 + 1, column: start.column as u32 + 1 }
    }

    /// The file's line end and the node's indentation, if the node begins its line.
    pub(crate) fn line_break(self) -> Option<String> {
        let indentation = self.file.line_before(self.start());
        let has_returns = self.file.text.split('\n').next().is_some_and(|line| line.ends_with('\r'));
        indentation.trim().is_empty().then(|| format!("{}{indentation}", if has_returns { "\r\n" } else { "\n" }))
    }

    pub(crate) fn parent(self) -> Option<Node<'a>> {
        Some(self.with(self.inner.parent()?))
    }

    pub(crate) fn parent_of_kind(self, kind: &str) -> Option<Node<'a>> {
        self.parent().filter(|parent| parent.is(kind))
    }

    /// Itself, then outwards.
    pub(crate) fn and_ancestors(self) -> impl Iterator<Item = Node<'a>> {
        // From the top, since tree-sitter finds each parent by a walk from there.
        let mut root = self.inner;
        while let Some(parent) = root.parent() {
            root = parent;
        }
        let is_above = |node: &tree_sitter::Node<'a>| *node != self.inner;
        let path =
            std::iter::successors(Some(root), |node| is_above(node).then(|| node.child_with_descendant(self.inner))?);
        path.collect::<Vec<_>>().into_iter().rev().map(move |node| self.with(node))
    }

    pub(crate) fn ancestors(self) -> impl Iterator<Item = Node<'a>> {
        self.and_ancestors().skip(1)
    }

    pub(crate) fn children(self) -> std::vec::IntoIter<Node<'a>> {
        let mut cursor = self.inner.walk();
        self.inner.children(&mut cursor).map(|child| self.with(child)).collect::<Vec<_>>().into_iter()
    }

    pub(crate) fn children_of_kind(self, kind: &'static str) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.children().filter(move |child| child.is(kind))
    }

    pub(crate) fn child(self, kind: &'static str) -> Option<Node<'a>> {
        self.children_of_kind(kind).next()
    }

    pub(crate) fn field(self, name: &str) -> Option<Node<'a>> {
        Some(self.with(self.inner.child_by_field_name(name)?))
    }

    pub(crate) fn later_siblings(self) -> impl Iterator<Item = Node<'a>> {
        self.parent().into_iter().flat_map(Node::children).skip_while(move |&sibling| sibling != self).skip(1)
    }

    /// Itself and all below it, in the order of the text.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(node.children().rev());
            Some(node)
        })
    }

    /// The innermost statement that it is, or is in.
    pub(crate) fn statement(self) -> Option<Node<'a>> {
        let mut pairs = self.and_ancestors().zip(self.ancestors());
        pairs.find(|(_, parent)| matches!(parent.kind(), "statements" | "source_file")).map(|(statement, _)| statement)
    }

    pub(crate) fn is_closure(self) -> bool {
        self.is("lambda_literal")
    }

    pub(crate) fn is_loop(self) -> bool {
        matches!(self.kind(), "for_statement" | "while_statement" | "repeat_while_statement")
    }

    /// Whether a loop or a closure lies around it and not around `start`, so that it may run many times for one `start`.
    pub(crate) fn may_repeat_after(self, start: Node<'a>) -> bool {
        self.ancestors().take_while(|it| !it.contains(start)).any(|it| it.is_loop() || it.is_closure())
    }
}
