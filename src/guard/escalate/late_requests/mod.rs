//! Decides what happens to the model requests that come after a turn should have ended.
//!
//! There are three kinds: those of a turn that the guard is stopping, those that another plugin's message brings to a
//! paused turn, and those that follow the guard's reminder to an agent that has already answered.
//! No other request is ever answered, dropped or retried by the guard.

mod reminder;
mod stop;

use reminder::Reminder;
use stop::{Stage, Stop};

use super::{Effects, StoppedTurn, announce};
use crate::agent::{OpenCall, View};
use crate::guard::texts;
use crate::protocol::{Ability, Action, Notice, Origin};
use crate::rules::RuleId;

#[derive(Debug, Default)]
pub(crate) struct LateRequests {
    stop: Option<Stop>,
    reminder: Option<Reminder>,
}

/// What an attempt to close the turn means for a stop.
pub(super) enum Closing {
    /// The guard is not stopping this turn.
    Ordinary,
    /// The turn closes because the guard is stopping it. The rules may still hold it.
    Forced,
    /// The step with the refused call also did real work, so the model has been sent on.
    Cancelled,
    /// The closing answer has been given.
    Finished(StoppedTurn),
}

impl LateRequests {
    /// Starts to stop the turn, because `open` has been refused once too often.
    pub(super) fn begin_stop(&mut self, turn: StoppedTurn, open: &OpenCall) {
        self.stop = Some(Stop { turn, stage: Stage::Refused { step: open.step }, has_news: false });
    }

    pub(super) fn is_stopping_step_of(&self, open: &OpenCall) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.began_in_step_of(open))
    }

    /// Lets a turn that would close go on with a reminder. If it is about `jobs`, only a call can keep them.
    pub(crate) fn remind(&mut self, message: Notice, jobs: Vec<String>, fx: &mut Effects) {
        fx.release_with(message);
        // A turn that is being stopped has no answer yet, so the reply to the reminder is needed as one.
        let has_answer_to_keep = self.stop.is_none() && fx.view.passes_on_last_message();
        if has_answer_to_keep && fx.view.can(Ability::Screen) && fx.is_enforcing() {
            self.reminder = Some(Reminder::new(jobs));
            fx.intercept();
        }
    }

    /// News cancels a stop, unless the model has already been asked for its closing answer and told to make no calls.
    pub(super) fn news_came(&mut self) {
        self.stop = self.stop.take().filter(Stop::awaits_answer).map(|stop| Stop { has_news: true, ..stop });
    }

    pub(crate) fn message_delivered(&mut self, origin: Origin, view: &View) {
        self.stop.take_if(|stop| !stop.awaits_request(view));
        self.reminder.iter_mut().for_each(|reminder| reminder.message_delivered(origin));
    }

    /// Denies a call without asking the rules, if only a closing answer was asked for. Says whether it did.
    pub(crate) fn denies_any_call(&mut self, fx: &mut Effects) -> bool {
        self.stop.as_mut().is_some_and(|stop| stop.denies_call(fx))
    }

    pub(super) fn call_made(&mut self, open: &OpenCall) {
        self.stop.take_if(|stop| !stop.began_in_step_of(open));
        self.reminder = None;
    }

    pub(crate) fn request(&mut self, fx: &mut Effects) {
        if fx.view.state.waits.skips_request() {
            // The message stays in the conversation, so the model reads it after the wait, as on the bare host.
            fx.act(Action::Answer { text: String::new() });
            return fx.intercept();
        }
        self.stop = self.stop.take().and_then(|stop| stop.request(fx));
        self.reminder = self.reminder.take().and_then(|reminder| reminder.request(fx));
    }

    pub(crate) fn reply_dropped(&mut self, has_failed: bool, fx: &mut Effects) {
        self.reminder.iter_mut().for_each(|reminder| reminder.dropped(has_failed, fx));
    }

    /// The turn is trying to close. `still_refuses` says whether a rule's refusals still count against the agent.
    pub(super) fn closing(&mut self, still_refuses: impl Fn(RuleId) -> bool, fx: &mut Effects) -> Closing {
        let Some(stop) = self.stop.take() else { return Closing::Ordinary };
        match stop.stage {
            Stage::Answering | Stage::Summarised if !stop.has_news => Closing::Finished(stop.turn),
            Stage::Refused { .. } | Stage::Skipped if still_refuses(stop.turn.rule) => {
                self.stop = Some(Stop { stage: Stage::Closing, ..stop });
                Closing::Forced
            }
            Stage::Refused { .. } | Stage::Skipped => {
                fx.release_with(texts::carry_on());
                Closing::Cancelled
            }
            _ => Closing::Ordinary,
        }
    }

    /// Takes a stop to its next stage once the rules have handled an event, unless one of them holds the turn.
    /// Gives the turn if it is now over, which it is not while the closing answer has yet to come.
    pub(super) fn advance_stop_unless_held(&mut self, fx: &mut Effects) -> Option<StoppedTurn> {
        let stop = self.stop.take_if(|stop| matches!(stop.stage, Stage::Closing | Stage::Held))?;
        let was_held = stop.stage == Stage::Held;
        if fx.view.state.held_since.is_some() {
            if !was_held {
                announce::hold(&stop.turn, fx);
            }
            self.stop = Some(Stop { stage: Stage::Held, ..stop });
            return None;
        }
        let has_message_to_go_on = fx.has_released_with_message() || (was_held && !fx.view.inbox().is_empty());
        if has_message_to_go_on || !fx.is_enforcing() {
            return None;
        }
        // The note is shown before the closing answer, because a client lets people branch from an answer only if that
        // is the last entry of its turn.
        announce::stop(&stop.turn, fx);
        if !fx.view.config.closing_answer || !fx.view.can(Ability::Intercept) {
            return Some(stop.turn);
        }
        self.stop = Some(Stop { stage: Stage::Asked, ..stop });
        fx.intercept();
        fx.release_with(texts::closing_request());
        None
    }

    /// The stopped loop of a turn that is being kept open for work that still runs.
    pub(crate) fn held_loop(&self) -> Option<&StoppedTurn> {
        self.stop.as_ref().filter(|stop| stop.stage == Stage::Held).map(|stop| &stop.turn)
    }
}
