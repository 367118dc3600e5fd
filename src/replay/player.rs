//! Replays one log: takes its records in order, keeps the session's clock, and passes each record on.

use super::calls::Calls;
use super::figures::{Figures, Interventions};
use super::forecast::Forecast;
use super::log::{self, Log, Record, Source};
use super::presence::{Evidence, PresenceChange};
use super::session_report::Session;
use super::world::World;
use crate::config::Config;
use crate::config::file::Remark;
use crate::memory::BoundedMap;
use crate::protocol::{Event, Origin, Seen, SessionKind, TurnEnd};

/// When the guard stops a turn, it asks the model for a last answer, and in every release that message has this
/// phrase. The stopped turn is counted already, so the message is not.
const CLOSING_REQUEST_PHRASE: &str = "This turn is over";
/// More than an inbox holds.
const REMEMBERED_MESSAGES: usize = 256;
/// The times in a damaged log may leap by centuries, and some of the guard's timers repeat for ever.
const MAX_TIMERS_AT_ONCE: usize = 2000;

/// Replays one log. What happened before `since`, in epoch milliseconds, is played but not counted, and the result is
/// `None` if nothing happened from then on. `outside` is what is known of the guard's presence from outside the log.
pub(crate) fn replay(
    source: &mut dyn Source,
    config: &Config,
    since: Option<u64>,
    outside: Vec<PresenceChange>,
) -> Result<Option<Session>, Remark> {
    let mut log = Log::open(source)?;
    let inherited_lines = log.find_inherited_lines();
    if inherited_lines.is_some() {
        drop(log);
        log = Log::open(source)?;
    }
    let header = &log.header;
    let mut player = Player { forecast: Forecast::new(World::new(header, config), config), ..Player::default() };
    player.forecast.tally.evidence = Evidence::new(outside);
    let (id, cwd) = (header.id.clone(), header.cwd.as_ref().map(|cwd| cwd.to_name()));
    let mut counts_from = since.filter(|since| header.created_at.is_none_or(|created| (created as u64) < *since));
    let mut warnings = log.read(inherited_lines.unwrap_or(0), |time, record| {
        if let Some(since) = counts_from.take_if(|since| time.is_some_and(|time| time >= *since)) {
            player.count_from(since);
        }
        player.play(time, record);
    });
    player.end_step();
    player.forecast.finish();
    let (world, mut session) = (player.forecast.host.world, player.forecast.tally.finish());
    warnings.append(&mut session.warnings);
    let (title, format, kind, timed) = (player.title, world.format, world.kind(), session.period.is_some());
    Ok(counts_from.is_none().then_some(Session { id, title, cwd, format, kind, timed, warnings, ..session }))
}

#[derive(Default)]
struct Player {
    forecast: Forecast,
    calls: Calls,
    title: Option<String>,
    step_has_calls: bool,
    /// When the model ended the current turn, on the session's clock. If the turn stays open, the guard is holding it.
    replied_at: Option<u64>,
    /// The ids of the latest messages. One may be logged each time that it is queued, and again when it is read.
    messages: BoundedMap<(), REMEMBERED_MESSAGES>,
    /// Requests for the person's approval that are still open.
    approvals: u32,
}

impl Player {
    fn play(&mut self, time: Option<u64>, record: Record) {
        // A step or a turn that is still open at these records was cut off. It is closed before the clock moves,
        // so that the time since then is not charged to it.
        match record {
            Record::StepStart | Record::Request { .. } => self.end_step(),
            Record::TurnStart(_) => self.close_turn(),
            Record::Resumed => self.host_restarted(),
            _ => {}
        }
        self.forecast.host.world.now.record += 1;
        self.advance(time);
        self.step_has_calls |= matches!(record, Record::Call(_));
        let forecast = &mut self.forecast;
        if let Some(since) = self.replied_at.take_if(|_| matches!(record, Record::StepStart | Record::TurnEnd(_))) {
            forecast.tally.held(since..forecast.host.world.now.ms);
        }
        let world = &mut forecast.host.world;
        match record {
            Record::TurnStart(number) => {
                forecast.tally.open_turn(number, world.now.ms);
                forecast.turn_started();
            }
            Record::TurnEnd(end) => {
                self.close_turn();
                self.forecast.turn_ended(end);
            }
            Record::StepStart => forecast.step_started(),
            Record::StepEnd => {
                self.replied_at = (!self.step_has_calls).then_some(world.now.ms);
                self.end_step();
            }
            Record::Title(title) => self.title = Some(title).filter(|title| !title.is_empty()),
            Record::ModeTyped(mode) => forecast.tally.evidence.set(mode.into()),
            Record::SystemPrompt(prompt) => {
                world.kind_evidence.note_system_prompt(&prompt);
                let is_subagent = world.kind() == SessionKind::Subagent;
                forecast.tally.evidence.system_prompt(&prompt, is_subagent, forecast.host.guard.config());
            }
            Record::Request { tokens, calls } => {
                self.calls.in_request = calls;
                forecast.request_recorded(tokens);
            }
            Record::Splice(splice) => {
                let next_turn = &*splice.target == "next-turn";
                if splice.outcome.is_some() && splice.inserted.is_empty() {
                    world.withdraw_message(next_turn);
                }
                splice.inserted.iter().for_each(|message| self.arrived(message, next_turn));
            }
            Record::Delivered(message) => self.delivered(&message),
            Record::Call(call) => self.calls.began(&call, forecast),
            Record::Result(result) => self.calls.ended(result, forecast),
            Record::NestedResult(call, result) => self.calls.nested_ended(&call, result, forecast),
            Record::JobStarted(event) => world.job_started(&event),
            Record::JobSettled(event) => world.job_settled(&event.id),
            Record::ChildCreated(entry) => world.children.note_names(&entry),
            Record::Goal { is_active } => world.has_goal = is_active,
            Record::Compacted(gone) => self.calls.compacted(gone, forecast),
            Record::Approval { is_pending } => {
                self.approvals = self.approvals.saturating_add_signed(if is_pending { 1 } else { -1 });
                forecast.host.send(Event::Approval { pending: is_pending });
            }
            Record::Resumed => _ = forecast.host.send(Event::Seen(Seen::default())),
        }
        self.forecast.run();
    }

