//! Reads the texts of the host's results and notices, which are the same on both generations.

use crate::text::{Pattern, pattern};

/// The word in the closing `[status: …]` of `job_output`.
pub(crate) fn job_status(result: &str) -> Option<&str> {
    let (_, rest) = result.rsplit_once("[status: ")?;
    rest.split([',', ']']).next()
}

pub(crate) fn is_settled(result: &str) -> bool {
    matches!(job_status(result), Some("completed" | "killed" | "failed"))
}

pub(crate) fn is_quiet_and_running(result: &str) -> bool {
    result.starts_with("(no new output)\n[status: ") && !is_settled(result)
}

/// Whether a result is an error's message, or that of a command which did not succeed.
pub(crate) fn has_failed(result: &str) -> bool {
    let last_line = result.trim_end().rsplit('\n').next().unwrap_or_default();
    let endings = ["[exit code: ", "[timed out after ", "[killed by signal: "];
    result.starts_with("Error") || last_line != "[exit code: 0]" && endings.iter().any(|end| last_line.starts_with(end))
}

/// Whether the host rejected a call for its arguments, without running it.
pub(crate) fn is_rejection(error: &str) -> bool {
    static REJECTION: Pattern = pattern!(
        "^(Error: )?(invalid (arguments|command|description|escalation|justification):|unknown tool |sandbox[ _](escalation|permissions) )"
    );
    REJECTION.is_match(error)
}

pub(crate) fn exit_code(result: &str) -> Option<u32> {
    result.trim_end().strip_suffix(']')?.rsplit_once("[exit code: ")?.1.parse().ok()
}

/// The first line that a tool printed itself, which a program that passes the result on would show.
pub(crate) fn first_printed_line(result: &str) -> &str {
    let lines = result.lines().map(|line| line.trim().trim_start_matches("Error: "));
    lines.into_iter().find(|line| !matches!(*line, "" | "[stderr]" | "(no output)")).unwrap_or_default()
}

/// The id and status in each line of `job_list`, which is `ID [KIND] STATUS — LABEL`.
pub(crate) fn listed_jobs(result: &str) -> impl Iterator<Item = (&str, &str)> {
    result.lines().filter_map(|line| {
        let (id, rest) = line.split_once(" [").filter(|(id, _)| !id.contains(' '))?;
        Some((id, rest.split_once("] ")?.1.split_once(" — ")?.0))
    })
}

/// What a result says has been set going, by its id.
pub(crate) enum Started<'a> {
    Job(&'a str),
    Fork(&'a str),
    Subagent(&'a str),
    /// A subagent that was sent a message.
    Messaged(&'a str),
}

pub(crate) fn started(result: &str) -> Option<Started<'_>> {
    let after = |prefix| word_after(prefix, result);
    (after("started background job ").map(Started::Job))
        .or_else(|| after("started background subagent job ").map(Started::Fork))
        .or_else(|| after("started subagent ").map(Started::Subagent))
        .or_else(|| after("message queued as the next turn for subagent ").map(Started::Messaged))
        .or_else(|| after("message delivered to agent ").map(Started::Messaged))
}

/// The job that a foreground command has become.
pub(crate) fn moved_to_job(result: &str) -> Option<&str> {
    const MARKER: &str = "[still running after ";
    // Searching forwards is many times faster, and few results have one.
    let (_, note) = Some(result).filter(|result| result.contains(MARKER))?.rsplit_once(MARKER)?;
    word_after("moved to background job ", note.split_once("; ")?.1)
}

/// The job that a call has started, or has become.
pub(crate) fn new_job(result: &str) -> Option<&str> {
    match started(result) {
        Some(Started::Job(id) | Started::Fork(id)) => Some(id),
        _ => moved_to_job(result),
    }
}

/// What [`moved_to_job`] reads, for a host that does not write it itself.
pub(crate) fn moved_marker(ran_ms: u64, job: &str) -> String {
    format!("[still running after {ran_ms}ms; moved to background job {job}]")
}

/// The timeout at which the host killed a command.
pub(crate) fn timed_out_after_ms(result: &str) -> Option<u64> {
    let mut markers = result.lines().rev().take(2);
    markers.find_map(|line| line.strip_prefix("[timed out after ")?.strip_suffix("ms]")?.parse().ok())
}

/// The value of a `wait_agent` in which nothing happened.
pub(crate) fn agent_wait_timed_out() -> serde_json::Value {
    serde_json::json!({"timedOut": true})
}

/// The job that a completion notice is about.
pub(crate) fn noticed_job(notice: &str) -> Option<&str> {
    word_after("background job ", notice)
}

/// How a notice ends when it does not carry its job's output.
pub(crate) const NOTICE_ADVICE: &str = " Read its output with job_output.";

/// Whether a notice carries its job's output, as those of hosts after 0.2.1 do when it is short.
pub(crate) fn has_inline_output(notice: &str) -> bool {
    notice.contains("]. Output:\n") || notice.ends_with("]. No new output.")
}

/// Why a program failed.
pub(crate) enum ProgramFailure<'a> {
    Deadline { was_busy: bool, stated_ms: Option<u64> },
    Other { message: &'a str },
}

/// For an error result. The kind leads the host's own message, where a program's output cannot stand.
pub(crate) fn program_failure(result: &str) -> Option<ProgramFailure<'_>> {
    let failure = result.strip_prefix("Error: ").unwrap_or(result).strip_prefix("code run failed (")?;
    Some(match failure.split_once("): ")? {
        ("timeout", message) => {
            let stated_ms = || message.lines().next()?.split_once('(')?.1.split_once("ms)")?.0.parse().ok();
            ProgramFailure::Deadline { was_busy: message.starts_with("compute budget"), stated_ms: stated_ms() }
        }
        (_, message) => ProgramFailure::Other { message },
    })
}

/// Whether a failed program had printed something, and so had run.
pub(crate) fn has_program_output(message: &str) -> bool {
    message.contains("\nCaptured output:")
}

fn word_after<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    text.strip_prefix(prefix)?.split([' ', '\r', '\n', ']']).next().filter(|word| !word.is_empty())
}
