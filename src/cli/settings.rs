//! Loads a settings file, and words what was found in it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::words::Words;
use crate::config::file::{ConfigFile, FileProblem, ID, MAX_BYTES, MAX_DEPTH, Note, PACKAGE, Unusable, read_file};
use crate::text::one_line;

const QUOTED_CHARS: usize = 60;

/// The error is the cause, in words.
pub(super) fn load(path: &Path, words: Words) -> Result<ConfigFile, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|cause| cause.to_string())?;
    read_file(&bytes).map_err(|cause| unusable(&cause, words))
}

fn unusable(cause: &Unusable, words: Words) -> String {
    let (sentence, line, found) = match cause {
        Unusable::Yaml { line, column, cause } => {
            return words.say("unusable.yaml", &[("line", line), ("column", column), ("cause", cause)]);
        }
        Unusable::TooLarge => ("tooLarge", &0, ""),
        Unusable::NotUtf8 => ("notUtf8", &0, ""),
        Unusable::Shape => ("shape", &0, ""),
        Unusable::LoneRow => ("loneRow", &0, ""),
        Unusable::TooDeep { line } => ("tooDeep", line, ""),
        Unusable::TooManyAliases { line } => ("tooManyAliases", line, ""),
        Unusable::StockListKept { line } => ("stockListKept", line, ""),
        Unusable::Fence { line } => ("fence", line, ""),
        Unusable::Tab { line } => ("tab", line, ""),
        Unusable::SecondDocument { line } => ("secondDocument", line, ""),
        Unusable::LookAlike { line, found: '\u{a0}' } => ("noBreakSpace", line, ""),
        Unusable::LookAlike { line, .. } => ("fullWidth", line, ""),
        Unusable::Tag { line, tag } => ("tag", line, &**tag),
        Unusable::UnknownAlias { line, anchor } => ("unknownAlias", line, &**anchor),
        Unusable::DuplicateKey { line, key } => ("duplicateKey", line, &**key),
    };
    let (found, mib) = (one_line(found, QUOTED_CHARS), MAX_BYTES >> 20);
    words.say(
        &format!("unusable.{sentence}"),
        &[("line", line), ("found", &found), ("mib", &mib), ("depth", &MAX_DEPTH)],
    )
}

pub(super) fn problem(problem: &FileProblem, words: Words) -> String {
    match problem {
        FileProblem::Setting(problem) => problem.say(words.locale),
        FileProblem::MergeKeyInConfig => words.say("problem.mergeKeyInConfig", &[]),
        FileProblem::MergeKeyInRow => words.say("problem.mergeKeyInRow", &[]),
        FileProblem::NotARow(entry) => words.say("problem.notARow", &[("entry", entry)]),
        FileProblem::WrongId(entry) => words.say("problem.wrongId", &[("entry", entry), ("id", &ID)]),
        FileProblem::WrongName(entry) => words.say("problem.wrongName", &[("entry", entry), ("name", &PACKAGE)]),
        FileProblem::Unseen(cause) => unusable(cause, words),
        FileProblem::Misplaced(key) => words.say("problem.misplaced", &[("key", key)]),
    }
}

pub(super) fn note(note: &Note, words: Words) -> String {
    match note {
        Note::NoConfig => words.say("note.noConfig", &[("id", &ID)]),
        Note::Disabled => words.say("note.disabled", &[]),
        Note::Expression(key) => words.say("note.expression", &[("key", key)]),
        Note::Doubt(doubt) => doubt.say(words.locale),
    }
}
