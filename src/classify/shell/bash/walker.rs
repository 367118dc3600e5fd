//! The source under a walk. `statements` and `words` each add their part of the walk to it.

use tree_sitter::Node;

use crate::classify::syntax;

#[derive(Clone, Copy)]
pub(super) struct Bash<'s> {
    pub source: &'s str,
}

impl<'s> Bash<'s> {
    pub fn text(self, node: Node) -> &'s str {
        syntax::text(node, self.source)
    }
}
