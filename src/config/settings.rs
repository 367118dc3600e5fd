//! The one settings struct. Each field carries its default, its allowed values and its
//! documentation, from which `docs/settings.md` is generated.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::allowed::Allowed;
use super::patterns::{Patterns, Wildcards};
use crate::locale::Locale;

/// Declares the types of the settings that take one of a few words. The first word is the default.
macro_rules! words {
    ($($name:ident { $first:ident = $first_word:literal, $($variant:ident = $word:literal),+ })+) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub(crate) enum $name {
            #[default]
            #[serde(rename = $first_word)]
            $first,
            $(#[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub(crate) const WORDS: &[&str] = &[$first_word, $($word),+];
        }
    )+};
}

words! {
    Mode { On = "on", Observe = "observe", Off = "off" }
    LongWaits { Refuse = "refuse", Shorten = "shorten", Hold = "hold" }
    NoticeWakes { Auto = "auto", Always = "always", Never = "never" }
    OnProbeError { Open = "open", Closed = "closed" }
    ReportForm { Auto = "auto", Text = "text", Json = "json", Off = "off" }
}

impl Mode {
    pub(crate) fn word(self) -> &'static str {
        Self::WORDS[self as usize]
    }

    pub(crate) fn named(word: &str) -> Option<Self> {
        serde_json::from_value(word.trim().to_lowercase().into()).ok()
    }
}

impl Config {
    /// Each key with its value, and its default where that differs.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (&'static str, Value, Option<Value>)> + use<> {
        let [mut values, mut defaults] = [self, &Self::default()].map(|config| json!(config));
        SETTINGS.iter().map(move |setting| {
            let (value, default) = (values[setting.key].take(), defaults[setting.key].take());
            (setting.key, value.clone(), (default != value).then_some(default))
        })
    }

    /// Whether a setting takes one of a few words. Any other text may be long, or hold a secret.
    pub(crate) fn takes_a_word(key: &str) -> bool {
        Setting::named(key).is_some_and(|setting| matches!(setting.allowed, Allowed::Words(_)))
    }

    pub(crate) fn changed(&self) -> impl Iterator<Item = (&'static str, Value, Option<Value>)> + use<> {
        self.settings().filter(|(.., default)| default.is_some())
    }
}

pub(super) struct Setting {
    pub key: &'static str,
    pub allowed: Allowed,
    #[cfg(test)]
    pub section: &'static str,
    #[cfg(test)]
    pub doc: &'static str,
}

impl Setting {
    pub(super) fn named(key: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.key == key)
    }
}

