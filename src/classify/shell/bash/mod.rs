//! Walks bash.

mod plain;
mod statements;
#[cfg(test)]
mod tests;
mod walker;
mod words;

pub(super) use statements::is_keyword;

use super::script::Script;

pub(super) fn run(script: &mut Script, source: &str) -> Option<()> {
    match plain::read(source) {
        Some(pipelines) => plain::run(script, &pipelines),
        None => statements::run(script, source),
    }
}
