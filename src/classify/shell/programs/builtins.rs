//! The shell's own commands, which print, test or change its state.

use super::call::Call;
use crate::classify::shell::{SEPARATOR, Script, Source, Value};
use crate::classify::text::{is_flag, is_number, listed, plain_path};

const FILE_TESTS: &str = "-e -f -d -s -r -w -x -L -h -S -p -b -c -nt -ot";

pub(super) fn echo(script: &mut Script, call: Call) -> Option<()> {
    let flags = call.texts().take_while(|word| listed("-n -e -E -ne -en", word)).count();
    let mut line = Value::join(&call.arguments[flags..], " ");
    if call.texts().take(flags).any(|flag| flag.contains('e')) {
        decode(script, &mut line);
    }
    script.print(line)
}

pub(super) fn printf(script: &mut Script, call: Call) -> Option<()> {
    let (format, arguments) = call.arguments.split_first().filter(|(format, _)| format.text != "-v")?;
    let Some(mut rest) = format.known() else {
        return echo(script, call);
    };
    let (mut line, mut arguments) = (Value::default(), arguments.iter());
    while let Some((literal, conversion)) = rest.split_once('%') {
        line.push_str(literal);
        let end = conversion.find(|c: char| c.is_ascii_alphabetic() || c == '%')?;
        rest = &conversion[end + 1..];
        let argument = if conversion.starts_with('%') { None } else { arguments.next() };
        match (&conversion[..=end], argument) {
            (_, None) => line.push_str("%"),
            ("s", Some(argument)) => line.push(argument),
            ("d", Some(argument)) if is_number(&argument.text) => line.push(argument),
            (conversion, Some(argument)) => {
                line.push(&script.derive(format!("%{conversion} {}", argument.text), argument)?);
            }
        }
    }
    line.push_str(rest);
    arguments.for_each(|argument| {
        line.push(argument);
        line.push_str("\n");
    });
    decode(script, &mut line);
    script.print(line)
}

fn decode(script: &mut Script, line: &mut Value) {
    line.shown = line.shown.replace("\\n", "\n").replace("\\t", "\t");
    // Any other escape, such as `\x41`, is being decoded.
    script.computes |= line.shown.contains('\\');
}

pub(super) fn change_directory(script: &mut Script, call: Call) -> Option<()> {
    // In a persistent shell, `cd -` and `cd ..` lead somewhere new each time, so they are work.
    let [directory] = call.arguments else { return None };
    let only_goes_up = directory.text != "/" && directory.text.split('/').all(|part| matches!(part, ".." | ""));
    (directory.text != "-" && !only_goes_up).then(|| script.change_directory(&directory.text))
}

pub(super) fn set(script: &mut Script, call: Call) -> Option<()> {
    script.computes = true;
    let is_option = |word| is_flag(word) && word != "--" || listed("+e +x pipefail", word);
    (!call.arguments.is_empty() && call.texts().all(is_option)).then_some(())
}

pub(super) fn test(script: &mut Script, call: Call) -> Option<()> {
    let conditions = call.arguments.split(|word| listed("&& || -a -o", &word.text));
    for condition in conditions {
        // Whether a check is negated changes the wording, not the question.
        let words = condition.iter().map(|word| plain_path(&word.text)).filter(|word| *word != "!");
        let text = words.clone().collect::<Vec<_>>().join(SEPARATOR);
        let answer = if words.clone().any(|word| listed(FILE_TESTS, word)) {
            script.ask(Source::Status, text)?
        } else {
            script.derive(text, &Value::join(condition, ""))?
        };
        if answer.has_data() {
            script.print(answer)?;
        }
    }
    Some(())
}
