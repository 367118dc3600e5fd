//! One line of a log, in a form that is the same for every format.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

use super::content::{Block, Text, clip_name};
use super::result::ToolResult;
use crate::config::Mode;
use crate::protocol;
use crate::text::TAG;

/// These counts do not overlap, so they can be added. Reasoning tokens are part of the output.
const TOKEN_COUNTS: [&str; 4] = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
/// The `surfaceOp`, as JSON, of an event that is added to the end of the model's context.
const APPEND: &str = r#""append""#;

pub(in crate::replay) enum Record {
    TurnStart(Option<u64>),
    TurnEnd(protocol::TurnEnd),
    StepStart,
    StepEnd,
    /// The host logs this with the first request, and again whenever it changes.
    SystemPrompt(String),
    /// The model has replied with this many calls, and its request took this many tokens.
    Request {
        tokens: u64,
        calls: usize,
    },
    Splice(Splice),
    Delivered(Message),
    Call(Call),
    Result(ToolResult),
    /// The result of a call that a program made. Its record repeats the call.
    NestedResult(Call, ToolResult),
    JobStarted(JobOrChild),
    JobSettled(JobOrChild),
    ChildCreated(JobOrChild),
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
    /// The person has typed `/wait-guard` and this mode.
    ModeTyped(Mode),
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
    /// The arguments as the tool got them. Those of the model's own calls are logged as a string, which may not
    /// be valid JSON.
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
    /// Set when the messages that it removes were dropped, and not given to the model.
    pub outcome: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::replay) struct Message {
    id: Text,
    pub source: Source,
    content: Vec<Block>,
}

impl Message {
    /// The message as the adapter would describe it to the guard.
    pub(in crate::replay) fn describe(&self, next_turn: bool) -> protocol::Message {
        let Source { kind, plugin, summary, sender_session_id, .. } = &self.source;
        let source = plugin.as_ref().filter(|_| &**kind == "plugin").unwrap_or(kind);
        let [sender, summary] = [sender_session_id, summary].map(|text| text.as_ref().map(Text::to_name));
        let text = clip_name(&self.content.first().map(Block::text).unwrap_or_default()).to_owned();
        protocol::Message {
            next_turn,
            text,
            sender,
            summary,
            ..protocol::Message::new(self.id.to_name(), source.to_name())
        }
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

#[derive(Deserialize)]
pub(in crate::replay) struct JobOrChild {
    #[serde(rename = "jobId", alias = "childId")]
    pub id: Text,
    pub kind: Option<Text>,
    pub name: Option<Text>,
    pub label: Option<Text>,
}

/// One line of a log. The fields of its `data` are left unparsed until its type shows which of them are needed.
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
    #[serde(borrow, default)]
    data: BTreeMap<String, &'a RawValue>,
}

/// Whether a line is a sound event whose `data` is not an object. No known type of event has such data.
pub(super) fn is_from_a_later_host(line: &str) -> bool {
    serde_json::from_str(line).is_ok_and(|event: Value| event["type"].is_string() && !event["data"].is_object())
}

impl Row<'_> {
    fn data<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        T::deserialize(MapDeserializer::new(self.data.iter().map(|(key, value)| (key.as_str(), *value))))
    }

    /// One field of the row's data, or its default if that is absent.
    pub(super) fn field<T: DeserializeOwned + Default>(&self, key: &str) -> serde_json::Result<T> {
        let value: Option<T> = serde_json::from_str(self.data.get(key).map_or("null", |value| value.get()))?;
        Ok(value.unwrap_or_default())
    }

    /// The host writes the word "append" for a new event, and an object for one that replaces earlier events.
    pub(super) fn has_unknown_surface_op(&self) -> bool {
        self.surface_op.is_some_and(|op| op.get() != APPEND && !op.get().starts_with('{'))
    }

    /// Returns `None` for a row that tells the guard nothing.
    pub(super) fn record(&self) -> serde_json::Result<Option<Record>> {
        let seq = self.seq.map(|seq| seq as u64);
        Ok(Some(match &*self.r#type {
            "request/header" => {
                let system = self.field::<RequestHeader>("header")?.system;
                return Ok(system.map(|prompt| Record::SystemPrompt(prompt.to_string())));
            }
            "system/message" => Record::SystemPrompt(self.message()?.content.iter().map(Block::text).collect()),
            // Compaction logs an old result or message again, to replace it.
            _ if self.surface_op.is_some_and(|op| op.get() != APPEND) => return Ok(None),
            "turn/start" => Record::TurnStart(self.field("turn")?),
            "turn/end" => Record::TurnEnd(self.field::<Source>("reason")?.kind.to_name().into()),
            "step/start" => Record::StepStart,
            "step/end" => Record::StepEnd,
            "assistant/message" => return self.request(),
            "agent/inbox/spliced" => Record::Splice(self.data()?),
            "user/message" => Record::Delivered(self.data()?),
            "tool/call" | "tool/code-dispatch-start" | "tool/ptc-dispatch-start" => Record::Call(self.data()?),
            "tool/result" => Record::Result(ToolResult::new(self.message()?, seq)),
            "tool/code-dispatch" | "tool/ptc-dispatch" => {
                Record::NestedResult(self.data()?, ToolResult::new(self.data()?, None))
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
                return Ok(Mode::named(self.field::<Text>("args")?.trim()).map(Record::ModeTyped));
            }
            "session/end-seed" => Record::Resumed,
            _ => return Ok(None),
        }))
    }

    fn message(&self) -> serde_json::Result<Block> {
        self.field("message")
    }

    /// Returns `None` if the live plugin replied in the model's place, so that no request was made.
    fn request(&self) -> serde_json::Result<Option<Record>> {
        let (usage, reply) = (self.field::<Value>("usage")?, self.message()?.content);
        let tokens = TOKEN_COUNTS.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add);
        let calls = reply.iter().filter(|block| &*block.r#type == "tool-call").count();
        let is_from_the_guard =
            tokens == 0 && self.data.contains_key("message") && reply.iter().all(|block| block.text().starts_with(TAG));
        Ok((!is_from_the_guard).then_some(Record::Request { tokens, calls }))
    }
}

/// Before format 3, the system prompt is part of this.
#[derive(Default, Deserialize)]
struct RequestHeader {
    system: Option<Text>,
}
