//! What this rule says to the person, in both languages. It says nothing to the model.

use crate::decision::{Reason, reason};
use crate::sentence::{Sentence, sentence};

pub(super) const TITLE: Sentence = sentence("wake ledger", "唤醒账本");
pub(super) const PARKED: Sentence = sentence(
    "Notice parked until your next message: the wake cap (maxConsecutiveWakes: {cap}) is spent.\nFinished: {notice}",
    "通知已暂存，将随你的下一条消息送达：唤醒上限（maxConsecutiveWakes: {cap}）已用完。\n已结束：{notice}",
);
pub(super) const HOST_CAP_LIFTED: Sentence = sentence(
    "[wait-guard] woke an agent past the maxConsecutiveWakes of tool-jobs; to keep a cap, set it on the wait-guard row, or set wakeLedger: false",
    "[wait-guard] 已越过 tool-jobs 的 maxConsecutiveWakes 唤醒代理；如需保留上限，请在 wait-guard 配置中设置该项，或设置 wakeLedger: false",
);
pub(super) const WAKES: Sentence =
    sentence("Wakes used: {used} of {cap}. Notices parked: {parked}", "已用唤醒：{used}/{cap}。暂存的通知：{parked}");
pub(super) const UNCAPPED_WAKES: Sentence = sentence(
    "Wakes used: {used}, no cap. Notices parked: {parked}",
    "已用唤醒：{used}，不设上限。暂存的通知：{parked}",
);
pub(super) const INACTIVE_NO_JOBS: Sentence = sentence("this host has no job service", "此宿主没有任务服务");
pub(super) const INACTIVE_QUIET: Sentence =
    sentence("delivery is quiet, or cannot be read", "投递方式为 quiet，或无法读取");

pub(crate) const NOTICE_STRANDED: Reason =
    reason("notice-stranded", "a job's notice had woken no one", "任务的通知没有唤醒任何代理");
pub(crate) const CAP_SPENT: Reason = reason("cap-spent", "the wake cap is spent", "唤醒上限已用完");
