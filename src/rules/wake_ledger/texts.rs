//! What this rule says: to the person in both languages, and to the model.

use crate::decision::{Alert, Measure, Reason, reason};
use crate::protocol::Notice;
use crate::sentence::{Sentence, sentence};
use crate::text::TAG;

pub(super) const TITLE: Sentence =
    sentence("wake ledger, which resumes an agent when its job ends", "唤醒账本，用于在任务结束时让代理继续");
pub(super) const PARKED: Sentence = sentence(
    "A job has finished, and the agent will hear of it with your next message.\nFinished: {notice}\nThe agent may not go on by itself again until you write (maxConsecutiveWakes: {cap}).",
    "有任务已结束，代理会在你发出下一条消息时得知。\n已结束：{notice}\n在你发消息之前，代理不能再自行继续（maxConsecutiveWakes: {cap}）。",
);
pub(super) const HOST_CAP_LIFTED: Sentence = sentence(
    "[wait-guard] woke an agent past the maxConsecutiveWakes of tool-jobs; to keep a cap, set it on the wait-guard row, or set wakeLedger: false",
    "[wait-guard] 已越过 tool-jobs 的 maxConsecutiveWakes 唤醒代理；如需保留上限，请在 wait-guard 配置中设置该项，或设置 wakeLedger: false",
);
pub(super) const WAKES: Sentence = sentence(
    "Times the agent went on by itself since you last wrote: {used} of {cap} allowed",
    "自你上一条消息以来，代理自行继续的次数：{used}（最多 {cap} 次）",
);
pub(super) const WAKES_UNDER_HOSTS_CAP: Sentence = sentence(
    "Times the agent went on by itself since you last wrote: {used} of the {cap} that the host allows",
    "自你上一条消息以来，代理自行继续的次数：{used}（宿主最多允许 {cap} 次）",
);
pub(super) const LOST_JOBS: Sentence = sentence(
    "Lost when this session was closed: {jobs}. Send a message to have the agent go on.",
    "会话关闭时丢失了这些任务：{jobs}。发送消息即可让代理继续。",
);
pub(super) const UNCAPPED_WAKES: Sentence = sentence(
    "Times the agent went on by itself since you last wrote: {used} (no limit)",
    "自你上一条消息以来，代理自行继续的次数：{used}（不设上限）",
);
pub(super) const UNHEARD_JOBS: Sentence = sentence(
    "Finished jobs that the agent will hear of with your next message: {count}",
    "已结束、要等你下一条消息才会告知代理的任务数：{count}",
);
pub(super) const INACTIVE_NO_JOBS: Sentence = sentence("this host has no background jobs", "此宿主不支持后台任务");
pub(super) const INACTIVE_QUIET: Sentence = sentence(
    "the host has completionDelivery: quiet, or does not tell",
    "宿主设置了 completionDelivery: quiet，或无法得知该设置",
);

pub(crate) const NOTICE_STRANDED: Reason = reason(
    "notice-stranded",
    "a job had finished, and the host had left the agent idle",
    "任务已结束，但宿主没有让代理继续",
);
pub(crate) const CAP_SPENT: Reason =
    reason("cap-spent", "the agent has gone on by itself as often as it may", "代理自行继续的次数已达上限")
        .alerts_on(Measure::Park, Alert::WakeParked);
pub(super) const LOST_IN_RESTART: Reason =
    reason("lost-in-restart", "its jobs were lost when the session was closed", "会话关闭时任务已丢失");

pub(super) fn jobs_were_lost(names: &str) -> Notice {
    Notice::new(format!(
        "{TAG} These jobs were still running when this session was closed, and are gone: {names}. \
         No notice or output will come from them. Check how far they got before you start any of them again."
    ))
}

#[test]
fn the_texts_are_current() {
    crate::generated::assert_texts(file!(), &[("After a restart", jobs_were_lost("bash-1 (`npm test`)").text)]);
}
