//! Commands that take a program of their own: sed, awk and SQL clients.

use super::call::Call;
use crate::classify::arguments::{self, Argument};
use crate::classify::shell::script::{Script, Source};
use crate::classify::text::{listed, plain_path};
use crate::text::{Pattern, pattern};

const SED_FLAGS: &str = "-n -E -r -u -z --quiet --silent --regexp-extended";
/// A program made of addresses, substitutions, and the commands that neither write (`w`) nor execute (`e`).
static SED_ONLY_PRINTS: Pattern = pattern!({
    let up_to = |delimiter: char| format!(r"(\\.|[^\\{delimiter}])*[{delimiter}]");
    let substitutions = "/|#,:@!%_".chars().map(|it| format!("|[sy][{it}]({}){{2}}", up_to(it))).collect::<String>();
    format!(r"^([0-9\s,$~+!;{{}}=pPdDqQnNgGhHxlI]|/{}{substitutions})*$", up_to('/'))
});
const AWK_SIDE_EFFECTS: [&str; 5] = ["system", "getline", "rand", "@load", "@include"];

/// For each SQL client, its flags without and with a value. Those that run or write a file are left out.
const PSQL_FLAGS: [&str; 2] = [
    "-1 -A -a -E -e -H -n -q -t -w -X -x --csv --no-align --tuples-only --quiet --no-psqlrc --expanded --no-password",
    "-c --command -d -F -h -P -p -U -v --dbname --host --port --username --pset --field-separator",
];
const MYSQL_FLAGS: [&str; 2] = [
    "-A -B -E -N -r -s -t -v --batch --silent --raw --skip-column-names --table --vertical --password",
    "-e --execute -D -h -P -S -u --database --host --port --socket --user --protocol --defaults-file --login-path",
];
const SQLITE_FLAGS: [&str; 2] =
    ["-batch -box -column -csv -header -json -line -noheader -readonly -table", "-separator"];
const SQL_READS: &str = "select show describe desc \\d \\dt \\l \\du .tables .schema";
const SQL_WRITES: &str = "insert update delete merge into lock share next";
/// The only words that may precede a parenthesis: any other function might change something.
const SQL_CALLS: &str = "count sum min max avg round coalesce now age length left lower upper cast \
    extract date datetime date_trunc pg_size_pretty pg_database_size pg_relation_size \
    pg_total_relation_size pg_is_in_recovery select from where and or not in exists filter over on \
    as join";

/// Records a call of `sed` or `awk`, if each program that it is given passes `only_prints`.
fn filter(script: &mut Script, call: Call, flags: [&str; 2], only_prints: fn(&str) -> bool) -> Option<()> {
    let words = call.words();
    let mut has_program = false;
    for argument in arguments::read(&words, &flags[..1], &["-e", flags[1]])? {
        let program = match argument {
            Argument::Flag(flag, program) if flag == "-e" => program,
            Argument::Operand(index) if !has_program => words[index],
            _ => continue,
        };
        (call.is_known(program) && only_prints(program)).then_some(())?;
        has_program = true;
    }
    call.page(script, &call.as_written().into_iter().map(plain_path).collect::<Vec<_>>())
}

pub(super) fn sed(script: &mut Script, call: Call) -> Option<()> {
    filter(script, call, [SED_FLAGS, ""], |program| SED_ONLY_PRINTS.is_match(program))
}

pub(super) fn awk(script: &mut Script, call: Call) -> Option<()> {
    filter(script, call, ["", "-F -v"], awk_only_prints)
}

fn awk_only_prints(program: &str) -> bool {
    let pieces: Vec<&str> = program.split('"').collect();
    // With an escaped or unpaired quote, strings cannot be told from code.
    if pieces.len().is_multiple_of(2) || program.contains("\\\"") {
        return false;
    }
    let code: String = pieces.into_iter().step_by(2).collect();
    let redirects = |rest: &str| rest.split([';', '}']).next().is_some_and(|statement| statement.contains(['>', '|']));
    !AWK_SIDE_EFFECTS.iter().any(|name| code.contains(name)) && !code.split("print").skip(1).any(redirects)
}

pub(super) fn sql(script: &mut Script, call: Call) -> Option<()> {
    let ([switches, valued], query_flags) = match call.name {
        "psql" => (PSQL_FLAGS, "-c --command"),
        "sqlite3" => (SQLITE_FLAGS, ""),
        _ => (MYSQL_FLAGS, "-e --execute"),
    };
    // MySQL's `-p` takes a password only if that is attached to it.
    let words: Vec<_> = call.texts().filter(|word| call.name == "psql" || !word.starts_with("-p")).collect();
    let query = |argument| match argument {
        Argument::Flag(flag, query) => listed(query_flags, &flag).then_some(query),
        Argument::Operand(index) => (call.name == "sqlite3").then_some(words[index]),
    };
    let all = arguments::read(&words, &[switches], &[valued])?.into_iter().filter_map(query);
    // The first operand of `sqlite3` is its database.
    let queries: Vec<_> = all.skip(usize::from(call.name == "sqlite3")).collect();
    let only_reads = |query| call.is_known(query) && sql_only_reads(query);
    (call.input.is_none() && !queries.is_empty() && queries.into_iter().all(only_reads)).then_some(())?;
    let words = call.texts().map(|word| word.trim_end_matches([';', ' ']));
    call.ask(script, Source::Status, &[call.name].into_iter().chain(words).collect::<Vec<_>>())
}

fn sql_only_reads(query: &str) -> bool {
    let query = query.to_ascii_lowercase();
    let is_boundary = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    // A name may be quoted, or set apart from its parenthesis by a comment, and is then not known.
    let is_harmless = |before: &str| {
        let (rest, name) = before.split_at(before.trim_end_matches(|c: char| !is_boundary(c)).len());
        let follows_operator =
            rest.is_empty() || rest.ends_with(|c: char| c.is_whitespace() || "(,=<>+-*/|".contains(c));
        follows_operator && (name.is_empty() || listed(SQL_CALLS, name))
    };
    let calls_are_harmless = query.match_indices('(').all(|(at, _)| is_harmless(query[..at].trim_end()));
    let has_comment = ["--", "/*", "#"].iter().any(|mark| query.contains(mark));
    let mut openings = query.split(';').filter_map(|statement| statement.split_whitespace().next());
    openings.all(|word| listed(SQL_READS, word))
        && !query.split(is_boundary).any(|word| listed(SQL_WRITES, word))
        && !query.trim_start().trim_start_matches('\\').trim_end_matches("\\g").contains('\\')
        && calls_are_harmless
        && !has_comment
}
