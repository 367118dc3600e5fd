//! The value of `--since`.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

use super::words::Words;

/// In epoch milliseconds. A date or a time without an offset is local.
pub(super) fn parse(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let local = || text.parse::<DateTime>().and_then(|time| time.to_zoned_datetime(TimeZone::system()));
    let ago = || text.parse::<Span>().and_then(|span| ZonedDateTime::now().checked_sub(span.abs()));
    let moment = text.parse::<Timestamp>().or_else(|_| local().or_else(|_| ago()).map(|time| time.timestamp()));
    // `clap` words the error around this in English, and other languages leave it out.
    let moment = moment.map_err(|_| Words::ENGLISH.text("usage.since"))?;
    Ok(moment.as_millisecond().try_into().unwrap_or_default())
}
