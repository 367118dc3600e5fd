//! The words of `/wait-guard`, and the strip that shows the same status.

use super::agents::{Agents, Moment};
use super::status;
use super::status_texts as texts;
use crate::config::{Mode, Problem};
use crate::decision::Response;
use crate::protocol::Action;
use crate::text::one_line;

pub(super) fn answer(agents: &mut Agents, problems: &[Problem], id: &str, input: &str, at: Moment, out: &mut Response) {
    agents.meet_if_new(id, at);
    let (ok, answer) = match (input.to_lowercase().as_str(), Mode::named(input)) {
        ("" | "status", _) => {
            if let Some(Action::Strip { status, .. }) = strip(agents, problems, id, at, out) {
                out.actions.push(Action::Reply { ok: true, text: status });
            }
            return;
        }
        ("help", _) => (true, texts::HELP),
        (_, None) => (false, texts::UNKNOWN),
        (_, Some(mode)) => {
            for member in [id.to_owned()].into_iter().chain(agents.live_descendants(id)) {
                agents.dispatch(&member, at, out, |agent| agent.set_mode(mode));
            }
            (true, texts::mode_set(mode))
        }
    };
    out.actions
        .push(Action::Reply { ok, text: answer.say(agents.shared.config.locale, &[("word", &one_line(input, 40))]) });
}

/// This changes nothing, so a session goes the same way whether or not someone watches it.
pub(super) fn strip(
    agents: &mut Agents,
    problems: &[Problem],
    id: &str,
    at: Moment,
    out: &mut Response,
) -> Option<Action> {
    let members = agents.live_descendants(id);
    let subagents = members.iter().filter_map(|member| agents.inspect(member, at, out, status::subagent_lines));
    let subagents = subagents.flatten().collect();
    agents.inspect(id, at, out, |view, agent| status::strip(view, agent, problems, subagents))
}
