//! Sentences, numbers, durations and outside text as people get them.

use std::env;
use std::fmt::Display;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::config::file::Remark;
use crate::locale::Locale;
use crate::sentence::{Sentence, said, sentence};
use crate::text::{one_line, seconds};

const MAX_LINE_CHARS: usize = 4096;

pub(super) const NO_HOME: Sentence = sentence(
    "there is no home folder to look in; name a path, or set DSH_HOME",
    "找不到主目录；请指定路径，或设置 DSH_HOME",
);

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
        Self { locale: Locale::of_tag(&chosen.unwrap_or_default()) }
    }

    pub(super) fn unless_chosen(self, locale: Locale) -> Self {
        Self { locale: locale.or(self.locale) }
    }

    pub(super) fn say(self, sentence: Sentence, values: &[(&str, &dyn Display)]) -> String {
        let shown: Vec<_> = values.iter().map(|(_, value)| value.to_string()).collect();
        let values: Vec<_> = values.iter().zip(&shown).map(|((name, _), value)| (*name, value.as_str())).collect();
        sentence.say(self.locale, &values)
    }

    pub(super) fn remark(self, remark: &Remark) -> String {
        match remark {
            Remark::InFile(file, remark) => format!("{}: {}", file.display(), self.remark(remark)),
            Remark::Setting(problem) => problem.say(self.locale),
            Remark::Sentence(sentence, values) => {
                sentence.say(self.locale, &Vec::from_iter(values.iter().map(|(name, value)| (*name, &**value))))
            }
        }
    }

    /// A sentence without placeholders.
    pub(super) fn text(self, sentence: Sentence) -> &'static str {
        sentence.text(self.locale)
    }

    /// A noun's forms are written `one|many`.
    pub(super) fn count(self, n: u64, noun: Sentence) -> String {
        let forms = self.text(noun);
        let form = forms.split_once('|').map_or(forms, |(one, many)| if n == 1 { one } else { many });
        format!("{} {form}", number(n))
    }

    pub(super) fn counts(self, counts: impl IntoIterator<Item = (u64, Sentence)>) -> String {
        self.list(counts.into_iter().map(|(n, noun)| self.count(n, noun)))
    }

    pub(super) fn duration(self, ms: u64) -> String {
        match ms.saturating_add(500) / 1000 {
            ..60 => self.say(said!("{s} s", "{s} 秒"), &[("s", &seconds(ms))]),
            s @ ..3600 => {
                self.say(said!("{min} min {s} s", "{min} 分 {s} 秒"), &[("min", &(s / 60)), ("s", &(s % 60))])
            }
            s => self.say(
                said!("{h} h {min} min", "{h} 小时 {min} 分"),
                &[("h", &number(s / 3600)), ("min", &(s / 60 % 60))],
            ),
        }
    }

    pub(super) fn list(self, items: impl IntoIterator<Item = String>) -> String {
        Vec::from_iter(items).join(self.text(said!(", ", "，")))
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
