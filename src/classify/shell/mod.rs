//! Classifies bash and PowerShell command lines.

use super::Effect;

#[derive(Clone, Copy)]
pub(super) enum Dialect {
    Bash,
    PowerShell,
}

pub(super) fn classify(_dialect: Dialect, _command: &str, _workdir: &str) -> Option<Effect> {
    None
}
