//! Small text helpers shared by the classifiers.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::text::{Pattern, pattern};

const MAX_LABEL_CHARS: usize = 80;

/// Query parameters that exist only to defeat a cache.
const CACHE_BUSTERS: &str =
    "_ _t _ts _cb cb bust cachebust cachebuster cache_bust nocache no_cache nonce rand random rnd";
/// Query parameters that defeat a cache when they hold a number.
const NUMERIC_CACHE_BUSTERS: &str = "t ts";

/// A URL whose path ends in one of these does something, although it is fetched with GET.
const ACTIONS: &str = "next pop take dequeue claim consume receive lease ack trigger increment incr advance step \
    tick retry reset flush purge toggle send process drain";

const LOG_EXTENSIONS: &str = "log out err output stdout stderr pid done status state exit rc";
const LOG_DIRECTORIES: &str = "log logs proc";
const STATUS_STEMS: &str = "status progress state health heartbeat log output stdout stderr done";

static STREAM: Pattern = pattern!(
    r"(^|=|\.\.)/+dev/",
    r"/proc/(kmsg|[^/]+/fd/)|/random/uuid$|trace_pipe|(^|[/._-])(fifo|pipe|sock)$",
    r"^[/\\]{2}[.?][/\\]|^(?i:com[0-9]+):?$",
);
/// Opening `/dev/tcp/HOST/PORT` is the usual test of a port.
static NO_STREAM: Pattern = pattern!("^/dev/(null$|shm/|tcp/)");

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether a table entry, a list of words separated by spaces, holds `word`.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

/// Like [`listed`], for a flag. PowerShell's parameters may be written in any case, but `-f` and `-F` differ.
pub(super) fn is_listed_flag(list: &str, flag: &str) -> bool {
    listed(list, flag) || flag.len() > 3 && listed(list, &flag.to_ascii_lowercase())
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Like [`listed`], in any case.
pub(super) fn is_among(word: &[u8], list: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| word.eq_ignore_ascii_case(entry))
}

/// The runs of letters in a text, such as the words in a tool's name.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

pub(super) fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Splits `--tail=5` and `-n5` into flag and value.
pub(super) fn split_flag(word: &str) -> (&str, Option<&str>) {
    match (word.as_bytes(), word.split_once('=')) {
        ([b'-', b'-', ..], Some((flag, value))) => (flag, Some(value)),
        ([b'-', letter, b'0'..=b'9' | b'+', ..], _) if letter.is_ascii_alphabetic() => (&word[..2], Some(&word[2..])),
        _ => (word, None),
    }
}

/// Whether `word` is one of `flags`, or a cluster such as `-ni` that holds one.
pub(super) fn has_flag(flags: &str, word: &str) -> bool {
    let cluster = word.strip_prefix('-').filter(|rest| !rest.starts_with('-')).unwrap_or_default();
    let name = word.split('=').next().unwrap_or(word);
    flags.split_ascii_whitespace().any(|flag| match flag.as_bytes() {
        [b'-', letter] => cluster.as_bytes().contains(letter),
        _ => flag == name,
    })
}

/// Whether a path names a device, a pipe or a socket, as far as a name can tell. Reading one takes its data away,
/// or never gives the same answer twice.
pub(crate) fn is_stream(path: &str) -> bool {
    STREAM.is_match(path) && !NO_STREAM.is_match(path)
}

/// Squeezes a text into one short line.
pub(crate) fn label(text: &str) -> String {
    crate::text::one_line(text, MAX_LABEL_CHARS)
}

/// Spells `./x` as `x`.
pub(crate) fn plain_path(path: &str) -> &str {
    match path.strip_prefix("./") {
        Some("") => ".",
        Some(rest) if !rest.starts_with('/') => rest,
        _ => path,
    }
}

/// Whether a path names a file that a running program keeps writing.
pub(crate) fn is_log(path: &str) -> bool {
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next().unwrap_or_default().to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let holds_data = extension.is_empty() || listed("txt json jsonl csv", extension);
    let is_rotated = stem.ends_with(".log") && is_number(extension);
    let is_named_so = stem.split(['-', '_', '.']).any(|word| listed(STATUS_STEMS, word));
    let is_in_log_folder = parts.any(|directory| listed(LOG_DIRECTORIES, directory));
    listed(LOG_EXTENSIONS, extension) || is_rotated || holds_data && (is_named_so || is_in_log_folder)
}

/// Whether a URL reads like a look, but takes from a queue or sets something off.
pub(super) fn names_action(url: &str) -> bool {
    let address = url.split('?').next().unwrap_or(url).trim_end_matches('/');
    let last_step = address.split_once("://").map_or(address, |(_, rest)| rest).rsplit_once('/');
    last_step.is_some_and(|(_, step)| step.split(['-', '_']).any(|word| listed(ACTIONS, word)))
}

/// Drops the query parameters that defeat caches, and those whose value `moves` by itself.
pub(crate) fn plain_url(url: &str, moves: impl Fn(&str) -> bool) -> String {
    let Some((base, query)) = url.split_once('?') else {
        return url.to_owned();
    };
    let asks_something = |parameter: &&str| {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let name = name.to_ascii_lowercase();
        !(listed(CACHE_BUSTERS, &name) || listed(NUMERIC_CACHE_BUSTERS, &name) && is_number(value) || moves(parameter))
    };
    let kept: Vec<&str> = query.split('&').filter(asks_something).collect();
    if kept.is_empty() { base.to_owned() } else { format!("{base}?{}", kept.join("&")) }
}

/// Gives each of these fields a method of the same name that sets it, so that a row of a table names only what it needs.
macro_rules! setters {
    ($row:ident, $($($field:ident)+: $type:ty),+) => {
        impl $row {$($(
            const fn $field(self, $field: $type) -> Self {
                Self { $field, ..self }
            }
        )+)+}
    };
}
pub(super) use setters;
