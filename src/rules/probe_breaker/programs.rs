//! Judges a program by the calls that it made and what it returned.
//!
//! A whole program counts as one look, as a shell's retry loop does.

use super::counts::Breaker;
use super::trace::{MAX_TRAITS, Trace, Traced};
use crate::agent::View;
use crate::classify::{self, ProbeKind};
use crate::protocol::CallResult;
use crate::rules::contract::Note;

impl Breaker {
    /// A nested no-op is refused only where it is all that the program does.
    pub(super) fn nested_no_op(&mut self, tool: &str, trace: &mut Trace, view: &View) -> Option<Note> {
        trace.no_ops += 1;
        let is_all =
            trace.no_ops == 1 && trace.is_blank() && !trace.worked && trace.code.matches("tools.").count() == 1;
        let refusal = is_all.then(|| self.refuse_no_op(tool, view)).flatten()?;
        (!self.traits.gives_benefit_of_doubt(trace, ProbeKind::Roster)).then_some(refusal)
    }

    pub(super) fn after_program(
        &mut self,
        mut trace: Trace,
        tool: &str,
        result: &CallResult,
        view: &View,
    ) -> Option<Note> {
        if trace.is_blank() {
            if trace.progressed {
                return None;
            }
            if trace.worked || trace.no_ops == 0 || trace.traits().opaque {
                self.clear();
                return None;
            }
            self.traits.remember(&trace);
            return self.count_no_op(tool, view);
        }
        let returned_news = self.returned_news(&trace, result);
        let reads_data = trace.looks.iter().any(|traced| traced.subject.kind != ProbeKind::Roster);
        let kind = if reads_data { ProbeKind::Content } else { ProbeKind::Roster };
        let is_fruitless = !(trace.worked || trace.progressed || returned_news || self.asks_anew(&mut trace, kind));
        self.traits.remember(&trace);
        if !is_fruitless {
            for traced in &trace.looks {
                if let Some(target) = self.targets.get(traced.target) {
                    target.unchanged = 0;
                }
            }
            if !trace.progressed {
                self.note_progress();
            }
        }
        let first = trace.looks.first()?;
        self.count_look(first.target, &first.subject, is_fruitless, view)
    }

    /// A new search that finds nothing is still a new search. An action that did not run is not.
    fn asks_anew(&mut self, trace: &mut Trace, kind: ProbeKind) -> bool {
        let actions = trace.traits().actions.clone();
        self.traits.hashes.extend(actions.into_iter().take(MAX_TRAITS));
        self.traits.gives_benefit_of_doubt(trace, kind)
    }

    /// Whether the program made something new of unchanged data, rather than passing it on.
    fn returned_news(&mut self, trace: &Trace, result: &CallResult) -> bool {
        let is_relayed = |traced: &&Traced| traced.text.as_ref().is_some_and(|text| result.text.contains(text));
        let mut analysed =
            trace.looks.iter().filter(|traced| traced.subject.kind != ProbeKind::Roster && !is_relayed(traced));
        let Some(target) = analysed.next().and_then(|traced| self.targets.get(traced.target)) else { return false };
        result.clipped || target.is_new_return(classify::fingerprint(&result.text))
    }
}
