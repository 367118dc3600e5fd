//! The answer to a bare `/wait-guard`.

use super::journal::Journal;
use super::status_texts as texts;
use crate::agent::View;
use crate::rules::contract::{RuleKind, Status};
use crate::text::{bulleted, seconds};

pub(super) fn text<'a>(view: &View, rules: impl Iterator<Item = (&'a RuleKind, Status)>, journal: &Journal) -> String {
    let mut headlines = vec![view.say(texts::MODE, &[("mode", &view.say(texts::mode(view.state.mode), &[]))])];
    let mut lines = vec![view.say(texts::wake(view.wake()), &[])];
    let mut inactive = Vec::new();
    for (kind, status) in rules {
        headlines.extend(status.headline);
        lines.extend(status.lines);
        if let Some(why) = if (kind.is_on)(view.config) { status.inactive } else { Some(texts::SWITCHED_OFF) } {
            inactive
                .push(view.say(texts::INACTIVE, &[("rule", &view.say(kind.title, &[])), ("why", &view.say(why, &[]))]));
        }
    }
    [headlines, lines, totals(view, journal), decisions(view, journal), inactive].concat().join("\n")
}

fn totals(view: &View, journal: &Journal) -> Vec<String> {
    let total = |(measure, count): (_, u64)| {
        view.say(texts::TOTAL, &[("count", &count.to_string()), ("measure", &view.say(texts::measure(measure), &[]))])
    };
    let line = |(enforced, sentence)| {
        let totals: Vec<_> = journal.totals(enforced).map(total).collect();
        (!totals.is_empty()).then(|| view.say(sentence, &[("totals", &totals.join(&view.say(texts::SEPARATOR, &[])))]))
    };
    [(true, texts::TOTALS), (false, texts::OBSERVED_TOTALS)].into_iter().filter_map(line).collect()
}

fn decisions(view: &View, journal: &Journal) -> Vec<String> {
    let lines = journal.latest.iter().map(|(at, decision)| {
        let sentence = match (decision.enforced, decision.tool.is_empty()) {
            (true, true) => texts::DECISION,
            (true, false) => texts::DECISION_ON_CALL,
            (false, true) => texts::OBSERVED_DECISION,
            (false, false) => texts::OBSERVED_DECISION_ON_CALL,
        };
        let values = [
            ("age", seconds(view.since(*at))),
            ("measure", view.say(texts::measure(decision.measure), &[])),
            ("subject", decision.subject()),
            ("reason", view.say(decision.reason.words, &[])),
        ];
        view.say(sentence, &values.each_ref().map(|(name, value)| (*name, value.as_str())))
    });
    bulleted(view.say(texts::DECISIONS, &[]), view.say(texts::NO_DECISIONS, &[]), lines)
}
