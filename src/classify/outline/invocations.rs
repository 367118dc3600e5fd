//! Lists the programs that a command line runs, looking through wrappers such as `sudo` and `bash -c`.

use super::lexer::{self, Separator};
use crate::classify::text::{is_flag, is_listed_flag, listed};
use crate::classify::wrappers::{self, SCRIPT_FLAGS, SHELLS};

/// How many shells within shells are followed.
const MAX_NESTING: usize = 3;
const KEYWORDS: &str = "do then else if elif ! { . call";
const PROGRAM_SUFFIXES: [&str; 4] = [".exe", ".cmd", ".bat", ".phar"];
const DETACHERS: &str = "setsid disown daemonize start-process saps start-job start-threadjob";

/// Flags that are known to take no value. The word after any other flag may be its value.
const SWITCHES: &str = "--rm --init --build --debug --silent --offline --no-daemon -i -t -it -ti -P -q -s -r -B --";

/// One program with its arguments.
#[derive(Debug, Default)]
pub(super) struct Invocation {
    /// In lower case, without its directory or version.
    pub name: String,
    pub arguments: Vec<String>,
    pub outputs: Vec<String>,
    pub separator: Separator,
    /// A time limit ends it.
    pub has_time_limit: bool,
    /// The line goes on without it, unless a `wait` follows.
    pub is_background: bool,
    /// It is handed to something that outlives the line.
    pub is_detached: bool,
}

impl Invocation {
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.arguments.iter().map(String::as_str)
    }

    pub fn operands(&self) -> impl Iterator<Item = &str> + Clone {
        self.words().filter(|word| !is_flag(word))
    }

    /// The names of its flags.
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.words().filter(|word| is_flag(word)).filter_map(|word| word.split('=').next())
    }

    /// The operands that cannot be the value of a flag.
    pub fn positionals(&self) -> impl Iterator<Item = &str> {
        let may_take_value = |word: &str| is_flag(word) && !word.contains('=') && !listed(SWITCHES, word);
        let with_previous = self.words().zip([""].into_iter().chain(self.words()));
        with_previous.filter(move |(word, previous)| !is_flag(word) && !may_take_value(previous)).map(|(word, _)| word)
    }

    /// The command that its arguments spell, from this one on.
    pub fn starting_at(&self, executable: &str) -> Self {
        let arguments = self.words().skip_while(|word| *word != executable).skip(1).map(str::to_owned).collect();
        Self { name: program_name(executable), arguments, ..Self::default() }
    }

    /// Whether one of `words` is an argument, with any value but `false`.
    pub fn has(&self, words: &str) -> bool {
        self.words().any(|word| {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            value != "false" && is_listed_flag(words, name)
        })
    }
}

/// Whether the command leaves a process behind that the host does not track.
pub(crate) fn detaches(command: &str) -> bool {
    leaves_process(&invocations(command))
}

pub(super) fn leaves_process(invocations: &[Invocation]) -> bool {
    let since_last_wait = invocations.iter().rev().take_while(|program| !listed("wait kill", &program.name));
    invocations.iter().any(|program| program.is_detached)
        || since_last_wait.into_iter().any(|program| program.is_background)
}

pub(super) fn invocations(source: &str) -> Vec<Invocation> {
    nested_invocations(source, 0)
}

fn nested_invocations(source: &str, depth: usize) -> Vec<Invocation> {
    let mut invocations: Vec<Invocation> = Vec::new();
    let mut list_start = 0;
    for command in lexer::commands(source) {
        let mut outer = unwrapped(&command.words.iter().map(|word| &**word).collect::<Vec<_>>());
        outer.outputs = command.outputs.into_iter().map(String::from).collect();
        outer.separator = command.separator;
        match script(&outer).filter(|_| depth < MAX_NESTING).map(|script| nested_invocations(&script, depth + 1)) {
            Some(mut inner) if !inner.is_empty() => {
                for program in &mut inner {
                    program.has_time_limit |= outer.has_time_limit;
                    program.is_detached |= outer.is_detached;
                }
                if let Some(last) = inner.last_mut() {
                    last.outputs.append(&mut outer.outputs);
                    last.separator = outer.separator;
                }
                invocations.append(&mut inner);
            }
            _ => invocations.push(outer),
        }
        if command.separator == Separator::Background {
            invocations[list_start..].iter_mut().for_each(|program| program.is_background = true);
        }
        if matches!(command.separator, Separator::Sequence | Separator::Background) {
            list_start = invocations.len();
        }
    }
    invocations
}

/// The script that a shell is given, or that arrives as one quoted word, as it does after `ssh`.
fn script(program: &Invocation) -> Option<String> {
    if program.name.contains(' ') {
        return Some(program.name.clone());
    }
    let flag = program.words().position(|word| listed(SCRIPT_FLAGS, &word.to_ascii_lowercase()));
    Some(program.arguments[flag.filter(|_| listed(SHELLS, &program.name))? + 1..].join(" "))
}

fn unwrapped(words: &[&str]) -> Invocation {
    let mut program = Invocation::default();
    let (mut rest, mut is_script) = (words, false);
    while let Some((first, arguments)) = rest.split_first() {
        let is_assignment = first.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '/']));
        if is_assignment || listed(KEYWORDS, first) {
            rest = arguments;
            continue;
        }
        program.name = if is_script && first.contains(' ') { (*first).to_owned() } else { program_name(first) };
        let has = |flags: &str| arguments.iter().any(|word| listed(flags, &word.to_ascii_lowercase()));
        program.is_detached |= listed(DETACHERS, &program.name) && !has("-wait --wait")
            || listed("tmux screen", &program.name) && has("-d -dm -dms -ds");
        let module_flag = arguments.iter().take_while(|word| is_flag(word)).position(|word| *word == "-m");
        // `watch` runs for ever, whatever it is given.
        if let Some(wrapped) = wrappers::unwrap(&program.name, arguments).filter(|_| program.name != "watch") {
            program.has_time_limit |= wrapped.time_limit_ms.is_some();
            (rest, is_script) = (&arguments[wrapped.start..], wrapped.is_script);
        } else if let Some(at) = module_flag.filter(|_| is_python(&program.name)) {
            rest = &arguments[at + 1..];
        } else {
            program.arguments = arguments.iter().map(|word| (*word).to_owned()).collect();
            break;
        }
    }
    program
}

pub(super) fn is_python(name: &str) -> bool {
    matches!(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), "python" | "py" | "pypy")
}

/// `vite` for `./node_modules/.bin/vite.cmd` and for `vite@latest`.
pub(super) fn program_name(word: &str) -> String {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let name = file.split('@').next().unwrap_or(&file);
    PROGRAM_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name).to_owned()
}
