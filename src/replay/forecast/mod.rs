//! Plays a session again as it would have gone with the guard on, and counts the requests that result.
//!
//! ```text
//! recorded   start · wait 115 s ·························· answer     3 requests
//! guarded    start · wait, refused · end the turn ········ answer     4 requests
//! ```
//!
//! The real rules decide what the guard does, timers included, in the simulated `host`. This file holds
//! what is assumed of the model:
//!
//! - It makes the recorded calls, at the recorded times, and does all the recorded work in the end.
//! - It ends its turn when a wait is refused, and does not wait for that job or look at it until it has ended.
//! - It answers each message from the guard with one request, and ends its turn again.
//! - The rounds of its goal go as recorded, however long the guard puts them off.
//! - It goes on with a refused loop until the guard ends its turn. A model that takes the advice needs two
//!   requests fewer than that, so its second refusal is not counted, which lies between the two.

mod host;
mod underway;

use host::Host;

use super::session_report::cuts_a_loop;
use super::tally::Tally;
use super::world::{Phase, World};
use crate::config::Config;
use crate::decision::{Decision, Measure};
use crate::dialect::results;
use crate::protocol::{Call, CallResult, Event, Message, Origin, SessionKind, TurnEnd};

/// The rule whose refusals are of waits, not of loops.
const WAIT_BUDGET: &str = "wait-budget";
/// The reason for which the guard puts off the next round of a goal.
const IDLE_ROUNDS: &str = "idle-rounds";
/// A usual figure for English.
const BYTES_PER_TOKEN: u64 = 4;
/// Far more than the guard asks for at one moment.
const MAX_REPLIES_AT_ONCE: usize = 16;

/// Why the guarded model has stopped making the recorded calls.
#[derive(Debug, PartialEq)]
enum Detour {
    /// It was told to end its turn until this job has ended.
    Awaits(String),
    /// The guard has ended its turn.
    Stopped,
    /// The guard has paused its goal, or refused to start the same work again. Nothing will wake it.
    GaveUp,
}

/// What becomes of a recorded call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Fate {
    #[default]
    Made,
    Refused,
    /// The guarded model never makes it, because of an earlier refusal.
    CutOff,
    /// The guarded model never makes it, because its turn is held or it has the result already.
    Spared,
}

/// One of the calls in the log.
pub(super) struct Recorded<'a> {
    pub call: Call,
    /// The log's id of the model's own call.
    pub id: &'a str,
    /// The job that it waits on or looks at.
    pub job: Option<String>,
    /// It does more than wait, or repeat itself.
    pub is_work: bool,
    /// It starts a job or a subagent.
    pub starts_work: bool,
}

#[derive(Default)]
pub(super) struct Forecast {
    pub host: Host,
    pub tally: Tally,
    /// The recorded agent has a turn open.
    pub is_log_busy: bool,
    detour: Option<Detour>,
    /// The model is to reply as soon as its calls have returned, whatever the log has next.
    is_told_to_reply: bool,
    /// The latest recorded request, which the guarded model has not made so far.
    is_request_unmade: bool,
    is_step_over: bool,
    /// The guarded model has been woken by something that the recorded one has yet to read.
    pub is_ahead: bool,
    /// A job that has ended, and whose output the guarded model will not get from any call in the log.
    missed_job: Option<String>,
    /// When a wait returned that the guard had lengthened.
    returned_at: Option<u64>,
    refusals_in_a_row: u32,
    pub blames_waits: bool,
}

impl Forecast {
    pub(super) fn new(world: World, config: &Config) -> Self {
        Self { host: Host::new(world, config), is_step_over: true, ..Self::default() }
    }

    /// Whether the guarded agent is free to answer a person while the recorded one is not.
    pub(super) fn is_freed(&self) -> bool {
        let world = &self.host.world;
        self.is_log_busy && self.detour.is_some() && world.is_resting() && world.kind() == SessionKind::Interactive
    }

    pub(super) fn has_stopped_a_loop(&self) -> bool {
        self.detour == Some(Detour::Stopped)
    }

