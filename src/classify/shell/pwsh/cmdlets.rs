//! The cmdlets that only read, print or wait.

use crate::classify::shell::programs::{self, Call};
use crate::classify::shell::script::{Script, Source};
use crate::classify::shell::value::Value;
use crate::classify::text::{listed, names_action, plain_path};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Status,
    Processes,
    Content,
    Read,
    Search,
    Filter,
    Select,
    /// Passes its input on, at most laid out differently.
    Layout,
    Discard,
    Web,
    Clock,
    Span,
    Random,
    Print,
    Sleep,
    ChangeDirectory,
    ForEach,
}

pub(super) struct Cmdlet {
    /// The cmdlet, then its aliases.
    names: &'static str,
    pub role: Role,
}

const fn cmdlet(names: &'static str, role: Role) -> Cmdlet {
    Cmdlet { names, role }
}

const CMDLETS: &[Cmdlet] = &[
    cmdlet("get-content gc cat type", Role::Read),
    cmdlet("select-string sls", Role::Search),
    cmdlet("select-object select", Role::Select),
    cmdlet("where-object where ?", Role::Filter),
    cmdlet("sort-object sort", Role::Filter),
    cmdlet("measure-object measure", Role::Filter),
    cmdlet("group-object group", Role::Filter),
    cmdlet("format-table ft", Role::Layout),
    cmdlet("format-list fl", Role::Layout),
    cmdlet("out-string out-host", Role::Layout),
    cmdlet("out-null", Role::Discard),
    cmdlet("foreach-object foreach %", Role::ForEach),
    cmdlet("write-output write-host write-warning write-verbose write-information echo write", Role::Print),
    cmdlet("start-sleep sleep", Role::Sleep),
    cmdlet("get-date", Role::Clock),
    cmdlet("new-timespan", Role::Span),
    cmdlet("get-random new-guid", Role::Random),
    cmdlet("set-location cd sl chdir", Role::ChangeDirectory),
    cmdlet("get-process gps ps", Role::Processes),
    cmdlet("get-ciminstance gcim get-wmiobject gwmi", Role::Processes),
    cmdlet("get-childitem gci ls dir", Role::Status),
    cmdlet("get-item gi", Role::Status),
    cmdlet("get-itemproperty gp", Role::Status),
    cmdlet("get-service gsv", Role::Status),
    cmdlet("get-job gjb", Role::Status),
    cmdlet("test-netconnection tnc", Role::Status),
    cmdlet("get-location gl pwd", Role::Content),
    cmdlet("get-command gcm", Role::Content),
    cmdlet("invoke-webrequest iwr", Role::Web),
    cmdlet("invoke-restmethod irm", Role::Web),
];

/// Cmdlets with no alias worth listing.
const PLAIN_STATUS: &str = "test-path test-connection resolve-dnsname get-nettcpconnection \
    get-netudpendpoint get-netadapter get-netipaddress get-winevent get-eventlog get-counter \
    get-psdrive get-volume get-disk get-scheduledtask get-scheduledtaskinfo get-itempropertyvalue \
    get-filehash get-vm get-website get-webapppoolstate get-bitstransfer get-printjob \
    get-smbsession get-hotfix get-uptime get-azvm get-azresourcegroupdeployment wait-process \
    wait-job receive-job";
const PLAIN_FILTERS: &str = "convertfrom-json convertto-json convertfrom-csv convertto-csv \
    import-csv get-unique get-member compare-object join-path split-path resolve-path";

/// Parameters that change nothing of the question: without a value, with one, and naming the
/// operand that would be taken by position anyway.
const COSMETIC_SWITCHES: &str = "-usebasicparsing -autosize -auto -wrap -nonewline -wait -raw";
const COSMETIC_VALUES: &str = "-erroraction -ea -warningaction -wa -timeoutsec -timeout -encoding \
    -width -foregroundcolor -backgroundcolor -fore";
const POSITIONAL: &str = "-path -literalpath -uri -name -property -object -inputobject -message \
    -classname -filterscript";
const COUNTS: &str = "-tail -last -newest -maxevents";
/// The only other parameters that a GET may have.
const WEB_PARAMETERS: &str = "-headers -skipcertificatecheck -skiphttperrorcheck \
    -usedefaultcredentials -useragent -maximumredirection -disablekeepalive -noproxy";

pub(super) fn find(name: &str) -> Option<&'static Cmdlet> {
    const STATUS: Cmdlet = cmdlet("", Role::Status);
    const FILTER: Cmdlet = cmdlet("", Role::Filter);
    (CMDLETS.iter().find(|cmdlet| listed(cmdlet.names, name)))
        .or_else(|| listed(PLAIN_STATUS, name).then_some(&STATUS))
        .or_else(|| listed(PLAIN_FILTERS, name).then_some(&FILTER))
}

