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

use crate::classify::shell::{Script, Value};
use crate::classify::text::listed;
use crate::classify::wrappers::{SHELLS, unwrap};

const SYSTEM_DIRECTORIES: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin";

type Handler = fn(&mut Script, Call) -> Option<()>;

/// Commands whose arguments need more than a table to read.
const HANDLERS: &[(&str, Handler)] = &[
    ("echo", builtins::echo),
    ("printf", builtins::printf),
    ("sleep", |script, call| script.sleep(&call.words())),
    ("true false :", |_, _| Some(())),
    ("break continue return exit", |script, _| script.jump()),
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
    if let Some((_, handler)) = HANDLERS.iter().find(|(names, _)| listed(names, call.name)) {
        handler(script, call)
    } else if let Some(wrapped) = unwrap(call.name, &call.words()).filter(|_| !is_lookup) {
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
