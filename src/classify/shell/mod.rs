//! Classifies bash and PowerShell command lines.
//!
//! Each dialect walks its syntax tree as an interpreter would, but runs nothing: it tells a
//! [`script::Script`] what is asked, printed and slept. Throughout this module `None` means work,
//! so the first part that is not known to be harmless ends the walk.

mod bash;
mod programs;
mod pwsh;
mod script;
mod value;
mod verdict;

use super::effect::Effect;
pub(crate) use script::Dialect;
use script::{Branch, Script, Source};
use value::{SEPARATOR, Value, product};

/// Real probes stay under a few hundred bytes.
const MAX_COMMAND_BYTES: usize = 8 * 1024;

pub(crate) fn classify(dialect: Dialect, command: &str, workdir: &str) -> Option<Effect> {
    if workdir.len() > MAX_COMMAND_BYTES {
        return None;
    }
    let mut script = Script::new(workdir);
    interpret(&mut script, dialect, command)?;
    verdict::of(script)
}

/// Walks a command line, or a script that it hands to another shell.
fn interpret(script: &mut Script, dialect: Dialect, source: &str) -> Option<()> {
    if source.len() > MAX_COMMAND_BYTES || source.contains(value::MARKS) {
        return None;
    }
    match dialect {
        Dialect::Bash => bash::run(script, source),
        Dialect::PowerShell => pwsh::run(script, source),
    }
}
