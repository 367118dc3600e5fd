//! The JSON form of [`Facts`]: the guard's side, which asks, and a host's, which answers.

use std::borrow::Cow;
use std::cell::RefCell;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::facts::{Child, Compiled, Facts, Feature, Job, ProgramLimits, Session, Settings};
use super::message::Message;

#[derive(Serialize, Deserialize)]
struct Question<'a> {
    ask: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    about: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Cow<'a, str>>,
}

/// Facts from a host that answers a JSON question with JSON, or with `null`.
pub(crate) struct JsonFacts<'a> {
    host: &'a dyn Fn(&str) -> String,
    /// The questions whose answers did not have the form of their type.
    pub unreadable: RefCell<Vec<&'static str>>,
}

impl<'a> JsonFacts<'a> {
    pub(crate) fn new(host: &'a dyn Fn(&str) -> String) -> Self {
        Self { host, unreadable: RefCell::default() }
    }

    /// `subjects` are the question's `about` and `id`, as far as it has them.
    fn ask<T: DeserializeOwned>(&self, ask: &'static str, subjects: &[&str]) -> Option<T> {
        let [about, id] = [0, 1].map(|place| subjects.get(place).copied().map(Cow::from));
        let answer = (self.host)(&serde_json::to_string(&Question { ask: ask.into(), about, id }).ok()?);
        tracing::debug!(ask, answer);
        if answer.is_empty() {
            return None;
        }
        serde_json::from_str(&answer).unwrap_or_else(|_| {
            self.unreadable.borrow_mut().push(ask);
            salvage(serde_json::from_str(&answer).ok()?)
        })
    }
}

/// Reads what it can of an answer, so that one odd job does not hide the others. A null field takes its
/// default, and an item of a list that is still unreadable is left out.
fn salvage<T: DeserializeOwned>(mut answer: Value) -> Option<T> {
    let drop_nulls = |value: &mut Value| value.as_object_mut().map(|fields| fields.retain(|_, field| !field.is_null()));
    drop_nulls(&mut answer);
    if let Some(items) = answer.as_array_mut() {
        items.retain_mut(|item| {
            drop_nulls(item);
            T::deserialize(json!([item])).is_ok()
        });
    }
    T::deserialize(answer).ok()
}

/// Writes both sides from one list, so that they cannot disagree on a name.
macro_rules! questions {
    ($($name:literal $method:ident($($subject:ident),*) -> $answer:ty;)+) => {
        impl Facts for JsonFacts<'_> {
            $(fn $method(&self, $($subject: &str),*) -> Option<$answer> {
                self.ask($name, &[$($subject),*])
            })+
        }

        /// Each question as a method of a TypeScript interface.
        #[cfg(test)]
        pub(super) fn signatures(config: &ts_rs::Config) -> Vec<String> {
            vec![$({
                let subjects: &[&str] = &[$(concat!(stringify!($subject), ": string")),*];
                let answer = <$answer as ts_rs::TS>::name(config);
                format!("{}({}): {answer} | null | undefined;", $name, subjects.join(", "))
            }),+]
        }

        fn answer_of(question: &Question, facts: &dyn Facts) -> Option<Value> {
            let mut subjects = [&question.about, &question.id].into_iter().flatten();
            match &*question.ask {
                $($name => {
                    $(let $subject = subjects.next()?;)*
                    Some(json!(facts.$method($($subject),*)))
                })+
                _ => None,
            }
        }
    };
}

questions! {
    "job" job(agent, id) -> Job;
    "jobs" jobs(agent) -> Vec<Job>;
    "session" session(agent) -> Session;
    "inbox" inbox(agent) -> Vec<Message>;
    "child" child(agent) -> Child;
    "label" label(agent) -> String;
    "shown" shown(agent, call) -> String;
    "goal" goal(agent) -> bool;
    "answer" answer(agent) -> String;
    "answeredTurn" answered_turn(agent) -> u64;
    "unread" unread(agent) -> Vec<String>;
    "dropped" dropped(agent) -> Vec<Message>;
    "canMove" can_move(agent, call) -> bool;
    "programLimits" program_limits() -> ProgramLimits;
    "compile" compile(code) -> Compiled;
    "settings" settings() -> Settings;
    "missingInternals" missing_internals() -> Vec<String>;
    "missing" missing() -> Vec<Feature>;
}

/// Answers a JSON question from typed facts: the whole of [`Host::ask`](crate::abi::Host::ask).
pub fn answer(question: &str, facts: &dyn Facts) -> String {
    let question = serde_json::from_str(question).ok();
    question.and_then(|question| answer_of(&question, facts)).unwrap_or_default().to_string()
}
