//! The programs that a command line runs, seen through their wrappers.

use super::lexer::{self, Joint};
use crate::classify::text::{is_flag, listed};

/// Shells within shells that are followed.
const MAX_NESTING: usize = 3;
const KEYWORDS: &str = "do then else if elif ! { . call";
const SHELLS: &str = "bash sh zsh dash pwsh powershell cmd";
const SCRIPT_FLAGS: &str = "-c -lc -ic -ec -euc -command /c /k";
const PROGRAM_SUFFIXES: [&str; 4] = [".exe", ".cmd", ".bat", ".phar"];
const DETACHERS: &str = "setsid disown daemonize start-process saps start-job start-threadjob";

struct Wrapper {
    names: &'static str,
    /// The subcommands that wrap, for programs that do other things too.
    verbs: &'static str,
    /// Flags that take a value.
    valued: &'static str,
    /// Whether a time, a host or a container comes before the command.
    has_operand: bool,
}

const fn wrapper(names: &'static str, verbs: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { names, verbs, valued, has_operand: false }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper("nohup setsid exec command time stdbuf unbuffer caffeinate winpty xvfb-run cross-env", "", ""),
    wrapper("sudo doas env nice ionice wsl", "", "-u -g -n -c -C -d"),
    wrapper("dotenv env-cmd", "", "-e -f"),
    wrapper("npx pnpx bunx uvx", "", "-p --package --from --with --python"),
    wrapper("npm pnpm yarn bun", "exec dlx x", "-C -F -w --filter --dir --prefix --workspace --cwd"),
    wrapper("bundle mise asdf direnv", "exec", ""),
    wrapper(
        "uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba",
        "run",
        "-n -p --name --with --python --project --directory --env-file --extra --group",
    ),
    wrapper("start-process saps", "", "-workingdirectory -windowstyle"),
    Wrapper { has_operand: true, ..wrapper("timeout gtimeout", "", "-s -k --signal --kill-after") },
    Wrapper { has_operand: true, ..wrapper("ssh", "", "-o -p -l -i -J -F -L -R -D") },
    Wrapper {
        has_operand: true,
        ..wrapper("docker podman docker-compose kubectl oc", "exec", "-n -c -u -w -e -f --namespace --context")
    },
];

/// One program, as it is run.
#[derive(Debug, Default)]
pub(super) struct Run {
    /// In lower case, without its directory or version.
    pub name: String,
    pub arguments: Vec<String>,
    pub outputs: Vec<String>,
    pub joint: Joint,
    /// A time limit ends it.
    pub is_bounded: bool,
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
        let mut outer = unwrapped(command.words.into_iter().map(String::from).collect());
        outer.outputs = command.outputs.into_iter().map(String::from).collect();
        outer.joint = command.joint;
        match script(&outer).filter(|_| depth < MAX_NESTING).map(|script| nested_runs(&script, depth + 1)) {
            Some(mut inner) if !inner.is_empty() => {
                for run in &mut inner {
                    run.is_bounded |= outer.is_bounded;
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

fn unwrapped(words: Vec<String>) -> Run {
    let mut run = Run::default();
    let (mut rest, mut is_remote) = (&words[..], false);
    while let Some((first, arguments)) = rest.split_first() {
        let is_assignment = first.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '/']));
        if is_assignment || listed(KEYWORDS, first) {
            rest = arguments;
            continue;
        }
        run.name = if is_remote && first.contains(' ') { first.clone() } else { program_name(first) };
        run.is_bounded |= listed("timeout gtimeout", &run.name);
        is_remote = run.name == "ssh";
        let has = |flags: &str| arguments.iter().any(|word| listed(flags, &word.to_ascii_lowercase()));
        run.is_detached |= listed(DETACHERS, &run.name) && !has("-wait --wait")
            || listed("tmux screen", &run.name) && has("-d -dm -dms -ds");
        match inner(&run.name, arguments) {
            Some(inner) => rest = inner,
            None => {
                run.arguments = arguments.to_vec();
                break;
            }
        }
    }
    run
}

/// The command that `name` runs, if it is a wrapper.
fn inner<'w>(name: &str, mut rest: &'w [String]) -> Option<&'w [String]> {
    if is_python(name) {
        let flags = rest.iter().take_while(|word| is_flag(word)).position(|word| word == "-m")?;
        return Some(&rest[flags + 1..]);
    }
    let wrapper = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, name))?;
    let (mut verbs, mut has_operand) = (wrapper.verbs, wrapper.has_operand);
    loop {
        let word = rest.first()?;
        let takes_value =
            listed(wrapper.valued, word) || word.len() > 3 && listed(wrapper.valued, &word.to_lowercase());
        if is_flag(word) || word == "compose" {
            rest = rest.get(1 + usize::from(takes_value)..)?;
        } else if !verbs.is_empty() {
            listed(std::mem::take(&mut verbs), word).then_some(())?;
            rest = &rest[1..];
        } else if std::mem::take(&mut has_operand) {
            rest = &rest[1..];
        } else {
            return Some(rest);
        }
    }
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
