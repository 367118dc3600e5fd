//! Does an agent's polling for it.
//!
//! ```text
//! bash "sleep 30; gh pr checks 7"     pending, and 24 more rounds at one request each
//! ```
//!
//! Once a slow status query has given the same result twice, the guard repeats it at the same pace within that
//! call. The call still returns now and then, ever more rarely, so that the model can change its mind.

mod baseline;
mod repeatable;
mod texts;

use baseline::Baseline;
use repeatable::NextLook;

use super::contract::{Note, Proposal, Rule, RuleEvent, RuleKind, Status};
use crate::agent::{Awaited, OpenCall, View};
use crate::classify::Effect;
use crate::decision::Measure;
use crate::dialect::Kind;
use crate::protocol::{Action, CallResult, Event};
use crate::text::code;

pub(super) const RULE: RuleKind = RuleKind {
    name: "poll-watch",
    title: texts::TITLE,
    is_on: |config| config.watch_polls,
    guarantees: None,
    new: || Box::<PollWatch>::default(),
};

/// How often the first watched call may repeat. The number doubles each time that it is used up.
const FIRST_REPEATS: u32 = 4;
/// A poll is compared by its text, which is kept only up to this size.
const MAX_RESULT_BYTES: usize = 32 * 1024;

#[derive(Debug, Default)]
struct PollWatch {
    /// Only the latest look is followed. An agent that alternates between two would miss a change in the other.
    last: Option<Poll>,
    watch: Option<Watch>,
}

#[derive(Debug)]
struct Poll {
    key: u64,
    baseline: Baseline,
    /// The pair that the history made of its last result.
    pair: u64,
    /// How often it has been made with that result, by the model or for it.
    looks: u32,
    /// How often the next call may repeat it.
    allowed_repeats: u32,
}

/// A call that may be repeated.
#[derive(Debug, Default)]
struct Watch {
    call: String,
    repeats: u32,
    /// How long one round takes, with its delay. It is known once the first has run.
    round_ms: Option<u64>,
    needed_approval: bool,
    has_changed: bool,
}

impl Rule for PollWatch {
    fn on(&mut self, event: &RuleEvent, view: &View, out: &mut Vec<Proposal>) {
        match *event {
            RuleEvent::Running(open) => out.extend(self.running(open, view).into_iter().flatten()),
            RuleEvent::Host(Event::Looked(result)) => out.extend(self.looked(result, view)),
            RuleEvent::Result(open, result) => self.ended(open, result, out),
            // The person approved one run of it, and no more.
            RuleEvent::Host(Event::Approval { .. }) => {
                self.watch.iter_mut().for_each(|watch| watch.needed_approval = true)
            }
            RuleEvent::Idle(_) => self.watch = None,
            _ => {}
        }
    }

    fn status(&self, view: &View) -> Status {
        let headline = || {
            let (watch, poll) = (self.watch.as_ref().filter(|watch| watch.round_ms.is_some())?, self.last.as_ref()?);
            let look = view.state.calls.get(&watch.call)?.call.look()?;
            let looks = (poll.looks + 1 + watch.repeats).to_string();
            Some(view.say(texts::WATCHING, &[("look", &code(&look.label, 60)), ("count", &looks)]))
        };
        Status { headline: headline(), ..Status::default() }
    }
}

impl PollWatch {
    fn running(&mut self, open: &OpenCall, view: &View) -> Option<[Proposal; 2]> {
        if matches!(open.call.effect, Effect::NoOp { .. }) || matches!(open.call.kind, Kind::Bookkeeping) {
            return None;
        }
        self.last.take_if(|last| Some(last.key) != exact_key(open));
        let is_watched = self.last.is_some() && self.watch.is_none() && repeatable::may_repeat(open, view);
        is_watched.then(|| {
            self.watch = Some(Watch { call: open.id.clone(), ..Watch::default() });
            // The time after the call's own sleep is added by the guard, so any news ends it.
            let wait = view.new_wait(open, Awaited::ChangeInPoll, open.call.sleep_ms(), u64::MAX);
            // A sleep for the agent's own work stays a wait, which ends with that work and is not repeated.
            let hold = Proposal::hold_call(open, |held| {
                let for_work = held.wait.take().filter(|held| matches!(held.awaited, Awaited::WorkInSleep(_)));
                held.wait = for_work.or(Some(wait));
            });
            [hold, Proposal::Act(Action::Repeatable)]
        })
    }

