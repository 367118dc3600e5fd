//! The value of `--since`.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

/// In epoch milliseconds. A date or a time without an offset is local.
pub(super) fn parse(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let local = || text.parse::<DateTime>().and_then(|time| time.to_zoned_datetime(TimeZone::system()));
    let ago = || text.parse::<Span>().and_then(|span| ZonedDateTime::now().checked_sub(span.abs()));
    let moment = text.parse::<Timestamp>().or_else(|_| local().or_else(|_| ago()).map(|time| time.timestamp()));
    // `clap` puts this inside an English message of its own, so there is no translation.
    let advice = "give a date as 2026-03-01 or 2026-03-01T09:00, or a span as 90m, 12h, 7d or 2w";
    Ok(moment.map_err(|_| advice)?.as_millisecond().try_into().unwrap_or_default())
}
