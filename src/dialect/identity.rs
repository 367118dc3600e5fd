//! What makes two calls the same call: their tool and arguments, less what does not matter.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value};

use super::readers::is_shell;
use crate::classify::text::{hash, plain_path};
use crate::classify::{self, NumberedName};

/// Their result is the person's answer, which is news whatever it says.
const QUESTIONS: [&str; 2] = ["ask_user_question", "exit_plan_mode"];
const TIME_LIMITS: [&str; 3] = ["timeoutMs", "timeout_ms", "timeout"];
/// Captions for the person on the host's own tools. On any other, a description may be the data.
const CAPTIONS: [&str; 2] = ["description", "justification"];
const PATHS: [&str; 3] = ["file_path", "path", "filename"];
const CONTENTS: [&str; 3] = ["content", "file_text", "contents"];
/// The arguments that may be quoted to name a call. Any other may be a secret.
const SUBJECTS: [&str; 6] = ["url", "query", "pattern", "selector", "name", "id"];
const CREDENTIALS: [&str; 8] = ["token", "Token", "auth", "password", "secret", "api_key", "apiKey", "profile"];
const RATE_LIMITS: [&str; 5] = ["rate limit", "rate-limit", "limiter", "throttl", "429"];
const MAX_SUBJECT_BYTES: usize = 256;
const MAX_PLAN_ITEMS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Identity {
    /// Equal for the same call. It is made of `frame`, and of the command or the path.
    pub key: u64,
    frame: u64,
    /// Its path, or another argument that names it.
    pub subject: String,
    /// The sleeps around a command, which are no part of its key.
    pub sleep_ms: u64,
    /// It writes given text to a file with a counter in its name, which is no part of its key.
    pub numbered: Option<NumberedName>,
    /// Stands for the tool, with the host and the credentials in its arguments.
    pub authority: u64,
    /// Its description says that it tests a rate limit.
    pub tests_rate_limit: bool,
    /// Its name says that it blocks until something happens.
    pub is_wait: bool,
    pub plan: Option<Plan>,
}

/// A to-do list, as a hash of each item.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub finished: Vec<u64>,
    pub open: Vec<u64>,
}

impl Identity {
    /// `None` for a call that is new however often it is made, as one whose arguments were left out.
    pub(super) fn read(tool: &str, arguments: &Value) -> Option<Self> {
        if arguments.is_null() || QUESTIONS.contains(&tool) {
            return None;
        }
        let Some(fields) = arguments.as_object() else {
            return Some(Self { key: hash((tool, arguments)), ..Self::default() });
        };
        let find = |names: &[&'static str]| names.iter().find_map(|name| Some((*name, fields.get(*name)?.as_str()?)));
        let main = match tool {
            "run_code" => find(&["code"]),
            _ if is_shell(tool) => find(&["command"]),
            _ => find(&PATHS),
        };
        let (frame, authority) = hash_fields(tool, fields, main.map(|(name, _)| name));
        let is_wait = tool.split('_').any(|word| matches!(word, "wait" | "await" | "sleep"));
        let mut identity = Self { frame, authority, is_wait, ..Self::default() };
        let main_hash = match main {
            Some(("code", code)) => hash_code(code),
            Some(("command", line)) => {
                let gist = classify::gist(line, None);
                let description = find(&["description"]).filter(|(_, text)| text.len() <= MAX_SUBJECT_BYTES);
                let description = description.map(|(_, text)| text.to_ascii_lowercase()).unwrap_or_default();
                identity.tests_rate_limit = RATE_LIMITS.iter().any(|words| description.contains(words));
                (identity.sleep_ms, identity.numbered) = (gist.sleep_ms, gist.numbered);
                gist.hash
            }
            Some((_, path)) => {
                let has_content = find(&CONTENTS).is_some_and(|(_, content)| !content.trim_start().is_empty());
                identity.numbered = has_content.then(|| NumberedName::of(path)).flatten();
                identity.subject = start_of(path);
                let hidden = identity.numbered.as_ref().and_then(|name| hide_in_file_name(name, path));
                hash(plain_path(hidden.as_deref().unwrap_or(path)))
            }
            None => {
                identity.subject = find(&SUBJECTS).map(|(_, text)| start_of(text)).unwrap_or_default();
                identity.plan = (tool == "todo_write").then(|| plan(&arguments["todos"])).flatten();
                0
            }
        };
        identity.key = hash((frame, main_hash));
        Some(identity)
    }

    /// Its key without the counter, if its command or its path names a file that an earlier call wrote.
    pub(crate) fn key_without(&self, counter: &NumberedName, command: Option<&str>) -> Option<u64> {
        let main_hash = match command {
            Some(line) => counter.hidden_in(line).map(|_| classify::gist(line, Some(counter)).hash)?,
            None => hash(plain_path(&hide_in_file_name(counter, &self.subject)?)),
        };
        Some(hash((self.frame, main_hash)))
    }
}

fn hide_in_file_name(counter: &NumberedName, path: &str) -> Option<String> {
    let (directory, file) = path.split_at(path.rfind(['/', '\\']).unwrap_or(0));
    counter.hidden_in(file).map(|file| format!("{directory}{file}"))
}

/// Hashes the arguments that matter but for `main`, and then those that say who asks whom.
fn hash_fields(tool: &str, fields: &Map<String, Value>, main: Option<&str>) -> (u64, u64) {
    let is_hosts_own = !tool.starts_with("mcp__");
    let mut authority = hash(tool);
    let mut frame = authority;
    for (name, value) in fields {
        let name = name.as_str();
        let is_cosmetic = TIME_LIMITS.contains(&name) && fields.len() > 1 || is_hosts_own && CAPTIONS.contains(&name);
        if is_cosmetic || Some(name) == main {
            continue;
        }
        frame = frame.wrapping_add(hash((name, value)));
        if name == "url" {
            authority = hash((authority, value.as_str().and_then(classify::host_of)));
        } else if !is_hosts_own && CREDENTIALS.iter().any(|word| name.contains(word)) {
            authority = hash((authority, value));
        }
    }
    (frame, authority)
}

/// Leaves out indentation, and the lines that are only a comment.
fn hash_code(code: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    code.lines().map(str::trim).filter(|line| !line.starts_with("//")).for_each(|line| line.hash(&mut hasher));
    hasher.finish()
}

fn plan(todos: &Value) -> Option<Plan> {
    let mut plan = Plan::default();
    for item in todos.as_array()? {
        let items = if item["status"] == "completed" { &mut plan.finished } else { &mut plan.open };
        items.push(hash(&item["content"]));
    }
    // A longer list is an ordinary call.
    (plan.finished.len() + plan.open.len() <= MAX_PLAN_ITEMS).then_some(plan)
}

fn start_of(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_SUBJECT_BYTES)].to_owned()
}
