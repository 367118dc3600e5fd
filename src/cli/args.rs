//! The arguments, and their help in both languages.
//!
//! `clap` takes the English help from the doc comments here, and words its own errors. Both are translated afterwards.

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};
use jiff::{Span, Timestamp, ZonedDateTime, civil::DateTime, tz::TimeZone};

use super::exit::{SUCCESS, USAGE, complain};
use super::home;
use super::words::Words;

/// Try the wait guard on stored DeepSeek Harness sessions, and check its settings.
#[derive(Parser)]
#[command(name = "wait-guard", version = env!("WAIT_GUARD_VERSION"), arg_required_else_help = true)]
pub(super) enum Command {
    /// Show what the guard would have done in stored sessions, and what that would save or cost
    Replay(ReplayOptions),
    /// Print the settings in effect and every problem, and exit 1 if there is one
    Check {
        /// A cordis.patch.yml, or a bare config block [default: every profile under DSH_HOME, or ~/.dsh]
        #[arg(value_parser = typed_path())]
        file: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub(super) struct ReplayOptions {
    /// Session logs, exported ZIPs, or folders to search [default: the sessions folder of DSH_HOME, or of ~/.dsh]
    #[arg(value_name = "PATH", value_parser = typed_path())]
    pub paths: Vec<PathBuf>,
    /// Take the settings from a cordis.patch.yml, or from a bare config block [default: the profile's settings]
    #[arg(long, value_name = "FILE", value_parser = typed_path())]
    pub config: Option<PathBuf>,
    /// Count only what happened since a date, such as 2026-03-01, or within a span, such as 7d or 12h
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    pub since: Option<u64>,
    /// Also write the report to this file, as one page with timelines
    #[arg(long, value_name = "FILE", value_parser = typed_path())]
    pub html: Option<PathBuf>,
    /// Print every session and finding as JSON
    #[arg(long)]
    pub json: bool,
    /// Replay this many logs at a time [default: one for each core, up to 8]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

fn typed_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(home::as_typed)
}

/// Reads the value of `--since` as epoch milliseconds. A date or a time without an offset is local.
fn parse_since(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let local = || text.parse::<DateTime>().and_then(|time| time.to_zoned_datetime(TimeZone::system()));
    let ago = || text.parse::<Span>().and_then(|span| ZonedDateTime::now().checked_sub(span.abs()));
    let moment = text.parse::<Timestamp>().or_else(|_| local().or_else(|_| ago()).map(|time| time.timestamp()));
    // `clap` puts this inside an English message of its own, so there is no translation.
    let advice = "give a date as 2026-03-01 or 2026-03-01T09:00, or a span as 90m, 12h, 7d or 2w";
    Ok(moment.map_err(|_| advice)?.as_millisecond().try_into().unwrap_or_default())
}

/// If there is no command to run, this prints the help or the mistake, and the error is the exit code.
pub(super) fn parse(args: impl IntoIterator<Item = OsString>, words: Words) -> Result<Command, u8> {
    let grammar = if words.is_chinese() { with_chinese_help(Command::command()) } else { Command::command() };
    let args = std::iter::once("wait-guard".into()).chain(args);
    grammar.try_get_matches_from(args).and_then(|found| Command::from_arg_matches(&found)).map_err(|message| {
        match chinese_error(&message).filter(|_| words.is_chinese()) {
            Some(mistake) => complain(&format!("{mistake}；用法见 --help")),
            // There is nowhere left to report a failure to print.
            None => drop(message.print().and_then(|()| io::stdout().flush())),
        }
        if message.use_stderr() { USAGE } else { SUCCESS }
    })
}

fn with_chinese_help(mut command: clap::Command) -> clap::Command {
    // Building adds `--help` and `--version`, which need translating too.
    command.build();
    let about = chinese_help(command.get_name());
    let command = command.about(about).help_template("{about}\n\n用法: {usage}\n\n{all-args}");
    command.subcommand_help_heading("命令").mut_subcommands(with_chinese_help).mut_args(|arg| {
        let (help, heading) = (chinese_help(arg.get_id().as_str()), if arg.is_positional() { "参数" } else { "选项" });
        arg.help(help).help_heading(heading)
    })
}

/// The help for the command or the argument with this name.
fn chinese_help(name: &str) -> &'static str {
    match name {
        "wait-guard" => "在已保存的 DeepSeek Harness 会话上试用等待守卫，并检查其设置。",
        "replay" => "显示守卫在已保存的会话中本会采取的措施，以及由此节省或增加的开销",
        "check" => "列出生效的设置和全部问题；有问题时退出码为 1",
        "paths" => "会话日志、导出的 ZIP，或要搜索的文件夹 [默认：DSH_HOME 或 ~/.dsh 下的 sessions 文件夹]",
        "config" => "从 cordis.patch.yml 或单独的配置块读取设置 [默认：profile 的设置]",
        "since" => "只统计某个日期（如 2026-03-01）以来，或最近一段时间（如 7d、12h）内发生的事",
        "html" => "同时把报告写入此文件：一个带时间线的网页",
        "json" => "以 JSON 输出每个会话和每条发现",
        "jobs" => "同时回放的日志数 [默认：每个核心一个，最多 8 个]",
        "file" => "cordis.patch.yml 或单独的配置块 [默认：DSH_HOME 或 ~/.dsh 下的每个 profile]",
        "version" => "显示版本",
        "subcommand" => "要说明的命令",
        _ => "显示帮助",
    }
}

/// Translates a mistake in the arguments. Returns `None` for the help and the version, which `clap` gives as errors.
fn chinese_error(error: &clap::Error) -> Option<String> {
    let given = |kind| error.get(kind).map(ToString::to_string);
    let argument = given(ContextKind::InvalidSubcommand).or(given(ContextKind::InvalidArg)).unwrap_or_default();
    let value = given(ContextKind::InvalidValue).unwrap_or_default();
    Some(match error.kind() {
        ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand => format!("无法识别“{argument}”"),
        ErrorKind::InvalidValue if value.is_empty() => format!("{argument} 缺少取值"),
        ErrorKind::InvalidValue | ErrorKind::ValueValidation | ErrorKind::TooManyValues => {
            format!("{argument} 不能取“{value}”")
        }
        ErrorKind::ArgumentConflict => format!("{argument} 只能出现一次"),
        _ => return None,
    })
}
