//! Makes every job completion wake its idle owner.
//!
//! On 0.1.0-rc.8 the fourth completion in a row wakes no one, although the model was promised a
//! notice, and nothing shows that the session has stalled.

pub(super) mod cap;
mod lost_work;
mod texts;

pub(crate) use texts::NOTICE_STRANDED;

use super::contract::{IdleCause, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Cap, Guarantee, View};
use crate::decision::Measure;
use crate::memory::BoundedMap;
use crate::protocol::{Action, Child, Event, Feature, Message, Origin, Past, SessionKind};
use crate::text::{name_list, one_line};

pub(super) const RULE: RuleKind = RuleKind {
    name: "wake-ledger",
    title: texts::TITLE,
    is_on: |config| config.wake_ledger,
    guarantees: Some(Guarantee::Wakes),
    new: || Box::<WakeLedger>::default(),
};

#[derive(Debug, Default)]
struct WakeLedger {
    /// The ids of the notices that the agent has been woken for.
    woken_for: BoundedMap,
    /// The names of the jobs and subagents that a restart ended, until the agent has gone on.
    lost_work: Vec<String>,
}

impl Rule for WakeLedger {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Host(Event::Inserted { message, idle: true })
                if message.origin() == Origin::Job && !message.next_turn =>
            {
                self.wake_for(message, view, out);
            }
            RuleEvent::Idle(IdleCause::Completed) => self.wake_for_late_notice(view, out),
            // A run that exits on a failure must not be started again.
            RuleEvent::Idle(IdleCause::Failed) if view.is(SessionKind::Interactive) => {
                self.wake_for_late_notice(view, out)
            }
            // A notice may have come between an unload and this load. At the cap, the person has already been told.
            RuleEvent::Host(Event::FoundIdle {}) if !cap::is_reached(view) => self.wake_for_late_notice(view, out),
            RuleEvent::Host(Event::Resumed { past }) => self.resumed(past, view, out),
            RuleEvent::NewsDelivered(_) => self.lost_work.clear(),
            _ => {}
        }
    }

    fn status(&self, view: &View) -> Status {
        let notices = view.inbox().iter().filter(|message| message.origin() == Origin::Job && !message.next_turn);
        // A running agent reads its notices at its next step. An idle one still has them if Stop ended its turn.
        let is_idle = view.facts.child(view.agent).is_some_and(|state| state != Child::Running);
        let parked = if is_idle || !view.will_wake() { notices.count() } else { 0 };
        let (used, cap) = view.wakes_and_cap();
        let sentence = match (view.cap, cap) {
            (_, None) => texts::UNCAPPED_WAKES,
            (Cap::Ours, _) => texts::WAKES,
            (Cap::Hosts, _) => texts::WAKES_UNDER_HOSTS_CAP,
        };
        let lines =
            vec![view.say(sentence, &[("used", &used.to_string()), ("cap", &cap.unwrap_or_default().to_string())])];
        let lost =
            (!self.lost_work.is_empty()).then(|| view.say(texts::LOST_JOBS, &[("jobs", &name_list(&self.lost_work))]));
        let unheard = (parked > 0).then(|| view.say(texts::UNHEARD_JOBS, &[("count", &parked.to_string())]));
        let headline = lost.into_iter().chain(unheard).reduce(|first, second| format!("{first} {second}"));
        let quiet = is_quiet(view).then_some(texts::INACTIVE_QUIET);
        let inactive = view.facts.lacks(Feature::Jobs).then_some(texts::INACTIVE_NO_JOBS).or(quiet);
        Status { needs_person: headline.is_some(), headline, lines, inactive, job: None }
    }
}

impl WakeLedger {
    /// The session has been opened again. Puts back its unread notices, and tells of the work that was lost.
    fn resumed(&mut self, past: &[Past], view: &View, out: &mut Vec<Proposal>) {
        // Hosts after 0.1.0-rc.8 empty an inbox when they close its session.
        let dropped = view.facts.dropped(view.agent).unwrap_or_default();
        let notices = dropped.iter().filter(|message| message.origin() == Origin::Job);
        out.extend(notices.map(|notice| Proposal::Act(Action::Restore { message: notice.id.clone() })));
        self.lost_work = if view.is(SessionKind::Subagent) { Vec::new() } else { lost_work::find(past, view) };
        if self.lost_work.is_empty() {
            return;
        }
        let (agent, names) = (|| view.agent.to_owned(), name_list(&self.lost_work));
        let message = texts::jobs_were_lost(&names);
        // A session can be opened several times before its next turn, and the loss is to be told only once.
        let is_among = |messages: &[Message]| messages.iter().any(|other| other.text == message.text);
        if !is_among(view.inbox()) && !is_among(&dropped) {
            out.push(Proposal::Record(Measure::Hint, texts::LOST_IN_RESTART, names.clone()));
            let text = view.say(texts::LOST_JOBS, &[("jobs", &names)]);
            out.push(Proposal::Act(Action::Show { agent: agent(), text }));
        }
        out.extend((!is_among(view.inbox())).then(|| Proposal::Act(Action::Inject { agent: agent(), message })));
    }

    /// Looks for a notice that came as the turn was closing. It was too late for that turn's last step, and the host
    /// did not wake the agent for it, because the agent was not idle yet.
    fn wake_for_late_notice(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let notice = view.inbox().iter().rfind(|message| message.origin() == Origin::Job);
        let notice = notice.filter(|_| !view.inbox().iter().any(|message| message.next_turn));
        notice.into_iter().for_each(|notice| self.wake_for(notice, view, out));
    }

    /// A job's notice lies in an idle agent's inbox, and nothing is waking the agent.
    fn wake_for(&mut self, notice: &Message, view: &View, out: &mut Vec<Proposal>) {
        if is_quiet(view) || self.woken_for.contains_key(&notice.id) {
            return;
        }
        if cap::is_reached(view) {
            return out.extend(cap::announce(notice, view));
        }
        self.woken_for.put(&notice.id, ());
        out.push(Proposal::Record(Measure::Wake, NOTICE_STRANDED, subject(notice)));
        out.push(Proposal::Act(Action::Wake { message: notice.id.clone() }));
        let exceeds_chosen_host_cap = view.session().is_some_and(|session| session.host_wake_cap_chosen);
        if exceeds_chosen_host_cap && view.config.max_consecutive_wakes.is_none() {
            out.push(Proposal::Act(Action::Warn { text: view.say(texts::HOST_CAP_LIFTED, &[]) }));
        }
    }
}

/// Whether the host is set to keep notices for the person's next message. One that does not tell is taken to be.
fn is_quiet(view: &View) -> bool {
    view.session().is_none_or(|session| session.quiet)
}

/// What the person is shown of a notice.
fn subject(notice: &Message) -> String {
    one_line(notice.summary.as_deref().unwrap_or(&notice.id), 80)
}
