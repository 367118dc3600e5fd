//! A host's facts as 0.2.0 typed them, and the JSON that `protocol::answer` makes of them.

use std::fmt::Debug;

use dsh_wait_guard::protocol::{
    self, Child, CompileError, Compiled, Facts, Feature, Job, Message, ProgramLimits, Session, SessionKind, Settings,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::conversations::fits;

fn is_record<T: Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync>() {}
fn is_word<T: Copy + Debug + Eq + Serialize + DeserializeOwned + Send + Sync>() {}

// The traits that the types had.
const _: [fn(); 7] = [
    is_record::<Job>,
    is_record::<Session>,
    is_record::<Message>,
    is_record::<Settings>,
    is_record::<ProgramLimits>,
    is_record::<Compiled>,
    is_record::<CompileError>,
];
const _: [fn(); 3] = [is_word::<SessionKind>, is_word::<Child>, is_word::<Feature>];
const _: fn(&ProgramLimits) -> ProgramLimits = |limits| *limits;

/// It implements no method, so a new one without a default would not compile.
struct KnowsNothing;

impl Facts for KnowsNothing {}

/// It implements every method, and sets every field.
struct KnowsAll;

impl Facts for KnowsAll {
    fn job(&self, agent: &str, id: &str) -> Option<Job> {
        let mut job = Job::running(id, 8000_u64);
        (job.kind, job.label, job.silent) = (String::from("bash"), agent.to_owned(), true);
        (job.printed, job.ran_ms) = (Some(12_u64), Some(7000_u64));
        Some(job)
    }

    fn jobs(&self, _agent: &str) -> Option<Vec<Job>> {
        let mut job = Job::default();
        (job.id, job.status, job.age_ms) = (String::from("bash-2"), String::from("completed"), 5_u64);
        Some(vec![job])
    }

    fn session(&self, _agent: &str) -> Option<Session> {
        let mut session = Session::default();
        (session.kind, session.quiet) = (SessionKind::Headless, true);
        (session.host_wake_cap, session.host_wake_cap_chosen) = (Some(3_u32), true);
        (session.host_default_wait_ms, session.host_max_wait_ms) = (Some(30_u64), Some(600_u64));
        (session.no_job_tools, session.fixed_command_timeout) = (true, true);
        Some(session)
    }

    fn inbox(&self, _agent: &str) -> Option<Vec<Message>> {
        let mut message = Message::new("m1", "agent-message");
        (message.next_turn, message.sender, message.summary) = (true, Some("child".to_owned()), Some("Hi".to_owned()));
        let mut other = Message::default();
        (other.id, other.source) = (String::from("m2"), String::from("user"));
        Some(vec![message, other])
    }

    fn child(&self, _agent: &str) -> Option<Child> {
        Some(Child::Stuck)
    }

    fn label(&self, agent: &str) -> Option<String> {
        Some(agent.to_uppercase())
    }

    fn shown(&self, agent: &str, call: &str) -> Option<String> {
        Some(format!("{agent} {call}"))
    }

    fn goal(&self, _agent: &str) -> Option<bool> {
        Some(true)
    }

    fn answer(&self, _agent: &str) -> Option<String> {
        Some("Done.".to_owned())
    }

    fn answered_turn(&self, _agent: &str) -> Option<u64> {
        Some(4)
    }

    fn unread(&self, _agent: &str) -> Option<Vec<String>> {
        Some(vec!["Hi".to_owned()])
    }

    fn can_move(&self, _agent: &str, call: &str) -> Option<bool> {
        Some(call == "c1")
    }

    fn program_limits(&self) -> Option<ProgramLimits> {
        let mut limits = ProgramLimits::default();
        (limits.deadline_ms, limits.max_ms) = (120_u64, Some(600_u64));
        Some(limits)
    }

    fn compile(&self, code: &str) -> Option<Compiled> {
        let (mut compiled, mut error) = (Compiled::default(), CompileError::default());
        (error.message, error.counts_cells) = (code.to_owned(), true);
        (error.line, error.column) = (Some(2_usize), Some(6_usize));
        compiled.error = Some(error);
        Some(compiled)
    }

    fn settings(&self) -> Option<Settings> {
        let mut settings = Settings::default();
        (settings.file, settings.rejected) = (Some("a.yml".to_owned()), Some("a bad cap".to_owned()));
        Some(settings)
    }

    fn missing(&self) -> Option<Vec<Feature>> {
        Some(vec![Feature::Jobs, Feature::Programs, Feature::Subagents, Feature::LiveAgents, Feature::OutputPeek])
    }
}

#[test]
fn every_question_is_answered_from_typed_facts() {
    let answers = json!({
        "job": {
            "id": "c1", "status": "running", "ageMs": 8000, "kind": "bash", "label": "main", "silent": true,
            "printed": 12, "ranMs": 7000,
        },
        "jobs": [{"id": "bash-2", "status": "completed", "ageMs": 5}],
        "session": {
            "kind": "headless", "quiet": true, "hostWakeCap": 3, "hostWakeCapChosen": true, "hostDefaultWaitMs": 30,
            "hostMaxWaitMs": 600, "noJobTools": true, "fixedCommandTimeout": true,
        },
        "inbox": [
            {"id": "m1", "source": "agent-message", "nextTurn": true, "sender": "child", "summary": "Hi"},
            {"id": "m2", "source": "user", "nextTurn": false},
        ],
        "child": "stuck",
        "label": "MAIN",
        "shown": "main c1",
        "goal": true,
        "answer": "Done.",
        "answeredTurn": 4,
        "unread": ["Hi"],
        "canMove": true,
        "programLimits": {"deadlineMs": 120, "maxMs": 600},
        "compile": {"error": {"message": "main", "line": 2, "column": 6, "countsCells": true}},
        "settings": {"file": "a.yml", "rejected": "a bad cap"},
        "missing": ["jobs", "programs", "subagents", "liveAgents", "outputPeek"],
    });
    for (ask, expected) in answers.as_object().unwrap() {
        let question = json!({"ask": ask, "about": "main", "id": "c1"}).to_string();
        let answer: Value = serde_json::from_str(&protocol::answer(&question, &KnowsAll)).unwrap();
        assert!(fits(&answer, expected), "{ask} gave {answer}");
        assert_eq!(protocol::answer(&question, &KnowsNothing), "null", "{ask}");
    }
    for question in [r#"{"ask": "noSuchQuestion"}"#, "{"] {
        assert_eq!(protocol::answer(question, &KnowsAll), "null");
    }
}

#[test]
fn the_kinds_of_session_and_child_keep_their_words() {
    let kinds = [SessionKind::Interactive, SessionKind::Headless, SessionKind::Subagent, SessionKind::Client];
    assert_eq!(json!(kinds), json!(["interactive", "headless", "subagent", "client"]));
    assert_eq!([SessionKind::default(), Session::default().kind], [SessionKind::Interactive; 2]);
    let children = [Child::Running, Child::Idle, Child::Parked, Child::Stuck];
    assert_eq!(json!(children), json!(["running", "idle", "parked", "stuck"]));
}
