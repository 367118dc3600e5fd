//! The advice that rules give to a waiting agent. It is worded here, once, so that no two rules contradict each other.

/// What an agent should do when it has nothing left to do but wait.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Advice {
    /// For an agent that is looping while the person is there. `is_guess` says that its call did not name the job, so
    /// it may be waiting for something else.
    EndTurnForJob {
        job: String,
        is_guess: bool,
        limits: WaitLimits,
    },
    WaitForJob {
        job: String,
        is_guess: bool,
        limits: WaitLimits,
    },
    EndTurnForSubagents,
    /// The call was about a job that will not end.
    StopWaitingForService {
        limits: WaitLimits,
    },
    /// Nothing that the host tracks is running, but a background job could do the watching.
    WatchInBackground,
    /// Nothing that the host tracks is running, and no notice would wake the agent.
    WatchInForeground {
        limits: WaitLimits,
    },
}

/// The limits on this agent's waits, so that advice names only calls that the host will accept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WaitLimits {
    /// Check-ins are on, so the agent is woken even if its job hangs.
    pub has_check_ins: bool,
    pub longest_wait_ms: u64,
    /// For an agent that works in programs: the `timeoutMs` that a program needs in order to make the longest wait.
    pub program_timeout_ms: Option<u64>,
    /// The largest `timeoutMs` of a command. `None` if the agent's shell tool takes no timeout.
    pub command_timeout_ms: Option<u64>,
}

/// A headless run and a subagent pass on only their last message, so any message that may bring a new one says this.
pub(crate) const WHOLE_ANSWER: &str =
    "Only your last message is passed on, so when you finish, give your whole final answer again in full.";

const START_A_WATCHER: &str = "first start a background job that exits when it happens \
    (run_in_background: true; a process started with nohup or & sends no notice)";

impl WaitLimits {
    /// The end of a sentence that says to end the turn. It promises a wake only where one is certain.
    fn how_it_resumes(self) -> &'static str {
        if self.has_check_ins {
            ": its completion notice will wake you."
        } else {
            ". You hear of it again only if it finishes: a job that hangs sends no notice."
        }
    }

    /// The call with which to wait for this job. The system prompt recommends the same one.
    pub(crate) fn wait_call(self, job: &str) -> String {
        let in_program = self.program_timeout_ms.map(|ms| format!(", in a run_code call with timeoutMs: {ms}"));
        format!(
            "job_output {{job_id: \"{job}\", wait: true}} with a timeout_ms of the longest that it should take (up to {}){}",
            self.longest_wait_ms,
            in_program.unwrap_or_default()
        )
    }

    fn blocking_command(self, until: &str) -> String {
        let timeout = self.command_timeout_ms.map(|ms| format!(", with the timeoutMs that it needs (up to {ms})"));
        format!("a single command that blocks until {until}{}", timeout.unwrap_or_default())
    }

    #[cfg(test)]
    pub(crate) const USUAL: Self = Self {
        has_check_ins: true,
        longest_wait_ms: 600_000,
        program_timeout_ms: None,
        command_timeout_ms: Some(600_000),
    };
}

impl Advice {
    pub(crate) fn text(&self) -> String {
        let otherwise = |is_guess: bool, remedy: &str| {
            if is_guess { format!(" If you are waiting for something else, {remedy}.") } else { String::new() }
        };
        match self {
            Self::EndTurnForJob { job, is_guess, limits } => format!(
                "Answer with what you know, say that job {job} is still running, and end the turn{}{}",
                limits.how_it_resumes(),
                otherwise(*is_guess, START_A_WATCHER),
            ),
            Self::WaitForJob { job, is_guess, limits } => format!(
                "Make one long wait for job {job}: {}.{}",
                limits.wait_call(job),
                otherwise(*is_guess, &format!("run {}", limits.blocking_command("it happens"))),
            ),
            Self::EndTurnForSubagents => {
                "Say which subagents are still running, and end the turn: their results will reach you as messages."
                    .into()
            }
            Self::StopWaitingForService { limits } => format!(
                "That is a service, which is not expected to finish. Go on with your work, or run {}.",
                limits.blocking_command("it is ready"),
            ),
            Self::WatchInBackground => format!(
                "Answer with what you know, say what is still pending, and end the turn. \
                 To hear of a change, {START_A_WATCHER}."
            ),
            Self::WatchInForeground { limits } => {
                format!("Make one long wait: {}.", limits.blocking_command("it changes"),)
            }
        }
    }

    /// Adapts this advice to an agent that is not in a loop, and so has no reason to give up its turn for a job.
    pub(crate) fn outside_loop(self) -> Self {
        match self {
            Self::EndTurnForJob { job, is_guess, limits } => Self::WaitForJob { job, is_guess, limits },
            other => other,
        }
    }
}

#[test]
fn the_texts_are_current() {
    let limits = WaitLimits::USUAL;
    let end_turn = |is_guess, limits| Advice::EndTurnForJob { job: "bash-1".into(), is_guess, limits };
    let wait_long = |is_guess, limits| Advice::WaitForJob { job: "bash-1".into(), is_guess, limits };
    let in_programs = WaitLimits { longest_wait_ms: 590_000, program_timeout_ms: Some(600_000), ..limits };
    let texts = [
        ("A job runs, and its notice will wake the agent", end_turn(false, limits)),
        ("The same, if the call was not about that job", end_turn(true, limits)),
        ("The same, under `checkIn: false`", end_turn(false, WaitLimits { has_check_ins: false, ..limits })),
        ("No notice will wake the agent", wait_long(true, limits)),
        ("The same, for an agent that works in programs", wait_long(false, in_programs)),
        ("Only subagents run", Advice::EndTurnForSubagents),
        ("The call was about a service", Advice::StopWaitingForService { limits }),
        ("Nothing runs, and a notice would wake the agent", Advice::WatchInBackground),
        ("Nothing runs, and no notice would", Advice::WatchInForeground { limits }),
    ];
    crate::generated::assert_texts(file!(), &texts.map(|(name, advice)| (name, advice.text())));
}
