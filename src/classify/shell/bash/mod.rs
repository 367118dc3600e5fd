//! Walks bash.

mod statements;
mod words;

use tree_sitter::Node;

use crate::classify::syntax;
pub(super) use statements::run;

/// The source under a walk. Each of the modules above adds its part of the walk to it.
#[derive(Clone, Copy)]
struct Bash<'s> {
    source: &'s str,
}

impl<'s> Bash<'s> {
    fn text(self, node: Node) -> &'s str {
        syntax::text(node, self.source)
    }
}
