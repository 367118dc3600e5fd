//! The `wait-guard` command, which the binary and the npm package's script both run.

mod check;
mod json;
mod logs;
mod replay;
mod report;
mod words;
mod workers;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const USAGE: u8 = 2;

/// Try the wait guard on stored DeepSeek Harness sessions, and check its settings.
#[derive(Parser)]
#[command(name = "wait-guard", version = env!("WAIT_GUARD_VERSION"), arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show what the guard would have done in stored sessions. Changes nothing on disk
    Replay(ReplayOptions),
    /// Print the settings in effect and every problem, and exit 1 if there is one
    Check {
        /// A cordis.patch.yml, or a bare config block
        file: PathBuf,
    },
}

#[derive(clap::Args)]
struct ReplayOptions {
    /// Session logs, or folders to search [default: the sessions folder of DSH_HOME, or of ~/.dsh]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take the settings from a cordis.patch.yml, or from a bare config block
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print every session and finding as JSON
    #[arg(long)]
    json: bool,
    /// Replay this many logs at a time [default: one for each core, up to 8]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// Runs the command with the arguments that follow its name, and gives its exit code.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Cli::try_parse_from(std::iter::once("wait-guard".into()).chain(args)) {
        Ok(cli) => cli.command,
        Err(message) => {
            // There is nowhere left to report a failure to print.
            let _ = message.print().and_then(|()| io::stdout().flush());
            return if message.use_stderr() { USAGE } else { SUCCESS };
        }
    };
    let mut out = BufWriter::new(io::stdout().lock());
    let (code, written) = match command {
        Command::Replay(options) => match replay::run(&options, &mut out) {
            Ok(code) => (code, Ok(())),
            Err(error) => (SUCCESS, Err(error)),
        },
        Command::Check { file } => check::run(&file, &mut out),
    };
    match written.and_then(|()| out.flush()) {
        // The reader of a closed pipe has seen all that it wanted.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(&format!("cannot write the output: {error}"));
            FAILURE
        }
        _ => code,
    }
}

/// Unlike `eprintln!`, this does not panic when stderr is closed.
fn complain(line: &str) {
    let _ = writeln!(io::stderr(), "wait-guard: {}", words::printable(line));
}
