use fastrand::Rng;

use super::{plain, statements};
use crate::classify::shell::script::{Dialect, Script};
use crate::classify::shell::verdict;

const NAMES: &str = "cat tail head grep ls git echo printf sleep cd sed wc ps date curl true test time sudo timeout \
    ssh bash xargs make export if then done declare : ./run /bin/ls 5 A=1 'ls' -";
const ARGUMENTS: &str = r##"-n -c -f -rn 5 2 0x1f 1.5 - -- . .. ~ ~/a HEAD~1 log status diff a.log src/ ./a.rs +%s +5
    a,b a:b : -5 http://localhost/a cat ls done in '1,9p' '' 'ls' 'a|b' '$a' "" "ls" "a;b" "é" "#" "$a" a'b' * a=b
    2>&1 2>/dev/null >a 2>a"##;
const JOINTS: [&str; 12] = [" | ", " | ", "|", " && ", " && ", "&&", " || ", "; ", ";", " ; ", " & ", " |& "];

fn line(rng: &mut Rng) -> String {
    let word = |list: &'static str, rng: &mut Rng| rng.choice(list.split_whitespace().collect::<Vec<_>>()).unwrap();
    let mut line = String::new();
    for place in 0..rng.usize(1..5) {
        line += if place == 0 { "" } else { JOINTS[rng.usize(..JOINTS.len())] };
        line += word(NAMES, rng);
        for _ in 0..rng.usize(..4) {
            line = line + " " + word(ARGUMENTS, rng);
        }
        line += if rng.u8(..5) == 0 { " 2>&1" } else { "" };
    }
    line
}

fn effect(walk: impl FnOnce(&mut Script) -> Option<()>) -> String {
    let mut script = Script::new("", |script, _: Dialect, source| statements::run(script, source));
    format!("{:?}", walk(&mut script).and_then(|()| verdict::of(script)))
}

#[test]
fn a_plain_line_gets_what_the_grammar_would_give() {
    // The grammar loses a lone `-` before a redirection, and takes `a | b | c && d` for `a | (b | c && d)`.
    let misread = regex::Regex::new(r"- 2>|\|.+\|.+(&&|\|\|)").unwrap();
    let (mut rng, mut probes) = (Rng::with_seed(1), 0);
    for _ in 0..std::env::var("SEEDS").map_or(8000, |seeds| seeds.parse().unwrap()) {
        let line = line(&mut rng);
        let Some(pipelines) = plain::read(&line).filter(|_| !misread.is_match(&line)) else { continue };
        let found = effect(|script| plain::run(script, &pipelines));
        assert_eq!(found, effect(|script| statements::run(script, &line)), "{line}");
        probes += usize::from(found.contains("Probe"));
    }
    assert!(probes > 500, "{probes}");
}

#[test]
fn a_plain_line_is_read_as_bash_reads_it_where_the_grammar_errs() {
    let read = |line| effect(|script| super::run(script, line));
    assert!(read("ps aux | grep make | head && tail build.log").contains("Probe"));
    assert_eq!(read("date - 2>&1"), read("date -"));
}
