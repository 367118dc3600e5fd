//! Reduces a command line to what it does, without the parts that a model varies from one try to the next.

use super::lexer::{self, Command, Separator};
use super::purpose::names_wait;
use crate::classify::mask::{self, Echo, Masked, Noise};
use crate::classify::sleep::{self, SLEEPS};
use crate::classify::text::{has_flag, hash, is_among, is_flag, listed};
use crate::text::{Pattern, pattern};

const PRINTERS: &str = "echo printf write-host write-output";
const DIRECTORY_CHANGES: &str = "cd set-location";
const PROCESS_LISTERS: &str = "ps top pgrep get-process";
/// A command with one of these flags is looking for the cause of a failure, and so is no further try.
const DIAGNOSING: &str = "-h -v --help --verbose --debug";
const MESSAGE_FLAGS: &str = "--message --title --body";
/// Several words on one line, which are neither a path nor a file's name.
static SENTENCE: Pattern = pattern!(r"^[^\n/\\]* [^\n/\\. ]*\.?$");
static PLAIN_FLAG: Pattern = pattern!("^-[A-Za-z-]+$");

#[derive(Debug, Default)]
pub(crate) struct Summary {
    /// A hash of the line without its comments, its time limit, and the sleeps and fixed messages around it.
    pub hash: u64,
    /// How long those sleeps take.
    pub sleep_ms: u64,
    /// Apart from those sleeps, its words say that it waits for something.
    pub may_block: bool,
    /// A file with a counter in its name, to which the command writes text that it holds itself.
    pub numbered: Option<NumberedName>,
}

/// A file name with a counter in it, such as the `report_3` of `out/report_3.md`.
#[derive(Clone, Debug)]
pub(crate) struct NumberedName {
    name: String,
    pattern: String,
}

impl NumberedName {
    pub fn of(path: &str) -> Option<Self> {
        let file = path.rsplit(['/', '\\']).next()?;
        let (stem, _) = file.rsplit_once('.').unwrap_or((file, ""));
        if file.len() > 255 || !stem.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        // A bare number is found in too many other places.
        let name = if stem.contains(char::is_alphabetic) { stem } else { file };
        let mut pattern: Vec<char> = name.chars().map(|c| if c.is_ascii_digit() { '*' } else { c }).collect();
        pattern.dedup_by(|left, right| *left == '*' && *right == '*');
        Some(Self { name: name.to_owned(), pattern: pattern.into_iter().collect() })
    }

    /// `text` without the counter, if it has the name.
    pub fn without_counter_in(&self, text: &str) -> Option<String> {
        text.contains(&self.name).then(|| text.replace(&self.name, &self.pattern))
    }
}

/// `counter` is the name of a file that an earlier call wrote.
pub(crate) fn summarise(line: &str, counter: Option<&NumberedName>) -> Summary {
    let commands = lexer::commands(line);
    let (opening, core, closing) = parts(&commands);
    let (Some(first), Some(last)) = (core.first(), core.last()) else {
        return Summary { hash: hash(line), ..Summary::default() };
    };
    let is_whole = commands.len() < lexer::MAX_COMMANDS;
    let text =
        &line[first.span.start..if is_whole { core.iter().fold(0, |end, c| c.span.end.max(end)) } else { line.len() }];
    let text = without_time_limit(text).unwrap_or(text);
    let numbered = core.iter().find_map(numbered_output);
    let hidden = numbered.as_ref().or(counter).and_then(|name| name.without_counter_in(text));
    let moves: Vec<&str> =
        opening.iter().filter(|c| is_named(c, DIRECTORY_CHANGES)).map(|c| &line[c.span.clone()]).collect();
    Summary {
        hash: hash((moves, hidden.as_deref().unwrap_or(text), last.separator == Separator::Background)),
        sleep_ms: opening.iter().chain(closing).filter_map(sleep_ms).fold(0, u64::saturating_add),
        may_block: core.iter().flat_map(|c| &c.words).any(|word| !word.contains(' ') && names_wait(word)),
        numbered,
    }
}

/// The line with the length of its opening sleep set to zero, if that sleep lasts `ms`. Only a change of folder or a
/// fixed message may come before it: nothing whose answer the sleep could change.
pub(crate) fn without_opening_sleep(line: &str, ms: u64) -> Option<String> {
    let commands = lexer::commands(line);
    let is_fixed = |command: &&Command| !line[command.span.clone()].contains(['$', '`']);
    let mut opening = parts(&commands).0.iter().take_while(is_fixed);
    let sleep = opening.find(|command| is_named(command, SLEEPS)).filter(|sleep| sleep_ms(sleep) == Some(ms))?;
    Some(format!("{}{} 0{}", &line[..sleep.span.start], sleep.words[0], &line[sleep.span.end..]))
}

