//! What a script is told at the end of a headless run: the turns that were stopped, and the jobs
//! that died with their agents.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;

use super::agents::{Agents, Moment};
use super::escalate::StoppedTurn;
use super::texts;
use crate::config::{Config, Mode, ReportForm};
use crate::decision::Response;
use crate::memory::push_bounded;
use crate::protocol::{Ability, Action, Facts, Job, SessionKind};
use crate::text::{TAG, one_line, seconds};

/// Of each kind. Older entries give way.
const MAX_ENTRIES: usize = 1000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct AbandonedJob {
    agent: String,
    id: String,
    kind: String,
    label: String,
    age_ms: u64,
}

#[derive(Debug, Default)]
pub(super) struct RunReport {
    /// A process is headless or not for good, so it is asked once.
    is_headless: Option<bool>,
    stopped: VecDeque<StoppedTurn>,
    has_stopped_root: bool,
    /// What each live agent left running when it was last idle. It may still come back to them.
    left_running: BTreeMap<String, Vec<AbandonedJob>>,
    abandoned: VecDeque<AbandonedJob>,
}

impl RunReport {
    /// A run may end whenever its root is idle, and by the time it does the host has killed the jobs.
    pub(super) fn at_idle(&mut self, agents: &mut Agents, id: &str, at: Moment, out: &mut Response) {
        if !agents.abilities.contains(&Ability::Report) || !self.is_headless(agents, id, at.facts) {
            return;
        }
        let Some(agent) = agents.by_id.get(id) else { return };
        let (is_root, mode) = (agent.state.parent.is_none(), agent.state.mode);
        let descendants = if is_root { agents.live_descendants(id) } else { Vec::new() };
        for member in descendants.into_iter().chain([id.to_owned()]) {
            let stopped = agents.by_id.get_mut(&member).map(|agent| agent.take_stopped_turns()).unwrap_or_default();
            let jobs = at.facts.jobs(&member).unwrap_or_default();
            self.update(member, stopped, jobs);
        }
        if is_root {
            let exit_code = if self.has_stopped_root { agents.config.headless_exit_code } else { 0 };
            out.actions.push(Action::Report { text: self.text(&agents.config, mode), exit_code });
        }
    }

    fn is_headless(&mut self, agents: &Agents, id: &str, facts: &dyn Facts) -> bool {
        if self.is_headless.is_none() {
            let root = agents.tree.ancestors(id).pop();
            let kind = facts.session(root.as_deref().unwrap_or(id)).map(|session| session.kind);
            self.is_headless =
                kind.filter(|kind| *kind != SessionKind::Subagent).map(|kind| kind == SessionKind::Headless);
        }
        self.is_headless == Some(true)
    }

    pub(super) fn agent_gone(&mut self, id: &str) {
        for job in self.left_running.remove(id).into_iter().flatten() {
            push_bounded(&mut self.abandoned, job, MAX_ENTRIES);
        }
    }

    fn update(&mut self, agent: String, stopped: VecDeque<StoppedTurn>, jobs: Vec<Job>) {
        for turn in stopped {
            self.has_stopped_root |= turn.subagent.is_none();
            push_bounded(&mut self.stopped, turn, MAX_ENTRIES);
        }
        let abandoned =
            |Job { id, kind, label, age_ms, .. }| AbandonedJob { agent: agent.clone(), id, kind, label, age_ms };
        let running = jobs.into_iter().filter(Job::is_running).map(abandoned).collect();
        self.left_running.insert(agent, running);
    }

    fn text(&self, config: &Config, mode: Mode) -> String {
        let jobs: Vec<_> = self.abandoned.iter().chain(self.left_running.values().flatten()).collect();
        match config.run_report {
            ReportForm::Off => String::new(),
            ReportForm::Auto if mode == Mode::Off || self.stopped.is_empty() && jobs.is_empty() => String::new(),
            ReportForm::Auto | ReportForm::Text => self.lines(&jobs, config).join("\n"),
            ReportForm::Json => {
                let (stopped, jobs) = (serde_json::json!(self.stopped), serde_json::json!(jobs));
                format!(r#"{{"waitGuard":{{"stoppedTurns":{stopped},"abandonedJobs":{jobs}}}}}"#)
            }
        }
    }

    fn lines(&self, jobs: &[&AbandonedJob], config: &Config) -> Vec<String> {
        let locale = config.locale;
        let stopped = self.stopped.iter().map(|turn| {
            turn.say(if turn.subagent.is_some() { texts::REPORTED_SUBAGENT } else { texts::REPORTED_TURN }, locale)
        });
        let abandoned = jobs.iter().map(|job| {
            let (id, label, age) = (one_line(&job.id, 60), one_line(&job.label, 100), seconds(job.age_ms));
            texts::REPORTED_JOB.say(locale, &[("id", &id), ("label", &label), ("age", &age)])
        });
        let mut lines: Vec<_> = stopped.chain(abandoned).collect();
        if lines.is_empty() {
            lines.push(texts::NOTHING_TO_REPORT.say(locale, &[]));
        }
        lines.iter().map(|line| format!("{TAG} {line}")).collect()
    }
}
