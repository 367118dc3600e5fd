//! Turns the guard's decisions into the expected change in model requests, and in the person's time.
//!
//! ```text
//! recorded   start · wait 115 s ·························· answer     3 requests
//! guarded    start · wait, refused · end the turn · read · answer     5 requests
//! ```
//!
//! A refusal saves the rest of a loop, and costs whatever it takes to stop and resume. The model is
//! taken to do the same work in the end, and to take the advice of a refusal. Where the log shows a
//! loop going on until its turn would be ended, one request is added. That lies midway between a
//! model that stops at once and one that must be stopped, and then gives its closing answer.

mod long_waits;
mod request;
mod stop;
mod wakes;

use std::collections::VecDeque;

use long_waits::LongWaits;
pub(super) use request::PlayedCall;
use request::{Awaits, Refusal, Request, length};
use stop::Stop;
use wakes::Wakes;

use super::figures::Figures;
use super::found::cuts_a_loop;
use super::world::World;
use crate::classify::text::hash;
use crate::config::{self, Config};
use crate::decision::{Decision, Measure};
use crate::memory::push_bounded;
use crate::protocol::{Origin, SessionKind};
use crate::rules::exit_gate::nudges;
use crate::rules::{check_in, exit_gate, foreground, wake_ledger};

/// A woken agent reads the job's output, and answers.
const REQUESTS_OF_A_WAKE: i64 = 2;
/// The rule whose refusals the setting `longWaits` can do away with.
const WAIT_BUDGET: &str = "wait-budget";
const RECENT_CALLS: usize = 16;

#[derive(Default)]
pub(super) struct Forecast {
    /// What has changed since it was last taken.
    pub change: Figures,
    request: Option<Request>,
    recent_calls: VecDeque<u64>,
    stop: Option<Stop>,
    wakes: Wakes,
    long_waits: LongWaits,
    /// The guard would have made no request until the person wrote.
    is_parked: bool,
    /// A job ended during a look that was never made. Unless the log has another call, one is needed.
    lacks_a_look: bool,
    /// What a held turn would have gone on to do. The log has those requests too, unless it ends first.
    after_hold: i64,
    /// The requests of the latest turn that a job's notice opened, which the next is taken to be like.
    latest_wake: Option<i64>,
    is_woken_turn: bool,
}

impl Forecast {
    pub(super) fn request_made(&mut self, began_ms: u64, world: &World) {
        self.request_ended(world);
        self.request = Some(Request { time: began_ms..world.now.ms, ..Request::default() });
        self.after_hold = 0;
        if self.is_woken_turn {
            *self.latest_wake.get_or_insert(0) += 1;
        }
    }

    pub(super) fn call_ended(&mut self, call: PlayedCall) {
        let Some(request) = &mut self.request else { return };
        let wording = hash(call.wording);
        let is_repeat = self.recent_calls.contains(&wording);
        push_bounded(&mut self.recent_calls, wording, RECENT_CALLS);
        request.calls += 1;
        request.has_work |= !(call.is_refused || call.is_about_jobs || is_repeat);
        request.has_other_call |= call.is_refused || !call.is_about_jobs;
        request.read_job = call.read_job.map(str::to_owned).or(request.read_job.take());
        request.time.end = call.time.end;
        if length(&call.time) >= length(&request.longest_call) {
            request.longest_call = call.time;
        }
    }

    pub(super) fn decided(&mut self, decision: &Decision, world: &World, config: &Config) {
        // Of all hints, only the advice after a wait stands in for a refusal.
        let is_advice = decision.measure == Measure::Hint && decision.rule == WAIT_BUDGET && decision.promise.is_some();
        let promised = decision.promise.as_ref().filter(|_| is_advice || decision.measure != Measure::Hint);
        let job = promised.and_then(|promise| promise.job.clone());
        if let Some(promise) = promised.filter(|_| job.is_some() && config.check_in) {
            self.wakes.expect(job.as_deref(), check_in::gaps(promise, config), world.now.ms);
        }
        match (decision.measure, decision.reason) {
            _ if is_advice || cuts_a_loop(decision) => self.refused(decision, job, world),
            // The model makes the call again, another way.
            (Measure::Refuse, _) => self.add(1),
            (Measure::Hold, exit_gate::DESCENDANTS_RUNNING) => self.held_for_subagents(world, config),
            (Measure::Hold, exit_gate::JOB_WOULD_DIE) => self.after_hold = REQUESTS_OF_A_WAKE,
            (Measure::Hold, _) => {
                self.stop = self.stop.take().filter(|stop| stop.awaits != Awaits::Nothing).or(job.map(Stop::held_for));
            }
            (Measure::Wake, wake_ledger::NOTICE_STRANDED) => self.add(self.latest_wake.unwrap_or(REQUESTS_OF_A_WAKE)),
            (Measure::Park, _) => self.is_parked = true,
            // The recorded model had to start the command again, which took one of these requests.
            (Measure::Move, foreground::DEFAULT_TIMEOUT) => self.add(REQUESTS_OF_A_WAKE - 1),
            (measure, _) => {
                if let Some((request, ms)) = self.request.as_mut().zip(decision.ms) {
                    request.retimed = Some((measure, ms));
                    request.is_advised = config.long_waits == config::LongWaits::Shorten;
                }
            }
        }
    }

