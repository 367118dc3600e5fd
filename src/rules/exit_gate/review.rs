//! Finds what a held turn still waits for, and until when.

use super::dying_jobs::JobHold;
use super::{ExitGate, nudges, release, texts, with_whole_answer};
use crate::agent::{SubagentActivity, Unsettled, View};
use crate::decision::Measure;
use crate::protocol::{Ability, Action, Listed};
use crate::rules::contract::{CloseCause, Proposal};
use crate::rules::held_turn::awaited_job_names;
use crate::text::name_list;

/// How soon the gate looks again after it has told the host to end a stuck subagent, in case the host did not.
const AFTER_ENDING_MS: u64 = 1000;

impl ExitGate {
    /// The host has answered `List`.
    pub(super) fn note_listing(&mut self, rows: Option<&[Listed]>, view: &View, out: &mut Vec<Proposal>) {
        let Some(hold) = &mut self.hold else { return };
        let was_empty = hold.listing.rows().is_empty();
        hold.listing.update(rows, view);
        if was_empty && !self.listed().is_empty() {
            out.push(self.record_hold(view));
        }
        self.review(view, out);
    }

    /// Ends the hold if its cause has gone or its time is up, and otherwise renews its timer.
    pub(super) fn review(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let Some(hold) = &mut self.hold else { return };
        let config = view.config;
        hold.listing.drop_ended(view.tree);
        let look_again_at = match view.first_descendant(&self.turn.ended_children) {
            None if !hold.listing.holds() => return self.review_jobs(view, out),
            Some((child, Unsettled::Stuck(at))) if at <= view.now => {
                self.turn.ended_children.push(child.to_owned());
                out.extend(end_stuck_child(child, view));
                return out.push(Proposal::Hold(Some(view.now.saturating_add(AFTER_ENDING_MS))));
            }
            Some((_, Unsettled::Until(at) | Unsettled::Stuck(at))) => Some(at),
            _ => None,
        };
        let gap_ms = nudges::gap_ms(hold.turn.cause, self.turn.fruitless_nudges, config);
        let since = hold.turn.since;
        let mut nudge_at = config.nudge.then(|| since.saturating_add(gap_ms).max(hold.no_nudge_before));
        if nudge_at.is_some_and(|at| view.now >= at) {
            // Nothing is known of the calls of a subagent that only a listing shows.
            let can_tell_progress = config.nudge_backoff && !hold.listing.holds();
            match nudges::first_stuck(view).filter(|_| can_tell_progress) {
                Some((at, ..)) if at > view.now => {
                    hold.no_nudge_before = at.min(view.now.saturating_add(config.first_wait_ms));
                    nudge_at = Some(hold.no_nudge_before);
                }
                stuck => return self.nudge(since, stuck.map(|(_, id, doing)| (id, doing)), view, out),
            }
        }
        if hold.listing.begin_if_due(view.now) {
            out.push(Proposal::Act(Action::List { agent: view.agent.to_owned() }));
        }
        out.push(Proposal::Hold([nudge_at, look_again_at, hold.listing.due_at()].into_iter().flatten().min()));
    }

    /// Lets the turn go on with a message that asks the agent to check on its subagents.
    fn nudge(&mut self, since: u64, stuck: Option<(&str, &SubagentActivity)>, view: &View, out: &mut Vec<Proposal>) {
        self.turn.fruitless_nudges = self.turn.fruitless_nudges.saturating_add(1);
        let running = view.descendant_names(self.listed(), None);
        let in_call = stuck.and_then(|(id, doing)| {
            Some(texts::stuck_in_call(&view.name_of(id), doing.call.as_ref()?, view.since(doing.since)))
        });
        let nudge = texts::nudge(view.config, &running, view.since(since), &in_call.unwrap_or_default());
        out.push(Proposal::Record(Measure::Hint, texts::SILENCE, name_list(&running)));
        out.extend(with_whole_answer(Some(nudge), view).map(|message| Proposal::Remind { message, jobs: Vec::new() }));
        out.push(Proposal::StartAfresh);
    }

    /// No subagent is left, so the agent is about to finish. Reminds it of jobs that would die, or holds the turn
    /// for them.
    fn review_jobs(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let Some(hold) = &mut self.hold else { return };
        if hold.turn.pending(view).next().is_some() {
            let has_queued_turn = view.inbox().iter().any(|message| message.next_turn);
            return out.push(release(if has_queued_turn { None } else { with_whole_answer(None, view) }, view));
        }
        let dying = view.jobs_lost_at_turn_end();
        if dying.iter().any(|job| !self.turn.reminded_of.contains(&job.id)) {
            let jobs: Vec<_> = dying.iter().map(|job| job.id.clone()).collect();
            self.turn.reminded_of.clone_from(&jobs);
            let message = texts::jobs_would_die(&awaited_job_names(view), &view.wait_limits().wait_call(&jobs[0]));
            out.push(Proposal::Record(Measure::Hint, texts::JOB_WOULD_DIE, jobs[0].clone()));
            return out.push(Proposal::Remind { message, jobs });
        }
        if let Some(job) = dying.first().filter(|_| hold.turn.cause == CloseCause::Forced) {
            let job_hold = self.turn.job_hold.get_or_insert_with(|| {
                out.push(Proposal::Record(Measure::Hold, texts::JOB_WOULD_DIE, job.id.clone()));
                JobHold::new(view.now)
            });
            if let Some(until) = job_hold.until(&dying, view) {
                return out.push(Proposal::Hold(Some(until)));
            }
        }
        self.hold = None;
        out.push(Proposal::StopHolding);
    }
}

/// Ends a subagent that is idle with unread messages, and so would never settle. Ending it drops those messages, so
/// they are quoted to its parent.
fn end_stuck_child(child: &str, view: &View) -> Vec<Proposal> {
    let parent = view.tree.parent(child);
    let Some(parent) = parent.filter(|_| view.can(Ability::EndChild) && view.can(Ability::Inject)) else {
        return Vec::new();
    };
    let (name, unread) = (view.name_of(child), view.facts.unread(child).unwrap_or_default());
    vec![
        Proposal::Act(Action::Inject { agent: parent, message: texts::child_stuck(&name, &unread) }),
        Proposal::Act(Action::EndChild { agent: child.to_owned() }),
        Proposal::Record(Measure::Hint, texts::CHILD_STUCK, name),
    ]
}
