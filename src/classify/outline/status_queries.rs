//! The status queries that the guard may repeat for a model.
//!
//! Knowing that a command only reads is enough to refuse it, but not to run it: a GET may start a build, and reading
//! a queue empties it. So a query must be on this list with all its flags, and be written out without variables.

use super::lexer::{self, Command, Separator};
use crate::classify::arguments::{self, Argument};
use crate::classify::sleep::SLEEPS;
use crate::classify::text::{is_among, is_log, is_number, listed};

/// What a query is about, which also says what its operands must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Ci,
    Cluster,
    Container,
    Scheduler,
    Processes,
    File,
    Url,
    /// It only works on what is piped into it.
    Input,
}

pub(crate) struct Query {
    pub subject: Subject,
    /// Programs with their subcommands, separated by commas.
    pub commands: &'static str,
    /// The flags that it may have, separated by spaces: those without a value, and those with one.
    switches: &'static str,
    valued: &'static str,
}

const fn query(subject: Subject, commands: &'static str, switches: &'static str, valued: &'static str) -> Query {
    Query { subject, commands, switches, valued }
}

pub(crate) const QUERIES: &[Query] = &[
    query(
        Subject::Ci,
        "gh pr checks,gh pr view,gh run list,gh run view,gh run watch,glab ci status",
        "--required --exit-status --watch --fail-fast --compact",
        "-R --repo --json -q --jq -b --branch -L --limit --workflow --commit -j --job -i --interval",
    ),
    query(
        Subject::Cluster,
        "kubectl get,kubectl describe,kubectl wait,kubectl rollout status,helm status",
        "-A --all-namespaces --all --no-headers",
        "-n --namespace --context -o --output -l --selector --field-selector --for --timeout",
    ),
    query(
        Subject::Container,
        "docker ps,docker inspect,docker compose ps,podman ps,podman inspect",
        "-a --all -q --quiet --no-trunc",
        "-f --filter --format",
    ),
    query(Subject::Scheduler, "squeue,sacct,qstat,bjobs", "-h -n -l -X -P --me --noheader", "-j -u -o --job --format"),
    query(Subject::Processes, "ps,pgrep,tasklist,get-process", "-A -a -c -e -f -l -u -w -x -name -id", "-o -p"),
    query(
        Subject::File,
        "cat,head,tail,grep,wc,ls,stat,get-content,test-path",
        "-E -F -a -c -h -i -l -n -q -v -path",
        "-tail",
    ),
    query(
        Subject::Url,
        "curl,invoke-restmethod,invoke-webrequest",
        "-s -S -f -i -I -k --silent --show-error --fail -uri -usebasicparsing",
        "-m -o -w -H --max-time --connect-timeout --output --write-out --header -timeoutsec",
    ),
    query(Subject::Input, "grep,head,tail,wc,jq,sort,uniq", "-E -F -c -e -i -l -n -o -q -r -u -v", "-A -B -m"),
];

/// A URL must end in one of these.
pub(crate) const STATUS_PAGES: &str = "health healthz healthcheck status ready readyz readiness live livez liveness";
/// With one of these, a query waits by itself until something happens.
const BLOCKING: &str = "watch wait rollout --watch";
/// They may stand beside a query.
const HARMLESS: &str = "cd echo true";

/// A command line that is safe to repeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StatusQuery {
    /// It is known to wait by itself, as `kubectl wait` does.
    pub blocks: bool,
}

/// For a line that is known to only read: `Some` if it has nothing but listed queries, their filters and sleeps.
pub(crate) fn status_query(line: &str) -> Option<StatusQuery> {
    // What a variable, a substitution or an input stands for is not known.
    let commands = (!line.contains(['$', '`', '<'])).then(|| lexer::commands(line));
    let commands = commands.filter(|commands| commands.len() < lexer::MAX_COMMANDS)?;
    let (mut found, mut is_piped) = (None::<StatusQuery>, false);
    for command in &commands {
        let name = command.words.first()?.as_bytes();
        if !is_among(name, SLEEPS) && !is_among(name, HARMLESS) {
            let mut fitting = QUERIES.iter().filter(|query| (query.subject == Subject::Input) == is_piped);
            let query = fitting.find(|query| query.matches(command))?;
            let may_block = matches!(query.subject, Subject::Ci | Subject::Cluster);
            found.get_or_insert_default().blocks |=
                may_block && command.words.iter().any(|word| listed(BLOCKING, word));
        }
        is_piped = command.separator == Separator::Pipe;
    }
    found
}

/// Whether a path names a regular file, as far as a name can tell. A named pipe seldom has an extension.
pub(crate) fn is_regular_file(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let is_virtual = ["/dev/", "/proc/", "/sys/"].iter().any(|folder| path.starts_with(folder));
    let is_pipe = name.split('.').any(|part| listed("fifo pipe sock", part));
    !is_virtual && !is_pipe && (name.trim_start_matches('.').contains('.') || is_log(name))
}

/// A query string may ask for anything, so a URL that has one is no status page.
pub(crate) fn is_status_page(url: &str) -> bool {
    let address = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or(url);
    let page = address.trim_end_matches('/').rsplit_once('/').map_or("", |(_, page)| page.trim_end_matches(".json"));
    listed(STATUS_PAGES, page) && !address.contains(['?', '#', '{', '[']) && !address.contains("://")
}

impl Query {
    fn matches(&self, command: &Command) -> bool {
        let all: Vec<&str> = command.words.iter().map(|word| &**word).collect();
        let arguments = arguments::read(&all, &[self.switches], &[self.valued]).unwrap_or_default();
        let operand =
            |argument: &Argument| if let Argument::Operand(index) = argument { Some(all[*index]) } else { None };
        let words: Vec<&str> = arguments.iter().filter_map(operand).collect();
        let mut operands = self.commands.split(',').filter_map(|known| {
            let (name, operands) = words.split_at_checked(known.split(' ').count())?;
            name.join(" ").eq_ignore_ascii_case(known).then_some(operands)
        });
        operands.any(|operands| match self.subject {
            Subject::Url => matches!(operands, [url] if is_status_page(url)),
            Subject::File => {
                // The first operand of `grep` is its pattern, and a number is the value of `-n` or `-c`.
                let mut paths = operands.iter().skip(usize::from(words[0] == "grep")).filter(|word| !is_number(word));
                paths.clone().next().is_some() && paths.all(|path| is_regular_file(path))
            }
            Subject::Input => {
                operands.iter().filter(|word| !is_number(word)).count() <= usize::from(listed("grep jq", words[0]))
            }
            _ => true,
        })
    }
}
