//! The JSON form of [`Facts`]: the guard's side, which asks, and a host's, which answers.

use std::borrow::Cow;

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
pub(crate) struct JsonFacts<'a>(pub &'a dyn Fn(&str) -> String);

impl JsonFacts<'_> {
    /// `subjects` are the question's `about` and `id`, as far as it has them.
    fn ask<T: DeserializeOwned>(&self, ask: &'static str, subjects: &[&str]) -> Option<T> {
        let [about, id] = [0, 1].map(|place| subjects.get(place).copied().map(Cow::from));
        let answer = self.0(&serde_json::to_string(&Question { ask: ask.into(), about, id }).ok()?);
        tracing::debug!(ask, answer);
        serde_json::from_str(&answer).ok().flatten()
    }
}

/// Writes both sides from one list, so that they cannot disagree on a name.
macro_rules! questions {
    ($($name:literal $method:ident($($subject:ident),*) -> $answer:ty;)+) => {
        impl Facts for JsonFacts<'_> {
            $(fn $method(&self, $($subject: &str),*) -> Option<$answer> {
                self.ask($name, &[$($subject),*])
            })+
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
    "canMove" can_move(agent, call) -> bool;
    "programLimits" program_limits() -> ProgramLimits;
    "compile" compile(code) -> Compiled;
    "settings" settings() -> Settings;
    "missing" missing() -> Vec<Feature>;
}

/// Answers a JSON question from typed facts: the whole of [`Host::ask`](crate::abi::Host::ask).
pub fn answer(question: &str, facts: &dyn Facts) -> String {
    let question = serde_json::from_str(question).ok();
    question.and_then(|question| answer_of(&question, facts)).unwrap_or_default().to_string()
}
