//! What holds for any input.

use fastrand::Rng;

use super::{assert_all, probe, shell};
use crate::classify::{self, Effect, back_off, fingerprint, program};

const FRAGMENTS: &str = r#"tail cat echo printf sleep date ps curl sed awk psql ssh timeout xargs test gc select
    Get-Date irm for in do done if then fi const return await tools.bash setTimeout retry_after 429 Mar ago
    elapsed -n -c -f -é - -- = : ; , . .. | && > < $ $a $( ${ $(( ( ) [ ] { } " ' ` \ # % é µ ⠋ 日 0 1 12:30
    2026-03-09 5s 18446744073709551615 1e308 "é" 'é' "$a" {0} %s << >& 0x /tmp/ A@ cpu npm sh -m"#;

fn jumble(rng: &mut Rng) -> String {
    let fragments: Vec<&str> = FRAGMENTS.split_whitespace().collect();
    let piece = |rng: &mut Rng| [fragments[rng.usize(..fragments.len())], [" ", " ", "", "\n"][rng.usize(..4)]];
    (0..rng.usize(..8)).flat_map(|_| piece(rng)).collect()
}

#[test]
fn no_input_panics() {
    let mut rng = Rng::with_seed(1);
    let openings = ["", "echo ", "tail ", "curl ", "printf ", "ps ", "gc ", "return ", "ls; echo \"", "ssh a "];
    for _ in 0..4000 {
        let text = format!("{}{}", openings[rng.usize(..openings.len())], jumble(&mut rng));
        for tool in ["bash", "pwsh"] {
            if let Effect::Probe(probe) = shell(tool, &text) {
                probe.mask(&jumble(&mut rng));
                assert!(probe.label.chars().count() <= 80 && !probe.label.contains('\n'));
            }
        }
        fingerprint(&text);
        back_off(&text);
        classify::is_service(&text);
        classify::written_files(&text);
        classify::credentials(&text);
        classify::may_start_server(&text, true);
        classify::summarise(&text, None);
        classify::mask_work(&text, &jumble(&mut rng)).shape();
        program::no_op(&text);
        crate::dialect::program_traits(&text);
    }
}

#[test]
fn a_writer_anywhere_makes_work() {
    let frames = [
        "ls; @",
        "@ && ls",
        "ls || @",
        "ls | (@)",
        "echo \"$(@)\"",
        "if ls; then @; fi",
        "until @; do ls; done",
        "{ @; } 2>&1 | tail",
    ];
    let mut rng = Rng::with_seed(2);
    for _ in 0..500 {
        let wrap = |inner: String, _| frames[rng.usize(..frames.len())].replace('@', &inner);
        let command = (0..4).fold("touch a".to_owned(), wrap);
        assert!(matches!(shell("bash", &command), Effect::Work), "{command}");
    }
}

#[test]
fn a_changed_count_always_shows() {
    let mut rng = Rng::with_seed(3);
    let probe = probe("bash", "date; ps; tail a.log");
    for _ in 0..500 {
        let count = rng.u32(..1_000_000);
        let look = |count| probe.mask(&format!("14:07:03 wrote {count} rows in 5s")).fingerprint;
        assert_ne!(look(count), look(count + 1));
    }
}

#[test]
fn oversized_input_is_work_on_a_small_stack() {
    let commands = [
        format!("echo {}", "a".repeat(1 << 20)),
        format!("echo {}", "$(".repeat(10_000)),
        format!("echo {}a{}", "$(".repeat(500), ")".repeat(500)),
        format!("{}ls{}", "( ".repeat(500), " )".repeat(500)),
        format!("{}ls", "sudo ".repeat(1000)),
        format!("{}ls", "ssh a ".repeat(1000)),
        format!("a=b; {}ls $a", "a=$a$a; ".repeat(60)),
        format!("echo {}", "}{)(\"'".repeat(1000)),
    ];
    let classify = move || {
        assert_all(commands, |command| {
            program::no_op(command);
            crate::dialect::program_traits(command);
            ["bash", "pwsh"].iter().all(|tool| matches!(shell(tool, command), Effect::Work))
        });
    };
    std::thread::Builder::new().stack_size(512 * 1024).spawn(classify).unwrap().join().unwrap();
}