    pub(super) fn request_recorded(&mut self, tokens: u64) {
        let host = &mut self.host;
        self.tally.section_tokens.get_or_insert_with(|| host.section().len() as u64 / BYTES_PER_TOKEN);
        self.tally.request(tokens);
        self.tally.forecast(-1);
        (self.is_request_unmade, self.is_step_over) = (true, false);
    }

    pub(super) fn call_recorded(&mut self, Recorded { call, id, job, is_work, starts_work }: Recorded) -> Fate {
        let is_in_step = self.host.world.phase == Phase::Calling && !self.is_request_unmade;
        let is_made = match &call.program {
            Some(program) => self.host.is_in(program),
            None => is_in_step && self.detour.is_none() || self.makes_request(job.as_deref(), is_work, true),
        };
        if !is_made {
            return if self.detour.is_some() || self.host.is_halted { Fate::CutOff } else { Fate::Spared };
        }
        self.host.world.phase = Phase::Calling;
        // The log's next wait may begin well after the lengthened one would have returned.
        let late_ms = self.returned_at.take().filter(|_| !is_work).map_or(0, |at| self.host.world.now.ms - at);
        let is_nested = call.program.is_some();
        if self.host.call(call, id, job, late_ms) {
            self.refusals_in_a_row *= u32::from(is_nested || !is_work);
            return Fate::Made;
        }
        self.refusals_in_a_row += 1;
        self.tally.forecast(-i64::from(self.refusals_in_a_row == 2));
        if self.host.decisions.iter().any(|(decision, _)| cuts_a_loop(decision)) {
            if starts_work && !self.tally.is_guarded() {
                (self.detour, self.is_told_to_reply) = (Some(Detour::GaveUp), true);
            }
            return Fate::Refused;
        }
        // The call cannot work as it stands, so the model makes it again in another way.
        self.tally.forecast(1);
        Fate::Made
    }

    /// `job` is the job that the call was about, and whether the recorded model has learned of its end from it.
    pub(super) fn result_recorded(
        &mut self,
        key: &str,
        wording: u64,
        result: Option<CallResult>,
        job: Option<(&str, bool)>,
    ) {
        let was_in_it = self.host.is_in(key);
        if let Some(result) = &result {
            self.host.look(key, wording, result);
            // Only now does the log show what the guard read for the model.
            let given = &mut self.host.outputs_given;
            let place = given.iter().position(|given| !was_in_it && job.is_some_and(|(job, _)| job == given));
            if let Some(job) = place.and_then(|place| given.remove(place)) {
                self.missed_job.take_if(|missed| *missed == job);
                self.host.send(Event::JobRead { job, text: result.text.clone() });
                return;
            }
        }
        self.host.finish(key, result);
        self.return_calls();
        let (moved, now) = (underway::moved_job(key), self.host.world.now);
        if self.host.world.jobs.is_running(&moved) {
            self.host.world.jobs.set_status(&moved, "completed", now);
            self.notify(&moved);
        } else if let Some((job, true)) = job.filter(|_| !was_in_it) {
            self.notify(job);
        }
    }

    /// The log has no notice for a job whose end the recorded model saw for itself.
    fn notify(&mut self, job: &str) {
        self.missed_job = Some(job.to_owned());
        if self.host.world.is_resting() {
            self.host.insert(self.host.notice_of(job));
        }
    }

    /// The latest recorded request has no call left open.
    pub(super) fn step_ended(&mut self, had_calls: bool) {
        if self.is_request_unmade && !had_calls && self.makes_request(None, false, false) {
            (self.host.world.phase, self.refusals_in_a_row) = (Phase::Replied, 0);
        }
        (self.is_request_unmade, self.is_step_over) = (false, true);
        self.go_on();
    }

    pub(super) fn turn_started(&mut self) {
        self.is_log_busy = true;
        // The guarded agent was expecting a request that the recorded one never made.
        if self.host.world.phase == Phase::Requesting && self.host.world.has_queued_turn() {
            self.host.world.phase = Phase::Closing;
        }
    }

