//! Walks bash statements.

use tree_sitter::Node;

use super::{Bash, expression_leaves};
use crate::classify::shell::{Branch, Script, Source, Value, programs};
use crate::classify::syntax::{self, Grammar, children, parts};
use crate::classify::text::{is_number, listed};

/// The kinds of node that do nothing but run their parts in order.
const CONTAINERS: &str = "program compound_statement do_group negated_command else_clause variable_assignments";
const HARMLESS_SINKS: &str = "/dev/null /dev/stdout /dev/stderr";

pub(in crate::classify::shell) fn run(script: &mut Script, source: &str) -> Option<()> {
    // Without a final newline the grammar ends a pipeline by error recovery, which is slow.
    let source = &format!("{source}\n");
    let tree = syntax::parse(Grammar::Bash, source, &mut script.budget)?;
    Bash { source }.statement(script, tree.root_node())
}

fn branch_of(operator: Node) -> Branch {
    if operator.kind() == "&&" { Branch::Success } else { Branch::Failure }
}

impl<'s> Bash<'s> {
    pub(super) fn statements(self, script: &mut Script, nodes: &[Node]) -> Option<()> {
        nodes.iter().try_for_each(|&node| match node.kind() {
            "&" => None,
            _ if node.is_named() => self.statement(script, node),
            _ => Some(()),
        })
    }

    fn statement(self, script: &mut Script, node: Node) -> Option<()> {
        script.descend(|script| match node.kind() {
            "command" | "pipeline" | "redirected_statement" | "list" => self.pipeline(script, node, &[]),
            "compound_statement" if self.text(node).starts_with("((") => {
                script.labelled(self.text(node), |script| self.arithmetic(script, node).map(drop))
            }
            kind if listed(CONTAINERS, kind) => self.statements(script, &children(node)),
            "subshell" => script.in_subshell("", |script| self.statements(script, &children(node))),
            "test_command" => script.labelled(self.text(node), |script| self.test(script, node)),
            "variable_assignment" => {
                let (name, value) = self.assignment(script, node)?;
                script.assign(name, value)
            }
            "declaration_command" if self.text(node).starts_with("export") => {
                parts(node).into_iter().try_for_each(|part| {
                    let (name, value) = self.assignment(script, part)?;
                    script.set(&format!("{name}={}", value.text));
                    script.assign(name, value)
                })
            }
            "if_statement" | "elif_clause" => self.conditional(script, node),
            "case_statement" => self.case(script, node),
            "while_statement" => script.repeat(None, |script| self.statements(script, &children(node))),
            "for_statement" => self.for_each(script, node),
            "c_style_for_statement" => self.counted_loop(script, node),
            "file_redirect" => self.redirect(script, node),
            _ => None,
        })
    }

    /// Walks `node` with its output piped through `later`.
    ///
    /// The grammar hangs a redirect on everything to its left, so the first stage of
    /// `a && b 2>&1 | c` arrives as a list, of which only `b` is piped. It also takes `a | b | c && d`
    /// for `a | (b | c && d)`, so a later stage that is a list ends the pipeline.
    fn pipeline(self, script: &mut Script, node: Node, later: &[Node]) -> Option<()> {
        if let Some(at) = later.iter().position(|stage| stage.kind() == "list") {
            let [left, operator, right] = children(later[at])[..] else { return None };
            script.descend(|script| self.pipeline(script, node, &[&later[..at], &[left]].concat()))?;
            return script.branch(branch_of(operator), |script| self.pipeline(script, right, &later[at + 1..]));
        }
        script.descend(|script| match (node.kind(), &*children(node)) {
            ("list", &[left, operator, right]) => {
                self.statement(script, left)?;
                script.branch(branch_of(operator), |script| self.pipeline(script, right, later))
            }
            ("pipeline", [first, rest @ ..]) => {
                let stages: Vec<Node> = rest.iter().filter(|node| node.is_named()).chain(later).copied().collect();
                self.pipeline(script, *first, &stages)
            }
            ("redirected_statement", &[body, heredoc]) if heredoc.kind() == "heredoc_redirect" => {
                let is_plain = self.text(body) == "cat" && later.is_empty();
                script.print(self.heredoc(heredoc).filter(|_| is_plain)?)
            }
            // Sending nothing to a socket only asks whether it is open.
            ("redirected_statement", [body, socket, rest @ ..])
                if listed("echo : true", self.text(*body))
                    && self.text(*socket).trim_start_matches(['>', ' ']).starts_with("/dev/tcp/") =>
            {
                let [_, address] = children(*socket)[..] else { return None };
                rest.iter().try_for_each(|redirect| self.redirect(script, *redirect))?;
                let words = [Value::constant("tail"), self.word(script, address)?];
                later.is_empty().then_some(())?;
                script.labelled(self.text(node), |script| programs::run(script, &words, None))
            }
            ("redirected_statement", [body, redirects @ ..]) => {
                self.pipeline(script, *body, later)?;
                script.labelled(self.text(node), |script| {
                    redirects.iter().try_for_each(|redirect| self.redirect(script, *redirect))
                })
            }
            ("list" | "pipeline" | "redirected_statement", _) => None,
            (kind, _) if kind != "command" && later.is_empty() => self.statement(script, node),
            _ => {
                let text = self.source.get(node.start_byte()..later.last().unwrap_or(&node).end_byte())?;
                script.labelled(text, |script| self.stages(script, node, later, None))
            }
        })
    }