/// Splits a command line into a hash of what it acts on, and the texts that only say how: its messages, and the
/// sentences of its last command. That command's plain flags are left out of both. Earlier commands are kept whole,
/// because they may have made a change.
pub(crate) fn target_and_wording(line: &str) -> (u64, Vec<String>) {
    let commands = lexer::commands(line);
    let (opening, core, _) = parts(&commands);
    let (mut target, mut wording) = (Vec::new(), Vec::new());
    for command in opening.iter().filter(|command| is_named(command, DIRECTORY_CHANGES)).chain(core) {
        let is_commit = command.words.iter().take(4).any(|word| word == "commit");
        let is_last = core.last().is_some_and(|last| last.span == command.span);
        let mut previous = "";
        for word in &command.words {
            let is_message = is_commit && has_flag("-m", previous) || listed(MESSAGE_FLAGS, previous);
            // After any other flag, a text with spaces may be code or a choice of tests.
            let is_sentence = SENTENCE.is_match(word) && !is_flag(previous);
            if is_message || is_last && is_sentence {
                wording.push(word.to_string());
            } else if !is_last || !PLAIN_FLAG.is_match(word) || listed(DIAGNOSING, word) {
                target.push(&**word);
            }
            previous = word;
        }
        target.extend(command.outputs.iter().map(|path| &**path));
        target.extend(command.has_here_document.then(|| &line[command.span.clone()]));
    }
    (hash(target), wording)
}

/// Masks the result of a call that is no probe. `line` is its command, if any.
pub(crate) fn mask_work(line: &str, result: &str) -> Masked {
    let commands = lexer::commands(line);
    let announcement = |command: &Command| Echo { pattern: command.words[1..].join(" "), branch: None, looped: false };
    let noise = Noise {
        processes: commands.iter().any(|command| is_named(command, PROCESS_LISTERS)),
        echoes: parts(&commands).0.iter().filter(|c| prints_constant(c)).take(4).map(announcement).collect(),
        ..Noise::default()
    };
    mask::mask(result, &noise)
}

/// Splits the commands into three: the opening sleeps, fixed messages and changes of folder; the main commands; and
/// the closing sleeps.
fn parts<'c, 's>(commands: &'c [Command<'s>]) -> (&'c [Command<'s>], &'c [Command<'s>], &'c [Command<'s>]) {
    let is_preparation =
        |c: &&Command| sleep_ms(c).is_some() || prints_constant(c) || is_named(c, DIRECTORY_CHANGES) && stands_alone(c);
    let (opening, rest) = commands.split_at(commands.iter().take_while(is_preparation).count());
    let (core, closing) = rest.split_at(rest.len() - rest.iter().rev().map_while(sleep_ms).count());
    (opening, core, closing)
}

fn is_named(command: &Command, names: &str) -> bool {
    command.words.first().is_some_and(|word| is_among(word.as_bytes(), names))
}

/// Whether it is neither piped, redirected nor sent to the background.
fn stands_alone(command: &Command) -> bool {
    command.outputs.is_empty() && matches!(command.separator, Separator::Sequence | Separator::Conditional)
}

fn prints_constant(command: &Command) -> bool {
    is_named(command, PRINTERS) && stands_alone(command) && !command.words.iter().any(|word| word.contains(['$', '`']))
}

fn sleep_ms(command: &Command) -> Option<u64> {
    let arguments = command.words.get(1..).filter(|_| is_named(command, SLEEPS) && stands_alone(command))?;
    sleep::length_ms(arguments.iter().map(|word| &**word))
}

fn without_time_limit(text: &str) -> Option<&str> {
    let (limit, rest) = text.strip_prefix("timeout ")?.split_once(' ')?;
    sleep::length_ms([limit]).map(|_| rest)
}

/// The file with a counter in its name to which the command writes a text that it holds itself.
fn numbered_output(command: &Command) -> Option<NumberedName> {
    let has_words = || command.words[1..].iter().any(|word| !is_flag(word) && !word.trim().is_empty());
    let holds_text = command.has_here_document && is_named(command, "cat tee")
        || is_named(command, PRINTERS) && has_words() && !command.words.iter().any(|word| word.contains('$'));
    let teed = command.words.last().filter(|_| listed("tee", &command.words[0]));
    teed.into_iter().chain(&command.outputs).filter(|_| holds_text).find_map(|path| NumberedName::of(path))
}
