//! One line of a log, in a form that is the same for every format.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::content::{Block, Text, decode, name};
use super::reply::{self, Reply};
use super::result::Ended;
use crate::protocol;

/// How the persona of the host's own profiles begins.
const STOCK_PERSONA: &[u8] = b"You are a coding agent powered by";
/// How the section begins that the plugin adds to it, unless it only observes.
const GUARDS_POLICY: &[u8] = b"Give your final answer only after every subagent you started has settled.";

pub(in crate::replay) enum Record<'a> {
    TurnStart(Option<u64>),
    TurnEnd {
        reason: Text<'a>,
    },
    StepStart,
    StepEnd,
    SystemPrompt {
        has_stock_persona: bool,
        has_policy: bool,
    },
    /// The model has replied.
    Request {
        tokens: u64,
    },
    /// The live plugin has replied in the model's place, to end a turn.
    GuardsReply,
    Splice(Splice<'a>),
    Delivered(Message<'a>),
    Call(Call<'a>),
    Result(Ended<'a>),
    /// The end of a nested call repeats its start.
    NestedResult(Call<'a>, Ended<'a>),
    JobStarted(JobEvent<'a>),
    JobSettled(JobEvent<'a>),
    ChildCreated(Catalogued<'a>),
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
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(in crate::replay) struct Call<'a> {
    #[serde(alias = "subCallId")]
    pub call_id: Text<'a>,
    pub root_call_id: Option<Text<'a>>,
    pub name: Text<'a>,
    arguments: Option<&'a RawValue>,
    pub turn: Option<u64>,
    pub step: Option<u64>,
    is_error: Option<bool>,
    #[serde(default)]
    content: Vec<Block<'a>>,
}

impl Call<'_> {
    /// As the tool got them. The model's own are logged as a string, which may not be JSON.
    pub(in crate::replay) fn arguments(&self) -> Option<Box<RawValue>> {
        let logged = self.arguments?;
        let inner = logged.get().starts_with('"').then(|| serde_json::from_str::<Text>(logged.get()).ok()).flatten();
        let parsed = inner.and_then(|text| serde_json::from_str(if text.is_empty() { "{}" } else { &text }).ok());
        Some(parsed.unwrap_or_else(|| logged.to_owned()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(in crate::replay) struct Splice<'a> {
    target: Text<'a>,
    #[serde(default)]
    pub inserted: Vec<Message<'a>>,
    /// Set when what it removes was dropped, not claimed.
    pub outcome: Option<IgnoredAny>,
}

impl Splice<'_> {
    pub(in crate::replay) fn is_for_a_turn(&self) -> bool {
        &*self.target == "next-turn"
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(in crate::replay) struct Message<'a> {
    pub id: Text<'a>,
    pub source: Source<'a>,
    pub content: Vec<Block<'a>>,
}

impl Message<'_> {
    /// The message as the adapter would describe it to the guard.
    pub(in crate::replay) fn describe(&self, next_turn: bool) -> protocol::Message {
        let Source { kind, plugin, summary, sender_session_id, .. } = &self.source;
        let source = plugin.as_ref().filter(|_| &**kind == "plugin").unwrap_or(kind);
        let [sender, summary] = [sender_session_id, summary].map(|text| text.as_ref().map(Text::to_name));
        let text = self.content.iter().find_map(|block| block.text.as_ref()).map(Text::to_name).unwrap_or_default();
        protocol::Message { next_turn, text, sender, summary, ..protocol::Message::new(name(&self.id), name(source)) }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(in crate::replay) struct Source<'a> {
    pub kind: Text<'a>,
    pub plugin: Option<Text<'a>>,
    pub summary: Option<Text<'a>>,
    pub sender_session_id: Option<Text<'a>>,
    /// Set on what a person sends from the web client.
    pub rpc_id: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(in crate::replay) struct JobEvent<'a> {
    pub job_id: Text<'a>,
    pub kind: Option<Text<'a>>,
    pub label: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(in crate::replay) struct Catalogued<'a> {
    pub child_id: Text<'a>,
    pub name: Option<Text<'a>>,
    pub label: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Boundary<'a> {
    turn: Option<u64>,
    reason: Source<'a>,
}

#[derive(Deserialize)]
struct GoalChange {
    goal: Option<Goal>,
}

#[derive(Deserialize)]
struct Goal {
    phase: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compaction {
    #[serde(default)]
    shadowed_seqs: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ToolResult<'a> {
    message: Block<'a>,
}

impl<'a> ToolResult<'a> {
    fn into_ended(self) -> Ended<'a> {
        let mut result = self.message;
        if result.tool_call_id.is_none() && !result.content.is_empty() {
            result = result.content.swap_remove(0);
        }
        let call_id = result.tool_call_id.unwrap_or_default().to_name();
        Ended::new(call_id, result.is_error, result.content)
    }
}

fn nested_result(mut call: Call<'_>) -> Record<'_> {
    let ended =
        Ended::new(call.call_id.to_name(), call.is_error.unwrap_or_default(), std::mem::take(&mut call.content));
    Record::NestedResult(call, ended)
}

/// A record and its time, or `None` for a line that tells the guard nothing.
type Parsed<'a> = serde_json::Result<Option<(Option<u64>, Record<'a>)>>;

/// A line's `type`. The host writes it first, so most lines are passed over without being parsed.
pub(super) fn type_of(line: &[u8]) -> serde_json::Result<Cow<'_, [u8]>> {
    #[derive(Deserialize)]
    struct Typed {
        #[serde(default)]
        r#type: String,
    }

    let leading = line.strip_prefix(br#"{"type":""#).and_then(|rest| Some(&rest[..memchr::memchr(b'"', rest)?]));
    match leading.filter(|name| !name.contains(&b'\\') && line.ends_with(b"}")) {
        Some(name) => Ok(name.into()),
        None => Ok(serde_json::from_str::<Typed>(&decode(line))?.r#type.into_bytes().into()),
    }
}

/// `text` holds the decoded line, which the record borrows from.
pub(super) fn parse<'a, 'l: 'a>(line: &'l [u8], text: &'a mut Cow<'l, str>) -> Parsed<'a> {
    let read: fn(&'a str) -> Parsed<'a> = match &*type_of(line)? {
        b"turn/start" => |text| row(text, |data: Boundary| Record::TurnStart(data.turn)),
        b"turn/end" => |text| row(text, |data: Boundary| Record::TurnEnd { reason: data.reason.kind }),
        b"step/start" => |text| row(text, |_: IgnoredAny| Record::StepStart),
        b"step/end" => |text| row(text, |_: IgnoredAny| Record::StepEnd),
        b"assistant/message" => match reply::skim(line) {
            Some((time, tokens)) => return Ok(Some((Some(time), Record::Request { tokens }))),
            None => |text| {
                row(text, |data: Reply| data.tokens().map_or(Record::GuardsReply, |tokens| Record::Request { tokens }))
            },
        },
        b"agent/inbox/spliced" => |text| row(text, Record::Splice),
        b"user/message" => |text| row(text, Record::Delivered),
        b"tool/call" | b"tool/code-dispatch-start" | b"tool/ptc-dispatch-start" => |text| row(text, Record::Call),
        b"tool/result" => |text| row(text, |data: ToolResult| Record::Result(data.into_ended())),
        b"tool/code-dispatch" | b"tool/ptc-dispatch" => |text| row(text, nested_result),
        b"job/registered" => |text| row(text, Record::JobStarted),
        b"job/settled" => |text| row(text, Record::JobSettled),
        b"subagent/catalog" => |text| row(text, Record::ChildCreated),
        b"goal/change" => |text| {
            row(text, |data: GoalChange| Record::Goal {
                is_active: data.goal.is_some_and(|goal| goal.phase == "active"),
            })
        },
        b"compaction/prune" | b"compaction/summary" => {
            |text| row(text, |data: Compaction| Record::Compacted(data.shadowed_seqs))
        }
        b"approval/asked" => |text| row(text, |_: IgnoredAny| Record::Approval { is_pending: true }),
        b"approval/decided" => |text| row(text, |_: IgnoredAny| Record::Approval { is_pending: false }),
        b"session/end-seed" => |text| row(text, |_: IgnoredAny| Record::Resumed),
        b"request/header" | b"system/message" => {
            let [has_stock_persona, has_policy] =
                [STOCK_PERSONA, GUARDS_POLICY].map(|words| memchr::memmem::find(line, words).is_some());
            return Ok(Some((None, Record::SystemPrompt { has_stock_persona, has_policy })));
        }
        _ => return Ok(None),
    };
    *text = decode(line);
    read(text)
}

fn row<'a, T: Deserialize<'a>>(text: &'a str, record: impl FnOnce(T) -> Record<'a>) -> Parsed<'a> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Row<'a, T> {
        seq: Option<f64>,
        time: Option<f64>,
        #[serde(borrow)]
        surface_op: Option<&'a RawValue>,
        data: T,
    }

    let row: Row<T> = serde_json::from_str(text)?;
    // Compaction logs an old result or message again, to replace it.
    let is_rewrite = row.surface_op.is_some_and(|op| op.get() != r#""append""#);
    let mut record = record(row.data);
    if let Record::Result(result) = &mut record {
        result.seq = row.seq.map(|seq| seq as u64);
    }
    Ok((!is_rewrite).then(|| (row.time.map(|ms| ms as u64), record)))
}
