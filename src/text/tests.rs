use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::Value;

use super::{model::*, *};
use crate::config::Config;
use crate::decision::Reason;
use crate::facts::{Job, ProgramLimits};
use crate::rules::run_code::{Cause, Diagnosis};
use crate::scene::Advice;

#[test]
fn quoted_text_stays_text() {
    assert_eq!(one_line(" a\u{1b}[2J\r\n\u{202e}b ", 20), "a [2J b");
    assert_eq!(one_line("中文中文", 3), "中文…");
    assert_eq!(fill("{a}{b} {{a}} {c} {", &[("a", "{b}"), ("b", "$&")]), "{b}$& {{a}} {c} {");
    let emoji = Config { nudge_text: Some("😀".repeat(200)), ..Config::default() };
    assert!(nudge(&emoji, &[], 0).summary.encode_utf16().count() <= 120);
}

#[test]
fn both_locales_have_the_same_messages_and_placeholders() {
    let shape = |locale: &Value| -> BTreeSet<String> {
        let groups = locale.as_object().unwrap().iter();
        let messages =
            groups.flat_map(|(group, keys)| keys.as_object().unwrap().iter().map(move |entry| (group, entry)));
        let describe = |(group, (key, text)): (&String, (&String, &Value))| {
            let placeholders = text.as_str().unwrap().split('{').skip(1).map(|rest| rest.split('}').next());
            format!("{group}.{key} {:?}", placeholders.collect::<BTreeSet<_>>())
        };
        messages.map(describe).collect()
    };
    assert_eq!(shape(&person::EN), shape(&person::ZH));
}

/// Every text stands whole in the manual, so a change of wording is reviewed there as a diff.
#[test]
fn the_rules_page_has_every_text() {
    let config = &Config::default();
    let job = &Job { id: "bash-1".into(), label: "npm test".into(), age_ms: 8000, ..Job::default() };
    let old_job = &Job { age_ms: 150_000, ..job.clone() };
    let end_turn = |is_guess| Advice::EndTurnForJob { job: job.id.clone(), is_guess };
    let wait_long = |is_guess| advise(&Advice::WaitLongForJob { job: job.id.clone(), is_guess, ms: 600_000 });
    let advice = &end_turn(false);
    let limits = ProgramLimits { deadline_ms: 120_000, max_ms: Some(600_000) };
    let names = &["audit (a1)".to_owned()];
    let looked = |reason| look_refused(reason, "tail -n 3 build.log", "Compiling cli", advice);
    let job_looked = |reason| look_refused(reason, "job_output bash-1", "step 11 [status: running]", advice);
    let parse = |cause| parse_failure(&Diagnosis { line: 2, before: "run(`a", after: "`tb`);", cause });
    let cause = |cause| parse(cause).lines().last().unwrap().to_owned();
    let sections: [(&str, Vec<(&str, String)>); 5] = [
        (
            "advice",
            vec![
                ("A job runs, and its notice will wake the agent", advise(advice)),
                ("Added if the call did not name that job", advise(&end_turn(true)).replace(&advise(advice), "")),
                ("A job runs, and no notice will wake the agent", wait_long(false)),
                ("Added if the call did not name that job", wait_long(true).replace(&wait_long(false), "")),
                ("Only subagents run", advise(&Advice::EndTurnForSubagents)),
                ("Nothing runs, and a notice would wake the agent", advise(&Advice::WatchInBackground)),
                ("Nothing runs, and no notice would", advise(&Advice::WatchInForeground)),
            ],
        ),
        (
            "wait budget",
            vec![
                ("Too long", wait_refused(Reason::WaitTooLong, job, config)),
                ("Too old", wait_refused(Reason::JobTooOld, old_job, config)),
                ("Budget spent", wait_refused(Reason::BudgetSpent, &Job { age_ms: 48_000, ..job.clone() }, config)),
                ("The person is waiting", wait_refused(Reason::PersonWaiting, job, config)),
                ("Added to an unbudgeted wait while the person is waiting", message_queued(&job.id)),
                ("A wait in disguise", wait_refused(Reason::DisguisedWait, job, config)),
            ],
        ),
        (
            "breaker",
            vec![
                ("The look before the limit", look_hint(Reason::Unchanged, advice)),
                ("The first refusal", looked(Reason::Unchanged)),
                ("Added to the second", refused_again("", Reason::Unchanged)),
                ("Added when the turn ends", turn_ended("")),
                ("If that step also did work", carry_on().text),
                ("The no-op before the limit", no_op_hint(advice)),
                ("A refused no-op", no_op_refused(2, advice)),
                ("Polling that shows new output", look_hint(Reason::Polling, advice)),
                ("A chatty job, from three times the limit", job_looked(Reason::Polling)),
                ("A loop inside a program", job_looked(Reason::BusyLoop)),
                ("A run of status probes", look_hint(Reason::StatusRun, advice)),
                ("Short waits", short_waits(&job.id, 600_000)),
                ("A settled job, read again and again", job_has_settled("job_output bash-1")),
            ],
        ),
        (
            "run_code",
            vec![
                ("A command that outlasts its program", command_outlasts(300_000, 118_000, limits, true)),
                ("A slow program", slow_program(50_000, limits, true)),
                ("A deadline, where no notice will wake the agent", program_hit_deadline(false, limits, false)),
                ("A parse failure", parse(Cause::EarlyBacktick { backticks: 3 })),
                (
                    "Its other causes, one of which is given",
                    [
                        Cause::ShellSubstitution,
                        Cause::UnterminatedString,
                        Cause::UnterminatedTemplate,
                        Cause::UnclosedBracket,
                        Cause::StrayBracket,
                        Cause::Import,
                        Cause::Export,
                        Cause::Unknown,
                    ]
                    .map(cause)
                    .join("\n"),
                ),
            ],
        ),
        (
            "exit gate",
            vec![
                ("The system-prompt section, in every request", policy(config).unwrap()),
                ("The nudge", nudge(config, names, 60_000).text),
                ("The nudge under `onProbeError: closed`", nudge(config, &[], 60_000).text),
                ("The companion line", companion(config, names, 0).text),
                ("A job that will die", jobs_would_die(&[job], 600_000).text),
            ],
        ),
    ];
    for (section, texts) in sections {
        let mut page = String::new();
        for (name, text) in texts {
            let tokens = text.len().div_ceil(20) * 5;
            write!(page, "\n{name} (about {tokens} tokens):\n\n```text\n{}\n```\n", text.trim_start()).unwrap();
        }
        crate::generated_docs::assert_current("rules.md", &format!("src/text/model.rs: {section}"), &page);
    }
}
