//! The words of `/wait-guard`.

use super::agents::{Agents, Moment};
use super::status::Background;
use super::status_texts as texts;
use crate::config::{Mode, Problem};
use crate::decision::Response;
use crate::protocol::Action;
use crate::text::one_line;

pub(super) fn answer(agents: &mut Agents, problems: &[Problem], id: &str, input: &str, at: Moment, out: &mut Response) {
    agents.meet_if_new(id, at);
    let (ok, answer) = match (input.to_lowercase().as_str(), Mode::named(input)) {
        ("" | "status", _) => return reply_with_status(agents, problems, id, at, out),
        ("help", _) => (true, texts::HELP),
        (_, None) => (false, texts::UNKNOWN),
        (_, Some(mode)) => {
            for member in [id.to_owned()].into_iter().chain(agents.live_descendants(id)) {
                agents.dispatch(&member, at, out, |agent| agent.set_mode(mode));
            }
            (true, texts::mode_set(mode))
        }
    };
    out.actions.push(Action::Reply { ok, text: answer.say(agents.config.locale, &[("word", &one_line(input, 40))]) });
}

fn reply_with_status(agents: &mut Agents, problems: &[Problem], id: &str, at: Moment, out: &mut Response) {
    let mut subagents = Vec::new();
    for member in agents.live_descendants(id) {
        agents.dispatch(&member, at, out, |agent| subagents.extend(agent.status_as_subagent()));
    }
    agents.dispatch(id, at, out, |agent| agent.reply_with_status(Background { problems, subagents }));
}
