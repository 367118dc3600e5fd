//! The arguments, and their help in both languages.

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};

use super::exit::{SUCCESS, USAGE, complain};
use super::words::Words;
use super::{home, since};
use crate::locale::Locale;
use crate::sentence::{Sentence, said};

#[derive(Parser)]
#[command(name = "wait-guard", version = env!("WAIT_GUARD_VERSION"), arg_required_else_help = true)]
pub(super) enum Command {
    Replay(ReplayOptions),
    Check {
        #[arg(value_parser = typed_path())]
        file: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub(super) struct ReplayOptions {
    #[arg(value_name = "PATH", value_parser = typed_path())]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_name = "FILE", value_parser = typed_path())]
    pub config: Option<PathBuf>,
    #[arg(long, value_name = "WHEN", value_parser = since::parse)]
    pub since: Option<u64>,
    #[arg(long, value_name = "FILE", value_parser = typed_path())]
    pub html: Option<PathBuf>,
    #[arg(long)]
    pub json: bool,
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

fn typed_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(home::as_typed)
}

/// If there is no command to run, this prints the help or the mistake, and the error is the exit code.
pub(super) fn parse(args: impl IntoIterator<Item = OsString>, words: Words) -> Result<Command, u8> {
    let mut grammar = Command::command();
    grammar.build();
    let args = std::iter::once("wait-guard".into()).chain(args);
    let parsed =
        with_help(grammar, words).try_get_matches_from(args).and_then(|found| Command::from_arg_matches(&found));
    parsed.map_err(|message| {
        match mistake(&message, words) {
            Some(mistake) => complain(&mistake),
            // There is nowhere left to report a failure to print.
            None => drop(message.print().and_then(|()| io::stdout().flush())),
        }
        if message.use_stderr() { USAGE } else { SUCCESS }
    })
}

fn with_help(command: clap::Command, words: Words) -> clap::Command {
    let about = words.text(help_for(command.get_name()));
    let template = format!("{{about}}\n\n{} {{usage}}\n\n{{all-args}}", words.text(said!("Usage:", "用法:")));
    command
        .about(about)
        .help_template(template)
        .subcommand_help_heading(words.text(said!("Commands", "命令")))
        .mut_args(|arg| {
            let heading =
                words.text(if arg.is_positional() { said!("Arguments", "参数") } else { said!("Options", "选项") });
            let help = words.text(help_for(arg.get_id().as_str()));
            arg.help(help).help_heading(heading)
        })
        .mut_subcommands(|command| with_help(command, words))
}

/// The help for the command or the argument with this name.
fn help_for(name: &str) -> Sentence {
    match name {
        "wait-guard" => said!(
            "Try the wait guard on stored DeepSeek Harness sessions, and check its settings.",
            "在已保存的 DeepSeek Harness 会话上试用等待守卫，并检查其设置。"
        ),
        "replay" => said!(
            "Show what the guard would have done in stored sessions, and what that would save or cost",
            "显示守卫在已保存的会话中本会采取的措施，以及由此节省或增加的开销"
        ),
        "check" => said!(
            "Print the settings in effect and every problem, and exit 1 if there is one",
            "列出生效的设置和全部问题；有问题时退出码为 1"
        ),
        "paths" => said!(
            "Session logs, exported ZIPs, or folders to search [default: the sessions folder of DSH_HOME, or of ~/.dsh]",
            "会话日志、导出的 ZIP，或要搜索的文件夹 [默认：DSH_HOME 或 ~/.dsh 下的 sessions 文件夹]"
        ),
        "config" => said!(
            "Take the settings from a cordis.patch.yml, or from a bare config block [default: the profile's settings]",
            "从 cordis.patch.yml 或单独的配置块读取设置 [默认：profile 的设置]"
        ),
        "json" => said!("Print every session and finding as JSON", "以 JSON 输出每个会话和每条发现"),
        "jobs" => said!(
            "Replay this many logs at a time [default: one for each core, up to 8]",
            "同时回放的日志数 [默认：每个核心一个，最多 8 个]"
        ),
        "file" => said!(
            "A cordis.patch.yml, or a bare config block [default: every profile under DSH_HOME, or ~/.dsh]",
            "cordis.patch.yml 或单独的配置块 [默认：DSH_HOME 或 ~/.dsh 下的每个 profile]"
        ),
        "version" => said!("Print version", "显示版本"),
        "subcommand" => said!("The command to explain", "要说明的命令"),
        "since" => said!(
            "Count only what happened since a date, such as 2026-03-01, or within a span, such as 7d or 12h",
            "只统计某个日期（如 2026-03-01）以来，或最近一段时间（如 7d、12h）内发生的事"
        ),
        "html" => said!(
            "Also write the report to this file, as one page with timelines",
            "同时把报告写入此文件：一个带时间线的网页"
        ),
        _ => said!("Print help", "显示帮助"),
    }
}

/// A translation of a mistake in the arguments. It is `None` in English, where `clap` has its own, fuller words.
fn mistake(error: &clap::Error, words: Words) -> Option<String> {
    let given = |kind| error.get(kind).map(ToString::to_string);
    let argument = given(ContextKind::InvalidSubcommand).or(given(ContextKind::InvalidArg)).unwrap_or_default();
    let value = given(ContextKind::InvalidValue).unwrap_or_default();
    let translation = match error.kind() {
        ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand => format!("无法识别“{argument}”"),
        ErrorKind::InvalidValue if value.is_empty() => format!("{argument} 缺少取值"),
        ErrorKind::InvalidValue | ErrorKind::ValueValidation | ErrorKind::TooManyValues => {
            format!("{argument} 不能取“{value}”")
        }
        ErrorKind::ArgumentConflict => format!("{argument} 只能出现一次"),
        _ => return None,
    };
    (words.locale == Locale::Zh).then(|| format!("{translation}；用法见 --help"))
}
