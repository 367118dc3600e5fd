//! Walks PowerShell statements.

use tree_sitter::Node;

use super::{PowerShell, innermost, range_length};
use crate::classify::shell::{Branch, Script, Value};
use crate::classify::syntax::{self, Grammar, children, parts};
use crate::classify::text::listed;

/// Variables that only change how errors and progress are shown.
const PREFERENCES: &str = "erroractionpreference progresspreference warningpreference";

pub(in crate::classify::shell) fn run(script: &mut Script, source: &str) -> Option<()> {
    // The grammar rejects a script with no statement.
    if source.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Some(());
    }
    let lower = &hide_variables_in_paths(source.to_ascii_lowercase());
    let tree = syntax::parse(Grammar::PowerShell, lower, &mut script.budget)?;
    PowerShell { source, lower }.statement(script, tree.root_node())
}

/// The grammar rejects an unquoted `$env:TEMP\a.log`. Without its `$` and `:` it parses as a bare
/// word, whose variables are then expanded from the original.
fn hide_variables_in_paths(mut lower: String) -> String {
    let starts: Vec<usize> = lower.match_indices(" $").map(|(at, _)| at + 1).collect();
    for start in starts {
        let name = lower[start + 1..].bytes().take_while(|b| b.is_ascii_alphanumeric() || b"_:".contains(b)).count();
        let variable = start..start + 1 + name;
        let is_quoted = || lower[..start].matches('"').count() % 2 == 1;
        if name > 0 && lower[variable.end..].starts_with('\\') && !is_quoted() {
            lower.replace_range(variable, &"x".repeat(1 + name));
        }
    }
    lower
}

