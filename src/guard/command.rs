//! Answers the command `/wait-guard`.

use super::agents::{Agents, Moment};
use super::status::{self, readers_locale};
use super::status_texts as texts;
use crate::config::{Layers, Mode};
use crate::decision::Response;
use crate::protocol::Action;
use crate::text::one_line;

pub(super) fn answer(agents: &mut Agents, layers: &Layers, id: &str, input: &str, at: Moment, out: &mut Response) {
    agents.meet_if_new(id, at);
    let (ok, answer) = match (input.to_lowercase().as_str(), Mode::named(input)) {
        ("" | "status", _) => {
            let text = status::gather(agents, layers, id, at, out, |_, report| report.text);
            return out.actions.extend(text.map(|text| Action::Reply { ok: true, text }));
        }
        ("help", _) => (true, texts::HELP),
        (_, None) => (false, texts::UNKNOWN),
        (_, Some(mode)) => {
            for member in [id.to_owned()].into_iter().chain(agents.live_descendants(id)) {
                agents.dispatch(&member, at, out, |dispatch| {
                    dispatch.agent.has_own_mode = true;
                    dispatch.set_mode(mode);
                });
            }
            (true, texts::mode_set(mode))
        }
    };
    let text = answer.say(readers_locale(agents, id, at), &[("word", &one_line(input, 40))]);
    out.actions.push(Action::Reply { ok, text });
}
