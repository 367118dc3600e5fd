//! Readers whose arguments do not fit the table.

use super::call::Call;
use super::readers;
use super::table::CLOUD;
use crate::classify::arguments::{self, Argument};
use crate::classify::shell::script::{Script, Source};
use crate::classify::text::{is_flag, is_number, listed, plain_path, split_flag};

const TAIL_COUNTS: &str = "-n -c --lines --bytes";
const TAIL_COSMETICS: &str = "-f -F -q --follow --retry --quiet";

const DATE_FORMATS: &str =
    "-u -R -I -Is -Im -Iseconds -Iminutes -Ihours -Idate -Ins --utc --iso-8601 --rfc-3339 --rfc-email";

const AWS_GLOBAL_VALUES: &str = "--region --profile --output --endpoint-url --query";
const AWS_READ_PREFIXES: [&str; 6] = ["describe-", "list-", "get-", "batch-get-", "head-", "filter-"];
/// An action that ends in one of these takes from a queue, writes a file or issues a credential.
const AWS_CONSUMING: &str = "task token records message messages iterator object export sdk media password random \
    credentials url output";
const CLOUD_READS: &str = "describe list show read ls tail wait get-health get-serial-port-output \
    get-instance-view";
const CLOUD_WRITES: &str = "create delete update set add remove deploy submit start stop restart \
    reset cancel execute call invoke ssh scp cp mv rm write publish pull import export enable \
    disable resize download upload";

/// `cat` and `tail`.
pub(super) fn read(script: &mut Script, call: Call) -> Option<()> {
    let from_end = call.name == "tail";
    let (mut paths, mut pages) = (Vec::new(), false);
    let mut words = call.texts();
    while let Some(word) = words.next() {
        let (flag, attached) = split_flag(word);
        if from_end && listed(TAIL_COUNTS, flag) {
            let count = attached.or_else(|| words.next())?;
            pages |= !is_number(count.trim_start_matches('-'));
            script.counts.push(count.to_owned());
        } else if from_end && word.strip_prefix('-').is_some_and(is_number) {
            script.counts.push(word[1..].to_owned());
        } else if !is_flag(word) && !word.starts_with('+') {
            paths.push(plain_path(word));
        } else {
            pages |= !(from_end && listed(TAIL_COSMETICS, flag));
        }
    }
    if pages {
        return call.page(script, &[call.name].into_iter().chain(call.texts().map(plain_path)).collect::<Vec<_>>());
    }
    call.read(script, &paths, from_end)
}

pub(super) fn date(script: &mut Script, call: Call) -> Option<()> {
    let (words, mut source) = (call.words(), Source::Clock);
    for argument in arguments::read(&words, &[DATE_FORMATS], &["-d --date -r --reference"])? {
        match argument {
            // Any operand but a format sets the clock.
            Argument::Operand(index) => words[index].starts_with('+').then_some(())?,
            Argument::Flag(_, "") => {}
            Argument::Flag(flag, file) if flag.contains('r') && !is_number(file) => source = Source::Status,
            Argument::Flag(..) => source = Source::Computed,
        }
    }
    call.ask(script, source, &call.as_written())
}

/// `kill -0` only asks whether a process exists.
pub(super) fn kill(script: &mut Script, call: Call) -> Option<()> {
    let mut words = call.texts();
    (words.next()? == "-0" && !words.any(is_flag)).then_some(())?;
    call.ask(script, Source::Status, &call.as_written())
}

pub(super) fn aws(script: &mut Script, call: Call) -> Option<()> {
    let [service, action, ..] = readers::operands(call, AWS_GLOBAL_VALUES)[..] else { return None };
    let reads = AWS_READ_PREFIXES.iter().any(|prefix| action.starts_with(prefix))
        || action == "wait"
        || matches!((service, action), ("s3", "ls") | ("logs", "tail"));
    let takes = action.starts_with("get-") && listed(AWS_CONSUMING, action.rsplit('-').next()?);
    (reads && !takes).then_some(())?;
    readers::ask(script, call, &CLOUD)
}

/// `gcloud` and `az`, whose verb follows a path of groups.
pub(super) fn cloud(script: &mut Script, call: Call) -> Option<()> {
    let mut path = call.texts().take_while(|word| !is_flag(word));
    let is_write = |word: &str| listed(CLOUD_WRITES, word.split('-').next().unwrap_or(word));
    (!path.clone().any(is_write) && path.any(|word| listed(CLOUD_READS, word))).then_some(())?;
    readers::ask(script, call, &CLOUD)
}

/// `python -m json.tool`, as a filter.
pub(super) fn python(script: &mut Script, call: Call) -> Option<()> {
    let words = call.words();
    matches!(words[..], ["-m", "json.tool"] | ["-m", "json.tool", _]).then_some(())?;
    call.filter(script, &words)
}
