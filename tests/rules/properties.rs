//! Seeded, so that a failure can be repeated. The fake host fails a test on any contained panic.

use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::counting_allocator::held_bytes;
use crate::fake_host::{Fake, ROOT, bash, job_read, program, tool, wait};

fn junk(rng: &mut Rng) -> String {
    let pieces = [
        "tail ",
        "sleep 9",
        "$(",
        ")",
        "`",
        "${",
        "}",
        "'",
        "\"",
        "\\",
        "\n",
        "\r\n",
        ";",
        "|",
        ">",
        "/",
        "*",
        "中",
        "😀",
        "\t",
        "import ",
        "tools.",
        "12:03:04",
        "[status: ",
        "(no new output)\n",
        "Retry-After: 99999999999999999999",
        "\u{1b}[2J",
    ];
    (0..rng.usize(..12)).map(|_| rng.choice(pieces).unwrap()).collect()
}

fn any_call(rng: &mut Rng) -> Value {
    match rng.u8(..6) {
        0 => bash(&junk(rng), &junk(rng)),
        1 => tool("pwsh", json!({"command": junk(rng), "timeoutMs": rng.f64() * 1e30}), &junk(rng)),
        2 => job_read(&junk(rng)),
        3 => wait(rng.choice([None, Some(1), Some(u64::MAX)]).unwrap(), rng.u64(..9000)),
        4 => program(&junk(rng), &[], &format!("Error: code run failed (exception): {}", junk(rng))),
        _ => program(&junk(rng), &[bash("tail a.log", &junk(rng)), job_read("")], &junk(rng)),
    }
}

#[test]
fn no_input_panics() {
    let huge = 9_007_199_254_740_991_u64;
    let configs = [
        json!({"companionReminder": true, "maxConsecutiveWakes": 1, "locale": "zh"}),
        json!({"probeLimit": 1, "noopLimit": 1, "perCallMaxMs": 0, "totalBudgetMs": 0, "probeWindowMs": 0}),
        json!({"probeLimit": huge, "noopLimit": huge, "perCallMaxMs": huge, "totalBudgetMs": huge, "firstWaitMs": huge}),
        json!({"mode": "observe"}),
    ];
    for (seed, config) in configs.into_iter().enumerate() {
        let (rng, mut host) = (&mut Rng::with_seed(seed as u64), Fake::new(config));
        host.start_job("bash-1");
        for _ in 0..1500 {
            let [agent, other] = [(); 2].map(|()| rng.choice([ROOT, "a", "b"]).unwrap());
            let message =
                json!({"source": rng.choice(["user", "tool-jobs", "x"]), "summary": junk(rng), "nextTurn": rng.bool()});
            let events = [
                json!({"seen": {"parent": other}}),
                json!({"childStarted": {"parent": rng.bool().then_some(other)}}),
                json!({"childEnded": {}}),
                json!({"gone": {}}),
                json!({"stopping": {"turn": 1}}),
                json!({"timer": {}}),
                json!({"listed": {"rows": [{"id": other, "label": junk(rng)}]}}),
                json!({"inserted": {"message": message, "idle": rng.bool()}}),
                json!({"turnOpening": {"messages": [message]}}),
                json!({"command": {"input": junk(rng)}}),
            ];
            host.tell(agent, rng.choice(events).unwrap());
            let actions = host.play(&any_call(rng));
            assert!(
                actions
                    .0
                    .iter()
                    .filter_map(|action| action["text"].as_str())
                    .all(|text| text.starts_with("[wait-guard]"))
            );
        }
    }
}

fn distinct_call(rng: &mut Rng, n: u32) -> Value {
    let calls = [
        bash(&format!("tail -n 5 logs/{n}.log"), "same"),
        bash(&format!("grep -r needle{n} src"), "(no output)"),
        bash(&format!("sed -n '{n}1,{n}9p' big.log"), "same"),
        bash(&format!("curl -s 'https://example.test/?page={n}'"), "same"),
        bash(&format!("echo $(({n} * 7))"), "same"),
        tool("pwsh", json!({"command": format!("Test-Path .\\out\\{n}.dll")}), "True"),
        tool("read", json!({"file_path": "a.rs", "offset": n + 1}), "same"),
        tool("job_output", json!({"job_id": format!("bash-{n}")}), "(no new output)\n[status: running]"),
        program(&format!("return {n} * 7"), &[], "same"),
        program("await tools.bash(x)", &[bash(&format!("ps -p {n}"), "")], "same"),
    ];
    rng.choice(calls).unwrap()
}

#[test]
fn distinct_work_is_never_refused() {
    let (rng, mut host) = (&mut Rng::with_seed(7), Fake::new(json!({})));
    host.start_job("bash-0");
    for n in 0..3000 {
        let call = if rng.u8(..20) == 0 { bash("make test", "same") } else { distinct_call(rng, n) };
        assert!(matches!(host.play(&call).letter(), '.' | 'h'), "{call}");
    }
}

/// Regular expressions share their caches between threads, and make more when two meet. That would count as growth,
/// so the measuring is done in a process where no other test runs.
#[test]
fn state_stays_bounded() {
    let mut alone = Command::new(std::env::current_exe().unwrap());
    let output = alone.args(["--ignored", "--exact", "properties::measure_state"]).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}

#[test]
#[ignore = "state_stays_bounded runs it"]
fn measure_state() {
    let (rng, mut host) = (&mut Rng::with_seed(9), Fake::new(json!({})));
    let mut held_after = |calls: std::ops::Range<u32>| {
        for n in calls {
            let call = distinct_call(rng, n);
            host.play(&call);
            // Results that never come, and children that never end.
            host.begin(call["tool"].as_str().unwrap(), &call["args"], None);
            host.tell(&format!("child-{n}"), json!({"seen": {"parent": ROOT}}));
            host.tell(&format!("child-{n}"), json!({"gone": {}}));
        }
        held_bytes()
    };
    let (early, late) = (held_after(0..1000), held_after(1000..5000));
    assert!(late - early < 32 * 1024, "grew by {} bytes", late - early);
}
