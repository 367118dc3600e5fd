//! The arguments. Their help is in `locale/`, under the name of each field.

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

/// The error is the exit code, once the help or the mistake has been printed.
pub(super) fn parse(args: impl IntoIterator<Item = OsString>, words: Words) -> Result<Command, u8> {
    let mut grammar = Command::command();
    grammar.build();
    let args = std::iter::once("wait-guard".into()).chain(args);
    let parsed =
        described(grammar, words).try_get_matches_from(args).and_then(|found| Command::from_arg_matches(&found));
    parsed.map_err(|message| {
        match mistake(&message, words) {
            Some(mistake) => complain(&mistake),
            // There is nowhere left to report a failure to print.
            None => drop(message.print().and_then(|()| io::stdout().flush())),
        }
        if message.use_stderr() { USAGE } else { SUCCESS }
    })
}

fn described(command: clap::Command, words: Words) -> clap::Command {
    let about = words.text(&format!("about.{}", command.get_name()));
    let template = format!("{{about}}\n\n{} {{usage}}\n\n{{all-args}}", words.text("heading.usage"));
    command
        .about(about)
        .help_template(template)
        .subcommand_help_heading(words.text("heading.commands"))
        .mut_args(|arg| {
            let heading = words.text(if arg.is_positional() { "heading.arguments" } else { "heading.options" });
            let help = words.text(&format!("help.{}", arg.get_id()));
            arg.help(help).help_heading(heading)
        })
        .mut_subcommands(|command| described(command, words))
}

/// `clap` words its own errors, in English only.
fn mistake(error: &clap::Error, words: Words) -> Option<String> {
    let given = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let (argument, value) = (given(ContextKind::InvalidArg), given(ContextKind::InvalidValue));
    let (sentence, argument) = match error.kind() {
        _ if words.locale == Locale::En => return None,
        ErrorKind::UnknownArgument => ("usage.unknown", argument),
        ErrorKind::InvalidSubcommand => ("usage.unknown", given(ContextKind::InvalidSubcommand)),
        ErrorKind::InvalidValue if value.is_empty() => ("usage.noValue", argument),
        ErrorKind::InvalidValue | ErrorKind::ValueValidation | ErrorKind::TooManyValues => ("usage.badValue", argument),
        ErrorKind::ArgumentConflict => ("usage.repeated", argument),
        _ => return None,
    };
    Some(words.say(sentence, &[("argument", &argument), ("value", &value)]))
}
