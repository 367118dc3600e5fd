//! Finds what a program searches for, what it may change, and whether it can act without a tool call.

use serde_json::Value;
use tree_sitter::Node;

use super::literal;
use crate::classify::syntax::{self, Budget, Grammar, descendants, parts, text};
use crate::classify::text::{hash, listed};

const MAX_SOURCE_BYTES: usize = 16 * 1024;
/// Two kilobytes of dense code take about 45 ticks.
const PARSE_BUDGET: Budget = Budget { ticks: 100, chunks: 2048 };
/// Nested calls are each read whole, so the nodes read for all of them are capped together.
const MAX_NODES_READ: usize = 40_000;
/// Classifying a shell call takes a parse of its own; later ones are taken for actions.
const MAX_CLASSIFIED_BYTES: usize = 2048;

/// Names through which a program reaches the world without a tool call.
const OUTSIDE_ACCESS: &str = "require fetch process eval globalThis global Function WebSocket \
    XMLHttpRequest Worker Deno Bun module";
/// Calls whose literal arguments say what is looked for, or which part is looked at.
const SEARCHES: &str = "includes indexOf lastIndexOf match matchAll search startsWith endsWith \
    slice substring substr splice at split test exec has get RegExp";
/// Calls whose callback says what is looked for.
const FILTERS: &str = "filter find findIndex findLast findLastIndex some every";
/// The fields of tool results. Any other that a program picks is a question about the data.
const RESULT_FIELDS: &str = "stdout stderr text exitCode job id status detail label kind lines length";
const COMPARISONS: &str = "== === != !== < <= > >=";

/// What tells one program from another when their nested calls and results are alike.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traits {
    /// It can act or learn other than through `tools`, or could not be read.
    pub opaque: bool,
    /// A hash for each way it searches or slices what it reads.
    pub searches: Vec<u64>,
    /// A hash for each tool call that is not evidently a probe or a no-op.
    pub actions: Vec<u64>,
}

/// Whether a call of this tool only reads. Its arguments are worked out on demand, where they can be.
pub(crate) type OnlyReads = fn(&str, &mut dyn FnMut() -> Option<Value>) -> bool;

/// Reads a program's source for what its nested calls and its result do not show.
pub(crate) fn traits(code: &str, only_reads: OnlyReads) -> Traits {
    read(code, only_reads).unwrap_or(Traits { opaque: true, ..Traits::default() })
}

fn read(source: &str, only_reads: OnlyReads) -> Option<Traits> {
    if source.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let tree = syntax::parse(Grammar::TypeScript, source, &mut { PARSE_BUDGET })?;
    let mut reader = Reader { source, constants: Vec::new(), nodes_left: MAX_NODES_READ, classified_bytes: 0 };
    let mut traits = Traits::default();
    // Every mention of `tools` that is not a direct call may hide one.
    let mut unexplained_tools = 0;
    let mut last_callee = None;
    for node in descendants(tree.root_node()) {
        match node.kind() {
            "import" | "import_statement" => traits.opaque = true,
            "identifier" | "shorthand_property_identifier" => {
                traits.opaque |= listed(OUTSIDE_ACCESS, text(node, source));
                unexplained_tools += i32::from(text(node, source) == "tools");
            }
            "property_identifier" => traits.opaque |= text(node, source) == "constructor",
            "regex" => traits.searches.push(hash(text(node, source))),
            "variable_declarator" => reader.declare(node),
            "for_in_statement" => {
                let items = node.child_by_field_name("right")?;
                if reader.resolve(items).kind() == "array" {
                    traits.searches.push(reader.shape(items)?);
                }
            }
            "member_expression" if Some(node) != last_callee => {
                let field = text(node.child_by_field_name("property")?, source);
                traits.searches.extend((!listed(RESULT_FIELDS, field)).then(|| hash(field)));
            }
            "subscript_expression" => {
                let index = reader.resolve(node.child_by_field_name("index")?);
                if matches!(index.kind(), "number" | "string") {
                    traits.searches.push(reader.shape(index)?);
                }
            }
            "call_expression" | "new_expression" => {
                last_callee = node.child_by_field_name("function");
                let Some((receiver, name)) = callee(node, source) else { continue };
                let Some(arguments) = node.child_by_field_name("arguments") else { continue };
                if receiver == "tools" {
                    unexplained_tools -= 1;
                    if !only_reads(name, &mut || reader.literal_arguments(arguments)) {
                        traits.actions.push(hash((name, reader.shape(arguments)?)));
                    }
                } else if listed(SEARCHES, name) && !is_tail(name, text(arguments, source)) {
                    traits.searches.push(hash((name, reader.shape(arguments)?)));
                } else if listed(FILTERS, name) {
                    traits.searches.extend(reader.comparisons(arguments)?);
                }
            }
            _ => {}
        }
    }
    traits.opaque |= unexplained_tools != 0;
    for hashes in [&mut traits.searches, &mut traits.actions] {
        hashes.sort_unstable();
        hashes.dedup();
    }
    Some(traits)
}

