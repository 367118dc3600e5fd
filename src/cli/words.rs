//! Sentences, numbers, durations and outside text as people get them.

use std::env;
use std::fmt::Display;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::config::file::Remark;
use crate::locale::{Locale, Phrasebook};
use crate::text::{one_line, seconds};

const MAX_LINE_CHARS: usize = 4096;

static PHRASES: Phrasebook = Phrasebook::new(include_str!("locale/en.json"), include_str!("locale/zh.json"));

#[derive(Clone, Copy)]
pub(super) struct Words {
    pub locale: Locale,
}

impl Words {
    /// For JSON, which is for programs and is the same in every language.
    pub(super) const ENGLISH: Self = Self { locale: Locale::En };

    /// The first variable that is set decides, as in POSIX.
    pub(super) fn of_environment() -> Self {
        let chosen = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().flat_map(env::var).find(|name| !name.is_empty());
        Self { locale: if chosen.is_some_and(|name| name.starts_with("zh")) { Locale::Zh } else { Locale::En } }
    }

    pub(super) fn unless_chosen(self, locale: Option<Locale>) -> Self {
        Self { locale: locale.unwrap_or(self.locale) }
    }

    pub(super) fn say(self, path: &str, values: &[(&str, &dyn Display)]) -> String {
        let shown: Vec<_> = values.iter().map(|(_, value)| value.to_string()).collect();
        let values: Vec<_> = values.iter().zip(&shown).map(|((name, _), value)| (*name, value.as_str())).collect();
        PHRASES.say(self.locale, path, &values)
    }

    pub(super) fn remark(self, remark: &Remark) -> String {
        match remark {
            Remark::Setting(problem) => problem.say(self.locale),
            Remark::Sentence(key, values) => {
                PHRASES.say(self.locale, key, &Vec::from_iter(values.iter().map(|(name, value)| (*name, &**value))))
            }
        }
    }

    /// A sentence without placeholders.
    pub(super) fn text(self, path: &str) -> &'static str {
        PHRASES.template(self.locale, path).unwrap_or_else(|| panic!("no message {path}"))
    }

    /// A noun's forms are written `one|many`.
    pub(super) fn count(self, n: u64, noun: &str) -> String {
        let forms = self.say(&format!("count.{noun}"), &[("n", &number(n))]);
        forms.split_once('|').map_or(&*forms, |(one, many)| if n == 1 { one } else { many }).to_owned()
    }

    pub(super) fn counts<'a>(self, counts: impl IntoIterator<Item = (u64, &'a str)>) -> String {
        self.list(counts.into_iter().map(|(n, noun)| self.count(n, noun)))
    }

    pub(super) fn duration(self, ms: u64) -> String {
        match ms.saturating_add(500) / 1000 {
            ..60 => self.say("duration.seconds", &[("s", &seconds(ms))]),
            s @ ..3600 => self.say("duration.minutes", &[("min", &(s / 60)), ("s", &(s % 60))]),
            s => self.say("duration.hours", &[("h", &number(s / 3600)), ("min", &(s / 60 % 60))]),
        }
    }

    pub(super) fn list(self, items: impl IntoIterator<Item = String>) -> String {
        Vec::from_iter(items).join(self.text("separator"))
    }
}

pub(super) fn printable(text: &str) -> String {
    one_line(text, MAX_LINE_CHARS)
}

pub(super) fn path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// A time in epoch milliseconds as a local date and time, or nothing if there is none.
pub(super) fn date(time: Option<u64>) -> String {
    let moment = time.and_then(|ms| Timestamp::from_millisecond(ms.try_into().ok()?).ok());
    moment.map(|at| at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()).unwrap_or_default()
}

/// With commas between the thousands.
pub(super) fn number(n: u64) -> String {
    indicatif::HumanCount(n).to_string()
}

#[test]
fn every_sentence_is_in_both_languages() {
    PHRASES.assert_complete();
}