impl PowerShell<'_> {
    pub(super) fn statements(self, script: &mut Script, nodes: &[Node]) -> Option<()> {
        nodes.iter().try_for_each(|node| self.statement(script, *node))
    }

    pub(super) fn statement(self, script: &mut Script, node: Node) -> Option<()> {
        script.descend(|script| match node.kind() {
            "program" | "statement_list" | "statement_block" | "script_block" | "script_block_body"
            | "empty_statement" | "else_clause" | "elseif_clauses" | "catch_clauses" | "finally_clause"
            | "for_initializer" | "for_iterator" => self.statements(script, &parts(node)),
            "pipeline" => self.chains(script, node),
            "assignment_expression" => self.assignment(script, node),
            "if_statement" | "elseif_clause" => {
                let pieces = parts(node);
                let [condition, body, alternatives @ ..] = &*pieces else { return None };
                self.check(script, *condition)?;
                script.branch(Branch::Success, |script| self.statement(script, *body))?;
                script.branch(Branch::Failure, |script| self.statements(script, alternatives))
            }
            "while_condition" | "for_condition" => self.check(script, node.named_child(0)?),
            "while_statement" | "do_statement" => script.repeat(None, |script| self.statements(script, &parts(node))),
            "for_statement" => script.repeat(self.rounds(node), |script| {
                let mut pieces = parts(node);
                // The step goes first, so that the body sees a counter and not its first value.
                pieces.sort_by_key(|piece| piece.kind() == "statement_block");
                self.statements(script, &pieces)
            }),
            "foreach_statement" => {
                let [variable, items, body] = parts(node)[..] else { return None };
                let items = script.capture(|script| self.statement(script, items))?;
                self.for_each(script, self.name(variable).strip_prefix('$')?, &items, body)
            }
            "try_statement" => {
                let pieces = parts(node);
                let (body, handlers) = pieces.split_first()?;
                self.statement(script, *body)?;
                self.statements(script, handlers)
            }
            "catch_clause" => script.branch(Branch::Failure, |script| {
                script.bind("_", Value::data("error"));
                self.statement(script, *parts(node).last()?)
            }),
            "flow_control_statement" if !self.name(node).starts_with("throw") => {
                if self.name(node).starts_with("return") {
                    self.statements(script, &parts(node))?;
                } else {
                    script.capture(|script| self.statements(script, &parts(node)))?;
                }
                script.jump()
            }
            _ => None,
        })
    }

    /// Walks a condition, whose value is not printed.
    fn check(self, script: &mut Script, node: Node) -> Option<()> {
        script.capture(|script| self.statement(script, node)).map(drop)
    }

    /// Pipelines joined by `&&` and `||`.
    fn chains(self, script: &mut Script, node: Node) -> Option<()> {
        let mut side = None;
        for piece in children(node) {
            match (piece.kind(), side) {
                ("pipeline_chain", None) => self.pipeline(script, piece)?,
                ("pipeline_chain", Some(side)) => script.branch(side, |script| self.pipeline(script, piece))?,
                ("assignment_expression", _) => self.assignment(script, piece)?,
                _ if self.name(piece) == "&&" => side = Some(Branch::Success),
                _ if self.name(piece) == "||" => side = Some(Branch::Failure),
                _ => return None,
            }
        }
        Some(())
    }

    fn pipeline(self, script: &mut Script, node: Node) -> Option<()> {
        let (redirects, stages): (Vec<_>, Vec<_>) =
            parts(node).into_iter().partition(|part| part.kind() == "redirections");
        redirects.into_iter().flat_map(parts).try_for_each(|redirect| self.redirect(redirect))?;
        let (last, earlier) = stages.split_last()?;
        script.labelled(self.text(node), |script| {
            let mut input = None;
            for stage in earlier {
                input = Some(script.capture(|script| self.stage(script, *stage, input.as_ref()))?);
            }
            self.stage(script, *last, input.as_ref())
        })
    }

    fn stage(self, script: &mut Script, node: Node, input: Option<&Value>) -> Option<()> {
        if node.kind() == "command" {
            return self.command(script, node, input);
        }
        let value = self.expression(script, node)?;
        if innermost(node).kind().ends_with("crement_expression") { Some(()) } else { script.print(value) }
    }

    pub(super) fn redirect(self, node: Node) -> Option<()> {
        let text = self.name(node).trim();
        (text.ends_with(">&1") || text.split_once('>')?.1.trim() == "$null").then_some(())
    }

    fn assignment(self, script: &mut Script, node: Node) -> Option<()> {
        let [left, operator, right] = parts(node)[..] else { return None };
        let left = Some(innermost(left)).filter(|left| left.kind() == "variable")?;
        let name = self.name(left).strip_prefix('$')?;
        let mut value = script.capture(|script| self.statement(script, right))?;
        if self.name(operator) != "=" {
            value = Value::join(&[script.lookup(name)?, value], self.name(operator));
            value = script.derive(value.text.clone(), &value)?;
        }
        if name == "null" || listed(PREFERENCES, name) {
            script.computes = true;
            return Some(());
        } else if name.starts_with("env:") {
            script.set(&format!("{name}={}", value.text));
        } else if name.contains([':', '{']) {
            return None;
        }
        script.assign(name, value)
    }

    pub(super) fn for_each(self, script: &mut Script, variable: &str, items: &Value, body: Node) -> Option<()> {
        let rounds = range_length(&items.text);
        script.computes |= rounds.is_none();
        let item = if rounds.is_some() { Value::volatile(&items.text) } else { Value::data(&items.text) };
        script.bind(variable, item);
        script.repeat(rounds, |script| self.statement(script, body))
    }

    /// How often `for ($i = 0; $i -lt 5; $i++)` runs.
    fn rounds(self, node: Node) -> Option<u64> {
        let clause = |field| node.child_by_field_name(field).map(|clause| self.name(clause));
        let first: u64 = clause("for_initializer")?.split_once('=')?.1.trim().parse().ok()?;
        let [_, comparison, bound] = clause("for_condition")?.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let rounds = bound.parse::<u64>().ok()?.checked_sub(first)?;
        (clause("for_iterator")?.contains("++") && listed("-lt -le", comparison))
            .then_some(rounds.saturating_add((comparison == "-le").into()))
    }
}
