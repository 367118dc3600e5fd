//! The cost of a pre and post hook pair, and the memory that the core keeps.

#[path = "../tests/support/counting_allocator.rs"]
mod counting_allocator;
// The tests use the rest of it.
#[allow(dead_code)]
#[path = "../tests/support/fake_host.rs"]
mod fake_host;

use std::hint::black_box;
use std::time::Instant;

use counting_allocator::held_bytes;
use fake_host::{Fake, ROOT};
use serde_json::{Value, json};

const CALLS: usize = 2000;

fn report(what: &str, value: f64, unit: &str) {
    println!("  {what:58}{value:8.1} {unit}");
}

/// Plays distinct calls and their results, `rounds` times over. Gives the median cost of a pair.
fn hook_pairs(host: &Fake, tool: &str, arguments: impl Fn(usize) -> Value, rounds: usize) -> f64 {
    let [pre, post] = ["tools/pre-execute", "tools/post-execute"].map(|event| &host.hooks.by_event[event]);
    let calls: Vec<_> =
        (0..CALLS).map(|n| json!({"id": "1", "tool": tool, "arguments": arguments(n)}).to_string()).collect();
    let result = json!({"id": "1", "text": "12:03:04 Compiling ledger-core v0.8.1"}).to_string();
    let round = |_| {
        let began = Instant::now();
        for call in &calls {
            black_box((pre.call(ROOT, call, &host.world), post.call(ROOT, &result, &host.world)));
        }
        began.elapsed().as_secs_f64() * 1e6 / CALLS as f64
    };
    let mut micros: Vec<_> = (0..rounds).map(round).collect();
    micros.sort_by(f64::total_cmp);
    micros[rounds / 2]
}

/// The slowest look at a 120 KB line that repeats one or two pieces of what the masks look for.
fn slowest_long_line() -> (f64, String) {
    let pieces = "00: 0 1s 1.5 - . : = \" \t µs a Mar age nonce 0x /tmp/ tmp A@ cpu % retry-after retry_in 429";
    let pieces = || pieces.split(' ').chain([" ", ""]);
    let motifs = pieces().flat_map(|first| pieces().map(move |second| format!("{first}{second}")));
    let look = |motif: String| {
        let mut host = Fake::new(json!({}));
        let line = motif.repeat(120_000 / motif.len());
        let [pre, post] = [json!({"command": "date; ps; tail a.log"}), json!({"id": "1", "text": line})];
        host.begin("bash", &pre, None);
        let (post, began) = (post.to_string(), Instant::now());
        black_box(host.hooks.by_event["tools/post-execute"].call(ROOT, &post, &host.world));
        (began.elapsed().as_secs_f64() * 1e3, motif)
    };
    let best_of_three = |motif: String| [(); 3].map(|()| look(motif.clone())).into_iter().min_by(by_time);
    motifs.filter(|motif| !motif.is_empty()).filter_map(best_of_three).max_by(by_time).unwrap_or_default()
}

fn by_time(left: &(f64, String), right: &(f64, String)) -> std::cmp::Ordering {
    left.0.total_cmp(&right.0)
}

fn main() {
    let host = Fake::new(json!({}));
    let read = |n| json!({"file_path": format!("src/{n}.rs")});
    println!("A pre and post hook pair, through the stable ABI");
    let edit = |n| json!({"file_path": "src/a.rs", "old_string": format!("limit = {n};"), "new_string": "limit = 0;"});
    report("an edit", hook_pairs(&host, "edit", edit, 21), "µs");
    let probe = |n| json!({"command": format!("sleep 2 && tail -n 20 logs/{n}.log | grep -i error")});
    report("a bash probe", hook_pairs(&host, "bash", probe, 21), "µs");
    let (millis, motif) = slowest_long_line();
    report(&format!("the slowest 120 KB line, of {motif:?} (target 20 ms)"), millis, "ms");

    println!("Memory of the core");
    hook_pairs(&host, "read", read, 1);
    let before = held_bytes();
    hook_pairs(&host, "read", read, 1_000_000 / CALLS);
    report("growth over one agent's million calls", (held_bytes() - before) as f64 / 1024.0, "KB");
    let before = held_bytes();
    let call = json!({"call": {"id": "1", "tool": "read", "arguments": read(0)}});
    let arrive = [json!({"seen": {"parent": ROOT}}), json!({"childStarted": {"parent": ROOT}}), call];
    for events in [&arrive[..], &[json!({"gone": {}}), json!({"childEnded": {}})]] {
        for agent in (0..100_000).map(|n| format!("agent-{n}")) {
            events.iter().for_each(|event| drop(host.tell(&agent, event.clone())));
        }
    }
    drop(arrive);
    report("left by 100,000 agents, all alive at once", (held_bytes() - before) as f64 / 1024.0, "KB");
}
