//! The files that a command line writes.

use indexmap::IndexSet;

use super::invocations::{Invocation, invocations};
use crate::classify::text::{is_flag, listed, plain_path};

const OUTPUT_FLAGS: &str = "--output --out --outfile --out-file --output-file --outputfile --output-document \
    --log --logfile --log-file --log-path --report --junitxml --junit-xml -outfile -logfile \
    -redirectstandardoutput -redirectstandarderror";
/// Programs for which `-o` is not an output.
const OTHER_USES_OF_O: &str = "grep egrep rg ps ssh scp find set mount kubectl oc az lsof pytest";
const WRITING_CMDLETS: &str = "out-file tee-object set-content add-content";
const NO_FILES: &str = "- nul $null";

/// The files that a command writes by redirection, `tee` or a common output flag, as it spells them
/// but for a leading `./`.
pub(crate) fn written_files(command: &str) -> Vec<String> {
    let mut files = IndexSet::new();
    for program in invocations(command) {
        let paths = program.outputs.iter().map(String::as_str).chain(named_outputs(&program));
        let is_file =
            |path: &&str| !path.is_empty() && !path.starts_with("/dev/") && !listed(NO_FILES, &path.to_lowercase());
        files.extend(paths.map(|path| plain_path(path.trim_start_matches(".\\"))).filter(is_file).map(str::to_owned));
    }
    files.into_iter().collect()
}

fn named_outputs(program: &Invocation) -> Vec<&str> {
    if program.name == "tee" {
        return program.operands().collect();
    }
    let is_cmdlet = listed(WRITING_CMDLETS, &program.name);
    let mut paths = Vec::new();
    for (at, word) in program.words().enumerate() {
        let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        let value = attached.or_else(|| program.words().nth(at + 1)).filter(|value| !is_flag(value));
        let lower = flag.to_ascii_lowercase();
        if is_cmdlet && listed("-path -filepath -literalpath", &lower) {
            return value.into_iter().collect();
        }
        let is_output = listed(OUTPUT_FLAGS, &lower)
            || flag == "-o" && !listed(OTHER_USES_OF_O, &program.name)
            || matches!((&*program.name, flag), ("wget", "-O") | ("dd", "of"));
        // `--output json` names a format.
        let is_path = |value: &&str| value.contains(['.', '/', '\\']) || flag.len() == 2;
        paths.extend(value.filter(|_| is_output).filter(is_path));
    }
    paths.extend(program.operands().next().filter(|_| is_cmdlet));
    paths
}