    fn looked(&mut self, result: &CallResult, view: &View) -> Option<Proposal> {
        let watch = self.watch.as_mut().filter(|watch| watch.call == result.id)?;
        watch.repeats += u32::from(watch.round_ms.is_some());
        let (open, poll) = (view.state.calls.get(&result.id)?, self.last.as_ref()?);
        let outcome = view.state.history.preview(&open.call, result)?;
        watch.has_changed = outcome.pair != poll.pair || outcome.has_new_ids || !poll.baseline.covers(&result.text);
        let NextLook { after_ms, arguments } = repeatable::next_look(open, result).filter(|_| !watch.has_changed)?;
        let round_ms = watch.round_ms.unwrap_or(view.ran_ms(open).saturating_add(open.pace.slept_ms));
        let has_time =
            view.ran_ms(open).saturating_add(round_ms.max(after_ms)) <= repeatable::longest_call_ms(open, view);
        // A look that blocked last time may have returned at once now.
        let is_paced = round_ms.max(after_ms) >= view.config.paced_poll_ms;
        let wait = view.held_call(open)?.wait.as_ref().filter(|wait| wait.awaited == Awaited::ChangeInPoll)?;
        let is_interrupted = wait.interrupted.is_some() || watch.needed_approval;
        (has_time && is_paced && !is_interrupted && watch.repeats < poll.allowed_repeats).then(|| {
            watch.round_ms = Some(round_ms);
            Proposal::Act(Action::Repeat { after_ms, arguments })
        })
    }

    fn ended(&mut self, open: &OpenCall, result: &CallResult, out: &mut Vec<Proposal>) {
        let watch = self.watch.take_if(|watch| watch.call == open.id);
        let repeats = watch.as_ref().map_or(0, |watch| watch.repeats);
        let (Some(key), Some(look)) = (exact_key(open), open.call.look()) else { return };
        // A difference in the model's own look may yet prove to be noise. One that ended a watch is a real change.
        let (pair, has_changed) = (open.outcome.pair, repeats > 0 && watch.is_some_and(|watch| watch.has_changed));
        let same = self.last.take().filter(|last| last.key == key && last.pair == pair && !has_changed);
        let (looks, allowed) =
            same.as_ref().map_or((0, FIRST_REPEATS), |same| (same.looks + repeats, same.allowed_repeats));
        let allowed_repeats = if same.is_some() && repeats >= allowed { allowed.saturating_mul(2) } else { allowed };
        let baseline = || {
            let first = same.as_ref().map_or(&result.text, |same| &same.baseline.second).clone();
            Baseline { first, second: result.text.clone() }
        };
        let poll = || Poll { key, baseline: baseline(), pair, looks: looks + 1, allowed_repeats };
        self.last = (result.text.len() <= MAX_RESULT_BYTES && open.call.status_query().is_some()).then(poll);
        let text = (repeats > 0).then(|| texts::repeated(repeats, same.is_none()));
        out.extend((repeats > 0).then(|| Proposal::Record(Measure::Repeat, texts::PACED_POLL, look.label.clone())));
        out.extend(text.map(|text| Proposal::Hint(Note::new(texts::PACED_POLL, &look.label, text))));
    }
}

/// Equal only for calls with the same arguments. Two views of one file differ while the file stands still.
fn exact_key(open: &OpenCall) -> Option<u64> {
    open.call.identity.as_ref().map(|identity| identity.key)
}
