//! What makes two calls the same call: their tool and arguments, less what does not matter.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value};

use super::readers::is_shell;
use crate::classify::text::{hash, plain_path};
use crate::classify::{self, NumberedName};

/// Their result is the person's answer, which is news whatever it says.
const QUESTIONS: [&str; 2] = ["ask_user_question", "exit_plan_mode"];
const TIME_LIMITS: [&str; 3] = ["timeoutMs", "timeout_ms", "timeout"];
/// On the host's own tools these are only shown to the person. On any other, a description may be the data.
const CAPTIONS: [&str; 2] = ["description", "justification"];
const PATHS: [&str; 3] = ["file_path", "path", "filename"];
const CONTENTS: [&str; 3] = ["content", "file_text", "contents"];
/// The arguments that may be quoted to name a call. Any other may be a secret.
const SUBJECTS: [&str; 6] = ["url", "query", "pattern", "selector", "name", "id"];
const CREDENTIALS: [&str; 8] = ["token", "Token", "auth", "password", "secret", "api_key", "apiKey", "profile"];
const RATE_LIMITS: [&str; 5] = ["rate limit", "rate-limit", "limiter", "throttl", "429"];
const EDITED_TEXTS: [[&str; 2]; 2] = [["old_string", "new_string"], ["old_str", "new_str"]];
/// These arguments say how a tool is to act, and not on what. So does any other that has several words.
const WORDINGS: &str = "query q pattern text message content contents file_text prompt offset limit old_string \
    new_string old_str new_str description justification";
/// These name what a tool acts on, even if they have several words.
const NAMES: [&str; 5] = ["name", "title", "id", "url", "selector"];
/// How many of a call's arguments are looked for in its error, and how long each may be.
const MAX_ECHOED: usize = 16;
const MAX_ECHOED_BYTES: usize = 1024;
const MAX_SUBJECT_BYTES: usize = 256;
const MAX_PLAN_ITEMS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Identity {
    /// Equal for the same call. It is made of `other_arguments`, and of the command or the path.
    pub key: u64,
    /// A hash of the tool, and of every argument that matters apart from the command or the path.
    pub(super) other_arguments: u64,
    /// Its path, or another argument that names it.
    pub subject: String,
    /// The sleeps around a command, which are no part of its key.
    pub sleep_ms: u64,
    /// It writes given text to a file with a counter in its name, which is no part of its key.
    pub numbered: Option<NumberedName>,
    /// A hash of the tool and what it acts on, such as a file, however the other arguments are worded.
    pub target: u64,
    /// The values of those other arguments, which an error may quote.
    pub wording: Vec<String>,
    /// Where in its target it begins, as the `offset` of a read does.
    pub offset: u64,
    /// A hash of the tool and the names and types of its arguments, which the host checks before it runs a call.
    pub form: u64,
    /// A hash of the tool, with the host and the credentials in its arguments.
    pub credentials: u64,
    /// Its description says that it tests a rate limit.
    pub tests_rate_limit: bool,
    /// Its name or its command says that it blocks until something happens.
    pub may_block: bool,
    /// The sum of the numbers in its description, which grows if the model is counting its runs.
    pub number: u64,
    /// Its description says how many runs there will be, as "run 7 of 10" does.
    pub has_total: bool,
    /// One of its arguments has several words, so it is no mere key press or click.
    pub has_prose: bool,
    /// For a call that names something by an id: a hash of the id, and one of the rest of the call.
    pub reference: Option<(u64, u64)>,
    pub plan: Option<Plan>,
}

/// A to-do list, as a hash of each item.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub finished: Vec<u64>,
    pub open: Vec<u64>,
}

