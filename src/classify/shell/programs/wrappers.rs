//! Commands that run another command, here or somewhere else.

use super::call::{Call, split_flag};
use crate::classify::shell::interpret;
use crate::classify::shell::script::{Dialect, Script};
use crate::classify::shell::value::{SEPARATOR, Value};
use crate::classify::text::{is_flag, listed};

pub(super) struct Wrapper {
    names: &'static str,
    /// The subcommand that wraps, for programs that do other things too.
    verb: &'static str,
    /// Flags without a value.
    switches: &'static str,
    /// Flags whose value changes nothing that is asked.
    cosmetic: &'static str,
    /// Flags whose value says where, or as whom, the command runs.
    placing: &'static str,
    operand: Operand,
    /// Whether the remaining words are joined and handed to a shell.
    joins: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    None,
    Limit,
    Place,
}

const LOCAL: Wrapper =
    Wrapper { names: "", verb: "", switches: "", cosmetic: "", placing: "", operand: Operand::None, joins: false };

const WRAPPERS: &[Wrapper] = &[
    Wrapper { names: "sudo doas", switches: "-n -E -H", placing: "-u", ..LOCAL },
    Wrapper { names: "time command builtin", switches: "-p", ..LOCAL },
    Wrapper { names: "env", ..LOCAL },
    Wrapper { names: "nice", cosmetic: "-n", ..LOCAL },
    Wrapper { names: "stdbuf", switches: "-oL -eL -o0 -e0", ..LOCAL },
    Wrapper {
        names: "timeout gtimeout",
        switches: "--foreground --preserve-status",
        cosmetic: "-s -k --signal --kill-after",
        operand: Operand::Limit,
        ..LOCAL
    },
    Wrapper { names: "watch", switches: "-d -t -g -e -c", cosmetic: "-n --interval", joins: true, ..LOCAL },
    Wrapper { names: "xargs", switches: "-r -0 -I{} --no-run-if-empty", cosmetic: "-n -P -I -L", ..LOCAL },
    Wrapper { names: "wsl", switches: "-e --exec", placing: "-d -u", ..LOCAL },
    Wrapper {
        names: "ssh",
        switches: "-q -t -tt -T -n -A -C -4 -6",
        cosmetic: "-o",
        placing: "-p -l -i -J -F",
        operand: Operand::Place,
        joins: true,
        ..LOCAL
    },
    Wrapper {
        names: "docker podman nerdctl docker-compose",
        verb: "exec",
        switches: "-i -t -it -ti -T compose container",
        placing: "-u -w -e -f -p -H --user --workdir --env --file --context --index",
        operand: Operand::Place,
        ..LOCAL
    },
    Wrapper {
        names: "kubectl oc",
        verb: "exec",
        switches: "-i -t -it -ti -q",
        placing: "-n -c --namespace --container --context --kubeconfig",
        operand: Operand::Place,
        ..LOCAL
    },
    Wrapper { names: "adb", verb: "shell", placing: "-s", joins: true, ..LOCAL },
];

pub(super) fn find(call: Call) -> Option<&'static Wrapper> {
    let wrapper = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, call.name))?;
    let wraps = match call.name {
        "env" => !call.arguments.is_empty(),
        "command" => call.texts().next() != Some("-v"),
        _ => wrapper.verb.is_empty() || call.texts().any(|word| word == wrapper.verb),
    };
    wraps.then_some(wrapper)
}

impl Wrapper {
    pub fn run(&self, script: &mut Script, call: Call) -> Option<()> {
        let (place, inner) = self.split(call)?;
        let slept = script.sleep_ms;
        script.elsewhere(&place.join(SEPARATOR), |script| {
            if self.joins {
                call.input.is_none().then_some(())?;
                interpret(script, Dialect::Bash, &source(inner)?)
            } else if call.name == "xargs" {
                // The input becomes operands, which is what turns `git branch` into a change.
                super::run(script, &[inner, &[Value::data(&call.input?.text)]].concat(), None)
            } else {
                super::run(script, inner, call.input)
            }
        })?;
        let limit = call.texts().find_map(|word| word.trim_end_matches('s').parse::<f64>().ok());
        if let Some(seconds) = limit.filter(|_| self.operand == Operand::Limit) {
            script.sleep_ms = script.sleep_ms.min(slept.saturating_add((seconds * 1e3) as u64));
        }
        Some(())
    }

    /// The words that say where the inner command runs, and the command.
    fn split<'a>(&self, call: Call<'a>) -> Option<(Vec<&'a str>, &'a [Value])> {
        let (mut verb, mut operand) = (self.verb, self.operand);
        let (mut place, mut rest) = (Vec::new(), call.arguments);
        loop {
            let word = &*rest.first()?.text;
            let (flag, attached) = split_flag(word);
            let mut used = 1;
            if listed(self.cosmetic, flag) || listed(self.placing, flag) {
                used += usize::from(attached.is_none());
                let value = attached.or(rest.get(1).map(|value| &*value.text))?;
                if listed(self.placing, flag) {
                    place.extend([flag, value]);
                }
            } else if word == "--" || listed(self.switches, word) {
            } else if is_flag(word) {
                return None;
            } else if !verb.is_empty() {
                (word == std::mem::take(&mut verb)).then_some(())?;
                place.push(call.name);
            } else if operand != Operand::None {
                place.extend((operand == Operand::Place).then_some(word));
                operand = Operand::None;
            } else if word.contains('=') && listed("env sudo", call.name) {
                place.push(word);
            } else {
                return Some((place, rest));
            }
            rest = rest.get(used..)?;
        }
    }
}

/// `bash -c`, `pwsh -Command` and `cmd /c`.
pub(super) fn shell(script: &mut Script, call: Call) -> Option<()> {
    let (dialect, switches, command_flags) = match call.name {
        "pwsh" | "powershell" => (Dialect::PowerShell, "-noprofile -nologo -noninteractive -nop", "-command -c"),
        "cmd" => (Dialect::PowerShell, "", "/c"),
        _ => (Dialect::Bash, "-l -e -u --login --noprofile --norc", "-c -lc -ec -euc"),
    };
    let skipped = call.texts().take_while(|word| listed(switches, &word.to_ascii_lowercase())).count();
    let (flag, rest) = call.arguments[skipped..].split_first()?;
    let takes_all = matches!(dialect, Dialect::PowerShell);
    (listed(command_flags, &flag.text.to_ascii_lowercase()) && call.input.is_none() && (takes_all || rest.len() == 1))
        .then_some(())?;
    script.elsewhere("", |script| interpret(script, dialect, &source(rest)?))
}

/// The script that words spell, unless part of it is the output of another command.
fn source(words: &[Value]) -> Option<String> {
    let joined = Value::join(words, " ").text;
    (!joined.contains(SEPARATOR)).then_some(joined)
}
