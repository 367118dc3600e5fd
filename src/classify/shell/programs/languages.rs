//! Commands that take a program of their own: sed, awk and SQL clients.

use super::call::Call;
use crate::classify::shell::script::{Script, Source};
use crate::classify::text::{is_flag, listed, plain_path, split_flag};
use crate::text::{Pattern, pattern};

const SED_FLAGS: &str = "-n -E -r -u -z -nE -En -nr -rn --quiet --silent --regexp-extended";
const AWK_ESCAPES: [&str; 5] = ["system", "getline", "rand", "@load", "@include"];

/// A flag of a SQL client, after any that take no value and are joined to it, as in `-1c` or `-BNe`.
static PSQL_FLAG: Pattern = pattern!("^-[01AabEeHlnqSstVWwXxz]*(?:(?<query>c)|(?<file>[foL])|[dFhPpRTUv]|$)");
static MYSQL_FLAG: Pattern = pattern!("^-[ABbCcEfGHiNnqrsTtUvWwX]*(?:(?<query>e)|[DhPpSu]|$)");
const SQL_QUERY_FLAGS: &str = "--command --execute";
/// They run or write a file. A client also accepts the start of one.
const SQL_FILE_FLAGS: &str = "--file --output --log-file --tee --init-command --pager -init -cmd --cmd";
const SQL_READS: &str = "select show describe desc \\d \\dt \\l \\du .tables .schema";
const SQL_WRITES: &str = "insert update delete merge into lock share next";
/// The only words that may precede a parenthesis: any other function might change something.
const SQL_CALLS: &str = "count sum min max avg round coalesce now age length left lower upper cast \
    extract date datetime date_trunc pg_size_pretty pg_database_size pg_relation_size \
    pg_total_relation_size pg_is_in_recovery select from where and or not in exists filter over on \
    as join";

/// Splits arguments into the program texts and the words of the question.
fn programs<'a>(
    call: Call<'a>,
    takes_value: &str,
    allowed: impl Fn(&str) -> bool,
) -> Option<(Vec<&'a str>, Vec<&'a str>)> {
    let (mut programs, mut words) = (Vec::new(), vec![call.name]);
    let mut arguments = call.arguments.iter();
    while let Some(argument) = arguments.next() {
        let word = &*argument.text;
        if listed("-e -ne", word) {
            let program = arguments.next()?.known()?;
            programs.push(program);
            words.extend([word, program]);
        } else if listed(takes_value, word) {
            words.extend([word, &arguments.next()?.text]);
        } else if is_flag(word) {
            words.push(allowed(word).then_some(word)?);
        } else if programs.is_empty() {
            programs.push(argument.known()?);
            words.push(word);
        } else {
            words.push(plain_path(word));
        }
    }
    Some((programs, words))
}

pub(super) fn sed(script: &mut Script, call: Call) -> Option<()> {
    let (programs, words) = programs(call, "", |flag| listed(SED_FLAGS, flag))?;
    programs.into_iter().try_for_each(sed_only_prints)?;
    call.page(script, &words)
}

fn sed_only_prints(program: &str) -> Option<()> {
    let mut chars = program.chars();
    let skip_past = |chars: &mut std::str::Chars, delimiter| loop {
        match chars.next()? {
            '\\' => drop(chars.next()),
            c if c == delimiter => return Some(()),
            _ => {}
        }
    };
    while let Some(c) = chars.next() {
        match c {
            '/' => skip_past(&mut chars, '/')?,
            's' | 'y' => {
                let delimiter = chars.next()?;
                skip_past(&mut chars, delimiter)?;
                skip_past(&mut chars, delimiter)?;
            }
            // Addresses, flags, and the commands that neither write (`w`) nor execute (`e`).
            _ if c.is_ascii_digit() || c.is_whitespace() || ",$~+!;{}=pPdDqQnNgGhHxlI".contains(c) => {}
            _ => return None,
        }
    }
    Some(())
}

pub(super) fn awk(script: &mut Script, call: Call) -> Option<()> {
    let (programs, words) = programs(call, "-F -v", |flag| flag.starts_with("-F") || flag.starts_with("-v"))?;
    programs.into_iter().all(awk_only_prints).then_some(())?;
    call.page(script, &words)
}

fn awk_only_prints(program: &str) -> bool {
    let pieces: Vec<&str> = program.split('"').collect();
    // With an escaped or unpaired quote, strings cannot be told from code.
    if pieces.len().is_multiple_of(2) || program.contains("\\\"") {
        return false;
    }
    let code: String = pieces.into_iter().step_by(2).collect();
    let redirects = |rest: &str| rest.split([';', '}']).next().is_some_and(|statement| statement.contains(['>', '|']));
    !AWK_ESCAPES.iter().any(|escape| code.contains(escape)) && !code.split("print").skip(1).any(redirects)
}

pub(super) fn sql(script: &mut Script, call: Call) -> Option<()> {
    let mut queries = Vec::new();
    let mut arguments = call.arguments.iter();
    let mut operands = 0;
    while let Some(argument) = arguments.next() {
        let word = &*argument.text;
        let (flag, attached) = split_flag(word);
        let is_start_of = |flags: &str| flag.len() > 2 && flags.split(' ').any(|long| long.starts_with(flag));
        if is_start_of(SQL_FILE_FLAGS) {
            return None;
        } else if call.name == "sqlite3" {
            operands += usize::from(!is_flag(word));
            if operands > 1 && !is_flag(word) {
                queries.push(argument.known()?);
            }
        } else if is_start_of(SQL_QUERY_FLAGS) {
            queries.push(attached.or_else(|| arguments.next()?.known())?);
        } else if is_flag(word) && !word.starts_with("--") {
            let short = if call.name == "psql" { &PSQL_FLAG } else { &MYSQL_FLAG }.captures(word)?;
            short.name("file").is_none().then_some(())?;
            if let Some(query) = short.name("query") {
                let attached = Some(&argument.known()?[query.end()..]).filter(|rest| !rest.is_empty());
                queries.push(attached.or_else(|| arguments.next()?.known())?);
            }
        }
    }
    (call.input.is_none() && !queries.is_empty() && queries.into_iter().all(sql_only_reads)).then_some(())?;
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
