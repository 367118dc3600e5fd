//! Events and actions as 0.2.0 typed them, beside their JSON.

use dsh_wait_guard::protocol::{Ability, Action, Call, CallResult, Event, Listed, Message, Notice, Seen, TurnEnd};
use serde_json::{Value, json};

use crate::conversations::fits;

fn text(words: &str) -> String {
    words.to_owned()
}

fn abilities() -> (Event, Value) {
    use Ability::*;
    let can = vec![
        Alarm,
        FollowUp,
        Inject,
        PauseGoal,
        EndChild,
        Keep,
        Intercept,
        Report,
        Move,
        Sleep,
        AbortableWait,
        TerminalWait,
    ];
    (Event::Host { can }, json!({"host": {"can": crate::conversations::releases()[1]["can"]}}))
}

fn seen() -> (Event, Value) {
    let mut seen = Seen::default();
    (seen.parent, seen.past_commands, seen.past_openings) = (Some(text("a")), vec![text("off")], vec![vec![text("b")]]);
    (Event::Seen(seen), json!({"seen": {"parent": "a", "pastCommands": ["off"], "pastOpenings": [["b"]]}}))
}

fn call() -> (Event, Value) {
    let mut call = Call::new("1", "bash", &json!({"command": "ls"}));
    let _: (&String, &String, &Option<Box<serde_json::value::RawValue>>) = (&call.id, &call.tool, &call.arguments);
    (call.program, call.step) = (Some(text("p")), Some(2_u64));
    let fields = json!({"id": "1", "tool": "bash", "arguments": {"command": "ls"}, "program": "p", "step": 2});
    (Event::Call(call), json!({"call": fields}))
}

fn result() -> (Event, Value) {
    let mut result = CallResult::new("1", "ok");
    let _: (&String, &String) = (&result.id, &result.text);
    (result.is_error, result.clipped, result.waited_ms) = (true, true, Some(5_u64));
    let fields = json!({"id": "1", "text": "ok", "isError": true, "clipped": true, "waitedMs": 5});
    (Event::Result(result), json!({"result": fields}))
}

fn listed() -> (Event, Value) {
    let mut row = Listed::default();
    (row.id, row.label, row.running) = (text("a"), Some(text("audit")), true);
    let rows = json!([{"id": "a", "label": "audit", "running": true}]);
    (Event::Listed { rows: Some(vec![row]) }, json!({"listed": {"rows": rows}}))
}

