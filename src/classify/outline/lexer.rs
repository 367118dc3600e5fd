//! Splits a command line into simple commands. It accepts any text.

use std::borrow::Cow;
use std::ops::Range;

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Separator {
    /// `;`, a line break, a parenthesis or the end.
    #[default]
    Sequence,
    /// `&&` or `||`.
    Conditional,
    Pipe,
    Background,
}

#[derive(Debug, Default)]
pub(super) struct Command<'s> {
    /// Without their quotes. Substitutions stay as they are written.
    pub words: Vec<Cow<'s, str>>,
    /// Where its output is redirected.
    pub outputs: Vec<Cow<'s, str>>,
    pub has_here_document: bool,
    pub separator: Separator,
    /// Its place in the source, with its here-document and without a comment.
    pub span: Range<usize>,
}

/// Later commands are left out.
pub(super) const MAX_COMMANDS: usize = 256;
const MAX_WORDS: usize = 256;
/// Any other backslash is taken for part of a Windows path.
const ESCAPED: &[u8] = b" \t\n\"'();&|<>#$";

pub(super) fn commands(source: &str) -> Vec<Command<'_>> {
    let mut lexer = Lexer { source, at: 0, done: Vec::new(), open: Command::default(), documents: Vec::new() };
    while lexer.at < source.len() && lexer.done.len() < MAX_COMMANDS {
        lexer.step();
    }
    lexer.close(Separator::Sequence, 0);
    lexer.done
}

struct Lexer<'s> {
    source: &'s str,
    at: usize,
    done: Vec<Command<'s>>,
    open: Command<'s>,
    /// The here-documents that start on the next line: each one's command and closing word.
    documents: Vec<(usize, Cow<'s, str>)>,
}

impl<'s> Lexer<'s> {
    fn rest(&self) -> &'s [u8] {
        &self.source.as_bytes()[self.at..]
    }

    fn step(&mut self) {
        match self.rest() {
            [b' ' | b'\t' | b'\r', ..] => self.at += 1,
            [b'\\' | b'`', b'\n', ..] => self.at += 2,
            [b'#', ..] => self.at += self.line().len(),
            [b'\n', ..] => {
                self.close(Separator::Sequence, 1);
                self.skip_documents();
            }
            [b';' | b'(' | b')', ..] => self.close(Separator::Sequence, 1),
            [b'&', b'&', ..] | [b'|', b'|', ..] => self.close(Separator::Conditional, 2),
            [b'|', b'&', ..] => self.close(Separator::Pipe, 2),
            [b'|', ..] => self.close(Separator::Pipe, 1),
            [b'<' | b'>', ..] | [b'0'..=b'9' | b'&' | b'*', b'>', ..] => self.spanned(Self::redirect),
            // PowerShell's call operator.
            [b'&', ..] if self.open.span.is_empty() && !self.source[..self.at].trim_end().ends_with(')') => {
                self.at += 1;
            }
            [b'&', ..] => self.close(Separator::Background, 1),
            _ => self.spanned(|lexer| {
                let word = lexer.word();
                if lexer.open.words.len() < MAX_WORDS {
                    lexer.open.words.push(word);
                }
            }),
        }
    }

    fn line(&self) -> &'s str {
        self.source[self.at..].split('\n').next().unwrap_or_default()
    }

    fn spanned(&mut self, read: impl FnOnce(&mut Self)) {
        let start = if self.open.span.is_empty() { self.at } else { self.open.span.start };
        read(self);
        self.open.span = start..self.at;
    }

    fn close(&mut self, separator: Separator, length: usize) {
        self.at += length;
        if !self.open.span.is_empty() {
            self.done.push(std::mem::take(&mut self.open));
        }
        // After a parenthesis, the separator belongs to the last command inside.
        if let Some(last) = self.done.last_mut().filter(|_| separator != Separator::Sequence) {
            last.separator = separator;
        }
    }

    fn redirect(&mut self) {
        let rest = self.rest();
        let length = 1 + rest[1..].iter().take(2).take_while(|byte| b"<>&|-".contains(byte)).count();
        let operator = &rest[..length];
        self.at += length;
        self.at += self.rest().iter().take_while(|byte| b" \t".contains(byte)).count();
        let operand = self.word();
        if matches!(operator, b"<<" | b"<<-") {
            self.open.has_here_document = true;
            self.documents.push((self.done.len(), operand));
        } else if operator.contains(&b'>') && !operand.bytes().all(|b| b.is_ascii_digit() && operator.ends_with(b"&")) {
            self.open.outputs.push(operand);
        }
    }

    fn skip_documents(&mut self) {
        for (index, closing) in std::mem::take(&mut self.documents) {
            while self.at < self.source.len() {
                let line = self.line();
                self.at = (self.at + line.len() + 1).min(self.source.len());
                if line.trim() == closing {
                    break;
                }
            }
            if let Some(command) = self.done.get_mut(index) {
                command.span.end = self.at;
            }
        }
    }

    fn word(&mut self) -> Cow<'s, str> {
        let (source, mut kept_from) = (self.source, self.at);
        let (mut word, mut quote, mut depth) = (String::new(), None, 0_usize);
        loop {
            let (is_dropped, length) = match (self.rest(), quote) {
                ([], _) => break,
                ([byte, ..], Some(open)) if *byte == open => {
                    quote = None;
                    (depth == 0, 1)
                }
                ([b'\\', b'"' | b'\\' | b'$', ..], Some(b'"')) => (depth == 0, 2),
                (_, Some(_)) => (false, 1),
                ([b'\\', next, ..], _) if ESCAPED.contains(next) => (depth == 0, 2),
                ([byte @ (b'"' | b'\''), ..], _) => {
                    quote = Some(*byte);
                    (depth == 0, 1)
                }
                ([b'$' | b'@', b'(', ..], _) => {
                    depth += 1;
                    (false, 2)
                }
                ([byte, ..], _) if depth > 0 => {
                    depth = depth + usize::from(*byte == b'(') - usize::from(*byte == b')');
                    (false, 1)
                }
                ([byte, ..], _) if b" \t\r\n;&|()<>".contains(byte) => break,
                _ => (false, 1),
            };
            if is_dropped {
                word.push_str(&source[kept_from..self.at]);
                kept_from = self.at + 1;
            }
            self.at += length;
        }
        let last = &source[kept_from..self.at];
        if word.is_empty() { last.into() } else { (word + last).into() }
    }
}
