//! Judges a command by its row in the table of readers.

use super::call::Call;
use super::table::{READERS, Reader, Reads};
use crate::classify::mask::Numbers;
use crate::classify::shell::script::{Script, Source};
use crate::classify::text::{has_flag, is_flag, is_number, listed, plain_path, split_flag};

/// With one of these, a count or a start time selects one page of a log, and so is part of the target.
const WINDOW_ENDS: &str = "--until -U -E --end-time";
/// Columns of `ps` that count seconds.
const PS_SECONDS: &str = "etimes times cputimes";
const PS_LOAD: &str = "pcpu %cpu c";
/// Arguments that ask how busy a machine is.
const LOAD_QUERIES: [&str; 2] = ["CPUPerc", "utilization."];
/// Flags that are known to take no value. What follows any other may be its value, and so is no verb.
const SWITCHES: &str = "--user --system --global --no-pager --no-color --raw --no-raw --tls --json --all --full \
    --quiet --debug --verbose --all-namespaces --no-cli-pager --no-paginate --no-verify-ssl \
    --no-sign-request -A -P -g -l -q -v";

pub(super) fn run(script: &mut Script, call: Call) -> Option<()> {
    let mut rows = READERS.iter().filter(|reader| listed(reader.names, call.name));
    let reader = rows.find(|reader| reader.verbs.is_empty() || has_verb(reader, call))?;
    ask(script, call, reader)
}

/// The arguments that are neither flags nor the values of `valued` flags. A word that may be the value of an unknown
/// flag is given as an empty one, so that it is never taken for a subcommand.
pub(super) fn operands<'a>(call: Call<'a>, valued: &str) -> Vec<&'a str> {
    let (mut operands, mut words) = (Vec::new(), call.texts().peekable());
    while let Some(word) = words.next() {
        // As in `--tail=5`, `-n5` and `-nprod`.
        let has_value = split_flag(word).1.is_some() || word.get(..2).is_some_and(|short| listed(valued, short));
        if !is_flag(word) {
            operands.push(word);
        } else if listed(valued, word) {
            words.next();
        } else if !has_value && !listed(SWITCHES, word) && words.next_if(|next| !is_flag(next)).is_some() {
            operands.push("");
        }
    }
    operands
}

fn has_verb(reader: &Reader, call: Call) -> bool {
    let operands = operands(call, reader.valued);
    reader.verbs.split_ascii_whitespace().any(|verb| {
        let mut rest = operands.iter();
        let mut path = verb.trim_end_matches('!').split(':').filter(|word| !word.is_empty());
        path.all(|word| rest.next().is_some_and(|operand| operand.eq_ignore_ascii_case(word)))
            && (!verb.ends_with('!') || rest.next().is_none())
    })
}

/// Whether the arguments leave the program a reader.
fn only_reads(call: Call, reader: &Reader) -> bool {
    let words = call.words();
    let names_get = |at: usize| listed("-X --method", words[at]) && words.get(at + 1) == Some(&"GET");
    // Before its subcommand, the `-c` of `git` takes a value. After `branch`, it makes a copy.
    let operands = operands(call, reader.valued);
    let subcommand_at = words.iter().position(|word| operands.first() == Some(word)).unwrap_or(0);
    let is_global = |at: usize| at < subcommand_at && listed(reader.valued, words[at]);
    let writes = (0..words.len()).any(|at| has_flag(reader.writes, words[at]) && !names_get(at) && !is_global(at));
    let has_needed_flag = reader.needs.is_empty() || call.texts().any(|word| has_flag(reader.needs, word));
    let has_output_file = reader.max_operands.is_some_and(|most| operands.len() > most);
    !writes && has_needed_flag && !has_output_file
}

/// Records a call of a program that has this row, unless its arguments make it write.
pub(super) fn ask(script: &mut Script, call: Call, reader: &Reader) -> Option<()> {
    only_reads(call, reader).then_some(())?;
    let pages = call.texts().any(|word| listed(WINDOW_ENDS, split_flag(word).0));
    script.noise.percentages |= call.texts().any(|word| LOAD_QUERIES.iter().any(|query| word.contains(query)));
    let mut words = vec![call.name];
    let mut expects_pattern = reader.reads == Reads::Search;
    let mut rest = call.texts().peekable();
    while let Some(word) = rest.next() {
        let (flag, attached) = split_flag(word);
        let is_count = !pages && listed(reader.counts, flag);
        if is_count || listed(reader.limits, flag) {
            let value = attached.or_else(|| rest.next_if(|next| !is_flag(next) || is_number(&next[1..])));
            script.counts.extend(value.filter(|_| is_count).map(str::to_owned));
        } else if !is_flag(word) {
            words.push(if std::mem::take(&mut expects_pattern) { word } else { plain_path(word) });
        } else if !listed(reader.cosmetic, flag) {
            // `head -5` is `head -n 5`.
            match word[1..].parse::<u32>() {
                Ok(_) if reader.reads == Reads::Page => words.extend(["-n", &word[1..]]),
                _ => words.extend([flag].into_iter().chain(attached)),
            }
        }
    }
    match reader.reads {
        Reads::Sizes if call.input.is_some() => call.filter(script, &words),
        Reads::Sizes if script.names_stream(&words[1..]) => None,
        Reads::Status | Reads::Sizes => call.ask(script, Source::Status, &words),
        Reads::Content => call.ask(script, Source::Content, &words),
        Reads::Nothing => call.ask(script, Source::Computed, &words),
        Reads::Files => call.filter(script, &words),
        Reads::Page | Reads::Search => call.page(script, &words),
        Reads::Processes => {
            let answer = script.capture(|script| call.ask(script, Source::Status, &words))?;
            script.noise.processes = true;
            script.positional_noise = positional_noise(call).map(|numbers| (answer.text.clone(), numbers));
            script.print(answer)
        }
    }
}

fn positional_noise(call: Call) -> Option<Numbers> {
    if call.name == "pgrep" {
        let has = |flags| call.texts().any(|word| has_flag(flags, word));
        return (has("-f --full") && !has("-c --count -a --list-full")).then_some(Numbers::LastPid);
    }
    let words = call.words();
    let lists = words.windows(2).filter(|pair| is_flag(pair[0]) && pair[0].ends_with('o'));
    let columns = lists.flat_map(|pair| pair[1].split(','));
    let find = |names| columns.clone().position(|column| listed(names, column.trim_end_matches('=')));
    find(PS_SECONDS).or_else(|| find(PS_LOAD)).map(Numbers::Field)
}
