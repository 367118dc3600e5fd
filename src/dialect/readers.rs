//! The host's tools, and which of their arguments say what is asked about.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::classify::ProbeKind::{Content, OwnWork, Status};
use crate::classify::shell::{self, Dialect};
use crate::classify::text::{hash, is_log, is_stream, label, plain_path, plain_url};
use crate::classify::{Effect, Probe, ProbeKind, program};

struct Reader {
    name: &'static str,
    kind: ProbeKind,
    /// The string argument that a well-formed call must have.
    subject: Option<&'static str>,
    /// Arguments that change only how long to wait.
    waits: &'static [&'static str],
    /// Arguments that change only how much is shown.
    counts: &'static [&'static str],
}

const fn reader(name: &'static str, kind: ProbeKind, subject: Option<&'static str>) -> Reader {
    Reader { name, kind, subject, waits: &[], counts: &[] }
}

const READERS: &[Reader] = &[
    Reader { waits: &["wait", "timeout_ms"], ..reader("job_output", OwnWork, Some("job_id")) },
    reader("job_list", OwnWork, None),
    reader("list_agents", OwnWork, None),
    Reader { counts: &["count"], ..reader("terminal_read", Status, Some("sessionId")) },
    reader("terminal_list", Status, None),
    Reader { waits: &["submit"], ..reader("terminal_send", Status, Some("sessionId")) },
    reader("get_goal", Status, None),
    reader("schedule_list", Status, None),
    reader("team_task_list", Status, None),
    reader("team_task_get", Status, None),
    reader("read_mcp_resource", Status, Some("uri")),
    reader("web_fetch", Status, Some("url")),
    Reader { counts: &["limit"], ..reader("read", Content, Some("file_path")) },
    reader("read_image", Content, Some("file_path")),
    reader("grep", Content, Some("pattern")),
    reader("glob", Content, Some("pattern")),
    reader("str_replace_editor", Content, Some("path")),
];

const PATH_ARGUMENTS: [&str; 2] = ["file_path", "path"];
const COSMETIC_ARGUMENTS: [&str; 2] = ["description", "timeoutMs"];

fn dialect(tool: &str) -> Option<Dialect> {
    match tool {
        "bash" => Some(Dialect::Bash),
        "pwsh" => Some(Dialect::PowerShell),
        _ => None,
    }
}

pub(super) fn is_shell(tool: &str) -> bool {
    dialect(tool).is_some()
}

/// Whether [`call`] can answer anything but work for this tool.
pub(crate) fn is_reader(tool: &str) -> bool {
    is_shell(tool) || READERS.iter().any(|reader| reader.name == tool)
}

/// Reads a program's source for what its nested calls and its result do not show.
pub(crate) fn program_traits(code: &str) -> program::Traits {
    program::traits(code, |tool, arguments| {
        // Only these tools have arguments that can turn a read into a change.
        let may_change = is_shell(tool) || matches!(tool, "str_replace_editor" | "terminal_send");
        is_reader(tool) && (!may_change || arguments().is_some_and(|given| !matches!(call(tool, &given), Effect::Work)))
    })
}

/// Classifies a call of any tool but `run_code`.
pub(crate) fn call(tool: &str, arguments: &Value) -> Effect {
    if !matches!(arguments["run_in_background"], Value::Null | Value::Bool(false)) {
        return Effect::Work;
    }
    let effect = match dialect(tool) {
        Some(dialect) => shell_call(dialect, arguments),
        None => reader_call(tool, arguments).map(Effect::Probe),
    };
    effect.unwrap_or(Effect::Work)
}

/// The probe made by a tool that the configuration says only reads status.
pub(crate) fn named_probe(tool: &str, arguments: &Value) -> Probe {
    let fields = sorted(arguments).into_iter().filter(|(key, _)| *key != "description").collect::<Vec<_>>();
    let shown =
        fields.iter().filter_map(|(_, value)| value.as_str().map(label).or(value.as_number().map(|n| n.to_string())));
    let name = shown.fold(tool.to_owned(), |name, value| label(&format!("{name} {value}")));
    let target = hash((tool, fields));
    Probe::new(target, target, name, Status)
}

fn shell_call(dialect: Dialect, arguments: &Value) -> Option<Effect> {
    let workdir = match &arguments["workdir"] {
        Value::Null => "",
        workdir => workdir.as_str()?,
    };
    // The same command with wider permissions is a new attempt, not another look.
    if !arguments["sandbox_permissions"].is_null() {
        return None;
    }
    shell::classify(dialect, arguments["command"].as_str()?, workdir)
}

fn reader_call(tool: &str, arguments: &Value) -> Option<Probe> {
    let reader = READERS.iter().find(|reader| reader.name == tool)?;
    let only_reads = match tool {
        "str_replace_editor" => arguments["command"] == "view",
        "read" if arguments["file_path"].as_str().is_some_and(is_stream) => false,
        "terminal_send" => arguments["text"] == "",
        _ => arguments.is_object() || arguments.is_null(),
    };
    if !only_reads {
        return None;
    }
    let subject = match reader.subject {
        Some(key) => arguments[key].as_str()?,
        None => "",
    };
    let (mut target, mut counts) = (DefaultHasher::new(), Vec::new());
    tool.hash(&mut target);
    let mut kind = reader.kind;
    for (key, value) in sorted(arguments) {
        match value.as_str() {
            _ if COSMETIC_ARGUMENTS.contains(&key) || reader.waits.contains(&key) => {}
            _ if tool == "job_output" && key != "job_id" => {}
            _ if tool == "terminal_read" && key == "offset" && value == 0 => {}
            _ if reader.counts.contains(&key) => counts.push(value),
            Some(url) if key == "url" => (key, plain_url(url, |_| false)).hash(&mut target),
            Some(path) if PATH_ARGUMENTS.contains(&key) => {
                (key, plain_path(path)).hash(&mut target);
                if is_log(path) {
                    kind = Status;
                }
            }
            _ => (key, value).hash(&mut target),
        }
    }
    let mut wording = target.clone();
    counts.hash(&mut wording);
    let name = format!("{tool} {}", label(subject));
    Some(Probe::new(target.finish(), wording.finish(), label(&name), kind))
}

/// An embedding host may have switched on `serde_json`'s `preserve_order`.
fn sorted(arguments: &Value) -> Vec<(&str, &Value)> {
    let fields = arguments.as_object().into_iter().flatten();
    let mut fields: Vec<_> = fields.map(|(key, value)| (key.as_str(), value)).collect();
    fields.sort_unstable_by_key(|(key, _)| *key);
    fields
}
