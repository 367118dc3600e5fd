//! How long a wait lasts.

use serde_json::{Value, json};

use crate::fake_host::{Actions, Fake, ROOT, bash, job_read, wait};
use crate::wait_budget::{RUNNING, begin_wait};

pub fn with_job(config: Value, kind: &str) -> Fake {
    let mut host = crate::wait_budget::with_job(config);
    host.world.session = json!({"kind": kind});
    host
}

pub fn ms(actions: &Actions, action: &str) -> Option<u64> {
    actions.get(action)?["ms"].as_u64()
}

/// The length of each of these waits, every one of which runs out.
pub fn lengths<const N: usize>(host: &mut Fake, timeout_ms: u64) -> [u64; N] {
    [(); N].map(|()| {
        let (id, actions) = begin_wait(host, Some(timeout_ms));
        let granted = ms(&actions, "wait").unwrap();
        host.pass(granted);
        host.end(&id, RUNNING);
        granted
    })
}

#[test]
fn a_repeated_wait_doubles_up_to_the_longest_call_or_a_quarter_of_the_jobs_age() {
    for kind in ["headless", "interactive"] {
        let mut host = with_job(json!({}), kind);
        assert_eq!(lengths(&mut host, 1000), [1000, 2000, 4000, 8000, 16_000, 20_000, 20_000, 20_000, 22_750]);
        host.pass(10_000_000);
        host.world.session["hostMaxWaitMs"] = 100_000.into();
        assert_eq!(lengths(&mut host, 1000), [45_500, 91_000, 100_000]);
    }
}

#[test]
fn a_wait_is_never_shorter_than_was_asked_and_starts_over_after_work_or_a_message() {
    let mut host = with_job(json!({}), "headless");
    assert_eq!(lengths(&mut host, 120_000), [120_000, 120_000, 120_000, 120_000, 120_000, 150_000]);
    host.play(&bash("./fix.sh", "fixed"));
    assert_eq!(lengths(&mut host, 1000), [1000, 2000]);
    host.insert(json!({"source": "user"}), false);
    host.world.inbox.clear();
    assert_eq!(lengths(&mut host, 1000), [1000]);
}

#[test]
fn a_wait_with_other_calls_in_its_request_lasts_exactly_as_long_as_was_asked() {
    for label in ["make", "npm run dev"] {
        let mut host = with_job(json!({"longWaits": "shorten"}), "interactive");
        (host.world.has_siblings, host.world.jobs[0]["label"]) = (true, label.into());
        assert_eq!([lengths(&mut host, 115_000), lengths(&mut host, 1000)], [[115_000; 2], [1000; 2]]);
    }
}

#[test]
fn only_the_first_wait_on_a_server_is_shortened_and_none_grows() {
    let mut host = with_job(json!({}), "interactive");
    host.world.jobs[0]["label"] = "npm run dev".into();
    assert_eq!([lengths(&mut host, 115_000), lengths(&mut host, 1000)], [[20_000, 115_000], [1000; 2]]);
}

#[test]
fn the_model_is_told_that_such_a_wait_did_not_last_until_its_timeout() {
    let mut host = with_job(json!({}), "headless");
    host.world.jobs[0]["label"] = "npm start".into();
    let hints = [20_000, 115_000].map(|lasts_ms| {
        let (id, _) = begin_wait(&mut host, Some(115_000));
        host.pass(lasts_ms);
        host.end(&id, RUNNING).text("hint").to_owned()
    });
    assert!(hints[0].contains("ended after 20 s, before its timeout") && hints[1].is_empty(), "{hints:?}");
}

#[test]
fn a_wait_in_a_program_grows_between_requests_and_within_the_programs_deadline() {
    let mut host = with_job(json!({}), "headless");
    host.pass(1_000_000);
    let mut in_program = |waits: usize| {
        let (program, _) = host.begin("run_code", &json!({"code": "await tools.job_output(wait)"}), None);
        let granted = (0..waits).map(|_| {
            let (id, actions) = host.begin("job_output", &wait(Some(30_000), 0)["args"], Some(&program));
            host.pass(ms(&actions, "wait").unwrap());
            host.end(&id, RUNNING);
            ms(&actions, "wait").unwrap()
        });
        let granted: Vec<_> = granted.collect();
        host.end(&program, "running");
        granted
    };
    assert_eq!([3, 1, 1, 1].map(&mut in_program).concat(), [30_000, 30_000, 30_000, 60_000, 90_000, 90_000]);
}

#[test]
fn a_read_never_blocks_even_after_a_check_in_or_a_move() {
    let mut host = with_job(json!({}), "interactive");
    host.tell(ROOT, json!({"seen": {}}));
    host.tell(ROOT, json!({"moved": {"job": "bash-1"}}));
    host.tell(ROOT, json!({"idle": {"turnEnd": "completed"}}));
    host.pass(300_000);
    assert!(host.tell(ROOT, json!({"alarm": {}})).has("followUp"));
    assert!(["a", "b", "c"].iter().all(|line| !host.play(&job_read(line)).has("wait")));
}
