//! The answer to a bare `/wait-guard`.

use super::Desk;
use crate::config::Mode;
use crate::decision::Rule;
use crate::facts::{Child, Feature};
use crate::protocol::{Action, Origin};
use crate::rules::exit_gate;
use crate::scene::{Cap, Scene};
use crate::text::{model, one_line, person, seconds};

impl Desk<'_> {
    pub(super) fn reply_with_status(&mut self) {
        let Scene { now, agent, config, facts, .. } = *self.scene;
        // Observe mode judges as if the ledger were in charge, but the status tells what is so.
        let mut scene = Scene::new(now, agent, config, facts);
        scene.cap = self.agent.ledger.cap(config.wake_ledger && self.agent.mode == Mode::On, &scene);
        let mut lines = vec![
            self.say("mode", &[("mode", &person::name(config.locale, "mode", self.agent.mode))]),
            person::name(config.locale, "wake", scene.wake()),
        ];
        lines.extend(self.job_lines(&scene));
        // A client shows only the start until it is opened, and a held turn is what people ask about.
        let place = if self.agent.gate.held_since().is_some() { 1 } else { lines.len() };
        lines.insert(place, self.descendants_line());
        lines.push(self.wakes_line(&scene));
        lines.extend(self.decision_lines());
        lines.extend(self.inactive_lines(&scene));
        self.out.actions.push(Action::Reply { ok: true, text: lines.join("\n") });
    }

    fn say(&self, key: &str, values: &[(&str, &str)]) -> String {
        person::say(self.scene.config.locale, "status", key, values)
    }

    fn job_lines(&self, scene: &Scene) -> Vec<String> {
        let is_budgeted = scene.config.wait_budget && self.agent.mode != Mode::Off && scene.will_wake();
        let jobs = scene.jobs().iter().filter(|job| !job.is_settled()).map(|job| {
            let (age, left) = (seconds(job.age_ms), seconds(self.agent.budget.left_ms(job, scene.config)));
            let key = if is_budgeted && job.will_notify() { "job" } else { "unbudgetedJob" };
            self.say(key, &[("id", &job.id), ("label", &one_line(&job.label, 40)), ("age", &age), ("left", &left)])
        });
        self.list("jobs", "noJobs", jobs)
    }

    fn descendants_line(&self) -> String {
        let mut names = exit_gate::names(self.tree, self.agent.gate.listed(), None, self.scene);
        match self.agent.gate.held_since() {
            Some(since) => {
                if names.is_empty() {
                    names.extend(self.scene.doomed_jobs().iter().map(|job| job.id.clone()));
                }
                let names = if names.is_empty() { self.say("unreadable", &[]) } else { model::name_list(&names) };
                self.say("held", &[("seconds", &seconds(self.scene.since(since))), ("names", &names)])
            }
            None if names.is_empty() => self.say("noDescendants", &[]),
            None => self.say("descendants", &[("names", &model::name_list(&names))]),
        }
    }

    fn wakes_line(&self, scene: &Scene) -> String {
        let inbox = scene.facts.inbox(scene.agent).unwrap_or_default();
        let notices = inbox.iter().filter(|message| message.origin() == Origin::Job && !message.next_turn);
        // A running agent reads its notices at its next step. Stop leaves them with an idle one.
        let is_idle = scene.facts.child(scene.agent).is_some_and(|state| state != Child::Running);
        let parked = if is_idle || !scene.will_wake() { notices.count() } else { 0 };
        let (used, cap) = match (scene.cap, scene.config.max_consecutive_wakes) {
            (Cap::Hosts { wakes }, _) => (wakes, scene.session().and_then(|session| session.host_wake_cap)),
            (Cap::Ours { .. }, Some(cap)) => (self.agent.ledger.spent(), Some(cap)),
            (Cap::Ours { .. }, None) => (self.agent.ledger.in_a_row(), None),
        };
        let values = [used.to_string(), cap.unwrap_or_default().to_string(), parked.to_string()];
        self.say(
            cap.map_or("uncappedWakes", |_| "wakes"),
            &[("used", &values[0]), ("cap", &values[1]), ("parked", &values[2])],
        )
    }

    fn decision_lines(&self) -> Vec<String> {
        let (journal, locale) = (&self.agent.journal, self.scene.config.locale);
        let mut lines = Vec::new();
        for (enforced, key) in [(true, "totals"), (false, "observedTotals")] {
            let total = |(measure, count): (_, u64)| {
                self.say(
                    "total",
                    &[("count", &count.to_string()), ("measure", &person::name(locale, "measure", measure))],
                )
            };
            let totals: Vec<_> = journal.totals(enforced).map(total).collect();
            if !totals.is_empty() {
                lines.push(self.say(key, &[("totals", &totals.join(&self.say("separator", &[])))]));
            }
        }
        let decisions = journal.latest.iter().map(|(at, decision)| {
            let values = [
                ("age", seconds(self.scene.since(*at))),
                ("measure", person::name(locale, "measure", decision.measure)),
                ("subject", decision.subject()),
                ("reason", person::name(locale, "reason", decision.reason)),
            ];
            let values = values.each_ref().map(|(name, value)| (*name, value.as_str()));
            let key = if decision.enforced { "decision" } else { "observedDecision" };
            self.say(&format!("{key}{}", if decision.tool.is_empty() { "" } else { "OnCall" }), &values)
        });
        lines.extend(self.list("decisions", "noDecisions", decisions));
        lines
    }

    fn inactive_lines(&self, scene: &Scene) -> Vec<String> {
        let config = scene.config;
        let lacks = |feature, why| scene.facts.lacks(feature).then_some(why);
        let no_wake = (!scene.will_wake()).then_some("noWake");
        let quiet = scene.session().is_none_or(|session| session.quiet).then_some("quiet");
        let rules = [
            (Rule::WaitBudget, config.wait_budget, lacks(Feature::Jobs, "noJobs").or(no_wake)),
            (Rule::ProbeBreaker, config.probe_breaker, None),
            (Rule::RunCode, config.run_code_hints, lacks(Feature::Programs, "noPrograms")),
            (Rule::ExitGate, config.exit_gate, lacks(Feature::Subagents, "noSubagents")),
            (Rule::WakeLedger, config.wake_ledger, lacks(Feature::Jobs, "noJobs").or(quiet)),
        ];
        let line = |(rule, is_on, why): (Rule, bool, Option<&str>)| {
            let why = person::say(config.locale, "inactive", if is_on { why? } else { "switchedOff" }, &[]);
            Some(self.say("inactive", &[("rule", &person::name(config.locale, "rule", rule)), ("why", &why)]))
        };
        rules.into_iter().filter_map(line).collect()
    }

    fn list(&self, heading: &str, when_empty: &str, items: impl Iterator<Item = String>) -> Vec<String> {
        let mut lines: Vec<_> = items.map(|item| format!("  • {item}")).collect();
        lines.insert(0, self.say(if lines.is_empty() { when_empty } else { heading }, &[]));
        lines
    }
}
