//! Reads what an agent said as it ended its turn.
//!
//! Words are weak evidence, so they only ever cut a wait short where they are plain, or pass on more.
//! Every list is of phrases separated by `|`.

const WAITING: &str = "wait|stand by|standing by|hold on|holding|等";
/// The agent says that there is more to come.
const PROMISING: &str = "i will|'ll |’ll |will report|will follow|notif|notice|pending|in progress|underway|under way|\
    still going|通知|稍后|完成后|结束后";
/// These may say so too, but are as common in a report.
const LOOKING_AHEAD: &str = "will |once |when |until |as soon|later|shortly| yet";
const RUNNING: &str = "running|started|launched|kicked off|background|运行|启动|后台";
const ENDING: &str = "finish|complet|progress|完成";
const DISMISSING: &str = "be killed|kill it|not needed|n't needed|not need the|n't need the|not need it|n't need it|\
    not need that|n't need that|no longer need|a server|a dev server|server is up|server is running|\
    server is still running|server is listening|可以终止|可以杀|不需要了|不再需要|不需要它|不需要这|不需要该";
/// Below the first, an answer is a remark. From the second, it is a report whatever its words.
const REPORT_CHARS: [usize; 2] = [20, 160];
/// Shorter words are in any sentence.
const TELLING_WORD_BYTES: usize = 4;
/// Enough to tell whether an answer was given again.
const COMPARED_WORDS: usize = 64;

fn has_any(text: &str, lists: &[&str]) -> bool {
    let text = text.to_lowercase();
    lists.iter().flat_map(|list| list.split('|')).any(|phrase| text.contains(phrase))
}

/// Whether the reply to a reminder plainly gives the jobs up: it says so, or gives the `earlier` report again.
pub(super) fn gives_up_jobs(reply: &str, earlier: &str) -> bool {
    let repeats = is_report(earlier) && reply.contains(earlier);
    let added = if repeats { reply.replacen(earlier, "", 1) } else { reply.to_owned() };
    has_any(&added, &[DISMISSING]) && !has_any(&added, &[WAITING, PROMISING, LOOKING_AHEAD])
        || repeats && !has_any(reply, &[WAITING, PROMISING, LOOKING_AHEAD, RUNNING, ENDING])
}

/// Whether it says more than that the work goes on.
pub(super) fn is_report(answer: &str) -> bool {
    let length = answer.chars().count();
    length >= REPORT_CHARS[1] || length >= REPORT_CHARS[0] && !has_any(answer, &[WAITING, PROMISING, RUNNING])
}

/// Whether the `last` message has taken the place of an `earlier` one that said more. An agent that
/// `has_learned` nothing in between had no reason to change its answer.
pub(super) fn is_displaced(earlier: &str, last: &str, has_learned: bool) -> bool {
    let (before, after) = (earlier.chars().count(), last.chars().count());
    let is_only_a_dismissal = after < REPORT_CHARS[1] && has_any(last, &[DISMISSING]) && !has_any(earlier, &[WAITING]);
    let is_dropped =
        !has_learned && before >= REPORT_CHARS[0] && !has_any(earlier, &[WAITING]) && !restates(earlier, last);
    !last.contains(earlier) && (is_only_a_dismissal || is_dropped || is_report(earlier) && after * 2 < before)
}

fn restates(earlier: &str, last: &str) -> bool {
    let (earlier, last) = (earlier.to_lowercase(), last.to_lowercase());
    let words = earlier.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() >= TELLING_WORD_BYTES);
    let (kept, dropped): (Vec<_>, Vec<_>) = words.take(COMPARED_WORDS).partition(|word| last.contains(word));
    kept.len() >= dropped.len()
}

#[test]
fn a_report_is_displaced_by_a_remark_but_a_remark_by_nothing() {
    let report = "Three findings: a stale lock, a leaked handle and a typo.";
    for (earlier, last, expected) in [
        (report, "Noted.", true),
        ("Two findings.", "The job is not needed, so it can be killed.", true),
        (report, "There are three findings, and the build passed too.", false),
        ("I have started the audit, and will report once it ends.", "No findings.", false),
        ("Audit complete: lodash and minimist are both vulnerable.", "I stopped the job.", true),
        ("The importer will crash when the lock file is stale.", "The job is done.", true),
        ("Waiting for the build.", "It can be killed.", false),
    ] {
        assert_eq!(is_displaced(earlier, last, true), expected, "{earlier} {last}");
    }
}

#[test]
fn with_nothing_learned_only_the_same_report_takes_its_place() {
    let report = "Three findings: a stale lock, a leaked handle and a typo.";
    assert!(is_displaced(report, "Understood. That job was only an experiment, so I have stopped it.", false));
    assert!(!is_displaced(report, "I found a typo, a leaked handle and a stale lock.", false));
}

#[test]
fn only_plain_words_give_a_job_up() {
    for (reply, gives_up) in [
        ("It can be killed.", true),
        ("Three findings: a, b, c.", true),
        ("这个任务不需要了。", true),
        ("I don't need to poll; waiting for the build.", false),
        ("Three findings: a, b, c. More when the build ends.", false),
        ("Three findings: a, b, c. The job is still running, but I don't need it.", true),
        ("That is a dev server, left for you.", true),
        ("The server build is still running.", false),
        ("I don't need to poll it.", false),
        ("I don't want it to be killed, so I'll pick it up from its notice.", false),
        ("不需要轮询。", false),
        ("Okay.", false),
        ("", false),
    ] {
        assert_eq!(gives_up_jobs(reply, "Three findings: a, b, c."), gives_up, "{reply}");
    }
    for remark in ["Okay.", "The build is under way, more to come.", "I have kicked off the full test suite."] {
        assert!(!gives_up_jobs(remark, remark), "{remark}");
    }
}
