//! The `wait-guard` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    dsh_wait_guard::run_cli(std::env::args_os().skip(1)).into()
}
