//! Recognises what a command is for, such as timing something or starting a server, which may be a reason to repeat it.

use super::invocations::{Invocation, invocations, leaves_process};
use super::lexer;
use super::services::{ENDING, has_service};
use crate::classify::text::{hash, is_among, listed, words};
use crate::text::{Pattern, pattern};

/// A command that times something contains one of these.
static STOPWATCH: Pattern = pattern!(
    r"%\{time_|Measure-Command|Stopwatch|hyperfine|bench|latency|EXPLAIN ANALYZE",
    r"timeit|perf_counter|time\.time\(\)|performance\.now|console\.time",
);
const HTTP_CLIENTS: &str = "curl wget http https xh invoke-webrequest iwr invoke-restmethod irm";
const LOCAL_HOSTS: [&str; 4] = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];

const STARTING: &str = "start restart up reload apply deploy launch boot start-service restart-service";
/// These programs do a job and end, although no word such as `build` says so.
const FINITE: &str = "make cmake ninja pytest jest vitest msbuild gcc sleep train rsync wget curl tar terraform pip";

const WAITING: &str = "wait await watch poll until sleep";
/// Words of a call that works on another item each time that it is made.
const TAKING: &str = "next pop take dequeue claim consume receive lease step stepi advance drain process one batch \
    bisect random sample fuzz";
/// Words of a call that gives input to a screen or a device.
const INPUT: &str = "click tap press key keys keyevent keystroke sendkeys scroll swipe xdotool undo redo";
const ACKNOWLEDGING: &str = "ok okay done success true status result pressed clicked tapped scrolled";
/// A longer answer to a key press or a click shows the screen, and so says whether anything happened.
const MAX_ACKNOWLEDGEMENT_BYTES: usize = 256;

/// A command with one of these words repairs credentials, and so is no further try with the old ones.
const LOGGING_IN: &str = "auth login logout signin sso configure config credential token whoami ssh-add refresh";
/// Their subcommand or script says what they do, and most of that needs no credentials.
const HAVE_SUBCOMMANDS: &str = "git docker podman npm npx pnpm yarn bun cargo go pip uv poetry gem bundle dotnet mvn \
    gradle ./gradlew make just helm terraform python python3 node ruby bash sh";
/// These subcommands all use the same credentials for the same remote.
const REMOTE_VERBS: &str = "push pull fetch clone ls-remote publish";
const CREDENTIAL_FLAGS: &str = "-H -u -i -b --header --user --token --password --profile --context -Headers";

/// Whether the durations that a command prints are what it is run for.
pub(crate) fn measures_time(line: &str) -> bool {
    let is_timed =
        |command: &lexer::Command| command.words.iter().take(2).any(|word| listed("time /usr/bin/time", word));
    STOPWATCH.is_match(line) || lexer::commands(line).iter().any(is_timed)
}

/// An HTTP request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request {
    /// It goes to this machine, or asks for the status and not the content, as a test of a server does.
    pub tests_server: bool,
    /// Its answer is piped into a filter, which a test of a limit has no use for.
    pub is_filtered: bool,
    pub is_curl: bool,
}

pub(crate) fn request(line: &str) -> Option<Request> {
    let client = invocations(line).into_iter().find(|program| listed(HTTP_CLIENTS, &program.name))?;
    let asks_status =
        line.contains("%{http_code}") || line.contains("StatusCode") || client.has("-I -i -sI -si --head");
    Some(Request {
        tests_server: asks_status || is_local(line),
        is_filtered: client.separator == lexer::Separator::Pipe,
        is_curl: client.name == "curl",
    })
}

pub(crate) fn is_local(address: &str) -> bool {
    LOCAL_HOSTS.iter().any(|host| address.contains(host))
}

fn has_word(text: &str, list: &str) -> bool {
    words(text).any(|word| is_among(word.as_bytes(), list))
}

/// Whether a tool's name says that it starts something.
pub(crate) fn names_start(tool: &str) -> bool {
    has_word(tool, STARTING)
}

pub(crate) fn names_wait(name: &str) -> bool {
    has_word(name, WAITING)
}

/// Whether a new id in the result of this tool or command names the next item, and so is progress.
pub(crate) fn takes_next(call: &str) -> bool {
    has_word(call, TAKING) && !has_word(call, "snapshot screenshot")
}

/// Whether the result of this tool or command only confirms an input, and cannot show what came of it.
pub(crate) fn is_acknowledgement(call: &str, has_prose: bool, result: &str) -> bool {
    let is_bare = || words(result).next().is_some() && words(result).all(|word| has_word(word, ACKNOWLEDGING));
    result.len() <= MAX_ACKNOWLEDGEMENT_BYTES && (has_word(call, INPUT) || !has_prose && is_bare())
}

/// Whether a command may have started a server, which then needs a moment before it answers.
pub(crate) fn may_start_server(line: &str, in_background: bool) -> bool {
    let invocations = invocations(line);
    let ends = |program: &Invocation| {
        let words = program.operands().take(2).chain([&*program.name]);
        words
            .flat_map(|word| word.split(['/', '.', ':', '-', '_']))
            .any(|word| listed(ENDING, word) || listed(FINITE, word))
    };
    let starts = |program: &Invocation| {
        program.name != "start-sleep"
            && (listed(STARTING, &program.name) || program.has(STARTING) || program.has("run") && program.has("-d"))
    };
    let last = invocations.iter().rfind(|program| program.is_background).or(invocations.last());
    invocations.iter().any(starts)
        || (in_background || leaves_process(&invocations)) && (has_service(&invocations) || !last.is_some_and(ends))
}

/// A hash of the programs that a command runs, the hosts that it names and the credentials that it
/// gives. `None` if it repairs credentials.
pub(crate) fn credentials(line: &str) -> Option<u64> {
    let commands = lexer::commands(line);
    let mut marks = Vec::new();
    let mut is_piped = false;
    for command in &commands {
        let words: Vec<&str> = command.words.iter().map(|word| &**word).collect();
        if words.iter().take(3).any(|word| listed(LOGGING_IN, word)) {
            return None;
        }
        if std::mem::replace(&mut is_piped, command.separator == lexer::Separator::Pipe)
            || words.first() == Some(&"sleep")
        {
            continue;
        }
        let settings = words.iter().take_while(|word| word.contains('=') || listed("export env sudo", word)).count();
        marks.extend(words.iter().take(settings + 1));
        if words.get(settings).is_some_and(|executable| listed(HAVE_SUBCOMMANDS, executable)) {
            let is_name = |word: &&&str| !word.starts_with('-') && !word.contains([' ', '\n', '(']);
            let purpose = words[settings + 1..].iter().find(is_name);
            marks.extend(purpose.filter(|word| !listed(REMOTE_VERBS, word)));
        }
        marks.extend(words.windows(2).filter(|pair| listed(CREDENTIAL_FLAGS, pair[0])).map(|pair| pair[1]));
        marks.extend(words.iter().filter_map(|word| host_of(word)));
    }
    Some(hash(marks))
}

pub(crate) fn host_of(url: &str) -> Option<&str> {
    url.split_once("://")?.1.split(['/', '?']).next()
}
