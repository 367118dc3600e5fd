//! Walks PowerShell.
//!
//! The source is parsed in lower case, which keeps every offset. Names are read from that copy,
//! and arguments from the original, where case may tell two URLs apart.

mod cmdlets;
mod commands;
mod expressions;
mod members;
mod statements;

use tree_sitter::Node;

use crate::classify::syntax;
use crate::classify::text::listed;
pub(super) use statements::run;

/// The source under a walk. Each of the modules above adds its part of the walk to it.
#[derive(Clone, Copy)]
struct PowerShell<'s> {
    source: &'s str,
    lower: &'s str,
}

impl<'s> PowerShell<'s> {
    fn text(self, node: Node) -> &'s str {
        syntax::text(node, self.source)
    }

    fn name(self, node: Node) -> &'s str {
        syntax::text(node, self.lower)
    }
}

/// Skips the dozen levels of precedence that wrap every expression.
fn innermost(mut node: Node) -> Node {
    while node.child_count() == 1
        && (node.kind().ends_with("_expression") || listed("string_literal integer_literal", node.kind()))
        && let Some(child) = node.named_child(0)
    {
        node = child;
    }
    node
}

/// How many numbers `1..8` spans.
fn range_length(text: &str) -> Option<u64> {
    let (first, last) = text.split_once("..")?;
    Some(first.parse::<u64>().ok()?.abs_diff(last.parse().ok()?).saturating_add(1))
}