macro_rules! settings {
    ($($section:literal {
        $($(#[doc = $doc:literal])+ $key:literal $field:ident: $type:ty = $default:expr, $allowed:expr;)+
    })+) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(default)]
        pub(crate) struct Config {
            $($($(#[doc = $doc])+ #[serde(rename = $key)] pub $field: $type,)+)+
        }

        impl Default for Config {
            fn default() -> Self {
                Self { $($($field: $default,)+)+ }
            }
        }

        pub(super) const SETTINGS: &[Setting] = &[$($(Setting {
            key: $key,
            allowed: $allowed,
            #[cfg(test)]
            section: $section,
            #[cfg(test)]
            doc: concat!($($doc),+),
        },)+)+];
    };
}

settings! {
    "Common settings" {
        /// With `on` the guard acts, with `observe` it only records what it would do, and with `off` it does nothing.
        "mode" mode: Mode = Mode::On, Allowed::Words(Mode::WORDS);
        /// The guard speaks to people in English (`en`) or Chinese (`zh`). With `auto`, the strip and the card follow
        /// the web client.
        "locale" locale: Locale = Locale::Auto, Allowed::Words(&["auto", "en", "zh"]);
        /// With `refuse`, a long wait pauses the turn at once. With `shorten` it first blocks briefly. With `hold` it
        /// blocks until the job ends or you write.
        "longWaits" long_waits: LongWaits = LongWaits::Refuse, Allowed::Words(LongWaits::WORDS);
        /// If an agent ends its turn while a job runs on, the guard later wakes it to look. This is a check-in.
        "checkIn" check_in: bool = true, Allowed::Switch;
        /// The first check-in comes after this long under a goal or after a refused poll, and otherwise after five
        /// times this.
        "checkInMs" check_in_ms: u64 = 60_000, Allowed::Millis(1);
        /// Commands that match these regular expressions count as servers, so nothing waits for them to end.
        "serviceCommands" service_commands: Patterns = Patterns::default(), Allowed::Patterns;
        /// Commands that match these regular expressions never count as a loop.
        "exemptCommands" exempt_commands: Patterns = Patterns::default(), Allowed::Patterns;
        /// These tools never count as a loop. In a name, `*` matches any text.
        "exemptTools" exempt_tools: Wildcards = Wildcards::default(), Allowed::Names;
        /// Finished jobs may wake an agent this often between your messages. Further results wait until you write. This
        /// replaces the host's own limit.
        "maxConsecutiveWakes" max_consecutive_wakes: Option<u32> = None, Allowed::Whole(0);
        /// This program, listed with its arguments, is [started when a session needs you](status.md#alerts).
        "alertCommand" alert_command: Vec<String> = Vec::new(), Allowed::Command;
        /// This file gets [a line for each decision](status.md#the-decision-log).
        "decisionLog" decision_log: Option<String> = None, Allowed::Text;
        /// A headless run exits with this code if the guard stopped its turn, or refused its last call as a loop.
        "headlessExitCode" headless_exit_code: u8 = 3, Allowed::ExitCode;
    }
    "Waiting for jobs" {
        /// The guard limits how long waits block the session.
        "waitBudget" wait_budget: bool = true, Allowed::Switch;
        /// A single wait may block this long.
        "perCallMaxMs" per_call_max_ms: u64 = 20_000, Allowed::Millis(0);
        /// All waits for one job may block this long together.
        "totalBudgetMs" total_budget_ms: u64 = 40_000, Allowed::Millis(0);
        /// Any wait for a job older than this counts as long.
        "youngMs" young_ms: u64 = 120_000, Allowed::Millis(0);
        /// A wait without `timeout_ms` counts as this long, unless the host says otherwise.
        "defaultWaitMs" default_wait_ms: u64 = 30_000, Allowed::Millis(1);
        /// A running command becomes a job when you write, or when the default timeout would kill it.
        "foregroundToJob" foreground_to_job: bool = true, Allowed::Switch;
        /// This says whether a finished job can wake an idle agent: `always`, `never`, or `auto` to detect it. Where it
        /// cannot, long waits block.
        "noticeWakes" notice_wakes: NoticeWakes = NoticeWakes::Auto, Allowed::Words(NoticeWakes::WORDS);
        /// The guard makes sure that every finished job wakes its agent.
        "wakeLedger" wake_ledger: bool = true, Allowed::Switch;
        /// An agent is woken with the output that it was waiting for. Without this, long waits block.
        "wakeWithOutput" wake_with_output: bool = true, Allowed::Switch;
        /// On host 0.2, a line of a job's output that matches one of these regular expressions wakes its agent.
        "wakeOnOutput" wake_on_output: Patterns = Patterns::default(), Allowed::Patterns;
        /// Only wakes after which the agent starts another job count toward `maxConsecutiveWakes`.
        "onlySelfExcitedWakes" only_self_excited_wakes: bool = false, Allowed::Switch;
    }
    "Loops" {
        /// The guard refuses calls that keep giving the same result.
        "probeBreaker" probe_breaker: bool = true, Allowed::Switch;
        /// A call that only reads, and finds nothing new, is refused on this attempt.
        "probeLimit" probe_limit: u32 = 4, Allowed::Whole(1);
        /// A call that does nothing, such as `true`, is refused on this attempt.
        "noopLimit" noop_limit: u32 = 3, Allowed::Whole(1);
        /// A call that keeps failing in the same way is refused on this attempt.
        "failureLimit" failure_limit: u32 = 6, Allowed::Whole(2);
        /// Any other call that keeps giving the same result is refused on this attempt.
        "repeatLimit" repeat_limit: u32 = 8, Allowed::Whole(2);
        /// A cycle of several calls may go round this often with the same results.
        "cycleLimit" cycle_limit: u32 = 4, Allowed::Whole(2);
        /// The counts start again after this long without a call.
        "probeWindowMs" probe_window_ms: u64 = 120_000, Allowed::Millis(0);
        /// These further tools only read. In a name, `*` matches any text.
        "probeTools" probe_tools: Wildcards = Wildcards::default(), Allowed::Names;
        /// A call that is repeated after pauses this long is waiting, and may go on for an hour.
        "pacedPollMs" paced_poll_ms: u64 = 15_000, Allowed::Millis(1);
        /// If such a call is a known status query, the guard repeats it until its result changes.
        "watchPolls" watch_polls: bool = true, Allowed::Switch;
        /// After stopping a turn, the guard asks the model for a last answer.
        "closingAnswer" closing_answer: bool = true, Allowed::Switch;
        /// A headless run [reports](status.md#run-reports) as `text`, as `json` or not at all (`off`). With `auto` it
        /// prints text if there is any.
        "runReport" run_report: ReportForm = ReportForm::Auto, Allowed::Words(ReportForm::WORDS);
    }
    "Subagents" {
        /// A turn is kept open while its subagents run, and for jobs that its goal needs or that would die with it.
        "exitGate" exit_gate: bool = true, Allowed::Switch;
        /// An agent whose turn is kept open is reminded to check on silent subagents.
        "nudge" nudge: bool = true, Allowed::Switch;
        /// The first reminder comes after this much silence.
        "firstWaitMs" first_wait_ms: u64 = 60_000, Allowed::Millis(1);
        /// Reminders are skipped while subagents make progress, and come at growing intervals.
        "nudgeBackoff" nudge_backoff: bool = true, Allowed::Switch;
        /// This replaces the reminder. In it, `{n}` is the number of subagents, `{list}` their names and `{s}` the
        /// seconds waited.
        "nudgeText" nudge_text: Option<String> = None, Allowed::Text;
        /// Messages from these sources continue an open turn: `*` for any, `user`, `agent-message`, `subagent-settled`
        /// for a subagent's end, `tool-jobs`, `plugin` or a plugin's name.
        "releaseOn" release_on: Vec<String> = vec!["*".to_owned()], Allowed::NonEmptyNames;
        /// When a message continues an open turn, the agent is told that subagents are still working.
        "companionReminder" companion_reminder: bool = false, Allowed::Switch;
        /// It is told so at most this often in one turn.
        "maxCompanionPerTurn" max_companion_per_turn: u32 = 2, Allowed::Whole(0);
        /// This replaces that text, and takes the placeholders of `nudgeText`.
        "companionText" companion_text: Option<String> = None, Allowed::Text;
        /// Where events do not show a subagent's end, the guard lists subagents this often.
        "pollMs" poll_ms: u64 = 250, Allowed::Millis(5);
        /// If that list cannot be read, `open` lets the turn end and `closed` makes it wait.
        "onProbeError" on_probe_error: OnProbeError = OnProbeError::Open, Allowed::Words(OnProbeError::WORDS);
    }
    "Prompts, programs and tracing" {
        /// The system prompt tells the agent how to wait for jobs and subagents.
        "policySection" policy_section: bool = true, Allowed::Switch;
        /// This replaces that text.
        "policyText" policy_text: Option<String> = None, Allowed::Text;
        /// The guard explains why a `run_code` program failed or was slow.
        "runCodeHints" run_code_hints: bool = true, Allowed::Switch;
        /// A program counts as slow after this long.
        "slowProgramMs" slow_program_ms: u64 = 45_000, Allowed::Millis(0);
        /// This is a program's deadline where the host does not tell its own.
        "programDeadlineMs" program_deadline_ms: u64 = 120_000, Allowed::Millis(1);
        /// Every event and decision is printed to stderr, with unredacted results that may hold secrets.
        "debug" debug: bool = false, Allowed::Switch;
    }
}
