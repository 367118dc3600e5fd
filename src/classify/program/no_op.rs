//! Recognises programs that only sleep, and print constants or the time.

use std::ops::Range;

use serde_json::Value;
use tree_sitter::Node;

use super::literal;
use crate::classify::syntax::{self, Budget, Grammar, parts, text};
use crate::classify::text::listed;

const MAX_SOURCE_BYTES: usize = 8 * 1024;
const PARSE_BUDGET: Budget = Budget { ticks: 20, chunks: 512 };
const MAX_DEPTH: usize = 24;
/// A top-level declarator lies under the program and its declaration.
const TOP_LEVEL_DEPTH: usize = 2;

/// The kinds of node that do nothing but run their parts in order.
const CONTAINERS: &str = "program statement_block expression_statement return_statement await_expression \
    empty_statement lexical_declaration variable_declaration parenthesized_expression";

/// Calls that do nothing of note when their arguments are constant.
const INERT_CALLS: &str = "console.log console.info console.warn console.error console.debug \
    inspect Promise.resolve";

/// After `new`, or alone. A program that only tells the time is idling too.
const CLOCK_READS: &str = "Date() Date.now() Date().toISOString() Date().toString() Date().toTimeString() \
    Date().toLocaleString() Date().toLocaleTimeString()";

/// How long the program sleeps, if that and printing constants is all it does.
pub(crate) fn no_op(code: &str) -> Option<u64> {
    if code.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let tree = syntax::parse(Grammar::TypeScript, code, &mut { PARSE_BUDGET })?;
    let mut program = Program { source: code, ..Program::default() };
    let sleep_ms = program.run(tree.root_node(), 0)?;
    // Where programs share a scope, a name that is declared and never used is meant for a later one.
    let is_used = |name: &str| {
        let names = syntax::descendants(tree.root_node())
            .filter(|node| matches!(node.kind(), "identifier" | "shorthand_property_identifier"));
        names.filter(|node| text(*node, code) == name).count() > 1
    };
    program.names.iter().all(|(name, _)| is_used(name)).then_some(sleep_ms)
}

pub(crate) fn sets_timer(code: &str) -> bool {
    code.contains("setTimeout")
}

/// How long the program is certain to sleep before it does anything.
pub(crate) fn opening_sleep(code: &str) -> Option<u64> {
    read_opening(code).map(|(ms, _)| ms)
}

/// The program with its opening sleep set to zero, if that is one call which lasts `ms`.
pub(crate) fn without_timer(code: &str, ms: u64) -> Option<String> {
    let (_, delay) = read_opening(code).filter(|(opening_ms, _)| *opening_ms == ms)?;
    let delay = delay?;
    let changed = format!("{}0{}", &code[..delay.start], &code[delay.end..]);
    (opening_sleep(&changed) == Some(0)).then_some(changed)
}

/// The length of the opening sleep, and the place in the source of the last delay that it was given.
fn read_opening(code: &str) -> Option<(u64, Option<Range<usize>>)> {
    if code.len() > MAX_SOURCE_BYTES || !sets_timer(code) {
        return None;
    }
    let tree = syntax::parse(Grammar::TypeScript, code, &mut { PARSE_BUDGET })?;
    let mut program = Program { source: code, ..Program::default() };
    let sleeps = parts(tree.root_node()).into_iter().map_while(|statement| {
        let is_awaited = statement.named_child(0).is_some_and(|first| first.kind() == "await_expression");
        program.run(statement, 1).map(|ms| if is_awaited { ms } else { 0 })
    });
    Some((sleeps.fold(0, u64::saturating_add), program.last_delay))
}

#[derive(Clone)]
enum Binding {
    /// Only a number's value matters, as the length of a sleep.
    Constant(Value),
    /// A helper that sleeps for a fixed time, or else for its argument times a factor.
    Sleeper { fixed_ms: u64, ms_per_unit: u64 },
    /// The function that settles a promise.
    Resolver,
}

#[derive(Default)]
struct Program<'s> {
    source: &'s str,
    names: Vec<(&'s str, Binding)>,
    last_delay: Option<Range<usize>>,
}

impl<'s> Program<'s> {
    /// The time that a statement or expression sleeps.
    fn run(&mut self, node: Node, depth: usize) -> Option<u64> {
        if depth > MAX_DEPTH {
            return None;
        }
        match node.kind() {
            kind if listed(CONTAINERS, kind) => {
                parts(node).into_iter().try_fold(0, |ms: u64, part| Some(ms.saturating_add(self.run(part, depth + 1)?)))
            }
            "function_declaration" => self.declare(node.child_by_field_name("name")?, node, depth),
            "variable_declarator" => {
                let name = node.child_by_field_name("name")?;
                self.declare(name, node.child_by_field_name("value")?, depth)
            }
            "new_expression" if self.field(node, "constructor")? == "Promise" => {
                let [executor] = arguments(node)?[..] else { return None };
                self.apply(executor, Binding::Resolver, depth)
            }
            "call_expression" => self.call(node, depth),
            _ => self.constant(node).map(|_| 0),
        }
    }

