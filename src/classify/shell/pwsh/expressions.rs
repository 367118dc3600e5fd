//! Evaluates PowerShell expressions.

use tree_sitter::Node;

use super::{PowerShell, innermost, range_length};
use crate::classify::shell::{Script, Value, product};
use crate::classify::syntax::{children, parts};
use crate::classify::text::listed;

/// Casts that neither compute nor construct: `[IO.StreamWriter]'x'` would create a file.
const PLAIN_CASTS: &str = "[void] [string] [pscustomobject] [ordered] [array]";
const CONVERTING_CASTS: &str = "[int] [long] [int32] [int64] [double] [decimal] [bool] [datetime] \
    [timespan] [xml]";

impl PowerShell<'_> {
    pub(super) fn expression(self, script: &mut Script, node: Node) -> Option<Value> {
        let node = innermost(node);
        let text = self.text(node);
        script.descend(|script| match node.kind() {
            "decimal_integer_literal" | "real_literal" | "hexadecimal_integer_literal" => {
                // `1GB` and `0xFF` print as something else.
                script.computes |= text.contains(|c: char| c.is_ascii_alphabetic());
                Some(Value::constant(text))
            }
            "simple_name" => Some(Value::constant(text)),
            "verbatim_string_characters" => Some(Value::constant(text.get(1..text.len() - 1)?.replace("''", "'"))),
            "expandable_string_literal" => self.string(script, node),
            "variable" => self.variable(script, self.name(node).strip_prefix('$')?.trim_matches(['{', '}'])),
            "parenthesized_expression" | "sub_expression" | "array_expression" => {
                script.capture(|script| self.statements(script, &parts(node)))
            }
            "script_block_expression" => {
                script.bind("_", Value::data("$_"));
                script.computes = true;
                script.capture(|script| self.statements(script, &parts(node)))
            }
            "hash_literal_expression" => self.table(script, node),
            "array_literal_expression" => Some(Value::join(&self.expressions(script, &parts(node))?, ",")),
            "member_access" | "invokation_expression" => self.member(script, node),
            "cast_expression" => self.cast(script, node),
            "expression_with_unary_operator" => match children(node)[..] {
                [inner] => self.expression(script, inner),
                [operator, operand] if listed("! -not", operator.kind()) => {
                    script.computes = true;
                    self.expression(script, operand)
                }
                [operator, _] if operator.kind() == "-" && text[1..].parse::<f64>().is_ok() => {
                    Some(Value::constant(text))
                }
                _ => self.operation(script, node),
            },
            kind if kind.ends_with("crement_expression") => {
                let name = self.name(node).trim_matches(['+', '-']).strip_prefix('$')?;
                let before = script.lookup(name)?;
                let after = script.derive(format!("{}++", before.text), &before)?;
                script.assign(name, after)?;
                script.lookup(name)
            }
            "range_expression" | "range_argument_expression" if range_length(text).is_some() => {
                Some(Value::constant(text))
            }
            "format_expression" | "format_argument_expression" => self.format(script, node),
            "element_access" => self.operation(script, node),
            kind => {
                let family = kind.split('_').next()?;
                listed("logical bitwise comparison additive multiplicative range", family).then_some(())?;
                self.operation(script, node)
            }
        })
    }

    pub(super) fn expressions(self, script: &mut Script, nodes: &[Node]) -> Option<Vec<Value>> {
        nodes.iter().map(|node| self.expression(script, *node)).collect()
    }

    pub(super) fn variable(self, script: &mut Script, name: &str) -> Option<Value> {
        match name {
            "true" | "false" | "null" => Some(Value::constant(format!("${name}"))),
            "?" | "lastexitcode" if !script.questions.is_empty() => Some(Value::data("$?")),
            "psitem" => script.lookup("_"),
            _ => script.lookup(name),
        }
    }

    fn string(self, script: &mut Script, node: Node) -> Option<Value> {
        let literal = |range| {
            let text: &str = self.source.get(range)?;
            Some(text.replace("`n", "\n").replace("`t", "\t").replace("`r", "").replace('`', ""))
        };
        let mut value = Value::default();
        let mut at = node.start_byte() + self.text(node).find('"')? + 1;
        for part in parts(node) {
            value.push_str(&literal(at..part.start_byte())?);
            value.push(&self.expression(script, part)?);
            at = part.end_byte();
        }
        let rest = literal(at..node.end_byte() - 1)?;
        value.push_str(&rest);
        Some(value)
    }

    fn table(self, script: &mut Script, node: Node) -> Option<Value> {
        let mut entries = Vec::new();
        for entry in parts(node).into_iter().flat_map(parts) {
            let [key, value] = parts(entry)[..] else { return None };
            entries.push(self.expression(script, key)?);
            entries.push(script.capture(|script| self.statement(script, value))?);
        }
        let table = Value::join(&entries, "=");
        Some(if table.is_constant() { table } else { Value::data(table.text) })
    }

    fn cast(self, script: &mut Script, node: Node) -> Option<Value> {
        let [target, operand] = parts(node)[..] else { return None };
        let value = self.expression(script, operand)?;
        script.computes |= !listed(PLAIN_CASTS, self.name(target));
        (listed(PLAIN_CASTS, self.name(target)) || listed(CONVERTING_CASTS, self.name(target))).then_some(value)
    }

    /// An operator and its operands.
    fn operation(self, script: &mut Script, node: Node) -> Option<Value> {
        let (mut operator, mut operands) = ("", Vec::new());
        for piece in children(node) {
            if piece.is_named() && !piece.kind().ends_with("_operator")
                || piece.kind() == "expression_with_unary_operator"
            {
                operands.push(self.expression(script, piece)?);
            } else {
                operator = self.name(piece);
            }
        }
        let formula = Value::join(&operands, operator);
        let text = format!("({}){operator}", formula.text);
        match (operator, formula.known().and_then(product)) {
            ("+", _) if self.text(node).starts_with(['"', '\'']) => Some(Value::join(&operands, "")),
            ("*", Some(number)) => script.multiply(number),
            // Each side has recorded its own question, and one may be a loop's bound.
            ("-and" | "-or", _) if !formula.is_constant() => Some(formula),
            ("-", _) => script.subtract(text, &formula),
            _ => script.derive(text, &formula),
        }
    }

    /// `'{0} files' -f $count`.
    fn format(self, script: &mut Script, node: Node) -> Option<Value> {
        let [format, _, arguments] = children(node)[..] else { return None };
        let format = self.expression(script, format)?;
        let arguments = innermost(arguments);
        let is_list = arguments.kind() == "array_literal_expression";
        let arguments = self.expressions(script, &if is_list { parts(arguments) } else { vec![arguments] })?;
        let (mut line, mut rest) = (Value::default(), format.known()?);
        while let Some((literal, placeholder)) = rest.split_once('{') {
            let (placeholder, after) = placeholder.split_once('}')?;
            let index = placeholder.split([':', ',']).next()?;
            let argument = arguments.get(index.parse::<usize>().ok()?)?;
            line.push_str(literal);
            if index == placeholder {
                script.spend(argument.text.len())?;
                line.push(argument);
            } else {
                line.push(&script.derive(format!("{placeholder} {}", argument.text), argument)?);
            }
            rest = after;
        }
        line.push_str(rest);
        Some(line)
    }
}