    fn stages(self, script: &mut Script, first: Node, later: &[Node], input: Option<&Value>) -> Option<()> {
        let Some((next, rest)) = later.split_first() else {
            return self.stage(script, first, input);
        };
        let output = script.capture(|script| self.stage(script, first, input))?;
        script.descend(|script| self.stages(script, *next, rest, Some(&output)))
    }

    fn stage(self, script: &mut Script, node: Node, input: Option<&Value>) -> Option<()> {
        script.descend(|script| match (node.kind(), input) {
            ("command", _) => self.command(script, node, input),
            (_, None) => self.statement(script, node),
            ("pipeline", _) => {
                let stages = parts(node);
                self.stages(script, *stages.first()?, &stages[1..], input)
            }
            ("redirected_statement", _) => {
                let parts = parts(node);
                parts.get(1..)?.iter().try_for_each(|redirect| self.redirect(script, *redirect))?;
                self.stage(script, parts[0], input)
            }
            _ => None,
        })
    }

    fn command(self, script: &mut Script, node: Node, input: Option<&Value>) -> Option<()> {
        let (mut words, mut environment, mut here_string) = (Vec::new(), Vec::new(), None);
        for part in parts(node) {
            match part.kind() {
                "variable_assignment" => {
                    let (name, value) = self.assignment(script, part)?;
                    environment.push(format!("{name}={}", value.text));
                }
                "file_redirect" => self.redirect(script, part)?,
                "herestring_redirect" => here_string = Some(self.word(script, *parts(part).last()?)?),
                "command_name" => self.expand(script, part.named_child(0)?, &mut words)?,
                _ => self.expand(script, part, &mut words)?,
            }
        }
        let input = here_string.as_ref().or(input);
        if environment.is_empty() {
            return programs::run(script, &words, input);
        }
        script.in_subshell(&environment.join(" "), |script| programs::run(script, &words, input))
    }

    fn redirect(self, script: &mut Script, node: Node) -> Option<()> {
        let mut pieces = children(node);
        pieces.retain(|piece| piece.kind() != "file_descriptor");
        let (&[operator, destination], "file_redirect") = (&*pieces, node.kind()) else { return None };
        let path = self.word(script, destination)?;
        match operator.kind() {
            _ if listed(HARMLESS_SINKS, &path.text) => Some(()),
            ">&" if is_number(&path.text) => Some(()),
            "<" => programs::run(script, &[Value::constant("cat"), path], None),
            _ => None,
        }
    }

    /// The text of a here-document that expands nothing and goes nowhere else.
    fn heredoc(self, node: Node) -> Option<Value> {
        let [_, body, _] = parts(node)[..] else { return None };
        let text = self.text(body);
        (body.kind() == "heredoc_body" && !text.contains(['$', '`'])).then(|| Value::constant(text))
    }

    fn assignment(self, script: &mut Script, node: Node) -> Option<(&'s str, Value)> {
        let pieces = children(node);
        let [name, operator, value @ ..] = &*pieces else { return None };
        if name.kind() != "variable_name" || operator.kind() != "=" {
            return None;
        }
        let value = value.first().map_or(Some(Value::default()), |value| self.word(script, *value))?;
        Some((self.text(*name), value))
    }

    fn conditional(self, script: &mut Script, node: Node) -> Option<()> {
        let pieces = children(node);
        let (condition, rest) = pieces.split_at(pieces.iter().position(|piece| piece.kind() == "then")?);
        let alternatives = rest.iter().position(|piece| piece.kind().ends_with("_clause"));
        let (body, alternatives) = rest.split_at(alternatives.unwrap_or(rest.len()));
        self.statements(script, condition)?;
        script.branch(Branch::Success, |script| self.statements(script, body))?;
        script.branch(Branch::Failure, |script| self.statements(script, alternatives))
    }

