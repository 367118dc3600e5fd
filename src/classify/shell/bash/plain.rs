//! Walks a line of plain words, pipes and joints without the grammar, which takes several times as long.
//!
//! Most lines are such, as `cd app && git log -n 5 2>&1 | head` is. Each gets what the grammar would give.

use super::statements::is_keyword;
use crate::classify::shell::programs;
use crate::classify::shell::script::{Script, Side};
use crate::classify::shell::value::Value;

/// Far below what the grammar's budget and the walk's depth allow.
const MAX_TOKENS: usize = 32;
const JOINTS: [(&str, Token); 6] = [
    ("&&", Token::Joint(Some(Side::Success))),
    ("||", Token::Joint(Some(Side::Failure))),
    (";", Token::Joint(None)),
    ("|", Token::Pipe),
    ("2>&1", Token::Errors),
    ("2>/dev/null", Token::Errors),
];

#[derive(Clone, Copy)]
enum Token<'s> {
    Word(&'s str),
    /// With the outcome of what went before, on which the next pipeline depends.
    Joint(Option<Side>),
    Pipe,
    /// A redirection of stderr that writes nothing.
    Errors,
}

#[derive(Default)]
pub(super) struct Pipeline<'s> {
    side: Option<Side>,
    /// Up to its last word.
    text: &'s str,
    stages: Vec<Vec<Value>>,
}

/// `None` for a line that needs the grammar.
pub(super) fn read(source: &str) -> Option<Vec<Pipeline<'_>>> {
    let (mut pipelines, mut open) = (Vec::new(), Pipeline::default());
    let (mut rest, mut previous) = (source.trim_start_matches(' '), Token::Pipe);
    let mut from = rest;
    for _ in 0..MAX_TOKENS {
        let (token, after) = token(rest)?;
        match (previous, token) {
            (Token::Word(_), Token::Word(word)) => open.stages.last_mut()?.push(Value::constant(word)),
            (Token::Pipe | Token::Joint(_), Token::Word(name)) if is_name(name) && rest.starts_with(name) => {
                open.stages.push(vec![Value::constant(name)]);
            }
            (Token::Word(_) | Token::Errors, Token::Joint(side)) => {
                pipelines.push(std::mem::replace(&mut open, Pipeline { side, ..Pipeline::default() }));
                from = after.trim_start_matches(' ');
            }
            (Token::Word(_), Token::Errors) | (Token::Word(_) | Token::Errors, Token::Pipe) => {}
            _ => return None,
        }
        if let Token::Word(_) = token {
            open.text = &from[..from.len() - after.len()];
        }
        (rest, previous) = (after.trim_start_matches(' '), token);
        if rest.is_empty() {
            pipelines.push(open);
            return matches!(token, Token::Word(_) | Token::Errors).then_some(pipelines);
        }
    }
    None
}

fn is_name(word: &str) -> bool {
    !is_keyword(word) && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
}

/// The token that opens `text`, and what follows it.
fn token(text: &str) -> Option<(Token<'_>, &str)> {
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./:,+~".contains(byte);
    let (token, after) = if let Some((sign, token)) = JOINTS.iter().find(|(sign, _)| text.starts_with(sign)) {
        (*token, &text[sign.len()..])
    } else if let Some(quoted) = text.strip_prefix('\'') {
        quoted.split_once('\'').map(|(word, after)| (Token::Word(word), after))?
    } else if let Some(quoted) = text.strip_prefix('"') {
        let (word, after) = quoted.split_once('"').filter(|(word, _)| !word.contains(['$', '`', '\\']))?;
        (Token::Word(word), after)
    } else {
        let (word, after) = text.split_at(text.bytes().take_while(is_bare).count());
        (Token::Word(Some(word).filter(|word| !word.is_empty())?), after)
    };
    let is_whole = after.is_empty() || after.starts_with([' ', ';', '|']) || after.starts_with("&&");
    (is_whole || matches!(token, Token::Joint(_) | Token::Pipe)).then_some((token, after))
}

pub(super) fn run(script: &mut Script, pipelines: &[Pipeline]) -> Option<()> {
    pipelines.iter().try_for_each(|pipeline| {
        let walk = |script: &mut Script| script.labelled(pipeline.text, |script| pipe(script, &pipeline.stages));
        match pipeline.side {
            Some(side) => script.branch(side, walk),
            None => walk(script),
        }
    })
}

fn pipe(script: &mut Script, stages: &[Vec<Value>]) -> Option<()> {
    let (last, earlier) = stages.split_last()?;
    let mut input = None;
    for words in earlier {
        input = Some(script.capture(|script| programs::run(script, words, input.as_ref()))?);
    }
    programs::run(script, last, input.as_ref())
}
