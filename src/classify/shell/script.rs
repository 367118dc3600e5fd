//! The record of what a command line reads, prints and sleeps.
//!
//! Each read of something outside the line is called a question, and what it gives is its answer.

use super::value::{RANDOM, SEPARATOR, Value};
use crate::classify::mask::{DATA, Echo, Noise, Numbers, VOLATILE};
use crate::classify::sleep;
use crate::classify::syntax::Budget;
use crate::classify::text::{is_number, is_stream, label, plain_path};

/// Every line of a result is tried against each echo, so their number is capped.
const MAX_ECHOES: usize = 16;
/// Shared by a command and the scripts nested in it. A 400-byte wait loop takes 5 to 10 ticks.
const PARSE_BUDGET: Budget = Budget { ticks: 40, chunks: 1024 };
/// Levels of syntax walked, which bounds the stack.
const MAX_DEPTH: usize = 64;
/// Text built while expanding variables, which can double at every assignment.
const MAX_EXPANDED_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    Bash,
    PowerShell,
}

/// Where an answer comes from. A command line takes the highest source among its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// It is computed from the command's own constants. A line that does nothing else is using the shell as a
    /// calculator, which is work.
    Computed,
    Clock,
    Content,
    Status,
}

pub(super) struct Question {
    pub source: Source,
    pub target: String,
    pub label: String,
}

/// Which outcome of a check leads to a piece of code.
#[derive(Clone, Copy)]
pub(super) enum Branch {
    Success = 1,
    Failure = 2,
}

pub(super) struct Variable {
    pub name: String,
    pub value: Value,
    pub read: bool,
}

#[derive(Default)]
pub(super) struct Script {
    pub budget: Budget,
    pub questions: Vec<Question>,
    /// Arguments such as the 5 of `tail -n 5`. They change how much is shown, and not what is looked at.
    pub counts: Vec<String>,
    pub sleep_ms: u64,
    pub noise: Noise,
    /// The outputs that reach the result.
    pub printed: Vec<Value>,
    /// The output of one command, and which of its numbers are noise if it is printed unchanged.
    pub positional_noise: Option<(String, Numbers)>,
    pub variables: Vec<Variable>,
    /// The line computes something or changes the shell, so it is work unless it also reads something.
    pub computes: bool,
    /// The machine, environment and directory that questions are asked in.
    place: String,
    /// Variables read before they were set, which a persistent shell may have kept.
    inherited: Vec<String>,
    captured: Option<Vec<Value>>,
    branch: Option<Branch>,
    loops: usize,
    jumps: usize,
    /// Whether reaching this point depends on something found out earlier.
    may_have_exited: bool,
    depth: usize,
    bytes_left: usize,
}

impl Script {
    pub fn new(workdir: &str) -> Self {
        let mut script = Self { budget: PARSE_BUDGET, bytes_left: MAX_EXPANDED_BYTES, ..Self::default() };
        script.enter_directory(workdir);
        script
    }

