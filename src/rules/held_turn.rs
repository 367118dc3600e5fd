//! What the rules that keep a turn open have in common: which messages end the hold, and what the person is told.

use serde::{Deserialize, Serialize};

use super::contract::{CloseCause, Proposal};
use crate::agent::View;
use crate::protocol::{Action, Message, Origin, SessionKind};
use crate::sentence::{Sentence, sentence};
use crate::text::{name_list, one_line, seconds};

/// Once a turn has been held for this long, the person is told what it is waiting for.
const UNEXPLAINED_MS: u64 = 5000;

const HELD: Sentence =
    sentence("Turn held open for {seconds} s, waiting for: {names}", "本轮已保持开启 {seconds} 秒，正在等待：{names}");
const WAITING_FOR: Sentence = sentence(
    "You can write at any time. Waiting for {names}.\nThe agent goes on by itself when there is news.",
    "你可以随时发消息。正在等待 {names}。\n有进展时代理会自行继续。",
);

/// A turn that would have closed: its number, when it tried to close, and why.
#[derive(Clone, Copy, Debug)]
pub(super) struct HeldTurn {
    pub turn: u64,
    pub since: u64,
    pub cause: CloseCause,
}

impl HeldTurn {
    /// The pending messages that are a reason for the turn to go on. When the guard is stopping a turn, a plugin's
    /// message for the next step is none, because the only request that it would reach is that for a closing answer.
    pub(super) fn pending<'a>(self, view: &'a View) -> impl Iterator<Item = &'a Message> {
        let can_wait = |message: &Message| message.origin() == Origin::Plugin && !message.next_turn;
        view.inbox().iter().filter(move |message| self.cause != CloseCause::Forced || !can_wait(message))
    }

    pub(super) fn status_line(&self, awaited: &str, view: &View) -> String {
        view.say(HELD, &[("seconds", &seconds(view.since(self.since))), ("names", awaited)])
    }
}

/// The note that tells the person why a turn stays open. It is shown once in a turn.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Explanation {
    shown_in_turn: Option<u64>,
}

impl Explanation {
    pub(super) fn due_at(&self, held: &HeldTurn) -> Option<u64> {
        // A turn that the guard stops comes with an explanation of its own.
        let is_needed = self.shown_in_turn != Some(held.turn) && held.cause != CloseCause::Forced;
        is_needed.then(|| held.since.saturating_add(UNEXPLAINED_MS))
    }

    pub(super) fn show(&mut self, held: &HeldTurn, awaited: &str, view: &View) -> Option<Proposal> {
        self.shown_in_turn = Some(held.turn);
        let text = view.say(WAITING_FOR, &[("names", awaited)]);
        view.is(SessionKind::Interactive).then(|| Proposal::Act(Action::Show { agent: view.agent.to_owned(), text }))
    }
}

/// The ids and commands of the jobs that the agent can expect to end.
pub(super) fn awaited_job_names(view: &View) -> String {
    let names: Vec<_> = view.awaited_jobs().map(|job| format!("{} ({})", job.id, one_line(&job.label, 60))).collect();
    name_list(&names)
}

/// Whether this message lets a held turn go on, as the setting `releaseOn` says.
pub(super) fn ends_hold(message: &Message, view: &View) -> bool {
    let origin = message.origin();
    // The guard's own message about a subagent comes just before the host's notice of that subagent's end. The model
    // should get both in one request, so only the notice ends the hold.
    if origin == Origin::Guard {
        return message.next_turn;
    }
    view.config.release_on.iter().any(|word| match word.as_str() {
        "*" => true,
        "plugin" => origin == Origin::Job || !origin.is_news(),
        word if origin == Origin::Plugin => word == message.source,
        word => Origin::of(word) == origin,
    })
}
