//! Takes the sleep out of a command that begins with one, so that the guard can do the sleeping.

use std::sync::LazyLock;

use regex::Regex;

/// Only a change of folder or a fixed message may come first: nothing whose answer the sleep could change.
static LEADING_SLEEP: LazyLock<Regex> = LazyLock::new(|| {
    let before = r#"(?:(?:cd|echo)[ \t](?:[\w \t./~:,!-]|'[^']*'|"[^"$`\\]*")*(?:;|&&|\n)\s*)*"#;
    let sleep = r"(?:sleep|(?i:start-sleep(?:[ \t]+-s(?:econds)?)?))[ \t]+";
    Regex::new(&format!(r"^\s*{before}{sleep}(?<time>(?<count>[0-9]+(?:\.[0-9]+)?)(?<unit>[smh]?))[ \t]*(?:;|&&|\n|$)"))
        .expect("the pattern is valid")
});

/// How long the command sleeps first, and the command with that time set to zero.
pub(crate) fn without_leading_sleep(line: &str) -> Option<(u64, String)> {
    let found = LEADING_SLEEP.captures(line)?;
    let unit_ms = match &found["unit"] {
        "h" => 3_600_000.0,
        "m" => 60_000.0,
        _ => 1000.0,
    };
    let (ms, time) = (found["count"].parse::<f64>().ok()? * unit_ms, found.name("time")?);
    Some((ms.round() as u64, format!("{}0{}", &line[..time.start()], &line[time.end()..])))
}

#[test]
fn only_a_sleep_that_comes_first_is_taken_out() {
    for (line, expected) in [
        ("sleep 60", Some((60_000, "sleep 0"))),
        ("sleep 1.5m && tail a.log", Some((90_000, "sleep 0 && tail a.log"))),
        ("cd app; echo 'one; two'\nsleep 30; ls", Some((30_000, "cd app; echo 'one; two'\nsleep 0; ls"))),
        ("Start-Sleep -Seconds 45; Get-Content a", Some((45_000, "Start-Sleep -Seconds 0; Get-Content a"))),
        ("tail a.log; sleep 60; tail a.log", None),
        ("echo $(date); sleep 60; date", None),
        ("echo 'a; sleep 60; b'", None),
        ("sleep 60 & ls", None),
        ("sleep 1m 30s", None),
    ] {
        let found = without_leading_sleep(line);
        assert_eq!(found.as_ref().map(|(ms, rest)| (*ms, rest.as_str())), expected, "{line}");
    }
}