    /// The latest request has no call left open.
    pub(super) fn request_ended(&mut self, world: &World) {
        let Some(request) = self.request.take() else { return };
        self.change.wait_requests += u64::from(request.calls > 0 && !request.has_other_call);
        if std::mem::take(&mut self.lacks_a_look) && request.calls == 0 {
            self.add(1);
        }
        if self.is_parked {
            return self.add(-1);
        }
        if request.pauses_goal {
            // The round's last reply is all that is left.
            self.is_parked = true;
            self.add(1);
        }
        if self.stop.as_ref().is_some_and(|stop| stop.is_over_at(&request)) {
            self.stop = None;
        }
        let is_idle = self.follow_stop(&request, world);
        if !is_idle {
            self.follow_retiming(&request, world);
        }
        if let Some(Stop { awaits: Awaits::Job(job), .. }) = &self.stop
            && !world.is_running(Some(job))
        {
            let had_the_result = request.read_job.as_ref() == Some(job);
            self.add((is_idle && had_the_result).into());
            self.lacks_a_look = is_idle && !had_the_result && request.calls > 0;
            self.resume();
        }
    }

    pub(super) fn time_passed(&mut self, world: &World) {
        let due = self.wakes.take_due(world);
        self.add(due);
    }

    pub(super) fn turn_opened(&mut self, opener: Option<Origin>) {
        self.is_woken_turn = opener == Some(Origin::Job);
        self.latest_wake.take_if(|_| self.is_woken_turn);
    }

    pub(super) fn delivered(&mut self, origin: Origin) {
        if origin.is_news() {
            self.is_parked &= origin == Origin::Job;
            self.wakes.end_nudges();
            self.resume();
        }
    }

    /// The person pressed Stop, or the host was restarted.
    pub(super) fn interrupted(&mut self) {
        self.resume();
        (self.wakes, self.after_hold) = (Wakes::default(), 0);
    }

    pub(super) fn finish(&mut self, world: &World) {
        self.request_ended(world);
        // A person's session may simply not have got that far yet.
        if world.kind() != SessionKind::Interactive {
            self.add(self.after_hold);
        }
    }

    fn refused(&mut self, decision: &Decision, job: Option<String>, world: &World) {
        let Some(request) = &mut self.request else { return };
        request.pauses_goal |= decision.pauses_goal;
        request.ends_turn |= decision.closing_answer && decision.rule != WAIT_BUDGET;
        let without_job = if world.is_running(None) { Awaits::Subagents } else { Awaits::Nothing };
        let (awaits, is_of_a_wait) = (job.map_or(without_job, Awaits::Job), decision.rule == WAIT_BUDGET);
        request.refusal.get_or_insert(Refusal { at_ms: world.now.ms, is_of_a_wait, awaits });
    }

    fn held_for_subagents(&mut self, world: &World, config: &Config) {
        self.after_hold = 1;
        if config.nudge {
            let (config, was_told_to_stop) = (config.clone(), self.stop.is_some());
            let gap =
                move |n| if was_told_to_stop { nudges::longest_gap_ms(&config) } else { nudges::gap_ms(n, &config) };
            self.wakes.expect(None, (0..).map(gap), world.now.ms);
        }
    }

    /// Says whether the guarded agent would have run none of the request's calls.
    fn follow_stop(&mut self, request: &Request, world: &World) -> bool {
        let (requests, idle_since) = match (&mut self.stop, &request.refusal) {
            (Some(stop), _) => stop.pass(request),
            (None, Some(refusal)) => {
                self.stop = Some(Stop::at(refusal));
                (0, Some(refusal.at_ms))
            }
            (None, None) => return false,
        };
        self.add(requests);
        let Some(since) = idle_since else { return false };
        self.free(length(&(since..request.time.end)), world);
        true
    }

    fn follow_retiming(&mut self, request: &Request, world: &World) {
        if request.has_work {
            self.long_waits = LongWaits::default();
        }
        let job = request.read_job.as_ref();
        let ended_job = job.filter(|job| !world.is_running(Some(job)));
        let was_seen = |job: &String| self.long_waits.take_end(job, &request.longest_call);
        let Some((measure, new_ms)) = request.retimed else {
            let is_spared = ended_job.is_some_and(was_seen) && request.calls == 1;
            return self.add(-i64::from(is_spared));
        };
        let cut_ms = length(&request.longest_call).saturating_sub(new_ms);
        let misses_the_end = cut_ms > 0 && ended_job.is_some();
        match measure {
            Measure::Lengthen => {
                let is_covered = self.long_waits.cover(job, &request.longest_call, new_ms);
                self.add(-i64::from(is_covered && request.calls == 1));
                if ended_job.is_some() {
                    self.long_waits = LongWaits::default();
                }
            }
            // The model waits again, so no one is any the freer.
            Measure::Shorten if misses_the_end && !request.is_advised => self.add(1),
            _ => {
                self.add(if measure == Measure::Move || misses_the_end { REQUESTS_OF_A_WAKE } else { 0 });
                self.free(cut_ms, world);
            }
        }
    }

    /// The guarded agent is at work again. To have been asleep, it must have ended its turn.
    fn resume(&mut self) {
        self.add(self.stop.as_ref().is_some_and(Stop::lacks_a_reply).into());
        self.stop = None;
    }

    fn add(&mut self, requests: i64) {
        self.change.net_requests += requests;
        let refusal = self.request.as_ref().and_then(|request| request.refusal.as_ref());
        if self.stop.as_ref().map_or(refusal.is_some_and(|refusal| refusal.is_of_a_wait), |stop| stop.is_of_a_wait) {
            self.change.net_requests_of_waits += requests;
        }
    }

    /// No person waits on a headless run, or on a subagent but through its parent.
    fn free(&mut self, ms: u64, world: &World) {
        if world.kind() == SessionKind::Interactive {
            self.change.freed_ms = self.change.freed_ms.saturating_add(ms);
        }
    }
}
