//! One line of a log, in a form that is the same for every format.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

use super::content::{Content, Text, name};
use super::result::{Body, Ended};
use crate::config::Mode;
use crate::protocol;
use crate::text::TAG;

/// How the persona of the host's own profiles begins.
const STOCK_PERSONA: &str = "You are a coding agent powered by";
/// These counts are disjoint. Reasoning is part of the output.
const TOKEN_COUNTS: [&str; 4] = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
/// The section that the plugin adds to the system prompt, unless it only observes, has one of these sentences.
const GUARDS_POLICY: [&str; 2] = [
    "Give your final answer only after every subagent you started has settled.",
    "That is a pause and not your final answer",
];

pub(in crate::replay) enum Record {
    TurnStart(Option<u64>),
    TurnEnd(protocol::TurnEnd),
    StepStart,
    StepEnd,
    SystemPrompt {
        has_stock_persona: bool,
        has_policy: bool,
    },
    /// The model has replied, and its request took this many tokens.
    Request(u64),
    Splice(Splice),
    Delivered(Message),
    Call(Call),
    Result(Ended),
    /// The end of a nested call repeats its start.
    NestedResult(Call, Ended),
    JobStarted(Named),
    JobSettled(Named),
    ChildCreated(Named),
    Goal {
        is_active: bool,
    },
    /// The events with these sequence numbers have left the model's context.
    Compacted(Vec<u64>),
    /// The person was asked for approval, or has decided.
    Approval {
        is_pending: bool,
    },
    /// The session was loaded from disk, so whatever it had running is gone.
    Resumed,
    Title(String),
    /// The person has switched the live plugin on, or has stopped it from acting.
    Switched {
        is_on: bool,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::replay) struct Call {
    #[serde(alias = "subCallId")]
    pub call_id: Text,
    pub root_call_id: Option<Text>,
    pub name: Text,
    arguments: Option<Box<RawValue>>,
    pub turn: Option<u64>,
    pub step: Option<u64>,
}

impl Call {
    /// The arguments as the tool got them. The model's own are logged as a string, which may not be JSON.
    pub(in crate::replay) fn arguments(&self) -> Option<Box<RawValue>> {
        let logged = self.arguments.as_ref()?;
        let inner = logged.get().starts_with('"').then(|| serde_json::from_str::<Text>(logged.get()).ok()).flatten();
        let parsed = inner.and_then(|text| serde_json::from_str(if text.is_empty() { "{}" } else { &text }).ok());
        Some(parsed.unwrap_or_else(|| logged.clone()))
    }
}

/// A change to the inbox.
#[derive(Deserialize)]
pub(in crate::replay) struct Splice {
    pub target: Text,
    #[serde(default)]
    pub inserted: Vec<Message>,
    /// Set when what it removes was dropped, not claimed.
    pub outcome: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::replay) struct Message {
    id: Text,
    pub source: Source,
    content: Content,
}

impl Message {
    /// The message as the adapter would describe it to the guard.
    pub(in crate::replay) fn describe(&self, next_turn: bool) -> protocol::Message {
        let Source { kind, plugin, summary, sender_session_id, .. } = &self.source;
        let source = plugin.as_ref().filter(|_| &**kind == "plugin").unwrap_or(kind);
        let [sender, summary] = [sender_session_id, summary].map(|text| text.as_ref().map(Text::to_name));
        let text = name(&self.content.texts().next().unwrap_or_default()).to_owned();
        protocol::Message { next_turn, text, sender, summary, ..protocol::Message::new(name(&self.id), name(source)) }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::replay) struct Source {
    kind: Text,
    plugin: Option<Text>,
    summary: Option<Text>,
    sender_session_id: Option<Text>,
    /// Set on what a person sends from the web client.
    pub rpc_id: Option<IgnoredAny>,
}

/// A job or a subagent.
#[derive(Deserialize)]
pub(in crate::replay) struct Named {
    #[serde(rename = "jobId", alias = "childId")]
    pub id: Text,
    pub kind: Option<Text>,
    pub name: Option<Text>,
    pub label: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row<'a> {
    #[serde(default)]
    pub r#type: String,
    pub seq: Option<f64>,
    /// The first sequence number in a row that packs several events.
    pub seq0: Option<f64>,
    pub time: Option<f64>,
    #[serde(borrow)]
    surface_op: Option<&'a RawValue>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

impl Row<'_> {
    fn data<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.data.map_or("null", RawValue::get))
    }

