//! From the call that was refused once too often to the end of its turn.
//!
//! That call must fail, and a host ends no turn on a failed call. So the guard answers the next
//! request itself, with nothing, and the turn tries to close as any other does. If no rule keeps it
//! open, the model gets one more request, for a closing answer. Its tools stay declared there, because
//! providers reject a history of calls without them, and so its calls are denied. A host that cannot
//! intercept a request is told to conclude the turn with the call instead.

use super::effects::Effects;
use super::stopped_turn::StoppedTurn;
use crate::agent::{OpenCall, View};
use crate::guard::texts;
use crate::protocol::{Ability, Action};
use crate::text::name_list;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// The step that made the call is still running.
    Refused {
        step: u64,
    },
    /// The request after it has been left out.
    Skipped,
    /// The rules have been heard, and none has sent the model on.
    Closing {
        is_held: bool,
    },
    Asked,
    /// The request for the closing answer has been made.
    Answering,
    CalledAnyway,
    /// The guard has answered in the model's place.
    Answered,
}

#[derive(Debug)]
pub(super) struct Ending {
    pub turn: StoppedTurn,
    pub stage: Stage,
    /// News has come since the closing answer was asked for, so the turn is not over after it.
    is_overtaken: bool,
}

impl Ending {
    pub(super) fn new(turn: StoppedTurn, step: u64) -> Self {
        Self { turn, stage: Stage::Refused { step }, is_overtaken: false }
    }

    /// Whether it goes on after news. The request for a closing answer has to be seen through.
    pub(super) fn outlasts_news(&mut self) -> bool {
        self.is_overtaken = true;
        matches!(self.stage, Stage::Asked | Stage::Answering | Stage::CalledAnyway)
    }

    /// Whether it goes on when a message reaches the model, which it does only in a step that it awaits.
    pub(super) fn outlasts_message(&self, view: &View) -> bool {
        view.can(Ability::Intercept) && matches!(self.stage, Stage::Refused { .. } | Stage::Asked | Stage::CalledAnyway)
    }

    pub(super) fn outlasts_call(&self, open: &OpenCall) -> bool {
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

    pub(super) fn ask_for_answer(&mut self, fx: &mut Effects) {
        self.stage = Stage::Asked;
        fx.intercept();
        fx.release_with(texts::closing_request());
    }

    /// Deals with an intercepted request, and says whether the ending goes on.
    pub(super) fn request(&mut self, fx: &mut Effects) -> bool {
        let (stage, action) = match self.stage {
            Stage::Refused { .. } => (Stage::Skipped, Action::Answer { text: String::new() }),
            Stage::Asked => (Stage::Answering, Action::Fallback { text: self.summary(&fx.view) }),
            Stage::CalledAnyway if !self.is_overtaken => {
                (Stage::Answered, Action::Answer { text: self.summary(&fx.view) })
            }
            _ => return false,
        };
        self.stage = stage;
        fx.act(action);
        true
    }

    pub(super) fn is_unheard(&self) -> bool {
        matches!(self.stage, Stage::Refused { .. } | Stage::Skipped)
    }

    pub(super) fn is_answered(&self) -> bool {
        matches!(self.stage, Stage::Answering | Stage::Answered) && !self.is_overtaken
    }

    fn summary(&self, view: &View) -> String {
        let mut summary = self.turn.say(texts::SUMMARY, view.config.locale);
        let jobs: Vec<_> = view.jobs().iter().filter(|job| job.is_running()).map(|job| job.id.clone()).collect();
        summary.extend((!jobs.is_empty()).then(|| view.say(texts::SUMMARY_JOBS, &[("jobs", &name_list(&jobs))])));
        let is_unattended = view.passes_on_last_message();
        summary + &view.say(if is_unattended { texts::NEXT_UNATTENDED } else { texts::NEXT_IN_SESSION }, &[])
    }
}
