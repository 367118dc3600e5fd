//! The words of `/wait-guard`.

use super::status::Background;
use super::{Guard, Moment, status_texts as texts};
use crate::config::Mode;
use crate::decision::Outcome;
use crate::protocol::Action;
use crate::text::one_line;

impl Guard {
    pub(super) fn command(&mut self, id: &str, input: &str, at: Moment, out: &mut Outcome) {
        self.meet_if_new(id, at);
        let (ok, answer) = match (input.to_lowercase().as_str(), mode_named(input)) {
            ("" | "status", _) => return self.reply_with_status(id, at, out),
            ("help", _) => (true, texts::HELP),
            (_, None) => (false, texts::UNKNOWN),
            (_, Some(mode)) => {
                for member in [id.to_owned()].into_iter().chain(self.live_descendants(id)) {
                    self.dispatch(&member, at, out, |agent| agent.set_mode(mode));
                }
                (true, texts::mode_set(mode))
            }
        };
        out.actions.push(Action::Reply { ok, text: answer.say(self.config.locale, &[("word", &one_line(input, 40))]) });
    }

    fn reply_with_status(&mut self, id: &str, at: Moment, out: &mut Outcome) {
        let mut subagents = Vec::new();
        for member in self.live_descendants(id) {
            self.dispatch(&member, at, out, |agent| subagents.extend(agent.status_as_subagent()));
        }
        let problems = self.problems.clone();
        self.dispatch(id, at, out, |agent| agent.reply_with_status(Background { problems: &problems, subagents }));
    }

    pub(super) fn live_descendants(&self, id: &str) -> Vec<String> {
        let mut ids: Vec<_> = self.agents.keys().filter(|other| self.descends_from(other, id)).cloned().collect();
        ids.sort();
        ids
    }

    fn descends_from(&self, id: &str, ancestor: &str) -> bool {
        let parent = |id: &&str| self.agents.get(*id)?.state.parent.as_deref();
        let mut line = std::iter::successors(parent(&id), parent).take(self.agents.len());
        line.any(|other| other == ancestor) || self.tree.ancestors(id).iter().any(|other| other == ancestor)
    }
}

pub(super) fn mode_named(word: &str) -> Option<Mode> {
    serde_json::from_value(word.trim().to_lowercase().into()).ok()
}
