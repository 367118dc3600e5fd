//! The programs that a command line runs, seen through their wrappers.

use super::lexer::{self, Joint};
use crate::classify::text::{is_flag, listed};
use crate::classify::wrappers::{self, SCRIPT_FLAGS, SHELLS};

/// Shells within shells that are followed.
const MAX_NESTING: usize = 3;
const KEYWORDS: &str = "do then else if elif ! { . call";
const PROGRAM_SUFFIXES: [&str; 4] = [".exe", ".cmd", ".bat", ".phar"];
const DETACHERS: &str = "setsid disown daemonize start-process saps start-job start-threadjob";

/// Flags that are known to take no value. The word after any other flag may be its value.
const SWITCHES: &str = "--rm --init --build --debug --silent --offline --no-daemon -i -t -it -ti -P -q -s -r -B --";

/// One program, as it is run.
#[derive(Debug, Default)]
pub(super) struct Run {
    /// In lower case, without its directory or version.
    pub name: String,
    pub arguments: Vec<String>,
    pub outputs: Vec<String>,
    pub joint: Joint,
    /// A time limit ends it.
    pub has_time_limit: bool,
    /// The line goes on without it, unless a `wait` follows.
    pub is_background: bool,
    /// It is handed to something that outlives the line.
    pub is_detached: bool,
}

impl Run {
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
    pub fn starting_at(&self, program: &str) -> Self {
        let arguments = self.words().skip_while(|word| *word != program).skip(1).map(str::to_owned).collect();
        Self { name: program_name(program), arguments, ..Self::default() }
    }

    /// Whether one of `words` is an argument, with any value but `false`.
    pub fn has(&self, words: &str) -> bool {
        self.words().any(|word| {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            value != "false" && (listed(words, name) || name.len() > 3 && listed(words, &name.to_ascii_lowercase()))
        })
    }
}

/// Whether the command leaves a process behind that the host does not track.
pub(crate) fn detaches(command: &str) -> bool {
    leaves_process(&runs(command))
}

pub(super) fn leaves_process(runs: &[Run]) -> bool {
    let since_last_wait = runs.iter().rev().take_while(|run| !listed("wait kill", &run.name));
    runs.iter().any(|run| run.is_detached) || since_last_wait.into_iter().any(|run| run.is_background)
}

pub(super) fn runs(source: &str) -> Vec<Run> {
    nested_runs(source, 0)
}

fn nested_runs(source: &str, depth: usize) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let mut list_start = 0;
    for command in lexer::commands(source) {
        let mut outer = unwrapped(&command.words.iter().map(|word| &**word).collect::<Vec<_>>());
        outer.outputs = command.outputs.into_iter().map(String::from).collect();
        outer.joint = command.joint;
        match script(&outer).filter(|_| depth < MAX_NESTING).map(|script| nested_runs(&script, depth + 1)) {
            Some(mut inner) if !inner.is_empty() => {
                for run in &mut inner {
                    run.has_time_limit |= outer.has_time_limit;
                    run.is_detached |= outer.is_detached;
                }
                if let Some(last) = inner.last_mut() {
                    last.outputs.append(&mut outer.outputs);
                    last.joint = outer.joint;
                }
                runs.append(&mut inner);
            }
            _ => runs.push(outer),
        }
        if command.joint == Joint::Background {
            runs[list_start..].iter_mut().for_each(|run| run.is_background = true);
        }
        if matches!(command.joint, Joint::Then | Joint::Background) {
            list_start = runs.len();
        }
    }
    runs
}

/// The script that a shell is given, or that arrives as one quoted word, as it does after `ssh`.
fn script(run: &Run) -> Option<String> {
    if run.name.contains(' ') {
        return Some(run.name.clone());
    }
    let flag = run.words().position(|word| listed(SCRIPT_FLAGS, &word.to_ascii_lowercase()));
    Some(run.arguments[flag.filter(|_| listed(SHELLS, &run.name))? + 1..].join(" "))
}

fn unwrapped(words: &[&str]) -> Run {
    let mut run = Run::default();
    let (mut rest, mut is_script) = (words, false);
    while let Some((first, arguments)) = rest.split_first() {
        let is_assignment = first.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '/']));
        if is_assignment || listed(KEYWORDS, first) {
            rest = arguments;
            continue;
        }
        run.name = if is_script && first.contains(' ') { (*first).to_owned() } else { program_name(first) };
        let has = |flags: &str| arguments.iter().any(|word| listed(flags, &word.to_ascii_lowercase()));
        run.is_detached |= listed(DETACHERS, &run.name) && !has("-wait --wait")
            || listed("tmux screen", &run.name) && has("-d -dm -dms -ds");
        let module_flag = arguments.iter().take_while(|word| is_flag(word)).position(|word| *word == "-m");
        // `watch` runs for ever, whatever it is given.
        if let Some(wrapped) = wrappers::unwrap(&run.name, arguments).filter(|_| run.name != "watch") {
            run.has_time_limit |= wrapped.time_limit_ms.is_some();
            (rest, is_script) = (&arguments[wrapped.start..], wrapped.is_script);
        } else if let Some(at) = module_flag.filter(|_| is_python(&run.name)) {
            rest = &arguments[at + 1..];
        } else {
            run.arguments = arguments.iter().map(|word| (*word).to_owned()).collect();
            break;
        }
    }
    run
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
