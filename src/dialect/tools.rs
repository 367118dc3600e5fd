//! The names of the tools that the guard or its adapter looks up, or calls itself.

use serde_json::{Value, json};

pub(crate) const JOB_OUTPUT: &str = "job_output";
pub(crate) const JOB_ID: &str = "job_id";
pub(crate) const PROGRAM: &str = "run_code";
pub(crate) const SUBAGENT: &str = "subagent";
pub(crate) const SHELLS: [&str; 2] = ["bash", "pwsh"];

/// The arguments of [`JOB_OUTPUT`] that read a job without waiting.
pub(crate) fn plain_read(job: &str) -> Value {
    json!({ JOB_ID: job })
}