    fn declare(&mut self, name: Node, value: Node, depth: usize) -> Option<u64> {
        let meaning = if value.child_by_field_name("body").is_some() {
            // Helpers do not nest; trying each twice would take exponential time if they did.
            if depth > TOP_LEVEL_DEPTH {
                return None;
            }
            let fixed_ms = self.apply(value, Binding::Constant(0.into()), depth)?;
            let one_unit = self.apply(value, Binding::Constant(1.into()), depth)?;
            Binding::Sleeper { fixed_ms, ms_per_unit: one_unit.saturating_sub(fixed_ms) }
        } else {
            let product = || self.number(value, depth).filter(|_| self.is_only_slept(name)).map(Value::from);
            Binding::Constant(match self.constant(value).or_else(product)? {
                Value::String(_) => "".into(),
                Value::Array(_) | Value::Object(_) => Value::Object(Default::default()),
                scalar => scalar,
            })
        };
        self.names.push((text(name, self.source), meaning));
        (name.kind() == "identifier").then_some(0)
    }

    /// Whether a name's one use is as the length of a sleep, so that `5 * 1000` computes nothing.
    fn is_only_slept(&self, name: Node) -> bool {
        let root = std::iter::successors(Some(name), Node::parent).last().unwrap_or(name);
        let mut uses = syntax::descendants(root)
            .filter(|node| *node != name && text(*node, self.source) == text(name, self.source));
        uses.all(|node| {
            let call = node.parent().and_then(|arguments| arguments.parent());
            let callee = call.and_then(|call| self.field(call, "function"));
            callee.is_some_and(|callee| {
                callee == "setTimeout" || matches!(self.binding(callee), Some(Binding::Sleeper { .. }))
            })
        })
    }

    /// Runs a function's body with its first parameter bound to `argument`.
    fn apply(&mut self, function: Node, argument: Binding, depth: usize) -> Option<u64> {
        let scope = self.names.len();
        let parameter = function.child_by_field_name("parameter").or_else(|| {
            let first = function.child_by_field_name("parameters")?.named_child(0)?;
            first.child_by_field_name("pattern")
        });
        self.names.extend(parameter.map(|name| (text(name, self.source), argument)));
        let ms = self.run(function.child_by_field_name("body")?, depth + 1);
        self.names.truncate(scope);
        ms
    }

    fn call(&mut self, node: Node, depth: usize) -> Option<u64> {
        let callee = self.field(node, "function")?;
        let arguments = arguments(node)?;
        match (self.binding(callee).cloned(), &arguments[..]) {
            (Some(Binding::Sleeper { fixed_ms, .. }), []) => Some(fixed_ms),
            (Some(Binding::Sleeper { fixed_ms, ms_per_unit }), [units]) => {
                self.last_delay = Some(units.byte_range());
                Some(fixed_ms.saturating_add((self.number(*units, depth)? * ms_per_unit as f64) as u64))
            }
            (None, [callback, delay @ ..]) if listed("setTimeout globalThis.setTimeout", callee) => {
                if !matches!(self.binding(text(*callback, self.source)), Some(Binding::Resolver)) {
                    self.apply(*callback, Binding::Constant(Value::Null), depth)?;
                }
                delay.iter().skip(1).try_for_each(|value| self.constant(*value).map(drop))?;
                self.last_delay = delay.first().map(Node::byte_range);
                Some(delay.first().map_or(Some(0.0), |ms| self.number(*ms, depth))? as u64)
            }
            (meaning, _) if matches!(meaning, Some(Binding::Resolver)) || listed(INERT_CALLS, callee) => {
                arguments.iter().try_for_each(|value| self.constant(*value).map(drop)).map(|()| 0)
            }
            _ => self.constant(node).map(|_| 0),
        }
    }

    fn constant(&self, node: Node) -> Option<Value> {
        literal::value(node, self.source, &|part| match self.binding(text(part, self.source)) {
            Some(Binding::Constant(value)) => Some(value.clone()),
            _ if listed(CLOCK_READS, text(part, self.source).trim_start_matches("new ")) => Some("".into()),
            _ if self.field(part, "function") == Some("JSON.stringify")
                && text(part, self.source).matches("stringify").count() == 1 =>
            {
                let object = *arguments(part)?.first().filter(|first| first.kind() == "object")?;
                let is_plain = arguments(part)?.len() == 1;
                self.constant(object).filter(|_| is_plain).map(|_| "".into())
            }
            _ => None,
        })
    }

    /// A constant or a product of constants, such as `5 * 60 * 1000`.
    fn number(&self, node: Node, depth: usize) -> Option<f64> {
        if depth <= MAX_DEPTH && self.field(node, "operator") == Some("*") {
            let factor = |side| self.number(node.child_by_field_name(side)?, depth + 1);
            return Some(factor("left")? * factor("right")?);
        }
        self.constant(node)?.as_f64()
    }

    fn binding(&self, name: &str) -> Option<&Binding> {
        self.names.iter().rev().find(|(known, _)| *known == name).map(|(_, meaning)| meaning)
    }

    fn field(&self, node: Node, name: &str) -> Option<&'s str> {
        node.child_by_field_name(name).map(|child| text(child, self.source))
    }
}

fn arguments(call: Node) -> Option<Vec<Node>> {
    call.child_by_field_name("arguments").filter(|list| list.kind() == "arguments").map(parts)
}
