//! Finds the jobs and subagents that a restart has ended. They do not outlive the host, and no notice comes for them,
//! so an agent that had ended its turn to wait for one would wait for ever.

use crate::agent::View;
use crate::dialect::Kind;
use crate::dialect::results::{self, Started};
use crate::protocol::Past;
use crate::text::{code, one_line};

/// Names the jobs and subagents that the log shows starting and never ending, and that the host no longer has.
pub(super) fn find(past: &[Past], view: &View) -> Vec<String> {
    // The id and the name of each job or subagent that has started and not yet ended.
    let mut running: Vec<(&str, String)> = Vec::new();
    for Past { call, text, message, .. } in past {
        let kind = call.as_ref().map(|call| {
            let arguments = call.arguments.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok());
            Kind::read(&call.tool, &arguments.unwrap_or_default())
        });
        let ended = match &kind {
            None => results::noticed_job(text).or_else(|| message.as_ref()?.settled_subagent()),
            Some(Kind::JobKill { job }) => Some(job.as_str()),
            Some(kind) => kind.job().filter(|_| results::is_settled(text)),
        };
        running.retain(|(id, _)| Some(*id) != ended);
        let label = match &kind {
            Some(Kind::Command(command)) => code(&command.line, 60),
            Some(Kind::Delegation { description: Some(description), .. }) => code(description, 60),
            _ => continue,
        };
        running.extend(match results::started(text) {
            Some(Started::Subagent(id)) => Some((id, format!("subagent {} ({label})", one_line(id, 60)))),
            _ => results::new_job(text).map(|id| (id, format!("{} ({label})", one_line(id, 60)))),
        });
    }
    let unread = [view.inbox(), &view.facts.dropped(view.agent).unwrap_or_default()].concat();
    let has_notice = |id| unread.iter().any(|it| results::noticed_job(&it.text).or(it.settled_subagent()) == Some(id));
    let is_alive = |id| view.jobs().iter().any(|job| job.id == id) || view.facts.child(id).is_some();
    running.into_iter().filter(|(id, _)| !is_alive(*id) && !has_notice(*id)).map(|(_, name)| name).collect()
}
