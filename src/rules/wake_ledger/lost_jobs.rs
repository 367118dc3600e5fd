//! Jobs do not outlive the host. An agent that ended its turn for one would wait for ever after a restart.

use crate::agent::View;
use crate::dialect::{Kind, results};
use crate::protocol::Past;
use crate::text::{code, one_line};

/// Names the jobs that the log shows starting and never ending, and that the host no longer has.
pub(super) fn find(past: &[Past], view: &View) -> Vec<String> {
    let mut open: Vec<(&str, String)> = Vec::new();
    for Past { call, text } in past {
        let kind = call.as_ref().map(|call| {
            let arguments = call.arguments.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok());
            Kind::read(&call.tool, &arguments.unwrap_or_default())
        });
        let ended = match &kind {
            None => results::noticed_job(text),
            Some(Kind::JobKill { job }) => Some(job.as_str()),
            Some(kind) => kind.job().filter(|_| results::is_settled(text)),
        };
        open.retain(|(id, _)| Some(*id) != ended);
        let label = match &kind {
            Some(Kind::Command(command)) => &command.line,
            Some(Kind::Delegation { description: Some(description), .. }) => description,
            _ => continue,
        };
        open.extend(results::new_job(text).map(|id| (id, code(label, 60))));
    }
    let waiting = [view.inbox(), &view.facts.dropped(view.agent).unwrap_or_default()].concat();
    let has_notice = |id: &str| waiting.iter().any(|message| results::noticed_job(&message.text) == Some(id));
    open.retain(|(id, _)| view.jobs().iter().all(|job| job.id != *id) && !has_notice(id));
    open.iter().map(|(id, label)| format!("{} ({label})", one_line(id, 60))).collect()
}
