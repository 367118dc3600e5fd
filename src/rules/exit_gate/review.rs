//! Finds what a held turn still waits for, and until when.

use super::dying_jobs::Next;
use super::listing::Listing;
use super::{ExitGate, nudges, texts, with_whole_answer};
use crate::agent::{Backing, Doing, Unsettled, View};
use crate::decision::Measure;
use crate::protocol::{Ability, Action, Job, Listed};
use crate::rules::contract::{CloseCause, Proposal};
use crate::text::name_list;

/// How soon a stuck child that was ended is looked at again, in case that did not take.
const ENDING_MS: u64 = 1000;

impl ExitGate {
    pub(super) fn note_listing(&mut self, rows: Option<&[Listed]>, view: &View, out: &mut Vec<Proposal>) {
        let was_empty = self.listed().is_empty();
        if let Some(listing) = self.hold.as_mut().and_then(|hold| hold.listing.as_mut()) {
            listing.update(rows.map(<[Listed]>::to_vec), view);
        }
        if was_empty && !self.listed().is_empty() {
            out.push(self.record_hold(view));
        }
        self.review(view, out);
    }

    /// Releases the hold if its cause has gone or its time is up, and otherwise renews its timer.
    pub(super) fn review(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let Some(hold) = &mut self.hold else { return };
        let config = view.config;
        if let Some(listing) = &mut hold.listing {
            listing.drop_ended(view.tree);
        }
        let look_again_at = match view.first_descendant(&self.turn.ended_children) {
            None if !hold.listing.as_ref().is_some_and(Listing::holds) => return self.review_jobs(view, out),
            Some((child, Unsettled::Stuck(at))) if at <= view.now => {
                self.turn.ended_children.push(child.to_owned());
                out.extend(end_stuck_child(child, view));
                return out.push(keep_holding(Some(view.now.saturating_add(ENDING_MS)), view));
            }
            Some((_, Unsettled::Until(at) | Unsettled::Stuck(at))) => Some(at),
            _ => None,
        };
        let gap_ms = match hold.cause {
            CloseCause::Free => nudges::gap_ms(self.turn.fruitless_nudges, config),
            CloseCause::Advised | CloseCause::Forced => nudges::longest_gap_ms(config),
        };
        let since = hold.since;
        let mut nudge_at = config.nudge.then(|| since.saturating_add(gap_ms).max(hold.no_nudge_before));
        if nudge_at.is_some_and(|at| view.now >= at) {
            // Nothing is known of the calls of a subagent that only a listing shows.
            let knows_all = hold.listing.as_ref().is_none_or(|listing| !listing.holds());
            match nudges::first_stuck(view).filter(|_| config.nudge_backoff && knows_all) {
                Some((at, ..)) if at > view.now => {
                    hold.no_nudge_before = at.min(view.now.saturating_add(config.first_wait_ms));
                    nudge_at = Some(hold.no_nudge_before);
                }
                stuck => return self.nudge(since, stuck.map(|(_, id, doing)| (id, doing)), view, out),
            }
        }
        let must_list = hold.listing.as_mut().is_some_and(|listing| listing.begin_if_due(view.now));
        let next_listing = hold.listing.as_ref().and_then(Listing::due_at);
        out.push(keep_holding([nudge_at, look_again_at, next_listing].into_iter().flatten().min(), view));
        out.extend(must_list.then(|| Proposal::Act(Action::List { agent: view.agent.to_owned() })));
    }

    fn nudge(&mut self, since: u64, stuck: Option<(&str, &Doing)>, view: &View, out: &mut Vec<Proposal>) {
        self.turn.fruitless_nudges = self.turn.fruitless_nudges.saturating_add(1);
        let running = view.descendant_names(self.listed(), None);
        let in_call = stuck.and_then(|(id, doing)| {
            Some(texts::stuck_in_call(&view.name_of(id), doing.call.as_ref()?, view.since(doing.since)))
        });
        let nudge = texts::nudge(view.config, &running, view.since(since), &in_call.unwrap_or_default());
        let record = Proposal::Record(Measure::Hint, texts::SILENCE, name_list(&running));
        out.extend([record, self.release(with_whole_answer(Some(nudge), view), view), Proposal::StartAfresh]);
    }

    /// No descendant is left, so the agent is about to finish.
    fn review_jobs(&mut self, view: &View, out: &mut Vec<Proposal>) {
        let Some(hold) = &mut self.hold else { return };
        if !view.inbox().is_empty() {
            let takes_a_step = view.inbox().iter().all(|message| !message.next_turn);
            return out.push(self.release(takes_a_step.then(|| with_whole_answer(None, view)).flatten(), view));
        }
        let is_new = hold.for_jobs_since.is_none();
        let since = *hold.for_jobs_since.get_or_insert(view.now);
        let (doomed, cause) = (view.doomed_jobs(), hold.cause);
        let next = match (doomed.first(), goal_job(view)) {
            _ if self.turn.has_given_up => Next::LetGo,
            (Some(job), _) => {
                let next = self.turn.dying_jobs.next(&doomed, since, cause == CloseCause::Forced, view);
                if is_new && matches!(next, Next::HoldUntil(_)) {
                    out.push(Proposal::Record(Measure::Hold, texts::JOB_WOULD_DIE, job.id.clone()));
                }
                next
            }
            (None, Some(job)) => {
                // A job may settle without a notice, and leave the turn held for another.
                let is_another = hold.goal_job.replace(job.id.clone()).as_ref() != Some(&job.id);
                out.extend(is_another.then(|| Proposal::RecordHold(texts::GOAL_WAITS, job.id.clone())));
                if view.counts_on(Backing::CheckIns) && view.can_check_in() {
                    return out.push(keep_holding(None, view));
                }
                // Nothing else would end the hold of a job that hangs.
                Some(since.saturating_add(view.longest_wait_ms()))
                    .filter(|at| view.now < *at)
                    .map_or(Next::LetGo, Next::HoldUntil)
            }
            (None, None) => {
                let until =
                    self.idle_rounds.hold_ms(view).map(|ms| since.saturating_add(ms)).filter(|at| view.now < *at);
                out.extend(
                    (is_new && until.is_some())
                        .then(|| Proposal::Record(Measure::Hold, texts::IDLE_ROUNDS, String::new())),
                );
                until.map_or(Next::LetGo, Next::HoldUntil)
            }
        };
        match next {
            Next::HoldUntil(at) => out.push(keep_holding(Some(at), view)),
            Next::Remind => {
                if cause != CloseCause::Forced {
                    self.late_steps.expect_call();
                }
                out.push(Proposal::Record(Measure::Hint, texts::JOB_WOULD_DIE, doomed[0].id.clone()));
                out.push(self.release(Some(texts::jobs_would_die(&doomed, view.means())), view));
            }
            Next::LetGo => out.push(self.release(None, view)),
        }
    }
}

/// The job for which the next round of a goal could only wait.
pub(super) fn goal_job<'a>(view: &'a View) -> Option<&'a Job> {
    view.awaited_jobs().filter(|job| view.has_goal() && view.is_waiting_for(job)).last()
}

/// Its unread messages go back to its parent, since ending it drops them.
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

fn keep_holding(until: Option<u64>, view: &View) -> Proposal {
    Proposal::Act(Action::Hold { agent: view.agent.to_owned(), timer_ms: until.map(|at| at.saturating_sub(view.now)) })
}
