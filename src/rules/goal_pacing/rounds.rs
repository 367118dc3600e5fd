//! Counts the rounds of a goal that bring nothing new.
//!
//! ```text
//! "I need the credentials."          an idle round: the goal is paused after five
//! gh pr checks 7   "Still pending."  a waiting round: the goal is paused after an hour
//! ```
//!
//! What the agent is missing may still arrive, so before the goal is paused such rounds are only spaced further apart.

use serde::{Deserialize, Serialize};

use crate::agent::{OpenCall, View};
use crate::classify::text::hash;
use crate::dialect::Kind;
use crate::memory::BoundedMap;
use crate::protocol::{Ability, CallResult};

/// The gap after each idle round, in multiples of `checkInMs`. A model may spend one round on thinking aloud.
/// The goal is paused at the round after the last of these.
const IDLE_GAPS: [u64; 4] = [0, 1, 4, 16];
/// The longest gap after a waiting round, so that a change outside is still noticed soon.
const LONGEST_WAITING_GAP: u64 = 4;
const LONGEST_WAIT_MS: u64 = 3_600_000;
/// A reply of this size may be the work itself, such as a chapter.
const LONG_REPLY_BYTES: usize = 500;
const KEPT_REPLIES: usize = 256;

/// The most that a round has done, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Progress {
    #[default]
    None,
    /// It checked on something outside the agent's own work, such as a CI run, and learnt nothing new.
    LookedOutside,
    /// It got news or a new result, ran a command, or slept between its looks.
    MovedOn,
    WroteLongReply,
}

/// What follows from a round that has been counted.
pub(super) enum Verdict {
    GoOn,
    /// The round's calls may be repeats, but they are no loop: its work was its reply, or it was waiting for
    /// something outside, at a pace that this rule sets.
    NotALoop,
    Pause,
}

/// Rounds in a row that brought nothing new.
#[derive(Debug, Serialize, Deserialize)]
struct Streak {
    rounds: usize,
    since: u64,
    /// At least one of them looked at something outside.
    is_waiting: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Rounds {
    /// A turn may try to close several times, and is counted once.
    counted_turn: Option<u64>,
    /// The last turn closed under a goal. Calls and replies are looked at only then.
    is_under_goal: bool,
    /// The hashes of earlier long replies.
    replies: BoundedMap<(), KEPT_REPLIES, u64>,
    progress: Progress,
    streak: Option<Streak>,
}

impl Rounds {
    pub(super) fn note_news(&mut self) {
        (self.progress, self.streak) = (Progress::MovedOn, None);
    }

    /// Looks at the size of the model's latest message, which may also have come with a call.
    pub(super) fn note_reply(&mut self, view: &View) {
        let reply = self.is_under_goal.then(|| view.facts.answer(view.agent)).flatten();
        let long_reply = reply.filter(|reply| reply.len() >= LONG_REPLY_BYTES);
        if long_reply.is_some_and(|reply| self.replies.put(hash(&reply), ()).is_none()) {
            self.progress = Progress::WroteLongReply;
        }
    }

    pub(super) fn note_result(&mut self, open: &OpenCall, result: &CallResult, view: &View) {
        let call = &open.call;
        // Reading or restating the goal is part of every round.
        if !self.is_under_goal || matches!(call.kind, Kind::Bookkeeping) {
            return;
        }
        let look = call.look();
        // An agent that sleeps between its looks has set its own pace.
        let paces_itself = look.is_some() && view.is_paced(open);
        // A tool that the guard does not know may well be a look.
        let may_be_look = look.is_some() || (matches!(call.kind, Kind::Other) && !result.is_error);
        if open.outcome.is_first_ever || paces_itself || view.state.round.ran_command {
            self.progress = self.progress.max(Progress::MovedOn);
        } else if may_be_look && !call.is_about_own_work() {
            self.progress = self.progress.max(Progress::LookedOutside);
        }
    }

    /// Counts the turn that is closing. A round that `is_busy` has work running, and so is never idle.
    pub(super) fn count(&mut self, turn: u64, is_busy: impl FnOnce() -> bool, view: &View) -> Verdict {
        if self.counted_turn.replace(turn) == Some(turn) {
            return Verdict::GoOn;
        }
        let was_under_goal = std::mem::replace(&mut self.is_under_goal, view.has_goal());
        self.note_reply(view);
        let progress = std::mem::take(&mut self.progress);
        let is_goal_round = was_under_goal && self.is_under_goal;
        if !is_goal_round || progress >= Progress::MovedOn || is_busy() {
            self.streak = None;
            return if progress == Progress::WroteLongReply { Verdict::NotALoop } else { Verdict::GoOn };
        }
        let streak = self.streak.get_or_insert(Streak { rounds: 0, since: view.now, is_waiting: false });
        streak.rounds += 1;
        streak.is_waiting |= progress == Progress::LookedOutside;
        let may_still_wait = streak.is_waiting && view.since(streak.since) < LONGEST_WAIT_MS;
        if streak.rounds > IDLE_GAPS.len() && !may_still_wait && view.can(Ability::PauseGoal) {
            self.streak = None;
            return Verdict::Pause;
        }
        if progress == Progress::LookedOutside { Verdict::NotALoop } else { Verdict::GoOn }
    }

    /// How long the next round is put off.
    pub(super) fn gap_ms(&self, view: &View) -> Option<u64> {
        // After the last round the host blocks the goal itself, and a hold would only put that off.
        let streak = self.streak.as_ref().filter(|_| view.session().is_some_and(|it| !it.last_goal_round))?;
        let gap = IDLE_GAPS[streak.rounds.min(IDLE_GAPS.len()) - 1];
        Some(view.config.check_in_ms.saturating_mul(if streak.is_waiting { gap.min(LONGEST_WAITING_GAP) } else { gap }))
    }
}
