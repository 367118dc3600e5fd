//! Makes the records that go to `decisionLog`, to `alertCommand` and to other plugins: one for every decision, and an
//! alert when a session needs the person.

use std::collections::VecDeque;

use serde_json::json;

use super::status_texts as texts;
use crate::agent::View;
use crate::decision::{Alert, Decision, Response};
use crate::memory::BoundedMap;
use crate::protocol::{Ability, Action};
use crate::text::code;

/// Each kind is limited by itself, so that a flood of one cannot crowd out another.
const MAX_ALERTS_OF_A_KIND: usize = 10;
const RATE_WINDOW_MS: u64 = 600_000;

#[derive(Debug, Default)]
pub(super) struct Publisher {
    /// The alerts that count toward the limit on their rate, oldest first.
    recent: VecDeque<(u64, Alert)>,
}

impl Publisher {
    /// Adds a `Publish` action for each decision and alert in `out`.
    pub(super) fn publish(&mut self, view: &View, raised: &mut BoundedMap<Alert>, out: &mut Response) {
        if !view.can(Ability::Publish) {
            return;
        }
        for decision in &out.decisions {
            let fields = json!({
                "rule": decision.rule,
                "action": decision.measure.in_reports(),
                "reason": decision.reason,
                "subject": decision.subject(),
                "observed": !decision.enforced,
            });
            out.actions.push(Action::Publish { agent: view.agent.to_owned(), is_alert: false, fields });
        }
        let from_rules = out.decisions.iter().filter_map(|decision| alert_for(decision, view, raised));
        let about_stops = out.alerts.iter().map(|(kind, text)| (*kind, text.text(view.locale).to_owned()));
        for (kind, text) in about_stops.chain(from_rules) {
            self.recent.retain(|(at, _)| view.since(*at) < RATE_WINDOW_MS);
            if self.recent.iter().filter(|(_, earlier)| *earlier == kind).count() < MAX_ALERTS_OF_A_KIND {
                self.recent.push_back((view.now, kind));
                // An alert about a subagent names the main session, since that is the one which the person opens.
                let (agent, fields) = (view.tree.root(view.agent), json!({"event": kind, "text": text}));
                out.actions.push(Action::Publish { agent, is_alert: true, fields });
            }
        }
    }
}

/// The alert that a rule's decision raises, unless it has been raised about the same job or subagent before.
fn alert_for(decision: &Decision, view: &View, raised: &mut BoundedMap<Alert>) -> Option<(Alert, String)> {
    let (_, kind) = decision.reason.alert.filter(|(measure, _)| decision.enforced && *measure == decision.measure)?;
    let sentence = texts::alert(kind)?;
    if !decision.target.is_empty() && raised.put(format!("{kind:?} {}", decision.target), kind).is_some() {
        return None;
    }
    let job = view.jobs().iter().find(|job| job.id == decision.target);
    let subject = job.map_or_else(|| decision.subject(), |job| code(&job.label, 100));
    Some((kind, view.say(sentence, &[("subject", &subject)])))
}