    fn case(self, script: &mut Script, node: Node) -> Option<()> {
        let subject = self.word(script, node.child_by_field_name("value")?)?;
        for item in parts(node).into_iter().filter(|part| part.kind() == "case_item") {
            let pieces = children(item);
            let (patterns, body) = pieces.split_at(pieces.iter().position(|piece| piece.kind() == ")")?);
            for pattern in patterns.iter().filter(|pattern| pattern.is_named()) {
                let pattern = self.word(script, *pattern)?;
                script.derive(format!("{} in {}", subject.text, pattern.text), &subject)?;
            }
            script.branch(Branch::Success, |script| self.statements(script, body))?;
        }
        Some(())
    }

    fn for_each(self, script: &mut Script, node: Node) -> Option<()> {
        let pieces = parts(node);
        let [variable, items @ .., body] = &*pieces else { return None };
        let (value, rounds) = match self.range(items) {
            Some((first, last)) => {
                (Value::volatile(format!("{first}..{last}")), Some(last.saturating_sub(first).saturating_add(1)))
            }
            None => {
                let mut words = Vec::new();
                items.iter().try_for_each(|item| self.expand(script, *item, &mut words))?;
                let list = Value::join(&words, ",");
                script.computes = true;
                (Value::data(format!("{{{}}}", list.text)), list.is_constant().then_some(words.len() as u64))
            }
        };
        script.bind(self.text(*variable), value);
        script.repeat(rounds, |script| self.statement(script, *body))
    }

    /// The ends of `{1..5}`, `$(seq 1 5)` or `1 2 3 4 5`.
    fn range(self, items: &[Node]) -> Option<(u64, u64)> {
        let numbers = |text: &str, separator| -> Option<Vec<u64>> {
            text.split(separator).map(|number: &str| number.parse().ok()).collect()
        };
        let text = self.source.get(items.first()?.start_byte()..items.last()?.end_byte())?;
        let ends = if let Some(sequence) = text.strip_prefix("$(seq ") {
            numbers(sequence.strip_suffix(')')?, " ")?
        } else if let Some(braces) = text.strip_prefix('{') {
            numbers(braces.strip_suffix('}')?, "..")?
        } else {
            let all = numbers(text, " ").filter(|all| all[0] <= 1)?;
            let is_run = all.iter().zip(all[0]..).all(|(number, expected)| *number == expected);
            is_run.then(|| vec![all[0], all[all.len() - 1]])?
        };
        match ends[..] {
            [last] => Some((1, last)),
            [first, last] => Some((first, last)),
            _ => None,
        }
    }

    /// `for ((i = 0; i < 5; i++))`.
    fn counted_loop(self, script: &mut Script, node: Node) -> Option<()> {
        let body = node.child_by_field_name("body")?;
        let header = self.source.get(node.start_byte()..body.start_byte())?.replace(char::is_whitespace, "");
        let (header, _) = header.strip_prefix("for((")?.split_once("))")?;
        let [start, condition, step] = header.split(';').collect::<Vec<_>>()[..] else { return None };
        let (name, first) = start.split_once('=')?;
        let bound = condition.strip_prefix(name)?.strip_prefix('<')?;
        let (first, last) = (first.parse::<u64>().ok()?, bound.trim_start_matches('='));
        if header.contains(['(', '`']) {
            return None;
        }
        let rounds = last.parse::<u64>().ok().filter(|_| step.contains("++"));
        let rounds = rounds.map(|last| last.saturating_sub(first).saturating_add(bound.starts_with('=').into()));
        script.bind(name, Value::volatile(format!("{first}..{last}")));
        script.repeat(rounds, |script| self.statement(script, body))
    }

    /// `[ … ]` and `[[ … ]]`, which ask what `test …` asks.
    fn test(self, script: &mut Script, node: Node) -> Option<()> {
        let mut words = vec![Value::constant("test")];
        for part in expression_leaves(node) {
            match part.kind() {
                // Between single brackets this writes a file.
                ">" | ">>" if !self.text(node).starts_with("[[") => return None,
                _ if part.is_named() => words.push(self.word(script, part)?),
                operator => words.push(Value::constant(operator)),
            }
        }
        programs::run(script, &words, None)
    }

    pub(super) fn clock(self, script: &mut Script, name: &str) -> Option<Value> {
        script.labelled(name, |script| script.ask(Source::Clock, name.to_owned()).map(drop))?;
        Some(Value::volatile(name))
    }
}
