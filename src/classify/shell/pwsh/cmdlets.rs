//! The cmdlets that only read, print or wait.

use crate::classify::shell::programs::{self, Call};
use crate::classify::shell::{Script, Source, Value};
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

/// A cmdlet by its full name, whichever alias was written.
pub(super) struct Cmdlet<'a> {
    name: &'a str,
    pub role: Role,
}

/// Each row has a cmdlet, and then its aliases.
const CMDLETS: &[(&str, Role)] = &[
    ("get-content gc cat type", Role::Read),
    ("select-string sls", Role::Search),
    ("select-object select", Role::Select),
    ("where-object where ?", Role::Filter),
    ("sort-object sort", Role::Filter),
    ("measure-object measure", Role::Filter),
    ("group-object group", Role::Filter),
    ("format-table ft", Role::Layout),
    ("format-list fl", Role::Layout),
    ("out-string out-host", Role::Layout),
    ("out-null", Role::Discard),
    ("foreach-object foreach %", Role::ForEach),
    ("write-output write-host write-warning write-verbose write-information echo write", Role::Print),
    ("start-sleep sleep", Role::Sleep),
    ("get-date", Role::Clock),
    ("new-timespan", Role::Span),
    ("get-random new-guid", Role::Random),
    ("set-location cd sl chdir", Role::ChangeDirectory),
    ("get-process gps ps", Role::Processes),
    ("get-ciminstance gcim get-wmiobject gwmi", Role::Processes),
    ("get-childitem gci ls dir", Role::Status),
    ("get-item gi", Role::Status),
    ("get-itemproperty gp", Role::Status),
    ("get-service gsv", Role::Status),
    ("get-job gjb", Role::Status),
    ("test-netconnection tnc", Role::Status),
    ("get-location gl pwd", Role::Content),
    ("get-command gcm", Role::Content),
    ("invoke-webrequest iwr", Role::Web),
    ("invoke-restmethod irm", Role::Web),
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

/// Parameters that make no difference to what is shown: those without a value, those with one, and those that
/// only name an operand which would be taken by its position anyway.
const COSMETIC_SWITCHES: &str = "-usebasicparsing -autosize -auto -wrap -nonewline -wait -raw";
const COSMETIC_VALUES: &str = "-erroraction -ea -warningaction -wa -timeoutsec -timeout -encoding \
    -width -foregroundcolor -backgroundcolor -fore";
const POSITIONAL: &str = "-path -literalpath -uri -name -property -object -inputobject -message \
    -classname -filterscript";
const COUNTS: &str = "-tail -last -newest -maxevents";
/// The only other parameters that a GET may have.
const WEB_PARAMETERS: &str = "-headers -skipcertificatecheck -skiphttperrorcheck \
    -usedefaultcredentials -useragent -maximumredirection -disablekeepalive -noproxy";

pub(super) fn find(name: &str) -> Option<Cmdlet<'_>> {
    let (names, role) = CMDLETS.iter().find(|(names, _)| listed(names, name)).copied().or_else(|| {
        listed(PLAIN_STATUS, name)
            .then_some((name, Role::Status))
            .or(listed(PLAIN_FILTERS, name).then_some((name, Role::Filter)))
    })?;
    Some(Cmdlet { name: names.split(' ').next()?, role })
}

impl Cmdlet<'_> {
    pub fn run(&self, script: &mut Script, call: Call) -> Option<()> {
        let (name, arguments) = (self.name, self.significant_arguments(script, call)?);
        let has = |parameter: &str| arguments.iter().any(|argument| argument.text == parameter);
        let has_parameters = arguments.iter().any(is_parameter);
        let spelled: Vec<String> = arguments.iter().map(|argument| self.spell(argument)).collect();
        let words: Vec<&str> = [name].into_iter().chain(spelled.iter().map(String::as_str)).collect();
        match self.role {
            // Without `-Keep`, receiving a job's output consumes it.
            Role::Status if name == "receive-job" && !has("-keep") => None,
            Role::Content => call.ask(script, Source::Content, &words),
            Role::Status | Role::Processes => {
                script.noise.processes |= self.role == Role::Processes;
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
                let is_format = |first: &Value| listed("-format -uformat -f -asutc -displayhint", &first.text);
                let reads_now = arguments.first().is_none_or(is_format) && call.input.is_none();
                call.ask(script, if reads_now { Source::Clock } else { Source::Computed }, &words)
            }
            Role::Random => {
                script.computes = true;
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
            Role::Sleep => script.sleep(&words[1..]),
            Role::ChangeDirectory if words.len() == 2 => {
                programs::run(script, &["cd", words[1]].map(Value::constant), None)
            }
            Role::ChangeDirectory | Role::ForEach => None,
        }
    }

    /// The arguments that say what is asked, with parameter names in lower case.
    fn significant_arguments(&self, script: &mut Script, call: Call) -> Option<Vec<Value>> {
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