    /// One field of the row's data, or its default if that is absent.
    pub(super) fn field<T: DeserializeOwned + Default>(&self, key: &str) -> serde_json::Result<T> {
        let fields: HashMap<String, &RawValue> = serde_json::from_str(self.data.map_or("null", RawValue::get))?;
        let value: Option<T> = serde_json::from_str(fields.get(key).map_or("null", |value| value.get()))?;
        Ok(value.unwrap_or_default())
    }

    /// Returns `None` for a row that tells the guard nothing.
    pub(super) fn record(&self) -> serde_json::Result<Option<Record>> {
        let seq = self.seq.map(|seq| seq as u64);
        let says = |words| self.data.is_some_and(|data| data.get().contains(words));
        Ok(Some(match &*self.r#type {
            "request/header" | "system/message" => Record::SystemPrompt {
                has_stock_persona: says(STOCK_PERSONA),
                has_policy: GUARDS_POLICY.into_iter().any(says),
            },
            // Compaction logs an old result or message again, to replace it.
            _ if self.surface_op.is_some_and(|op| op.get() != r#""append""#) => return Ok(None),
            "turn/start" => Record::TurnStart(self.field("turn")?),
            "turn/end" => Record::TurnEnd(self.field::<Source>("reason")?.kind.to_name().into()),
            "step/start" => Record::StepStart,
            "step/end" => Record::StepEnd,
            "assistant/message" => return self.request(),
            "agent/inbox/spliced" => Record::Splice(self.data()?),
            "user/message" => Record::Delivered(self.data()?),
            "tool/call" | "tool/code-dispatch-start" | "tool/ptc-dispatch-start" => Record::Call(self.data()?),
            "tool/result" => Record::Result(Ended::new(self.field("message")?, seq)),
            "tool/code-dispatch" | "tool/ptc-dispatch" => {
                Record::NestedResult(self.data()?, Ended::new(self.data()?, None))
            }
            "job/registered" => Record::JobStarted(self.data()?),
            "job/settled" => Record::JobSettled(self.data()?),
            "subagent/catalog" => Record::ChildCreated(self.data()?),
            "goal/change" => Record::Goal { is_active: self.field::<Value>("goal")?["phase"] == "active" },
            "compaction/prune" | "compaction/summary" => Record::Compacted(self.field("shadowedSeqs")?),
            "approval/asked" => Record::Approval { is_pending: true },
            "approval/decided" => Record::Approval { is_pending: false },
            "session/title" => Record::Title(self.field::<Text>("title")?.to_name()),
            "command/run" if &*self.field::<Text>("name")? == "wait-guard" => {
                let mode = Mode::named(self.field::<Text>("args")?.trim());
                return Ok(mode.map(|mode| Record::Switched { is_on: mode == Mode::On }));
            }
            "session/end-seed" => Record::Resumed,
            _ => return Ok(None),
        }))
    }

    /// Returns `None` if the live plugin replied in the model's place, so that no request was made.
    fn request(&self) -> serde_json::Result<Option<Record>> {
        let usage: Value = self.field("usage")?;
        let tokens = TOKEN_COUNTS.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add);
        let is_the_guards = |reply: Body| reply.content.texts().all(|text| text.starts_with(TAG));
        let is_made_up = tokens == 0 && self.field::<Option<Body>>("message")?.is_some_and(is_the_guards);
        Ok((!is_made_up).then_some(Record::Request(tokens)))
    }
}
