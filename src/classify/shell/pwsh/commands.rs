//! Reads a PowerShell command's words and hands them to a cmdlet or a program.

use tree_sitter::Node;

use super::cmdlets::{self, Role};
use super::{PowerShell, innermost, range_length};
use crate::classify::shell::programs::{self, Call};
use crate::classify::shell::{Script, Value};
use crate::classify::syntax::{children, parts};
use crate::classify::text::listed;

/// `% Name` reads a property, but `% Kill` calls a method, so only these are taken for reads.
const PROPERTIES: &str = "name fullname length count line id state status statuscode content \
    lastwritetime";
/// In PowerShell these are `Set-Content`, `Set-Variable` and `Stop-Process`, and not the programs of the same names.
const WRITING_ALIASES: &str = "sc set kill";

impl PowerShell<'_> {
    pub(super) fn command(self, script: &mut Script, node: Node, input: Option<&Value>) -> Option<()> {
        let name = self.name(node.child_by_field_name("command_name")?);
        // The grammar takes a bare range for a command.
        if range_length(name).is_some() {
            return script.print(Value::constant(name));
        }
        if self.name(node).starts_with(". ") {
            return None;
        }
        let elements = node.child_by_field_name("command_elements").map(children).unwrap_or_default();
        let cmdlet = cmdlets::find(name);
        if cmdlet.as_ref().is_some_and(|cmdlet| cmdlet.role == Role::ForEach) {
            let mut arguments = elements.iter().filter(|element| element.kind() != "command_argument_sep");
            let block = innermost(*arguments.next()?);
            if listed(PROPERTIES, self.name(block)) && arguments.next().is_none() {
                return Call { name, arguments: &[], input }.filter(script, &[self.name(block)]);
            }
            (block.kind() == "script_block_expression" && arguments.next().is_none()).then_some(())?;
            return self.for_each(script, "_", input?, *parts(block).first()?);
        }
        let mut words = self.words(script, &elements)?;
        match cmdlet {
            Some(cmdlet) => cmdlet.run(script, Call { name, arguments: &words, input }),
            None if name == "timeout" && words.first().is_some_and(|flag| flag.text == "/t") => {
                script.sleep(&[&words.get(1)?.text])
            }
            None if listed(WRITING_ALIASES, name) => None,
            None => {
                words.insert(0, Value::constant(name));
                programs::run(script, &words, input)
            }
        }
    }

    fn words(self, script: &mut Script, elements: &[Node]) -> Option<Vec<Value>> {
        let mut words: Vec<Value> = Vec::new();
        let mut open = false;
        for &element in elements {
            let text = self.text(element);
            let piece = match element.kind() {
                "command_argument_sep" => {
                    let last = words.last().map_or("", |word| &word.text);
                    let names_parameter = text.starts_with(':') && last.starts_with('-') && !last.starts_with("--");
                    open = last.ends_with(',') || open && text.starts_with(':') && !names_parameter;
                    if names_parameter || !text.contains(':') {
                        continue;
                    }
                    Value::constant(":")
                }
                "redirection" => {
                    self.redirect(element)?;
                    continue;
                }
                "generic_token" if matches!(self.name(element), "2>$null" | "*>$null" | ">$null") => {
                    continue;
                }
                "generic_token" | "command_parameter" | "," => self.bare_word(script, text)?,
                _ => self.expression(script, element)?,
            };
            match words.last_mut().filter(|_| open) {
                Some(word) => word.push(&piece),
                None => words.push(piece),
            }
            open = true;
        }
        Some(words)
    }

    /// An unquoted word, in which variables still expand.
    fn bare_word(self, script: &mut Script, text: &str) -> Option<Value> {
        if text.contains(['(', '>', ';', '&', '|']) && !text.contains("://") || text.starts_with('@') {
            return None;
        }
        let mut pieces = text.split('$');
        let mut word = Value::constant(pieces.next()?);
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && !"_:".contains(c));
            let (name, rest) = piece.split_at(end.unwrap_or(piece.len()));
            word.push(&self.variable(script, &Some(name).filter(|name| !name.is_empty())?.to_ascii_lowercase())?);
            word.push_str(rest);
        }
        Some(word)
    }
}
