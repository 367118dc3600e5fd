use serde_json::json;

use super::syntax::Cause::{self, *};
use super::syntax::diagnose;
use crate::protocol::JsonFacts;

/// `⚑` stands where the host's parser stops, and `✗` where the mistake is.
#[track_caller]
fn check(marked: &str, cause: Cause) {
    let place = |mark: char, other: char| {
        let text = marked.replace(other, "");
        let before = &text[..text.find(mark).unwrap()];
        (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().to_owned())
    };
    let (line, before) = place('⚑', '✗');
    let compiled = json!({"error": {"message": "m", "line": line, "column": before.encode_utf16().count()}});
    let code = marked.replace(['⚑', '✗'], "");
    let found = diagnose(&code, "m", &JsonFacts::new(&|_| compiled.to_string())).unwrap();
    assert_eq!(((found.line, found.before.to_owned()), found.cause), (place('✗', '⚑'), cause));
}

#[test]
fn a_backtick_that_is_text() {
    check("run(`a✗`⚑nb`)", EarlyBacktick { backticks: 3 });
    check("const ok = `a`;\nconst md = `see ✗`./x` ⚑and`", EarlyBacktick { backticks: 6 });
    check("write(`Code:\n✗```sh\n⚑ls\n```\n`)", EarlyBacktick { backticks: 8 });
    check("run(`Get-Item ✗`\r\n  -Path ⚑x`)", EarlyBacktick { backticks: 3 });
}

#[test]
fn a_substitution_for_the_shell() {
    for inside in ["A⚑:-b", "⚑#list[@]", "list[⚑@]", "env⚑:PATH", "name%⚑%.*", "⚑{ secrets.A }"] {
        check(&format!("run(`echo ${{fine}} ✗${{{inside}}}`)"), ShellSubstitution);
    }
    check("run(`echo ✗${path//a/b}`)\n⚑next()", ShellSubstitution);
}

#[test]
fn what_is_left_open_or_closed_twice() {
    check("const a = ✗'one\ntwo⚑';", UnterminatedString);
    check("const a = `x`, b = ⚑✗`one\ntwo", UnterminatedTemplate);
    check("f(() => ✗{\n  g();\n⚑", UnclosedBracket);
    check("f();\n✗}\ng();⚑", StrayBracket);
    check("⚑✗export default 1", Export);
}

#[test]
fn sound_text_before_the_place_is_not_blamed() {
    check("const a = `x`.trim(), b = `${c ? `y` : 'z'}` as string;\nconst ⚑✗= 1;", Unknown);
    check("// it's a `note`x`\nconst r = /[/'`]/, s = '`';\nlet 😀⚑✗;", Unknown);
    check("const a = `${b % 2}` + `${c / d}`; ⚑✗)", StrayBracket);
}