    /// Runs one level further down the syntax tree.
    pub fn descend<T>(&mut self, walk: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes)?;
        Some(())
    }

    /// Records a question and returns its answer.
    pub fn ask(&mut self, source: Source, text: String) -> Option<Value> {
        self.spend(self.place.len() + text.len())?;
        if text.contains(RANDOM) {
            return None;
        }
        let target = [&self.place, SEPARATOR, &text].concat();
        self.questions.push(Question { source, target, label: String::new() });
        self.noise.clock |= source == Source::Clock;
        Some(if source == Source::Clock { Value::volatile(text) } else { Value::data(text) })
    }

    /// Records `text`, an operation on `operands`, and returns its outcome.
    pub fn derive(&mut self, text: String, operands: &Value) -> Option<Value> {
        self.computes = true;
        if operands.has_data() {
            self.ask(Source::Computed, text)
        } else if operands.is_volatile() || self.loops > 0 {
            // A deadline or a loop counter only limits how long the line waits, so it is no question.
            self.spend(text.len())?;
            Some(Value::volatile(text))
        } else {
            self.ask(Source::Computed, text)
        }
    }

    /// Like [`Self::derive`], for a subtraction: the clock less anything is an age.
    pub fn subtract(&mut self, text: String, operands: &Value) -> Option<Value> {
        if self.noise.clock && operands.is_volatile() {
            return self.derive(text, &Value::volatile(""));
        }
        self.derive(text, operands)
    }

    /// Records a product of constants: a computation, unless it is then slept for.
    pub fn multiply(&mut self, product: f64) -> Option<Value> {
        if self.loops > 0 {
            return self.derive(product.to_string(), &Value::default());
        }
        self.ask(Source::Computed, product.to_string())
    }

    /// Records a sleep with these arguments. One of unknown length, or on one side of a check, is not certain.
    pub fn sleep(&mut self, arguments: &[&str]) -> Option<()> {
        // Working out the length of a sleep, as in `sleep $((5*60))`, is no computation of its own.
        let is_length = |question: &Question| {
            let product = question.target.rsplit(SEPARATOR).next();
            question.source == Source::Computed
                && arguments.iter().any(|word| Some(word.trim_end_matches(['s', 'm', 'h'])) == product)
        };
        self.questions.retain(|question| !is_length(question));
        if self.loops > 0 || self.branch.is_none() && !self.may_have_exited {
            self.sleep_ms = self.sleep_ms.saturating_add(sleep::length_ms(arguments.iter().copied()).unwrap_or(0));
        }
        Some(())
    }

    /// Labels the questions that `walk` asks with this piece of the source.
    pub fn labelled(&mut self, text: &str, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let first = self.questions.len();
        walk(self)?;
        if let Some(asked) = self.questions.get_mut(first..).filter(|asked| !asked.is_empty()) {
            let name = label(text);
            asked.iter_mut().for_each(|question| question.label.clone_from(&name));
        }
        Some(())
    }

    pub fn print(&mut self, mut value: Value) -> Option<()> {
        self.spend(value.text.len())?;
        let depends = self.branch.is_some() || self.may_have_exited || self.loops > 0 && !self.questions.is_empty();
        if let Some(outputs) = &mut self.captured {
            if self.branch.is_some() {
                value.shown = DATA.into();
            }
            outputs.push(value);
            return Some(());
        }
        if value.text.contains(RANDOM) {
            return None;
        }
        let has_words = |line: &&str| line.contains(|c: char| ![VOLATILE, DATA, ' '].contains(&c));
        let echoes = &mut self.noise.echoes;
        for line in value.shown.lines().map(str::trim).filter(has_words).take(MAX_ECHOES - echoes.len()) {
            let earlier = echoes.iter().filter(|echo| echo.branch.is_some()).count() as u32;
            let branch = depends.then(|| earlier * 3 + self.branch.map_or(0, |side| side as u32));
            echoes.push(Echo { pattern: line.to_owned(), branch, looped: self.loops > 0 });
        }
        self.printed.push(value);
        Some(())
    }

    /// What `walk` prints, kept out of the result.
    pub fn capture(&mut self, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<Value> {
        let outer = (self.captured.replace(Vec::new()), self.branch.take());
        walk(self)?;
        let outputs = self.captured.take()?;
        (self.captured, self.branch) = outer;
        Some(Value::join(&outputs, "\n"))
    }

    /// Walks code that runs on only one side of a check.
    pub fn branch(&mut self, side: Branch, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let outer = self.branch;
        // With nothing asked yet, as in `cd x && …`, success is taken for granted.
        if !self.questions.is_empty() || matches!(side, Branch::Failure) {
            self.branch = Some(side);
        }
        walk(self)?;
        self.branch = outer;
        Some(())
    }

    /// Walks a loop once; `rounds` is how often it runs if nothing ends it early.
    pub fn repeat(&mut self, rounds: Option<u64>, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let (slept, jumps) = (std::mem::take(&mut self.sleep_ms), self.jumps);
        let (asked, assigned) = (self.questions.len(), self.variables.len());
        self.loops += 1;
        walk(self)?;
        self.loops -= 1;
        let looks = self.questions.len() > asked;
        self.noise.repeats |= looks && self.sleep_ms > 0;
        if self.sleep_ms == 0 {
            // In a loop that does not sleep, a counter is a result and no noise.
            for variable in self.variables.iter_mut().skip(assigned) {
                variable.value.shown = variable.value.shown.replace(VOLATILE, &DATA.to_string());
            }
        }
        let rounds = rounds.filter(|_| self.jumps == jumps);
        self.may_have_exited |= looks && rounds.is_none();
        self.sleep_ms = slept.saturating_add(self.sleep_ms.saturating_mul(rounds.unwrap_or(1)));
        Some(())
    }

    /// Records a `break`, `continue`, `return` or `exit`.
    pub fn jump(&mut self) -> Option<()> {
        self.jumps += 1;
        self.may_have_exited |= self.branch.is_some();
        Some(())
    }

    /// Whether one of these words, in the current directory, is the path of a device or a pipe.
    pub fn names_stream(&self, words: &[&str]) -> bool {
        let directory = self.place.rsplit(SEPARATOR).next().unwrap_or_default();
        words.iter().any(|word| is_stream(word) || is_stream(&format!("{directory}{word}")))
    }

    pub fn change_directory(&mut self, directory: &str) {
        self.computes = true;
        self.enter_directory(directory);
    }

    fn enter_directory(&mut self, directory: &str) {
        let directory = plain_path(directory);
        if directory.starts_with('/') {
            self.place.truncate(self.place.rfind(SEPARATOR).map_or(0, |at| at + SEPARATOR.len()));
        }
        if !matches!(directory, "" | ".") {
            self.place.push_str(directory.trim_end_matches('/'));
            self.place.push('/');
        }
    }

    /// Records a setting, such as an exported variable, that later questions are asked under.
    pub fn set(&mut self, setting: &str) {
        self.computes = true;
        self.place.extend([SEPARATOR, setting, SEPARATOR]);
    }

    /// Walks code that runs in a shell of its own: on `host` if one is named.
    pub fn in_subshell(&mut self, host: &str, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let outer = self.place.clone();
        self.spend(outer.len())?;
        if !host.is_empty() {
            self.set(host);
        }
        self.descend(walk)?;
        self.place = outer;
        Some(())
    }

    pub fn assign(&mut self, name: &str, mut value: Value) -> Option<()> {
        // `n=$((n + 1))` changes a variable that a persistent shell keeps for later commands.
        if self.inherited.iter().any(|inherited| inherited == name) {
            return None;
        }
        if self.branch.is_some() {
            value.shown = DATA.into();
        }
        self.computes |= !is_number(&value.text);
        // In a loop, the next round reads what this one did.
        let read = self.loops > 0 && self.variables.iter().any(|known| known.name == name && known.read);
        self.variables.push(Variable { name: name.to_owned(), value, read });
        Some(())
    }

    /// Sets a loop's variable. The loop itself uses it, so it counts as read.
    pub fn bind(&mut self, name: &str, value: Value) {
        self.variables.push(Variable { name: name.to_owned(), value, read: true });
    }

    pub fn lookup(&mut self, name: &str) -> Option<Value> {
        let mut latest = None;
        for variable in self.variables.iter_mut().filter(|variable| variable.name == name) {
            variable.read = true;
            latest = Some(&variable.value);
        }
        let Some(value) = latest.cloned() else {
            self.inherited.push(name.to_owned());
            return self.ask(Source::Content, format!("${name}"));
        };
        self.spend(value.text.len() + value.shown.len())?;
        Some(value)
    }
}
