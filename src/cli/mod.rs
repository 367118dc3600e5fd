//! The `wait-guard` command, which the binary and the npm package's script both run.

mod archive;
mod args;
mod check;
mod exit;
mod home;
mod json;
mod logs;
mod page;
mod replay;
mod sessions;
mod summary;
mod terminal;
mod wording;
mod words;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use args::Command;
use exit::{SUCCESS, fail};
use words::{Words, say};

/// Runs the command with the arguments that follow its name, and gives its exit code.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let words = Words::of_environment();
    let command = match args::parse(args, words) {
        Ok(command) => command,
        Err(code) => return code,
    };
    let mut out = BufWriter::new(io::stdout().lock());
    let (code, written) = match command {
        Command::Replay(options) => match replay::run(&options, words, &mut out) {
            Ok(code) => (code, Ok(())),
            Err(error) => (SUCCESS, Err(error)),
        },
        // The exit code says whether the settings have a problem, even if the report could not be printed.
        Command::Check { file } => {
            let (code, lines) = check::run(file.as_deref(), words);
            (code, lines.iter().try_for_each(|line| writeln!(out, "{line}")))
        }
    };
    match written.and_then(|()| out.flush()) {
        // A closed pipe is no failure: its reader has seen all that it wanted.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            fail(&say!(words, "cannot write the output: {cause}", "无法写入输出：{cause}", cause = error))
        }
        _ => code,
    }
}
