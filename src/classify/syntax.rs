//! Parsing under a work budget.
//!
//! A size cap alone is not enough: error recovery and scanners that look ahead to the end of the
//! input are both quadratic. The budget counts parser steps and bytes read, never time, so the
//! same call always gets the same answer.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// The lexer is fed this much at a time, so that reading the same text again is counted.
const CHUNK_BYTES: usize = 128;

#[derive(Clone, Copy)]
pub(super) enum Grammar {
    Bash,
    PowerShell,
    TypeScript,
}

impl Grammar {
    fn new_parser(self) -> Option<Parser> {
        let language = match self {
            Self::Bash => tree_sitter_bash::LANGUAGE,
            Self::PowerShell => tree_sitter_powershell::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        };
        let mut parser = Parser::new();
        parser.set_language(&language.into()).ok().map(|()| parser)
    }
}

/// What one call may still spend on parsing, nested scripts included.
#[derive(Default)]
pub(super) struct Budget {
    /// Progress reports; tree-sitter makes one every hundred parser steps.
    pub ticks: u32,
    /// Chunks of source handed to the lexer.
    pub chunks: u32,
}

thread_local! {
    static PARSERS: RefCell<[Option<Parser>; 3]> = const { RefCell::new([None, None, None]) };
}

/// Parses `source`, unless it has a syntax error or outruns the budget.
pub(super) fn parse(grammar: Grammar, source: &str, budget: &mut Budget) -> Option<Tree> {
    budget.ticks = budget.ticks.checked_sub(1)?;
    let mut parser =
        PARSERS.with_borrow_mut(|parsers| parsers[grammar as usize].take()).or_else(|| grammar.new_parser())?;
    let exhausted = Cell::new(false);
    let spend = |allowance: &mut u32| {
        exhausted.set(exhausted.get() || *allowance == 0);
        *allowance = allowance.saturating_sub(1);
        !exhausted.get()
    };
    let mut read = |offset: usize, _| {
        let end = source.ceil_char_boundary(offset.saturating_add(CHUNK_BYTES));
        let chunk = source.as_bytes().get(offset..end);
        chunk.filter(|_| spend(&mut budget.chunks)).unwrap_or_default()
    };
    let mut progress = |state: &ParseState| {
        if spend(&mut budget.ticks) && !state.has_error() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    if tree.is_none() {
        // An interrupted parser would otherwise resume on the next source.
        parser.reset();
    }
    PARSERS.with_borrow_mut(|parsers| parsers[grammar as usize] = Some(parser));
    tree.filter(|tree| !exhausted.get() && !tree.root_node().has_error())
}

pub(super) fn text<'s>(node: Node, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// Every child but comments, punctuation included.
pub(super) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The children that are neither comments nor punctuation.
pub(super) fn parts(node: Node) -> Vec<Node> {
    let mut parts = children(node);
    parts.retain(Node::is_named);
    parts
}

/// A node and everything under it in source order, without recursion.
pub(super) fn descendants(node: Node) -> impl Iterator<Item = Node> {
    let mut cursor = node.walk();
    let mut done = false;
    std::iter::from_fn(move || {
        let node = (!done).then(|| cursor.node())?;
        if !cursor.goto_first_child() {
            while !done && !cursor.goto_next_sibling() {
                done = !cursor.goto_parent();
            }
        }
        Some(node)
    })
}
