//! The source under a walk. Its sibling modules each add their part of the walk to it.

use tree_sitter::Node;

use crate::classify::syntax;
use crate::classify::text::listed;

#[derive(Clone, Copy)]
pub(super) struct PowerShell<'s> {
    pub source: &'s str,
    pub lower: &'s str,
}

impl<'s> PowerShell<'s> {
    pub fn text(self, node: Node) -> &'s str {
        syntax::text(node, self.source)
    }

    pub fn name(self, node: Node) -> &'s str {
        syntax::text(node, self.lower)
    }
}

/// Skips the dozen levels of precedence that wrap every expression.
pub(super) fn innermost(mut node: Node) -> Node {
    while node.child_count() == 1
        && (node.kind().ends_with("_expression") || listed("string_literal integer_literal", node.kind()))
        && let Some(child) = node.named_child(0)
    {
        node = child;
    }
    node
}

/// How many numbers `1..8` spans.
pub(super) fn range_length(text: &str) -> Option<u64> {
    let (first, last) = text.split_once("..")?;
    Some(first.parse::<u64>().ok()?.abs_diff(last.parse().ok()?).saturating_add(1))
}