impl Plan {
    pub(crate) fn finishes_an_item_of(&self, earlier: &Self) -> bool {
        self.finished.len() > earlier.finished.len() || self.finished.iter().any(|item| earlier.open.contains(item))
    }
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
        let (other_arguments, credentials) = hash_fields(tool, fields, main.map(|(name, _)| name));
        let mut identity =
            Self { other_arguments, credentials, may_block: classify::names_wait(tool), ..Self::default() };
        identity.read_description(find(&["description"]).map_or("", |(_, text)| text));
        let mut texts = fields.iter().filter(|(name, _)| !CAPTIONS.contains(&name.as_str()));
        identity.has_prose = texts.any(|(_, value)| value.as_str().is_some_and(|text| text.contains(' ')));
        identity.read_target(tool, fields, main);
        let main_hash = match main {
            Some(("code", code)) => hash_code(code),
            Some(("command", line)) => {
                let summary = classify::summarise(line, None);
                (identity.sleep_ms, identity.may_block, identity.numbered) =
                    (summary.sleep_ms, summary.may_block, summary.numbered);
                summary.hash
            }
            Some((_, path)) => {
                let has_content = find(&CONTENTS).is_some_and(|(_, content)| !content.trim_start().is_empty());
                identity.numbered = has_content.then(|| NumberedName::of(path)).flatten();
                identity.subject = start_of(path);
                let hidden = identity.numbered.as_ref().and_then(|name| without_counter_in_file_name(name, path));
                hash(plain_path(hidden.as_deref().unwrap_or(path)))
            }
            None => {
                let brief = || find(&["description"]).filter(|_| tool.starts_with("subagent"));
                identity.subject = find(&SUBJECTS).or_else(brief).map(|(_, text)| start_of(text)).unwrap_or_default();
                identity.plan = (tool == "todo_write").then(|| plan(&arguments["todos"])).flatten();
                0
            }
        };
        identity.key = hash((other_arguments, main_hash));
        identity.reference = fields.iter().find(|(name, _)| is_reference(name)).map(|(name, value)| {
            let id = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (hash(id), hash((other_arguments.wrapping_sub(hash((name, value))), main_hash)))
        });
        Some(identity)
    }

    fn read_target(&mut self, tool: &str, fields: &Map<String, Value>, main: Option<(&str, &str)>) {
        let is_wording = |name: &str, value: &Value| {
            let is_name = NAMES.contains(&name) || main.is_some_and(|(main, _)| main == name);
            !is_name
                && (WORDINGS.split(' ').any(|it| it == name) || value.as_str().is_some_and(|text| text.contains(' ')))
        };
        self.offset = fields.get("offset").and_then(Value::as_u64).unwrap_or(0);
        (self.target, self.form) = (hash(tool), hash((tool, fields.get("sandbox_permissions"))));
        for (name, value) in fields {
            self.form = self.form.wrapping_add(hash((name, std::mem::discriminant(value))));
            if !is_wording(name, value) {
                self.target = self.target.wrapping_add(hash((name, value)));
            } else if let Some(text) = value.as_str().filter(|text| text.len() <= MAX_ECHOED_BYTES) {
                self.wording.push(text.to_owned());
            } else {
                self.wording.extend(value.as_number().map(ToString::to_string));
            }
        }
        self.wording.truncate(MAX_ECHOED);
    }

    fn read_description(&mut self, description: &str) {
        let description = start_of(description).to_ascii_lowercase();
        let numbers = description.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
        self.number = numbers.clone().map(u64::from).sum();
        self.has_total = numbers.count() > 1 && (description.contains(" of ") || description.contains('/'));
        self.tests_rate_limit = RATE_LIMITS.iter().any(|words| description.contains(words));
    }

    /// Its key without the counter, if its command or its path names a file that an earlier call wrote.
    pub(crate) fn key_without(&self, counter: &NumberedName, command: Option<&str>) -> Option<u64> {
        let main_hash = match command {
            Some(line) => counter.without_counter_in(line).map(|_| classify::summarise(line, Some(counter)).hash)?,
            None => hash(plain_path(&without_counter_in_file_name(counter, &self.subject)?)),
        };
        Some(hash((self.other_arguments, main_hash)))
    }
}

fn is_reference(name: &str) -> bool {
    matches!(name, "id" | "ref" | "uid") || name.ends_with("_id") || name.ends_with("Id")
}

/// For an edit that only changes a number in a comment: the names of its two texts, and what is left
/// of either without such numbers. In Markdown, what looks like a comment is a heading.
fn renumbering(fields: &Map<String, Value>) -> Option<([&'static str; 2], String)> {
    let names = *EDITED_TEXTS.iter().find(|[old, _]| fields.contains_key(*old))?;
    let is_markdown = PATHS.iter().filter_map(|name| fields.get(*name)?.as_str()).any(|path| path.ends_with(".md"));
    let without_numbers = |line: &str| {
        let comment = ["// ", "# ", "/* ", "-- "].iter().filter_map(|mark| line.find(mark)).min();
        let (code, comment) = line.split_at(comment.unwrap_or(line.len()));
        code.to_owned() + &comment.replace(|c: char| c.is_ascii_digit(), "") + "\n"
    };
    let [old, new] =
        names.map(|name| Some(fields.get(name)?.as_str()?.lines().map(without_numbers).collect::<String>()));
    Some((names, old.filter(|old| !is_markdown && Some(old) == new.as_ref())?))
}

fn without_counter_in_file_name(counter: &NumberedName, path: &str) -> Option<String> {
    let (directory, file) = path.split_at(path.rfind(['/', '\\']).unwrap_or(0));
    counter.without_counter_in(file).map(|file| format!("{directory}{file}"))
}

/// Gives a hash of the arguments that matter apart from `main`, and one of the host and credentials among them.
fn hash_fields(tool: &str, fields: &Map<String, Value>, main: Option<&str>) -> (u64, u64) {
    let is_hosts_own = !tool.starts_with("mcp__");
    let mut credentials = hash(tool);
    let (renumbered, text) = renumbering(fields).unzip();
    let mut other_arguments = hash((credentials, text));
    for (name, value) in fields {
        let name = name.as_str();
        let is_cosmetic = TIME_LIMITS.contains(&name) && fields.len() > 1 || is_hosts_own && CAPTIONS.contains(&name);
        if is_cosmetic || Some(name) == main || renumbered.is_some_and(|names| names.contains(&name)) {
            continue;
        }
        other_arguments = other_arguments.wrapping_add(hash((name, value)));
        if name == "url" {
            credentials = hash((credentials, value.as_str().and_then(classify::host_of)));
        } else if !is_hosts_own && CREDENTIALS.iter().any(|word| name.contains(word)) {
            credentials = hash((credentials, value));
        }
    }
    (other_arguments, credentials)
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
