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

/// The operands and operators of a test or of arithmetic, in the order in which they are written.
fn expression_leaves(node: Node) -> Vec<Node> {
    let (mut leaves, mut pending) = (Vec::new(), Vec::from_iter(syntax::parts(node).into_iter().rev()));
    while let Some(part) = pending.pop() {
        match part.kind() {
            kind if kind.ends_with("_expression") => pending.extend(syntax::children(part).into_iter().rev()),
            _ => leaves.push(part),
        }
    }
    leaves
}
