//! Makes every job completion wake its idle owner, up to an optional cap that the person can see.
//!
//! On 0.1.0-rc.8 the fourth completion in a row wakes no one, although the model was promised a
//! notice, and nothing shows that the session has stalled.

use std::collections::{HashSet, VecDeque};

use crate::config::Config;
use crate::decision::{Measure, Outcome, Reason};
use crate::facts::SessionKind;
use crate::memory::push_bounded;
use crate::protocol::{Action, Message, Origin};
use crate::scene::{Cap, Scene};
use crate::text::{one_line, person};

const MAX_REMEMBERED_WAKES: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct WakeLedger {
    /// Wakes counted against our cap since the person last wrote.
    spent: u32,
    /// Wakes in a row, for the times when the host's cap is the one that holds.
    in_a_row: u32,
    /// The jobs that existed at a wake which counts only if its turn starts another.
    jobs_at_wake: Option<HashSet<String>>,
    woken_for: VecDeque<String>,
}

impl WakeLedger {
    /// Picks up the count from a session's past, so that a reload does not refill the cap.
    pub(crate) fn resume(&mut self, past_openings: &[Vec<String>]) {
        let wakes = past_openings.iter().filter(|sources| is_job_wake(sources.iter().map(|s| Origin::of(s))));
        self.in_a_row = wakes.count() as u32;
        self.spent = self.in_a_row;
    }

    pub(crate) fn spent(&self) -> u32 {
        self.spent
    }

    pub(crate) fn in_a_row(&self) -> u32 {
        self.in_a_row
    }

    /// Whose cap holds: ours while the ledger is `in_charge`, else the host's.
    pub(crate) fn cap(&mut self, in_charge: bool, scene: &Scene) -> Cap {
        if !in_charge {
            return Cap::Hosts { wakes: self.in_a_row };
        }
        let started_another = |known: &mut HashSet<String>| scene.jobs().iter().any(|job| !known.contains(&job.id));
        if self.jobs_at_wake.take_if(started_another).is_some() {
            self.spent += 1;
        }
        Cap::Ours { spent: self.is_spent(scene.config) }
    }

    pub(crate) fn refill(&mut self) {
        self.spent = 0;
        self.in_a_row = 0;
        self.jobs_at_wake = None;
    }

    /// The host refills its own cap on the person's message too.
    pub(crate) fn note_host_refill(&mut self) {
        self.in_a_row = 0;
    }

    pub(crate) fn note_wake(&mut self) {
        self.in_a_row = self.in_a_row.saturating_add(1);
    }

    /// A job's notice lies in an idle agent's inbox, and nothing is waking the agent.
    pub(crate) fn stranded(&mut self, notice: &Message, scene: &Scene, out: &mut Outcome) {
        if scene.session().is_none_or(|session| session.quiet) || self.woken_for.contains(&notice.id) {
            return;
        }
        if self.must_park(scene) {
            return self.announce_parked(notice, scene, out);
        }
        push_bounded(&mut self.woken_for, notice.id.clone(), MAX_REMEMBERED_WAKES);
        out.record(Measure::Wake, Reason::NoticeStranded, "", &subject(notice));
        out.enforce(Action::Wake { message: notice.id.clone() });
        let lifts_a_cap = scene.session().is_some_and(|session| session.host_wake_cap_chosen);
        if lifts_a_cap && scene.config.max_consecutive_wakes.is_none() {
            out.enforce(Action::Warn { text: person::say(scene.config.locale, "notice", "hostCapLifted", &[]) });
        }
    }

    /// Counts or parks the turn that these messages open. Says whether it was parked.
    pub(crate) fn turn_opening(&mut self, messages: &[Message], scene: &Scene, out: &mut Outcome) -> bool {
        self.jobs_at_wake = None;
        let opener = messages.last().filter(|opener| opener.origin() == Origin::Job);
        let Some(notice) = opener.filter(|_| is_job_wake(messages.iter().map(Message::origin))) else {
            return false;
        };
        if self.must_park(scene) {
            out.enforce(Action::Park);
            self.announce_parked(notice, scene, out);
            return out.enforcing;
        }
        if scene.config.only_self_excited_wakes {
            self.jobs_at_wake = Some(scene.jobs().iter().map(|job| job.id.clone()).collect());
        } else {
            self.spent = self.spent.saturating_add(1);
        }
        false
    }

    fn is_spent(&self, config: &Config) -> bool {
        config.max_consecutive_wakes.is_some_and(|cap| self.spent >= cap)
    }

    /// No person writes to a subagent, so a notice parked there would stay for ever.
    pub(crate) fn must_park(&self, scene: &Scene) -> bool {
        self.is_spent(scene.config) && scene.session().is_some_and(|session| session.kind != SessionKind::Subagent)
    }

    fn announce_parked(&self, notice: &Message, scene: &Scene, out: &mut Outcome) {
        let subject = subject(notice);
        out.record(Measure::Park, Reason::CapSpent, "", &subject);
        out.enforce(Action::Show { agent: scene.agent.to_owned(), text: person::parked(scene.config, &subject) });
    }
}

/// Whether job notices, and no other news, are what a turn begins with.
fn is_job_wake(origins: impl Iterator<Item = Origin>) -> bool {
    let mut news = origins.filter(|origin| origin.is_news()).peekable();
    news.peek().is_some() && news.all(|origin| origin == Origin::Job)
}

fn subject(notice: &Message) -> String {
    one_line(notice.summary.as_deref().unwrap_or(&notice.id), 80)
}