    pub(super) fn turn_ended(&mut self, end: TurnEnd) {
        self.detour.take_if(|detour| *detour == Detour::Stopped);
        self.host.outputs_given.clear();
        if end == TurnEnd::Stopped {
            self.host.world.inbox.clear();
            (self.detour, self.missed_job) = (None, None);
        }
        if end != TurnEnd::Completed {
            self.host.world.has_goal = false;
            self.host.go_idle(end);
        } else if self.host.world.phase == Phase::Requesting && self.detour.is_none() && !self.host.world.has_goal {
            self.host.world.phase = Phase::Replied;
        }
    }

    pub(super) fn message_recorded(&mut self, mut message: Message) {
        let (origin, phase) = (message.origin(), self.host.world.phase);
        let is_reminder = origin == Origin::Plugin && !message.next_turn;
        // A round shows that the goal has outlasted whatever ended the last turn.
        self.host.world.has_goal |= origin == Origin::Goal && self.detour != Some(Detour::GaveUp);
        // The simulated host and guard send their own, and a reminder is about calls that were not made.
        if matches!(origin, Origin::Guard | Origin::Goal) || is_reminder && self.host.world.is_resting() {
            return;
        }
        if self.detour == Some(Detour::GaveUp) && origin != Origin::Person {
            return;
        }
        self.detour.take_if(|detour| *detour == Detour::GaveUp);
        let job = results::noticed_job(&message.text).map(str::to_owned);
        // The host left the recorded agent idle, so the log does not show what a wake would have led to.
        let is_stranded = !self.is_log_busy && !message.next_turn && phase == Phase::Idle;
        if phase == Phase::Idle && self.is_log_busy {
            message.next_turn = true;
        } else if phase == Phase::Held && origin != Origin::Person {
            message.next_turn = false;
        }
        self.host.insert(message);
        if is_stranded && self.host.world.has_queued_turn() {
            (self.missed_job, self.is_told_to_reply) = (job, true);
        }
    }

    /// News has reached the recorded model, so what it does next is a reaction to that.
    pub(super) fn news_recorded(&mut self) {
        self.detour.take_if(|detour| *detour != Detour::GaveUp);
        self.is_ahead = false;
    }

    /// The log of a headless run or a subagent ends where its held turn would have gone on to hear the result.
    pub(super) fn finish(&mut self) {
        let world = &mut self.host.world;
        if world.phase == Phase::Held && world.kind() != SessionKind::Interactive {
            self.missed_job = world.jobs.end_all(world.now);
            world.children.end_all();
            self.is_told_to_reply = true;
            let notice = self.missed_job.as_ref().map(|job| self.host.notice_of(job));
            self.host.insert(notice.unwrap_or_else(|| self.host.new_message("subagent-settled", false)));
            self.go_on();
        }
    }

    /// Lets the guarded run go on by itself, until it needs the log's next record or some time to pass.
    pub(super) fn go_on(&mut self) {
        self.host.fire_timers();
        self.return_calls();
        let world = &mut self.host.world;
        if world.phase == Phase::Calling && self.host.calls.is_empty() && (self.is_step_over || self.is_told_to_reply) {
            world.phase = Phase::StepDue;
        }
        for _ in 0..MAX_REPLIES_AT_ONCE {
            let was_resting = !matches!(self.host.world.phase, Phase::StepDue | Phase::Replied);
            let Some(origins) = self.host.run_to_request() else { break };
            self.hear_decisions();
            self.is_ahead |= was_resting;
            let is_from_the_guard = origins.contains(&Origin::Guard) && !origins.iter().any(|from| from.is_news());
            if std::mem::take(&mut self.is_told_to_reply) || is_from_the_guard {
                self.read_missed_job(None);
                self.reply();
            } else if was_resting && !self.is_step_over && matches!(self.detour, Some(Detour::Awaits(_))) {
                // The log has the answer to this message later on, and it is counted there.
                self.host.world.phase = Phase::Replied;
            }
        }
        self.hear_decisions();
    }

