//! What this rule says to the person, in both languages. It says nothing to the model.

use crate::decision::{Alert, Measure, Reason, reason};
use crate::sentence::{Sentence, sentence};

pub(super) const TITLE: Sentence =
    sentence("goal pacing, which puts off a round that has nothing to do", "目标节奏控制，用于推迟无事可做的轮次");
pub(super) const NEXT_ROUND: Sentence = sentence(
    "the goal's next round, since the last ones brought nothing new",
    "目标的下一轮，因为最近几轮都没有新进展",
);
pub(super) const NEXT_ROUND_IN: Sentence = sentence(
    "The goal's last rounds brought nothing new, so the next one starts in {seconds} s",
    "目标最近几轮都没有新进展，下一轮将在 {seconds} 秒后开始",
);
pub(super) const PAUSED: Sentence = sentence(
    "The guard paused the goal, as five rounds in a row brought nothing new. Give the agent what it needs, and type /goal resume.",
    "守卫已暂停目标，因为连续五轮都没有新进展。请提供代理所需的信息，再输入 /goal resume 继续。",
);
/// Up to its colon, this must equal the note that escalation shows. That is how the note is recognised after a restart.
pub(super) const PAUSED_FOR_LOOP: Sentence = sentence(
    "Goal paused by the wait guard: two rounds in a row only repeated a refused call. Tell the agent what to try instead, and type /goal resume.",
    "等待守卫已暂停目标：连续两轮都只是重复已被拒绝的调用。请告诉代理改试什么，再输入 /goal resume 继续。",
);

pub(crate) const IDLE_ROUNDS: Reason =
    reason("idle-rounds", "the goal's rounds had brought nothing new", "目标的最近几轮都没有新进展")
        .alerts_on(Measure::Pause, Alert::GoalPaused);
pub(super) const GOAL_WAITS: Reason =
    reason("goal-waits", "the goal's next round had only a job to wait for", "目标的下一轮只能等待任务");
