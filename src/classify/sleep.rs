//! Reads the length of a sleep, in bash and in PowerShell.

use super::text::is_among;

/// The names of the commands that sleep.
pub(super) const SLEEPS: &str = "sleep start-sleep";
const UNITS_MS: [(char, f64); 4] = [('s', 1e3), ('m', 6e4), ('h', 3.6e6), ('d', 8.64e7)];

/// How long a sleep with these arguments lasts, as in `1m 30` or `-Milliseconds 250`. `None` unless they are numbers.
pub(super) fn length_ms<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Option<u64> {
    let (mut default_unit_ms, mut total_ms) = (1e3, None);
    for word in arguments {
        if word.starts_with(['-', '/']) {
            default_unit_ms = if word.get(..2).is_some_and(|flag| is_among(flag.as_bytes(), "-m")) { 1.0 } else { 1e3 };
            continue;
        }
        let with_unit = UNITS_MS.iter().find_map(|(unit, ms)| Some((word.strip_suffix(*unit)?, *ms)));
        let (amount, unit_ms) = with_unit.unwrap_or((word, default_unit_ms));
        *total_ms.get_or_insert(0.0) += amount.parse::<f64>().ok().filter(|amount| amount.is_finite())? * unit_ms;
    }
    total_ms.map(|ms: f64| ms.round() as u64)
}
