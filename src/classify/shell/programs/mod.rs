//! Judges one command by its name and arguments, in either dialect.

mod builtins;
mod call;
mod http;
mod languages;
mod readers;
mod special;
mod table;
mod wrappers;

pub(super) use call::Call;

use super::script::Script;
use super::value::Value;
use crate::classify::text::listed;
use crate::classify::wrappers::{SHELLS, unwrap};

const SYSTEM_DIRECTORIES: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin";

type Judge = fn(&mut Script, Call) -> Option<()>;

/// Commands whose arguments need more than a table to read.
const JUDGES: &[(&str, Judge)] = &[
    ("echo", builtins::echo),
    ("printf", builtins::printf),
    ("sleep", builtins::sleep),
    ("true false :", builtins::nothing),
    ("break continue return exit", builtins::jump),
    ("cd", builtins::change_directory),
    ("set", builtins::set),
    ("test", builtins::test),
    ("cat tail", special::read),
    ("date", special::date),
    ("kill", special::kill),
    ("aws", special::aws),
    ("gcloud az", special::cloud),
    ("curl", http::curl),
    ("wget", http::wget),
    ("sed", languages::sed),
    ("awk gawk mawk", languages::awk),
    ("psql mysql mariadb sqlite3", languages::sql),
    ("python python3", special::python),
    (SHELLS, wrappers::shell),
];

/// Records a command, unless it is work.
pub(super) fn run(script: &mut Script, words: &[Value], input: Option<&Value>) -> Option<()> {
    let (name, arguments) = words.split_first()?;
    let call = Call { name: &program_name(name.known()?), arguments, input };
    let is_lookup = call.name == "command" && call.texts().next() == Some("-v");
    if let Some((_, judge)) = JUDGES.iter().find(|(names, _)| listed(names, call.name)) {
        judge(script, call)
    } else if let Some(wrapped) = unwrap(call.name, &call.texts().collect::<Vec<_>>()).filter(|_| !is_lookup) {
        wrappers::run(script, call, &wrapped)
    } else {
        readers::run(script, call)
    }
}

fn program_name(word: &str) -> String {
    let name = match word.rsplit_once('/') {
        Some((directory, name)) if listed(SYSTEM_DIRECTORIES, directory) => name,
        _ => word,
    };
    name.strip_suffix(".exe").unwrap_or(name).to_ascii_lowercase()
}
