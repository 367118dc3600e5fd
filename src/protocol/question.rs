//! What the rules may ask the host, as a trait and as JSON. Most events need no facts, so these are asked for
//! rather than sent.

use std::borrow::Cow;
use std::cell::RefCell;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::facts::{Child, Compiled, Feature, Job, ProgramLimits, Session, Settings};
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

/// Generates, from one list, the trait and the code that asks and answers in JSON, so that their names always agree.
macro_rules! questions {
    ($($(#[$doc:meta])+ $name:literal $method:ident($($subject:ident),*) -> $answer:ty;)+) => {
        /// A host's answers. `None`, the default, always means that it cannot tell.
        #[allow(unused_variables)]
        pub trait Facts {
            $($(#[$doc])+ fn $method(&self, $($subject: &str),*) -> Option<$answer> {
                None
            })+
        }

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
    /// One of the agent's jobs.
    "job" job(agent, id) -> Job;
    /// All of the agent's jobs, oldest first.
    "jobs" jobs(agent) -> Vec<Job>;
    /// What kind of session the agent is in.
    "session" session(agent) -> Session;
    /// The agent's pending messages.
    "inbox" inbox(agent) -> Vec<Message>;
    /// What a live agent is doing.
    "child" child(agent) -> Child;
    /// A subagent's name.
    "label" label(agent) -> String;
    /// The end of a call's result as the model was shown it, after every other plugin. Empty if
    /// the host no longer has it.
    "shown" shown(agent, call) -> String;
    /// Whether the host will start another round of a goal when the agent goes idle.
    "goal" goal(agent) -> bool;
    /// The text of the agent's latest message that is not empty.
    "answer" answer(agent) -> String;
    /// The number of the open turn, if its latest message called no tool and so was meant to end it.
    "answeredTurn" answered_turn(agent) -> u64;
    /// The texts of the agent's pending messages.
    "unread" unread(agent) -> Vec<String>;
    /// The messages that left the agent's inbox without reaching the model, because of Stop or because
    /// the session was closed.
    "dropped" dropped(agent) -> Vec<Message>;
    /// Whether `Move` would work for this call now: the agent has job tools, and room for a job.
    "canMove" can_move(agent, call) -> bool;
    /// How long a program may run.
    "programLimits" program_limits() -> ProgramLimits;
    /// Parses a program without running it.
    "compile" compile(code) -> Compiled;
    /// Where the config block comes from.
    "settings" settings() -> Settings;
    /// The language of the client that last showed the agent's strip, as a tag such as `zh-CN`.
    "clientLanguage" client_language(agent) -> String;
    /// The names of the host's internals that its adapter would use, and cannot find.
    "missingInternals" missing_internals() -> Vec<String>;
    /// The features that this host lacks.
    "missing" missing() -> Vec<Feature>;
}

impl dyn Facts + '_ {
    pub(crate) fn lacks(&self, feature: Feature) -> bool {
        self.missing().is_some_and(|missing| missing.contains(&feature))
    }
}

/// Answers a JSON question from typed facts: the whole of [`Host::ask`](crate::abi::Host::ask).
pub fn answer(question: &str, facts: &dyn Facts) -> String {
    let question = serde_json::from_str(question).ok();
    question.and_then(|question| answer_of(&question, facts)).unwrap_or_default().to_string()
}
