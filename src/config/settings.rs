//! The one settings struct. Each field carries its default, its allowed values and its
//! documentation, from which `docs/settings.md` is generated.

use serde::{Deserialize, Serialize};

use super::allowed::Allowed;
use super::patterns::{Patterns, Wildcards};
use crate::locale::Locale;

/// Whether the rules act, only record what they would do, or rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    On,
    Observe,
    Off,
}

impl Mode {
    pub(crate) fn named(word: &str) -> Option<Self> {
        serde_json::from_value(word.trim().to_lowercase().into()).ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NoticeWakes {
    Auto,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnProbeError {
    Open,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ReportForm {
    Auto,
    Text,
    Json,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LongWaits {
    Refuse,
    Shorten,
    Hold,
}

pub(super) struct Setting {
    pub key: &'static str,
    pub allowed: Allowed,
    #[cfg(test)]
    pub section: &'static str,
    #[cfg(test)]
    pub doc: &'static str,
}

macro_rules! settings {
    ($($section:literal {
        $($(#[doc = $doc:literal])+ $key:literal $field:ident: $type:ty = $default:expr, $allowed:expr;)+
    })+) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    "General" {
        /// The mode that sessions start in. `observe` records what the rules would do and changes
        /// nothing. `/wait-guard` sets it for one session.
        "mode" mode: Mode = Mode::On, Allowed::Words(&["on", "observe", "off"]);
        /// The language of what people are shown, in a session and on the command line. The model is
        /// addressed in English.
        "locale" locale: Locale = Locale::En, Allowed::Words(&["en", "zh"]);
        /// Whether a job's notice wakes an agent that has ended its turn. `auto` says no in a
        /// headless run, a subagent, an ACP or SDK session and under quiet delivery. Where it is
        /// no, waits are not budgeted and every text advises one long wait. A subagent or a spent
        /// wake cap means no even under `always`.
        "noticeWakes" notice_wakes: NoticeWakes = NoticeWakes::Auto,
            Allowed::Words(&["auto", "always", "never"]);
        /// Further servers, watchers and log followers: regular expressions, searched in a job's
        /// command. Nothing waits for such a job to end.
        "serviceCommands" service_commands: Patterns = Patterns::default(), Allowed::Patterns;
        /// Traces every event and decision to stderr. The trace has tool results before any plugin has redacted
        /// them, so it may show secrets.
        "debug" debug: bool = false, Allowed::Switch;
    }
    "Stopped turns" {
        /// Gives a model whose turn is stopped one more request, in which no call is run, for a closing answer.
        "closingAnswer" closing_answer: bool = true, Allowed::Switch;
        /// How a headless run reports stopped turns and abandoned jobs on stderr. `auto` is text, if
        /// there are any.
        "runReport" run_report: ReportForm = ReportForm::Auto, Allowed::Words(&["auto", "text", "json", "off"]);
        /// The exit code of a headless run whose turn was stopped, unless the host has failed.
        "headlessExitCode" headless_exit_code: u8 = 0, Allowed::ExitCode;
    }
    "Wait budget" {
        /// Switches the rule on or off.
        "waitBudget" wait_budget: bool = true, Allowed::Switch;
        /// The longest single wait: about as long as a person waits before wondering.
        "perCallMaxMs" per_call_max_ms: u64 = 20_000, Allowed::Millis(0);
        /// A job older than this is a long job, and is not waited on.
        "youngMs" young_ms: u64 = 120_000, Allowed::Millis(0);
        /// All waits on one job together: two full waits.
        "totalBudgetMs" total_budget_ms: u64 = 40_000, Allowed::Millis(0);
        /// What a wait without `timeout_ms` counts as. It matches the host's default.
        "defaultWaitMs" default_wait_ms: u64 = 30_000, Allowed::Millis(1);
        /// What a wait over the budget gets. `shorten` waits for what is left, then advises. `hold`
        /// lets it run until a message ends it, and costs the fewest requests.
        "longWaits" long_waits: LongWaits = LongWaits::Refuse, Allowed::Words(&["refuse", "shorten", "hold"]);
        /// Makes a foreground command a job when the person writes, or at the host's default timeout.
        /// It does not depend on `waitBudget`.
        "foregroundToJob" foreground_to_job: bool = true, Allowed::Switch;
    }
    "Probe-loop breaker" {
        /// Switches the rule on or off.
        "probeBreaker" probe_breaker: bool = true, Allowed::Switch;
        /// The look at an unchanged target that is refused. A first look always runs.
        "probeLimit" probe_limit: u32 = 4, Allowed::Whole(1);
        /// The no-op in a row that is refused.
        "noopLimit" noop_limit: u32 = 3, Allowed::Whole(1);
        /// The run of a call that keeps failing in the same way that is refused.
        "failureLimit" failure_limit: u32 = 6, Allowed::Whole(2);
        /// The run of any other call that keeps giving the same result that is refused.
        "repeatLimit" repeat_limit: u32 = 8, Allowed::Whole(2);
        /// The rounds that a cycle of calls may make with the same results.
        "cycleLimit" cycle_limit: u32 = 4, Allowed::Whole(2);
        /// This much silence clears the counts. Time that a call runs or sleeps is no silence.
        "probeWindowMs" probe_window_ms: u64 = 120_000, Allowed::Millis(0);
        /// A look that comes after at least this much sleeping or blocking is a wait for something outside, and not
        /// a loop. It is refused only after it has given the same result for an hour.
        "pacedPollMs" paced_poll_ms: u64 = 15_000, Allowed::Millis(1);
        /// Repeats such a look for the model, at its own pace, until the result changes.
        "watchPolls" watch_polls: bool = true, Allowed::Switch;
        /// Tools that always count as work. `*` matches any text.
        "exemptTools" exempt_tools: Wildcards = Wildcards::default(), Allowed::Names;
        /// Shell commands that always count as work: regular expressions, searched in the command.
        "exemptCommands" exempt_commands: Patterns = Patterns::default(), Allowed::Patterns;
        /// Further tools that only read status, such as `mcp__ci__get_*`. Their arguments are the
        /// target.
        "probeTools" probe_tools: Wildcards = Wildcards::default(), Allowed::Names;
    }
    "run_code hints" {
        /// Switches the rule on or off.
        "runCodeHints" run_code_hints: bool = true, Allowed::Switch;
        /// A program that runs longer gets a note about background jobs.
        "slowProgramMs" slow_program_ms: u64 = 45_000, Allowed::Millis(0);
        /// A program's deadline, used only where the host's own cannot be read.
        "programDeadlineMs" program_deadline_ms: u64 = 120_000, Allowed::Millis(1);
    }
    "Exit gate" {
        /// Switches the rule on or off.
        "exitGate" exit_gate: bool = true, Allowed::Switch;
        /// The silence after which a held agent is nudged, or reminded of a job that it would kill.
        "firstWaitMs" first_wait_ms: u64 = 60_000, Allowed::Millis(1);
        /// `false` makes a silent gate, which waits for a slow child until someone stops it.
        "nudge" nudge: bool = true, Allowed::Switch;
        /// Skips a nudge while every subagent is still finishing calls, and doubles the gap after each nudge that
        /// changed nothing, up to ten times `firstWaitMs`.
        "nudgeBackoff" nudge_backoff: bool = true, Allowed::Switch;
        /// The kinds of message that release a hold: `*`, `user`, `agent-message`,
        /// `subagent-settled`, `tool-jobs`, `plugin` or a plugin's name. `[user, agent-message]`
        /// gathers all settlements into one step.
        "releaseOn" release_on: Vec<String> = vec!["*".to_owned()], Allowed::SomeNames;
        /// Adds a "this is progress, not the result" line when a next-step message releases a hold.
        "companionReminder" companion_reminder: bool = false, Allowed::Switch;
        /// The most such lines in one turn.
        "maxCompanionPerTurn" max_companion_per_turn: u32 = 2, Allowed::Whole(0);
        /// Adds a short system-prompt section that tells an agent how to wait for its jobs and subagents.
        "policySection" policy_section: bool = true, Allowed::Switch;
        /// Replaces that section's text.
        "policyText" policy_text: Option<String> = None, Allowed::Text;
        /// Replaces the nudge. `{n}` is the number running, `{s}` the seconds waited and `{list}`
        /// eight names, then the number left.
        "nudgeText" nudge_text: Option<String> = None, Allowed::Text;
        /// Replaces the companion line, with the same placeholders.
        "companionText" companion_text: Option<String> = None, Allowed::Text;
        /// How often descendants are listed where lifecycle events are not enough.
        "pollMs" poll_ms: u64 = 250, Allowed::Millis(5);
        /// When that listing cannot be read, `open` lets the turn close and `closed` holds it.
        "onProbeError" on_probe_error: OnProbeError = OnProbeError::Open,
            Allowed::Words(&["open", "closed"]);
    }
    "Check-ins" {
        /// Wakes an agent that has ended its turn for a job, if the job still runs.
        "checkIn" check_in: bool = true, Allowed::Switch;
        /// The time to the first check-in, where the refused call named none.
        "checkInMs" check_in_ms: u64 = 60_000, Allowed::Millis(1);
    }
    "Wake ledger" {
        /// Switches the rule on or off. Off leaves waking, and its cap, to the host.
        "wakeLedger" wake_ledger: bool = true, Allowed::Switch;
        /// The most turns that job notices may open between two messages from the person. It takes
        /// the place of the host's setting of this name. The cost: past the cap, finished work sits
        /// unread until the person writes again, so an unattended session stalls. A bad value fails
        /// the load.
        "maxConsecutiveWakes" max_consecutive_wakes: Option<u32> = None, Allowed::Whole(0);
        /// Counts only wakes whose turn started another job, so that independent completions do not
        /// use up the cap.
        "onlySelfExcitedWakes" only_self_excited_wakes: bool = false, Allowed::Switch;
        /// Reads a job's output for the agent that it wakes, which saves a request.
        "wakeWithOutput" wake_with_output: bool = true, Allowed::Switch;
        /// Regular expressions. A job's line that matches one wakes its idle owner. Needs host 0.2.
        "wakeOnOutput" wake_on_output: Patterns = Patterns::default(), Allowed::Patterns;
    }
}