    /// Moves on to this moment, and drops all that was counted before it.
    fn count_from(&mut self, time: u64) {
        self.advance(Some(time));
        self.forecast.tally.start_over(self.forecast.is_in_recorded_turn(), self.forecast.host.world.now.ms);
    }

    /// Lets time pass up to a record's, and stops at each timer on the way. The log's times come from the wall clock,
    /// which can be set back. The session's clock never goes back, so it then stands still.
    fn advance(&mut self, time: Option<u64>) {
        let Some(time) = time else { return };
        let from = self.forecast.tally.time.unwrap_or(time).min(time);
        let end_ms = self.forecast.host.world.now.ms.saturating_add(time - from);
        self.forecast.tally.time = Some(from);
        self.forecast.tally.session.period.get_or_insert((time, time)).1 = time;
        for _ in 0..MAX_TIMERS_AT_ONCE {
            let Some(at_ms) = self.forecast.host.next_deadline().filter(|at_ms| *at_ms < end_ms) else { break };
            self.pass_until(at_ms);
            self.forecast.run();
        }
        self.pass_until(end_ms);
        self.forecast.tally.time = Some(time);
        self.forecast.tally.evidence.advance_to(time);
    }

    fn pass_until(&mut self, at_ms: u64) {
        let forecast = &mut self.forecast;
        let elapsed = at_ms.saturating_sub(forecast.host.world.now.ms);
        forecast.host.world.now.ms += elapsed;
        forecast.tally.time = forecast.tally.time.map(|time| time.saturating_add(elapsed));
        let spent = if self.approvals > 0 { Figures::default() } else { self.calls.attribute_time(elapsed) };
        let turn_ms = if forecast.is_in_recorded_turn() { elapsed } else { 0 };
        let freed_ms = if forecast.is_freed_by_guard() { elapsed } else { 0 };
        forecast.tally.add(Figures { turn_ms, freed_ms, ..spent });
    }

    fn end_step(&mut self) {
        self.calls.abandon(&mut self.forecast);
        self.forecast.step_ended(std::mem::take(&mut self.step_has_calls));
        self.approvals = 0;
    }

    fn close_turn(&mut self) {
        self.end_step();
        self.forecast.turn_closed();
        self.replied_at = None;
    }

    fn arrived(&mut self, logged: &log::Message, next_turn: bool) {
        let message = logged.describe(next_turn);
        if message.id.is_empty() || self.messages.put(&message.id, ()).is_none() {
            self.forecast.host.world.message_arrived(logged, &message);
            self.forecast.message_recorded(message);
        }
    }

    fn delivered(&mut self, logged: &log::Message) {
        // A plugin can add a message straight to a step, and then this is the first record of it.
        self.arrived(logged, false);
        let message = logged.describe(false);
        let origin = message.origin();
        if origin == Origin::Guard && !message.text.contains(CLOSING_REQUEST_PHRASE) {
            self.forecast.tally.guard_did(Interventions { messages: 1, ..Interventions::default() });
        }
        self.forecast.tally.delivered(origin);
        if origin.is_news() {
            self.forecast.news_recorded();
        }
    }

    /// The session has been loaded from disk, so whatever it had running ended when the host exited.
    fn host_restarted(&mut self) {
        self.calls.abandon(&mut self.forecast);
        self.forecast.host.world.restart();
        self.close_turn();
        self.forecast.turn_ended(TurnEnd::Stopped);
        self.forecast.tally.evidence.host_restarted();
        self.forecast.host.send(Event::Gone {});
    }
}
