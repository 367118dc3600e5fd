//! Expands bash words.

use tree_sitter::Node;

use super::{Bash, expression_leaves};
use crate::classify::shell::{Script, Source, Value, product};
use crate::classify::syntax::{children, parts};
use crate::classify::text::{listed, plain_path};

const CLOCK_VARIABLES: &str = "SECONDS EPOCHSECONDS EPOCHREALTIME";
const RANDOM_VARIABLES: &str = "RANDOM SRANDOM BASHPID $";

impl Bash<'_> {
    /// Appends the arguments that a word becomes.
    pub(super) fn expand(self, script: &mut Script, node: Node, words: &mut Vec<Value>) -> Option<()> {
        let value = self.word(script, node)?;
        let is_pattern = |part: &Node| part.kind() == "word" && self.text(*part).contains('*');
        match node.kind() {
            // An unquoted variable may hold several arguments, flags among them.
            "simple_expansion" | "expansion" | "command_substitution" if value.is_constant() => {
                words.extend(value.text.split_whitespace().map(Value::constant));
            }
            "word" | "concatenation" if is_pattern(&node) || parts(node).iter().any(is_pattern) => {
                script.ask(Source::Content, plain_path(&value.text).to_owned())?;
                words.push(Value::data(value.text));
            }
            _ => words.push(value),
        }
        Some(())
    }

    pub(super) fn word(self, script: &mut Script, node: Node) -> Option<Value> {
        let text = self.text(node);
        script.descend(|script| match node.kind() {
            "word" | "number" | "test_operator" | "extglob_pattern" | "regex" => {
                let hides_command = text.contains('`') || text.contains("$(");
                (!hides_command).then(|| Value::constant(unescaped(text, |_| true)))
            }
            "brace_expression" => script.derive(text.to_owned(), &Value::default()),
            "raw_string" => Some(Value::constant(text.get(1..text.len() - 1)?)),
            "ansi_c_string" => Some(Value::constant(text.get(2..text.len() - 1)?.replace("\\n", "\n"))),
            "string" => self.string(script, node),
            "concatenation" => children(node).into_iter().try_fold(Value::default(), |mut value, part| {
                value.push(&if part.is_named() { self.word(script, part)? } else { Value::constant(self.text(part)) });
                Some(value)
            }),
            "simple_expansion" => self.variable(script, text.trim_start().strip_prefix('$')?),
            "expansion" => self.expansion(script, node),
            "arithmetic_expansion" => self.arithmetic(script, node),
            "command_substitution" | "process_substitution" if !text.starts_with('>') => {
                script.capture(|script| script.in_subshell("", |script| self.statements(script, &children(node))))
            }
            _ => None,
        })
    }

    fn string(self, script: &mut Script, node: Node) -> Option<Value> {
        let literal = |range| Some(unescaped(self.source.get(range)?, |c| "$`\"\\".contains(c)));
        let mut value = Value::default();
        let mut at = node.start_byte() + 1;
        for part in parts(node).into_iter().filter(|part| part.kind() != "string_content") {
            // The grammar counts the blanks before an expansion as part of it.
            let start = part.end_byte() - self.text(part).trim_start().len();
            value.push_str(&literal(at..start)?);
            value.push(&self.word(script, part)?);
            at = part.end_byte();
        }
        value.push_str(&literal(at..node.end_byte() - 1)?);
        Some(value)
    }

    fn variable(self, script: &mut Script, name: &str) -> Option<Value> {
        if listed(CLOCK_VARIABLES, name) {
            self.clock(script, name)
        } else if listed(RANDOM_VARIABLES, name) {
            script.computes = true;
            Some(Value::random())
        } else if name == "?" && !script.questions.is_empty() {
            Some(Value::data("$?"))
        } else {
            script.lookup(name)
        }
    }

    /// `${x}`, and operations on it such as `${x:-none}`.
    fn expansion(self, script: &mut Script, node: Node) -> Option<Value> {
        let (mut operation, mut operands) = (String::new(), Vec::new());
        for piece in children(node) {
            let operand = match piece.kind() {
                "${" | "}" => continue,
                "=" | ":=" | "@" => return None,
                "variable_name" | "special_variable_name" => self.variable(script, self.text(piece))?,
                _ if piece.is_named() => self.word(script, piece)?,
                operator => Value::constant(operator),
            };
            operation.push_str(&operand.text);
            operands.push(operand);
        }
        if operands.len() == 1 {
            return operands.pop();
        }
        script.derive(operation, &Value::join(&operands, ""))
    }

    /// `$(( … ))` and `(( … ))`.
    pub(super) fn arithmetic(self, script: &mut Script, node: Node) -> Option<Value> {
        let (mut formula, mut changed) = (Value::default(), None);
        for part in expression_leaves(node) {
            match part.kind() {
                "variable_name" | "word" => {
                    changed.get_or_insert(self.text(part));
                    formula.push(&self.variable(script, self.text(part))?);
                }
                _ if part.is_named() => formula.push(&self.word(script, part)?),
                operator => formula.push_str(operator),
            }
        }
        let without_comparisons =
            ["==", "!=", "<=", ">="].iter().fold(formula.shown.clone(), |text, sign| text.replace(sign, ""));
        let assigns = ["=", "++", "--"].iter().any(|sign| without_comparisons.contains(sign));
        if let Some(number) = formula.known().and_then(product) {
            return script.multiply(number);
        }
        let text = format!("(({}))", formula.text);
        let value = if formula.shown.contains('-') {
            script.subtract(text, &formula)?
        } else {
            script.derive(text, &formula)?
        };
        if assigns {
            script.assign(changed?, value.clone())?;
            script.lookup(changed?)?;
        }
        Some(value)
    }
}

/// Removes the backslash before each character that it `escapes`, and joins continued lines.
fn unescaped(text: &str, escapes: impl Fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            Some('\n') => {}
            Some(next) if escapes(next) => plain.push(next),
            Some(next) => plain.extend([c, next]),
            None => plain.push(c),
        }
    }
    plain
}
