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
/// Below the first, an answer is a remark. From the second, it is a report whatever its words.
const REPORT_CHARS: [usize; 2] = [20, 160];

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
pub(super) fn is_displaced(earlier: &str, last: &str) -> bool {
    let (before, after) = (earlier.chars().count(), last.chars().count());
    let is_interim = before < REPORT_CHARS[1] && (has_any(earlier, &WAITING) || has_any(earlier, &EXPECTING));
    let is_only_a_dismissal = after < REPORT_CHARS[1] && has_any(last, &DISMISSING) && !has_any(earlier, &WAITING);
    !last.contains(earlier) && (is_only_a_dismissal || !is_interim && before >= REPORT_CHARS[0] && after * 2 < before)
}

#[test]
fn a_report_is_displaced_by_a_remark_but_a_remark_by_nothing() {
    let report = "Three findings: a stale lock, a leaked handle and a typo.";
    for (earlier, last, expected) in [
        (report, "Noted.", true),
        ("Two findings.", "The job is not needed, so it can be killed.", true),
        (report, "There are three findings, and the build passed too.", false),
        ("I have started the audit, and will report once it ends.", "No findings.", false),
        ("Waiting for the build.", "It can be killed.", false),
    ] {
        assert_eq!(is_displaced(earlier, last), expected, "{earlier} {last}");
    }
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