impl Cmdlet {
    pub fn run(&self, script: &mut Script, call: Call) -> Option<()> {
        let name = self.names.split(' ').next().filter(|name| !name.is_empty()).unwrap_or(call.name);
        let arguments = self.essentials(script, call)?;
        let has = |parameter: &str| arguments.iter().any(|argument| argument.text == parameter);
        let has_parameters = arguments.iter().any(is_parameter);
        let spelled: Vec<String> = arguments.iter().map(|argument| self.spell(argument)).collect();
        let words: Vec<&str> = [name].into_iter().chain(spelled.iter().map(String::as_str)).collect();
        match self.role {
            // Without `-Keep`, receiving a job's output consumes it.
            Role::Status if name == "receive-job" && !has("-keep") => None,
            Role::Status => call.ask(script, Source::Status, &words),
            Role::Content => call.ask(script, Source::Content, &words),
            Role::Processes => {
                script.noise.processes = true;
                call.ask(script, Source::Status, &words)
            }
            Role::Read if !has_parameters && !arguments.is_empty() => {
                call.read(script, &words[1..], arguments.len() < call.arguments.len() && !script.counts.is_empty())
            }
            Role::Select | Role::Layout if arguments.is_empty() => script.print(call.input?.clone()),
            Role::Select if has("-first") || has("-skip") || has("-index") => call.page(script, &words),
            // Outside Windows `sort` is the program, whose `-o` writes.
            Role::Filter if call.name == "sort" && words.iter().any(|word| word.starts_with("-o")) => None,
            Role::Search => call.page(script, &words),
            Role::Read | Role::Filter | Role::Select | Role::Layout => call.filter(script, &words),
            Role::Discard => Some(()),
            Role::Web => get(script, call, &arguments, name),
            Role::Clock => {
                let reads_now = arguments
                    .first()
                    .is_none_or(|first| listed("-format -uformat -f -asutc -displayhint", &first.text));
                call.ask(
                    script,
                    if reads_now && call.input.is_none() { Source::Clock } else { Source::Computed },
                    &words,
                )
            }
            Role::Random => {
                script.is_active = true;
                script.print(Value::random())
            }
            Role::Span => {
                let mut ends = Value::join(&arguments, "");
                if has("-start") && !has("-end") {
                    ends.push(&script.ask(Source::Clock, "now".into())?);
                }
                let span = script.subtract(words.join(" "), &ends)?;
                script.print(span)
            }
            Role::Print => script.print(call.input.cloned().unwrap_or_else(|| Value::join(&arguments, " "))),
            Role::Sleep => {
                script.sleep(&words[1..]);
                Some(())
            }
            Role::ChangeDirectory => {
                let [_, directory] = words[..] else {
                    return None;
                };
                programs::run(script, &["cd", directory].map(Value::constant), None)
            }
            Role::ForEach => None,
        }
    }

    /// The arguments that say what is asked, with parameter names in lower case.
    fn essentials(&self, script: &mut Script, call: Call) -> Option<Vec<Value>> {
        let pages = call.texts().any(|word| listed("-skip -skiplast", &word.to_ascii_lowercase()));
        let mut kept = Vec::new();
        let mut arguments = call.arguments.iter();
        while let Some(argument) = arguments.next() {
            if !is_parameter(argument) {
                kept.push(argument.clone());
                continue;
            }
            let parameter = argument.text.to_ascii_lowercase();
            if listed(COSMETIC_VALUES, &parameter) {
                arguments.next()?;
            } else if listed(COUNTS, &parameter) && !pages {
                script.counts.push(arguments.next()?.text.clone());
            } else if listed("-outvariable -ov -errorvariable -ev", &parameter) {
                return None;
            } else if parameter == "-name" && arguments.len() == 0
                || !listed(COSMETIC_SWITCHES, &parameter) && !listed(POSITIONAL, &parameter)
            {
                kept.push(Value::constant(parameter));
            }
        }
        Some(kept)
    }

    /// Spells `.\a\b` as `a/b`, except where a backslash may belong to a pattern.
    fn spell(&self, argument: &Value) -> String {
        match self.role {
            Role::Search | Role::Filter => {
                argument.text.strip_prefix(".\\").filter(|rest| rest.contains('.')).unwrap_or(&argument.text).to_owned()
            }
            _ => plain_path(&argument.text.replace('\\', "/")).to_owned(),
        }
    }
}

fn is_parameter(argument: &Value) -> bool {
    matches!(argument.shown.as_bytes(), [b'-', letter, ..] if letter.is_ascii_alphabetic())
        && !argument.text.contains(' ')
}

fn get(script: &mut Script, call: Call, arguments: &[Value], name: &str) -> Option<()> {
    let mut words = vec![name.to_owned()];
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if argument.text == "-method" {
            arguments.next().filter(|method| listed("get head", &method.text.to_ascii_lowercase()))?;
        } else if is_parameter(argument) && !listed(WEB_PARAMETERS, &argument.text) || names_action(&argument.text) {
            return None;
        } else {
            words.push(argument.url());
        }
    }
    // Piped input becomes the body of the request.
    call.input.is_none().then_some(())?;
    call.ask(script, Source::Status, &words.iter().map(String::as_str).collect::<Vec<_>>())
}
