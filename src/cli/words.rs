//! Formats sentences, numbers, durations and text from outside for people to read.

use std::env;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::config::file::Remark;
use crate::locale::Locale;
use crate::sentence::{Sentence, said, sentence};
use crate::text::{is_unprintable, one_line, seconds};

const MAX_LINE_CHARS: usize = 4096;

pub(super) const NO_HOME: Sentence = sentence(
    "there is no home folder to look in; name a path, or set DSH_HOME",
    "找不到主目录；请指定路径，或设置 DSH_HOME",
);

/// Works like `format!`, in the language of `words`: `say!(words, "turn {n}", "第 {n} 轮")`.
macro_rules! say {
    ($words:expr, $en:literal, $zh:literal $(, $name:ident = $value:expr)* $(,)?) => {{
        // This fails to compile unless both languages have the same placeholders.
        _ = $crate::sentence::said!($en, $zh);
        if $words.is_chinese() { format!($zh $(, $name = $value)*) } else { format!($en $(, $name = $value)*) }
    }};
}
pub(super) use say;

/// The reader's language, with the methods that format text in it.
#[derive(Clone, Copy)]
pub(super) struct Words {
    locale: Locale,
}

impl Words {
    /// For JSON, which is for programs and is the same in every language.
    pub(super) const ENGLISH: Self = Self { locale: Locale::En };

    /// The first variable that is set decides, as in POSIX.
    pub(super) fn of_environment() -> Self {
        let chosen = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().flat_map(env::var).find(|name| !name.is_empty());
        Self { locale: Locale::of_tag(&chosen.unwrap_or_default()) }
    }

    /// Switches to the language of the `locale` setting, unless that is `auto`.
    pub(super) fn with_setting(self, locale: Locale) -> Self {
        Self { locale: locale.or(self.locale) }
    }

    pub(super) fn is_chinese(self) -> bool {
        self.locale == Locale::Zh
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

    /// A number with its noun. In English the noun is written as its two forms, `turn|turns`.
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
            ..60 => say!(self, "{s} s", "{s} 秒", s = seconds(ms)),
            s @ ..3600 => say!(self, "{min} min {s} s", "{min} 分 {s} 秒", min = s / 60, s = s % 60),
            s => say!(self, "{h} h {min} min", "{h} 小时 {min} 分", h = number(s / 3600), min = s / 60 % 60),
        }
    }

    /// An amount to two significant digits, with its share of the whole: `3.8 million (0.2%)`.
    pub(super) fn estimate(self, amount: u64, whole: u64) -> String {
        let step = 10_u64.pow(amount.checked_ilog10().unwrap_or(0).saturating_sub(1));
        let rounded = amount.saturating_add(step / 2) / step * step;
        let units = match self.locale {
            Locale::Zh => [(100_000_000, "亿"), (10_000, "万")],
            _ => [(1_000_000_000, "billion"), (1_000_000, "million")],
        };
        let unit = units.into_iter().find(|(size, _)| rounded >= *size);
        let shown = unit.map_or(number(rounded), |(size, name)| format!("{} {name}", rounded as f64 / size as f64));
        match 100.0 * amount as f64 / whole as f64 {
            _ if whole == 0 => shown,
            ..0.05 => format!("{shown} (<0.1%)"),
            share @ ..0.95 => format!("{shown} ({share:.1}%)"),
            share => format!("{shown} ({share:.0}%)"),
        }
    }

    pub(super) fn list(self, items: impl IntoIterator<Item = String>) -> String {
        Vec::from_iter(items).join(self.text(said!(", ", "，")))
    }
}

/// Makes text from a log or a file safe to print: one line of bounded length, without control characters.
pub(super) fn printable(text: &str) -> String {
    one_line(text, MAX_LINE_CHARS)
}

/// JSON that is safe to show in a terminal, and that YAML can read. This takes more escapes than `serde_json` makes:
/// it leaves C1 controls, direction marks and Unicode's own line breaks as they are.
pub(super) fn json_text(value: &impl Serialize) -> String {
    let must_escape = |c| is_unprintable(c) || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}');
    let json = serde_json::to_string(value).expect("the output is plain data");
    if !json.contains(must_escape) {
        return json;
    }
    json.chars().map(|c| if must_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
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
fn an_estimate_has_two_significant_digits_and_its_share() {
    let estimates = [(3_829_216, 1_900_000_000), (42, 48), (996_000, 0), (1_250, 1 << 30), (12_400_000_000, 1 << 34)];
    let expected = ["3.8 million (0.2%)", "42 (88%)", "1 million", "1,300 (<0.1%)", "12 billion (72%)"];
    assert_eq!(estimates.map(|(amount, whole)| Words::ENGLISH.estimate(amount, whole)), expected);
    assert_eq!(Words { locale: Locale::Zh }.estimate(3_829_216, 1_900_000_000), "380 万 (0.2%)");
}
