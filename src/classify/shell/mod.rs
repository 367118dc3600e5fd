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
use script::Script;

/// Real probes stay under a few hundred bytes.
const MAX_COMMAND_BYTES: usize = 8 * 1024;

pub(crate) fn classify(dialect: Dialect, command: &str, workdir: &str) -> Option<Effect> {
    if workdir.len() > MAX_COMMAND_BYTES {
        return None;
    }
    let mut script = Script::new(workdir, run);
    run(&mut script, dialect, command)?;
    verdict::of(script)
}

fn run(script: &mut Script, dialect: Dialect, source: &str) -> Option<()> {
    if source.len() > MAX_COMMAND_BYTES || source.contains(value::MARKS) || opens_with_work(dialect, source) {
        return None;
    }
    match dialect {
        Dialect::Bash => bash::run(script, source),
        Dialect::PowerShell => pwsh::run(script, source),
    }
}

/// Spares the parse for the commonest work, such as `cargo build`, `git commit` or a Python script.
fn opens_with_work(dialect: Dialect, source: &str) -> bool {
    let is_plain = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.' || c == '/')
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
    };
    let mut words = source.split_ascii_whitespace();
    let Some(name) = words.next().filter(is_plain) else {
        return false;
    };
    let is_native = match dialect {
        Dialect::Bash => bash::is_keyword(name),
        Dialect::PowerShell => pwsh::knows(&name.to_ascii_lowercase()),
    };
    let next = words.next();
    let runs_python = programs::is_python(name) && next != Some("-m");
    runs_python || !is_native && !programs::may_read(name, next.filter(is_plain))
}
