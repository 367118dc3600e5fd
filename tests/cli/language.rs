//! The command line in Chinese.

use crate::{Ran, Scratch, long_waits};

fn run_in(scratch: &Scratch, variables: &[(&str, &str)], args: &[&str]) -> Ran {
    Ran::of(scratch.command(args).envs(variables.iter().copied()))
}

const CHINESE: [(&str, &str); 1] = [("LANG", "zh_CN.UTF-8")];

#[test]
fn the_setting_outranks_the_environment() {
    let scratch = Scratch::new();
    scratch.write("none", "youngMs: soon").write("zh", "youngMs: soon\nlocale: zh").write("en", "locale: en");
    for (variables, file, expected) in [
        (&[][..], "zh", "配置项 youngMs 的取值应为：不小于 0 的毫秒数"),
        (&CHINESE, "none", "1 个问题"),
        (&CHINESE, "en", "No problems."),
        (&[CHINESE[0], ("LC_ALL", "C")], "none", "1 problem"),
        (&[("LC_ALL", ""), ("LC_MESSAGES", "zh_TW")], "none", "生效的设置"),
    ] {
        let stdout = run_in(&scratch, variables, &["check", file]).stdout;
        assert!(stdout.contains(expected), "{stdout}");
    }
    let ran = scratch.write("log", long_waits(0).text()).run(&["replay", "--config", "zh", "log"]);
    assert!(ran.stdout.contains("已回放 1 个会话") && ran.stderr.contains("已使用默认值"), "{}", ran.stdout);
}

#[test]
fn help_mistakes_and_the_report_are_translated_and_json_is_not() {
    let scratch = Scratch::new();
    scratch.write("log", long_waits(0).text() + "{\n").write("empty", "");
    for (args, code, parts) in [
        (&["--help"][..], 0, &["用法", "命令", "显示版本"][..]),
        (&["help", "replay"], 0, &["选项", "同时回放的日志数"]),
        (&["replay", "--jsno"], 2, &["无法识别“--jsno”"]),
        (&["replay", "--jobs", "0"], 2, &["不能取“0”"]),
        (&["replay", "log", "empty"], 0, &["3 分 50 秒", "本会为 `bash-1` 暂停本轮", "格式有误", "没有完整的记录"]),
    ] {
        let ran = run_in(&scratch, &CHINESE, args);
        let output = ran.stdout + &ran.stderr;
        assert!(ran.code == code && parts.iter().all(|part| output.contains(part)), "{output}");
    }
    let json = ["replay", "--json", "log", "empty"];
    assert_eq!(run_in(&scratch, &CHINESE, &json).stdout, scratch.run(&json).stdout);
}
