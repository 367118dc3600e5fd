//! One command's words, and the ways to record what it reads.

use crate::classify::shell::{SEPARATOR, Script, Source, Value};
use crate::classify::text::is_log;

/// One command as it is about to run.
#[derive(Clone, Copy)]
pub(in crate::classify::shell) struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a [Value],
    /// What is piped into it.
    pub input: Option<&'a Value>,
}

impl<'a> Call<'a> {
    pub fn texts(self) -> impl Iterator<Item = &'a str> + Clone {
        self.arguments.iter().map(|argument| &*argument.text)
    }

    pub fn words(self) -> Vec<&'a str> {
        self.texts().collect()
    }

    /// Whether this text ends an argument that is known in advance, and so cannot turn out to be something else.
    pub fn is_known(self, text: &str) -> bool {
        self.arguments.iter().any(|word| word.known().is_some_and(|known| known.ends_with(text)))
    }

    /// Its name and its arguments.
    pub fn as_written(self) -> Vec<&'a str> {
        [self.name].into_iter().chain(self.texts()).collect()
    }

    /// Records the call as the question that `words` spell, and prints its answer.
    pub fn ask(self, script: &mut Script, source: Source, words: &[&str]) -> Option<()> {
        let mut text = words.join(SEPARATOR);
        if let Some(input) = self.input {
            text = [&input.text, "|", &text].join(SEPARATOR);
        }
        let answer = script.ask(source, text)?;
        script.print(answer)
    }

    /// Like [`Self::ask`], for a command that reads its input or else the files it names.
    pub fn filter(self, script: &mut Script, words: &[&str]) -> Option<()> {
        (!script.names_stream(&words[1..])).then_some(())?;
        let source = match self.input {
            Some(input) if input.is_volatile() && !input.has_data() && script.noise.clock => Source::Clock,
            Some(_) => Source::Computed,
            None if words[1..].iter().any(|word| is_log(word)) => Source::Status,
            None => Source::Content,
        };
        self.ask(script, source, words)
    }

    /// Like [`Self::filter`], for a command that searches its input or cuts it by position.
    pub fn page(self, script: &mut Script, words: &[&str]) -> Option<()> {
        // In `tail -n 200 | head`, the count says which page is shown; before `grep`, how far back it looks.
        let is_cut = self.input.is_some_and(|input| !input.text.contains('|'));
        let counts = if is_cut { script.counts.join(" ") } else { String::new() };
        self.filter(script, &[words, &[&counts]].concat())
    }

    /// Records a read of whole files, or of their ends. `cat a` and `tail a` have the same target.
    pub fn read(self, script: &mut Script, paths: &[&str], from_end: bool) -> Option<()> {
        if paths.is_empty() {
            script.computes = true;
            return script.print(self.input.cloned().unwrap_or_else(|| Value::data("")));
        }
        (!script.names_stream(paths)).then_some(())?;
        let is_status = from_end || paths.iter().any(|path| is_log(path));
        self.ask(script, if is_status { Source::Status } else { Source::Content }, &[&["read"], paths].concat())
    }
}
