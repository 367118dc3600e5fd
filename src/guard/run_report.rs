//! The report and the exit code of a headless run. They tell a script what the run's last message does not.

use std::collections::{BTreeMap, VecDeque};

use super::agents::{Agents, Exchange};
use super::texts;
use crate::agent::EventContext;
use crate::config::{Config, Mode, ReportForm};
use crate::decision::{ReportList, Reported};
use crate::memory::push_bounded;
use crate::protocol::{Action, Job};
use crate::text::TAG;

/// Beyond this, the oldest entries are dropped.
const MAX_ENTRIES: usize = 2000;
const LISTS: [ReportList; 5] = [
    ReportList::StoppedTurns,
    ReportList::RefusedLoops,
    ReportList::FailedRequests,
    ReportList::EarlierAnswers,
    ReportList::AbandonedJobs,
];

#[derive(Debug, Default)]
pub(super) struct RunReport {
    entries: VecDeque<Reported>,
    /// What each live agent left running when it was last idle. It may still come back to those jobs.
    left_running: BTreeMap<String, Vec<Reported>>,
}

impl RunReport {
    pub(super) fn add(&mut self, entries: impl IntoIterator<Item = Reported>) {
        for entry in entries {
            push_bounded(&mut self.entries, entry, MAX_ENTRIES);
        }
    }

    /// Brings the report up to date when an agent goes idle. The process may exit whenever its main agent is idle. The
    /// host kills the jobs before that exit, so those that still run have to be noted now.
    pub(super) fn at_idle(&mut self, agents: &Agents, id: &str, cx: &mut Exchange) {
        self.add(cx.out.reports.drain(..));
        if !EventContext::new(cx.now, id, cx.facts, &agents.shared).is_reported_at_exit() {
            return;
        }
        let Some(agent) = agents.by_id.get(id) else { return };
        let (is_root, config) = (agent.state.parent.is_none(), &agents.shared.config);
        let descendants = if is_root { agents.live_descendants(id) } else { Vec::new() };
        for member in descendants.into_iter().chain([id.to_owned()]) {
            let running = cx.facts.jobs(&member).unwrap_or_default().into_iter().filter(Job::is_running);
            let entries = running.map(|job| texts::abandoned_job(&member, &job, config)).collect();
            self.left_running.insert(member, entries);
        }
        if is_root {
            let is_own_stop = |entry: &Reported| entry.list == ReportList::StoppedTurns && entry.json["agent"] == id;
            let is_unfinished = agent.escalation.ends_on_refused_loop || self.entries.iter().any(is_own_stop);
            let exit_code = if is_unfinished { config.headless_exit_code } else { 0 };
            cx.out.actions.push(Action::Report { text: self.text(config, agent.state.mode), exit_code });
        }
    }

    pub(super) fn agent_gone(&mut self, id: &str) {
        let jobs = self.left_running.remove(id);
        self.add(jobs.into_iter().flatten());
    }

    fn text(&self, config: &Config, mode: Mode) -> String {
        let mut entries: Vec<_> = self.entries.iter().chain(self.left_running.values().flatten()).collect();
        entries.sort_by_key(|entry| entry.list);
        match config.run_report {
            ReportForm::Off => String::new(),
            ReportForm::Auto if mode == Mode::Off => String::new(),
            ReportForm::Text if entries.is_empty() => format!("{TAG} {}", texts::NOTHING_TO_REPORT.text(config.locale)),
            ReportForm::Auto | ReportForm::Text => {
                entries.iter().map(|entry| format!("{TAG} {}", entry.line)).collect::<Vec<_>>().join("\n")
            }
            ReportForm::Json => {
                let list = |list| entries.iter().filter(|entry| entry.list == list).map(|entry| &entry.json).collect();
                let lists: BTreeMap<_, Vec<_>> = LISTS.map(|name| (name, list(name))).into();
                format!(r#"{{"waitGuard":{}}}"#, serde_json::to_string(&lists).expect("entries are plain data"))
            }
        }
    }
}
