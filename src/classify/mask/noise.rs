//! What a command says about the noise in its own output.

use super::echo::Echo;

#[derive(Clone, Debug, Default)]
pub(in crate::classify) struct Noise {
    /// It reads the clock, so epoch numbers and microsecond fractions are times.
    pub clock: bool,
    /// It lists processes, its own helpers among them.
    pub processes: bool,
    /// It asks how busy a machine is, so its percentages differ every time.
    pub percentages: bool,
    /// It asks the same thing more than once, so how often a line repeats says nothing.
    pub repeats: bool,
    /// It has independent parts, which may be asked in any order.
    pub unordered: bool,
    /// Which numbers are noise because of where they stand. This is known only if one command prints the whole result.
    pub numbers: Numbers,
    /// Lines that it prints itself.
    pub echoes: Vec<Echo>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::classify) enum Numbers {
    #[default]
    None,
    All,
    /// One field of every line, counted from zero.
    Field(usize),
    /// The last PID: `pgrep -f` also finds the shell that runs it.
    LastPid,
}
