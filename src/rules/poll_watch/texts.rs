//! What this rule says: to the person in both languages, and to the model.

use crate::decision::{Reason, reason};
use crate::sentence::{Sentence, sentence};
use crate::text::TAG;

pub(super) const TITLE: Sentence = sentence("polling on the agent's behalf", "代替代理轮询");
pub(super) const WATCHING: Sentence = sentence("Watching {look}, {count} looks", "正在监视 {look}，已查看 {count} 次");

pub(super) const PACED_POLL: Reason =
    reason("paced-poll", "the agent was waiting for its result to change", "代理在等待其结果发生变化");

pub(super) fn repeated(times: u32, has_changed: bool) -> String {
    let outcome = if has_changed { "until its result changed" } else { "and its result has not changed" };
    format!("{TAG} This call was repeated {times} time(s) for you, at your pace, {outcome}. The last result is shown.")
}

#[test]
fn the_texts_are_current() {
    let texts =
        [("Added to a look that has changed", repeated(3, true)), ("And to one that has not", repeated(4, false))];
    crate::generated::assert_texts(file!(), &texts);
}