/// A program writes each variant out in full, so none of them can be given a further field.
#[test]
fn every_event_is_written_and_read_as_it_was() {
    let (message, written) = (Message::new("m1", "user"), json!({"id": "m1", "source": "user"}));
    let events = [
        abilities(),
        seen(),
        call(),
        result(),
        listed(),
        (Event::Call(Call::default()), json!({"call": {"id": "", "tool": ""}})),
        (Event::Result(CallResult::default()), json!({"result": {"isError": false}})),
        (Event::Compacted { calls: vec![text("1")] }, json!({"compacted": {"calls": ["1"]}})),
        (
            Event::Inserted { message: message.clone(), idle: true },
            json!({"inserted": {"message": written, "idle": true}}),
        ),
        (Event::Delivered { source: text("user") }, json!({"delivered": {"source": "user"}})),
        (Event::Claimed { source: text("user") }, json!({"claimed": {"source": "user"}})),
        (Event::TurnOpening { messages: vec![message] }, json!({"turnOpening": {"messages": [written]}})),
        (Event::Request {}, json!({"request": {}})),
        (Event::Stopping { turn: 3_u64 }, json!({"stopping": {"turn": 3}})),
        (Event::Timer {}, json!({"timer": {}})),
        (Event::Alarm {}, json!({"alarm": {}})),
        (Event::Stopped {}, json!({"stopped": {}})),
        (Event::Approval { pending: true }, json!({"approval": {"pending": true}})),
        (Event::TimedOut { call: text("1") }, json!({"timedOut": {"call": "1"}})),
        (
            Event::Output { job: text("j"), stream: text("stderr"), text: text("up") },
            json!({"output": {"job": "j", "stream": "stderr", "text": "up"}}),
        ),
        (Event::JobSettled {}, json!({"jobSettled": {}})),
        (Event::Idle { turn_end: TurnEnd::Completed }, json!({"idle": {"turnEnd": "completed"}})),
        (Event::Idle { turn_end: TurnEnd::Failed }, json!({"idle": {"turnEnd": "error"}})),
        (Event::Idle { turn_end: TurnEnd::Stopped }, json!({"idle": {"turnEnd": "stopped"}})),
        (Event::FoundIdle {}, json!({"foundIdle": {}})),
        (Event::ChildStarted { parent: Some(text("a")) }, json!({"childStarted": {"parent": "a"}})),
        (Event::ChildEnded {}, json!({"childEnded": {}})),
        (Event::Unloading {}, json!({"unloading": {}})),
        (Event::Kept { state: text("s") }, json!({"kept": {"state": "s"}})),
        (Event::Gone {}, json!({"gone": {}})),
        (Event::Command { input: text("on") }, json!({"command": {"input": "on"}})),
        (Event::Prompt {}, json!({"prompt": {}})),
    ];
    for (event, expected) in events {
        let read: Event = serde_json::from_str(&expected.to_string()).unwrap();
        assert!(fits(&json!(event), &expected) && fits(&json!(read), &expected), "{event:?} and {read:?}");
    }
    assert_eq!([TurnEnd::from(text("max-tokens")), TurnEnd::default()], [TurnEnd::Failed, TurnEnd::Stopped]);
    assert_eq!(serde_json::from_str::<Ability>(r#""noSuchAbility""#).unwrap(), Ability::Unknown);
}

/// Reads an action from its JSON, and matches it as a host does. Each field must have this type and this value.
macro_rules! assert_reads {
    ($json:tt => $variant:ident { $($field:ident: $type:ty = $value:expr),* }) => {{
        let action: Action = serde_json::from_value(json!($json)).unwrap();
        let Action::$variant { $($field,)* .. } = action else { panic!("{action:?}") };
        $(
            let field: $type = $field;
            assert_eq!(field, $value);
        )*
    }};
}

#[test]
fn every_action_is_read_as_it_was() {
    let message = json!({"text": "t", "summary": "s", "leads": true});
    let notice: Notice = serde_json::from_value(message.clone()).unwrap();
    let Notice { text, summary, leads, .. } = notice.clone();
    assert_eq!((text.as_str(), summary.as_str(), leads), ("t", "s", true));

    assert_reads!({"do": "watch", "maxChars": 9, "ifError": true}
        => Watch { max_chars: usize = 9, if_error: bool = true });
    assert_reads!({"do": "refuse", "text": "t"} => Refuse { text: String = "t" });
    assert_reads!({"do": "endTurn", "text": "t"} => EndTurn { text: String = "t" });
    assert_reads!({"do": "wait", "ms": 9} => Wait { ms: u64 = 9 });
    assert_reads!({"do": "hint", "text": "t"} => Hint { text: String = "t" });
    assert_reads!({"do": "hold", "agent": "a", "timerMs": 9}
        => Hold { agent: String = "a", timer_ms: Option<u64> = Some(9) });
    assert_reads!({"do": "list", "agent": "a"} => List { agent: String = "a" });
    assert_reads!({"do": "release", "agent": "a", "message": null}
        => Release { agent: String = "a", message: Option<Notice> = None });
    assert_reads!({"do": "wake", "message": "m"} => Wake { message: String = "m" });
    assert_reads!({"do": "show", "agent": "a", "text": "t"} => Show { agent: String = "a", text: String = "t" });
    assert_reads!({"do": "reply", "ok": true, "text": "t"} => Reply { ok: bool = true, text: String = "t" });
    assert_reads!({"do": "section", "text": "t"} => Section { text: String = "t" });
    assert_reads!({"do": "warn", "text": "t"} => Warn { text: String = "t" });
    assert_reads!({"do": "alarm", "agent": "a", "ms": null} => Alarm { agent: String = "a", ms: Option<u64> = None });
    assert_reads!({"do": "followUp", "agent": "a", "message": message}
        => FollowUp { agent: String = "a", message: Notice = notice });
    assert_reads!({"do": "inject", "agent": "a", "message": message}
        => Inject { agent: String = "a", message: Notice = notice });
    assert_reads!({"do": "pauseGoal", "agent": "a"} => PauseGoal { agent: String = "a" });
    assert_reads!({"do": "endChild", "agent": "a"} => EndChild { agent: String = "a" });
    assert_reads!({"do": "keep", "state": "s"} => Keep { state: String = "s" });
    assert_reads!({"do": "intercept", "agent": "a", "withoutTools": true}
        => Intercept { agent: String = "a", without_tools: bool = true });
    assert_reads!({"do": "answer", "text": "t"} => Answer { text: String = "t" });
    assert_reads!({"do": "fallback", "text": "t"} => Fallback { text: String = "t" });
    assert_reads!({"do": "report", "text": "t", "exitCode": 3} => Report { text: String = "t", exit_code: u8 = 3 });
    assert_reads!({"do": "movable", "asksAtTimeout": true} => Movable { asks_at_timeout: bool = true });
    assert_reads!({"do": "move", "call": "c", "marker": "m", "ranMs": 9}
        => Move { call: String = "c", marker: String = "m", ran_ms: u64 = 9 });
    assert_reads!({"do": "sleep", "ms": 9, "arguments": {}} => Sleep { ms: u64 = 9, arguments: Value = json!({}) });
    assert_reads!({"do": "abortableWait", "value": 1, "atOnce": true}
        => AbortableWait { value: Value = 1, at_once: bool = true });
    assert_reads!({"do": "terminalWait", "terminal": "t", "atOnce": true}
        => TerminalWait { terminal: String = "t", at_once: bool = true });

    let without_fields =
        ["cutProgram", "cancelTurn", "endWaits", "park", "noSuchAction"].map(|name| json!({"do": name}));
    let actions: Vec<Action> = serde_json::from_value(json!(without_fields)).unwrap();
    assert_eq!(actions, [Action::CutProgram, Action::CancelTurn, Action::EndWaits, Action::Park, Action::Unknown]);
    assert_eq!(json!(actions[0]), without_fields[0]);
}
