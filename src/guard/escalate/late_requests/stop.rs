//! The stages of stopping a turn, from the call that was refused once too often to the closing answer.
//!
//! That call must fail, and a host ends no turn on a failed call. So the guard answers the next
//! request itself, with nothing, and the turn tries to close as any other does. If no rule keeps it
//! open, the model gets one more request, for a closing answer. Its tools stay declared there, because
//! providers reject a history of calls without them, and so its calls are denied. A host that cannot
//! intercept a request is told to conclude the turn with the call instead.

use crate::agent::{OpenCall, View};
use crate::guard::escalate::{Effects, StoppedTurn};
use crate::guard::texts;
use crate::protocol::{Ability, Action};
use crate::text::name_list;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// The step that made the call is still running.
    Refused { step: u64 },
    /// The request after it has been left out.
    Skipped,
    /// The turn is trying to close, and the rules are being asked whether it may.
    Closing,
    /// A rule keeps the turn open for work that still runs.
    Held,
    /// The next request asks for a closing answer.
    Asked,
    /// That request has been made.
    Answering,
    /// Its reply made a call, which was denied.
    CalledAnyway,
    /// The guard has given its summary in place of an answer.
    Summarised,
}

#[derive(Debug)]
pub(super) struct Stop {
    pub turn: StoppedTurn,
    pub stage: Stage,
    /// News has come since the closing answer was asked for, so the turn is not over after that answer.
    pub has_news: bool,
}

impl Stop {
    /// Whether the model has been asked for a closing answer. Its calls are then denied, even if news comes.
    pub(super) fn awaits_answer(&self) -> bool {
        matches!(self.stage, Stage::Asked | Stage::Answering | Stage::CalledAnyway)
    }

    /// Whether the guard has asked to intercept the next request. At any other time, a new step means that
    /// something else has made the turn go on.
    pub(super) fn awaits_request(&self, view: &View) -> bool {
        view.can(Ability::Intercept) && matches!(self.stage, Stage::Refused { .. } | Stage::Asked | Stage::CalledAnyway)
    }

    pub(super) fn began_in_step_of(&self, open: &OpenCall) -> bool {
        self.stage == Stage::Refused { step: open.step }
    }

    /// Denies a call in the reply that was to be a closing answer, and says whether this is one.
    pub(super) fn denies_call(&mut self, fx: &mut Effects) -> bool {
        let is_closing = matches!(self.stage, Stage::Answering | Stage::CalledAnyway) && fx.is_enforcing();
        if is_closing {
            // The summary will take the place of this reply, whose words may still hold a result.
            if std::mem::replace(&mut self.stage, Stage::CalledAnyway) == Stage::Answering {
                fx.pass_on(&fx.view.facts.answer(fx.view.agent).unwrap_or_default());
            }
            fx.act(Action::Refuse { text: texts::no_more_calls() });
            fx.intercept();
        }
        is_closing
    }

    /// Deals with an intercepted request. Gives the stop back, unless the turn goes on after all.
    pub(super) fn request(self, fx: &mut Effects) -> Option<Self> {
        let summary = || self.summary(&fx.view);
        let (stage, action) = match (self.stage, self.has_news) {
            (Stage::Refused { .. }, _) => (Stage::Skipped, Some(Action::Answer { text: String::new() })),
            (Stage::Asked, false) => (Stage::Answering, Some(Action::Fallback { text: summary() })),
            // This request also brings news, so its reply is left alone, even if it fails.
            (Stage::Asked, true) => (Stage::Answering, None),
            (Stage::CalledAnyway, false) => (Stage::Summarised, Some(Action::Answer { text: summary() })),
            _ => return None,
        };
        action.into_iter().for_each(|action| fx.act(action));
        Some(Self { stage, ..self })
    }

    fn summary(&self, view: &View) -> String {
        let mut summary = self.turn.say(texts::SUMMARY, view.config.locale);
        let jobs: Vec<_> = view.jobs().iter().filter(|job| job.is_running()).map(|job| job.id.clone()).collect();
        summary.extend((!jobs.is_empty()).then(|| view.say(texts::SUMMARY_JOBS, &[("jobs", &name_list(&jobs))])));
        let is_unattended = view.passes_on_last_message();
        summary + &view.say(if is_unattended { texts::NEXT_UNATTENDED } else { texts::NEXT_IN_SESSION }, &[])
    }
}
