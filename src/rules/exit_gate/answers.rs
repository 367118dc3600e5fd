//! Reads what an agent said as it ended its turn.
//!
//! Words are weak evidence, so they only ever cut a wait short where they are plain, or pass on more.

/// Any of these may mean that it expects to be resumed.
const EXPECTING: [&str; 14] = [
    "running", "started", "noti", "finish", "complet", "pending", "progress", "once ", "when ", "until ", "运行",
    "通知", "完成", "启动",
];
const WAITING: [&str; 2] = ["wait", "等"];
const DISMISSING: [&str; 10] = [
    "be killed",
    "kill it",
    "not needed",
    "not need",
    "n't need",
    "no longer need",
    "server",
    "可以终止",
    "可以杀",
    "不需要",
];
/// A shorter answer is a remark, unless a reminder was all that came after it.
const SHORTEST_REPORT: usize = 40;

fn has_any(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// Whether the reply to a reminder plainly gives the jobs up: it says so, or gives the `earlier` answer again.
pub(super) fn gives_up_jobs(reply: &str, earlier: &str) -> bool {
    let repeats = !earlier.is_empty() && reply.contains(earlier) && !has_any(reply, &EXPECTING);
    !has_any(reply, &WAITING) && (repeats || has_any(reply, &DISMISSING))
}

/// Whether the `last` message has taken the place of an `earlier` one that said more.
pub(super) fn is_displaced(earlier: &str, last: &str, was_reminded: bool) -> bool {
    let (before, after) = (earlier.chars().count(), last.chars().count());
    let is_report = before >= SHORTEST_REPORT * 4 || !has_any(earlier, &WAITING);
    is_report && if was_reminded { after < before } else { before >= SHORTEST_REPORT && after * 2 < before }
}

#[test]
fn only_plain_words_give_a_job_up() {
    for (reply, gives_up) in [
        ("It can be killed.", true),
        ("Three findings: a, b, c.", true),
        ("这个任务不需要了。", true),
        ("I don't need to poll; waiting for the build.", false),
        ("Three findings: a, b, c. More when the build ends.", false),
        ("Okay.", false),
        ("", false),
    ] {
        assert_eq!(gives_up_jobs(reply, "Three findings: a, b, c."), gives_up, "{reply}");
    }
}
