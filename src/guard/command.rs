//! Answers the command `/wait-guard`.

use super::agents::{Agents, Exchange};
use super::status::{self, readers_locale};
use super::status_texts as texts;
use crate::config::Mode;
use crate::protocol::Action;
use crate::text::one_line;

pub(super) fn answer(agents: &mut Agents, id: &str, input: &str, cx: &mut Exchange) {
    let (ok, answer) = match (input.to_lowercase().as_str(), Mode::named(input)) {
        ("" | "status", _) => {
            let text = status::gather(agents, id, cx, |_, report| report.text);
            return cx.out.actions.extend(text.map(|text| Action::Reply { ok: true, text }));
        }
        ("help", _) => (true, texts::HELP),
        (_, None) => (false, texts::UNKNOWN),
        (_, Some(mode)) => {
            for member in [id.to_owned()].into_iter().chain(agents.live_descendants(id)) {
                agents.dispatch(&member, cx, |agent| agent.choose_mode(mode));
            }
            (true, texts::mode_set(mode))
        }
    };
    let text = answer.say(readers_locale(agents, id, cx), &[("word", &one_line(input, 40))]);
    cx.out.actions.push(Action::Reply { ok, text });
}