    /// Says whether the guarded model makes the latest recorded request, and counts it if so.
    fn makes_request(&mut self, job: Option<&str>, is_work: bool, has_call: bool) -> bool {
        let phase = self.host.world.phase;
        let is_kept_away = self.detour.is_some() || matches!(phase, Phase::Held | Phase::Calling);
        let is_awaiting = matches!(self.detour, Some(Detour::Awaits(_)));
        let has_output = self.host.outputs_given.iter().any(|given| Some(&**given) == job);
        // The guarded model has given this reply already, as its closing answer or before it was woken.
        let has_answered = !has_call && (self.has_stopped_a_loop() || self.is_ahead);
        let is_spared = has_output || has_answered || phase != Phase::Requesting && is_kept_away;
        // A reply that follows a wait is given however long the guard makes the wait.
        let is_needed = is_work || self.tally.is_guarded() || !has_call && phase == Phase::Calling;
        if self.host.is_halted && !self.tally.is_guarded() || is_spared && !is_needed {
            return false;
        }
        if !is_work && has_call && is_awaiting {
            self.reply();
            return false;
        }
        // It does this work first, so the reply that ended its turn is put off.
        if is_awaiting && self.host.world.is_resting() {
            self.tally.forecast(-1);
        }
        if phase == Phase::Calling && self.is_request_unmade {
            self.host.calls.iter_mut().for_each(|call| call.end_wait(0));
            self.return_calls();
        }
        self.detour.take_if(|detour| is_work && !matches!(detour, Detour::Awaits(_)));
        self.read_missed_job(job);
        self.tally.forecast(std::mem::take(&mut self.is_request_unmade).into());
        self.blames_waits &= self.detour.is_some();
        true
    }

    /// A model that lacks the output of an ended job reads it, unless the log's next call does so anyway.
    fn read_missed_job(&mut self, next_read: Option<&str>) {
        let is_unread = self
            .missed_job
            .take()
            .is_some_and(|job| !self.host.outputs_given.contains(&job) && Some(&*job) != next_read);
        self.tally.forecast(is_unread.into());
    }

    /// Makes a request that the log does not have, in which the model only ends its turn.
    fn reply(&mut self) {
        self.tally.forecast(1);
        (self.host.world.phase, self.refusals_in_a_row) = (Phase::Replied, 0);
    }

    fn return_calls(&mut self) {
        while let Some(call) = self.host.return_one() {
            let is_running = call.job.as_ref().is_some_and(|job| self.host.world.jobs.is_running(job));
            let is_overtime = self.is_request_unmade || self.is_step_over;
            self.returned_at = call.waits_until.filter(|_| is_overtime && !call.is_cut).map(|_| self.host.world.now.ms);
            match call.job {
                Some(job) if is_running && call.is_cut && call.waits_until.is_none() => self.await_job(job),
                Some(job) if !is_running && is_overtime => self.host.give_output(&job),
                _ => {}
            }
        }
        self.hear_decisions();
    }

    fn await_job(&mut self, job: String) {
        (self.detour, self.is_told_to_reply) = (Some(Detour::Awaits(job)), true);
    }

    /// Follows what the guard has decided, and enters it in the tally.
    fn hear_decisions(&mut self) {
        for (decision, call) in std::mem::take(&mut self.host.decisions) {
            self.blames_waits |= decision.rule == WAIT_BUDGET && decision.measure == Measure::Refuse;
            // The log of a guarded turn shows what the model really made of the guard's advice.
            if !self.tally.is_guarded() {
                self.follow(&decision);
            }
            self.tally.decided(decision, call);
        }
        if std::mem::take(&mut self.host.has_paused_goal) && !self.tally.is_guarded() {
            self.detour = Some(Detour::GaveUp);
        }
        let jobs = &self.host.world.jobs;
        self.detour.take_if(|detour| matches!(detour, Detour::Awaits(job) if !jobs.is_running(job)));
    }

    fn follow(&mut self, decision: &Decision) {
        let job = Some(decision.target.clone()).filter(|job| self.host.world.jobs.is_running(job));
        if decision.measure == Measure::EndTurn {
            self.detour = Some(job.map_or(Detour::Stopped, Detour::Awaits));
        } else if decision.reason.id == IDLE_ROUNDS {
            self.host.skip_hold();
        } else if let Some(job) = job.filter(|_| decision.rule == WAIT_BUDGET && decision.measure == Measure::Refuse) {
            self.await_job(job);
        }
    }
}