/// Like `tail -n`, `slice(-n)` asks the same thing whatever the count.
fn is_tail(method: &str, arguments: &str) -> bool {
    method == "slice" && arguments.starts_with("(-") && !arguments.contains(',')
}

/// The receiver and name of a call; `tools["x"]` counts as `tools.x`.
fn callee<'s>(call: Node, source: &'s str) -> Option<(&'s str, &'s str)> {
    let mut function = call.child_by_field_name("function").or(call.child_by_field_name("constructor"))?;
    // With type arguments, the grammar binds `await` tighter than the call.
    if function.kind() == "await_expression" {
        function = function.named_child(0)?;
    }
    let Some(receiver) = function.child_by_field_name("object") else {
        return Some(("", text(function, source)));
    };
    let name = function.child_by_field_name("property").or_else(|| {
        let index = function.child_by_field_name("index")?;
        index.named_child(0).filter(|_| index.kind() == "string" && index.named_child_count() == 1)
    })?;
    Some((text(receiver, source), text(name, source)))
}

struct Reader<'t> {
    source: &'t str,
    /// Variables that were given a literal, so that a search term is still found when it is kept in a variable.
    constants: Vec<(&'t str, Node<'t>)>,
    nodes_left: usize,
    classified_bytes: usize,
}

impl<'t> Reader<'t> {
    fn declare(&mut self, declarator: Node<'t>) {
        if let Some(name) = declarator.child_by_field_name("name")
            && let Some(value) = declarator.child_by_field_name("value")
            && listed("string template_string number array unary_expression", value.kind())
        {
            self.constants.push((text(name, self.source), value));
        }
    }

    fn resolve(&self, node: Node<'t>) -> Node<'t> {
        if !matches!(node.kind(), "identifier" | "shorthand_property_identifier") {
            return node;
        }
        let name = text(node, self.source);
        self.constants.iter().rev().find(|(known, _)| *known == name).map_or(node, |(_, value)| *value)
    }

    fn literal_arguments(&mut self, arguments: Node<'t>) -> Option<Value> {
        let first = *parts(arguments).first()?;
        let constant = |name: Node| {
            let name = text(name, self.source);
            let (_, value) = self.constants.iter().rev().find(|(known, _)| *known == name)?;
            literal::value(*value, self.source, &|_| None).filter(|_| value.byte_range().len() <= MAX_CLASSIFIED_BYTES)
        };
        let value = literal::value(first, self.source, &constant)?;
        self.classified_bytes += value["command"].as_str().map_or(0, str::len);
        (self.classified_bytes <= MAX_CLASSIFIED_BYTES).then_some(value)
    }

    /// Hashes the literals, properties and operators under a node, without names or descriptions.
    fn shape(&mut self, node: Node<'t>) -> Option<u64> {
        let mut tokens = Vec::new();
        let mut skip_until = 0;
        for part in descendants(node) {
            self.nodes_left = self.nodes_left.checked_sub(1)?;
            if part.start_byte() < skip_until {
                continue;
            }
            let key = part.child_by_field_name("key").map(|key| text(key, self.source));
            if key == Some("description") {
                skip_until = part.end_byte();
            } else if part.child_count() == 0 {
                for leaf in descendants(self.resolve(part)) {
                    self.nodes_left = self.nodes_left.checked_sub(1)?;
                    if leaf.child_count() == 0 && !listed("identifier comment \" ' ` , ;", leaf.kind()) {
                        tokens.push(text(leaf, self.source));
                    }
                }
            }
        }
        Some(hash(tokens))
    }

    fn comparisons(&mut self, callback: Node<'t>) -> Option<Vec<u64>> {
        let mut hashes = Vec::new();
        for node in descendants(callback) {
            self.nodes_left = self.nodes_left.checked_sub(1)?;
            let operator = node.child_by_field_name("operator");
            if operator.is_some_and(|operator| listed(COMPARISONS, operator.kind())) {
                hashes.push(self.shape(node)?);
            }
        }
        Some(hashes)
    }
}
