//! Reads the text of a `job_output` result, which is the same on both host generations.

/// The word in the closing `[status: …]`.
pub(crate) fn status(result: &str) -> Option<&str> {
    let (_, rest) = result.rsplit_once("[status: ")?;
    rest.split([',', ']']).next()
}

pub(crate) fn is_settled(result: &str) -> bool {
    matches!(status(result), Some("completed" | "killed" | "failed"))
}

pub(crate) fn is_quiet_and_running(result: &str) -> bool {
    result.starts_with("(no new output)\n[status: ") && !is_settled(result)
}
