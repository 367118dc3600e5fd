//! Follows a command into the one that it runs.

use super::call::Call;
use crate::classify::shell::{Dialect, SEPARATOR, Script, Value, interpret};
use crate::classify::text::listed;
use crate::classify::wrappers::{SCRIPT_FLAGS, Wrapped};

const SHELL_SWITCHES: &str = "-l -e -u --login --noprofile --norc -noprofile -nologo -noninteractive -nop";

pub(super) fn run(script: &mut Script, call: Call, wrapped: &Wrapped) -> Option<()> {
    let inner = call.arguments.get(wrapped.start..).filter(|_| wrapped.is_harmless)?;
    let slept = script.sleep_ms;
    script.in_subshell(&wrapped.place.join(SEPARATOR), |script| {
        if wrapped.is_script {
            call.input.is_none().then_some(())?;
            interpret(script, Dialect::Bash, &source(inner)?)
        } else if call.name == "xargs" {
            // The input becomes operands, which is what turns `git branch` into a change.
            super::run(script, &[inner, &[Value::data(&call.input?.text)]].concat(), None)
        } else {
            super::run(script, inner, call.input)
        }
    })?;
    script.sleep_ms = script.sleep_ms.min(slept.saturating_add(wrapped.time_limit_ms.unwrap_or(u64::MAX)));
    Some(())
}

/// `bash -c`, `pwsh -Command` and `cmd /c`.
pub(super) fn shell(script: &mut Script, call: Call) -> Option<()> {
    let skipped = call.texts().take_while(|word| listed(SHELL_SWITCHES, &word.to_ascii_lowercase())).count();
    let (flag, rest) = call.arguments[skipped..].split_first()?;
    let dialect = match call.name {
        "pwsh" | "powershell" | "cmd" => Dialect::PowerShell,
        // In bash, the words after the script are its arguments.
        _ if rest.len() == 1 => Dialect::Bash,
        _ => return None,
    };
    (listed(SCRIPT_FLAGS, &flag.text.to_ascii_lowercase()) && call.input.is_none()).then_some(())?;
    script.in_subshell("", |script| interpret(script, dialect, &source(rest)?))
}

/// The script that words spell, unless part of it is the output of another command.
fn source(words: &[Value]) -> Option<String> {
    let joined = Value::join(words, " ").text;
    (!joined.contains(SEPARATOR)).then_some(joined)
}
