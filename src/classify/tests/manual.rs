//! Writes the lists in `docs/commands.md` from the tables.

use crate::classify::outline::services::{SERVICES, SERVING};
use crate::classify::outline::status_queries::{QUERIES, STATUS_PAGES, Subject};

/// Alternatives, joined with slashes.
fn either(list: &str) -> String {
    list.split(' ').collect::<Vec<_>>().join("/")
}

#[test]
fn the_list_of_known_commands_is_current() {
    let service = |names, with| {
        format!("`{names}`{}", if str::is_empty(with) { String::new() } else { format!(" ({})", either(with)) })
    };
    let mut lines: Vec<_> = SERVICES.iter().map(|row| service(row.names, row.with) + ";").collect();
    lines.push(format!("package scripts ({}).", either(SERVING)));
    lines.push("\n## Status queries\n\nUnder `watchPolls`, the guard repeats only these.\n".into());
    for query in QUERIES {
        let subject = match query.subject {
            Subject::Ci => "CI".into(),
            Subject::Url => format!("URL ending in {}", either(STATUS_PAGES)),
            Subject::Input => continue,
            subject => format!("{subject:?}"),
        };
        lines.push(format!("- {subject}: `{}`", query.commands.replace(',', "`, `")));
    }
    crate::generated::assert_page_part("commands.md", "src/classify/outline", &lines.join("\n"));
}
