//! Properties and methods. Reading a property is harmless; a method must be known to be.

use tree_sitter::Node;

use super::PowerShell;
use crate::classify::shell::{Script, Source, Value};
use crate::classify::syntax::parts;
use crate::classify::text::listed;

const PURE_METHODS: &str = "tostring trim trimend trimstart split substring contains startswith \
    endswith indexof tolower toupper padleft padright equals gettype addmilliseconds addseconds \
    addminutes addhours adddays subtract touniversaltime tolocaltime tolongtimestring \
    toshorttimestring tounixtimeseconds refresh";
/// Types whose static members only compute.
const PURE_TYPES: &str = "math string timespan regex convert io.path";
const CLOCKS: &str = "datetime::now datetime::utcnow datetimeoffset::now datetimeoffset::utcnow \
    diagnostics.stopwatch::startnew";
const STATIC_READS: &str = "io.file::exists io.file::readalltext io.file::readalllines \
    io.file::getlastwritetime io.directory::exists io.directory::getfiles \
    environment::getenvironmentvariable";
/// Properties that grow for as long as a process runs.
const RUNNING_TIMES: &str = "cpu totalprocessortime userprocessortime";

impl PowerShell<'_> {
    pub(super) fn member(self, script: &mut Script, node: Node) -> Option<Value> {
        let pieces = parts(node);
        let [owner, member, lists @ ..] = &*pieces else { return None };
        let name = self.name(*member);
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some(())?;
        let arguments: Vec<Node> = lists.iter().flat_map(|list| parts(*list)).flat_map(parts).collect();
        let arguments = Value::join(&self.expressions(script, &arguments)?, ",");
        if owner.kind() == "type_literal" {
            let owner = self.name(*owner).trim_matches(['[', ']']).trim_start_matches("system.");
            return static_member(script, owner, name, arguments);
        }
        (lists.is_empty() || listed(PURE_METHODS, name)).then_some(())?;
        let mut owner = self.expression(script, *owner)?;
        let text = format!("{}.{name}({})", owner.text, arguments.text);
        owner.push(&arguments);
        let value = script.derive(text, &owner)?;
        Some(if listed(RUNNING_TIMES, name) { Value::volatile(value.text) } else { value })
    }
}

fn static_member(script: &mut Script, owner: &str, name: &str, arguments: Value) -> Option<Value> {
    let member = format!("{owner}::{name}");
    let text = format!("{member}({})", arguments.text);
    match &*member {
        "threading.thread::sleep" => script.sleep(&["-Milliseconds", &arguments.text])?,
        "console::writeline" => script.print(arguments)?,
        "io.path::gettempfilename" | "io.path::getrandomfilename" => return None,
        _ if listed(CLOCKS, &member) => return script.ask(Source::Clock, text),
        _ if listed(STATIC_READS, &member) => return script.ask(Source::Status, text),
        _ if listed(PURE_TYPES, owner) => return script.derive(text, &arguments),
        _ => return None,
    }
    Some(Value::default())
}
