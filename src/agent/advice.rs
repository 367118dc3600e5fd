//! What a waiting agent is advised, in the words that every rule uses.

/// What an agent with nothing left to do but wait should do.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Advice {
    /// `is_guess` says that the agent did not name the job, which may be a server.
    EndTurnForJob {
        job: String,
        is_guess: bool,
    },
    WaitLongForJob {
        job: String,
        is_guess: bool,
        ms: u64,
    },
    EndTurnForSubagents,
    /// Nothing that the host tracks is running, but a background job could do the watching.
    WatchInBackground,
    WatchInForeground,
}

impl Advice {
    pub(crate) fn text(&self) -> String {
        let otherwise = |is_guess: bool, remedy: &str| {
            if is_guess { format!(" If you are waiting for something else, {remedy}.") } else { String::new() }
        };
        match self {
            Self::EndTurnForJob { job, is_guess } => format!(
                "Answer with what you know, say that job {job} is still running, and end the turn: \
             its completion notice will wake you.{}",
                otherwise(*is_guess, "first start a background job that exits when it happens"),
            ),
            Self::WaitLongForJob { job, is_guess, ms } => format!(
                "Nothing resumes this session when job {job} finishes, so make one long wait: {}.{}",
                long_wait(job, *ms),
                otherwise(*is_guess, "run a single command that blocks until it happens"),
            ),
            Self::EndTurnForSubagents => {
                "Say which subagents are still running, and end the turn: their results will reach you as messages."
                    .into()
            }
            Self::WatchInBackground => "Answer with what you know, say what is still pending, and end the turn. \
            To hear when it changes, first start a background job that exits at that point."
                .into(),
            Self::WatchInForeground => "Answer with what you know and say what is still pending, \
            or make one long wait: a single command that blocks until it changes."
                .into(),
        }
    }
}

pub(crate) fn long_wait(job: &str, ms: u64) -> String {
    format!("job_output {{job_id: \"{job}\", wait: true, timeout_ms: {ms}}}")
}

#[test]
fn the_texts_are_current() {
    let job = || "bash-1".to_owned();
    let texts = [
        ("A job runs, and its notice will wake the agent", Advice::EndTurnForJob { job: job(), is_guess: false }),
        ("The same, if the call was not about that job", Advice::EndTurnForJob { job: job(), is_guess: true }),
        ("No notice will wake the agent", Advice::WaitLongForJob { job: job(), is_guess: true, ms: 600_000 }),
        ("Only subagents run", Advice::EndTurnForSubagents),
        ("Nothing runs, and a notice would wake the agent", Advice::WatchInBackground),
        ("Nothing runs, and no notice would", Advice::WatchInForeground),
    ];
    crate::generated::assert_texts(file!(), &texts.map(|(name, advice)| (name, advice.text())));
}
